"""Validity straight from its definition, by listing every path. For small graphs only."""

from itertools import pairwise

import networkx as nx

import dagovb as dv


def all_paths(graph, a, b):
    return list(nx.all_simple_paths(graph.to_undirected(), a, b))


def is_directed(graph, path):
    return all(graph.has_edge(*step) for step in pairwise(path))


def is_open(graph, path, given):
    for before, node, after in zip(path, path[1:], path[2:], strict=False):
        if graph.has_edge(before, node) and graph.has_edge(after, node):
            if not ({node} | nx.descendants(graph, node)) & set(given):
                return False
        elif node in given:
            return False
    return True


def validity(dag, effect="total"):
    """A function that says whether a control set is valid in this DAG."""
    graph, x, y = dv.to_networkx(dag), dag.treatment, dag.outcome
    paths = all_paths(graph, x, y)
    wanted = [p for p in paths if is_directed(graph, p) and (effect == "total" or len(p) == 2)]
    carriers = {node for path in wanted for node in path[1:]}
    forbidden = carriers.union(*(nx.descendants(graph, node) for node in carriers))
    unwanted = [path for path in paths if path not in wanted]

    def is_valid(controls):
        given = {*controls, *dag.selected}
        return not given & forbidden and not any(is_open(graph, p, given) for p in unwanted)

    return is_valid
