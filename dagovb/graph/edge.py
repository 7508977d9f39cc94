"""Edges as the user typed them, checked and merged."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dagovb import limits
from dagovb.errors import DagovbError
from dagovb.graph.node import as_name, as_text
from dagovb.graph.weight import UNSIGNED, Weight


class Edge(NamedTuple):
    """One arrow, or one `<->`. `attributes` holds the rest as text: `pos`, `label` and so on."""

    source: str
    target: str
    weight: str | float = "?"
    attributes: Mapping[str, str] = {}

    @property
    def ends(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def known(self) -> Weight:
        """The `weight` as the type that algorithms work with."""
        return Weight.of(self.weight)


EdgeLike = Edge | Sequence[Any]


class EdgeSet:
    """The arrows, or the `<->` links, of a DAG. A link's ends are kept in sorted order."""

    def __init__(self, edges: Iterable[EdgeLike], arrow: str) -> None:
        self.arrow = arrow
        self.weights: dict[tuple[str, str], Weight] = {}
        self.attributes: dict[tuple[str, str], dict[str, str]] = {}
        if isinstance(edges, str | Mapping) or not isinstance(edges, Iterable):
            raise DagovbError(
                'Edges are a list of pairs or triples, such as [("a", "b", "+")]. '
                "For text, use dagovb.parse; for a file, dagovb.read."
            )
        if isinstance(edges, EdgeSet):  # checked already
            self.weights, self.attributes = edges.weights, edges.attributes
            return
        for edge in sorted(edges, key=repr) if isinstance(edges, set | frozenset) else edges:
            self.add(edge)

    def __iter__(self) -> Iterator[Edge]:
        return iter(self.edges())

    def edges(self) -> tuple[Edge, ...]:
        attributes = self.attributes
        return tuple(
            Edge(*ends, weight.stated, dict(attributes[ends]) if ends in attributes else {})
            for ends, weight in self.weights.items()
        )

    def add(self, edge: EdgeLike) -> None:
        if not isinstance(edge, (tuple, list)) or not 2 <= len(edge) <= 4:
            raise DagovbError(f"{edge!r} is not an edge. Write (from, to) or (from, to, sign).")
        ends = as_name(edge[0]), as_name(edge[1])
        if self.arrow == "↔":
            if ends[0] == ends[1]:
                raise DagovbError(f"{self._show(ends)} joins a node to itself. Remove it.")
            ends = min(ends), max(ends)
        weight = Weight.of(edge[2], ends, self.arrow) if len(edge) > 2 else UNSIGNED
        if ends in self.weights:
            weight = self.weights[ends].merged(weight, self._show(ends))
        elif len(self.weights) == limits.EDGES:
            limits.refuse_above(limits.EDGES, limits.EDGES + 1, "edges")
        self.weights[ends] = weight
        if len(edge) == 4 and edge[3]:
            if not isinstance(edge[3], Mapping):
                raise DagovbError(f"The attributes of {self._show(ends)} must be a dict.")
            stated = {key: as_text(key, value) for key, value in edge[3].items()}
            self.attributes.setdefault(ends, {}).update(stated)

    def _show(self, ends: tuple[str, str]) -> str:
        return f"{ends[0]} {self.arrow} {ends[1]}"
