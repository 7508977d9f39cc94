"""Whether the rows bear out a verdict that rests on straight lines."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Final

import numpy as np

from dagovb.data.checks.flexible_fit import FEWEST_TO_CHECK, FlexibleFit
from dagovb.data.checks.flexible_terms import dummies, shapes
from dagovb.data.checks.lagged_outcome import lagged_outcome
from dagovb.data.checks.levels import FEWEST_ROWS, MOST_LEVELS, as_codes, has_unmatched_levels
from dagovb.data.ols.joint_test import CLEAR_P, joint_test
from dagovb.data.ols.regression import Regression, regress
from dagovb.data.ols.two_stage import InstrumentRatio, two_stage
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.sample.variables import Variable
from dagovb.data.weighting.contrast import Estimator, arms_overlap
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Reason
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.selection import recovery
from dagovb.render.phrases import number

_CLEAR, MATERIAL = 3, 0.2  # standard errors of the gap, and a share of the flexible estimate
_DOUBTFUL = 2.5
_SELECTED: Final = "among the selected"
_SCREENED_SHARE, _FEWEST_SCREENED = 0.05, 2500
_FEWEST_IN_AN_ARM, _MOST_INFLUENTIAL = 250, 50
_MOST_FOR_OVERLAP = 50_000  # rows; with more, the subsample will do


@dataclass(frozen=True, eq=False)
class Linearity:
    """The check of one estimate, the `point`. Its treatment has the columns `arms`.

    `codes` has the controls that may be codes. They are found on all rows, since a subsample would
    have too few of each value.
    """

    linear: Regression
    point: PointEstimate
    arms: Sequence[Variable]
    codes: Mapping[Variable, Variable]
    estimator: Estimator

    @cached_property
    def flexible(self) -> FlexibleFit | None:
        return FlexibleFit.of(self.linear, self.point, self.arms, self.codes, self.estimator)

    @cached_property
    def gap(self) -> float:
        """The linear estimate less the flexible one if that is clear and material, and else 0."""
        if not self._needs_all_rows:
            return 0.0
        apart = self._standard_errors_apart(MATERIAL, self.point.se)
        is_clear = apart > _CLEAR or (apart > 0 and self._is_bad_extrapolation)
        return self.flexible.gap.estimate if self.flexible and is_clear else 0.0

    @property
    def is_doubtful(self) -> bool:
        """Whether the gap is material and significant, though too uncertain to cost the verdict."""
        return (
            self._needs_all_rows
            and self._standard_errors_apart(MATERIAL, self.point.se) > _DOUBTFUL
        )

    @property
    def is_confirmed(self) -> bool:
        """Whether the gap is small, even with two of its standard errors added."""
        if (fit := self.flexible) is None or fit.on_treated or self.lacks_overlap:
            return False
        tolerance = max(self.point.se, MATERIAL / 2 * abs(fit.estimate))
        return abs(fit.gap.estimate) + 2 * fit.gap.se <= tolerance

    @property
    def is_uneven(self) -> bool:
        """Whether the effect clearly varies with the controls."""
        if (fit := self.flexible) is None:
            return False
        products = [t.variable for t in fit.terms if t.treatment and t.variable.name == t.allows]
        test = joint_test(fit.regression, products) if products else None
        return test is not None and test.p_value < CLEAR_P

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
        is_adjusted = (
            self.estimator.method == "ols" and is_binary and linear.controls and not has_effects
        )
        return bool(is_adjusted) and not arms_overlap(linear)

    @property
    def _is_bad_extrapolation(self) -> bool:
        """A lesser sign is enough without overlap, or if the clusters' identifier is a slope."""
        if self.flexible is None:
            return False
        low, high = self.flexible.point.interval()
        if low <= self.point.estimate <= high:
            return False
        return self.lacks_overlap or any(
            c in self.linear.sample.clusters for c in self.codes.values()
        )

    def _standard_errors_apart(self, share: float, least: float) -> float:
        """0 unless the gap is above this `share` of the flexible estimate, and above `least`."""
        if (fit := self.flexible) is None:
            return 0.0
        if abs(self.point.estimate - fit.estimate) <= max(share * abs(fit.estimate), least):
            return 0.0
        return abs(fit.gap.t)

    @cached_property
    def _needs_all_rows(self) -> bool:
        return not self._screen or self._screen._standard_errors_apart(MATERIAL / 2, 0) > _CLEAR / 2

    @cached_property
    def _screen(self) -> "Linearity | None":
        """On large data, the same check on a seeded subsample, which nearly always settles it."""
        linear = self.linear
        if (rows := _subsample(linear, self.codes)) is None:
            return None
        sample = linear.sample.on(rows)
        drawn = dict(zip(linear.sample.variables.values(), sample.variables.values(), strict=True))
        kept = {v: drawn.get(v) or v.on(rows) for v in (linear.outcome, *linear.regressors)}
        outcome, treatment, *controls = kept.values()
        try:
            smaller = regress(sample, outcome, treatment, controls)
            point = self.estimator.point(smaller)
        except DagovbError:
            return None
        codes = {kept[control]: coded.on(rows) for control, coded in self.codes.items()}
        return replace(
            self, linear=smaller, point=point, arms=[kept[arm] for arm in self.arms], codes=codes
        )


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
    question = claim.question
    is_selected = any(map(question.graph.parents.get, question.selected))
    if is_selected and claim.verdict == "unbiased" and any(check.is_uneven for check in checks):
        why = (
            "The rows show that the effect varies with the controls, and selection changes their "
            "mix. So this is the average effect among the selected."
        )
        return claim.withdrawn(Reason(_SELECTED, why, recovery(question), _SELECTED))
    return claim


def with_curved_controls(
    linear: PointEstimate,
    controls: Sequence[Variable],
    refit: Callable[[list[Variable]], PointEstimate],
) -> PointEstimate | None:
    """The estimate that `refit` gives when these controls may be curved, if it clearly differs."""
    sample = linear.sample
    if sample.n < FEWEST_TO_CHECK or sample.published or not linear.has_error:
        return None
    codes = as_codes(sample, controls)
    kept = [control for control in controls if control not in codes]
    terms = [*dummies(codes), *shapes(sample, kept)]
    if not terms or len(terms) * FEWEST_ROWS > sample.n:
        return None
    try:
        flexible = refit([*kept, *(term.variable for term in terms)])
    except DagovbError:
        return None
    return flexible if _has_moved(linear, flexible) else None


def curved_controls(ratio: InstrumentRatio, controls: Sequence[Variable]) -> Reason | None:
    """Why two-stage least squares can't be trusted, if it moves when its controls may be curved."""
    stages = ratio.stages
    ends = stages.reduced_form.outcome, stages.first_stage.outcome
    refit = partial(two_stage, ratio.sample, *ends, stages.instruments)
    flexible = with_curved_controls(ratio, controls, refit)
    return _moved_to(flexible, "curved effects of the controls") if flexible else None


def uneven_moderation(linear: Regression, curves: Sequence[Variable]) -> Reason | None:
    """Why an effect at one value of a moderator can't be trusted, if it moves with the `curves`."""
    sample = linear.sample
    if (len(curves) + len(linear.controls)) * FEWEST_ROWS > sample.n or not linear.has_error:
        return None
    try:
        flexible = regress(sample, linear.outcome, linear.treatment, [*linear.controls, *curves])
    except DagovbError:
        return None
    return _moved_to(flexible, "curves") if _has_moved(linear, flexible) else None


def _has_moved(linear: PointEstimate, flexible: PointEstimate) -> bool:
    gap = abs(linear.estimate - flexible.estimate)
    is_material = gap > max(MATERIAL * abs(flexible.estimate), linear.se)
    return is_material and abs((linear - flexible).t) > _CLEAR


def _moved_to(flexible: PointEstimate, freedom: str) -> Reason:
    return Reason(
        "not linear",
        f"The data are not linear: allowing for {freedom} changes the estimate materially, to "
        f"{number(flexible.estimate)} (SE {number(flexible.se)}).",
    )


def _not_linear(fit: FlexibleFit) -> Reason:
    why = f"The data are not linear: allowing for {fit.cause} changes the estimate materially."
    if fit.on_treated:
        weights, treatment = fit.linear.outcome_weights(), fit.linear.regressors[0].values
        treated = weights[treatment > treatment.min()]
        if negative := np.count_nonzero(treated < -1e-9 * treated.max()):
            why += f" Least squares gives {negative:,} of the {len(treated):,} a negative weight."
    return Reason("not linear", why)


def _subsample(fit: Regression, codes: Mapping[Variable, Variable]) -> Array | None:
    """Whole groups of any fixed effects, and the rows that count most in the estimate.

    None if there are few rows, or few in one arm.
    """
    n, random = fit.sample.n, np.random.default_rng(0)
    size = max(int(n * _SCREENED_SHARE), _FEWEST_SCREENED)
    if n < 2 * size:
        return None
    influence = abs(fit.outcome_weights())
    influential = np.argpartition(influence, -_MOST_INFLUENTIAL)[-_MOST_INFLUENTIAL:]
    groups = max((*fit.regressors, *codes.values()), key=lambda variable: variable.width)
    if groups.width > size // 50:
        is_drawn = random.random(groups.width + 1) < size / n
        is_drawn[groups.values[influential[: size * groups.width // n]]] = True
        rows = np.flatnonzero(is_drawn[groups.values])
    else:
        is_drawn = np.zeros(n, bool)
        is_drawn[random.choice(n, size, replace=False)] = is_drawn[influential] = True
        rows = np.flatnonzero(is_drawn)
    values = fit.regressors[0].values[rows].astype(float)
    has_arms = len(rows) and np.count_nonzero(values != np.median(values)) >= _FEWEST_IN_AN_ARM
    return rows if has_arms else None
