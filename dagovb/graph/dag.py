"""The user's causal graph."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

from dagovb import limits
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.edge import Edge, EdgeLike, EdgeSet
from dagovb.graph.node import (
    FRACTIONS,
    MARKS,
    RATES,
    Names,
    as_attributes,
    as_name,
    as_names,
    reliability_in,
)
from dagovb.graph.structure import Structure
from dagovb.graph.weight import UNSIGNED, Weight
from dagovb.render.phrases import count
from dagovb.result import above


class DAG:
    """An immutable causal graph whose edges carry a sign, a coefficient or neither.

    An edge is `(u, v)`, `(u, v, "+")`, `(u, v, "-")` or `(u, v, 0.4)`; so is a `bidirected` link,
    which stands for a hidden common cause. `latent` nodes are not measured, the sample was
    `selected` on some, and the `adjusted` ones are the default controls. `nodes` adds isolated
    nodes, or maps names to attributes such as `noise_sd`. `attributes` belong to the whole graph.

    >>> dag = dv.DAG([("u", "x", "+"), ("u", "y", 0.4), ("x", "y")], treatment="x", outcome="y")
    >>> dag
    <DAG: 3 nodes, 3 edges; effect of x on y>
    >>> dv.predict_bias(dag.with_edge("u", "x", "-")).sign
    '-'
    """

    nodes: tuple[str, ...]
    treatments: tuple[str, ...]
    outcomes: tuple[str, ...]
    latent: frozenset[str]
    selected: frozenset[str]
    adjusted: frozenset[str]
    structure: Structure
    _arrows: EdgeSet
    _links: EdgeSet
    _node_attributes: dict[str, dict[str, Any]]
    _attributes: dict[str, str]

    def __init__(
        self,
        edges: Iterable[EdgeLike] = (),
        *,
        treatment: Names | None = None,
        outcome: Names | None = None,
        latent: Names | None = None,
        selected: Names | None = None,
        adjusted: Names | None = None,
        bidirected: Iterable[EdgeLike] | None = None,
        nodes: Names | Mapping[str, Mapping[str, Any]] | None = None,
        attributes: Mapping[str, str] | None = None,
    ) -> None:
        arrows, links = EdgeSet(edges, "→"), EdgeSet(() if bidirected is None else bidirected, "↔")
        declared = as_names(nodes)
        names = dict.fromkeys(chain(declared, *arrows.weights, *links.weights))
        limits.refuse_above(limits.NODES, len(names), "nodes")
        given = treatment, outcome, latent, selected, adjusted
        marks = {mark: list(as_names(marked)) for mark, marked in zip(MARKS, given, strict=True)}
        node_attributes = _sort_out(nodes, marks) if isinstance(nodes, Mapping) else {}
        for node in _binary_by_implication(arrows, node_attributes):
            node_attributes.setdefault(node, {}).setdefault("kind", "binary")
        structure = Structure.of(names, arrows.weights, links.weights)
        vars(self).update(
            nodes=tuple(names),
            treatments=tuple(sorted(set(marks["treatment"]))),
            outcomes=tuple(sorted(set(marks["outcome"]))),
            latent=frozenset(marks["latent"]),
            selected=frozenset(marks["selected"]),
            adjusted=frozenset(marks["adjusted"]),
            structure=structure,
            _arrows=arrows,
            _links=links,
            _node_attributes=node_attributes,
            _attributes={key: str(value) for key, value in (attributes or {}).items()},
        )
        for mark, marked in marks.items():
            self.known(marked, f"{mark} node" if mark in MARKS[2:] else mark)
        if self.treatment is not None and self.treatment == self.outcome:
            raise DagovbError(f"{self.treatment!r} is both treatment and outcome. Change one.")
        _ = structure.rank  # ordering the nodes is what finds a cycle
        if Weight.exactly(0.0) in arrows.weights.values():
            _ = Structure.of(names, dict.fromkeys(arrows.weights, UNSIGNED), {}).rank

    @property
    def treatment(self) -> str | None:
        """The treatment, if exactly one node is marked so. `treatments` has them all."""
        return self.treatments[0] if len(self.treatments) == 1 else None

    @property
    def outcome(self) -> str | None:
        """The outcome, if exactly one node is marked so. `outcomes` has them all."""
        return self.outcomes[0] if len(self.outcomes) == 1 else None

    @property
    def edges(self) -> tuple[Edge, ...]:
        return self._arrows.edges()

    @property
    def bidirected(self) -> tuple[Edge, ...]:
        return self._links.edges()

    @property
    def all_edges(self) -> tuple[Edge, ...]:
        """The arrows, and then the `<->` links."""
        return self.edges + self.bidirected

    @property
    def observed(self) -> tuple[str, ...]:
        return tuple(node for node in self.nodes if node not in self.latent)

    @property
    def marks(self) -> dict[str, Collection[str]]:
        """The nodes that have each mark, by the constructor's keyword for it."""
        marked = self.treatments, self.outcomes, self.latent, self.selected, self.adjusted
        return dict(zip(MARKS, marked, strict=True))

    @property
    def attributes(self) -> dict[str, str]:
        return dict(self._attributes)

    @property
    def edge_attributes(self) -> dict[tuple[str, str, str], dict[str, str]]:
        """By source, arrow and target, for the few edges that have any."""
        return {
            (source, edges.arrow, target): dict(attributes)
            for edges in (self._arrows, self._links)
            for (source, target), attributes in edges.attributes.items()
        }

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every edge has a number."""
        weights = chain(self._arrows.weights.values(), self._links.weights.values())
        return all(weight.number is not None for weight in weights)

    @cached_property
    def sizes(self) -> tuple[Weight, ...]:
        """The weights that say more than a sign."""
        weights = chain(self._arrows.weights.values(), self._links.weights.values())
        return tuple(weight for weight in weights if weight.has_size)

    @cached_property
    def with_odds_ratios(self) -> tuple[tuple[str, str, str], ...]:
        """The edges whose sizes are odds ratios, each as (from, arrow, to)."""
        return tuple(
            (source, edges.arrow, target)
            for edges in (self._arrows, self._links)
            for (source, target), weight in edges.weights.items()
            if weight.odds
        )

    @property
    def described(self) -> tuple[str, ...]:
        """The nodes that have attributes, their marks aside."""
        return tuple(node for node, stated in self._node_attributes.items() if stated)

    def attributes_of(self, node: str) -> dict[str, Any]:
        """What was stated of a node, its marks aside."""
        return dict(self._node_attributes.get(node, ()))

    def noise_sd(self, node: str) -> float | None:
        """The standard deviation of a node's noise, if it was stated."""
        stated = self.attributes_of(node)
        return math.sqrt(stated["eps"]) if "eps" in stated else stated.get("noise_sd")

    def kind(self, node: str) -> str:
        """How a node is generated. Selection keeps the 1s of a node, so that node is binary."""
        kind: str = self.attributes_of(node).get("kind", "linear")
        if kind == "linear" and node in self.selected:
            return "threshold"
        return "logistic" if kind == "binary" else kind

    @cached_property
    def binary(self) -> frozenset[str]:
        """The nodes that are 0 or 1, the selected ones among them."""
        return self.selected.union(v for v in self._node_attributes if self.kind(v) != "linear")

    def reliability(self, node: str) -> tuple[float, float]:
        """The least and the greatest share of its column's variance that is the node's own."""
        return reliability_in(self.attributes_of(node).get("reliability")) or (1.0, 1.0)

    @cached_property
    def noisy(self) -> frozenset[str]:
        """The observed nodes whose columns may be measured with error."""
        stated = (v for v, given in self._node_attributes.items() if "reliability" in given)
        unreliable = frozenset(v for v in stated if self.reliability(v)[0] < 1) - self.latent
        return unreliable | self.misclassified

    def rates(self, node: str) -> tuple[tuple[float, float], tuple[float, float]]:
        """The ranges of its sensitivity and its specificity, the chances of a right 1 and 0."""
        ones, zeros = (reliability_in(self.attributes_of(node).get(key)) for key in RATES)
        return ones or (1.0, 1.0), zeros or (1.0, 1.0)

    @cached_property
    def misclassified(self) -> frozenset[str]:
        """The observed nodes whose 0s and 1s may be recorded wrongly."""
        stated = (v for v, given in self._node_attributes.items() if given.keys() & RATES)
        return frozenset(v for v in stated if min(self.rates(v))[0] < 1) - self.latent

    def errors_of(self, node: str) -> dict[str, tuple[float, float]]:
        """The ranges of its reliability, sensitivity and specificity that reach below 1."""
        stated = zip(FRACTIONS, (self.reliability(node), *self.rates(node)), strict=True)
        return {key: ends for key, ends in stated if ends[0] < 1} if node in self.noisy else {}

    def measured_exactly(self, nodes: Iterable[str]) -> "DAG":
        """A copy in which the columns of these nodes have no error."""
        return self.with_nodes({node: dict.fromkeys(FRACTIONS) for node in nodes})

    def share(self, node: str) -> float:
        """The share of 1s in a threshold node."""
        return float(self.attributes_of(node).get("share", 0.5))

    def known(self, names: Names | None, what: str = "node") -> tuple[str, ...]:
        """The names, each checked to be a node. `what` is their role in an error message."""
        checked = as_names(names)
        for name in checked:
            if name not in self:
                cure = did_you_mean(name, self.nodes) or " Check the spelling, or add it."
                if all(part.strip() in self for part in name.split(",")):
                    cure = " Give each name on its own, with no commas or spaces around it."
                raise DagovbError(f"The {what} {name!r} is not in the graph.{cure}")
        return checked

    def replace(self, **changes: Any) -> "DAG":
        """A copy with some of the constructor's arguments changed, such as `treatment="z"`."""
        return DAG(**(self._arguments() | changes))

    def with_edge(
        self, source: str, target: str, weight: str | float = "?", *, bidirected: bool = False
    ) -> "DAG":
        """A copy with this edge added, or with its sign or coefficient changed."""
        ends = (min(source, target), max(source, target)) if bidirected else (source, target)
        edges = {edge.ends: edge for edge in (self.bidirected if bidirected else self.edges)}
        edges[ends] = edges.get(ends, Edge(*ends))._replace(weight=weight)
        return self.replace(**{"bidirected" if bidirected else "edges": edges.values()})

    def with_weights(self, weight_of: Callable[[Edge], str | float]) -> "DAG":
        """A copy with a new weight on every edge. They are visited in the order of their names."""

        def changed(edges: tuple[Edge, ...]) -> list[Edge]:
            new = {edge.ends: weight_of(edge) for edge in sorted(edges, key=lambda e: e.ends)}
            return [edge._replace(weight=new[edge.ends]) for edge in edges]

        return self.replace(edges=changed(self.edges), bidirected=changed(self.bidirected))

    def without_edge(self, source: str, target: str, *, bidirected: bool = False) -> "DAG":
        """A copy without this edge."""
        self.known([source, target])
        edges = self.bidirected if bidirected else self.edges
        gone = [(source, target), (target, source)] if bidirected else [(source, target)]
        kept = [edge for edge in edges if edge.ends not in gone]
        if len(kept) == len(edges):
            arrow = "↔" if bidirected else "→"
            raise DagovbError(f"There is no edge {source} {arrow} {target} to remove.")
        return self.replace(**{"bidirected" if bidirected else "edges": kept})

    def with_node(self, node: str, **attributes: Any) -> "DAG":
        """A copy with this node added, or its attributes and marks changed: `latent=False`."""
        return self.with_nodes({node: attributes})

    def with_nodes(self, changes: Mapping[str, Mapping[str, Any]]) -> "DAG":
        """As `with_node`, for several nodes at once."""
        arguments = self._arguments()
        for node, attributes in changes.items():
            stated = self.attributes_of(node)
            if "noise_sd" in attributes:
                stated.pop("eps", None)
            arguments["nodes"][as_name(node)] = {**stated, **attributes}
            for mark in attributes.keys() & MARKS:
                arguments[mark] = set(arguments[mark]) - {node}
        return DAG(**arguments)

    def without_node(self, node: str) -> "DAG":
        """A copy without this node and its edges."""
        self.known([node])
        arguments = self._arguments()
        del arguments["nodes"][node]
        for key in "edges", "bidirected":
            arguments[key] = [edge for edge in arguments[key] if node not in edge.ends]
        for mark in MARKS:
            arguments[mark] = set(arguments[mark]) - {node}
        return DAG(**arguments)

    def _arguments(self) -> dict[str, Any]:
        return dict(
            self.marks,
            edges=self.edges,
            bidirected=self.bidirected,
            nodes={node: self.attributes_of(node) for node in self.nodes},
            attributes=self.attributes,
        )

    def _content(self) -> dict[str, Any]:
        unordered = {
            "edges": (self._arrows.weights, self._arrows.attributes),
            "bidirected": (self._links.weights, self._links.attributes),
        }
        return self._arguments() | unordered

    def __contains__(self, node: object) -> bool:
        return node in self.structure.parents and node not in self.structure.hidden

    def __eq__(self, other: object) -> bool:
        return self._content() == other._content() if isinstance(other, DAG) else NotImplemented

    def __hash__(self) -> int:
        return hash((frozenset(self.nodes), frozenset(self._arrows.weights.items())))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A DAG is immutable. Use dag.replace({name}=...) for a changed copy.")

    def __repr__(self) -> str:
        edges = len(self._arrows.weights) + len(self._links.weights)
        question = f"; effect of {self.treatment} on {self.outcome}"
        return (
            f"<DAG: {count(len(self.nodes), 'node')}, {count(edges, 'edge')}"
            f"{question if self.treatment and self.outcome else ''}>"
        )

    def _repr_html_(self) -> str | None:
        view: str | None = above("diagram.drawing:notebook_view")(self)
        return view


def as_dag(dag: object) -> DAG:
    """Guard the first argument of a public function."""
    if not isinstance(dag, DAG):
        raise DagovbError(
            f"Expected a DAG, not a {type(dag).__name__}. Make one with dagovb.DAG, parse, read "
            "or from_networkx."
        )
    return dag


def _binary_by_implication(arrows: EdgeSet, nodes: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Only a binary node has odds, or a sensitivity."""
    found = [target for (_, target), weight in arrows.weights.items() if weight.odds]
    stated = ((node, given[key]) for node, given in nodes.items() for key in given.keys() & RATES)
    return found + [node for node, rate in stated if reliability_in(rate)]


def _sort_out(
    nodes: Mapping[str, Mapping[str, Any]], marks: dict[str, list[str]]
) -> dict[str, dict[str, Any]]:
    """Each node's checked attributes. Marks found among them are moved to `marks`."""
    attributes = {}
    for node, given in nodes.items():
        if not given:
            continue
        if not isinstance(given, Mapping):
            raise DagovbError(f"The attributes of {node!r} must be a dict, not {given!r}.")
        for mark in MARKS:
            if given.get(mark):
                marks[mark].append(node)
        attributes[node] = as_attributes(node, {k: v for k, v in given.items() if k not in MARKS})
    return attributes
