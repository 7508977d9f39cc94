"""A fit's entries as linear functions of the covariances, and where that can't be trusted.

Near the fit, a change r in the residuals moves the parameters by J⁺r, with J⁺ the pseudo-inverse of
their Jacobian. An entry with the gradient g then moves by gJ⁺r, so its variance is gJ⁺ V (gJ⁺)ᵀ,
where V is that of the residuals. This is the sandwich estimator.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dagovb.data.structural.model_fit import ModelFit
from dagovb.model.problem import Point, Quantity
from dagovb.model.solver import Floats

CLEAR = 4.0
"""A parameter that is this many standard errors from 0 is clearly there."""
_NO_RANK = 1e-6
_NO_MOVE = 1e-4  # standard deviations


class DeltaMethod:
    """For each entry, its standard error in `errors`, and whether it `is_pinned` near the fit."""

    def __init__(self, fit: ModelFit) -> None:
        self._fit, self._is_free = fit, fit.family.low < fit.family.high
        left, sizes, self._seen = self._decomposed(fit.point)
        gradients = fit.point.moments.by_parameter(np.eye(len(self._is_free))) * self._is_free
        self.is_pinned = _lie_within(gradients, self._seen)
        inverse = self._seen.T / sizes @ left[: len(fit.point.of_data)].T
        self._covariance = inverse @ fit.covariances.spread @ inverse.T
        self.errors: Floats = np.sqrt((gradients @ self._covariance * gradients).sum(1).clip(0))

    def error_of(self, quantity: Quantity) -> float:
        """Its standard error, or NaN if it is not pinned near the fit."""
        gradient = quantity.slopes(self._fit.point.moments) * self._is_free
        variance = max(float(gradient @ self._covariance @ gradient), 0)
        return math.sqrt(variance) if _lie_within(gradient[None], self._seen)[0] else math.nan

    @cached_property
    def weakly_identified(self) -> set[str]:
        """The nodes whose equations are identified only by parameters that could well be 0.

        The delta method fails near a model at which the Jacobian loses rank. So set all that is not
        clearly there to 0, and see what comes loose. For one instrument, this is the usual rule on
        the first stage's F, with a threshold of 16.
        """
        point, family = self._fit.point, self._fit.family
        if not (is_faint := self._is_faint()).any():
            return set()
        *_, seen = self._decomposed(Point(point.problem, np.where(is_faint, 0, point.theta)))
        if len(seen) >= len(self._seen):
            return set()
        is_loose = ~_lie_within(np.diag(self._is_free).astype(float), seen)
        return {end for place in np.flatnonzero(is_loose) for end in family.parameters[place].ends}

    def _is_faint(self) -> NDArray[np.bool_]:
        theta, at = self._fit.point.theta, self._fit.family.layout
        errors = np.sqrt(self._covariance.diagonal().clip(0))
        is_faint = abs(theta) < CLEAR * errors
        is_faint[at.scales] = False
        # A fixed loading is as faint as the latent node's sd, which has half the relative error.
        for place in at.free_variances:
            if theta[place] < CLEAR * errors[place] / 2:
                is_faint |= at.is_edge & ~self._is_free & (at.source == at.source[place])
        return np.asarray(is_faint)

    def _decomposed(self, point: Point) -> tuple[Floats, Floats, Floats]:
        """The Jacobian's singular value decomposition, in the directions that the data can see."""
        left, sizes, right = np.linalg.svd(point.jacobian() * self._is_free, full_matrices=False)
        rank = np.count_nonzero(sizes > _NO_RANK)
        return left[:, :rank], sizes[:rank], right[:rank]


def _lie_within(vectors: Floats, axes: Floats) -> NDArray[np.bool_]:
    """For each row, whether it is a combination of the orthonormal `axes`."""
    return np.asarray(np.linalg.norm(vectors - vectors @ axes.T @ axes, axis=1) < _NO_MOVE)
