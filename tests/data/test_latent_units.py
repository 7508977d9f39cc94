"""A latent node has no unit unless the user gives one: against closed forms and known models."""

import math
import os
from functools import partial

import numpy as np
import pytest
from scipy import stats

import dagovb as dv
from dagovb.model import extremes
from tests import sized_models as oracle

whole_dag = partial(dv.bounds, route="whole DAG")

MODELS = int(os.environ.get("DAGOVB_GRAPHS", 16))


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def raw_model(seed):
    return oracle.in_raw_units(oracle.random_model(seed, size=5 + seed % 4), seed)


def test_a_latent_node_with_a_cause_is_not_rejected_by_its_own_model():
    dag = graph("u [latent]  family -> {u x} [0.8]  u -> {x y} [0.5]  x -> y [1]")
    found = whole_dag(dag, oracle.columns(dag), n=100_000)
    assert (found.lower, found.upper, found.p_value) == pytest.approx((1, 1, 1), abs=1e-5)
    assert not whole_dag(dag, dv.simulate(dag, 20_000)).contradicted


@pytest.mark.parametrize("sd", [0.01, 1, 15, 1e6])
def test_raw_sizes_allow_every_variance_that_leaves_room_for_noise(sd):
    a, b = 0.6 / sd, 0.8 / sd
    text = f"u -> x [{a:.12f}]  u -> y [{b:.12f}]  x -> y [0.5]"
    table = oracle.columns(graph(f"u [latent, noise_sd={sd}]  {text}"))
    xx, xy, yy = table.x.x, table.x.y, table.y.y
    variances = np.linspace(0, xx / a**2, 1_000_001)
    effects = (xy - a * b * variances) / xx
    noises = yy - effects**2 * xx - (b**2 + 2 * effects * a * b) * variances
    possible = effects[noises >= 0]
    found = whole_dag(graph(f"u [latent]  {text}"), table, n=1000)
    assert (found.lower, found.upper) == pytest.approx((possible.min(), possible.max()), abs=1e-4)
    stated = whole_dag(graph(f"u [latent, noise_sd={sd}]  {text}"), table, n=1000)
    assert (stated.lower, stated.upper) == pytest.approx((0.5, 0.5), abs=1e-5)


@pytest.mark.parametrize("sd", [0.01, 15])
def test_a_raw_and_a_standardised_size_on_one_node_give_its_variance(sd):
    truth = graph(
        f"u [latent, noise_sd={sd}]  u -> {{x y}} [{0.5 / sd}]  u -> p [{0.75 / sd}]  x -> y [0.3]"
    )
    # The variance of p is 0.75² + 1 = 1.25².
    dag = graph(f"u [latent]  u -> x [{0.5 / sd}]  u -> p [std=0.6]  u -> y  x -> y")
    found = whole_dag(dag, oracle.columns(truth), n=1000)
    assert (found.lower, found.upper) == pytest.approx((0.3, 0.3), abs=1e-5)
    assert found.extremes[0].noise_sd("u") == pytest.approx(sd, rel=1e-4)
    fitted = dv.fit_edges(dag, oracle.columns(truth), n=1000)
    assert {(e.source, e.target): e.estimate for e in fitted.edges} == pytest.approx(
        {edge.ends: edge.weight for edge in truth.edges}, rel=1e-4
    )


@pytest.mark.parametrize("variance", [0.2, 0.8])
def test_the_bounds_span_both_roots_for_a_variance(variance):
    """Given x, the covariance of p and y is s (1 − s), and the effect is cov(x, y) − s."""
    edges = "u -> {x p y} [1]  x -> y [0.5]"
    noises = f"u [noise_sd={variance**0.5}]  x [noise_sd={(1 - variance) ** 0.5}]"
    table = oracle.columns(graph(f"u [latent]  {edges}  x -> p [0.3]  {noises}"))
    found = whole_dag(graph(f"u [latent]  {edges}  x -> p"), table, n=1000)
    assert (found.lower, found.upper) == pytest.approx((table.x.y - 0.8, table.x.y - 0.2), abs=1e-5)


def test_a_raw_covariance_frees_the_variance_too():
    truth = graph("u [latent, noise_sd=15]  u -> {x y} [0.1]  u <-> z [8]  x -> y [0.3]")
    dag = graph("u [latent]  u -> {x y} [+]  u <-> z [8]  x -> y")
    found = whole_dag(dag, oracle.columns(truth), n=1000)
    assert found.p_value == 1
    assert found.lower - 1e-4 <= 0.3 <= found.upper + 1e-4


@pytest.mark.parametrize(
    "kind", ["binary", "logistic, intercept=-1.5", "threshold, share=0.2, noise_sd=3"]
)
def test_a_binary_root_has_the_variance_of_its_share(kind):
    dag = graph(f"u [latent, kind={kind}]  u -> x [1]  u -> y [-3]  x -> y [3.5]")
    found = whole_dag(dag, dv.simulate(dag, 100_000))
    assert (found.lower, found.upper) == pytest.approx((3.5, 3.5), abs=0.02)


def test_the_true_effect_is_within_the_bounds_in_any_units(monkeypatch):
    widened = 0
    for seed in range(MODELS):
        model = raw_model(seed)
        dag, table = oracle.raw_statements(model, seed), oracle.columns(model)
        found, sds = whole_dag(dag, table, n=1000), np.sqrt(np.diag(table))
        slack = 1e-4 * math.sqrt(
            table.loc[dag.outcome, dag.outcome] / table.loc[dag.treatment, dag.treatment]
        )
        assert found.lower - slack <= oracle.effect(model) <= found.upper + slack, seed
        assert found.p_value == 1, seed
        for extreme in filter(None, found.extremes):
            implied = oracle.columns(extreme).loc[table.index, table.columns]
            assert abs((implied - table) / np.outer(sds, sds)).max(axis=None) < 1e-5, seed
            assert oracle.violations(extreme, dag) == [], seed
        if seed % 4 == 0:
            with monkeypatch.context() as patch:
                patch.setattr(extremes, "RESTARTS", 10 * extremes.RESTARTS)
                longer = whole_dag(dag, table, n=1000)
            widened += max(found.lower - longer.lower, longer.upper - found.upper) > 10 * slack
    print(f"a tenfold search widened {widened} of {MODELS // 4}")
    assert widened <= MODELS / 4 / 25


def test_simulated_rows_rarely_reject_true_raw_sizes_or_miss_the_effect():
    rejected = missed = 0
    for seed in range(MODELS):
        model = raw_model(seed)
        found = whole_dag(oracle.raw_statements(model, seed), dv.simulate(model, 2000, seed=seed))
        rejected += found.contradicted
        missed += not found.interval[0] <= oracle.effect(model) <= found.interval[1]
    print(f"of {MODELS}, {rejected} were rejected and {missed} missed the effect")
    assert max(rejected, missed) <= stats.binom.ppf(0.99, MODELS, 0.05)
