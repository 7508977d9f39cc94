"""Many numeric models of one graph at once, in floats: fast, and only good for choosing one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dagovb.model.estimand import Estimand
from dagovb.model.linear import LinearModel
from dagovb.model.solver import Floats


@dataclass(frozen=True)
class Batch:
    """A column for each model. `weights` has a row for each edge, `noise_sd` for each node.

    The nodes are in causal order, and the edges in the order of their children.
    """

    nodes: Sequence[str]
    edges: Sequence[tuple[str, str]]
    weights: Floats
    noise_sd: Floats

    @classmethod
    def of(cls, models: Sequence[LinearModel]) -> "Batch":
        models = [model.with_column_noise() for model in models]
        nodes = list(models[0].weights)
        edges = [(parent, node) for node in nodes for parent in sorted(models[0].weights[node])]
        weights = np.array([[model.weights[v][u] for u, v in edges] for model in models]).T
        return cls(
            nodes, edges, weights, np.array([[m.noise_sd[v] for m in models] for v in nodes])
        )

    def standardised_bias(self, estimand: Estimand, baseline: Estimand | None = None) -> Floats:
        """The bias, less the `baseline`'s, in standard errors. A model that overflows scores 0."""
        with np.errstate(all="ignore"):
            bias, error = self._bias(estimand)
            if baseline:
                base, base_error = self._bias(baseline)
                bias, error = bias - base, error + base_error
            return np.nan_to_num(bias / error, posinf=0, neginf=0)

    def _bias(self, estimand: Estimand) -> tuple[Floats, Floats]:
        """Each model's bias, and the standard error that one row of data would leave."""
        index = {node: position for position, node in enumerate(self.nodes)}
        x, y, given = estimand.x, estimand.y, estimand.given
        parents = estimand.graph.parents
        # A control whose parents are all controls is independent of the rest, given those.
        targets = [
            *sorted(node for node in given if not given.issuperset(parents[node])),
            estimand.regressor,
            y,
        ]
        models = self.weights.shape[1]
        # One more column than there are targets: the effect on y, along paths clear of the held.
        loadings = np.zeros((len(self.nodes), len(targets) + 1, models))
        loadings[[index[node] for node in targets], range(len(targets))] = 1
        loadings[index[y], -1] = y not in estimand.held
        for (parent, child), weight in zip(self.edges[::-1], self.weights[::-1], strict=True):
            first = -1 if parent in given else 0
            columns = slice(first, -1 if parent in estimand.held else None)
            loadings[index[parent], columns] += weight * loadings[index[child], columns]

        effect = loadings[index[x], -1]
        loadings[:, -2] -= effect * loadings[:, -3]
        noises = (loadings[:, :-1] * self.noise_sd[:, None]).transpose(2, 0, 1)
        # The last corner of R holds x and y, both net of the controls.
        corner = np.asarray(np.linalg.qr(noises, mode="r"))[:, -2:, -2:]
        return corner[:, 0, 1] / corner[:, 0, 0], abs(corner[:, 1, 1] / corner[:, 0, 0])

    def model(self, column: int) -> LinearModel:
        """One model, rounded to three digits."""
        weights: dict[str, dict[str, float]] = {node: {} for node in self.nodes}
        for (parent, child), weight in zip(
            self.edges, self.weights[:, column].tolist(), strict=True
        ):
            weights[child][parent] = float(f"{weight:.3g}")
        sds = [float(f"{sd:.3g}") for sd in self.noise_sd[:, column].tolist()]
        return LinearModel(weights, dict(zip(self.nodes, sds, strict=True)))
