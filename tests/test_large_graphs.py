"""Graphs on which recursion, or listing paths, would never finish."""

import random
from itertools import pairwise

import pytest

import dagovb as dv


def chain():
    nodes = [f"n{i}" for i in range(5000)]
    return [*pairwise([*nodes[2500:], "x"]), *pairwise([*nodes[:2500], "y"]), ("n0", "n2500")]


def layers():
    rows = [[f"n{depth}_{i}" for i in range(4)] for depth in range(40)]
    return [(a, b) for up, down in pairwise([*rows, ["x", "y"]]) for a in up for b in down]


def confounders():
    return [(f"n{i}", end) for i in range(500) for end in "xy"]


@pytest.mark.parametrize("shape", [chain, layers, confounders])
@pytest.mark.parametrize("signs", ["+", "+-", "?"])
def test_the_main_job_finishes_and_prints_briefly(shape, signs):
    rng = random.Random(0)
    edges = [(*edge, rng.choice(signs)) for edge in [*shape(), ("x", "y")]]
    dag = dv.DAG(edges, treatment="x", outcome="y")
    roles, verdict, bias = dv.classify(dag), dv.check(dag), dv.predict_bias(dag)
    assert roles.confounders == set(dag.nodes) - {"x", "y"}
    assert dv.check(dag, verdict.repair.controls)
    if signs == "+-" and shape is chain:
        assert bias.sign == "+-"[[edge[2] for edge in edges[:-1]].count("-") % 2]
    else:
        assert bias.sign == ("+" if signs == "+" else "ambiguous")
    assert max(len(str(result)) for result in (roles, verdict, bias)) < 5000
