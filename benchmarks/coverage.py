"""How often intervals cover the effect, and how often a true DAG or a true line is rejected."""

import os
from collections.abc import Iterator

import numpy as np

from benchmarks.tables import Row, section
from tests import interval_designs, linear_designs
from tests.bound_designs import DESIGNS, trial

_SAMPLES = int(os.environ.get("DAGOVB_SAMPLES", 2000))


def run() -> Iterator[str]:
    note = f"{_SAMPLES:,} samples in each design. The usual interval is ± t × SE."
    rows = [_leverage(name) for name in interval_designs.DESIGNS]
    yield section("Coverage under high leverage", note, rows)
    note = f"{_SAMPLES:,} linear samples in each design, of 60 to 2,000 rows."
    rows = [_alarms(name) for name in linear_designs.DESIGNS]
    yield section("False alarms of the check on linearity", note, rows)
    note = f"{_SAMPLES:,} samples of 500 rows in each design, with 95% intervals and 5% tests."
    for route in None, "whole DAG":
        title = f"Coverage by {'the ' + route if route else 'the leading route'}"
        yield section(title, note, [_row(name, route) for name in DESIGNS])


def _leverage(name: str) -> Row:
    (ours, width), (usual, usual_width) = interval_designs.coverage(name, _SAMPLES)
    shares = {"usual covers": f"{usual:.1%}", "ours covers": f"{ours:.1%}"}
    return {"design": name, **shares, "median width, over the usual": f"{width / usual_width:.2f}"}


def _alarms(name: str) -> Row:
    return {"design": name, "alarms": f"{linear_designs.alarms(name, _SAMPLES) / _SAMPLES:.2%}"}


def _row(name: str, route: str | None) -> Row:
    outcomes = []
    for seed in range(_SAMPLES):
        found, truth = trial(name, seed, route=route)
        low, high = found.interval
        outcomes.append((low <= truth <= high, found.contradicted, found.weakly_identified))
    shares = (f"{share:.1%}" for share in np.mean(outcomes, axis=0))
    columns = "covers", "contradicted", "weakly identified"
    return {"design": name, **dict(zip(columns, shares, strict=True))}
