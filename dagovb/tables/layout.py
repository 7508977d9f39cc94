"""How a table is laid out as text: its separator, its rows, and which of them is the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from dagovb.errors import DagovbError
from dagovb.tables.spelling import is_missing, is_number

SEPARATORS = "\t;,|"
SAMPLE_LINES = 500

_DECLARED = re.compile(rf'"?sep=([{SEPARATORS}])"?\s*', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^\t;,|\s])"(?:[^"]|"")*+"')
_NOTE = re.compile(r"[#*†©]+\s|//|(?:notes?|sources?|data|n\.?b\.?)\s?:", re.IGNORECASE)
_END = "\ud800"  # No text holds this, so a cell that does has swallowed the end of the file.


class Row(NamedTuple):
    """A row's stripped cells, with the numbers of its first and last lines."""

    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    @property
    def first(self) -> str:
        return next(filter(None, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def is_wording(self, numeric: set[int]) -> bool:
        """Whether it has words, and no number, in the columns that hold numbers."""
        cells = [self.cell(column) for column in numeric]
        return not any(map(is_number, cells)) and not all(map(is_missing, cells))


def separator_of(lines: Sequence[str], *, spaces: bool = True) -> str:
    """The separator that the first line declares, or else that splits the most lines alike."""
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        return declared[1]
    sample = _QUOTED.sub("q", "".join(lines[:SAMPLE_LINES])).splitlines()
    # Between other separators, the comma of 1,5 is no sign of a comma-separated file.
    for place, line in enumerate(sample):
        if "," in line and len(parts := re.split("([\t;|])", line)) > 1:
            sample[place] = "".join("0" if is_number(part.strip()) else part for part in parts)

    def lines_alike(separator: str) -> int:
        widths = Counter(line.count(separator) for line in sample if separator in line)
        return max(widths.values(), default=0)

    best = max(SEPARATORS, key=lines_alike)
    words = [line.split() for line in sample if line.strip()]
    if spaces and 2 * lines_alike(best) < len(words) and _are_columns(words):
        return " "
    return best if lines_alike(best) else ","


def _are_columns(lines: list[list[str]]) -> bool:
    """Whether words are cells: each line has as many, or half the lines have a number among them.

    So 12 850 is one number only under a name of one word. No analysis can use a single column.
    """
    split = [words for words in lines if len(words) > 1]
    if all(is_number(" ".join(words)) for words in split):
        return False
    with_numbers = sum(any(map(is_number, words)) for words in split)
    return len(set(map(len, lines))) == 1 or 2 * with_numbers >= len(lines)


def rows_of(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything."""
    reader = csv.reader(chain(lines, ["\n", _END]), delimiter=separator, skipinitialspace=True)
    row, width = Row(0, 0, []), 0
    try:
        while (cells := next(reader)) != [_END]:
            row = Row(row.last_line + 1, reader.line_num, [cell.strip() for cell in cells])
            if row.line < row.last_line:
                refuse_run_on(row.line, cells, separator, width or len(cells))
            if any(row.cells) and not (row.line == 1 and row.first.lower().startswith("sep=")):
                width = len(cells)
                yield row
    except csv.Error as error:
        raise DagovbError(f"Line {row.last_line + 1}: {error}. Is a quote left open?") from None


def refuse_run_on(line: int, cells: list[str], separator: str, width: int) -> None:
    """Raise if a cell holds the end of the file, or lines that are whole rows themselves."""
    # We write an apostrophe before a name that holds a line end.
    text = separator.join("" if cell.startswith("'") else cell for cell in cells)
    problem = f"Line {line}: A quote here runs on into the rows below. Close it, or remove it."
    if _END in cells[-1] or max(map(len, cells)) > csv.field_size_limit():
        raise DagovbError(problem)
    if _are_rows([part.split(separator) for part in text.splitlines() if part], width):
        raise DagovbError(f"{problem} If those lines are one cell, read the file with pandas.")


def _are_rows(lines: list[list[str]], width: int) -> bool:
    """Whether all are as wide as a row, and a later one has numbers wherever the first has."""
    if len(lines) < 2 or not min(map(len, lines)) >= width > 1:
        return False
    first, *later = ([cell.strip() for cell in cells[:width]] for cells in lines)
    numeric = [column for column, cell in enumerate(first) if is_number(cell)]
    return any(all(is_number(row[c]) or is_missing(row[c]) for c in numeric) for row in later)


def starts_like_a_note(cell: str) -> bool:
    return bool(_NOTE.match(cell))


def numeric_columns(rows: Sequence[Row]) -> set[int]:
    """The columns in which most of the first values are numbers."""
    lead: Counter[int] = Counter()
    for row in rows[:50]:
        if len(row.filled) == 1 and starts_like_a_note(row.first):
            continue
        for column, cell in enumerate(row.cells):
            lead[column] += 0 if is_missing(cell) else 1 if is_number(cell) else -1
    return set(+lead)


def has_row_names(rows: list[Row], second_line: str) -> bool:
    """Whether each row starts with a quoted name that the header skips, as R writes a table."""
    names = {row.cells[0] for row in rows[1:] if row.filled[-1] == len(rows[0].cells)}
    return second_line.startswith('"') and len(names) == len(rows) - 1 and len(rows[0].filled) > 1


def split_at_header(rows: list[Row], remarks: list[str]) -> tuple[Row, list[Row]]:
    """The first row that names the columns in use, and the rows below it."""
    if len(rows) < 2:
        raise DagovbError("There is no table here. Give a row of column names, then the data.")
    table = [row for row in rows if len(row.filled) > 1] or rows
    filled = Counter(column for row in table for column in row.filled)
    # The first column may go unnamed, as row labels do.
    in_use = set(sorted(c for c, count in filled.items() if 2 * count > len(table))[1:])
    spanning = [row for row in table if in_use <= set(row.filled)] or table
    numeric = numeric_columns(spanning[1:])
    header = spanning[0]
    for row in table[table.index(header) + 1 :]:
        if row.cells == header.cells or not row.is_wording(numeric) or row is table[-1]:
            break
        is_adjacent = row.line == header.last_line + 1 and len(row.cells) == len(header.cells)
        if is_adjacent or row not in spanning:
            raise DagovbError(
                f"Line {row.line} has text ({row.cell(min(numeric & set(row.filled)))[:40]!r}) "
                "where the rows below have numbers. Keep one header row, with no units below it."
            )
        header = row  # commas had made a title as wide as the table
    place, names = rows.index(header), {header.cell(column) for column in numeric} - {""}
    are_years = len(names) > 1 and all(re.fullmatch(r"(19|20)\d\d", name) for name in names)
    is_data = names and not are_years and all(is_number(n) or n in ("NA", ".") for n in names)
    if (place and is_data) or (header is not table[0] and not numeric):
        raise DagovbError(
            f"Line {rows[place - 1].line} does not name every column of line {header.line}. Name "
            "each one, and put double quotes around a cell that holds the separator."
        )
    if is_data:
        raise DagovbError(f"Line {header.line} holds data. Put a row of column names above it.")
    if any(len(row.filled) > 1 and any(map(is_number, row.cells)) for row in rows[:place]):
        remarks.append(f"Line {header.line} is the header, so the numbers above it are left out.")
    return header, rows[place + 1 :]
