"""Sentences that are true of the usual graph, and must not be said of the others."""

import numpy as np
import pytest

import dagovb as dv

MATCHED = "y [kind=binary]  s [selected]  x -> y -> s  a -> {s y}"
MISCLASSIFIED = "x [kind=binary, sensitivity=0.9]  z -> x -> y"


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


@pytest.fixture(scope="module")
def binary_data():
    model = graph("x [kind=binary]  y [kind=binary]  z -> x [1]  x -> m -> y [1]  x -> y [1]")
    return dv.simulate(model, 2000, seed=1)


def test_an_analysis_with_held_nodes_counts_them_as_controls():
    valid = str(dv.analyze(graph("x -> m -> y  x -> y"), held="m"))
    assert "Controlling for m, no biasing path is open." in valid
    confounded = str(dv.analyze(graph("x -> m -> y  x -> y  u -> {m y}"), held="m"))
    assert (
        "Controlling for m, these paths would bias the estimate:\n  - x → m ← u → y" in confounded
    )


def test_an_analysis_of_a_matched_study_blames_the_matching_and_no_path():
    text = str(dv.analyze(graph(MATCHED)))
    assert "Selection on s depends on a too" in text
    assert "these paths" not in text


@pytest.mark.parametrize(
    ("text", "controls", "said"),
    [
        ("u -> {x y}  x -> y", [], "leaves a biasing path open"),
        ("x -> m -> y", ["m"], "m is a mediator"),
        ("x [reliability=0.8]  x -> y", None, "attenuation"),
        ("y [kind=binary]  s [selected]  x -> y  w -> {y s}", None, "No biasing path is open"),
    ],
)
def test_the_paragraph_gives_the_true_cause(text, controls, said):
    paragraph = dv.analyze(graph(text), controls, verbose=True).explain()[-1]
    assert said in paragraph
    assert ("leaves a biasing path open" in paragraph) == text.startswith("u")


def test_an_estimate_speaks_of_an_open_path_only_if_there_is_one(binary_data):
    blocked = dv.estimate(graph("x -> m -> y  x -> y"), binary_data, "m", method="ols")
    assert "Controlling for m, the estimate is biased." in str(blocked)
    confounded = dv.estimate(graph("x -> m -> y  x <-> y"), binary_data, "m", method="ols")
    assert "Controlling for m, a biasing path is open." in str(confounded)


def test_a_matched_node_that_is_controlled_is_not_said_to_be_lacking():
    dag = graph(f"{MATCHED}  {{x s}} -> k")
    assert "matched study" not in str(dv.check(dag, ["a", "k"]))
    assert "A control that y affects ties the selection" in str(dv.predict_bias(dag, ["a", "k"]))


def test_misclassification_is_the_reason_why_there_is_no_instrument(binary_data):
    dag = graph(MISCLASSIFIED)
    assert "No instrument can undo the misclassification of x." in str(dv.instruments(dag))
    text = str(dv.estimate(graph(f"{MISCLASSIFIED}  x -> m -> y"), binary_data))
    assert "No estimate" in text
    assert "Try instruments" not in text
    assert "These leave" not in text  # it has shown no controls


def test_a_selection_that_causes_the_outcome_is_not_said_to_depend_on_it():
    text = str(dv.check(graph("y [kind=binary]  s [selected]  {x s} -> y")))
    assert "Selection on s is related to y" in text


@pytest.mark.parametrize(("edges", "noisy"), [("", ()), ("c -> {x y}", ("c",))])
def test_a_held_nodes_error_is_blamed_only_if_it_leaves_a_path_open(edges, noisy):
    dag = graph(f"c [reliability=0.8]  u [latent]  u -> {{x y}}  x -> y  {edges}")
    obstacle = dv.check(dag, held="c").obstacle
    assert (obstacle.latent, obstacle.noisy) == (("u",), noisy)


def test_a_table_calls_an_odds_ratio_conditional_only_if_there_are_controls(binary_data):
    for controls in [], ["z"]:
        table = dv.estimate(graph("z -> x -> y"), binary_data, controls, scale="odds").table()
        assert ("conditional on the controls" in str(table)) == bool(controls)


def test_a_report_with_dropout_calls_no_measured_node_latent():
    edges = "x -> y [1]  w -> {x y s} [1]  x -> s [1]  q -> s [1]"
    data = dv.simulate(graph(f"s [kind=binary]  {edges}"), 3000, seed=1)
    data.loc[data.s == 0, ["y", "q"]] = np.nan
    report = dv.report(graph(f"s [selected]  {edges}"), data=data)
    assert "latent" not in str(report)
    assert "The weights undo the selection on s" in str(report)
    assert "They do not restore q" in str(report)


def test_no_estimator_is_named_where_nothing_was_fitted(binary_data):
    data = binary_data.assign(x=np.resize(["low", "middle", "high"], len(binary_data)))
    text = str(dv.estimate(graph("x -> y  x <-> y"), data))
    assert "No estimate" in text
    assert "least squares" not in text


def test_the_skew_of_a_product_needs_a_product():
    dag = graph("x -> y [1]  y -> b [1]")
    text = str(dv.estimate(dag, dv.simulate(dag, 500, seed=1), held="b"))
    assert "from these regressions" in text
    assert "skew" not in text


def test_a_ratio_among_the_selected_is_not_called_a_difference(binary_data):
    found = dv.estimate(graph("s [selected]  {x s} -> y"), binary_data, scale="ratio")
    assert "gives only the risk ratio among the selected" in str(found)


def test_the_cure_for_a_selection_is_said_once(binary_data):
    found = dv.estimate(graph("s [selected]  x -> y -> s"), binary_data, [], scale="ratio")
    assert str(found).count("The odds ratio is immune to this selection") == 1


def test_bounds_are_not_promised_to_undo_attenuation_in_a_selected_sample():
    text = str(dv.check(graph("x [reliability=0.8]  s [selected]  s -> x -> y")))
    assert "and the sample is not selected" in text


def test_a_report_with_dropout_draws_the_selected_node_as_measured():
    edges = "x -> y [1]  w -> {x y s} [1]"
    data = dv.simulate(graph(f"s [kind=binary]  {edges}"), 1000, seed=1)
    report = dv.report(graph(f"s [selected]  {edges}"), data=data)
    hidden = dv.report(graph(f"s [latent]  {edges}"), simulation=False)
    assert report.to_latex().count("dashed") < hidden.to_latex().count("dashed")
