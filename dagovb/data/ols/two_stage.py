"""Two-stage least squares with one instrument: the ratio of two regressions on that instrument."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagovb.data.ols.covariance import sandwich
from dagovb.data.ols.regression import Regression, Specification, regress_all
from dagovb.data.ols.solution import CollinearTreatment
from dagovb.data.sample.clusters import ScoreProducts
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.inference import PointEstimate
from dagovb.errors import DagovbError

Span = tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False)
class InstrumentRatio(PointEstimate):
    """The instrument's coefficient in the `reduced_form`, over that in the `first_stage`.

    `se` is the usual standard error, which misleads if the instrument is weak.
    """

    sample: Sample
    reduced_form: Regression
    first_stage: Regression
    estimate: float
    df_resid: int

    @cached_property
    def se(self) -> float:  # type: ignore[override]
        return self._errors[0] / abs(self.first_stage.estimate)

    @property
    def first_stage_f(self) -> float:
        """The square of the instrument's t statistic, with the errors that were asked for."""
        return (self.first_stage.estimate / self._errors[1]) ** 2 if self._errors[1] else math.inf

    @property
    def p_value(self) -> float:
        """Anderson and Rubin's test of no effect, which is the test of the reduced form."""
        return self.reduced_form.p_value

    def scores(self) -> Array:
        structural = self.reduced_form - self.first_stage.times(self.estimate)
        return structural.scores() / self.first_stage.estimate

    def anderson_rubin(self, alpha: float) -> tuple[Span, Span | None]:
        """The effects that a test does not reject; if that is the whole line, any stretch it does.

        An effect of estimate + δ leaves the instrument a slope of −πδ on outcome − effect ×
        treatment, where π is the first stage. The test of that slope accepts if aδ² + 2bδ ≤ c.
        """
        reduced = self.reduced_form  # its leverage is the instrument's, whatever the outcome
        critical = reduced.error.margin(alpha / 2) / reduced.se if reduced.se else 0.0
        limits = critical**2 * self._products.covariance()
        a, b, c = self.first_stage.estimate**2 - limits[1, 1], limits[0, 1], limits[0, 0]
        whole_line, square = (-math.inf, math.inf), b * b + a * c
        if a == 0 or (a < 0 and square <= 0):
            return whole_line, None
        low, high = sorted(
            (self.estimate + (np.array([-1, 1]) * max(square, 0) ** 0.5 - b) / a).tolist()
        )
        return ((low, high), None) if a > 0 else (whole_line, (low, high))

    @cached_property
    def _products(self) -> ScoreProducts:
        """Of the instrument's slopes on outcome − estimate × treatment, and on treatment."""
        reduced, first = self.reduced_form.solution, self.first_stage.solution
        structural = replace(reduced, residual=reduced.residual - self.estimate * first.residual)
        return sandwich([structural, first], first.influence(first.kept[-1:] * 2))

    @cached_property
    def _errors(self) -> list[float]:
        if not self.reduced_form.has_error:
            return [math.nan, math.nan]
        return list(map(math.sqrt, self._products.variances()))


def two_stage(
    sample: Sample, outcome: str, treatment: str, instrument: str, controls: list[str]
) -> InstrumentRatio:
    if sample.se in ("HC2", "HC3"):
        raise DagovbError(
            f"Two-stage least squares has no {sample.se} standard error. Leave out se=."
        )
    if sample[instrument].width != 1:
        raise DagovbError(
            f"The instrument {instrument!r} must be numbers that vary, or have two labels."
        )
    column = sample[instrument].dummies()[0]
    try:
        reduced, first = regress_all(
            sample, (Specification(v, column, controls) for v in (outcome, treatment))
        )
    except CollinearTreatment:
        raise DagovbError(
            f"The controls leave no variation in the instrument {instrument!r}. Leave out those "
            "that determine it."
        ) from None
    if first.estimate**2 * first.treatment_squares <= 1e-20 * first.total_squares:
        raise DagovbError(
            f"Given the controls, {instrument!r} has no relation at all to {treatment!r} in these "
            "data, so there is no estimate. Use another instrument, or fewer controls."
        )
    ratio = reduced.estimate / first.estimate
    return InstrumentRatio(sample, reduced, first, ratio, first.df_resid)
