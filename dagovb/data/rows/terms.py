"""One variable of a regression: a column of numbers, or a categorical that stands for dummies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dagovb.data.rows.cells import Array, Cells
from dagovb.data.rows.headers import Recipe
from dagovb.errors import DagovbError
from dagovb.text.phrases import count, listing

_LARGEST = 1e75  # products of four such values still fit in a float


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """A variable on the rows of a sample. `values` keep the data's own type, to save memory.

    A categorical has `levels`, and its values are positions in them. The first is the base.
    """

    name: str
    values: Array
    levels: tuple[Any, ...] | None = None

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of its columns in a regression, such as `age` or `region[south]`."""
        if self.levels is None:
            return (self.name,)
        return tuple(f"{self.name}[{level}]" for level in self.levels[1:])

    @property
    def width(self) -> int:
        return 1 if self.levels is None else len(self.levels) - 1

    @property
    def is_constant(self) -> bool:
        return bool(self.values.min() == self.values.max())

    @property
    def singles_out_one_row(self) -> bool:
        """Whether all rows but one have the same value."""
        return any(np.count_nonzero(self.values != value) == 1 for value in self.values[:2])

    @cached_property
    def precision(self) -> float:
        """The relative rounding error of a value. Whole numbers are exact in any type."""
        rounded = self.values.dtype.kind == "f" and self.values.itemsize < 8
        inexact = rounded and (self.values != np.rint(self.values)).any()
        return float(np.finfo(self.values.dtype if inexact else float).eps)

    def indicators(self) -> list["Term"]:
        """A 0/1 term for every level, the base too. A numeric term gives itself."""
        if self.levels is None:
            return [self]
        return [Term(f"{self.name}[{x}]", self.values == i) for i, x in enumerate(self.levels)]

    def expanded(self, rows: slice = slice(None)) -> Array:
        """Its columns, one to a row of the array."""
        if self.levels is None:
            return self.values[None, rows]
        dummies: Array = self.values[rows] == np.arange(1, len(self.levels))[:, None]
        return dummies

    def __repr__(self) -> str:
        return f"<Term {self.name}>"


def make_term(name: str, recipe: Recipe, cells: Cells, kept: Array | None, index: pd.Index) -> Term:
    """The term on the `kept` rows, which `index` names. It shares no memory with the data."""
    values = cells.values.copy() if kept is None else cells.values[kept]
    if cells.labels is not None:
        if recipe.is_arithmetic:
            raise DagovbError(
                f"{name} needs numbers, but {recipe.header!r} holds the labels "
                f"{listing(map(repr, cells.labels), most=3)}. Use the column as it is."
            )
        present = np.bincount(values, minlength=len(cells.labels)) > 0
        if not present.all():
            values = (np.cumsum(present) - 1).astype(values.dtype)[values]
        return Term(name, values, tuple(x for x, p in zip(cells.labels, present, strict=True) if p))

    def refuse(bad: Array, cure: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            raise DagovbError(
                f"The column {recipe.header!r} holds {values[row]:g} in row {index[row]} "
                f"({count(int(bad.sum()), 'such row')} in all). {cure}"
            )

    largest = _LARGEST ** (1 / recipe.power)
    if not -largest < float(values.min()) <= float(values.max()) < largest:
        refuse(np.isinf(values), "Drop those rows, or make the values missing.")
        if not recipe.log:
            refuse(np.abs(values, dtype=float) >= largest, "Rescale it: that is too large to use.")
    if recipe.log:
        refuse(values <= 0, f"{name} needs values above 0: drop those rows, or drop the log.")
        values = np.log(values, dtype=float)
    if recipe.power > 1:
        values = np.power(values, recipe.power, dtype=float)
    return Term(name, values)


def as_treatment(term: Term, treated: object) -> Term:
    """The term as one numeric column that varies: 1 for `treated`, if that is given."""
    if term.is_constant:
        raise DagovbError(
            f"The treatment {term.name!r} has the same value in every usable row, so there is "
            "nothing to compare. Use data in which it varies."
        )
    if term.levels is None and treated is None:
        return term
    codes = np.unique(term.values)
    labels = list(term.levels or codes.tolist())
    shown = listing(map(repr, labels), most=4)
    if len(labels) > 2:
        raise DagovbError(
            f"The treatment {term.name!r} has {len(labels):,} values: {shown}. Give it as numbers, "
            "with no treated=, or keep two of the values and say which is treated=."
        )
    if treated not in labels:
        asked = "Say" if treated is None else f"Neither is {treated!r}. Say"
        raise DagovbError(
            f"The treatment {term.name!r} has the values {shown}. {asked} which is the treated "
            f"one, as in treated={labels[1]!r}."
        )
    return Term(term.name, term.values == codes[labels.index(treated)])


def as_numeric(term: Term, role: str) -> Term:
    if term.levels is not None:
        raise DagovbError(
            f"The {role} {term.name!r} holds labels, such as {term.levels[0]!r}. Give it as "
            "numbers, or as True and False."
        )
    return term
