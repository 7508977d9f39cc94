"""From the cells below a header to observations: no notes, no totals, and numbers as numbers."""

import re
from typing import Any

import numpy as np
import pandas as pd

from dagovb.errors import DagovbError
from dagovb.tables.layout import Row, starts_like_a_note
from dagovb.tables.spelling import UNITS, Presumed, bare, is_missing, is_number, plain_numbers

MISSING = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "."]
"""Missing in any column. More spellings are missing among numbers, where they can't be labels."""

_CODE = re.compile(r"[0-9]+(\.[0-9]{1,6})?")
_SUMS = r"(?:(?:grand|sub)[ -]?)?totals?|sum|(?:zwischen)?summe|gesamt|ergebnis"
_MEANS = r"mean|average"
_SUMMARY = re.compile(rf"(?:{_SUMS}|{_MEANS}|median)(?: \(.*\))?:?", re.IGNORECASE)


def observations(
    cells: pd.DataFrame, header: Row, numeric: set[int], presumed: Presumed, remarks: list[str]
) -> pd.DataFrame:
    """The data among the cells, whose index is their line."""
    size, first = len(cells), header.filled[0]
    cells = pd.DataFrame({place: _stripped(cells[place]) for place in cells}, copy=False)
    if len(rows := cells[cells[first].isna() | (cells[first] == header.first)]):
        # pandas would compare as text, and fail on a column of both words and numbers.
        names = np.array([header.cells[c] for c in header.filled], object)
        found, years = rows[header.filled].to_numpy(object), pd.to_numeric(names, errors="coerce")
        repeats = ((found == names) | (found == years)).all(axis=1)
        cells = cells.drop(index=rows.index[rows.isna().all(axis=1) | repeats])
    cells = _without_notes(cells, numeric, remarks)
    if cells.empty:
        raise DagovbError(f"There are no data below the header on line {header.line}.")
    columns = {}
    for place in range(cells.shape[1]):
        name = header.cell(place)
        if name in columns:
            raise DagovbError(f"More than one column is named {name!r}. Give each its own name.")
        if name:
            columns[name] = _typed(cells[place].rename(name), presumed, remarks)
            continue
        strays = cells[place].dropna()
        if place < first:  # R and pandas write row labels there, but those have no decimals
            is_float = strays.dtype.kind in "if"
            decimals = r"[-+]?\d*[.,]\d*[1-9]\d*(?:[eE].*)?"
            strays = strays[
                strays % 1 > 0 if is_float else strays.astype(str).str.fullmatch(decimals)
            ]
        if len(strays):
            raise DagovbError(
                f"Line {strays.index[0]} holds {str(strays.iloc[0])!r} in column {place + 1}, "
                "which has no name. Name it, or put double quotes around a cell in that line "
                "that holds the separator."
            )
    frame = _without_total(pd.DataFrame(columns, copy=False), remarks)
    # The rows left out may have held a column's only word, or its only gap.
    for name in columns if len(frame) < size else ():
        frame[name] = whole_as_integers(_typed(frame[name], presumed, remarks))
    return frame.reset_index(drop=True)


def whole_as_integers(column: "pd.Series[Any]") -> "pd.Series[Any]":
    is_whole = column.dtype == float and (column.round() == column).all()
    return column.astype("int64") if is_whole and column.abs().max() < 2**53 else column


def _stripped(column: "pd.Series[Any]") -> "pd.Series[Any]":
    if column.dtype.kind != "O":
        return column
    texts = pd.Series(column.unique()).dropna().astype(str)
    if not (texts.isin(MISSING) | (texts != texts.str.strip())).any():
        return column
    column = column.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    return column.mask(column.isin(MISSING))


def _without_notes(cells: pd.DataFrame, numeric: set[int], remarks: list[str]) -> pd.DataFrame:
    """The rows less the last ones, where those show two of the three signs of a note.

    A note starts like one, is alone in its row, and stands apart: after an empty row, or as words
    among numbers.
    """
    while len(cells) > 1:
        line, texts = cells.index[-1], cells.iloc[-1].dropna().astype(str)
        first, among_numbers = texts.iloc[0], texts[texts.index.isin(numeric)]
        misfit = not all(is_number(text) or is_missing(text) for text in among_numbers)
        above = cells.index[-2] + sum(str(cell).count("\n") for cell in cells.iloc[-2])
        signs = (
            (starts_like_a_note(first) and not starts_like_a_note(str(cells.iloc[0, 0])))
            + (len(texts) == 1 < cells.shape[1])
            + (misfit or (line > above + 1 and not is_number(first)))
        )
        if signs < 2:
            break
        if not misfit and any(map(is_number, among_numbers)):
            raise DagovbError(
                f"Line {line} ({first[:40]!r}) could be a note or data. Delete it, or delete the "
                "empty line above it."
            )
        if signs == 2:
            remarks.append(f"Line {line} ({first[:40]!r}) is taken for a note, and left out.")
        cells = cells.iloc[:-1]
    return cells


def _typed(column: "pd.Series[Any]", presumed: Presumed, remarks: list[str]) -> "pd.Series[Any]":
    """Truth values or numbers if every cell spells one, and otherwise the cells as typed."""
    column = column.infer_objects()
    if column.dtype.kind != "O":
        return column
    present = column.dropna()
    if all(str(cell).lower() in ("true", "false") for cell in present):
        truths = column.map(lambda cell: str(cell).lower() == "true", na_action="ignore")
        return truths.astype(float if present.empty else "boolean" if truths.hasnans else bool)
    for some in present.head(1), present:  # the first cell rules out most columns of labels
        distinct = some.drop_duplicates()
        if not all(is_number(str(cell)) or is_missing(str(cell)) for cell in distinct):
            return column
    if all(str(cell).startswith("(") for cell in distinct):  # labels, sooner than all negative
        return column
    lines = {c: n for n, c in zip(distinct.index, distinct, strict=True) if not is_missing(str(c))}
    texts = {cell: bare(cell) for cell in lines if isinstance(cell, str)}
    cure = f"Give the decimal mark of {column.name!r}, as in decimal='.' or decimal=','."
    spelled = plain_numbers({text: lines[cell] for cell, text in texts.items()}, presumed, cure)
    values = {cell: _value(spelled.get(text, text)) for cell, text in texts.items()}
    units = {unit: cell for cell in texts for unit in UNITS if unit in cell}
    clash = [*units.values(), *(c for c in texts if "%" in units and "%" not in c and values[c])]
    if len(clash) > 1:
        raise DagovbError(
            f"Line {lines[clash[1]]} has {clash[1]!r} where line {lines[clash[0]]} has "
            f"{clash[0]!r}. These are different units: use one throughout {column.name!r}."
        )
    if "%" in units:
        remarks.append(f"In column {column.name!r}, per cents are read as shares: 5% is 0.05.")
        values = {cell: float(f"{value / 100:.15g}") for cell, value in values.items()}
    values = {cell: values.get(cell, cell) for cell in lines}
    if _are_codes(values, str(column.name), remarks):
        return column.where(column.isin(list(values)))
    return column.map(values)


def _value(number: str) -> float:
    return int(number) if len(number) < 19 and number.lstrip("+-").isdigit() else float(number)


def _are_codes(values: dict[Any, float], name: str, remarks: list[str]) -> bool:
    """Whether numbers would merge cells that can be different codes, as 250.1 and 250.10 can."""
    if not all(_CODE.fullmatch(str(cell)) for cell in values):
        return False
    # Among whole numbers, 7.0 is what pandas makes of 7 in a column with gaps.
    is_whole = all(value % 1 == 0 for value in values.values())
    seen: dict[float, str] = {}
    for cell, value in values.items():
        code = str(cell).partition(".")[0] if is_whole else str(cell)
        if seen.setdefault(value, code) != code:
            remarks.append(
                f"The column {name!r} holds both {seen[value]} and {code}, so it is kept as text. "
                "They are different labels under C() and cluster=."
            )
            return True
    return is_whole and max(seen, default=0) >= 2**53  # too long for floats


@np.errstate(invalid="ignore")  # a column may hold both infinities
def _without_total(frame: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    """The frame less a first or last row of totals. Any other summary row is an error."""
    numbers = frame.select_dtypes("number", exclude="timedelta")
    texts = {name: column for name, column in frame.items() if column.dtype.kind == "O"}
    if numbers.empty or len(frame) < 3:
        return frame
    ends, totals = {frame.index[0], frame.index[-1]}, numbers.sum()
    largest: set[Any] = {column.idxmax() for _, column in numbers.items() if column.count()}
    suspects = numbers.loc[sorted(ends | largest)]
    adds_up = (2 * suspects - totals).abs() < 1e-4 * totals.abs()
    for line in suspects.index:
        label = str(next((c[line] for c in texts.values() if _is_summary_label(c, line)), ""))
        if not (label or adds_up.loc[line].any()):
            continue
        row = suspects.loc[line]
        row, sums = row[row.abs() > 0], row[adds_up.loc[line]]
        if label and line in ends and len(sums) == len(row) > 0:
            remarks.append(f"Line {line} ({label!r}) is the sum of the others, and is left out.")
            return _without_total(frame.drop(index=line), remarks)
        # Small counts can add up by chance, but not in every column, nor to twice the next largest.
        towering = sums[[abs(x) > 2 * numbers[c].drop(line).abs().max() for c, x in sums.items()]]
        is_proved = len(sums) == len(row) > 2 or (
            len(towering) and (len(sums) >= min(2, len(row)) or towering.abs().max() >= 100)
        )
        if (is_proved and len(frame) > 5) or (label and len(row) and line == frame.index[-1]):
            raise _summary(line, label or frame.loc[line].dropna().astype(str).iloc[0])
    for column in texts.values():
        distinct = pd.Series(column.unique()).dropna().astype(str)
        for words, statistic in (_SUMS, "sum"), (_MEANS, "mean"):
            found = distinct[distinct.str.contains(rf"\b(?:{words})\b", case=False)]
            if len(found) and _summarise(numbers, marked := column.isin(found), statistic):
                raise _summary(marked.idxmax(), found.iloc[0])
    return frame


def _is_summary_label(column: "pd.Series[Any]", line: int) -> bool:
    return bool(_SUMMARY.fullmatch(str(column[line])) and (column == column[line]).sum() == 1)


def _summarise(numbers: pd.DataFrame, marked: "pd.Series[Any]", statistic: str) -> bool:
    """Whether each marked row is the statistic of the rows above it, below it, or of them all.

    A label alone proves nothing, since "total" can be a category.
    """
    stated, rest, run = numbers[marked], numbers[~marked], marked.cumsum()
    runs = rest.groupby(run[~marked])
    telling = stated.notna().any() & (rest.std() > 0)
    whole = (stated - rest.agg(statistic)).abs() <= rest.std() / 100
    for beside in run[marked] - 1, run[marked]:
        near = (stated - runs.agg(statistic).reindex(beside).to_numpy()).abs() <= rest.std() / 100
        # Zeros, and copies of a single row, agree too easily.
        proof = (near & (runs.count().reindex(beside).to_numpy() > 1) | whole) & (stated != 0)
        agree = (near | whole | stated.isna()).all() & proof.any() & telling
        # Sums leave years and codes unsummed, but a mean can match in one column by chance.
        if agree.sum() > (0 if statistic == "sum" else telling.sum() / 2):
            return True
    return False


def _summary(line: object, label: object) -> DagovbError:
    return DagovbError(
        f"Line {line} ({label!r}) looks like a summary of other rows. Delete every such row. If "
        "it is an observation, read the file with pandas."
    )
