"""An estimate, and what it is worth. It has the same members whichever estimator ran."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import pandas as pd

from dagovb.bias.instrument_bias import InstrumentBias
from dagovb.bias.prediction import Prediction
from dagovb.data.checks.linearity import Linearity
from dagovb.data.matching.control_choice import ControlChoice
from dagovb.data.ols.regression import Regression
from dagovb.data.ols.two_stage import InstrumentRatio
from dagovb.data.sample.common_sample import Sample, SampleResult
from dagovb.data.sample.inference import PointEstimate, bounded_interval, clearly_cross
from dagovb.data.study import Study
from dagovb.data.weighting.contrast import Contrast, e_value, matched_sets, on_scale
from dagovb.reasoning.adjustment import Method
from dagovb.reasoning.claim import Claim, Relation
from dagovb.reasoning.question import Question, Scale
from dagovb.reasoning.sets import Obstacle, obstacle
from dagovb.reasoning.validity import Check
from dagovb.result import Tabulated, frame, plain_data

EstimateVerdict = Relation | Literal["bounded", "contradicted", "unidentified"]


class LevelContrast(NamedTuple):
    """One level against the base. `low` and `high` are NaN unless the controls are valid."""

    level: str
    estimate: float
    se: float
    low: float
    high: float


class FlexibleEstimate(NamedTuple):
    """The average effect in a fit without straight lines, or else that `on_treated`."""

    estimate: float
    se: float
    interval: tuple[float, float]
    on_treated: bool


@dataclass(frozen=True, eq=False)
class AdjustedFit:
    """The fit with one set of controls: what may be claimed of it, and the `point` itself.

    For a ratio, the point is its logarithm. `regression` is always least squares: with an
    instrument, the reduced form.
    """

    claim: Claim
    bias: Prediction | InstrumentBias
    point: PointEstimate
    regression: Regression
    alpha: float
    scale: Scale = "difference"
    linearity: Linearity | None = None

    @cached_property
    def flexible(self) -> FlexibleEstimate | None:
        if not (self.linearity and (fit := self.linearity.flexible)):
            return None
        shown = replace(self, point=fit.point)
        return FlexibleEstimate(shown.estimate, shown.se, shown.interval, fit.on_treated)

    @property
    def matched_on(self) -> str | None:
        """For a conditional logistic regression, the control that marks its sets."""
        sets = matched_sets(self.regression) if self.scale == "odds" else None
        return sets.name if sets else None

    @property
    def controls(self) -> tuple[str, ...]:
        return self.claim.controls

    @property
    def verdict(self) -> Relation:
        return self.claim.verdict

    @property
    def estimate(self) -> float:
        return on_scale(self.point.estimate, self.scale)

    @property
    def se(self) -> float:
        return self.point.se * (1 if self.scale == "difference" else self.estimate)

    @property
    def interval(self) -> tuple[float, float]:
        """For the number itself, whether or not that is the effect."""
        low, high = self.point.interval(1 - self.alpha)
        return on_scale(low, self.scale), on_scale(high, self.scale)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(SampleResult, Tabulated):
    """What the data say of the effect, under the DAG. Read `estimate` together with `verdict`.

    Where the answer rests on two fits, or on none, `estimate`, `se`, `controls`, `bias` and `fit`
    are None. `absent` are the measured nodes that have no column. `method` is the estimator that
    ran, and `fallback` is the reason if that is least squares in place of the default AIPW.

    A treatment of several labels has `contrasts` with its `base` level, in place of one `estimate`.
    `cure` has the controls with which the `instrument` is valid, if there are any. A member that
    does not apply to the estimator is None.
    """

    study: Study
    sample: Sample
    choice: ControlChoice
    regressions: tuple[AdjustedFit, ...]
    method: Method | Literal["2sls"]
    scale: Scale = "difference"
    base: str | None = None
    fallback: str | None = None
    instruments: tuple[str, ...] = ()
    cure: frozenset[str] | None = None

    words = "estimates:estimate"
    tabulation = "estimate"
    facts = (
        "verdict", "estimate", "se", "controls", "sign", "bias", "lower", "upper", "interval",
        "p_value", "alpha", "method", "scale", "measure", "fallback", "means", "e_value",
        "e_value_interval", "base", "contrasts", "instrument", "first_stage_f", "excluded",
        "overidentification", "withheld", "population", "background", "absent", "n", "dropped",
        "missing",
    )  # fmt: skip

    def to_dict(self) -> dict[str, Any]:
        """The flexible estimate is given where it is printed, since on large data it is slow."""
        return super().to_dict() | {
            "flexible": plain_data(self.flexible if self.withheld else None)
        }

    @property
    def question(self) -> Question:
        return self.study.question

    @property
    def alpha(self) -> float:
        return self.study.alpha

    @property
    def background(self) -> tuple[str, ...]:
        return self.study.background

    @property
    def population(self) -> str:
        return "treated" if self.study.on_treated else "all"

    @property
    def absent(self) -> frozenset[str]:
        return self.study.nodes.absent

    @property
    def claim(self) -> Claim | None:
        return self._shared.claim if self._shared else None

    @property
    def regressed(self) -> tuple["Estimate", ...]:
        """The estimates of one coefficient each from which it is made: here, itself."""
        return (self,)

    @property
    def predictions(self) -> tuple[Prediction, ...]:
        """The bias of each set of controls that was fitted."""
        biases = {fit.controls: fit.bias for fit in self.regressions}.values()
        return tuple(bias for bias in biases if isinstance(bias, Prediction))

    @property
    def withheld(self) -> str | None:
        """The name of the reason why there is no verdict, or only a limited one."""
        return next(filter(None, (fit.claim.withheld for fit in self.regressions)), None)

    @cached_property
    def verdict(self) -> EstimateVerdict:
        if self._shared:
            return self._shared.verdict
        lower, upper = self._side("lower bound"), self._side("upper bound")
        if lower and upper:
            crossed = clearly_cross(lower.point, upper.point, self.alpha)
            return "contradicted" if crossed else "bounded"
        return "unidentified"

    @property
    def estimate(self) -> float | None:
        """The coefficient, difference or ratio. It is the effect if `verdict` is "unbiased"."""
        return self._only.estimate if self._only else None

    @property
    def se(self) -> float | None:
        """NaN if the data give none. A ratio's is `estimate` times that of its logarithm."""
        return self._only.se if self._only else None

    @property
    def p_value(self) -> float | None:
        """That of the test that `estimate` is 0, or for a ratio 1."""
        return self._only.point.p_value if self._only else None

    @property
    def flexible(self) -> FlexibleEstimate | None:
        """With curves and uneven effects allowed for. None if that can't be fitted."""
        return self._only.flexible if self._only else None

    @property
    def measure(self) -> str:
        """What the number is, in a statistician's words."""
        question = self.question
        if self.scale == "odds":
            return "odds ratio"
        if self.scale == "ratio":
            return question.kind_of_ratio
        outcome, treatment, *_ = self.sample.variables.values()
        if self.instrument or question.treatment not in question.dag.binary or treatment.span != 1:
            return "coefficient"
        if question.has_binary_ends and outcome.span == 1:
            return "risk difference"
        return "coefficient" if self.method == "ols" else "difference in means"

    @property
    def means(self) -> tuple[float, float] | None:
        """The mean outcome with nobody treated, and with everybody. For IPW, AIPW and ratios."""
        point = self._only and self._only.point
        return point.means if isinstance(point, Contrast) and self._has_risks else None

    @property
    def e_value(self) -> float | None:
        """For a ratio: a confounder with smaller risk ratios than this can't explain it away."""
        if self._only and self.scale == "ratio" and self._has_risks:
            return e_value(self._only.estimate)
        return None

    @property
    def e_value_interval(self) -> float | None:
        """The E-value of the ratio's confidence limit nearer 1. It is 1 if the limits span 1."""
        if self._only is None or self.e_value is None or math.isnan(self._only.se):
            return None
        low, high = self._only.point.interval(1 - self.alpha)
        return e_value(math.exp(max(low, -high, 0)))

    @property
    def controls(self) -> tuple[str, ...] | None:
        return self._shared.controls if self._shared else None

    @property
    def bias(self) -> Prediction | InstrumentBias | None:
        """The predicted bias. It is also None if it may depend on a node with unordered values."""
        fit = self._shared
        return fit.bias if fit and fit.claim.withheld != "unordered" else None

    @property
    def sign(self) -> str | None:
        """The sign of the bias, which need not be the sign of the estimate."""
        return self.bias.sign if self.bias else None

    @property
    def fit(self) -> Any:
        """A statsmodels result whose coefficient is `estimate`, or a ratio's logarithm."""
        if self._only is None:
            return self._shared and self._shared.regression.fit
        point, regression = self._only.point, self._only.regression
        if not isinstance(point, Regression | Contrast):
            return None
        return (point if self.scale != "difference" or regression.controls else regression).fit

    @property
    def instrument(self) -> str | tuple[str, ...] | None:
        """The instrument's name, or the names of several."""
        return self.instruments[0] if len(self.instruments) == 1 else self.instruments or None

    @property
    def first_stage(self) -> Regression | None:
        return self._ratio.stages.first_stage if self._ratio else None

    @property
    def reduced_form(self) -> Regression | None:
        return self._ratio.stages.reduced_form if self._ratio else None

    @property
    def first_stage_f(self) -> float | None:
        return self._ratio.first_stage_f if self._ratio else None

    @property
    def overidentification(self) -> float | None:
        """With several instruments, the p-value of the test that they agree on the effect."""
        ratio = self._ratio
        return ratio.test.overidentification if ratio and ratio.has_error else None

    @property
    def excluded(self) -> tuple[float, float] | None:
        """If an instrument's `interval` is the whole line, a stretch of it that is rejected."""
        if self._ratio and self.interval:
            return self._ratio.test.confidence_set(self.alpha)[1]
        return None

    @property
    def lower(self) -> float | None:
        """The estimate of a lower bound on the effect. An unbiased one is both bounds."""
        side = self._side("lower bound")
        return side.estimate if side else None

    @property
    def upper(self) -> float | None:
        side = self._side("upper bound")
        return side.estimate if side else None

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """A confidence interval for the effect itself: infinite on a side without a bound."""
        if ratio := self._ratio:
            is_given = self.regressions[0].claim.valid and ratio.has_error
            return ratio.test.confidence_set(self.alpha)[0] if is_given else None
        sides = self._side("lower bound"), self._side("upper bound")
        if self.verdict == "among the selected":
            sides = self._only, self._only
        known = [side for side in sides if side]
        if self.verdict == "contradicted" or not known or any(math.isnan(s.se) for s in known):
            return None
        lower, upper = (side.point if side else None for side in sides)
        low, high = bounded_interval(lower, upper, self.alpha)
        return on_scale(low, self.scale), on_scale(high, self.scale)

    @cached_property
    def contrasts(self) -> tuple[LevelContrast, ...]:
        """For a treatment of several labels, each level against the `base`."""
        fits = self.regressions if self.base is not None else ()
        is_effect = self.verdict in ("unbiased", "among the selected")
        return tuple(
            LevelContrast(
                fit.regression.regressors[0].name,
                fit.estimate,
                fit.se,
                *(fit.interval if is_effect else (math.nan, math.nan)),
            )
            for fit in fits
        )

    @property
    def contradicted_sign(self) -> str | None:
        """The sign that the DAG gives the effect, if `interval` rules that sign out."""
        if self.interval is None or not isinstance(bias := self.regressions[0].bias, Prediction):
            return None
        (low, high), null = self.interval, on_scale(0, self.scale)
        ruled_out = {"+": high < null, "-": low > null, "0": not low <= null <= high}
        return bias.effect_sign if ruled_out.get(bias.effect_sign) else None

    @cached_property
    def obstacle(self) -> Obstacle | None:
        """Why no set of controls is valid, if `estimate` had to look for bounds."""
        return obstacle(self.question) if self.choice.source == "bounds" else None

    @cached_property
    def check(self) -> Check | None:
        """The check of the controls that the user named, if they are not valid."""
        claim = self.claim
        if self.choice.source != "named" or self.instrument or not claim or claim.valid:
            return None
        return Check(self.question, claim.controls, valid=False)

    @property
    def _has_risks(self) -> bool:
        """False if the outcome affects who is in the sample, so that its means are not anyone's."""
        question = self.question
        return question.dag.selected.isdisjoint(question.graph.descendants([question.outcome]))

    @property
    def _ratio(self) -> InstrumentRatio | None:
        point = self._only and self._only.point
        return point if isinstance(point, InstrumentRatio) else None

    @property
    def _only(self) -> AdjustedFit | None:
        return self._shared if self.base is None else None

    @property
    def _shared(self) -> AdjustedFit | None:
        """The first fit, if all have the same controls."""
        return self.regressions[0] if len({fit.controls for fit in self.regressions}) == 1 else None

    def _side(self, side: EstimateVerdict) -> AdjustedFit | None:
        fits = self.regressions if self.base is None else ()
        return next((a for a in fits if a.verdict in (side, "unbiased")), None)

    def to_frame(self) -> pd.DataFrame:
        """A row for each set of controls that was fitted, or for each of the `contrasts`."""
        if self.base is not None:
            return frame(self.contrasts, LevelContrast._fields)
        rows = [(a.verdict, a.controls, a.estimate, a.se) for a in self.regressions]
        return frame(rows, ["verdict", "controls", "estimate", "se"])


class TwoStage(Estimate):
    """An estimate from an instrument. It differs only in how it is shown."""

    words = "instrumented:two_stage"
    tabulation = "two_stage"

    def to_frame(self) -> pd.DataFrame:
        columns = ["verdict", "instrument", "controls", "estimate", "se", "first_stage_f"]
        return frame([[getattr(self, name) for name in columns]], columns)
