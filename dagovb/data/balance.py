"""The balance table: how the covariates differ with the treatment."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dagovb import limits
from dagovb.data.fitting.least_squares import Model, Regression, regress_all
from dagovb.data.result import SampleResult
from dagovb.data.rows.cells import Array
from dagovb.data.rows.sample import Sample, common_sample
from dagovb.data.rows.terms import Term
from dagovb.data.wording import balance as wording
from dagovb.errors import DagovbError
from dagovb.graph.node import Names, as_names
from dagovb.text.document import Block

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FITTED_TOGETHER = 12  # a batch costs the square of its size
_NEGLIGIBLE = 0.1  # the customary limit for a standardised difference


@dataclass(frozen=True, eq=False, repr=False)
class Balance(SampleResult):
    """`table` has a row for each covariate, or for each level of a categorical one.

    `sizes` counts the untreated and the treated rows. It is None for a treatment of more than two
    values, where a slope takes the place of each difference.
    """

    sample: Sample
    treatment: str
    sizes: tuple[int, int] | None
    table: pd.DataFrame
    threshold: float = _NEGLIGIBLE

    facts = ("treatment", "sizes", "table", "imbalanced", "n", "dropped", "missing")

    @property
    def difference(self) -> pd.Series:
        """Treated minus untreated, or the slope on the treatment: π of the bias formula."""
        return self.table["difference" if self.sizes else "slope"]

    @property
    def se(self) -> pd.Series:
        return self.table["se"]

    @property
    def standardized(self) -> pd.Series:
        """The difference over the root of the groups' mean variance; for slopes, a correlation."""
        return self.table["standardized"]

    @property
    def imbalanced(self) -> tuple[str, ...]:
        """The rows whose standardised difference passes `threshold`, the largest first."""
        sizes = self.standardized.abs().sort_values(ascending=False, kind="stable")
        return tuple(sizes.index[sizes > self.threshold])

    def explain(self) -> list[Block]:
        return wording.explain(self)

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def plot(self, ax: Axes | None = None) -> Axes:
        """The standardised differences, the largest on top."""
        from dagovb.data.plots.balance import plot

        return plot(self, ax)


def balance(
    data: pd.DataFrame,
    treatment: str,
    covariates: Names,
    *,
    treated: object = None,
    weights: str | None = None,
    se: str = "HC1",
    cluster: str | None = None,
) -> Balance:
    """Each covariate's mean and SD by group, their difference, and its standard error.

    Of two numbers the higher is the treated one. With more values, slopes replace group means.

    >>> import pandas as pd
    >>> data = pd.DataFrame({"exposed": [0, 0, 0, 1, 1], "age": [40, 50, 45, 30, 36]})
    >>> dv.balance(data, "exposed", "age").difference.round(6).to_dict()
    {'age': -12.0}
    """
    names = as_names(covariates)
    if not names:
        raise DagovbError("There are no covariates to compare. Name at least one column.")
    sample = common_sample(
        data, None, treatment, names, treated=treated, weights=weights, se=se, cluster=cluster
    )
    widest = max(names, key=lambda name: sample[name].width)
    cure = f"Merge some levels of {widest!r}, or leave it out."
    height = sum(sample[name].width for name in names)
    limits.refuse_above(limits.REGRESSION_COLUMNS, height, "rows in a balance table", cure)

    dose = sample[treatment]
    highest = dose.values == dose.values.max()
    two_groups = bool((highest | (dose.values == dose.values.min())).all())
    terms = [indicator for name in names for indicator in sample[name].indicators()]
    regressor = Term(treatment, highest) if two_groups else dose
    models = [Model(term, regressor) for term in terms]
    fits = [
        fitted
        for start in range(0, len(models), _FITTED_TOGETHER)
        for fitted in regress_all(sample, models[start : start + _FITTED_TOGETHER])
    ]
    groups = np.flatnonzero(~highest), np.flatnonzero(highest)
    rows = [_by_group(fitted, *groups) if two_groups else _by_slope(fitted) for fitted in fits]
    table = pd.DataFrame(rows, pd.Index([term.name for term in terms], name="covariate"))
    return Balance(
        sample, treatment, (len(groups[0]), len(groups[1])) if two_groups else None, table
    )


def _by_group(fitted: Regression, untreated: Array, treated: Array) -> dict[str, float]:
    mean_0, sd_0 = _mean_and_sd(fitted, untreated)
    mean_1, sd_1 = _mean_and_sd(fitted, treated)
    # A group of one row has no spread to pool.
    spreads = [sd for sd in (sd_0, sd_1) if not math.isnan(sd)]
    pooled = math.hypot(*spreads) / math.sqrt(len(spreads))
    gap = fitted.estimate
    return {
        "mean_untreated": mean_0,
        "sd_untreated": sd_0,
        "mean_treated": mean_1,
        "sd_treated": sd_1,
        "difference": gap,
        "se": fitted.se,
        "p_value": fitted.p_value,
        "standardized": gap / pooled if pooled else gap and gap * math.inf,
    }


def _by_slope(fitted: Regression) -> dict[str, float]:
    mean, sd = _mean_and_sd(fitted, slice(None))
    scale = math.sqrt(fitted.treatment_squares / fitted.total_squares) if sd else 0
    return {
        "mean": mean,
        "sd": sd,
        "slope": fitted.estimate,
        "se": fitted.se,
        "p_value": fitted.p_value,
        "standardized": fitted.estimate * scale,
    }


def _mean_and_sd(fitted: Regression, rows: Array | slice) -> tuple[float, float]:
    """Of the covariate. Equal weights give the usual SD, and rescaling them changes nothing."""
    values = fitted.outcome.values[rows]
    weights = fitted.sample.weights.values[rows] if fitted.sample.weights else None
    shifted = np.subtract(values, values[0], dtype=float)
    mean = float(values[0]) + float(np.average(shifted, weights=weights))
    return mean, math.sqrt(np.cov(shifted, aweights=weights)) if len(values) > 1 else math.nan
