import math
from itertools import pairwise

import pytest
from scipy import integrate, special, stats

import dagovb as dv
from tests.oracle import Exact, symbol


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


@pytest.mark.parametrize(
    ("text", "controls", "sign"),
    [
        ("u -> x [+]  u -> y [+]", [], "+"),
        ("u -> x [-]  u -> y [-]", [], "+"),
        ("u -> x [+]  u -> y [-]", [], "-"),
        ("u -> x [-]  u -> y [+]", [], "-"),
        ("u -> x [+]  x -> y", [], "0"),
        ("u -> y [+]  x -> y", [], "0"),
        ("u -> x [0]  u -> y [+]", [], "0"),
        ("family_size -> {x y} [-]  x -> y [+]", [], "+"),
        ("age -> x [-]  age -> y [+]  x -> y [+]", [], "-"),
        ("age -> x [+]  age -> y [+]  x -> y [+]", [], "+"),
        ("x -> job -> y [+]", ["job"], "-"),
        ("ability -> {x y} [+]  x -> job -> y [+]", ["job"], "ambiguous"),
        ("ability [latent]  ability -> {x y iq} [+]  x -> y [+]", ["iq"], "+"),
        ("w -> x -> y [+]", ["w"], "0"),
        ("{w x} -> y [+]", ["w"], "0"),
        ("a -> {x k} [+]  b -> {k y} [+]  x -> y [+]", ["k"], "-"),
        ("x -> {y k} [+]", ["k"], "0"),
        ("x <-> y [-]", [], "-"),
        ("y -> x [+]", [], "+"),
        ("s [selected]  {x y} -> s [+]", [], "-"),
        # Where multiplying along open paths goes wrong:
        ("x -> y -> z [+]", ["z"], "-"),
        ("x -> y [-]  {x y} -> k [+]", ["k"], "ambiguous"),
        ("x -> a -> b [+]  b -> y [-]  u -> a [-]  u -> b [+]  y -> z [+]", ["z"], "+"),
    ],
)
def test_textbook_signs(text, controls, sign):
    assert dv.predict_bias(graph(text), controls).sign == sign


def test_terms_of_both_signs_are_not_yet_ambiguity():
    dag = graph("x -> m -> c -> y [+]  u -> {c y} [+]  m -> a [+]  c -> b [+]")
    bias = dv.predict_bias(dag, ["a", "b"])
    assert bias.verdict.terms.first(1)
    assert (bias.sign, bias.witnesses) == ("-", ())
    assert {path.sign for path in bias.paths} == {"-"}
    assert "is outweighed in every model" in bias.paragraph
    assert "No path pushes" not in bias.paragraph


@pytest.mark.parametrize(
    ("text", "bound", "toward_zero", "words"),
    [
        ("ability -> {x y} [+]  x -> y [+]", "upper", False, "an upper bound"),
        ("poverty -> x [+]  poverty -> y [-]  x -> y [-]", "lower", False, "away from zero"),
        ("gdp -> {x y} [+]  x -> y [-]", "upper", True, "toward zero, or past it"),
        ("u -> {x y} [+]  x -> y", "upper", None, "upward"),
        ("u -> {x y} [+]", "upper", False, "all of the estimate is bias"),
    ],
)
def test_what_the_sign_means(text, bound, toward_zero, words):
    bias = dv.predict_bias(graph(text))
    assert (bias.bound, bias.toward_zero) == (bound, toward_zero)
    assert words in str(bias)
    assert words in bias.paragraph
    assert "If the DAG is right and effects are linear" in bias.paragraph


def test_every_path_of_a_small_graph_is_shown():
    bias = dv.predict_bias(graph("{a b c} -> {x y} [+]  x -> {m n} -> y [-]"), ["m", "n"])
    assert sorted(path.nodes[1] + path.sign for path in bias.paths) == [
        "a+",
        "b+",
        "c+",
        "m-",
        "n-",
    ]
    assert bias.all_paths_shown
    many = dv.predict_bias(graph("{a b c d e f g h i j k} -> {x y} [+]"))
    assert not many.all_paths_shown
    assert "There are more" in str(many)


def test_only_the_edges_that_matter_need_a_sign():
    bias = dv.predict_bias(graph("w -> x -> y  u -> x [+]  u -> y  x <-> y"))
    assert bias.edges_to_sign == (("u", "→", "y"), ("x", "↔", "y"))
    assert "u → y; x ↔ y" in str(bias)
    assert not dv.predict_bias(graph("a -> {x y} [+]  x <-> y [-]  b -> {x y}")).edges_to_sign


def test_a_proxy_shrinks_the_bias_and_an_instrument_enlarges_it():
    dag = graph("u [latent]  u -> {x y iq} [1]  w -> x -> y [1]")
    proxy, none, instrument = (dv.predict_bias(dag, z).value for z in ("iq", [], "w"))
    assert (proxy, none, instrument) == pytest.approx((1 / 5, 1 / 3, 1 / 2))
    assert (dv.predict_change(dag, "iq").sign, dv.predict_change(dag, "w").sign) == ("-", "+")


def test_the_verdict_comes_from_signs_even_with_numbers():
    bias = dv.predict_bias(graph("a -> x [0.1]  a -> y [3]  b -> x [1]  b -> y [-0.3]"))
    assert (bias.sign, bias.value) == ("ambiguous", 0)
    assert "noise_sd to be 1" in str(bias)


def test_the_value_survives_variances_that_floats_cannot_hold():
    layers = [["x"], *([f"n{depth}_{i}" for i in range(2)] for depth in range(30)), ["y"]]
    edges = [(a, b, 3) for up, down in pairwise(layers) for a in up for b in down]
    dag = dv.DAG([*edges, ("u", "x", 1), ("u", "y", 1)], treatment="x", outcome="y")
    for controls in [], ["n29_0"], ["n28_0", "n29_1"]:
        exact = float(Exact(dag).bias(controls))
        assert dv.predict_bias(dag, controls).value == pytest.approx(exact, rel=1e-12)


def test_a_threshold_treatment_has_its_own_size_of_bias():
    dag = graph(
        "age [intercept=40, noise_sd=5]  x [kind=threshold]"
        "age -> x [-0.1]  age -> y [0.3]  x -> y [1]"
    )
    assert dv.predict_bias(dag).coefficient == pytest.approx(-0.070, abs=5e-4)
    assert dv.predict_bias(dag, "age").coefficient == 1


@pytest.mark.parametrize(("intercept", "slope"), [(0, 0.3), (-2, 1), (1, 2), (3, 50)])
def test_a_logistic_treatment_against_quadrature(intercept, slope):
    def mean(f):
        def weighted(u):
            return f(u) * special.expit(intercept + slope * u) * stats.norm.pdf(u)

        return integrate.quad(weighted, -12, 12, points=[-intercept / slope])[0]

    share = mean(lambda _: 1)
    dag = graph(f"x [kind=logistic, intercept={intercept}]  u -> x [{slope}]  u -> y [1]")
    assert dv.predict_bias(dag).value == pytest.approx(mean(lambda u: u) / share / (1 - share))


def test_selection_truncates_rather_than_fixes():
    removed = 2 / math.pi / 3  # of the variance of x, and from its covariance with y
    dag = graph("s [selected]  {x y} -> s [1]")
    assert dv.predict_bias(dag).value == pytest.approx(-removed / (1 - removed))


def test_several_binary_nodes_leave_a_direction_but_no_exact_value():
    bias = dv.predict_bias(graph("x [kind=logistic]  y [kind=threshold]  u -> {x y} [1]"))
    assert (bias.sign, bias.value, bias.method) == ("+", None, "aipw")


def test_witnesses_hold_with_a_binary_treatment():
    bias = dv.predict_bias(graph("x [kind=logistic, intercept=-9]  u -> x [+]  u -> y"))
    assert [symbol(dv.predict_bias(witness).value) for witness in bias.witnesses] == ["+", "-"]


def test_two_ambiguous_factors_can_have_a_definite_product():
    change = dv.predict_change(graph("x -> y [+]  y -> z"), "z")
    assert (change.sign, change.pi["z"], change.gamma["z"]) == ("-", "ambiguous", "ambiguous")
    assert "will fall" in str(change)


def test_the_published_diabetes_graph(published):
    path = published / "graphs" / "diabetes_fitted.dagitty"
    dag = dv.read(path, treatment="BMI", outcome="Diabetes_binary")
    five = ["Education", "Fruits", "Income", "PhysActivity", "Sex"]
    sets = [], ["Age", "Sex"], five, [*five, "HighBP"]
    assert [dv.predict_bias(dag, z).sign for z in sets] == ["ambiguous", "+", "0", "-"]
    assert [dv.verify(dag, z).status for z in sets] == ["confirmed"] * 4


def test_the_paragraph_says_how_each_path_biases():
    assert "a control downstream of y" in dv.predict_bias(graph("x -> y -> z [+]"), "z").paragraph
    assert "conditioning opens at k" in dv.predict_bias(graph("{x y} -> k [+]"), "k").paragraph


def test_numbers_lead_where_signs_cannot_decide():
    bias = dv.predict_bias(graph("{u v} [noise_sd=1]  u -> {x y} [1]  v -> x [1]  v -> y [-2]"))
    assert str(bias).startswith("Biased downward with these coefficients, but ambiguous from signs")


def test_a_value_beyond_floats_is_none():
    assert (
        dv.predict_bias(graph("x [kind=threshold, noise_sd=1e200]  u -> {x y} [1]")).value is None
    )


def test_a_bias_too_small_for_a_float_is_not_taken_for_none():
    assert dv.predict_bias(graph("u -> {x y} [1e-200]")).value is None


def test_numbers_that_cancel_exactly_give_no_bias():
    dag = graph("x -> y -> v -> z [1]  y -> z [-1]")
    bias = dv.predict_bias(dag, "z")
    assert (bias.sign, bias.direction, bias.value, bias.toward_zero) == ("-", "0", 0, None)
    assert str(bias).startswith("No bias with these coefficients")
    assert "down" not in str(bias) + bias.paragraph + str(dv.draw(dag, "z"))
    assert dv.verify(dag, "z").status == "confirmed"
