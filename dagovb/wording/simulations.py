"""The sentences for a verification, made from its facts."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dagovb.reasoning.binary_rules import effect_among_the_selected
from dagovb.render.blocks import Answer, Block, Table, unstressed
from dagovb.render.phrases import count, number
from dagovb.simulation.trial import ERROR_RATE, Trial
from dagovb.wording import direction

if TYPE_CHECKING:
    from dagovb.simulation.verification import Verification

_SIGNS = {"+": "upward", "-": "downward", "0": "none", "?": "unclear"}
CLAIMS = {
    "+": "an upward bias",
    "-": "a downward bias",
    "0": "no bias",
    "ambiguous": "a bias that can go either way",
}


def verification(result: Verification) -> list[Block]:
    guess = "predicted" if result.expect in (None, "ambiguous") else "expected"
    header = ["", "true effect", "mean estimate", "bias", "interval", guess, "observed"]
    rows = [
        [
            name,
            number(trial.true_effect),
            number(trial.mean_estimate),
            number(trial.bias, 3, signed=True),
            _interval(trial),
            _SIGNS[sign],
            _SIGNS[trial.observed],
        ]
        for name, trial, sign in zip(
            model_names(result), result.trials, result.expected, strict=True
        )
    ]
    method = (
        f"{count(result.replications, 'sample')} of {count(result.n, 'row')}, seed {result.seed}. "
        f"The intervals, for the bias, have {1 - ERROR_RATE:.3%} confidence."
    )
    if result.trials[0].model is not result.prediction.question.dag:
        method = f"Each model has numbers that fit {_statements(result)}. {method}"
    is_wrong = result.expect not in (None, result.prediction.direction) and not result
    why = unstressed(result.prediction.explain()) if is_wrong else []
    return [Answer(brief(result)), *why, Table(header, rows), method, *_notes(result)]


def _statements(result: Verification) -> str:
    dag = result.prediction.question.dag
    if not (dag.sizes or dag.noisy):
        return "your signs"
    return "your signs, but not your sizes" if result.tries_witnesses else "your signs and sizes"


def brief(result: Verification) -> str:
    """The answer alone, for a screen on which its numbers could be taken for results."""
    prediction = result.prediction
    if (claim := _claim(result)) is None:
        return "Inconclusive: no direction is predicted, so there is nothing to test."
    if result.range and any(0 < abs(end) < math.inf for end in result.range):
        claim += _limits(*result.range)
    if (
        result.takes_default_noise
        and prediction.direction != prediction.direction_with_default_noise
    ):
        claim += ", where each unstated noise_sd is 1"
    if prediction.question.is_odds:
        fits = "logistic regressions"
    elif prediction.method != "ols" and prediction.controls:
        fits = f"{prediction.method.upper()} estimates"
    else:
        fits = "regressions"
    return {
        "confirmed": f"Confirmed: {fits} on simulated data agree with {claim}.",
        "contradicted": f"Contradicted: {fits} on simulated data go against {claim}.",
        "inconclusive": f"Inconclusive: the simulation has too little power to test {claim}.",
    }[result.status]


def _claim(result: Verification) -> str | None:
    """What is put to the test, if anything."""
    prediction = result.prediction
    if result.expect:
        return f"your expectation of {CLAIMS[result.expect]}"
    if prediction.value:
        return f"the exact bias of {number(prediction.value, signed=True)}"
    if result.among_selected:
        return f"the prediction of no bias for {effect_among_the_selected(prediction.question)}"
    if "?" in result.expected:
        return None
    if prediction.toward_zero and not (prediction.is_linear or prediction.bound):
        return "the prediction of a bias toward the null"
    if len(set(result.expected)) > 1:
        return "the prediction that the bias can go either way"
    return f"the prediction of {CLAIMS[result.expected[0]]}"


def _limits(low: float, high: float) -> str:
    least, most = number(low, 3, signed=True), number(high, 3, signed=True)
    if high == math.inf:
        return f", at least {least}"
    if low == -math.inf:
        return f", at most {most}"
    return f" of {least}" if least == most else f", from {least} to {most}"


def model_names(result: Verification) -> list[str]:
    if result.trials[0].model is result.prediction.question.dag:
        return ["your model"]
    noun = "witness" if result.tries_witnesses else "model"
    return [f"{noun} {index + 1}" for index in range(len(result.trials))]


def _interval(trial: Trial) -> str:
    low, high = trial.interval
    if not math.isfinite(high - low):
        return "unbounded"
    digits = min(12, 2 + max(0, round(math.log10(max(-low, high) / (high - low or 1) + 1e-9))))
    return f"{number(low, digits)} to {number(high, digits)}"


def _notes(result: Verification) -> list[str]:
    notes = ["The true effects are those among the selected."] if result.among_selected else []
    if result.prediction.question.is_odds:
        notes.append("The numbers are logarithms of odds ratios.")
    if result.takes_default_noise:
        notes.append(direction.unstated_noises(result.prediction))
    if any(trial.observed == "0" for trial in result.trials):
        margin = number(max(t.margin for t in result.trials if t.observed == "0"), 2)
        holds = "holds 0 and " if result.prediction.is_exact else ""
        notes.append(f"No bias means an interval that {holds}lies within a margin of ±{margin}.")
    if any(math.isinf(trial.interval[1]) and len(trial.estimates) != 1 for trial in result.trials):
        notes.append(
            "There is no interval: the treatment or the outcome hardly varies, the controls all "
            "but determine it, or the variances are so large that rounding hides the noise."
        )
    elif result.status == "inconclusive" and "?" not in result.expected:
        notes.append("Raise n or replications.")
    return notes
