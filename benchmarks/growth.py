"""Time and memory when the input is ten times as large."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import dagovb as dv
from benchmarks import calls
from benchmarks.inputs import funnel
from benchmarks.measure import Job, best, peak_bytes
from benchmarks.tables import Row, duration, section, times, verdict

_MOST = 20
_GRAPH_CALLS = "DAG", "parse", "classify", "check", "predict_bias", "smallest_set", "optimal_set"


def run() -> Iterator[str]:
    with TemporaryDirectory() as folder:

        def on_graph(size: int) -> dict[str, Job]:
            jobs = calls.on_graph(size, Path(folder))
            return {name: jobs[name] for name in _GRAPH_CALLS}

        rows = [
            *_rows(on_graph, 1_000, "nodes"),
            *_rows(_simulate, 100_000, "rows"),
            *_rows(calls.on_data, 100_000, "rows"),
        ]
    yield section(
        "Growth with a tenfold input",
        "The call and the printing of its result. Linear growth is 10× and quadratic 100×; "
        f"{_MOST}× leaves room for an input that outgrows the processor's cache.",
        rows,
    )


def _simulate(rows: int) -> dict[str, Job]:
    return {"simulate": Job(lambda dag: dv.simulate(dag, rows), funnel(20).dag)}


def _rows(jobs: Callable[[int], dict[str, Job]], size: int, unit: str) -> Iterator[Row]:
    small, large = jobs(size), jobs(10 * size)
    for name in small:
        before, after = best(small[name]).seconds, best(large[name]).seconds
        memory = peak_bytes(large[name]) / peak_bytes(small[name])
        yield {
            "function": f"`{name}`",
            "from": f"{size:,} {unit}",
            "before": duration(before),
            "after": duration(after),
            "time": times(after / before),
            "peak memory": times(memory),
            **verdict(f"at most {_MOST}×", max(after / before, memory) <= _MOST),
        }
