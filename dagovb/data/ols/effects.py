"""Further sets of fixed effects, besides the largest, which is removed by its group means.

With that set eliminated, the normal equations of the others are sparse: a Schur complement. On a
well connected panel, conjugate gradients solve them in a few steps. On a badly connected one, such
as a chain of firms linked by a few workers, they need thousands. But there the matrix has a cheap
sparse factorisation, which as a preconditioner brings the number back to a few.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from dagovb import limits
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.variables import Variable
from dagovb.errors import DagovbError
from dagovb.render.phrases import listing

_TOLERANCE = 1e-13
_QUICK_STEPS, _MOST_STEPS = 25, 20_000
_MOST_FILL = 50_000_000  # cells in a factorisation
_RIDGE = 1e-10
_MOST_DEPENDENCIES = 100

Preconditioner = Callable[[Array], Array]


class _Table(NamedTuple):
    """The weight that each level of one factor shares with each of another, and its transpose."""

    cells: Any
    turned: Any

    @classmethod
    def of(cls, down: Variable, across: Variable, weights: Array) -> "_Table":
        shape = down.width + 1, across.width + 1
        if shape[0] * shape[1] <= 2 * len(weights):
            pairs = down.values.astype(np.intp) * shape[1] + across.values
            cells = np.bincount(pairs, weights, shape[0] * shape[1]).reshape(shape)
        else:  # a cell for each row, since adding up the repeats costs more than a few steps do
            cells = sparse.coo_matrix((weights, (down.values, across.values)), shape)
        return cls(cells, cells.T)

    def merged(self) -> "_Table":
        cells = self.cells.tocsr() if sparse.issparse(self.cells) else self.cells
        return _Table(cells, cells.T)


class FurtherEffects:
    """The levels of the `factors` are numbered in one run, in which `spans` finds each factor's."""

    def __init__(
        self, first: Variable, factors: Sequence[Variable], weights: Array | None, totals: Array
    ) -> None:
        """`totals` has the weight of each level of the `first` factor."""
        self._first, self._weights, self._group_totals = first, weights, totals
        starts = np.cumsum([0, *(factor.width + 1 for factor in factors)]).tolist()
        self.spans = {f: slice(*ends) for f, ends in zip(factors, pairwise(starts), strict=True)}
        self._size = starts[-1]
        cells = np.ones(len(first.values)) if weights is None else weights
        self._totals = self._sums(cells)
        self._with_groups = {factor: _Table.of(first, factor, cells) for factor in factors}
        self._with_others = {pair: _Table.of(*pair, cells) for pair in combinations(factors, 2)}
        self._precondition: Preconditioner = lambda residual: residual / self._totals
        self._steps, self._fallbacks = _QUICK_STEPS, self._slower_methods()
        self._parts = self._connected_parts()

    @cached_property
    def kept(self) -> Array:
        """For each level, whether it has a coefficient of its own. The others have 0."""
        kept: Array = self._parts != np.arange(self._size)
        kept[list(self._dependencies)] = False
        return kept

    def fit(self, within: Array) -> tuple[Array, Array, float]:
        """Regress a column, given as distances from its group means, on the further effects.

        Gives the effects, the mean of theirs in each group, and the sum of squares explained.
        """
        weighted = within if self._weights is None else within * self._weights
        # What rounding left of the group means would give the equations no solution.
        left = np.bincount(self._first.values, weighted) / self._group_totals
        sums = self._sums(weighted) - np.concatenate(
            [t.turned @ left for t in self._with_groups.values()]
        )
        effects = self._normalised(
            self._solve(sums, np.sqrt(weighted @ within)), self._dependencies
        )
        return effects, self._group_means(effects) - left, float(effects @ sums)

    def _sums(self, values: Array) -> Array:
        return np.concatenate([np.bincount(factor.values, values) for factor in self.spans])

    def _group_means(self, effects: Array) -> Array:
        sums = sum(table.cells @ effects[self.spans[f]] for f, table in self._with_groups.items())
        return np.asarray(sums / self._group_totals)

    def _times(self, effects: Array) -> Array:
        """The matrix of the normal equations, times a vector."""
        spans, means, product = self.spans, self._group_means(effects), self._totals * effects
        for factor, table in self._with_groups.items():
            product[spans[factor]] -= table.turned @ means
        for (down, across), table in self._with_others.items():
            product[spans[down]] += table.cells @ effects[spans[across]]
            product[spans[across]] += table.turned @ effects[spans[down]]
        return np.asarray(product)

    def _solve(self, sums: Array, length: float) -> Array:
        """`length` is that of the column. A method that is too slow once is not tried again."""
        while (effects := self._conjugate_gradients(sums, length)) is None:
            if not (fallback := next(self._fallbacks, None)):
                names = listing(repr(factor.name) for factor in (self._first, *self.spans))
                raise DagovbError(
                    f"The fixed effects of {names} are too weakly connected to be estimated "
                    "accurately. Drop one of them, or merge some of their levels."
                )
            self._precondition, self._steps = fallback
        return effects

    def _conjugate_gradients(self, sums: Array, length: float) -> Array | None:
        """None if they do not converge."""
        effects, residual, direction = np.zeros(self._size), sums.copy(), np.zeros(self._size)
        before = 1.0
        for step in range(self._steps):
            # Large effects leave large rounding errors, which no step can remove.
            tolerance = _TOLERANCE * (length + np.sqrt(effects**2 @ self._totals) / 100)
            if residual @ (residual / self._totals) <= tolerance**2:
                if step >= _QUICK_STEPS:  # over many steps, `residual` can drift from the truth
                    residual = sums - self._times(effects)
                is_solved = residual @ (residual / self._totals) <= (1000 * tolerance) ** 2
                return effects if is_solved else None
            guess = self._precondition(residual)
            now = float(residual @ guess)
            direction = guess + now / before * direction
            change = self._times(direction)
            if not (curvature := direction @ change) > 0:
                break
            effects += now / curvature * direction
            residual -= now / curvature * change
            before = now
        return None

    def _slower_methods(self) -> Iterator[tuple[Preconditioner, int]]:
        """Preconditioners, each with the number of steps that it is worth."""
        self._with_groups = {key: table.merged() for key, table in self._with_groups.items()}
        self._with_others = {key: table.merged() for key, table in self._with_others.items()}
        table = sparse.hstack(
            [sparse.csr_matrix(t.cells) for t in self._with_groups.values()], "csr"
        )
        diagonal = self._totals - table.power(2).T @ (1 / self._group_totals)
        diagonal += 1e-3 * self._totals  # it is 0 for a firm that nobody enters or leaves
        reach = np.diff(table.indptr).astype(float)
        if min(reach @ reach, self._size**2) <= _MOST_FILL:
            explained = table.T @ sparse.diags(1 / self._group_totals) @ table
            matrix = (self._products() - explained).tocsr()
            order, widths = _narrow_order(matrix)
            if widths.sum() <= _MOST_FILL:
                # Go on without the factorisation for about as long as it would take.
                work = np.minimum(widths, widths.mean() * 10) @ widths
                steps = int(work / (8 * table.nnz + 100_000))
                yield (lambda residual: residual / diagonal), min(steps, _MOST_STEPS)
                solve = _factorised(matrix, order)
                # The ridge magnifies rounding errors that change no fit. The matrix removes those.
                yield (lambda residual: solve(self._times(solve(residual)))), 500
        yield (lambda residual: residual / diagonal), _MOST_STEPS

    def _products(self) -> Any:
        """The dummies' cross-products, with enough on the diagonal to leave nothing singular."""
        diagonal = self._totals * (1 + _RIDGE)
        blocks = {(f, f): sparse.diags(diagonal[span]) for f, span in self.spans.items()}
        for (down, across), table in self._with_others.items():
            blocks[down, across], blocks[across, down] = map(sparse.coo_matrix, table)
        return sparse.bmat([[blocks[down, across] for across in self.spans] for down in self.spans])

    def _connected_parts(self) -> Array:
        """For each level, the one that stands for its part: the base level, or else the last.

        Two levels of a factor are connected if one group has both. Adding a constant to the effects
        in one part changes no fitted value, since the groups' effects can take it back.
        """
        parts = np.empty(self._size, np.intp)
        groups = self._first.values.astype(np.intp)
        for factor, span in self.spans.items():
            own = _parts(groups, factor)
            chosen = np.zeros(own.max() + 1, np.intp)
            np.maximum.at(chosen, own, np.arange(len(own)))
            chosen[own[0]] = 0
            parts[span] = span.start + chosen[own]
        return parts

    @cached_property
    def _dependencies(self) -> dict[int, Array]:
        """Other changes in the effects that alter no fitted value, as with age, period and cohort.

        Solving for known effects gives them back, but for such a change. Each is keyed by the level
        that it makes redundant.
        """
        if len(self.spans) == 1:
            return {}
        if self._weights is not None:  # they change no rank, but very uneven ones would blur it
            counts = np.bincount(self._first.values)
            return FurtherEffects(self._first, list(self.spans), None, counts)._dependencies
        found: dict[int, Array] = {}
        draws = np.random.default_rng(0)
        while self._size <= limits.REGRESSION_COLUMNS or len(found) < _MOST_DEPENDENCIES:
            known = draws.standard_normal(self._size)
            solved = self._solve(self._times(known), np.sqrt(known**2 @ self._totals))
            change = self._normalised(known - solved, found)
            if (largest := np.abs(change).max()) < 1e-5:
                break
            level = int(np.flatnonzero(np.abs(change) > 0.9 * largest)[-1])
            found[level] = change / change[level]
        return found

    def _normalised(self, effects: Array, dependencies: dict[int, Array]) -> Array:
        """The effects with the same fit in which each base or redundant level has 0."""
        effects = effects - effects[self._parts]
        for level, change in dependencies.items():
            effects -= effects[level] * change
        return effects


def _parts(groups: Array, factor: Variable) -> Array:
    """For each level of the factor, a number for the connected part that it is in."""
    count = factor.width + 1
    parts = np.arange(count)
    one_level = np.empty(groups.max() + 1, factor.values.dtype)
    one_level[groups] = factor.values
    here, there = factor.values, one_level.take(groups)
    while count > 1 and len(moves := np.flatnonzero(here != there)):
        some = moves[:: len(moves) // (8 * count) + 1]  # a few of them join most of the parts
        links = np.ones(len(some), bool), (here[some], there[some])
        count, merged = csgraph.connected_components(sparse.csr_matrix(links, (count,) * 2), False)
        parts, here, there = merged[parts], merged.take(here), merged.take(there)
    return parts


def _narrow_order(matrix: Any) -> tuple[Array, Array]:
    """An order of the rows that keeps the matrix's factor small, and the width of each row of that.

    Levels that meet very many others, as years do, come last.
    """
    size = matrix.shape[0]
    is_hub = np.diff(matrix.indptr) > 10 * np.sqrt(size)
    order = np.flatnonzero(~is_hub)
    if len(order):
        order = order[csgraph.reverse_cuthill_mckee(matrix[order][:, order], symmetric_mode=True)]
    order = np.concatenate([order, np.flatnonzero(is_hub)])
    ordered = matrix[order][:, order]
    first = np.minimum.reduceat(ordered.indices, ordered.indptr[:-1])
    return order, np.arange(size, dtype=float) - first


def _factorised(matrix: Any, order: Array) -> Preconditioner:
    """The solver of a positive definite matrix, which needs no pivoting."""
    factors = splu(matrix[order][:, order].tocsc(), "NATURAL", 0, options={"SymmetricMode": True})
    back = np.argsort(order)
    return lambda vector: factors.solve(vector[order])[back]
