"""Blocks as text for a terminal."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

from dagovb.render.blocks import Answer, Block, Bullets, Heading, Table

# Unless each is set apart, neighbouring Hebrew or Arabic names swap places around their arrows.
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]+(?: [\u0590-\u08ff]+)*")


def render(blocks: Iterable[Block], width: int | None = None) -> str:
    """Sentences are wrapped only if a `width` is given."""
    return "\n".join(_block(block, width) for block in blocks).strip("\n")


def printable(text: str) -> str:
    """Spell out control characters, so that a name can't break a line or steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def _block(block: Block, width: int | None) -> str:
    match block:
        case Heading(text):
            return f"\n{printable(text).upper()}"
        case Bullets(items):
            return "\n".join(_fill(item, width, "  - ") for item in items)
        case Table():
            parts = _fill(block.caption, width), _table(block, width), _fill(block.note, width)
            return "\n".join(filter(None, parts))
        case Answer(text):
            return _fill(text, width)
    return _fill(block, width)


def _fill(text: str, width: int | None, lead: str = "") -> str:
    if width is None:
        return lead + printable(text)
    lines = textwrap.wrap(
        printable(text), max(width - len(lead), 30), break_long_words=False, break_on_hyphens=False
    )
    return lead + f"\n{' ' * _columns(lead)}".join(lines)


def _table(table: Table, width: int | None) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows, *table.footer)]
    if table.note:
        for row in rows:
            row[1:] = [number + rest.ljust(3) for number, rest in map(table.split, row[1:])]
    widths = [max(map(_columns, column)) for column in zip(*rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        cells = []
        for index, (cell, room) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (room - _columns(cell))
            cells.append(cell + padding if index < table.text_columns else padding + cell)
        if table.text_columns < len(row):
            return "  ".join(["", *cells]).rstrip()
        return _fill(row[-1], width, "  ".join(["", *cells[:-1], ""])).rstrip()

    lines = [line(row) for row in rows]
    rule = "  " + "-" * (max(_columns(part) for text in lines for part in text.split("\n")) - 2)
    body, footer = lines[1 : len(table.rows) + 1], lines[len(table.rows) + 1 :]
    return "\n".join([lines[0], rule, *body, *([rule, *footer] if footer else [])])


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(bool(unicodedata.combining(letter)) for letter in text)
