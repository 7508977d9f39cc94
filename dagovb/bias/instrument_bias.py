"""Is one instrument valid with these controls? If not, which way is its estimate biased?

The bias is a ratio. Above is the instrument's coefficient on the outcome, in the graph without the
effect of the treatment. Below is its coefficient on the treatment.
"""

from dataclasses import dataclass, replace

from dagovb.bias.verdict import judge_coefficient
from dagovb.reasoning.binary_rules import withheld, withheld_with_background
from dagovb.reasoning.open_paths import shortest_open_paths
from dagovb.reasoning.paths import Path
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import separated

_PATHS_SHOWN = 3


@dataclass(frozen=True)
class InstrumentBias:
    """`sign` is "0" for a valid instrument, "+" or "-" where that is proved, and otherwise None.

    An instrument is invalid if it or something held fixed is among the `affected` by the effect,
    if it is not `related` to the treatment, or if `leaks` lead from it to the outcome.
    """

    sign: str | None
    affected: frozenset[str]
    related: bool
    leaks: tuple[Path, ...]


def instrument_bias(
    question: Question, node: str, controls: tuple[str, ...], first_stage: str | None
) -> InstrumentBias:
    """A direction is given only if the DAG implies the sign that the `first_stage` has."""
    graph, x, y = question.back_door, question.treatment, question.outcome
    given = question.conditioned(controls)
    if affected := (given | {node}) & question.forbidden:
        return InstrumentBias(None, graph.named(affected), True, ())
    related = not separated(graph, node, x, given)
    walks, _ = shortest_open_paths(graph, node, y, given, _PATHS_SHOWN)
    sign = "0" if related and not walks else None
    # With one binary node at most, the covariances are those of a linear model with these signs.
    if related and walks and first_stage and len(question.binary_nodes([node, *controls])) < 2:
        without_effect = _without_effect(question)
        above, below = (judge_coefficient(without_effect, node, end, given).sign for end in (y, x))
        if above in ("+", "-") and below == first_stage:
            sign = "+" if above == below else "-"
    return InstrumentBias(sign, frozenset(), related, tuple(Path.through(graph, w) for w in walks))


def leaks_by_curves(
    question: Question, node: str, controls: tuple[str, ...], *, has_background: bool
) -> bool:
    """Whether straight lines in the controls can leave a valid instrument tied to the outcome."""
    reduced_form = replace(
        _without_effect(question), target=replace(question.target, treatment=node)
    )
    rule = withheld_with_background if has_background else withheld
    return rule(reduced_form, controls, "ols", valid=True) is not None


def _without_effect(question: Question) -> Question:
    parents = question.back_door.parents
    edges = [edge for edge in question.dag.edges if edge.source in parents[edge.target]]
    return replace(question, dag=question.dag.replace(edges=edges))
