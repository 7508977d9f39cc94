"""Whether a column holds numbers or labels. Text that only looks like numbers is refused."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from dagovb.errors import DagovbError
from dagovb.tables.spelling import is_missing, is_number
from dagovb.tables.value_labels import Code, codes_of

Array = NDArray[Any]

_NO_ANSWERS = frozenset({"-", "?", "none", "missing"})
_EXACT_INTEGERS = 2**53
_RARE = 0.25  # as a share of the rows that have the usual spelling
_GENOTYPE = re.compile(r"(([a-z])\2)+")  # such as AA, Aa and aa, in which case has a meaning


@dataclass(frozen=True, eq=False)
class ColumnValues:
    """Numbers, with NaN where one is missing; or positions in `labels`, with -1.

    Numbers that a data file labels have their `codes`.
    """

    values: Array
    labels: tuple[Any, ...] | None = None
    codes: tuple[Code, ...] = ()

    @cached_property
    def missing(self) -> Array:
        return np.isnan(self.values) if self.labels is None else self.values < 0


def as_labels(column: pd.Series, *, sort: bool = True, as_typed: bool = False) -> ColumnValues:
    """Each distinct value is a label. Blank text is missing.

    Unless they are taken `as_typed`, a label that looks like a slip for another is refused.
    """
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:
        raise DagovbError(
            f"The column {column.name!r} holds lists or the like. Put one value in each cell."
        ) from None
    labels = distinct.tolist()
    if column.dtype.kind == "f" and any(_EXACT_INTEGERS <= abs(x) < np.inf for x in labels):
        raise DagovbError(
            f"The column {column.name!r} holds labels too long for floats, so some may have run "
            "together. Keep them as text, or number them from 1."
        )
    order = np.arange(len(labels))
    if distinct.dtype.kind == "O" and any(isinstance(label, str) for label in labels):
        # Joining two files can leave one label as both 7 and "7", or an accent in two encodings.
        texts = [unicodedata.normalize("NFC", str(label)) for label in labels]
        if len(set(texts)) < len(labels):
            merged = pd.Series(np.array([*texts, ""])[codes], name=column.name)
            return as_labels(merged, sort=sort, as_typed=as_typed)
        if not as_typed:
            _refuse_slips(column, codes, texts)
        order = np.flatnonzero([bool(text.strip()) for text in texts])
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = order[column.cat.categories.get_indexer(distinct)[order].argsort()]
    elif sort and types.is_numeric_dtype(column.dtype):
        order = distinct.argsort()
    elif sort:
        order = np.array(sorted(order.tolist(), key=lambda i: str(labels[i])), int)
    # The spare last place is where the code of a missing value, -1, lands.
    position = np.full(len(labels) + 1, -1, np.min_scalar_type(-len(labels) - 1))
    position[order] = np.arange(len(order))
    return ColumnValues(position.take(codes), tuple(distinct.take(order).tolist()))


def as_values(column: pd.Series, *, prefer_numbers: bool) -> ColumnValues:
    """Numbers where the column holds them, and otherwise labels.

    Text such as "1", "2", "3" can be either. Unless numbers are preferred it is labels, so long as
    they are whole and repeat, as codes for groups do. Ordered categories of numbers, which is how
    Stata's labelled variables are read, are also labels unless numbers are preferred, or there
    are only two.
    """
    kind = column.dtype.kind
    if kind in "biuf":
        native = isinstance(column.dtype, np.dtype) and column.dtype.itemsize <= 8
        return ColumnValues(
            column.to_numpy() if native else column.to_numpy(float, na_value=np.nan)
        )
    if kind in "cmM":
        raise DagovbError(
            f"The column {column.name!r} holds {column.dtype} values. Convert them to plain "
            f"numbers, or write C({column.name}) for one dummy per value."
        )
    read = as_labels(column)
    labels = read.labels or ()
    is_binary = prefer_numbers and set(labels) <= {0, 1}
    codes = codes_of(column)
    is_scale = len(codes) == 2 or (prefer_numbers and are_ranked_codes(column))
    if isinstance(column.dtype, pd.CategoricalDtype) and not (is_binary or is_scale):
        return read
    numbers = np.array([_number(label) for label in labels], float)
    if np.isnan(numbers).any():
        _refuse_strays(column, read, np.isnan(numbers))
        return read
    if not prefer_numbers and are_digits(labels) and 2 * len(labels) <= len(column):
        return read
    return ColumnValues(np.append(numbers, np.nan)[read.values], codes=codes)


def are_ranked_codes(column: pd.Series) -> bool:
    """Whether the column has three or more ordered categories, which are rising numbers."""
    if not isinstance(column.dtype, pd.CategoricalDtype) or not column.cat.ordered:
        return False
    codes = column.cat.categories
    are_numbers = codes.inferred_type in ("integer", "floating")
    return len(codes) > 2 and are_numbers and codes.is_monotonic_increasing


def are_digits(labels: tuple[Any, ...]) -> bool:
    return all(isinstance(label, str) and label.strip().isdigit() for label in labels)


def _number(label: Any) -> float:
    # Python would read the label "1_2" as twelve.
    if not isinstance(label, str | Number | np.bool_) or "_" in str(label):
        return np.nan
    try:
        return float(label)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _refuse_slips(column: pd.Series, codes: Array, texts: list[str]) -> None:
    """Raise if a rare label differs from a common one only in case, spacing or a final dot."""
    keys = [" ".join(text.casefold().split()).removesuffix(".") for text in texts]
    if len(set(keys)) == len(keys):
        return
    rows = np.bincount(codes + 1)[1:]
    commonest: dict[str, int] = {}
    for i in np.argsort(-rows, kind="stable"):
        usual = commonest.setdefault(keys[i], i)
        is_genotype = _GENOTYPE.fullmatch(texts[i].casefold()) and texts[usual].isalpha()
        if keys[i] and rows[i] <= _RARE * rows[usual] and not is_genotype:
            raise DagovbError(
                f"The column {column.name!r} has {texts[usual]!r} in {rows[usual]:,} rows and "
                f"{texts[i]!r} in {rows[i]:,}. If they are one label, spell them alike. If not, "
                f"write C({column.name}) to take the labels as they are typed."
            )


def _refuse_strays(column: pd.Series, read: ColumnValues, unread: Array) -> None:
    """Raise if the column is mostly numbers, or it would turn into a dummy for each of them."""
    texts = [str(label).strip() for label in read.labels or ()]
    numeric = ~unread | [is_number(text.strip("<>≤≥- ")) for text in texts]
    words = ~numeric & [not (is_missing(text) or text.casefold() in _NO_ANSWERS) for text in texts]
    rows = np.bincount(read.values[~read.missing], minlength=len(texts))
    if rows[numeric].sum() > rows[words].sum() or numeric.sum() > max(20, words.sum()):
        culprits = unread if numeric.all() else ~numeric  # "lots", sooner than "1,5"
        row = int(np.append(culprits, False)[read.values].argmax())
        raise DagovbError(
            f"The column {column.name!r} looks numeric, but row {column.index[row]} holds "
            f"{column.iloc[row]!r}. Make that a plain number or a missing value, or write "
            f"C({column.name}) if the values are labels."
        )
