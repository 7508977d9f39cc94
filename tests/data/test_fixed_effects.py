"""Several sets of fixed effects, against pyfixest and against every dummy written out."""

import numpy as np
import pandas as pd
import pytest

import dagovb as dv
from dagovb.data.ols import design, effects
from tests.data.oracle import OPTIONS, panel, reference

# statsmodels takes a design that is not of full rank, and counts its rank.
pytestmark = pytest.mark.filterwarnings("ignore:.*(rank|singular)")

# The coefficient, error and degrees of freedom of pyfixest 0.60.0's feols("y ~ d + a | effects",
# fixef_rm="none", fixef_tol=1e-12), by shape, effects, weights, and kind of error or clusters.
# Under some hash seeds it takes the wrong set to be nested. In these runs it did not.
PYFIXEST = [
    ("mixed", "worker firm", None, "classical", 0.926548471, 0.04218250081, 1334),
    ("mixed", "worker firm", "w", "HC1", 0.9650977896, 0.04604564637, 1334),
    ("mixed", "worker firm year", "w", "HC1", 0.9309185611, 0.05582599589, 1310),
    ("mixed", "worker firm term", None, "team", 0.9172376043, 0.0479894532, 29),
    ("mixed", "worker firm year", "w", "town", 0.9309185611, 0.06348596521, 20),
    ("mixed", "worker firm", "w", "worker firm", 0.9650977896, 0.0613189991, 39),
    ("mixed", "worker firm year", None, "town year", 0.9104532987, 0.05906055946, 20),
    ("mixed", "", "w", "team year", 0.9464669085, 0.06140894777, 24),
    ("mixed", "firm", None, "worker year", 0.9300769427, 0.05482101073, 24),
    ("chain", "worker firm year", "w", "firm", 0.920809212, 0.05486778485, 42),
    ("chain", "worker firm year", None, "team firm", 0.8998102998, 0.04854236658, 29),
    ("islands", "worker firm", "w", "firm", 0.9819957687, 0.04434183659, 39),
]
DATA = panel()
ALL = ["a", "worker", "firm", "year"]


@pytest.mark.parametrize(("shape", "factors", "weights", "errors", "slope", "se", "df"), PYFIXEST)
def test_equal_to_pyfixest(shape, factors, weights, errors, slope, se, df):
    kind = {"se": errors} if errors in ("HC1", "classical") else {"cluster": errors.split()}
    found = dv.frisch_waugh(
        panel(shape), "y", "d", ["a", *factors.split()], weights=weights, **kind
    )
    assert (found.estimate, found.se) == pytest.approx((slope, se), rel=1e-8)
    assert (found.n, found.long_regression.df) == (1500, df)
    assert (found.fit.params["d"], found.fit.bse["d"]) == pytest.approx((slope, se))


def test_pyfixest_counts_a_coefficient_too_many_for_each_further_island():
    found = dv.frisch_waugh(panel("chain"), "y", "d", ALL[:3], weights="w").long_regression
    assert (found.redundant, found.df) == (("firm[41]", "firm[42]"), 1331 + 2)
    assert found.se == pytest.approx(0.04694301242 * np.sqrt(1331 / 1333), rel=1e-8)


@pytest.mark.parametrize("options", OPTIONS)
def test_equal_to_statsmodels(options):
    data = DATA[:-5].assign(
        school=DATA.team, worker=lambda t: t.worker.cat.remove_unused_categories()
    )
    found = dv.ovb(data, "y", "d", ["a", "firm", "term"], "worker", **options)
    full = reference(data, "y", ["d", "a", "worker", "firm", "term"], **options)
    expected = full.params["d"], full.bse["d"], full.rsquared
    assert (found.long, found.long_se, found.long_regression.r2) == pytest.approx(
        expected, rel=1e-9
    )
    assert found.gamma.to_dict() == pytest.approx(full.params[found.gamma.index].to_dict())
    assert found.gamma_se.to_dict() == pytest.approx(full.bse[found.gamma.index].to_dict())
    assert found.shares.sum() == pytest.approx(found.bias)
    assert np.allclose(found.long_regression.residuals(), full.resid)


def with_dependencies(shape):
    data = panel(shape)
    worker, firm, year = (data[name].astype(int) for name in ALL[1:])
    more = {"age": worker % 7 + year, "industry": firm // 3, "shift": firm // 10 * 4 + year % 4}
    return data.assign(**{name: codes.astype("category") for name, codes in more.items()})


@pytest.mark.parametrize("shape", ["mixed", "chain", "islands"])
@pytest.mark.parametrize("more", [[], ["year", "age"], ["industry"], ["shift", "year"]])
def test_degrees_of_freedom_follow_the_exact_rank(shape, more):
    data, factors = with_dependencies(shape), ["worker", "firm", *more]
    found = dv.ovb(data, "y", "d", factors, "a", weights="w")
    full, long = reference(data, "y", ["d", "a", *factors], "w"), found.long_regression
    assert (found.long, found.long_se) == pytest.approx((full.params["d"], full.bse["d"]), rel=1e-9)
    assert long.df_resid == full.df_resid
    assert len(long.redundant) == len(full.params) - full.df_model - 1
    assert (found.gamma[list(long.redundant)] == 0).all()
    assert found.shares.sum() == pytest.approx(found.bias)
    assert found.gamma_se.to_dict() == pytest.approx(found.fit.bse[found.gamma_se.index].to_dict())


@pytest.mark.parametrize("omitted", ["firm", "year", "age", "industry"])
def test_errors_of_omitted_effects_are_those_of_the_coefficients_shown(omitted):
    controls = {"worker", "firm", "year", "age", "industry"} - {omitted}
    found = dv.ovb(with_dependencies("islands"), "y", "d", omitted, controls)
    assert found.gamma_se.to_dict() == pytest.approx(found.fit.bse[found.gamma_se.index].to_dict())
    assert omitted != "firm" or len(found.gamma_se) == 38


def test_every_function_gives_what_it_would_with_dummies(monkeypatch):
    edges = "{a worker firm year} -> {d y}  d -> y  {worker firm year} -> {a w}"
    dag = dv.parse(edges, treatment="d", outcome="y")
    small = dv.parse("a -> {d y}  d -> y", treatment="d", outcome="y")
    options = {"weights": "w", "cluster": ["town", "team"]}
    binary = DATA.assign(d=DATA.team < 15, worker=DATA.worker.astype(int) % 30).astype(
        {"worker": "category"}
    )

    def numbers():
        bounds = dv.bounds(small, DATA, background=ALL[1:], route="whole DAG", **options)
        doubt = dv.sensitivity(DATA, "y", "d", ALL, benchmark="firm", multiples=0.1, **options)
        return np.hstack([
            dv.ladder(DATA, "y", "d", ALL, **options).ses,
            dv.estimate(dag, DATA, **options).se,
            dv.estimate(dag, binary, method="aipw", weights="w").interval,
            doubt.to_frame().se,
            dv.local_tests(dag, DATA).to_frame().p_value,
            dv.ovb(DATA, "y", "d", "year", ALL[:3]).joint_test,
            bounds.interval,
        ])  # fmt: skip

    absorbed = numbers()
    monkeypatch.setattr(design, "_MOST_DUMMIES", 1000)
    assert absorbed == pytest.approx(numbers(), rel=1e-6)


@pytest.mark.parametrize("shape", ["mixed", "chain"])
def test_collinearity_with_the_effects_is_named(shape):
    data = panel(shape)
    size, skill = np.sqrt(data.firm.astype(int)), np.cos(data.worker.astype(int))
    found = dv.frisch_waugh(data.assign(z=size + skill), "y", "d", ["z", *ALL], weights="w")
    assert found.long_regression.redundant[0] == "z"
    for d, culprits in [(size, "'firm',"), (size + skill + data.a, "'a', 'worker' and 'firm',")]:
        with pytest.raises(dv.DagovbError, match=f"exactly collinear with {culprits}"):
            dv.frisch_waugh(data.assign(d=d), "y", "d", ALL, weights="w")


def long_chain(links=20_000):
    """Each worker has two rows in each of two firms, so the effects fit every pair's mean."""
    rng, row = np.random.default_rng(1), np.arange(4 * links)
    d, noise = rng.normal(size=(2, len(row)))
    firm = (row + 2) // 4
    return pd.DataFrame(
        {"worker": row // 4, "firm": firm, "d": d + firm, "y": d + noise, "z": firm**2}
    )


def test_a_long_chain_is_solved_exactly():
    data = long_chain()
    found = dv.frisch_waugh(data, "y", "d", ["z", "C(worker)", "C(firm)"])
    d, y = (np.diff(data[name])[::2] for name in "dy")
    assert found.estimate == pytest.approx(d @ y / (d @ d), rel=1e-10)
    assert (found.long_regression.df_resid, found.long_regression.redundant) == (len(d) - 1, ("z",))


def test_no_answer_without_convergence(monkeypatch):
    data, controls = long_chain(300), ["C(worker)", "C(firm)"]
    expected = dv.frisch_waugh(data, "y", "d", controls).se
    monkeypatch.setattr(effects, "_MOST_FILL", 0)
    assert dv.frisch_waugh(data, "y", "d", controls).se == pytest.approx(expected, rel=1e-9)
    monkeypatch.setattr(effects, "_MOST_STEPS", 100)
    with pytest.raises(dv.DagovbError, match=r"'C\(firm\)' and 'C\(worker\)' are too weakly"):
        dv.frisch_waugh(data, "y", "d", controls)


def test_leverages_and_the_fit_are_refused_by_name_for_two_huge_sets():
    data, controls = long_chain(4000), ["C(worker)", "C(firm)"]
    with pytest.raises(dv.DagovbError, match=r"HC3 errors need the dummies of 'C\(worker\)'"):
        dv.frisch_waugh(data, "y", "d", controls, se="HC3")
    found = dv.ovb(data, "y", "d", controls[0], controls[1])
    assert "C(worker)" in str(found)
    with pytest.raises(dv.DagovbError, match="Too many columns for a statsmodels fit"):
        _ = found.fit
