"""Models pasted from lavaan, against lavaan's own answers.

The covariances are those of Holzinger and Swineford (1939), of Bollen (1989), and of our own rows.
"""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dagovb as dv

FILES = Path(__file__).parent / "files"
SAMPLES, MODELS = {}, {}
for block in (FILES / "lavaan_fits.txt").read_text().split("\n\n")[1:]:
    heading, table = block.split("\n", 1)
    kind, name, *facts = heading.split("|")
    (SAMPLES if kind == "sample" else MODELS)[name] = *facts, pd.read_csv(io.StringIO(table))


def fit(name):
    sample, text, *_ = MODELS[name]
    n, covariances = SAMPLES[sample]
    return dv.fit_edges(dv.parse(text), covariances, n=int(n))


def as_edge(left, operator, right):
    if operator == "~~":
        return min(left, right), "↔", max(left, right)
    return (left, "→", right) if operator == "=~" else (right, "→", left)


@pytest.mark.parametrize("name", MODELS)
def test_a_pasted_model_has_lavaans_coefficients_and_chi_squared(name):
    *_, chi_squared, df, cfi, rmsea, table = MODELS[name]
    fitted = fit(name)
    theirs = {as_edge(row.lhs, row.op, row.rhs): row for row in table.itertuples() if row.est}
    assert {edge[:3]: edge.estimate for edge in fitted.edges} == pytest.approx(
        {edge: row.est for edge, row in theirs.items()}, abs=2e-4
    )
    for edge in (edge for edge in fitted.edges if theirs[edge[:3]].se):
        assert edge.se == pytest.approx(theirs[edge[:3]].se, rel=0.02)
    assert fitted.test.chi_squared == pytest.approx(float(chi_squared), abs=1e-3)
    assert fitted.test.df == int(df)
    assert (fitted.cfi, fitted.rmsea) == pytest.approx((float(cfi), float(rmsea)), abs=1e-4)
    for edge in fitted.edges:
        assert edge.std_lv == pytest.approx(theirs[edge[:3]].std_lv, abs=2e-4)
        # lavaan's error of a covariance is that of the residual correlation, whatever cov.std is.
        if edge.arrow == "→" and (error := theirs[edge[:3]].std_lv_se):
            assert edge.std_lv_se == pytest.approx(error, rel=0.02)


def test_the_published_statistics():
    assert "unscaled χ²(24) = 85.3" in str(fit("three factors"))
    assert "pin down 20 of 20" in str(fit("political democracy"))


def test_the_printed_test_is_the_one_that_gives_the_p_value():
    rows = pd.read_csv(FILES / "marker.csv")
    fitted = dv.fit_edges(dv.parse(MODELS["marker"][1]), rows)
    statistic, (top, bottom), p_value, chi_squared, df = fitted.test
    assert stats.f.sf(statistic, top, bottom) == pytest.approx(p_value)
    assert f"F({top:.1f}, 499) = {statistic:.3g}, p = {p_value:.3f}".replace(".0,", ",") in str(
        fitted
    )
    assert (chi_squared, df) == (pytest.approx(1.75, abs=0.005), 4)


@pytest.mark.parametrize("first", ["+", "-", "?"])
def test_the_maximum_is_reached_whatever_sets_the_scale(first):
    dag = dv.parse(MODELS["three factors"][1])
    dag = dag.with_weights(lambda edge: first if edge.weight == 1 else "?")
    test = dv.fit_edges(dag, SAMPLES["abilities"][1], n=301).test
    assert test.chi_squared == pytest.approx(float(MODELS["three factors"][2]), abs=1e-3)


def test_no_estimate_is_given_where_lavaan_finds_a_negative_variance():
    dag = dv.parse(f"{MODELS['three factors'][1]}; visual =~ x9; x7 ~~ x8")
    fitted = dv.fit_edges(dag, SAMPLES["abilities"][1], n=301)
    assert fitted.to_frame().estimate.isna().all()
    assert "so it is no estimate" in str(fitted)


def test_ten_factors_with_reversed_items_are_recovered():
    loadings = np.kron(np.eye(10), [[1], [-0.7], [1.3]])
    names = [f"x{i}" for i in range(30)]
    table = loadings @ (0.6 * np.eye(10) + 0.3) @ loadings.T + np.eye(30)
    text = "\n".join(f"f{i} =~ " + " + ".join(names[3 * i : 3 * i + 3]) for i in range(10))
    fitted = dv.fit_edges(dv.parse(text), pd.DataFrame(table, names, names), n=10_000)
    assert [edge.estimate for edge in fitted.edges] == pytest.approx(
        [1, -0.7, 1.3] * 10 + [0.3] * 45, abs=1e-5
    )
