"""Effects with nodes held, indirect effects and joint ones, against exact arithmetic."""

import os
import random
from collections import Counter
from itertools import combinations, permutations

import pytest

import dagovb as dv
from dagovb.reasoning.combination import Combination
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import minimal_set
from dagovb.reasoning.target import on_paths
from tests.oracle import Exact, keeps_signs, symbol
from tests.random_graphs import candidates, messy_dag, random_controls, random_dag, subsets

GRAPHS = int(os.environ.get("DAGOVB_GRAPHS", 300))


def some(rng, nodes, share=0.4):
    return [node for node in nodes if rng.random() < share]


def agrees(prediction, dag, bias_in, rng):
    """Whether exact arithmetic bears out the verdict, in random models and in any witnesses."""
    biases = [symbol(bias_in(Exact(dag, rng))) for _ in range(3)]
    if prediction.sign == "ambiguous":
        witnesses = prediction.witnesses
        signs = [symbol(bias_in(Exact(witness))) for witness in witnesses]
        assert all(keeps_signs(witness, dag) for witness in witnesses if not dag.bidirected)
        return signs == ["+", "-"]
    return "0" not in biases if prediction.sign == "undecided" else {*biases} == {prediction.sign}


def test_the_verdict_holds_whichever_nodes_are_held():
    rng, seen = random.Random(0), Counter()
    for _ in range(GRAPHS):
        dag = random_dag(rng, (4, 8), signs=rng.choice(["+", "+-"]), latent=0.15)
        held, controls = some(rng, candidates(dag)), random_controls(rng, dag)
        x, y = dag.treatment, dag.outcome

        def bias(model, held=held, given=frozenset([*held, *controls]), x=x, y=y):
            return model.coefficient(x, y, given) - model.effect_of(x, y, held)

        prediction = dv.predict_bias(dag, controls, held=held)
        assert agrees(prediction, dag, bias, rng)
        assert dv.check(dag, controls, held=held).valid == (prediction.sign == "0")
        seen[prediction.sign] += 1
    assert seen.keys() == {"+", "-", "0", "ambiguous"}


def test_the_sets_with_nodes_held_are_the_minimal_valid_ones():
    rng, seen = random.Random(1), Counter()
    for _ in range(GRAPHS // 2):
        dag = messy_dag(rng, (4, 7))
        held = frozenset(some(rng, candidates(dag), 0.3))
        valid = [s for s in subsets(candidates(dag)) if s >= held and dv.check(dag, s, held=held)]
        minimal = {s for s in valid if not any(other < s for other in valid)}
        assert sorted(map(sorted, dv.adjustment_sets(dag, held=held))) == sorted(
            map(sorted, minimal)
        )
        found = dv.check(dag, random_controls(rng, dag), held=held)
        assert found.advised in valid if valid else found.obstacle
        assert str(found)
        if valid:
            assert len(dv.smallest_set(dag, held=held)) == min(map(len, valid))
            assert dv.optimal_set(dag, held=held) in valid
        seen[bool(valid)] += 1
    assert min(seen.values()) > 10


def test_the_missing_arrows_with_nodes_held_are_those_that_spoil_the_set():
    rng, seen = random.Random(2), 0
    for _ in range(GRAPHS // 3):
        dag = random_dag(rng, (4, 6))
        held = some(rng, candidates(dag))
        if not held or not (controls := next(dv.adjustment_sets(dag, held=held), None)):
            continue
        spoiling = set()
        for a, b in combinations(sorted(dag.nodes), 2):
            if not dv.check(dag.with_edge(a, b, bidirected=True), controls, held=held):
                spoiling.add((a, "<->", b))
        for a, b in permutations(dag.nodes, 2):
            is_possible = b not in dag.structure.ancestors([a])
            if is_possible and not dv.check(dag.with_edge(a, b), controls, held=held):
                spoiling.add((a, "->", b))
        assert {arrow.edge for arrow in dv.check(dag, controls, held=held).rests_on} == spoiling
        seen += 1
    assert seen > 10


def mediated_dags(rng, count):
    while count:
        dag = random_dag(rng, (4, 8), signs=rng.choice(["+", "+-"]), latent=0.2)
        mediators = on_paths(dag.structure, dag.treatment, dag.outcome) - {dag.outcome}
        if measured := sorted(mediators - dag.latent):
            count -= 1
            through = some(rng, measured) or None
            yield dag, through, through or mediators, through or measured


def test_the_verdict_on_an_indirect_effect_holds():
    rng, seen = random.Random(3), Counter()
    for dag, through, passed, added in mediated_dags(rng, GRAPHS):
        controls = [node for node in some(rng, candidates(dag)) if node not in added]

        def bias(model, x=dag.treatment, y=dag.outcome, given=controls, added=added, passed=passed):
            fall = model.coefficient(x, y, given) - model.coefficient(x, y, [*given, *added])
            return fall - model.effect_of(x, y) + model.effect_of(x, y, passed)

        prediction = dv.predict_bias(dag, controls, effect="indirect", through=through)
        assert agrees(prediction, dag, bias, rng)
        assert str(prediction)
        assert prediction.paragraph
        model = Exact(dag, rng)
        effect = model.effect() - model.effect_of(dag.treatment, dag.outcome, passed)
        assert prediction.effect_sign in ("?", symbol(effect))
        seen[prediction.sign] += 1
    print(seen)
    assert min(seen[sign] for sign in ("+", "-", "0", "ambiguous")) > 10
    assert seen["undecided"] < 0.1 * GRAPHS


def test_a_combination_of_regressions_gives_the_effect_exactly():
    rng, seen = random.Random(4), Counter()
    for dag, through, passed, added in mediated_dags(rng, GRAPHS):
        model, x, y = Exact(dag, rng), dag.treatment, dag.outcome
        held = {*added, *some(rng, candidates(dag), 0.2)}
        truths = {
            Question.of_any(dag, "indirect", None, through): model.effect()
            - model.effect_of(x, y, passed),
            Question.of(dag, held=held): model.effect_of(x, y, held),
            Question.of(dag, "direct"): model.effect("direct"),
        }
        for question, truth in truths.items():
            if combination := Combination.of(question, dag.observed):
                slopes = {
                    t: model.coefficient(t.treatment, t.outcome, minimal_set(question.about(t)))
                    for t in combination.pieces
                }
                assert combination.value(slopes) == truth
                seen[question.target.effect] += 1
    assert seen["indirect"] > GRAPHS / 3
    assert seen["total"] > GRAPHS / 20


def test_joint_sets_are_those_that_give_every_effect():
    rng, seen = random.Random(5), Counter()
    for _ in range(GRAPHS // 2):
        dag = random_dag(rng, (5, 7), latent=0.15)
        if not (others := candidates(dag)):
            continue
        treatments = {dag.treatment, *rng.sample(others, min(len(others), rng.choice([1, 1, 2])))}
        model, y, joint = Exact(dag, rng), dag.outcome, dag.replace(treatment=treatments)

        def is_unbiased(controls, model=model, y=y, treatments=treatments):
            return all(
                model.coefficient(x, y, controls | treatments - {x})
                == model.effect_of(x, y, treatments - {x})
                for x in treatments
            )

        sets = list(subsets([node for node in others if node not in treatments]))
        valid = list(filter(is_unbiased, sets))
        assert [s for s in sets if dv.check(joint, s)] == valid
        minimal = (s for s in valid if not any(other < s for other in valid))
        assert sorted(map(sorted, dv.adjustment_sets(joint))) == sorted(map(sorted, minimal))
        found = dv.check(joint, rng.choice(sets))
        assert found.advised in valid if valid else found.obstacle
        assert "''" not in f"{found}{dv.adjustment_sets(joint)}{found.to_dict()}"
        if valid:
            assert dv.optimal_set(joint) in valid
            assert len(dv.smallest_set(joint)) == min(map(len, valid))
        seen[bool(valid)] += 1
    assert min(seen.values()) > 10


def test_an_audit_is_right_about_every_coefficient():
    rng, seen = random.Random(6), Counter()
    for _ in range(GRAPHS):
        dag = random_dag(rng, (4, 8), signs=rng.choice(["+", "+-"]), latent=0.15)
        y, regressors = dag.outcome, [dag.treatment, *some(rng, candidates(dag), 0.6)]
        audited = dv.audit(dag.replace(treatment=()), f"{y} ~ {' + '.join(regressors)}")
        assert list(audited) == regressors
        for x, found in audited.items():
            others = set(regressors) - {x}

            def bias(model, x=x, y=y, others=others):
                return model.coefficient(x, y, others) - model.effect_of(x, y, others)

            assert agrees(found.bias, dag, bias, rng)
            assert found.valid == (found.sign == "0")
            model = Exact(dag, rng)
            assert model.effect_of(x, y, found.held) == model.effect_of(x, y, others)
            assert bool(found.held) == (model.effect_of(x, y) != model.effect_of(x, y, others))
            seen[found.verdict] += 1
        assert str(audited)
    assert len(seen) == 3


MEDIATED = "x [exposure]  y [outcome]  x -> m -> y [+]  x -> y [+]  w -> y  "


@pytest.mark.parametrize(
    ("more", "options", "sign"),
    [
        ("u [latent]  u -> {m y} [+]", {"through": "m"}, "+"),
        ("u [latent]  u -> {x y} [+]", {"effect": "indirect"}, "0"),
        ("m [reliability=0.7]", {"through": "m"}, "-"),
        ("x [kind=binary]  u [latent]  u -> {x m} [+]", {"through": "m"}, "+"),
        ("u [latent]  u -> {m y} [+]", {"held": "m"}, "-"),
        ("x -> k -> y [+]", {"held": "m"}, "0"),
        ("x -> k -> y [+]  k [kind=binary]", {"through": "m"}, "0"),
    ],
)
def test_simulation_bears_out_the_verdict(more, options, sign):
    found = dv.verify(dv.parse(MEDIATED + more), **options)
    assert (found.prediction.sign, found.status) == (sign, "confirmed")
    wrong = {"+": "-", "-": "+", "0": "+"}[sign]
    assert dv.verify(dv.parse(MEDIATED + more), expect=wrong, **options).status == "contradicted"


@pytest.mark.parametrize(
    ("more", "options", "cause"),
    [
        ("m [kind=binary]", {"through": "m"}, "not linear, since m"),
        ("y [kind=binary]", {"effect": "indirect"}, "not linear, since y"),
        ("", {"through": "w"}, "'w' lies on no causal path"),
        ("m [latent]", {"effect": "indirect"}, "what is not measured"),
        ("m [latent]", {"held": "m"}, "'m' is latent"),
        ("", {"held": "y"}, "'y' is the treatment or the outcome"),
        ("", {"held": "w", "through": "m"}, "Ask for one effect"),
    ],
)
def test_what_cannot_be_answered_is_refused_by_name(more, options, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        dv.predict_bias(dv.parse(MEDIATED + more), **options)


def test_each_of_several_treatments_is_judged_with_the_others_held():
    dag = dv.parse(MEDIATED + "m [exposure]  u [latent]  u -> {m y} [+]")
    found = dv.predict_bias(dag)
    assert {node: bias.sign for node, bias in found.items()} == {"m": "+", "x": "-"}
    assert dv.predict_bias(dag, held="m").to_dict() == found["x"].to_dict()
    assert dv.verify(dag)


def test_the_diagram_shows_the_paths_of_the_effect_that_is_asked_for():
    dag = dv.parse(MEDIATED + "u [latent]  u -> {m y} [+]")
    through = dv.draw(dag, through="m").highlight
    assert through.causal == {("x", "m"), ("m", "y")}
    assert through.biasing == {("u", "m"), ("u", "y")}
    assert "m" not in through.bad_controls
    assert dv.draw(dag, held="m").highlight.causal == {("x", "y")}
    assert dv.draw(dag.with_node("m", treatment=True)).highlight.causal == {("x", "y"), ("m", "y")}
