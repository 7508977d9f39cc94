"""An estimate and its verdict, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagovb.bias.prediction import Prediction
from dagovb.reasoning.validity import Check
from dagovb.render.blocks import Answer, Block, Bullets, Table
from dagovb.render.phrases import MOST_NAMES, capital, confidence, given, listing, number, span
from dagovb.wording.assumptions import assumption, conditional_odds, estimator
from dagovb.wording.controls import check_advice, no_valid_set
from dagovb.wording.path_text import listed
from dagovb.wording.regression_notes import (
    dropout_note,
    error_cell,
    interval_cell,
    notes_on_fits,
    with_error,
)

if TYPE_CHECKING:
    from dagovb.data.estimate_result import AdjustedFit, Estimate
    from dagovb.reasoning.claim import Claim

_CONTRASTS = {
    "unbiased": "These are the effects, unbiased under this DAG.",
    "among the selected": "These are the effects among the selected only.",
    "approximate": "The controls are valid, yet these can miss the effects.",
    "biased": "These are not the effects, and are not known to bound them.",
}
_CHOSEN = {
    "most precise": "for precision",
    "smallest": "because a more precise one can't be fitted",
}


def estimate(result: Estimate, most_paths: int = 6, *, brief: bool = False) -> list[Block]:
    """A `brief` one follows the bounds, which have given the assumptions and the sample."""
    blocks: list[Block] = [Answer(answer(result)), *interval(result), *_method(result)]
    if result.contrasts:
        blocks.insert(1, _contrasts(result))
    elif len(result.regressions) == 2:
        header = ["", "controls", result.measure, "(SE)"]
        blocks.append(Table(header, [_row(side) for side in result.regressions], text_columns=2))
    for bias in result.predictions:
        blocks += why(result, bias, most_paths)
    blocks += _flexible(result)
    with_path = not any(isinstance(block, Bullets) for block in blocks)
    if result.obstacle:
        blocks.append(no_valid_set(result.obstacle, with_path=with_path))
    blocks += _notes(result, not brief and result.base is None)
    if result.check is not None:
        blocks += check_advice(result.check, with_path=with_path)
    if result.regressions and not brief:
        blocks += [assumptions(result), *notes_on_fits(result.sample, result.regressions)]
    return blocks


def paragraph(result: Estimate) -> str:
    """The estimate, its controls and its assumptions, for a paper."""
    if not result.regressions:
        return ""
    sets = listing(map(given, result.choice.biases), last="and then")
    names = {"ols": "least squares", "logistic": "logistic regression"}
    method = names.get(result.method, result.method.upper())
    start = f"We used {method} on {result.n:,} observations, {sets}."
    reasons = [bias.claim.reason.why for bias in result.predictions if bias.claim.reason]
    findings = [answer(result), *interval(result), *reasons, *_flexible(result)]
    findings += conditional_odds(result.question, result.controls or ())
    return " ".join([start, *findings, assumptions(result)])


def answer(result: Estimate) -> str:
    effect, measure = str(result.question), result.measure
    if result.verdict == "unidentified":
        return f"No estimate: no set of controls was found that gives or bounds {effect}."
    if result.contrasts:
        gaps = listing(
            (f"{with_error(c.estimate, c.se)} for {c.level}" for c in result.contrasts), most=3
        )
        return (
            f"Against {result.base!r}, {_of_levels(result)} is {gaps}. {_CONTRASTS[result.verdict]}"
        )
    first, last = result.regressions[0], result.regressions[-1]
    value = with_error(first.estimate, first.se)
    low, high = number(first.estimate), number(last.estimate)
    as_measure = (
        "" if measure in ("coefficient", "estimate", "odds ratio") else f", as a {measure},"
    )
    match result.verdict:
        case "unbiased":
            return (
                f"{capital(effect)}{as_measure} is estimated at {value}, unbiased under this DAG."
            )
        case "among the selected":
            return (
                f"Among the selected, {effect}{as_measure} is estimated at {value}. In the whole "
                "population it can be larger or smaller."
            )
        case "approximate":
            return f"The {measure} is {value}. The controls are valid, yet it can miss {effect}."
        case "upper bound":
            return f"The {measure}, {value}, is only an upper bound on {effect}."
        case "lower bound":
            return f"The {measure}, {value}, is only a lower bound on {effect}."
        case "biased":
            return f"The {measure}, {value}, is not {effect}, and is not known to bound it."
        case "contradicted":
            return (
                f"The data contradict the DAG: its lower bound on {effect}, {low}, is clearly "
                f"above its upper bound, {high}."
            )
    if first.estimate > last.estimate:
        chance = "" if result.interval is None else ", but by no more than chance can explain"
        return f"The lower bound on {effect}, {low}, is above the upper bound, {high}{chance}."
    return (
        f"{capital(effect)}{as_measure} lies between two bounds, which are estimated at {low} and "
        f"{high}."
    )


def _of_levels(result: Estimate) -> str:
    outcome = result.question.outcome
    if result.scale == "difference":
        return f"the difference in {outcome}"
    return f"the {result.measure} for {outcome}"


def interval(result: Estimate) -> list[str]:
    if result.interval is None:
        return []
    low, high = result.interval
    where = f"from {number(low)} to {number(high)}"
    if result.verdict == "upper bound":
        where = f"at most {number(high)}"
    elif result.verdict == "lower bound":
        where = f"at least {number(low)}"
    is_slope = result.measure in ("coefficient", "estimate")
    effect = "effect" if is_slope else f"causal {result.measure}"
    if result.study.on_treated:
        effect += " among the treated"
    if result.verdict == "among the selected":
        effect += " among the selected"
    sentence = f"With {confidence(result.alpha)} confidence, the {effect} is {where}."
    if result.contradicted_sign:
        word = {"+": "positive", "-": "negative", "0": "zero"}[result.contradicted_sign]
        sentence += f" That contradicts the DAG, in which the effect is {word}."
    return [sentence]


def _method(result: Estimate) -> list[str]:
    """Which estimator ran, if it is more than a regression, and what it gives for each arm."""
    if not result.regressions:
        return []
    sentences = []
    if result.fallback:
        sentences.append(
            f"This is least squares. The doubly robust estimate (AIPW) was not fitted, because "
            f"{result.fallback}."
        )
    elif result.method == "logistic":
        sentences += _odds(result)
    elif result.method != "ols" and (
        controls := [c for a in result.regressions for c in (*a.controls, *result.background)]
    ):
        sentences.append(f"This is {estimator(result.method, controls)}.")
    if result.means:
        sentences.append(_arms(result, *result.means))
    if result.e_value is not None:
        sentences.append(
            f"The E-value is {number(result.e_value, 3)}: an unmeasured confounder can't explain "
            "this ratio away if its risk ratios with the treatment and with the outcome are both "
            "smaller than that."
        )
    if result.e_value_interval is not None:
        sentences.append(f"For the confidence limit, it is {number(result.e_value_interval, 3)}.")
    return [" ".join(sentences)] if sentences else []


def _odds(result: Estimate) -> list[str]:
    question, fitted = result.question, result.regressions[0].regression
    treatment, outcome = fitted.regressors[0], fitted.outcome
    sets = result.regressions[0].matched_on
    sentences = [
        f"This is a conditional logistic regression, of each case against the non-cases with the "
        f"same {sets}."
        if sets
        else "This is a logistic regression."
    ]
    if not result.base:
        sentences.append(
            f"It compares the odds that {outcome.name} is {outcome.extremes[1]:.10g} for one unit "
            f"more of {treatment.name}."
        )
    controls = [*dict.fromkeys(c for fit in result.regressions for c in fit.controls)]
    if not (controls or result.background):
        sentences.append("This marginal odds ratio can differ from one that is given controls.")
    return [*sentences, *conditional_odds(question, [*controls, *result.background])]


def _arms(result: Estimate, untreated: float, treated: float) -> str:
    fitted, question = result.regressions[0].regression, result.question
    subject = f"mean of {question.outcome}"
    if question.outcome in question.dag.binary:
        subject = f"risk that {fitted.outcome.name} is {fitted.outcome.extremes[1]:.10g}"
    treatment = fitted.regressors[0]
    low, high = (f"{treatment.name} = {value:.10g}" for value in treatment.extremes)
    return (
        f"{'Among the treated, the' if result.study.on_treated else 'The'} "
        f"{'adjusted ' if fitted.controls else ''}{subject} is estimated at {number(treated)} "
        f"with {high}, and at {number(untreated)} with {low}."
    )


def _contrasts(result: Estimate) -> Table:
    measure = "contrast" if result.scale == "difference" else result.measure
    rows = [
        [c.level, number(c.estimate), error_cell(c.se), interval_cell(c.low, c.high)]
        for c in result.contrasts
    ]
    return Table(["level", measure, "(SE)", f"{confidence(result.alpha)} interval"], rows)


def _row(side: AdjustedFit) -> list[str]:
    controls = listing(side.controls) or "none"
    return [side.verdict, controls, number(side.estimate), error_cell(side.se)]


def why(result: Estimate, bias: Prediction, most_paths: int) -> list[Block]:
    controls, claim = capital(given(bias.controls)), bias.claim
    if claim.reason:
        obstacle = result.obstacle if result.check is None else result.check.obstacle
        is_cure_said = obstacle and obstacle.recovery == claim.reason.cure
        needs_no_cure = is_cure_said or result.fallback or result.base
        reason = claim.reason.why if needs_no_cure else claim.reason
        return [f"{controls}, {_state_of_paths(claim)}. {reason}"]
    if claim.sign == "0":
        why = _CHOSEN.get(result.choice.source) if claim.controls else None
        chosen = f" Of the valid sets, this one was chosen {why}." if why else ""
        return [f"{controls}, no biasing path is open.{chosen}"]
    way = {"+": "is upward", "-": "is downward", "ambiguous": "can go either way"}
    if result.study.stated.sizes:
        way["ambiguous"] += ", as far as the signs alone can tell"
    paths = listed(bias.paths, bias.all_paths_shown, most_paths)
    sentence = f"{controls}, the bias {way.get(bias.sign, 'has no proved direction')}"
    return [f"{sentence}:", Bullets(paths)] if paths else [f"{sentence}."]


def _state_of_paths(claim: Claim) -> str:
    """A mediator among the controls, or error in a column, biases without opening a path."""
    if claim.valid:
        return "no biasing path is open"
    is_open = Check(claim.question, claim.controls, valid=False).open_paths
    return "a biasing path is open" if is_open else "the estimate is biased"


def _flexible(result: Estimate) -> list[str]:
    """Where a straight line costs the verdict, the estimate without one."""
    sentences = [text for fit in result.regressions for text in _without_lines(result, fit)]
    if any(fit.linearity and fit.linearity.lacks_overlap for fit in result.regressions):
        sentences.append(
            "The arms do not overlap: in some rows the controls all but determine the treatment. "
            "The effect there is an extrapolation, which the data can't check."
        )
    return [" ".join(sentences)] if sentences else []


def _without_lines(result: Estimate, fit: AdjustedFit) -> list[str]:
    if reason := fit.claim.reason:
        is_needed = reason.name == "not linear" or reason.is_curvature
    else:
        is_needed = fit.verdict == "unbiased" and bool(fit.linearity and fit.linearity.is_doubtful)
    if not (is_needed and (found := fit.flexible)):
        return []
    if not fit.claim.valid:
        subject = "the estimate"
    elif found.on_treated:
        subject = "the effect on the treated, where there are untreated rows to compare with,"
    else:
        subject = "the effect" if result.question.qualifiers else "the average effect"
    if result.base:
        subject += f" of {fit.regression.regressors[0].name}"
    value = with_error(found.estimate, found.se)
    if fit.claim.valid:
        value += f", with a {confidence(result.alpha)} interval {span(*found.interval)}"
    sentences = [f"A flexible fit puts {subject} at {value}."]
    if not reason:
        sentences.append("That gap casts doubt on the straight lines, though it could be chance.")
    return sentences


def _notes(result: Estimate, suggest_bounds: bool) -> list[str]:
    choice, question, dag = result.choice, result.question, result.study.stated
    sentences = [choice.reason.why] if choice.reason else []
    if choice.source == "bounds" and not choice.complete:
        sentences.append("The search for bounds was cut short, so there may be others.")
    if choice.alternative:
        bound, controls = choice.alternative.bound, choice.alternative.controls
        sentences.append(
            f"{capital(given(controls))}, the estimate is {'an' if bound == 'upper' else 'a'} "
            f"{bound} bound. To see it, pass controls={list(controls)}."
        )
    may_have_route = not (question.dag.selected or question.is_odds or question.misclassified_ends)
    if result.verdict == "unidentified" and may_have_route:
        sentences.append("Try instruments and front_door, which look for other ways to the effect.")
    is_biased = result.verdict not in ("unbiased", "approximate")
    has_sizes = dag.sizes or dag.noisy - dag.misclassified
    if suggest_bounds and is_biased and has_sizes and not question.selected:
        sentences.append(
            "This uses only the signs. bounds also uses the sizes that the DAG states."
        )
    if choice.passed_over:
        cause = (
            "whose missing values would cost too many rows"
            if choice.source == "bounds"
            else "which the estimate does not need, and whose missing values would cost rows"
        )
        sentences.append(f"The controls leave out {listing(choice.passed_over)}, {cause}.")
    if result.absent and choice.source != "named":
        sentences.append(f"The data have no column for {listing(result.absent)}.")
    return [" ".join(sentences)] if sentences else []


def assumptions(result: Estimate) -> str:
    is_curved = result.withheld == "not linear"
    form = "This assumes that the DAG is right." if is_curved else assumption(result.question)
    sentences = [form, *dropout_note(result.study)]
    if result.regressed[1:]:
        sentences.append("A product of slopes also takes them to be the same for everyone.")
    elif held := listing(result.question.required, most=5):
        sentences.append(
            f"If the effect varies with {held}, this is its average over the values in the data."
        )
    if result.background:
        sentences.append(
            f"Held fixed throughout, and taken to be unaffected by the treatment: "
            f"{listing(result.background, most=MOST_NAMES)}."
        )
    if result.sample.missing:
        sentences.append("It also assumes that the dropped rows are like the rest.")
    signed = any(bias.bound for bias in result.predictions)
    if signed and result.sample.treated is not None:
        treatment, treated = result.question.treatment, result.sample.treated
        sentences.append(
            f"The signs on the edges of {treatment} are read with {treated!r} as its higher value."
        )
    return " ".join(sentences)
