"""Bounding an effect that no control set identifies, by two regressions that err opposite ways."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, islice
from typing import TYPE_CHECKING

from dagovb.bias.prediction import Prediction, predict_bias
from dagovb.bias.step import Step, best_available
from dagovb.bias.terms import Terms
from dagovb.bias.verdict import definite_sign
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.model.estimand import Estimand
from dagovb.reasoning.binary_rules import Method, Withheld, as_method, unbiased_set, withheld
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.reasoning.separators import minimal_set
from dagovb.reasoning.sets import smallest_set
from dagovb.reasoning.target import Effect
from dagovb.result import Result, frame

if TYPE_CHECKING:
    import pandas as pd

_SETS_TRIED = 4096
_EDGES_SEARCHED = 500_000  # over all sets, so that a large graph gets fewer


@dataclass(frozen=True, repr=False)
class Bracket(Result):
    """Control sets whose estimates lie below (`lower`) and above (`upper`) the true effect.

    A side that was not found is None, and the result is false if both are. `complete` is False
    if the search was cut short. `withheld` says why binary variables rule out some bounds.
    """

    question: Question
    lower: frozenset[str] | None
    upper: frozenset[str] | None
    complete: bool
    sets_tried: int
    method: Method
    withheld: Withheld | None = None

    words = "direction:bracket"
    facts = ("lower", "upper", "identified", "complete", "sets_tried", "withheld")

    def __bool__(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def identified(self) -> bool:
        """Whether some set is valid. Both sides are then that set."""
        return self.lower is not None and self.lower == self.upper

    @cached_property
    def predictions(self) -> dict[str, Prediction]:
        """The bias of each side that was found, with its paths."""
        sides = {"lower": self.lower, "upper": self.upper}
        return {
            side: predict_bias(
                self.question.dag, controls, effect=self.question.target.effect, method=self.method
            )
            for side, controls in sides.items()
            if controls is not None
        }

    def to_frame(self) -> pd.DataFrame:
        rows = [(side, bias.controls, bias.sign) for side, bias in self.predictions.items()]
        return frame(rows, ["bound", "controls", "bias"])


def bracket(
    dag: DAG,
    *,
    effect: Effect = "total",
    exclude: Names = (),
    limit: int | None = None,
    method: str | None = None,
) -> Bracket:
    """Two control sets whose estimates bound the effect, from the edges' signs alone.

    Sets of the observed nodes, less `exclude`, are tried smallest first, up to `limit` of them:
    by default 4,096, and fewer in a graph of more than 120 edges. Each bound is then tightened,
    for as long as adding or dropping a control provably brings it closer to the effect.

    >>> dag = dv.parse("u [latent]  u -> {x y} [+]  x -> y [+]  w -> x [+]  w -> y [-]",
    ...                treatment="x", outcome="y")
    >>> bounds = dv.bracket(dag)
    >>> bounds.lower, bounds.upper
    (None, frozenset({'w'}))
    """
    question = Question.of(dag, effect)
    excluded = set(dag.known(exclude, "excluded node"))
    if limit is None:
        edges = sum(map(len, question.graph.parents.values()))
        limit = max(4, min(_SETS_TRIED, _EDGES_SEARCHED // max(edges, 1)))
    elif not isinstance(limit, int) or limit < 1:
        raise DagovbError(f"limit={limit!r} must be a whole number of sets, at least 1.")
    estimator, allowed = as_method(question, method), question.allowed - excluded
    is_adjustable = minimal_set(question, allowed=allowed) is not None
    if question.selected_differ:
        reason: Withheld = "among the selected" if is_adjustable else "selection"
        return Bracket(question, None, None, True, 0, estimator, reason)
    if is_adjustable:
        unmeasured = (dag.latent | excluded) - {question.treatment, question.outcome}
        smallest = smallest_set(dag.replace(latent=unmeasured), effect=effect)
        valid = unbiased_set(question, smallest, estimator, allowed)
        why = None if valid is not None else withheld(question, smallest, estimator, valid=True)
        return Bracket(question, valid, valid, True, 0, estimator, why)
    found: dict[str, frozenset[str]] = {}
    tried, complete, why = 0, True, None
    # With a noisy treatment, a set that closes every biasing path is the likeliest bound.
    closing = (
        minimal_set(question.unattenuated, allowed=allowed) if question.is_attenuated else None
    )
    relevant = _relevant(question, excluded)
    others = (nodes for nodes in _smallest_first(relevant) if nodes != closing)
    for controls in chain([] if closing is None else [closing], others):
        if len(found) == 2 or tried == limit:
            complete = len(found) == 2
            break
        # What holds for one set of controls holds for every larger one.
        if why := withheld(question, controls, estimator, valid=False):
            break
        tried += 1
        if sign := definite_sign(Terms(Estimand.of(question, controls))):
            found.setdefault(sign, controls)
    lower, upper = (
        _tightened(question, found[sign], sign, relevant, estimator, limit)
        if sign in found
        else None
        for sign in "-+"
    )
    return Bracket(question, lower, upper, complete, tried, estimator, why)


def _tightened(
    question: Question,
    side: frozenset[str],
    sign: str,
    nodes: list[str],
    method: Method,
    limit: int,
) -> frozenset[str]:
    """Add or drop controls while that keeps the sign of the bias and provably shrinks it."""
    together = best_available(question, set(nodes))

    def is_tighter(other: frozenset[str]) -> bool:
        if other == side or withheld(question, other, method, valid=False):
            return False
        if definite_sign(Terms(Estimand.of(question, other))) != sign:
            return False
        step = Step(question, tuple(sorted(side & other)), tuple(sorted(side | other)))
        return step.closer is (other > side) and step.proved != "0"

    def moves() -> Iterator[frozenset[str]]:
        """Every node in turn, round after round, until a whole round changes nothing."""
        before = None
        while before != side:
            before = side
            yield side | together
            yield from (side ^ {node} for node in nodes)

    for other in islice(moves(), limit):
        if is_tighter(other):
            side = other
    return side


def _relevant(question: Question, excluded: set[str]) -> list[str]:
    """The possible controls that some choice of the others links to the outcome.

    Bad controls are among them: a mediator's bias can be just what makes a lower bound.
    """
    dag, graph, x, y = question.dag, question.graph, question.treatment, question.outcome
    possible = set(dag.observed) - dag.selected - excluded - {x, y} - (dag.noisy & dag.binary)
    openable = graph.ancestors([x, *possible, *dag.selected])
    linked = reach(graph, [y], dag.selected | {x}, open_colliders=openable)
    return sorted(possible & linked.nodes)


def _smallest_first(nodes: list[str]) -> Iterator[frozenset[str]]:
    for size in range(len(nodes) + 1):
        yield from map(frozenset, combinations(nodes, size))
