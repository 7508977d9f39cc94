"""Numbers that stand for labels, as in Stata, SPSS and R's haven."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd


class Code(float):
    """A category that is a number, and knows its `label`.

    The label is kept in the value, and not in the frame, so that it follows the column through a
    merge or a new name, and can't outlive a recoding.
    """

    label: str

    def __new__(cls, value: float, label: str = "") -> Self:
        code = super().__new__(cls, value)
        code.label = label
        return code

    def __repr__(self) -> str:
        return f"{self:.15g}"


def labelled(values: Any, labels: Mapping[Any, str]) -> Any:
    """Two or more numbers, all labelled, are ordered categories. Other values stay as they are."""
    if not labels:
        return values
    places, codes = pd.factorize(pd.Series(values), sort=True)
    if len(codes) < 2 or not all(code in labels and not isinstance(code, str) for code in codes):
        return values
    categories = pd.Index([Code(code, str(labels[code])) for code in codes], dtype=object)
    return pd.Categorical.from_codes(places, categories, ordered=True)


def codes_of(column: "pd.Series[Any]") -> tuple[Code, ...]:
    """Its categories in rising order, if it was read as `labelled`."""
    codes = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else ()
    return tuple(sorted(codes)) if all(isinstance(code, Code) for code in codes) else ()
