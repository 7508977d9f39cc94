"""What becomes of the bounds if one statement of the DAG is dropped, or one size is varied."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np
from tqdm import tqdm

from dagovb.data.structural.model_fit import ModelFit
from dagovb.data.structural.path_model import PathModel
from dagovb.errors import DagovbError
from dagovb.graph.weight import Weight
from dagovb.model.extremes import End, Extremes
from dagovb.model.family import LEAST_NOISE, Parameter
from dagovb.model.problem import Point, Problem, Quantity, SizeOf
from dagovb.reasoning.latent_ends import latent_ends

_COARSE, _FINE = 1e-3, 1e-5  # standard deviations
_MOST_ARROWS, _MOST_REPAIRS = 5, 16
_GRID = 25
_SIDES: dict[int, Literal["lower", "upper"]] = {-1: "lower", 1: "upper"}
_LONGEST_AXIS = 2.0


class Assumption(NamedTuple):
    """One statement of the DAG, and the bounds on the effect without it, `lower` and `upper`.

    It is a missing arrow, a stated limit, or that a node's noise has no negative variance. `edge`
    is (from, "→" or "↔", to), or one name for a reliability or a noise. A limit is the `value` that
    the search or the fit stopped at, with the `stated` weight around it. `end` is the bound that it
    holds.
    """

    kind: Literal["missing arrow", "limit", "noise"]
    edge: tuple[str, ...]
    lower: float
    upper: float
    end: Literal["lower", "upper"] | None = None
    stated: str | float | None = None
    value: float | None = None
    p_value: float | None = None


class Profile(NamedTuple):
    """The bounds at each of some `sizes` of one edge. `stated` is its range in the DAG."""

    edge: tuple[str, ...]
    is_standardised: bool
    stated: tuple[float, float]
    sizes: list[float]
    lower: list[float]
    upper: list[float]
    tipping_point: float | None
    is_odds: bool = False


@dataclass(frozen=True, eq=False)
class WhatIf:
    """`ends` are those of the `effect` in standard deviations, and `unit` turns them into data."""

    model: PathModel
    fit: ModelFit
    effect: Quantity
    ends: tuple[End, End]
    unit: float

    def binding_limits(self, *, with_ends: bool) -> Iterator[Assumption]:
        """The stated limits without which an end would move out.

        How far it would move takes a whole search, so that is found only `with_ends`.
        """
        widened = cache(partial(self._widened, known=self.ends))  # a range can hold both ends
        for end, (way, side) in zip(self.ends, _SIDES.items(), strict=True):
            for parameter, value in self._at_limits(end) if math.isfinite(end.value) else ():
                if parameter.kind == "noise":
                    if not self.is_point:
                        yield self._assumption("noise", parameter, self.ends)._replace(end=side)
                elif self._moves_without(parameter, end, way):
                    ends = widened(parameter.unlimited()) if with_ends else self.ends
                    yield self._limit(parameter, value, ends)._replace(end=side)

    def _moves_without(self, limited: Parameter, end: End, way: int) -> bool:
        search = self._search_with(limited.unlimited(), _COARSE / 10)
        search = replace(search, first_step=3 * _COARSE, horizon=2 * _COARSE)
        return way * (search.walk(end, way).value - end.value) > 2 * _COARSE

    def missing_arrows(self) -> list[Assumption]:
        """The arrows that matter most, each with the bounds that a whole search gives with it."""
        return [
            self._assumption("missing arrow", arrow, self._widened(arrow, ends))
            for arrow, ends in self._widest_arrows.items()
        ]

    def arrows_in_force(self) -> list[Assumption]:
        """The same arrows, with only the rough bounds that they were picked by."""
        return [self._assumption("missing arrow", *found) for found in self._widest_arrows.items()]

    @cached_property
    def _widest_arrows(self) -> dict[Parameter, tuple[End, End]]:
        """Of those into either end or out of a latent node, the ones that a coarse walk picks."""
        family, question = self.fit.family, self.model.study.question
        x, y, graph = question.treatment, question.outcome, family.dag.structure
        arrows = [
            p for p in self._missing() if p.ends[1] in (x, y) or p.ends[0] in family.dag.latent
        ]
        common_causes = graph.parents[x].keys() & graph.parents[y].keys()
        if common_causes.isdisjoint(family.dag.latent | graph.hidden.keys()):
            arrows.append(Parameter("link", (min(x, y), max(x, y)), -math.inf, math.inf, True))
        gains, reached = {}, {}
        for arrow in tqdm(arrows, unit="arrow", delay=2, leave=False, disable=None):
            search = self._search_with(arrow, _COARSE)
            reached[arrow] = search.both_ways(self.ends)
            ends = zip(reached[arrow], self.ends, strict=True)
            moves = [abs(new.value - old.value) for new, old in ends if math.isfinite(old.value)]
            if max(moves, default=0) > 2 * _COARSE:
                gains[arrow] = sum(min(move, 100) for move in moves)
        widest = sorted(gains, key=lambda arrow: -round(gains[arrow], 2))[:_MOST_ARROWS]
        return {arrow: reached[arrow] for arrow in widest}

    def active_constraints(self, *, with_exact: bool) -> Iterator[Assumption]:
        """The stated limits without which the data would be fitted better, each with that refit.

        No sample matches an exact size, so `with_exact` is for when the test has rejected.
        """
        if self.fit.is_exact:
            return
        for parameter, value in self._at_limits(End(0, self.fit.point.theta)):
            if parameter.low == parameter.high and not with_exact:
                continue
            refit = (
                self.fit.relaxed(parameter.unlimited()) if parameter.kind != "noise" else self.fit
            )
            if (self.fit.discrepancy - refit.discrepancy) * self.fit.covariances.n > 0.01:
                limit = self._limit(parameter, value, refit.ends(self.effect))
                yield limit._replace(p_value=self._p_value(parameter.unlimited(), refit))

    def repairs(self) -> list[Assumption]:
        """The missing arrows that would improve the fit most, each with its refit."""
        fit, arrows = self.fit, self._missing()
        if not arrows:
            return []
        # A score test for every arrow at once picks the few that are worth fitting.
        family = replace(fit.family, parameters=(*fit.family.parameters, *arrows))
        theta = np.append(fit.point.theta, np.zeros(len(arrows)))
        point = Point(Problem(family, fit.actual), theta)
        jacobian, inside = (
            point.jacobian(),
            (family.low < point.theta) & (point.theta < family.high),
        )
        old, new = (
            jacobian[:, : -len(arrows)][:, inside[: -len(arrows)]],
            jacobian[:, -len(arrows) :],
        )
        new = new - old @ np.linalg.lstsq(old, new, 1e-8)[0]
        scores = (point.residuals @ new) ** 2 / ((new**2).sum(axis=0) + 1e-9)
        best = np.argsort(-scores.round(9), kind="stable")[:_MOST_REPAIRS]
        refits = {
            arrows[place]: fit.relaxed(arrows[place]) for place in best if scores[place] > 1e-9
        }
        return [
            self._assumption("missing arrow", arrow, refit.ends(self.effect))._replace(
                p_value=self._p_value(arrow, refit)
            )
            for arrow, refit in sorted(
                refits.items(), key=lambda item: round(item[1].discrepancy, 7)
            )
        ]

    @property
    def is_point(self) -> bool:
        return self.ends[1].value - self.ends[0].value < 1e-4

    def profile(self, edge: object, *, with_grid: bool) -> Profile:
        """One size is let go, its sign aside, while everything else that is stated holds."""
        stated, random = self._parameter(edge), np.random.default_rng(0)
        sign = Weight.between(stated.low, stated.high).sign_only
        loose = stated.unlimited()
        if stated.kind != "reliability":
            loose = loose._replace(low=sign.low, high=sign.high)
        fit = ModelFit.of(self.fit.family.with_parameter(loose), self.fit.covariances)
        size = SizeOf(fit.family.parameters.index(loose))
        least, most = (end.value for end in fit.ends(size))
        at_zero, tipping = fit.problem.pinned(self.effect, 0.0), None
        if (zero := at_zero.fits(random)[0]).is_possible:
            search = Extremes(at_zero, size)
            start = search.at(zero.theta)
            zeros = [end.value for end in search.both_ways((start, start), random)]
            turns = [z for z in zeros if least + _COARSE < z < most - _COARSE]
            weakest = min(max(float(stated.kind == "reliability"), zeros[0]), zeros[1])
            tipping = min(
                turns or [weakest],
                key=lambda z: (max(stated.low - z, z - stated.high, 0), abs(z - weakest)),
            )
        sizes, lower, upper, theta = [], [], [], fit.point.theta
        # An open side is shown to a little beyond all that matters.
        shown = [v for v in (stated.low, stated.high, tipping, theta[size.place]) if v is not None]
        edge_of_axis = min(1.5 * max(abs(v) for v in shown if math.isfinite(v)), _LONGEST_AXIS) or 1
        left, right = (
            v if math.isfinite(v) else math.copysign(edge_of_axis, v) for v in (least, most)
        )
        grid = np.linspace(left + _COARSE, right - _COARSE, _GRID * with_grid).tolist()
        for value in sorted({*grid, *(v for v in shown[:-1] if with_grid and left <= v <= right)}):
            family = fit.family.with_parameter(loose._replace(low=value, high=value))
            problem = replace(fit.problem, family=family)
            point = problem.solve(theta)
            if (point := point if point.is_possible else problem.fits(random)[0]).is_possible:
                theta, ends = point.theta, replace(fit, point=point).ends(self.effect)
                sizes.append(self.model.stated(stated, value))
                lower.append(ends[0].value * self.unit)
                upper.append(ends[1].value * self.unit)
        limits = self.model.stated(stated, stated.low), self.model.stated(stated, stated.high)
        tipping = None if tipping is None else self.model.stated(stated, tipping)
        return Profile(_edge(stated), stated.standardised, limits, sizes, lower, upper, tipping)

    def _p_value(self, parameter: Parameter, refit: ModelFit) -> float:
        """That of the DAG with this parameter, whose fit is `refit`."""
        tested = self.model.tested.fit.relaxed(parameter) if self.model.excused else refit
        return tested.test.p_value

    def _parameter(self, edge: object) -> Parameter:
        family = self.fit.family
        by_name = {p.key: p for p in family.parameters}
        if isinstance(edge, str):
            if self.model.study.stated.known([edge])[0] not in self.model.covariances.names:
                raise DagovbError(f"{edge!r} has no column of its own, so it has no reliability.")
            exact = Parameter("reliability", (edge, edge), 1.0, 1.0)
            return by_name.get(exact.key, exact)
        if not isinstance(edge, tuple | list) or len(edge) != 2:
            raise DagovbError(
                'Name an edge as a pair, such as ("u", "y"), or one node by its name.'
            )
        a, b = edge
        self.model.study.stated.known(edge)
        keys = ("edge", (a, b)), ("link", (a, b)), ("link", (b, a))
        if joining := [by_name[key] for key in keys if key in by_name]:
            # Of an arrow and a link, take the one with a size. The effect's own arrow has none.
            is_effect = (a, b) == (family.dag.treatment, family.dag.outcome)
            return max(reversed(joining) if is_effect else joining, key=lambda p: p.stated.has_size)
        raise DagovbError(
            f"The DAG has no edge {a} → {b} between single columns or latent nodes. Add it first."
        )

    def _at_limits(self, end: End) -> Iterator[tuple[Parameter, float]]:
        for parameter, value in zip(self.fit.family.parameters, end.theta.tolist(), strict=True):
            is_stated = parameter.kind not in ("noise", "variance") or parameter.low == LEAST_NOISE
            for limit in {parameter.low, parameter.high} if is_stated else ():
                if abs(value - limit) < 1e-5 and parameter.kind != "variance":
                    yield parameter, limit

    def _missing(self) -> list[Parameter]:
        """Every arrow that could be added without a cycle, into a measured node or an end."""
        family = self.fit.family
        graph = family.dag.structure
        above = {node: graph.ancestors([node]) for node in family.nodes}
        closed = family.dag.latent.difference(latent_ends(family.dag))
        return [
            Parameter("edge", (a, b), -math.inf, math.inf, True)
            for a, b in permutations(family.nodes, 2)
            if a not in graph.parents[b] and b not in above[a] and b not in closed
        ]

    def _search_with(self, parameter: Parameter, precision: float) -> Extremes:
        problem = replace(self.fit.problem, family=self.fit.family.with_parameter(parameter))
        return Extremes(problem, self.effect, precision, 2 * _COARSE)

    def _widened(self, parameter: Parameter, known: tuple[End, End]) -> tuple[End, End]:
        """The bounds with this parameter, by a whole search beyond the `known` ones."""
        return self._search_with(parameter, _FINE).both_ways(known, np.random.default_rng(0))

    def _limit(self, parameter: Parameter, value: float, ends: tuple[End, End]) -> Assumption:
        low, high, at = (self.model.stated(parameter, v) for v in (*parameter[2:4], value))
        is_standardised = parameter.standardised and parameter.kind != "reliability"
        stated = Weight.between(float(f"{low:.12g}"), float(f"{high:.12g}"), is_standardised).stated
        return self._assumption("limit", parameter, ends)._replace(stated=stated, value=at)

    def _assumption(
        self,
        kind: Literal["missing arrow", "limit", "noise"],
        parameter: Parameter,
        ends: tuple[End, End],
    ) -> Assumption:
        return Assumption(
            kind, _edge(parameter), ends[0].value * self.unit, ends[1].value * self.unit
        )


def _edge(parameter: Parameter) -> tuple[str, ...]:
    a, b = parameter.ends
    return (a,) if a == b else (a, "→" if parameter.kind == "edge" else "↔", b)
