"""Which controls to use for an effect: those asked for, a valid set, or the best that remain."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Literal

from dagovb.bias.bracket import Bracket, bracket_for
from dagovb.bias.prediction import Prediction
from dagovb.bias.step import Step, best_available
from dagovb.data.matching.node_columns import NodeColumns
from dagovb.reasoning.adjustment import Method, Reason
from dagovb.reasoning.claim import Claim, reliable_set
from dagovb.reasoning.precision import OptimalSet
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import minimal_set
from dagovb.reasoning.sets import SmallestSet

Controls = tuple[str, ...]


@dataclass(frozen=True)
class ControlChoice:
    """The control sets to fit, each with its bias.

    `passed_over` are the nodes that would be controls but for their missing values. `complete` is
    False if the search for bounds was cut short. `alternative` is the bias of another set, which
    gives a bound that the chosen one does not. If there is no set to fit, `reason` is why the
    search had to pass some over.
    """

    source: Literal["named", "most precise", "smallest", "bounds"]
    biases: Mapping[Controls, Prediction]
    passed_over: frozenset[str] = frozenset()
    complete: bool = True
    alternative: Prediction | None = None
    reason: Reason | None = None


@dataclass(frozen=True)
class Chooser:
    """The choice of controls for one estimator, among the nodes that are not `set_aside`."""

    question: Question
    nodes: NodeColumns
    method: Method
    set_aside: frozenset[str] = frozenset()

    def named(self, controls: Controls) -> ControlChoice:
        return ControlChoice("named", {controls: self._bias(controls)})

    def best(self, *, smallest: bool = False) -> ControlChoice:
        """The most precise valid set, or the `smallest`. Failing one, the best that remain."""
        question, nodes = self.question, self.nodes
        measured = question.allowed - nodes.absent
        if claim := self.valid_set(measured - self.set_aside, smallest=smallest):
            ideal = self.valid_set(measured, smallest=smallest) if self.set_aside else None
            return ControlChoice(
                "smallest" if smallest else "most precise",
                {claim.controls: Prediction.of(claim)},
                self.set_aside.intersection(ideal.controls if ideal else ()),
            )
        if nodes.absent and minimal_set(question) is not None:
            ends = [question.treatment, question.outcome, *question.dag.selected]
            present = question.graph.ancestors(ends) & measured
            needed = (minimal_set(question, include=present) or frozenset()) & nodes.absent
            raise nodes.lacking(sorted(needed), ", and no set of the other nodes is valid")
        return self._bounds(measured)

    def valid_set(self, usable: Set[str], *, smallest: bool = False) -> Claim | None:
        """A valid set of these nodes, if there is one: one that the estimator can rely on first."""
        question = self.question
        if minimal_set(question, allowed=usable) is None:
            return None
        among_usable = question.without(question.allowed - usable)
        best = (SmallestSet if smallest else OptimalSet).of(among_usable).controls
        reliable = reliable_set(question, best, self.method, usable)
        controls = sorted(best if reliable is None else reliable)
        return Claim.of(question, controls, self.method, valid=True)

    def _bounds(self, measured: Set[str]) -> ControlChoice:
        """Both bounds if there are two. Otherwise the measured confounders, with a bound or not."""
        question, absent = self.question, self.nodes.absent
        found = bracket_for(question, self.method, absent | self.set_aside)
        sides = _sides(found)
        if not sides and absent:
            with_all = _sides(bracket_for(question, self.method, self.set_aside))
            if needed := absent & {node for side in with_all for node in side}:
                raise self.nodes.lacking(sorted(needed), ", and the other nodes give no bound")

        wanted = best_available(question, measured)
        confounders, alternative = tuple(sorted(wanted - self.set_aside)), None
        if len(sides) == 2:
            sides = [self._enlarged(side, confounders) for side in sides]
        elif confounders:
            is_other = sides and self._bias(sides[0]).bound != self._bias(confounders).bound
            if is_other and not question.is_odds:
                alternative = self._bias(sides[0])
            sides = [confounders]
        biases = {side: self._bias(side) for side in sides}
        passed_over, reason = wanted & self.set_aside, None if sides else found.reason
        return ControlChoice("bounds", biases, passed_over, found.complete, alternative, reason)

    def _enlarged(self, side: Controls, confounders: Controls) -> Controls:
        """One side of a bracket with the confounders added, unless that loses or loosens it."""
        larger = tuple(sorted({*side, *confounders}))
        is_looser = Step(self.question, side, larger).closer is False
        is_same_bound = self._bias(larger).bound == self._bias(side).bound
        return larger if is_same_bound and not is_looser else side

    def _bias(self, controls: Controls) -> Prediction:
        return Prediction.of(Claim.of(self.question, controls, self.method))


def _sides(found: Bracket) -> list[Controls]:
    return [tuple(sorted(side)) for side in (found.lower, found.upper) if side is not None]
