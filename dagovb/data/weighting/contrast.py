"""The difference or the ratio between the two arms of a binary treatment, on a sample."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from dagovb import limits
from dagovb.data.ols.regression import Regression
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.inference import Derived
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
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Method

Scale = Literal["difference", "ratio"]


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(Derived):
    """`estimate` is a difference in the columns' own units, or the logarithm of a ratio.

    `means` are the mean outcomes if nobody and if everybody were treated. For an outcome of two
    values they are the risks of the higher one.
    """

    treatment: Variable
    means: tuple[float, float]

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


def contrast(regression: Regression, method: Method, scale: Scale) -> Contrast:
    """Estimated by `method`, from the same variables as the regression."""
    sample, treatment, outcome = regression.sample, regression.regressors[0], regression.outcome
    treated = treatment.values == treatment.values.max()
    y, unit = outcome.values, 1.0
    if outcome.is_binary:
        y, unit = y == y.max(), outcome.span
    if method == "ols":
        means, influence = _standardised(regression, treated, y, treatment.span / unit)
        df_resid, leverage = regression.df_resid, regression.corrections
    else:
        arms = arm_means(_controls(regression), treated, y, sample.row_weights, method)
        means, influence, leverage = (
            arms.means,
            arms.influence,
            partial(_leverage, regression, treated, arms),
        )
        if (df_resid := sample.n - arms.parameters) < 1:
            raise CannotWeight(f"there are only {sample.n} rows")
        influence *= sample.small_sample_factor(df_resid)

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
        leverage = partial(_with_imbalance, leverage, found, regression, scale)
    pair = without.estimate, with_it.estimate
    return Contrast(
        sample, found.estimate, found.influence, df_resid, found.has_error, treatment, pair,
        leverage=leverage,
    )  # fmt: skip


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
    leverage: Callable[[], list[Correction]], found: Derived, regression: Regression, scale: Scale
) -> list[Correction]:
    """With thin overlap, the rare rows of great weight are often not in the sample at all.

    The weighted arms then still differ in the controls, and IPW's influence does not show that.
    AIPW is IPW less an estimate of that bias (Robins, Rotnitzky and Zhao 1994), so the square of
    their difference is added to the variance.
    """
    if not (corrections := leverage()):
        return []
    try:
        bias = (found.estimate - contrast(regression, "aipw", scale).estimate) / found.se
    except DagovbError:
        return corrections
    return [Correction(math.hypot(factor, bias), df) for factor, df in corrections]


def arms_overlap(regression: Regression) -> bool:
    """False if weighting would be refused for lack of overlap."""
    treatment = regression.regressors[0]
    try:
        treated = treatment.values == treatment.values.max()
        propensity(orthonormal(_controls(regression)), treated, regression.sample.row_weights)
    except CannotWeight as refusal:
        return not isinstance(refusal, NoOverlap)
    return True


def _controls(regression: Regression) -> Array:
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
