import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import t

import dagovb as dv
from dagovb.cli import main
from dagovb.data.matching.node_columns import NodeColumns
from tests.data.oracle import reference
from tests.data.test_arm_means import by_statsmodels


def graph(text):
    return dv.parse(text, treatment="x", outcome="y")


DAG = graph("z -> {x y} [+]  x -> y")


def cohort(n=1000, seed=0, effect=1.0, slope=1.0):
    """`school` shifts everyone's risk alike, and `w` is a weight that is unrelated to the rest."""
    rng = np.random.default_rng(seed)
    z, school = rng.normal(size=n), rng.integers(50, size=n)
    x = rng.random(n) < expit(slope * z - 1)
    y = rng.random(n) < expit(slope * z - 1 + effect * x)
    return pd.DataFrame(
        {"z": z, "x": 1 * x, "y": 1 * y, "school": school, "w": rng.uniform(1, 4, n)}
    )


DATA = cohort()


def test_curved_confounding_is_not_taken_for_an_effect():
    data = cohort(20_000, effect=0, slope=2)
    found, linear = dv.estimate(DAG, data), dv.estimate(DAG, data, method="ols")
    assert (found.method, found.verdict, found.measure) == ("aipw", "unbiased", "risk difference")
    assert found.interval[0] < 0 < found.interval[1]
    assert "risk difference" in str(found)
    assert linear.estimate > 4 * linear.se
    assert (linear.verdict, linear.interval, linear.lower) == ("approximate", None, None)
    assert "unbiased" not in str(linear)


@pytest.mark.parametrize("stated", ["", "x [kind=logistic]  y [kind=logistic]"])
def test_a_case_control_sample_gives_no_bound_on_a_risk(stated):
    model = graph(
        "x [kind=logistic]  y [kind=logistic, intercept=-4]  x -> y [1]  y -> s [6]  "
        "s [kind=logistic, intercept=-3, selected]"
    )
    dag = graph(f"{stated}  s [selected]  x -> y -> s [+]")
    found = dv.estimate(dag, dv.simulate(model, 5000), scale="difference")
    assert (found.lower, found.upper, found.interval) == (None, None, None)
    assert "at least" not in str(found)
    assert "elect" in str(found)


def test_a_valid_set_in_a_selected_sample_gives_the_effect_among_the_selected():
    dag = graph("z -> {x y s} [+]  x -> y  s [selected]")
    found = dv.estimate(dag, DATA)
    assert (found.verdict, found.lower, found.upper) == ("among the selected", None, None)
    assert found.interval == dv.estimate(DAG, DATA).interval
    assert "risk difference among the selected is from" in str(found)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"weights": "w", "cluster": "school"}])
@pytest.mark.parametrize("method", [None, "ipw"])
def test_with_no_controls_it_is_the_regression(method, options):
    found = dv.estimate(graph("x -> y"), DATA, method=method, **options)
    fit = reference(DATA, "y", ["x"], **options)
    assert (found.estimate, found.se) == pytest.approx((fit.params["x"], fit.bse["x"]))
    assert found.interval == pytest.approx(tuple(fit.conf_int().loc["x"]))
    assert found.fit.params.tolist() == pytest.approx(fit.params.tolist())
    ratio, linear = (
        dv.estimate(graph("x -> y"), DATA, method=m, scale="ratio", **options)
        for m in (method, "ols")
    )
    assert ratio.estimate == pytest.approx(1 + fit.params["x"] / fit.params["const"])
    assert linear.interval == pytest.approx(ratio.interval)


@pytest.mark.parametrize("method", ["ipw", "aipw"])
@pytest.mark.parametrize("options", [{}, {"weights": "w", "cluster": "school"}])
def test_differences_ratios_and_their_fits(method, options):
    weights = DATA.w.to_numpy() if options else np.ones(len(DATA))
    risks = by_statsmodels([DATA.z], DATA.x.to_numpy() == 1, DATA.y.to_numpy(), weights, method)
    found = dv.estimate(DAG, DATA, method=method, **options)
    assert found.means == pytest.approx(tuple(risks))
    assert found.estimate == pytest.approx(risks[1] - risks[0])
    assert (found.fit.params["x"], found.fit.bse["x"]) == pytest.approx((found.estimate, found.se))

    ratio = dv.estimate(DAG, DATA, method=method, scale="ratio", **options)
    value, (low, high) = risks[1] / risks[0], ratio.interval
    assert (ratio.estimate, ratio.measure) == (pytest.approx(value), "risk ratio")
    assert low * high == pytest.approx(value**2)
    assert ratio.fit.params["x"] == pytest.approx(np.log(value))
    # A confounder with these two risk ratios can at most multiply the ratio by e² / (2e − 1).
    for e, explained in (ratio.e_value, value), (ratio.e_value_interval, low):
        assert e**2 / (2 * e - 1) == pytest.approx(explained)
    json.dumps(ratio.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "ipw"}, {"scale": "ratio"}, {"weights": "w", "cluster": "school"}],
    ids=str,
)
def test_intervals_cover(options):
    z = np.random.default_rng(1).normal(size=10**6)
    risks = expit(z - 1).mean(), expit(z).mean()
    truth = risks[1] / risks[0] if "scale" in options else risks[1] - risks[0]
    runs = [dv.estimate(DAG, cohort(seed=seed), "z", **options) for seed in range(300)]
    intervals = [run.interval for run in runs if run.interval]
    assert len(intervals) >= 0.99 * len(runs)  # the rest are false alarms about linearity
    assert 0.92 <= sum(low <= truth <= high for low, high in intervals) / len(runs) <= 0.98


def test_copies_of_a_row_in_one_cluster_add_no_precision():
    copies = pd.concat([DATA] * 3).reset_index()
    assert dv.estimate(DAG, copies, cluster="index").se == pytest.approx(
        dv.estimate(DAG, DATA).se, rel=2e-3
    )


@pytest.mark.parametrize("codes", [[1, 2], [False, True], [-1, 1], [0, 100]], ids=str)
def test_any_two_numbers_are_binary(codes):
    data, plain = DATA.assign(y=np.array(codes)[DATA.y]), dv.estimate(DAG, DATA)
    found, span = dv.estimate(DAG, data), float(codes[1]) - float(codes[0])
    assert (found.method, found.means) == ("aipw", pytest.approx(plain.means))
    assert found.estimate == pytest.approx(span * plain.estimate)
    assert (found.measure == "risk difference") == (span == 1)
    assert dv.estimate(DAG, data, scale="ratio").estimate == pytest.approx(
        plain.means[1] / plain.means[0]
    )


def test_the_columns_decide_which_nodes_are_binary():
    dag = graph("z [kind=logistic, intercept=2]  u [latent]  u -> z [2]  z -> {x y m} [3]  x -> y")
    measured = NodeColumns(dag, DATA.assign(m=DATA.w)).graph
    assert measured.binary == {"x", "y"}
    assert {edge[:3] for edge in measured.edges} >= {
        ("u", "z", "+"),
        ("z", "x", "+"),
        ("z", "m", "+"),
    }
    stated = graph("x [kind=binary]  y [kind=binary]  x -> y")
    with pytest.raises(dv.DagovbError, match="marks 'y' as binary"):
        dv.estimate(stated, DATA.assign(y=DATA.z))


def test_a_ratio_has_bounds_too():
    found = dv.estimate(graph("u [latent]  {u z} -> {x y} [+]  x -> y [+]"), DATA, scale="ratio")
    margin = t.isf(0.05, 996) * found.se / found.estimate
    assert (found.verdict, found.controls) == ("upper bound", ("z",))
    assert found.interval == pytest.approx((0, found.estimate * np.exp(margin)))


@pytest.mark.parametrize("levels", [3, 25])
def test_a_level_with_no_events_is_no_error(levels):
    data = cohort(4000).assign(z=lambda d: (d.school % levels).astype("category"))
    data = data.assign(y=data.y * (data.z != 0))
    cells = data.groupby(["z", "x"], observed=True).y.mean().unstack()
    expected = (cells[1] - cells[0]) @ data.z.value_counts(normalize=True)
    found = dv.estimate(DAG, data)
    assert (found.method, found.estimate) == ("aipw", pytest.approx(expected))


UNFIT = {
    "do not overlap": (DATA.assign(z=(DATA.x == 0) & (DATA.index < 40)), {}),
    "too many levels": (DATA.assign(z=(DATA.index // 3).astype("category")), {}),
    "only for least squares": (DATA, {"se": "HC3"}),
}


@pytest.mark.parametrize("cause", UNFIT)
def test_only_an_explicit_method_raises(cause):
    data, options = UNFIT[cause]
    found = dv.estimate(DAG, data, **options)
    assert (found.method, found.verdict) == ("ols", "approximate")
    assert found.estimate == pytest.approx(reference(data, "y", ["x", "z"]).params["x"])
    assert cause in str(found)
    assert 'method="aipw"' not in str(found)
    with pytest.raises(dv.DagovbError, match=cause):
        dv.estimate(DAG, data, method="aipw", **options)
    if not options:
        ratio = dv.estimate(DAG, data, scale="ratio")
        assert np.diff(ratio.means) == pytest.approx(found.estimate)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA, {"method": "logit"}, "unknown"),
        (DATA, {"scale": "hazard"}, "unknown"),
        (DATA.assign(x=DATA.w), {"method": "ipw"}, "two values"),
        (DATA.assign(x=DATA.w), {"scale": "ratio"}, "two values"),
        (DATA.assign(y=DATA.y * DATA.x), {"scale": "ratio"}, "above 0 in both"),
        (DATA.assign(y=DATA.w - 2), {"scale": "ratio"}, "negative"),
        (DATA, {"scale": "ratio", "se": "HC2"}, "Leave out se="),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(dv.DagovbError, match=message):
        dv.estimate(DAG, data, **options)


def test_a_ladder_does_not_call_least_squares_the_effect():
    found = dv.ovb(DATA, "y", "x", "z", dag=DAG)
    assert (found.moves[0].valid, found.moves[0].approximate) == (True, True)
    assert "gives the total effect" not in str(found)


def test_the_command_line_takes_a_method_and_a_scale(capsys):
    DATA.to_csv("data.csv", index=False)
    dv.write(DAG, "model.dag")
    command = "analyze model.dag --data data.csv --method ipw --scale ratio --no-verify --json"
    main(command.split())
    expected = dv.estimate(DAG, DATA, method="ipw", scale="ratio").estimate
    assert json.loads(capsys.readouterr().out)["estimate"]["estimate"] == pytest.approx(expected)


def test_quitting_smoking_as_in_hernan_and_robins():
    data = pytest.importorskip("causaldata").nhefs_complete.load_pandas().data
    columns = {name: f"C({name})" for name in ("sex", "race", "education", "exercise", "active")}
    columns |= {name: [name, f"{name}^2"] for name in ("age", "smokeintensity", "smokeyrs", "wt71")}
    dag = graph(f"{{{' '.join(columns)}}} -> {{x y}}  x -> y")

    def run(outcome, **options):
        return dv.estimate(dag, data, columns=columns | {"x": "qsmk", "y": outcome}, **options)

    assert run("wt82_71", method="ipw").estimate == pytest.approx(3.4405, abs=5e-5)
    assert run("wt82_71", method="aipw").estimate == pytest.approx(3.3733, abs=5e-5)
    death = run("death")
    assert death.estimate == pytest.approx(-0.00014, abs=5e-6)
    assert death.se == pytest.approx(0.021, abs=5e-4)
    assert run("death", scale="ratio").estimate == pytest.approx(0.9992, abs=5e-5)


def test_a_control_that_only_adds_precision_does_not_cost_the_estimator():
    data = DATA.assign(town=(DATA.index // 3).astype("category"))
    found = dv.estimate(graph("z -> {x y}  {x town} -> y"), data)
    assert (found.method, found.controls, found.verdict) == ("aipw", ("z",), "unbiased")


@pytest.mark.parametrize("options", [{}, {"se": "classical"}, {"method": "ols"}], ids=str)
def test_a_perfectly_predicted_outcome_has_no_interval(options):
    found = dv.estimate(
        graph("x -> y"), pd.DataFrame({"x": [0, 1] * 4, "y": [0, 1] * 4}), **options
    )
    assert (found.estimate, found.interval) == (pytest.approx(1), None)
    assert "predicted perfectly" in str(found)
