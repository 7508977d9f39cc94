"""Results for several treatments, or for the levels of a moderator, in words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dagovb.render.blocks import Answer, Block, Heading, Table, unstressed
from dagovb.render.phrases import capital, confidence, listing, number
from dagovb.wording import estimates
from dagovb.wording.regression_notes import (
    error_cell,
    interval_cell,
    notes_on_fits,
    p_value,
)

if TYPE_CHECKING:
    from dagovb.data.effects import EffectRow, Effects
    from dagovb.reasoning.joint import Joint


def joint(result: Joint) -> list[Block]:
    lead = f"The treatments are {listing(result)}. Each is judged with the others held fixed."
    return [Answer(lead), *_sections(result)]


def _sections(result: Joint) -> list[Block]:
    return unstressed(
        block for name, part in result.items() for block in (Heading(name), *part.explain())
    )


def effects(result: Effects) -> list[Block]:
    first = result.first
    header = [result.moderator or "treatment", "verdict", first.measure, "(SE)"]
    header += [f"{confidence(first.alpha)} interval", "rows"]
    table = Table(header, [_cells(result, row) for row in result.rows], text_columns=2)
    if result.moderator is None:
        return [
            Answer(f"{title(result)}, each with the others held fixed:"),
            table,
            *_sections(result),
        ]
    blocks: list[Block] = [Answer(_moderation(result)), table, _how_fitted(result)]
    reasons = {level: estimates.why(part, part.predictions[0], 3) for level, part in result.items()}
    if all(reason == next(iter(reasons.values())) for reason in reasons.values()):
        blocks += next(iter(reasons.values()))
    else:
        for level, part in result.items():
            if reason := part.claim.reason:
                blocks.append(
                    f"Where {result.moderator} is {level_name(result, level)}: {reason.why}"
                )
    fits = [part.regressions[0] for part in result.values()]
    return [*blocks, estimates.assumptions(first), *notes_on_fits(result.sample, fits)]


def title(result: Effects) -> str:
    question = result.first.question
    if result.moderator is None:
        return f"The effects of {listing(result)} on {question.outcome}"
    return f"{capital(str(question))}, by {result.moderator}"


def level_name(result: Effects, level: object) -> str:
    if not (result.is_continuous and isinstance(level, float)):
        return f"{level:g}" if isinstance(level, float) else str(level)
    places = dict(zip(result.parts, ("mean − SD", "mean", "mean + SD"), strict=True))
    return f"{number(level)} ({places[level]})"


def _moderation(result: Effects) -> str:
    are_effects = all(row.verdict == "unbiased" for row in result.rows)
    subject = str(result.first.question) if are_effects else "the estimate"
    if result.p_value is None:
        return f"{title(result)}:"
    test = f"with {result.moderator} (p-value: {p_value(result.p_value)})"
    if result.is_curved:
        x = result.first.question.treatment
        test += (
            f", at any one value of {x}. Its effect is curved, so the slopes below also differ "
            f"wherever the levels differ in {x}"
        )
    if result.p_value < result.first.alpha:
        return f"{capital(subject)} varies {test}."
    return f"The data do not show that {subject} varies {test}."


def _how_fitted(result: Effects) -> str:
    moderator, x = result.moderator, result.first.question.treatment
    how = "Each group is fitted on its own."
    if result.is_continuous:
        how = f"The slopes on {x} and on the controls are straight lines in {moderator}."
    return f"{how} This compares people who differ in {moderator}, and is no effect of changing it."


def _cells(result: Effects, row: EffectRow) -> list[str]:
    interval = interval_cell(row.low, row.high)
    numbers = ["", ""] if math.isnan(row.estimate) else [number(row.estimate), error_cell(row.se)]
    return [level_name(result, row.level), row.verdict, *numbers, interval, f"{row.n:,}"]
