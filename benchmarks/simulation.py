"""`simulate` beside sempler and pgmpy, and `verify` beside loops over statsmodels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import dagovb as dv
from benchmarks.inputs import CONFOUNDED, funnel
from benchmarks.measure import Job
from benchmarks.peers import samplers
from benchmarks.race import against_one, each_time, lead, race
from benchmarks.tables import Row, section

_SAMPLES = _ROWS = 1_000
_CAP = 10


def run() -> Iterator[str]:
    yield section(
        "Simulation",
        "Every library gets a newly built model for each run, and building it is not timed. Each "
        "sample must have the model's covariances. The speed-up is over the faster peer.",
        [
            _simulate(20, 1_000_000, goal=2),
            _simulate(500, 10_000, goal=2),
            _simulate(20, 1_000, goal=1),
            _simulate(500, 1_000, goal=1),
        ],
    )
    yield section(
        "Verification",
        f"{_SAMPLES:,} samples of {_ROWS:,} rows from a numeric graph of four nodes, with one "
        "control. Drawing the samples is timed on both sides. Each mean estimate must match the "
        "exact coefficient.",
        _verify(),
    )


def _simulate(size: int, rows: int, goal: float) -> Row:
    graph = funnel(size).numeric()
    mixing = np.linalg.inv(np.eye(size) - samplers.weight_matrix(graph))
    exact = mixing.T @ mixing
    spreads = np.sqrt(exact.diagonal())

    def has_the_covariances(sample: Any) -> bool:
        values = sample[graph.nodes] if isinstance(sample, pd.DataFrame) else sample
        errors = (np.cov(values, rowvar=False) - exact) / np.outer(spreads, spreads)
        return len(values) == rows and bool(abs(errors).max() < 7 / rows**0.5)

    jobs = {
        "dagovb": Job(lambda dag: dv.simulate(dag, rows), graph.dag),
        **samplers.simulators(graph, rows),
    }
    seconds, _ = race(jobs, has_the_covariances, _CAP)
    return {
        "nodes": str(size),
        "rows": f"{rows:,}",
        **each_time(seconds),
        **lead(seconds, goal, _CAP),
    }


def _verify() -> list[Row]:
    exact = dv.predict_bias(CONFOUNDED.dag(), ["z"]).coefficient

    def ours(dag: dv.DAG) -> float:
        result = dv.verify(dag, ["z"], n=_ROWS, replications=_SAMPLES)
        assert result.status == "confirmed"
        return result.mean_estimate

    jobs = {
        "dagovb": Job(ours, CONFOUNDED.dag),
        **samplers.regression_loops(CONFOUNDED, ["z"], _ROWS, _SAMPLES),
    }
    seconds, _ = race(jobs, lambda mean: abs(mean - exact) < 0.005, _CAP)
    return [
        against_one("`verify`", seconds, "statsmodels arrays", 3, _CAP),
        against_one("`verify`", seconds, "statsmodels formulas", 100, _CAP),
    ]
