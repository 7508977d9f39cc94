"""What a diagram points out: the arrows on open paths, and the roles of the nodes.

Paths are too many to list. Open *walks* are easy to find, but one that goes down to a dead end and
back is no path. So an arrow counts as biasing only once a path through it has been found. Take the
shortest open walk through it. If that visits a node twice, a true path makes at most one of the two
visits: ban each in turn, and search again.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

from dagovb.reasoning.instruments import needed_instruments
from dagovb.reasoning.mediation import Mediation
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import exits, reach
from dagovb.reasoning.roles import confounding

SEARCHES_PER_ARROW = 40

Ends = tuple[str, str]


@dataclass(frozen=True)
class Highlight:
    """The edges and nodes that a diagram marks. An edge is the pair of its ends.

    `causal` and `biasing` are the arrows on open paths of each kind, and `biasing_links` are the
    `<->` links on open biasing paths. `harmful` nodes are held fixed although no valid set contains
    them. Where no set is valid, `instruments` has each instrument with the controls that it needs.
    The estimate is `attenuated` if error in the treatment shrinks it.
    """

    causal: frozenset[Ends]
    biasing: frozenset[Ends]
    biasing_links: frozenset[Ends]
    confounders: frozenset[str]
    bad_controls: frozenset[str]
    harmful: frozenset[str]
    attenuated: bool
    instruments: dict[str, frozenset[str]] = field(hash=False)

    @classmethod
    def of(cls, question: Question, controls: tuple[str, ...]) -> "Highlight":
        if question.target.through:
            return cls._indirect(Mediation.of(question, controls))
        if question.parts[1:]:
            return cls._together(
                [cls.of(part, controls) for part in question.parts], question.dag.treatments
            )
        given, hidden = question.conditioned(controls), question.graph.hidden
        biasing = _biasing_arrows(question, given)
        _, confounders = confounding(question)
        return cls(
            causal=_causal_arrows(question, given),
            biasing=frozenset(ends for ends in biasing if ends[0] not in hidden),
            biasing_links=frozenset(hidden[source] for source, _ in biasing if source in hidden),
            confounders=frozenset(confounders - hidden.keys()),
            bad_controls=question.bad_controls,
            harmful=question.graph.named(given & question.forbidden),
            attenuated=question.is_attenuated and question.treatment in question.mismeasured,
            instruments=needed_instruments(question),
        )

    @classmethod
    def _indirect(cls, mediation: Mediation) -> "Highlight":
        """The paths through the mediators, and those that bias a regression behind the estimate."""
        question, graph = mediation.question, mediation.question.graph
        claims = mediation.sound_claims or mediation.leg_claims
        parts = [cls.of(claim.question, claim.controls) for claim in claims]
        before, after = graph.ancestors(mediation.passed), graph.descendants(mediation.passed)
        arrows = _causal_arrows(question, question.conditioned(mediation.controls))
        return replace(
            cls._together(parts, [question.treatment, *mediation.passed]),
            causal=frozenset((a, b) for a, b in arrows if b in before or a in after),
        )

    @classmethod
    def _together(cls, parts: list["Highlight"], asked: Iterable[str]) -> "Highlight":
        """What any of them marks. A node that is `asked` about is neither confounder nor bad."""

        def union(name: str) -> frozenset[Any]:
            return frozenset().union(*(getattr(part, name) for part in parts))

        edges = union("causal"), union("biasing"), union("biasing_links")
        confounders, bad, harmful = (
            union(name).difference(asked) for name in ("confounders", "bad_controls", "harmful")
        )
        return cls(*edges, confounders, bad, harmful, any(part.attenuated for part in parts), {})


def _causal_arrows(question: Question, given: frozenset[str]) -> frozenset[Ends]:
    graph, x, y = question.graph, question.treatment, question.outcome
    closed = (graph.parents.keys() - question.carriers - {x}) | given
    on_path = graph.descendants([x], closed) & graph.ancestors([y], closed)
    return frozenset((a, b) for a in on_path for b in graph.children[a] if b in on_path)


class _Visit(NamedTuple):
    node: str
    from_child: bool
    biasing: bool  # whether the walk has left the paths that carry the effect


_Steps = dict[_Visit, list[_Visit]]
_State = tuple[_Visit, bool]  # and whether the wanted arrow has been crossed
_Ban = tuple[str, int, bool]  # a node, one of its state's three flags, and the banned value


def _biasing_arrows(question: Question, given: Collection[str]) -> set[Ends]:
    """Arrows of `question.graph`, each on an open path that does not carry the effect."""
    x, y = question.treatment, question.outcome
    open_colliders = question.graph.ancestors(given)
    start = _Visit(x, True, False)
    steps = _useful(_open_steps(question, start, given, open_colliders), y)

    def arrows_along(path: Iterable[str]) -> Iterator[Ends]:
        return ((a, b) if b in question.graph.children[a] else (b, a) for a, b in pairwise(path))

    # This search can't give up, so an open back door always shows.
    reached = reach(question.back_door, [x], given, open_colliders=open_colliders, until=y)
    found = set(arrows_along(reached.walk_to(y) if y in reached else ()))
    walked = {ends for a in steps for b in steps[a] for ends in arrows_along([a.node, b.node])}
    for ends in sorted(walked):
        if ends not in found:
            found.update(arrows_along(_path_through(ends, steps, start, y)))
    return found


def _open_steps(
    question: Question, start: _Visit, given: Collection[str], open_colliders: set[str]
) -> _Steps:
    """Every step that an open walk from the treatment can take."""
    graph, steps, queue = question.graph, _Steps(), [start]
    for visit in queue:
        if visit in steps:
            continue
        node, onward = visit.node, []
        if node != question.outcome:
            to_parents, to_children = exits(node, visit.from_child, given, open_colliders)
            if to_parents:
                onward += [_Visit(parent, True, True) for parent in graph.parents[node]]
            if to_children:
                onward += [
                    _Visit(child, False, visit.biasing or child not in question.carriers)
                    for child in graph.children[node]
                ]
        steps[visit] = sorted(step for step in onward if step.node != start.node)
        queue += steps[visit]
    return steps


def _useful(steps: _Steps, outcome: str) -> _Steps:
    """Only the steps from which a biasing walk can go on to the outcome."""
    before: _Steps = {visit: [] for visit in steps}
    for visit, onward in steps.items():
        for step in onward:
            before[step].append(visit)
    queue = [visit for visit in steps if visit.node == outcome and visit.biasing]
    kept = set(queue)
    for visit in queue:
        queue += [earlier for earlier in before[visit] if earlier not in kept]
        kept.update(before[visit])
    return {visit: [step for step in steps[visit] if step in kept] for visit in queue}


def _path_through(ends: Ends, steps: _Steps, start: _Visit, outcome: str) -> list[str]:
    attempts = deque([frozenset[_Ban]()])
    for _ in range(SEARCHES_PER_ARROW):
        if not attempts:
            break
        bans = attempts.popleft()
        walk = _shortest_walk(ends, steps, start, outcome, bans)
        if choices := _bans_for_a_repeat(walk):
            attempts += [bans | {ban} for ban in choices]
        elif walk:
            return [visit.node for visit, _ in walk]
    return []


def _shortest_walk(
    ends: Ends, steps: _Steps, start: _Visit, outcome: str, bans: frozenset[_Ban]
) -> list[_State]:
    restricted = {ban[0] for ban in bans}
    before: dict[_State, _State | None] = {(start, False): None}
    queue = list(before)
    for state in queue:
        visit, crossed = state
        if crossed and visit.node == outcome:
            walk = [state]
            while earlier := before[walk[-1]]:
                walk.append(earlier)
            return walk[::-1]
        at_an_end = visit.node in ends
        for step in steps[visit]:
            # A path that meets either end of the arrow crosses it at once, and never comes back.
            if step.node in ends if crossed else at_an_end and step.node not in ends:
                continue
            onward = step, crossed or at_an_end
            if onward not in before and (
                step.node not in restricted or bans.isdisjoint(_flags(onward))
            ):
                before[onward] = state
                queue.append(onward)
    return []


def _bans_for_a_repeat(walk: list[_State]) -> tuple[_Ban, ...]:
    """Two bans, one of which every path obeys and neither of which this walk does."""
    last = {state[0].node: state for state in walk}
    for state in walk:
        for flags in zip(_flags(state), _flags(last[state[0].node]), strict=True):
            if flags[0] != flags[1]:
                return flags
    return ()


def _flags(state: _State) -> tuple[_Ban, ...]:
    (node, from_child, biasing), crossed = state
    return (node, 0, crossed), (node, 1, biasing), (node, 2, from_child)
