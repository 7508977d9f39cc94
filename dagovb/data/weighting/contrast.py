"""The difference or the ratio between the two arms of a binary treatment, on a sample."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from dagovb import limits
from dagovb.data.ols.regression import Regression
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.inference import Derived
from dagovb.data.sample.variables import Variable, weighted_mean
from dagovb.data.weighting.arm_means import CannotWeight, arm_means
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
        df_resid = regression.df_resid
    else:
        means, influence, parameters = arm_means(
            _controls(regression), treated, y, sample.row_weights, method
        )
        if (df_resid := sample.n - parameters) < 1:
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
    return Contrast(**vars(found), treatment=treatment, means=(without.estimate, with_it.estimate))


def e_value(ratio: float) -> float:
    """VanderWeele and Ding's (2017) E-value for a risk ratio.

    >>> round(e_value(3.9), 2), round(e_value(0.8), 2)
    (7.26, 1.81)
    """
    away = max(ratio, 1 / ratio)
    return away + math.sqrt(away * (away - 1))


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
