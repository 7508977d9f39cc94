"""How long the ends of `bounds` and of a bias's range take, and how that grows with the rows."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter, process_time

import dagovb as dv
from benchmarks.measure import Job, best
from benchmarks.tables import Row, duration, section, times, verdict
from dagovb.data.structural.path_model import PathModel
from dagovb.data.study import Study
from tests import sized_models

_GRAPHS = 20


def run() -> Iterator[str]:
    yield section(
        "Bounds and ranges",
        f"The median over {_GRAPHS} random graphs with a latent confounder. `bounds` gets the "
        "population's covariances. For `.range`, most edges have standardised ranges.",
        [_ends("sparse", 20, goal=0.1), _ends("dense", 16, goal=1)],
    )
    yield section(
        "Printing a range",
        f"The slowest of {_GRAPHS} such graphs. Printing `predict_bias` makes a search of limited "
        "work, and says so if that was cut short.",
        [_printed("sparse", 12), _printed("sparse", 30), _printed("dense", 16)],
    )
    yield section(
        "Bounds on many rows",
        "A sparse graph of 12 nodes. One pass is the time that the covariances and their sampling "
        "error take.",
        [_rows(1_000), _rows(1_000_000)],
    )


def _ends(shape: str, size: int, goal: float) -> Row:
    with_data, without = [], []
    for seed in range(1000, 1000 + _GRAPHS):
        model = sized_models.random_model(seed, dense=shape == "dense", size=size)
        dag, table = sized_models.statements(model, seed), sized_models.columns(model)
        sized = sized_models.statements(model, seed, everywhere=True)
        start = perf_counter()
        found = dv.bounds(dag, table, n=1000, route="whole DAG")
        middle = perf_counter()
        low, high = dv.predict_bias(sized).range
        with_data.append(middle - start)
        without.append(perf_counter() - middle)
        assert found.lower - 1e-4 <= sized_models.effect(model) <= found.upper + 1e-4
        assert low - 1e-4 <= sized_models.bias(model, []) <= high + 1e-4
    return {
        "graphs": f"{shape}, {size} nodes",
        "`.range`": duration(median(without)),
        "`bounds`": duration(median(with_data)),
        **verdict(duration(goal), median(with_data) <= goal),
    }


def _printed(shape: str, size: int) -> Row:
    printing, whole, cut_short = [], [], 0
    for seed in range(1000, 1000 + _GRAPHS):
        model = sized_models.random_model(seed, dense=shape == "dense", size=size)
        dag = sized_models.statements(model, seed, everywhere=True)
        start = process_time()
        cut_short += "cut short" in str(dv.predict_bias(dag))
        middle = process_time()
        _ = dv.predict_bias(dag).range
        printing.append(middle - start)
        whole.append(process_time() - middle)
    return {
        "graphs": f"{shape}, {size} nodes",
        "printing": duration(max(printing)),
        "`.range` over that": times(max(whole) / max(printing)),
        "cut short": f"{cut_short} of {_GRAPHS}",
        **verdict(duration(1), max(printing) <= 1),
    }


def _rows(count: int) -> Row:
    model = sized_models.random_model(1000, size=12)
    dag, data = sized_models.statements(model, 1000), dv.simulate(model, count)
    whole = best(Job(lambda _: dv.bounds(dag, data, route="whole DAG").interval), cap=30).seconds
    one_pass = best(Job(lambda _: _one_pass(dag, data)), cap=30).seconds
    return {
        "rows": f"{count:,}",
        "bounds and interval": duration(whole),
        "one pass": duration(one_pass),
        "the rest": duration(max(whole - one_pass, 0)),
    }


def _one_pass(dag: dv.DAG, data: object) -> object:
    return PathModel.of(Study.of(dag, data)).covariances.spread
