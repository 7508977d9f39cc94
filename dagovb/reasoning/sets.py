"""Every minimal valid control set, and the smallest.

Take the ancestors of treatment and outcome in the back-door graph, join each node to its parents
and the parents to each other, and forget the directions. The minimal valid sets are the minimal
cuts between treatment and outcome in this "moral" graph (van der Zander, Liśkiewicz and Textor
2019). It is never built, because a node with k parents would add k² edges.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.combination import Combination
from dagovb.reasoning.joint import question_of_sets
from dagovb.reasoning.paths import Path
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.reasoning.selection import recovery
from dagovb.reasoning.separators import minimal_set, minimum_set, side_of
from dagovb.reasoning.target import Effect
from dagovb.result import Listing, Result, above, frame

if TYPE_CHECKING:
    import pandas as pd


class NodeSet(Result, frozenset[str]):
    """A frozenset of names that can say why it answers a question."""

    question: Question

    def __new__(cls, question: Question, nodes: Iterable[str]) -> Self:
        answer = super().__new__(cls, nodes)
        answer.question = question
        return answer

    @property
    def controls(self) -> frozenset[str]:
        """The members to hold fixed, as a plain frozenset."""
        return frozenset(self)

    @property
    def claim(self) -> Claim:
        """Of several treatments' claims, the first that has a reservation."""
        claims = [Claim.of(part, sorted(self), valid=True) for part in self.question.parts]
        return next((claim for claim in claims if claim.reason), claims[0])

    @property
    def withheld(self) -> str | None:
        """Why these controls are not sure to give the effect."""
        return self.claim.withheld

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.question, frozenset(self))


@dataclass(frozen=True, repr=False, eq=False)
class AdjustmentSets(Listing[frozenset[str]]):
    """The minimal valid sets that hold all of `include` and none of `exclude`."""

    question: Question
    include: frozenset[str]
    exclude: frozenset[str]

    words = "controls:minimal_sets"
    facts = ("first", "has_more", "include", "exclude", "among_selected")

    def search(self) -> Iterator[frozenset[str]]:
        question = self.question
        allowed = question.allowed - self.exclude if self.exclude else question.allowed
        if self.exclude & question.matched:
            return iter(())
        return _minimal_sets(question, self.include | question.required | question.matched, allowed)

    @property
    def among_selected(self) -> bool:
        """Whether a valid set gives only the effect among the selected."""
        return self.question.selected_differ

    @property
    def obstacle(self) -> Obstacle | None:
        """Why no set is valid even without `include` and `exclude`, if that is so."""
        return obstacle(self.question)

    def to_frame(self) -> pd.DataFrame:
        """The `first` sets. `showing(n)` sets how many."""
        return frame([(tuple(sorted(s)), len(s)) for s in self.first], ["controls", "size"])


class SmallestSet(NodeSet):
    """The valid set with the fewest controls."""

    words = "controls:smallest_set"
    facts = ("controls", "withheld")

    @classmethod
    def of(cls, question: Question) -> SmallestSet:
        minimal = some_valid_set(question)
        return cls(question, minimal if len(minimal) < 2 else minimum_set(question))


def adjustment_sets(
    dag: DAG,
    *,
    effect: Effect = "total",
    held: Names | None = None,
    include: Names | None = (),
    exclude: Names | None = (),
) -> AdjustmentSets:
    """A lazy iterator of the minimal valid control sets, as frozensets.

    Each holds all of `include`, none of `exclude` and nothing else that it could do without. One
    empty set means that no controls are needed; no sets, that adjustment can't work. Each set has
    the `held` nodes. With several treatments, the sets are for their joint effect.

    >>> sets = dv.adjustment_sets(dv.parse("g -> p -> d -> y  g -> y", treatment="d", outcome="y"))
    >>> list(sets)
    [frozenset({'g'}), frozenset({'p'})]
    """
    question = question_of_sets(dag, effect, held)
    included = frozenset(question.controls(() if include is None else include))
    excluded = frozenset(dag.known(exclude, "excluded node"))
    if both := included & excluded:
        option = "held" if min(both) in question.required else "include"
        raise DagovbError(f"{min(both)!r} is in both {option} and exclude. Keep it in one.")
    return AdjustmentSets(question, included - question.required, excluded)


def smallest_set(dag: DAG, *, effect: Effect = "total", held: Names | None = None) -> SmallestSet:
    """A valid set with the fewest controls, as a frozenset. If none is valid, the error says why.

    Of several equally small sets it is the nearest to the outcome, which is the most precise.

    >>> dag = dv.parse("r -> {g h y}  {g h} -> d -> y", treatment="d", outcome="y")
    >>> sorted(dv.smallest_set(dag))
    ['r']
    """
    return SmallestSet.of(question_of_sets(dag, effect, held))


def some_valid_set(question: Question) -> frozenset[str]:
    """A minimal valid set, or an error that says why there is none."""
    controls = minimal_set(question)
    if controls is None:
        raise DagovbError(str(obstacle(question)))
    return controls


def _minimal_sets(
    question: Question, include: frozenset[str], allowed: Set[str]
) -> Iterator[frozenset[str]]:
    """Each minimal cut once, moving from the outcome toward the treatment (after Takata 2010).

    The cuts beyond one are split by the first of its members that they give up. A branch holds
    one cut nearest the outcome, or none at all, and two walks tell which: so the delay is
    polynomial.
    """
    first = minimal_set(question, include, allowed)
    if first is None:
        return
    yield first

    graph, x, y = question.back_door, question.treatment, question.outcome
    fixed, allowed = question.conditioned(include), allowed - question.dag.noisy
    ancestors = graph.ancestors([x, y, *fixed])
    nearest_treatment = side_of(graph, x, fixed | allowed, ancestors)
    # The nodes still on offer, those that the branch must keep, and those left to give up.
    branches: list[tuple[Set[str], frozenset[str], list[str]]] = []

    def branch_from(cut: frozenset[str], kept: frozenset[str], beyond: Set[str]) -> None:
        if movable := sorted(cut - kept - include - nearest_treatment):
            branches.append(((beyond & allowed) - fixed, kept, movable))

    branch_from(first, frozenset(), side_of(graph, x, question.conditioned(first), ancestors))
    while branches:
        offered, kept, movable = branches[-1]
        given_up = movable.pop()
        if not movable:
            branches.pop()
        kept = kept.union(movable)
        blockers = offered - {given_up}
        boundary = blockers & side_of(graph, y, fixed | blockers, ancestors)
        beyond = side_of(graph, x, fixed | boundary, ancestors)
        cut = include | (boundary & beyond)
        if kept <= cut:
            yield cut
            branch_from(cut, kept, beyond)


@dataclass(frozen=True)
class Obstacle:
    """What stands in the way of adjustment.

    `selected` are nodes that the sample was selected on and that cause the bias. `path` stays open
    whatever is controlled. Measuring the `latent` nodes, and the common causes behind the `links`
    (each a `<->`), would allow a valid set, if the `noisy` nodes were measured without error too.
    Error in the treatment leaves the estimate `attenuated`, even with the controls in `closing`,
    which close every biasing path. The `held` nodes are affected by the effect itself, so that a
    regression on them distorts it. Several regressions together may give it: it is `combinable`.
    The attenuation may come from `misclassified` ends. `recovery` says what would undo a selection.
    """

    selected: tuple[str, ...]
    path: Path | None = None
    latent: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    noisy: tuple[str, ...] = ()
    attenuated: bool = False
    closing: frozenset[str] | None = None
    held: tuple[str, ...] = ()
    combinable: bool = False
    misclassified: tuple[str, ...] = ()
    recovery: str | None = None

    def __str__(self) -> str:
        return str(above("wording.controls:no_valid_set")(self))


def obstacle(question: Question) -> Obstacle | None:
    """None if some set of observed nodes is valid."""
    found = _obstacle(question)
    if found and found.selected:
        found = replace(found, recovery=recovery(question))
    if found and any(part.held for part in question.parts):
        lacking = [part for part in question.parts if minimal_set(part) is None]
        return replace(found, combinable=all(Combination.of(q, q.dag.observed) for q in lacking))
    return found


def _obstacle(question: Question) -> Obstacle | None:
    if question.is_attenuated:
        rest = _obstacle(question.unattenuated) or Obstacle(())
        ends = tuple(end for end in question.mismeasured if end in question.dag.misclassified)
        closing = minimal_set(question.unattenuated)
        return replace(rest, attenuated=True, closing=closing, misclassified=ends)
    dag, graph, selected = question.dag, question.back_door, question.selected
    if selected & question.forbidden:
        return Obstacle(tuple(sorted(selected & question.forbidden)))
    if held := question.required & question.forbidden:
        return Obstacle((), held=tuple(sorted(held)))
    x, y, fixed = question.treatment, question.outcome, question.always_fixed
    ancestors = graph.ancestors([x, y, *fixed])
    best = ancestors & question.blockers
    found = reach(graph, [x], best | fixed, open_colliders=ancestors, within=ancestors, until=y)
    if y not in found:
        return None
    walk = found.walk_to(y)
    path = Path.through(graph, walk if x in dag else walk[1:])  # a joint treatment is no node
    cure = _to_measure(question, best)
    opened_by_selection = set(path.colliders) - graph.ancestors([x, y])
    return Obstacle(
        tuple(sorted(graph.descendants(opened_by_selection) & selected)),
        path,
        tuple(node for node in cure if node in dag.latent),
        tuple(graph.hidden[node] for node in cure if node in graph.hidden),
        tuple(node for node in cure if node in dag.noisy),
    )


def _to_measure(question: Question, controls: Set[str]) -> list[str]:
    """The nodes that would make these controls valid, if they were measured exactly.

    A held node is in every set, so its error is blamed only if the others would not be enough.
    """
    dag = question.dag
    unmeasured = dag.latent | dag.noisy | question.graph.hidden.keys()
    unmeasured -= question.forbidden | question.selected
    for mended in dag.noisy - question.required, dag.noisy:
        exact = question.asked_of(dag.measured_exactly(mended)) if mended else question
        if (valid := minimal_set(exact, controls, unmeasured)) is not None:
            return sorted(valid - controls - (dag.noisy - mended))
    return []
