"""Minimal valid control sets, as minimal separators of the back-door graph.

After van der Zander, Liśkiewicz and Textor (2019): if any allowed set separates two nodes, their
allowed ancestors do, and two passes trim those to a minimal set.
"""

from collections.abc import Set

from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach


def minimal_set(
    question: Question, include: Set[str] = frozenset(), allowed: Set[str] | None = None
) -> frozenset[str] | None:
    """A valid set that holds `include` and has nothing else to spare; None if there is none.

    Of all such sets among `allowed`, it is the nearest to the outcome, which favours precision.
    """
    graph, x, y = question.back_door, question.treatment, question.outcome
    fixed = question.dag.selected | include
    if not fixed.isdisjoint(question.forbidden):
        return None
    ancestors = graph.ancestors([x, y, *fixed])
    blockers = fixed | (ancestors & (question.allowed if allowed is None else allowed))
    for start, end in (y, x), (x, y):
        found = reach(
            graph, [start], blockers, open_colliders=ancestors, within=ancestors, until=end
        )
        if end in found:
            return None
        blockers = fixed | (blockers & found.nodes)
    return blockers - (question.dag.selected - include)
