"""The missing arrows that a valid set rests on, against adding each one in turn."""

import random
from itertools import combinations, permutations

import pytest

import dagovb as dv
from tests.agreement.screens import words
from tests.bias.test_against_oracle import GRAPHS
from tests.random_graphs import candidates, messy_dag, subsets


def by_trying(dag, controls, effect):
    nodes = sorted(dag.nodes)
    graphs = {
        (a, "<->", b): dag.with_edge(a, b, bidirected=True) for a, b in combinations(nodes, 2)
    }
    for a, b in permutations(nodes, 2):
        if b not in dag.structure.ancestors([a]):
            graphs[a, "->", b] = dag.with_edge(a, b)
    return {edge for edge, graph in graphs.items() if not dv.check(graph, controls, effect=effect)}


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_they_are_exactly_those_that_make_the_set_invalid(effect):
    rng, tried = random.Random(0), 0
    for _ in range(GRAPHS // 2):
        dag = messy_dag(rng, (4, 7))
        dag = dag.replace(edges=[edge for edge in dag.edges if rng.random() < 0.6])
        if rng.random() < 0.3:
            dag = dag.with_node(rng.choice([*candidates(dag), dag.treatment]), reliability=0.8)
        checks = (dv.check(dag, controls, effect=effect) for controls in subsets(candidates(dag)))
        if valid := list(filter(None, checks)):
            check, tried = rng.choice(valid), tried + 1
            assert {arrow.edge for arrow in check.rests_on} == by_trying(
                dag, check.controls, effect
            )
    assert tried > 10


def test_the_report_groups_them():
    dag = dv.parse("{a b} -> {x y}  z -> x -> m -> y  w -> y", treatment="x", outcome="y")
    report = words(dv.report(dag, ["a", "b", "w"]))
    assert "No unmeasured cause of x or z also causes m or y." in report
    assert "No arrow leads from z to m or y." in report
    assert dv.check(dag).rests_on == ()
