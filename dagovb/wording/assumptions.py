"""The estimator that a verdict is about, and what the verdict assumes."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagovb.reasoning.question import Question

_ESTIMATORS = {
    "ols": "a regression",
    "ipw": "an inverse-probability-weighted (IPW) estimate",
    "aipw": "a doubly robust (AIPW) estimate",
}


def estimator(method: str, controls: Collection[str]) -> str:
    """With no controls, all three are the same regression."""
    return _ESTIMATORS[method if controls else "ols"]


def assumed_effects(question: Question) -> str:
    has_binary = question.dag.binary - question.dag.selected
    return "effects are linear" + (
        " (logistic or probit for a binary variable)" if has_binary else ""
    )


def assumption(question: Question) -> str:
    return f"This assumes that the DAG is right and that {assumed_effects(question)}."
