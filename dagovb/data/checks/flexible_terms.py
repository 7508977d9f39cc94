"""The terms that free a regression from its straight lines.

Each term that involves the treatment has an average derivative of 0. So in the flexible regression
the treatment's coefficient is the average effect, and least squares gives it with its error.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from dagovb.data.checks.levels import FEWEST_ROWS, MOST_LEVELS, level_codes, rows_that_differ
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.variables import Variable, weighted_mean

_TREATMENT_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97)  # quantiles
_ROWS_PER_TERM, _MOST_TERMS = 40, 40
_MOST_KNOTS, _MOST_IN_PAIRS = 15, 6
_ROOM_FOR_UNEVEN_CURVES = 10  # terms for each control


class Term(NamedTuple):
    """One more regressor. `allows` says for what, and `slope` is its derivative by `treatment`."""

    allows: str
    variable: Variable
    treatment: Variable | None = None
    slope: Array | None = None


def dummies(codes: Mapping[Variable, Variable]) -> list[Term]:
    return [Term(f"a separate effect of each value of {v.name}", c) for v, c in codes.items()]


def shapes(sample: Sample, controls: Sequence[Variable]) -> list[Term]:
    """For each number, its square and a linear spline. A few controls also get their products."""
    single = [v for v in controls if v.levels is None]
    numbers = [v for v in single if not v.is_binary]
    room = _room(sample, numbers)
    knots = min(room // 2 - 2 if room >= _ROOM_FOR_UNEVEN_CURVES else room - 2, _MOST_KNOTS)
    centred = {v: sample.centred(v) for v in single}
    terms: list[Term] = []
    for control in numbers:
        values = centred[control]
        places = _knots(values, np.arange(1, knots + 1) / max(knots + 1, 1))
        columns = [values**2, *(np.maximum(values - knot, 0) for knot in places)]
        if (is_least := values == values.min()).mean() > 0.05:  # as with earnings of 0
            columns.append(is_least)
        terms += (
            Term(f"a curved effect of {control.name}", Variable(control.name, c)) for c in columns
        )
    if len(single) <= _MOST_IN_PAIRS and len(single) ** 2 * _ROWS_PER_TERM <= 2 * sample.n:
        for a, b in combinations(single, 2):
            allows = f"an effect of {a.name} that varies with {b.name}"
            terms.append(Term(allows, Variable(allows, centred[a] * centred[b])))
    return terms


def curve(sample: Sample, treatment: Variable) -> Iterator[Term]:
    """A linear spline. A row that is on a knot counts half on each side."""
    values = sample.centred(treatment)
    for knot in _knots(values, _TREATMENT_KNOTS[:: 1 if sample.n >= 5 * _ROWS_PER_TERM else 2]):
        slope = (values > knot) + 0.5 * (values == knot)
        average = weighted_mean(slope, sample.row_weights)[0]
        bend = Variable(treatment.name, np.maximum(values - knot, 0) - average * values)
        yield Term(f"a curved effect of {treatment.name}", bend, treatment, slope - average)


def interactions(
    sample: Sample, treatment: Variable, controls: Sequence[Variable], curves: Sequence[Term]
) -> list[Term]:
    """The treatment times each control and, if the rows allow, times each of its `curves`.

    There are none if one arm is too small to have an effect that varies.
    """
    rarer = int(rows_that_differ(treatment, np.zeros(sample.n, np.intp))[0])
    columns = [column for control in controls for column in _modifiers(treatment, control)]
    numbers = {v.name for v in controls if v.levels is None and not v.is_binary}
    if min(2 * rarer // _ROWS_PER_TERM, _MOST_TERMS) >= _ROOM_FOR_UNEVEN_CURVES * len(numbers):
        bends = (term.variable for term in curves if term.variable.name in numbers)
        columns += (bend for bend in bends if _has_both_arms(treatment, bend.values > 0))
    if rarer < FEWEST_ROWS * (1 + len(columns)):
        return []
    values, terms = sample.centred(treatment), []
    for column in columns:
        allows, slope = (
            f"an effect of {treatment.name} that varies with {column.name}",
            sample.centred(column),
        )
        terms.append(Term(allows, Variable(allows, values * slope), treatment, slope))
    return terms


def _modifiers(treatment: Variable, control: Variable) -> list[Variable]:
    """A number itself, or each level in which the treatment varies, but for the largest."""
    if control.levels is None and not control.is_binary:
        return [control]
    if control.width > MOST_LEVELS:
        return []
    codes = level_codes(control)
    varied = np.flatnonzero(rows_that_differ(treatment, codes) >= FEWEST_ROWS)
    by_size = sorted(varied, key=np.bincount(codes).__getitem__)
    return [Variable(control.name, codes == level) for level in by_size[:-1]]


def _has_both_arms(treatment: Variable, is_beyond: Array) -> bool:
    """Whether the treatment varies on each side of a knot."""
    counts = rows_that_differ(treatment, is_beyond.astype(np.intp))
    return bool((counts[np.bincount(is_beyond) > FEWEST_ROWS] >= _ROWS_PER_TERM / 2).all())


def _room(sample: Sample, numbers: Sequence[Variable]) -> int:
    """How many terms each of these controls may have."""
    return min(sample.n // _ROWS_PER_TERM, _MOST_TERMS) // max(len(numbers), 1)


def _knots(values: Array, quantiles: Sequence[float] | Array) -> list[float]:
    if not len(quantiles):
        return []
    ordered = np.sort(values[:: len(values) // 2000 + 1])
    found = ordered[[int(share * len(ordered)) for share in quantiles]]
    inside = (ordered[FEWEST_ROWS - 1] < found) & (found < ordered[-FEWEST_ROWS])
    return list(dict.fromkeys(found[inside].tolist()))
