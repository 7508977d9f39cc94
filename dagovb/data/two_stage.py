"""Two-stage least squares with one instrument: the ratio of two regressions on that instrument."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dagovb.bias.instrument_bias import InstrumentBias, instrument_bias, leaks_by_curves
from dagovb.data.matching.node_columns import NodeColumns
from dagovb.data.ols.covariance import sandwich
from dagovb.data.ols.regression import Regression, Specification, regress_all
from dagovb.data.ols.solution import CollinearTreatment
from dagovb.data.sample.clusters import ScoreProducts
from dagovb.data.sample.common_sample import Sample, SampleOptions, SampleResult, common_sample
from dagovb.data.sample.inference import critical_t
from dagovb.errors import DagovbError
from dagovb.graph.node import Names
from dagovb.reasoning.instruments import instruments
from dagovb.reasoning.question import Question
from dagovb.result import Tabulated, frame

_VERDICTS = {"+": "upper bound", "-": "lower bound", None: "biased"}


@dataclass(frozen=True, eq=False, repr=False)
class TwoStage(SampleResult, Tabulated):
    """The instrument's coefficient in the `reduced_form`, over that in the `first_stage`.

    `cure` has the controls with which the instrument is valid, if there are any.
    """

    question: Question
    sample: Sample
    instrument: str
    controls: tuple[str, ...]
    background: tuple[str, ...]
    reduced_form: Regression
    first_stage: Regression
    bias: InstrumentBias
    cure: frozenset[str] | None
    alpha: float

    method = "2sls"
    words = "instrumented:two_stage"
    tabulation = "two_stage"
    facts = (
        "verdict", "estimate", "se", "instrument", "controls", "background", "sign", "bias",
        "first_stage_f", "interval", "excluded", "p_value", "alpha", "method", "n", "dropped",
        "missing",
    )  # fmt: skip

    @property
    def sign(self) -> str | None:
        """The sign of the bias in a large sample, where it is proved."""
        return self.bias.sign

    @property
    def verdict(self) -> str:
        """With binary nodes, a valid instrument can be "local" or "approximate"."""
        question, ends = self.question, {self.question.treatment, self.question.outcome}
        if self.sign != "0":
            return _VERDICTS[self.sign]
        if question.effect_varies or question.dag.binary & ends:
            return "local"
        is_curved = leaks_by_curves(
            question, self.instrument, self.controls, has_background=bool(self.background)
        )
        return "approximate" if is_curved else "unbiased"

    @property
    def estimate(self) -> float:
        return self.reduced_form.estimate / self.first_stage.estimate

    @property
    def se(self) -> float:
        """The usual standard error, which misleads if the instrument is weak."""
        return self._errors[0] / abs(self.first_stage.estimate)

    @property
    def first_stage_f(self) -> float:
        """The square of the instrument's t statistic, with the errors that were asked for."""
        return (self.first_stage.estimate / self._errors[1]) ** 2 if self._errors[1] else math.inf

    @property
    def p_value(self) -> float:
        """Anderson and Rubin's test of no effect, which is the test of the reduced form."""
        return self.reduced_form.p_value

    @property
    def interval(self) -> tuple[float, float] | None:
        """The Anderson–Rubin interval. It is None if the instrument is invalid, or `se` is NaN."""
        return self._anderson_rubin[0]

    @property
    def excluded(self) -> tuple[float, float] | None:
        """If `interval` is the whole line, the values within it that are rejected all the same."""
        return self._anderson_rubin[1]

    @cached_property
    def _products(self) -> ScoreProducts:
        """Of the instrument's slopes on outcome − estimate × treatment, and on treatment."""
        reduced, first = self.reduced_form.solution, self.first_stage.solution
        structural = replace(reduced, residual=reduced.residual - self.estimate * first.residual)
        return sandwich([structural, first], first.influence(first.kept[-1:] * 2))

    @cached_property
    def _errors(self) -> list[float]:
        if math.isnan(self.reduced_form.se):
            return [math.nan, math.nan]
        return list(map(math.sqrt, self._products.variances()))

    @cached_property
    def _anderson_rubin(self) -> tuple[tuple[float, float] | None, tuple[float, float] | None]:
        """An effect of estimate + δ is accepted where aδ² + 2bδ ≤ c."""
        if self.sign != "0" or math.isnan(self.se):
            return None, None
        limits = critical_t(self.first_stage.df, self.alpha / 2) ** 2 * self._products.covariance()
        a, b, c = self.first_stage.estimate**2 - limits[1, 1], limits[0, 1], limits[0, 0]
        whole_line, square = (-math.inf, math.inf), b * b + a * c
        if a == 0 or (a < 0 and square <= 0):
            return whole_line, None
        low, high = sorted(
            (self.estimate + (np.array([-1, 1]) * max(square, 0) ** 0.5 - b) / a).tolist()
        )
        return ((low, high), None) if a > 0 else (whole_line, (low, high))

    def to_frame(self) -> pd.DataFrame:
        columns = ["verdict", "instrument", "controls", "estimate", "se", "first_stage_f"]
        return frame([[getattr(self, name) for name in columns]], columns)


def two_stage(
    question: Question,
    data: pd.DataFrame,
    nodes: NodeColumns,
    instrument: Names,
    controls: tuple[str, ...] | None,
    held: tuple[str, ...],
    options: SampleOptions,
    alpha: float,
) -> TwoStage:
    """With `controls` of None, it uses those that the DAG requires of this instrument."""
    dag, x, y = question.dag, question.treatment, question.outcome
    named = dag.known(instrument, "instrument")
    if len(named) != 1 or named[0] in {x, y, *(controls or ()), *dag.latent, *dag.selected}:
        raise DagovbError(
            "Give instrument= one measured node that is not the treatment, the outcome, a control "
            "or selected."
        )
    if (kind := options.kind_of_error()) in ("HC2", "HC3"):
        raise DagovbError(f"Two-stage least squares has no {kind} standard error. Leave out se=.")
    node, term = named[0], nodes.single(named[0], "instrument")
    # Controls that the data have come first. Failing those, the error names what is lacking.
    graphs = [dag.replace(latent=dag.latent | nodes.absent), dag] if nodes.absent else [dag]
    found = (item for graph in graphs for item in instruments(graph, effect=question.target.effect))
    cure = next((item.given for item in found if item.instrument == node), None)
    controls = tuple(sorted(cure or ())) if controls is None else controls
    terms = [*nodes.require(v for v in controls if v not in dag.selected), *held]
    outcome, treatment = nodes.single(y, "outcome"), nodes.single(x, "treatment")
    sample = common_sample(data, outcome, treatment, [term, *terms], options)
    nodes.refuse_unselected(sample)
    if sample[term].width != 1:
        raise DagovbError(f"The instrument {term!r} must be numbers that vary, or have two labels.")
    column = sample[term].dummies()[0]
    try:
        reduced, first = regress_all(
            sample, (Specification(v, column, terms) for v in (outcome, treatment))
        )
    except CollinearTreatment:
        raise DagovbError(
            f"The controls leave no variation in the instrument {term!r}. Leave out those that "
            "determine it."
        ) from None
    if first.estimate**2 * first.treatment_squares <= 1e-20 * first.total_squares:
        raise DagovbError(
            f"Given the controls, {term!r} has no relation at all to {treatment!r} in these data, "
            "so there is no estimate. Use another instrument, or fewer controls."
        )
    # Signs mean nothing on a node that is unordered or has several columns.
    seen = None if nodes.vectors else "+" if first.estimate > 0 else "-"
    bias = instrument_bias(question, node, controls, seen)
    return TwoStage(question, sample, node, controls, held, reduced, first, bias, cure, alpha)
