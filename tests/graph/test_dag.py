import pickle
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st

import dagovb as dv
from tests.random_graphs import messy_dag

EDGES = [("u", "x", "+"), ("u", "y", -0.5), ("x", "y")]


@given(st.permutations(EDGES))
def test_equality_ignores_order(edges):
    assert dv.DAG(edges) == dv.DAG(EDGES)
    assert hash(dv.DAG(edges)) == hash(dv.DAG(EDGES))


@pytest.mark.parametrize(
    "change",
    [
        {"treatment": "x"},
        {"latent": "u"},
        {"selected": ["y"]},
        {"nodes": ["lone"]},
        {"nodes": {"x": {"noise_sd": 2}}},
        {"bidirected": [("x", "y")]},
    ],
)
def test_equality_sees_every_part(change):
    assert dv.DAG(EDGES, **change) != dv.DAG(EDGES)


def test_a_link_has_no_direction():
    assert dv.DAG(bidirected=[("a", "b", "-")]) == dv.DAG(bidirected=[("b", "a", "-")])


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [("+", "?", "+"), ("+", 0.4, 0.4), (-1, "-", -1.0), ("−", "-", "-"), (np.int64(2), 2.0, 2.0)],
)
def test_two_statements_of_an_edge_merge(first, second, merged):
    assert dv.DAG([("a", "b", first), ("a", "b", second)]).edges[0].weight == merged


@pytest.mark.parametrize(
    ("edges", "keywords", "message"),
    [
        ([("d", "m"), ("m", "y"), ("y", "d"), ("y", "z")], {}, "d → m → y → d"),
        ([("a", "a")], {}, "a → a"),
        ([("a", "b", 0), ("b", "a")], {}, "cycle"),
        ([("a", "b", "+"), ("a", "b", "-")], {}, r"a → b is given as both \+ and -"),
        ([("a", "b", 1), ("a", "b", 2)], {}, "both 1.0 and 2.0"),
        ([("a", "b", "up")], {}, "'up'"),
        ([("a", "b", float("nan"))], {}, "finite"),
        ([("a", "b", True)], {}, "True"),
        ([("a", 1)], {}, "1 is not a name"),
        ([("a", "")], {}, "not a name"),
        (["ab"], {}, "not an edge"),
        ("a -> b", {}, "dagovb.parse"),
        ([("ability", "y")], {"latent": "abilty"}, "Did you mean 'ability'"),
        ([("a", "b")], {"treatment": "a", "outcome": "a"}, "both treatment and outcome"),
        ([], {"bidirected": [("a", "a")]}, "itself"),
        ([], {"nodes": {"a": {"noise_sd": 0}}}, "above 0"),
        ([], {"nodes": {"a": {"share": 1}}}, "between 0 and 1"),
        ([], {"nodes": {"a": {"kind": "logit"}}}, "logistic"),
        ([], {"nodes": {"a": {"eps": 4, "noise_sd": 4}}}, "Keep one"),
        ([], {"nodes": map(str, range(100_001))}, "Too many nodes"),
    ],
)
def test_bad_input_names_the_culprit(edges, keywords, message):
    with pytest.raises(dv.DagovbError, match=message):
        dv.DAG(edges, **keywords)


def test_edits_give_a_new_dag():
    dag = dv.DAG(EDGES, treatment="x", outcome="y", latent="u")
    assert dag.with_edge("u", "x", "-").edges[0].weight == "-"
    assert dag.with_edge("y", "x", bidirected=True).without_edge("x", "y", bidirected=True) == dag
    assert dag.with_node("u", latent=False, noise_sd=3).noise_sd("u") == 3
    assert not dag.with_node("u", latent=False).latent
    assert dag.without_node("u") == dv.DAG(EDGES[2:], treatment="x", outcome="y")
    assert dag == dv.DAG(EDGES, treatment="x", outcome="y", latent="u")
    with pytest.raises(dv.DagovbError, match="no edge y → x"):
        dag.without_edge("y", "x")
    with pytest.raises(AttributeError, match="immutable"):
        dag.treatment = "u"


def test_a_question_lists_the_candidates():
    with pytest.raises(dv.DagovbError, match=r"2 outcomes.*outcome=.*u or y"):
        dv.check(dv.DAG(EDGES, treatment="x", outcome=["y", "u"]))
    with pytest.raises(dv.DagovbError, match="no outcome"):
        dv.predict_bias(dv.DAG(EDGES, treatment="x"))
    with pytest.raises(dv.DagovbError, match="Expected a DAG"):
        dv.classify("x -> y")


def test_networkx_and_pickle_keep_everything():
    rng = random.Random(0)
    for _ in range(50):
        dag = messy_dag(rng, signs=["+", "-", "?", 0.25, 0]).with_node("v0", noise_sd=2, label="v")
        assert pickle.loads(pickle.dumps(dag)) == dag
        arrows_only = dag.replace(bidirected=())
        assert dv.from_networkx(dv.to_networkx(arrows_only)) == arrows_only


def test_a_link_becomes_a_latent_parent_with_a_name_of_its_own():
    graph = dv.to_networkx(dv.DAG(bidirected=[("a", "b", -0.25)], nodes="U(a, b)"))
    assert sorted(graph.edges(data="coef")) == [("U(a, b)'", "a", 0.5), ("U(a, b)'", "b", -0.5)]
    assert graph.nodes["U(a, b)'"]["latent"]


def test_from_networkx_refuses_what_is_no_signed_dag():
    with pytest.raises(dv.DagovbError, match="DiGraph"):
        dv.from_networkx(nx.Graph([("a", "b")]))
    with pytest.raises(dv.DagovbError, match="both"):
        dv.from_networkx(nx.DiGraph([("a", "b", {"sign": "+", "coef": -1})]))


def test_networkx_keeps_sizes():
    dag = dv.parse(
        "a [reliability=0.7..0.9]  a -> b [0.1..]  b -> c [std=0.3]  c -> d [std=-0.5..0.2]  "
        "a <-> d [std=-0.3..-0.1]  a <-> c [0..2]"
    )
    graph = dv.to_networkx(dag)
    assert graph.edges["a", "b"] == {"sign": "+", "coef_range": "0.1.."}
    assert graph.edges["b", "c"] == {"sign": "+", "std": 0.3}
    assert graph.edges["U(a, d)", "d"] == {"sign": "-"}
    assert dv.from_networkx(graph) == dag


def test_from_networkx_asks_what_a_weight_is():
    graph = nx.DiGraph([("a", "b", {"weight": -0.4}), ("b", "c", {"weight": 1})])
    with pytest.raises(dv.DagovbError, match="weight=True"):
        dv.from_networkx(graph)
    assert dv.from_networkx(graph, weight=True) == dv.parse("a -> b [-0.4]  b -> c [1]")
    assert dv.from_networkx(graph, weight=False).edges[0] == ("a", "b", "?", {"weight": "-0.4"})
    adjacency = nx.DiGraph([("a", "b", {"weight": 1.0})])
    assert dv.from_networkx(adjacency).edges[0].weight == "?"
    assert dv.from_networkx(nx.DiGraph([("a", "b", {"beta": 2})])).edges[0].weight == 2


def test_from_networkx_understands_dowhys_latent_nodes():
    graph = nx.DiGraph()
    graph.add_node("u", observed="no")
    graph.add_node("v", label="Unobserved Confounders")
    graph.add_node("x", observed="yes")
    graph.add_node("y", observed="no", latent=False)
    assert dv.from_networkx(graph).latent == {"u", "v"}
