"""Polynomials in many variables, in exact decimal arithmetic and within a limit on the work.

Sums and products of decimals are decimals, so nothing is ever rounded.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import MAX_PREC, Decimal, localcontext
from functools import cached_property
from math import prod

from dagovb.bias.path_systems import OutOfSteps
from dagovb.model.linear import digits

Monomial = tuple[int, ...]
"""Its variables in rising order, each as often as its power."""

Values = Mapping[int, Decimal]

_steps_left: ContextVar[int] = ContextVar("steps_left")


@contextmanager
def exact_arithmetic(steps: int) -> Iterator[None]:
    """Polynomials are used within this. It raises `OutOfSteps` once so many terms were handled."""
    token = _steps_left.set(steps)
    try:
        with localcontext(digits(MAX_PREC)):
            yield
    finally:
        _steps_left.reset(token)


def spend(steps: int) -> None:
    _steps_left.set(left := _steps_left.get() - steps)
    if left < 0:
        raise OutOfSteps


@dataclass(frozen=True)
class Polynomial:
    """The coefficient of each monomial. None is 0."""

    terms: Mapping[Monomial, Decimal]

    @classmethod
    def of(cls, terms: Iterable[tuple[Monomial, Decimal]]) -> Polynomial:
        collected: dict[Monomial, Decimal] = {}
        for monomial, coefficient in terms:
            collected[monomial] = collected.get(monomial, 0) + coefficient
        return cls({monomial: value for monomial, value in collected.items() if value})

    @classmethod
    def constant(cls, value: Decimal | int) -> Polynomial:
        return cls({(): Decimal(value)} if value else {})

    @classmethod
    def variable(cls, index: int) -> Polynomial:
        return cls({(index,): Decimal(1)})

    @classmethod
    def combination(cls, parts: Iterable[tuple[Decimal | int, Polynomial]]) -> Polynomial:
        """The sum of some polynomials, each times a number."""
        parts = [(factor, part) for factor, part in parts if factor]
        spend(sum(1 + len(part.terms) for _, part in parts))
        return cls.of((m, factor * c) for factor, part in parts for m, c in part.terms.items())

    @classmethod
    def sum(cls, parts: Iterable[Polynomial]) -> Polynomial:
        return cls.combination((1, part) for part in parts)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Polynomial) -> Polynomial:
        return self.sum([self, other])

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self.combination([(1, self), (-1, other)])

    def __neg__(self) -> Polynomial:
        return self.combination([(-1, self)])

    def __mul__(self, other: Polynomial) -> Polynomial:
        spend(1 + len(self.terms) * len(other.terms))
        return self.of(
            (tuple(sorted(first + second)), a * b)
            for first, a in self.terms.items()
            for second, b in other.terms.items()
        )

    @cached_property
    def variables(self) -> set[int]:
        return set().union(*self.terms)

    def at(self, point: Values) -> Decimal:
        spend(1 + len(self.terms))
        values = (prod((point[v] for v in m), start=c) for m, c in self.terms.items())
        return sum(values, Decimal(0))

    def by_power(self, variable: int) -> list[Polynomial]:
        """The coefficients of 1, v, v² and so on, which are polynomials in the other variables."""
        spend(len(self.terms))
        parts: dict[int, dict[Monomial, Decimal]] = {0: {}}
        for monomial, coefficient in self.terms.items():
            power = monomial.count(variable)
            rest = tuple(v for v in monomial if v != variable) if power else monomial
            parts.setdefault(power, {})[rest] = coefficient
        return [Polynomial(parts.get(power, {})) for power in range(max(parts) + 1)]

    def substituted(self, variable: int, value: Polynomial) -> Polynomial:
        """By Horner's rule."""
        *lower, result = self.by_power(variable)
        for coefficient in reversed(lower):
            result = result * value + coefficient
        return result

    def without_factors(self, variables: Iterable[int]) -> Polynomial:
        """Divided by the highest power of each of these variables that all its terms share."""
        terms = self.terms
        for variable in self.variables.intersection(variables):
            while all(variable in monomial for monomial in terms):
                spend(len(terms))
                terms = {_less(monomial, variable): value for monomial, value in terms.items()}
        return Polynomial(terms)


def _less(monomial: Monomial, variable: int) -> Monomial:
    place = monomial.index(variable)
    return monomial[:place] + monomial[place + 1 :]


ZERO, ONE = Polynomial.constant(0), Polynomial.constant(1)


def determinant(rows: list[list[Polynomial]]) -> Polynomial:
    """By Laplace's expansion, row after row. `minors` has one for each set of columns so far."""
    minors = {frozenset[int](): ONE}
    for row in rows:
        larger: dict[frozenset[int], list[tuple[int, Polynomial]]] = {}
        for used, minor in minors.items():
            for column, entry in enumerate(row):
                if entry and column not in used:
                    sign = (-1) ** sum(other > column for other in used)
                    larger.setdefault(used | {column}, []).append((sign, minor * entry))
        minors = {used: Polynomial.combination(parts) for used, parts in larger.items()}
    return Polynomial.sum(minors.values())
