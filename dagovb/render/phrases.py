"""Small pieces of English that every explanation shares."""

import math
from collections.abc import Iterable

MOST_NAMES = 100
"""The longest list shown where a reader needs every name, as in a set of controls."""


def listing(names: Iterable[str], *, most: int = 12, last: str = "and") -> str:
    """Such as "a, b and c". A set is sorted, and a long list says how many it leaves out."""
    items = sorted(names) if isinstance(names, set | frozenset) else list(names)
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def given(controls: Iterable[str]) -> str:
    """Such as "with no controls", or "controlling for a and b"."""
    names = listing(controls, most=MOST_NAMES)
    return f"controlling for {names}" if names else "with no controls"


def capital(sentence: str) -> str:
    """Upper-case the first letter only. Not for a sentence that starts with a user's name."""
    return sentence[:1].upper() + sentence[1:]


def count(amount: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 node", "1,200 nodes"."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def number(value: float, digits: int = 4, *, signed: bool = False) -> str:
    """A number to `digits` significant digits, with whole thousands written out: 14,760."""
    sign = "+" if signed and value else ""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:{sign},.0f}"
    return f"{value + 0.0:{sign},.{digits}g}"


def span(low: float, high: float) -> str:
    """Such as "from 1 to 2", "at most 2" or, for a point, "2"."""
    if math.isinf(low) and math.isinf(high):
        return "unbounded"
    if math.isinf(low) or math.isinf(high):
        return f"at most {number(high)}" if math.isinf(low) else f"at least {number(low)}"
    is_point = math.isclose(low, high, rel_tol=2e-4) or number(low) == number(high)
    return number((low + high) / 2) if is_point else f"from {number(low)} to {number(high)}"


def bare_span(low: float, high: float) -> str:
    """A `span` for a table's cell, or to follow "of": "1 to 2"."""
    return span(low, high).removeprefix("from ")


def confidence(alpha: float) -> str:
    """Such as "95%", for an alpha of 0.05."""
    return f"{100 * (1 - alpha):g}%"
