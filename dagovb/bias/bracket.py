"""Bounding an effect that no control set identifies, by two regressions that err opposite ways."""

from __future__ import annotations

from collections.abc import Container, Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, islice, product
from typing import TYPE_CHECKING

from dagovb.bias.prediction import Prediction
from dagovb.bias.step import Step, best_available
from dagovb.bias.terms import Terms
from dagovb.bias.verdict import definite_sign
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.graph.weight import DOWN, SYMBOLS, UP
from dagovb.model.estimand import Estimand
from dagovb.reasoning.adjustment import Method, Reason, as_method, by_method
from dagovb.reasoning.claim import Claim, reliable_set
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.reasoning.separators import minimal_set
from dagovb.reasoning.sets import SmallestSet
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
    if the search was cut short. `withheld` says why some bounds may not be given.
    """

    question: Question
    lower: frozenset[str] | None
    upper: frozenset[str] | None
    complete: bool
    sets_tried: int
    method: Method
    reason: Reason | None = None

    words = "direction:bracket"
    facts = ("lower", "upper", "identified", "complete", "sets_tried", "withheld")

    def __bool__(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def withheld(self) -> str | None:
        return self.reason.name if self.reason else None

    @property
    def identified(self) -> bool:
        """Whether some set is valid. Both sides are then that set."""
        return self.lower is not None and self.lower == self.upper

    @cached_property
    def predictions(self) -> dict[str, Prediction]:
        """The bias of each side that was found, with its paths."""
        sides = {"lower": self.lower, "upper": self.upper}
        return {
            side: Prediction.of(Claim.of(self.question, sorted(controls), self.method))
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
    question = by_method(Question.of(dag, effect), method)
    excluded = set(dag.known(exclude, "excluded node"))
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise DagovbError(f"limit={limit!r} must be a whole number of sets, at least 1.")
    return bracket_for(question, as_method(question, method), excluded, limit)


def bracket_for(
    question: Question, method: Method, excluded: Set[str], limit: int | None = None
) -> Bracket:
    allowed = question.allowed - excluded
    if minimal_set(question, allowed=allowed) is not None:
        smallest = SmallestSet.of(question.without(excluded))
        valid = reliable_set(question, smallest, method, allowed)
        claim = Claim.of(question, smallest if valid is None else valid, method, valid=True)
        side = None if claim.reason else valid
        return Bracket(question, side, side, True, 0, method, claim.reason)

    if limit is None:
        edges = sum(map(len, question.graph.parents.values()))
        limit = max(4, min(_SETS_TRIED, _EDGES_SEARCHED // max(edges, 1)))
    found: dict[str, frozenset[str]] = {}
    sides = 1 if question.is_odds else 2  # two sets would bound two different odds ratios
    tried, complete, reason = 0, True, None
    # With a noisy treatment, a set that closes every biasing path is the likeliest bound.
    closing = (
        minimal_set(question.unattenuated, allowed=allowed) if question.is_attenuated else None
    )
    relevant = _relevant(question, excluded)
    others = (nodes for nodes in _candidates(question, relevant, found) if nodes != closing)
    for controls in chain([] if closing is None else [closing], others):
        if len(found) == sides or tried == limit:
            complete = len(found) == sides
            break
        claim = Claim.of(question, controls, method, valid=False)
        reason = claim.reason or reason
        # More controls can cut an unordered node off. Any other reason holds for larger sets too.
        if claim.withheld not in (None, "unordered"):
            break
        tried += 1
        if not claim.reason and (sign := definite_sign(Terms(Estimand.of(question, controls)))):
            found.setdefault(sign, controls)
    lower, upper = (
        _tightened(question, found[sign], sign, relevant, method, limit) if sign in found else None
        for sign in "-+"
    )
    return Bracket(question, lower, upper, complete, tried, method, reason)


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
        if other == side or Claim.of(question, other, method, valid=False).reason:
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


def _relevant(question: Question, excluded: Set[str]) -> list[str]:
    """The possible controls that some choice of the others links to the outcome.

    Bad controls are among them: a mediator's bias can be just what makes a lower bound.
    """
    dag, graph, x, y = question.dag, question.graph, question.treatment, question.outcome
    possible = set(dag.observed) - dag.selected - excluded - {x, y} - (dag.noisy & dag.binary)
    openable = graph.ancestors([x, *possible, *question.selected])
    linked = reach(graph, [y], question.selected | {x}, open_colliders=openable)
    return sorted((possible & linked.nodes) - question.required - question.matched)


def _candidates(
    question: Question, nodes: list[str], found: Container[str]
) -> Iterator[frozenset[str]]:
    """The sets that could give a sign of bias which is not yet `found`, smallest first.

    A direct cause of both ends can outweigh all else. So a bias has one sure sign only if every
    such cause that could push the other way is controlled.
    """
    parents, kept = question.graph.parents, question.required | question.matched
    on_x, on_y = parents[question.treatment], parents[question.outcome]
    pushes = {v: on_x[v].sign * on_y[v].sign for v in (on_x.keys() & on_y) - question.always_fixed}
    needed = {SYMBOLS[way]: {v for v in pushes if pushes[v] != way} for way in (UP, DOWN)}
    possible = {sign: base for sign, base in needed.items() if base.issubset(nodes)}
    seen = set()
    for size, (sign, base) in product(range(len(nodes) + 1), possible.items()):
        if size < len(base):
            continue
        rest = [node for node in nodes if node not in base]
        for added in combinations(rest, size - len(base)):
            if sign in found:
                break
            if (controls := kept.union(base, added)) not in seen:
                seen.add(controls)
                yield controls
