"""All the linear models that obey a DAG's signs and sizes, as a box of parameters.

With B the matrix of edge weights and Ψ the covariance of the noises, the total effects are
A = (I − B)⁻¹, and the covariances are Σ = A Ψ Aᵀ. The derivative of Σ by any entry of B or Ψ is
u vᵀ + v uᵀ, with u a column of A and v a column of Σ or A. So a Jacobian takes only a few products.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from dagovb import limits
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.graph.weight import UNSIGNED, Weight
from dagovb.model.solver import Floats

LEAST_NOISE = 1e-10
"""A noise variance may come this near to 0."""


class Parameter(NamedTuple):
    """One unknown, from `low` to `high`. Times `unit`, it is in the terms that the user stated."""

    kind: Literal["edge", "link", "noise", "variance", "reliability"]
    ends: tuple[str, str]
    low: float
    high: float
    standardised: bool = False
    unit: float = 1.0

    @classmethod
    def of(cls, kind: Literal["edge", "link"], edge: Edge, sds: Mapping[str, float]) -> "Parameter":
        weight, a, b = edge.known, sds[edge.source], sds[edge.target]
        is_raw = weight.has_size and not weight.standardised
        unit = (b / a if kind == "edge" else a * b) if is_raw else 1.0
        return cls(kind, edge.ends, weight.low / unit, weight.high / unit, not is_raw, unit)

    @property
    def key(self) -> tuple[str, tuple[str, str]]:
        """What it is a parameter of, whatever its limits."""
        return self.kind, self.ends

    @property
    def stated(self) -> Weight:
        return Weight.between(self.low * self.unit, self.high * self.unit, self.standardised)

    def unlimited(self) -> "Parameter":
        if self.kind == "reliability":
            return self._replace(low=0.01, high=1.0)
        return self._replace(low=UNSIGNED.low, high=UNSIGNED.high)


@dataclass(frozen=True, eq=False)
class Family:
    """Each node is counted in its `units`. The variance of a node that has a `variance` or a
    `reliability` parameter may differ from 1, and standardised sizes then follow it.
    """

    dag: DAG
    nodes: tuple[str, ...]
    units: Mapping[str, float]
    parameters: tuple[Parameter, ...]
    scaling: Literal["data", "standardised", "raw"]

    @classmethod
    def of(
        cls,
        dag: DAG,
        nodes: Sequence[str],
        scaling: Literal["data", "standardised", "raw"],
        sds: Mapping[str, float] | None = None,
    ) -> "Family":
        """The models on an ancestral set of `nodes`. With data, `sds` are those of the columns.

        Without data, either every variance is 1 ("standardised") or every noise is known ("raw").
        """
        inside, sds = set(nodes), sds or {}
        units = {v: sds.get(v) or (scaling == "data" and dag.noise_sd(v)) or 1.0 for v in nodes}
        kinds: dict[Literal["edge", "link"], Sequence[Edge]] = {
            "edge": dag.edges,
            "link": dag.bidirected,
        }
        parameters = [
            Parameter.of(kind, edge, units)
            for kind, edges in kinds.items()
            for edge in sorted(edges, key=lambda edge: edge.ends)
            if inside.issuperset(edge.ends) and not edge.known.is_zero
        ]
        caused = {p.ends[1] for p in parameters if p.kind == "edge"}
        for v in nodes:
            noise, variance = (LEAST_NOISE, math.inf), None
            if scaling == "raw":
                noise = ((dag.noise_sd(v) or 1.0) ** 2,) * 2
            elif v not in sds and v not in caused:
                noise = 1.0, 1.0
            elif v not in sds and dag.noise_sd(v) and scaling == "data":
                noise, variance = (1.0, 1.0), (LEAST_NOISE, math.inf)
            elif v not in sds:
                variance = 1.0, 1.0
            parameters.append(Parameter("noise", (v, v), *noise))
            if variance:
                parameters.append(Parameter("variance", (v, v), *variance))
            if v in dag.noisy:
                parameters.append(Parameter("reliability", (v, v), *dag.reliability(v)))
        return cls(dag, tuple(nodes), units, tuple(parameters), scaling)

    def refuse_if_large(self, cure: str) -> None:
        limits.refuse_above(limits.SIZED_NODES, len(self.nodes), "nodes to search over", cure)
        limits.refuse_above(limits.SIZED_PARAMETERS, len(self.parameters), "unknowns", cure)

    def with_parameter(self, parameter: Parameter) -> "Family":
        """With new limits on a parameter, or with one more at the end."""
        by_name = {p.key: p for p in (*self.parameters, parameter)}
        return replace(self, parameters=tuple(by_name.values()))

    @cached_property
    def index(self) -> dict[str, int]:
        return {node: place for place, node in enumerate(self.nodes)}

    @cached_property
    def low(self) -> Floats:
        return np.array([p.low for p in self.parameters])

    @cached_property
    def high(self) -> Floats:
        return np.array([p.high for p in self.parameters])

    @cached_property
    def layout(self) -> "_Layout":
        return _Layout(self)

    def start(self, random: np.random.Generator) -> Floats:
        """A point of the box. An open side is cut a little way from the other, or from 0."""
        reach = np.where(self.layout.is_weight, random.choice([0.5, 1]), 1)
        low = np.where(np.isfinite(self.low), self.low, np.minimum(self.high, 0) - reach)
        high = np.where(np.isfinite(self.high), self.high, np.maximum(self.low, 0) + reach)
        return np.asarray(random.uniform(low, high))

    def as_dag(self, theta: Floats) -> DAG:
        """One model as a numeric DAG in the nodes' own units."""
        moments, dag = Moments(self, theta), self.dag
        units = np.array([self.units[v] for v in self.nodes])
        weights, noise = (
            moments.weights * units[:, None] / units,
            moments.noise * np.outer(units, units),
        )
        at = self.index

        def number(edge: Edge, matrix: Floats) -> Edge:
            if edge.source in at and edge.target in at:
                return edge._replace(weight=float(matrix[at[edge.target], at[edge.source]]))
            return edge._replace(weight=edge.known.typical)

        edges = [number(edge, weights) for edge in dag.edges]
        links = [number(link, noise) for link in dag.bidirected]
        nodes = {v: dag.attributes_of(v) for v in dag.nodes}
        for v in dag.noisy:
            nodes[v]["reliability"] = dag.reliability(v)[1]
        # A number c on <-> is a hidden parent, which adds |c| to the variance of both ends.
        own = 2 * noise.diagonal() - abs(noise).sum(axis=1)
        if own.min() <= 0:
            linked = np.flatnonzero(own < noise.diagonal())
            links = [link for link in links if not at.keys() >= set(link.ends)]
            own[linked] = LEAST_NOISE * noise.diagonal()[linked]
            sds = np.sqrt(noise.diagonal()[linked])
            sizes, axes = np.linalg.eigh(noise[np.ix_(linked, linked)] / np.outer(sds, sds))
            for count, loadings in enumerate((axes * np.sqrt(sizes.clip(0))).T * sds, 1):
                name = f"hidden cause {count}"
                while name in nodes:
                    name += "'"
                nodes[name] = {"latent": True}
                ends = zip(linked, loadings.tolist(), strict=True)
                edges += [Edge(name, self.nodes[end], loading) for end, loading in ends]
        for v, variance in zip(self.nodes, own.tolist(), strict=True):
            if self.scaling != "raw":
                nodes[v] |= dict.fromkeys(["kind", "share", "eps"])
                nodes[v]["noise_sd"] = math.sqrt(variance)
        for parameter, value in zip(self.parameters, theta.tolist(), strict=True):
            if parameter.kind == "reliability":
                nodes[parameter.ends[0]]["reliability"] = value
        return dag.replace(edges=edges, bidirected=links, nodes=nodes)


def scaling_without_data(dag: DAG) -> Literal["standardised", "raw"]:
    """Standardised sizes put every variance at 1, and raw ones every unstated noise."""
    if not any(weight.standardised for weight in dag.sizes):
        return "raw"
    raw = [
        f"the size of the edge between {edge.source} and {edge.target}"
        for edge in dag.all_edges
        if edge.known.has_size and not edge.known.standardised
    ]
    raw += [f"the noise of {node}" for node in dag.nodes if dag.noise_sd(node)]
    if raw:
        raise DagovbError(
            f"Some sizes are in standard deviations (std=), but {raw[0]} is in raw units. Without "
            "data there are no standard deviations to convert with. Use one kind, or give data."
        )
    return "standardised"


class _Layout:
    """Where each parameter sits in the matrices."""

    def __init__(self, family: Family) -> None:
        parameters, n = family.parameters, len(family.nodes)
        kinds = np.array([p.kind for p in parameters])
        self.source, self.target = np.array(
            [[family.index[v] for v in p.ends] for p in parameters]
        ).T
        self.edges, self.links, self.noises, self.variances, self.reliabilities = (
            np.flatnonzero(kinds == kind)
            for kind in ("edge", "link", "noise", "variance", "reliability")
        )
        self.is_weight = (kinds == "edge") | (kinds == "link")
        self.right = self.source + n * (kinds != "edge")  # a column of Σ and A, side by side
        self.share = self.is_weight + 0.5 * (kinds == "noise")
        self.linked = np.union1d(self.source[self.links], self.target[self.links])
        # A standardised size is multiplied by these powers of the variances that are parameters.
        scalers = self.variances[family.low[self.variances] < family.high[self.variances]]
        if family.scaling == "data":
            scalers = np.append(scalers, self.reliabilities)
        own = self.source[scalers]
        of_source = np.where(kinds == "edge", -0.5, 0.5)[:, None] * (self.source[:, None] == own)
        powers = of_source + 0.5 * (self.target[:, None] == own)
        self.scalers = scalers
        self.powers = powers * np.array([p.standardised for p in parameters])[:, None]


class Moments:
    """The model at one point `theta`, and derivatives by each parameter."""

    def __init__(self, family: Family, theta: Floats) -> None:
        self.family, self.theta = family, theta
        at, n = family.layout, len(family.nodes)
        self._factors = np.exp(at.powers @ np.log(theta[at.scalers])) if len(at.scalers) else 1.0
        self.entries = entries = theta * self._factors
        self.weights, self.noise = np.zeros((n, n)), np.diag(entries[at.noises])
        self.weights[at.target[at.edges], at.source[at.edges]] = entries[at.edges]
        if len(at.links):
            linked = np.zeros((n, n))
            linked[at.target[at.links], at.source[at.links]] = entries[at.links]
            linked += linked.T
            self.noise += linked
            if family.scaling == "raw":
                self.noise += np.diag(abs(linked).sum(axis=1))
        self.settle()

    def settle(self) -> None:
        """Work out the total effects and the covariances from the weights and the noises."""
        self.total = _path_sums(self.weights)
        self.covariance = self.total @ self.noise @ self.total.T

    def sides(self, rows: Floats) -> tuple[Floats, Floats]:
        """U and V such that d(rows Σ rowsᵀ)[k, l] = U[k] V[l] + V[k] U[l], entry by entry."""
        at, effects = self.family.layout, rows @ self.total
        both = np.concatenate([rows @ self.covariance, effects], axis=1)
        return effects[:, at.target], both[:, at.right] * at.share

    def effects(self, held: Sequence[int]) -> Floats:
        """As `total`, but along paths that leave none of the `held` nodes."""
        if not held:
            return self.total
        weights = self.weights.copy()
        weights[:, held] = 0
        return _path_sums(weights)

    def by_parameter(self, by_entry: Floats) -> Floats:
        """Rows of derivatives by the entries of B and Ψ, turned into derivatives by `theta`."""
        at = self.family.layout
        if self.family.scaling == "raw" and len(at.links):
            ends = at.noises[at.source[at.links]], at.noises[at.target[at.links]]
            signs = np.where((self.theta < 0) | (self.family.high <= 0), -1, 1)[at.links]
            by_entry[..., at.links] += signs * (by_entry[..., ends[0]] + by_entry[..., ends[1]])
        if not len(at.scalers):
            return by_entry
        slopes = by_entry * self._factors
        slopes[..., at.scalers] += (by_entry * self.entries) @ at.powers / self.theta[at.scalers]
        return np.asarray(slopes)


def _path_sums(weights: Floats) -> Floats:
    """(I − B)⁻¹ = (I + B)(I + B²)(I + B⁴)…, which ends because the graph has no cycle.

    Unlike a solver, it does not lose a tiny weight beside a huge one.
    """
    total, power = np.eye(len(weights)) + weights, weights
    while (power := power @ power).any() and np.isfinite(power).all():
        total += total @ power
    return total
