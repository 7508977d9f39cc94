"""Only a rejection that could bias the estimate leads an analysis."""

import os
import random
from itertools import permutations

import causaldata
import numpy as np
import pytest

import dagovb as dv
from dagovb.reasoning.question import Question
from dagovb.reasoning.reliance import Reliance
from tests.random_graphs import random_dag


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def test_links_among_the_controls_of_nhefs_are_no_threat():
    people = causaldata.nhefs_complete.load_pandas().data
    dag = dv.parse(
        "{age smokeyrs wt71 smokeintensity} -> {qsmk wt82_71}  qsmk -> wt82_71  age -> wt71",
        treatment="qsmk",
        outcome="wt82_71",
    )
    found = dv.analyze(dag, data=people)
    assert "age ⊥ smokeyrs" in [test.claim for test in found.tests.rejected]
    assert found.threats == []
    assert "contradict" not in str(found).splitlines()[0]


@pytest.mark.parametrize(
    ("forgotten", "is_threat"),
    [
        ("a -> b [1]", False),
        ("b -> w [1]", False),
        ("a -> z [1]", False),
        ("z -> y [1]", True),
        ("x <-> y [1]", True),
    ],
)
def test_a_forgotten_arrow_is_a_threat_if_it_biases_the_estimate(forgotten, is_threat):
    drawn = "{a b} -> {x y} [0.5]  z -> x [1]  w -> y [1]  x -> y [1]"
    rows = dv.simulate(graph(f"{drawn}  {forgotten}"), 5000)
    found = dv.analyze(graph(drawn), data=rows, simulation=False)
    assert found.tests.rejected
    assert (abs(found.estimate.estimate - 1) > 0.1) == bool(found.threats) == is_threat
    assert str(found).startswith("The data contradict the DAG") == is_threat


def test_no_link_that_would_break_a_valid_set_is_called_harmless():
    rng, harmless = random.Random(0), 0
    for _ in range(int(os.environ.get("DAGOVB_GRAPHS", 150))):
        dag = random_dag(rng, (4, 7), bidirected=0.05)
        if not dv.adjustment_sets(dag) or dag.selected:
            continue
        controls = tuple(sorted(dv.optimal_set(dag)))
        reliance = Reliance(Question.of(dag), controls)
        relaxed = reliance.relaxed.dag
        assert dv.check(relaxed, controls)
        for claim in dv.independencies(relaxed):
            if reliance.rests_on(claim):
                continue
            harmless += 1
            assert dv.check(relaxed.with_edge(claim.a, claim.b, bidirected=True), controls)
            for a, b in permutations([claim.a, claim.b]):
                if b not in relaxed.structure.ancestors([a]):
                    assert dv.check(relaxed.with_edge(a, b), controls)
    assert harmless > 50


def test_claims_about_a_node_that_is_set_aside_are_still_tested():
    rows = dv.simulate(graph("c -> {x y} [1]  x -> y [1]  w -> {x y} [1]"), 1000)
    rows["w"] = rows.w.mask(np.arange(1000) < 300)
    tests = dv.local_tests(graph("c -> {x y}  x -> y  w -> y"), rows)
    assert tests.n == 1000
    assert [test.claim for test in tests.threats] == ["w ⊥ x | c"]


@pytest.mark.parametrize("name", ["m", "zz"])
def test_a_mediator_drawn_as_a_mere_predictor_is_a_threat_whatever_its_name(name):
    rows = dv.simulate(graph(f"z -> {{x y}} [1]  x -> {name} -> y [1]"), 3000)
    assert dv.analyze(graph(f"z -> {{x y}}  {name} -> y  x -> y"), data=rows).threats


def test_the_instrument_beside_the_bounds_allows_for_correlated_roots():
    drawn = "u [latent]  z -> x [1]  {u w} -> {x y} [1]"
    rows = dv.simulate(graph(f"{drawn}  w -> z [0.7]"), 3000)
    found = dv.bounds(graph("u [latent]  z -> x -> y  {u w} -> {x y}"), rows)
    assert found.simple.controls == ("w",)
    assert found.simple.interval[0] < 0 < found.simple.interval[1]


def test_an_estimate_that_claims_nothing_rests_on_nothing():
    rows = dv.simulate(graph("{a b} -> {x y} [1]  a -> b [1]"), 1000)
    found = dv.analyze(graph("{a b} -> {x y}  x -> y"), [], data=rows)
    assert found.tests.rejected
    assert not found.threats
    assert "would not bias" not in " ".join(str(found).split())


@pytest.mark.parametrize("missing", [0.1, 0.7])
def test_a_root_with_missing_values_may_still_be_correlated_with_the_others(missing):
    rows = dv.simulate(graph("u [latent]  c -> k -> x [1]  c -> y [2]  u -> {x y} [0.3]"), 3000)
    rows["c"] = rows.c.mask(np.arange(3000) < 3000 * missing)
    dag = graph("u [latent]  u -> {x y} [std=0.05..0.3]  k -> x -> y  c -> y")
    assert not dv.bounds(dag, rows, route="whole DAG").contradicted
    for route in "whole DAG", None:
        low, high = dv.bounds(dag, rows, route=route).interval
        assert low < 0 < high


def test_an_outcome_without_a_column_is_named():
    rows = dv.simulate(graph("a -> x -> y [1]")).drop(columns="y")
    with pytest.raises(dv.DagovbError, match="no column for the node 'y'"):
        dv.local_tests(graph("a -> x -> y  a -> y"), rows)


def test_correlated_roots_make_no_instrument():
    rows = dv.simulate(graph("b  x -> y [1]  a -> y [1]"), 300)
    assert dv.bounds(graph("b  x [reliability=0.8]  {x a} -> y"), rows).simple is None
