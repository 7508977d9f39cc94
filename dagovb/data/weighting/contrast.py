"""The difference or the ratio between the two arms of a binary treatment, on a sample."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from dagovb import limits
from dagovb.data.ols.regression import Regression, regress
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.inference import Derived, PointEstimate
from dagovb.data.sample.leverage import Correction, are_plenty, corrections
from dagovb.data.sample.variables import Variable, weighted_mean
from dagovb.data.weighting.arm_means import (
    ArmMeans,
    CannotWeight,
    NoOverlap,
    arm_means,
    orthonormal,
    propensity,
)
from dagovb.data.weighting.odds import log_odds_ratio, matched_log_odds_ratio
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Method
from dagovb.reasoning.question import Scale

_FEWEST_SETS, _FEW_EVENTS = 10, 100


class Estimator(NamedTuple):
    """How a regression's variables give a number. `arms` names the treatment's dummies."""

    method: Method = "ols"
    scale: Scale = "difference"
    on_treated: bool = False
    arms: tuple[str, ...] = ()

    @property
    def is_plain(self) -> bool:
        return self.method == "ols" and self.scale == "difference"

    def point(self, regression: Regression, known_index: Array | None = None) -> PointEstimate:
        if self.method == "logistic":
            return _odds_ratio(regression)
        return regression if self.is_plain else contrast(regression, self, known_index)


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(Derived):
    """`estimate` is a difference in the columns' own units, or the logarithm of a ratio.

    `means` are the mean outcomes if nobody and if everybody were treated. For an outcome of two
    values they are the risks of the higher one. An odds ratio has none.
    """

    treatment: Variable
    means: tuple[float, float] | None

    @cached_property
    def fit(self) -> Any:
        """Each row's score regressed on a constant, which has our estimate and standard error."""
        from dagovb.data.ols.statsmodels_fit import plain_fit

        sample = self.sample
        scores = self.influence * sample.n / sample.small_sample_factor(sample.n - 1)
        scores = self.estimate + scores / (sample.weights.values if sample.weights else 1)
        return plain_fit(
            sample, Variable("score", scores), [np.ones(sample.n)], [self.treatment.name]
        )


def contrast(
    regression: Regression, estimator: Estimator, known_index: Array | None = None
) -> Contrast:
    """From the same variables as the regression."""
    sample, treatment, outcome = regression.sample, regression.regressors[0], regression.outcome
    method, scale = estimator.method, estimator.scale
    treated = as_zero_or_one(treatment)
    y = as_zero_or_one(outcome) if outcome.is_binary else outcome.values
    unit = outcome.span if outcome.is_binary else 1.0
    if method in ("ipw", "aipw"):
        arms = _arms(regression, estimator, y, known_index)
        means, influence = arms.means, arms.influence
        leverage: Callable[[], list[Correction]] = partial(_leverage, regression, treated, arms)
        if (df_resid := sample.n - arms.parameters) < 1:
            raise CannotWeight(f"there are only {sample.n} rows")
        influence *= sample.small_sample_factor(df_resid)
    else:
        means, influence = _standardised(regression, treated, y, treatment.span / unit)
        df_resid, leverage = regression.df_resid, regression.corrections

    without, with_it = (
        Derived(sample, float(mean), scores, df_resid, regression.has_error)
        for mean, scores in zip(means, influence, strict=True)
    )
    if scale == "difference":
        found = (with_it - without).times(unit / treatment.span)
    elif means.min() <= 0 or y.min() < 0 or not (y[treated].any() and y[~treated].any()):
        raise DagovbError(
            f"A ratio needs {outcome.name!r} to have no negative values, and a mean above 0 in "
            f"both arms. The means are estimated at {means[0]:.3g} and {means[1]:.3g}. Use "
            "scale='difference'."
        )
    else:
        found = with_it.log() - without.log()
    if method == "ipw":
        leverage = partial(_with_imbalance, leverage, found, regression, estimator)
    pair = without.estimate, with_it.estimate
    return Contrast(
        sample, found.estimate, found.influence, df_resid, found.has_error, treatment, pair,
        leverage=leverage,
    )  # fmt: skip


def as_zero_or_one(variable: Variable) -> Array:
    """Whether each row has the higher of its two values."""
    return np.asarray(variable.values == variable.values.max())


def _arms(
    regression: Regression, estimator: Estimator, y: Array, known_index: Array | None
) -> ArmMeans:
    """Of several levels, each one's mean comes from weighting it against all the rest."""
    sample, treatment = regression.sample, regression.regressors[0]
    treated, weights = as_zero_or_one(treatment), sample.row_weights
    method: Literal["ipw", "aipw"] = "ipw" if estimator.method == "ipw" else "aipw"
    if not (others := [v for v in regression.controls if v.name in estimator.arms]):
        return arm_means(
            control_columns(regression), treated, y, weights, method,
            on_treated=estimator.on_treated, known_index=known_index,
        )  # fmt: skip
    rest = [v for v in regression.controls if v not in others]
    columns = control_columns(regress(sample, regression.outcome, treatment, rest))
    is_base = ~np.any([arm.values for arm in (treatment, *others)], axis=0)
    base, level = (arm_means(columns, arm, y, weights, method) for arm in (is_base, treated))
    return ArmMeans(
        np.array([base.means[1], level.means[1]]),
        np.array([base.influence[1], level.influence[1]]),
        level.parameters,
        np.select([treated, is_base], [level.chances, base.chances], 1e100),
        np.where(treated, level.residuals, base.residuals),
    )


def matched_sets(regression: Regression) -> Variable | None:
    """A control whose levels each have one case, or are too small for an intercept apiece.

    With K levels and n rows, the intercepts bias the log odds ratio by about K / n of itself. That
    passes its standard error at about K = 2√n.
    """
    events, n = as_zero_or_one(regression.outcome), regression.sample.n
    many = (v for v in regression.controls if v.width >= _FEWEST_SETS)
    small = (v for v in many if v.width**2 >= 4 * n or np.bincount(v.values, events).max() == 1)
    return max(small, key=lambda variable: variable.width, default=None)


def _odds_ratio(regression: Regression) -> Contrast:
    sample, treatment = regression.sample, regression.regressors[0]
    events, x = as_zero_or_one(regression.outcome), sample.centred(treatment)
    if sets := matched_sets(regression):
        if sample.weights:
            raise DagovbError(
                f"The levels of {sets.name!r} are small, and call for a conditional logistic "
                "regression, which takes no weights. Merge the levels, or leave out weights=."
            )
        rest = [v.expanded() for v in regression.controls if v is not sets]
        columns = np.vstack([np.empty((0, sample.n)), *rest])
        found = matched_log_odds_ratio(columns, x, events, sets.values)
    else:
        found = log_odds_ratio(control_columns(regression), x, events, sample.row_weights)
    df_resid = sample.n - found.parameters
    influence = found.influence * sample.small_sample_factor(df_resid)
    ratio = found.model_se / (np.linalg.norm(influence) or math.inf)
    if sample.se == "classical":
        influence, ratio = influence * ratio, 1
    # With few events, the robust variance is often too small.
    is_sparse = min(events.sum(), (~events).sum()) < _FEW_EVENTS
    is_corrected = is_sparse and not (sample.weights or sample.clusters)
    leverage = [Correction(float(ratio), math.inf)] if is_corrected else []
    return Contrast(
        sample, float(found.estimate), influence, df_resid, regression.has_error, treatment, None,
        leverage=leverage.copy,
    )  # fmt: skip


def on_scale(value: float, scale: Scale | None) -> float:
    """A difference as it is, and a ratio from its logarithm."""
    if scale == "difference":
        return value
    return math.inf if value > 700 else math.exp(value)


def e_value(ratio: float) -> float:
    """VanderWeele and Ding's (2017) E-value for a risk ratio.

    >>> round(e_value(3.9), 2), round(e_value(0.8), 2)
    (7.26, 1.81)
    """
    away = max(ratio, 1 / ratio)
    return away + math.sqrt(away * (away - 1))


def _leverage(regression: Regression, treated: Array, arms: ArmMeans) -> list[Correction]:
    """That of least squares on the treatment alone, with the inverse chances as weights."""
    sample, found = regression.sample, regression.for_few_events()
    weights = (1 if sample.row_weights is None else sample.row_weights) / arms.chances
    if not are_plenty(sample, treated - 0.5, weights):
        found += corrections(sample, [np.ones(sample.n), treated], arms.residuals, weights)
    return found


def _with_imbalance(
    leverage: Callable[[], list[Correction]],
    found: Derived,
    regression: Regression,
    estimator: Estimator,
) -> list[Correction]:
    """With thin overlap, the rare rows of great weight are often not in the sample at all.

    The weighted arms then still differ in the controls, and IPW's influence does not show that.
    AIPW is IPW less an estimate of that bias (Robins, Rotnitzky and Zhao 1994), so the square of
    their difference is added to the variance.
    """
    if not (corrections := leverage()):
        return []
    try:
        augmented = contrast(regression, estimator._replace(method="aipw"))
    except DagovbError:
        return corrections
    bias = (found.estimate - augmented.estimate) / found.se
    return [Correction(math.hypot(factor, bias), df) for factor, df in corrections]


def arms_overlap(regression: Regression) -> bool:
    """False if weighting would be refused for lack of overlap."""
    treatment = regression.regressors[0]
    try:
        treated = as_zero_or_one(treatment)
        propensity(orthonormal(control_columns(regression)), treated, regression.sample.row_weights)
    except CannotWeight as refusal:
        return not isinstance(refusal, NoOverlap)
    return True


def control_columns(regression: Regression) -> Array:
    """Uncorrelated columns that span the controls, however large their means."""
    sample, width = regression.sample, sum(variable.width for variable in regression.controls)
    if width > limits.WEIGHTING_COLUMNS or width * sample.n > limits.CELLS_IN_MEMORY:
        raise CannotWeight(f"the controls have too many levels or columns ({width:,})")
    design, basis = regression.solution.design, regression.solution.basis[:-1]
    dummies = [factor.expanded()[kept] for factor, kept in design.kept_levels.items()]
    return np.vstack([design.combine(basis), *dummies]) if dummies else design.combine(basis)


def _standardised(
    regression: Regression, treated: Array, y: Array, unit: float
) -> tuple[Array, Array]:
    """The means of the regression's predictions with nobody treated, and with everybody."""
    sample, effect = regression.sample, unit * regression.estimate
    mean, share = (weighted_mean(v, sample.row_weights)[0] for v in (y, treated))
    own = (y - mean - effect * (treated - share)) / sample.n
    own *= sample.small_sample_factor(regression.df_resid)
    own *= sample.weights.values if sample.weights else 1
    steps = np.array([-share, 1 - share])
    return mean + effect * steps, own + np.outer(steps, unit * regression.scores())
