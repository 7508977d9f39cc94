"""One route to the effect, and the sets of nodes that every route starts from."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from dagovb.data.bias_analysis.stated_biases import StatedBiases
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.structural.identified_set import IdentifiedSet
from dagovb.data.structural.what_if import Assumption
from dagovb.data.study import Study
from dagovb.reasoning.missing_arrows import MissingArrow
from dagovb.reasoning.question import Question
from dagovb.result import Result

Kind = Literal[
    "controls", "benchmark", "sizes", "instrument", "proxies", "front door", "whole DAG", "signs"
]
Span = tuple[float, float]
WHOLE_LINE = -math.inf, math.inf


@dataclass(frozen=True, eq=False, repr=False)
class Route(Result):
    """By way of the nodes `via`, with `controls` held fixed, the effect is from `lower` to `upper`.

    `se` is that of a point. A route that the data have `rejected` has the cause there, and no
    numbers. One that comes from a search has its `fit`, and a benchmark has its `multiple`. One
    that `is_faint` has links so weak that its interval may be finite only by luck. `signs`
    are those at hidden nodes on which it draws. Controls may take several regressions, `pieces`.
    One from odds ratios or error rates has its `biases`. An open lower end is at the `floor`.
    """

    kind: Kind
    via: tuple[str, ...]
    controls: tuple[str, ...]
    lower: float
    upper: float
    alpha: float
    interval_at: Callable[[float], Span]
    assumptions: Callable[[], Iterable[MissingArrow | Assumption]]
    se: float = field(default=math.nan, kw_only=True)
    rejected: str = field(default="", kw_only=True)
    fit: IdentifiedSet | None = field(default=None, kw_only=True)
    multiple: float | None = field(default=None, kw_only=True)
    signs: tuple[tuple[str, str, str, str], ...] = field(default=(), kw_only=True)
    is_faint: bool = field(default=False, kw_only=True)
    pieces: int = field(default=1, kw_only=True)
    biases: StatedBiases | None = field(default=None, kw_only=True)
    floor: float = field(default=-math.inf, kw_only=True)

    words = "routes:route"
    facts = ("kind", "via", "controls", "lower", "upper", "se", "interval", "rejected", "multiple")

    @cached_property
    def interval(self) -> Span:
        """A confidence interval for the effect, which allows for weak links."""
        return self.interval_at(self.alpha)

    @cached_property
    def rests_on(self) -> tuple[MissingArrow | Assumption, ...]:
        """The missing arrows and the stated limits without which it would be wrong."""
        if not (fit := self.fit):
            return tuple(self.assumptions())
        searched = fit.rests_on if self.kind == "whole DAG" else fit.binding_limits
        return (*searched, *self.assumptions())

    @property
    def statements(self) -> tuple[MissingArrow | Assumption, ...]:
        """What `rests_on` names, without the slow searches for the bounds that each prevents."""
        if not (fit := self.fit):
            return self.rests_on
        arrows = fit.what_if.arrows_in_force() if self.kind == "whole DAG" else ()
        return (*fit.limits_in_force, *arrows, *self.assumptions())

    @property
    def closed_ends(self) -> tuple[bool, bool]:
        return self.interval[0] > self.floor, self.interval[1] < math.inf

    @property
    def is_finite(self) -> bool:
        return not self.is_faint and all(self.closed_ends)

    @property
    def is_informative(self) -> bool:
        return not self.is_faint and any(self.closed_ends)

    @property
    def has_estimate(self) -> bool:
        """False if only the interval can be trusted, as with weak links or a fit at a limit."""
        if self.fit:
            return self.fit.is_reportable
        return not self.rejected and (
            self.lower < self.upper or self.is_finite or math.isnan(self.se)
        )

    def rejected_for(self, cause: str) -> "Route":
        nan = math.nan
        return replace(self, lower=nan, upper=nan, se=nan, interval_at=_no_interval, rejected=cause)


@dataclass(frozen=True, eq=False)
class Start:
    """A study on its own rows, and its nodes as the routes see them."""

    study: Study
    asks_for_linear_fit: bool = False

    @cached_property
    def question(self) -> Question:
        """With the nodes that have no usable column taken as latent."""
        return self.study.question.without(self.study.nodes.absent | self.study.set_aside)

    @cached_property
    def exact_question(self) -> Question:
        """The same, with any misclassification of the treatment and the outcome corrected."""
        question = self.question
        ends = question.misclassified_ends
        return question.asked_of(question.dag.measured_exactly(ends)) if ends else question

    @cached_property
    def is_binary(self) -> bool:
        """Whether the effect is one of risks or odds, or has a misclassified end."""
        question, stated = self.question, self.study.stated
        ends = {question.treatment, question.outcome}
        has_odds_ratios = any(u in question.dag.latent for u, _, _ in stated.with_odds_ratios)
        is_misclassified = bool(question.misclassified_ends)
        needs_risks = has_odds_ratios or is_misclassified or question.scale != "difference"
        has_risks = question.has_binary_ends and not self.asks_for_linear_fit
        return (needs_risks or has_risks) and ends.isdisjoint(stated.latent)

    @property
    def floor(self) -> float:
        """The least effect that there can be."""
        return -math.inf if self.question.scale == "difference" else 0.0

    @cached_property
    def measured(self) -> frozenset[str]:
        return frozenset(self.question.dag.observed) - self.question.dag.selected

    @cached_property
    def sample(self) -> Sample:
        return self.study.sample_of(sorted(self.measured))

    @cached_property
    def earlier(self) -> frozenset[str]:
        """The measured nodes that neither the treatment nor the outcome affects."""
        question, dag = self.question, self.question.dag
        later = question.graph.descendants([question.treatment, question.outcome])
        return self.measured - later - (dag.noisy & dag.binary)

    @cached_property
    def hidden(self) -> frozenset[str]:
        """The latent nodes, the true values behind noisy columns, and the causes behind `<->`."""
        dag = self.question.dag
        return dag.latent.union(dag.noisy, dag.structure.hidden)

    @cached_property
    def exogenous(self) -> frozenset[str]:
        """The earlier nodes that nothing hidden affects."""
        return self.earlier - self.question.dag.structure.descendants(self.hidden)

    @cached_property
    def held(self) -> frozenset[str]:
        """The measured nodes that the target holds fixed."""
        return self.question.held & self.measured

    @cached_property
    def hidden_signs(self) -> tuple[tuple[str, str, str, str], ...]:
        """Each sign without a size on an edge out of a hidden node, as (from, arrow, to, sign)."""
        dag = self.study.stated
        arrows = [(edge, "→") for edge in dag.edges if edge.source in self.question.dag.latent]
        every = [*arrows, *((link, "↔") for link in dag.bidirected)]
        return tuple(
            (e.source, arrow, e.target, e.weight) for e, arrow in every if e.weight in ("+", "-")
        )

    def with_controls(self, controls: Iterable[str]) -> Study:
        return replace(self.study, controls=tuple(sorted(controls)))

    def terms(self, controls: Iterable[str]) -> list[str]:
        """Those of these nodes, and of the background."""
        return [*self.study.terms(sorted(controls)), *self.study.background]


def usual_interval(point: PointEstimate, alpha: float) -> Span:
    return point.interval(1 - alpha) if point.has_error else WHOLE_LINE


def _no_interval(_: float) -> Span:
    return math.nan, math.nan
