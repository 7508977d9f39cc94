"""Effects that take several regressions: indirect ones, and some with nodes held fixed."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from dagovb.bias.indirect import IndirectPrediction
from dagovb.bias.prediction import Prediction
from dagovb.data.checks.products import uneven_mediation, uneven_slopes
from dagovb.data.estimate_result import AdjustedFit, Estimate
from dagovb.data.estimators.adjustment import by_adjustment
from dagovb.data.matching.control_choice import Chooser, ControlChoice, Controls
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.sample.polynomial_estimate import PolynomialEstimate
from dagovb.data.study import Study
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Reason, as_method
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.combination import Combination
from dagovb.reasoning.mediation import Mediation
from dagovb.reasoning.separators import minimal_set
from dagovb.reasoning.target import Target
from dagovb.result import frame, plain_data


@dataclass(frozen=True, eq=False, repr=False)
class Combined(Estimate):
    """An estimate that is a `combination` of `pieces`, all on the same rows."""

    combination: Combination = field(kw_only=True)
    pieces: Mapping[Target, Estimate] = field(kw_only=True)

    words = "mediation:combined"
    tabulation = "combined"

    @property
    def regressed(self) -> tuple[Estimate, ...]:
        return tuple(self.pieces.values())

    @property
    def measure(self) -> str:
        return "estimate"

    @property
    def check(self) -> None:
        return None

    @property
    def objection(self) -> Reason | None:
        """What the rows have against straight lines, whether or not the controls are valid."""
        reason = _objection(self.study, self.pieces, self.regressions[0].point)
        return reason if reason and reason.name != "unordered" else None

    def to_frame(self) -> pd.DataFrame:
        """The effect, and then each of its pieces."""
        return frame(self._rows(), ["effect", "verdict", "controls", "estimate", "se"])

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"pieces": plain_data(self._rows()[1:])}

    def _rows(self) -> list[dict[str, Any]]:
        members = "verdict", "controls", "estimate", "se"
        return [
            {"effect": str(found.question)} | {name: getattr(found, name) for name in members}
            for found in (self, *self.pieces.values())
        ]


def by_regressions(study: Study, base: object = None) -> Estimate:
    """By one regression if that will do, and else by several if they give the effect."""
    study.ends()
    question = study.question
    is_plain = study.scale == "difference" and base is None and not study.on_treated
    if question.target.through:
        if not is_plain:
            raise DagovbError(
                "An indirect effect is a product of slopes. Leave out scale=, base= and "
                "population=."
            )
        return indirect(study)
    is_free = study.controls is None and is_plain and study.asked_method in (None, "ols")
    has_no_set = minimal_set(question, allowed=question.allowed - study.nodes.absent) is None
    if question.held and is_free and has_no_set and question.treatment not in question.vectors:
        held_vectors = question.vectors & question.held
        for usable in _usable(study):
            if combination := Combination.of(question, usable - held_vectors):
                return _with_own_controls(study, combination, usable)
    return by_adjustment(study, base)


def _usable(study: Study) -> list[Set[str]]:
    """The nodes that cost no rows beyond those of the nodes in question, and then all."""
    nodes, question = study.nodes, study.question
    measured = nodes.terms.keys() - question.dag.selected
    if study.kept_for is not None:
        return [measured - study.set_aside]
    asked = measured & (question.held | question.target.remainder.held_in(question.graph))
    cost = nodes.rows_lost_to(asked)
    return [{v for v in measured if nodes.rows_lost_to([v, *asked]) == cost}, measured]


def indirect(study: Study) -> Combined:
    """With one set of controls if it is valid or named. Else each piece may find its own."""
    question = study.question.without(study.nodes.absent - study.question.target.remainder.named)
    as_method(question, study.asked_method)
    if study.controls is not None:
        return _with_common_controls(study, Mediation.of(question, study.controls))
    for usable in (choices := _usable(study)):
        if (mediation := Mediation.best(question, usable)).sound_claims:
            return _with_common_controls(study, mediation)
    for usable in choices:
        if combination := Combination.of(question, usable):
            return _with_own_controls(study, combination, usable)
    return _with_common_controls(study, mediation)


def _with_common_controls(study: Study, mediation: Mediation) -> Combined:
    controls = {claim.question.target: claim.controls for claim in mediation.leg_claims}
    bias = IndirectPrediction.through(mediation)
    return _combined(replace(study, asked_method="ols"), mediation.combination, controls, bias)


def _with_own_controls(study: Study, combination: Combination, usable: Set[str]) -> Combined:
    controls, reasons = {}, []
    for target in combination.pieces:
        question = study.question.about(target)
        chooser = Chooser(question, study.nodes, as_method(question, study.asked_method))
        found = chooser.valid_set(question.allowed & usable)
        assert found is not None
        controls[target] = found.controls
        if found.reason and not found.reason.is_curvature:
            reasons.append(found.reason)
    every = {node for nodes in controls.values() for node in nodes} - {study.question.treatment}
    claim = Claim.of_valid(study.question, tuple(sorted(every)), next(iter(reasons), None))
    return _combined(study, combination, controls, Prediction.of(claim))


def _combined(
    study: Study, combination: Combination, controls: Mapping[Target, Controls], bias: Prediction
) -> Combined:
    ends = (node for target in controls for node in (target.treatment, target.outcome))
    nodes = {*ends, *(node for named in controls.values() for node in named)}
    study = replace(study, kept_for=study.kept_for or frozenset())
    sample = study.sample_of(sorted(nodes - {study.question.treatment, study.question.outcome}))
    pieces = {
        target: by_adjustment(study.about(target, named, sample))
        for target, named in controls.items()
    }
    fits = [piece.regressions[0] for piece in pieces.values()]
    point = PolynomialEstimate.of_parts(
        lambda values: combination.value(dict(zip(pieces, values, strict=True))),
        [fit.point for fit in fits],
    )
    if bias.claim.has_verdict and (reason := _objection(study, pieces, point)):
        bias = bias.withdrawn(reason)
    fit = AdjustedFit(bias.claim, bias, point, fits[-1].regression, study.alpha)
    choice = ControlChoice(
        "most precise" if study.controls is None else "named", {bias.controls: bias}
    )
    return Combined(study, sample, choice, (fit,), "ols", combination=combination, pieces=pieces)


def _objection(
    study: Study, pieces: Mapping[Target, Estimate], point: PointEstimate
) -> Reason | None:
    """What the rows have against a piece, or against multiplying them."""
    for target, piece in pieces.items():
        fit = piece.regressions[0]
        if reason := fit.claim.reason:
            return reason._replace(why=f"The doubt is about {target}. {reason.why}", cure="")
        if target.treatment != study.question.treatment:
            treatment = piece.sample.variables.get(study.ends()[0])
            if treatment and (reason := uneven_mediation(fit.regression, treatment)):
                return reason
    assert isinstance(point, PolynomialEstimate)
    earlier = study.nodes.terms.keys() - study.question.descendants
    fits = [piece.regressions[0].regression for piece in pieces.values()]
    return uneven_slopes(point, fits, {*study.terms(earlier), *study.background})
