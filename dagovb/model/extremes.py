"""The least and the greatest value of a quantity, over the models of a family that are possible.

A model is possible if some residuals are zero: its variances are the stated ones, its noises have a
true covariance matrix and, given data, it reproduces their covariances. To ask whether a value t is
possible, add the residual (quantity − t), and solve. `walk` moves t outward until that fails, and
`extreme` then tries fresh starts further out, in case the possible models come in several pieces.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Protocol

import numpy as np

from dagovb.model.family import Family, Moments
from dagovb.model.solver import EXACT, Floats, minimise
from dagovb.reasoning.target import Target

STARTS = 12
"""How many fresh starts a fit gets, and each end."""
HORIZON = 10.0
"""A walk that goes this many standard deviations is taken to have no end."""
PRECISION = 1e-6
_STRICTNESS = 10.0  # the weight of a residual that sampling error can't excuse
_MARGIN = 2 * math.sqrt(EXACT) / _STRICTNESS
_MOST_SOLVES = 200
_PATIENCE = 5


class Quantity(Protocol):
    def value(self, moments: Moments) -> float: ...

    def slopes(self, moments: Moments) -> Floats:
        """The derivative by each parameter."""


class EffectOf(NamedTuple):
    """The effect of node `x` on node `y` with the `held` nodes fixed, in the family's units."""

    x: int
    y: int
    held: list[int]

    @classmethod
    def of(cls, target: Target, family: Family) -> "EffectOf":
        at = family.index
        held = sorted(at[node] for node in target.held_in(family.dag.structure))
        return cls(at[target.treatment], at[target.outcome], held)

    def value(self, moments: Moments) -> float:
        return float(moments.effects(self.held)[self.y, self.x])

    def slopes(self, moments: Moments) -> Floats:
        """By the weight of j → i, it is the effect of x on j times that of i on y."""
        at, effects = moments.family.layout, moments.effects(self.held)
        on_parent = effects[:, self.x].copy()
        on_parent[self.held] = 0
        slopes = np.zeros(len(moments.theta))
        slopes[at.edges] = on_parent[at.source[at.edges]] * effects[self.y, at.target[at.edges]]
        return moments.by_parameter(slopes)


class SizeOf(NamedTuple):
    """One of the parameters."""

    place: int

    def value(self, moments: Moments) -> float:
        return float(moments.theta[self.place])

    def slopes(self, moments: Moments) -> Floats:
        return np.eye(1, len(moments.theta), self.place).ravel()


class Observed:
    """Covariances to reproduce: `matrix`, of the nodes at `places`.

    Differences from it are whitened by `metric`, so that n times their sum of squares is χ².
    """

    def __init__(self, places: Iterable[int], matrix: Floats, metric: Floats) -> None:
        self.places, self.matrix = np.array(list(places)), matrix
        self.whitener = np.linalg.inv(np.linalg.cholesky(metric))
        self.first, self.second = np.triu_indices(len(matrix))
        self.scale = np.where(self.first == self.second, math.sqrt(0.5), 1)
        self._square = np.ix_(self.places, self.places)

    def implied(self, moments: Moments) -> Floats:
        """The model's covariances of the columns, with their errors of measurement."""
        at, covariance = moments.family.layout, moments.covariance
        if len(at.reliabilities):
            covariance, noisy = covariance.copy(), at.source[at.reliabilities]
            covariance[noisy, noisy] += 1 - moments.theta[at.reliabilities]
        return np.asarray(covariance[self._square])

    def residuals(self, moments: Moments) -> Floats:
        gap = self.whitener @ (self.implied(moments) - self.matrix) @ self.whitener.T
        return np.asarray(gap[self.first, self.second] * self.scale)

    def slopes(self, moments: Moments) -> Floats:
        """The derivatives of the residuals by each entry."""
        at, rows = moments.family.layout, np.zeros((len(self.matrix), len(moments.total)))
        rows[:, self.places] = self.whitener
        u, v = moments.sides(rows)
        u[:, at.reliabilities] = rows[:, at.source[at.reliabilities]]
        v[:, at.reliabilities] = -0.5 * u[:, at.reliabilities]
        slopes = u[self.first] * v[self.second]
        slopes += v[self.first] * u[self.second]
        slopes *= self.scale[:, None]
        return np.asarray(slopes)


Pins = tuple[tuple[Quantity, float], ...]


@dataclass(frozen=True, eq=False)
class Problem:
    """The models of a `family` that reproduce what is `observed`, and obey the `pins`."""

    family: Family
    observed: Observed | None = None
    pins: Pins = ()

    def pinned(self, quantity: Quantity, value: float) -> "Problem":
        return replace(self, pins=(*self.pins, (quantity, value)))

    def solve(self, start: Floats, stall: float = 1e-3) -> "Point":
        """The nearest to a possible model that can be reached from `start`."""
        start = np.append(start, np.zeros(len(self.family.parameters) - len(start)))
        return minimise(partial(Point, self), start, self.family.low, self.family.high, stall)

    def fits(
        self, random: np.random.Generator, enough: int = 1, most: int | None = None
    ) -> list["Point"]:
        """Solutions from fresh starts, the best first. It stops once `enough` are possible."""
        found: list[Point] = []
        while len(found) < (most or STARTS) and sum(point.is_possible for point in found) < enough:
            found.append(self.solve(self.family.start(random)))
        return sorted(found, key=lambda point: point.squares)


class Point:
    """A problem's residuals at one point. Those of the data come first, and the pins last."""

    def __init__(self, problem: Problem, theta: Floats) -> None:
        self.problem, self.theta = problem, theta
        self.moments = moments = Moments(problem.family, theta)
        at, strict = problem.family.layout, []
        if len(at.variances):
            nodes = at.source[at.variances]
            strict.append(moments.covariance[nodes, nodes] - theta[at.variances])
        if self._has_free_links:
            strict.append(np.minimum(self._noise_spectrum[0], 0))
        strict.append([quantity.value(moments) - value for quantity, value in problem.pins])
        self.of_data = problem.observed.residuals(moments) if problem.observed else np.zeros(0)
        self.residuals = np.concatenate([self.of_data, _STRICTNESS * np.concatenate(strict)])
        squares = float(self.residuals @ self.residuals)
        self.squares = squares if squares < math.inf else math.inf

    @property
    def is_possible(self) -> bool:
        return self.squares < EXACT

    def jacobian(self) -> Floats:
        moments, problem, at = self.moments, self.problem, self.problem.family.layout
        size = len(self.theta)
        rows = [problem.observed.slopes(moments) if problem.observed else np.zeros((0, size))]
        if len(at.variances):
            u, v = moments.sides(np.eye(len(moments.total))[at.source[at.variances]])
            slopes = 2 * u * v
            slopes[np.arange(len(slopes)), at.variances] = -1
            rows.append(_STRICTNESS * slopes)
        if self._has_free_links:
            values, vectors = self._noise_spectrum
            axes = np.zeros((len(values), len(moments.total)))
            axes[:, at.linked] = (vectors * (values < 0)).T
            slopes = 2 * axes[:, at.source] * axes[:, at.target] * at.share
            slopes[:, at.edges] = 0
            rows.append(_STRICTNESS * slopes)
        jacobian = moments.by_parameter(np.concatenate(rows))
        pinned = [_STRICTNESS * quantity.slopes(moments) for quantity, _ in problem.pins]
        return np.concatenate([jacobian, pinned]) if pinned else jacobian

    @property
    def _has_free_links(self) -> bool:
        """Raw numbers without data give each <-> a hidden parent, so any value is possible."""
        family = self.problem.family
        return bool(len(family.layout.links)) and family.scaling != "raw"

    @cached_property
    def _noise_spectrum(self) -> tuple[Floats, Floats]:
        linked = self.problem.family.layout.linked
        values, vectors = np.linalg.eigh(np.nan_to_num(self.moments.noise[linked][:, linked]))
        # A bias can have a pole just beyond a singular matrix, nearer than the solver's tolerance.
        return values - (0 if self.problem.observed else _MARGIN), vectors


class End(NamedTuple):
    """The furthest `value` found, which may be infinite, and the last model on the way to it."""

    value: float
    theta: Floats


@dataclass(frozen=True, eq=False)
class Extremes:
    """The search for the ends of a `quantity`.

    With an `allowance`, a model need only come near the data: it gives the sum of squares that
    sampling error can explain at a point.
    """

    problem: Problem
    quantity: Quantity
    precision: float = PRECISION
    first_step: float = 0.03
    horizon: float = HORIZON
    allowance: Callable[[Point], float] | None = None

    def at(self, theta: Floats) -> End:
        return End(self.quantity.value(Point(self.problem, theta).moments), theta)

    def extreme(self, start: End, way: int, random: np.random.Generator) -> End:
        """The greatest value if `way` is 1, and the least if it is −1."""
        end, family, short = self.walk(start, way), self.problem.family, 0
        for distance in np.geomspace(0.001, 9, STARTS):
            end, fell_short = self._probe(end, way, distance, family.start(random), 0.03)
            short += fell_short
        # Starts that fall short of the end show that there are many local optima. Then the best
        # model is shaken, again and again, until that has long stopped helping.
        tries = _PATIENCE * STARTS if short and self.problem.observed is None else 0
        while (tries := tries - 1) >= 0:
            is_redrawn = random.random(len(end.theta)) < random.choice([0.15, 0.4, 1])
            shaken = np.where(is_redrawn, family.start(random), end.theta)
            further, _ = self._probe(end, way, random.choice([0.01, 0.3]), shaken, 0.01)
            if way * (further.value - end.value) > 1e-3:
                tries = _PATIENCE * STARTS
            end = further
        return end

    def _probe(
        self, end: End, way: int, distance: float, start: Floats, stall: float
    ) -> tuple[End, bool]:
        """The end after one try at a value beyond it, and whether the try fell short even of it."""
        if math.isinf(end.value):
            return end, False
        point = self.problem.pinned(self.quantity, end.value + way * distance).solve(start, stall)
        gain = way * (self.quantity.value(point.moments) - end.value)
        if self._excess(point) > 0 and gain > self.precision:
            point = self.problem.pinned(self.quantity, end.value + way * gain).solve(
                point.theta, stall
            )
            if self._excess(point) > 0 and self.problem.observed is None:
                point = self.problem.solve(point.theta, stall)
        found = self.at(point.theta)
        if self._excess(point) <= 0 and way * (found.value - end.value) > 10 * self.precision:
            return self.walk(found, way), True
        return end, gain < -0.01

    def walk(self, start: End, way: int) -> End:
        """From a possible model, as far as its neighbours lead."""
        end, asked, step, is_aimed = start, start.value, self.first_step, False
        for _ in range(_MOST_SOLVES):
            point = self.problem.pinned(self.quantity, asked + way * step).solve(end.theta)
            excess = self._excess(point)
            if excess <= 0:
                end, asked = (
                    End(self.quantity.value(point.moments), point.theta),
                    asked + way * step,
                )
                if abs(end.value - start.value) > self.horizon:
                    break
                step, is_aimed = 2 * self.precision if is_aimed else 3 * step, False
            elif step <= 2 * self.precision:
                # The failed step has pressed the model into the very corner where the end lies.
                corner = self.problem.solve(point.theta)
                value = self.quantity.value(corner.moments)
                is_further = corner.is_possible and way * (value - end.value) > 0
                return End(value, corner.theta) if is_further and not self.allowance else end
            else:
                # Newton's method on the root of the sum of squares. The last residual is its slope.
                pull = -way * _STRICTNESS * point.residuals[-1]
                back = excess * math.sqrt(point.squares) / pull if pull > 0 else math.inf
                aimed = step - back - self.precision / 2
                is_aimed = -self.precision < aimed
                step = max(aimed if is_aimed else step / 4, self.precision)
        return End(way * math.inf, end.theta)

    def _excess(self, point: Point) -> float:
        """How far the point is from acceptable, in the root of the sum of squares."""
        if self.allowance is None:
            return math.sqrt(point.squares) - math.sqrt(EXACT)
        misfit = point.squares - point.residuals[-1] ** 2
        return math.sqrt(max(misfit, 0)) - math.sqrt(self.allowance(point))
