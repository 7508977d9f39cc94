"""Checking a control set and finding one, beside networkx, pgmpy, DoWhy and ciflypy."""

from collections.abc import Iterator
from typing import Any

import networkx as nx

import dagovb as dv
from benchmarks.inputs import Graph, funnel
from benchmarks.measure import Job
from benchmarks.peers import cifly, graphs
from benchmarks.race import Seconds, each_time, lead, race
from benchmarks.tables import Row, section

_SIZES = 15, 100, 1_000, 10_000
_CAP = 2


def run() -> Iterator[str]:
    alone, with_build = [], []
    for size in _SIZES:
        graph = funnel(size)
        # The optimal set lies beside the outcome, so a search from the treatment has far to go.
        valid = set(dv.optimal_set(graph.dag()))
        results = {
            "`check`, valid set": _check(graph, valid, True),
            "`check`, no controls": _check(graph, set(), False),
            "first minimal set": _find(graph),
        }
        for job, (call, whole) in results.items():
            alone.append(_row(job, size, call))
            with_build.append(_row(job, size, whole))
    yield section(
        "Control sets",
        "Nine nodes in ten are ancestors of the outcome. Every library gets a newly built graph "
        "for each run, and building it is not timed. networkx works on the proper back-door "
        "graph. The speed-up is over the fastest of networkx, pgmpy and DoWhy; ciflypy, in Rust, "
        f"shows the limit. A call is cut off after {_CAP} s.",
        alone,
    )
    yield section(
        "Control sets, from a list of edges",
        "The same runs, with the time that each library takes to build its graph.",
        with_build,
    )


def _check(graph: Graph, controls: set[str], valid: bool) -> tuple[Seconds, Seconds]:
    jobs = {
        "dagovb": Job(lambda dag: dv.check(dag, controls).valid, graph.dag),
        **graphs.checkers(graph, controls),
        "ciflypy": cifly.checker(graph, controls),
    }
    return race(jobs, lambda answer: answer == valid, _CAP)


def _find(graph: Graph) -> tuple[Seconds, Seconds]:
    ends, back_door = (graph.treatment, graph.outcome), graphs.digraph(graph)
    forbidden = graphs.cut_to_back_door(back_door, *ends)

    def is_minimal(found: Any) -> bool:
        """There are many minimal sets, so the answers need not be equal."""
        return forbidden.isdisjoint(found) and nx.is_minimal_d_separator(
            back_door, *ends, set(found)
        )

    jobs = {
        "dagovb": Job(lambda dag: next(dv.adjustment_sets(dag)), graph.dag),
        **graphs.finders(graph),
        "ciflypy": cifly.finder(graph),
    }
    return race(jobs, is_minimal, _CAP)


def _row(job: str, size: int, seconds: Seconds) -> Row:
    in_python = {name: value for name, value in seconds.items() if name != "ciflypy"}
    goal = 1 if size == _SIZES[0] else 2
    return {"job": job, "nodes": f"{size:,}", **each_time(seconds), **lead(in_python, goal, _CAP)}
