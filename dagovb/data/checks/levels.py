"""Controls that have levels, and how the treatment varies within those."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.variables import Variable

MOST_LEVELS = 20
"""A categorical with more is a set of fixed effects, and is not multiplied by the treatment."""
FEWEST_ROWS = 5
"""For each term of a flexible fit: in a level, or beyond a knot."""

_MOST_UNMATCHED = 0.1  # of the rows, in levels that have only one arm


def as_codes(sample: Sample, controls: Sequence[Variable]) -> dict[Variable, Variable]:
    """The numbers that may be codes, each as a categorical.

    The one with the most values, which may identify units, comes first. Then come those with the
    fewest, for as long as the rows allow.
    """
    numbers = (v for v in controls if v.levels is None and not v.is_binary)
    found = {v: codes for v in numbers if (codes := _codes(sample, v))}
    by_size = sorted(found, key=lambda v: found[v].width)
    kept, room = by_size[-1:], sample.n // FEWEST_ROWS
    for control in by_size[:-1]:
        if (room := room - found[control].width) > 0:
            kept.append(control)
    return {control: found[control] for control in kept}


def level_codes(control: Variable) -> Array:
    values = control.values
    return np.asarray(values if control.levels else values == values.max(), np.intp)


def rows_that_differ(treatment: Variable, codes: Array) -> Array:
    """In each level, the rows above the treatment's mean there, or those below it if fewer."""
    gaps, rounding = within(treatment, codes), 1e-9 * treatment.span
    return np.minimum(np.bincount(codes, gaps > rounding), np.bincount(codes, gaps < -rounding))


def within(treatment: Variable, codes: Array) -> Array:
    """Each row's distance from the mean of its level."""
    values = treatment.values.astype(float)
    return np.asarray(values - (np.bincount(codes, values) / np.bincount(codes).clip(1))[codes])


def has_unmatched_levels(treatment: Variable, controls: Sequence[Variable]) -> bool:
    """Whether many rows are in levels of one categorical that have only one arm."""
    for control in controls if treatment.is_binary else ():
        if control.width > 1:
            codes = level_codes(control)
            if (rows_that_differ(treatment, codes) == 0)[codes].mean() > _MOST_UNMATCHED:
                return True
    return False


def is_set_by_cell(treatment: Variable, controls: Sequence[Variable]) -> bool:
    """Whether many rows are untreated, and two factors, say unit and year, fix the treatment."""
    factors = sorted((v for v in controls if v.width > 1), key=lambda v: -v.width)
    if len(factors) < 2 or np.mean(treatment.values == treatment.values.min()) < _MOST_UNMATCHED:
        return False
    units = level_codes(factors[0])
    cells = (pd.factorize(units * (v.width + 1) + v.values)[0] for v in factors[1:])
    return any(not rows_that_differ(treatment, codes).any() for codes in cells)


def _codes(sample: Sample, control: Variable) -> Variable | None:
    """Whole numbers that repeat often or equally often, or the column of clusters."""
    values = control.values
    for way in sample.clusters:
        if way.name == control.name:
            return way
    if (values[:100] != np.rint(values[:100], dtype=float)).any():
        return None
    codes, levels = pd.factorize(values)
    repeats = sample.n / len(levels)
    is_balanced = repeats > 1 and not np.ptp(np.bincount(codes))
    return (
        Variable(control.name, codes, tuple(levels))
        if repeats >= FEWEST_ROWS or is_balanced
        else None
    )
