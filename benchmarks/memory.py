"""Peak memory of simulation, verification and the data functions."""

from collections.abc import Iterator
from time import perf_counter

import dagovb as dv
from benchmarks import calls
from benchmarks.inputs import CONFOUNDED, funnel
from benchmarks.measure import Job, peak_bytes
from benchmarks.tables import Row, duration, megabytes, section, times, verdict

_ROWS, _COLUMNS = 10_000_000, 20


def run() -> Iterator[str]:
    # Importing a library on first use is no part of the peak.
    for job in _simulation(20, 10), _verification(10), *calls.on_data(1_000).values():
        job.call(job.build())
    rows = [
        _row(f"`simulate`, {size} nodes × {n:,}", _simulation(size, n), "result", size * n * 8, 1.3)
        for size, n in ((20, 1_000_000), (500, 10_000))
    ]
    fewer = peak_bytes(_verification(1_000))
    rows.append(
        _row("`verify`, 10,000 samples", _verification(10_000), "1,000 samples", fewer, 1.2)
    )
    rows += [
        _row(f"`{name}`, {_ROWS:,} × {_COLUMNS}", job, "frame", _ROWS * _COLUMNS * 8, 2)
        for name, job in calls.on_data(_ROWS, _COLUMNS - 2).items()
    ]
    yield section(
        "Peak memory",
        "What Python and numpy allocate on top of the input, by `tracemalloc`, which misses the "
        "linear algebra library's own buffers. The time is that of the one traced run.",
        rows,
    )


def _simulation(size: int, rows: int) -> Job:
    return Job(lambda dag: dv.simulate(dag, rows), funnel(size).numeric().dag)


def _verification(samples: int) -> Job:
    return Job(
        lambda dag: dv.verify(dag, "z", n=1_000, replications=samples, progress=False),
        CONFOUNDED.dag,
    )


def _row(name: str, job: Job, yardstick: str, size: int, goal: float) -> Row:
    start = perf_counter()
    peak = peak_bytes(job)
    return {
        "job": name,
        "time": duration(perf_counter() - start),
        "peak": megabytes(peak),
        "against": f"{yardstick}, {megabytes(size)}",
        "ratio": times(peak / size),
        **verdict(f"at most {times(goal)}", peak <= goal * size),
    }
