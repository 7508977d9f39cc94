"""Tests and intervals that hold however weak the instruments are (Anderson and Rubin 1949).

If the effect is β, the instruments have no slopes on outcome − β × treatment. With g(β) those k
slopes and V(β) their covariance, the test of that is S(β) = gᵀV⁻¹g. The least S tests whether the
instruments agree on some effect, as Hansen's J does.

Where they nearly fail to, the plain test accepts only a sliver of effects, or none, which is no
sign of precision. So an effect is also accepted if its S exceeds the least by no more than chance
allows for one restriction. With one instrument the least S is 0, and the two tests are the same.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from dagovb.data.sample.column_values import Array

Span = tuple[float, float]
_DIRECTIONS = 90


@dataclass(frozen=True, eq=False)
class AndersonRubin:
    """At β = `centre` + `unit` × δ, g is `slopes[0]` − δ `slopes[1]`.

    `covariance` is that of both rows of `slopes`, and has these `df`.
    """

    centre: float
    unit: float
    slopes: Array
    covariance: Array
    df: float

    @property
    def instruments(self) -> int:
        return int(self.slopes.shape[1])

    @property
    def overidentification(self) -> float | None:
        """The p-value of the test that the instruments agree. None for one instrument."""
        return self._tail(self._least, self.instruments - 1) if self.instruments > 1 else None

    def statistic_at(self, effect: float) -> float:
        return self._statistic(math.atan((effect - self.centre) / self.unit))

    def critical(self, alpha: float) -> float:
        """The greatest S that is accepted."""
        return max(self._critical(alpha, self.instruments), self._least + self._critical(alpha, 1))

    def p_value(self, effect: float) -> float:
        statistic = self.statistic_at(effect)
        return max(self._tail(statistic, self.instruments), self._tail(statistic - self._least, 1))

    def confidence_set(self, alpha: float) -> tuple[Span, Span | None]:
        """The span of the accepted effects; and if that is the whole line, a rejected stretch."""
        critical = self.critical(alpha)
        stretches = list(pairwise([-math.inf, *self._crossings(critical), math.inf]))
        middles = [(math.atan(low) + math.atan(high)) / 2 for low, high in stretches]
        is_accepted = [self._statistic(angle) <= critical for angle in middles]
        spans = [(self.centre + self.unit * a, self.centre + self.unit * b) for a, b in stretches]
        if is_accepted[0] or is_accepted[-1]:
            rejected = (span for span, is_in in zip(spans, is_accepted, strict=True) if not is_in)
            return (-math.inf, math.inf), next(rejected, None)
        ends = [
            end for span, is_in in zip(spans, is_accepted, strict=True) if is_in for end in span
        ]
        return (min(ends, default=self.centre), max(ends, default=self.centre)), None

    def _statistic(self, angle: float) -> float:
        """S at δ = tan(angle). In this form, an infinite effect is one more angle."""
        mix = np.kron([math.cos(angle), -math.sin(angle)], np.eye(self.instruments))
        slopes, spread = mix @ self.slopes.ravel(), mix @ self.covariance @ mix.T
        rounding = 1e-14 * (spread.trace() + slopes @ slopes) + 1e-300
        return float(slopes @ np.linalg.solve(spread + rounding * np.eye(len(slopes)), slopes))

    @cached_property
    def _least(self) -> float:
        if self.instruments == 1:
            return 0.0
        from scipy.optimize import minimize_scalar

        step = math.pi / _DIRECTIONS
        best = min(np.arange(_DIRECTIONS) * step, key=self._statistic)
        near = best - step, best + step
        return float(minimize_scalar(self._statistic, bounds=near, method="bounded").fun)

    def _crossings(self, critical: float) -> list[float]:
        """S = c where det(cV − ggᵀ) = 0. That matrix is A + δB + δ²C, so these are eigenvalues."""
        from scipy.linalg import eigvals

        k, both = self.instruments, self.slopes.ravel()
        blocks = critical * self.covariance - np.outer(both, both)
        blocks /= abs(blocks).max() or 1
        constant, square = blocks[:k, :k], blocks[k:, k:]
        linear, zero, one = -(blocks[:k, k:] + blocks[k:, :k]), np.zeros((k, k)), np.eye(k)
        roots = eigvals(
            np.block([[zero, one], [-constant, -linear]]), np.block([[one, zero], [zero, square]])
        )
        return sorted(roots[np.isfinite(roots) & (roots.imag == 0)].real.tolist())

    def _critical(self, alpha: float, restrictions: int) -> float:
        from scipy.special import fdtri

        return restrictions * float(fdtri(restrictions, self.df, 1 - alpha))

    def _tail(self, statistic: float, restrictions: int) -> float:
        from scipy.special import fdtrc

        return float(fdtrc(restrictions, self.df, max(statistic, 0) / restrictions))
