import json
import random
from itertools import combinations, islice

import pytest

import dagovb as dv
from tests.brute_force import all_paths, is_directed, is_open
from tests.random_graphs import messy_dag, random_controls
from tests.reasoning.population import chain, question

GRAPHS = 150


def test_agrees_with_brute_force():
    rng = random.Random(0)
    for _ in range(GRAPHS):
        dag = messy_dag(rng)
        graph, controls = dv.to_networkx(dag), random_controls(rng, dag)
        given, every = {*controls, *dag.selected}, all_paths(graph, dag.treatment, dag.outcome)
        wanted = []
        for path in every:
            triples = zip(path, path[1:], path[2:], strict=False)
            blockers = tuple(t[1] for t in triples if not is_open(graph, t, given))
            nodes = tuple(node for node in path if node in dag)
            wanted.append((nodes, is_directed(graph, path), is_open(graph, path, given), blockers))
        found = list(dv.paths(dag, controls))
        assert sorted((p.nodes, p.is_causal, p.is_open, p.blocked_by) for p in found) == sorted(
            wanted
        )
        if found:
            assert len(found[0].arrows) + found[0].arrows.count("↔") == min(map(len, every)) - 1


def test_says_what_blocks_and_what_opens():
    dag = question("a -> {d k}  b -> {k y}  k -> s")
    assert str(next(dv.paths(dag))) == "d ← a → k ← b → y: not causal, blocked by the collider k"
    assert "blocked by holding a fixed, and by the collider k" in str(dv.paths(dag, "a"))
    assert "open at the collider k" in str(dv.paths(dag, "s"))
    assert "open at the collider k" in str(dv.paths(dag.replace(adjusted="s")))
    assert str(dv.paths(question("d  y"))) == "No path joins d and y."


def test_a_cut_listing_says_that_there_are_more():
    layers = ["d", *(f"{{a{i} b{i} c{i} e{i}}}" for i in range(40)), "y"]
    paths = dv.paths(question(" -> ".join(layers)))
    assert "More paths join d and y than the 10 shown" in str(paths)
    assert json.loads(json.dumps(paths.to_dict()))["has_more"]
    assert paths.to_frame().shape == (10, 4)
    assert len({path.nodes for path in islice(paths, 200)}) == 200


def test_a_huge_dead_end_is_left_at_once():
    maze = combinations(["m", *(f"k{index}" for index in range(60))], 2)
    dag = dv.DAG([("d", "m"), ("m", "y"), *maze], treatment="d", outcome="y")
    assert [path.nodes for path in dv.paths(dag)] == [("d", "m", "y")]


def test_a_long_chain_needs_no_recursion():
    names, edges = chain(10_000)
    (path,) = dv.paths(dv.DAG(edges, treatment=names[0], outcome=names[-1]))
    assert path.nodes == tuple(names)


def test_bad_controls_fail_at_the_call():
    with pytest.raises(dv.DagovbError, match="not in the graph"):
        dv.paths(question("d -> y"), ["age"])
