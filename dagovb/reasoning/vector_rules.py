"""Whether a direction of bias can depend on a node that is a vector of columns.

The sign rule is about scalar nodes. Erasing the signs on a vector's edges is not known to be
enough: a vector can carry several unrelated signals at once, where a scalar carries one. So a
direction is kept only where the vector could be swapped for a scalar without changing the bias.

Given the controls, the model is a product of equations, each tying a node to its parents. Join each
equation to the uncontrolled nodes in it. A part of that graph that lies on no simple path between
treatment and outcome hangs from a single scalar, and integrating it out leaves one variance there.
Scalar nodes can produce any such variance, so the scalar verdict covers the case.

A control that is one column and its powers is a curve. The regression takes out all of its effect,
whatever the shape. So if it is on no such path, the part of the treatment's effect that it blocks
has the sign of the path through it, so long as its effects are monotone, as their signs say.
"""

from collections.abc import Iterable, Set

from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.graph.structure import Structure
from dagovb.reasoning.adjustment import Adjustment, Reason
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import is_valid
from dagovb.render.phrases import listing


def signs_only(dag: DAG, vectors: Set[str] = frozenset()) -> DAG:
    """With a sign in place of each size, and none at the `vectors`. An edge of 0 stays so."""

    def sign(edge: Edge) -> str | float:
        if edge.known.is_zero:
            return edge.weight
        return edge.known.symbol if vectors.isdisjoint(edge.ends) else "?"

    return dag.with_weights(sign)


def unordered_nodes(adjustment: Adjustment) -> Reason | None:
    """Why no direction may be given, if it may depend on a vector."""
    if adjustment.valid or not (nodes := behind_bias(adjustment.question, adjustment.controls)):
        return None
    return Reason(
        "unordered",
        f"No direction can be given: it may depend on {listing(nodes)}, which "
        f"{'has' if len(nodes) == 1 else 'have'} unordered categories or several columns. A sign "
        "means nothing for such a node.",
    )


def behind_bias(question: Question, controls: Iterable[str]) -> frozenset[str]:
    """The vectors on which the sign of an invalid set's bias may depend."""
    if not question.vectors:
        return frozenset()
    ends, fixed = [question.treatment, question.outcome], question.conditioned(tuple(controls))
    if fixed.isdisjoint(question.forbidden):
        # The effect then passes through the regression whole, and is no part of the bias.
        return question.vectors & _between(question.back_door, ends, fixed)
    carriers = question.carriers - (fixed & question.curves)
    return question.vectors & (_between(question.graph, ends, fixed) | carriers)


def behind_change(
    question: Question, add: Iterable[str], controls: Iterable[str]
) -> frozenset[str]:
    """The vectors on which the direction of the move from adding controls may depend."""
    if not question.vectors:
        return frozenset()
    before = question.conditioned(tuple(controls))
    after = before.union(add)
    match is_valid(question, before), is_valid(question, after):
        case True, True:
            return frozenset()
        case True, False:
            return behind_bias(question, after)
        case False, True:
            return behind_bias(question, before)
    ends = [question.treatment, question.outcome, *(after - before)]
    return question.vectors & _between(question.graph, ends, before)


def _between(graph: Structure, ends: list[str], fixed: Set[str]) -> set[str]:
    """The nodes that are on a simple path between two of `ends`, or whose equation is."""
    import networkx as nx

    hub = ("hub", "")
    joined = nx.Graph([(hub, ("node", end)) for end in ends])
    joined.add_edges_from(
        (("equation", node), ("node", member))
        for node in graph.ancestors([*ends, *fixed])
        for member in (node, *graph.parents[node])
        if member not in fixed
    )
    # Such a path closes into a cycle through the hub.
    blocks = (block for block in nx.biconnected_components(joined) if hub in block)
    return {name for block in blocks for _, name in block - {hub}}
