import copy
import json
import pickle
import random
from itertools import islice

import pytest

import dagovb as dv
from tests.brute_force import validity
from tests.random_graphs import candidates, messy_dag, random_dag, subsets
from tests.reasoning.population import Population, chain, published_cases, question

GRAPHS = 120


def minimal(sets):
    return [s for s in sets if not any(other < s for other in sets)]


def in_order(sets):
    return sorted(map(sorted, sets))


def parallel_back_doors(count):
    edges = [[(f"a{i}", f"b{i}"), (f"a{i}", "y"), (f"b{i}", "d")] for i in range(count)]
    return dv.DAG([("d", "y"), *(e for path in edges for e in path)], treatment="d", outcome="y")


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_sets_agree_with_brute_force(effect):
    rng = random.Random(effect)
    for _ in range(GRAPHS):
        dag = messy_dag(rng)
        valid = list(filter(validity(dag, effect), subsets(candidates(dag))))
        assert in_order(dv.adjustment_sets(dag, effect=effect)) == in_order(minimal(valid))

        include = {node for node in candidates(dag) if rng.random() < 0.15}
        exclude = {node for node in candidates(dag) if rng.random() < 0.15} - include
        sets = dv.adjustment_sets(dag, effect=effect, include=include, exclude=exclude)
        wanted = minimal([s for s in valid if include <= s and not exclude & s])
        assert in_order(sets) == in_order(wanted)
        assert str(sets).startswith("No valid set") == (not wanted)

        if valid:
            smallest = dv.smallest_set(dag, effect=effect)
            assert smallest in valid
            assert len(smallest) == min(map(len, valid))
        else:
            with pytest.raises(dv.DagovbError, match="No set of observed controls is valid"):
                dv.smallest_set(dag, effect=effect)


def test_graphs_with_many_sets_agree_with_subsets():
    rng, most = random.Random(1), 0
    for _ in range(GRAPHS // 4):
        names = [f"v{index}" for index in range(9)]
        edges = [(a, b) for i, a in enumerate(names) for b in names[:i] if rng.random() < 0.2]
        edges += [(name, rng.choice("dy")) for name in names if rng.random() < 0.7]
        dag = dv.DAG([("d", "y"), *edges], treatment="d", outcome="y", nodes=names)
        back_door = dag.without_edge("d", "y")
        wanted = minimal([s for s in subsets(names) if dv.d_separated(back_door, "d", "y", s)])
        assert in_order(dv.adjustment_sets(dag)) == in_order(wanted)
        assert dv.smallest_set(dag) in wanted
        assert len(dv.smallest_set(dag)) == min(map(len, wanted))
        most = max(most, len(wanted))
    assert most >= 6


def test_the_smallest_set_is_the_most_precise_of_its_size():
    rng = random.Random(2)
    for _ in range(GRAPHS):
        dag = random_dag(rng, (6, 10), latent=0.1)
        if sets := list(dv.adjustment_sets(dag)):
            smallest, model = dv.smallest_set(dag), Population(dag, rng)
            best = min(model.variance(s) for s in sets if len(s) == len(smallest))
            assert model.variance(smallest) == pytest.approx(best)


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_published_sets_match_dagitty(published, effect):
    for dag, answers in published_cases(published):
        wanted = answers[f"minimal_{effect}"]
        assert in_order(dv.adjustment_sets(dag, effect=effect)) == in_order(wanted)
        assert len(dv.smallest_set(dag, effect=effect)) == min(map(len, wanted))


def test_no_controls_needed_and_no_valid_set_differ():
    free, hopeless = (dv.adjustment_sets(question(t)) for t in ("d -> y", "d -> y  d <-> y"))
    assert (bool(free), bool(hopeless)) == (True, False)
    assert (list(free), list(hopeless)) == ([frozenset()], [])
    assert "No controls needed" in str(free)
    assert "No valid set" in str(hopeless)
    assert "d ↔ y" in str(hopeless)


def test_a_mediator_serves_only_the_direct_effect():
    dag = question("d -> m -> y  d -> y")
    assert list(dv.adjustment_sets(dag, effect="direct")) == [{"m"}]
    assert "Controlling for m would distort" in str(dv.adjustment_sets(dag, include="m"))


def test_no_minimal_set_is_missed():
    assert list(dv.adjustment_sets(question("g -> p -> d -> y  g -> y"))) == [{"g"}, {"p"}]


def test_a_latent_node_is_never_offered():
    dag = question("u [latent]  u -> {d y}  d -> y")
    assert list(dv.adjustment_sets(dag)) == []
    with pytest.raises(dv.DagovbError, match="The cause is u, which is not measured"):
        dv.smallest_set(dag)


def test_minimal_is_not_smallest():
    dag = question("r -> {g h y}  {g h} -> d -> y")
    assert in_order(dv.adjustment_sets(dag)) == [["g", "h"], ["r"]]
    assert dv.smallest_set(dag) == {"r"}
    mirrored = question("r -> {g h d}  {g h d} -> y")
    assert next(dv.adjustment_sets(mirrored)) == {"g", "h"}
    assert dv.smallest_set(mirrored) == {"r"}


def test_fifty_confounders_are_one_set():
    names = [f"c{index}" for index in range(50)]
    dag = question(f"{{{' '.join(names)}}} -> {{d y}}  d -> y")
    assert list(dv.adjustment_sets(dag)) == [set(names)]
    assert dv.smallest_set(dag) == set(names)


def test_two_to_the_sixty_sets_are_listed_lazily():
    sets = dv.adjustment_sets(parallel_back_doors(60))
    assert "more minimal valid sets" in str(sets)
    assert len({s for s in islice(sets, 100) if len(s) == 60}) == 100
    assert len(set(dv.adjustment_sets(parallel_back_doors(8)))) == 2**8


def test_a_long_back_door_needs_no_recursion():
    names, edges = chain(3000)
    edges += [(names[0], "y"), (names[-1], "d"), ("d", "y")]
    sets = dv.adjustment_sets(dv.DAG(edges, treatment="d", outcome="y"))
    assert list(islice(sets, 3)) == [{"c0"}, {"c1"}, {"c2"}]


def test_printing_consumes_nothing():
    sets = dv.adjustment_sets(parallel_back_doors(4))
    before = str(sets)
    assert "<li>" in sets._repr_html_()
    assert next(sets) == sets.first[0]
    assert str(sets) == before
    assert len(list(sets)) == 15
    assert json.loads(json.dumps(sets.to_dict()))["has_more"]
    assert "There are 16 minimal" in str(sets.showing(16))
    assert sets.showing(99).to_frame().shape == (16, 2)


def test_the_order_ignores_how_the_graph_was_typed():
    dag = parallel_back_doors(4)
    retyped = dv.DAG(dag.edges[::-1], treatment="d", outcome="y")
    assert list(dv.adjustment_sets(dag)) == list(dv.adjustment_sets(retyped))


def test_exclusions_that_leave_nothing_are_blamed():
    text = str(dv.adjustment_sets(question("g -> {d y}  d -> y"), exclude="g"))
    assert "without g" in text
    assert "loosen include or exclude" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"include": "agee"}, "Did you mean 'age'"),
        ({"exclude": ["agee"]}, "Did you mean 'age'"),
        ({"include": "u"}, "'u' is latent"),
        ({"include": "y"}, "'y' is the outcome"),
        ({"include": "age", "exclude": "age"}, "both include and exclude"),
        ({"effect": "indirect"}, "not one coefficient"),
        ({"effect": "natural"}, "'natural' is unknown"),
    ],
)
def test_bad_arguments_fail_at_the_call(arguments, message):
    with pytest.raises(dv.DagovbError, match=message):
        dv.adjustment_sets(question("u [latent]  u -> age -> {d y}  d -> y"), **arguments)


@pytest.mark.parametrize("count", [0, -1, 2.5, "3"])
def test_a_bad_count_is_refused(count):
    with pytest.raises(dv.DagovbError, match="whole number"):
        dv.adjustment_sets(question("d -> y")).showing(count)


def test_the_smallest_set_is_an_ordinary_frozenset():
    smallest = dv.smallest_set(question("{b a} -> {d y}  d -> y"))
    assert {smallest} == {frozenset("ab")}
    assert str(smallest).startswith("Control for a and b ")
    assert smallest.to_dict() == {"controls": ["a", "b"], "withheld": None}
    assert str(pickle.loads(pickle.dumps(smallest))) == str(copy.copy(smallest)) == str(smallest)
