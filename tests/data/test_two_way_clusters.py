"""Two-way clusters, against sums over all pairs of rows."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import dagovb as dv
from dagovb.cli import main
from dagovb.data.sample.common_sample import SampleOptions, common_sample
from tests.data.oracle import panel, reference

DATA = panel()
WAYS = ["team", "year"]
DAG = dv.parse("a -> {d y}  d -> y", treatment="d", outcome="y")


def linked(data, ways):
    """For each pair of rows, whether they share a cluster."""
    return np.any([np.equal.outer(*[np.asarray(data[way])] * 2) for way in ways], axis=0)


def scores(fit):
    return fit.model.pinv_wexog * fit.wresid.to_numpy()


@pytest.mark.parametrize("ways", [WAYS, ["worker", "firm"], ["worker", "town"], ["id", "team"]])
def test_errors_tests_and_differences(ways):
    data = DATA.assign(id=DATA.index, b=np.sin(DATA.index))
    found = dv.ovb(data, "y", "d", ["a", "b"], weights="w", cluster=ways)
    groups, pairs = data[ways].nunique().min(), linked(data, ways)
    short, long = (reference(data, "y", names, "w") for names in (["d"], ["d", "a", "b"]))
    before, after = (
        scores(f) * math.sqrt(groups / (groups - 1) * 1499 / f.df_resid) for f in (short, long)
    )
    covariance, gap, slopes = after @ pairs @ after.T, after[1] - before[1], long.params[2:]
    assert [found.long_se, *found.gamma_se] == pytest.approx(np.sqrt(covariance.diagonal()[1:]))
    wald = slopes @ np.linalg.solve(covariance[2:, 2:], slopes)
    assert found.joint_test[:3] == pytest.approx((wald / 2, 2, groups - 1))
    se = (found.long_regression - found.short_regression).se
    assert se == pytest.approx(math.sqrt(gap @ pairs @ gap))
    assert np.allclose(found.fit.cov_params(), covariance, atol=0)
    usual, ours = np.ptp(found.fit.conf_int().loc["d"]), np.ptp(found.long_regression.interval())
    assert ours > usual if found.long_regression.is_widened else ours == pytest.approx(usual)


@pytest.mark.parametrize("method", ["ipw", "aipw"])
def test_weighting_follows_inclusion_and_exclusion(method):
    data = DATA.assign(d=DATA.d > 0.5, cell=DATA.team * 25 + DATA.year.astype(int))

    def variance(*ways):
        groups = data[list(ways)].nunique().min()
        return dv.estimate(DAG, data, method=method, cluster=ways).se ** 2 * (groups - 1) / groups

    assert variance(*WAYS) == pytest.approx(variance("team") + variance("year") - variance("cell"))
    found = dv.estimate(DAG, data, method=method, cluster=WAYS)
    assert found.fit.bse["d"] == pytest.approx(found.se)


def test_clusters_within_clusters_add_nothing():
    chain = dv.parse("a -> d -> y", treatment="d", outcome="y")

    def numbers(cluster):
        return np.hstack([
            dv.bounds(DAG, DATA, cluster=cluster).interval,
            dv.fit_edges(chain, DATA, cluster=cluster).to_frame().se,
            dv.local_tests(chain, DATA, cluster=cluster).to_frame().p_value,
            dv.sensitivity(DATA, "y", "d", "a", cluster=cluster).robustness_value_alpha,
        ])  # fmt: skip

    assert numbers(["worker", "town"]) == pytest.approx(numbers("town"), rel=1e-6, abs=0)
    assert numbers(["town", "worker"]) == pytest.approx(numbers("town"), rel=1e-6, abs=0)


def checkerboard():
    """Scores that nearly cancel along each row and column of a grid, but not in its cells."""
    rng = np.random.default_rng(0)
    row, column, d = np.indices((6, 6, 2)).reshape(3, -1)
    y = d * (-1.0) ** (row + column) + rng.normal(size=72) / 10
    return pd.DataFrame({"row": row, "column": column, "d": d, "y": y})


def test_a_negative_variance_gives_way_to_the_sum_of_the_one_way_variances():
    data, ways = checkerboard(), ["row", "column"]
    own = scores(reference(data, "y", ["d"]))[1]
    assert own @ linked(data, ways) @ own < 0
    found = dv.frisch_waugh(data, "y", "d", cluster=ways)
    expected = math.hypot(*(reference(data, "y", ["d"], cluster=way).bse["d"] for way in ways))
    assert (found.se, found.fit.bse["d"]) == pytest.approx((expected, expected))
    assert "came out negative" in " ".join(str(found).split())
    assert "negative" not in str(dv.frisch_waugh(DATA, "y", "d", cluster=WAYS))


def test_a_covariance_is_repaired_alike_in_any_units():
    sample = common_sample(DATA, "y", "d", (), SampleOptions(cluster=["term", "town"]))
    rng = np.random.default_rng(0)
    parts, mixing = rng.normal(size=(8, 1500)), rng.normal(size=(8, 8))
    plain, mixed = (sample.score_products(8, [(slice(None), p)]) for p in (parts, mixing @ parts))
    assert np.linalg.eigvalsh(plain.unadjusted)[0] < 0 < np.linalg.eigvalsh(plain.covariance())[0]
    assert np.linalg.eigvalsh(plain.covariance() - plain.unadjusted)[0] > -1e-8
    assert np.allclose(mixed.covariance(), mixing @ plain.covariance() @ mixing.T)


@pytest.mark.parametrize("ways", [WAYS, WAYS[::-1]])
def test_no_error_if_either_way_hides_the_noise(ways):
    one = DATA.year == 3
    assert math.isnan(dv.frisch_waugh(DATA.assign(d=one), "y", "d", cluster=ways).se)
    assert math.isnan(dv.frisch_waugh(DATA.assign(year=one), "y", "d", cluster=ways).se)
    elsewhere = DATA.assign(d=DATA.d * one + DATA.year.astype(int))
    assert math.isnan(dv.frisch_waugh(elsewhere, "y", "d", "year", cluster=ways).se)


def test_the_names_are_checked_and_missing_labels_are_dropped():
    gaps = DATA.assign(team=DATA.team.mask(DATA.index < 2), year=DATA.year.mask(DATA.index == 9))
    found = dv.frisch_waugh(gaps, "y", "d", cluster=WAYS)
    assert (found.dropped, found.missing) == (3, {"team": 2, "year": 1})
    assert "by team (30 clusters) and year (25 clusters)" in " ".join(str(found).split())
    for cluster, message in [([*WAYS, "firm"], "one way or two"), (DATA.team, "not as a Series")]:
        with pytest.raises(dv.DagovbError, match=message):
            dv.frisch_waugh(DATA, "y", "d", cluster=cluster)


def test_the_command_line_takes_two_columns(tmp_path, capsys):
    file = tmp_path / "panel.csv"
    DATA.to_csv(file, index=False)
    columns = ["--outcome", "y", "--treatment", "d", "--omitted", "a", "--cluster", *WAYS]
    assert main(["ovb", str(file), *columns, "--json"]) == 0
    expected = dv.frisch_waugh(DATA, "y", "d", "a", cluster=WAYS).se
    assert json.loads(capsys.readouterr().out)["long_se"] == pytest.approx(expected)
