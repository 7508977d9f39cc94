"""Excel's workbooks."""

from datetime import date, datetime, time
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from dagovb.errors import DagovbError
from dagovb.tables.layout import SAMPLE_LINES, Row, numeric_columns, split_at_header
from dagovb.tables.observations import observations, whole_as_integers
from dagovb.tables.source import Source, chosen, opening
from dagovb.tables.spelling import is_number


def read_excel(source: Source) -> pd.DataFrame:
    """calamine is called directly, since pandas would go over every number in Python."""
    with opening("an Excel workbook", "python_calamine", "excel"), source.path.open("rb") as file:
        from python_calamine import load_workbook

        book = load_workbook(file)
        sheets = {
            name: _rows(book.get_sheet_by_name(name, load_merged_cells=True))
            for name in book.sheet_names
        }
    if not sheets:
        raise DagovbError("This workbook has no sheets, or it is damaged. Save it again.")
    samples = {name: _sample(rows) for name, rows in sheets.items()}
    used = [name for name in sheets if samples[name]] or list(sheets)
    tables = [name for name in used if sum(map(_holds_data, samples[name])) > 1] or used[:1]
    sheet = chosen(source.sheet, sheets, tables, "sheet")
    header, body = split_at_header(samples[sheet], source.remarks)
    below = np.array(sheets[sheet], object)[header.line :]
    cells = pd.DataFrame(dict(enumerate(map(_column, below.T))), copy=False)
    cells.index += header.line + 1
    return observations(cells, header, numeric_columns(body), source.presumed, source.remarks)


def _rows(sheet: Any) -> list[list[Any]]:
    """A cell that is merged down a column is shown for all its rows, but stored in the first."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


def _sample(rows: list[list[Any]]) -> list[Row]:
    texts = ([str(_value(cell)).strip() for cell in row] for row in rows[:SAMPLE_LINES])
    return [Row(line, line, cells) for line, cells in enumerate(texts, 1) if any(cells)]


def _column(cells: Any) -> "pd.Series[Any]":
    cells = np.where(cells == "", np.nan, cells)
    if infer_dtype(cells) == "floating":
        return whole_as_integers(pd.Series(cells.astype(float)))
    return pd.Series(list(map(_value, cells)), dtype=object)


def _value(cell: Any) -> Any:
    """Excel keeps whole numbers as floats, and calamine gives a time of midnight as a day."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return datetime.combine(cell, time()) if type(cell) is date else cell


def _holds_data(row: Row) -> bool:
    return len(row.filled) > 1 and any(map(is_number, row.cells))
