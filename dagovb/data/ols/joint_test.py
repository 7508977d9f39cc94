"""Wald's F test that some regressors all have coefficient 0."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dagovb.data.ols.covariance import sandwich
from dagovb.data.ols.design import Design, to_absorb
from dagovb.data.ols.regression import MOST_TESTED_DUMMIES, Regression
from dagovb.data.ols.solution import Solution, solve
from dagovb.data.sample.variables import Variable
from dagovb.limits import TooMany

CLEAR_P = 0.001
"""A test that can cost a verdict, or change a model, must pass this level."""


class FTest(NamedTuple):
    statistic: float
    df_num: int
    df_denom: int
    p_value: float


def joint_test(fitted: Regression, tested: Sequence[Variable]) -> FTest | None:
    """None where there is no such test.

    That is so if every tested column is redundant, if their covariance is singular, as with too few
    clusters, or if a robust test would take many hundreds of dummies.
    """
    from scipy.special import fdtrc

    if fitted.sample.se != "classical" and any(map(fitted.sample.hides_noise_of, tested)):
        return None
    others = [variable for variable in fitted.regressors if variable not in tested]
    is_classical = fitted.sample.se == "classical"
    try:
        wald, size = _classical(fitted, others) if is_classical else _robust(fitted, others, tested)
    except TooMany:
        return None
    if not size:
        return None
    return FTest(wald / size, size, fitted.df, float(fdtrc(size, fitted.df, wald / size)))


def _classical(fitted: Regression, others: list[Variable]) -> tuple[float, int]:
    if not fitted.residual_squares:
        return 0, 0
    without = _refit(fitted, others, ())
    gain = max(without.residual_squares / fitted.residual_squares - 1, 0)
    return gain * fitted.df_resid, without.df_resid - fitted.df_resid


def _robust(
    fitted: Regression, others: list[Variable], tested: Sequence[Variable]
) -> tuple[float, int]:
    if sum(variable.width for variable in tested) > MOST_TESTED_DUMMIES:
        return 0, 0
    solution = _refit(fitted, others, tested)
    size = sum(solution.design.owners[column] in tested for column in solution.kept)
    if not size:
        return 0, 0
    # The same hypothesis on orthonormal columns, which no scale or correlation upsets.
    axes, triangle = solution.basis[-size:], solution.design.triangle
    slopes = axes @ triangle.T @ triangle[:, solution.design.spans[fitted.outcome].start]
    spread = sandwich([solution], axes).covariance()
    if np.linalg.eigvalsh(spread)[0] <= 1e-12 * spread.trace():
        return 0, 0
    return float(slopes @ np.linalg.solve(spread, slopes)), size


def _refit(fitted: Regression, others: list[Variable], last: Sequence[Variable]) -> Solution:
    """The `last` variables are never absorbed, and any redundancy falls on them."""
    design, absorbed = fitted.solution.design, to_absorb(fitted.sample, others)
    if absorbed != design.absorbed:
        design = Design(fitted.sample, [fitted.outcome, *others, *last], absorbed)
    return solve(design, fitted.outcome, None, [*others, *last])
