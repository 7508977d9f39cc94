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
    """By conditional logistic regression, of each case against the non-cases of its set.

    Among those rows, the chance of being the case is proportional to a row's odds. An intercept for
    each set would instead square the odds ratio of pairs (Breslow and Day 1980). Cases of one set
    share their comparisons, so the error is that of the sets' totals.
    """
    cases, sizes = np.flatnonzero(events), np.bincount(sets)
    own_set, counts = sets[cases], np.bincount(sets, events)

    def totals(rows: Array) -> Array:
        return np.array([np.bincount(sets, row) for row in rows])

    within = np.vstack([controls, treatment]).astype(float)
    within = (within - (totals(within) / sizes)[:, sets]) * ((counts > 0) & (counts < sizes))[sets]
    if not (sd := within[-1].std()):
        raise _no_maximum()
    varying = within[:-1][within[:-1].std(axis=1) > 1e-9]
    columns = np.vstack([orthonormal(varying)[1:], within[-1] / sd])
    coefficients = np.zeros(len(columns))
    for _ in range(_MOST_STEPS):
        odds = np.exp((coefficients @ columns).clip(-300, 300))
        others = np.where(events, 0, odds)
        wholes = odds[cases] + np.bincount(sets, others)[own_set]
        means = (columns[:, cases] * odds[cases] + totals(columns * others)[:, own_set]) / wholes
        chances = others * np.bincount(own_set, 1 / wholes, len(sizes))[sets]
        chances[cases] = odds[cases] / wholes
        inverse = np.linalg.pinv((columns * chances) @ columns.T - means @ means.T, hermitian=True)
        steps = inverse @ (columns[:, cases] - means)
        coefficients += steps.sum(axis=1)
        if abs(steps.sum(axis=1)).max() < 1e-8 and 0 < inverse[-1, -1] < _STEEPEST**2:
            influence = np.bincount(own_set, steps[-1] / sd, len(sizes))
            model_se = inverse[-1, -1] ** 0.5 / sd if counts.max() == 1 else math.hypot(*influence)
            by_row = np.zeros(len(sets))
            by_row[np.unique(sets, return_index=True)[1]] = influence
            return LogOdds(coefficients[-1] / sd, by_row, model_se, len(columns))
    raise _no_maximum()


def _no_maximum() -> DagovbError:
    return DagovbError(
        "The odds ratio has no finite estimate, since the treatment and the controls predict the "
        "outcome perfectly in some group, as when one arm has no events. Use fewer controls, or "
        "scale='difference'."
    )
