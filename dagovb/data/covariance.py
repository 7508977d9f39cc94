"""Standard errors: classical, HC1 to HC3 and clustered, with statsmodels' corrections."""

from collections.abc import Sequence

import numpy as np

from dagovb.data.cells import Array
from dagovb.data.solution import Solution

_FULL_LEVERAGE = 1e-10


def covariance(solutions: Sequence[Solution], influence: Array) -> Array:
    """The covariance of some coefficients, in one pass over the rows.

    Each row of `influence` is a coefficient. There is one solution for them all, or one for each.
    """
    design = solutions[0].design
    sample, clusters = design.sample, design.sample.clusters
    df = np.array([solution.df_resid for solution in solutions])
    residual = np.array([solution.residual for solution in solutions])
    if sample.se == "classical":
        errors = residual @ design.triangle.T / np.sqrt(df)[:, None]
        spread = influence @ design.triangle.T
        return np.asarray((errors @ errors.T) * (spread @ spread.T))

    if sample.se == "HC1":
        groups = sample.cluster_count or sample.n  # unclustered, each row is its own cluster
        residual *= np.sqrt(groups / (groups - 1) * (sample.n - 1) / df)[:, None]
    products = np.zeros((len(influence), len(influence)))
    sums = np.zeros((len(influence), sample.cluster_count or 0))
    for rows, block in design.blocks():
        errors = residual @ block
        if sample.se != "HC1":
            free = 1 - design.group_leverage(rows)
            free = free - np.array([np.square(s.basis @ block).sum(0) for s in solutions])
            # A row with leverage 1 is fitted exactly, and says nothing about the noise.
            free[free < _FULL_LEVERAGE] = np.inf
            errors /= free if sample.se == "HC3" else np.sqrt(free)
        scores = influence @ block
        scores *= errors
        if clusters is None:
            products += scores @ scores.T
        else:
            labels = clusters.values[rows].astype(np.intp)
            for total, score in zip(sums, scores, strict=True):
                np.add.at(total, labels, score)
    return products if clusters is None else sums @ sums.T
