"""A table of correlations or covariances, as a paper prints it, made into a few rows."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from dagovb.data.sample.lookup import Headers, ParsedTerm
from dagovb.errors import DagovbError, DagovbWarning
from dagovb.render.phrases import listing

_SD = re.compile(r"s\.? ?d\.?|std\.?( ?dev\.?)?|standard deviations?", re.IGNORECASE)
_MEAN = re.compile(r"m|means?", re.IGNORECASE)
_NUMBERING = re.compile(r"^\(?\d+[.)]\s*(?=\D)")
_CURE = "With n=, the data are a table of covariances or correlations. For rows, leave out n=."
_MOST_SUMMARIES = 8


class _Line(NamedTuple):
    """A row (axis 0) or a column (axis 1) that is named like the means or the SDs."""

    axis: int
    place: int
    is_sd: bool


def as_square(table: pd.DataFrame) -> pd.DataFrame:
    """The covariances, or the correlations if the table has no standard deviations.

    The rows are named by the index or a first column of text, or else come in the order of the
    columns. The columns have the same names, or are numbered from 1. A row or a column named SD has
    the standard deviations. One triangle may be empty, and so may the diagonal of correlations.
    M, Mean and SD are variables like any other if the table is whole with them.
    """
    table = Headers(table).data
    if table.shape[1] and not pd.api.types.is_numeric_dtype(table.iloc[:, 0]):
        table = table.set_index(table.columns[0])
    table = table.rename(index=_name, columns=_name)
    if len(table) > 2 * table.shape[1] + 2:
        raise _not_square(table)
    table = table.map(_number)
    *sooner, last = _readings(table)
    for summaries in sooner:
        with suppress(DagovbError):
            return _covariances(table, summaries)
    return _covariances(table, last)


def _readings(table: pd.DataFrame) -> Iterator[tuple[_Line, ...]]:
    """The sets of rows and columns that could be means and SDs, and not variables, fewest first."""
    lines = [
        _Line(axis, place, bool(_SD.fullmatch(label)))
        for axis, labels in enumerate(table.axes)
        for place, label in enumerate(labels)
        if _SD.fullmatch(label) or _MEAN.fullmatch(label)
    ]
    if len(lines) > _MOST_SUMMARIES:
        raise DagovbError(f"The table has many means or SDs. Keep one of each. {_CURE}")
    for count in range(len(lines) + 1):
        for some in combinations(lines, count):
            # An SD that follows the means has the standard deviations.
            beside = (_Line(line.axis, line.place + 1, True) for line in some if not line.is_sd)
            if all(sd in some or sd not in lines for sd in beside):
                yield some


def _covariances(table: pd.DataFrame, summaries: tuple[_Line, ...]) -> pd.DataFrame:
    kept = [np.ones(size, bool) for size in table.shape]
    for line in summaries:
        kept[line.axis][line.place] = False
    sds = None
    for line in summaries:
        if line.is_sd:
            across = table.T if line.axis else table
            sds = across.iloc[line.place][kept[1 - line.axis]].dropna()
    table = table.loc[kept[0], kept[1]]
    names = _row_names(table)
    numbered = {str(i): name for i, name in enumerate(names, 1) if str(i) not in names}
    table = table.set_axis(names).rename(columns=numbered)
    are_rows = table.columns.is_unique and set(names) >= set(table.columns)
    if not are_rows or len(names) > table.shape[1] + 1:
        raise DagovbError(f"The table's rows and columns have different names. {_CURE}")
    # A triangle without its diagonal has no last column.
    cells = table.reindex(columns=names).to_numpy(float)
    cells = np.where(np.isnan(cells), cells.T, cells)
    if np.isnan(cells.diagonal()).all() and np.nanmax(abs(cells), initial=0) < 1:
        np.fill_diagonal(cells, 1)
    scale = np.sqrt(abs(cells.diagonal()))
    if not (abs(cells - cells.T) <= 1e-6 * np.outer(scale, scale)).all():
        raise DagovbError(f"The table is not symmetric, or has empty cells on both sides. {_CURE}")
    stated = scale if sds is None else sds.to_numpy()
    if sds is not None and set(sds.index) >= set(names):
        stated = sds[names].to_numpy()
    if len(stated) != len(names) or not (stated > 0).all():
        raise DagovbError("Each variable in the table needs a standard deviation above 0.")
    if np.allclose(scale, 1):
        cells = cells * np.outer(stated, stated)
    elif (cells.diagonal() < 0).any() or not np.allclose(scale, stated, rtol=0.03):
        raise DagovbError(
            "The table's diagonal holds neither ones nor variances. If it holds reliabilities, "
            "put ones there, and state the reliabilities in the graph."
        )
    if sds is None and len(names) > table.shape[1] and _SD.fullmatch(names[-1]):
        warnings.warn(
            f"The last row, {names[-1]}, is taken for a variable. If it holds the standard "
            "deviations, put ones on the table's diagonal.",
            DagovbWarning,
            stacklevel=2,
        )
    return pd.DataFrame(cells, names, names)


def refuse_as_rows(data: pd.DataFrame) -> None:
    """Raise if what is given as rows is a table of correlations or covariances."""
    if not 2 < len(data) <= data.shape[1] + 2:
        return
    try:
        cells = as_square(data).to_numpy()
    except DagovbError:
        return
    if len(cells) > 2 and (cells.diagonal() > 0).all():
        raise DagovbError(
            f"These {len(data)} rows are a table of correlations or covariances, and not "
            "observations. Give it to bounds or fit_edges, with the size of its sample as n=."
        )


def rows_like(square: pd.DataFrame, terms: list[str]) -> pd.DataFrame:
    """A few rows whose mean products are exactly the table's covariances of these terms.

    Least squares and its classical errors depend on the data only through the covariances and the
    number of observations, so every estimator can run on these rows as it does on real ones.
    """
    found = Headers(square).require(terms)
    for term, parsed in found.items():
        if parsed != ParsedTerm(parsed.header):
            raise DagovbError(f"{term} can't be worked out from a table. Name one of its columns.")
    names = list(dict.fromkeys(parsed.header for parsed in found.values()))
    matrix = square.loc[names, names].to_numpy()
    sds = np.sqrt(matrix.diagonal())
    sizes, axes = np.linalg.eigh(matrix / np.outer(sds, sds))
    if names and sizes[0] < -1e-9:
        involved = [repr(name) for name in compress(names, abs(axes[:, 0]) > 1e-3)]
        raise DagovbError(
            f"{listing(involved)} can't all have these correlations. Check them, or leave one out."
        )
    count = 2 * len(names) + 4
    noise = np.random.default_rng(0).normal(size=(count, len(names)))
    uncorrelated = np.linalg.qr(noise - noise.mean(axis=0))[0] * count**0.5
    rows = pd.DataFrame(uncorrelated * np.sqrt(sizes.clip(0)) @ axes.T * sds, columns=names)
    return rows.reindex(columns=square.columns, fill_value=0.0)


def _name(label: object) -> str:
    """The row "2. Income" is Income, and the column "(2)" is 2."""
    text = _NUMBERING.sub("", str(label).strip())
    return text.strip("().") if text.strip("().").isdigit() else text


def _number(cell: object) -> float:
    """Stars for significance are dropped, and a dash is an empty cell."""
    text = "" if pd.isna([cell])[0] else str(cell).replace("−", "-").strip(" *†")
    try:
        return float(text) if text.strip("-–—") else np.nan
    except ValueError:
        raise DagovbError(f"The table holds the text {cell!r}. Keep only the numbers.") from None


def _row_names(table: pd.DataFrame) -> list[str]:
    if table.columns.has_duplicates or table.index.has_duplicates:
        raise DagovbError(f"The table has a name twice. {_CURE}")
    if list(table.index) != [str(row) for row in range(len(table))]:
        return list(table.index)
    if table.shape[0] != table.shape[1]:
        raise _not_square(table)
    return list(table.columns)


def _not_square(table: pd.DataFrame) -> DagovbError:
    return DagovbError(
        f"The table has {len(table):,} rows and {table.shape[1]} columns. {_CURE} If a file has "
        "names for its rows, give that column a heading."
    )
