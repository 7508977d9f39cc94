"""The direction of a bias over all the models that obey the stated sizes.

A direction is a claim about every model, so only a proof gives one: that the bias's numerator
never has the other sign. Two models with opposite biases give "ambiguous". With neither, the
direction is "undecided".
"""

import math
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagovb.bias.numerator import counterexample
from dagovb.bias.path_systems import OutOfSteps
from dagovb.bias.sized_bias import BiasOf, sized_family, sized_model
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.weight import DOWN, UP
from dagovb.model.problem import STARTS, Point, Problem
from dagovb.reasoning.claim import Claim, Direction

STEP_LIMIT = 400_000
_TRIES = 4  # fits that ask for a bias of the other sign
_LEAST_SCORE = 1e-6  # a bias that scores less may be the solver's error
_EXCLUDED: dict[Direction, set[int]] = {"+": {DOWN}, "-": {UP}, "0": {UP, DOWN}}


@dataclass(frozen=True, eq=False)
class SizedDirection:
    """The `direction` of the `bias`, and the possible models that were met on the way to it."""

    problem: Problem
    bias: BiasOf
    points: tuple[Point, ...]
    direction: Direction = "undecided"

    @classmethod
    def of(cls, claim: Claim, open_noises: Container[str] = ()) -> "SizedDirection":
        """Any other noise that is not stated has the variance 1."""
        family, bias = sized_family(claim, open_noises)
        problem, random = Problem(family), np.random.default_rng(0)
        found = cls(problem, bias, ())._with(*problem.fits(random, STARTS))
        if not found.points:
            raise DagovbError(
                "No model was found with all these sizes: the causes of some node would leave it "
                "no room for noise, or would pin a binary node at 0 or 1, or explain more of one "
                "than a line can. Make the sizes smaller."
            )
        excluded = set(_EXCLUDED.get(claim.sign, ()))
        for sign in UP, DOWN:
            if sign in excluded or found._shows(sign):
                continue
            with suppress(OutOfSteps):
                if (start := counterexample(family, bias, sign, 0, STEP_LIMIT)) is None:
                    excluded.add(sign)
                    continue
                found = found._with(problem.solve(start))
            found = found._with_fit(sign, random)
        for direction, signs in _EXCLUDED.items():
            if excluded == signs:
                return replace(found, direction=direction)
        is_ambiguous = found._shows(UP) and found._shows(DOWN)
        return replace(found, direction="ambiguous" if is_ambiguous else "undecided")

    @cached_property
    def models(self) -> tuple[DAG, DAG]:
        """The numeric models that were most clearly biased upward, and downward."""
        family, upward, downward = self.problem.family, self._furthest(UP), self._furthest(DOWN)
        return sized_model(family, upward.theta), sized_model(family, downward.theta)

    def _with(self, *points: Point) -> "SizedDirection":
        usable = (p for p in points if p.is_possible and math.isfinite(self.bias.value(p.moments)))
        return replace(self, points=(*self.points, *usable))

    def sd_ratio(self, point: Point) -> float:
        """The outcome's standard deviation over the treatment's, which standardises a bias."""
        variances = point.moments.covariance.diagonal()
        return math.sqrt(variances[self.bias.effect.y] / variances[self.bias.effect.x])

    def _score(self, point: Point) -> float:
        """The standardised bias, discounted as collinear regressors magnify the errors in it."""
        rows = self.bias.regressors
        covariance = point.moments.covariance[rows][:, rows]
        sds = np.sqrt(covariance.diagonal())
        least_eigenvalue = max(float(np.linalg.eigvalsh(covariance / np.outer(sds, sds))[0]), 0)
        return self.bias.value(point.moments) / self.sd_ratio(point) * least_eigenvalue

    def _furthest(self, sign: int) -> Point:
        return max(self.points, key=lambda point: sign * self._score(point))

    def _shows(self, sign: int) -> bool:
        return sign * self._score(self._furthest(sign)) > _LEAST_SCORE

    def _with_fit(self, sign: int, random: np.random.Generator) -> "SizedDirection":
        """With a model of this sign, if a few local searches find one."""
        found, start = self, self._furthest(sign).theta
        bias = replace(self.bias, unit=self.sd_ratio(self._furthest(sign)))
        for _ in range(_TRIES):
            if found._shows(sign):
                break
            nearest = self.problem.pinned(bias, sign * 0.02).solve(start, stall=0.01)
            found = found._with(self.problem.solve(nearest.theta))
            start = self.problem.family.start(random)
        return found
