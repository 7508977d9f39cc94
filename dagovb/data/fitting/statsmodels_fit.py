"""A regression handed to statsmodels, for users who want its summary and diagnostics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import (
    OLS,
    WLS,
    OLSResults,
    RegressionResults,
    RegressionResultsWrapper,
)

from dagovb.data.fitting.covariance import shrinkage
from dagovb.data.rows.sample import Sample

if TYPE_CHECKING:
    from dagovb.data.fitting.least_squares import Regression


def statsmodels_fit(regression: Regression) -> Any:
    """Solved on orthonormal columns and mapped back.

    On raw columns, statsmodels' pseudo-inverse silently loses one that has a large mean, and its
    clustered errors lose their digits to columns that are nearly collinear.
    """
    sample, design = regression.sample, _design(regression)
    outcome = pd.Series(regression.outcome.values, sample.index, float, regression.outcome.name)
    origins = {term.name: term.origin for term in regression.regressors}
    origin = np.array([origins.get(name, 0) for name in design.columns])
    columns = design.to_numpy()
    centre, scale = columns.mean(0), columns.std(0)
    centre[0], scale[0] = 0, 1
    back = np.diag(1 / scale)
    back[0] -= (origin + centre) / scale
    axes, triangle = np.linalg.qr((columns - centre) / scale)
    back = back @ np.linalg.inv(triangle)
    kind, options = "nonrobust" if sample.se == "classical" else sample.se, {}
    if sample.clusters:
        kind, options = "cluster", {"groups": sample.clusters.values.astype(np.intp)}
    errors = {"cov_type": kind, "cov_kwds": options, "use_t": True}

    model = _model(sample, outcome, design + origin)
    with np.errstate(divide="ignore", invalid="ignore"):  # HC2 and HC3 at leverage 1, mended below
        steady = _model(sample, outcome.to_numpy(), axes).fit(**errors)
        inverse = steady.model.pinv_wexog
        model.pinv_wexog, model.rank = back @ inverse, len(back)
        model.normalized_cov_params = model.pinv_wexog @ model.pinv_wexog.T
        results = RegressionResults if sample.weights else OLSResults
        fitted = results(model, back @ steady.params, model.normalized_cov_params, **errors)
    covariance = steady.cov_params()
    if sample.se in ("HC2", "HC3"):
        leverage = np.einsum("ij,ji->i", steady.model.wexog, inverse)
        scores = inverse * steady.wresid / shrinkage(leverage, sample.se)
        covariance = scores @ scores.T
    if origin.any():  # residuals from the raw powers would be mostly rounding error
        fitted._cache = {
            name: getattr(steady, name) for name in ("fittedvalues", "resid", "wresid")
        }
    fitted.cov_params_default = back @ covariance @ back.T
    return RegressionResultsWrapper(fitted)


def _design(regression: Regression) -> pd.DataFrame:
    sample, terms = regression.sample, regression.regressors
    names = [name for term in terms for name in term.columns]
    intercept = "const"
    while intercept in names:
        intercept += "_"
    columns = np.vstack([np.ones(sample.n), *(term.expanded() for term in terms)])
    design = pd.DataFrame(columns.T, sample.index, [intercept, *names])
    return design.drop(columns=list(regression.redundant), errors="ignore")


def _model(sample: Sample, outcome: Any, design: Any) -> Any:
    return WLS(outcome, design, sample.weights.values) if sample.weights else OLS(outcome, design)
