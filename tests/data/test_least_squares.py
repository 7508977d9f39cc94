import subprocess
import sys

import numpy as np
import pytest
from scipy.linalg import block_diag
from statsmodels.regression.linear_model import WLS

import dagovb as dv
from dagovb.data.ols import design
from dagovb.data.ols.joint_test import joint_test
from dagovb.data.ols.regression import Specification, regress, regress_all
from dagovb.data.sample.common_sample import SampleOptions, common_sample
from tests.data.oracle import OPTIONS, reference, survey

DATA = survey()


def fit(data, controls, **options):
    return regress(
        common_sample(data, "y", "d", controls, SampleOptions(**options)), "y", "d", controls
    )


def f_test(fitted, names):
    return joint_test(fitted, [fitted.sample[name] for name in names])


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize(
    "controls", [[], ["a", "flag", "region"], ["region", "town", "b"]], ids=str
)
def test_equals_statsmodels(controls, options):
    ours, theirs = fit(DATA, controls, **options), reference(DATA, "y", ["d", *controls], **options)
    assert ours.estimate == pytest.approx(theirs.params["d"], rel=1e-10)
    assert ours.se == pytest.approx(theirs.bse["d"], rel=1e-10)
    assert ours.p_value == pytest.approx(theirs.pvalues["d"], rel=1e-7, abs=0)
    assert ours.interval() == pytest.approx(tuple(theirs.conf_int().loc["d"]))
    assert (ours.r2, ours.adjusted_r2) == pytest.approx((theirs.rsquared, theirs.rsquared_adj))
    assert np.allclose(ours.residuals(), theirs.resid)
    assert np.allclose(ours.fit.conf_int(), theirs.conf_int())
    assert (ours.fit.rsquared_adj, ours.fit.df_model) == pytest.approx(
        (theirs.rsquared_adj, theirs.df_model)
    )
    classical = reference(DATA, "y", ["d", *controls], options["weights"], "classical")
    assert ours.classical_se == pytest.approx(classical.bse["d"])
    for name in controls:
        columns = list(ours.sample[name].columns)
        assert np.allclose(ours.slopes(name), theirs.params[columns])
        if name != "town":
            assert np.allclose(ours.standard_errors([name]), theirs.bse[columns])
        test = theirs.f_test(np.eye(len(theirs.params))[theirs.params.index.isin(columns)])
        expected = test.fvalue, test.df_num, test.df_denom, test.pvalue
        assert f_test(ours, [name]) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("options", [OPTIONS[1], *OPTIONS[-2:]], ids=str)
def test_models_fitted_together_over_many_blocks(options, monkeypatch):
    monkeypatch.setattr(design, "_KEPT_CELLS", 0)
    monkeypatch.setattr(design, "_BLOCK_CELLS", 0)
    data = survey(11_000)
    sample = common_sample(data, "y", "d", ["a", "b", "town", "region"], SampleOptions(**options))
    models = [
        Specification("y", "d", ["town"]),
        Specification("a", "d", ["region"]),
        Specification("y", "d", ["a", "b"]),
        Specification("b", "a", ["town", "region"]),
    ]
    for (outcome, treatment, controls), ours in zip(
        models, regress_all(sample, models), strict=True
    ):
        theirs = reference(data, outcome, [treatment, *controls], **options)
        assert (ours.estimate, ours.se) == pytest.approx(
            (theirs.params[treatment], theirs.bse[treatment])
        )


@pytest.mark.parametrize("controls", [["a", "b"], ["a", "b", "town"]], ids=str)
@pytest.mark.parametrize("options", OPTIONS[1::3], ids=str)
def test_six_digits_with_large_means_and_distant_scales(controls, options):
    clean = fit(DATA, controls, **options)
    shifted = fit(DATA.assign(y=DATA.y + 1e8, d=DATA.d + 1e8, a=DATA.a - 1e8), controls, **options)
    scaled = fit(
        DATA.assign(d=DATA.d * 1e-6, a=DATA.a * 1e6, b=DATA.b * 1e-12), controls, **options
    )
    expected = pytest.approx((clean.estimate, clean.se), rel=1e-7)
    assert (shifted.estimate, shifted.se) == expected
    assert (scaled.estimate * 1e-6, scaled.se * 1e-6) == expected
    assert f_test(scaled, ["a", "b"]) == pytest.approx(f_test(clean, ["a", "b"]))
    assert (shifted.fit.params["d"], shifted.fit.bse["d"]) == expected
    assert (scaled.fit.params["d"] * 1e-6, scaled.fit.bse["d"] * 1e-6) == expected


@pytest.mark.parametrize(("years", "powers"), [(3, 2), (30, 2), (30, 3)])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_powers_of_the_year(years, powers, dtype):
    data = DATA.assign(t=DATA.school % years, year=(DATA.school % years + 1990).astype(dtype))
    raw, centred = (
        fit(data, [name, *(f"{name}^{k}" for k in range(2, powers + 1))]) for name in ("year", "t")
    )
    assert not raw.redundant
    assert (raw.estimate, raw.se) == pytest.approx((centred.estimate, centred.se), rel=1e-8)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_collinear_treatment_names_the_columns(dtype):
    data = DATA.assign(age=DATA.a + 40, exper=DATA.a + 40 - DATA.d - 6)
    data = data.astype(dict.fromkeys(["age", "exper", "d"], dtype))
    with pytest.raises(dv.DagovbError, match="'d' is exactly collinear with 'age' and 'exper',"):
        fit(data, ["b", "age", "exper", "town"])


@pytest.mark.parametrize("group", ["town", "region"])
def test_a_treatment_that_is_constant_within_groups(group):
    data = DATA.assign(d=DATA.groupby(group).d.transform("mean"))
    with pytest.raises(dv.DagovbError, match=f"collinear with '{group}',"):
        fit(data, ["a", group], weights="w")


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_redundant_controls_are_dropped_and_named(options):
    data = DATA.assign(
        total=DATA.a + DATA.b + 1e8, tenth=0.1, county=DATA.town.str[:2], country="x"
    )
    ours = fit(data, ["a", "total", "b", "tenth", "county", "town", "country"], **options)
    theirs = reference(data, "y", ["d", "a", "b", "town"], **options)
    assert set(ours.redundant) == {"b", "tenth", "county[t1]", "county[t2]", "country"}
    assert (ours.estimate, ours.se) == pytest.approx((theirs.params["d"], theirs.bse["d"]))
    assert ours.df_resid == theirs.df_resid
    assert f_test(ours, ["tenth"]) is None


@pytest.mark.parametrize("se", ["HC2", "HC3"])
@pytest.mark.parametrize("group", ["town", "region"])
def test_a_group_of_one_counts_as_no_row(group, se):
    data = DATA.assign(**{group: DATA[group].mask(DATA.index == 0, "zzz")})
    expected = reference(DATA[1:], "y", ["d", group], "w", se).bse["d"]
    ours = fit(data, [group], weights="w", se=se)
    assert ours.se == pytest.approx(expected)
    assert ours.fit.bse["d"] == pytest.approx(expected)


def test_two_large_categoricals():
    data = DATA.astype({"school": "category"})
    ours, theirs = fit(data, ["town", "school"]), reference(data, "y", ["d", "town", "school"])
    assert (ours.estimate, ours.se) == pytest.approx((theirs.params["d"], theirs.bse["d"]))


def test_no_joint_test_with_too_few_clusters():
    assert f_test(fit(DATA, ["a", "b", "c"], cluster="flag"), ["a", "b", "c"]) is None


def test_the_error_of_a_difference_equals_a_stacked_regression():
    sample = common_sample(DATA, "y", "d", "town", SampleOptions(weights="w", cluster="school"))
    short, long = regress_all(sample, [Specification("y", "d"), Specification("y", "d", ["town"])])
    designs = [fitted.fit.model.exog for fitted in (short, long)]
    stacked = WLS(np.tile(DATA.y, 2), block_diag(*designs), np.tile(DATA.w, 2)).fit(
        cov_type="cluster", cov_kwds={"groups": np.tile(DATA.school, 2), "use_correction": False}
    )
    contrast = np.zeros(len(stacked.params))
    contrast[[1, 3]] = short.se / stacked.bse[1], -long.se / stacked.bse[3]
    expected = np.sqrt(contrast @ stacked.cov_params() @ contrast)
    assert (long - short).se == pytest.approx(expected)


def test_statsmodels_is_imported_only_for_its_fit():
    script = (
        "import sys, dagovb as dv, pandas as pd\n"
        "data = pd.DataFrame({'y': [1, 3, 2, 7, 5], 'd': [0, 1, 0, 1, 1], 'a': [1, 2, 3, 5, 4]})\n"
        "str(dv.ovb(data, 'y', 'd', 'a'))\n"
        "assert not {'statsmodels', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
