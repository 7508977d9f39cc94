import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

import dagovb as dv
from dagovb.simulation import trial, verification
from tests.bias.test_against_oracle import GRAPHS
from tests.random_graphs import random_controls, random_dag

CONFOUNDED = "u -> {x y} [+]  x -> y [+]"


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def test_it_is_conclusive_on_random_graphs_and_never_contradicts_the_truth():
    rng, right, wrong = random.Random(0), Counter(), Counter()
    while right.total() < GRAPHS // 10:
        dag, seed = random_dag(rng), right.total()
        controls = random_controls(rng, dag)
        sign = dv.predict_bias(dag, controls).sign
        if sign in ("+", "-") or (sign == "0" and rng.random() < 0.2):
            guess = rng.choice([other for other in "+-0" if other != sign])
            right[dv.verify(dag, controls, seed=seed).status] += 1
            wrong[dv.verify(dag, controls, seed=seed, expect=guess).status] += 1
    print(dict(right), dict(wrong))
    assert right["contradicted"] == wrong["confirmed"] == 0
    assert min(right["confirmed"], wrong["contradicted"]) >= 0.9 * right.total()


def test_too_little_power_is_inconclusive():
    faint = graph("u -> {x y} [0.01]  x -> y [1]")
    assert dv.verify(faint).status == dv.verify(faint, expect="-").status == "inconclusive"
    assert dv.verify(graph(CONFOUNDED), "u", n=20, replications=5).status == "inconclusive"


def test_no_bias_needs_the_interval_within_the_margin():
    result = dv.verify(graph(CONFOUNDED), "u")
    assert result.status == "confirmed"
    assert all(-t.margin < t.interval[0] < 0 < t.interval[1] < t.margin for t in result.trials)
    assert "margin" in str(result)


def test_ambiguity_tries_both_witnesses():
    dag = graph(f"{CONFOUNDED}  x -> m -> y [+]")
    result = dv.verify(dag, "m")
    assert (result.status, [t.observed for t in result.trials]) == ("confirmed", ["+", "-"])
    assert dv.verify(dag, "m", expect="+").status == "contradicted"


def test_a_numeric_dag_is_held_to_its_exact_bias(monkeypatch):
    dag = graph("u -> {x y} [1]  x -> y [1]")
    assert dv.verify(dag).status == "confirmed"
    assert dv.verify(dag).bias == pytest.approx(0.5, abs=0.005)
    monkeypatch.setattr(type(dv.predict_bias(dag)), "value", 0.52)
    assert dv.verify(dag).status == "contradicted"


def test_a_wrong_prediction_would_be_caught(monkeypatch):
    dag = graph(CONFOUNDED)
    right = dv.predict_bias(dag)
    wrong = replace(right, claim=replace(right.claim, sign="-"))
    monkeypatch.setattr(verification, "predict_bias", lambda *_, **__: wrong)
    assert dv.verify(dag).status == "contradicted"


@pytest.mark.parametrize("effect", ["total", "direct"])
@pytest.mark.parametrize("binary", ["u", "x", "m", "y"])
@pytest.mark.parametrize("kind", ["kind=logistic, intercept=-1", "kind=threshold, share=0.3"])
def test_the_exact_bias_holds_wherever_the_binary_node_is(binary, kind, effect):
    dag = graph(f"{binary} [{kind}]  u -> {{x y}} [1]  x -> {{m y}} [0.8]  m -> y [1]  m -> z [1]")
    assert dv.verify(dag, "z", effect=effect, replications=150).status == "confirmed"


@pytest.mark.parametrize(("treatment", "step"), [("kind=logistic", 1), ("noise_sd=1", 0.2)])
def test_with_several_binary_nodes_the_true_effect_is_an_experiments(treatment, step):
    dag = graph(f"x [{treatment}]  m [kind=logistic]  y [kind=logistic]  x -> m -> y [2]")
    shifted = [dag.with_node("x", intercept=level) for level in (-step / 2, step / 2)]
    do = [{"x": 0}, {"x": 1}] if step == 1 else [None, None]
    low, high = (dv.simulate(d, 1_000_000, do=x).y.mean() for d, x in zip(shifted, do, strict=True))
    assert dv.verify(dag).true_effect == pytest.approx((high - low) / step, abs=0.006)


def test_the_batched_slope_is_statsmodels():
    values = np.random.default_rng(0).normal(size=(4, 50)).cumsum(axis=0) * [
        [1e6],
        [1],
        [1e-3],
        [5],
    ]
    slopes, _ = trial._slopes(np.cov(values)[None], np.ones(4, dtype=bool))
    fit = OLS(values[3], np.column_stack([values[:3].T, np.ones(50)])).fit()
    assert slopes[0] == pytest.approx(fit.params[2], rel=1e-8)


def test_sizes_fit_and_repeatability():
    dag = graph(CONFOUNDED)
    result = dv.verify(dag, "u", n=300, replications=103, seed=5)
    assert sum(len(t.estimates) for t in result.trials) == 103
    assert (result.fit.nobs, list(result.fit.params.index)) == (300, ["const", "x", "u"])
    assert result.fit.params["x"] == pytest.approx(result.true_effect, abs=4 * result.fit.bse["x"])
    assert str(result) == str(dv.verify(dag, "u", n=300, replications=103, seed=5))


def test_rounding_is_never_taken_for_evidence():
    result = dv.verify(graph("u -> x [1e9]  u -> y [1]  x -> y [1]"), "u")
    assert result.status == "inconclusive"
    assert "rounding" in str(result)


def test_the_plot_marks_the_true_effect():
    result = dv.verify(graph(CONFOUNDED))
    assert result.plot().lines[0].get_xdata()[0] == result.true_effect


@pytest.mark.parametrize(
    ("options", "message"),
    [({"expect": "up"}, "expect="), ({"n": 3}, "n=3"), ({"replications": 10**9}, "Too many")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(dv.DagovbError, match=message):
        dv.verify(graph(CONFOUNDED), **options)


def test_a_rare_outcome_gives_no_evidence():
    dag = graph(f"{CONFOUNDED}  y [kind=logistic, intercept=-12]")
    assert {dv.verify(dag, seed=seed, replications=100).status for seed in range(5)} == {
        "inconclusive"
    }


def test_samples_with_a_constant_column_do_no_harm():
    dag = graph("x -> b -> y [+]  x [kind=threshold, share=0.005]  y [kind=threshold, share=0.1]")
    assert dv.verify(dag, n=30, replications=3000).status == "inconclusive"


@pytest.mark.parametrize(
    "more", ["x [kind=logistic]  y [kind=logistic]", "y -> w [+]", "x -> w -> y [+]"]
)
def test_a_guess_is_tested_on_the_users_own_numbers(more):
    dag = graph(f"u -> {{x y}} [2]  v -> x [0.1]  v -> y [-0.1]  x -> y [1]  {more}")
    assert [dv.verify(dag, expect=sign).status for sign in "+-"] == ["confirmed", "contradicted"]


def test_a_real_bias_is_never_confirmed_away():
    assert (
        dv.verify(graph("u -> {x y} [0.03]  x -> y [0.001]"), expect="0").status == "inconclusive"
    )


def test_a_parents_mean_does_not_pin_a_logistic_treatment():
    assert (
        dv.verify(graph(f"{CONFOUNDED}  x [kind=logistic]  u [intercept=50]")).status == "confirmed"
    )


def test_the_first_model_stays_put_as_the_controls_change():
    dag = graph(CONFOUNDED)
    assert (
        dv.verify(dag).trials[0].model
        == dv.verify(dag, "u").trials[0].model
        == dv.parameterize(dag)
    )
