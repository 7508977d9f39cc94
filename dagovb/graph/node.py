"""Names of nodes, and the attributes that a node can have."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.weight import pair_as_text, size_in

Names = str | Iterable[str]
"""Several names, or one bare string for one name."""

MARKS = ("treatment", "outcome", "latent", "selected", "adjusted")
KINDS = ("linear", "binary", "logistic", "threshold")
NUMBERS = {
    "intercept": (-math.inf, math.inf, "a finite number"),
    "noise_sd": (0, math.inf, "a number above 0"),
    "eps": (0, math.inf, "a number above 0"),
    "share": (0, 1, "a number between 0 and 1"),
}
RATES = ("sensitivity", "specificity")
FRACTIONS = ("reliability", *RATES)
"""What can be stated of a column's error. Each is above 0 and at most 1, or a range of such."""
RELIABILITIES = "a number above 0 and at most 1, or a range such as 0.7..0.9"
_LIKE_MARKS = {
    **{mark: mark for mark in MARKS},
    **dict.fromkeys(["exposure", "exposed", "treated"], "treatment"),
    **dict.fromkeys(["response", "dependent"], "outcome"),
    **dict.fromkeys(["hidden", "unmeasured", "unobserved", "unobservable"], "latent"),
    **dict.fromkeys(["control", "controlled", "conditioned"], "adjusted"),
    "selection": "selected",
}


class SavedText(str):
    """A quoted value from a file that may be older than the meaning of its attribute.

    Such a file must open, so a value that makes no sense stays text, and is no error.
    """


def mark_like(word: str) -> str | None:
    """The mark that a word is a synonym or a misspelling of."""
    if word.lower().startswith(("obs", "meas", "indep")):
        return None  # spelled much like a mark, but its opposite
    close = get_close_matches(word.lower(), _LIKE_MARKS, 1, 0.8)
    return _LIKE_MARKS[close[0]] if close else None


def has_dowhys_label(attributes: Mapping[str, object]) -> bool:
    """DoWhy, and the graphs copied from its examples, mark a latent node by this label alone."""
    words = str(attributes.get("label", "")).lower().split()
    return " ".join(words).removesuffix("s") == "unobserved confounder"


def as_names(names: Names | None) -> tuple[str, ...]:
    """The names without repeats: in the order given, or sorted if they came as a set."""
    if names is None:
        return ()
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    checked = [as_name(name) for name in listed]
    return tuple(sorted(checked) if isinstance(names, set | frozenset) else dict.fromkeys(checked))


def as_name(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise DagovbError(f"{name!r} is not a name. A name is a non-empty string.")
    return name


def as_attributes(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """A node's attributes, checked. Model parameters become floats, and the rest text."""
    attributes: dict[str, Any] = {}
    for key, value in given.items():
        if value is True and (mark := mark_like(str(key))):
            raise DagovbError(f"{name!r} has {key}=True, which is no mark. Did you mean {mark!r}?")
        if value is not None:
            attributes[key] = _number(name, key, value) if key in NUMBERS else as_text(key, value)
    for key in attributes.keys() & FRACTIONS:
        attributes[key] = _fraction(name, key, given[key])
    kind = attributes.get("kind", "linear")
    if kind not in KINDS:
        raise DagovbError(
            f"{name!r} has kind={kind!r}. Use linear, binary, logistic or threshold."
            + did_you_mean(kind, KINDS)
        )
    if {"eps", "noise_sd"} <= attributes.keys() and not math.isclose(
        math.sqrt(attributes["eps"]), attributes["noise_sd"]
    ):
        raise DagovbError(f"{name!r} has a noise_sd and a different variance, eps. Keep one.")
    return attributes


def _fraction(name: str, key: str, value: object) -> str:
    """Words such as "high" stay text, as does whatever an old file holds."""
    text = pair_as_text(value)
    if reliability_in(text):
        return str(text)
    if isinstance(value, str) and (isinstance(value, SavedText) or not starts_like_number(value)):
        return value
    raise DagovbError(f"{name!r} has {key}={value!r}. Give {RELIABILITIES}.")


def starts_like_number(text: str) -> bool:
    return bool(re.match(r"\s*[-+−]?[\d.]", text))


def reliability_in(value: object) -> tuple[float, float] | None:
    """The least and the greatest value of one of the `FRACTIONS`, from a number or "0.7..0.9"."""
    size = None if value is None else size_in(f"std={value}")
    if size is None or not 0 < size.low <= min(size.high, 1) or 1 < size.high < math.inf:
        return None
    return size.low, min(size.high, 1.0)


def as_text(key: str, value: object) -> str:
    if key == "pos" and isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return str(value)


def _number(name: str, key: str, value: Any) -> float:
    low, high, wanted = NUMBERS[key]
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not low < number < high:
        raise DagovbError(f"{name!r} has {key}={value!r}. Give {wanted}.")
    return number


def loosely(name: str) -> str:
    """The name without what a typist varies: case, spacing, hyphens, underscores, a final dot."""
    return re.sub(r"[\s_-]+|\.$", "", unicodedata.normalize("NFKC", name).casefold())


def near_twins(names: Iterable[str]) -> list[tuple[str, ...]]:
    """Groups of names that are probably one variable typed in several ways."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(loosely(name), []).append(name)
    return [tuple(group) for group in groups.values() if len(group) > 1]
