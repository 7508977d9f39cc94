"""The terms that free a regression from its straight lines.

Each term that involves the treatment has an average derivative of 0. So in the flexible regression
the treatment's coefficient is the average effect, and least squares gives it with its error.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.variables import Variable, weighted_mean

MOST_LEVELS = 20
"""A categorical with more is a set of fixed effects, and is not multiplied by the treatment."""

_TREATMENT_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97)  # quantiles
_CONTROL_KNOTS = (0.2, 0.5, 0.8)
_MOST_CODES, _MOST_SPLINES = 12, 20
_FEWEST_ROWS = 5  # in a level, or beyond a knot
_ROWS_PER_SPLINE = 50


class Term(NamedTuple):
    """One more regressor. `allows` says for what, and `slope` is its derivative by `treatment`."""

    allows: str
    variable: Variable
    treatment: Variable | None = None
    slope: Array | None = None


def with_free_controls(
    sample: Sample, controls: Sequence[Variable]
) -> tuple[list[Variable], list[Term]]:
    """The controls that stay as they are, and terms that let the others have any shape.

    Codes get a dummy each, and so does the column that is likeliest to identify units. Any other
    number gets its square and, if the rows allow, a linear spline.
    """
    numbers = [v for v in controls if v.levels is None and not v.is_binary]
    coded = {v: found for v in numbers if (found := _as_codes(sample, v))}
    finest = max(coded, key=lambda v: coded[v].width, default=None)
    coded = {v: c for v, c in coded.items() if c.width < _MOST_CODES or v is finest}
    has_room = len(numbers) <= min(_MOST_SPLINES, sample.n // _ROWS_PER_SPLINE)
    terms = [Term(f"a separate effect of each value of {v.name}", c) for v, c in coded.items()]
    for control in (v for v in numbers if v not in coded):
        values = sample.centred(control)
        bends = [np.maximum(values - k, 0) for k in _knots(values, _CONTROL_KNOTS * has_room)]
        terms += (
            Term(f"a curved effect of {control.name}", Variable(control.name, column))
            for column in (values**2, *bends)
        )
    return [v for v in controls if v not in coded], terms


def curve(sample: Sample, treatment: Variable) -> Iterator[Term]:
    """A linear spline. A row that is on a knot counts half on each side."""
    values = sample.centred(treatment)
    for knot in _knots(values, _TREATMENT_KNOTS[:: 1 if sample.n >= 4 * _ROWS_PER_SPLINE else 2]):
        slope = (values > knot) + 0.5 * (values == knot)
        average = weighted_mean(slope, sample.row_weights)[0]
        bend = Variable(treatment.name, np.maximum(values - knot, 0) - average * values)
        yield Term(f"a curved effect of {treatment.name}", bend, treatment, slope - average)


def interactions(
    sample: Sample, treatment: Variable, controls: Sequence[Variable]
) -> Iterator[Term]:
    """The treatment times each control, or each level in which the treatment varies."""
    values = sample.centred(treatment)
    for control in (v for v in controls if v.width <= MOST_LEVELS):
        columns = [control]
        if control.levels is not None or control.is_binary:
            codes = level_codes(control)
            varied = np.flatnonzero(rows_that_differ(treatment, codes) >= _FEWEST_ROWS)
            by_size = sorted(varied, key=np.bincount(codes).__getitem__)
            columns = [Variable(control.name, codes == level) for level in by_size[:-1]]
        for slope in map(sample.centred, columns):
            allows = f"an effect of {treatment.name} that varies with {control.name}"
            yield Term(allows, Variable(allows, values * slope), treatment, slope)


def level_codes(control: Variable) -> Array:
    values = control.values
    return np.asarray(values if control.levels else values == values.max(), np.intp)


def rows_that_differ(treatment: Variable, codes: Array) -> Array:
    """In each level, the rows above the treatment's mean there, or those below it if fewer."""
    values = treatment.values.astype(float)
    gaps = values - (np.bincount(codes, values) / np.bincount(codes).clip(1))[codes]
    rounding = 1e-9 * treatment.span
    return np.minimum(np.bincount(codes, gaps > rounding), np.bincount(codes, gaps < -rounding))


def _knots(values: Array, quantiles: Sequence[float]) -> list[float]:
    ordered = np.sort(values[:: len(values) // 2000 + 1])
    found = ordered[[int(share * len(ordered)) for share in quantiles]]
    inside = (ordered[_FEWEST_ROWS - 1] < found) & (found < ordered[-_FEWEST_ROWS])
    return list(dict.fromkeys(found[inside].tolist()))


def _as_codes(sample: Sample, control: Variable) -> Variable | None:
    """As a categorical, if it is whole numbers that repeat, or is also the column of clusters."""
    values = control.values
    for way in sample.clusters:
        if way.name == control.name:
            return way
    if (values[:100] != np.rint(values[:100], dtype=float)).any():
        return None
    codes, levels = pd.factorize(values)
    is_repeated = len(levels) * _FEWEST_ROWS <= sample.n
    return Variable(control.name, codes, tuple(levels)) if is_repeated else None
