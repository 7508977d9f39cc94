"""Rows that summarise other rows. In a regression, each would be a wild observation."""

import math
import re
from typing import Any

import pandas as pd

from dagovb.data.reading.cells import is_text
from dagovb.errors import DagovbError

_SUMS = r"(?:(?:grand|sub)[ -]?)?totals?|sum|(?:zwischen)?summe|gesamt|ergebnis"
_MEANS = r"mean|average"
_SUMMARY = re.compile(rf"(?:{_SUMS}|{_MEANS}|median)(?: \(.*\))?:?", re.IGNORECASE)
_ROUNDING = 0.01  # of a standard deviation


def without_total(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame less a last row that adds up the others. Any other summary row is an error."""
    body, last = frame.iloc[:-1], frame.iloc[-1].dropna()
    labels = [
        cell
        for name, cell in last.items()
        if isinstance(cell, str) and _SUMMARY.fullmatch(cell) and not body[name].isin([cell]).any()
    ]
    numbers = {name: cell for name, cell in last.items() if frame[name].dtype.kind in "if"}
    adds_up = numbers and all(
        math.isclose(cell, body[name].sum(), rel_tol=1e-6) for name, cell in numbers.items()
    )
    if labels and adds_up:
        _refuse_inner_summaries(body)
        return body
    _refuse_inner_summaries(frame)
    if (labels and numbers) or (
        adds_up
        and len(body) > 4
        and any(cell > 2 * body[name].abs().max() for name, cell in numbers.items())
    ):
        named = f" ({labels[0]!r})" if labels else ""
        raise DagovbError(
            f"The last row{named} looks like a summary of the others. Delete it or, if it is an "
            "observation, rename it or move it up."
        )
    return frame


def _refuse_inner_summaries(frame: pd.DataFrame) -> None:
    """A label alone proves nothing, since "total" can be a category. The numbers must agree."""
    for name, column in frame.items():
        if not is_text(column):
            continue
        distinct = pd.Series(column.dropna().unique()).astype(str)
        for words, statistic in (_SUMS, "sum"), (_MEANS, "mean"):
            labels = distinct[distinct.str.contains(rf"\b(?:{words})\b", case=False)]
            marked = column.isin(labels)
            if marked.iloc[:-1].any() and _summarise(frame, marked, statistic):
                raise DagovbError(
                    f"The row with {labels.iloc[0]!r} in column {name!r} is the {statistic} of "
                    "other rows. Delete every such row, and keep only the observations."
                )


def _summarise(frame: pd.DataFrame, marked: "pd.Series[Any]", statistic: str) -> bool:
    """Whether each marked row is the statistic of the rows above it, below it, or of them all."""
    numbers = frame.select_dtypes("number").astype(float)
    rest, stated = numbers[~marked], numbers[marked].reset_index(drop=True)
    spread = rest.std()
    telling = stated.notna().any() & (spread > 0)

    def near(values: Any) -> pd.DataFrame:
        return pd.DataFrame(stated - values).abs().le(_ROUNDING * spread)

    whole = near(rest.agg(statistic))
    runs = rest.groupby(marked.cumsum()[~marked])
    for shift in 0, 1:
        beside = range(shift, len(stated) + shift)
        values, sizes = (
            found.reindex(beside).reset_index(drop=True)
            for found in (runs.agg(statistic), runs.count())
        )
        # Zeros, and copies of a single row, agree too easily.
        proof = ((near(values) & (sizes > 1)) | whole) & (stated != 0)
        agree = (near(values) | whole | stated.isna()).all() & proof.any() & telling
        # Sums leave years and codes unsummed, but a mean can match in one column by chance.
        if agree.sum() > (0 if statistic == "sum" else telling.sum() / 2):
            return True
    return False
