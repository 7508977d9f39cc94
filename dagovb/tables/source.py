"""What the readers of all data files share: the user's options, and the errors."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from dagovb.errors import DagovbError, did_you_mean
from dagovb.render.phrases import listing
from dagovb.tables.spelling import Presumed


class Source(NamedTuple):
    """A file and the user's options. A reader adds to `remarks` what deserves a warning."""

    path: Path
    sheet: str | None
    encoding: str | None
    presumed: Presumed
    remarks: list[str]


def chosen(name: str | None, names: Collection[str], tables: list[str], kind: str) -> str:
    """The sheet or data frame that was asked for, or else the only one of `tables`."""
    if name is None and len(tables) > 1:
        raise DagovbError(
            f"The {kind}s {listing(map(repr, tables))} all hold data. Choose one, as in "
            f"sheet={tables[0]!r}, or save it as a file of its own."
        )
    if name is not None and (not isinstance(name, str) or name not in names):
        raise DagovbError(
            f"There is no {kind} named {name!r}."
            + (did_you_mean(str(name), names) or f" Use {listing(map(repr, names), last='or')}.")
        )
    return name or tables[0]


@contextmanager
def opening(kind: str, package: str = "pandas", extra: str = "") -> Iterator[None]:
    """Surrounds the call to the library that reads this kind of file."""
    if find_spec(package) is None:
        raise DagovbError(
            f"This kind of file needs the extra dagovb[{extra}]. Run: pip install {package}"
        )
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Missing constructor")  # from rdata
            yield
    except (DagovbError, UnicodeError, PermissionError, MemoryError):
        raise
    except Exception as error:  # each library fails in its own ways on a damaged file
        raise DagovbError(
            f"This is not {kind}, or it is damaged ({error}). Save it again."
        ) from error
