"""The few signs or sizes that the panel asks for, each with the answers that a click can give."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from dagovb.analysis import Analysis
from dagovb.bias.predict import bias_of
from dagovb.bias.prediction import Prediction
from dagovb.graph.dag import DAG
from dagovb.graph.weight import Weight

Named = tuple[str, str, str]

_MOST_EDGES = 4  # those of two confounders
# Each has the limits of a small, a medium and a large effect, under the words on their buttons.
_STANDARDISED = {str(limit): limit for limit in (0.1, 0.3, 0.5)}
_RATIOS = {str(ratio): math.log(ratio) for ratio in (2, 4, 10)}


def wanted(analysis: Analysis) -> dict[str, Any] | None:
    """A bound from the data comes before the direction of one regression's bias."""
    bounds, bias = analysis.effect_bounds, analysis.prediction
    if not isinstance(bounds, str | None) and (found := bounds.wanted):
        if _are_few(found.signs) and not bounds.route:
            return _signs("Signs that could bound the effect on one side", found.signs)
        if bounds.is_binary:
            if found.sizes and found.sizes[0][0] in analysis.dag.binary:
                return _odds_ratios(found.sizes, analysis.dag)
        elif _are_few(found.sizes):
            return _sizes(found.sizes, analysis.dag)
    if _are_few(bias.edges_to_sign) and bias.direction == bias.sign and _can_be_settled(bias):
        return _signs("Signs that could settle the direction", bias.edges_to_sign)
    return None


def _are_few(edges: Sequence[Named]) -> bool:
    return 0 < len(edges) <= _MOST_EDGES


def _can_be_settled(bias: Prediction) -> bool:
    """An edge may lie on two paths that pull against each other, whichever sign it has."""
    question, edges = bias.question, bias.edges_to_sign
    for signs in product("+-", repeat=len(edges)):
        dag = question.dag
        for (source, arrow, target), sign in zip(edges, signs, strict=True):
            dag = dag.with_edge(source, target, sign, bidirected=arrow == "↔")
        if bias_of(question.asked_of(dag), bias.controls, bias.method).bound:
            return True
    return False


def _signs(title: str, edges: Sequence[Named]) -> dict[str, Any]:
    choices = [{"text": "+", "size": "+"}, {"text": "−", "size": "-"}]
    return {"title": title, "edges": [_row(edge, choices) for edge in edges], "sizes": False}


def _sizes(edges: Sequence[Named], dag: DAG) -> dict[str, Any]:
    # Sizes in the variables' own units can't be mixed with standardised ones.
    limits = _STANDARDISED if all(size.standardised for size in dag.sizes) else {}
    rows = [_narrowed(edge, dag, limits, standardised=True) for edge in edges]
    title = "Sizes that could bound the effect"
    note = "A number is the most that the strength can be, in standard deviations."
    return {"title": title, "edges": rows, "sizes": True, "note": note if limits else ""}


def _odds_ratios(edges: Sequence[Named], dag: DAG) -> dict[str, Any]:
    rows = [_narrowed(edge, dag, _RATIOS, odds=True) for edge in edges]
    title = "Odds ratios that could bound the effect"
    note = "A number is the most by which it can multiply or divide the odds."
    return {"title": title, "edges": rows, "sizes": True, "note": note}


def _narrowed(edge: Named, dag: DAG, limits: Mapping[str, float], **unit: bool) -> dict[str, Any]:
    """Each choice limits the strength of the edge, and keeps what is known of it."""
    source, arrow, target = edge
    among = dag.bidirected if arrow == "↔" else dag.edges
    known = next(one.known for one in among if one[:2] == (source, target))
    ranges = {text: (max(known.low, -most), min(known.high, most)) for text, most in limits.items()}
    choices = [
        {"text": text, "size": str(Weight(known.sign, low, high, **unit).stated)}
        for text, (low, high) in ranges.items()
        if low < high
    ]
    return _row(edge, choices)


def _row(edge: Named, choices: list[dict[str, str]]) -> dict[str, Any]:
    source, arrow, target = edge
    return {"name": " ".join(edge), "ends": (source, target, arrow == "↔"), "choices": choices}
