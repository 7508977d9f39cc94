"""Which controls to use for an effect: those asked for, a valid set, or the best that remain."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Literal

from dagovb.bias.bracket import Bracket, bracket
from dagovb.bias.prediction import Prediction, predict_bias
from dagovb.bias.step import Step, best_available
from dagovb.bias.verdict import Verdict
from dagovb.data.matching.node_columns import NodeColumns
from dagovb.reasoning.binary_rules import Method, unbiased_set, withheld_with_background
from dagovb.reasoning.precision import optimal_set
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import is_valid, minimal_set
from dagovb.reasoning.sets import smallest_set

Controls = tuple[str, ...]


@dataclass(frozen=True)
class ControlChoice:
    """The control sets to fit, each with its bias, or None where no direction may be given.

    `unordered` are the vector nodes because of which a direction is withheld, and `incomplete` the
    nodes that were passed over for their missing values. `complete` is False if the search for
    bounds was cut short. `alternative` is the bias of another set, which gives a bound that the
    chosen one does not.
    """

    source: Literal["named", "valid", "bounds"]
    biases: Mapping[Controls, Prediction | None]
    unordered: frozenset[str] = frozenset()
    incomplete: frozenset[str] = frozenset()
    complete: bool = True
    frugal: bool = False
    alternative: Prediction | None = None

    def with_background(self) -> "ControlChoice":
        """The same sets, less any verdict that binary variables make unsafe with more controls."""
        biases = {
            controls: bias and _given_background(bias) for controls, bias in self.biases.items()
        }
        other = self.alternative and _given_background(self.alternative)
        return replace(self, biases=biases, alternative=other if other and other.bound else None)


@dataclass(frozen=True)
class Chooser:
    """The choice of controls for one question, one data set and one estimator.

    A `frugal` one takes the smallest valid set in place of the most precise.
    """

    question: Question
    nodes: NodeColumns
    method: Method
    frugal: bool = False

    def choose(self, named: Controls | None) -> ControlChoice:
        question, nodes = self.question, self.nodes
        if named is not None:
            return ControlChoice("named", {named: self._bias(named)}, self._unordered(named))
        available = question.allowed - nodes.absent
        if minimal_set(question, allowed=available) is not None:
            return self._valid(available)
        if minimal_set(question) is not None:
            ends = [question.treatment, question.outcome, *question.dag.selected]
            present = question.graph.ancestors(ends) & available
            needed = (minimal_set(question, include=present) or frozenset()) & nodes.absent
            raise nodes.lacking(sorted(needed), ", and no set of the other nodes is valid")
        return self._bounds(available)

    def _valid(self, available: Set[str]) -> ControlChoice:
        """The most precise valid set, among those that lose rows only to controls they need."""
        ideal, is_unbiased = self._most_precise(available)
        picked, lost_rows = ideal, self.nodes.rows_lost_to
        if any(lost_rows([node]) for node in ideal):
            lost = {node: lost_rows([node]) for node in sorted(available)}
            needed = set(available)
            for node in sorted(filter(lost.get, lost), key=lambda node: -lost[node]):
                rest = needed - {node}
                is_spare = minimal_set(self.question, allowed=rest) is not None
                if is_spare and self._most_precise(rest)[1] >= is_unbiased:
                    needed = rest
            costly = [node for node in needed if lost[node]]
            cost = lost_rows(costly)
            free = {node for node in available - needed if lost_rows([node, *costly]) == cost}
            picked, _ = self._most_precise(needed | free)
        incomplete = frozenset(node for node in {*ideal} - {*picked} if lost_rows([node]))
        return ControlChoice(
            "valid", {picked: self._bias(picked)}, incomplete=incomplete, frugal=self.frugal
        )

    def _most_precise(self, usable: Set[str]) -> tuple[Controls, bool]:
        """A valid set of these nodes, and whether the estimator can rely on it."""
        question, dag = self.question, self.question.dag
        unusable = self.nodes.absent | (question.allowed - usable)
        find = smallest_set if self.frugal else optimal_set
        best = find(dag.replace(latent=dag.latent | unusable), effect=question.target.effect)
        reliable = unbiased_set(question, best.controls, self.method, usable)
        return tuple(sorted(best if reliable is None else reliable)), reliable is not None

    def _bounds(self, available: Set[str]) -> ControlChoice:
        """Both bounds if there are two. Otherwise the measured confounders, with a bound or not."""
        nodes, wanted = self.nodes, best_available(self._signed, available)
        sparse = frozenset(node for node in available if nodes.is_mostly_missing(node))
        found = self._bracket(nodes.absent | sparse)
        sides = [side for side in _sides(found) if not self._unordered(side)]
        if not sides and nodes.absent:
            with_all = {node for side in _sides(self._bracket(sparse)) for node in side}
            if needed := nodes.absent & with_all:
                raise nodes.lacking(sorted(needed), ", and the other nodes give no bound")

        confounders, alternative = tuple(sorted(wanted - sparse)), None
        if len(sides) == 2:
            sides = [self._enlarged(side, confounders) for side in sides]
        elif confounders:
            other = self._bias(sides[0]) if sides else None
            alternative = other if other and other.bound != self._bound(confounders) else None
            sides = [confounders]
        unordered = {node for side in sides for node in self._unordered(side)}
        if nodes.vectors and len(sides) < 2:
            unordered |= self._behind_lost_bounds(found, nodes.absent | sparse)
        biases = {side: self._bias(side) for side in sides}
        return ControlChoice(
            "bounds",
            biases,
            frozenset(unordered),
            wanted & sparse,
            found.complete,
            alternative=alternative,
        )

    def _enlarged(self, side: Controls, confounders: Controls) -> Controls:
        """One side of a bracket with the confounders added, unless that loses or loosens it."""
        larger = tuple(sorted({*side, *confounders}))
        is_looser = Step(self._signed, side, larger).closer is False
        return larger if self._bound(larger) == self._bound(side) and not is_looser else side

    @property
    def _signed(self) -> Question:
        return Question.of(self.nodes.signed, self.question.target.effect)

    def _behind_lost_bounds(self, found: Bracket, excluded: frozenset[str]) -> set[str]:
        """The vectors that cost a bound which the DAG would give, if all its signs had meaning."""
        question = self.question
        hoped = bracket(
            question.dag, effect=question.target.effect, exclude=excluded, method=self.method
        )
        pairs = (found.lower, hoped.lower), (found.upper, hoped.upper)
        sets = (side if kept is None else kept for kept, side in pairs if side is not None)
        return {node for controls in sets for node in self._unordered(tuple(controls))}

    def _bracket(self, excluded: frozenset[str]) -> Bracket:
        effect = self.question.target.effect
        return bracket(self.nodes.signed, effect=effect, exclude=excluded, method=self.method)

    def _unordered(self, controls: Controls) -> frozenset[str]:
        return self.nodes.behind_bias(controls, self.question.target.effect)

    def _bias(self, controls: Controls) -> Prediction | None:
        if self._unordered(controls):
            return None
        effect = self.question.target.effect
        return predict_bias(self.nodes.signed, controls, effect=effect, method=self.method)

    def _bound(self, controls: Controls) -> str | None:
        bias = self._bias(controls)
        return None if bias is None else bias.bound


def _given_background(bias: Prediction) -> Prediction:
    valid = is_valid(bias.question, bias.controls)
    reason = withheld_with_background(bias.question, bias.controls, bias.method, valid=valid)
    if reason is None:
        return bias
    return replace(bias, sign="undecided", verdict=Verdict("undecided"), withheld=reason)


def _sides(found: Bracket) -> list[Controls]:
    return [tuple(sorted(side)) for side in (found.lower, found.upper) if side is not None]
