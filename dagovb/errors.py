"""The one error, and the one warning, that users' input can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class DagovbError(ValueError):
    """Something is wrong with the input. The message names the culprit and the cure.

    >>> dv.parse("a -> b -> a")
    Traceback (most recent call last):
    dagovb.errors.DagovbError: The graph has a cycle: a → b → a. ...
    """


class DagovbWarning(UserWarning):
    """The call worked, but something deserves a second look.

    >>> issubclass(dv.DagovbWarning, UserWarning)
    True
    """


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, with a leading space; or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
