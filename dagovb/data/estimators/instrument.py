"""Two-stage least squares, with the controls that the DAG requires."""

from dagovb.bias.instrument_bias import instrument_bias, instrument_claim
from dagovb.data.checks.linearity import curved_controls
from dagovb.data.estimate_result import AdjustedFit, TwoStage
from dagovb.data.matching.control_choice import ControlChoice
from dagovb.data.ols.two_stage import two_stage
from dagovb.data.study import Study
from dagovb.errors import DagovbError
from dagovb.graph.node import Names
from dagovb.reasoning.adjustment import Reason
from dagovb.reasoning.instruments import controls_for

_DISAGREE = Reason(
    "instruments disagree",
    "The instruments do not agree on one effect. Either one of them is not valid, or they move "
    "people whose effects differ.",
)


def by_instrument(study: Study, instrument: Names) -> TwoStage:
    """If the study names no controls, with those that the DAG requires of these instruments."""
    (treatment, outcome), question = study.ends(), study.question
    dag, controls = question.dag, study.controls
    named = dag.known(instrument, "instrument")
    ruled_out = (
        dag.latent | dag.selected | {question.treatment, question.outcome, *(controls or ())}
    )
    if not named or not ruled_out.isdisjoint(named):
        raise DagovbError(
            "Give instrument= measured nodes that are not the treatment, the outcome, controls or "
            "selected."
        )
    if ends := question.misclassified_ends:
        raise DagovbError(
            f"{min(ends)!r} is misclassified, and an instrument does not undo that. With a "
            "misclassified treatment it exaggerates the effect. Leave out instrument=."
        )
    terms = study.terms(named)
    # Controls that the data have come first. Failing those, the error names what is lacking.
    versions = question.without(study.nodes.absent), question
    cure = next((c for v in versions if (c := controls_for(v, named)) is not None), None)
    controls = question.with_required(sorted(cure or ()) if controls is None else controls)
    held = [v for v in controls if v not in dag.selected]
    sample = study.sample_of([*named, *held])
    study.refuse_labelled_ends(sample)
    columns = [sample[term] for term in terms]
    ratio = two_stage(sample, outcome, treatment, columns, [*study.terms(held), *study.background])
    # Signs mean nothing on a node that is unordered or has several columns.
    seen = "+" if ratio.combined.first_stage.estimate > 0 else "-"
    bias = instrument_bias(question, named, controls, None if question.vectors else seen)
    claim = instrument_claim(question, named, controls, bias)
    if claim.gives_an_effect and ratio.has_error:
        p_value = ratio.test.overidentification
        if p_value is not None and p_value < study.alpha:
            claim = claim.withdrawn(_DISAGREE)
    if claim.verdict in ("unbiased", "local"):
        reason = curved_controls(ratio, list(ratio.combined.first_stage.controls))
        claim = claim.withdrawn(reason) if reason else claim
    fit = AdjustedFit(claim, bias, ratio, ratio.combined.reduced_form, study.alpha)
    choice = ControlChoice("named", {})
    return TwoStage(study, sample, choice, (fit,), "2sls", instruments=named, cure=cure)
