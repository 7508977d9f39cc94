"""The range of a bias without data, against closed forms and models that obey the statements."""

import math
import os
from random import Random

import numpy as np
import pytest

import dagovb as dv
from dagovb.bias import bias_range
from tests import sized_models as oracle

MODELS = int(os.environ.get("DAGOVB_GRAPHS", 12))
TUG = "{u v} [noise_sd=1]  u -> {x y} [1..2]  v -> x [0.1..0.3]  v -> y [-0.5..-0.1]"


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


@pytest.mark.parametrize(
    ("text", "controls", "expected"),
    [
        ("u -> x [1]  u -> y [30..50]", [], (15, 25)),
        ("u -> x [std=0.2..0.5]  u -> y [std=0.1..0.3]  x -> y", [], (0.02, 0.15)),
        ("u -> x [1]  u -> y [+]", [], (0, math.inf)),
        ("u -> x [+]  u -> y [2]", [], (0, 1)),  # 2a / (1 + a²)
        ("u -> x [1]  u -> y [0.1..]", [], (0.05, math.inf)),
        ("u -> {x y} [0.001..0.002]", [], (1e-6 / (1 + 1e-6), 4e-6 / (1 + 4e-6))),
        ("z -> x [std=0.6]  x -> y  x <-> y [std=0.1..0.4]", ["z"], (0.1 / 0.64, 0.4 / 0.64)),
        # Where w all but determines x, the bias tends to (u → y) / (u → x).
        ("u <-> w [-]  w -> x [-]  u -> x [std=0.2]  u -> y [std=-0.3..0.1]", ["w"], (-1.5, 0.5)),
        ("x -> y [1..2]  x [reliability=0.7..0.9]", [], (-0.6, -0.1)),
        ("u -> {x y} [1]", [], (0.5, 0.5)),
        ("u -> {x y} [1..2]", ["u"], (0, 0)),
    ],
)
def test_closed_forms(text, controls, expected):
    bias = dv.predict_bias(graph(text), controls)
    assert bias.range == pytest.approx(expected, rel=1e-5)
    for end, model in zip(bias.range, bias.extremes, strict=True):
        assert (model is None) == math.isinf(end)
        assert model is None or oracle.bias(model, controls) == pytest.approx(end, abs=1e-5)


@pytest.mark.parametrize("node", ["x [kind=logistic, intercept=-1]", "s [selected]  x -> s [1]"])
def test_a_binary_node_is_never_taken_for_linear(node):
    dag = graph(f"{node}  u -> x [0.5..1]  u -> y [1..2]  x <-> y [0.2]")
    corners = [
        dv.predict_bias(dag.with_edge("u", "x", a).with_edge("u", "y", c)).value
        for a in np.linspace(0.5, 1, 21)
        for c in (1, 2)
    ]
    assert dv.predict_bias(dag).range == pytest.approx((min(corners), max(corners)), rel=1e-3)


@pytest.mark.parametrize("standardised", [True, False])
@pytest.mark.parametrize("dense", [False, True])
def test_the_true_bias_is_in_the_range_and_each_end_is_a_model(dense, standardised):
    for seed in range(MODELS // (1 + 2 * dense)):
        model, rng = oracle.random_model(seed, dense=dense), Random(seed)
        dag = oracle.statements(model, seed, standardised=standardised, everywhere=True)
        for node in () if standardised else model.nodes:
            dag = dag.with_node(node, noise_sd=model.noise_sd(node))
        if not dag.sizes:
            continue
        others = sorted(set(dag.observed) - {dag.treatment, dag.outcome})
        controls = rng.sample(others, rng.randint(0, 2))
        bias = dv.predict_bias(dag, controls)
        low, high = bias.range
        assert low - 1e-5 <= oracle.bias(model, controls) <= high + 1e-5, seed
        for end, extreme in zip(bias.range, bias.extremes, strict=True):
            if extreme is not None:
                assert oracle.bias(extreme, controls) == pytest.approx(end, abs=2e-3), seed
                assert oracle.violations(extreme, dag) == [], seed


def test_sizes_that_settle_the_direction_lead_everywhere():
    bias = dv.predict_bias(graph(TUG))
    assert (bias.sign, bias.direction) == ("ambiguous", "+")
    assert str(bias).startswith("Biased upward with these sizes, but ambiguous from signs alone")
    assert "the bias is from 0.3635 to 0.9901" in str(bias)
    assert bias.to_dict()["range"] == list(bias.range)
    for words in (
        bias.headline,
        bias.paragraph,
        str(dv.draw(graph(TUG))),
        str(dv.report(graph(TUG))),
    ):
        assert "biased upward" in words.lower()


def test_where_they_do_not_the_size_that_matters_most_is_named():
    bias = dv.predict_bias(graph(TUG).with_edge("v", "y", "-30..-0.1"))
    assert bias.direction == "ambiguous"
    assert "What matters most is the size of v → y." in str(bias)


def test_a_search_that_was_cut_short_is_not_printed_as_the_range(monkeypatch):
    whole = str(dv.predict_bias(graph(TUG)))
    monkeypatch.setattr(bias_range, "_SHORT_WORK", 1)
    monkeypatch.setattr(bias_range, "_LEAST_FOR_AN_END", 1)
    bias = dv.predict_bias(graph(TUG))
    assert str(bias) == str(dv.predict_bias(graph(TUG)))
    for words in str(bias), bias.paragraph:
        assert "was cut short" in words
        assert "the bias is from" not in words
    assert bias.range == pytest.approx((0.3635, 0.9901), abs=1e-4)
    assert str(bias) == whole
    assert "the bias is from" in dv.predict_bias(graph(TUG)).to_dict()["paragraph"]
    for full in dv.analyze(graph(TUG), [], verbose=True), dv.report(graph(TUG), []):
        assert "the bias is from" in str(full)
    tried = dv.verify(graph(TUG))
    assert (tried.status, tried.range) == ("confirmed", None)


def test_a_short_search_that_finishes_has_the_range_and_any_other_lies_within_it():
    for seed in range(MODELS // 2):
        dag = oracle.statements(oracle.random_model(seed), seed, everywhere=True)
        if sized := dv.predict_bias(dag).sized:
            (low, high), _, is_complete = sized.without_waiting
            sized = dv.predict_bias(dag).sized  # or else it would reuse the short search
            assert not is_complete or (low, high) == sized.ends
            assert sized.ends[0] - 1e-3 <= low <= high <= sized.ends[1] + 1e-3


def test_a_reliability_alone_gives_a_range_though_none_is_printed():
    bias = dv.predict_bias(graph("u -> {x y} [+]  u -> w [+]  w [reliability=0.8]"))
    assert (bias.range, bias.sized) == ((0, math.inf), None)


def test_signs_alone_have_no_range():
    bias = dv.predict_bias(graph("u -> {x y} [+]"))
    assert (bias.range, bias.extremes, bias.to_dict()["range"]) == (None, (None, None), None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("u -> x [std=0.3]  u -> y [2]", "Without data there are no standard deviations"),
        ("{u v} -> x [std=0.8..0.9]  u -> y [+]", "no room for noise"),
        ("u [intercept=20]  x [kind=logistic]  u -> {x y} [1..2]", "State that intercept"),
        ("{x u} [kind=binary]  u -> {x y} [1..2]", "several binary"),
        ("  ".join(f"u{i} -> {{x y}} [1..2]" for i in range(70)), "Too many nodes"),
    ],
)
def test_sizes_that_cannot_be_used_are_an_error_but_the_sign_stands(text, cause):
    bias = dv.predict_bias(graph(text))
    assert (bias.sign, cause in str(bias)) == ("+", True)
    with pytest.raises(dv.DagovbError, match=cause):
        _ = bias.range
