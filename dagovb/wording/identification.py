"""Instruments, front doors and testable implications, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagovb.render.blocks import Answer, Block, Bullets
from dagovb.render.phrases import MOST_NAMES, count, given, listing
from dagovb.wording.controls import selection_note

if TYPE_CHECKING:
    from dagovb.reasoning.front_door import FrontDoor
    from dagovb.reasoning.independence import Independence, Independencies
    from dagovb.reasoning.instruments import Instrument, Instruments
    from dagovb.reasoning.question import Question

HOW_TO_READ = "Read a ⊥ b | c as: once c is held fixed, a tells nothing about b."
_MOST_INSTRUMENTS, _MOST_INDEPENDENCIES = 20, 40


def instrument(item: Instrument) -> str:
    return f"{item.instrument}, {given(item.given)}"


def instruments(result: Instruments) -> list[Block]:
    question = result.question
    x, y = question.treatment, question.outcome
    route = f"the arrow {x} → {y}" if question.target.effect == "direct" else x
    meaning = f"An instrument is related to {x}, and is related to {y} only by way of {route}."
    if not result:
        return [Answer(f"Instruments for {question}: none found."), _why_none(question, meaning)]
    return [
        Answer(f"Found {count(len(result), 'instrument')} for {question}."),
        *_first_few(result, _MOST_INSTRUMENTS),
        f"{meaning} With linear effects, two-stage least squares on one of these, with its "
        "controls in both stages, estimates the effect. To run it, give estimate an instrument=.",
        *selection_note(question),
    ]


def _why_none(question: Question, meaning: str) -> str:
    x, y, dag = question.treatment, question.outcome, question.dag
    if spoiling := (dag.selected & question.forbidden) | question.sampled:
        return (
            f"The sample was selected on {listing(spoiling)}, and that would bias any instrument."
        )
    if misclassified := question.misclassified_ends:
        return f"No instrument can undo the misclassification of {listing(misclassified)}."
    return (
        f"{meaning} Of the observed variables that {x} does not affect, none qualifies, even with "
        f"its own causes or those of {y} as controls."
    )


def front_door(result: FrontDoor) -> list[Block]:
    question = result.question
    x, y = question.treatment, question.outcome
    mediators = listing(result.mediators, most=MOST_NAMES)
    controls = listing([x, *sorted(result.controls)], most=MOST_NAMES)
    along = f", with {listing(result.controls)} held fixed" if result.controls else ""
    if len(result.mediators) == 1:
        steps = f"regress {mediators} on {x}, then {y} on {mediators} controlling for {controls}, "
        steps += "and multiply the two slopes"
    else:
        steps = f"regress each mediator on {x}, then {y} on all of them controlling for "
        steps += f"{controls}. Multiply each mediator's two slopes, and add the products"
    return [
        Answer(f"There is a front door through {mediators}{along}."),
        f"All of {question} passes that way, and each of the two steps can be estimated without "
        f"bias. With linear effects, {steps}.",
        *selection_note(question),
    ]


def independence(item: Independence) -> str:
    condition = f" | {', '.join(sorted(item.given))}" if item.given else ""
    return f"{item.a} ⊥ {item.b}{condition}"


def independencies(result: Independencies) -> list[Block]:
    sample = f" in a sample selected on {listing(result.selected)}" if result.selected else ""
    if not result:
        return [
            Answer(f"The DAG implies no independence among the observed variables{sample}."),
            "Every two of them stay connected, whatever else is held fixed.",
        ]
    implied = count(len(result), "independence", "independencies")
    return [
        Answer(f"The DAG implies {implied} that data can test{sample}."),
        HOW_TO_READ,
        *_first_few(result, _MOST_INDEPENDENCIES),
    ]


def _first_few(found: Instruments | Independencies, most: int) -> list[Block]:
    blocks: list[Block] = [Bullets([str(item) for item in found[:most]])]
    if len(found) > most:
        blocks.append(f"Not shown: {len(found) - most:,} more. to_frame() has them all.")
    return blocks
