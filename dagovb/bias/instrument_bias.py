"""Are these instruments valid with these controls? If not, which way is the estimate biased?

The bias is a ratio. Above is the instrument's coefficient on the outcome, in the graph without the
effect of the treatment. Below is its coefficient on the treatment.
"""

from dataclasses import dataclass, replace
from itertools import chain

from dagovb.bias.verdict import judge_coefficient
from dagovb.reasoning.adjustment import Reason
from dagovb.reasoning.claim import Claim, Direction
from dagovb.reasoning.open_paths import shortest_open_paths
from dagovb.reasoning.paths import Path
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import separated
from dagovb.render.phrases import listing

_PATHS_SHOWN = 3


@dataclass(frozen=True)
class InstrumentBias:
    """`sign` is "0" for a valid instrument, "+" or "-" where that is proved, and otherwise None.

    An instrument is invalid if it or something held fixed is among the `affected` by the effect,
    if it is not `related` to the treatment, or if `leaks` lead from it to the outcome.
    """

    sign: Direction | None
    affected: frozenset[str]
    related: bool
    leaks: tuple[Path, ...]


def instrument_bias(
    question: Question, nodes: tuple[str, ...], controls: tuple[str, ...], first_stage: str | None
) -> InstrumentBias:
    """A direction is given only for one instrument, whose `first_stage` has the DAG's sign."""
    graph, x, y = question.back_door, question.treatment, question.outcome
    given = question.conditioned(controls)
    if affected := given.union(nodes) & question.forbidden:
        return InstrumentBias(None, graph.named(affected), True, ())
    related = not all(separated(graph, node, x, given) for node in nodes)
    found = (shortest_open_paths(graph, node, y, given, _PATHS_SHOWN)[0] for node in nodes)
    walks = sorted(chain(*found), key=len)[:_PATHS_SHOWN]
    sign: Direction | None = "0" if related and not walks else None
    # With one binary node at most, the covariances are those of a linear model with these signs.
    has_signs = (
        first_stage and not nodes[1:] and len(question.binary_nodes([*nodes, *controls])) < 2
    )
    if related and walks and has_signs:
        without_effect = _without_effect(question)
        above, below = (
            judge_coefficient(without_effect, nodes[0], end, given).sign for end in (y, x)
        )
        if above in ("+", "-") and below == first_stage:
            sign = "+" if above == below else "-"
    return InstrumentBias(sign, frozenset(), related, tuple(Path.through(graph, w) for w in walks))


def instrument_claim(
    question: Question, nodes: tuple[str, ...], controls: tuple[str, ...], bias: InstrumentBias
) -> Claim:
    """Valid instruments give the effect if their reduced forms do, and the effect is constant."""
    if bias.sign != "0":
        return Claim(question, controls, "ols", False, None, bias.sign or "undecided")
    x, y = question.treatment, question.outcome
    if question.effect_varies or question.dag.binary & {x, y}:
        has_controls = controls or question.has_background
        linear = " and its mean is linear in the controls" if has_controls else ""
        cause = f"what {listing(nodes)} together predict of it" if nodes[1:] else nodes[0]
        why = (
            "With binary variables this is a local effect, and need not be the average effect "
            f"(ATE). It is the effect for those in the sample whose {x} responds to {cause}, "
            f"provided that {'this' if nodes[1:] else cause} moves nobody's {x} the opposite "
            f"way{linear}."
        )
        return Claim(question, controls, "ols", True, Reason("local", why, verdict="local"), "0")
    without_effect = _without_effect(question)
    reduced_forms = (
        replace(without_effect, target=replace(question.target, treatment=z)) for z in nodes
    )
    reasons = (Claim.of(reduced, controls, "ols", valid=True).reason for reduced in reduced_forms)
    return Claim(question, controls, "ols", True, next(filter(None, reasons), None), "0")


def _without_effect(question: Question) -> Question:
    parents = question.back_door.parents
    edges = [edge for edge in question.dag.edges if edge.source in parents[edge.target]]
    return question.asked_of(question.dag.replace(edges=edges))
