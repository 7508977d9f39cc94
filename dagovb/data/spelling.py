"""What a cell of text spells: a number, a missing value or neither."""

import re

from dagovb.formats.numbers import plain, readings

UNITS = "$€£¥₹%"

_MISSING_NUMBER = re.compile(r"#?n/?a|n\.a\.|nan|null|\.[.a-z]?|", re.IGNORECASE)


def is_missing(cell: str) -> bool:
    """Whether the cell would be missing if it stood among numbers."""
    return bool(_MISSING_NUMBER.fullmatch(cell))


def is_number(cell: str) -> bool:
    return bool(readings(bare(cell)))


def bare(cell: str) -> str:
    """The cell without a currency or per cent sign, and with accountants' (5) as -5."""
    cell = plain(cell)
    if cell.startswith("(") and cell.endswith(")"):
        cell = "-" + cell[1:-1]
    sign = cell[:1] if cell[:1] in "+-" else ""
    return sign + cell[len(sign) :].strip(UNITS + " ")
