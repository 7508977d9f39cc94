"""The estimator that a verdict is about, and what the verdict assumes."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from dagovb.render.phrases import listing

if TYPE_CHECKING:
    from dagovb.reasoning.question import Question

_ESTIMATORS = {
    "ols": "a regression",
    "ipw": "an inverse-probability-weighted (IPW) estimate",
    "aipw": "a doubly robust (AIPW) estimate",
    "logistic": "a logistic regression",
}


def estimator(method: str, controls: Collection[str]) -> str:
    """With no controls, the weighted ones are a plain regression."""
    return _ESTIMATORS[method if controls or method == "logistic" else "ols"]


def assumed_effects(question: Question) -> str:
    dag = question.dag
    has_binary = any(dag.structure.parents[node] for node in dag.binary - dag.selected)
    return "effects are linear" + (
        " (logistic or probit for a binary variable)" if has_binary else ""
    )


def conditional_odds(question: Question, controls: Collection[str]) -> list[str]:
    """What an odds ratio is about, and why the sample allows it."""
    if not question.is_odds:
        return []
    sentences = []
    if question.sampled:
        sentences.append(
            f"The sample is drawn by {question.outcome}, which distorts every risk but need not "
            "distort an odds ratio."
        )
    if held := [node for node in controls if node not in question.dag.selected]:
        sentences.append(
            f"The odds ratio is conditional on {listing(held)}: other controls would give another, "
            "even without confounding."
        )
    return [" ".join(sentences)] if sentences else []


def assumption(question: Question) -> str:
    return f"This assumes that the DAG is right and that {assumed_effects(question)}."
