import random

import dagovb as dv
from tests.bias.test_against_oracle import GRAPHS
from tests.oracle import Exact
from tests.random_graphs import candidates, messy_dag, subsets


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def test_each_side_is_a_bound_and_the_smallest_there_is():
    rng, two_sided = random.Random(0), 0
    for _ in range(GRAPHS):
        dag, effect = messy_dag(rng, (3, 6)), rng.choice(["total", "direct"])
        bounds, model = dv.bracket(dag, effect=effect), Exact(dag, rng)
        signs = {z: dv.predict_bias(dag, z, effect=effect).sign for z in subsets(candidates(dag))}
        assert bounds.complete
        assert bounds.identified == ("0" in signs.values())
        if bounds.identified:
            assert model.bias(bounds.lower, effect) == 0
            continue
        for side, sign, way in (bounds.lower, "-", -1), (bounds.upper, "+", 1):
            sizes = [len(z) for z in signs if signs[z] == sign]
            assert min(sizes, default=None) == (None if side is None else len(side))
            assert side is None or model.bias(side, effect) * way > 0
        two_sided += None not in (bounds.lower, bounds.upper)
    assert two_sided > 0


def test_one_side_alone_is_a_bound():
    bounds = dv.bracket(graph("x -> y [+]  x <-> y [+]"))
    assert (bounds.lower, bounds.upper) == (None, frozenset())
    assert "No lower bound" in str(bounds)


def test_a_search_that_is_cut_short_says_so():
    bounds = dv.bracket(graph("{a b c d} -> {x y}  x <-> y [+]"), limit=5)
    assert (bounds.upper, bounds.complete, bounds.sets_tried) == (None, False, 5)
    assert "cut short" in str(bounds)


def test_excluded_nodes_are_not_used():
    dag = graph("u -> {x y} [+]")
    assert dv.bracket(dag).lower == {"u"}
    assert (dv.bracket(dag, exclude="u").lower, dv.bracket(dag, exclude="u").upper) == (None, set())
