"""Each printed claim about what controlling does, against the covariances of linear models."""

import random
import re
from collections import Counter
from dataclasses import replace

import networkx as nx
import pytest

import dagovb as dv
from dagovb.analysis import analyze
from tests.bias.test_against_oracle import GRAPHS
from tests.brute_force import all_paths, is_directed, is_open
from tests.random_graphs import candidates, messy_dag, random_controls, random_dag, subsets
from tests.reasoning.population import Population, question

TINY = 1e-11
effects = pytest.mark.parametrize("effect", ["total", "direct"])


def cases(seed):
    """Every other graph is thinned, because in a dense one nearly every node is a confounder."""
    rng = random.Random(seed)
    for index in range(GRAPHS):
        dag = messy_dag(rng, (4, 8))
        if index % 2:
            dag = dag.replace(edges=[edge for edge in dag.edges if rng.random() < 0.6])
        yield rng, dag, Population(dag, rng)


def unbiased(model, controls, effect="total"):
    return abs(model.bias(controls, effect)) < TINY


def open_paths(dag, controls, effect="total"):
    """The open paths that don't carry the effect, by listing them all."""
    graph = dv.to_networkx(dag)
    return {
        tuple(path)
        for path in all_paths(graph, dag.treatment, dag.outcome)
        if is_open(graph, path, {*controls, *dag.selected})
        and not (is_directed(graph, path) and (effect == "total" or len(path) == 2))
    }


def claims(dag, model, node, given):
    """For the words of each piece of advice, a test of it."""
    graph, x, y = dv.to_networkx(dag), dag.treatment, dag.outcome
    before, after = model.bias([]), model.bias([node])
    same = after == pytest.approx(before, abs=TINY)
    gain = model.variance([]) / model.variance([node]) - 1

    def opens():
        return open_paths(dag, [node]) - open_paths(dag, [])

    def blocks():
        whole = dag.replace(selected=[])
        return any(
            graph.has_edge(p[1], x) for p in open_paths(whole, []) - open_paths(whole, [node])
        )

    return {
        "blocks back-door paths": blocks,
        "alone opens a biasing path.": opens,
        "blocks some biasing paths and opens another": lambda: blocks() and opens(),
        "where none was open": lambda: abs(before) < TINY < abs(after),
        "blocks the effect": lambda: nx.has_path(graph, node, y) and abs(after) > TINY,
        "distorts the effect": lambda: abs(after) > TINY,
        "alone enlarges the bias": lambda: after / before > 1,
        "only enlarges the bias": lambda: model.bias({node, *given}) / model.bias(given) > 1,
        "removes part of the bias": lambda: 0 < after / before < 1,
        "adds precision and leaves any bias": lambda: same and gain > 0,
        "adds no bias but costs precision": lambda: same and gain < 0,
        "changes nothing": lambda: same and abs(gain) < TINY,
        "not sure to reduce the bias": lambda: abs(before) > TINY,
    }


def test_what_classify_says_of_controlling_for_a_node():
    seen = Counter()
    for _, dag, model in cases("roles"):
        roles = dv.classify(dag)
        advice = {(row["node"], row["if_controlled"]) for row in roles.to_dict()["roles"]}
        assert Counter(node for node, _ in advice) == Counter(
            set(dag.nodes) - {dag.treatment, dag.outcome}
        )
        for node, words in advice:
            assert ("not a choice" in words) == (node in dag.selected)
            if node not in dag.selected:
                tests = claims(dag, model, node, roles.conditional_instruments.get(node))
                (claim,) = [claim for claim in tests if claim in words]
                assert tests[claim](), (dag.edges, node, words)
                seen[claim] += 1
    assert seen.keys() == tests.keys()


@effects
def test_any_part_of_the_advice_on_precision_can_be_followed(effect):
    both = 0
    for _, dag, model in cases(effect):
        for controls in list(subsets(candidates(dag)))[:16]:
            if result := dv.check(dag, controls, effect=effect):
                assert unbiased(model, controls, effect)
                for part in subsets(sorted(result.wasteful | result.helpful)):
                    assert unbiased(model, controls ^ part, effect)
                    assert model.variance(controls ^ part) <= model.variance(controls) + TINY
                both += bool(result.wasteful and result.helpful)
    assert both


@effects
def test_the_faults_are_real_and_the_repair_goes_with_the_rest_of_the_advice(effect):
    seen = Counter()
    for rng, dag, model in cases(f"repair {effect}"):
        controls = frozenset(random_controls(rng, dag))
        result = dv.check(dag, controls, effect=effect)
        assert result.valid == unbiased(model, controls, effect)
        graph = dv.to_networkx(dag)
        for node, words in re.findall(r"- (\w+) is a .*?: (.*)", str(result)):
            if "opens a path" in words:
                causes = nx.ancestors(graph, node) | {node}
                assert any(
                    b in causes and graph.has_edge(a, b) and graph.has_edge(c, b)
                    for path in open_paths(dag, controls, effect)
                    for a, b, c in zip(path, path[1:], path[2:], strict=False)
                )
            elif "can open a path" in words:
                others = subsets(set(candidates(dag)) - {node})
                assert any(open_paths(dag, {node, *z}) - open_paths(dag, z) for z in others)
            else:
                assert not unbiased(model, {node} - dag.selected, effect)
            kept = result.repair and node in result.repair.controls | dag.selected
            assert ("closes again" in words) == bool(kept)
            seen["opens" in words] += 1
        for part in subsets(sorted(result.amplifiers)):
            if part:
                assert model.bias(controls, effect) / model.bias(controls - part, effect) > 1
            if repair := result.repair:
                assert unbiased(model, (controls | repair.add) - repair.drop - part, effect)
    assert len(seen) == 2


@effects
def test_what_is_said_of_the_sets(effect):
    for _, dag, model in cases(f"sets {effect}"):
        valid = [z for z in subsets(candidates(dag)) if unbiased(model, z, effect)]
        minimal = {z for z in valid if not any(other < z for other in valid)}
        assert set(dv.adjustment_sets(dag, effect=effect)) == minimal
        if valid:
            smallest = dv.smallest_set(dag, effect=effect)
            assert len(smallest) == len(valid[0])
            rivals = [model.variance(z) for z in valid if len(z) == len(smallest)]
            assert model.variance(smallest) == pytest.approx(min(rivals))
        for node in candidates(dag):
            words = str(dv.adjustment_sets(dag, effect=effect, include=[node]))
            assert words.startswith("No valid set") != any(node in z for z in valid)
            assert "Valid sets do exist" not in " ".join(words.split()) or valid


@effects
def test_measuring_what_the_obstacle_names_allows_a_valid_set(effect):
    cured = 0
    for _, dag, model in cases(f"obstacle {effect}"):
        obstacle = dv.check(dag, effect=effect).obstacle
        if obstacle and "would allow a valid set" in str(obstacle):
            graph = dv.to_networkx(dag)
            behind = [
                u for u in graph if u not in dag and tuple(sorted(graph[u])) in obstacle.links
            ]
            measured = {*obstacle.latent, *behind}
            assert any(unbiased(model, z | measured, effect) for z in subsets(candidates(dag)))
            cured += 1
    assert cured > 10


def test_a_selection_that_is_said_to_bias_any_instrument_does():
    rng, tried = random.Random(0), 0
    for _ in range(GRAPHS):
        dag = random_dag(rng, (4, 6), selected=0.3)
        if "would bias any instrument" in " ".join(str(dv.instruments(dag)).split()):
            model = Population(dag, rng)
            for node in set(candidates(dag)) - dv.classify(dag).bad_controls:
                for given in subsets(set(candidates(dag)) - {node}):
                    first, reduced = (
                        model.cov(v, node, given) for v in (dag.treatment, dag.outcome)
                    )
                    assert abs(first) < TINY or abs(reduced / first - model.effect["total"]) > TINY
                    tried += 1
    assert tried


@effects
def test_analyze_names_each_node_once_and_calls_no_advised_control_bad(effect):
    for rng, dag, model in list(cases(f"analyze {effect}"))[::3]:
        result = analyze(dag, random_controls(rng, dag), effect=effect, simulation=False)
        assert result.check.obstacle or unbiased(model, result.check.advised, effect)
        section = str(replace(result, verbose=True)).partition("\nROLES\n")[2].split("\n\n")[0]
        assert "ontrolling for" not in section
        lines = re.findall(r"- (v.*?): (.*?)\.", section)
        named = [(node, title) for nodes, title in lines for node in re.findall(r"v\d", nodes)]
        assert len(named) == len(dict(named)) == len(dag.nodes) - 2
        assert not any("bad control" in dict(named)[node] for node in result.check.advised)


def test_dropping_one_control_and_adding_another_is_not_advised_if_that_biases():
    result = dv.check(question("z -> d -> y  z -> w  w <-> y"), ["z"])
    assert (result.wasteful, result.helpful) == ({"z"}, set())


def test_an_instrument_that_the_repair_needs_is_not_called_an_amplifier():
    dag = question("{z w} -> {k d}  k -> d  k <-> y")
    result = dv.check(dag, ["z"])
    assert not dv.check(dag, result.repair.controls - {"z"})
    assert not result.amplifiers


def test_a_confounder_that_is_also_a_collider_gets_one_piece_of_advice():
    dag = question("{age sex} -> {d town y}  town -> {d y}  d -> y")
    (line,) = [line for line in str(dv.classify(dag)).split("\n  - ") if "town:" in line]
    assert "blocks some biasing paths and opens another" in " ".join(line.split())
    words = str(analyze(dag, simulation=False))
    assert "Control for age, sex and town" in words
    assert "opens" not in words


def test_a_proxy_is_promised_to_help_only_where_that_is_proved():
    pure = "u [latent]  u -> {d y p}  d -> y"
    assert dv.classify(question(pure)).if_controlled["p"] == "shrinks bias"
    tainted, rng = question(f"{pure}  v -> {{d p}}"), random.Random(0)
    assert dv.classify(tainted).if_controlled["p"] == "opens a path"
    models = [Population(tainted, rng) for _ in range(100)]
    assert any(abs(model.bias(["p"])) > abs(model.bias([])) for model in models)


def test_a_conditional_instrument_is_named_and_painted():
    dag = question("d <-> y  c -> {z y}  z -> d -> y")
    roles = dv.classify(dag)
    assert "z" in roles.confounders
    assert roles["z"] == ("confounder", "conditional instrument")
    assert "an instrument given c" in " ".join(str(roles).split())
    boxes = {box.name: box for box in dv.draw(dag).scene.boxes}
    assert " ".join(boxes["z"].lines) == "z (instrument)"
    assert "z (instrument given c)" in dv.draw(dag).svg()
    assert boxes["z"].look.fill != boxes["c"].look.fill


def test_advice_that_is_followed_does_not_reverse():
    rng, advised = random.Random(0), 0
    for _ in range(GRAPHS):
        dag = random_dag(rng, (7, 11))
        dag = dag.replace(edges=[edge for edge in dag.edges if rng.random() < 0.6])
        for controls in dv.adjustment_sets(dag).first:
            before = dv.check(dag, controls)
            after = dv.check(dag, before.advised)
            assert after.valid
            assert before.helpful.isdisjoint(after.wasteful)
            assert before.wasteful.isdisjoint(after.helpful)
            advised += len(before.helpful) > 1
    assert advised > 10
