"""A graph while it is being read. The reader of every notation fills in one of these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

from dagovb import limits
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.dag import DAG
from dagovb.graph.edge import EdgeSet
from dagovb.graph.node import Names, as_name, near_twins
from dagovb.graph.weight import UNSIGNED, Weight
from dagovb.render.phrases import listing


@contextmanager
def on_line(number: int) -> Iterator[None]:
    """Put the line's number before any error from the block."""
    try:
        yield
    except DagovbError as error:
        raise DagovbError(f"Line {number}: {error}") from None


class Draft:
    """The nodes and edges that a reader has found so far.

    Each part is checked as it is added, so that the reader can say which line is at fault.
    `remarks` describe likely slips, and reach the user as warnings.
    """

    def __init__(self) -> None:
        self.nodes: dict[str, dict[str, object]] = {}
        self.attributes: dict[str, str] = {}
        self.remarks: list[str] = []
        self.edges = {arrow: EdgeSet((), arrow) for arrow in "→↔"}
        self._edges_stated = 0

    def add_node(self, name: str) -> None:
        if name not in self.nodes:
            limits.refuse_above(limits.NODES, len(self.nodes) + 1, "nodes")
            self.nodes[as_name(name)] = {}

    def add_edge(
        self, source: str, arrow: str, target: str, weights: Sequence[Weight], rest: dict[str, str]
    ) -> None:
        """Add an edge, or add to what is known of it. `arrow` is →, ← or ↔."""
        if arrow == "←":
            source, arrow, target = target, "→", source
        for weight in weights or [UNSIGNED]:
            self.edges[arrow].add((source, target, weight.stated, rest))

    def join(
        self,
        sources: list[str],
        arrow: str,
        targets: list[str],
        weights: Sequence[Weight] = (),
        **rest: str,
    ) -> None:
        """Add these nodes, and an edge from each source to each target."""
        self._edges_stated += len(sources) * len(targets)
        limits.refuse_above(limits.EDGES, self._edges_stated, "edges once groups are expanded")
        for name in sources + targets:
            self.add_node(name)
        for source, target in product(sources, targets):
            self.add_edge(source, arrow, target, weights, rest)

    def add_named(self, names: Mapping[Any, str]) -> Mapping[Any, str]:
        """Add nodes that have both an id and a name."""
        for name in names.values():
            if name in self.nodes:
                raise DagovbError(f"Two nodes have the label {name!r}. Give each its own.")
            self.add_node(name)
        return names

    def mark(self, names: Iterable[str], mark: str) -> None:
        for name in names:
            if name not in self.nodes:
                cure = did_you_mean(name, self.nodes) or " Add it, or remove the mark."
                raise DagovbError(f"{name!r} is marked {mark}, but is not in the graph.{cure}")
            self.nodes[name][mark] = True

    def unmark(self, mark: str) -> None:
        for attributes in self.nodes.values():
            attributes.pop(mark, None)

    def finish(self, treatment: Names | None, outcome: Names | None) -> DAG:
        """The DAG. A treatment or outcome given here takes the place of those in the text."""
        for mark, given in ("treatment", treatment), ("outcome", outcome):
            if given is not None:
                self.unmark(mark)
        self.remarks += [
            f"{listing(map(repr, twins))} are separate nodes. If they are one variable, spell it "
            "one way."
            for twins in near_twins(self.nodes)
        ]
        return DAG(
            self.edges["→"],
            bidirected=self.edges["↔"],
            nodes=self.nodes,
            attributes=self.attributes,
            treatment=treatment,
            outcome=outcome,
        )
