"""Streaming a simulated data set to a file, so that its size is not bound by memory."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from dagovb.errors import DagovbError
from dagovb.files import replacing
from dagovb.simulation.blocks import Simulation

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".json": ""}


def export(simulation: Simulation, out: str | BinaryIO, *, as_json: bool) -> None:
    """Write CSV, TSV or a JSON list of rows: to an open file, or by the extension of a name."""
    extension = ".json" if as_json else ".csv"
    if isinstance(out, str):
        extension = Path(out).suffix.lower()
        if extension not in _SEPARATORS or (as_json and extension != ".json"):
            known = ".json" if as_json else ".csv, .tsv or .json"
            raise DagovbError(f"Can't write these rows to {out}. End the name in {known}.")
    separator = _SEPARATORS[extension]
    with replacing(out) if isinstance(out, str) else nullcontext(out) as file:
        for text in _table(simulation, separator) if separator else _records(simulation):
            file.write(text.encode())


def _blocks(simulation: Simulation) -> Iterator[list[list[float]]]:
    with tqdm(total=simulation.n, unit="row", delay=2, leave=False, disable=None) as bar:
        for start in simulation.starts:
            block = simulation.block(start)
            yield [
                (block[row].astype(int) if node in simulation.binary else block[row]).tolist()
                for node, row in zip(simulation.columns, simulation.rows, strict=True)
            ]
            bar.update(block.shape[1])


def _table(simulation: Simulation, separator: str) -> Iterator[str]:
    header = io.StringIO()
    # An apostrophe stops a spreadsheet from running a name as a formula.
    names = ["'" * name.lstrip().startswith(tuple("=+-@")) + name for name in simulation.columns]
    csv.writer(header, delimiter=separator).writerow(names)
    yield header.getvalue().removesuffix("\r\n") + "\n"
    line = separator.join(["%r"] * len(simulation.columns)) + "\n"
    for columns in _blocks(simulation):
        yield "".join([line % row for row in zip(*columns, strict=True)])


def _records(simulation: Simulation) -> Iterator[str]:
    opening = "["
    for columns in _blocks(simulation):
        rows = (
            dict(zip(simulation.columns, row, strict=True)) for row in zip(*columns, strict=True)
        )
        yield opening + ",\n".join(map(json.dumps, rows))
        opening = ",\n"
    yield "]\n"
