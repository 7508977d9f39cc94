"""Fixed effects beside an earlier value of the outcome, which bias a short panel (Nickell 1981).

A unit's mean noise is part of its lagged outcomes. So once the means are taken out, the lag is
correlated with the noise, by about 1/T for T periods, however many units there are.
"""

import numpy as np
import pandas as pd

from dagovb.data.ols.regression import Regression
from dagovb.data.sample.column_values import Array
from dagovb.reasoning.adjustment import Reason

_LONG_PANEL = 30
_ROWS_COMPARED, _FEWEST_PAIRS = 2000, 30


def lagged_outcome(fit: Regression) -> Reason | None:
    """A lag shows in the rows: by its values, or by how it follows the outcome within a unit."""
    for units in (v for v in fit.controls if 1 < v.width < fit.sample.n < _LONG_PANEL * v.width):
        periods = fit.sample.n / (units.width + 1)
        rows = np.flatnonzero(units.values <= _ROWS_COMPARED / periods)
        rows = rows[np.argsort(units.values[rows], kind="stable")]
        own, outcomes = units.values[rows].astype(np.intp), fit.outcome.values[rows].astype(float)
        for lag in (v for v in fit.regressors if v.levels is None and v.name not in fit.redundant):
            values = lag.values[rows].astype(float)
            found, by_chance = (_share_among(values, outcomes, own, of) for of in (own, own + 1))
            follows = (_follows(values[::way], outcomes[::way], own[::way]) for way in (1, -1))
            if (found > 0.4 and by_chance < found / 4) or any(follows):
                return Reason(
                    "lagged outcome",
                    f"Within each {units.name}, {lag.name} follows from {fit.outcome.name} in "
                    "another row. Beside fixed effects, a lagged outcome biases every coefficient "
                    f"in a panel of only {periods:.0f} periods (Nickell's bias). Use an estimator "
                    "for dynamic panels, such as Arellano and Bond's.",
                )
    return None


def _follows(values: Array, outcomes: Array, units: Array) -> bool:
    """Whether the outcome all but determines the next value, given the present one.

    That covers a lag that is centred or rescaled, and a level whose growth is the outcome.
    """
    pairs = np.flatnonzero(units[1:] == units[:-1])
    if len(pairs) < _FEWEST_PAIRS:
        return False
    columns = np.column_stack([np.ones(len(pairs)), values[pairs], outcomes[pairs]])
    following = values[pairs + 1]
    without, with_outcome = (
        np.sum((following - part @ np.linalg.lstsq(part, following, None)[0]) ** 2)
        for part in (columns[:, :2], columns)
    )
    return bool(without > 1e-9 * len(pairs) * following.var() and with_outcome < 0.1 * without)


def _share_among(values: Array, outcomes: Array, units: Array, units_of_values: Array) -> float:
    """Each pair of a unit and a value is kept as one complex number, in single precision."""
    keys = units_of_values + 1j * values.astype(np.float32)
    return float(pd.Index(keys).isin(units + 1j * outcomes.astype(np.float32)).mean())
