"""What a confounder of a given strength does to a regression, from the regression's own numbers.

A confounder's strength is a pair of partial R² (Cinelli and Hazlett 2020). The first is with the
treatment, given the controls. The second is with the outcome, given the treatment and the controls.
These formulas are identities of least squares, so `se` and `t` are always the classical ones, and
`df` is the residual degrees of freedom.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial


def partial_r2(t: float, df: int) -> float:
    """The share of the outcome's residual variance that a regressor with this t explains.

    >>> round(partial_r2(4.18445, 783), 4)
    0.0219
    """
    return t * t / (t * t + df)


def robustness_value(t: float, df: int, critical_t: float = 0.0) -> float:
    """The least strength, with both treatment and outcome, that can bring |t| to `critical_t`.

    >>> round(robustness_value(4.18445, 783), 4)
    0.1388
    """
    f, critical_f = abs(t) / math.sqrt(df), critical_t / math.sqrt(df - 1)
    if f <= critical_f:
        return 0.0
    if f * critical_f > 1:
        # Explaining more of the outcome would now shrink the standard error faster than the
        # estimate, so the worst confounder is weaker on that side.
        return (f * f - critical_f**2) / (1 + f * f)
    return 2 / (1 + math.sqrt(1 + 4 / (f - critical_f) ** 2))


def clustered_robustness_value(t: float, df: int, critical_t: float) -> float:
    """The same, if explaining more of the outcome does not shrink the standard error.

    >>> round(clustered_robustness_value(4.18445, 783, 0), 4)
    0.1388
    """
    f, critical_f = abs(t) / math.sqrt(df), critical_t / math.sqrt(df - 1)
    root = 2 * (1 + critical_f) / (f + math.sqrt(f * f + 4 * (1 + critical_f)))
    return max(1 - root * root, 0.0)


def adjusted_estimate(
    estimate: float, se: float, df: int, r2_treatment: Any, r2_outcome: Any
) -> Any:
    """The coefficient once the confounder is controlled, if it had pushed away from zero.

    >>> float(adjusted_estimate(0.0973, 0.0233, 783, 0.05, 0.05).round(4))
    0.0639
    """
    bias = se * np.sqrt(df * r2_outcome * r2_treatment / (1 - r2_treatment))
    return estimate - math.copysign(1, estimate) * bias


def adjusted_se(se: float, df: int, r2_treatment: float, r2_outcome: float) -> float:
    """The classical standard error once the confounder is controlled.

    >>> round(adjusted_se(0.0233, 783, 0.05, 0.5), 4)
    0.0169
    """
    return se * math.sqrt((1 - r2_outcome) / (1 - r2_treatment) * df / (df - 1))


def benchmark_strength(
    r2_treatment: float, r2_outcome: float, times_treatment: float, times_outcome: float
) -> tuple[float, float]:
    """The most that a confounder can explain if it is so many times as strong as a benchmark.

    The benchmark is a control with these partial R². A result of 1 means that it sets no limit.

    >>> [round(r2, 3) for r2 in benchmark_strength(0.1, 0.2, 2, 2)]
    [0.222, 0.643]
    """
    with_treatment = times_treatment * r2_treatment
    if with_treatment + r2_treatment >= 1 or r2_outcome >= 1:
        return 1.0, 1.0
    # Holding the treatment fixed links the two, as it does any two causes of a collider.
    link = with_treatment * r2_treatment / ((1 - with_treatment) * (1 - r2_treatment))
    factor = (math.sqrt(times_outcome) + math.sqrt(link)) ** 2 / (1 - link)
    return with_treatment / (1 - r2_treatment), min(1.0, factor * r2_outcome / (1 - r2_outcome))


@dataclass(frozen=True, kw_only=True)
class Oster:
    """Oster's (2019) exact δ, from the regressions without the controls and with them.

    Write outcome = effect × treatment + observed + unobserved + noise, where the two indices are
    uncorrelated and all but the noise explains `r2_max`. δ is the slope of the treatment on the
    unobserved index over its slope on the observed one. The treatment and the outcome have variance
    1, and the controls leave `residual_variance` of the treatment's.

    >>> oster = Oster(short=2 / 20**0.5, long=1 / 20**0.5, r2_short=0.2, r2_long=0.5, r2_max=0.65,
    ...               residual_variance=0.8)
    >>> round(oster.delta, 3), oster.sign_change_delta
    (1.614, 1.0)
    """

    short: float
    long: float
    r2_short: float
    r2_long: float
    r2_max: float
    residual_variance: float

    @property
    def delta(self) -> float:
        """The δ at which the effect is zero, or NaN where the ratio has no value."""
        above, below, _ = self._ratio
        return float(above(self.long) / size) if (size := below(self.long)) else math.nan

    @property
    def sign_change_delta(self) -> float:
        """The least size of δ that allows an effect of zero or of the other sign.

        δ is not monotone in the effect, so this can be far below `delta`. It is never above 1,
        which δ approaches as the bias grows without limit (Masten and Poirier).
        """
        (above, below, variance), long = self._ratio, self.long
        if not below.coef.any():
            return math.nan
        # With one control, some bias leaves it no effect. Any confounder is then weak beside it.
        for bias in variance.deriv().roots().astype(float):
            if (bias - long) * long >= 0 and variance(bias) <= 1e-12 * variance(0):
                return 0.0
        turns = (above.deriv() * below - above * below.deriv()).cutdeg(4).roots().real
        biases = [long, *turns[(turns - long) * long >= 0]]
        return min([1.0, *(abs(float(above(b) / below(b))) for b in biases if below(b))])

    @cached_property
    def _ratio(self) -> tuple[Polynomial, Polynomial, Polynomial]:
        """δ's numerator and denominator, and the observed index's variance, in the bias."""
        bias, move = Polynomial([0, 1]), self.short - self.long
        # The long regression's index of the controls is off by bias × the fitted treatment.
        fitted_variance = self.r2_long - self.r2_short + move * move
        observed_covariance = move + bias * (1 - self.residual_variance)
        observed_variance = fitted_variance + bias * (move + observed_covariance)
        unobserved_covariance = bias * self.residual_variance
        unobserved_variance = self.r2_max - self.r2_long + bias * unobserved_covariance
        above = unobserved_covariance * observed_variance
        return above, unobserved_variance * observed_covariance, observed_variance
