"""The mean outcome if nobody were treated, and if everybody were, on plain arrays.

IPW weights each row by the inverse of its chance of being in its arm, and normalises the weights.
AIPW predicts each row's outcome in both arms, and adds the weighted residuals. It is consistent if
either the propensity model or the outcome models are right (Robins, Rotnitzky and Zhao 1994).

The means and the models solve one set of estimating equations. Each row's influence comes from that
whole set, so standard errors allow for the fitted models (Lunceford and Davidian 2004).
"""

from typing import Literal, NamedTuple

import numpy as np

from dagovb.data.weighting.logistic import Array, expit, logistic
from dagovb.errors import DagovbError
from dagovb.render.phrases import count

_ROWS_PER_COEFFICIENT = 3
_MOST_WITHOUT_OVERLAP = 0.1
_COLLINEAR = 1e-12


class CannotWeight(DagovbError):
    """IPW or AIPW can't be fitted to these data. `cause` is the reason, as a clause."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return (
            f"IPW and AIPW can't be used here, because {self.cause}. "
            "Use fewer controls, or estimate the average difference with method='ols'."
        )


class NoOverlap(CannotWeight):
    """In many rows the controls all but determine the treatment."""


class ArmMeans(NamedTuple):
    """`means` holds the untreated mean and then the treated one.

    `influence` has a row for each mean. Summed over the sample, it is that mean's sampling error,
    so its sum of squares is the variance. `parameters` is what the degrees of freedom lose.
    Each row has the `chances` of being in its own arm, and `residuals` from that arm's model.
    """

    means: Array
    influence: Array
    parameters: int
    chances: Array
    residuals: Array


def arm_means(
    controls: Array,
    treated: Array,
    outcome: Array,
    weights: Array | None = None,
    method: Literal["ipw", "aipw"] = "aipw",
    *,
    on_treated: bool = False,
    known_index: Array | None = None,
) -> ArmMeans:
    """`controls` has one column of the data in each of its rows, and no intercept.

    The propensity model is logistic. Each arm's outcome model is logistic if the outcome is 0 or 1,
    and otherwise linear. Collinear controls are allowed. The means may be those `on_treated`. A
    `known_index` has each row's log-odds of treatment from elsewhere, and is taken to be exact.

    >>> z, x, y = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1], [1, 3, 5, 9]], [30, 10, 10, 30], axis=1)
    >>> arm_means(z[None], x, y).means.round(6).tolist()
    [3.0, 6.0]
    """
    treated, outcome, n = treated.astype(bool), outcome.astype(float, copy=False), len(outcome)
    weights = None if weights is None else weights / weights.mean()
    shares = np.full(n, 1 / n) if weights is None else weights / n
    columns = orthonormal(controls)
    width, smaller = len(columns), min(size := int(treated.sum()), n - size)
    if smaller < (_ROWS_PER_COEFFICIENT * width if width > 1 else 1):
        raise CannotWeight(
            f"one arm has only {count(smaller, 'row')} for {count(width, 'coefficient')}"
        )
    index, information = propensity(columns, treated, weights, one_sided=on_treated)
    if on_treated:
        return _of_treated(columns, treated, outcome, shares, index, information, method)
    index = index if known_index is None else known_index
    chances = expit(-index), expit(index)

    means, influence, unexplained = np.empty(2), np.empty((2, n)), np.zeros(n)
    for arm, member in enumerate((~treated, treated)):
        inverse = member / chances[arm]
        if method == "ipw":
            inverse /= shares @ inverse
            means[arm] = shares @ (inverse * outcome)
            errors = member * (outcome - means[arm])
            own = residuals = inverse * errors
        else:
            fitted, slope, curvature = _outcome_model(columns, member, outcome, weights)
            errors = member * (outcome - fitted)
            residuals = inverse * errors
            means[arm] = shares @ (fitted + residuals)
            gradient = columns @ (shares * slope * (1 - inverse))
            own = fitted + residuals - means[arm]
            own += n * np.linalg.solve(curvature, gradient) @ columns * errors
        unexplained += errors
        gradient = columns @ (shares * residuals * chances[1 - arm])
        via_propensity = n * np.linalg.solve(information, gradient) @ columns
        via_propensity *= known_index is None
        influence[arm] = shares * (own - via_propensity * (member - chances[arm]))
    parameters = 2 * width if method == "aipw" else width + 1
    return ArmMeans(means, influence, parameters, np.where(treated, *chances[::-1]), unexplained)


def _of_treated(
    columns: Array,
    treated: Array,
    outcome: Array,
    shares: Array,
    index: Array,
    information: Array,
    method: str,
) -> ArmMeans:
    """Weighted by their odds of treatment, the untreated stand in for the treated."""
    n, odds = len(outcome), np.exp(np.where(treated, 0, index))
    own, stand_in = (weights / (shares @ weights) for weights in (treated, ~treated * odds))
    fitted, via_model = np.zeros(n), np.zeros(n)
    if method == "aipw":
        fitted, slope, curvature = _outcome_model(columns, ~treated, outcome, n * shares)
        gradient = columns @ (shares * slope * (own - stand_in))
        via_model = (
            n * np.linalg.solve(curvature, gradient) @ columns * ~treated * (outcome - fitted)
        )
    seen, predicted, missed = (
        shares @ terms for terms in (own * outcome, own * fitted, stand_in * (outcome - fitted))
    )
    errors = np.where(treated, outcome - seen, outcome - fitted - missed)
    gradient = columns @ (shares * stand_in * errors)
    via_propensity = n * np.linalg.solve(information, gradient) @ columns * (treated - expit(index))
    untreated = own * (fitted - predicted) + stand_in * errors + via_model + via_propensity
    influence = shares * np.array([untreated, own * errors])
    parameters = 2 * len(columns) if method == "aipw" else len(columns) + 1
    return ArmMeans(
        np.array([predicted + missed, seen]), influence, parameters, 1 / odds.clip(1e-100), errors
    )


def orthonormal(controls: Array) -> Array:
    """A row of ones, and then uncorrelated rows of variance 1 that span the controls."""
    n = controls.shape[1]
    centred = np.subtract(controls, controls[:, :1], dtype=float)  # a constant becomes exactly 0
    centred -= centred.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T / n
    sds = np.sqrt(covariance.diagonal()) + (covariance.diagonal() == 0)
    variances, axes = np.linalg.eigh(covariance / np.outer(sds, sds))
    kept = variances > _COLLINEAR
    columns = np.empty((1 + kept.sum(), n))
    columns[0] = 1
    np.matmul((axes[:, kept] / np.sqrt(variances[kept])).T / sds, centred, out=columns[1:])
    return columns


def propensity(
    columns: Array, treated: Array, weights: Array | None, *, one_sided: bool = False
) -> tuple[Array, Array]:
    """Each row's log-odds of treatment, and the model's information matrix.

    Overlap that is `one_sided` allows untreated rows which are unlike any treated one.
    """
    fit, n = logistic(columns, treated, weights), len(treated)
    if not fit.converged:
        raise CannotWeight("the logistic model of the treatment does not converge")
    index = fit.coefficients @ columns
    # Where a chance is below 1 in n, even a whole sample of such rows would lack the other arm.
    compared = index[treated] if one_sided else np.abs(index)
    hopeless = int(np.count_nonzero(compared > np.log(n)))
    separated = fit.separated and (hopeless if one_sided else fit.separated)
    if separated or (len(columns) > 1 and hopeless > _MOST_WITHOUT_OVERLAP * len(compared)):
        raise NoOverlap(
            f"the arms do not overlap: in {count(separated or hopeless, 'row')}, the controls "
            "all but determine the treatment"
        )
    return index, fit.information


def _outcome_model(
    columns: Array, member: Array, outcome: Array, weights: Array | None
) -> tuple[Array, Array | float, Array]:
    """Fitted to one arm: every row's prediction, its slope in the index, and the Hessian."""
    rows = np.flatnonzero(member)
    own, y = columns.take(rows, axis=1), outcome[rows]
    weights = None if weights is None else weights[rows]
    if y.min() == y.max():  # as in an arm with no events
        return np.full(len(outcome), y[0]), 0.0, np.eye(len(columns))
    if not ((outcome == 0) | (outcome == 1)).all():
        weighted = own if weights is None else own * weights
        products = weighted @ own.T
        return y[0] + np.linalg.solve(products, weighted @ (y - y[0])) @ columns, 1.0, products
    fit = logistic(own, y, weights)
    fitted = expit(fit.coefficients @ columns)
    if not fit.converged or (fit.separated and np.allclose(fitted[rows], y, atol=1e-3)):
        raise CannotWeight("in one arm the controls predict the outcome perfectly")
    return fitted, fitted * (1 - fitted), fit.information
