"""The same estimate without the straight lines, and how far it is from the linear one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from dagovb.data.checks import flexible_terms
from dagovb.data.checks.flexible_terms import Term
from dagovb.data.checks.levels import (
    FEWEST_ROWS,
    MOST_LEVELS,
    has_unmatched_levels,
    is_set_by_cell,
    level_codes,
    within,
)
from dagovb.data.ols.regression import Regression, Specification, regress, regress_all
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.inference import Derived, PointEstimate
from dagovb.data.sample.variables import Variable
from dagovb.data.weighting.contrast import Estimator
from dagovb.errors import DagovbError

FEWEST_TO_CHECK = 40
_SLIGHT = 1e-6
_ROWS_FOR_A_VARIANCE, _LEAST_VARIANCE = 30, 0.05


@dataclass(frozen=True, eq=False)
class FlexibleFit:
    """`regression` is the `linear` one with the `terms` added. `checked` is the linear estimate.

    Fixed effects are too many to multiply by the treatment, so weights allow for effects that vary
    with them, and `reweighted` then says so.

    - Where units and years set the treatment, or many levels have only one arm, the fit is for the
      effect `on_treated`. The treated rows get almost no weight, so that the rest of the model is
      fitted to the untreated, and the coefficient is the treated rows' mean distance from it
      (Borusyak, Jaravel and Spiess 2024).
    - Otherwise, least squares counts each level by the treatment's variance in it. Dividing by that
      gives the average effect (Gibbons, Suárez Serrato and Urbancic 2019).
    """

    linear: Regression
    checked: PointEstimate
    regression: Regression
    terms: tuple[Term, ...]
    on_treated: bool
    reweighted: str
    estimator: Estimator

    @classmethod
    def of(
        cls,
        linear: Regression,
        checked: PointEstimate,
        arms: Sequence[Variable],
        codes: Mapping[Variable, Variable],
        estimator: Estimator,
    ) -> "FlexibleFit | None":
        """`arms` are the treatment's columns. None if the lines can't be freed, or need not be."""
        sample, treatment = linear.sample, linear.regressors[0]
        if sample.n < FEWEST_TO_CHECK or sample.published or not linear.has_error:
            return None
        controls = [v for v in linear.controls if v not in arms]
        is_plain = estimator.is_plain
        # Dummies or products can determine the treatment, so there are leaner fits to fall back on.
        for coded, is_uneven in dict.fromkeys(
            product([bool(codes), False], [estimator.method == "ols", False])
        ):
            used = codes if coded else {}
            kept, levels = (
                [v for v in controls if v not in used],
                [used.get(v, v) for v in controls],
            )
            terms = [
                *flexible_terms.dummies(used),
                *(shapes := flexible_terms.shapes(sample, kept)),
            ]
            may_reweight = is_plain and is_uneven and len(arms) == 1
            on_treated = may_reweight and (
                has_unmatched_levels(treatment, controls) or is_set_by_cell(treatment, levels)
            )
            weighted, reweighted = (
                _reweighted(sample, treatment, levels, on_treated) if may_reweight else (sample, "")
            )
            if is_uneven and not on_treated:
                # A number with too many values for products with its dummies keeps one with itself.
                modifiers = [
                    v if c.width > MOST_LEVELS else c for v, c in zip(controls, levels, strict=True)
                ]
                terms += flexible_terms.curve(sample, treatment)
                terms += (
                    t
                    for arm in arms
                    for t in flexible_terms.interactions(sample, arm, modifiers, shapes)
                )
            if not (terms or reweighted) or len(terms) * FEWEST_ROWS > sample.n:
                continue
            others = [arm for arm in arms if arm is not treatment]
            with suppress(DagovbError):
                regression = regress(
                    weighted,
                    linear.outcome,
                    treatment,
                    [*kept, *others, *(t.variable for t in terms)],
                )
                found = cls(
                    linear, checked, regression, tuple(terms), on_treated, reweighted, estimator
                )
                if (regression if is_plain else found.point).has_error:
                    return found
        return None

    @property
    def estimate(self) -> float:
        return (self.regression if self.estimator.is_plain else self.point).estimate

    @cached_property
    def point(self) -> PointEstimate:
        """The flexible estimate. An average of uneven effects also varies with who is sampled."""
        fit, sample = self.regression, self.linear.sample
        if not self.estimator.is_plain:
            return self.estimator.point(fit)
        influence = fit.scores()
        weights = 1 if sample.row_weights is None else sample.row_weights
        for term in self.terms:
            if term.treatment is fit.treatment and term.slope is not None:
                influence += fit.slopes(term.variable)[0] * term.slope * weights / sample.n
        leverage = self.linear.corrections if self.reweighted else fit.corrections
        return Derived(
            sample, fit.estimate, influence, fit.df_resid, fit.has_error, leverage=leverage
        )

    @cached_property
    def gap(self) -> PointEstimate:
        """The linear estimate less the flexible one.

        For least squares both are weighted sums of the outcome. As in a score test, the error of
        their difference uses the linear fit's residuals, which high leverage has not shrunk.
        """
        linear, flexible = self.linear, self.regression
        if not self.estimator.is_plain:
            return self.checked - self.point
        weights = linear.outcome_weights() - flexible.outcome_weights()
        influence = weights * linear.residuals().to_numpy()
        influence *= linear.sample.small_sample_factor(linear.df_resid + linear.solution.nested)
        value = linear.estimate - flexible.estimate
        return Derived(linear.sample, value, influence, linear.df_resid, is_measurable=True)

    @cached_property
    def cause(self) -> str:
        """The freedom that matters most: without it, the estimate is nearest the linear one."""
        fit, linear = self.regression, self.linear
        kinds = list(dict.fromkeys(term.allows for term in self.terms))
        lines = [v for v in linear.controls if v not in fit.controls]

        def without(kind: str) -> Specification:
            dropped = [term.variable for term in self.terms if term.allows == kind]
            restored = [v for v in lines if v.name == dropped[0].name]
            controls = [*(v for v in fit.controls if v not in dropped), *restored]
            return Specification(fit.outcome, fit.treatment, controls)

        fits = regress_all(fit.sample, map(without, kinds))
        if self.reweighted:
            kinds.append(self.reweighted)
            fits.append(regress(linear.sample, fit.outcome, fit.treatment, fit.controls))
        return kinds[int(np.argmin([abs(other.estimate - linear.estimate) for other in fits]))]


def _reweighted(
    sample: Sample, treatment: Variable, controls: Sequence[Variable], on_treated: bool
) -> tuple[Sample, str]:
    """The sample with the weights that free the effect, and what they allow for."""
    widest = max(controls, key=lambda control: control.width, default=treatment)
    if on_treated:
        weights = np.where(treatment.values > treatment.values.min(), _SLIGHT, 1.0)
        allows = f"an effect of {treatment.name} that differs among the treated rows"
    elif MOST_LEVELS < widest.width < sample.n / _ROWS_FOR_A_VARIANCE:
        codes = level_codes(widest)
        variances = np.bincount(codes, within(treatment, codes) ** 2) / np.bincount(codes)
        weights = 1 / variances.clip(_LEAST_VARIANCE * variances.mean() + 1e-300)[codes]
        allows = f"an effect of {treatment.name} that varies with {widest.name}"
    else:
        return sample, ""
    weights *= 1 if sample.row_weights is None else sample.row_weights
    return replace(sample, weights=Variable("weights", weights / weights.mean())), allows
