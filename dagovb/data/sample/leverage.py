"""Intervals that cover where a few rows or clusters carry the estimate.

A fit bends towards a unit of high leverage, so its residual understates its noise, and a variance
that rests on few units is itself noisy. The jackknife corrects the first. Bell and McCaffrey (2002)
correct the second, by the degrees of freedom of a χ² that has the first two moments of the variance
estimate. As in Hansen (2024), the jackknife is rescaled to be unbiased in the model that gives
those moments. That model has equal variances and, after Imbens and Kolesár (2016), a random effect
for each cluster.

Let Q hold orthonormal regressors, the last being the treatment's residual, which c picks out. For
a unit g with noise εg, let Hg = QgᵀQg and ug = Qgᵀεg. Leaving the unit out moves the estimate by

    dg = vgᵀ(ug − Hg Σu),  where vg = (I − Hg)⁻¹c.

With Wg the covariance of ug and W their sum, the covariance of dg and dh is

    [g = h] vgᵀWg vg − pgᵀbh − bgᵀph + bgᵀW bh,  where pg = Wg vg and bg = Hg vg.

That is a diagonal matrix and one of low rank, so its traces cost one pass over the units.
"""

import math
from typing import NamedTuple

import numpy as np

from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample

_PLENTY = 200  # units of equal influence, with which the correction is about 1%


class Correction(NamedTuple):
    """The HC1 or clustered standard error is multiplied by `factor`, and has these `df`."""

    factor: float
    df: float


def are_plenty(sample: Sample, regressor: Array, weights: Array | None) -> bool:
    """Whether the regressor's variation, and the weight, are spread over many units."""
    weight = np.ones(sample.n) if weights is None else weights
    for influence in (regressor * weight) ** 2, weight:
        for units in _ways(sample):
            sums: Array = influence if units is None else np.bincount(units, influence)
            if sums.sum() ** 2 < _PLENTY * (sums @ sums):
                return False
    return True


def corrections(
    sample: Sample, regressors: list[Array], residuals: Array, weights: Array | None
) -> list[Correction]:
    """For the last regressor's coefficient: one for the rows, or for each way of clustering."""
    root = np.ones(sample.n) if weights is None else np.sqrt(weights)
    columns = np.linalg.qr(np.column_stack(regressors) * root[:, None])[0]
    return [_correction(columns, root, residuals, units) for units in _ways(sample)]


def _ways(sample: Sample) -> list[Array | None]:
    """Each row's cluster, for each way of clustering. With None, each row is a unit."""
    return [way.values for way in sample.clusters] if sample.clusters else [None]


def _correction(columns: Array, root: Array, residuals: Array, units: Array | None) -> Correction:
    def by_unit(values: Array) -> Array:
        if units is None:
            return values
        sums = [np.bincount(units, column) for column in values.reshape(len(units), -1).T]
        return np.column_stack(sums).reshape(-1, *values.shape[1:])

    weighted = columns * root[:, None]
    leverages, scores = by_unit(_outer(columns)), by_unit(weighted * residuals[:, None])
    shared = 0.0 if units is None else _correlation_within(units, residuals)
    noises = (1 - shared) * by_unit(_outer(weighted)) + shared * _outer(by_unit(weighted))  # Wg
    inflations = _inverses(leverages)[:, -1]  # vg
    jackknife = float(((inflations * scores).sum(axis=1) ** 2).sum())

    total, identity = noises.sum(axis=0), np.eye(columns.shape[1])
    own, bent = (np.einsum("gij,gj->gi", matrices, inflations) for matrices in (noises, leverages))
    diagonal, sides = (own * inflations).sum(axis=1), np.hstack([own, bent])
    middle = np.block([[0 * identity, -identity], [-identity, total]])
    low_rank = middle @ (sides.T @ sides)
    trace = diagonal.sum() + low_rank.trace()
    mixed = diagonal @ (sides @ middle * sides).sum(axis=1)
    trace_of_square = diagonal @ diagonal + 2 * mixed + (low_rank @ low_rank).trace()

    usual = float(scores[:, -1] @ scores[:, -1]) * len(scores) / (len(scores) - 1)
    if min(usual, trace, trace_of_square) <= 0:
        return Correction(1.0, math.inf)
    unbiased = jackknife * total[-1, -1] / trace
    return Correction(math.sqrt(unbiased / usual), max(float(trace**2 / trace_of_square), 1.0))


def _outer(rows: Array) -> Array:
    return np.asarray(rows[:, :, None] * rows[:, None, :])


def _inverses(leverages: Array) -> Array:
    """Of I − Hg. A direction that one unit alone determines has no residual, and is left out."""
    rest = np.eye(leverages.shape[1]) - leverages
    is_large = leverages.trace(axis1=1, axis2=2) > 0.5
    sizes, axes = np.linalg.eigh(rest[is_large])
    rest[~is_large] = np.linalg.inv(rest[~is_large])
    rest[is_large] = axes / np.where(sizes > 1e-6, sizes, np.inf)[:, None] @ axes.transpose(0, 2, 1)
    return np.asarray(rest)


def _correlation_within(units: Array, residuals: Array) -> float:
    """Clusters count alike, since a large one's residuals understate its own effect."""
    sizes, sums, squares = (
        np.bincount(units, values) for values in (None, residuals, residuals**2)
    )
    several = sizes > 1
    if not (several.any() and squares[several].any()):
        return 0.0
    products = (sums**2 - squares)[several] / (sizes * (sizes - 1))[several]
    return float(np.clip(products.mean() / (squares / sizes)[several].mean(), 0, 1))
