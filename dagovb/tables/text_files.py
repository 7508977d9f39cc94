"""CSV and other tables as text."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from dagovb.errors import DagovbError
from dagovb.tables.layout import (
    SAMPLE_LINES,
    Row,
    has_row_names,
    numeric_columns,
    refuse_run_on,
    rows_of,
    separator_of,
    split_at_header,
)
from dagovb.tables.observations import MISSING, observations
from dagovb.tables.source import Source, opening
from dagovb.tables.spelling import bare, is_number, marks_shown, presumed_by

_BLOCK = 2**17  # bytes that numpy scans at a time, so that they stay in the cache


class _Body:
    """The rows below the header, for pandas to read into `width` columns."""

    def __init__(self, rows: bytes | memoryview, separator: str, decimal: str, width: int) -> None:
        self.separator, self.decimal, self.width = separator, decimal, width
        if separator == " ":  # after a bare carriage return, pandas takes a space for a cell
            rows = re.sub(rb"\r(?!\n)", b"\n", rows)
        # pandas pads short rows only to the width of a first line, so they get a full one.
        self.text = separator.join("x" * width).encode() + b"\n" + rows
        self.line_count, self.has_leading_zero = _scan(self.text, separator)

    def parse(self, **options: Any) -> pd.DataFrame:
        """The cells. Empty rows are kept, so that lines can be counted."""
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            warnings.simplefilter("error", pd.errors.ParserWarning)  # a first row that is too long
            cells: pd.DataFrame = pd.read_csv(
                io.BytesIO(self.text),
                sep=self.separator,
                decimal=self.decimal,
                header=0,
                names=range(self.width),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=MISSING,
                **options,
            )
        return cells


def read_text(source: Source) -> pd.DataFrame:
    """The first lines show the layout, and then pandas reads all below the header."""
    content = source.path.read_bytes()
    if source.encoding:
        content = content.decode(source.encoding).encode()
    content = content.removeprefix(codecs.BOM_UTF8)

    def lines(most: int | None = None) -> Iterator[str]:
        return islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), most)

    separator = separator_of(list(lines(SAMPLE_LINES)))
    if b"\0" in content:  # pandas would cut a cell short there
        raise DagovbError(
            "This is not UTF-8 text, as it holds a null byte. Save it as CSV UTF-8, or give its "
            "encoding, as in encoding='utf-16'."
        )
    sample = list(islice(rows_of(lines(), separator), SAMPLE_LINES))
    if len(sample) > 1 and has_row_names(sample, list(lines(sample[1].line))[-1]):
        sample[0].cells.insert(0, "")
    header, first_rows = split_at_header(sample, source.remarks)
    numeric = numeric_columns(first_rows)
    width = max(len(row.cells) for row in [header, *first_rows])
    shown = {c: marks_shown({bare(row.cell(c)) for row in first_rows[:50]}) for c in numeric}
    decimals = {decimal for marks in shown.values() for _, decimal in marks}
    presumed = source.presumed or presumed_by(separator, decimals)
    decimal = "," if decimals == {","} and separator != "," else "."
    settled = {c for c in range(width) if presumed.get(decimal) == decimal or shown.get(c)}

    start = len("".join(lines(header.last_line)).encode())
    try:
        body = _Body(memoryview(content)[start:], separator, decimal, width)
        cells = _cells(body, settled)
        cells.index += header.last_line + 1
        if len(cells) != body.line_count:
            cells.index = _first_lines(cells, separator, len(sample[-1].cells))
    except (pd.errors.ParserError, pd.errors.ParserWarning, OverflowError):
        # The rows are too uneven for pandas, or a quote is left open, which `rows_of` refuses.
        rows = [row for row in rows_of(lines(), separator) if row.line > header.line]
        width = max([width, *(len(row.cells) for row in rows)])
        body = _Body(_padded(rows, separator, width), separator, decimal, width)
        with opening("a table"):
            cells = _cells(body, settled).set_axis([row.line for row in rows])
    if separator == " ":
        _refuse_uneven_rows(cells, body, header.filled[-1])
    return observations(cells, header, numeric, presumed, source.remarks)


def _padded(rows: list[Row], separator: str, width: int) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows(row.cells + [""] * (width - len(row.cells)) for row in rows)
    return text.getvalue().encode()


def _cells(body: _Body, settled: set[int]) -> pd.DataFrame:
    """A column stays text if its decimal mark is not `settled`, or if codes may have merged."""
    cells = body.parse()
    doubtful, codes = [], []
    for place, (_, column) in enumerate(cells.items()):
        if column.dtype.kind == "O" and infer_dtype(column) != "string":
            doubtful.append(place)  # pandas typed it piece by piece
        elif column.dtype.kind == "f" and (place not in settled or column.max() >= 2**53):
            doubtful.append(place)
        elif column.dtype.kind in "iuf" and _may_be_codes(column, body.has_leading_zero):
            codes.append(place)
    # Equal numbers of unequal length were spelled in two ways. Bytes are quick to read.
    spellings = body.parse(usecols=codes, dtype="S24") if codes else pd.DataFrame()
    for place in codes:
        lengths = np.char.str_len(spellings[place].to_numpy("S24"))
        by_number = pd.Series(lengths).groupby(cells[place])
        if not by_number.min().equals(by_number.max()):
            doubtful.append(place)
    if doubtful:
        cells[sorted(doubtful)] = body.parse(usecols=doubtful, dtype=str)
    return cells


def _first_lines(cells: pd.DataFrame, separator: str, width: int) -> pd.Index:
    """The line on which each row starts, given that quoted cells can hold line breaks."""
    breaks = np.zeros(len(cells), int)
    for _, column in cells.items():
        if column.dtype.kind == "O":
            codes, texts = pd.factorize(column.fillna(""))
            breaks += texts.str.count(r"\r\n|\r|\n").to_numpy(int)[codes]
    lines = cells.index + breaks.cumsum() - breaks
    broken = cells.iloc[breaks > 0, :width].to_numpy(object, na_value="")
    for line, row in zip(lines[breaks > 0], broken, strict=True):
        refuse_run_on(line, list(map(str, row)), separator, width)
    return lines


def _refuse_uneven_rows(cells: pd.DataFrame, body: _Body, last: int) -> None:
    """Spaces can't show an empty cell, so each row of numbers must end in the `last` column."""
    is_uneven = cells.iloc[:, last + 1 :].notna().any(axis=1)
    if cells[last].hasnans:  # only the spelling tells NA from no cell at all
        spellings = body.parse(usecols=[last], dtype="S1")
        is_uneven |= spellings[last].to_numpy("S1") == b""
    for line, row in cells[is_uneven].dropna(how="all").iterrows():
        if any(map(is_number, row.dropna().astype(str))):
            raise DagovbError(
                f"Line {line} does not have one cell for each name in the header, and spaces "
                "can't show which is which. Put commas or tabs between the cells."
            )


def _scan(text: bytes, separator: str) -> tuple[int, bool]:
    """The number of lines after the first, and whether any cell starts as 0123 does."""
    lines, found = -text.endswith(b"\n"), False
    for place in range(0, len(text), _BLOCK):
        block = np.frombuffer(text, np.uint8)[place : place + _BLOCK + 2]
        lines += int(np.count_nonzero(block[:_BLOCK] == ord("\n")))
        # Line ends, tabs and spaces come before the quote.
        opens = (block[:-2] == ord(separator)) | (block[:-2] <= ord('"'))
        found |= bool((opens & (block[1:-1] == ord("0")) & (block[2:] - ord("0") < 10)).any())
    return lines, found


def _may_be_codes(column: "pd.Series[Any]", has_leading_zero: bool) -> bool:
    """Codes are not negative, and codes with decimals repeat."""
    some = column.iloc[:: len(column) // 1000 + 1].dropna()
    repeats = column.dtype.kind == "f" and (len(some) < 500 or some.nunique() < 0.95 * len(some))
    if not (repeats or has_leading_zero) or column.min() < 0:
        return False
    return repeats if (column - column.round()).any() else has_leading_zero
