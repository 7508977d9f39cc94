"""The slowest of the default calls on real graphs, with 10,000 rows."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dagovb as dv
from benchmarks.measure import Job, best
from benchmarks.tables import Row, duration, section, verdict

_ROWS, _GOAL, _CAP = 10_000, 2, 10
_ON_GRAPH = (
    dv.classify, dv.check, dv.predict_bias, dv.adjustment_sets, dv.optimal_set, dv.bracket,
    dv.instruments, dv.front_door, dv.analyze, dv.problem_set,
)  # fmt: skip
_ON_DATA = dv.estimate, dv.bounds, dv.local_tests, dv.fit_edges


def run() -> Iterator[str]:
    files = sorted((Path(__file__).parent.parent / "tests" / "diagram" / "graphs").iterdir())
    if cases := os.environ.get("DAGOVB_CASES"):
        files += sorted(Path(cases, "published", "graphs").iterdir())
    note = (
        f"Each call with its printing, on {_ROWS:,} rows that are simulated from the graph. "
        f"A refusal counts as an answer. A run is cut off after {_CAP} s."
    )
    rows = [_slowest(file) for file in files if _asks_a_question(dv.read(file))]
    yield section("Default calls on real graphs", note, rows)


def _asks_a_question(dag: dv.DAG) -> bool:
    return bool(dag.treatments and dag.outcomes)


def _slowest(file: Path) -> Row:
    dag = dv.read(file)
    seconds = {
        name: best(Job(partial(_printed, call), partial(dv.read, file)), _CAP).seconds
        for name, call in _calls(dag).items()
    }
    slowest = sorted(seconds, key=seconds.__getitem__, reverse=True)[:3]
    return {
        "graph": file.stem,
        "nodes": str(len(dag.nodes)),
        "slowest calls": ", ".join(f"{name} {duration(seconds[name])}" for name in slowest),
        **verdict(duration(_GOAL), seconds[slowest[0]] < _GOAL),
    }


def _calls(dag: dv.DAG) -> dict[str, Callable[[dv.DAG], Any]]:
    data = dv.simulate(dag, _ROWS)
    outcome = min(dag.marks["outcome"])
    others = [f"`{node}`" for node in data.columns if node != outcome]
    return {
        **{call.__name__: call for call in _ON_GRAPH},
        **{call.__name__: partial(call, data=data) for call in _ON_DATA},
        "analyze with data": partial(dv.analyze, data=data),
        "audit": partial(dv.audit, model=f"`{outcome}` ~ {' + '.join(others)}"),
        "direct effect": partial(dv.estimate, data=data, effect="direct"),
        "indirect effect": partial(dv.estimate, data=data, effect="indirect"),
        "verify": partial(dv.verify, progress=False),
        "draw": lambda dag: dv.draw(dag).svg(),
        "report with data": lambda dag: dv.report(dag, data=data)._repr_html_(),
    }


def _printed(call: Callable[[dv.DAG], Any], dag: dv.DAG) -> str:
    try:
        return str(call(dag))
    except dv.DagovbError as refusal:
        return str(refusal)
