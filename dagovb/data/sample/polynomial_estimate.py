"""Sums and products of estimates, with an interval that allows for the skew of a product.

The interval is the Monte Carlo one of MacKinnon, Lockwood and Williams (2004): draw the parts from
their joint normal distribution, and take the quantiles of the formula. The draws are always the
same, so the same data give the same interval.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from dagovb.data.sample.column_values import Array
from dagovb.data.sample.inference import Derived, PointEstimate, correlations

_DRAWS = 40_000
_STEP = 1e-100


@dataclass(frozen=True, eq=False, repr=False)
class PolynomialEstimate(Derived):
    """`formula` takes an array with a row for each of the `parts`, which share one sample."""

    parts: Sequence[PointEstimate]
    formula: Callable[[Array], Array]

    @classmethod
    def of_parts(
        cls, formula: Callable[[Array], Array], parts: Sequence[PointEstimate]
    ) -> "PolynomialEstimate":
        values = np.array([part.estimate for part in parts])
        slopes = _slopes(formula, values)
        linear = Derived.of(float(formula(values)), *zip(slopes, parts, strict=True))
        return cls(
            linear.sample, linear.estimate, linear.influence, linear.df_resid, linear.has_error,
            parts, formula,
        )  # fmt: skip

    @cached_property
    def se(self) -> float:  # type: ignore[override]
        """By the delta method, from the kind of standard error that the parts have."""
        if not self.has_error:
            return math.nan
        values, errors = np.array([(part.estimate, part.se) for part in self.parts]).T
        moves = errors * _slopes(self.formula, values)
        return math.sqrt(max(moves @ self._correlations @ moves, 0))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        tail = (1 - level) / 2
        if not self.has_error:
            return math.nan, math.nan
        low, high = np.quantile(self._draws(tail), [tail, 1 - tail])
        return float(low), float(high)

    @property
    def p_value(self) -> float:
        """Twice the share of draws beyond 0. If there is none, the delta method's, if less."""
        if not self.has_error:
            return math.nan
        draws = self._draws(0.025)
        share = min((draws <= 0).mean(), (draws >= 0).mean())
        return min(2 * float(share), 1) or min(super().p_value, 1 / _DRAWS)

    def _draws(self, tail: float) -> Array:
        """Each part is spread so that its own interval is that of the normal draws."""
        margins = np.array([part.error.margin(tail) for part in self.parts])
        values = np.array([part.estimate for part in self.parts])
        spreads = margins / -NormalDist().inv_cdf(tail)
        return self.formula(values[:, None] + spreads[:, None] * self._normals)

    @cached_property
    def _correlations(self) -> Array:
        return correlations(self.sample, np.array([part.scores() for part in self.parts]))

    @cached_property
    def _normals(self) -> Array:
        variances, axes = np.linalg.eigh(self._correlations)
        root = axes * np.sqrt(variances.clip(0)) @ axes.T
        half = root @ np.random.default_rng(0).standard_normal((len(root), _DRAWS // 2))
        return np.hstack([half, -half])


def _slopes(formula: Callable[[Array], Array], values: Array) -> Array:
    """A polynomial's slope is the imaginary part of its value a tiny imaginary step away."""
    return np.asarray(formula(values[:, None] + 1j * _STEP * np.eye(len(values))).imag / _STEP)
