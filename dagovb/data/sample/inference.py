"""From an estimate and its standard error to tests and intervals, whatever the estimator."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.leverage import Correction
from dagovb.errors import DagovbError

_NOTICEABLE = 1.05  # a smaller correction is not made, so that ordinary samples keep their numbers


class SamplingError(NamedTuple):
    """An estimate's error is taken to be `scale` times a t variable with these `df`."""

    scale: float
    df: float

    def margin(self, tail: float) -> float:
        return critical_t(self.df, tail) * self.scale

    def p_value(self, value: float) -> float:
        from scipy.special import stdtr

        ratio = value / self.scale if self.scale else value * math.inf
        return 2 * float(stdtr(self.df, -abs(ratio)))


class PointEstimate(ABC):
    """One number estimated on a sample. An estimator gives these members, and inherits the rest.

    `se` is NaN where the data can't give one, and then so are the tests and intervals.
    """

    sample: Sample
    estimate: float
    se: float
    df_resid: int

    @abstractmethod
    def scores(self) -> Array:
        """Each row's part in the sampling error. Their squares add up to the HC1 variance."""

    @property
    def df(self) -> int:
        """The degrees of freedom of t and F: the residual ones, or clusters − 1."""
        clusters = self.sample.cluster_count
        return clusters - 1 if clusters else self.df_resid

    def corrections(self) -> list[Correction]:
        """What high leverage does to its HC1 or clustered error. There are none if it is low."""
        return []

    @cached_property
    def error(self) -> SamplingError:
        """What its tests and intervals use: `se` and `df`, unless high leverage calls for more."""
        usual = SamplingError(self.se, self.df)
        if self.sample.se == "classical" or not self.se > 0 or not (found := self.corrections()):
            return usual
        robust = self.se if self.sample.se == "HC1" else self.sample.standard_error(self.scores())
        errors = (SamplingError(robust * factor, min(df, self.df)) for factor, df in found)
        widest = max(errors, key=lambda error: error.margin(0.025))
        return widest if widest.margin(0.025) > _NOTICEABLE * usual.margin(0.025) else usual

    @property
    def is_widened(self) -> bool:
        return self.has_error and self.error != (self.se, self.df)

    @property
    def has_error(self) -> bool:
        return not math.isnan(self.se)

    @property
    def is_conservative(self) -> bool:
        """Whether the two-way clustered variance was negative, so that `se` is a larger one."""
        if len(self.sample.clusters) < 2 or math.isnan(self.se):
            return False
        products = self.sample.score_products(1, [(slice(None), self.scores()[None])])
        return bool(products.is_negative[0])

    @property
    def t(self) -> float:
        return self.estimate / self.se if self.se else self.estimate * math.inf

    @property
    def p_value(self) -> float:
        return self.error.p_value(self.estimate)

    def p_value_of(self, value: float, se: float) -> float:
        """For another number of the same fit."""
        return SamplingError(se, self.df).p_value(value)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        margin = self.error.margin((1 - level) / 2)
        return self.estimate - margin, self.estimate + margin

    def __sub__(self, other: "PointEstimate") -> "Derived":
        return Derived.of(self.estimate - other.estimate, (1, self), (-1, other))

    def log(self) -> "Derived":
        return Derived.of(math.log(self.estimate), (1 / self.estimate, self))

    def times(self, factor: float) -> "Derived":
        return Derived.of(factor * self.estimate, (factor, self))

    def sign_of(self, change: float) -> str:
        """The sign of a change in this estimate, or "0" if it is only rounding error."""
        if abs(change) <= 1e-10 * max(abs(self.estimate), self.se):
            return "0"
        return "+" if change > 0 else "-"


@dataclass(frozen=True, eq=False, repr=False)
class Derived(PointEstimate):
    """An estimate that is known by its `influence`: each row's part in its sampling error.

    Its standard error is HC1 or clustered. It has none unless it `is_measurable`.
    """

    sample: Sample
    estimate: float
    influence: Array
    df_resid: int
    is_measurable: bool
    leverage: Callable[[], list[Correction]] = field(default=list, kw_only=True)

    @staticmethod
    def of(value: float, *slopes: tuple[float, PointEstimate]) -> "Derived":
        """A function of estimates on one sample, from its slope in each: the delta method."""
        parts = [part for _, part in slopes]
        influence = np.sum([slope * part.scores() for slope, part in slopes], axis=0)
        df_resid = min(part.df_resid for part in parts)
        is_measurable = all(part.has_error for part in parts)
        return Derived(parts[0].sample, value, influence, df_resid, is_measurable)

    @property
    def has_error(self) -> bool:
        return self.is_measurable

    @cached_property
    def se(self) -> float:  # type: ignore[override]
        return self.sample.standard_error(self.influence) if self.is_measurable else math.nan

    def scores(self) -> Array:
        return self.influence

    def corrections(self) -> list[Correction]:
        return self.leverage()


def correlations(sample: Sample, scores: Array) -> Array:
    """Between the sampling errors of several estimates, from a row of `scores` for each."""
    covariance = sample.score_products(len(scores), [(slice(None), scores)]).covariance()
    sds = np.sqrt(covariance.diagonal()).clip(1e-300)
    return np.asarray(covariance / sds / sds[:, None])


def critical_t(df: float, tail: float) -> float:
    """The value that t exceeds with probability `tail`."""
    from scipy.special import stdtrit

    return -float(stdtrit(df, tail))


def as_alpha(alpha: object) -> float:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 0.5:
        raise DagovbError(f"alpha={alpha!r} is not a significance level. Use one such as 0.05.")
    return float(alpha)


def bounded_interval(
    lower: PointEstimate | None, upper: PointEstimate | None, alpha: float
) -> tuple[float, float]:
    """An interval that covers the effect, wherever it is between the bounds, 1 − alpha of the time.

    This follows Imbens and Manski (2004). When the bounds are far apart, the effect can be near
    only one of them, so each gets a one-sided margin. When they coincide, they get two-sided ones.
    A gap that is only noise would make the interval too short, so the gap counts only beyond what
    sampling error explains.
    """
    from scipy.optimize import brentq
    from scipy.special import stdtr

    if lower is None or upper is None:
        return (
            lower.interval(1 - 2 * alpha)[0] if lower else -math.inf,
            upper.interval(1 - 2 * alpha)[1] if upper else math.inf,
        )
    if lower.estimate >= upper.estimate:
        ends = *lower.interval(1 - alpha), *upper.interval(1 - alpha)
        return min(ends), max(ends)
    below, above = lower.error.scale, upper.error.scale
    df, noise = min(lower.error.df, upper.error.df), max(below, above)
    two_sided = critical_t(df, alpha / 2)
    gap = max(upper.estimate - lower.estimate - two_sided * (below + above), 0)
    reach = gap / noise if noise else math.inf
    margin = float(
        brentq(lambda c: stdtr(df, -c) + stdtr(df, -c - reach) - alpha, 0, two_sided + 1)
    )
    return lower.estimate - margin * below, upper.estimate + margin * above


def clearly_cross(lower: PointEstimate, upper: PointEstimate, alpha: float) -> bool:
    """Whether the lower bound is above the upper one by more than chance, or rounding."""
    excess = lower.estimate - upper.estimate
    chance = critical_t(min(lower.error.df, upper.error.df), alpha / 2) * (lower - upper).se
    return lower.sign_of(excess - chance) == "+"
