"""Variables that move the treatment and reach the outcome through nothing else.

A node is an instrument given some controls if, with them, it is connected to the treatment and
separated from the outcome in the back-door graph. Finding such controls is NP-hard in general, but
if any among the ancestors will do, the separator nearest the outcome does (van der Zander, Textor
and Liśkiewicz 2015). Only that one is tried.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dagovb.graph.dag import DAG
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.reasoning.separators import minimal_set, nearest_separators
from dagovb.reasoning.target import Effect
from dagovb.result import Findings, above, frame

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Instrument:
    """`instrument` is valid with `given` as the controls in both stages."""

    instrument: str
    given: frozenset[str]

    def __repr__(self) -> str:
        return str(above("wording.identification:instrument")(self))


@dataclass(frozen=True, repr=False)
class Instruments(Findings[Instrument]):
    """The instruments that were found. Each has its `instrument`, and the controls `given`."""

    question: Question

    words = "identification:instruments"
    facts = ("found",)

    def to_frame(self) -> pd.DataFrame:
        rows = [(item.instrument, tuple(sorted(item.given))) for item in self]
        return frame(rows, ["instrument", "given"])


def instruments(dag: DAG, *, effect: Effect = "total") -> Instruments:
    """The instruments for the treatment, each with the controls that it needs.

    Those that need fewest come first. Nothing that the treatment affects is offered as an
    instrument. One that works only by controlling for a collider may be missed.

    >>> dag = dv.parse("z -> d -> y  d <-> y  w -> {z y}", treatment="d", outcome="y")
    >>> list(dv.instruments(dag))
    [z, controlling for w]
    """
    return instruments_for(Question.of(dag, effect))


def instruments_for(question: Question) -> Instruments:
    graph, x, y = question.back_door, question.treatment, question.outcome
    fixed = question.always_fixed
    if question.is_odds or question.misclassified_ends or not fixed.isdisjoint(question.forbidden):
        return Instruments((), question)
    related = graph.descendants(graph.ancestors([x, y, *fixed]))
    usable = graph.measured(question.allowed) - fixed
    candidates = (usable & related) - question.descendants
    sharing = defaultdict(list)
    separators = nearest_separators(graph, y, candidates, usable, fixed)
    for node, given in separators.items():
        sharing[given].append(node)
    found = []
    for given, nodes in sharing.items():
        relevant = reach(graph, [x], given | fixed)
        found += [
            Instrument(v, given | question.required)
            for v in graph.named(v for v in nodes if v in relevant)
        ]
    found.sort(key=lambda i: (len(i.given), i.instrument not in graph.parents[x], i.instrument))
    return Instruments(tuple(found), question)


def controls_for(question: Question, nodes: Collection[str]) -> frozenset[str] | None:
    """Controls with which all these nodes are instruments together, if some are found."""
    needed = {item.instrument: item.given for item in instruments_for(question)}
    if not needed.keys() >= set(nodes):
        return None
    controls = frozenset().union(*(needed[node] for node in nodes)).difference(nodes)
    leaks = reach(question.back_door, [question.outcome], question.conditioned(controls)).nodes
    return controls if leaks.isdisjoint(nodes) else None


def needed_instruments(question: Question) -> dict[str, frozenset[str]]:
    """Each instrument with its controls, if no control set is valid. Otherwise none is needed."""
    if minimal_set(question) is not None:
        return {}
    return {item.instrument: item.given for item in instruments_for(question)}
