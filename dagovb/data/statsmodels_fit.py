"""A regression handed to statsmodels, for users who want its summary and diagnostics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS, WLS

if TYPE_CHECKING:
    from dagovb.data.least_squares import Regression


def statsmodels_fit(regression: Regression) -> Any:
    sample, terms = regression.sample, regression.regressors
    names = [name for term in terms for name in term.columns]
    intercept = "const"
    while intercept in names:
        intercept += "_"
    columns = np.vstack([np.ones(sample.n), *(term.expanded() for term in terms)])
    design = pd.DataFrame(columns.T, sample.index, [intercept, *names])
    design = design.drop(columns=list(regression.redundant), errors="ignore")
    outcome = pd.Series(regression.outcome.values, sample.index, float, regression.outcome.name)
    model = WLS(outcome, design, sample.weights.values) if sample.weights else OLS(outcome, design)
    if sample.clusters:
        groups = {"groups": sample.clusters.values.astype(np.intp)}
        return model.fit(cov_type="cluster", cov_kwds=groups, use_t=True)
    return model.fit(cov_type="nonrobust" if sample.se == "classical" else sample.se, use_t=True)
