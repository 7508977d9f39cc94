"""The routes through instruments: all of them together, and then each alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product

from dagovb.bias.instrument_bias import instrument_bias
from dagovb.data.estimators.instrument import by_instrument
from dagovb.data.ols.two_stage import InstrumentRatio
from dagovb.data.routes.route import WHOLE_LINE, Route, Span, Start
from dagovb.errors import DagovbError
from dagovb.reasoning.instruments import controls_for, instruments_for
from dagovb.reasoning.missing_arrows import MissingArrow
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach


def by_instruments(start: Start) -> Iterator[Route]:
    """A node that causes the outcome in another way is none, even if controls could block that."""
    question = start.question
    causes = question.back_door.ancestors([question.outcome], avoiding={question.treatment})
    valid = {item.instrument for item in instruments_for(question)} & start.earlier - causes
    every = tuple(sorted(valid))
    for nodes in dict.fromkeys([every, *((node,) for node in every)]) if every else ():
        fullest = (start.exogenous | valid | start.held).difference(nodes)
        needed = controls_for(question, nodes)
        leaner = [] if needed is None else [(needed | start.exogenous).difference(nodes), needed]
        tried = (_route(start, nodes, controls) for controls in (fullest, *leaner))
        yield from islice(filter(None, tried), 1)


def _route(start: Start, nodes: tuple[str, ...], held: frozenset[str]) -> Route | None:
    question, controls, alpha = start.question, tuple(sorted(held)), start.study.alpha
    if instrument_bias(question, nodes, controls, None).sign != "0":
        return None
    try:
        # Half the level, since a disagreement counts as a clash and those have a test of their own.
        found = by_instrument(replace(start.with_controls(controls), alpha=alpha / 2), nodes)
    except DagovbError:  # as when the controls determine an instrument
        return None
    ratio, reason = found.regressions[0].point, found.regressions[0].claim.reason
    assert isinstance(ratio, InstrumentRatio)
    route = Route(
        "instrument", nodes, controls, ratio.estimate, ratio.estimate, alpha,
        partial(_interval, ratio), partial(_leaks, question, nodes, controls), se=ratio.se,
    )  # fmt: skip
    if found.withheld == "instruments disagree":
        return route.rejected_for("the instruments do not agree on one effect")
    if found.withheld == "not linear":
        return route.rejected_for("the estimate changes materially if its controls may be curved")
    return None if reason and reason.verdict == "approximate" else route


def _interval(ratio: InstrumentRatio, alpha: float) -> Span:
    return ratio.test.confidence_set(alpha)[0] if ratio.has_error else WHOLE_LINE


def _leaks(
    question: Question, nodes: tuple[str, ...], controls: tuple[str, ...]
) -> Iterator[MissingArrow]:
    """The edges from an instrument, or what it reaches, to one that is open to the outcome."""
    graph, given = question.back_door, question.conditioned(controls)
    free = set(question.dag.nodes) - given - {question.treatment}
    near = reach(graph, [question.outcome], given)
    colliders = given.intersection(near.down)
    ends = sorted(free.intersection(near.up) | colliders)
    reached = free & reach(graph, nodes, given).nodes
    for source, end in product([*nodes, *sorted(reached.difference(nodes, ends))], ends):
        yield MissingArrow(source, "->", end)
        if source in nodes:
            yield MissingArrow(source, "<->", end)
