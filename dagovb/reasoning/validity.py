"""Is a control set valid? If not, why not, and what small change would make it so?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.reasoning import precision
from dagovb.reasoning.adjustment import Method, default_method
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.joint import question_of_sets
from dagovb.reasoning.missing_arrows import MissingArrow, MissingArrows
from dagovb.reasoning.open_paths import shortest_open_paths
from dagovb.reasoning.paths import Path
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import is_valid, minimal_set, minimum_set, sampling_is_harmless
from dagovb.reasoning.sets import Obstacle, obstacle
from dagovb.reasoning.target import Effect
from dagovb.result import Result, frame

if TYPE_CHECKING:
    import pandas as pd

_PATHS_SHOWN = 4
_PATHS_SIFTED = 40


@dataclass(frozen=True, repr=False)
class Check(Result):
    """The verdict on a control set. It is true when the set is valid."""

    question: Question
    controls: tuple[str, ...]
    valid: bool

    words = "controls:validity"
    facts = (
        "valid", "controls", "offending", "open_paths", "all_paths_shown", "repair", "obstacle",
        "wasteful", "helpful", "amplifiers", "withheld",
    )  # fmt: skip

    def __bool__(self) -> bool:
        return self.valid

    @property
    def method(self) -> Method:
        return default_method(self.question.parts[0])

    @classmethod
    def of(cls, question: Question, controls: tuple[str, ...]) -> Check:
        return cls(question, controls, is_valid(question, controls))

    @cached_property
    def claim(self) -> Claim:
        return Claim.of(self.question, self.controls, valid=self.valid)

    @property
    def withheld(self) -> str | None:
        """Why even this valid set is not sure to give the effect."""
        return self.claim.withheld if self.valid else None

    @cached_property
    def offending(self) -> dict[str, str]:
        """Each control, selected node or noisy treatment that causes a bias, with what it is."""
        question, graph = self.question, self.question.graph
        given = question.selected.union(self.controls) - question.sampled
        faults = {node: question.why_forbidden(node) for node in given & question.forbidden}
        colliders = {node for path in self.open_paths for node in path.colliders}
        openers = graph.descendants(colliders - given) & given
        suspects = self.repair.drop if self.repair else frozenset()
        for node in (colliders & given) | openers | suspects:
            faults.setdefault(
                node,
                "collider" if node in colliders
                else "descendant of a collider" if node in openers
                else "collider, or descendant of one",  # on no path that is shown
            )  # fmt: skip
        passed = {v for path in self.open_paths for v in path.nodes if v not in path.colliders}
        for node in given & passed - faults.keys():
            faults[node] = "control measured with error"
        for end in question.mismeasured if question.is_attenuated else ():
            is_binary = end in question.dag.misclassified
            role = "treatment" if end == question.treatment else "outcome"
            faults[end] = f"misclassified {role}" if is_binary else "treatment measured with error"
        if not sampling_is_harmless(question, question.conditioned(self.controls)):
            faults |= dict.fromkeys(question.sampled, "selection on more than the outcome")
        return dict(sorted(faults.items()))

    @cached_property
    def rests_on(self) -> tuple[MissingArrow, ...]:
        """For a valid set, the missing arrows and hidden causes that would make it invalid."""
        return tuple(MissingArrows(self.question, self.controls)) if self.valid else ()

    @property
    def advised(self) -> frozenset[str]:
        """The controls once all the advice is followed. There are none if no set is valid."""
        if self.valid:
            return self.helpful.union(self.controls) - self.wasteful
        return self.repair.controls if self.repair else frozenset()

    @property
    def open_paths(self) -> tuple[Path, ...]:
        """The shortest paths that are open and are no part of the effect."""
        return self._open_paths[0]

    @property
    def all_paths_shown(self) -> bool:
        return self._open_paths[1]

    @cached_property
    def repair(self) -> Repair | None:
        """The nodes to `add` and to `drop`, and the `controls` that result.

        It is None if the set is valid, or if no set is.
        """
        return None if self.valid else repair(self.question, frozenset(self.controls))

    @cached_property
    def obstacle(self) -> Obstacle | None:
        """Why no set is valid, if none is."""
        return None if self.valid else obstacle(self.question)

    @cached_property
    def wasteful(self) -> frozenset[str]:
        """Members of a valid set that only cost precision."""
        return self._if_safe(precision.wasteful)

    @cached_property
    def helpful(self) -> frozenset[str]:
        """Nodes that would make a valid set more precise."""
        return self._if_safe(precision.helpful)

    @cached_property
    def amplifiers(self) -> frozenset[str]:
        """Members of an invalid set that act as instruments, and so enlarge the bias."""
        if self.valid:
            return frozenset()
        repaired = self.repair.controls if self.repair else None
        return precision.amplifiers(self.question, self.controls, repaired)

    def _if_safe(self, advice: Callable[..., frozenset[str]]) -> frozenset[str]:
        """Advice on precision, unless the new set would lose its verdict."""
        if not self.valid or self.question.is_odds:  # other controls give another odds ratio
            return frozenset()
        nodes = advice(self.question, self.controls)
        after = Claim.of(self.question, nodes ^ set(self.controls), valid=True).withheld
        return nodes if after in (None, self.withheld) else frozenset()

    @cached_property
    def _open_paths(self) -> tuple[tuple[Path, ...], bool]:
        if self.valid:
            return (), True
        question, graph = self.question, self.question.graph
        given = question.conditioned(self.controls)
        ends = question.treatment, question.outcome
        walks, complete = shortest_open_paths(question.back_door, *ends, given, _PATHS_SHOWN)
        paths = [Path.through(graph, walk) for walk in walks]
        if given & question.forbidden:
            # Such a control can also open a path that sets out along the effect and turns back.
            walks, complete = shortest_open_paths(graph, *ends, given, _PATHS_SIFTED)
            for walk in walks:
                path = Path.through(graph, walk)
                if not (path.is_causal and walk[1] in question.carriers) and path not in paths:
                    paths.append(path)
        paths.sort(key=lambda path: len(path.nodes))
        return tuple(paths[:_PATHS_SHOWN]), complete and len(paths) <= _PATHS_SHOWN

    def to_frame(self) -> pd.DataFrame:
        rows = [(node, self.offending.get(node, "")) for node in self.controls]
        return frame(rows, ["control", "fault"])


class JointCheck(Check):
    """The verdict for several treatments. Its reasons are those of its `parts`, one for each."""

    @cached_property
    def parts(self) -> dict[str, Check]:
        parts = self.question.parts
        return {part.treatment: Check.of(part, part.with_required(self.controls)) for part in parts}

    @cached_property
    def claim(self) -> Claim:
        claims = [part.claim for part in self.parts.values()]
        return next((claim for claim in claims if not claim.gives_an_effect), claims[0])

    @cached_property
    def offending(self) -> dict[str, str]:
        found = {
            node: kind for part in self.parts.values() for node, kind in part.offending.items()
        }
        return {node: found[node] for node in sorted(found.keys() - self.parts.keys())}

    @cached_property
    def rests_on(self) -> tuple[MissingArrow, ...]:
        arrows = (arrow for part in self.parts.values() for arrow in part.rests_on)
        return tuple(dict.fromkeys(arrows)) if self.valid else ()

    @cached_property
    def amplifiers(self) -> frozenset[str]:
        return frozenset()

    def _if_safe(self, advice: Callable[..., frozenset[str]]) -> frozenset[str]:
        return frozenset()

    @cached_property
    def _open_paths(self) -> tuple[tuple[Path, ...], bool]:
        parts = self.parts.values()
        paths = sorted((p for part in parts for p in part.open_paths), key=lambda p: len(p.nodes))
        complete = all(part.all_paths_shown for part in parts) and len(paths) <= _PATHS_SHOWN
        return tuple(paths[:_PATHS_SHOWN]), complete


def check(
    dag: DAG, controls: Names | None = None, *, effect: Effect = "total", held: Names | None = None
) -> Check:
    """Whether a regression with these controls gives the effect, and how to repair it if not.

    `held` nodes are fixed in the effect, and are among the controls whether named there or not.
    With several treatments, the controls are valid if they are for each, with the others held.

    >>> dag = dv.parse("u -> {x y}  x -> m -> y", treatment="x", outcome="y")
    >>> bool(dv.check(dag, "u"))
    True
    >>> dv.check(dag, "m")
    Invalid: controlling for m, a regression does not give the effect of x on y.
      - m is a mediator: holding it fixed blocks the effect that passes through it.
      - Open path: x ← u → y
    Repair: add u and drop m.
    """
    question = question_of_sets(dag, effect, held)
    kind = JointCheck if question.parts[1:] else Check
    return kind.of(question, question.controls(controls))


_MOST_RETRIED = 50
_LARGEST_FLOW = 1_000  # nodes; in a larger graph, a repair is minimal but may not be the smallest


@dataclass(frozen=True)
class Repair:
    """`add` these and `drop` those, which leaves the valid set `controls`."""

    add: frozenset[str]
    drop: frozenset[str]
    controls: frozenset[str]


def repair(question: Question, controls: frozenset[str]) -> Repair | None:
    """The shorter of two repairs: keep all that may be kept, or also drop what opens a path."""
    kept = controls - question.forbidden
    # If any set is valid, one holds these ancestors. Only the other controls can spoil that.
    roots = [question.treatment, question.outcome, *question.always_fixed]
    safe = kept & question.graph.ancestors(roots)
    lean = _completed(question, safe)
    if lean is None:
        return None
    for node in sorted(kept - safe)[:_MOST_RETRIED]:
        if is_valid(question, lean | {node}):
            lean |= {node}
    fuller = _completed(question, kept) if kept != safe else None
    options = [lean] if fuller is None else [lean, fuller]
    best = min(options, key=lambda option: len(option ^ controls))
    return Repair(best - controls, controls - best, best)


def _completed(question: Question, kept: frozenset[str]) -> frozenset[str] | None:
    """`kept`, and as few more controls as make it valid."""
    minimal = minimal_set(question, kept)
    if minimal is None or len(minimal - kept) < 2 or len(question.dag.nodes) > _LARGEST_FLOW:
        return minimal
    return minimum_set(question, kept)
