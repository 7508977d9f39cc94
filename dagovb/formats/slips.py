"""Attributes that would be kept as mere text, although their author surely meant something by them.

The parser makes a slip an error. If its value is in quotes, the slip is only a warning, because
saved files quote every text attribute, and a saved file must always open.
"""

import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal, NamedTuple

from dagovb.formats.attributes import MARK_SPELLINGS, WEIGHT_KEYS, WEIGHTS, is_truth, weight_in
from dagovb.graph.node import (
    FRACTIONS,
    KINDS,
    MARKS,
    NUMBERS,
    RELIABILITIES,
    mark_like,
    reliability_in,
)
from dagovb.graph.unmodelled import is_circle_end
from dagovb.render.phrases import listing

Place = Literal["node", "edge", "graph"]


class _Values(NamedTuple):
    """The values that an attribute takes, as a test and in words."""

    accepts: Callable[[str], bool]
    wanted: str


def _is_number(value: str) -> bool:
    return (weight := weight_in(value)) is not None and weight.number is not None


_TRUTH = _Values(is_truth, "true or false")
_WEIGHT = _Values(lambda value: weight_in(value) is not None, WEIGHTS)
_STANDARDISED = _Values(
    lambda value: weight_in(f"std={value}") is not None,
    "a number such as 0.3, or a range from low to high such as 0.2..0.5",
)
_ODDS = _Values(
    lambda value: weight_in(f"or={value}") is not None,
    "an odds ratio above 0 such as 2, or a range from low to high such as 1.5..3",
)

# To give a new attribute a meaning, add it here. Old files that used its name for other text then
# open with a warning.
_KNOWN: dict[Place, dict[str, _Values]] = {
    "node": {
        **dict.fromkeys([*MARKS, "exposure", "unobserved", "observed"], _TRUTH),
        **{key: _Values(_is_number, wanted) for key, (_, _, wanted) in NUMBERS.items()},
        "kind": _Values(KINDS.__contains__, listing(KINDS, last="or")),
        **dict.fromkeys(FRACTIONS, _Values(lambda v: bool(reliability_in(v)), RELIABILITIES)),
    },
    "edge": dict.fromkeys(WEIGHT_KEYS, _WEIGHT) | {"std": _STANDARDISED, "or": _ODDS},
}
_SYNONYMS = {
    **dict.fromkeys(["sd", "std", "sigma", "noise", "error"], "noise_sd"),
    **dict.fromkeys(["var", "variance"], "eps"),
    **dict.fromkeys(["mean", "const", "constant"], "intercept"),
    **dict.fromkeys(["type", "family"], "kind"),
    **dict.fromkeys(["measured", "observable"], "observed"),
    **dict.fromkeys(["weight", "effect", "estimate", "slope", "value", "b"], "beta"),
    **dict.fromkeys(["polarity", "direction", "strength", "label", "range"], "beta"),
    **dict.fromkeys(["standardised", "standardized", "std_beta", "beta_std"], "std"),
    **dict.fromkeys(["odds", "odds_ratio", "oddsratio"], "or"),
    "rel": "reliability",
    "sens": "sensitivity",
    "spec": "specificity",
}


@lru_cache
def slip_in(key: str, value: str, place: Place, *, dot: bool) -> str | None:
    """What is wrong with this attribute and how to mend it, or None. A bare key has no value."""
    name = key.lower()
    if place == "graph":
        is_mark = name in MARK_SPELLINGS and name in _KNOWN["node"]
        return (
            f"{key} marks a node. Write it after the node, as in x [{name}]." if is_mark else None
        )
    if place == "edge" and is_circle_end(key, value):
        return (
            f"{key}={value} draws a circle, which in a PAG is an end of unknown direction. Direct "
            "the edge, and remove the circle."
        )
    known = _KNOWN[place]
    if key in known or (name in known and known[name] in (_TRUTH, _WEIGHT, _ODDS)):
        accepts, wanted = known[name]
        return (
            f"{key} can't be {value!r}. Write {wanted}." if value and not accepts(value) else None
        )
    if place == "edge" and (
        (name in MARK_SPELLINGS and not value)
        or (name in _KNOWN["node"] and _KNOWN["node"][name].accepts(value))
    ):
        return f"{key} means nothing on an edge. Give the node a statement of its own."
    if place == "node" and name in WEIGHT_KEYS and _WEIGHT.accepts(value):
        return f"{key} means nothing on a node. It belongs after an edge, as in a -> b [+]."
    # To Graphviz, a weight says how short an edge should be, and a label may hold a sign.
    if key.startswith("_") or (dot and name in ("weight", "label")):
        return None
    meant = _on_edge(name, value) if place == "edge" else _on_node(name, value)
    stated = f"{key}={value[:40]}" if value else key
    return meant and f"{stated} is not understood on this {place}. Did you mean {meant!r}?"


def _on_edge(name: str, value: str) -> str | None:
    meant = _nearest(name, "edge")
    if not meant or not _KNOWN["edge"][meant].accepts(value):
        return None
    if name == "label" and value.isdigit():
        return None  # the edges are numbered
    return f"{'sign' if value in '+-?' else meant}={value}"


def _on_node(name: str, value: str) -> str | None:
    if name in MARK_SPELLINGS:
        return None
    if name in KINDS and is_truth(value):
        return f"kind={name}"
    if (
        re.fullmatch("type|role|status", name)
        and len(value) > 1
        and value.lower() in MARK_SPELLINGS
    ):
        return value.lower()
    meant = _nearest(name, "node")
    if meant and _KNOWN["node"][meant].accepts(value):
        return f"{meant}={value}" if value else meant
    return None


@lru_cache
def _nearest(name: str, place: Place) -> str | None:
    """The known attribute that this name is a misspelling or a synonym of."""
    known = _KNOWN[place]
    if _SYNONYMS.get(name) in known:
        return _SYNONYMS[name]
    if place == "edge" and name.startswith("coef"):
        return "beta"
    close = get_close_matches(name, known, 1, 0.75)
    return (mark_like(name) if place == "node" else None) or next(iter(close), None)
