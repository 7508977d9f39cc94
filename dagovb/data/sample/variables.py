"""One variable of a regression: a column of numbers, or a categorical that stands for dummies."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from dagovb import limits
from dagovb.data.sample.column_values import Array, ColumnValues
from dagovb.data.sample.lookup import ParsedTerm
from dagovb.errors import DagovbError
from dagovb.render.phrases import count, listing
from dagovb.tables.value_labels import Code

_LARGEST = 1e75  # products of four such values still fit in a float
_FAR_FROM_ZERO = 100  # standard deviations
_FAINTEST_CURVE = 2.5e-10  # of a power's spread; a fainter one passes for rounding error


@dataclass(frozen=True, eq=False, repr=False)
class Variable:
    """A term on the rows of a sample. `values` keep the data's own type, to save memory.

    A categorical has `levels`, and its values are positions in them. The first is the base.
    Numbers that a data file labels have their `codes`. A treatment that was made 0 or 1 has `arms`,
    which are what the data call those two.
    """

    name: str
    values: Array
    levels: tuple[Any, ...] | None = None
    _shifted: Array | None = None
    codes: tuple[Code, ...] = ()
    arms: tuple[Any, Any] | None = None

    @property
    def precise(self) -> Array:
        """The values up to an added constant, which changes no slope. Regressions use these.

        They differ from `values` only for a power of a column that is far from zero.
        """
        return self.values if self._shifted is None else self._shifted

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

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least value and the greatest."""
        return float(self.values.min()), float(self.values.max())

    @property
    def span(self) -> float:
        return self.extremes[1] - self.extremes[0]

    @cached_property
    def is_binary(self) -> bool:
        """Whether it has at most two values."""
        looks = self.values[:100], self.values  # a look at a few rows nearly always settles it
        return all(((rows == rows.min()) | (rows == rows.max())).all() for rows in looks)

    @cached_property
    def precision(self) -> float:
        """The relative rounding error of a value. Whole numbers are exact in any type."""
        rounded = self.values.dtype.kind == "f" and self.values.itemsize < 8
        inexact = rounded and (self.values != np.rint(self.values)).any()
        return float(np.finfo(self.values.dtype if inexact else float).eps)

    def indicators(self) -> Iterator["Variable"]:
        """A 0/1 variable for every level, the base too. A numeric variable gives itself."""
        if self.levels is None:
            yield self
        for i, level in enumerate(self.levels or ()):
            yield Variable(f"{self.name}[{level}]", self.values == i)

    def dummies(self) -> list["Variable"]:
        """A numeric variable for each of its columns."""
        return [self] if self.levels is None else list(self.indicators())[1:]

    def expanded(self, rows: slice = slice(None)) -> Array:
        """Its `precise` columns, one to a row of the array."""
        if self.levels is None:
            return self.precise[None, rows]
        dummies: Array = self.values[rows] == np.arange(1, len(self.levels))[:, None]
        return dummies

    def is_within(self, other: "Variable") -> bool:
        """Whether it is a categorical, each of whose levels has only one value of the other."""
        if self.levels is None:
            return False
        value_of = np.empty(len(self.levels), other.values.dtype)
        for rows in (slice(2000), slice(None)):  # a look at a few rows nearly always settles it
            codes = self.values[rows].astype(np.intp)
            value_of[codes] = other.values[rows]
            if not np.array_equal(value_of.take(codes), other.values[rows]):
                return False
        return True

    def on(self, rows: Array) -> "Variable":
        """The variable on some of its rows, without the levels that those lack."""
        if self.levels is not None:
            return _categorical(self.name, self.values[rows], self.levels)
        shifted = None if self._shifted is None else self._shifted[rows]
        return replace(self, values=self.values[rows], _shifted=shifted)

    def __repr__(self) -> str:
        return f"<Variable {self.name}>"


def weighted_mean(values: Array, weights: Array | None, groups: Array | None = None) -> Array:
    """The mean of each group, or of all rows as one group. Every column is centred on this.

    Summing distances from one value keeps the digits of a column with a large mean, and gives a
    constant column exactly its own value.
    """
    distances = np.subtract(values, values[0], dtype=float)
    if groups is None:
        mean = (
            distances.sum() / len(values)
            if weights is None
            else distances @ weights / weights.sum()
        )
        return np.array([float(values[0]) + mean])
    if weights is not None:
        distances *= weights
    return float(values[0]) + np.bincount(groups, distances) / np.bincount(groups, weights)


def make_variable(
    name: str,
    parsed: ParsedTerm,
    column: ColumnValues,
    kept: Array | None,
    index: pd.Index,
    powers: int = 1,
) -> Variable:
    """The variable on the `kept` rows, which `index` names. It shares no memory with the data.

    `powers` counts the powers of its column in the sample: 2 for `age` with `age^2`.
    """
    values = column.values.copy() if kept is None else column.values[kept]
    if column.labels is not None:
        if parsed.is_arithmetic:
            raise DagovbError(
                f"{name} needs numbers, but {parsed.header!r} holds the labels "
                f"{listing(map(repr, column.labels), most=3)}. Use the column as it is."
            )
        return _categorical(name, values, column.labels)

    def refuse(bad: Array, cure: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            raise DagovbError(
                f"The column {parsed.header!r} holds {values[row]:g} in row {index[row]} "
                f"({count(int(bad.sum()), 'such row')} in all). {cure}"
            )

    largest = _LARGEST ** (1 / parsed.power)
    size = max(abs(float(values.min())), abs(float(values.max())))
    if 0 < size < 1 / largest and not parsed.log:
        refuse(values != 0, "Rescale it: that is too small to use.")
    if size >= largest:
        refuse(np.isinf(values), "Drop those rows, or make the values missing.")
        if not parsed.log:
            refuse(np.abs(values, dtype=float) >= largest, "Rescale it: that is too large to use.")
    if parsed.log:
        refuse(values <= 0, f"{name} needs values above 0: drop those rows, or drop the log.")
        values = np.log(values, dtype=float)
    if powers > 1:
        spread, distance = float(values.std(dtype=float)), abs(float(values.mean(dtype=float)))
        if values.min() < values.max() and distance > spread:
            if (spread / distance / 3) ** (powers - 1) < _FAINTEST_CURVE:
                raise DagovbError(
                    f"The column {parsed.header!r} is too far from 0, for its spread, to tell "
                    f"{powers} of its powers apart. Subtract its mean from it first."
                )
            if distance > _FAR_FROM_ZERO * spread:
                return _distant_power(name, values.astype(float), parsed.power)
    if parsed.power > 1:
        values = np.power(values, parsed.power, dtype=float)
    return Variable(name, values, codes=() if parsed.is_arithmetic else column.codes)


def _categorical(name: str, codes: Array, labels: tuple[Any, ...]) -> Variable:
    """Its levels are the labels that occur."""
    present = np.bincount(codes, minlength=len(labels)) > 0
    if not present.all():
        codes = (np.cumsum(present) - 1).astype(codes.dtype)[codes]
    return Variable(name, codes, tuple(compress(labels, present)))


def _distant_power(name: str, x: Array, power: int) -> Variable:
    """Far from 0, xⁿ has no digits left for its curve. xⁿ − x₀ⁿ, in factors, keeps them."""
    factor = sum(x**i * x[0] ** (power - 1 - i) for i in range(power))
    return Variable(name, x**power, None, (x - x[0]) * factor)


def as_treatment(variable: Variable, treated: object) -> Variable:
    """The variable as one numeric column that varies: 1 for `treated`, if that is given."""
    if variable.is_constant:
        raise DagovbError(
            f"The treatment {variable.name!r} has the same value in every usable row, so there is "
            "nothing to compare. Use data in which it varies."
        )
    if variable.levels is None and treated is None:
        if not (variable.codes and variable.is_binary):
            return variable
        # Of codes such as 1 for Yes and 2 for No, the higher need not be the treated.
        treated = 1.0 if variable.extremes == (0, 1) else None
    codes = np.unique(variable.values)
    values = variable.levels or [c for c in variable.codes if c in codes] or codes.tolist()
    labels = [value.label if isinstance(value, Code) else value for value in values]
    shown = listing(map(repr, labels), most=4)
    if len(labels) > 2:
        raise DagovbError(
            f"The treatment {variable.name!r} has {len(labels):,} values: {shown}. "
            "Leave out treated=, and either give it as numbers or use estimate, which compares "
            "every label with a base."
        )
    # A command line gives the number 1, or True, as text.
    matches = [i for i, value in enumerate(values) if _is_label(treated, value)]
    if len(matches) != 1:
        asked = "Say" if treated is None or matches else f"Neither is {treated!r}. Say"
        raise DagovbError(
            f"The treatment {variable.name!r} has the values {shown}. {asked} which is the "
            f"treated one, as in treated={labels[1]!r} or treated={labels[0]!r}."
        )
    arms = labels[1 - matches[0]], labels[matches[0]]
    return Variable(variable.name, variable.values == codes[matches[0]], arms=arms)


def against_base(variable: Variable, base: object) -> tuple[str, list[Variable]]:
    """The label of a categorical's `base`, by default its first, and a dummy for each other one."""
    levels = variable.levels or ()
    cure = "Merge some, or give the treatment as numbers."
    limits.refuse_above(limits.TREATMENT_LEVELS, len(levels), "levels of the treatment", cure)
    dummies = list(variable.indicators())
    if len(levels) < 2:
        as_treatment(variable, None)  # raises, since it is constant
    matches = (i for i, label in enumerate(levels) if base is None or _is_label(base, label))
    if (place := next(matches, None)) is None:
        shown = listing(map(repr, levels), last="or")
        raise DagovbError(f"base={base!r} is no level of {variable.name!r}. Use {shown}.")
    return str(levels[place]), dummies[:place] + dummies[place + 1 :]


def _is_label(given: object, label: object) -> bool:
    if not isinstance(given, Hashable):
        return False
    spellings = {normalize("NFC", str(label))}
    if isinstance(label, Code):
        spellings.add(normalize("NFC", label.label))
    if isinstance(label, int | float):
        spellings.add(f"{label:.15g}")
    return given in {label} or normalize("NFC", str(given)) in spellings


def as_numeric(variable: Variable, role: str) -> Variable:
    if variable.levels is not None:
        raise DagovbError(
            f"The {role} {variable.name!r} holds labels, such as {variable.levels[0]!r}. Give it "
            "as numbers, or as True and False."
        )
    return variable
