"""Edges, and the arithmetic of their signs."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Literal, NamedTuple

from dagovb.errors import DagovbError

Sign = Literal["+", "-", "?", "0"]
Weight = Literal["+", "-", "?"] | float
"""All that is known of an edge's coefficient: its sign, nothing ("?"), or the number."""

SIGN_SPELLINGS: dict[str | None, Weight] = {"+": "+", "-": "-", "−": "-", "?": "?", None: "?"}


class Edge(NamedTuple):
    """One arrow, or one `<->`. `attributes` holds the rest as text: `pos`, `label` and so on."""

    source: str
    target: str
    weight: Weight = "?"
    attributes: Mapping[str, str] = {}


def as_weight(value: object, edge: str) -> Weight:
    """Check what the user gave as the sign or coefficient of `edge`."""
    if (value is None or isinstance(value, str)) and value in SIGN_SPELLINGS:
        return SIGN_SPELLINGS[value]
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        return float(value)
    raise DagovbError(f'The edge {edge} has {value!r}. Give "+", "-", "?" or a finite number.')


def merge_weights(first: Weight, second: Weight, edge: str) -> Weight:
    """What two statements about one edge say together."""
    for vague, precise in (first, second), (second, first):
        if vague in ("?", precise, sign_of(precise)):
            return precise
    raise DagovbError(f"The edge {edge} is given as both {first} and {second}. Keep one.")


def sign_of(weight: Weight) -> Sign:
    if isinstance(weight, str):
        return weight
    return "+" if weight > 0 else "-" if weight < 0 else "0"


def multiply(signs: Iterable[Sign]) -> Sign:
    """The sign of a product."""
    factors = list(signs)
    if "0" in factors:
        return "0"
    return "?" if "?" in factors else "-" if factors.count("-") % 2 else "+"


def add(first: Sign, second: Sign) -> Sign:
    """The sign of a sum."""
    return second if first in ("0", second) else first if second == "0" else "?"
