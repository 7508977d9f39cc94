"""Results as Markdown."""

import math
from collections.abc import Mapping, Sequence

Row = Mapping[str, str]


def section(title: str, note: str, rows: Sequence[Row]) -> str:
    """A heading, a paragraph and a table whose columns are the rows' keys."""
    header = list(dict.fromkeys(column for row in rows for column in row))
    lines = [header, ["---"] * len(header), *([row.get(c, "") for c in header] for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"### {title}\n\n{note}\n\n{table}"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "wrong answer"
    if seconds == math.inf:
        return "cut off"
    return f"{_digits(seconds)} s" if seconds >= 1 else f"{_digits(seconds * 1000)} ms"


def megabytes(count: int) -> str:
    return f"{_digits(count / 1e6)} MB"


def times(ratio: float) -> str:
    return f"{_digits(ratio)}×" if 0 < ratio < math.inf else "n/a"


def verdict(goal: str, met: bool) -> Row:
    return {"goal": goal, "result": "met" if met else "**missed**"}


def _digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
