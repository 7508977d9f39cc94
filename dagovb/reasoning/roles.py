"""The part that each node plays between treatment and outcome.

A role belongs to a node's place on a path, so one node can have several: a confounder on one path
may be a collider on another.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dagovb.graph.dag import DAG
from dagovb.graph.node import near_twins
from dagovb.graph.structure import Structure
from dagovb.reasoning.instruments import needed_instruments
from dagovb.reasoning.paths import Path
from dagovb.reasoning.precision import as_added_control
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import Outside, reach
from dagovb.result import Result, above, frame

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Classification(Result):
    """Every node's roles. `result["ability"]` gives one node's, and `members` the reverse."""

    question: Question
    members: dict[str, frozenset[str]]
    collider_paths: dict[str, Path]
    all_colliders_found: bool
    hidden_confounders: tuple[tuple[str, str], ...]
    reverse_causation: bool

    words = "node_roles:classification"
    facts = (
        "confounders",
        "common_causes",
        "bad_controls",
        "conditional_instruments",
        "reverse_causation",
    )

    @property
    def confounders(self) -> frozenset[str]:
        """The nodes on back-door paths open with no controls, the treatment's effects aside."""
        return self.members["common cause"] | self.members["confounder"]

    @property
    def common_causes(self) -> frozenset[str]:
        return self.members["common cause"]

    @property
    def bad_controls(self) -> frozenset[str]:
        """Every descendant of the treatment but the outcome."""
        return self.question.bad_controls

    @cached_property
    def conditional_instruments(self) -> dict[str, frozenset[str]]:
        """Where no control set is valid: the nodes that are instruments given other nodes."""
        return {node: given for node, given in needed_instruments(self.question).items() if given}

    @cached_property
    def if_controlled(self) -> dict[str, str]:
        """The one thing to know about controlling for each node, however many roles it has."""
        question, selected = self.question, self.question.dag.selected
        graph, noisy = question.dag.structure, question.dag.noisy
        opened = graph.ancestors(selected)
        opening = {
            node
            for collider, path in self.collider_paths.items()
            if collider not in opened and selected.isdisjoint(path.nodes)
            for node in graph.descendants([collider]) - set(path.nodes) | {collider}
        }
        # A later line overrules an earlier one.
        groups: dict[str, Iterable[str]] = {
            "unknown": set(question.dag.nodes) - {question.treatment, question.outcome},
            "opens a path": opening,
            "blocks paths": self.confounders,
            "blocks and opens": self.confounders & opening,
            "blocks in part": self.confounders & noisy,
        }
        found = {node: effect for effect, nodes in groups.items() for node in nodes}
        found |= as_added_control(question)
        groups = {
            "conditional instrument": self.conditional_instruments,
            "descendant of a mediator": self.members["descendant of a mediator"],
            "descendant of the outcome": self.members["descendant of the outcome"]
            & question.forbidden,
            "mediator": self.members["mediator"],
            "noisy mediator": self.members["mediator"] & noisy,
            "matched": question.matched,
            "selected": selected,
        }
        return found | {node: effect for effect, nodes in groups.items() for node in nodes}

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        return {node: self[node] for node in self.question.dag.nodes}

    @property
    def near_twins(self) -> list[tuple[str, ...]]:
        """Groups of names that may be one variable, typed in several ways."""
        return near_twins(self.question.dag.nodes)

    def __iter__(self) -> Iterator[str]:
        return iter(self.question.dag.nodes)

    def __getitem__(self, node: str) -> tuple[str, ...]:
        self.question.dag.known([node])
        held = tuple(role for role, nodes in self.members.items() if node in nodes)
        return (*held, "conditional instrument") if node in self.conditional_instruments else held

    def to_frame(self) -> pd.DataFrame:
        """A row for each role of each node, with the reason and what controlling would do."""
        return frame(
            above("wording.node_roles:rows")(self), ["node", "role", "reason", "if_controlled"]
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"roles": above("wording.node_roles:rows")(self)}


def classify(dag: DAG) -> Classification:
    """Name the confounders, the bad controls and every other node's role, each with a reason.

    >>> roles = dv.classify(dv.parse("u -> {x y}  x -> m -> y", treatment="x", outcome="y"))
    >>> roles.confounders, roles.bad_controls, roles["m"]
    (frozenset({'u'}), frozenset({'m'}), ('mediator',))
    """
    question = Question.of(dag)
    graph, x, y = question.graph, question.treatment, question.outcome
    causes, confounders = confounding(question)
    collider_paths, all_found = colliders(question)
    colliding = set(collider_paths)

    after = question.bad_controls
    mediators = question.causal - {y}
    after_outcome = graph.descendants([y]) & after
    after_mediator = question.forbidden - question.causal - after_outcome - {x, y}
    after_collider = graph.descendants(colliding) - colliding - graph.ancestors([x, y])
    merely_after = after - question.forbidden - colliding - after_collider

    before = set(dag.nodes) - after - {x, y}
    near_x = reach(graph, [x], ()).nodes & before
    near_y = reach(question.back_door, [y], ()).nodes & before
    hidden_causes = confounders & (dag.latent | graph.hidden.keys())
    proxies = graph.descendants(hidden_causes) & before - confounders - dag.latent
    members: dict[str, Set[str]] = {
        "treatment": {x},
        "outcome": {y},
        "common cause": causes & before,
        "confounder": confounders & before - causes,
        "mediator": mediators,
        "collider": colliding & after,
        "descendant of the outcome": after_outcome,
        "descendant of a mediator": after_mediator,
        "descendant of the treatment": merely_after,
        "pre-treatment collider": colliding & before,
        "descendant of a collider": after_collider - question.forbidden,
        "proxy": proxies,
        "correlate": near_x & near_y - confounders - proxies - colliding - after_collider,
        "instrument": near_x - near_y,
        "outcome predictor": near_y - near_x,
        "unrelated": before - near_x - near_y,
    }
    return Classification(
        question,
        {
            role: frozenset(nodes).difference(graph.columns.values())
            for role, nodes in members.items()
        },
        collider_paths,
        all_found,
        tuple(ends for node, ends in graph.hidden.items() if node in confounders),
        reverse_causation=y in graph.ancestors([x]),
    )


_WORK_LIMIT = 1_000_000  # nodes visited in looking for colliders


def confounding(question: Question) -> tuple[set[str], set[str]]:
    """The common causes, and all nodes on back-door paths that are open with no controls.

    A common cause has separate routes to treatment and outcome. Seen from those two, then, no
    other node stands in front of it, which is what a dominator tree shows (Textor and Liśkiewicz
    2011).
    """
    import networkx as nx

    graph, x, y = question.graph, question.treatment, question.outcome
    ancestors = graph.ancestors([x, y])
    root = ""
    upstream: nx.DiGraph[str] = nx.DiGraph([(root, x), (root, y)])
    upstream.add_edges_from(
        (node, parent)
        for node in ancestors
        for parent in graph.parents[node]
        if parent not in (x, y)
    )
    dominators = nx.immediate_dominators(upstream, root)
    causes = {node for node, front in dominators.items() if front == root} - {root, x, y}
    on_paths = graph.descendants(causes, avoiding=(x, y)) & dominators.keys()
    reversed_effect = graph.descendants([y]) & graph.ancestors([x])
    return causes, (on_paths | reversed_effect) - question.descendants - {y}


def colliders(question: Question) -> tuple[dict[str, Path], bool]:
    """Nodes that alone block some path, each with that path; and whether all nodes were tried."""
    graph, x, y = question.graph, question.treatment, question.outcome
    from_x = reach(graph, [x], (), within=Outside({y})).nodes
    from_y = reach(graph, [y], (), within=Outside({x})).nodes
    found, work = dict[str, Path](), 0
    for node in graph.in_order((from_x & from_y) - {x, y}):
        left, right = (side.intersection(graph.parents[node]) for side in (from_x, from_y))
        if not (left and right) or len(left | right) < 2:
            continue
        if work > _WORK_LIMIT:
            return found, False
        for start, end in (x, y), (y, x):
            walk, cost = _collision(graph, start, node, end)
            work += cost
            if walk:
                found[node] = Path.through(graph, walk if start == x else walk[::-1])
                break
    return found, True


def _collision(graph: Structure, start: str, node: str, end: str) -> tuple[list[str], int]:
    """Open paths from `start` and from `end` into `node` that don't meet, joined; and the cost."""
    first = reach(graph, [start], (), within=Outside({node, end}))
    cost = len(first.up) + len(first.down)
    heads = [first.walk_to(parent) for parent in sorted(graph.parents[node]) if parent in first]
    for head in sorted(heads, key=len):
        if cost < _WORK_LIMIT:
            second = reach(graph, [end], (), within=Outside({node, *head}))
            cost += len(second.up) + len(second.down)
            tails = [second.walk_to(other) for other in graph.parents[node] if other in second]
            if tails:
                return [*head, node, *min(tails, key=len)[::-1]], cost
    return [], cost
