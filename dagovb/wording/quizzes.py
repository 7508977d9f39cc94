"""A practice problem, and the marking of a guess."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagovb.bias.predict import predict_bias
from dagovb.render.blocks import Answer, Block, Bullets, Heading, unstressed
from dagovb.render.phrases import MOST_NAMES, capital, given, listing
from dagovb.teaching.problem_set import Calculation, ProblemSet
from dagovb.teaching.quiz import Marking, Quiz
from dagovb.wording.simulations import CLAIMS

if TYPE_CHECKING:
    from dagovb.graph.dag import DAG


_QUESTION = (
    "Is the bias upward, downward or none? Or is it ambiguous, because it depends on the sizes of "
    "the effects?"
)


def problem(quiz: Quiz) -> list[Block]:
    return [*_story(quiz.dag), f"{_regression(quiz)} {_QUESTION}"]


def _story(dag: DAG, *, are_words: bool = True) -> list[Block]:
    """Names that `are_words` take a capital at the start of a sentence."""
    subject, lines = capital if are_words else str, []
    for node in dag.structure.in_order(dag.nodes):
        effects = [
            f"{'raises' if edge.weight == '+' else 'lowers'} {edge.target}"
            for edge in dag.edges
            if edge.source == node and edge.weight
        ]
        lines += [f"{subject(node)} {listing(effects, most=MOST_NAMES)}."] if effects else []
    lines += [
        f"Something unmeasured raises {link.source}, and "
        f"{'raises' if link.weight == '+' else 'lowers'} {link.target}."
        for link in dag.bidirected
        if link.weight
    ]
    joined = {end for edge in dag.all_edges if edge.weight for end in edge[:2]}
    lines += [
        f"{subject(node)} is unrelated to the others." for node in sorted(set(dag.nodes) - joined)
    ]
    lines += [f"{subject(node)} is not measured." for node in sorted(dag.latent)]
    return [
        Answer(f"You want the total effect of {dag.treatment} on {dag.outcome}."),
        "These are all the direct effects among the variables, and each is linear.",
        Bullets(lines),
    ]


def _regression(quiz: Quiz) -> str:
    return f"You regress {quiz.dag.outcome} on {quiz.dag.treatment}, {given(quiz.controls)}."


def problem_set(sheet: ProblemSet) -> list[Block]:
    return [block for part in sheet_and_key(sheet) for block in part]


def sheet_and_key(found: ProblemSet) -> tuple[list[Block], list[Block]]:
    """A teacher's own graph is told once, at the top."""
    own = next((p.dag for p in found.problems if isinstance(p, Quiz)), None) if found.dag else None
    sheet = _story(own, are_words=False) if own else []
    key: list[Block] = [Heading("Key")]
    for place, item in enumerate(found.problems, 1):
        if isinstance(item, Calculation):
            asked, answer = _calculation(item)
        else:
            asked = [f"{_regression(item)} {_QUESTION}"] if own else problem(item)
            answer = unstressed(predict_bias(item.dag, item.controls).explain())
        sheet += [Heading(f"Problem {place}"), *unstressed(asked)]
        key += [Answer(f"{place}. {answer[0]}"), *answer[1:]]
    return sheet, key


def _calculation(item: Calculation) -> tuple[list[Block], list[Block]]:
    x, y, omitted = item.treatment, item.outcome, item.omitted
    stated, known = ("long", item.long) if item.asked == "short" else ("short", item.short)
    question = (
        f"These numbers are made up. The short regression is of {y} on {x} alone, and the long one "
        f"adds {omitted}, whose coefficient is γ = {item.gamma:g}. In a regression of {omitted} on "
        f"{x}, the slope is π = {item.pi:g}. The coefficient on {x} is {known:g} in the "
        f"{stated} regression. What is it in the {item.asked} one?"
    )
    formula = "short = long + π × γ" if item.asked == "short" else "long = short − π × γ"
    operation = "+" if item.asked == "short" else "−"
    working = (
        f"By the formula for an omitted variable, {formula} = {known:g} {operation} "
        f"({item.pi:g})({item.gamma:g}) = {item.answer:g}."
    )
    return [question], [f"The coefficient is {item.answer:g}.", working]


def marking(mark: Marking) -> list[Block]:
    verdict = "Correct." if mark.correct else f"Not correct: you guessed {CLAIMS[mark.guess]}."
    return [Answer(verdict), *unstressed(mark.prediction.explain() + mark.verification.explain())]
