"""Confidence intervals for an effect that is only bounded."""

import math
from numbers import Real

from dagovb.data.fitting.least_squares import Regression, critical_t
from dagovb.errors import DagovbError


def as_alpha(alpha: object) -> float:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 0.5:
        raise DagovbError(f"alpha={alpha!r} is no significance level. Use one such as 0.05.")
    return float(alpha)


def bounded_interval(
    lower: Regression | None, upper: Regression | None, alpha: float
) -> tuple[float, float]:
    """An interval that covers the effect, wherever it is between the bounds, 1 − alpha of the time.

    After Imbens and Manski (2004): far apart, the bounds can't both err, so each gets a one-sided
    margin; together, they get two-sided ones. A gap that is only noise would make that too short,
    so the gap counts only beyond what sampling error explains.
    """
    from scipy.optimize import brentq
    from scipy.special import stdtr

    if lower is None or upper is None:
        return (
            lower.estimate - critical_t(lower.df, alpha) * lower.se if lower else -math.inf,
            upper.estimate + critical_t(upper.df, alpha) * upper.se if upper else math.inf,
        )
    if lower.estimate >= upper.estimate:
        ends = *lower.interval(1 - alpha), *upper.interval(1 - alpha)
        return min(ends), max(ends)
    df, noise = min(lower.df, upper.df), max(lower.se, upper.se)
    two_sided = critical_t(df, alpha / 2)
    gap = max(upper.estimate - lower.estimate - two_sided * (lower.se + upper.se), 0)
    reach = gap / noise if noise else math.inf
    margin = float(
        brentq(lambda c: stdtr(df, -c) + stdtr(df, -c - reach) - alpha, 0, two_sided + 1)
    )
    return lower.estimate - margin * lower.se, upper.estimate + margin * upper.se


def clearly_cross(lower: Regression, upper: Regression, alpha: float) -> bool:
    """Whether the lower bound is above the upper one by more than chance, or rounding."""
    excess = lower.estimate - upper.estimate
    chance = critical_t(min(lower.df, upper.df), alpha / 2) * lower.se_of_difference(upper)
    return excess > chance + 1e-10 * max(abs(lower.estimate), lower.se)
