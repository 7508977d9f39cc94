"""Rows from the structural equations, one node after another."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.structure import Structure
from dagovb.model.linear import LinearModel
from dagovb.model.solver import Floats
from dagovb.render.phrases import listing
from dagovb.simulation.parameters import stream

_BLOCK_CELLS = 1 << 18  # small enough to stay in the processor's cache
_PILOT_CELLS, _PILOT_ROWS = 20_000_000, 1_000_000
_JOBS_QUEUED = 32
_RAREST_SELECTION = 1e-4

Job = TypeVar("Job")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Intervention:
    """The nodes in `do` are set to a value for every unit.

    For a path-specific effect, only the `affected` children of the `treatment` see it change, to
    `changed(value)`.
    """

    do: Mapping[str, float] = field(default_factory=dict)
    treatment: str = ""
    affected: Collection[str] = ()
    changed: Callable[[Floats], Floats] = np.asarray


_NO_INTERVENTION = Intervention()


class Sampler:
    """Draws an ancestral set of `nodes`, in causal order, from a fully numeric DAG."""

    def __init__(self, dag: DAG, nodes: Iterable[str], graph: Structure | None = None) -> None:
        self.dag, self.model = dag, LinearModel.of(dag, nodes, graph)
        self.row_of = {node: row for row, node in enumerate(self.model.weights)}
        self.block_rows = max(1024, _BLOCK_CELLS // max(1, len(self.row_of)))
        self._selected = [self.row_of[node] for node in sorted(dag.selected)]
        self._equations = [
            (
                node,
                dag.kind(node),
                self.model.intercepts[node],
                [(self.row_of[parent], weight) for parent, weight in sorted(parents.items())],
            )
            for node, parents in self.model.weights.items()
        ]
        columns = graph.columns if graph else {}
        self._rates = {columns[v]: dag.rates(v) for v in dag.misclassified & columns.keys()}
        self._cuts = self._gaussian_cuts()
        if any(kind == "threshold" and v not in self._cuts for v, kind, _, _ in self._equations):
            self._pilot()
        if graph and self.model.reliability:
            self.model = replace(
                self.model, noise_sd={**self.model.noise_sd, **self._errors(graph)}
            )

    def population(
        self, count: int, random: np.random.Generator, change: Intervention = _NO_INTERVENTION
    ) -> Floats:
        """A row of `count` values for each node, before any selection."""
        values = random.standard_normal((len(self.row_of), count))
        scratch = np.empty(count)
        with np.errstate(all="ignore"):
            for row, (node, kind, intercept, parents) in zip(values, self._equations, strict=True):
                if node in self._rates:
                    ones, zeros = (low for low, _ in self._rates[node])
                    row[:] = random.random(count) < np.where(values[parents[0][0]], ones, 1 - zeros)
                    continue
                if kind == "logistic":
                    row[:] = random.logistic(size=count)
                elif self.model.noise_sd[node] != 1:
                    row *= self.model.noise_sd[node]
                if intercept:
                    row += intercept
                for parent, weight in parents:
                    seen = values[parent]
                    if node in change.affected and parent == self.row_of[change.treatment]:
                        seen = change.changed(seen)
                    row += np.multiply(seen, weight, out=scratch)
                if kind != "linear":
                    row[:] = row > (self._cut(node, row) if kind == "threshold" else 0)
                if node in change.do:
                    row[:] = change.do[node]
            if not math.isfinite(values.sum()):
                node = list(self.row_of)[np.argmin(np.isfinite(values.sum(axis=1)))]
                raise DagovbError(f"The values of {node!r} overflow. Use smaller coefficients.")
        return values

    def sample(
        self, count: int, random: np.random.Generator, change: Intervention = _NO_INTERVENTION
    ) -> Floats:
        """As `population`, but only of units in which every selected node is 1."""
        if not self._selected:
            return self.population(count, random, change)
        parts, kept, drawn = [], 0, 0
        while kept < count:
            values = self.population(self.block_rows, random, change)
            parts.append(values[:, (values[self._selected] == 1).all(axis=0)])
            kept, drawn = kept + parts[-1].shape[1], drawn + self.block_rows
            if kept + 20 < drawn * _RAREST_SELECTION:
                raise DagovbError(
                    f"Selection on {listing(self.dag.selected)} kept {kept} of {drawn:,} rows, "
                    "too few to simulate. Raise the share, or the intercept of a logistic node."
                )
        return np.concatenate(parts, axis=1)[:, :count]

    def _pilot(self) -> Floats:
        return self.population(min(_PILOT_ROWS, _PILOT_CELLS // len(self.row_of)), stream(0, 1))

    def _errors(self, graph: Structure) -> dict[str, float]:
        """The sd of each column's error, from its node's sd in the whole population."""
        dag, sds, pilot = self.dag, {}, cache(self._pilot)
        for node, column in graph.columns.items():
            if column not in self.row_of or node in dag.misclassified:
                continue
            above = graph.ancestors([column])
            is_exact = len(above & dag.binary) < 2 and above.isdisjoint(dag.selected)
            linear = is_exact and LinearModel.of(dag, graph.in_order(above), graph).linearised(dag)
            variance = (
                linear.explained_variance(column) if linear else pilot()[self.row_of[node]].var()
            )
            sds[column] = math.sqrt(variance * (1 / self.model.reliability[column] - 1))
        return sds

    def _gaussian_cuts(self) -> dict[str, float]:
        """The exact cut of each threshold node that has no binary ancestor."""
        graph, kind = self.dag.structure, self.dag.kind
        binary = [node for node in self.row_of if kind(node) != "linear"]
        below = graph.descendants(child for node in binary for child in graph.children[node])
        means, cuts = self.model.means({}) if binary else {}, {}
        for node in (v for v in binary if kind(v) == "threshold" and v not in below):
            signal = math.sqrt(self.model.explained_variance(node))
            index_sd = math.hypot(signal, self.model.noise_sd[node])
            cuts[node] = means[node] - NormalDist().inv_cdf(self.dag.share(node)) * index_sd
        return cuts

    def _cut(self, node: str, index: Floats) -> float:
        """Other cuts are set once, by the first draw: the constructor's large pilot sample."""
        if node not in self._cuts:
            self._cuts[node] = float(np.quantile(index, 1 - self.dag.share(node)))
        return self._cuts[node]


def in_threads(work: Callable[[Job], Done], jobs: Sequence[Job]) -> Iterator[Done]:
    """The results in order. Each job has its own random stream, so threads change nothing."""
    if len(jobs) < 2:
        yield from map(work, jobs)
        return
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for start in range(0, len(jobs), _JOBS_QUEUED):
            yield from pool.map(work, jobs[start : start + _JOBS_QUEUED])
