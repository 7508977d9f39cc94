"""What is known of an edge's coefficient, and the arithmetic of signs."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Literal, NamedTuple

from dagovb.errors import DagovbError

# Signs are multiplied as integers. An unknown sign is 0, because it swallows the others.
UP, DOWN, UNKNOWN = 1, -1, 0

Symbol = Literal["+", "-", "?", "0"]
"""A sign as results show it. "0" is that of a quantity which is exactly zero."""
SYMBOLS: dict[int, Symbol] = {UP: "+", DOWN: "-", UNKNOWN: "?"}


SIZE_KEYS = ("std", "or")
"""The keys of the sizes that are not in the nodes' own units."""

_NUMBER = r"[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?"
_SIZE = re.compile(rf"(std=|or=)?(?:({_NUMBER})|({_NUMBER})?\.\.(?!\.)({_NUMBER})?)")


class Weight(NamedTuple):
    """The coefficient lies from `low` to `high`. A sign alone is half of the line.

    A `standardised` one is in standard deviations of the child for one of the parent. One that was
    stated as an `odds` ratio is kept as its logarithm, which is a logistic child's coefficient.
    """

    sign: int
    low: float
    high: float
    standardised: bool = False
    odds: bool = False

    @classmethod
    def between(cls, low: float, high: float, standardised: bool = False) -> "Weight":
        weight = cls(UP if low >= 0 < high else DOWN if low < 0 >= high else UNKNOWN, low, high)
        return weight._replace(standardised=True) if standardised and weight.has_size else weight

    @classmethod
    def exactly(cls, number: float) -> "Weight":
        # The usual constructor takes twice as long, and a large graph calls this for every edge.
        return tuple.__new__(cls, ((number > 0) - (number < 0), number, number, False, False))

    @classmethod
    def of(cls, stated: object, ends: Sequence[str] = (), arrow: str = "→") -> "Weight":
        """Check what the user gave for an edge: a sign, a number, or text such as "std=0.3"."""
        if (stated is None or type(stated) is str) and stated in SIGNS:
            return SIGNS[stated]
        if type(stated) is float and math.isfinite(stated):  # far quicker than asking for a Real
            return cls.exactly(stated)
        if isinstance(stated, Weight):
            return stated
        if isinstance(stated, Real) and not isinstance(stated, bool) and math.isfinite(stated):
            return cls.exactly(float(stated))
        text = pair_as_text(stated)
        if isinstance(text, str) and (weight := SIGNS.get(text) or size_in(text)):
            return weight
        raise DagovbError(
            f'The edge {f" {arrow} ".join(ends)} has {stated!r}. Give "+", "-", "?", a finite '
            'number, a range from low to high such as "0.2..0.5", a standardised size such as '
            '"std=0.2..0.5", or an odds ratio such as "or=1.5..3".'
        )

    @property
    def number(self) -> float | None:
        """The coefficient in the nodes' own units, if it is known."""
        return self.low if self.low == self.high and not self.standardised else None

    @property
    def is_zero(self) -> bool:
        return self.low == self.high == 0

    @property
    def has_size(self) -> bool:
        """Whether it says more than a sign, or than that the edge is absent."""
        return 0 < abs(self.low) < math.inf or 0 < abs(self.high) < math.inf

    @property
    def symbol(self) -> Symbol:
        return "0" if self.is_zero else SYMBOLS[self.sign]

    @property
    def sign_only(self) -> "Weight":
        return SIGNS[SYMBOLS[self.sign]]

    @property
    def typical(self) -> float:
        """A number in the range, for an edge whose size plays no part."""
        return min(max(0.5 * (self.sign or UP), self.low), self.high)

    @property
    def stated(self) -> str | float:
        """The form that `edge.weight` gives: a sign, the number, or text for any other size."""
        if self.odds:
            return "or=" + range_text(*self.ratios)
        if self.low == self.high and not self.standardised:
            return self.low
        if self in (POSITIVE, NEGATIVE, UNSIGNED):
            return SYMBOLS[self.sign]
        text = range_text(self.low, self.high)
        return f"std={text}" if self.standardised else text

    @property
    def ratios(self) -> tuple[float, float]:
        """Its ends as odds ratios, as they were typed. A least ratio of 0 is an open end."""
        low, high = (float(f"{math.exp(min(end, 700)):.13g}") for end in (self.low, self.high))
        return low or -math.inf, high if self.high < math.inf else math.inf

    def merged(self, other: "Weight", edge: str) -> "Weight":
        """What two statements about one edge say together."""
        for vague, precise in (self, other), (other, self):
            if vague in (UNSIGNED, precise, precise.sign_only):
                return precise
        raise DagovbError(
            f"The edge {edge} is given as both {self.stated} and {other.stated}. Keep one."
        )


POSITIVE = Weight(UP, 0.0, math.inf)
NEGATIVE = Weight(DOWN, -math.inf, 0.0)
UNSIGNED = Weight(UNKNOWN, -math.inf, math.inf)
SIGNS = {"+": POSITIVE, "-": NEGATIVE, "−": NEGATIVE, "?": UNSIGNED, None: UNSIGNED}


def size_in(text: str) -> Weight | None:
    """The range, standardised size or odds ratio in a text. A range may leave one end open."""
    found = _SIZE.fullmatch(text.lower().replace("−", "-").replace(" ", ""))
    if not found or not any(found.groups()[1:]) or (found[2] and not found[1]):
        return None
    unit, single, low, high = found.groups()
    ends = float(single or low or "-inf"), float(single or high or "inf")
    is_finite = all(math.isfinite(float(number)) for number in (single, low, high) if number)
    if not is_finite or ends[0] > ends[1]:
        return None
    return _odds_ratios(*ends) if unit == "or=" else Weight.between(*ends, bool(unit))


def _odds_ratios(low: float, high: float) -> Weight | None:
    if not (high > 0 and (low >= 0 or low == -math.inf)):
        return None
    low, high = (math.log(float(f"{end:.13g}")) if end > 0 else -math.inf for end in (low, high))
    return Weight.between(low, high)._replace(odds=True)


def pair_as_text(value: object) -> object:
    """A pair of numbers such as (0.2, 0.5) as the text of that range. Anything else as it is."""
    match value:
        case [Real() as low, Real() as high] if float(low) <= float(high):
            text = range_text(float(low), float(high))
            return text if ".." in text else f"{text}..{text}" if text else value
    return value


def range_text(low: float, high: float) -> str:
    """Such as "0.2..0.5", "0.1.." or "0.3", with every digit."""
    ends = (repr(end + 0.0).removesuffix(".0") if math.isfinite(end) else "" for end in (low, high))
    return "..".join(dict.fromkeys(ends))


def symbol_of(number: float) -> Symbol:
    return "+" if number > 0 else "-" if number < 0 else "0"


def product_of(*signs: str) -> Symbol:
    """The sign of a product. A factor that is not "+", "-" or "0" is of unknown sign."""
    if "0" in signs:
        return "0"
    if not set(signs) <= {"+", "-"}:
        return "?"
    return "-" if signs.count("-") % 2 else "+"
