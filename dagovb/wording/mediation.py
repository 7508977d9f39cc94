"""Indirect effects, and others that take several regressions, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagovb.bias.indirect import IndirectPrediction
from dagovb.render.blocks import Answer, Block, Bullets, Table
from dagovb.render.phrases import listing, number
from dagovb.wording import direction, estimates
from dagovb.wording.assumptions import assumed_effects
from dagovb.wording.path_text import cause, listed
from dagovb.wording.regression_notes import error_cell, notes_on_fits

if TYPE_CHECKING:
    from dagovb.bias.prediction import Prediction
    from dagovb.data.estimators.combination import Combined
    from dagovb.reasoning.target import Target

_WAYS = {"+": "is biased upward", "-": "is biased downward"}
_MOST_CAUSES = 4


def prediction(bias: IndirectPrediction) -> list[Block]:
    blocks = [Answer(direction.answer(bias)), _product(bias), *_reasons(bias)]
    return list(filter(None, [*blocks, direction.numbers(bias)]))


def paragraph(bias: IndirectPrediction) -> str:
    causes = [
        f"The estimate of {_effect(part)} {_way(part)}, through "
        f"{listing(dict.fromkeys(map(cause, part.paths)), most=3)}."
        for part in bias.causes
        if part.paths and not bias.valid
    ]
    sentences = [
        f"We take it that the DAG is right and that {assumed_effects(bias.question)}.",
        direction.answer(bias),
        _product(bias),
        *causes,
        _meaning(bias, for_paper=True),
        direction.numbers(bias),
    ]
    return " ".join(filter(None, sentences))


def _product(bias: IndirectPrediction) -> str:
    x, y, mediators = bias.question.treatment, bias.question.outcome, bias.mediation.mediators
    if mediators[1:]:
        each, summed, verb = "each mediator", ", summed", "join"
    else:
        each, summed, verb = mediators[0], "", "joins"
    return (
        f"That is the slope of {each} on {x}, times the slope of {y} on {each}{summed}. It equals "
        f"the fall in the coefficient on {x} when {listing(mediators)} {verb} the controls."
    )


def _reasons(bias: IndirectPrediction) -> list[Block]:
    blocks: list[Block] = []
    causes = () if bias.valid or bias.withheld else bias.causes
    for part in causes[:_MOST_CAUSES]:
        lines = listed(part.paths, part.all_paths_shown, 3)
        blocks += [f"The estimate of {_effect(part)} {_way(part)}:", Bullets(lines)]
    if rest := causes[_MOST_CAUSES:]:
        blocks.append(f"Also biased: {listing(map(_effect, rest), most=3)}.")
    if not bias.valid and not bias.mediation.legs_cover_it:
        hidden = listing(bias.mediation.passed.difference(bias.mediation.mediators))
        blocks.append(f"It leaves out what passes only through {hidden}.")
    return [*blocks, _meaning(bias)]


def _meaning(bias: IndirectPrediction, *, for_paper: bool = False) -> str:
    if bias.sign == "0" and bias.causes:
        return "Some of these slopes are biased, but their biases do not reach the product."
    if bias.sign == "0":
        return "No biasing path is open for these slopes."
    if bias.sign == "undecided" and not bias.withheld:
        return "No two models with opposite biases were found, so one side may always win."
    return direction.meaning(bias, for_paper=for_paper)


def _effect(part: Prediction) -> str:
    target = part.question.target
    return str(target if target.held == "mediators" or len(target.named) < 4 else target.total)


def _way(part: Prediction) -> str:
    return _WAYS.get(part.sign, "is biased")


def combined(result: Combined, *, brief: bool = False) -> list[Block]:
    """A `brief` one follows the bounds, which have given the assumptions and the sample."""
    bias, pieces = result.predictions[0], result.pieces
    letters = letters_of(result)
    rows = [
        [
            f"{letters[target]}: {target.treatment} → {target.outcome}",
            listing(piece.controls or ()) or "none",
            number(piece.regressions[0].estimate),
            error_cell(piece.regressions[0].se),
        ]
        for target, piece in pieces.items()
    ]
    blocks: list[Block] = [Answer(estimates.answer(result)), *estimates.interval(result)]
    lead = f"It is {formula(result)}, from these regressions:"
    if not isinstance(bias, IndirectPrediction):
        lead = f"No one set of controls gives it. {lead}"
    blocks += [lead, Table(["effect", "controls", "estimate", "(SE)"], rows, text_columns=2)]
    if isinstance(bias, IndirectPrediction):
        blocks += _reasons(bias)
    else:
        blocks.append(f"No biasing path is open in any of them. {bias.claim.reason or ''}".strip())
    if result.interval and result.combination.has_products:
        blocks.append("The interval allows for the skew of a product.")
    if not brief:
        fits = [piece.regressions[0] for piece in pieces.values()]
        blocks += [estimates.assumptions(result), *notes_on_fits(result.sample, fits)]
    return list(filter(None, blocks))


def letters_of(result: Combined) -> dict[Target, str]:
    """Names for the pieces, such as a and b."""
    many = len(result.pieces) > 26
    return {t: f"e{i + 1}" if many else chr(ord("a") + i) for i, t in enumerate(result.pieces)}


def formula(result: Combined) -> str:
    """Such as "a − b × c". A long one is only described."""
    names = letters_of(result)
    for target, step in result.combination.steps.items():
        terms = (
            f"{'+' if t.sign > 0 else '−'} {' × '.join(map(names.__getitem__, t.factors))}"
            for t in step
        )
        text = " ".join(terms).removeprefix("+ ")
        if len(text) > 200:
            return "a sum of products"
        names[target] = f"({text})" if step[1:] else text
    return text
