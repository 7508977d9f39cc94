"""What the user could add to bound the effect, where the routes do not."""

from typing import NamedTuple

from dagovb.bias.predict import bias_of
from dagovb.data.routes.route import Start
from dagovb.graph.edge import Edge
from dagovb.reasoning.sets import obstacle

Named = tuple[str, str, str]


class Wanted(NamedTuple):
    """Each is enough alone, and is empty if it would not help. An edge is (from, arrow, to).

    `signs` can give one bound, `sizes` two, and `measurements` a valid set. Only edges at hidden
    nodes are asked for, since the data settle the others.
    """

    signs: tuple[Named, ...]
    sizes: tuple[Named, ...]
    measurements: tuple[str, ...]


def wanted(start: Start) -> Wanted:
    question, dag = start.exact_question, start.study.stated
    target = question.target
    parts = (
        [question.about(t) for t in (target.remainder, target.total)]
        if target.through
        else [question]
    )
    if (found := next(filter(None, map(obstacle, parts)), None)) is None:
        return Wanted((), (), ())
    bearing = question.graph.ancestors([question.treatment, question.outcome])
    arrows = [e for e in dag.edges if e.source in found.latent and e.target in bearing]
    edges = {(e.source, "→", e.target): e for e in arrows if not e.known.is_zero}
    edges |= {(e.source, "↔", e.target): e for e in dag.bidirected if e.ends in found.links}
    unsigned = {name: edge for name, edge in edges.items() if edge.known.symbol == "?"}
    unsized = [name for name, edge in edges.items() if not _is_bounded(edge)]
    if start.is_binary:  # only the two odds ratios of one confounder are of use
        ends = {question.treatment, question.outcome}
        is_simple = len(found.latent) == 1 and ends <= question.dag.binary & {
            name[2] for name in edges
        }
        unsized = [name for name in unsized if is_simple and name[2] in ends]
    signs = (
        tuple(sorted(unsigned)) if unsigned and _would_bound(start, [*unsigned.values()]) else ()
    )
    measurements = (
        ()
        if found.links or start.question.is_attenuated or target.through
        else (*found.latent, *found.noisy)
    )
    return Wanted(signs, tuple(sorted(unsized)), measurements)


def _is_bounded(edge: Edge) -> bool:
    return edge.known.high - edge.known.low < float("inf")


def _would_bound(start: Start, unsigned: list[Edge]) -> bool:
    """Whether the sign rule gives a direction, if these edges are all positive."""
    question, ends = start.exact_question, {edge.ends for edge in unsigned}
    signed = question.dag.with_weights(
        lambda e: "+" if e.ends in ends and e.weight == "?" else e.weight
    )
    controls = sorted(start.exogenous | start.held)
    return (
        bias_of(question.asked_of(signed), controls, None if start.is_binary else "ols").bound
        is not None
    )
