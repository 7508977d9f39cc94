"""The whole job at once: every question that a user would ask of one DAG and one control set."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from dagovb.bias.bracket import Bracket, bracket_for
from dagovb.bias.predict import bias_of
from dagovb.bias.prediction import Prediction
from dagovb.bias.step import best_available
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.limits import whole_number
from dagovb.reasoning.adjustment import Reason
from dagovb.reasoning.claim import reliable_set
from dagovb.reasoning.front_door import FrontDoor, front_door
from dagovb.reasoning.instruments import Instruments, instruments_for
from dagovb.reasoning.joint import for_each_treatment
from dagovb.reasoning.mediation import Mediation
from dagovb.reasoning.question import Question, Scale
from dagovb.reasoning.reach import reach
from dagovb.reasoning.roles import Classification, classify
from dagovb.reasoning.target import Effect
from dagovb.reasoning.validity import Check
from dagovb.result import Result
from dagovb.simulation.verification import Verification, verify_prediction

if TYPE_CHECKING:
    import pandas as pd

    from dagovb.data.bounds import Bounds
    from dagovb.data.estimate_result import Estimate
    from dagovb.data.local_tests import LocalTests

Part = TypeVar("Part")

_REFUTED = Reason(
    "simulation",
    "The signs suggest a verdict, but the simulation found a model in which it fails. With several "
    "binary variables that can happen.",
)


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Result):
    """Roles, check, predicted bias and verification; given data, the estimate and the `tests`.

    `check` and `bias` are about the controls that were `named`. If none were, they are about those
    that the estimate chose. Without data they are about no controls, or about the `recommended`
    ones if no set is valid. A part that could not be worked out holds the reason instead, as text.
    """

    check: Check
    named: bool
    prediction: Prediction
    estimate: Estimate | None = None
    simulation: Verification | str | None = None
    verbose: bool = False

    words = "overview:analysis"
    facts: ClassVar[tuple[str, ...]] = (
        "treatment", "outcome", "effect", "controls", "recommended", "harmful", "bias", "check",
        "roles", "bounds", "instruments", "front_door", "verification", "estimate", "tests",
    )  # fmt: skip

    @property
    def question(self) -> Question:
        return self.prediction.question

    @property
    def dag(self) -> DAG:
        return self.estimate.study.stated if self.estimate else self.question.dag

    @property
    def bias(self) -> Prediction | None:
        """None if its direction may depend on a node with unordered values."""
        return None if self.prediction.withheld == "unordered" else self.prediction

    @property
    def treatment(self) -> str:
        return self.question.treatment

    @property
    def outcome(self) -> str:
        return self.question.outcome

    @property
    def effect(self) -> Effect:
        return self.question.target.effect

    @property
    def controls(self) -> tuple[str, ...]:
        return self.check.controls

    @property
    def verification(self) -> Verification | None:
        return None if isinstance(self.simulation, str) else self.simulation

    @cached_property
    def roles(self) -> Classification:
        return classify(self.dag)

    @cached_property
    def has_signs(self) -> bool:
        return any(edge.weight != "?" for edge in self.question.dag.all_edges)

    @cached_property
    def recommended(self) -> tuple[str, ...]:
        """The valid set that is nearest to the controls; failing one, the best available."""
        check, question = self.check, self.question
        if check.obstacle:
            return tuple(sorted(best_available(question, question.allowed)))
        valid = check.repair.controls if check.repair else frozenset(check.controls)
        return tuple(sorted(reliable_set(question, valid, check.method, question.allowed) or valid))

    @cached_property
    def recommended_bias(self) -> Prediction:
        return bias_of(self.question, self.recommended)

    @cached_property
    def harmful(self) -> dict[str, str]:
        """The observed nodes that would bias the recommended regression, each with what it is."""
        question = self.question
        found = {node: question.why_forbidden(node) for node in question.forbidden}
        if not self.check.obstacle:  # what is linked to both ends would join them
            given = question.conditioned(self.recommended)
            near = (
                reach(question.back_door, [end], given).nodes
                for end in (self.treatment, self.outcome)
            )
            found = dict.fromkeys(set.intersection(*near) - given, "collider") | found
        others = set(self.dag.observed) - self.dag.selected - {self.treatment, self.outcome}
        return {node: found[node] for node in sorted(others - {*self.recommended}) if node in found}

    @cached_property
    def bounds(self) -> Bracket | Bounds | None:
        """Where no set is valid: those from the data, or else the regressions that give some."""
        if self.estimate is not None:
            return None if isinstance(self.effect_bounds, str) else self.effect_bounds
        return bracket_for(self.question, self.check.method, set()) if self.check.obstacle else None

    @cached_property
    def tests(self) -> LocalTests | str | None:
        if self.estimate is None:
            return None
        from dagovb.data.local_tests import LocalTests

        study = self.estimate.study
        testable = self.dag.replace(latent=self.dag.latent | study.nodes.absent)
        claims = [bias.claim for part in self.estimate.regressed for bias in part.predictions]
        return _or_why_not(LocalTests.of, study, testable, claims)

    @property
    def effect_bounds(self) -> Bounds | str | None:
        """The bounds from the data, if no controls give the effect."""
        is_found = self.estimate and self.estimate.claim and self.estimate.claim.valid
        return self._from_sizes if self.lacks_valid_set and not is_found else None

    @property
    def lacks_valid_set(self) -> bool:
        return self.check.obstacle is not None

    @property
    def bias_range(self) -> tuple[float, float] | None:
        """The estimate less the bounds on the effect, if those may be reported."""
        fitted = self.estimate
        if fitted is None or fitted.estimate is None or fitted.scale != "difference":
            return None
        if fitted.verdict == "unbiased":
            return 0.0, 0.0
        found = self._from_sizes
        if isinstance(found, str | None) or not found.is_reportable or found.scale != "difference":
            return None
        return fitted.estimate - found.upper, fitted.estimate - found.lower

    @property
    def contradicted(self) -> bool:
        """Whether any test rejects the DAG, be it a threat to the estimate or not."""
        parts = (part for part in (self.tests, self.effect_bounds) if not isinstance(part, str))
        return bool(self.threats) or any(part.contradicted for part in parts if part is not None)

    @property
    def threats(self) -> list[str]:
        """What the data reject, of all that the estimate rests on."""
        tests, fitted = self.tests, self.estimate
        found = [] if isinstance(tests, str | None) else [test.claim for test in tests.threats]
        if fitted and fitted.verdict == "contradicted":
            found.append("the order of the two bounds")
        elif fitted and fitted.contradicted_sign:
            found.append("the sign that it gives the effect")
        return found

    @cached_property
    def _from_sizes(self) -> Bounds | str | None:
        """Bounds are for everyone, by the default estimator, so they go with no other estimate."""
        fitted = self.estimate
        if not fitted or fitted.study.asked_method not in (None, "ols"):
            return None
        if fitted.study.on_treated or fitted.base is not None:
            return None
        from dagovb.data.bounds import Bounds

        return _or_why_not(Bounds.of, fitted.study)

    @cached_property
    def instruments(self) -> Instruments | None:
        return instruments_for(self.question) if self.check.obstacle else None

    @cached_property
    def front_door(self) -> FrontDoor | None:
        target = self.question.target
        is_plain = target == target.total and not self.question.qualifiers
        return front_door(self.dag) if self.check.obstacle and is_plain else None


class IndirectAnalysis(Analysis):
    """Of an indirect effect. Its `check` is that of the same controls for the total effect."""

    facts = (
        "treatment", "outcome", "effect", "controls", "recommended", "bias", "roles", "bounds",
        "verification", "estimate", "tests",
    )  # fmt: skip

    @cached_property
    def recommended(self) -> tuple[str, ...]:
        if self.prediction.valid:
            return self.controls
        return Mediation.best(self.question, self.question.allowed).controls

    @property
    def lacks_valid_set(self) -> bool:
        return not self.recommended_bias.valid

    @cached_property
    def harmful(self) -> dict[str, str]:
        return {}

    @cached_property
    def bounds(self) -> Bounds | None:
        return None if isinstance(self.effect_bounds, str) else self.effect_bounds

    @cached_property
    def instruments(self) -> None:
        return None


@for_each_treatment()
def analyze(
    dag: DAG,
    controls: Names | None = None,
    *,
    effect: Effect = "total",
    held: Names | None = None,
    through: Names | None = None,
    scale: Scale | None = None,
    data: pd.DataFrame | None = None,
    simulation: bool = True,
    seed: int = 0,
    verbose: bool = False,
    **data_options: Any,
) -> Analysis:
    """What to control for, which way the estimate is biased, and why: all of `dagovb analyze`.

    Given `data`, it also estimates the effect and tests the DAG. Other keywords, such as
    `columns=`, are then those of `estimate`, which picks its own controls if none are named.

    >>> dag = dv.parse("u -> {x y} [+]  x -> y [+]", treatment="x", outcome="y")
    >>> found = dv.analyze(dag)
    >>> found.recommended, found.bias.sign
    (('u',), '+')
    """
    seed = whole_number("seed", seed, 0)
    if data is not None:
        target = {"effect": effect, "held": held, "through": through, "scale": scale}
        found = _with_data(dag, controls, data, data_options | target)
    elif data_options:
        raise DagovbError(f"{min(data_options)}= is not an option here, or it needs data.")
    else:
        found = _without_data(question_for(dag, effect, held, through, scale), controls)
    found, bias = replace(found, verbose=verbose), found.prediction
    has_claim = bias.claim.gives_an_effect or (found.has_signs and bias.direction != "undecided")
    # Beside real estimates, a simulation from the DAG would pass for evidence that it is right.
    if data is not None or not (simulation and found.has_signs and has_claim):
        return found
    tried = _or_why_not(verify_prediction, bias, seed=seed)
    if isinstance(tried, Verification) and tried.status == "contradicted":
        bias = bias.withdrawn(_REFUTED)
    return replace(found, prediction=bias, simulation=tried)


def question_for(
    dag: DAG,
    effect: Effect = "total",
    held: Names | None = None,
    through: Names | None = None,
    scale: Scale | None = None,
) -> Question:
    """Without data, the only scale that changes an answer is that of odds."""
    question = Question.of_any(dag, effect, held, through)
    if scale not in (None, "odds"):
        raise DagovbError(f"scale={scale!r} is not an option here, or it needs data.")
    if scale and question.outcome not in dag.binary:
        raise DagovbError(
            f"An odds ratio needs an outcome with two values. Give {question.outcome!r} "
            "kind=binary."
        )
    return replace(question, scale=scale)


def _without_data(question: Question, controls: Names | None) -> Analysis:
    chosen = question.controls(controls)
    named = controls is not None or bool(set(chosen) - question.required)
    if question.target.through:
        chosen = chosen if named else Mediation.best(question, question.allowed).controls
        return _indirect(bias_of(question, chosen), named)
    checked = Check.of(question, chosen)
    if checked.obstacle and not named:
        checked = Check.of(question, tuple(sorted(best_available(question, question.allowed))))
    return Analysis(checked, named, Prediction.of(checked.claim))


def _with_data(
    dag: DAG, controls: Names | None, data: pd.DataFrame, options: dict[str, Any]
) -> Analysis:
    from dagovb.data.estimate import estimate

    for option in (option for option in ("instrument", "by") if options.get(option) is not None):
        raise DagovbError(f"An analysis takes no {option}=. Pass it to estimate.")
    known = signature(estimate).parameters
    if unknown := sorted(options.keys() - known):
        raise DagovbError(f"{unknown[0]}= is not an option here.{did_you_mean(unknown[0], known)}")
    fitted = estimate(dag, data, controls, **options)
    named = fitted.study.controls is not None
    if fitted.question.target.through:
        return _indirect(fitted.predictions[0], named, fitted)
    checked = Check.of(fitted.question, fitted.question.with_required(fitted.controls or ()))
    bias = fitted.predictions[0] if fitted.claim else Prediction.of(checked.claim)
    return Analysis(checked, named, bias, fitted)


def _indirect(bias: Prediction, named: bool, fitted: Estimate | None = None) -> Analysis:
    total = bias.question.about(bias.question.target.total)
    return IndirectAnalysis(Check.of(total, bias.controls), named, bias, fitted)


def _or_why_not(function: Callable[..., Part], *arguments: Any, **options: Any) -> Part | str:
    """The rest of an analysis stands even if one part is refused."""
    try:
        return function(*arguments, **options)
    except DagovbError as error:
        return str(error)
