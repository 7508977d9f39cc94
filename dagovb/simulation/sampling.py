"""Simulated data sets."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dagovb import limits
from dagovb.graph.dag import DAG
from dagovb.simulation.blocks import Simulation
from dagovb.simulation.sampler import in_threads


def simulate(
    dag: DAG,
    n: int = 1000,
    *,
    seed: int = 0,
    do: Mapping[str, float] | None = None,
    include_latent: bool = False,
) -> pd.DataFrame:
    """`n` rows from the DAG's equations, with a column for each observed node, causes first.

    Edges without a number get one from `parameterize(dag, seed=seed)`. `do={"x": 1}` sets a node
    for every unit, and leaves all the noises as they were. With selected nodes, the `n` rows are
    those in which they are all 1.

    >>> data = dv.simulate(dv.parse("u [latent]  u -> {x y}  x -> y [2]"), 500, seed=1)
    >>> list(data.columns), len(data)
    (['x', 'y'], 500)
    """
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
