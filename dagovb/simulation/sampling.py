"""Simulated data sets, drawn in blocks of rows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from dagovb import limits
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.unmodelled import refuse_unmodelled
from dagovb.limits import finite_number, whole_number
from dagovb.model.solver import Floats
from dagovb.reasoning.question import refuse_unreliable_binary
from dagovb.simulation.parameters import stream, with_numbers_drawn
from dagovb.simulation.sampler import Intervention, Sampler, in_threads

if TYPE_CHECKING:
    import pandas as pd


class Simulation:
    """`rows` says where in a block each of the `columns` is."""

    def __init__(
        self, dag: DAG, n: int, seed: int, do: Mapping[str, float] | None, include_latent: bool
    ) -> None:
        self.n, self.seed = whole_number("n", n, 1), whole_number("seed", seed, 0)
        self.dag = with_numbers_drawn(dag)
        refuse_unmodelled(dag)
        refuse_unreliable_binary(dag, dag.observed)
        graph = self.dag.structure.with_columns(dag.noisy - dag.selected)
        order = graph.rank
        limits.refuse_above(limits.CELLS_STREAMED, self.n * len(order), "cells to simulate")
        if not isinstance(do, Mapping | None):
            raise DagovbError(f"do={do!r} must map nodes to values, such as {{'x': 1}}.")
        self.do = {
            node: finite_number(f"do[{node!r}]", (do or {})[node])
            for node in dag.known(do, "intervention target")
        }
        self.sampler = Sampler(self.dag, order, graph)
        shown = [v for v in order if v in dag and (include_latent or v not in dag.latent)]
        sources = {node: graph.columns.get(node, node) for node in shown}
        if include_latent:
            sources |= {column: node for node, column in graph.columns.items()}
        self.columns = list(sources)
        self.rows = [self.sampler.row_of[source] for source in sources.values()]
        self.binary = {v for v in order if v in dag.binary and self.do.get(v, 0) in (0, 1)}
        self.binary |= {graph.columns[node] for node in self.binary & graph.columns.keys()}
        self.starts = range(0, self.n, self.sampler.block_rows)

    def block(self, start: int) -> Floats:
        count = min(self.sampler.block_rows, self.n - start)
        return self.sampler.sample(count, stream(self.seed, 2, start), Intervention(self.do))


def simulate(
    dag: DAG,
    n: int = 1000,
    *,
    seed: int = 0,
    do: Mapping[str, float] | None = None,
    include_latent: bool = False,
) -> "pd.DataFrame":
    """`n` rows from the DAG's equations, with a column for each observed node, causes first.

    Edges without a number get one from `parameterize(dag)`, so `seed` changes the sample and never
    the model. `do={"x": 1}` sets a node for every unit, and leaves all the noises as they were.
    With selected nodes, the `n` rows are those in which they are all 1. The column of a node
    with a reliability holds the node plus an error. That of a misclassified one is sometimes wrong.
    The cut of a threshold node with a binary ancestor comes from a pilot sample, and `do=` leaves
    it in place.

    >>> data = dv.simulate(dv.parse("u [latent]  u -> {x y}  x -> y [2]"), 500, seed=1)
    >>> list(data.columns), len(data)
    (['x', 'y'], 500)
    """
    import pandas as pd

    simulation = Simulation(dag, n, seed, do, include_latent)
    limits.refuse_above(
        limits.CELLS_IN_MEMORY,
        simulation.n * len(simulation.columns),
        "cells to hold in memory",
        "Ask for fewer rows, or stream them to a file with `dagovb simulate`.",
    )
    values = np.empty((len(simulation.columns), simulation.n))

    def fill(start: int) -> None:
        block = simulation.block(start)
        for column, row in zip(values, simulation.rows, strict=True):
            column[start : start + block.shape[1]] = block[row]

    list(in_threads(fill, simulation.starts))
    frame = pd.DataFrame(values.T, columns=simulation.columns, copy=False)
    for node, column in zip(simulation.columns, values, strict=True):
        if node in simulation.binary:
            frame[node] = column.astype(np.int64)
    return frame
