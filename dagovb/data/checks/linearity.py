"""Whether the rows bear out a verdict that rests on straight lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagovb.data.checks.flexible_fit import FlexibleFit, has_unmatched_levels
from dagovb.data.checks.flexible_terms import MOST_LEVELS
from dagovb.data.checks.lagged_outcome import lagged_outcome
from dagovb.data.ols.regression import Regression, regress
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.sample.variables import Variable
from dagovb.data.weighting.contrast import Scale, arms_overlap, contrast
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Method, Reason
from dagovb.reasoning.claim import Claim

_CLEAR, _MATERIAL = 3, 0.2  # standard errors of the gap, and a share of the flexible estimate
_SCREENED_SHARE, _FEWEST_SCREENED = 0.05, 2500
_FEWEST_IN_AN_ARM = 250
_MOST_FOR_OVERLAP = 50_000  # rows; with more, the subsample will do


@dataclass(frozen=True, eq=False)
class Linearity:
    """The check of one estimate, the `point`. Its treatment has the columns `arms`."""

    linear: Regression
    point: PointEstimate
    arms: Sequence[Variable]
    method: Method
    scale: Scale

    @cached_property
    def flexible(self) -> FlexibleFit | None:
        return FlexibleFit.of(self.linear, self.point, self.arms, self.method, self.scale)

    @cached_property
    def gap(self) -> float:
        """The linear estimate less the flexible one if that is clear and material, and else 0."""
        if self._screen and self._screen._standard_errors_apart(_MATERIAL / 2, 0) < _CLEAR / 2:
            return 0.0
        apart = self._standard_errors_apart(_MATERIAL, self.point.se)
        is_clear = apart > _CLEAR or (apart > 0 and self._is_bad_extrapolation)
        return self.flexible.gap.estimate if self.flexible and is_clear else 0.0

    @property
    def is_confirmed(self) -> bool:
        """Whether the gap is small, even with two of its standard errors added."""
        if (fit := self.flexible) is None or fit.on_treated or self.lacks_overlap:
            return False
        tolerance = max(self.point.se, _MATERIAL / 2 * abs(fit.estimate))
        return abs(fit.gap.estimate) + 2 * fit.gap.se <= tolerance

    @cached_property
    def lacks_overlap(self) -> bool:
        """Whether least squares compares treated and untreated rows that are nothing alike."""
        linear = (
            self.linear
            if self.linear.sample.n < _MOST_FOR_OVERLAP
            else (self._screen or self).linear
        )
        is_binary = len(self.arms) == 1 and linear.regressors[0].is_binary
        has_effects = any(control.width > MOST_LEVELS for control in linear.controls)
        has_effects |= has_unmatched_levels(linear.regressors[0], linear.controls)
        is_adjusted = self.method == "ols" and is_binary and linear.controls and not has_effects
        return bool(is_adjusted) and not arms_overlap(linear)

    @property
    def _is_bad_extrapolation(self) -> bool:
        """Without overlap the test of the gap has little power, so a lesser sign is enough."""
        if self.flexible is None or not self.linear.regressors[0].is_binary:
            return False
        low, high = self.flexible.point.interval()
        return not low <= self.point.estimate <= high and self.lacks_overlap

    def _standard_errors_apart(self, share: float, least: float) -> float:
        """0 unless the gap is above this `share` of the flexible estimate, and above `least`."""
        if (fit := self.flexible) is None:
            return 0.0
        if abs(self.point.estimate - fit.estimate) <= max(share * abs(fit.estimate), least):
            return 0.0
        return abs(fit.gap.t)

    @cached_property
    def _screen(self) -> "Linearity | None":
        """On large data, the same check on a seeded subsample, which nearly always settles it."""
        linear = self.linear
        if (rows := _subsample(linear)) is None:
            return None
        kept = {variable: variable.on(rows) for variable in (linear.outcome, *linear.regressors)}
        outcome, treatment, *controls = kept.values()
        try:
            smaller = regress(linear.sample.on(rows), outcome, treatment, controls)
            point = smaller if self.point is linear else contrast(smaller, self.method, self.scale)
        except DagovbError:
            return None
        return replace(self, linear=smaller, point=point, arms=[kept[arm] for arm in self.arms])


def checked(claim: Claim, checks: Sequence[Linearity]) -> Claim:
    """The claim, less a verdict that the rows speak against, or with one that they bear out.

    A bound stands if the flexible estimate is on its safe side.
    """
    if claim.reason and claim.reason.verdict == "approximate":
        is_lifted = claim.valid and claim.reason.is_curvature
        if is_lifted and all(check.is_confirmed for check in checks):
            return replace(claim, reason=None, sign="0")
        return claim
    if claim.verdict == "biased":
        return claim
    if reason := lagged_outcome(checks[0].linear):
        return claim.withdrawn(reason)
    safe = {"+": 1, "-": -1}.get(claim.sign)
    for check in checks:
        if check.gap and check.flexible and math.copysign(1, check.gap) != safe:
            return claim.withdrawn(_not_linear(check.flexible))
    return claim


def _not_linear(fit: FlexibleFit) -> Reason:
    why = f"The data are not linear: allowing for {fit.cause} changes the estimate materially."
    if fit.on_treated:
        weights, treatment = fit.linear.outcome_weights(), fit.linear.regressors[0].values
        treated = weights[treatment == treatment.max()]
        if negative := np.count_nonzero(treated < -1e-9 * treated.max()):
            why += f" Least squares gives {negative:,} of the {len(treated):,} a negative weight."
    return Reason("not linear", why)


def _subsample(fit: Regression) -> Array | None:
    """Whole groups of any fixed effects. None if there are few rows, or few in one arm."""
    n, random = fit.sample.n, np.random.default_rng(0)
    size = max(int(n * _SCREENED_SHARE), _FEWEST_SCREENED)
    if n < 2 * size:
        return None
    groups = max(fit.regressors, key=lambda variable: variable.width)
    if groups.width > size // 50:
        is_drawn = random.random(groups.width + 1) < size / n
        rows = np.flatnonzero(is_drawn[groups.values])
    else:
        rows = np.sort(random.choice(n, size, replace=False))
    values = fit.regressors[0].values[rows]
    return (
        rows
        if len(rows)
        and np.count_nonzero(values != np.median(values.astype(float))) >= _FEWEST_IN_AN_ARM
        else None
    )
