"""Sums and products of estimates, with an interval that allows for the skew of a product.

The interval inverts a likelihood-ratio test, with jointly normal parts (Cheung 2007).
It holds every value of the formula within an ellipsoid around the parts, whose shadow on each axis
is that part's own interval. For a product of two, it excludes 0 just if both of theirs do.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagovb.data.sample.column_values import Array
from dagovb.data.sample.inference import Derived, PointEstimate, correlations

_STARTS, _CLIMBS = 8, 25
_LEAST_LOG_P = -200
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
        if not self.has_error:
            return math.nan, math.nan
        return self._end(-1, (1 - level) / 2), self._end(1, (1 - level) / 2)

    @cached_property
    def p_value(self) -> float:
        """The level at which the interval reaches 0."""
        from scipy.optimize import brentq

        if not self.has_error:
            return math.nan
        way = -1 if self.estimate > 0 else 1

        def beyond_zero(log_p: float) -> float:
            return way * self._end(way, math.exp(log_p) / 2)

        if beyond_zero(_LEAST_LOG_P) <= 0:
            return 0.0
        return (
            1.0
            if beyond_zero(0) >= 0
            else math.exp(brentq(beyond_zero, _LEAST_LOG_P, 0, xtol=1e-4))
        )

    def _end(self, way: int, tail: float) -> float:
        """The formula's extreme on the ellipsoid, where its slope points straight outward."""
        values = np.array([part.estimate for part in self.parts])[:, None]
        axes = np.array([part.error.margin(tail) for part in self.parts])[:, None] * self._root
        directions = np.random.default_rng(0).standard_normal((len(values), _STARTS))
        best = way * self.estimate
        for _ in range(_CLIMBS):
            directions = _unit(directions)
            points = values + axes @ directions
            best = max(best, float((way * self.formula(points)).max()))
            directions += _unit(way * axes.T @ _slopes(self.formula, points))
        return way * best

    @cached_property
    def _correlations(self) -> Array:
        return correlations(self.sample, np.array([part.scores() for part in self.parts]))

    @cached_property
    def _root(self) -> Array:
        variances, axes = np.linalg.eigh(self._correlations)
        return np.asarray(axes * np.sqrt(variances.clip(0)) @ axes.T)


def _unit(columns: Array) -> Array:
    return np.asarray(columns / np.sqrt((columns**2).sum(axis=0)).clip(1e-300))


def _slopes(formula: Callable[[Array], Array], values: Array) -> Array:
    """A polynomial's slope is the imaginary part of its value a tiny imaginary step away."""
    steps = np.eye(len(values)).reshape(len(values), len(values), *[1] * (values.ndim - 1))
    return np.asarray(formula(values[:, None] + 1j * _STEP * steps).imag / _STEP)
