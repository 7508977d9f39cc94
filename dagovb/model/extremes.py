"""The least and the greatest value of a quantity, over the models of a family that are possible.

To ask whether the quantity can have the value t, add the residual (quantity − t) to the problem,
and minimise. Let d(t) be the length of the residuals that remain. It is 0 within the range of the
quantity, and grows beyond it. So an end of the range is the last root of d, as the end of a
profile-likelihood interval is the root of a profiled deviance.

`Extremes.walk` finds that root by continuation: it moves t outward in growing steps, starting each
fit from the last, and steps back by Newton's method when a fit fails. That is a local search, and
the possible models may come in several pieces. So `Extremes.extreme` adds fresh starts beyond it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dagovb.model.moments import Moments
from dagovb.model.problem import STRICTNESS, Point, Problem, Quantity
from dagovb.model.solver import EXACT, Floats

RESTARTS = 12
"""How many fresh starts are tried beyond each end."""
HORIZON = 10.0
"""A walk that goes this many standard deviations is taken to have no end."""
PRECISION = 1e-6
_MOST_SOLVES = 200
_LARGE_WEIGHT, _HUGE_WEIGHT = 2.0, 5.0  # standard deviations
_PERTURBATIONS_PER_RESTART = 5


class End(NamedTuple):
    """The furthest `value` found, which may be infinite, and the last model on the way to it."""

    value: float
    theta: Floats


@dataclass(frozen=True, eq=False)
class Extremes:
    """The search for the ends of a `quantity`. Each `way` is 1 for the greatest, −1 for the least.

    With an `allowance`, a model need only come near the data: it gives the sum of squares that
    sampling error can explain at a point. Once the problem's work is used up, the search gives the
    furthest value so far, which is no end.
    """

    problem: Problem
    quantity: Quantity
    precision: float = PRECISION
    first_step: float = 0.03
    horizon: float = HORIZON
    allowance: Callable[[Point], float] | None = None

    def at(self, theta: Floats) -> End:
        return End(self.quantity.value(Moments(self.problem.family, theta)), theta)

    def both_ways(
        self, starts: tuple[End, End], random: np.random.Generator | None = None
    ) -> tuple[End, End]:
        """The two ends, from a model near each. Without `random` there are no fresh starts."""

        def reach(start: End, way: int) -> End:
            if math.isinf(start.value):
                return start
            return self.extreme(start, way, random) if random else self.walk(start, way)

        return reach(starts[0], -1), reach(starts[1], 1)

    def extreme(self, start: End, way: int, random: np.random.Generator) -> End:
        """The furthest value that a walk from `start`, or from any fresh start, reaches."""
        start = start._replace(theta=self.problem.padded(start.theta))
        end, has_local_optima = self.walk(start, way), False
        if self.problem.observed is not None:
            end = self._other_roots(end, way)
        for distance in np.geomspace(0.001, 9, RESTARTS):
            fresh = self.problem.family.start(random)
            end, ended_elsewhere = self._restart(end, way, distance, fresh, stall=0.03)
            has_local_optima |= ended_elsewhere
        if self.problem.observed is None:
            is_doubtful = has_local_optima
        else:  # with large weights, few starts lead to any other piece
            is_large = self._are_beyond(_LARGE_WEIGHT, end.theta)
            is_doubtful = math.isfinite(end.value) and bool(is_large.any())
        return self._perturbed(end, way, random) if is_doubtful else end

    def walk(self, start: End, way: int) -> End:
        """From a possible model, as far as its neighbours lead."""
        end, reached, step = start, start.value, self.first_step
        is_newton_step = False
        for _ in range(_MOST_SOLVES):
            if self.problem.work.is_used_up:
                return end
            wanted = reached + way * step
            point = self._nearest_with(wanted, end.theta)
            excess = self._excess(point)
            if excess <= 0:
                found = self._end_at(point)
                is_stuck = abs(found.value - end.value) < self.precision / 100
                if is_stuck and way * (wanted - found.value) > step + self.first_step:
                    return end  # the model fits, but a stated sign keeps the quantity where it is
                end, reached = found, wanted
                if abs(end.value - start.value) > self.horizon:
                    break
                # Newton's method aims just short of the root, so one tiny step should now fail.
                step = 2 * self.precision if is_newton_step else 3 * step
                is_newton_step = False
            elif further := self._near_unfinished(point, end, way):
                end, reached, is_newton_step = further, further.value, False
                if abs(end.value - start.value) > self.horizon:
                    break
            elif step <= 2 * self.precision:
                return self._on_boundary(end, way, point)
            else:
                to_root = step - _overshoot(point, excess, way) - self.precision / 2
                is_newton_step = to_root > -self.precision  # or else it lies behind a known model
                step = max(to_root if is_newton_step else step / 4, self.precision)
        return End(way * math.inf, end.theta)

    def _near_unfinished(self, failed: Point, end: End, way: int) -> End | None:
        """If a fit failed only for want of steps, a model beyond the `end` near where it stopped.

        Fits take ever more steps as some weights grow without limit. If those have a pole, they
        come back from infinity on its far side, with the other sign. So that model is tried too.
        """
        if not failed.is_unfinished or self.problem.observed is None:
            return None
        is_huge = self._are_beyond(_HUGE_WEIGHT, failed.theta)
        mirrored = [np.where(is_huge, -failed.theta, failed.theta)] if is_huge.any() else []
        points = map(self.problem.solve, [failed.theta, *mirrored])
        models = [self._end_at(point) for point in points if point.is_possible]
        best = max(models, key=lambda model: way * model.value, default=end)
        return best if way * (best.value - end.value) > self.precision else None

    def _are_beyond(self, size: float, theta: Floats) -> NDArray[np.bool_]:
        """Which parameters are weights above this size. Data put them in standard deviations."""
        return np.asarray(self.problem.family.layout.is_weight & (abs(theta) > size))

    def _on_boundary(self, end: End, way: int, beyond: Point) -> End:
        """The exact end, from a fit just `beyond` it, in which the right constraints are active."""
        if self.allowance:
            return end
        point = self.problem.solve(beyond.theta)
        found = self._end_at(point)
        return found if point.is_possible and way * (found.value - end.value) > 0 else end

    def _restart(
        self, end: End, way: int, distance: float, start: Floats, stall: float
    ) -> tuple[End, bool]:
        """The end after one try at a value beyond it, and whether the try found another optimum."""
        if math.isinf(end.value) or self.problem.work.is_used_up:
            return end, False
        point = self._nearest_with(end.value + way * distance, start, stall)
        gain = way * (self.quantity.value(point.moments) - end.value)
        if self._excess(point) > 0 and gain > self.precision:
            # That value was too far, but the fit stopped beyond the end. Try where it stopped.
            point = self._nearest_with(end.value + way * gain, point.theta, stall)
            if self._excess(point) > 0 and self.problem.observed is None:
                point = self.problem.solve(point.theta, stall)
        found = self._end_at(point)
        if self._excess(point) <= 0 and way * (found.value - end.value) > 10 * self.precision:
            return self.walk(found, way), True
        return end, gain < -0.01

    def _other_roots(self, end: End, way: int) -> End:
        """The end after fits from fresh starts that ask for no value of the quantity.

        The covariances are polynomials in the parameters, so the models that reproduce them can
        come in separate pieces, as for the two signs of an edge or the two roots of a variance. A
        piece may hold few values, and a fit that asks for any other would miss it.
        """
        if math.isinf(end.value):
            return end
        for root in map(self._end_at, self.problem.roots):
            if (distance := way * (root.value - end.value)) > 10 * self.precision:
                end = self._restart(end, way, distance, root.theta, stall=0.01)[0]
        return end

    def _perturbed(self, end: End, way: int, random: np.random.Generator) -> End:
        """Iterated local search: redraw some of the best model, until that has long not helped."""
        failures = 0
        while failures < _PERTURBATIONS_PER_RESTART * RESTARTS:
            is_redrawn = random.random(len(end.theta)) < random.choice([0.15, 0.4, 1])
            start = np.where(is_redrawn, self.problem.family.start(random), end.theta)
            further, _ = self._restart(end, way, random.choice([0.01, 0.3]), start, stall=0.01)
            failures = 0 if way * (further.value - end.value) > 1e-3 else failures + 1
            end = further
        return end

    def _nearest_with(self, value: float, start: Floats, stall: float = 1e-3) -> Point:
        return self.problem.pinned(self.quantity, value).solve(start, stall)

    def _end_at(self, point: Point) -> End:
        return End(self.quantity.value(point.moments), point.theta)

    def _excess(self, point: Point) -> float:
        """How far the point is from acceptable, in the root of the sum of squares."""
        if self.allowance is None:
            return math.sqrt(point.squares) - math.sqrt(EXACT)
        misfit = point.squares - point.residuals[-1] ** 2
        return math.sqrt(max(misfit, 0)) - math.sqrt(self.allowance(point))


def _overshoot(point: Point, excess: float, way: int) -> float:
    """Newton's estimate of how far beyond the end a failed value t lies: excess / d′(t).

    Of the residuals, only the last holds t: it is r = STRICTNESS × (quantity − t). The point
    minimises d², so by the envelope theorem d′(t) = −STRICTNESS × r / d.
    """
    slope_times_d = -way * STRICTNESS * float(point.residuals[-1])
    return excess * math.sqrt(point.squares) / slope_times_d if slope_times_d > 0 else math.inf
