"""All the linear models that obey a DAG's signs and sizes, as a box of parameters."""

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
from dagovb.model.units import guessed_units, stated_unit
from dagovb.reasoning.latent_ends import latent_ends

LEAST_NOISE = 1e-10
"""A noise variance may come this near to 0."""
_VARIANCE_RANGE = 30.0  # a free variance starts within this factor of 1


class Parameter(NamedTuple):
    """One unknown, from `low` to `high`. Times `unit`, it is in the terms that the user stated.

    A "link" is the covariance of two noises. A "noise" is the variance of a node's noise, and a
    "variance" that of the whole node.
    """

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

    def exponent_of(self, node: str) -> float:
        """The power of the node's variance that turns a standardised size into a raw one.

        weight = standardised size × sd(target) / sd(source)
        covariance = standardised size × sd(target) × sd(source)
        """
        if not self.standardised:
            return 0.0
        source, target = self.ends
        of_source = -0.5 if self.kind == "edge" else 0.5
        return of_source * (node == source) + 0.5 * (node == target)

    def fixed_at(self, value: float) -> "Parameter":
        return self._replace(low=value, high=value)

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
        stated: dict[str, float] = {}
        guessed: dict[str, float] = {}
        if scaling == "data":
            stated = {v: unit for v in nodes if v not in sds and (unit := stated_unit(dag, v))}
            guessed = guessed_units(dag, inside, {**sds, **stated})
        units = dict.fromkeys(nodes, 1.0) | {**sds, **stated, **guessed}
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
        caused.update(latent_ends(dag))  # so that an arrow into one can be tried
        for v in nodes:
            noise = Parameter("noise", (v, v), LEAST_NOISE, math.inf)
            variance = Parameter("variance", (v, v), LEAST_NOISE, math.inf)
            if scaling == "raw":
                parameters.append(noise.fixed_at((dag.noise_sd(v) or 1.0) ** 2))
            elif v in sds:  # its column gives its variance
                parameters.append(noise)
            elif v in guessed:  # its variance is free, and its noise is a share of that
                parameters += noise._replace(standardised=True), variance
            elif v not in caused:
                parameters.append(noise.fixed_at(1.0))
            elif v in stated:
                parameters += noise.fixed_at(1.0), variance
            else:
                parameters += noise, variance.fixed_at(1.0)
            if v in dag.noisy:
                parameters.append(Parameter("reliability", (v, v), *dag.reliability(v)))
        return cls(dag, tuple(nodes), units, tuple(parameters), scaling)

    def refuse_if_large(self, cure: str) -> None:
        limits.refuse_above(limits.SIZED_NODES, len(self.nodes), "nodes to search over", cure)
        limits.refuse_above(limits.SIZED_PARAMETERS, len(self.parameters), "unknowns", cure)

    def unit_of(self, like: Parameter, *, in_latent_sds: bool = False) -> float:
        """What turns an entry such as this one into the nodes' own units."""
        source, target = (
            1.0 if in_latent_sds and end in self.dag.latent else self.units[end]
            for end in like.ends
        )
        return target / source if like.kind == "edge" else target * source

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
    def layout(self) -> "Layout":
        return Layout(self)

    @property
    def hidden_signs(self) -> list[Parameter]:
        """Each sign that is open to a link, or to an edge of a latent node."""
        return [
            half
            for p in self.parameters
            if p.low < 0 < p.high and (p.kind == "link" or not self.dag.latent.isdisjoint(p.ends))
            for half in (p._replace(high=0.0), p._replace(low=0.0))
        ]

    def start(self, random: np.random.Generator) -> Floats:
        """A point of the box. An open side is cut a little way from the other, or from 0."""
        width = np.where(self.layout.is_weight, random.choice([0.5, 1]), 1)
        low = np.where(np.isfinite(self.low), self.low, np.minimum(self.high, 0) - width)
        high = np.where(np.isfinite(self.high), self.high, np.maximum(self.low, 0) + width)
        theta = np.asarray(random.uniform(low, high))
        # Units only guess at a free variance, so its draw from 0 to 1 is spread on a log scale.
        free = self.layout.free_variances
        theta[free] = _VARIANCE_RANGE ** (2 * theta[free] - 1)
        return theta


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


class Layout:
    """Where each of a family's parameters belongs, as arrays to index with.

    `source` and `target` give the places of each parameter's two nodes. `edges`, `links`, `noises`,
    `variances` and `reliabilities` give the places of the parameters of each kind. There is one
    noise for each node, in the order of the nodes.
    """

    def __init__(self, family: Family) -> None:
        parameters = family.parameters
        self.source = np.array([family.index[p.ends[0]] for p in parameters])
        self.target = np.array([family.index[p.ends[1]] for p in parameters])

        kinds = np.array([p.kind for p in parameters])
        self.edges = np.flatnonzero(kinds == "edge")
        self.links = np.flatnonzero(kinds == "link")
        self.noises = np.flatnonzero(kinds == "noise")
        self.variances = np.flatnonzero(kinds == "variance")
        self.reliabilities = np.flatnonzero(kinds == "reliability")
        self.free_variances = np.flatnonzero((kinds == "variance") & (family.low < family.high))
        self.is_edge = kinds == "edge"
        self.is_weight = self.is_edge | (kinds == "link")
        self.linked_nodes = np.union1d(self.source[self.links], self.target[self.links])

        # With e the unit vectors, a parameter of the noises' covariance matrix moves that matrix
        # by this factor times e[source] e[target]ᵀ + e[target] e[source]ᵀ.
        self.noise_factor = np.select([kinds == "link", kinds == "noise"], [1.0, 0.5], 0.0)

        # The parameters that are some node's unknown variance, in that node's units. With data the
        # unit is the sd of the column, so the variance of a noisy node is its reliability.
        self.scales = self.free_variances
        if family.scaling == "data":
            self.scales = np.append(self.scales, self.reliabilities)
        self.exponents = np.zeros((len(parameters), len(self.scales)))
        for column, place in enumerate(self.scales):
            node = parameters[place].ends[0]
            self.exponents[:, column] = [p.exponent_of(node) for p in parameters]
