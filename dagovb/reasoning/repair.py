"""A small change that makes an invalid control set valid."""

from dataclasses import dataclass

from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import is_valid, minimal_set, minimum_set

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
    roots = [question.treatment, question.outcome, *question.dag.selected]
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
