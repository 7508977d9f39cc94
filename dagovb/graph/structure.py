"""The plain directed graph that every algorithm walks."""

import heapq
import math
from collections.abc import Container, Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from dagovb.errors import DagovbError
from dagovb.graph.weight import POSITIVE, Weight

Adjacency = Mapping[str, Mapping[str, Weight]]


@dataclass(frozen=True, eq=False)
class Structure:
    """A DAG with each `<->` spelled out as a hidden parent, and no edges of coefficient 0.

    Plain dicts, because walking them is several times faster than walking networkx's views.
    `columns` has, for each node that is measured with error, the child that stands for its column.
    """

    parents: Adjacency
    children: Adjacency
    hidden: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        nodes: Iterable[str],
        arrows: Mapping[tuple[str, str], Weight],
        links: Mapping[tuple[str, str], Weight],
    ) -> "Structure":
        parents: dict[str, dict[str, Weight]] = {node: {} for node in nodes}
        children: dict[str, dict[str, Weight]] = {node: {} for node in parents}
        for (source, target), weight in arrows.items():
            if weight.low or weight.high:
                parents[target][source] = children[source][target] = weight
        hidden = {}
        for (a, b), weight in sorted(item for item in links.items() if not item[1].is_zero):
            name = f"U({a}, {b})"
            while name in parents:
                name += "'"
            hidden[name], parents[name] = (a, b), {}
            children[name] = dict(zip((a, b), _loadings(weight), strict=True))
            for end, loading in children[name].items():
                parents[end][name] = loading
        return cls(parents, children, hidden)

    @cached_property
    def rank(self) -> dict[str, int]:
        """Each node's place in causal order. Ties go by name, so typing order plays no part."""
        waiting = {node: len(parents) for node, parents in self.parents.items()}
        ready = sorted(node for node, count in waiting.items() if not count)
        rank: dict[str, int] = {}
        while ready:
            node = heapq.heappop(ready)
            rank[node] = len(rank)
            for child in self.children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    heapq.heappush(ready, child)
        if len(rank) < len(waiting):
            raise DagovbError(
                f"The graph has a cycle: {self._cycle(waiting.keys() - rank.keys())}. Remove an "
                "edge, or split a variable by time (income_2020, income_2021)."
            )
        return rank

    def in_order(self, nodes: Iterable[str]) -> list[str]:
        """The nodes with causes before their effects."""
        return sorted(nodes, key=self.rank.__getitem__)

    def ancestors(self, nodes: Iterable[str], avoiding: Container[str] = ()) -> set[str]:
        """The nodes, and all that reach them by a directed path clear of `avoiding`."""
        return _closure(self.parents, nodes, avoiding)

    def descendants(self, nodes: Iterable[str], avoiding: Container[str] = ()) -> set[str]:
        """The nodes, and all that they reach by a directed path clear of `avoiding`."""
        return _closure(self.children, nodes, avoiding)

    def without_arrows(self, source: str, targets: Iterable[str]) -> "Structure":
        """The graph less the arrows from `source` into `targets`."""
        parents, kept = dict(self.parents), dict(self.children[source])
        for target in targets:
            if kept.pop(target, None) is not None:
                parents[target] = {p: w for p, w in parents[target].items() if p != source}
        return replace(self, parents=parents, children={**self.children, source: kept})

    def with_columns(self, noisy: Set[str]) -> "Structure":
        """The graph with one more child for each noisy node: the node plus an error.

        Such a child lies on no path. Controlling for it opens colliders, and blocks nothing.
        """
        if not noisy:
            return self
        parents, children, columns = dict(self.parents), dict(self.children), {}
        for node in sorted(noisy):
            name = f"{node}*"
            while name in parents:
                name += "*"
            columns[node], parents[name], children[name] = name, {node: Weight.exactly(1.0)}, {}
            children[node] = {**children[node], name: parents[name][node]}
        return Structure(parents, children, self.hidden, columns)

    def with_child(self, name: str, of: Iterable[str]) -> "Structure":
        """The graph with one more node, which these nodes cause."""
        arrows = dict.fromkeys(of, POSITIVE)
        children = {node: {**self.children[node], name: POSITIVE} for node in arrows}
        parents = {**self.parents, name: arrows}
        return replace(self, parents=parents, children={**self.children, **children, name: {}})

    def measured(self, nodes: Iterable[str]) -> frozenset[str]:
        """What a regression on these nodes uses: each noisy one gives way to its column."""
        return frozenset((self.columns.get(v, v) for v in nodes) if self.columns else nodes)

    def named(self, nodes: Iterable[str]) -> frozenset[str]:
        """The reverse of `measured`, which gives the user's names."""
        names = {column: node for node, column in self.columns.items()}
        return frozenset((names.get(v, v) for v in nodes) if names else nodes)

    def _cycle(self, stuck: set[str]) -> str:
        """Every node that could not be ordered has such a parent, so going up must loop."""
        seen: dict[str, int] = {}
        node = min(stuck)
        while node not in seen:
            seen[node] = len(seen)
            node = min(parent for parent in self.parents[node] if parent in stuck)
        cycle = [node, *reversed(list(seen)[seen[node] :])]
        return " → ".join(cycle if len(cycle) <= 30 else [*cycle[:15], "…", *cycle[-15:]])


def _loadings(weight: Weight) -> tuple[Weight, Weight]:
    if weight.number is None:
        return POSITIVE, weight
    size = math.sqrt(abs(weight.number))
    return Weight.exactly(size), Weight.exactly(size * weight.sign)


def _closure(step: Adjacency, start: Iterable[str], avoiding: Container[str]) -> set[str]:
    found = set(start)
    queue = list(found)
    for node in queue:
        for neighbour in step[node]:
            if neighbour not in found and neighbour not in avoiding:
                found.add(neighbour)
                queue.append(neighbour)
    return found
