"""The columns of several regressions, reduced to one small triangle that solves them all.

The intercept, or the dummies of one large categorical, are absorbed: each column is taken as its
distance from the mean of its group. The rows are visited in blocks, so no design matrix is built.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from dagovb import limits
from dagovb.data.rows.cells import Array
from dagovb.data.rows.sample import Sample
from dagovb.data.rows.terms import Term

_BLOCK_CELLS = 2**16  # small enough to stay in the processor's cache
_WELL_CONDITIONED = 1e-6  # cross-products still keep ten digits at this eigenvalue
_NEGLIGIBLE = 1e-10
_MOST_DUMMIES = 20


class Design:
    """`triangle` has the same cross-products as the centred and weighted columns of `terms`."""

    def __init__(self, sample: Sample, terms: Iterable[Term], absorbed: Term | None) -> None:
        self.sample, self.absorbed = sample, absorbed
        self.spans: dict[Term, range] = {}
        self.width = 0
        for term in dict.fromkeys(terms):
            if term is not absorbed:
                self.spans[term] = range(self.width, self.width + term.width)
                self.width += term.width
        limits.refuse_above(
            limits.REGRESSION_COLUMNS,
            self.width,
            "columns in one regression",
            f"Merge some levels of {max(self.spans, key=lambda t: t.width).name!r}, or drop it.",
        )
        self.owners = [term for term, span in self.spans.items() for _ in span]
        self.names = [name for term in self.spans for name in term.columns]
        self.weights = sample.weights.values if sample.weights else None
        self.group_weights: Array = (
            np.bincount(absorbed.values, self.weights) if absorbed else np.array([sample.n])
        )
        self.means = np.vstack([self._group_means(term) for term in self.spans])

        products = sum((block @ block.T for _, block in self.blocks()), np.zeros((1, 1)))
        overall = self.means @ self.group_weights / sample.n
        between = (self.means - overall[:, None]) ** 2 @ self.group_weights
        self.total_squares: Array = products.diagonal() + between
        size = np.sqrt(self.total_squares + sample.n * overall**2)
        rounding = 2 * size * [term.precision for term in self.owners]
        self.noise: Array = rounding + _NEGLIGIBLE * np.sqrt(self.total_squares)
        """For each column, the length below which a residual is only rounding error."""

        scale = np.sqrt(self.total_squares) + 1e6 * rounding
        scale[scale == 0] = 1
        scaled = products / np.outer(scale, scale)
        self.well_conditioned = np.linalg.eigvalsh(scaled)[0] > _WELL_CONDITIONED
        self.triangle: Array = (
            np.linalg.cholesky(scaled).T * scale if self.well_conditioned else self._by_reflection()
        )

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """Some rows at a time, as columns × rows. Each block overwrites the one before."""
        step = max(_BLOCK_CELLS // self.width, 2048)
        buffer = np.empty((self.width, min(step, self.sample.n)))
        for start in range(0, self.sample.n, step):
            rows = slice(start, min(start + step, self.sample.n))
            block = buffer[:, : rows.stop - start]
            means = self.means.take(self.absorbed.values[rows], 1) if self.absorbed else self.means
            for term, span in self.spans.items():
                own = slice(span.start, span.stop)
                np.subtract(term.expanded(rows), means[own], out=block[own])
            if self.weights is not None:
                block *= np.sqrt(self.weights[rows])
            yield rows, block

    def combine(self, loadings: Array) -> Array:
        """For each row, this linear combination of the centred columns, without the weight."""
        combined = np.empty(self.sample.n)
        for rows, block in self.blocks():
            combined[rows] = loadings @ block
        return combined if self.weights is None else combined / np.sqrt(self.weights)

    def group_leverage(self, rows: slice) -> Array:
        """The part of each row's leverage that comes from its group's mean."""
        totals = self.group_weights[self.absorbed.values[rows] if self.absorbed else [0]]
        share: Array = (1 if self.weights is None else self.weights[rows]) / totals
        return share

    def _group_means(self, term: Term) -> Array:
        """An array of the term's columns × the groups."""
        groups = len(self.group_weights)
        if term.levels is not None:
            size = len(term.levels) * groups
            cure = f"Merge some levels of {term.name!r}, or drop it."
            limits.refuse_above(limits.CELLS_IN_MEMORY // 10, size, "pairs of levels", cure)
            pairs = term.values.astype(np.intp) * groups
            pairs += self.absorbed.values if self.absorbed else 0
            sums = np.bincount(pairs, self.weights, size).reshape(-1, groups)[1:]
            return np.asarray(sums / self.group_weights)
        if self.absorbed is None:
            return np.array([[self.sample.mean(term.values)]])
        # Summing distances from one value keeps the digits of a column with a large mean.
        shifted = np.subtract(term.values, term.values[0], dtype=float)
        if self.weights is not None:
            shifted *= self.weights
        sums = np.bincount(self.absorbed.values, shifted)
        return np.atleast_2d(float(term.values[0]) + sums / self.group_weights)

    def _by_reflection(self) -> Array:
        """Householder's QR: slower than cross-products, but it loses half as many digits."""
        triangle = np.zeros((self.width, self.width))
        for _, block in self.blocks():
            triangle = triangular(np.hstack([triangle.T, block]).T)
        return triangle


def to_absorb(controls: Iterable[Term]) -> Term | None:
    """The largest categorical, if it has many levels."""
    large = (term for term in controls if term.width > _MOST_DUMMIES)
    return max(large, key=lambda term: term.width, default=None)


def triangular(matrix: Array) -> Array:
    """The R of a QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))
