"""The logarithm of an odds ratio given the controls, on plain arrays."""

import math
from typing import NamedTuple

import numpy as np

from dagovb.data.weighting.arm_means import orthonormal
from dagovb.data.weighting.logistic import Array, expit, logistic
from dagovb.errors import DagovbError
from dagovb.render.phrases import count

_EVENTS_PER_COEFFICIENT = 5
_STEEPEST = 10  # log-odds for a standard deviation; a fit that gets there has no maximum
_MOST_STEPS = 50


class LogOdds(NamedTuple):
    """Summed over the rows, `influence` is the sampling error. `model_se` trusts the model."""

    estimate: float
    influence: Array
    model_se: float
    parameters: int


def log_odds_ratio(
    controls: Array, treatment: Array, events: Array, weights: Array | None = None
) -> LogOdds:
    """By logistic regression. `controls` has a column of the data in each row, and no intercept.

    >>> x, y = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [30, 10, 10, 30], axis=1)
    >>> round(math.exp(log_odds_ratio(np.empty((0, 80)), x, y).estimate), 6)
    9.0
    """
    others, n = orthonormal(controls), len(events)
    own = treatment - treatment[0].astype(float)
    own -= others @ own / n @ others
    sd, rarer = own.std(), min(total := int(events.sum()), n - total)
    if rarer < _EVENTS_PER_COEFFICIENT * len(others) and len(others) > 1:
        raise DagovbError(
            f"The rarer outcome has {count(rarer, 'row')} for {count(len(others), 'coefficient')}, "
            "so a logistic regression would exaggerate the odds ratio. Use fewer controls, or "
            "merge some of their levels."
        )
    if not sd:
        raise _no_maximum()
    columns = np.vstack([others, own / sd])
    weights = None if weights is None else weights / weights.mean()
    fit = logistic(columns, events, weights)
    loadings = np.linalg.solve(fit.information, np.eye(len(columns))[-1])
    if not (
        fit.converged
        and 0 < loadings[-1] < _STEEPEST**2
        and abs(fit.coefficients[-1]) < 3 * _STEEPEST
    ):
        raise _no_maximum()
    residuals = (events - expit(fit.coefficients @ columns)) * (1 if weights is None else weights)
    influence = loadings @ columns * residuals / sd
    return LogOdds(fit.coefficients[-1] / sd, influence, math.sqrt(loadings[-1]) / sd, len(columns))


def matched_log_odds_ratio(
    controls: Array, treatment: Array, events: Array, sets: Array
) -> LogOdds:
    """By conditional logistic regression, for matched `sets` that each have one case at most.

    The chance that a row is its set's case is proportional to its odds. An intercept for each set
    would instead square the odds ratio of pairs (Breslow and Day 1980).
    """
    sizes, has_case = np.bincount(sets), np.bincount(sets, events)[sets]

    def totals(rows: Array) -> Array:
        return np.array([np.bincount(sets, row)[sets] for row in rows]).reshape(rows.shape)

    within = np.vstack([controls, treatment]).astype(float)
    within = (within - totals(within) / sizes[sets]) * has_case
    if not (sd := within[-1].std()):
        raise _no_maximum()
    varying = within[:-1][within[:-1].std(axis=1) > 1e-9]
    columns = np.vstack([orthonormal(varying)[1:], within[-1] / sd])
    coefficients = np.zeros(len(columns))
    for _ in range(_MOST_STEPS):
        odds = np.exp((coefficients @ columns).clip(-300, 300))
        chances = has_case * odds / totals(odds[None])[0]
        centred = columns - totals(columns * chances)
        inverse = np.linalg.pinv((centred * chances) @ centred.T, hermitian=True)
        step = inverse @ (centred @ events)
        coefficients += step
        if abs(step).max() < 1e-8 and 0 < inverse[-1, -1] < _STEEPEST**2:
            influence = inverse[-1] @ centred * events / sd
            return LogOdds(
                coefficients[-1] / sd, influence, inverse[-1, -1] ** 0.5 / sd, len(columns)
            )
    raise _no_maximum()


def _no_maximum() -> DagovbError:
    return DagovbError(
        "The odds ratio has no finite estimate, since the treatment and the controls predict the "
        "outcome perfectly in some group, as when one arm has no events. Use fewer controls, or "
        "scale='difference'."
    )
