"""CSV and other tables as text."""

import codecs
import io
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
    has_row_names,
    numeric_columns,
    rows_of,
    separator_of,
    split_at_header,
)
from dagovb.tables.observations import MISSING, observations
from dagovb.tables.source import Source
from dagovb.tables.spelling import bare, is_number, marks_shown, presumed_by

_BLOCK = 2**17  # bytes that numpy scans at a time, so that they stay in the cache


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
    header, body = split_at_header(sample, source.remarks)
    numeric, width = numeric_columns(body), max(len(row.cells) for row in [header, *body])
    shown = {c: marks_shown({bare(row.cell(c)) for row in body[:50]}) for c in numeric}
    decimals = {decimal for marks in shown.values() for _, decimal in marks}
    presumed = source.presumed or presumed_by(separator, decimals)
    decimal = "," if decimals == {","} and separator != "," else "."
    settled = [presumed.get(decimal) == decimal or bool(shown.get(c)) for c in range(width)]
    start = len("".join(lines(header.last_line)).encode())
    cells = None if separator == " " else _parsed(content, start, separator, decimal, settled)
    if cells is None:
        rows = {row.line: row for row in rows_of(lines(), separator) if row.line > header.line}
        for row in rows.values() if separator == " " else ():
            if row.filled[-1] != header.filled[-1] and any(map(is_number, row.cells)):
                raise DagovbError(
                    f"Line {row.line} does not have one cell for each name in the header, and "
                    "spaces can't show which is which. Put commas or tabs between the cells."
                )
        width = max([width, *(len(row.cells) for row in rows.values())])
        padded = [row.cells + [""] * (width - len(row.cells)) for row in rows.values()]
        cells = pd.DataFrame(padded, list(rows), range(width), dtype=object)
    else:
        cells.index += header.last_line + 1
    return observations(cells, header, numeric, presumed, source.remarks)


def _parsed(
    text: bytes, start: int, separator: str, decimal: str, settled: list[bool]
) -> pd.DataFrame | None:
    """The cells from `start` on, or None unless each line is a row that fits the columns.

    A column stays text if its decimal mark is not `settled`, or if codes may have merged in it.
    """

    def parse(**options: Any) -> Any:
        options |= {"sep": separator, "decimal": decimal, "names": range(len(settled))}
        options |= {"skipinitialspace": True, "skip_blank_lines": False, "index_col": False}
        (below := io.BytesIO(text)).seek(start)
        return pd.read_csv(below, keep_default_na=False, na_values=MISSING, **options)

    lines, has_leading_zero = _scan(text, start, separator)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            warnings.simplefilter("error", pd.errors.ParserWarning)  # a first row that is too long
            cells: pd.DataFrame = parse()
        if len(cells) != lines:
            return None
        texts, codes = [], []
        for place, (_, column) in enumerate(cells.items()):
            if column.dtype.kind == "O" and infer_dtype(column) != "string":
                texts.append(place)  # pandas typed it piece by piece
            elif column.dtype.kind == "f" and (not settled[place] or column.max() >= 2**53):
                texts.append(place)
            elif column.dtype.kind in "iuf" and _may_be_codes(column, has_leading_zero):
                codes.append(place)
        # Equal numbers of unequal length were spelled in two ways. Bytes are quick to read.
        for place, spelled in parse(usecols=codes, dtype="S24").items() if codes else ():
            lengths = pd.Series(np.char.str_len(spelled.to_numpy("S24"))).groupby(cells[place])
            if not lengths.min().equals(lengths.max()):
                texts.append(place)
        if texts:
            cells[sorted(texts)] = parse(usecols=texts, dtype=str)
    except (ValueError, OverflowError, pd.errors.ParserWarning):
        return None
    return cells


def _scan(text: bytes, start: int, separator: str) -> tuple[int, bool]:
    """The number of lines from `start` on, and whether any cell there starts as 0123 does."""
    lines, found = -text.endswith(b"\n"), False
    for place in range(start - 1, len(text), _BLOCK):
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
