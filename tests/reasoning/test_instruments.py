import random

import networkx as nx
import pytest

import dagovb as dv
from tests.random_graphs import candidates, messy_dag, subsets
from tests.reasoning.population import Population, chain, published_cases, question

GRAPHS = 400


def works(model, node, given, effect="total"):
    """Whether the ratio of covariances is the effect, which random coefficients can't fake."""
    first, reduced = (
        model.cov(end, node, given) for end in (model.dag.treatment, model.dag.outcome)
    )
    return abs(first) > 1e-10 and abs(reduced - model.effect[effect] * first) < 1e-11


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_every_instrument_works_and_no_ancestral_one_is_missed(effect):
    rng, conditional = random.Random(effect), 0
    for _ in range(GRAPHS):
        dag = messy_dag(rng, (4, 8))
        graph, model = dv.to_networkx(dag), Population(dag, rng)
        found = {item.instrument: item.given for item in dv.instruments(dag, effect=effect)}
        pool, affected = set(candidates(dag)), nx.descendants(graph, dag.treatment)
        assert found.keys() <= pool - affected
        for node in pool - affected:
            if node in found:
                assert found[node] <= pool - {node}
                assert works(model, node, found[node], effect)
                conditional += bool(found[node])
            else:
                ends = node, dag.outcome, *dag.selected
                ancestors = set().union(*(nx.ancestors(graph, end) for end in ends))
                options = subsets(sorted(ancestors & pool - {node}))
                assert not any(works(model, node, given, effect) for given in options)
    assert conditional > 10


def test_published_instruments_match_dagitty(published):
    rng = random.Random(0)
    for dag, answers in published_cases(published):
        wanted = {item["instrument"] for item in answers["instruments"]}
        found, model = dv.instruments(dag), Population(dag, rng)
        assert {i.instrument for i in found} == wanted - set(answers["descendants_of_treatment"])
        assert all(works(model, item.instrument, item.given) for item in found)


@pytest.mark.parametrize("selection", ["y -> s", "d -> s", "{z y} -> s"])
def test_selection_spoils_an_instrument(selection):
    text = "z -> d -> y  d <-> y"
    assert len(dv.instruments(question(text))) == 1
    spoiled = dv.instruments(question(f"{text}  {selection}  s [selected]"))
    assert not spoiled
    assert "none found" in str(spoiled)


def test_the_simplest_come_first():
    found = dv.instruments(question("a -> z -> d -> y  d <-> y  b -> d  w -> {b y}"))
    assert [item.instrument for item in found] == ["z", "a", "b"]
    assert found.to_dict()["found"][-1] == {"instrument": "b", "given": ["w"]}
    assert found.to_frame().shape == (3, 2)
    assert "b, controlling for w" in str(found)


def test_a_long_chain_of_instruments():
    names, edges = chain(10_000)
    edges += [(names[-1], "d"), ("d", "y")]
    links = [("d", "y"), (names[0], "y")]
    found = dv.instruments(dv.DAG(edges, bidirected=links, treatment="d", outcome="y"))
    assert len(found) == 9_999
    assert {item.given for item in found} == {frozenset({"c0"})}
    assert "9,979 more" in str(found)
