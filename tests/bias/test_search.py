"""The search against the rule itself, with every path of the equation graph listed."""

import math
import random
from itertools import pairwise

import networkx as nx
import pytest

import dagovb as dv
from dagovb.bias.terms import Terms
from dagovb.graph.weight import SYMBOLS
from dagovb.model.estimand import Estimand
from dagovb.reasoning.question import Question
from tests.bias.test_against_oracle import GRAPHS
from tests.random_graphs import messy_dag, random_controls

UNIT = {"+": 1, "-": -1, "?": 0}


def signs_by_listing(dag, controls, target):
    x, y, given = dag.treatment, dag.outcome, {*controls, *dag.selected}
    graph = dv.to_networkx(dag)
    graph = graph.subgraph({x, y, *given}.union(*(nx.ancestors(graph, v) for v in {x, y, *given})))

    def product(path):
        return math.prod(UNIT[graph.edges[step]["sign"]] for step in pairwise(path))

    def directed(end):
        return [p for p in nx.all_simple_paths(graph, x, end) if target == "total" or len(p) == 2]

    wanted = [] if target == "zero" else directed(y)
    carriers = {x}.union(*(path for path in wanted if not given & set(path)))
    signs = {-product(path) for path in wanted if given & set(path)}

    equations, sources = nx.Graph(), [(("e", x), -1)]
    equations.add_nodes_from([y, *(("e", v) for v in graph)])
    copied = {m for m in carriers - {x} if set(graph[m]) - carriers}
    for v in set(graph) - given - {x}:
        equations.add_edge(("e", v), v, entry=1)
        for child in graph[v]:
            stand_in = v + "'" if v in copied and child not in carriers else v
            equations.add_edge(("e", child), stand_in, entry=-product([v, child]))
    for m in copied:
        equations.add_edge(("e", m + "'"), m + "'", entry=1)
        equations.add_edge(("e", m + "'"), m, entry=-1)
        sources += [(("e", m + "'"), product(p)) for p in directed(m) if not given & set(p)]
    sources += [(("e", k), product([x, k])) for k in graph[x] if k not in carriers]

    for source, factor in sources:
        for path in nx.all_simple_paths(equations, source, y):
            rest = equations.subgraph(set(equations) - set(path))
            variables = [v for v in rest if isinstance(v, str)]
            matched = nx.bipartite.maximum_matching(rest, variables)
            stranded = any({m, m + "'"} <= set(path) and ("e", m + "'") in rest for m in copied)
            if all(v in matched for v in variables) and not stranded:
                entries = math.prod(equations.edges[step]["entry"] for step in pairwise(path))
                signs.add(factor * entries * (-1) ** (len(path) // 2 - 1))
    return signs


@pytest.mark.parametrize("target", ["total", "direct", "zero"])
def test_the_search_finds_just_the_signs_that_listing_does(target):
    rng = random.Random(target)
    for _ in range(GRAPHS // 2):
        dag = messy_dag(rng, (3, 6), signs="++++----?")
        controls = random_controls(rng, dag)
        given = dag.selected.union(controls)
        held = frozenset([dag.outcome]) if target == "zero" else Question.of(dag, target).held
        terms = Terms(Estimand(dag.structure, dag.treatment, dag.outcome, given, held))
        listed = signs_by_listing(dag, controls, target)
        assert {sign for sign in SYMBOLS if terms.first(sign)} == listed
        assert {sign for sign in SYMBOLS if terms.possible(sign)} == listed


def test_the_product_shown_gives_the_sign_of_each_path():
    rng, flipped = random.Random(0), 0
    for _ in range(GRAPHS):
        dag = messy_dag(rng)
        for path in dv.predict_bias(dag, random_controls(rng, dag)).paths:
            flips = len(path.colliders) + bool(path.held)
            flipped += flips > 0
            assert "+-"[(path.signs.count("-") + flips) % 2] == path.sign
            assert (path.nodes[0], path.nodes[-1]) == (dag.treatment, dag.outcome)
    assert flipped > 50
