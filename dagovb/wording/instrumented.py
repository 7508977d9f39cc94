"""An estimate from an instrument, in words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dagovb.bias.instrument_bias import InstrumentBias
from dagovb.reasoning.claim import Claim
from dagovb.render.blocks import Answer, Block, Bullets
from dagovb.render.phrases import capital, confidence, given, listing, number
from dagovb.wording.assumptions import assumption
from dagovb.wording.regression_notes import p_value, sample_notes, with_error

if TYPE_CHECKING:
    from dagovb.data.estimate_result import TwoStage


def two_stage(result: TwoStage) -> list[Block]:
    question, fit = result.question, result.regressions[0]
    method = f"This is two-stage least squares, {given([*fit.controls, *result.background])}."
    if result.first_stage_f is not None and not math.isnan(result.first_stage_f):
        method += f" The first-stage F is {number(result.first_stage_f)}."
    if result.overidentification is not None:
        agreement = p_value(result.overidentification)
        method += f" The test that the instruments agree has a p-value of {agreement}."
    return [
        Answer(_answer(result)),
        *_confidence(result),
        method,
        *_validity(result),
        *_limit(fit.claim),
        assumption(question),
        *sample_notes(result.sample, [fit.regression], [fit.regression]),
    ]


def _answer(result: TwoStage) -> str:
    question, z, fit = result.question, listing(result.instruments), result.regressions[0]
    several = len(result.instruments) > 1
    noun = "instruments" if several else "instrument"
    if result.interval and math.isinf(result.interval[0]):
        return f"The {noun} {z} {'are' if several else 'is'} too weak to measure {question}."
    start, value = f"With {z} as the {noun},", with_error(fit.estimate, fit.se)
    match result.verdict:
        case "unbiased" | "among the selected":
            return f"{start} {question} is estimated at {value}."
        case "local":
            whom = f"those whom the {noun} {'move' if several else 'moves'}"
            return f"{start} {question} for {whom} is estimated at {value}."
        case "approximate":
            return f"{start} the estimate is {value}, but it can miss {question}."
        case "upper bound":
            return f"{start} the estimate, {value}, is only an upper bound on {question}."
        case "lower bound":
            return f"{start} the estimate, {value}, is only a lower bound on {question}."
    return f"{start} the estimate, {value}, is not {question}."


def confidence_set(result: TwoStage, digits: int = 4) -> str:
    low, high = (number(end, digits) for end in result.excluded or result.interval or ())
    if result.excluded:
        return f"at most {low} or at least {high}"
    return "any value" if high == "inf" else f"from {low} to {high}"


def _confidence(result: TwoStage) -> list[str]:
    if result.interval is None:
        return []
    verb = "can be" if math.isinf(result.interval[0]) else "is"
    return [
        f"With {confidence(result.alpha)} confidence, the effect {verb} "
        f"{confidence_set(result)} (Anderson–Rubin, which allows for a weak instrument)."
    ]


def _limit(claim: Claim) -> list[str]:
    if claim.reason is None:
        return []
    if claim.verdict == "approximate":
        return [f"{claim.reason.why} The interval does not allow for that bias."]
    return [claim.reason.why]


def _validity(result: TwoStage) -> list[Block]:
    bias, z, question = result.bias, listing(result.instruments), result.question
    several = len(result.instruments) > 1
    invalid = "An instrument is not valid" if several else "The instrument is not valid"
    x, y = question.treatment, question.outcome
    assert isinstance(bias, InstrumentBias)
    if result.sign == "0":
        verb = "are" if several else "is"
        return [f"Under the DAG, {z} {verb} related to {x}, and to {y} only through {question}."]
    blocks: list[Block] = []
    if bias.affected:
        blocks.append(
            f"{invalid}. Neither it nor anything held fixed may carry "
            f"{question}, or be affected by what does. That rules out {listing(bias.affected)}."
        )
    if not bias.related:
        blocks.append(f"{invalid}: in the DAG, no open path joins {z} to {x}.")
    if bias.leaks:
        way = {"+": "upward", "-": "downward"}.get(result.sign or "", "in no proved direction")
        blocks += [
            f"{invalid}, because it is related to {y} in other ways than through "
            f"{question}. That biases the estimate {way}.",
            Bullets([f"Open path: {path}" for path in bias.leaks]),
        ]
    if result.cure is not None:
        blocks.append(
            f"{capital(given(result.cure))}, {'they' if several else 'it'} would be valid."
        )
    return blocks
