"""When misclassification is known to pull an estimate toward the null.

With errors that depend on nothing else, each recorded group is a mixture of the two true ones. If
sensitivity + specificity > 1 it is mostly the right one, so that within each level of the controls
the contrast shrinks and keeps its sign. None of this helps if the controls leave another bias.
"""

from dagovb.graph.dag import DAG
from dagovb.reasoning.adjustment import Adjustment, Reason
from dagovb.reasoning.separators import is_valid
from dagovb.render.phrases import listing


def misclassification(adjustment: Adjustment) -> Reason | None:
    question, dag = adjustment.question, adjustment.question.dag
    if adjustment.valid or not dag.misclassified:
        return None
    ends = question.misclassified_ends
    if controls := dag.misclassified.intersection(adjustment.controls):
        why = f"The control {min(controls)} is misclassified, which can bias either way."
    elif not ends:
        return None
    elif useless := [node for node in sorted(ends) if not is_informative(dag, node)]:
        why = (
            f"The sensitivity and the specificity of {useless[0]} may add up to 1 or less. Its "
            "column can then erase the effect, or reverse it."
        )
    elif not is_valid(question.unattenuated, adjustment.controls):
        why = (
            f"Misclassification of {listing(ends)} pulls toward the null only with valid controls. "
            "Any others leave a second bias, and the two together can go either way."
        )
    elif question.treatment in ends and adjustment.controls and not _has_one_sign(adjustment):
        why = (
            "The effect could be positive at some levels of the controls and negative at others. "
            f"Misclassification of {question.treatment} shrinks those unevenly."
        )
    else:
        return None
    return Reason("misclassified", why)


def is_informative(dag: DAG, node: str) -> bool:
    sensitivity, specificity = dag.rates(node)
    return sensitivity[0] + specificity[0] > 1 + 1e-12


def _has_one_sign(adjustment: Adjustment) -> bool:
    """Whether the effect takes one path only, or several that all have the same sign."""
    question, graph = adjustment.question, adjustment.question.graph
    signs, paths = {question.treatment: {1}}, {question.treatment: 1}
    for node in graph.in_order(question.carriers):
        causes = graph.parents[node].keys() & signs
        signs[node] = {sign * graph.parents[node][u].sign for u in causes for sign in signs[u]}
        paths[node] = min(sum(paths[u] for u in causes), 2)
    return paths.get(question.outcome, 0) < 2 or signs[question.outcome] in ({1}, {-1})
