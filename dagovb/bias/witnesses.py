"""Two numeric models with the stated signs and biases of opposite sign: the proof of "ambiguous".

Terms of both signs are not proof enough, since now and then one always outweighs the other.
"""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal, localcontext
from itertools import chain, islice

import numpy as np

from dagovb.bias.exact import DominantPart
from dagovb.graph.dag import DAG
from dagovb.graph.weight import DOWN, UP
from dagovb.model.batch import Batch
from dagovb.model.estimand import Estimand
from dagovb.model.linear import LinearModel, digits
from dagovb.model.solver import Floats

_PLAIN_DRAWS = 200
_DOMINANCE_RATIOS = np.repeat([10.0, 100.0, 1_000.0, 10_000.0], 10)
_CANDIDATES_CHECKED = 4
_CELLS_AT_ONCE = 4_000_000
_MANY_CONTROLS = 12
_SPARSE_TRIES = 12
_NEGLIGIBLE = 1e-6, 1e-12, 1e-24, 1e-48


class WitnessSearch:
    """Looks for models in which the bias of `estimand`, less that of `baseline`, has a sign."""

    def __init__(self, dag: DAG, estimand: Estimand, baseline: Estimand | None) -> None:
        self.dag, self.estimand, self.baseline = dag, estimand, baseline
        self.nodes, parents = estimand.nodes, estimand.graph.parents
        self.edges = [(parent, node) for node in self.nodes for parent in sorted(parents[node])]
        self.signs = np.array([parents[node][parent].sign for parent, node in self.edges])
        self.random = np.random.default_rng(0)
        cells_per_model = len(self.nodes) * (len(estimand.given) + 3)
        self.models_at_once = max(4, _CELLS_AT_ONCE // cells_per_model)

    def find(
        self, dominant_parts: Callable[[int], Iterable[DominantPart]]
    ) -> tuple[LinearModel, LinearModel] | None:
        """An upward and a downward model. Plain ones are more believable, but cost more."""
        found: dict[int, LinearModel] = {}
        if len(self.estimand.given) > _MANY_CONTROLS:
            for sign in UP, DOWN:
                parts = islice(dominant_parts(sign), _SPARSE_TRIES)
                if model := next(filter(None, (self._sparse(part, sign) for part in parts)), None):
                    found[sign] = model
        if wanted := [sign for sign in (UP, DOWN) if sign not in found]:
            plain = self._log_uniform(0.1, 3), self._log_uniform(0.1, 10, len(self.nodes)) ** 0.5
            found |= self._confirmed(*plain, wanted=wanted)
        for sign in UP, DOWN:
            if sign in found:
                continue
            for part in dominant_parts(sign):
                found |= self._confirmed(*self._built_around(part), wanted=[sign])
                if sign in found:
                    break
            else:
                return None
        return found[UP], found[DOWN]

    def _sparse(self, part: DominantPart, sign: int) -> LinearModel | None:
        """A witness on the part's edges, with all other edges too small to change its sign."""
        whole = [self.estimand, *filter(None, [self.baseline])]
        reduced = [estimand.within(part.edges) for estimand in whole]
        search = WitnessSearch(self.dag, reduced[0], self.baseline and reduced[1])
        core = search._confirmed(*search._built_around(part), wanted=[sign]).get(sign)
        if core is None:
            return None
        for negligible in _NEGLIGIBLE:
            model = self._around(core, negligible)
            versions = [(core, model)]
            if not self.dag.binary.isdisjoint(self.nodes):
                small, large = core.linearised(self.dag), model.linearised(self.dag)
                if not (small and large):
                    return None
                versions.append((small, large))
            if all(_is_certain(sign, *version, reduced, whole) for version in versions):
                return model
        return None

    def _around(self, core: LinearModel, negligible: float) -> LinearModel:
        graph = self.estimand.graph
        weights = {
            v: {u: (weight.sign or UP) * negligible for u, weight in graph.parents[v].items()}
            for v in self.nodes
        }
        columns = {column: {v: 1.0} for v, column in graph.columns.items() if column in weights}
        for node, parents in chain(columns.items(), core.weights.items()):
            weights[node].update(parents)
        noise_sd = {**dict.fromkeys(weights, 1.0), **core.noise_sd}
        reliability = {**dict.fromkeys(columns, 0.5), **core.reliability}
        return LinearModel(weights, noise_sd, reliability=reliability)

    def _log_uniform(
        self, low: float, high: float, rows: int | None = None, models: int = _PLAIN_DRAWS
    ) -> Floats:
        shape = len(self.edges) if rows is None else rows, models
        return np.exp(self.random.uniform(np.log(low), np.log(high), shape))

    def _built_around(self, part: DominantPart) -> tuple[Floats, Floats]:
        """Models in which all else is made small beside a few edges and noises."""
        strong, noisy = part.edges, part.noises
        sizes = self._log_uniform(0.5, 2, models=len(_DOMINANCE_RATIOS))
        sizes[[edge not in strong for edge in self.edges]] /= _DOMINANCE_RATIOS
        noise_sd = self._log_uniform(0.5, 2, len(self.nodes), len(_DOMINANCE_RATIOS))
        noise_sd[[node in noisy for node in self.nodes]] *= _DOMINANCE_RATIOS**0.5
        if self.estimand.column and noisy:  # attenuation must not outweigh the term either
            noise_sd[self.nodes.index(self.estimand.column)] = _DOMINANCE_RATIOS**-3
        return sizes, noise_sd

    def _confirmed(
        self, sizes: Floats, noise_sd: Floats, wanted: list[int]
    ) -> dict[int, LinearModel]:
        """For each wanted sign, the most biased of these models that exact arithmetic confirms."""
        weights = sizes * self.signs[:, None]
        if (unsigned := self.signs == 0).any():
            weights[unsigned] = sizes[unsigned] * self.random.choice([-1, 1], sizes[unsigned].shape)
        graph = self.estimand.graph
        for node, column in graph.columns.items():
            if column in self.nodes:  # a column is in its node's units
                row = self.edges.index((node, column))
                noise_sd[self.nodes.index(column)] /= weights[row]
                weights[row] = 1
        found: dict[int, LinearModel] = {}
        for start in range(0, sizes.shape[1], self.models_at_once):
            part = slice(start, start + self.models_at_once)
            batch = Batch(self.nodes, self.edges, weights[:, part], noise_sd[:, part])
            scores = batch.standardised_bias(self.estimand, self.baseline)
            for sign in (sign for sign in wanted if sign not in found):
                best = (c for c in np.argsort(-sign * scores) if sign * scores[c] > 0)
                for model in map(batch.model, islice(best, _CANDIDATES_CHECKED)):
                    model = model.with_reliabilities(graph)
                    if all(not v.is_nan() and v.compare(0) == sign for v in self._values(model)):
                        found[sign] = model
                        break
            if len(found) == len(wanted):
                break
        return found

    def _values(self, model: LinearModel) -> Iterator[Decimal]:
        """The bias if all nodes are linear, and then with the DAG's binary nodes as they are."""
        yield self._value(model)
        linearised = model.linearised(self.dag)
        if linearised is not model:
            yield self._value(linearised) if linearised else Decimal("NaN")

    def _value(self, model: LinearModel) -> Decimal:
        return model.precisely(
            lambda: model.bias(self.estimand) - (model.bias(self.baseline) if self.baseline else 0)
        )


def _is_certain(
    sign: int, core: LinearModel, model: LinearModel, reduced: list[Estimand], whole: list[Estimand]
) -> bool:
    """Whether the model's bias, less any baseline's, has the sign by more than its error bound."""
    with localcontext(digits(core.digits_needed() + 20)):
        (bias, error), *baseline = (
            model.enclosure(estimand, core.slopes(within_core))
            for within_core, estimand in zip(reduced, whole, strict=True)
        )
        for base, base_error in baseline:
            bias, error = bias - base, error + base_error
        return sign * bias > error
