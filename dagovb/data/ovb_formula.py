"""The omitted-variable formula on published numbers: short = long + π × γ."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING

from dagovb.errors import DagovbError
from dagovb.graph.weight import product_of, symbol_of
from dagovb.render.phrases import listing
from dagovb.result import Result, frame

if TYPE_CHECKING:
    import pandas as pd

_SIGNS = {sign: sign for sign in "+-0?"} | {"−": "-", "positive": "+", "negative": "-"}


@dataclass(frozen=True, repr=False)
class OvbFormula(Result):
    """The four numbers. `solved` names the one that was worked out, if any was."""

    short: float
    long: float
    pi: float
    gamma: float
    solved: str | None

    words = "short_and_long:formula"
    facts = ("short", "long", "pi", "gamma", "bias", "discrepancy", "solved")

    @property
    def bias(self) -> float:
        """Short minus long."""
        return self.pi * self.gamma if self.solved in ("short", "long") else self.short - self.long

    @property
    def implied_short(self) -> float:
        """long + π × γ."""
        return self.long + self.pi * self.gamma

    @property
    def discrepancy(self) -> float:
        """(short − long) − π × γ. It is 0 unless all four numbers were given."""
        gap = 0.0 if self.solved else self.bias - self.pi * self.gamma
        return gap if abs(gap) > 1e-14 * (abs(self.short) + abs(self.long)) else 0.0

    @property
    def within_rounding(self) -> bool:
        """Whether numbers that round to these four could satisfy the formula."""
        products = [pi * gamma for pi in _unrounded(self.pi) for gamma in _unrounded(self.gamma)]
        gaps = [short - long for short in _unrounded(self.short) for long in _unrounded(self.long)]
        return not self.discrepancy or (min(gaps) <= max(products) and min(products) <= max(gaps))

    def to_frame(self) -> pd.DataFrame:
        return frame([self.to_dict()], self.facts)


@dataclass(frozen=True, repr=False)
class OvbProduct(Result):
    """The bias from π and γ alone. Each is a number or a sign: "+", "-", "0" or "?"."""

    pi: float | str
    gamma: float | str

    words = "short_and_long:product"
    facts = ("pi", "gamma", "bias", "sign")

    @property
    def sign(self) -> str:
        pi, gamma = (v if isinstance(v, str) else symbol_of(v) for v in (self.pi, self.gamma))
        return product_of(pi, gamma)

    @property
    def bias(self) -> float | str:
        """A number if both are numbers, and otherwise the `sign`."""
        if isinstance(self.pi, str) or isinstance(self.gamma, str):
            return self.sign
        return self.pi * self.gamma

    def to_frame(self) -> pd.DataFrame:
        return frame([self.to_dict()], self.facts)


def ovb_formula(
    *,
    short: float | None = None,
    long: float | None = None,
    pi: float | str | None = None,
    gamma: float | str | None = None,
) -> OvbFormula | OvbProduct:
    """Any three of short = long + π × γ give the fourth. All four give the discrepancy.

    `short` and `long` are the treatment's coefficients without and with the omitted variable.
    `pi` is the slope of that variable on the treatment, not their correlation, and `gamma` is its
    coefficient in the long regression. Those two alone give the bias, and may then be signs.

    >>> result = dv.ovb_formula(short=20_000, long=10_000, gamma=60_000)
    >>> round(result.pi, 4), result.bias
    (0.1667, 10000.0)
    >>> dv.ovb_formula(pi="+", gamma="-").bias
    '-'
    """
    if short is None and long is None and pi is not None and gamma is not None:
        product = OvbProduct(_as_factor("pi", pi), _as_factor("gamma", gamma))
        if product.bias in (math.inf, -math.inf):
            raise DagovbError("These numbers make the bias too large for a float. Rescale them.")
        return product
    stated = {"short": short, "long": long, "pi": pi, "gamma": gamma}
    known = {name: _as_number(name, value) for name, value in stated.items() if value is not None}
    unknown = [name for name in stated if name not in known]
    if len(unknown) > 1:
        raise DagovbError(
            f"Give pi and gamma, or three of the four numbers: {listing(unknown)} are missing."
        )
    solved = unknown[0] if unknown else None
    if solved == "short":
        known[solved] = known["long"] + known["pi"] * known["gamma"]
    elif solved == "long":
        known[solved] = known["short"] - known["pi"] * known["gamma"]
    elif solved:
        other = "gamma" if solved == "pi" else "pi"
        if not known[other]:
            raise DagovbError(
                f"With {other}=0, short equals long whatever {solved} is, so {solved} can't be "
                f"worked out. Check {other}, or give {solved} too."
            )
        known[solved] = (known["short"] - known["long"]) / known[other]
    if solved and not math.isfinite(known[solved]):
        raise DagovbError(f"These numbers make {solved} too large for a float. Rescale them.")
    return OvbFormula(**known, solved=solved)


def _as_factor(name: str, value: object) -> float | str:
    if not isinstance(value, str):
        return _as_number(name, value)
    if value.lower() not in _SIGNS:
        raise DagovbError(f'Give {name}= as a number, or as "+", "-", "0" or "?", not {value!r}.')
    return _SIGNS[value.lower()]


def _as_number(name: str, value: object) -> float:
    with suppress(OverflowError):
        if (
            isinstance(value, Real | Decimal)
            and not isinstance(value, bool)
            and math.isfinite(value)
        ):
            return float(value)
    raise DagovbError(f"Give {name}= as one finite number, not {value!r}.")


def _unrounded(value: float) -> tuple[float, float]:
    """The ends of the range that rounds to the digits of `value`."""
    decimals = max(-int(Decimal(repr(value)).normalize().as_tuple().exponent), 0)
    half = 0.5 * 10.0**-decimals
    return value - half, value + half
