"""Which column a term means. A term is looked up, never evaluated."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from dagovb.data.sample.column_values import Array, ColumnValues, as_labels, as_values
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.node import loosely
from dagovb.render.phrases import listing


class ParsedTerm(NamedTuple):
    """What a term such as `log(wage)` says: a column of the data, and what is done to it.

    A product has the columns of its `factors`, and its own text for a `header`.
    """

    header: str
    log: bool = False
    power: int = 1
    categorical: bool = False
    factors: tuple[str, ...] = ()

    @property
    def is_arithmetic(self) -> bool:
        return self.log or self.power > 1


class Headers:
    """The column names of a data frame. `respelled` records each one that was matched loosely."""

    def __init__(self, data: object) -> None:
        if not isinstance(data, pd.DataFrame):
            raise DagovbError(
                f"Expected a pandas data frame, not a {type(data).__name__}. Make one with "
                "pandas.DataFrame or dagovb.read_data."
            )
        self.data = data
        self.names = [str(label) for label in data.columns]
        self.respelled: dict[str, str] = {}
        self._columns: dict[str, pd.Series] = {}

    def find(self, term: str) -> ParsedTerm | None:
        """A column's name or, failing that, `log(name)`, `name^2`, `C(name)` or `a:b`."""
        readings = _readings(term)
        for reading in readings:
            if reading.header in self.names:
                return reading
        for reading in readings:
            wanted = loosely(reading.header)
            twins = list(dict.fromkeys(name for name in self.names if loosely(name) == wanted))
            if len(twins) > 1:
                raise DagovbError(
                    f"{reading.header!r} could be the column "
                    f"{listing(map(repr, twins), last='or')}. Spell it exactly."
                )
            if twins:
                self.respelled[reading.header] = twins[0]
                return reading._replace(header=twins[0])
        factors = [self.find(factor) for factor in _factors(term)] if ":" in term else [None]
        if None in factors:
            return None
        return ParsedTerm(term, factors=tuple(factor.header for factor in factors if factor))

    def require(self, terms: list[str]) -> dict[str, ParsedTerm]:
        """The meaning of each term, or one error for all that have no column."""
        found = {term: self.find(term) for term in terms}
        unknown = (factor for term in terms if found[term] is None for factor in _factors(term))
        missing = [_readings(factor)[-1].header for factor in unknown if not self.find(factor)]
        if missing:
            hints = "".join(did_you_mean(name, self.names) for name in missing[:12])
            raise DagovbError(
                f"The data have no column {listing(map(repr, missing), last='or')}."
                + (hints or f" The columns are {listing(map(repr, self.names)) or 'missing'}.")
            )
        return {term: parsed for term, parsed in found.items() if parsed}

    def column(self, header: str) -> pd.Series:
        if header not in self.names:
            return self._product(header).rename(header)
        if header not in self._columns:
            if self.names.count(header) > 1:
                raise DagovbError(f"The data have several columns named {header!r}. Rename them.")
            self._columns[header] = self.data[self.data.columns[self.names.index(header)]]
        return self._columns[header]

    def factors(self, term: str) -> dict[str, ParsedTerm]:
        """The factors of a product. Any other term is its own one factor."""
        parsed = self.require([term])
        return self.require(_factors(term)) if parsed[term].factors else parsed

    def multiplied(self, term: str, factors: list[ParsedTerm]) -> Array:
        """The product of some factors of a term. Two labels count as 0 and 1."""
        product = np.ones(len(self.data))
        for parsed in factors:
            read = self._read(parsed)
            values = read.values.astype(float)
            if read.labels is not None and (len(read.labels) > 2 or parsed.is_arithmetic):
                raise DagovbError(
                    f"{term} would multiply numbers by the labels of {parsed.header!r}. Make a 0/1 "
                    "column for each label, and name the product with each."
                )
            values[read.missing] = np.nan
            if (np.isinf(values) | (parsed.log & (values <= 0))).any():
                raise DagovbError(f"{term} is not finite in some rows. Check {parsed.header!r}.")
            product *= (np.log(values) if parsed.log else values) ** parsed.power
        return product

    def _read(self, parsed: ParsedTerm) -> ColumnValues:
        column = self.column(parsed.header)
        if parsed.categorical:
            return as_labels(column, as_typed=True)
        return as_values(column, prefer_numbers=parsed.is_arithmetic)

    def _product(self, term: str) -> pd.Series:
        """Labels alone give a label for each combination."""
        factors = [
            (parsed, self._read(parsed)) for parsed in filter(None, map(self.find, _factors(term)))
        ]
        missing = np.any([read.missing for _, read in factors], axis=0)
        if all(read.labels is not None and not parsed.is_arithmetic for parsed, read in factors):
            texts = [
                np.array([*map(str, read.labels or ()), ""], object)[read.values]
                for _, read in factors
            ]
            return (
                pd.Series(map(":".join, zip(*texts, strict=True))).mask(missing).astype("category")
            )
        return pd.Series(self.multiplied(term, [parsed for parsed, _ in factors]), self.data.index)


def _factors(term: str) -> list[str]:
    return [factor.strip() for factor in term.split(":")]


def _readings(term: str) -> list[ParsedTerm]:
    """What the text could mean, the most literal first."""
    readings = [ParsedTerm(term)]
    if found := re.fullmatch(r"C\((.+)\)", term.strip()):
        readings.append(ParsedTerm(found[1].strip(), categorical=True))
    if found := re.fullmatch(r"(.+)\^ ?([2-9])", term.strip()):
        readings.append(ParsedTerm(found[1].strip(), power=int(found[2])))
    last = readings[-1]
    if not last.categorical and (found := re.fullmatch(r"log\((.+)\)", last.header.strip())):
        readings.append(last._replace(header=found[1].strip(), log=True))
    return readings
