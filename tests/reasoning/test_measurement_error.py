"""`reliability`, against the same DAG spelled out by hand and against exact arithmetic."""

import random
from collections import Counter
from fractions import Fraction

import pytest

import dagovb as dv
from tests import sized_models
from tests.bias.test_against_oracle import GRAPHS
from tests.oracle import Exact, keeps_signs, symbol
from tests.random_graphs import candidates, messy_dag, random_controls, random_dag, subsets
from tests.reasoning.population import question
from tests.reasoning.test_front_door import mediated_dag

effects = pytest.mark.parametrize("effect", ["total", "direct"])


def with_error(rng, dag, treatment):
    for node in dag.observed:
        if node not in dag.selected and rng.random() < (
            treatment if node == dag.treatment else 0.4
        ):
            dag = dag.with_node(node, reliability=rng.choice([0.3, 0.5, 0.9]))
    return dag


def cases(seed, treatment, share=1.0):
    rng = random.Random(seed)
    for index in range(int(GRAPHS * share)):
        dag = messy_dag(rng, (3, 6), signs="+-" if index % 4 else "++-?")
        yield rng, with_error(rng, dag, treatment), random_controls(rng, dag)


def spelled_out(dag):
    """Each noisy v has a child v_m, and is latent unless it is the treatment or the outcome."""
    return dag.replace(
        edges=[*dag.edges, *((v, f"{v}_m", 1) for v in dag.noisy)],
        nodes={v: dag.attributes_of(v) | {"reliability": None} for v in dag.nodes},
        latent=dag.latent | dag.noisy - {dag.treatment, dag.outcome},
    )


def columns(dag, nodes):
    return frozenset(f"{v}_m" if v in dag.noisy else v for v in nodes)


class Measured(Exact):
    """An exact model with columns. Given `rng`, any reliability is drawn, and else the stated."""

    def __init__(self, dag, rng=None):
        super().__init__(dag, rng)
        for v in sorted(dag.noisy):
            stated = Fraction(repr(dag.reliability(v)[0]))
            self.cov[v, v] /= Fraction(rng.randint(1, 999), 1000) if rng else stated


@effects
def test_noisy_controls_are_controls_on_a_child(effect):
    for _, dag, controls in cases(effect, treatment=0):
        ends = {dag.treatment, dag.outcome}
        plain, held = spelled_out(dag), columns(dag, controls)
        plain = plain.without_node(f"{dag.outcome}_m") if dag.outcome in dag.noisy else plain
        ours, theirs = dv.check(dag, controls, effect=effect), dv.check(plain, held, effect=effect)
        assert (ours.valid, not ours.obstacle) == (theirs.valid, not theirs.obstacle)
        for name in "wasteful", "helpful", *(() if ours.repair else ("amplifiers",)):
            assert columns(dag, getattr(ours, name)) == getattr(theirs, name)
        if ours.repair:
            assert dv.check(plain, columns(dag, ours.repair.controls), effect=effect)
        if ours.obstacle:
            assert {*ours.obstacle.latent, *ours.obstacle.noisy} == set(theirs.obstacle.latent)
        else:
            assert len(dv.smallest_set(dag, effect=effect)) == len(
                dv.smallest_set(plain, effect=effect)
            )
            best, rival = dv.optimal_set(dag, effect=effect), dv.optimal_set(plain, effect=effect)
            assert (columns(dag, best), best.best_among) == (rival, rival.best_among)
        for include in [], controls[:1]:
            sets = dv.adjustment_sets(dag, effect=effect, include=include)
            wanted = dv.adjustment_sets(plain, effect=effect, include=columns(dag, include))
            assert Counter(columns(dag, z) for z in sets) == Counter(wanted)
        assert [(p.nodes, p.is_open) for p in dv.paths(dag, controls)] == [
            (p.nodes, p.is_open) for p in dv.paths(plain, held)
        ]
        assert dv.d_separated(dag, *ends, controls) == dv.d_separated(plain, *ends, held)
        assert (
            dv.predict_bias(dag, controls, effect=effect).sign
            == dv.predict_bias(plain, held, effect=effect).sign
        )


@effects
def test_the_sign_holds_in_exact_models_and_witnesses_prove_the_rest(effect):
    seen = Counter()
    for rng, dag, controls in cases(effect, treatment=0.7):
        bias = dv.predict_bias(dag, controls, effect=effect)
        assert (bias.sign == "0") == dv.check(dag, controls, effect=effect).valid
        if bias.withheld:
            continue
        seen[bias.sign] += 1
        if bias.sign == "ambiguous" and not dag.selected:
            assert all(keeps_signs(witness, dag) for witness in bias.witnesses)
            found = [symbol(Measured(w).bias(controls, effect)) for w in bias.witnesses]
            assert found == ["+", "-"]
        for model in (Measured(dag, rng) for _ in range(3)):
            if bias.sign in ("+", "-", "0"):
                assert symbol(model.bias(controls, effect)) == bias.sign
            if bias.estimand.only_attenuated:
                assert -1 < model.bias(controls, effect) / model.effect(effect) < 0
                seen["attenuated"] += 1
    assert seen["undecided"] <= GRAPHS / 200
    assert all(seen[kind] for kind in ("+", "-", "0", "ambiguous", "attenuated"))


def test_changes_and_brackets_hold_in_exact_models():
    seen = Counter()
    for rng, dag, controls in cases("change", treatment=0.6, share=0.5):
        model, x, y = Measured(dag, rng), dag.treatment, dag.outcome
        found = dv.bracket(dag)
        for side, sign in (found.lower, "-"), (found.upper, "+"):
            assert side is None or symbol(model.bias(side)) == ("0" if found.identified else sign)
        if controls:
            add, *old = controls
            change = dv.predict_change(dag, add, old)
            claims = [
                (change.sign, model.bias(controls) - model.bias(old)),
                (change.pi[add], model.coefficient(x, add, old)),
                (change.gamma[add], model.coefficient(add, y, [x, *old])),
            ]
            assert all(sign == symbol(value) for sign, value in claims if sign in ("+", "-", "0"))
            if change.witnesses and not dag.selected:
                models = map(Measured, change.witnesses)
                assert [symbol(m.bias(controls) - m.bias(old)) for m in models] == ["+", "-"]
            seen[change.sign] += 1
    assert all(seen[sign] for sign in ("+", "-", "0", "ambiguous"))


def test_the_value_is_that_of_matrix_algebra():
    rng = random.Random(0)
    for _ in range(GRAPHS // 4):
        dag = random_dag(rng, signs=[0.5, -0.3, 1.2], latent=0.15, bidirected=0.07)
        dag, controls = with_error(rng, dag, 0.6), random_controls(rng, dag)
        bias = dv.predict_bias(dag, controls)
        assert bias.value == pytest.approx(sized_models.bias(dag, controls), abs=1e-10)
        assert bias.coefficient == pytest.approx(bias.true_effect + bias.value)
        assert bias.range in (None, (bias.value, bias.value))


def test_instruments_independencies_and_advice_hold_for_the_columns():
    seen = Counter()
    for rng, dag, _ in cases("instruments", treatment=0.5):
        model, x, y = Measured(dag, rng), dag.treatment, dag.outcome
        for item in dv.instruments(dag):
            first, reduced = (model.coefficient(item.instrument, v, item.given) for v in (x, y))
            assert reduced / first == model.effect()
            seen["instrument"] += item.instrument in dag.noisy
        listed = {frozenset((item.a, item.b)): item.given for item in dv.independencies(dag)}
        observed = {x, y, *candidates(dag)}
        for pair in (pair for pair in subsets(observed) if len(pair) == 2):
            options = [listed[pair]] if pair in listed else subsets(observed - pair)
            assert any(not model.coefficient(*pair, z) for z in options) == (pair in listed)
        before = model.bias([])
        for node, advice in dv.classify(dag).if_controlled.items():
            after = model.bias([node]) if node not in dag.selected else None
            if advice in ("nothing", "adds precision", "costs precision"):
                assert after == before
            elif advice in ("enlarges bias", "shrinks bias"):
                assert after / before > 1 if advice == "enlarges bias" else 0 < after / before < 1
                seen[advice] += node in dag.noisy
    assert all(seen[kind] for kind in ("instrument", "enlarges bias", "shrinks bias"))


def test_a_front_door_works_on_the_columns():
    rng, seen = random.Random(0), 0
    for _ in range(GRAPHS * 2):
        dag = with_error(rng, mediated_dag(rng, selection=0), treatment=0.3)
        if door := dv.front_door(dag):
            model = Measured(dag, rng)
            assert model.effect() == sum(
                model.coefficient("d", m, []) * model.coefficient(m, "y", {"d", *door} - {m})
                for m in door.mediators
            )
            seen += bool(dag.noisy)
    assert seen


def test_users_see_only_their_own_names_and_red_means_invalid():
    for _, dag, controls in cases("names", treatment=0.5, share=0.25):
        diagram, verdict = dv.draw(dag, controls, caption=False), dv.check(dag, controls)
        results = [
            diagram, verdict, dv.classify(dag),
            dv.paths(dag, controls), dv.instruments(dag), dv.independencies(dag),
            dv.adjustment_sets(dag), *([] if verdict.obstacle else [dv.optimal_set(dag)]),
        ]  # fmt: skip
        assert not any("*" in f"{result} {result.to_dict()}" for result in results)
        bias = dv.predict_bias(dag, controls)
        assert "*" not in str([bias.paths, bias.edges_to_sign, [w.nodes for w in bias.witnesses]])
        marks = diagram.highlight
        red = marks.biasing or marks.biasing_links or marks.harmful or marks.attenuated
        assert bool(red) != verdict.valid


def test_attenuation():
    dag = question("d -> y [+]  d [reliability=0.8]")
    bias = dv.predict_bias(dag)
    assert (bias.sign, bias.toward_zero, bias.paths[0].attenuated) == ("-", True, True)
    assert "attenuation" in bias.paragraph
    assert "past it" not in bias.paragraph
    assert dv.predict_bias(dag.with_edge("d", "y", 2)).coefficient == 1.6
    ranged = dag.with_edge("d", "y", 2).with_node("d", reliability="0.7..0.9")
    assert dv.predict_bias(ranged).value is None
    confounded = dag.with_edge("u", "d", "+").with_edge("u", "y", "+")
    assert dv.predict_bias(confounded).sign == "ambiguous"
    assert dv.check(confounded, "u").obstacle.closing == dv.bracket(confounded).lower == {"u"}


def test_attenuation_can_cancel_confounding_exactly():
    dag = question("u -> {d y} [1]  d -> y [0.5]  d [reliability=0.5]")
    assert dv.predict_bias(dag).value == 0


def test_a_noisy_control_closes_a_path_only_in_part():
    verdict = dv.check(question("u -> {d y}  d -> y  u [reliability=0.8]"), "u")
    assert not verdict
    assert "closes a path only in part" in str(verdict)
    assert "u, which is measured with error" in str(verdict)


@pytest.mark.parametrize("node", "udy")
def test_a_binary_node_with_a_reliability_is_refused_where_it_is_used(node):
    dag = question("u -> {d y}  d -> y").with_node(node, kind="binary", reliability=0.8)
    with pytest.raises(
        dv.DagovbError, match=f"'{node}' is binary or categorical, and has a reliability"
    ):
        dv.predict_bias(dag, "u")


@pytest.mark.parametrize("noisy", "ud")
def test_with_data_the_default_controls_are_still_the_confounders(noisy):
    exact = question("u -> {d y} [1]  d -> y [1]")
    data = dv.simulate(exact, 20_000)
    data[noisy] += data[noisy].sample(frac=1, random_state=0).to_numpy()
    dag = exact.with_node(noisy, reliability=0.5)
    result = dv.estimate(dag, data)
    fit = result.fits[0] if result.controls is None else result
    assert "u" in fit.controls
    assert fit.estimate == pytest.approx(dv.predict_bias(dag, "u").coefficient, abs=0.03)
    (move,) = dv.ladder(data, "y", "d", ["u"], dag=dag).moves
    assert (move.valid, move.contradicts) == (False, False)
    assert dv.local_tests(dag, data)


@pytest.mark.parametrize("weight", ["+", "1"])
@pytest.mark.parametrize(("noisy", "controls"), [("d", []), ("d", ["u"]), ("u", ["u"])])
def test_simulation_confirms_the_verdict(weight, noisy, controls):
    dag = question(f"u -> {{d y}} [{weight}]  d -> y [{weight}]  {noisy} [reliability=0.6]")
    assert dv.verify(dag, controls, replications=200).status == "confirmed"
