import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import dagovb as dv
from tests.brute_force import all_paths, is_open
from tests.random_graphs import messy_dag, subsets
from tests.reasoning.population import Population, chain

GRAPHS = 80


def test_d_separated_agrees_with_listing_paths():
    rng = random.Random(0)
    for _ in range(GRAPHS * 3):
        dag = messy_dag(rng)
        graph, (a, b, *rest) = dv.to_networkx(dag), rng.sample(dag.nodes, len(dag.nodes))
        given = [node for node in rest if rng.random() < 0.4]
        held = {*given, *dag.selected} - {a, b}
        connected = any(is_open(graph, path, held) for path in all_paths(graph, a, b))
        assert dv.d_separated(dag, a, b, given) is not connected


def test_one_minimal_independence_for_each_separable_pair():
    rng = random.Random(1)
    for _ in range(GRAPHS):
        dag = messy_dag(rng)
        graph, observed = dv.to_networkx(dag), set(dag.observed) - dag.selected
        result = dv.independencies(dag)
        found = {frozenset([item.a, item.b]): item.given for item in result}
        assert len(found) == len(result)
        assert all(item.given | {item.a, item.b} <= observed for item in result)
        assert not any(nx.has_path(graph, item.b, item.a) for item in result)
        for a, b in combinations(observed, 2):
            given = found.get(frozenset([a, b]))
            options = subsets(observed - {a, b} if given is None else given)
            working = [s for s in options if nx.is_d_separator(graph, a, b, s | dag.selected)]
            assert working == ([] if given is None else [given])


def test_the_independencies_are_a_basis():
    """Near a model of the DAG, no other independence restricts the covariance any further."""

    def gradient(model, names, a, b, given):
        residuals = np.zeros((2, len(names)))
        for row, node in zip(residuals, (a, b), strict=True):
            row[names.index(node)] = 1
            for other in given:
                row[names.index(other)] = -model.slope(node, other, given - {other})
        product = np.outer(*residuals)
        return (product + product.T).ravel()

    rng = random.Random(2)
    for _ in range(GRAPHS):
        dag = messy_dag(rng, (4, 7))
        model, names = Population(dag, rng), sorted(set(dag.observed) - dag.selected)
        basis = [gradient(model, names, i.a, i.b, i.given) for i in dv.independencies(dag)]
        everything = [
            gradient(model, names, a, b, given)
            for a, b in combinations(names, 2)
            for given in subsets(set(names) - {a, b})
            if abs(model.cov(a, b, given)) < 1e-11
        ]
        assert bool(basis) == bool(everything)
        if basis:
            ranks = [np.linalg.matrix_rank(rows, tol=1e-8) for rows in (basis, everything)]
            assert ranks == [len(basis)] * 2


def test_selection_removes_an_independence():
    dag = dv.parse("a -> s  b -> s")
    assert dv.independencies(dag).to_dict()["found"] == [{"a": "a", "b": "b", "given": []}]
    selected = dag.replace(selected="s")
    assert not dv.d_separated(selected, "a", "b")
    assert "no independence" in str(dv.independencies(selected))


def test_a_long_list_says_that_it_is_cut():
    result = dv.independencies(dv.DAG(chain(12)[1]))
    assert result.to_frame().shape == (55, 3)
    assert "15 more" in str(result)


def test_too_many_pairs_are_refused():
    with pytest.raises(dv.DagovbError, match="Ask d_separated"):
        dv.independencies(dv.DAG(chain(1_001)[1]))


def test_sets_of_nodes():
    dag = dv.parse("a -> m -> b  c -> b")
    assert dv.d_separated(dag, ["a", "m"], "c")
    assert not dv.d_separated(dag, "a", ["b", "c"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a", "a"), "'a' is in two"),
        (("a", "b", "b"), "'b' is in two"),
        (("a", []), "at least one"),
        (("a", "B"), "Did you mean 'b'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(dv.DagovbError, match=message):
        dv.d_separated(dv.parse("a -> b"), *arguments)
