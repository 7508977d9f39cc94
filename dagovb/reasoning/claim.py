"""What may be said of an estimate. Every result's verdict is a view of one `Claim`.

The theory is that of linear models with scalar nodes. Each of the `RULES` looks for one way in
which a problem leaves that theory, and gives the reason. To withhold a verdict in a new case, add a
rule: the checks, predictions, estimates, bounds, reports and the editor then all show its reason.
"""

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, replace
from typing import Literal

from dagovb.reasoning.adjustment import Adjustment, Method, Reason, default_method
from dagovb.reasoning.binary_rules import binary_variables
from dagovb.reasoning.misclassification import misclassification
from dagovb.reasoning.odds_rules import odds_ratios
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import is_valid
from dagovb.reasoning.vector_rules import unordered_nodes

Direction = Literal["+", "-", "0", "ambiguous", "undecided"]
Relation = Literal[
    "unbiased", "among the selected", "approximate", "local", "upper bound", "lower bound", "biased"
]

RULES: list[Callable[[Adjustment], Reason | None]] = [
    misclassification,
    unordered_nodes,
    odds_ratios,
    binary_variables,
]
_BOUNDS: dict[str, Relation] = {"+": "upper bound", "-": "lower bound"}


@dataclass(frozen=True)
class Claim(Adjustment):
    """How an adjustment's estimate relates to the effect. `sign` is that of its bias."""

    reason: Reason | None
    sign: Direction

    @classmethod
    def of(
        cls,
        question: Question,
        controls: Iterable[str],
        method: Method | None = None,
        *,
        valid: bool | None = None,
    ) -> "Claim":
        """All that follows without a search for the sign. Pass `valid` if it is known."""
        named, method = question.with_required(controls), method or default_method(question)
        valid = is_valid(question, named) if valid is None else valid
        adjustment = Adjustment(question, named, method, valid)
        reason = next(filter(None, (rule(adjustment) for rule in RULES)), None)
        sign: Direction = "0" if valid and not reason else "undecided"
        return cls(question, named, method, valid, reason, sign)

    @classmethod
    def of_valid(
        cls, question: Question, controls: tuple[str, ...], reason: Reason | None
    ) -> "Claim":
        """For controls that are known to be valid, with this `reason` in place of the rules'."""
        return cls(question, controls, "ols", True, reason, "undecided" if reason else "0")

    @property
    def verdict(self) -> Relation:
        if self.valid:
            return self.reason.verdict if self.reason else "unbiased"
        return "unbiased" if self.sign == "0" else _BOUNDS.get(self.sign, "biased")

    @property
    def withheld(self) -> str | None:
        return self.reason.name if self.reason else None

    @property
    def has_verdict(self) -> bool:
        """Whether the estimate is called the effect, or a bound on it, with no reservation."""
        return self.verdict != "biased" and self.reason is None

    @property
    def gives_an_effect(self) -> bool:
        """Whether the estimate is the effect, in the population or among the selected."""
        return self.verdict in ("unbiased", "among the selected")

    def withdrawn(self, reason: Reason) -> "Claim":
        """The same adjustment with no verdict, for when evidence has spoken against this one."""
        return replace(self, reason=reason, sign="undecided")


def reliable_set(
    question: Question, valid: Set[str], method: Method, allowed: Set[str]
) -> frozenset[str] | None:
    """A valid set that the estimator can rely on: `valid`, with direct causes added if need be."""
    parents = question.graph.parents
    of_treatment = allowed & parents[question.treatment].keys()
    of_outcome = allowed & {u for v in (question.outcome, *question.carriers) for u in parents[v]}
    for added in set(), of_treatment, of_outcome, of_treatment | of_outcome:
        controls = frozenset(valid | added)
        if Claim.of(question, controls, method).gives_an_effect:
            return controls
    return None
