"""A path through the DAG, and every path between treatment and outcome with what blocks it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import TYPE_CHECKING

from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.graph.structure import Structure
from dagovb.graph.weight import SYMBOLS, Symbol, product_of
from dagovb.reasoning.question import Question
from dagovb.result import Listing, Result, above, frame

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Path:
    """Nodes, and between each two an arrow (→, ← or ↔) and its sign."""

    nodes: tuple[str, ...]
    arrows: tuple[str, ...]
    signs: tuple[Symbol, ...]

    @classmethod
    def through(cls, graph: Structure, walk: Iterable[str]) -> Path:
        """The path along neighbours in `graph`, with each hidden parent folded back into ↔."""
        steps = list(walk)
        nodes, arrows, signs = steps[:1], [], []
        for here, there in pairwise(steps):
            if here in graph.hidden:
                arrows.append("↔")
                signs.append(prod(weight.sign for weight in graph.children[here].values()))
            elif there in graph.hidden:
                continue
            elif there in graph.children[here]:
                arrows.append("→")
                signs.append(graph.children[here][there].sign)
            else:
                arrows.append("←")
                signs.append(graph.parents[here][there].sign)
            nodes.append(there)
        return cls(tuple(nodes), tuple(arrows), tuple(SYMBOLS[sign] for sign in signs))

    @property
    def product(self) -> Symbol:
        """The sign of the product of the edges."""
        return product_of(*self.signs)

    @property
    def is_causal(self) -> bool:
        return all(arrow == "→" for arrow in self.arrows)

    @property
    def colliders(self) -> tuple[str, ...]:
        """The nodes that both neighbouring arrows point into."""
        turns = zip(self.nodes[1:], pairwise(self.arrows), strict=False)
        return tuple(node for node, (before, after) in turns if before != "←" and after != "→")

    def __str__(self) -> str:
        return str(above("wording.path_text:route")(self))


@dataclass(frozen=True, repr=False)
class JudgedPath(Result):
    """A path, and the nodes on it that block it: controls, and colliders that nothing opens."""

    path: Path
    blocked_by: tuple[str, ...]

    words = "path_text:judged_path"
    facts = ("nodes", "arrows", "is_causal", "is_open", "blocked_by")

    @classmethod
    def of(cls, path: Path, given: Set[str], opened: Set[str]) -> JudgedPath:
        colliders = set(path.colliders)
        blocking = [n for n in path.nodes if (n not in opened if n in colliders else n in given)]
        return cls(path, tuple(blocking))

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.path.nodes

    @property
    def arrows(self) -> tuple[str, ...]:
        return self.path.arrows

    @property
    def is_causal(self) -> bool:
        return self.path.is_causal

    @property
    def is_open(self) -> bool:
        return not self.blocked_by


@dataclass(frozen=True, repr=False, eq=False)
class Paths(Listing[JudgedPath]):
    """The paths from the treatment to the outcome, found as they are asked for."""

    question: Question
    controls: tuple[str, ...]

    words = "path_text:paths"
    facts = ("first", "has_more", "controls")

    def search(self) -> Iterator[JudgedPath]:
        graph, given = self.question.graph, self.question.conditioned(self.controls)
        opened = graph.ancestors(given)
        for nodes in _simple_paths(graph, self.question.treatment, self.question.outcome):
            yield JudgedPath.of(Path.through(graph, nodes), given, opened)

    def to_frame(self) -> pd.DataFrame:
        """The `first` paths. `showing(n)` sets how many."""
        rows = [(str(p.path), p.is_causal, p.is_open, p.blocked_by) for p in self.first]
        return frame(rows, ["path", "is_causal", "is_open", "blocked_by"])


def paths(dag: DAG, controls: Names | None = None) -> Paths:
    """A lazy iterator of the paths between treatment and outcome, a shortest one first.

    Each has `.nodes`, `.is_causal`, `.is_open` and `.blocked_by`. Selected nodes count as controls.

    >>> list(dv.paths(dv.parse("g -> {d y}  d -> y", treatment="d", outcome="y"), ["g"]))
    [d → y: causal, open, d ← g → y: not causal, blocked by holding g fixed]
    """
    question = Question.of(dag)
    return Paths(question, question.controls(controls))


def _simple_paths(graph: Structure, start: str, end: str) -> Iterator[list[str]]:
    """Depth first, but a dead end is not tried again until the path that walled it in retreats.

    That is Johnson's rule for listing cycles, and it keeps the delay between paths polynomial.
    """
    neighbours = _toward(graph, end)
    if start not in neighbours:
        return
    trail = {start: iter(neighbours[start])}
    dead: set[str] = set()
    fruitful = 0  # this many nodes at the head of the trail have led to the end
    while trail:
        here = next(reversed(trail))
        step = next((n for n in trail[here] if n not in trail and n not in dead), None)
        if step == end:
            fruitful = len(trail)
            yield [*trail, end]
        elif step is not None:
            trail[step] = iter(neighbours[step])
        else:
            trail.popitem()
            if len(trail) >= fruitful:
                dead.add(here)
                continue
            fruitful, freed = len(trail), [here]
            for node in freed:
                revived = dead.intersection(neighbours[node])
                dead -= revived
                freed += revived


def _toward(graph: Structure, end: str) -> dict[str, list[str]]:
    """For each node joined to `end`, its neighbours with the nearest to `end` first."""
    neighbours: dict[str, list[str]] = {end: []}
    queue = [end]
    for node in queue:
        for other in sorted([*graph.parents[node], *graph.children[node]]):
            if other not in neighbours:
                queue.append(other)
            neighbours.setdefault(other, []).append(node)
    return neighbours
