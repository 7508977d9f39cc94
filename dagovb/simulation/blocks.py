"""One simulated data set, cut into blocks of rows that can be drawn in any order."""

from collections.abc import Mapping

from dagovb import limits
from dagovb.bias.batch import Floats
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.simulation.arguments import finite_number, stream, whole_number
from dagovb.simulation.parameters import parameterize
from dagovb.simulation.sampler import Intervention, Sampler


class Simulation:
    """`rows` says where in a block each of the `columns` is."""

    def __init__(
        self, dag: DAG, n: int, seed: int, do: Mapping[str, float] | None, include_latent: bool
    ) -> None:
        self.n, self.seed = whole_number("n", n, 1), seed
        self.dag = parameterize(dag, seed=seed)
        order = dag.structure.rank
        limits.refuse_above(limits.CELLS_STREAMED, self.n * len(order), "cells to simulate")
        if not isinstance(do, Mapping | None):
            raise DagovbError(f"do={do!r} must map nodes to values, such as {{'x': 1}}.")
        self.do = {
            node: finite_number(f"do[{node!r}]", (do or {})[node])
            for node in dag.known(do, "intervention target")
        }
        self.sampler = Sampler(self.dag, order)
        self.columns = [v for v in order if v in dag and (include_latent or v not in dag.latent)]
        self.rows = [self.sampler.row_of[node] for node in self.columns]
        self.binary = {v for v in order if dag.kind(v) != "linear" and self.do.get(v, 0) in (0, 1)}
        self.starts = range(0, self.n, self.sampler.block_rows)

    def block(self, start: int) -> Floats:
        count = min(self.sampler.block_rows, self.n - start)
        return self.sampler.sample(count, stream(self.seed, 2, start), Intervention(self.do))
