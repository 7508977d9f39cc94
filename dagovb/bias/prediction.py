"""Which way is the estimate biased?"""

from __future__ import annotations

import math
from collections.abc import Container
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dagovb.bias.equations import sign_of_effect
from dagovb.bias.terms import SignedPath, Terms, edges_to_sign
from dagovb.bias.verdict import Verdict, judge, with_numbers
from dagovb.errors import DagovbError
from dagovb.formats import to_text
from dagovb.graph.dag import DAG
from dagovb.graph.weight import Symbol
from dagovb.model.estimand import Estimand
from dagovb.model.linear import LinearModel
from dagovb.reasoning.adjustment import Method, Reason
from dagovb.reasoning.claim import Claim, Direction
from dagovb.reasoning.question import Question
from dagovb.result import Result, above, frame, plain_data

if TYPE_CHECKING:
    import pandas as pd

    from dagovb.bias.bias_range import BiasRange
    from dagovb.bias.sized_direction import SizedDirection

_PATHS_PER_SIGN = 10
_MOST_DIGITS = 1500  # a model that needs more has variances far beyond any float


@dataclass(frozen=True, repr=False)
class Prediction(Result):
    """The sign of (coefficient on the treatment − true effect), over all models with these signs.

    `sign` is "+" (upward), "-" (downward), "0" (no bias), "ambiguous" (proved by `witnesses`) or
    "undecided". That is either a search that ran out, or a verdict that would be unsafe,
    and then `withheld` says why. `method` is the estimator that the verdict is about.
    """

    claim: Claim
    verdict: Verdict = field(compare=False)

    words = "direction:prediction"
    facts = (
        "sign", "direction", "headline", "controls", "paths", "all_paths_shown", "bound",
        "effect_sign", "toward_zero", "edges_to_sign", "value", "true_effect", "coefficient",
        "method", "withheld", "paragraph",
    )  # fmt: skip

    @classmethod
    def of(cls, claim: Claim) -> Prediction:
        """The claim, with the sign of its bias if that may be given."""
        if claim.valid or claim.reason:
            return cls(claim, Verdict(claim.sign))
        question, terms = claim.question, Terms(Estimand.of(claim.question, claim.controls))
        if not question.misclassified_ends:
            verdict = judge(question.dag, terms)
        else:  # the rules have left only a pull toward the null
            opposite: dict[str, Direction] = {"+": "-", "-": "+"}
            verdict = Verdict(opposite.get(sign_of_effect(question), "undecided"))
        return cls(replace(claim, sign=verdict.sign), verdict)

    @property
    def question(self) -> Question:
        return self.claim.question

    @property
    def controls(self) -> tuple[str, ...]:
        return self.claim.controls

    @property
    def method(self) -> Method:
        return self.claim.method

    @property
    def sign(self) -> Direction:
        return self.claim.sign

    @property
    def withheld(self) -> str | None:
        return self.claim.withheld

    @cached_property
    def estimand(self) -> Estimand:
        return Estimand.of(self.question, self.controls)

    @property
    def subtracted(self) -> Estimand | None:
        """If the estimate is the difference of two coefficients, the second regression."""
        return None

    @property
    def paths(self) -> tuple[SignedPath, ...]:
        """A few short paths of each sign. Those that are always outweighed are left out."""
        return self._paths[0]

    @property
    def all_paths_shown(self) -> bool:
        return self._paths[1]

    @cached_property
    def direction(self) -> Direction:
        """The verdict over all models with the stated sizes, whatever the unstated noises.

        "+", "-" and "0" are proved, and "ambiguous" means that such models were found with both
        signs. Where the sizes can't be used it is `sign`, which is from signs alone.
        """
        if self.value is not None and not self._noise_matters:
            return _direction_of(self.value)
        is_settled = self.sign == "0" or (self.bound and self.value != 0)
        if is_settled or self.withheld or not (self.question.dag.sizes and self.is_linear):
            return self.sign
        if self.with_any_noise:
            return self.with_any_noise.direction
        return self.sign if self.value is None or self.bound else "undecided"

    @property
    def direction_with_default_noise(self) -> Direction:
        """As `direction`, but with 1 for each unstated noise_sd, as in `range` and simulations."""
        if self.value is not None:
            return _direction_of(self.value)
        if self.direction in ("+", "-", "0") or not self.question.dag.sizes:
            return self.direction
        found = self._with_default_noise
        return found.direction if found and not isinstance(found, str) else self.sign

    @property
    def range(self) -> tuple[float, float] | None:
        """The least and the greatest bias found within the stated sizes; None if none is stated.

        It is an error if the sizes can't be used, as when they mix units and standard deviations.
        An end more than 10 standard deviations away may be given as infinite.
        The search can take many seconds. Until this is asked for, printing makes only a short one.
        """
        if isinstance(self._sized, str):
            raise DagovbError(self._sized)
        return self._sized.ends if self._sized else None

    def finish_search(self) -> tuple[float, float] | None:
        """The `range`, or None if the sizes give none. What is printed afterwards has all of it."""
        return self.sized.ends if self.sized else None

    @property
    def extremes(self) -> tuple[DAG | None, DAG | None]:
        """A numeric DAG at each end of `range`, or None where that end is open."""
        found = self.range and self._sized
        return (None, None) if isinstance(found, str | tuple | None) else found.models

    @property
    def sized(self) -> BiasRange | None:
        """The range, if an edge has a size. A reliability alone seldom limits the bias."""
        return None if not self.question.dag.sizes or isinstance(self._sized, str) else self._sized

    @property
    def why_no_range(self) -> str:
        return self._sized if self.question.dag.sizes and isinstance(self._sized, str) else ""

    @cached_property
    def with_any_noise(self) -> SizedDirection | None:
        """The evidence for `direction`, if the sizes can be used."""
        found = (
            self._within_sizes(self.unstated_noises)
            if self._noise_matters
            else self._with_default_noise
        )
        return None if isinstance(found, str) else found

    @cached_property
    def _with_default_noise(self) -> SizedDirection | str | None:
        return self._within_sizes(())

    def _within_sizes(self, open_noises: Container[str]) -> SizedDirection | str | None:
        """Or else why the sizes can't be used."""
        if not self._has_sizes:
            return None
        if noisy := self._noisy_after_selection:
            return (
                f"The size of the bias can't be worked out, since {min(noisy)} has a "
                "reliability and a selected node among its causes. verify can simulate it."
            )
        from dagovb.bias.sized_direction import SizedDirection  # most verdicts need no numpy

        try:
            return SizedDirection.of(self.claim, open_noises)
        except DagovbError as error:
            return str(error)

    @cached_property
    def _sized(self) -> BiasRange | str | None:
        if not self._has_sizes:
            return None
        from dagovb.bias.bias_range import BiasRange

        if self.value is not None:
            return BiasRange(self.question.dag, self.sign, value=self.value)
        known = self._with_default_noise
        return known if isinstance(known, str | None) else BiasRange.of(known, self.sign)

    @property
    def _has_sizes(self) -> bool:
        """Whether any size or reliability is stated, for a bias that a linear model can give."""
        dag = self.question.dag
        is_stated = bool(dag.sizes or dag.noisy - dag.misclassified)
        return is_stated and self.is_linear and not self.withheld

    @cached_property
    def _noisy_after_selection(self) -> set[str]:
        """Their errors depend on variances in the population, which the linear stand-in lacks."""
        dag = self.question.dag
        used = dag.noisy & {self.question.treatment, *self.controls} - dag.selected
        return dag.structure.descendants(dag.selected) & used

    @cached_property
    def _noise_matters(self) -> bool:
        """Whether an unstated noise reaches a regressor or a binary node, and can move the bias."""
        estimand, parents = self.subtracted or self.estimand, self.estimand.graph.parents
        reaching = estimand.graph.ancestors([estimand.x, *estimand.given, *self.binary_nodes])
        binary_roots = {node for node in self.binary_nodes if not parents[node]}
        return not (reaching - binary_roots).isdisjoint(self.unstated_noises)

    @property
    def bound(self) -> str | None:
        """What the population coefficient is to the true effect: an "upper" or a "lower" bound."""
        return {"+": "upper", "-": "lower"}.get(self.sign)

    @cached_property
    def effect_sign(self) -> Symbol:
        """The sign of the true effect, where the signs of the edges settle it; otherwise "?"."""
        return sign_of_effect(self.question)

    @property
    def toward_zero(self) -> bool | None:
        """True if the bias is toward zero (or past it), False if away from it; None if unknown."""
        if self.estimand.only_attenuated and not self.withheld:
            return True
        if self.direction not in ("+", "-") or self.effect_sign == "?":
            return None
        return self.direction != self.effect_sign != "0"

    @cached_property
    def witnesses(self) -> tuple[DAG, ...]:
        """For "ambiguous": two numeric DAGs with these signs, biased upward and then downward."""
        return tuple(with_numbers(self.question, model) for model in self.verdict.models or ())

    @property
    def edges_to_sign(self) -> tuple[tuple[str, str, str], ...]:
        """The unsigned edges that keep the direction open, each as (from, "→" or "↔", to)."""
        return tuple(sorted(self._unsigned[0]))

    @property
    def all_edges_to_sign_found(self) -> bool:
        return self._unsigned[1]

    @cached_property
    def binary_nodes(self) -> tuple[str, ...]:
        """The logistic, threshold and selected nodes that bear on this regression."""
        return self.question.binary_nodes(self.controls)

    @property
    def is_exact(self) -> bool:
        """Whether the verdict is a theorem. With several binary nodes it rests on measurement."""
        return (
            self.is_linear
            and len(self.binary_nodes) < 2
            and (self.method == "ols" or not self.controls)
        )

    @property
    def is_linear(self) -> bool:
        """Whether a linear model can give the size of the bias."""
        question = self.question
        used = {question.treatment, question.outcome, *self.controls}
        return not question.is_odds and question.dag.misclassified.isdisjoint(used)

    @property
    def valid(self) -> bool:
        """Whether the controls close every biasing path."""
        return self.claim.valid

    @property
    def value(self) -> float | None:
        """The exact bias of a fully numeric DAG, with one binary node at most."""
        return self._numbers[0]

    @property
    def true_effect(self) -> float | None:
        return self._numbers[1]

    @property
    def coefficient(self) -> float | None:
        """What the regression converges to: `true_effect` + `value`."""
        return self._numbers[2]

    @property
    def unstated_noises(self) -> list[str]:
        """The nodes whose default noise_sd of 1 bears on the numbers."""
        dag = self.question.dag
        if any(weight.standardised for weight in dag.sizes):
            return []
        nodes = self.estimand.nodes if self.sign != "0" or self.binary_nodes else []
        return [v for v in nodes if v in dag and not dag.noise_sd(v) and dag.kind(v) != "logistic"]

    @property
    def headline(self) -> str:
        return str(above("wording.direction:headline")(self))

    @property
    def paragraph(self) -> str:
        """The verdict, its reason and its assumptions, for a paper or a referee report."""
        return str(above("wording.direction:paragraph")(self))

    @cached_property
    def _paths(self) -> tuple[tuple[SignedPath, ...], bool]:
        terms, only = self.verdict.terms, self.sign if self.bound else None
        return terms.sample(_PATHS_PER_SIGN, only) if terms else ((), True)

    @cached_property
    def _unsigned(self) -> tuple[list[tuple[str, str, str]], bool]:
        terms = self.verdict.terms
        return edges_to_sign(terms) if terms and not self.bound else ([], True)

    @cached_property
    def _numbers(self) -> tuple[float | None, ...]:
        dag, estimand = self.question.dag, self.estimand
        if not dag.is_numeric or not self.is_exact or self.withheld or self._noisy_after_selection:
            return None, None, None
        used = dag.noisy & {estimand.x, *self.controls}
        if any(low != high for low, high in map(dag.reliability, used)):
            return None, None, None
        model = LinearModel.of(dag, estimand.nodes, estimand.graph).linearised(dag)
        if model is None or model.digits_needed() > _MOST_DIGITS:
            return None, None, None
        effect = model.precisely(lambda: model.effect(estimand))
        exact = Decimal(0), effect, effect
        if self.sign != "0":
            bias = model.precisely(lambda: model.bias(estimand))
            exact = bias, effect, model.precisely(lambda: model.coefficient(estimand))
        # A bias too small for a float must not pass for no bias.
        fits = all(map(math.isfinite, exact)) and (float(exact[0]) or not exact[0])
        return tuple(float(number) if fits else None for number in exact)

    def withdrawn(self, reason: Reason) -> Prediction:
        return Prediction.of(self.claim.withdrawn(reason))

    def to_frame(self) -> pd.DataFrame:
        return frame([(str(path), path.sign) for path in self.paths], ["path", "sign"])

    def to_dict(self) -> dict[str, Any]:
        ends = self.finish_search()  # first, so that the paragraph has the whole range
        return super().to_dict() | {
            "range": plain_data(ends),
            "witnesses": [to_text(dag) for dag in self.witnesses],
        }


def _direction_of(value: float) -> Direction:
    return "+" if value > 0 else "-" if value < 0 else "0"
