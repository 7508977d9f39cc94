"""What a regression gives in the population of a numeric model.

Decimal arithmetic, with as many digits as the model needs: in a deep graph the variances can span
hundreds of orders of magnitude, and floats would get even the sign wrong.
"""

import math
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, localcontext
from functools import lru_cache

from dagovb.graph.dag import DAG
from dagovb.graph.structure import Structure
from dagovb.model import binary
from dagovb.model.estimand import Estimand

_ZERO = Decimal(0)
_MOST_DIGITS = 20_000


def digits(count: int) -> Context:
    return Context(prec=count, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])


@dataclass(frozen=True)
class LinearModel:
    """A linear model: coefficients by child and parent, and noise sds. Causes come first.

    A column that is listed under `reliability` has the noise that gives it that reliability.
    """

    weights: Mapping[str, Mapping[str, float]]
    noise_sd: Mapping[str, float]
    intercepts: Mapping[str, float] = field(default_factory=dict)
    reliability: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, dag: DAG, nodes: Iterable[str], graph: Structure | None = None) -> "LinearModel":
        """The numbers of a fully numeric DAG, for an ancestral set of `nodes` in causal order."""
        graph = graph or dag.structure
        parents = graph.parents
        weights = {v: {u: weight.low for u, weight in parents[v].items()} for v in nodes}
        noise_sd = {node: dag.noise_sd(node) or 1.0 for node in weights}
        intercepts = {node: dag.attributes_of(node).get("intercept", 0.0) for node in weights}
        stated = {c: dag.reliability(v)[0] for v, c in graph.columns.items() if c in weights}
        return cls(weights, noise_sd, intercepts, stated)

    def with_column_noise(self) -> "LinearModel":
        """The same model in floats, with each column's noise sd in place of its reliability."""
        with localcontext(digits(60)):
            sds = {column: math.sqrt(self._noise_variance(column)) for column in self.reliability}
        return replace(self, noise_sd={**self.noise_sd, **sds}, reliability={})

    def with_reliabilities(self, graph: Structure) -> "LinearModel":
        """Nearly the same model, with a round reliability in place of each column's noise."""
        found = {}
        for column in self.weights.keys() & graph.columns.values():
            signal = self.explained_variance(column)
            share = signal / (signal + self.noise_sd[column] ** 2)
            found[column] = float(f"{share:.3g}") if share < 0.99 else min(1 - 1e-12, share)
        return replace(self, reliability=found)

    def means(self, shares: Mapping[str, float]) -> dict[str, float]:
        """For each node, the mean of its intercept and weighted parents.

        That is its own mean, unless it is binary. The children of a binary node see its share of
        1s instead, if that is among the `shares`.
        """
        means: dict[str, float] = {}
        for node, parents in self.weights.items():
            inherited = sum(
                weight * shares.get(u, means[u]) for u, weight in sorted(parents.items())
            )
            means[node] = self.intercepts.get(node, 0.0) + inherited
        return means

    def linearised(self, dag: DAG) -> "LinearModel | None":
        """The linear model with the second moments that the DAG's binary nodes give this one.

        That is exact for one binary node. None if such a node hardly ever varies.
        """
        binary_nodes = [node for node in self.weights if node in dag.binary]
        if not binary_nodes:
            return self
        weights, noise_sd, shares = dict(self.weights), dict(self.noise_sd), dict[str, float]()
        for node in binary_nodes:
            mean = self.means(shares)[node]
            variance = LinearModel(weights, noise_sd).explained_variance(node)
            response = binary.response(dag, node, mean, variance, noise_sd[node])
            if response is None:
                return None
            weights[node] = {u: weight * response.slope for u, weight in weights[node].items()}
            noise_sd[node] = math.sqrt(response.noise_variance(selected=node in dag.selected))
            shares[node] = response.share
        return LinearModel(weights, noise_sd, reliability=self.reliability)

    def explained_variance(self, node: str) -> float:
        """The variance of the weighted sum of a node's parents."""
        with localcontext(digits(60)):
            return float(self._explained(node))

    def _explained(self, node: str) -> Decimal:
        loadings = self._loadings([node], cut=())
        shares = (_exact(self.noise_sd[v]) * on[0] for v, on in loadings.items() if v != node)
        return sum((share**2 for share in shares), _ZERO)

    def _noise_variance(self, node: str) -> Decimal:
        if node in self.reliability:
            return self._explained(node) * (1 / _exact(self.reliability[node]) - 1)
        return _exact(self.noise_sd[node]) ** 2

    def effect(self, estimand: Estimand) -> Decimal:
        """The regression's target."""
        if estimand.y in estimand.held:
            return _ZERO
        return self._loadings([estimand.y], cut=estimand.held).get(estimand.x, [_ZERO])[0]

    def coefficient(self, estimand: Estimand) -> Decimal:
        *_, row, _ = self._swept(estimand)
        return row.get(len(estimand.given) + 1, _ZERO)

    def slopes(self, estimand: Estimand) -> dict[str, Decimal]:
        """The regression of x on the controls, with the arrows out of the controls cut."""
        rows, x = self._swept(estimand), len(estimand.given)
        slopes = {x: Decimal(-1), x + 1: _ZERO}
        for index in reversed(range(x)):
            slopes[index] = -sum((slopes[j] * entry for j, entry in rows[index].items()), _ZERO)
        return {node: slopes[index] for index, node in enumerate(sorted(estimand.given))}

    def _swept(self, estimand: Estimand) -> list[dict[int, Decimal]]:
        """Take the controls, x and y in turn. A row has the later ones' slopes on what is new."""
        targets = [*sorted(estimand.given), estimand.regressor, estimand.y]
        rows: list[dict[int, Decimal]] = [{} for _ in targets]
        # Cutting the arrows out of the controls leaves their span as it is, and keeps this sparse.
        for node, loadings in self._loadings(targets, cut=estimand.given).items():
            _add_outer(rows, loadings, self._noise_variance(node))
        for index, row in enumerate(rows[:-1]):
            variance = row.pop(index)
            _add_outer(rows, row, -1 / variance)
            rows[index] = {j: covariance / variance for j, covariance in row.items()}
        return rows

    def enclosure(
        self, estimand: Estimand, slopes: Mapping[str, Decimal]
    ) -> tuple[Decimal, Decimal]:
        """The bias and a bound on its error, from any guess at the `slopes`, in linear time.

        The guess gives a residual of x. Keep that residual's noises, but change those of the
        controls so that every control is 0. The true residual is no further from the result than
        the guess is. docs/background/proof.md derives the bound.
        """
        given, x, y = estimand.given, estimand.regressor, estimand.y
        with localcontext(digits(60)):
            variance = {node: self._noise_variance(node) for node in self.weights}
        edges = {
            node: [(u, _exact(weight)) for u, weight in parents.items() if u not in given]
            for node, parents in self.weights.items()
        }
        with localcontext(digits(MAX_PREC)):  # sums and products are then exact
            loading = dict.fromkeys(edges, _ZERO) | {z: -slope for z, slope in slopes.items()}
            loading[x] = Decimal(1)
            for node in reversed(edges):
                for parent, weight in edges[node] if loading[node] else ():
                    loading[parent] += weight * loading[node]
            value: dict[str, Decimal] = {}
            for node, parents in edges.items():
                value[node] = sum(
                    (b * value[u] for u, b in parents), variance[node] * loading[node]
                )
            excess = value[y] - self.effect(estimand) * value[x]
        with localcontext(digits(40)):
            sd: dict[str, Decimal] = {}
            for node, parents in edges.items():  # a variance v has a root of at most 1 + v
                sd[node] = sum((abs(b) * sd[u] for u, b in parents), 1 + variance[node])
            gap = sum(((+value[z]) ** 2 / variance[z] for z in given), _ZERO).sqrt()
            length = gap + sum((variance[v] * (+loading[v]) ** 2 for v in edges), _ZERO).sqrt()
            error = gap * (sd[y] + abs(value[y] / value[x]) * sd[x]) * (length / value[x]) ** 2
            bias = excess / value[x]
            return bias, 2 * error + abs(bias).scaleb(-30)  # ample for rounding to 40 digits

    def bias(self, estimand: Estimand) -> Decimal:
        return self.coefficient(estimand) - self.effect(estimand)

    def precisely(self, quantity: Callable[[], Decimal]) -> Decimal:
        """Evaluate with ever more digits, until rounding no longer shows. NaN if it always does."""
        count, more = self.digits_needed(), 20
        with localcontext(digits(count)):
            value = quantity()
        while count < _MOST_DIGITS:
            count += more
            with localcontext(digits(count)):
                coarse, value = value, quantity()
                if not (value.is_nan() or coarse.is_nan()):
                    if abs(value - coarse) <= abs(value).scaleb(-15):
                        return value
                    if more > 350 and abs(value) <= abs(coarse).scaleb(-more // 2):
                        return _ZERO  # it shrinks with the rounding error, so it is nothing else
            more = count
        return Decimal("NaN")

    def digits_needed(self) -> int:
        """Enough that the smallest noise is not lost beside the largest variance."""
        with localcontext(digits(5)):
            sds: dict[str, Decimal] = {}
            for node, parents in self.weights.items():
                inherited = (abs(Decimal(weight)) * sds[u] for u, weight in parents.items())
                sds[node] = sum(inherited, Decimal(self.noise_sd[node]))
            span = max(sds.values()).adjusted() - Decimal(min(self.noise_sd.values())).adjusted()
        return min(40 + 2 * span, _MOST_DIGITS)

    def _loadings(self, targets: list[str], cut: Container[str]) -> dict[str, dict[int, Decimal]]:
        """How much of each node's noise ends up in each target, by the target's index."""
        loadings = {target: {index: Decimal(1)} for index, target in enumerate(targets)}
        for node in reversed(list(self.weights)):
            for parent, weight in self.weights[node].items() if node in loadings else ():
                if parent not in cut:
                    inherited, factor = loadings.setdefault(parent, {}), _exact(weight)
                    for index, loading in loadings[node].items():
                        inherited[index] = inherited.get(index, _ZERO) + factor * loading
        return loadings


@lru_cache(1024)
def _exact(number: float) -> Decimal:
    """The number as it was typed, so that 0.1 × 3 cancels 0.3."""
    return Decimal(repr(number))


def _add_outer(upper: list[dict[int, Decimal]], vector: dict[int, Decimal], scale: Decimal) -> None:
    """Add scale × vector × vector to the upper triangle of a sparse matrix."""
    items = sorted(vector.items())
    for position, (i, first) in enumerate(items):
        row, scaled = upper[i], scale * first
        for j, second in items[position:]:
            row[j] = row.get(j, _ZERO) + scaled * second
