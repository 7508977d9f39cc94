"""The columns of several regressions, reduced to one small triangle that solves them all.

The intercept, or the dummies of the large categoricals, are absorbed: each column is taken as its
distance from the mean of its group, or from its fit on several sets of fixed effects. The rows are
visited in blocks, so no design matrix is built.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from dagovb import limits
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.variables import Variable, weighted_mean

_BLOCK_CELLS = 2**17  # small enough to stay in the processor's cache
_KEPT_CELLS = 2**20  # a design no larger is built once, and kept
_WELL_CONDITIONED = 1e-6  # cross-products still keep ten digits at this eigenvalue
_NEGLIGIBLE = 1e-10
_MOST_DUMMIES = 20
_FEW_DUMMIES = 2
_NEED_LEVERAGE = ("HC2", "HC3")

Absorbed = tuple[Variable, ...]
"""The categoricals that get no dummies, the largest first."""


class Design:
    """`triangle` has the same cross-products as the variables' centred and weighted columns.

    The levels of the first absorbed variable are the groups, and `means` has each column's
    intercept in each of them. `effects` has its coefficients on the levels of any further ones.
    """

    def __init__(self, sample: Sample, variables: Iterable[Variable], absorbed: Absorbed) -> None:
        self.sample, self.absorbed = sample, absorbed
        self.spans: dict[Variable, range] = {}
        self.width = 0
        for variable in dict.fromkeys(variables):
            if variable not in absorbed:
                self.spans[variable] = range(self.width, self.width + variable.width)
                self.width += variable.width
        limits.refuse_above(
            limits.REGRESSION_COLUMNS,
            self.width,
            "columns in one regression",
            self._cure(max(self.spans, key=lambda variable: variable.width)),
        )
        self.owners = [variable for variable, span in self.spans.items() for _ in span]
        self.names = [name for variable in self.spans for name in variable.columns]
        self.weights = sample.row_weights
        self._groups = absorbed[0].values if absorbed else None
        self.group_weights: Array = (
            np.bincount(absorbed[0].values, self.weights) if absorbed else np.array([sample.n])
        )
        self.means = np.vstack([self._group_means(variable) for variable in self.spans])
        overall = self.means @ self.group_weights / sample.n
        between = (self.means - overall[:, None]) ** 2 @ self.group_weights
        self.has_plenty: dict[tuple[int, ...], bool] = {}
        """For a regression on these columns, whether many units share its leverage, once known."""
        self.effects: dict[Variable, Array] = {}
        self.kept_levels = {v: np.full(v.width, v is absorbed[0]) for v in absorbed}
        """For each dummy of an absorbed variable, whether it is independent of those before it."""
        if further := _not_coarser(absorbed)[1:]:
            between += self._absorb(further)

        products = sum((block @ block.T for _, block in self.blocks()), np.zeros((1, 1)))
        self.total_squares: Array = products.diagonal() + between
        size = np.sqrt(self.total_squares + sample.n * overall**2)
        rounding = 2 * size * [variable.precision for variable in self.owners]
        self.noise: Array = rounding + _NEGLIGIBLE * np.sqrt(self.total_squares)
        """For each column, the length below which a residual is only rounding error."""

        scale = np.sqrt(self.total_squares) + 1e6 * rounding
        scale[scale == 0] = 1
        scaled = products / np.outer(scale, scale)
        self.well_conditioned = np.linalg.eigvalsh(scaled)[0] > _WELL_CONDITIONED
        self.triangle: Array = (
            np.linalg.cholesky(scaled).T * scale if self.well_conditioned else self._by_reflection()
        )

    @cached_property
    def nested(self) -> set[Variable]:
        """The categoricals that are nested in the clusters."""
        return {v for v in (*self.absorbed, *self.spans) if self.sample.is_nested(v)}

    @property
    def level_effects(self) -> dict[Variable, Array]:
        """For each absorbed variable that is not wholly redundant, an array of columns × levels."""
        return {self.absorbed[0]: self.means, **self.effects} if self.absorbed else {}

    def absorbed_rank(self, variables: Iterable[Variable]) -> int:
        """How many coefficients these have, of those that are absorbed."""
        return sum(int(self.kept_levels[v].sum()) for v in variables if v in self.absorbed)

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """Some rows at a time, as columns × rows. Each block may overwrite the one before."""
        if self.width * self.sample.n <= _KEPT_CELLS:
            return iter(self._whole)
        return self._blocks(max(_BLOCK_CELLS // self.width, 2048))

    @cached_property
    def _whole(self) -> list[tuple[slice, Array]]:
        return list(self._blocks(self.sample.n))

    def _blocks(self, step: int) -> Iterator[tuple[slice, Array]]:
        buffer = np.empty((self.width, min(step, self.sample.n)))
        for start in range(0, self.sample.n, step):
            rows = slice(start, min(start + step, self.sample.n))
            block = buffer[:, : rows.stop - start]
            means = self.means if self._groups is None else self.means.take(self._groups[rows], 1)
            for variable, span in self.spans.items():
                own = slice(span.start, span.stop)
                np.subtract(variable.expanded(rows), means[own], out=block[own])
            for factor, effects in self.effects.items():
                block -= effects.take(factor.values[rows], 1)
            if self.weights is not None:
                block *= np.sqrt(self.weights[rows])
            yield rows, block

    def combine(self, loadings: Array) -> Array:
        """For each row, these linear combinations of the centred columns, without the weight."""
        combined = np.empty((*loadings.shape[:-1], self.sample.n))
        for rows, block in self.blocks():
            combined[..., rows] = loadings @ block
        return combined if self.weights is None else combined / np.sqrt(self.weights)

    def group_leverage(self, rows: slice) -> Array:
        """The part of each row's leverage that comes from its group's mean."""
        totals = self.group_weights[[0] if self._groups is None else self._groups[rows]]
        share: Array = (1 if self.weights is None else self.weights[rows]) / totals
        return share

    def _group_means(self, variable: Variable) -> Array:
        """An array of the variable's columns × the groups."""
        groups = len(self.group_weights)
        if variable.levels is not None:
            size = len(variable.levels) * groups
            cure = self._cure(variable)
            limits.refuse_above(limits.CELLS_IN_MEMORY // 10, size, "pairs of levels", cure)
            pairs = variable.values.astype(np.intp) * groups
            pairs += 0 if self._groups is None else self._groups
            sums = np.bincount(pairs, self.weights, size).reshape(-1, groups)[1:]
            return np.asarray(sums / self.group_weights)
        return np.atleast_2d(weighted_mean(variable.precise, self.weights, self._groups))

    def _absorb(self, further: list[Variable]) -> Array:
        """Find the `effects`, and give each column's sum of squares that they explain."""
        from dagovb.data.ols.effects import FurtherEffects  # scipy.sparse is slow to import

        first = self.absorbed[0]
        solver = FurtherEffects(first, further, self.weights, self.group_weights)
        columns = (dummy for variable in self.spans for dummy in variable.dummies())
        fits = (
            solver.fit(column.precise - means.take(first.values))
            for column, means in zip(columns, self.means, strict=True)
        )
        effects, shifts, explained = map(np.array, zip(*fits, strict=True))
        self.means -= shifts
        for factor, span in solver.spans.items():
            self.effects[factor] = effects[:, span].copy()
            self.kept_levels[factor] = solver.kept[span][1:]
        return explained

    def _cure(self, variable: Variable) -> str:
        """What to do if there is no room for the variable's dummies."""
        if self.sample.se in _NEED_LEVERAGE and variable.width > _MOST_DUMMIES and self.absorbed:
            return (
                f"{self.sample.se} errors need the dummies of {variable.name!r} written out, since "
                f"{self.absorbed[0].name!r} is absorbed. Use se='HC1' or cluster=, which do not."
            )
        return f"Merge some levels of {variable.name!r}, or drop it."

    def _by_reflection(self) -> Array:
        """Householder's QR: slower than cross-products, but it loses half as many digits."""
        triangle = np.zeros((self.width, self.width))
        for _, block in self.blocks():
            triangle = triangular(np.hstack([triangle.T, block]).T)
        return triangle


def to_absorb(sample: Sample, controls: Iterable[Variable]) -> Absorbed:
    """The categoricals with many levels. Leverages can be found with only one of them absorbed."""
    factors = sorted((v for v in controls if v.width > _FEW_DUMMIES), key=lambda v: -v.width)
    large = tuple(variable for variable in factors if variable.width > _MOST_DUMMIES)
    if len(large) < 2 or sample.se in _NEED_LEVERAGE:
        return large[:1]
    return tuple(factors)  # each dummy of a small one would cost a solution of its own


def _not_coarser(absorbed: Absorbed) -> list[Variable]:
    """Without those that a larger one determines, as towns determine counties."""
    return [v for i, v in enumerate(absorbed) if not any(u.is_within(v) for u in absorbed[:i])]


def triangular(matrix: Array) -> Array:
    """The R of a QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))
