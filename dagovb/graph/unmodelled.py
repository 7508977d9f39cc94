"""Attributes that state something about the model, but that no answer takes into account.

A graph that has one still opens, and is saved whole. Only questions about it are refused, because
the answer would be about another model. To give such an attribute a meaning, take it out of here.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import RATES, loosely, reliability_in

_NUMBER = r"\s*[-+−<>]?\.*\d.*"
_DISTRIBUTION = "bernoulli|binomial|poisson|gamma|exponential|lognormal|uniform|log|logit|probit"


class _Unmodelled(NamedTuple):
    """Patterns for the names, spelled `loosely`, and the values. Other values are only notes."""

    names: str
    values: str
    cure: str


_RATIOS = _Unmodelled(
    "(log)?(or|rr|hr|irr|odds|(odds|risk|hazard|rate)ratio|relativerisk)",
    _NUMBER,
    "Give the edge an odds ratio, as in [or=2], or else a sign: [+] for a ratio above 1",
)
_CIRCLES = _Unmodelled(
    "arrowhead|arrowtail", "odot", "A circle is an end of unknown direction, so direct the edge"
)
_ON_NODES = (
    _RATIOS,
    _Unmodelled(
        "sens(itivity)?|spec(ificity)?|misclassification|false(positive|negative)(s|rate)?|ppv|npv",
        _NUMBER,
        "State the rates as in [sensitivity=0.8, specificity=0.95]",
    ),
    _Unmodelled(
        "prev(alence)?|incidence|prob(ability)?|proportion|(base|baseline)(rate|risk)",
        _NUMBER,
        "State the share of 1s as in [kind=threshold, share=0.2]",
    ),
    _Unmodelled(
        "mean|sd|sigma|var(iance)?", _NUMBER, "State the node's intercept and noise_sd instead"
    ),
    _Unmodelled(
        "dist(ribution)?|family|link",
        _DISTRIBUTION,
        "Leave the node linear, or make it binary with kind=logistic or kind=threshold",
    ),
)
_ON_EDGES = (
    _RATIOS,
    _CIRCLES,
    _Unmodelled(
        "r|rho|corr?|correlation|(partial)?r2|cov(ariance)?|rd|riskdifference|elasticity",
        _NUMBER,
        "State a coefficient, as in [0.4], or a standardised one, as in [std=0.3]",
    ),
    _Unmodelled(
        "interaction|moderator|modifier",
        ".+",
        "Draw the product of the two causes as a node of its own",
    ),
)


def refuse_unmodelled(dag: DAG) -> None:
    if found := next(_unmodelled(dag), None):
        place, setting, cure = found
        raise DagovbError(
            f"{place} has {setting}, which no answer would take into account. {cure}. To keep it "
            f'as a note, write note="{setting}" in its place.'
        )


def _unmodelled(dag: DAG) -> Iterator[tuple[str, str, str]]:
    """The place of each such attribute, its text, and what to write instead."""
    for node in dag.described:
        for setting, cure in _on_node(dag.attributes_of(node), dag.kind(node)):
            yield f"The node {node!r}", setting, cure
    for node in sorted(dag.misclassified - (dag.binary - dag.selected)):
        yield (
            f"The node {node!r}",
            "a sensitivity or a specificity",
            "Give it kind=binary, and no selected mark",
        )
    for source, arrow, target in dag.with_odds_ratios if dag.sizes else ():
        if arrow == "↔" or dag.kind(target) != "logistic":
            cure = "Put it on an arrow into a node of kind=binary"
            yield f"The edge {source} {arrow} {target}", "an odds ratio", cure
    for (source, arrow, target), attributes in dag.edge_attributes.items():
        for setting, cure in _found(attributes, _ON_EDGES):
            yield f"The edge {source} {arrow} {target}", setting, cure


def _on_node(attributes: Mapping[str, object], kind: str) -> Iterator[tuple[str, str]]:
    rest = {k: v for k, v in attributes.items() if not (k in RATES and reliability_in(v))}
    yield from _found(rest, _ON_NODES)
    if "share" in attributes and kind != "threshold":
        yield f"share={attributes['share']}", "Give the node kind=threshold"


def is_circle_end(key: str, value: str) -> bool:
    return any(_found({key: value}, (_CIRCLES,)))


def _found(
    attributes: Mapping[str, object], table: tuple[_Unmodelled, ...]
) -> Iterator[tuple[str, str]]:
    for key, value in attributes.items():
        name = loosely(str(key))
        for names, values, cure in table:
            if re.fullmatch(names, name) and re.fullmatch(values, str(value).lower()):
                yield f"{key}={value}", cure
