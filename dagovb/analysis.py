"""The whole job at once: every question that a user would ask of one DAG and one control set."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, TypeVar

from dagovb.bias.bracket import Bracket, bracket
from dagovb.bias.prediction import Prediction, predict_bias
from dagovb.bias.step import best_available
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.limits import whole_number
from dagovb.reasoning.binary_rules import unbiased_set
from dagovb.reasoning.front_door import FrontDoor, front_door
from dagovb.reasoning.instruments import Instruments, instruments
from dagovb.reasoning.reach import reach
from dagovb.reasoning.roles import Classification, classify
from dagovb.reasoning.target import Effect
from dagovb.reasoning.validity import Check, check
from dagovb.result import Result
from dagovb.simulation.verification import Verification, verify_prediction

if TYPE_CHECKING:
    import pandas as pd

    from dagovb.data.bounds import Bounds
    from dagovb.data.estimate import Estimate
    from dagovb.data.local_tests import LocalTests

Part = TypeVar("Part")


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Result):
    """Roles, check, predicted bias and verification; given data, the estimate and the `tests`.

    `check` and `bias` are about the controls that were `named`. If none were, they are about those
    that the estimate chose. Without data they are about no controls, or about the `recommended`
    ones if no set is valid. There is no `bias` if its direction may depend on nodes that the data
    show to be `unordered`. A part that could not be worked out holds the reason instead, as text.
    """

    check: Check
    named: bool
    bias: Prediction | None
    unordered: frozenset[str] = frozenset()
    simulation: Verification | str | None = None
    estimate: Estimate | None = None
    tests: LocalTests | str | None = None
    effect_bounds: Bounds | str | None = None
    verbose: bool = False

    words = "overview:analysis"
    facts = (
        "treatment", "outcome", "effect", "controls", "recommended", "harmful", "bias", "check",
        "roles", "bounds", "instruments", "front_door", "verification", "estimate", "tests",
    )  # fmt: skip

    @property
    def dag(self) -> DAG:
        return self.check.question.dag

    @property
    def treatment(self) -> str:
        return self.check.question.treatment

    @property
    def outcome(self) -> str:
        return self.check.question.outcome

    @property
    def effect(self) -> Effect:
        return self.check.question.target.effect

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
        return any(edge.weight != "?" for edge in self.dag.all_edges)

    @cached_property
    def recommended(self) -> tuple[str, ...]:
        """The valid set that is nearest to the controls; failing one, the best available."""
        check, question = self.check, self.check.question
        if check.obstacle:
            return tuple(sorted(best_available(question, question.allowed)))
        valid = check.repair.controls if check.repair else frozenset(check.controls)
        return tuple(sorted(unbiased_set(question, valid, check.method, question.allowed) or valid))

    @cached_property
    def recommended_bias(self) -> Prediction:
        return predict_bias(self.dag, self.recommended, effect=self.effect)

    @cached_property
    def harmful(self) -> dict[str, str]:
        """The observed nodes that would bias the recommended regression, each with what it is."""
        question, graph = self.check.question, self.check.question.graph
        found = dict.fromkeys(question.forbidden, "descendant of a mediator")
        found |= dict.fromkeys(
            question.forbidden & graph.descendants([self.outcome]), "descendant of the outcome"
        )
        found |= dict.fromkeys(question.carriers, "mediator")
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
        return bracket(self.dag, effect=self.effect) if self.check.obstacle else None

    @cached_property
    def instruments(self) -> Instruments | None:
        return instruments(self.dag, effect=self.effect) if self.check.obstacle else None

    @cached_property
    def front_door(self) -> FrontDoor | None:
        return front_door(self.dag) if self.check.obstacle and self.effect == "total" else None


def analyze(
    dag: DAG,
    controls: Names | None = None,
    *,
    effect: Effect = "total",
    data: pd.DataFrame | None = None,
    simulation: bool = True,
    seed: int = 0,
    **data_options: Any,
) -> Analysis:
    """`data_options` go to `estimate`, which picks its own controls if none are named or marked."""
    seed, checked = whole_number("seed", seed, 0), check(dag, controls, effect=effect)
    found = Analysis(checked, controls is not None or bool(checked.controls), None)
    if data is not None:
        found = _with_data(found, data, data_options)
    elif data_options:
        raise DagovbError(f"{min(data_options)}= is not an option here, or it needs data.")
    elif checked.obstacle and not found.named:
        found = Analysis(check(dag, found.recommended, effect=effect), False, None)
    if found.unordered:
        return found
    method = found.estimate.method if found.estimate else None
    bias = predict_bias(found.dag, found.controls, effect=effect, method=method)
    if found.estimate and (own := found.estimate.bias) and own.withheld and not bias.withheld:
        bias = own  # a background can cost the verdict
    has_claim = bias.direction != "undecided" or bias.withheld == "among the selected"
    if not (simulation and found.has_signs and has_claim):
        return replace(found, bias=bias)
    tried = _or_why_not(verify_prediction, bias, seed=seed)
    is_refuted = isinstance(tried, Verification) and tried.status == "contradicted"
    return replace(found, bias=bias.withdrawn() if is_refuted else bias, simulation=tried)


def _with_data(found: Analysis, data: pd.DataFrame, options: dict[str, Any]) -> Analysis:
    from dagovb.data.bounds import bounds
    from dagovb.data.estimate import Estimate, estimate
    from dagovb.data.local_tests import local_tests
    from dagovb.data.matching.node_columns import NodeColumns

    def taken_by(function: Callable[..., Any]) -> dict[str, Any]:
        return {name: options[name] for name in options.keys() & signature(function).parameters}

    dag, effect = found.dag, found.effect
    fitted = estimate(dag, data, found.controls if found.named else None, effect=effect, **options)
    if not isinstance(fitted, Estimate):
        raise DagovbError("A report takes no instrument=. Pass it to estimate.")
    nodes = NodeColumns(dag, data, options.get("columns"))
    controls = found.controls if found.named else fitted.controls or ()
    # From here on, a variable is binary if its column is.
    checked = check(nodes.as_measured, controls, effect=effect)
    testable = dag.replace(latent=dag.latent | nodes.absent)
    wants_bounds = checked.obstacle and options.keys().isdisjoint({"method", "scale"})
    return replace(
        found,
        check=checked,
        unordered=nodes.behind_bias(controls, effect),
        estimate=fitted,
        tests=_or_why_not(local_tests, testable, data, **taken_by(local_tests)),
        effect_bounds=_or_why_not(bounds, dag, data, effect=effect, **taken_by(bounds))
        if wants_bounds and fitted.base is None
        else None,
    )


def _or_why_not(function: Callable[..., Part], *arguments: Any, **options: Any) -> Part | str:
    """The rest of an analysis stands even if one part is refused."""
    try:
        return function(*arguments, **options)
    except DagovbError as error:
        return str(error)
