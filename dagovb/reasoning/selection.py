"""What would undo the selection of a sample."""

from collections.abc import Set
from dataclasses import replace

from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.render.phrases import listing


def explains_selection(question: Question, nodes: Set[str], selected: Set[str]) -> bool:
    """Whether, given these nodes, being in the sample says nothing more about the outcome."""
    given = question.graph.measured(nodes) | (question.dag.selected - selected)
    return reach(question.graph, [question.outcome], given).nodes.isdisjoint(selected)


def recovery(question: Question) -> str:
    """One sentence on the data, or the scale, with which the selection would do no harm."""
    dag, graph, y = question.dag, question.dag.structure, question.outcome
    if not question.is_odds and replace(question, scale=None).is_odds:
        return 'The odds ratio is immune to this selection, and scale="odds" gives it.'
    earlier = graph.ancestors([y, *dag.selected]) - dag.selected - {y}
    for unmeasured in dag.latent | dag.noisy | graph.hidden.keys(), frozenset():
        nodes = earlier - unmeasured
        if explains_selection(question, nodes, dag.selected):
            near = reach(graph, dag.selected, nodes).nodes & nodes
            if not near.isdisjoint(graph.hidden):
                break
            needed = listing([*sorted({*dag.treatments, *near}), "the controls"])
            text = (
                f"Rows for those who were left out, with {needed} recorded, would let estimate "
                "weight the sample back to the population."
            )
            if inexact := near & (dag.latent | dag.noisy):
                text += f" That means measuring {listing(inexact)} exactly."
            return text
    return (
        f"Selection on {listing(dag.selected)} is related to {y} in a way that no node explains, "
        f"so only {y} itself, for some of those who were left out, could undo it."
    )
