import numpy as np
import pandas as pd
import pytest

import dagovb as dv
from tests.data.oracle import reference, survey

DATA = survey()
CLEAN = reference(DATA, "y", ["d", "a"])


def long(data, controls=("a",), treatment="d", **options):
    return dv.frisch_waugh(data, "y", treatment, controls, **options)


def with_cell(name, value, dtype=None, row=7):
    column = DATA[name].astype(dtype or DATA[name].dtype).copy()
    column[row] = value
    return DATA.assign(**{name: column})


def test_short_and_long_share_their_rows():
    data = DATA.assign(a=DATA.a.mask(DATA.index < 30), b=DATA.b.mask(DATA.index.isin([0, 99])))
    result = dv.ovb(data, "y", "d", "a", "b")
    assert (result.n, result.dropped, result.missing) == (369, 31, {"a": 30, "b": 2})
    assert result.short == pytest.approx(reference(data.dropna(), "y", ["d", "b"]).params["d"])
    assert "Dropped 31 rows: b is missing in 2 and a is missing in 30." in str(result)


@pytest.mark.parametrize(
    "name", ["class", "2020 income", "a-b", "C", "const", "log(b)", "b^2", "C(b)", "exit()", 2020]
)
def test_a_name_is_looked_up(name):
    result = long(DATA.rename(columns={"a": name}), [str(name)])
    assert result.estimate == pytest.approx(CLEAN.params["d"])
    assert result.fit.params[str(name)] == pytest.approx(CLEAN.params["a"])


def test_terms():
    data = DATA.assign(lw=np.log(DATA.w), sq=DATA.a**2, code=DATA.school.astype(str))
    data["both"] = data.lw**2
    expected = reference(data, "y", ["d", "lw", "sq", "code", "both"]).params["d"]
    result = long(DATA, ["log(w)", "a^2", "C(school)", "log(w)^2"])
    assert result.estimate == pytest.approx(expected)


def test_case_and_spacing_are_forgiven_in_headers_and_named():
    result = long(DATA.rename(columns={"a": "Test Score"}), ["test_score"])
    assert result.estimate == pytest.approx(CLEAN.params["d"])
    assert "'Test Score' was taken for 'test_score'" in str(result)


@pytest.mark.parametrize("dtype", [object, str, "category"])
@pytest.mark.parametrize("slip", ["North", "north.", " north", "NORTH "])
def test_a_rare_spelling_beside_its_common_twin_is_refused(slip, dtype):
    data = with_cell("region", slip).astype({"region": dtype})
    for options in {"controls": "region"}, {"cluster": "region"}:
        with pytest.raises(dv.DagovbError, match=f"'north' in 100 rows and '{slip}' in 1"):
            long(data, **options)
    assert len(dv.ovb(data, "y", "d", "C(region)").gamma) == 4
    assert long(data, cluster="C(region)").sample.cluster_count == 5


@pytest.mark.parametrize(
    "labels", [["AA", "Aa", "aa"], ["AABB", "AaBb", "aabb"], ["A", "A+", "A-"]], ids=str
)
def test_labels_whose_case_or_sign_has_a_meaning_stay_apart(labels):
    data = DATA.assign(g=np.repeat(labels, [350, 45, 5]))
    assert len(dv.ovb(data, "y", "d", "g").gamma) == 2


@pytest.mark.parametrize("term", ["g", "C(g)"])
def test_equivalent_unicode_is_one_label(term):
    data = DATA.assign(g=np.resize(["Li\u00e8ge", "Lie\u0300ge", "Gent"], 400))
    assert list(dv.ovb(data, "y", "d", term).gamma.index) == [f"{term}[Li\u00e8ge]"]
    assert long(data, treatment="g", treated="Lie\u0300ge").estimate == pytest.approx(
        -long(data, treatment="g", treated="Gent").estimate
    )


@pytest.mark.parametrize("dtype", ["Float64", "float64[pyarrow]", object, str, "string"])
def test_numbers_of_any_type_with_a_gap(dtype):
    data = DATA.assign(a=DATA.a.astype(dtype).mask(DATA.index == 7))
    expected = reference(DATA.drop(7), "y", ["d", "a"]).params["d"]
    assert long(data).estimate == pytest.approx(expected)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float16", "float32", "longdouble", "Int64"])
def test_narrow_types_do_not_overflow(dtype):
    data = DATA.assign(k=DATA.school * 2 + 30, k2=(DATA.school * 2 + 30) ** 2)
    expected = reference(data, "y", ["d", "k", "k2"]).params["d"]
    assert long(data.astype({"k": dtype}), ["k", "k^2"]).estimate == pytest.approx(expected)


def test_levels_without_rows_and_blank_labels():
    kind = pd.CategoricalDtype(["west", "moon", "south", "north", "east", " "])
    result = dv.ovb(with_cell("region", " ").astype({"region": kind}), "y", "d", "region")
    assert list(result.pi.index) == ["region[south]", "region[north]", "region[east]"]
    assert result.missing == {"region": 1}


def test_digits_kept_as_text_are_labels_and_said_to_be():
    result = long(DATA.astype({"school": str}), ["school"])
    assert result.estimate == pytest.approx(long(DATA, ["C(school)"]).estimate)
    assert "The values of school are stored as text" in str(result)


@pytest.mark.parametrize("stray", ["n/a", "1,5", ".", "$3"])
@pytest.mark.parametrize("name", ["a", "school"])
def test_a_stray_cell_is_named(name, stray):
    with pytest.raises(dv.DagovbError) as error:
        long(with_cell(name, stray, object), [name])
    assert f"{name!r} looks numeric, but row 7 holds {stray!r}" in str(error.value)


@pytest.mark.parametrize(
    ("labels", "treated"), [(["no", "yes"], "yes"), (["z", "a"], "a"), ([2, 1], 1), ([0, 1], None)]
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_treated(labels, treated, dtype):
    data = DATA.assign(flag=pd.Series(np.array(labels)[DATA.flag.astype(int)], dtype=dtype))
    expected = reference(DATA, "y", ["flag", "a"]).params["flag"]
    assert long(data, treatment="flag", treated=treated).estimate == pytest.approx(expected)


def test_rescaling_weights_changes_nothing():
    one, other = (long(DATA.assign(w=DATA.w * k), weights="w") for k in (1, 1e9))
    assert (one.estimate, one.se) == pytest.approx((other.estimate, other.se), rel=1e-12)


def test_zero_weights_are_dropped():
    result = long(DATA.assign(w=DATA.w * (DATA.index >= 300)), weights="w", se="classical")
    assert (result.n, result.dropped) == (100, 300)
    assert result.se == pytest.approx(
        reference(DATA[300:], "y", ["d", "a"], "w", "classical").bse.d
    )
    assert "the weight is 0 in 300" in str(result)


def test_missing_cluster_labels_are_dropped():
    data = DATA.assign(town=DATA.town.mask(DATA.town == "t03"))
    result = long(data, cluster="town")
    assert result.missing == {"town": (DATA.town == "t03").sum()}
    assert result.se == pytest.approx(
        reference(data.dropna(), "y", ["d", "a"], cluster="town").bse.d
    )


def test_the_frame_and_the_result_leave_each_other_alone(capsys):
    data = DATA.set_axis(["same"] * len(DATA))
    before = data.copy()
    result = long(data, ["log(w)", "town", "a"], weights="w")
    pd.testing.assert_frame_equal(data, before)
    data.iloc[:50, 0] = 0.0
    assert result.estimate == pytest.approx(result.long_regression.estimate)
    assert capsys.readouterr() == ("", "")


CURVED = DATA.assign(a=(DATA.a * 2**20).round() / 2**20)  # adding 1e8 to these loses no digit
CURVED = CURVED.assign(y=CURVED.y + CURVED.a**2, d=CURVED.d + CURVED.a**2, sq=CURVED.a**2)


@pytest.mark.parametrize("options", [{}, {"weights": "w", "se": "HC3"}, {"cluster": "school"}])
@pytest.mark.parametrize("fixed", [[], ["town"]])
@pytest.mark.parametrize("mean", [2000, 1e6, -1e8])
def test_a_square_keeps_its_curve_far_from_zero(mean, fixed, options):
    data = CURVED.assign(a=CURVED.a + mean)
    found = dv.ovb(data, "y", "d", ["a", "a^2"], fixed, **options)
    fit = reference(CURVED, "y", ["d", "a", "sq", *fixed], **options)
    expected = pytest.approx((fit.params["d"], fit.bse["d"], fit.rsquared), rel=1e-6)
    assert (found.long, found.long_se, found.long_regression.r2) == expected
    assert (found.fit.params["d"], found.fit.bse["d"], found.fit.rsquared) == expected
    slopes = fit.params["a"] - 2 * mean * fit.params["sq"], fit.params["sq"]
    assert tuple(found.gamma) == pytest.approx(slopes, rel=1e-4)


def test_powers_far_from_zero_keep_their_own_level():
    data = CURVED.assign(a=CURVED.a + 500, sq=(CURVED.a + 500) ** 2)
    expected = reference(data, "y", ["a", "sq"]).params
    expected["a"] += 2 * data.a.mean() * expected["sq"]  # the average effect of the treatment
    assert long(data, "a^2", "a").fit.params.tolist() == pytest.approx(expected.tolist(), rel=1e-5)
    means = dv.balance(data, "d", ["a", "a^2"]).to_frame()["mean"]
    assert means.tolist() == pytest.approx([data.a.mean(), data.sq.mean()])


def test_text_that_is_read_as_numbers_is_said_to_be():
    assert "The text in a was read as numbers" in str(long(DATA.astype({"a": str})))
    assert "text" not in str(long(DATA))


def test_a_label_is_one_label_as_number_and_as_text():
    mixed = DATA.assign(school=[str(x) if i % 2 else x for i, x in enumerate(DATA.school)])
    assert long(mixed, cluster="school").se == pytest.approx(long(DATA, cluster="school").se)


@pytest.mark.parametrize(("codes", "treated"), [([2, 1], "1"), ([2.0, 1.0], "1"), ([0, 1], "1")])
def test_treated_as_a_command_line_gives_it(codes, treated):
    data = DATA.assign(flag=np.array(codes)[DATA.flag.astype(int)])
    expected = long(DATA, treatment="flag").estimate
    assert long(data, treatment="flag", treated=treated).estimate == pytest.approx(expected)


def test_one_treated_cluster_is_pointed_out():
    def text(schools):
        return str(long(DATA.assign(d=DATA.school.isin(schools)), cluster="school"))

    assert "Only one cluster differs in d" in text([DATA.school[0]])
    assert "Only one cluster differs in d" in text([DATA.school[0] + 1])
    assert "Only one" not in text([3, 4])


TEXT = DATA.assign(d=np.where(DATA.flag, "yes", "no"))
REFUSED = [
    (DATA, {"controls": ["regoin", "zzz"]}, "no column 'regoin' or 'zzz'. Did you mean 'region'"),
    (DATA.assign(AGE=1, Age=2), {"controls": "age"}, "could be the column 'AGE' or 'Age'"),
    (DATA.rename(columns={"b": "a"}), {}, "several columns named 'a'"),
    (with_cell("a", np.inf), {}, "'a' holds inf in row 7"),
    (with_cell("w", np.inf), {"weights": "w"}, "'w' holds inf in row 7"),
    (with_cell("a", 1e200), {}, "'a' holds 1e.200 in row 7"),
    (with_cell("w", 0), {"controls": "log(w)"}, "'w' holds 0 in row 7"),
    (with_cell("w", -1), {"weights": "w"}, "weight 'w' is -1 in row 7"),
    (DATA, {"weights": DATA.w}, "weights= as one column's name"),
    (DATA, {"weights": "region"}, "weight 'region' holds labels"),
    (DATA, {"controls": "log(region)"}, "'region' holds the labels"),
    (DATA.assign(d=0.1), {}, "treatment 'd' has the same value"),
    (DATA.assign(y=3), {}, "outcome 'y' has the same value"),
    (DATA.assign(y=DATA.region), {}, "outcome 'y' holds labels"),
    (DATA[:4], {"controls": ["a", "b", "c"]}, "Too few rows: 4 .* coefficients.*'a'"),
    (DATA.assign(id=DATA.index), {"controls": "C(id)"}, r"Too few rows.*\(399 dummies\)"),
    (DATA.assign(a=np.nan), {}, "Only 0 .* 'a' is missing in 400"),
    (DATA[:0], {}, "Only 0"),
    (DATA.assign(a=pd.Timestamp("2020")), {}, r"'a' holds datetime.*C\(a\)"),
    (DATA.assign(a=[[1]] * 400), {}, "'a' holds lists"),
    (DATA, {"controls": "D"}, "'D' is both the treatment and"),
    (DATA, {"treatment": "y"}, "both the outcome and the treatment"),
    (TEXT, {}, "treated='yes'"),
    (TEXT, {"treated": "Yes"}, "Neither is 'Yes'"),
    (DATA, {"treatment": "region", "treated": "east"}, "'region' has 4 values"),
    (TEXT, {"treated": ["yes"]}, "Neither is .'yes'."),
    (TEXT, {"treated": pd.NA}, "Neither is <NA>"),
    (DATA.assign(a=DATA.a + 1e8), {"controls": ["a", "a^2", "a^3"]}, "Subtract its mean"),
    (DATA.assign(a=DATA.a * 1e-170), {}, "too small to use"),
    (DATA.assign(a=[f"{x:.2f}-" for x in DATA.w]), {}, "'a' looks numeric"),
    (DATA.assign(g=1e17 + DATA.school), {"cluster": "g"}, "'g' holds labels too long"),
    (DATA, {"se": "HC9"}, "se='HC9' is unknown"),
    (DATA, {"se": "HC3", "cluster": "town"}, "both HC3 and clustered"),
    (DATA.assign(g=1), {"cluster": "g"}, "one cluster of 'g'"),
    ("data.csv", {}, "not a str"),
]


@pytest.mark.parametrize(("data", "options", "message"), REFUSED, ids=[x[2] for x in REFUSED])
def test_refusals(data, options, message):
    with pytest.raises(dv.DagovbError, match=message):
        long(data, **options)


def test_one_treated_row_is_pointed_out():
    assert "Only one row differs in d" in str(long(DATA.assign(d=DATA.index == 0), se="HC3"))
    assert "Only one row" not in str(long(DATA.assign(d=DATA.index < 2), se="HC3"))
