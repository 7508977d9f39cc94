import random

import dagovb as dv
from tests.bias.test_against_oracle import GRAPHS
from tests.oracle import Exact
from tests.random_graphs import candidates, messy_dag, subsets


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def test_each_side_is_a_bound_and_no_control_more_or_less_is_tighter():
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
            rivals = [z for z in signs if signs[z] == sign]
            assert (side is None) == (not rivals)
            if side is None:
                continue
            smallest = min(rivals, key=len)
            assert 0 < model.bias(side, effect) * way <= model.bias(smallest, effect) * way
            for other in (z for z in rivals if len(z ^ side) == 1 and effect == "total"):
                change = dv.predict_change(dag, other ^ side, other & side)
                assert change.sign == "0" or change.closer is not (other > side)
        two_sided += None not in (bounds.lower, bounds.upper)
    assert two_sided > 0


def test_one_side_alone_is_a_bound():
    bounds = dv.bracket(graph("x -> y [+]  x <-> y [+]"))
    assert (bounds.lower, bounds.upper) == (None, frozenset())
    assert "No lower bound" in str(bounds)


def test_direct_causes_of_both_ends_leave_few_sets_to_try():
    causes = " ".join(f"z{i}" for i in range(30))
    bounds = dv.bracket(graph(f"{{{causes}}} -> {{x y}}  x <-> y [+]"))
    assert (len(bounds.upper), bounds.lower, bounds.complete, bounds.sets_tried) == (
        30,
        None,
        True,
        1,
    )


def test_a_search_that_is_cut_short_says_so():
    bounds = dv.bracket(graph("{a b c d} -> {x m}  m -> y  x -> m  x <-> y [+]"), limit=5)
    assert (bounds.upper, bounds.complete, bounds.sets_tried) == (None, False, 5)
    assert "cut short" in str(bounds)


def test_excluded_nodes_are_not_used():
    dag = graph("u -> {x y} [+]")
    assert dv.bracket(dag).lower == {"u"}
    assert (dv.bracket(dag, exclude="u").lower, dv.bracket(dag, exclude="u").upper) == (None, set())


def test_a_bound_takes_in_proxies_and_leaves_out_instruments():
    dag = graph("u [latent]  u -> {x y} [+]  u -> {p q}  z -> x  x -> y [+]")
    assert dv.bracket(dag).upper == {"p", "q"}
