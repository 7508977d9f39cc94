"""Two-stage least squares, as the ratio of two regressions on one instrument.

Several instruments are first made into one: the part of the treatment that they predict.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagovb import limits
from dagovb.data.ols.anderson_rubin import AndersonRubin
from dagovb.data.ols.covariance import sandwich
from dagovb.data.ols.regression import Regression, Specification, regress_all
from dagovb.data.ols.solution import CollinearTreatment
from dagovb.data.sample.clusters import ScoreProducts
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.sample.variables import Variable
from dagovb.errors import DagovbError
from dagovb.render.phrases import listing


@dataclass(frozen=True, eq=False)
class Stages:
    """The outcome and the treatment, each regressed on the `instruments` and the controls."""

    reduced_form: Regression
    first_stage: Regression
    instruments: tuple[Variable, ...]

    def slopes(self, effect: float) -> tuple[Array, ScoreProducts]:
        """The slopes on outcome − effect × treatment, then on the treatment, and their products."""
        reduced, first = self.reduced_form.solution, self.first_stage.solution
        structural = replace(reduced, residual=reduced.residual - effect * first.residual)
        columns = [first.design.spans[instrument].start for instrument in self.instruments]
        solutions = [structural] * len(columns) + [first] * len(columns)
        slopes = -np.array([structural.residual[columns], first.residual[columns]])
        return slopes, sandwich(solutions, first.influence(columns * 2))


@dataclass(frozen=True, eq=False, repr=False)
class InstrumentRatio(PointEstimate):
    """`stages` have every instrument, and `combined` has them as one.

    `se` is the usual standard error, which misleads if the instruments are weak.
    """

    sample: Sample
    stages: Stages
    combined: Stages
    estimate: float
    df_resid: int

    @cached_property
    def se(self) -> float:  # type: ignore[override]
        if not self.combined.reduced_form.has_error:
            return math.nan
        slopes, products = self._combined_slopes
        return math.sqrt(products.variances()[0]) / abs(float(slopes[1, 0]))

    @property
    def first_stage_f(self) -> float:
        """Wald's F for the instruments, with the errors that were asked for."""
        if not self.has_error:
            return math.nan
        (_, slopes), products = self._slopes
        k = len(slopes)
        spread = products.covariance()[k:, k:] if k > 1 else products.variances()[None, 1:]
        return float(slopes @ np.linalg.solve(spread, slopes)) / k if spread.any() else math.inf

    @property
    def p_value(self) -> float:
        """Anderson and Rubin's test of no effect."""
        return self.test.p_value(0) if self.has_error else math.nan

    @cached_property
    def test(self) -> AndersonRubin:
        """The correction for high leverage is the reduced form's, whatever the effect."""
        (slopes, products), reduced = self._slopes, self.combined.reduced_form
        inflation = (reduced.error.scale / reduced.se) ** 2 if reduced.se else 1
        unit, df = self.se or 1.0, min(reduced.error.df, self.stages.reduced_form.df)
        # With β in standard errors, and instruments of equal length, the matrices are well scaled.
        design = self.stages.first_stage.solution.design
        sds = np.sqrt(
            [design.total_squares[design.spans[z].start] for z in self.stages.instruments]
        )
        scales = np.concatenate([sds, unit * sds])
        covariance = inflation * products.covariance() * np.outer(scales, scales)
        return AndersonRubin(self.estimate, unit, slopes * scales.reshape(2, -1), covariance, df)

    def scores(self) -> Array:
        reduced, first = self.combined.reduced_form, self.combined.first_stage
        return (reduced - first.times(self.estimate)).scores() / first.estimate

    @cached_property
    def _combined_slopes(self) -> tuple[Array, ScoreProducts]:
        return self.combined.slopes(self.estimate)

    @cached_property
    def _slopes(self) -> tuple[Array, ScoreProducts]:
        return (
            self._combined_slopes
            if self.stages is self.combined
            else self.stages.slopes(self.estimate)
        )


def two_stage(
    sample: Sample,
    outcome: str | Variable,
    treatment: str | Variable,
    instruments: Sequence[Variable],
    controls: Sequence[str | Variable],
) -> InstrumentRatio:
    if sample.se in ("HC2", "HC3"):
        raise DagovbError(
            f"Two-stage least squares has no {sample.se} standard error. Leave out se=."
        )
    names, width = listing(repr(z.name) for z in instruments), sum(z.width for z in instruments)
    limits.refuse_above(limits.INSTRUMENTS, width, "columns of instruments", "Merge some levels.")
    columns = [column for z in instruments for column in z.dummies()]
    if width > 1 and width >= (sample.cluster_count or sample.n) - 1:
        raise DagovbError(
            f"There are too few clusters or rows to test {width} instruments. Use fewer."
        )

    def stages_on(columns: list[Variable]) -> Stages:
        *others, last = columns
        wanted = (Specification(v, last, [*controls, *others]) for v in (outcome, treatment))
        reduced_form, first_stage = regress_all(sample, wanted)
        if {column.name for column in others} & {*first_stage.redundant}:
            raise CollinearTreatment
        return Stages(reduced_form, first_stage, tuple(columns))

    try:
        if not all(z.width for z in instruments):
            raise CollinearTreatment
        combined = stages = stages_on(columns)
        if width > 1:
            predicted = sum(stages.first_stage.slopes(z) * sample.centred(z) for z in columns)
            combined = stages_on(
                [Variable(listing(z.name for z in instruments), np.asarray(predicted))]
            )
    except CollinearTreatment:
        culprit = (
            f"one of the instruments {names}" if instruments[1:] else f"the instrument {names}"
        )
        raise DagovbError(
            f"The controls leave no variation in {culprit}. Leave out those that determine it."
        ) from None
    first = combined.first_stage
    if first.estimate**2 * first.treatment_squares <= 1e-20 * first.total_squares:
        raise DagovbError(
            f"Given the controls, {names} {'have' if instruments[1:] else 'has'} no relation at "
            f"all to {sample[treatment].name!r} in these data, so there is no estimate. Use "
            "another instrument, or fewer controls."
        )
    ratio = combined.reduced_form.estimate / first.estimate
    return InstrumentRatio(sample, stages, combined, ratio, first.df_resid)
