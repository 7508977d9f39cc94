"""Which missing arrows a set of controls rests on, by reachability.

A new edge opens a biasing walk if one end of the effect reaches each of its two nodes, in the way
that the edge needs. An arrow can also put a control after a mediator, or make it one. So a few
walks answer for every pair of nodes, and no graph with the edge is ever built.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Literal, NamedTuple

from dagovb import limits
from dagovb.graph.structure import Structure
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import Outside, reach


class MissingArrow(NamedTuple):
    source: str
    arrow: Literal["->", "<->"]
    target: str

    @property
    def edge(self) -> tuple[str, str, str]:
        return self.source, self.arrow, self.target


class _Side(NamedTuple):
    """Where an open walk from one end could take a new edge: by its arrowhead, or by its tail."""

    heads: Set[str]
    tails: Set[str]


@dataclass(frozen=True)
class MissingArrows:
    """The answers are exact for a valid set. For any other, they are about adding a bias."""

    question: Question
    controls: tuple[str, ...]

    def __iter__(self) -> Iterator[MissingArrow]:
        """Those that would bias the estimate, the hidden causes first."""
        graph, nodes = self.question.graph, sorted(self.question.dag.nodes)
        limits.refuse_above(limits.NODES_IN_PAIRS, len(nodes), "nodes to list missing arrows for")
        for a, b in combinations(nodes, 2):
            if self.link_biases(a, b):
                yield MissingArrow(a, "<->", b)
        ancestors = {node: graph.ancestors([node]) for node in nodes}
        for a, b in permutations(nodes, 2):
            if b not in ancestors[a] and a not in graph.parents[b] and self.arrow_biases(a, b):
                yield MissingArrow(a, "->", b)

    def link_biases(self, a: str, b: str) -> bool:
        """Whether a hidden cause of the two would."""
        if self.question.sampled and self._spoils_sampling(a, b, bidirected=True):
            return True
        x, y = self._of_treatment.heads, self._of_outcome.heads
        return (a in x and b in y) or (b in x and a in y)

    def arrow_biases(self, a: str, b: str) -> bool:
        """Whether a → b would, if it makes no cycle."""
        question, reaches_control = self.question, b in self._above_controls
        if question.sampled and self._spoils_sampling(a, b, bidirected=False):
            return True
        if self._carries_effect(a, b):
            is_confounded = a != question.treatment and a in self._confounded_with_treatment
            is_noisy = bool(question.mismeasured)
            return reaches_control or a in self._below_bad_controls or is_confounded or is_noisy
        x, y = self._of_treatment, self._of_outcome
        if (a in x.tails and b in y.heads) or (a in y.tails and b in x.heads):
            return True
        is_collider = a in x.tails and a in y.tails
        return reaches_control and (is_collider or a in self._after_carriers)

    def _spoils_sampling(self, a: str, b: str, *, bidirected: bool) -> bool:
        """Whether it would tie the treatment to being sampled. For this the graph is built."""
        question = self.question
        graph = question.dag.with_edge(a, b, bidirected=bidirected).structure
        given = {*self._given, question.outcome}
        return not reach(graph, [question.treatment], given).nodes.isdisjoint(question.sampled)

    def _carries_effect(self, a: str, b: str) -> bool:
        question = self.question
        if question.target.held == "mediators":
            return (a, b) == (question.treatment, question.outcome)
        return a in self._below_treatment and b in self._above_outcome

    @cached_property
    def _given(self) -> frozenset[str]:
        return self.question.conditioned(self.controls)

    @cached_property
    def _above_controls(self) -> set[str]:
        return self.question.graph.ancestors(self._given)

    @cached_property
    def _below_treatment(self) -> set[str]:
        return self.question.graph.descendants([self.question.treatment], self.question.required)

    @cached_property
    def _above_outcome(self) -> set[str]:
        return self.question.graph.ancestors([self.question.outcome], self.question.required)

    @cached_property
    def _after_carriers(self) -> set[str]:
        return self.question.graph.descendants(self.question.carriers)

    @cached_property
    def _below_bad_controls(self) -> set[str]:
        """The nodes whose path from the treatment passes a control, or a cause of one."""
        question = self.question
        affected = (self._below_treatment & self._above_controls) - {question.treatment}
        return question.graph.descendants(affected, question.required)

    @cached_property
    def _confounded_with_treatment(self) -> Set[str]:
        """What the treatment reaches in other ways than straight down its arrows."""
        graph, x = self.question.back_door, self.question.treatment
        straight = graph.children[x].keys() - self._above_controls
        return self._side(graph.without_arrows(x, straight), x, self.question.outcome).tails

    @cached_property
    def _of_treatment(self) -> _Side:
        return self._side(self.question.back_door, self.question.treatment, self.question.outcome)

    @cached_property
    def _of_outcome(self) -> _Side:
        return self._side(self.question.back_door, self.question.outcome, self.question.treatment)

    def _side(self, graph: Structure, end: str, other: str) -> _Side:
        near, given = reach(graph, [end], self._given, within=Outside({other})), self._given
        return _Side((near.up.keys() - given) | (near.down.keys() & given), near.nodes - given)
