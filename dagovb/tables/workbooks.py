"""Excel's workbooks."""

import pandas as pd

from dagovb.tables.layout import SAMPLE_LINES, Row, numeric_columns, split_at_header
from dagovb.tables.observations import observations
from dagovb.tables.source import Source, chosen, opening
from dagovb.tables.spelling import is_number


def read_excel(source: Source) -> pd.DataFrame:
    package = "python_calamine" if source.path.suffix.lower() == ".xls" else "openpyxl"
    with opening("an Excel workbook", package, "excel"):
        sheets = pd.read_excel(
            source.path,
            sheet_name=None,
            header=None,
            dtype=object,
            na_filter=False,
            engine="openpyxl" if package == "openpyxl" else "calamine",
        )
    samples = {}
    for name, cells in sheets.items():
        top = enumerate(cells.head(SAMPLE_LINES).itertuples(index=False), 1)
        rows = (Row(line, line, [str(cell).strip() for cell in cells]) for line, cells in top)
        samples[name] = [row for row in rows if row.filled]
    used = [name for name in sheets if samples[name]] or list(sheets)
    tables = [name for name in used if sum(map(_holds_data, samples[name])) > 1] or used[:1]
    sheet = chosen(source.sheet, sheets, tables, "sheet")
    header, body = split_at_header(samples[sheet], source.remarks)
    cells = sheets[sheet].iloc[header.line :].rename(index=lambda place: place + 1)
    return observations(cells, header, numeric_columns(body), source.presumed, source.remarks)


def _holds_data(row: Row) -> bool:
    return len(row.filled) > 1 and any(map(is_number, row.cells))
