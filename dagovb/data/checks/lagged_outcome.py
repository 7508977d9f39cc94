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
_ROWS_COMPARED = 2000


def lagged_outcome(fit: Regression) -> Reason | None:
    """A lag shows in the rows, whatever their order: its values are the same unit's outcomes."""
    for units in (v for v in fit.controls if 1 < v.width < fit.sample.n < _LONG_PANEL * v.width):
        periods = fit.sample.n / (units.width + 1)
        rows = np.flatnonzero(units.values <= _ROWS_COMPARED / periods)
        own, outcomes = units.values[rows].astype(np.intp), fit.outcome.values[rows]
        for lag in (v for v in fit.regressors if v.levels is None and v.name not in fit.redundant):
            found, by_chance = (
                _share_among(lag.values[rows], outcomes, own, others) for others in (own, own + 1)
            )
            if found > 0.4 and by_chance < found / 4:
                return Reason(
                    "lagged outcome",
                    f"The values of {lag.name} are those of {fit.outcome.name} in other rows of "
                    f"the same {units.name}. Beside fixed effects, a lagged outcome biases every "
                    f"coefficient in a panel of only {periods:.0f} periods (Nickell's bias). Leave "
                    "out the lag or the fixed effects, or use an estimator for dynamic panels.",
                )
    return None


def _share_among(values: Array, outcomes: Array, units: Array, units_of_values: Array) -> float:
    """Each pair of a unit and a value is kept as one complex number, in single precision."""
    keys = units_of_values + 1j * values.astype(np.float32)
    return float(pd.Index(keys).isin(units + 1j * outcomes.astype(np.float32)).mean())
