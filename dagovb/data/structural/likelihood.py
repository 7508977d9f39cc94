"""The model of a family under which the data's covariances are the most likely.

For normal rows with the covariances S, twice the log-likelihood that a model with the covariances Σ
loses for each row is F = Σᵢ (λᵢ − 1 − log λᵢ), over the eigenvalues λ of Σ⁻¹S (Bollen 1989,
Structural Equations with Latent Variables). If the misfits Σ − S are whitened by Σ itself, their
sum of squares has the gradient of F, and its expected curvature. So a Gauss–Newton step on them is
a step of Fisher's scoring, and the solver for least squares minimises F.
"""

import math
from functools import partial

import numpy as np

from dagovb.data.structural.indicators import is_well_measured, start_from_scores
from dagovb.model import problem
from dagovb.model.family import Family
from dagovb.model.moments import Moments
from dagovb.model.problem import Observed, Point, Problem
from dagovb.model.solver import EXACT, Floats, minimise

_SCORED_STARTS = 3
_STARTS_BESIDE_A_GUESS = 3
_ROUGH, _FINE = 1e-4, 1e-11
_SAME_MAXIMUM = 1e-3


def discrepancy(whitener: Floats, matrix: Floats) -> float:
    """F for S = `matrix`, where the `whitener` W has W Σ Wᵀ = I."""
    excess = np.linalg.eigvalsh(whitener @ matrix @ whitener.T) - 1
    return float(np.sum(excess - np.log1p(excess)))


def most_likely(family: Family, data: Observed, guess: Floats | None = None) -> Floats:
    """The best of the maxima that are reached from several starts, and from a `guess`."""
    random, squares = np.random.default_rng(0), Problem(family, data)
    climb = partial(minimise, partial(_Scored, family, data), low=family.low, high=family.high)
    found: list[_Scored] = []

    def is_exact_from(start: Floats) -> bool:
        found.append(climb(start=start, stall=_ROUGH))
        return found[-1].squares < EXACT

    if guess is not None and is_exact_from(squares.solve(guess).theta):
        return found[-1].theta
    for count in range(_SCORED_STARTS):
        if is_exact_from(start_from_scores(family, data, random, shaken=count > 0)):
            return found[-1].theta
    if not (is_well_measured(family) and _agree_inside(family, found)):
        # A random point may have no likelihood, so least squares first brings it near the data.
        for _ in range(problem.STARTS if guess is None else _STARTS_BESIDE_A_GUESS):
            if is_exact_from(squares.solve(family.start(random)).theta):
                return found[-1].theta
    return climb(start=min(found, key=lambda fit: fit.squares).theta, stall=_FINE).theta


def _agree_inside(family: Family, found: list["_Scored"]) -> bool:
    """Whether all the starts led to one maximum, which touches no limit."""
    values, theta = [fit.squares for fit in found], found[0].theta
    is_inside = (family.low < theta) & (theta < family.high) | (family.low == family.high)
    return bool(is_inside.all()) and max(values) < (1 + _SAME_MAXIMUM) * min(values)


class _Scored:
    """A point for the solver. Its `squares` are F, plus those of the residuals that must be 0."""

    def __init__(self, family: Family, data: Observed, theta: Floats) -> None:
        self.theta, self.residuals, self.squares = theta, np.zeros(0), math.inf
        moments = Moments(family, theta)
        try:
            whitened = Observed(data.places, data.matrix, data.implied(moments))
            lost = discrepancy(whitened.whitener, data.matrix)
        except np.linalg.LinAlgError:  # these are no covariances, so they have no likelihood
            return
        self._point = point = Point(Problem(family, whitened), theta, moments)
        strict = point.residuals[len(point.of_data) :]
        if math.isfinite(squares := lost + float(strict @ strict)):
            self.residuals, self.squares = point.residuals, squares

    def jacobian(self) -> Floats:
        return self._point.jacobian()
