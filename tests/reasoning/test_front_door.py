import random
from itertools import combinations

import networkx as nx
import pytest

import dagovb as dv
from tests.random_graphs import candidates, subsets
from tests.reasoning.population import Population, chain, question

GRAPHS = 300


def mediated_dag(rng, selection):
    """A sparse DAG with no direct edge, since few random graphs have a front door."""
    names = [f"v{index}" for index in range(rng.randint(2, 6))]
    order = [*names, "y"]
    order.insert(rng.randint(0, 2), "d")
    pairs = [pair for pair in combinations(order, 2) if pair != ("d", "y")]
    edges = [pair for pair in pairs if rng.random() < 0.4]
    links = [pair for pair in pairs if rng.random() < 0.04] + [("d", "y")] * rng.randint(0, 1)
    latent = [name for name in names if rng.random() < 0.15]
    selected = [name for name in names if name not in latent and rng.random() < selection]
    marks = {"treatment": "d", "outcome": "y", "latent": latent, "selected": selected}
    return dv.DAG(edges, bidirected=links, nodes=order, **marks)


def meets_pearls_criterion(graph, door):
    def without_arrows_from(nodes):
        return nx.restricted_view(graph, [], list(graph.out_edges(nodes)))

    return (
        not nx.has_path(nx.restricted_view(graph, door, []), "d", "y")
        and nx.is_d_separator(without_arrows_from(["d"]), {"d"}, set(door), set())
        and nx.is_d_separator(without_arrows_from(door), {"y"}, set(door), {"d"})
    )


def test_agrees_with_brute_force():
    rng, sizes = random.Random(0), set()
    for _ in range(GRAPHS):
        dag = mediated_dag(rng, selection=0)
        graph, door = dv.to_networkx(dag), dv.front_door(dag)
        if not nx.has_path(graph, "d", "y"):
            assert door is None
            continue
        doors = [s for s in subsets(candidates(dag)) if meets_pearls_criterion(graph, s)]
        assert door in doors if doors else door is None
        assert not any(other < door for other in doors)
        sizes.add(len(door or ()))
    assert sizes >= {0, 1, 2, 3}


def test_the_two_steps_give_the_effect_even_under_selection():
    rng, selected = random.Random(1), 0
    for _ in range(GRAPHS * 2):
        dag = mediated_dag(rng, selection=0.2)
        if door := dv.front_door(dag):
            model = Population(dag, rng)
            steps = [
                model.slope(m, "d") * model.slope("y", m, {"d", *door} - {m})
                for m in door.mediators
            ]
            assert sum(steps) == pytest.approx(model.effect["total"])
            selected += bool(dag.selected)
    assert selected > 10


def test_two_mediators():
    door = dv.front_door(question("d -> {m n} -> y  d <-> y"))
    assert door == {"m", "n"}
    assert str(door).startswith("There is a front door through m and n.")


def test_a_confounder_of_the_mediator_goes_with_it():
    door = dv.front_door(question("d -> m -> y  d <-> y  w -> {m y}"))
    assert door.to_dict() == {"mediators": ["m"], "controls": ["w"]}
    assert "controlling for d and w" in str(door)


@pytest.mark.parametrize("extra", ["d -> y", "m <-> y", "m <-> d", "y -> s  s [selected]"])
def test_what_shuts_the_door(extra):
    assert dv.front_door(question(f"d -> m -> y  d <-> y  {extra}")) is None


def test_a_long_chain_whose_members_fall_one_by_one():
    names, edges = chain(10_000)
    links = [(names[0], names[-1]), *edges[2:]]
    dag = dv.DAG(edges, bidirected=links, treatment=names[0], outcome=names[-1])
    assert dv.front_door(dag) == {"c1"}
