"""The least and the greatest bias over all the models that obey the stated sizes, without data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from tqdm import tqdm

from dagovb.bias.numerator import counterexample
from dagovb.bias.path_systems import OutOfSteps
from dagovb.bias.sized_bias import BiasOf, sized_model
from dagovb.bias.sized_direction import SizedDirection
from dagovb.graph.dag import DAG
from dagovb.model.extremes import HORIZON, PRECISION, End, Extremes
from dagovb.model.family import Parameter
from dagovb.model.work import Work

_SHORT_WORK, _LEAST_FOR_AN_END = 5_000, 750
_STEPS, _WORK_OF_STEPS = 50_000, 150
_MARGINS = 0.1, 0.01, 0.0005  # a wide one is the quickest to settle
_MOST_WALKS = 4


class Reached(NamedTuple):
    """The least and the greatest bias that a search met. They are the range if it `is_complete`."""

    ends: tuple[float, float]
    found: Sequence[End] = ()
    is_complete: bool = True


@dataclass(frozen=True, eq=False)
class BiasRange:
    """The search starts from every model that is `known`. A fully numeric DAG has its `value`.

    `sign` is the verdict from signs. Nothing is searched until it is asked for.
    """

    dag: DAG
    sign: str
    known: SizedDirection | None = None
    value: float = math.nan

    @classmethod
    def of(cls, known: SizedDirection, sign: str) -> "BiasRange":
        return cls(known.problem.family.dag, sign, known)

    @property
    def ends(self) -> tuple[float, float]:
        return self._whole.ends

    @cached_property
    def short(self) -> Reached:
        return self._reached(Work(_SHORT_WORK))

    @property
    def without_waiting(self) -> Reached:
        """The whole search if it has been asked for, and otherwise a short one."""
        return self._whole if "_whole" in vars(self) else self.short

    @cached_property
    def search(self) -> Extremes | None:
        if self.known is None:
            return None
        bias, starts = self.known.bias, self.known.points
        # Steps are measured against the biases at the starts, so that tiny ones are found too.
        sd_ratio = self.known.sd_ratio(starts[0])
        largest = max(abs(bias.value(point.moments)) for point in starts)
        bias = replace(bias, unit=min(max(largest, 1e-6 * sd_ratio), sd_ratio))
        horizon = math.inf if _is_closed(self.known) else HORIZON * sd_ratio / bias.unit
        return Extremes(self.known.problem, bias, horizon=horizon)

    @property
    def is_standardised(self) -> bool:
        return any(weight.standardised for weight in self.dag.sizes)

    @cached_property
    def models(self) -> tuple[DAG | None, DAG | None]:
        return self.models_at(self._whole)

    def models_at(self, reached: Reached) -> tuple[DAG | None, DAG | None]:
        if self.search is None:
            return self.dag, self.dag
        family = self.search.problem.family
        low, high = (
            sized_model(family, e.theta) if math.isfinite(e.value) else None for e in reached.found
        )
        return low, high

    def decisive(self, reached: Reached) -> Parameter | None:
        """The size that moves the bias most, on average, as it goes from one end to the other."""
        if self.known is None:
            return None
        family, at = self.known.problem.family, self.known.problem.family.layout
        slopes = np.zeros(len(family.parameters))
        for point in self.known.points:
            slope = self.known.bias.slopes(point.moments)
            if len(at.variances):  # the noises move too, to keep every variance at 1
                held = point.jacobian()[: len(at.variances)]
                own = at.noises[at.source[at.variances]]
                slope = slope - slope[own] @ np.linalg.solve(held[:, own], held)
            slopes += abs(slope)
        travelled = abs(reached.found[1].theta - reached.found[0].theta)
        moves = slopes * np.minimum(family.high - family.low, 1 + travelled)
        moves[at.noises] = moves[at.variances] = 0
        return family.parameters[int(moves.argmax())] if moves.max() > 0 else None

    @cached_property
    def _whole(self) -> Reached:
        if "short" in vars(self) and self.short.is_complete:
            return self.short
        form = "Searching for the range: {n:,.0f} steps [{elapsed}]"  # there is no known total
        with tqdm(bar_format=form, delay=1, leave=False, disable=None) as bar:
            return self._reached(Work(report=bar.update))

    def _reached(self, work: Work) -> Reached:
        if self.known is None or self.search is None:
            return Reached((self.value, self.value))
        search = replace(self.search, problem=replace(self.search.problem, work=work))
        bias, direction = cast("BiasOf", search.quantity), self.known.direction
        starts = sorted((search.at(p.theta) for p in self.known.points), key=lambda end: end.value)
        if direction == "0":
            return Reached((0.0, 0.0), starts[:1] * 2)
        found, is_complete, random = [], True, np.random.default_rng(0)
        for start, way in (starts[0], -1), (starts[-1], 1):
            work.left = max(work.left, _LEAST_FOR_AN_END)  # the first may have used it all
            found.append(_challenged(search, bias, search.extreme(start, way, random), way))
            is_complete &= math.isinf(found[-1].value) or not work.is_used_up
        low, high = (0.0 if abs(e.value) < 5 * PRECISION else e.value * bias.unit for e in found)
        if not _is_closed(self.known):  # a search can only come near a limit that the signs prove
            low = 0.0 if self.sign == "+" and found[0].value < 1e-3 else low
            high = 0.0 if self.sign == "-" and found[1].value > -1e-3 else high
        low = max(low, 0.0) if direction == "+" else low
        high = min(high, 0.0) if direction == "-" else high
        return Reached((low, high), found, is_complete)


def _is_closed(known: SizedDirection) -> bool:
    """Whether every parameter has two finite limits, so that the bias has too."""
    family = known.problem.family
    return family.scaling == "raw" and bool(np.isfinite(family.high - family.low).all())


def _challenged(search: Extremes, bias: BiasOf, end: End, way: int) -> End:
    """The end after a walk from each model beyond it that branching finds."""
    for margin in _MARGINS:
        for _ in range(_MOST_WALKS):
            if (found := _beyond(search, bias, end, way, margin)) is None:
                break
            end = search.walk(found, way)
    return end


def _beyond(search: Extremes, bias: BiasOf, end: End, way: int, margin: float) -> End | None:
    if math.isinf(end.value) or search.problem.work.is_used_up:
        return None
    search.problem.work.spend(_WORK_OF_STEPS)
    wanted = (end.value + way * margin * max(1, abs(end.value))) * bias.unit
    try:
        start = counterexample(search.problem.family, bias, way, float(f"{wanted:.5g}"), _STEPS)
    except OutOfSteps:
        return None
    if start is None or not (point := search.problem.solve(start)).is_possible:
        return None
    found = search.at(point.theta)
    return found if way * (found.value - end.value) > 0 else None
