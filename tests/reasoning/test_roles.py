import random

import networkx as nx
import pytest

import dagovb as dv
from tests.bias.test_against_oracle import GRAPHS
from tests.brute_force import all_paths, is_open
from tests.oracle import Exact
from tests.random_graphs import random_dag


def classify(text):
    return dv.classify(dv.parse(text, treatment="d", outcome="y"))


def random_cases():
    rng = random.Random(0)
    for _ in range(GRAPHS):
        dag = random_dag(rng, (3, 7), latent=0.15, bidirected=0.05)
        yield rng, dag, dv.classify(dag)


def test_confounders_and_colliders_are_those_on_listed_paths():
    colliders = missed = 0
    for _, dag, roles in random_cases():
        graph, x, y = dv.to_networkx(dag), dag.treatment, dag.outcome
        confounders, causes, blockers = set(), set(), set()
        for path in all_paths(graph, x, y):
            triples = list(zip(path, path[1:], path[2:], strict=False))
            heads = [v for a, v, b in triples if graph.has_edge(a, v) and graph.has_edge(b, v)]
            blockers.update(heads if len(heads) == 1 else ())
            if graph.has_edge(path[1], x) and is_open(graph, path, ()):
                confounders.update(path[1:-1])
                causes.update(v for a, v, b in triples if {a, b} <= set(graph[v]))
        assert roles.confounders == confounders & set(dag.nodes) - nx.descendants(graph, x)
        assert roles.common_causes == causes & set(dag.nodes)
        assert roles.bad_controls == nx.descendants(graph, x) - {y}
        assert set(roles.collider_paths) <= blockers
        assert all(roles.roles.values())
        colliders += len(blockers)
        missed += len(blockers - set(roles.collider_paths))
    print(colliders, missed)
    assert missed == 0


def test_what_controlling_is_said_to_do_holds_exactly():
    for rng, dag, roles in random_cases():
        model = Exact(dag, rng)
        before = model.bias([])
        for node in roles.members["outcome predictor"] | roles.members["unrelated"]:
            assert model.bias([node]) == before
        for node in roles.members["instrument"]:
            assert abs(model.bias([node])) > abs(before) or model.bias([node]) == before == 0


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("z -> {d y}", ["common cause"]),
        ("u -> {z y}  z -> d", ["confounder"]),
        ("d -> z -> y", ["mediator"]),
        ("d -> z <-> y", ["collider"]),
        ("d -> y -> z", ["descendant of the outcome"]),
        ("d -> m -> {y z}", ["descendant of a mediator"]),
        ("d -> {y z}", ["descendant of the treatment"]),
        ("z -> d -> y", ["instrument"]),
        ("{d z} -> y", ["outcome predictor"]),
        ("u [latent]  u -> {d y z}", ["proxy"]),
        ("u -> {d y z}", ["correlate"]),
        ("d <-> z <-> y", ["pre-treatment collider"]),
        ("d <-> k <-> y  k -> z", ["descendant of a collider"]),
        ("d -> y  z", ["unrelated"]),
    ],
)
def test_each_role(text, roles):
    result = classify(text)
    assert list(result["z"]) == roles
    row = result.to_frame().set_index("node").loc["z"]
    assert row.role in str(result)
    assert row.if_controlled.startswith("Controlling")


def test_a_node_can_be_confounder_and_collider():
    roles = classify("a -> {d k}  b -> {k y}  k -> {d y}  d -> y")
    assert roles["k"] == ("common cause", "pre-treatment collider")
    assert not dv.check(roles.question.dag, ["k"])
    assert dv.check(roles.question.dag, ["a", "k"])


def test_reverse_causation_is_flagged():
    assert "The outcome, y, causes the treatment" in str(classify("y -> m -> d"))
    assert not classify("d -> y").reverse_causation
