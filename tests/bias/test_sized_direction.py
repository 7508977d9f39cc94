"""A direction from sizes holds in every model that obeys them, whatever the unstated noises."""

import os
from collections import Counter
from random import Random

import numpy as np
import pytest

import dagovb as dv
from dagovb.bias import sized_direction
from tests import sized_models as oracle
from tests.sized_brute_force import extreme_biases, random_question

GRAPHS = int(os.environ.get("DAGOVB_GRAPHS", 40))
TUG = "u -> {x y} [1..2]  v -> x [0.1..0.3]  v -> y [-0.5..-0.1]"
STANDARDISED_TUG = "u -> {x y} [std=0.3..0.5]  v -> x [std=0.1..0.2]  v -> y [std=-0.3..-0.1]"
MEDIATED = """u -> x [0.36..1.66]  u -> m [0.64..1.82]  x -> m [+]  u -> y [-]
    x -> y [1.25..1.97]  m -> y [0.32..1.15]"""


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("noises", ["", "{u x m y} [noise_sd=1]"])
def test_a_direction_that_a_local_search_misses_is_found(noises):
    dag = graph(f"{noises}  {MEDIATED}")
    bias = dv.predict_bias(dag, "m")
    assert (bias.direction, bias.headline) == (
        "ambiguous",
        "Controlling for m: biased, direction ambiguous.",
    )
    assert bias.range[0] < 0 < 0.219 < bias.range[1]
    assert dv.verify(dag, "m").status == "confirmed"
    upward, downward = bias.with_any_noise.models
    assert oracle.bias(downward, ["m"]) < 0 < oracle.bias(upward, ["m"])
    assert oracle.violations(upward, dag) == oracle.violations(downward, dag) == []


@pytest.mark.parametrize(
    ("text", "controls", "direction"),
    [
        (STANDARDISED_TUG, [], "+"),
        (f"{TUG}  {{u v}} [noise_sd=1]", [], "+"),
        (f"{TUG}  u [noise_sd=1]", [], "ambiguous"),
        # The least bias is exactly 0, and then just below it.
        ("u -> {x y} [std=0.3..]  v -> x [std=0.1..0.3]  v -> y [std=-0.3..0]", [], "+"),
        ("u -> {x y} [std=0.3..]  v -> x [std=0.1..0.31]  v -> y [std=-0.3..0]", [], "ambiguous"),
        # Only the variance of x limits v → x, to 0.8.
        ("u -> {x y} [std=0.6]  v -> x [+]  v -> y [std=-0.44]", [], "+"),
        ("u -> {x y} [std=0.6]  v -> x [+]  v -> y [std=-0.46]", [], "ambiguous"),
        # Both paths carry the noise of u, so its variance plays no part.
        ("u -> {x y} [2..]  u -> m [0.1..1]  m -> y [-1..0]", [], "+"),
        ("u -> {x y} [2]  u -> m [1]  m -> y [-2]", [], "0"),
        (f"{TUG}  {{u v}} [noise_sd=1]  x [kind=logistic]", [], "+"),
        (f"{TUG}  u [kind=binary]  v [noise_sd=1]", [], "+"),
        (f"{TUG}  u [kind=binary]  v [noise_sd=2]", [], "ambiguous"),
        (f"{STANDARDISED_TUG}  x -> y [std=0.1]  x [reliability=0.8..]", [], "+"),
        (f"{STANDARDISED_TUG}  x -> y [std=0.2]  x [reliability=0.8..]", [], "ambiguous"),
        (f"{STANDARDISED_TUG}  {{a b c d e f g h}} -> {{x y}}", list("abcdefgh"), "+"),
    ],
)
def test_closed_forms_need_no_search_for_the_range(text, controls, direction, monkeypatch):
    monkeypatch.delattr("dagovb.bias.bias_range.BiasRange.of")
    bias = dv.predict_bias(graph(text), controls)
    assert (bias.sign, bias.direction) == ("ambiguous", direction)
    assert bias.headline in words(dv.draw(graph(text), controls))


@pytest.mark.parametrize("text", [TUG, "u -> {x y} [1]  v -> x [0.2]  v -> y [-0.5]"])
def test_raw_sizes_give_no_direction_that_rests_on_the_default_noise(text):
    dag = graph(text)
    bias = dv.predict_bias(dag)
    assert (bias.direction, bias.direction_with_default_noise) == ("ambiguous", "+")
    assert (bias.range[0] > 0, bias.toward_zero) == (True, None)
    for shown in words(bias), bias.paragraph, words(dv.verify(dag)):
        assert "takes noise_sd to be 1" in shown
        assert "With other noises the bias can go either way" in shown
        assert "biased upward" not in shown.lower()
    for guess in None, "+":
        result = dv.verify(dag, expect=guess)
        assert result.status == "confirmed"
        assert "where each unstated noise_sd is 1." in words(result)
    either_way = dv.verify(dag, expect="ambiguous")
    assert (either_way.status, "noise_sd" in words(either_way)) == ("confirmed", False)


def test_a_model_that_the_package_makes_has_the_direction_of_its_value():
    dag, numeric = graph(TUG), graph("u -> {x y} [0.5]  v -> x [0.2]  v -> y [-0.5]")
    bias = dv.predict_bias(dag)
    made = [dv.parameterize(dag), dv.parameterize(numeric), dv.standardize(numeric), *bias.extremes]
    directions = [dv.predict_bias(model).direction for model in (*made, *bias.witnesses)]
    assert directions == ["+"] * 6 + ["-"]


def test_a_bias_that_cancels_only_with_the_default_noise_is_not_called_none():
    bias = dv.predict_bias(graph("u -> {x y} [1]  v -> x [1]  v -> y [-1]"))
    assert (bias.value, bias.direction) == (0, "ambiguous")
    assert "no bias" not in words(bias).lower()


def test_without_a_proof_it_says_only_what_was_found(monkeypatch):
    monkeypatch.setattr(sized_direction, "STEP_LIMIT", 10)
    dag = graph(STANDARDISED_TUG)
    bias = dv.predict_bias(dag)
    assert bias.headline == "With no controls: biased, direction undecided with these sizes."
    assert "a search found within the stated sizes, the bias is from 0.03 to 0.24" in words(bias)
    assert dv.verify(dag).status == "inconclusive"


@pytest.mark.parametrize(
    ("text", "controls", "method", "cause"),
    [
        ("{p q} [kind=logistic]  u -> {x y p q} [std=0.5]", ["p", "q"], None, "several binary"),
        ("p [kind=threshold]  u -> {x y} [std=0.5]  u -> p [std=0.85]", ["p"], None, "No model"),
        ("x [kind=logistic]  {u z} -> {x y} [1..2]", ["z"], "ipw", "only for least squares"),
        ("s [selected]  u -> {s x y} [1]  s -> x [3]  x [reliability=0.5]", [], None, "a selected"),
    ],
)
def test_there_is_no_range_where_binary_nodes_would_make_it_untrue(text, controls, method, cause):
    with pytest.raises(dv.DagovbError, match=cause):
        _ = dv.predict_bias(graph(text), controls, method=method).range


def test_a_binary_proxy_leaves_the_bias_that_a_sharp_cut_does():
    dag = graph("p [kind=threshold, share=0.2]  u -> {x y} [std=0.6]  u -> p [+]")
    u, *noises = np.random.default_rng(0).normal(size=(3, 400_000))
    x, y = (0.6 * u + 0.8 * noise for noise in noises)
    design = np.column_stack([x, u > np.quantile(u, 0.8), np.ones(len(u))])
    sharpest = np.linalg.lstsq(design, y, rcond=None)[0][0]
    assert dv.predict_bias(dag, "p").range == pytest.approx((sharpest, 0.36), abs=0.005)


@pytest.mark.parametrize(
    ("text", "controls"),
    [
        ("x [noise_sd=0.5]  y [noise_sd=2]  x <-> y [-0.8]  x <-> w [1.5]", []),
        (
            "x [noise_sd=0.5, reliability=0.6]  z [reliability=0.7]  z -> {x y} [1]  z <-> x [1]",
            ["z"],
        ),
        ("x [kind=threshold, noise_sd=2]  x <-> y [1]", []),
        ("s [selected, reliability=0.5]  {x y} -> s [1]", []),
        ("s [selected]  x -> s [1]  x [reliability=0.5]", []),
    ],
)
def test_noises_links_and_reliabilities_mean_what_they_do_in_a_simulation(text, controls):
    dag = graph(f"{text}  x -> y [1..1.0001]")
    data = dv.simulate(dag, 200_000).astype(float)
    design = data[["x", *controls]].assign(constant=1.0)
    simulated = np.linalg.lstsq(design, data.y, rcond=None)[0][0] - 1
    assert dv.predict_bias(dag, controls).range == pytest.approx((simulated,) * 2, abs=0.02)


def test_directions_hold_with_a_binary_node_and_for_the_direct_effect():
    proved = 0
    for seed in range(5 * min(GRAPHS, 200)):
        (dag, controls), rng = random_question(seed), Random(seed)
        if any(weight.standardised for weight in dag.sizes):
            continue
        node = rng.choice([v for v in dag.nodes if v not in dag.noisy])
        dag = dag.with_node(node, kind=rng.choice(["logistic", "threshold"]))
        if node not in (dag.treatment, dag.outcome) and rng.random() < 0.3:
            dag = dag.replace(selected=[node])
        effect = rng.choice(["total", "direct"])
        bias = dv.predict_bias(dag, controls, effect=effect)
        if bias.direction == bias.sign or bias.direction not in ("+", "-"):
            continue
        proved += 1
        for draw in range(30):
            sds = {v: {"noise_sd": 10 ** rng.uniform(-1, 1)} for v in bias.unstated_noises}
            model = dv.parameterize(dag.with_nodes(sds), seed=draw)
            value = dv.predict_bias(model, controls, effect=effect).value
            assert value is None or (value > 0) == (bias.direction == "+"), seed
    assert proved >= 3


def overturns(direction, low, high):
    return (low < -1e-9 and direction in ("+", "0")) or (high > 1e-9 and direction in ("-", "0"))


def test_brute_force_overturns_no_direction_and_seldom_passes_an_end():
    tally, overturned, passed = Counter(), [], []
    for seed in range(GRAPHS):
        dag, controls = random_question(seed)
        bias = dv.predict_bias(dag, controls)
        anywhere = extreme_biases(dag, controls, any_noise=True)
        low, high = extreme_biases(dag, controls, any_noise=False)
        if np.isnan(low) or not bias.sized:
            continue
        tally["graphs"] += 1
        if bias.sign == "ambiguous" and not anywhere[0] < 0 < anywhere[1]:
            tally["one direction, and not from signs"] += 1
            tally["of these, stated"] += bias.direction in ("+", "-", "0")
        by_default = bias.direction_with_default_noise
        if overturns(bias.direction, *anywhere) or overturns(by_default, low, high):
            overturned.append(seed)
        least, greatest = bias.range
        slack = [1e-3 * max(1, abs(end)) for end in bias.range]
        if low < least - slack[0] or high > greatest + slack[1]:
            passed.append(seed)
    print(dict(tally), "An end is passed in", passed)
    assert overturned == []
    assert tally["graphs"] >= 0.9 * GRAPHS
    assert len(passed) <= 0.005 * tally["graphs"]
    assert tally["of these, stated"] >= 0.8 * tally["one direction, and not from signs"]
