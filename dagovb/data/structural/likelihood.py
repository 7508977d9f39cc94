"""The search for the model of a family under which the data's covariances are the most likely."""

import numpy as np

from dagovb.data.structural.indicators import is_well_measured, start_from_scores
from dagovb.model import problem
from dagovb.model.family import Family
from dagovb.model.problem import Observed, Point, Problem
from dagovb.model.solver import Floats

_SCORED_STARTS = 3
_STARTS_BESIDE_A_GUESS = 3
_ROUGH, _FINE = 1e-4, 1e-11
_SAME_MAXIMUM = 1e-3


def most_likely(family: Family, data: Observed, guess: Floats | None = None) -> Floats:
    """The best of the maxima that are reached from several starts, and from a `guess`."""
    squares, likelihood = Problem(family, data), Problem(family, data, by_likelihood=True)
    random, found = np.random.default_rng(0), list[Point]()

    def is_exact_from(start: Floats) -> bool:
        found.append(likelihood.solve(start, _ROUGH))
        return found[-1].is_possible

    if guess is not None and is_exact_from(guess):
        return found[-1].theta
    for count in range(_SCORED_STARTS):
        if is_exact_from(start_from_scores(family, data, random, shaken=count > 0)):
            return found[-1].theta
    if not (is_well_measured(family) and _agree_inside(family, found)):
        # A random point may have no likelihood, so least squares first brings it near the data.
        for _ in range(problem.STARTS if guess is None else _STARTS_BESIDE_A_GUESS):
            if is_exact_from(squares.solve(family.start(random)).theta):
                return found[-1].theta
    return likelihood.solve(min(found, key=lambda point: point.squares).theta, _FINE).theta


def _agree_inside(family: Family, found: list[Point]) -> bool:
    """Whether all the starts led to one maximum, which touches no limit."""
    values, theta = [point.squares for point in found], found[0].theta
    is_inside = (family.low < theta) & (theta < family.high) | (family.low == family.high)
    return bool(is_inside.all()) and max(values) < (1 + _SAME_MAXIMUM) * min(values)
