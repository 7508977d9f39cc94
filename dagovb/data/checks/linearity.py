"""Whether the rows bear out a verdict that rests on straight lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagovb.data.checks.flexible_fit import FlexibleFit
from dagovb.data.checks.flexible_terms import MOST_LEVELS
from dagovb.data.checks.lagged_outcome import lagged_outcome
from dagovb.data.ols.regression import Regression, regress
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.variables import Variable
from dagovb.data.weighting.contrast import Scale, arms_overlap
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Method, Reason
from dagovb.reasoning.claim import Claim

_CLEAR, _MATERIAL = 3, 0.2  # standard errors of the gap, and a share of the flexible estimate
_SCREENED_ROWS = 10_000
_FEWEST_IN_AN_ARM = 500


@dataclass(frozen=True, eq=False)
class Linearity:
    """The check of one regression, whose treatment has the columns `arms`.

    `se` is the standard error of the estimate that is being checked.
    """

    linear: Regression
    arms: Sequence[Variable]
    method: Method
    scale: Scale
    se: float

    @cached_property
    def flexible(self) -> FlexibleFit | None:
        return FlexibleFit.of(self.linear, self.arms, self.method, self.scale)

    @cached_property
    def gap(self) -> float:
        """The linear estimate less the flexible one if that is clear and material, and else 0."""
        if self._screen and not self._screen._differs(leniency=2):
            return 0.0
        return self.flexible.gap.estimate if self.flexible and self._differs() else 0.0

    @property
    def is_confirmed(self) -> bool:
        """Whether the gap is small, even with two of its standard errors added."""
        if (fit := self.flexible) is None or fit.on_treated:
            return False
        tolerance = max(self.se, _MATERIAL / 2 * abs(fit.point.estimate))
        return abs(fit.gap.estimate) + 2 * fit.gap.se <= tolerance

    @cached_property
    def lacks_overlap(self) -> bool:
        """Whether least squares compares treated and untreated rows that are nothing alike."""
        linear = (self._screen or self).linear
        is_binary = len(self.arms) == 1 and linear.regressors[0].is_binary
        has_effects = any(control.width > MOST_LEVELS for control in linear.controls)
        is_adjusted = self.method == "ols" and is_binary and linear.controls and not has_effects
        return bool(is_adjusted) and not arms_overlap(linear)

    def _differs(self, leniency: float = 1) -> bool:
        if (fit := self.flexible) is None:
            return False
        hurdles = _CLEAR * fit.gap.se, _MATERIAL * abs(fit.point.estimate), self.se
        return leniency * abs(fit.gap.estimate) > max(hurdles)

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
        except DagovbError:
            return None
        return replace(self, linear=smaller, arms=[kept[arm] for arm in self.arms])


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
    if n < 2 * _SCREENED_ROWS:
        return None
    groups = max(fit.regressors, key=lambda variable: variable.width)
    if groups.width > _SCREENED_ROWS // 50:
        is_drawn = random.random(groups.width + 1) < _SCREENED_ROWS / n
        rows = np.flatnonzero(is_drawn[groups.values])
    else:
        rows = np.sort(random.choice(n, _SCREENED_ROWS, replace=False))
    values = fit.regressors[0].values[rows]
    return (
        rows
        if len(rows)
        and np.count_nonzero(values != np.median(values.astype(float))) >= _FEWEST_IN_AN_ARM
        else None
    )
