"""Verdicts with binary variables, against whole populations and against simulation."""

import os
from collections import Counter

import pytest

import dagovb as dv
from tests.binary_models import cases, random_question

MODELS = int(os.environ.get("DAGOVB_GRAPHS", 1500))
CASE_CONTROL = """x [kind=logistic]  y [kind=logistic, intercept=-4]  x -> y [1]  y -> s [6]
    s [kind=logistic, intercept=-3, selected]"""
BIRTH_WEIGHT = """{x u} -> {lbw y} [+]  lbw -> y [+]  u [latent]  lbw [selected]
    {x u lbw} [kind=binary]  y [kind=binary, intercept=-4]"""
SELECTED_ON_A_CONFOUNDER = """{x y} [kind=binary]  z -> {x y s} [2]  x -> y [1.5]
    s [kind=binary, intercept=-2, selected]"""


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


def test_what_is_stated_holds_and_what_is_withheld_would_not():
    tally = Counter()
    for case in (case for seed in range(MODELS) for case in cases(seed)):
        tally.update(all=1, stated=case.is_stated, wrong=case.is_wrong, linear=case.linear_is_wrong)
    assert tally["wrong"] <= tally["stated"] / 1000
    assert tally["linear"] > tally["all"] / 50
    assert tally["stated"] > 0.7 * tally["all"]


def test_a_sample_selected_on_a_mediator_with_a_binary_outcome_gets_no_direction_anywhere():
    dag = graph(BIRTH_WEIGHT)
    bias, bracket, report = dv.predict_bias(dag), dv.bracket(dag), dv.report(dag)
    assert (bias.sign, bias.withheld, bias.bound, bias.paths) == (
        "undecided",
        "selection",
        None,
        (),
    )
    assert (bracket.lower, bracket.upper, bracket.withheld) == (None, None, "selection")
    assert (dv.verify(dag).status, report.to_dict()["verification"]) == ("inconclusive", None)
    for words in str(bias), bias.paragraph, str(bracket), str(dv.draw(dag)), bias.headline:
        assert not any(claim in words for claim in ("downward", "upward", "lower bound"))
    assert "Biased, direction unknown" in str(report)


def test_the_case_control_numbers():
    dag = graph(CASE_CONTROL)
    assert dv.verify(dag).mean_estimate == pytest.approx(1, abs=0.02)
    assert dv.predict_bias(dag, method="aipw").withheld == "selection"
    simulated = dv.verify(dag, method="aipw")
    assert simulated.true_effect == pytest.approx(0.029, abs=0.001)
    assert simulated.mean_estimate == pytest.approx(0.231, abs=0.005)


def test_a_valid_set_gives_only_the_risk_difference_among_the_selected():
    dag = graph(SELECTED_ON_A_CONFOUNDER)
    results = [dv.predict_bias(dag, "z"), dv.check(dag, "z"), dv.smallest_set(dag)]
    results += [dv.optimal_set(dag), dv.bracket(dag)]
    assert {result.to_dict()["withheld"] for result in results} == {"among the selected"}
    for result in *results, dv.adjustment_sets(dag):
        assert "the risk difference among the selected" in str(result)
    assert dv.check(dag, "z").valid
    selected, everyone = dv.verify(dag, "z"), dv.verify(dag, "z", expect="0")
    assert (selected.status, everyone.status) == ("confirmed", "contradicted")
    assert selected.true_effect < everyone.true_effect - 0.03


def test_selection_on_a_binary_treatment_alone_changes_nothing():
    dag = graph("{x y} [kind=binary]  s [selected]  x -> {y s} [+]")
    assert (dv.predict_bias(dag).sign, dv.verify(dag).status) == ("0", "confirmed")


def test_verify_runs_aipw_where_least_squares_would_be_off():
    dag = graph("{x y} [kind=binary, intercept=-1]  z -> {x y} [2]")
    robust, plain = dv.verify(dag, "z"), dv.verify(dag, "z", method="ols")
    assert (robust.method, robust.prediction.sign, robust.status) == ("aipw", "0", "confirmed")
    assert "AIPW" in str(robust)
    assert (plain.prediction.withheld, plain.status) == ("least squares", "inconclusive")
    assert plain.mean_estimate == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("treatment", ["", "x [kind=binary]"])
def test_dummy_controls_with_a_continuous_outcome_keep_every_verdict(treatment):
    dag = graph(f"{treatment}  {{a b c}} [kind=binary]  {{a b c u}} -> {{x y}} [+]  x -> y [+]")
    assert dv.predict_bias(dag, ["a", "b", "c", "u"]).sign == "0"
    assert dv.predict_bias(dag, ["a", "b", "c"]).bound == "upper"
    assert dv.bracket(dag.with_node("u", latent=True)).upper is not None
    assert dv.predict_change(dag, "a", ["b", "c", "u"]).sign == "-"


@pytest.mark.parametrize(
    ("text", "controls", "method", "reason", "cure"),
    [
        ("{b y} [kind=binary]  b -> x -> y", [], None, "uneven treatment", ["b"]),
        ("{x b} [kind=binary]  z -> {x b}  {x b} -> y", ["z"], None, "curved controls", ["z", "b"]),
        ("x [kind=binary]  z -> {w y}  w -> x -> y", ["z"], "ipw", "propensity", ["z", "w"]),
    ],
)
def test_the_cure_that_each_reason_offers_works(text, controls, method, reason, cure):
    assert dv.predict_bias(graph(text), controls, method=method).withheld == reason
    assert dv.predict_bias(graph(text), cure, method=method).sign == "0"


def test_our_own_simulation_seldom_refutes_a_verdict():
    statuses = Counter()
    for seed in range(MODELS // 25):
        dag, controls = random_question(seed)
        statuses[dv.verify(dag, controls, replications=100).status] += 1
    assert statuses["contradicted"] <= statuses.total() / 100
    assert statuses["confirmed"] > statuses.total() / 2


def test_kind_binary_is_logistic_and_is_saved_as_written():
    dag = graph("x [kind=binary]  u -> {x y} [1]")
    assert dv.simulate(dag).equals(dv.simulate(dag.with_node("x", kind="logistic")))
    dv.write(dag, "saved.dag")
    assert dv.read("saved.dag").attributes_of("x") == {"kind": "binary"}


def test_weighting_needs_a_binary_treatment():
    with pytest.raises(dv.DagovbError, match="needs a binary treatment"):
        dv.predict_bias(graph("x -> y"), method="ipw")
    with pytest.raises(dv.DagovbError, match="is unknown"):
        dv.verify(graph("x -> y"), method="matching")
