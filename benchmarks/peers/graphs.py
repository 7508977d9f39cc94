"""Checking a control set, and finding a minimal one, in networkx, pgmpy and DoWhy."""

from functools import partial
from typing import Any

import dowhy.graph
import networkx as nx
import pgmpy.base
from dowhy.causal_identifier.auto_identifier import identify_generalized_adjustment_set
from pgmpy.identification import Adjustment

from benchmarks.inputs import Graph
from benchmarks.measure import Job


def digraph(graph: Graph) -> Any:
    return nx.DiGraph([edge[:2] for edge in graph.edges])


def cut_to_back_door(g: Any, x: str, y: str) -> set[str]:
    """Make `g` the proper back-door graph, sparing networkx a copy. Gives the forbidden nodes."""
    causal = nx.descendants(g, x) & (nx.ancestors(g, y) | {y})
    forbidden = {x, y}.union(*nx.bfs_layers(g, list(causal)))
    g.remove_edges_from([(x, child) for child in g[x] if child in causal])
    return forbidden


def checkers(graph: Graph, controls: set[str]) -> dict[str, Job]:
    x, y = graph.treatment, graph.outcome

    def by_networkx(g: Any) -> bool:
        forbidden = cut_to_back_door(g, x, y)
        return forbidden.isdisjoint(controls) and nx.is_d_separator(g, x, y, controls)

    def by_dowhy(g: Any) -> Any:
        return dowhy.graph.check_valid_backdoor_set(g, [x], [y], controls)["is_dseparated"]

    return {
        "networkx": Job(by_networkx, partial(digraph, graph)),
        "pgmpy": Job(Adjustment().validate, partial(_pgmpy_dag, graph, adjustment=controls)),
        "DoWhy": Job(by_dowhy, partial(digraph, graph)),
    }


def finders(graph: Graph) -> dict[str, Job]:
    x, y = graph.treatment, graph.outcome

    def by_networkx(g: Any) -> Any:
        allowed = set(g) - cut_to_back_door(g, x, y)
        return nx.find_minimal_d_separator(g, x, y, restricted=allowed)

    def by_pgmpy(g: Any) -> Any:
        return Adjustment("minimal").identify(g)[0].get_role("adjustment")

    def by_dowhy(g: Any) -> Any:
        found = identify_generalized_adjustment_set(g, [x], [y], graph.nodes)
        return found[0].get_adjustment_variables()

    return {
        "networkx": Job(by_networkx, partial(digraph, graph)),
        "pgmpy": Job(by_pgmpy, partial(_pgmpy_dag, graph)),
        "DoWhy": Job(by_dowhy, partial(digraph, graph)),
    }


def _pgmpy_dag(graph: Graph, **roles: set[str]) -> Any:
    pairs = [edge[:2] for edge in graph.edges]
    return pgmpy.base.DAG(pairs, exposures={graph.treatment}, outcomes={graph.outcome}, roles=roles)
