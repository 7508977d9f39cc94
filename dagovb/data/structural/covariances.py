"""The covariances of some columns, net of the background, and their sampling error."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from dagovb.data.ols.regression import Specification, regress_all
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.rounding import Rounding
from dagovb.data.sample.variables import Variable
from dagovb.errors import DagovbError
from dagovb.model.problem import upper_triangle
from dagovb.model.solver import Floats
from dagovb.render.phrases import listing

_BLOCK_ROWS = 2048
_COLLINEAR = 1e-9


@dataclass(frozen=True, eq=False)
class Covariances:
    """A `matrix` of correlations, with the `sds`, both within the background.

    `kept` is the share of each column's variance that the background leaves, and `df` the rows less
    the coefficients that it uses up. Of those, `nested` are effects within clusters. `rows` are in
    standard deviations, so that their weighted mean products are the `matrix`. A published table
    also has `rounding`.
    """

    names: tuple[str, ...]
    matrix: Floats
    sds: Floats
    kept: Floats
    df: int
    sample: Sample
    rows: tuple[Floats, ...]
    nested: int
    rounding: Rounding | None = None

    @classmethod
    def of_sample(
        cls, sample: Sample, columns: Mapping[str, Variable], background: Sequence[str]
    ) -> "Covariances":
        names, n, weights = tuple(columns), sample.observations, sample.row_weights
        wanted = (Specification(column, None, background) for column in columns.values())
        fits = regress_all(sample, wanted) if background else []
        df, nested = (fits[0].df_resid, fits[0].solution.nested) if fits else (n - 1, 0)
        if df <= len(names):
            raise DagovbError(f"{n:,} rows are too few for {len(names)} columns. Add rows.")
        rows = np.empty((len(columns), sample.n))
        for place, column in enumerate(columns.values()):
            rows[place] = fits[place].residuals() if fits else sample.centred(column)
        products = (rows if weights is None else rows * weights) @ rows.T
        squares = products.diagonal()
        before = np.array([fit.total_squares for fit in fits]) if fits else squares
        if flat := list(compress(names, squares <= _COLLINEAR * before)):
            raise DagovbError(
                f"Nothing varies in {listing(map(repr, flat))}, once any background is held fixed. "
                "Take it out of the graph, or drop the background that determines it."
            )
        sds = np.sqrt(squares / sample.n)
        rows /= sds[:, None]
        correlations = products / sample.n / np.outer(sds, sds)
        _refuse_collinear(names, correlations)
        # A background of many levels takes noise out too. Below 1 in 100 that is only rounding.
        lost_df = (n - 1) / df if n - 1 - df > n / 100 else 1
        kept = np.minimum(squares / before * lost_df, 1)
        return cls(names, correlations, sds * lost_df**0.5, kept, df, sample, tuple(rows), nested)

    def with_rounding(self, rounding: Rounding, made_up: Floats) -> "Covariances":
        """The `made_up` rows have a table's columns, of which ours are combinations."""
        scale = np.sqrt(rounding.table.diagonal())
        weights = np.linalg.lstsq(made_up / scale, np.transpose(self.rows), None)[0].T / scale
        return replace(self, rounding=rounding.combined(weights))

    @property
    def n(self) -> int:
        return self.sample.observations

    @property
    def is_normal(self) -> bool:
        """Whether sampling errors are those of normal variables, as a table's must be."""
        return self.sample.se == "classical"

    def of(self, names: Sequence[str]) -> "Covariances":
        """Those of some of the columns."""
        at = [self.names.index(name) for name in names]
        rows = tuple(self.rows[place] for place in at)
        matrix, sds, kept = self.matrix[np.ix_(at, at)], self.sds[at], self.kept[at]
        rounding = self.rounding and self.rounding.combined(np.eye(len(self.names))[at])
        some = replace(self, names=tuple(names), matrix=matrix, sds=sds, kept=kept, rows=rows)
        return replace(some, rounding=rounding)

    @cached_property
    def spread(self) -> Floats:
        """The sampling covariance of the whitened misfits that `Observed` gives.

        With S = LLᵀ the sample's matrix and z = L⁻¹ × a row, those are the means of zᵢzⱼ for i < j,
        and of (zᵢ² − 1)/√2. For normal rows each has a variance of 1/n, and they are uncorrelated.
        """
        rounded = self._rounding_errors(self.matrix)
        return self._moments[:-1, :-1] + rounded @ rounded.T

    def spread_around(self, fitted: Floats, directions: Floats) -> Floats:
        """The sampling covariance of some combinations of the misfits, if `fitted` is the truth.

        Whiten by the fitted matrix instead, w = Cz. A combination of its misfits is then the mean
        of ½(wᵀFw − tr F), for a symmetric F that holds the combination's weights. With G = CᵀFC,
        that is ½(zᵀGz − tr G) + ½(tr G − tr F): a combination of the sample's own products, and a
        constant. So `_moments` gives its second moments, with no further pass over the rows.

        As in a score test, the constant is not subtracted. With few clusters or rare values, that
        keeps a chance misfit from coming with too small a variance.
        """
        if self.is_normal:
            rounded = directions.T @ self._rounding_errors(fitted)
            return directions.T @ directions / self.df + rounded @ rounded.T
        first, second, scale = upper_triangle(len(self.names))
        halves = np.zeros((directions.shape[1], *fitted.shape))
        halves[:, first, second] = directions.T * scale
        in_fitted = halves + halves.transpose(0, 2, 1)  # F, for each combination
        change = np.linalg.solve(np.linalg.cholesky(fitted), np.linalg.cholesky(self.matrix))  # C
        in_sample = change.T @ in_fitted @ change  # G
        on_products = (in_sample[:, first, second] * scale).T
        on_constant = (in_sample - in_fitted).trace(axis1=1, axis2=2) / 2
        loadings = np.vstack([on_products, on_constant])
        return np.asarray(loadings.T @ self._moments @ loadings)

    def _rounding_errors(self, metric: Floats) -> Floats:
        """The part of each source of rounding in the misfits, which are whitened by `metric`."""
        first, second, scale = upper_triangle(len(self.names))
        if self.rounding is None:
            return np.zeros((len(scale), 0))
        whitener = np.linalg.inv(np.linalg.cholesky(metric))
        return self.rounding.errors(whitener[first] * scale[:, None], whitener[second])

    @cached_property
    def _moments(self) -> Floats:
        """The second moments of the means in `spread`, and of a constant, in one pass."""
        first, second = np.triu_indices(len(self.names))
        sample, squares, width = self.sample, np.flatnonzero(first == second), len(first) + 1
        if self.is_normal:
            return np.eye(width) / self.df
        whitener = np.linalg.inv(np.linalg.cholesky(self.matrix))

        def blocks() -> Iterator[tuple[slice, Floats]]:
            for part, block in _in_blocks(self.rows):
                white = whitener @ block
                scores = np.ones((width, white.shape[1]))
                for i, start in enumerate(squares):  # a row of the triangle, with nothing copied
                    np.multiply(white[i], white[i:], out=scores[start : start + len(white) - i])
                scores[squares] = (white**2 - 1) * 0.5**0.5
                if sample.row_weights is not None:
                    scores *= sample.row_weights[part]
                yield part, scores

        products = sample.score_products(width, blocks())
        return products.covariance() / self.n / (self.df + self.nested)

    def regression(self, outcome: str, causes: Sequence[str]) -> tuple[Floats, float]:
        """In standard deviations: the slopes, and the variance of the residuals."""
        y, *xs = map(self.names.index, [outcome, *causes])
        slopes = np.linalg.solve(self.matrix[np.ix_(xs, xs)], self.matrix[xs, y])
        return slopes.astype(float), 1 - float(slopes @ self.matrix[xs, y])

    def errors(self, outcome: str, causes: Sequence[str]) -> Floats:
        """The standard errors of those slopes."""
        y, *xs = map(self.names.index, [outcome, *causes])
        inverse, df = np.linalg.inv(self.matrix[np.ix_(xs, xs)]), self.df - len(xs)
        (slopes, noise), sample = self.regression(outcome, causes), self.sample
        if self.is_normal:
            variances = inverse.diagonal() * noise / df
            if self.rounding:  # a slope moves by the covariance of (S⁻¹x)ᵢ with the residual
                columns = np.eye(len(self.names))
                residual = columns[[y]] - slopes @ columns[xs]
                variances += (self.rounding.errors(inverse @ columns[xs], residual) ** 2).sum(
                    axis=1
                )
            return np.asarray(np.sqrt(variances))
        rows, weights = [self.rows[place] for place in (*xs, y)], sample.row_weights

        def blocks() -> Iterator[tuple[slice, Floats]]:
            for part, block in _in_blocks(rows):
                residuals = block[-1] - slopes @ block[:-1]
                residuals *= 1 if weights is None else weights[part]
                yield part, inverse @ block[:-1] * residuals

        variances = sample.score_products(len(xs), blocks()).variances()
        return np.asarray(
            np.sqrt(variances) * sample.small_sample_factor(df + self.nested) / self.n
        )

    def effective_groups(self, name: str | None) -> float:
        """How many rows or clusters of equal influence a slope on this column is worth."""
        sample = self.sample
        if self.is_normal:
            return self.df + 1
        squares = np.ones(self.n) if name is None else self.rows[self.names.index(name)] ** 2
        if sample.row_weights is not None:
            squares = squares * sample.row_weights
        ways: list[Floats] = [
            np.bincount(way.values, squares).astype(float) for way in sample.clusters
        ]
        return min(float(sums.sum() ** 2 / (sums @ sums)) for sums in ways or [squares])


def _refuse_collinear(names: Sequence[str], correlations: Floats) -> None:
    sizes, axes = np.linalg.eigh(correlations)
    if sizes[0] < _COLLINEAR:
        involved = listing(map(repr, compress(names, abs(axes[:, 0]) > 1e-3)))
        raise DagovbError(f"{involved} are exactly collinear. Check them, or leave one out.")


def _in_blocks(columns: Sequence[Floats]) -> Iterator[tuple[slice, Floats]]:
    for start in range(0, len(columns[0]), _BLOCK_ROWS):
        part = slice(start, start + _BLOCK_ROWS)
        yield part, np.array([column[part] for column in columns])
