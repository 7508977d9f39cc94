"""Odds ratios, dropout, the effect on the treated, and bias analysis."""

import json
import math

import causaldata
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit, logit

import dagovb as dv
from dagovb.cli import main
from dagovb.data.bias_analysis.confounder import log_factor
from dagovb.formats import to_text
from tests.binary_designs import DESIGNS, ENDS, LOG_OR, coin, coverage, people, truth

COVARIATES = "sex race age education smokeintensity smokeyrs exercise active wt71"
HIDDEN = ENDS + "u [latent, kind=binary]  u -> {x y} [or=2..3]"
CASE_CONTROL = ENDS + "{x y} [kind=binary]  s [selected]  y -> s [+]  "


@pytest.fixture(scope="module")
def rows():
    return people(np.random.default_rng(0), 2000)


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover(design):
    assert coverage(design, 20) >= 0.8


@pytest.mark.parametrize("treatment", ["x", "z"])
def test_an_odds_ratio_is_that_of_statsmodels(treatment, rows):
    dag = dv.parse("y [outcome]  {x z} -> y", treatment=treatment)
    for se, kind in ("HC1", "HC0"), ("classical", "nonrobust"):
        found = dv.estimate(dag, rows, scale="odds", se=se)
        fit = smf.logit("y ~ x + z", rows).fit(cov_type=kind, disp=0)
        assert found.estimate == pytest.approx(math.exp(fit.params[treatment]))
        assert found.se / found.estimate == pytest.approx(fit.bse[treatment], rel=0.002)
    assert "conditional on" in str(found)


def test_matched_sets_take_the_conditional_likelihood():
    rng = np.random.default_rng(0)
    sets, y = np.repeat(np.arange(150), 3), np.tile([1, 0, 0], 150)
    w = rng.normal(size=450) + 0.5 * y
    x = coin(rng, expit(rng.normal(size=150)[sets] + w + y))
    data = pd.DataFrame({"x": x, "y": y, "w": w, "z": sets})
    dag = dv.parse(CASE_CONTROL + "z -> s  w -> {x y}")
    found = dv.estimate(dag, data, columns={"z": "C(z)"}, se="classical")
    fit = sm.ConditionalLogit(y, data[["x", "w"]], groups=sets).fit(method="newton", disp=0)
    assert math.log(found.estimate) == pytest.approx(fit.params.x, rel=1e-4)
    assert found.se / found.estimate == pytest.approx(fit.bse.x, rel=1e-3)


def test_ratios_of_several_levels_are_right_and_come_with_intervals():
    rng = np.random.default_rng(0)
    z = rng.normal(size=60_000)
    level = np.digitize(z + rng.logistic(size=len(z)), [-1, 1])
    risks = expit(-1.5 + np.add.outer([0, 0.5, -0.4], 0.7 * z))
    data = pd.DataFrame({"z": z, "x": np.array(list("abc"))[level]})
    data["y"] = coin(rng, np.choose(level, risks))
    truths = {"ratio": risks.mean(axis=1)[1:] / risks[0].mean(), "odds": np.exp([0.5, -0.4])}
    for scale, expected in truths.items():
        found = dv.estimate(dv.parse(ENDS), data, scale=scale)
        frame = found.to_frame()
        assert (abs(frame.estimate - expected) < 3 * frame.se).all()
        assert f"[{frame.low[0]:.3f}, {frame.high[0]:.3f}]" in str(found.table(digits=3))


def test_a_case_control_dag_is_about_the_odds_ratio():
    dag = dv.parse(CASE_CONTROL).with_weights(lambda _: "+")
    assert dv.check(dag, "z")
    assert "odds ratio" in str(dv.check(dag, "z"))
    assert (dv.predict_bias(dag).sign, dv.predict_bias(dag.with_edge("z", "y", "-")).sign) == (
        "+",
        "-",
    )
    assert dv.verify(dag)
    assert dv.verify(dag, "z")
    assert dv.verify(dag, expect="-").status == "contradicted"
    risks = dv.estimate(dag, dv.simulate(dag, 1000), scale="ratio")
    assert (risks.verdict, risks.means, risks.e_value) == ("biased", None, None)
    assert 'scale="odds"' in str(risks)


def test_a_matched_node_must_be_controlled():
    dag = dv.parse(CASE_CONTROL + "m -> {x s}")
    assert list(dv.adjustment_sets(dag)) == [{"m", "z"}]
    assert dv.check(dag, "z").repair.add == {"m"}
    assert dv.predict_bias(dag, "z").withheld == "selection"
    assert ("x", "->", "s") in [arrow.edge for arrow in dv.check(dag, ["m", "z"]).rests_on]


@pytest.mark.parametrize(
    ("more", "cure"),
    [
        ("{x y} -> s", "only y itself"),
        ("{x l} -> s  l -> y  l [latent]", "measuring l"),
        ("y [kind=binary]  z -> s", "with x, z and the controls recorded"),
    ],
)
def test_a_selection_without_a_verdict_comes_with_what_would_undo_it(more, cure):
    text = str(dv.check(dv.parse(ENDS + "s [selected]  " + more), "z"))
    assert cure in text
    assert " on s" in text


def test_weights_for_dropout_give_hernan_and_robins_number():
    nhefs = causaldata.nhefs.load_pandas().data
    dag = dv.parse(
        f"qsmk [exposure]  wt82_71 [outcome]  seen [selected]  qsmk -> {{wt82_71 seen}}  "
        f"{{{COVARIATES}}} -> {{qsmk wt82_71 seen}}"
    )
    terms = {v: [v, f"{v}^2"] for v in ("age", "smokeintensity", "smokeyrs", "wt71")}
    data = nhefs.assign(seen=nhefs.wt82_71.notna())
    found = dv.estimate(dag, data, columns=terms, method="ipw")
    assert (round(found.estimate, 3), found.n, found.verdict) == (3.496, 1566, "unbiased")
    assert [round(end, 1) for end in found.interval] == [2.5, 4.5]
    with pytest.raises(dv.DagovbError, match="must be 1 in the rows"):
        dv.estimate(dag, data.assign(seen=~data.seen))


def test_dropout_that_depends_on_the_outcome_is_not_weighted(rows):
    stay = coin(np.random.default_rng(0), expit(rows.y + rows.x))
    data = rows.assign(s=stay, y=rows.y.where(stay == 1))
    found = dv.estimate(dv.parse(ENDS + "s [selected]  {x y} -> s"), data)
    assert (found.verdict, found.n, found.sample.weights) == ("biased", stay.sum(), None)


def test_the_effect_on_lalondes_treated_men():
    trial = causaldata.nsw_mixtape.load_pandas().data
    data = pd.concat([trial[trial.treat == 1], causaldata.cps_mixtape.load_pandas().data])
    dag = dv.parse("{age educ black hisp marr nodegree re74 re75} -> {treat re78}  treat -> re78")
    dag = dag.replace(treatment="treat", outcome="re78")
    assert round(dv.estimate(dag, data, population="treated").estimate) == 1180
    with pytest.raises(dv.DagovbError, match="do not overlap"):
        dv.estimate(dag, data, method="ipw")
    with pytest.raises(dv.DagovbError, match="do not overlap"):
        dv.estimate(dag, data.assign(treat=1 - data.treat), population="treated")


def test_the_bias_factors_hold_and_are_sharp_in_exact_populations():
    rng, count = np.random.default_rng(0), 200_000
    a, b, effect = rng.uniform(-3, 3, (3, count))
    share = expit(rng.normal(0, 2, count))
    u, prior = np.array([[0], [1]]), np.array([1 - share, share])
    treated = expit(rng.normal(0, 2, count) + a * u)
    base = rng.normal(-2, 3, count) + b * u
    true = [(prior * expit(base + effect * arm)).sum(axis=0) for arm in (0, 1)]
    arms = prior * (1 - treated), prior * treated
    seen = [
        (w * expit(base + effect * arm)).sum(axis=0) / w.sum(axis=0) for arm, w in enumerate(arms)
    ]
    for link, bound in (np.log, log_factor), (logit, lambda a, b: 2 * log_factor(a / 2, b)):
        bias = link(seen[1]) - link(seen[0]) - link(true[1]) + link(true[0])
        reached = bias / np.array(list(map(bound, a.tolist(), b.tolist())))
        assert -1e-6 < reached.min() < 0.99 < reached.max() < 1 + 1e-6


def test_without_controls_the_bound_is_lees(rows):
    dag = dv.parse(HIDDEN).without_node("z")
    ratio = rows.y[rows.x == 1].mean() / rows.y[rows.x == 0].mean()
    found = dv.bounds(dag, rows)
    assert (found.scale, found.lower, found.upper) == (
        "ratio",
        pytest.approx(ratio * 0.75),
        pytest.approx(ratio),
    )
    assert found.e_value == pytest.approx(ratio + math.sqrt(ratio * (ratio - 1)))
    tipping = dv.bounds(dag.with_edge("u", "x", "or=2..20"), rows).tipping_point(("u", "y"))
    assert (
        (math.sqrt(20 * tipping) + 1) / (math.sqrt(20) + math.sqrt(tipping))
    ) ** 2 == pytest.approx(ratio)
    assert dv.bounds(dag.with_edge("u", "x", "or=1.2"), rows).tipping_point(("u", "y")) is None
    protective = dv.bounds(dag.with_edge("u", "y", "or=0.5..0.8"), rows)
    assert (protective.lower, protective.upper) == pytest.approx(
        (ratio, ratio * math.exp(log_factor(math.log(3), math.log(2))))
    )


def test_signs_give_one_side_and_a_benchmark_both(rows):
    dag = dv.parse(ENDS + "u [latent]  u -> {x y} [+]")
    signs = dv.bounds(dag, rows, scale="ratio")
    assert (signs.route.kind, signs.lower) == ("signs", 0)
    assert "at most" in str(signs)
    measured = dv.bounds(dag, rows, scale="ratio", benchmark="z")
    assert 1 < measured.lower < measured.upper == pytest.approx(signs.upper)


def test_one_table_is_corrected_as_by_the_matrix_method():
    counts = {(1, 1): 215, (0, 1): 1449, (1, 0): 668, (0, 0): 4296}
    data = pd.DataFrame(np.repeat(list(counts), list(counts.values()), axis=0), columns=["x", "y"])
    dag = dv.parse("x [exposure, sensitivity=0.78, specificity=0.99]  y [outcome]  x -> y")
    mixing = np.array([[0.78, 0.01], [0.22, 0.99]])
    (a, b), (c, d) = np.linalg.solve(mixing, [[215, 668], [1449, 4296]])
    for scale, expected in ("odds", a * d / b / c), ("ratio", a / (a + b) / (c / (c + d))):
        found = dv.bounds(dag, data, scale=scale)
        assert (found.lower, found.upper) == pytest.approx((expected, expected), rel=1e-5)


@pytest.mark.parametrize("node", ["x", "y"])
def test_a_large_misclassified_sample_is_corrected_to_the_truth(node):
    rng = np.random.default_rng(0)
    data = people(rng, 100_000)
    data[node] = coin(rng, np.where(data[node], 0.75, 0.1))
    dag = dv.parse(ENDS + f"{node} [sensitivity=0.75, specificity=0.9]")
    assert dv.estimate(dag, data, scale="odds").estimate < 0.85 * math.exp(LOG_OR)
    for scale in "odds", "ratio", "difference":
        assert dv.bounds(dag, data, scale=scale).lower == pytest.approx(truth(scale), rel=0.06)


def test_rates_that_the_data_rule_out_are_said_to_be(rows):
    dag = dv.parse(ENDS + "y [sensitivity=0.9, specificity=0.6]")
    assert dv.bounds(dag, rows).contradicted
    partly = dv.bounds(dag.with_node("y", specificity="0.6..0.95"), rows)
    assert not partly.contradicted
    assert "rule out a specificity below" in str(partly)


@pytest.mark.parametrize(
    ("rates", "controls", "sign", "withheld"),
    [
        ("x [sensitivity=0.8, specificity=0.9]", "z", "-", None),
        ("y [sensitivity=0.7..0.9]", "z", "-", None),
        ("x [sensitivity=0.8, specificity=0.9]", [], "undecided", "misclassified"),
        ("y [sensitivity=0.3..0.9, specificity=0.6]", "z", "undecided", "misclassified"),
        ("z [sensitivity=0.8]", "z", "undecided", "misclassified"),
    ],
)
def test_toward_the_null_is_said_only_where_it_holds(rates, controls, sign, withheld):
    dag = dv.parse(ENDS + rates).with_weights(lambda _: "+")
    bias = dv.predict_bias(dag, controls)
    assert (bias.sign, bias.withheld, bias.valid) == (sign, withheld, False)
    assert (
        str(bias).startswith("Biased toward the null")
        == (bias.toward_zero is True)
        == (not withheld)
    )
    assert withheld or dv.verify(dag, controls)


def test_simulate_draws_the_rates_and_the_odds_ratio():
    dag = dv.parse("x [sensitivity=0.8, specificity=0.95]  x -> y [or=3]")
    data = dv.simulate(dag, 200_000, include_latent=True)
    assert list(data.groupby("x*").x.mean()) == pytest.approx([0.05, 0.8], abs=0.005)
    assert np.diff(logit(data.groupby("x*").y.mean())) == pytest.approx(math.log(3), abs=0.03)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (HIDDEN.replace(", kind=binary", ""), {}, "give it kind=binary"),
        (HIDDEN + "  v [latent]  v -> {x y}", {}, "one hidden confounder"),
        (HIDDEN + "  m [latent]  u -> m -> y", {}, "more than its two arrows"),
        (ENDS + "u [latent]  u -> {x y} [std=0.2]", {}, "odds ratio, as in"),
        (ENDS + "x [sensitivity=0.4..0.9, specificity=0.5]", {}, "add up to 1 or less"),
        (ENDS + "x [kind=linear, sensitivity=0.9]", {}, "kind=binary"),
        (ENDS, {"scale": "hazard"}, "is unknown"),
    ],
)
def test_what_bounds_cannot_use_is_refused_by_name(text, options, cause, rows):
    with pytest.raises(dv.DagovbError, match=cause):
        dv.bounds(dv.parse(text), rows, **options)


def test_these_routes_have_a_table_plots_and_a_command(rows, tmp_path, capsys):
    text = HIDDEN + "  y [sensitivity=0.9..0.95]"
    found = dv.bounds(dv.parse(text), rows, scale="odds")
    assert "odds ratio" in str(found.table())
    assert "sensitivity of 0.9 to 0.95" in found.paragraph
    assert found.plot().get_xlim()[0] < 1
    assert "odds ratio" in found.plot(("u", "y")).get_xlabel()
    assert ("u", "→", "y") in [limit.edge for limit in found.rests_on]
    (graph := tmp_path / "a.dag").write_text(text)
    rows.to_csv(data := tmp_path / "a.csv")
    assert main(["bounds", str(graph), "--data", str(data), "--scale", "odds", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["lower"] == pytest.approx(found.lower)


@pytest.mark.filterwarnings("ignore:.*kind:dagovb.DagovbWarning")
@pytest.mark.parametrize("extension", ["dag", "dot", "mmd"])
def test_odds_ratios_and_rates_are_saved(extension, tmp_path):
    dag = dv.parse(
        "x [sensitivity=0.8..0.9]  u -> x [or=1.5..3]  u -> y [OR=..0.7]  x -> y [or=2.2]"
    )
    dv.write(dag, path := tmp_path / f"a.{extension}")
    assert dv.read(path) == dag == dv.from_networkx(dv.to_networkx(dag))
    assert sorted(edge.weight for edge in dv.read(path).edges) == [
        "or=..0.7",
        "or=1.5..3",
        "or=2.2",
    ]


@pytest.mark.filterwarnings("ignore::dagovb.DagovbWarning")
@pytest.mark.parametrize(
    ("saved", "kept"),
    [
        ('dag {\nx [sensitivity="high"]\nx -> y [or="large"]\n}\n', {"or": "large"}),
        ('dag {\nx [sensitivity="90"]\nx -> y [beta="0.5",or="2"]\n}\n', {"or": "2"}),
        ('dag {\nx [kind="linear",sensitivity="0.9"]\nx -> y [sign="-",or="2"]\n}\n', {"or": "2"}),
        ('digraph G {\n  x -> y [beta="0.5",label="OR=2"];\n}\n', {"label": "OR=2"}),
    ],
)
def test_saved_graphs_that_held_them_as_text_still_open(saved, kept):
    dag = dv.parse(saved)
    assert dag.edges[0].attributes == kept
    assert dv.parse(to_text(dag)) == dag


def graph(text):
    return dv.parse(f"x [exposure]  y [outcome]  x -> y  {text}")


def dropping(n=20_000):
    """The effect is 1 where v is 0 and 5 where it is 1, so 3 on average."""
    rng = np.random.default_rng(1)
    x, v = rng.integers(2, size=(2, n))
    return rng, pd.DataFrame({"x": x, "v": v, "y": x * (1 + 4 * v) + rng.normal(size=n)})


def after_dropout(rng, data, chances):
    stays = rng.random(len(data)) < chances
    return data.assign(s=stays, y=data.y.where(stays))


def test_dropouts_that_lack_a_value_still_count():
    rng, data = dropping()
    data, dag = after_dropout(rng, data, expit(2 - 4 * data.v)), graph("s [selected]  v -> {y s}")
    found = dv.estimate(dag, data.assign(v=data.v.where(data.s | (rng.random(len(data)) > 0.4))))
    assert abs(found.estimate - 3) < 3 * found.se
    assert "all 20,000" in str(found)
    for option in "background", "weights":
        with pytest.raises(dv.DagovbError, match="need w for those who left"):
            dv.estimate(dag, data.assign(w=(1 + data.v + data.index % 2)[data.s]), **{option: "w"})


def test_dropout_may_differ_by_arm():
    rng, data = dropping()
    data = after_dropout(rng, data, np.where(data.x == data.v, 0.3, 0.9))
    found = dv.estimate(graph("s [selected]  v -> y  {x v} -> s"), data)
    assert abs(found.estimate - 3) < 3 * found.se
    assert "with curves and products" in str(found)


def test_an_uneven_effect_in_a_selected_sample_is_that_among_the_selected():
    rng, data = dropping()
    dag, stays = graph("s [selected]  v -> {y s}"), rng.random(len(data)) < expit(2 - 4 * data.v)
    assert dv.estimate(dag, data[stays]).verdict == "among the selected"
    assert (
        dv.estimate(dag, data.assign(y=data.y - 4 * data.x * data.v)[stays]).verdict == "unbiased"
    )


def test_a_confounder_need_be_recorded_only_for_those_who_stay():
    dag = dv.parse("x [exposure]  y [outcome]  z -> {x y} [1]  x -> y [2]")
    data = dv.simulate(dag, 5000)
    data = after_dropout(np.random.default_rng(0), data, expit(data.x / 2))
    dag = dag.with_edge("x", "s").with_node("s", selected=True)
    found = dv.estimate(dag, data.assign(z=data.z.where(data.s)))
    assert (found.verdict, found.controls) == ("unbiased", ("z",))
    assert abs(found.estimate - 2) < 3 * found.se


@pytest.mark.parametrize("size", ["or=1.2..2", "std=0..0.2"])
def test_bounds_for_a_hidden_confounder_refuse_a_curved_control(size):
    rng = np.random.default_rng(0)
    z = rng.normal(size=20_000)
    x, y = (rng.logistic(size=len(z)) + 0.8 * z**2 - start for start in (1.5, 3))
    is_binary = size.startswith("or")
    data = pd.DataFrame({"z": z, "x": x > 0 if is_binary else x, "y": y > 0 if is_binary else y})
    dag = graph(f"z -> {{x y}}  u [latent]  u -> {{x y}} [{size}]")
    dag = dag.with_node("u", kind="binary") if is_binary else dag
    with pytest.raises(dv.DagovbError, match="curved effects of the controls"):
        dv.bounds(dag, data)
    found = dv.bounds(dag, data, columns={"z": ["z", "z^2"]})
    assert found.interval[0] < found.null < found.interval[1]


def test_sets_of_several_cases_get_a_conditional_fit():
    dag, rng = (
        graph("y [kind=binary]  s [selected]  g -> {x y s}  y -> s"),
        np.random.default_rng(0),
    )
    sets, y, fits = np.repeat(np.arange(200), 10), np.tile([1] * 5 + [0] * 5, 200), []
    for _ in range(60):
        x = rng.random(2000) < expit(1.5 * rng.normal(size=200)[sets] + math.log(3) * y)
        data = pd.DataFrame({"g": sets, "x": x, "y": y})
        fits.append(dv.estimate(dag, data, columns={"g": "C(g)"}))
    assert np.mean([math.log(fit.estimate) for fit in fits]) == pytest.approx(math.log(3), abs=0.04)
    assert sum(fit.interval[0] < 3 < fit.interval[1] for fit in fits) >= 53
    assert "conditional logistic" in str(fits[0])


def test_bounds_on_an_odds_ratio_are_for_one_unit_of_the_treatment(rows):
    whole, half = (
        dv.bounds(dv.parse(HIDDEN), rows.assign(x=rows.x * unit), scale="odds") for unit in (1, 0.5)
    )
    assert (half.lower, half.upper) == pytest.approx((whole.lower**2, whole.upper**2))


def test_two_control_sets_never_bracket_one_odds_ratio():
    linear = dv.bracket(graph("{a b} [latent]  a -> {x z} [+]  b -> {z y} [+]  z -> y [+]"))
    odds = dv.bracket(linear.question.dag.with_node("y", kind="binary"), method="logistic")
    assert linear.lower is not None
    assert linear.upper is not None
    assert (odds.lower is None) != (odds.upper is None)


def test_only_a_logit_passes_the_audit_of_a_case_control_study(rows):
    dag = dv.parse(CASE_CONTROL)
    logits = smf.logit("y ~ x + z", rows), smf.glm("y ~ x + z", rows, family=sm.families.Binomial())
    others = smf.probit("y ~ x + z", rows), smf.poisson("y ~ x + z", rows), "y ~ x + z"
    assert [dv.audit(dag, m)["x"].valid for m in (*logits, *others)] == [True] * 2 + [False] * 3
    assert "logistic regression" in str(dv.audit(dag, "y ~ x + z"))
    assert dv.predict_change(dag.with_weights(lambda _: "+"), "z").sign == "undecided"


@pytest.mark.parametrize(
    ("node", "ask", "cause"),
    [
        ("x", lambda dag, data: dv.bounds(dag, data, treated=0), "Recode the column"),
        ("x", lambda dag, data: dv.estimate(dag, data, instrument="z"), "instrument does not undo"),
        ("z", lambda dag, data: dv.estimate(dag, data, by="z"), "measured with error"),
    ],
)
def test_misclassification_is_never_passed_over(node, ask, cause, rows):
    dag = graph("z -> x").with_node(node, sensitivity=0.9, specificity=0.98)
    with pytest.raises(dv.DagovbError, match=cause):
        ask(dag, rows.assign(z=rows.z > 0))
