"""Streaming a simulated data set to a file, so that its size is not bound by memory."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from dagovb.errors import DagovbError
from dagovb.files import replacing
from dagovb.simulation.sampling import Simulation

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".json": ""}
_Rows = Iterable[tuple[float, ...]]


def export(simulation: Simulation, out: str | BinaryIO, *, as_json: bool) -> None:
    """Write CSV, TSV or a JSON list of rows: to an open file, or by the extension of a name."""
    extension = ".json" if as_json else ".csv"
    if isinstance(out, str):
        extension = Path(out).suffix.lower()
        if extension not in _SEPARATORS or (as_json and extension != ".json"):
            known = ".json" if as_json else ".csv, .tsv or .json"
            raise DagovbError(f"Can't write these rows to {out}. End the name in {known}.")
    names, separator = simulation.columns, _SEPARATORS[extension]
    if not names:
        raise DagovbError("The graph has no observed node, so there is no column to write.")
    with (
        replacing(out) if isinstance(out, str) else nullcontext(out) as file,
        tqdm(total=simulation.n, unit="row", delay=2, leave=False, disable=None) as bar,
    ):
        blocks = _blocks(simulation, bar.update)
        for text in _table(names, blocks, separator) if separator else _records(names, blocks):
            file.write(text.encode())


def _blocks(simulation: Simulation, advance: Callable[[int], object]) -> Iterator[_Rows]:
    for start in simulation.starts:
        block = simulation.block(start)
        columns = [
            (block[row].astype(int) if node in simulation.binary else block[row]).tolist()
            for node, row in zip(simulation.columns, simulation.rows, strict=True)
        ]
        yield zip(*columns, strict=True)
        advance(block.shape[1])


def _table(names: list[str], blocks: Iterable[_Rows], separator: str) -> Iterator[str]:
    header = io.StringIO()
    # An apostrophe stops a spreadsheet from running a name as a formula.
    guarded = [f"'{v}" if v.lstrip().startswith(tuple("=+-@")) else v for v in names]
    csv.writer(header, delimiter=separator).writerow(guarded)
    yield header.getvalue().removesuffix("\r\n") + "\n"
    line = separator.join(["%r"] * len(names)) + "\n"
    for rows in blocks:
        yield "".join([line % row for row in rows])


def _records(names: list[str], blocks: Iterable[_Rows]) -> Iterator[str]:
    for index, rows in enumerate(blocks):
        records = (json.dumps(dict(zip(names, row, strict=True))) for row in rows)
        yield (",\n" if index else "[") + ",\n".join(records)
    yield "]\n"
