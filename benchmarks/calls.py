"""One typical call of each public function. A result is also printed, which does its lazy work."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import dagovb as dv
from benchmarks.inputs import funnel, names, survey, survey_dag
from benchmarks.measure import Job


def on_graph(size: int, folder: Path) -> dict[str, Job]:
    """The functions that take a graph of any size."""
    graph, file = funnel(size), folder / "graph.dag"
    dv.write(graph.dag(), file)
    text, digraph = file.read_text(), dv.to_networkx(graph.dag())
    weak = replace(graph, edges=[(*edge[:2], float(f"{edge[2]}0.2")) for edge in graph.edges])
    ends, added = (graph.treatment, graph.outcome), graph.nodes[size // 3]
    calls: dict[str, Callable[[dv.DAG], Any]] = {
        "write": lambda dag: dv.write(dag, folder / "copy.dag"),
        "to_networkx": dv.to_networkx,
        "classify": dv.classify,
        "check": dv.check,
        "predict_bias": dv.predict_bias,
        "predict_change": lambda dag: dv.predict_change(dag, added),
        "adjustment_sets": lambda dag: list(islice(dv.adjustment_sets(dag), 10)),
        "smallest_set": dv.smallest_set,
        "optimal_set": dv.optimal_set,
        # With the treatment's parents measured, no search for bounds would be needed.
        "bracket": lambda dag: dv.bracket(dag, exclude=graph.nodes[: graph.nodes.index(ends[0])]),
        "instruments": dv.instruments,
        "front_door": dv.front_door,
        "paths": lambda dag: list(islice(dv.paths(dag), 10)),
        "d_separated": lambda dag: dv.d_separated(dag, *ends),
        "parameterize": dv.parameterize,
        "simulate": lambda dag: dv.simulate(dag).shape,
        "verify": partial(dv.verify, progress=False),
    }
    return {
        "DAG": Job(lambda _: graph.dag()),
        "parse": Job(lambda _: dv.parse(text)),
        "read": Job(lambda _: dv.read(file)),
        "from_networkx": Job(lambda _: dv.from_networkx(digraph)),
        **{name: _printed(call, graph.dag) for name, call in calls.items()},
        "standardize": Job(dv.standardize, weak.dag),
    }


def on_modest_graph(size: int, folder: Path) -> dict[str, Job]:
    """The functions that draw the graph, or that have a result for each pair of nodes."""
    graph = funnel(size)
    data = dv.simulate(graph.dag())
    regressors = [node for node in graph.nodes[:: size // 15] if node != graph.outcome]
    calls: dict[str, Callable[[dv.DAG], Any]] = {
        "independencies": lambda dag: len(list(dv.independencies(dag))),
        "explore": dv.explore,
        "analyze": lambda dag: dv.analyze(dag, data=data),
        "audit": lambda dag: dv.audit(dag, f"{graph.outcome} ~ {' + '.join(regressors)}"),
        "draw": lambda dag: dv.draw(dag).svg(),
        "report": lambda dag: dv.report(dag, data=data).save(folder / "report.html"),
    }
    return {name: _printed(call, graph.dag) for name, call in calls.items()}


def on_data(rows: int, covariates: int = 10) -> dict[str, Job]:
    data, xs = survey(rows, covariates), names(covariates, "x")
    calls: dict[str, Callable[[dv.DAG], Any]] = {
        "estimate": lambda dag: dv.estimate(dag, data),
        "ovb": lambda _: dv.ovb(data, "y", "d", xs),
        "frisch_waugh": lambda _: dv.frisch_waugh(data, "y", "d", xs),
        "ladder": lambda _: dv.ladder(data, "y", "d", [[x] for x in xs]),
        "balance": lambda _: dv.balance(data, "d", xs),
        "sensitivity": lambda _: dv.sensitivity(data, "y", "d", xs, benchmark="x0"),
        "local_tests": lambda dag: dv.local_tests(dag, data),
        "bounds": lambda dag: dv.bounds(dag, data),
        "fit_edges": lambda dag: dv.fit_edges(dag, data),
    }
    return {name: _printed(call, partial(survey_dag, covariates)) for name, call in calls.items()}


def on_data_file(rows: int, folder: Path) -> dict[str, Job]:
    file = folder / "data.csv"
    survey(rows).round(4).to_csv(file, index=False)
    return {"read_data": Job(lambda _: dv.read_data(file))}


def _printed(call: Callable[[dv.DAG], Any], build: Callable[[], dv.DAG]) -> Job:
    return Job(lambda dag: str(call(dag)), build)
