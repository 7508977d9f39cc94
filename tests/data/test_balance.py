import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import dagovb as dv
from tests.data.oracle import OPTIONS, reference, survey

DATA = survey().assign(t=lambda data: data.d > 1)


def bali(n=2000):
    rng = np.random.default_rng(0)
    age = rng.normal(40, 5, n)
    exposure = (-0.1 * age + rng.normal(size=n) > -4).astype(int)
    xenophobia = exposure + 0.3 * age + rng.normal(size=n)
    columns = {"age": age, "exposure": exposure, "xenophobia": xenophobia}
    return pd.DataFrame(columns).assign(w=rng.uniform(0.2, 3, n))


@pytest.mark.parametrize("weights", [None, "w"])
def test_the_age_gap_in_bali_is_pi(weights):
    data = bali()
    gap = dv.balance(data, "exposure", "age", weights=weights).difference["age"]
    short = reference(data, "xenophobia", ["exposure"], weights).params
    long = reference(data, "xenophobia", ["exposure", "age"], weights).params
    assert gap < 0
    assert gap * long["age"] == pytest.approx(short["exposure"] - long["exposure"])
    assert gap == pytest.approx(
        dv.ovb(data, "xenophobia", "exposure", "age", weights=weights).pi["age"]
    )


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("treatment", ["t", "d"])
def test_differences_and_slopes_are_those_of_statsmodels(treatment, options):
    found = dv.balance(DATA, treatment, ["a", "town", "flag"], **options)
    assert len(found.to_frame()) == 32
    for name, values in {"a": DATA.a, "town[t00]": DATA.town == "t00", "flag": DATA.flag}.items():
        fit = reference(DATA.assign(v=values), "v", [treatment], **options)
        ours = found.difference[name], found.se[name], found.to_frame().p_value[name]
        assert ours[:2] == pytest.approx((fit.params.iloc[1], fit.bse.iloc[1]))
        if treatment == "t" and name.startswith("town"):  # few events, so the test may be wider
            assert ours[2] >= fit.pvalues.iloc[1] - 1e-9
        else:
            assert ours[2] == pytest.approx(fit.pvalues.iloc[1])


def test_means_and_spreads_are_the_usual_ones():
    groups = DATA.groupby("t").a
    row = dv.balance(DATA, "t", "a").to_frame().loc["a"]
    assert [row.mean_untreated, row.mean_treated] == pytest.approx(groups.mean().tolist())
    assert [row.sd_untreated, row.sd_treated] == pytest.approx(groups.std().tolist())
    assert row.standardized == pytest.approx(row.difference / groups.var().mean() ** 0.5)
    row = dv.balance(DATA, "d", "a").to_frame().loc["a"]
    assert [row["mean"], row.sd] == pytest.approx([DATA.a.mean(), DATA.a.std()])
    assert row.standardized == pytest.approx(DATA.a.corr(DATA.d))


def test_weights_enter_every_mean_and_their_scale_does_not():
    table = dv.balance(DATA, "t", "a", weights="w").to_frame()
    treated = DATA[DATA.t]
    mean = np.average(treated.a, weights=treated.w)
    share = treated.w / treated.w.sum()
    variance = (share * (treated.a - mean) ** 2).sum() / (1 - (share**2).sum())
    assert table.loc["a", ["mean_treated", "sd_treated"]].tolist() == pytest.approx(
        [mean, variance**0.5]
    )
    scaled = dv.balance(DATA.assign(w=DATA.w * 1e6), "t", "a", weights="w").to_frame()
    pd.testing.assert_frame_equal(table, scaled)


@pytest.mark.parametrize("treatment", ["t", "d"])
def test_a_level_is_summarised_as_its_dummy_is(treatment):
    data = DATA.assign(north=DATA.region == "north")
    table = dv.balance(data, treatment, ["region", "north"], weights="w").to_frame()
    assert table.loc["region[north]"].tolist() == pytest.approx(table.loc["north"].tolist())


def test_any_two_values_are_two_groups():
    gap = dv.balance(DATA, "t", "a").difference["a"]
    data = DATA.assign(dose=DATA.t * 5 + 1, arm=np.where(DATA.t, "drug", "placebo"))
    assert dv.balance(data, "dose", "a").difference["a"] == pytest.approx(gap)
    assert "rows where dose is 6, not 1" in str(dv.balance(data, "dose", "a"))
    assert dv.balance(data, "arm", "a", treated="placebo").difference["a"] == pytest.approx(-gap)
    with pytest.raises(dv.DagovbError, match="treated="):
        dv.balance(data, "arm", "a")


def test_degenerate_covariates_and_a_group_of_one():
    data = pd.DataFrame({"t": [0, 0, 0, 1], "same": 0.1, "copy": [2, 2, 2, 1], "x": [1, 2, 3, 5]})
    found = dv.balance(data, "t", ["same", "copy", "x"])
    assert found.standardized.tolist() == pytest.approx([0, -np.inf, 3])
    assert found.imbalanced == ("copy", "x")
    assert "nan" not in str(found)
    assert json.loads(json.dumps(found.to_dict()))["sizes"] == [3, 1]
    assert len(found.plot(Figure().subplots()).get_yticklabels()) == 3


def test_all_covariates_share_one_sample():
    found = dv.balance(DATA.assign(b=DATA.b.where(DATA.index >= 10)), "t", ["a", "b"])
    assert (found.n, found.dropped, found.missing) == (390, 10, {"b": 10})
    assert found.difference["a"] == pytest.approx(dv.balance(DATA[10:], "t", "a").difference["a"])


def test_a_long_table_says_that_it_is_cut():
    found = dv.balance(DATA, "t", ["town", "C(school)"])
    assert "60 least balanced of 75" in str(found)
    assert "25 largest of 75" in found.plot(Figure().subplots()).get_title("left")


def test_no_covariates_and_an_identifier_are_refused():
    with pytest.raises(dv.DagovbError, match="no covariates"):
        dv.balance(DATA, "t", [])
    with pytest.raises(dv.DagovbError, match="None is not a name"):
        dv.balance(DATA, None, "a")
    with pytest.raises(dv.DagovbError, match=r"levels of 'C\(age\)'"):
        dv.balance(bali(4000), "exposure", "C(age)")


def test_the_plot_ranks_the_covariates_and_keeps_names_as_text():
    found = dv.balance(DATA.rename(columns={"a": r"$\bad$"}), "t", ["c", r"$\bad$"])
    ax = found.plot(Figure().subplots())
    ax.figure.savefig("balance.png")
    assert [text.get_text() for text in ax.get_yticklabels()] == [r"\$\bad\$", "c"]


def test_a_covariate_with_two_labels_has_one_row():
    data = pd.DataFrame({"d": [0, 0, 0, 0, 1, 1, 1], "sex": list("fffmfmm")})
    labelled = dv.balance(data, "d", "sex").to_frame()
    coded = dv.balance(data.assign(sex=1 * (data.sex == "m")), "d", "sex").to_frame()
    assert list(labelled.index) == ["sex[m]"]
    assert labelled.to_numpy() == pytest.approx(coded.to_numpy())
