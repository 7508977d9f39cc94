"""The words of a diagram: its caption, its legend, and a description that stands in for it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from dagovb.render.blocks import Block
from dagovb.render.phrases import count, listing, number

if TYPE_CHECKING:
    from dagovb.bias.prediction import Prediction
    from dagovb.graph.weight import Weight

SELECTED = "(selected)"
LEGEND = {
    "treatment": "treatment",
    "outcome": "outcome",
    "confounder": "confounder",
    "bad_control": "bad control",
    "instrument": "instrument",
    "latent": "latent (not measured)",
    "controlled": "controlled for",
    "selected": "sample selected on it",
    "harmful": "held fixed, but should not be",
    "harmful_selection": "selected on, which biases",
    "attenuated": "its error attenuates the estimate",
    "causal": "open causal path",
    "biasing": "open biasing path",
    "both": "on both kinds of path",
    "closed": "on no open path",
    "standardised": "SD marks a size in standard deviations",
}


def instrument(given: frozenset[str]) -> str:
    """The note under an instrument's name."""
    return f"(instrument given {listing(given, most=2)})" if given else "(instrument)"


def size(weight: Weight) -> str:
    """An edge's sign, coefficient or range, such as "0.2 to 0.5 SD". An unknown sign is blank."""
    if weight.odds:
        return f"OR {_span(*weight.ratios)}"
    if not (weight.has_size or weight.is_zero):
        return weight.symbol.replace("-", "−").replace("?", "")
    return _span(weight.low, weight.high) + " SD" * weight.standardised


def errors(stated: Mapping[str, tuple[float, float]]) -> Iterator[str]:
    """The lines under the name of a node that is measured with error."""
    for key, (low, high) in stated.items():
        span = _span(low, high)
        yield from [f"({key} {span})"] if low == high else [f"({key}", f"{span})"]


def _span(low: float, high: float) -> str:
    least, most = (number(end, 3).replace("-", "−") for end in (low, high))
    if math.isinf(low) or math.isinf(high):
        return f"≤ {most}" if math.isinf(low) else f"≥ {least}"
    return least if least == most else f"{least} to {most}"


def verdict(prediction: Prediction, *others: Prediction) -> tuple[str, ...]:
    """The answer, and then what was asked. The `others` are for further treatments."""
    dag = prediction.question.dag
    how = " by AIPW" if prediction.method == "aipw" and prediction.controls else ""
    form = "linear or logistic" if dag.binary - dag.selected else "linear"
    if others:
        answers = (f"For {p.question.treatment}. {p.headline}" for p in (prediction, *others))
        return *answers, f"For their joint effect on {dag.outcome}, assuming {form} effects."
    return prediction.headline, f"For {prediction.question}{how}, assuming {form} effects."


def description(node_count: int, caption: Sequence[str]) -> str:
    """For a reader who can't see the picture."""
    return " ".join([f"A diagram of {count(node_count, 'node')}.", *caption])


def in_a_terminal(description: str) -> list[Block]:
    return [description, 'To see it, call .save("dag.svg"). A .png or .pdf file works too.']
