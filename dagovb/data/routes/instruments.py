"""The routes through instruments: all of them together, and then each alone."""

from collections.abc import Iterator
from typing import Literal

from dagovb.bias.instrument_bias import instrument_bias
from dagovb.data.estimate import by_instrument
from dagovb.data.ols.two_stage import InstrumentRatio
from dagovb.data.routes.route import WHOLE_LINE, Route, Span, Start
from dagovb.errors import DagovbError
from dagovb.reasoning.instruments import controls_for, instruments_for
from dagovb.reasoning.missing_arrows import MissingArrow
from dagovb.reasoning.reach import reach


def by_instruments(start: Start) -> Iterator[Route]:
    """A node that causes the outcome in another way is none, even if controls could block that."""
    question = start.question
    causes = question.back_door.ancestors([question.outcome])
    valid = {item.instrument for item in instruments_for(question)} & start.earlier - causes
    every = tuple(sorted(valid))
    for nodes in dict.fromkeys([every, *((node,) for node in every)]) if every else ():
        fullest = (start.exogenous | valid | start.held).difference(nodes)
        for controls in fullest, controls_for(question, nodes):
            if controls is not None and (route := _route(start, nodes, controls)):
                yield route
                break


def _route(start: Start, nodes: tuple[str, ...], held: frozenset[str]) -> Route | None:
    question, controls = start.question, tuple(sorted(held))
    if instrument_bias(question, nodes, controls, None).sign != "0":
        return None
    try:
        found = by_instrument(start.with_controls(controls), nodes)
    except DagovbError:  # as when the controls determine an instrument
        return None
    ratio, disagree = found.regressions[0].point, found.withheld == "instruments disagree"
    if not isinstance(ratio, InstrumentRatio) or (found.verdict == "approximate" and not disagree):
        return None

    def interval_at(alpha: float) -> Span:
        return ratio.test.confidence_set(alpha)[0] if ratio.has_error else WHOLE_LINE

    def arrows() -> list[MissingArrow]:
        """Those that would join an instrument to the outcome, or to a cause that is left free."""
        y, given = question.outcome, question.conditioned(controls)
        near = reach(question.back_door, [y], given).up.keys() - given
        ends = sorted((near & set(question.dag.nodes)) - {question.treatment})
        kinds: tuple[Literal["->", "<->"], ...] = "->", "<->"
        return [MissingArrow(z, arrow, end) for z in nodes for end in ends for arrow in kinds]

    value, alpha = ratio.estimate, start.study.alpha
    route = Route(
        "instrument", nodes, controls, value, value, alpha, interval_at, arrows, se=ratio.se
    )
    return route.rejected_for("the instruments do not agree on one effect") if disagree else route
