"""Whether a polynomial is ever negative on a box: a point where it is, or a proof that it is not.

Two bounds are used. Interval arithmetic bounds each term on its own (Moore 1966). Where that is too
crude, one variable v is removed. As t goes from 0 to ∞, v = (a + b t) / (1 + t) goes from a to b,
and for a polynomial p = Σ cₖ vᵏ of degree d,

    (1 + t)ᵈ p = Σ cₖ (a + b t)ᵏ (1 + t)ᵈ⁻ᵏ = Σ qⱼ tʲ.

The qⱼ are polynomials in the other variables: the Bernstein coefficients of p, up to positive
factors (Garloff 1986). If none of them is ever negative, neither is p. For an open end, v = a ± t
does the same. Where some qⱼ is negative but p is not, the range of v is cut in two.

Constraints g > 0 are met by branching too. A part of the box is done with if some g is nowhere
positive on it, or if p − λ g is nowhere negative on it for some multiplier λ ≥ 0.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from math import atan, comb
from typing import NamedTuple

from dagovb.bias.path_systems import OutOfSteps
from dagovb.bias.polynomial import Monomial, Polynomial, Values, spend
from dagovb.model.linear import digits

_ZERO, _ONE, _HALF = Decimal(0), Decimal(1), Decimal("0.5")
_MOST_CUTS = 40  # of one range; a polynomial that touches 0 within it could take any number
_DECADES = 8  # how far toward 0 or ∞ to look for a negative value before cutting


class Interval(NamedTuple):
    low: Decimal
    high: Decimal

    def times(self, other: "Interval") -> "Interval":
        products = [a * b if a and b else _ZERO for a in self for b in other]
        return Interval(min(products), max(products))

    def power(self, exponent: int) -> "Interval":
        low, high = sorted(end**exponent for end in self)
        return Interval(_ZERO if exponent % 2 == 0 and self.has_both_signs else low, high)

    @property
    def has_both_signs(self) -> bool:
        return self.low < 0 < self.high

    @property
    def middle(self) -> Decimal:
        """Where to cut it. That is at 0 if it can be, and an open end is approached by doubling."""
        if self.has_both_signs:
            return _ZERO
        if self.high.is_infinite():
            return max(2 * self.low, _ONE)
        if self.low.is_infinite():
            return min(2 * self.high, -_ONE)
        return (self.low + self.high) * _HALF

    @property
    def halves(self) -> list["Interval"]:
        return [Interval(self.low, self.middle), Interval(self.middle, self.high)]

    @property
    def small(self) -> Decimal:
        """A value for a variable that plays no part. Small ones are the likeliest to be allowed."""
        nearest_zero = min(max(_ZERO, self.low), self.high)
        return nearest_zero or (self.middle or min(self.high, _ONE)).scaleb(-1)

    def samples(self) -> Iterator[Decimal]:
        """Some values in a range of one sign. An end at 0 or ∞ is only approached."""
        yield self.middle
        for end in sorted(self, key=abs):
            if end and end.is_finite():
                yield end
            else:
                yield from (self.middle.scaleb(k if end else -k) for k in range(1, _DECADES))


class Box:
    """A range for each variable."""

    def __init__(self, ranges: Mapping[int, Interval]) -> None:
        spend(len(ranges))
        self.ranges = ranges
        self._of_monomial: dict[Monomial, Interval] = {(): Interval(_ONE, _ONE)}

    def enclosure(self, polynomial: Polynomial) -> Interval:
        """An interval that holds all its values."""
        spend(1 + len(polynomial.terms))
        least = greatest = _ZERO
        for monomial, coefficient in polynomial.terms.items():
            low, high = self._monomial(monomial)
            least += coefficient * (low if coefficient > 0 else high)
            greatest += coefficient * (high if coefficient > 0 else low)
        return Interval(least, greatest)

    def negative_point(self, polynomial: Polynomial) -> Values | None:
        """A point at which the polynomial is negative, or None if there is none."""
        if self.enclosure(polynomial).low >= 0:
            return None
        if not polynomial.variables:
            return {variable: whole.small for variable, whole in self.ranges.items()}
        variable = self._next_variable(polynomial)
        by_power, whole = polynomial.by_power(variable), self.ranges[variable]
        pieces = whole.halves if whole.has_both_signs else [whole]
        for _ in range(_MOST_CUTS):
            piece = pieces.pop()
            if (point := self._negative_coefficient(by_power, piece)) is not None:
                coefficients = [part.at(point) for part in by_power]
                for value in piece.samples():
                    if sum(c * value**k for k, c in enumerate(coefficients)) < 0:
                        return {**point, variable: value}
                pieces += piece.halves
            if not pieces:
                return None
        raise OutOfSteps

    def _negative_coefficient(self, by_power: list[Polynomial], piece: Interval) -> Values | None:
        coefficients = _bernstein_coefficients(by_power, piece)
        for coefficient in sorted(coefficients, key=self.enclosure):
            if (point := self.negative_point(coefficient)) is not None:
                return point
        return None

    def _next_variable(self, polynomial: Polynomial) -> int:
        """That in most terms, since bounding each term alone lets it differ between them."""
        uses = Counter(v for monomial in polynomial.terms for v in monomial)
        return max(uses, key=lambda v: uses[v] * _width(self.ranges[v]))

    def _monomial(self, monomial: Monomial) -> Interval:
        if monomial not in self._of_monomial:
            spend(3)
            power = monomial.count(monomial[0])
            first = self.ranges[monomial[0]].power(power)
            self._of_monomial[monomial] = first.times(self._monomial(monomial[power:]))
        return self._of_monomial[monomial]


def _bernstein_coefficients(by_power: list[Polynomial], piece: Interval) -> list[Polynomial]:
    """The qⱼ above, from v = (a + b t) / (1 + s t). At an open end b is ±1 and s is 0."""
    a, far = sorted(piece, key=abs)
    b, s = (far, 1) if far.is_finite() else (_ONE.copy_sign(far), 0)
    degree = len(by_power) - 1
    spend(3 * len(by_power) ** 2)

    def factor(k: int, j: int) -> Decimal:
        """The coefficient of tʲ in (a + b t)ᵏ (1 + s t)ᵈ⁻ᵏ."""
        terms = (
            comb(k, i)
            * (a ** (k - i) if i < k else 1)
            * b**i
            * comb(degree - k, j - i)
            * s ** (j - i)
            for i in range(min(k, j) + 1)
        )
        return sum(terms, _ZERO)

    return [
        Polynomial.combination((factor(k, j), part) for k, part in enumerate(by_power) if part)
        for j in range(degree + 1)
    ]


def _width(interval: Interval) -> float:
    """On a scale that makes an open range finite."""
    return atan(interval.high) - atan(interval.low)


def negative_point(
    polynomial: Polynomial, ranges: Mapping[int, Interval], constraints: Sequence[Polynomial] = ()
) -> Values | None:
    """A point where the polynomial is negative and every constraint positive; None if none is."""
    parts = [ranges]
    for part in parts:
        box = Box(part)
        if (point := box.negative_point(polynomial)) is None:
            continue
        broken = min(constraints, key=lambda constraint: constraint.at(point), default=None)
        if broken is None or broken.at(point) > 0:
            return point
        if not _is_excluded(box, polynomial, broken, point):
            variable = max(
                broken.variables,
                key=lambda v: _width(part[v]) * (4 if v in polynomial.variables else 1),
            )
            parts += [{**part, variable: half} for half in part[variable].halves]
    return None


def _is_excluded(box: Box, polynomial: Polynomial, constraint: Polynomial, point: Values) -> bool:
    """Whether a constraint that excludes this negative point is shown to exclude them all.

    The multiplier is twice the one that would lift the polynomial to 0 at the point.
    """
    if box.negative_point(-constraint) is None:
        return True
    if not (shortfall := constraint.at(point)):
        return False
    multiplier = digits(2).divide(2 * polynomial.at(point), shortfall)
    relaxed = Polynomial.combination([(1, polynomial), (-multiplier, constraint)])
    return box.negative_point(relaxed) is None
