"""Whether two variables are associated once others are held fixed, with few false alarms.

Each p-value is the larger of the classical F test's and a robust score test's. The first errs
under weights, clusters and unequal variances, and the second where events are rare. Wald's robust
test is not used: with many dummies or few clusters it rejects a true independence far too often.
"""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from dagovb.data.ols.covariance import sandwich
from dagovb.data.ols.design import Design, to_absorb
from dagovb.data.ols.regression import regress
from dagovb.data.ols.solution import solve
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.variables import Variable

_MOST_GROUPS = 20
_EXPECTED_PER_CELL = 5
_ROWS_PER_STRATUM = 50
_CLUSTERS_PER_GROUP = 5
_PRODUCTS_PER_TEST = 10  # a test of its own costs more than so many cross-products

Pair = tuple[Variable, Variable]


class Association(NamedTuple):
    """A partial correlation, and its two-sided p-value. Only single columns give it a sign."""

    correlation: float
    p_value: float


def association(
    sample: Sample,
    first: Sequence[Variable],
    second: Sequence[Variable],
    controls: Sequence[Variable],
) -> Association | None:
    """The test between two nodes. It is None if the controls determine one of them.

    Each column of the narrower node is regressed on the other, with Bonferroni's correction.
    """
    sides = ([_pooled(sample, variable) for variable in variables] for variables in (first, second))
    narrow, wide = sorted(sides, key=lambda s: (sum(t.width for t in s), not s[0].is_binary))
    columns = [column for variable in narrow for column in variable.dummies()]
    tests = [
        found
        for column in columns
        if (
            found := partial_test(
                sample, column, wide, [*controls, *_strata(sample, column, controls)]
            )
        )
    ]
    if not tests:
        return None
    correlation, p_value = min(tests, key=lambda test: test.p_value)
    has_sign = len(columns) == 1 and all(variable.levels is None for variable in (*first, *second))
    return Association(correlation if has_sign else abs(correlation), min(len(tests) * p_value, 1))


def partial_test(
    sample: Sample, outcome: Variable, tested: Sequence[Variable], controls: Sequence[Variable]
) -> Association | None:
    """The test that `tested` adds nothing to the regression of `outcome` on the controls."""
    from scipy.special import chdtrc, fdtrc

    design = Design(sample, [outcome, *controls, *tested], to_absorb(sample, controls))
    null, full = (
        solve(design, outcome, None, variables) for variables in (controls, [*controls, *tested])
    )
    size, target = null.df_resid - full.df_resid, design.spans[outcome].start
    if not size or math.sqrt(null.residual_squares) <= np.abs(null.residual) @ design.noise:
        return None
    axes = full.basis[-size:]
    scores = axes @ design.triangle.T @ design.triangle[:, target]
    gain, rest = float(scores @ scores), full.residual_squares
    p_value = float(fdtrc(size, full.df_resid, gain / size / rest * full.df_resid)) if rest else 0.0
    if sample.se != "classical":
        spread = sandwich([null], axes).covariance()
        statistic = scores @ np.linalg.pinv(spread, hermitian=True) @ scores
        p_value = max(p_value, float(chdtrc(size, max(statistic, 0))))
    sign = -full.residual[full.kept[-1]] if size == 1 else 1
    return Association(math.copysign(math.sqrt(gain / (gain + rest)), sign), p_value)


def plain_associations(sample: Sample, pairs: Sequence[Pair]) -> dict[Pair, Association]:
    """What `association` gives without controls, for many pairs in two passes over the rows.

    Roots are independent in pairs, so these claims grow with the square of the graph. Any pair
    that is not returned needs a test of its own.
    """
    from scipy.special import chdtrc, fdtrc

    pairs = [(a, b) for a, b in pairs if a.width == b.width == 1]
    columns = {variable: i for i, variable in enumerate(dict.fromkeys(chain(*pairs)))}
    df, is_worth_it = sample.observations - 2, len(columns) ** 2 < _PRODUCTS_PER_TEST * len(pairs)
    if not is_worth_it or df < 1 or sample.clusters or sample.se not in ("HC1", "classical"):
        return {}
    design = Design(sample, columns, ())
    if not design.well_conditioned:
        return {}
    at = tuple([columns[variable] for variable in side] for side in zip(*pairs, strict=True))
    products = (design.triangle.T @ design.triangle)[at]
    r = products / np.sqrt(np.outer(design.total_squares, design.total_squares)[at])
    r = np.where([a.levels is None and b.levels is None for a, b in pairs], r, abs(r))
    p_values = fdtrc(1, df, df * r**2 / (1 - r**2))
    if sample.se == "HC1":
        squares = (block**2 for _, block in design.blocks())
        spread = sum((block @ block.T for block in squares), np.zeros((1, 1)))[at]
        spread *= sample.small_sample_factor(df + 1) ** 2
        statistic = np.divide(products**2, spread, out=np.zeros(len(pairs)), where=spread > 0)
        p_values = np.maximum(p_values, chdtrc(1, statistic))
    return dict(zip(pairs, map(Association, r.tolist(), p_values.tolist()), strict=True))


def _pooled(sample: Sample, variable: Variable) -> Variable:
    """A categorical with its levels merged into a few groups, none too small for a test.

    What is independent of the levels is independent of any grouping of them.
    """
    if variable.levels is None or variable.width < 2:
        return variable
    counts = np.bincount(variable.values)
    least = math.sqrt(_EXPECTED_PER_CELL * sample.n)
    most = min(len(counts), _MOST_GROUPS, (sample.cluster_count or sample.n) // _CLUSTERS_PER_GROUP)
    for groups in range(max(most, 2), 1, -1):
        sizes, group_of = np.zeros(groups), np.empty(len(counts), np.int8)
        for level in np.argsort(-counts, kind="stable"):
            group_of[level] = sizes.argmin()
            sizes[group_of[level]] += counts[level]
        if sizes.min() >= least:
            break
    return Variable(variable.name, group_of[variable.values], tuple(range(groups)))


def _strata(sample: Sample, column: Variable, controls: Sequence[Variable]) -> list[Variable]:
    """For a binary column, bands of its fitted value, as one more control.

    A probability is curved in its causes. Two such columns would share what a line misses of that.
    """
    bands = min(math.isqrt(sample.n), sample.n // _ROWS_PER_STRATUM)
    if bands < 2 or not controls or not column.is_binary:
        return []
    high = Variable(column.name, column.values == column.values.max())
    # Unrounded, rows with equal controls would be told apart by the column's own value.
    fitted = (high.values - regress(sample, high, None, controls).residuals().to_numpy()).round(8)
    edges = np.quantile(fitted, np.arange(1, bands) / bands)
    levels, codes = np.unique(np.searchsorted(edges, fitted), return_inverse=True)
    return [Variable(f"bands of {column.name}", codes, tuple(levels.tolist()))]
