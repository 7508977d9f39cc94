"""The same estimate without the straight lines, and how far it is from the linear one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagovb.data.checks import flexible_terms
from dagovb.data.checks.flexible_terms import Term
from dagovb.data.ols.regression import Regression, Specification, regress, regress_all
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.inference import Derived, PointEstimate
from dagovb.data.sample.variables import Variable
from dagovb.data.weighting.contrast import Scale, contrast
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Method

_FEWEST_ROWS = 40
_ROWS_PER_TERM = 5
_MOST_UNMATCHED = 0.1  # of the rows, in levels that have only one arm
_SLIGHT = 1e-6


@dataclass(frozen=True, eq=False)
class FlexibleFit:
    """`regression` is the `linear` one with the `terms` added. `checked` is the linear estimate.

    Where many levels of a categorical have only one arm, as units and years do, no average effect
    can be found for all rows. The fit is then for the effect `on_treated`: the treated rows get
    almost no weight, so that the rest of the model is fitted to the untreated, and the coefficient
    is the treated rows' mean distance from it (Borusyak, Jaravel and Spiess 2024).
    """

    linear: Regression
    checked: PointEstimate
    regression: Regression
    terms: tuple[Term, ...]
    on_treated: bool
    method: Method
    scale: Scale

    @classmethod
    def of(
        cls,
        linear: Regression,
        checked: PointEstimate,
        arms: Sequence[Variable],
        method: Method,
        scale: Scale,
    ) -> "FlexibleFit | None":
        """`arms` are the treatment's columns. None if the lines can't be freed, or need not be."""
        sample, treatment = linear.sample, linear.regressors[0]
        if sample.n < _FEWEST_ROWS or sample.published or not linear.has_error:
            return None
        controls = [v for v in linear.controls if v not in arms]
        kept, curves = flexible_terms.with_free_controls(sample, controls)
        kept += (arm for arm in arms if arm is not treatment)
        is_plain = method == "ols" and scale == "difference"
        on_treated = is_plain and len(arms) == 1 and has_unmatched_levels(treatment, controls)
        uneven: list[Term] = []
        if method == "ols" and not on_treated:
            uneven += flexible_terms.curve(sample, treatment)
            uneven += (
                t for arm in arms for t in flexible_terms.interactions(sample, arm, controls)
            )
        fitted_on = _with_slight_treated(sample, treatment) if on_treated else sample
        plain_shapes = [term for term in curves if term.variable.levels is None]
        for terms, others in (
            (curves + uneven, kept),
            (plain_shapes + uneven, linear.controls),
            (curves, kept),
        ):
            if (terms or on_treated) and len(terms) * _ROWS_PER_TERM <= sample.n:
                try:
                    regressors = [*others, *(term.variable for term in terms)]
                    regression = regress(fitted_on, linear.outcome, treatment, regressors)
                    found = cls(
                        linear, checked, regression, tuple(terms), on_treated, method, scale
                    )
                    if (regression if is_plain else found.point).has_error:
                        return found
                except DagovbError:  # some of the terms determine the treatment, so try fewer
                    continue
        return None

    @property
    def estimate(self) -> float:
        return (self.regression if self._is_plain else self.point).estimate

    @cached_property
    def point(self) -> PointEstimate:
        """The flexible estimate. An average of uneven effects also varies with who is sampled."""
        fit, sample = self.regression, self.linear.sample
        if not self._is_plain:
            return contrast(fit, self.method, self.scale)
        influence = fit.scores()
        weights = 1 if sample.row_weights is None else sample.row_weights
        for term in self.terms:
            if term.treatment is fit.treatment and term.slope is not None:
                influence += fit.slopes(term.variable)[0] * term.slope * weights / sample.n
        leverage = list if self.on_treated else fit.corrections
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
        if not self._is_plain:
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
        if self.on_treated:
            return f"an effect of {linear.regressors[0].name} that differs among the treated rows"
        kinds = list(dict.fromkeys(term.allows for term in self.terms))
        lines = [v for v in linear.controls if v not in fit.controls]

        def without(kind: str) -> Specification:
            dropped = [term.variable for term in self.terms if term.allows == kind]
            restored = [v for v in lines if v.name == dropped[0].name]
            controls = [*(v for v in fit.controls if v not in dropped), *restored]
            return Specification(fit.outcome, fit.treatment, controls)

        fits = regress_all(fit.sample, map(without, kinds))
        return kinds[int(np.argmin([abs(other.estimate - linear.estimate) for other in fits]))]

    @property
    def _is_plain(self) -> bool:
        return self.method == "ols" and self.scale == "difference"


def has_unmatched_levels(treatment: Variable, controls: Sequence[Variable]) -> bool:
    """Whether many rows are in levels of one categorical that have only one arm."""
    for control in controls if treatment.is_binary else ():
        if control.width > 1:
            codes = flexible_terms.level_codes(control)
            has_one_arm = flexible_terms.rows_that_differ(treatment, codes) == 0
            if has_one_arm[codes].mean() > _MOST_UNMATCHED:
                return True
    return False


def _with_slight_treated(sample: Sample, treatment: Variable) -> Sample:
    weights = np.where(treatment.values == treatment.values.max(), _SLIGHT, 1.0)
    weights *= 1 if sample.row_weights is None else sample.row_weights
    return replace(sample, weights=Variable("weights", weights / weights.mean()))
