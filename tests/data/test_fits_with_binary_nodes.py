"""Linear fits on rows from models with logistic nodes, whose true effects are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import dagovb as dv


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def coin(random, log_odds):
    return (random.random(len(log_odds)) < expit(log_odds)).astype(float)


def proxied(n=200_000):
    """x has no effect on y, and nor has `treated`. Also the confounder, u."""
    random = np.random.default_rng(0)
    u, a, b, c, d = random.normal(size=(5, n))
    binary = {name: coin(random, 2 * u - 2) for name in ("p", "q", "treated")}
    return pd.DataFrame({"x": u + a, "y": u + b, "r": u + c, "s": u + d, **binary}), u


ROWS, U = proxied()
HIDDEN = "u [latent]  x -> y  u -> {x y} [+]"


def test_two_logistic_proxies_identify_nothing():
    dag = graph(f"{HIDDEN}  u -> {{p q}} [+]")
    for route in None, "whole DAG":
        found = dv.bounds(dag, ROWS, route=route)
        assert found.lower < 0 < found.upper
        assert not found.contradicted
    assert "The fit allows for p ↔ q" in str(found)
    assert np.isnan(dv.fit_edges(dag, ROWS).edges[0].estimate)


@pytest.mark.parametrize("proxies", ["p r", "p q r"])
def test_a_continuous_proxy_beside_them_identifies_the_effect(proxies):
    found = dv.bounds(graph(f"{HIDDEN}  u -> {{{proxies}}} [+]"), ROWS)
    assert (found.lower, found.upper) == pytest.approx((0, 0), abs=0.015)
    assert not found.contradicted


@pytest.mark.parametrize("treatment", ["x", "treated"])
def test_one_binary_proxy_with_its_true_size(treatment):
    size = np.corrcoef(U, ROWS.p)[0, 1]
    dag = graph(f"{HIDDEN}  u -> p [std={size}]")
    found = dv.bounds(dag, ROWS, columns={"x": treatment})
    assert found.lower - 0.02 < 0 < found.upper + 0.02
    assert found.is_point == (treatment == "x")


def test_a_raw_size_into_two_values_must_be_a_change_in_probability():
    text = f"{HIDDEN}  u [noise_sd=1]  u -> p [{np.cov(U, ROWS.p)[0, 1]}]"
    with pytest.raises(dv.DagovbError, match="could be in log-odds"):
        dv.bounds(graph(text), ROWS)
    assert dv.bounds(graph(f"{text}  p [kind=linear]"), ROWS).lower == pytest.approx(0, abs=0.02)
    marker = dv.bounds(graph(f"{HIDDEN}  u -> p [1]  u -> r"), ROWS, route="whole DAG")
    assert marker.lower == pytest.approx(0, abs=0.02)


def test_a_fitted_change_in_probability_can_be_used_again():
    fitted = dv.fit_edges(graph("r -> {x y}  x -> y"), ROWS, columns={"x": "treated"})
    assert not dv.bounds(fitted.dag, ROWS, columns={"x": "treated"}).contradicted


@pytest.mark.parametrize("function", [dv.bounds, dv.fit_edges])
@pytest.mark.parametrize("node", ["x", "y", "z"])
def test_a_reliability_on_two_values_is_refused(function, node):
    dag = graph(f"z -> {{x y}}  x -> y  {node} [reliability=0.8]")
    with pytest.raises(dv.DagovbError, match="is binary or categorical, and has a reliability"):
        function(dag, ROWS.rename(columns={"r": "z"})[:500], columns={node: "p"})


def chain(seed, leak=0.0, n=3000):
    random = np.random.default_rng(seed)
    z = coin(random, np.full(n, -1))
    x = 2 * z + random.normal(size=n)
    w = x + leak * z + random.normal(size=n)
    return pd.DataFrame({"z": z, "x": x, "w": w, "y": coin(random, 1.5 * x - 3)})


def test_the_bounds_of_the_chain_are_its_average_derivative():
    rows = chain(0, n=100_000)
    risk = expit(1.5 * rows.x - 3)
    found = dv.bounds(graph("z -> x -> y"), rows)
    assert (found.lower, found.upper) == pytest.approx([1.5 * np.mean(risk * (1 - risk))] * 2, 0.02)
    assert not found.contradicted


@pytest.mark.parametrize("function", [dv.fit_edges, dv.local_tests])
@pytest.mark.parametrize("text", ["z -> x -> y", "z -> x -> {w y}"])
def test_a_true_chain_into_a_logistic_outcome_is_seldom_rejected(function, text):
    assert sum(function(graph(text), chain(seed)).contradicted for seed in range(100)) <= 10


def test_an_arrow_that_no_curve_explains_is_still_found():
    assert dv.fit_edges(graph("z -> x -> {w y}"), chain(0, leak=0.3)).contradicted
