"""Data that are opened from the page: a file in the editor's folder, or one that the page sends."""

from __future__ import annotations

import warnings
from functools import lru_cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import dagovb as dv
from dagovb import limits
from dagovb.errors import DagovbError

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (
    ".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq", ".dta", ".sav", ".zsav",
    ".sas7bdat", ".xpt", ".rds", ".rdata", ".rda",
)  # fmt: skip
SENT = "sent/"  # stands before the name of a file that the page sent, and of no file in the folder

_READINGS = count(1)


class DataSet(NamedTuple):
    """The `reading` tells apart two versions of one file."""

    frame: pd.DataFrame | None
    remarks: tuple[str, ...] = ()
    reading: int = 0


class Inbox:
    """The latest file that the page sent. It is held in memory, so no copy is left on the disk."""

    def __init__(self) -> None:
        self._arriving: dict[str, bytearray] = {}
        self._latest: dict[str, DataSet] = {}

    def receive(self, name: str, start: int, part: bytes, size: int) -> None:
        """A request holds only so much, so a file of `size` bytes comes in parts."""
        cure = "Put the file in the editor's folder, and open it from there."
        limits.refuse_above(limits.BYTES_SENT, size, "bytes to send", cure)
        if start == 0:
            self._arriving = {name: bytearray()}
        content = self._arriving.get(name)
        if content is None or start != len(content) or start + len(part) > size:
            raise DagovbError(f"{name} did not arrive whole. Open it again.")
        content += part
        if len(content) == size:
            self._arriving = {}
            with TemporaryDirectory() as folder:
                path = Path(folder, "data" + _suffix(name))
                path.write_bytes(content)
                try:
                    self._latest = {SENT + name: _read(path)}
                except DagovbError as error:
                    raise DagovbError(str(error).replace(str(path), name)) from None

    def __getitem__(self, name: str) -> DataSet:
        if (found := self._latest.get(name)) is None:
            raise DagovbError(f"Other data have replaced {name.removeprefix(SENT)}. Open it again.")
        return found


def data_in(path: Path) -> DataSet:
    """A file is read again only once it has changed."""
    _suffix(path.name)
    return _read_once(path, path.stat().st_mtime_ns if path.exists() else 0)


def columns_in(dag: dv.DAG) -> dict[str, str]:
    """The column for each measured node that names one, as `wage [column=lwage]` does."""
    named = {node: dag.attributes_of(node).get("column", "") for node in dag.observed}
    return {node: column for node, column in named.items() if column}


def _suffix(name: str) -> str:
    if (suffix := Path(name).suffix.lower()) not in SUFFIXES:
        raise DagovbError(
            f"Can't open {name} as data. Choose a file such as a .csv, .xlsx or .dta."
        )
    return suffix


@lru_cache(1)
def _read_once(path: Path, changed: int) -> DataSet:
    return _read(path)


def _read(path: Path) -> DataSet:
    with warnings.catch_warnings(record=True, action="always", category=dv.DagovbWarning) as caught:
        frame = dv.read_data(path)
    remarks = (str(one.message) for one in caught or () if one.category is dv.DagovbWarning)
    return DataSet(frame, tuple(remarks), next(_READINGS))
