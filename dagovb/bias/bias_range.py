"""The least and the greatest bias over all the models that obey the stated sizes, without data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagovb.bias.numerator import counterexample
from dagovb.bias.path_systems import OutOfSteps
from dagovb.bias.sized_bias import BiasOf, sized_model
from dagovb.bias.sized_direction import SizedDirection
from dagovb.graph.dag import DAG
from dagovb.model.extremes import HORIZON, PRECISION, End, Extremes
from dagovb.model.family import Parameter
from dagovb.model.problem import Point

_STEPS = 50_000
_MARGINS = 0.1, 0.01, 0.0005  # a wide one is the quickest to settle
_MOST_WALKS = 4


@dataclass(frozen=True, eq=False)
class BiasRange:
    """The two `ends`, and the search that found them. A fully numeric DAG needs none."""

    dag: DAG
    ends: tuple[float, float]
    search: Extremes | None = None
    found: Sequence[End] = ()
    starts: Sequence[Point] = ()

    @classmethod
    def of(cls, known: SizedDirection, sign: str) -> "BiasRange":
        """It starts from every model that is `known`. `sign` is the verdict from signs."""
        problem, bias, starts = known.problem, known.bias, known.points
        family, dag, random = problem.family, problem.family.dag, np.random.default_rng(0)
        # Steps are measured against the biases at the starts, so that tiny ones are found too.
        variances, effect = starts[0].moments.covariance.diagonal(), bias.effect
        sd_ratio = math.sqrt(variances[effect.y] / variances[effect.x])
        largest = max(abs(bias.value(point.moments)) for point in starts)
        bias = replace(bias, unit=min(max(largest, 1e-6 * sd_ratio), sd_ratio))
        is_closed = family.scaling == "raw" and np.isfinite(family.high - family.low).all()
        horizon = math.inf if is_closed else HORIZON * sd_ratio / bias.unit
        search = Extremes(problem, bias, horizon=horizon)
        found = sorted((search.at(point.theta) for point in starts), key=lambda end: end.value)
        if known.direction == "0":
            return cls(dag, (0.0, 0.0), search, found[:1] * 2)
        found = [
            _challenged(search, bias, search.extreme(start, way, random), way)
            for start, way in [(found[0], -1), (found[-1], 1)]
        ]
        low, high = (0.0 if abs(e.value) < 5 * PRECISION else e.value * bias.unit for e in found)
        # A search can only come near a limit that the sign rule proves.
        low = 0.0 if sign == "+" and found[0].value < 1e-3 and not is_closed else low
        high = 0.0 if sign == "-" and found[1].value > -1e-3 and not is_closed else high
        low = max(low, 0.0) if known.direction == "+" else low
        high = min(high, 0.0) if known.direction == "-" else high
        return cls(dag, (low, high), search, found, starts)

    @property
    def is_standardised(self) -> bool:
        return any(weight.standardised for weight in self.dag.sizes)

    @cached_property
    def models(self) -> tuple[DAG | None, DAG | None]:
        if self.search is None:
            return self.dag, self.dag
        family = self.search.problem.family
        low, high = (
            sized_model(family, e.theta) if math.isfinite(e.value) else None for e in self.found
        )
        return low, high

    @cached_property
    def decisive(self) -> Parameter | None:
        """The size that moves the bias most, on average, as it goes from one end to the other."""
        if self.search is None:
            return None
        family, at = self.search.problem.family, self.search.problem.family.layout
        slopes = np.zeros(len(family.parameters))
        for point in self.starts:
            slope = self.search.quantity.slopes(point.moments)
            if len(at.variances):  # the noises move too, to keep every variance at 1
                held, own = (
                    point.jacobian()[: len(at.variances)],
                    at.noises[at.source[at.variances]],
                )
                slope = slope - slope[own] @ np.linalg.solve(held[:, own], held)
            slopes += abs(slope)
        travelled = abs(self.found[1].theta - self.found[0].theta)
        moves = slopes * np.minimum(family.high - family.low, 1 + travelled)
        moves[at.noises] = moves[at.variances] = 0
        return family.parameters[int(moves.argmax())] if moves.max() > 0 else None


def _challenged(search: Extremes, bias: BiasOf, end: End, way: int) -> End:
    """The end after a walk from each model beyond it that branching finds."""
    for margin in _MARGINS:
        for _ in range(_MOST_WALKS):
            if (found := _beyond(search, bias, end, way, margin)) is None:
                break
            end = search.walk(found, way)
    return end


def _beyond(search: Extremes, bias: BiasOf, end: End, way: int, margin: float) -> End | None:
    if math.isinf(end.value):
        return None
    wanted = (end.value + way * margin * max(1, abs(end.value))) * bias.unit
    try:
        start = counterexample(search.problem.family, bias, way, float(f"{wanted:.5g}"), _STEPS)
    except OutOfSteps:
        return None
    if start is None or not (point := search.problem.solve(start)).is_possible:
        return None
    found = search.at(point.theta)
    return found if way * (found.value - end.value) > 0 else None
