"""Simulation obeys ranges, standardised sizes and reliabilities. DAGOVB_GRAPHS sets how many."""

from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import dagovb as dv
from dagovb.simulation.verification import verify_prediction
from tests import sized_models
from tests.bias.test_against_oracle import GRAPHS


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def random_statements(seed, size=None):
    model = sized_models.random_model(seed, dense=seed % 3 == 0, size=size or 5 + seed % 4)
    return sized_models.statements(model, seed, standardised=seed % 2 == 0, everywhere=True)


def random_controls(dag, seed):
    others = sorted(set(dag.observed) - {dag.treatment, dag.outcome})
    return Random(seed).sample(others, seed % 3)


def variances(model):
    return np.diag(sized_models.moments(model)[1])


def test_drawn_models_obey_every_statement():
    for seed in range(GRAPHS // 2):
        stated = random_statements(seed, size=5 + seed % 12)
        model = dv.parameterize(stated, seed=seed)
        assert model.is_numeric
        assert dv.parameterize(model, seed=1) == model
        assert sized_models.violations(model, stated) == []
        if any(weight.standardised for weight in stated.sizes):
            assert variances(model) == pytest.approx(1)
        else:
            assert set(map(model.noise_sd, model.nodes)) == {1}


def test_draws_cover_a_range_and_ignore_the_order_of_typing():
    first, second = "u -> x [0.2..0.5]  u -> y [..-3]", "x -> y  x [reliability=0.6..0.9]"
    models = [dv.parameterize(graph(f"{first}  {second}"), seed=seed) for seed in range(100)]
    sizes = [model.edges[0].weight for model in models]
    assert 0.2 <= min(sizes) < 0.22 < 0.48 < max(sizes) <= 0.5
    assert all(model.edges[1].weight <= -3 for model in models)
    assert np.ptp([model.reliability("x")[0] for model in models]) > 0.25
    assert dv.parameterize(graph(f"{second}  {first}"), seed=7) == models[7]


@pytest.mark.parametrize(
    "text",
    [
        "{a b} -> y [std=0.9]  a -> b  x -> y [+]",  # only with a strongly negative a -> b
        "x <-> y [std=0.6]  x <-> a [std=0.6]  a <-> y [std=0.6]  x -> y [std=0.1]",
        "{a b c d x} -> y [std=0.44..0.9]",
    ],
)
def test_a_model_is_found_where_few_exist(text):
    stated = graph(text)
    model = dv.parameterize(stated)
    covariance = sized_models.moments(model)[1].loc[list(stated.nodes), list(stated.nodes)]
    assert np.diag(covariance) == pytest.approx(1)
    assert sized_models.violations(model, stated) == []
    if stated.bidirected:
        assert covariance.loc["x", "a"] == pytest.approx(0.6)
    assert np.allclose(
        dv.simulate(stated, 200_000).cov(),
        covariance.loc[(c := list(dv.simulate(stated, 1))), c],
        atol=0.02,
    )
    assert dv.verify(stated).status == "confirmed"


def test_a_long_standardised_chain_needs_no_search():
    dag = dv.DAG([(f"v{i}", f"v{i + k}", "std=0.4..0.9") for i in range(300) for k in (1, 2)])
    assert variances(dv.parameterize(dag)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{a x} -> y [std=0.8]", "No model was found.*'y'"),
        ("u -> x [std=0.3]  u -> y [2]  x -> y", "raw units"),
        ("u -> {x y} [std=0.3]  x -> y  x [kind=binary]", "binary node 'x'"),
        ("x -> y  x [kind=binary, reliability=0.8]", "'x'"),
    ],
)
def test_sizes_that_no_model_has_are_refused(text, cause):
    for run in dv.simulate, dv.verify:
        with pytest.raises(dv.DagovbError, match=cause):
            run(graph(text))


def test_standardize_takes_exact_standardised_sizes():
    assert dv.standardize(graph("x -> y [std=0.6]")) == dv.standardize(graph("x -> y [0.6]"))
    with pytest.raises(dv.DagovbError, match="no coefficient"):
        dv.standardize(graph("x -> y [std=0.1..0.6]"))


def test_sample_covariances_are_those_of_the_columns():
    for seed in range(12):
        stated = random_statements(seed).with_node("v0", reliability="0.5..0.7")
        data = dv.simulate(stated, 100_000, seed=seed)
        expected = sized_models.columns(dv.parameterize(stated)).loc[list(data), list(data)]
        sds = np.sqrt(np.diag(expected))
        assert abs((data.cov() - expected) / np.outer(sds, sds)).max(axis=None) < 0.025


@pytest.mark.parametrize(
    "causes",
    [
        "a -> x [2]",
        "a [kind=logistic]  a -> x [4]",
        "a [kind=binary]  b [kind=threshold]  a -> {b x} [3]  b -> x [3]",
    ],
)
def test_reliability_is_the_nodes_share_of_its_column(causes):
    dag = graph(f"{causes}  x -> y [2]  x [reliability=0.6]")
    data = dv.simulate(dag, 200_000, include_latent=True)
    assert data["x*"].var() / data.x.var() == pytest.approx(0.6, abs=0.01)
    assert np.polyfit(data["x*"], data.y, 1)[0] == pytest.approx(2, abs=0.01)
    assert dv.simulate(dag, 200_000).x.equals(data.x)
    forced = dv.simulate(dag, 200_000, do={"x": 1}, include_latent=True)
    assert (forced["x*"] == 1).all()
    assert np.allclose(forced.x - 1, data.x - data["x*"])


def test_selection_leaves_the_error_as_it_is_in_the_population():
    dag = graph("x -> {s y} [3]  s [selected]  x [reliability=0.5]")
    data = dv.simulate(dag, 100_000, include_latent=True)
    assert (data.x - data["x*"]).var() == pytest.approx(1, abs=0.02)
    assert data["x*"].var() < 0.5


def test_verify_confirms_random_sized_graphs_and_no_wrong_guess():
    right, wrong = Counter(), Counter()
    for seed in range(GRAPHS // 30):
        stated = random_statements(seed)
        controls = random_controls(stated, seed)
        result = dv.verify(stated, controls, seed=seed)
        right[result.status] += 1
        low, high = result.prediction.range or (-np.inf, np.inf)
        for trial in result.trials if result.prediction.range else ():
            assert sized_models.violations(trial.model, stated) == []
            assert low - 1e-4 <= sized_models.bias(trial.model, controls) <= high + 1e-4
        guess = "-" if result.prediction.direction_with_default_noise == "+" else "+"
        wrong[verify_prediction(result.prediction, guess, seed=seed).status] += 1
    print(dict(right), dict(wrong))
    assert right["contradicted"] == wrong["confirmed"] == 0
    assert min(right["confirmed"], wrong["contradicted"]) >= 0.9 * right.total()


def words(result):
    return " ".join(str(result).split())


def test_verify_tests_what_the_sizes_settle():
    dag = graph("u -> {x y} [std=0.4..0.5]  v -> x [std=0.1..0.2]  v -> y [std=-0.2..-0.1]  x -> y")
    result = dv.verify(dag)
    assert (result.prediction.sign, result.expected) == ("ambiguous", ("+",) * 4)
    assert "agree with the prediction of an upward bias, from +0.12 to +0.24" in words(result)
    assert "fit your signs and sizes" in words(result)
    assert dv.verify(dag, expect="-").status == "contradicted"
    too_high = replace(result.trials[0], interval=(0.25, 0.26))
    assert replace(result, trials=(too_high, *result.trials[1:])).status == "contradicted"


def test_verify_finds_the_rare_direction_within_the_sizes():
    dag = graph(
        "u -> {x y} [std=0.2..0.7]  v -> x [std=0.1..0.3]  v -> y [std=-0.25..-0.1]  x -> y"
    )
    result = dv.verify(dag)
    assert (result.status, [trial.observed for trial in result.trials]) == ("confirmed", ["+", "-"])
    assert not any(sized_models.violations(trial.model, dag) for trial in result.trials)
    assert "witness" not in words(result)


def test_a_model_with_a_centred_node_is_not_held_to_the_range():
    dag = graph("w [intercept=20]  x [kind=logistic]  w -> x [+]  u -> {x y} [1]  x -> y [1]")
    assert dv.verify(dag).status == "confirmed"


def test_verify_regresses_on_the_columns():
    attenuated = dv.verify(graph("x -> y [2]  x [reliability=0.6..0.8]"))
    assert attenuated.status == "confirmed"
    assert all(1.19 < trial.mean_estimate < 1.61 for trial in attenuated.trials)
    exact, noisy = (dv.verify(graph(f"x -> y [1]  y [reliability={r}]")) for r in (1, 0.2))
    assert noisy.status == "confirmed"
    spreads = [result.trials[0].estimates.std() for result in (exact, noisy)]
    assert spreads[1] / spreads[0] == pytest.approx(3, rel=0.15)
