"""Very long, very tangled and very wide graphs, each in a new process with capped memory."""

import math
import resource
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import pairwise, product
from multiprocessing import get_context
from random import Random
from time import perf_counter
from typing import Any

import dagovb as dv
from benchmarks.inputs import Graph, names, signed
from benchmarks.measure import TooSlow, time_cap
from benchmarks.tables import Row, duration, section, verdict

_GIB, _GOAL, _CAP = 4, 5, 10
_STEPS: dict[str, Callable[[dv.DAG, list[str]], Any]] = {
    "`classify`": lambda dag, _: dv.classify(dag),
    "`check`": lambda dag, controls: dv.check(dag, controls),
    "`predict_bias`": lambda dag, controls: dv.predict_bias(dag, controls),
}


def chain(length: int) -> Graph:
    nodes = names(length)
    return Graph(nodes, signed(list(pairwise(nodes)), Random(0)), nodes[0], nodes[-1])


def layers(count: int, width: int) -> Graph:
    rows = [names(width, f"v{layer}_") for layer in range(count)]
    pairs = [pair for upper, lower in pairwise(rows) for pair in product(upper, lower)]
    nodes = [node for row in rows for node in row]
    return Graph(nodes, signed(pairs, Random(0)), rows[count // 2][0], rows[-1][0])


def confounders(count: int) -> Graph:
    nodes = names(count)
    pairs = [*product(nodes, "xy"), ("x", "y")]
    return Graph([*nodes, "x", "y"], signed(pairs, Random(0)), "x", "y")


def run() -> Iterator[str]:
    graphs = {
        "chain of 10,000": chain(10_000),
        "40 layers of 4": layers(40, 4),
        "500 confounders": confounders(500),
    }
    rows = []
    for name, graph in graphs.items():
        half = Random(0).sample(graph.others, len(graph.others) // 2)
        for (edges, version), (share, controls) in product(
            {"signs": graph, "numbers": graph.numeric()}.items(),
            {"none": [], "half": half, "all": graph.others}.items(),
        ):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                cells = process.submit(_under_the_cap, version, controls).result()
            rows.append({"graph": name, "edges": edges, "controls": share, **cells})
    yield section(
        "At the limits",
        f"One run in a new process with {_GIB} GiB of address space. Each step includes printing "
        "its result, and the total also includes building the DAG. Signs are mixed; the treatment "
        f"starts the chain, and is halfway through the layers. A run is cut off after {_CAP} s.",
        rows,
    )


def _under_the_cap(graph: Graph, controls: list[str]) -> Row:
    resource.setrlimit(resource.RLIMIT_AS, (_GIB << 30, _GIB << 30))
    cells, total = dict.fromkeys(_STEPS, duration(math.inf)), math.inf
    with suppress(TooSlow), time_cap(_CAP):
        first = perf_counter()
        dag = graph.dag()
        for name, step in _STEPS.items():
            start = perf_counter()
            try:
                str(step(dag, controls))
            except MemoryError:
                cells[name] = "out of memory"
                break
            cells[name] = duration(perf_counter() - start)
        else:
            total = perf_counter() - first
    return {**cells, "total": duration(total), **verdict(f"under {_GOAL} s", total < _GOAL)}
