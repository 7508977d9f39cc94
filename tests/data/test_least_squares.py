import numpy as np
import pytest

from dagovb.data.least_squares import Model, regress, regress_all
from dagovb.data.sample import common_sample
from tests.data.oracle import OPTIONS, reference, survey

DATA = survey()


def fit(data, controls, **options):
    return regress(common_sample(data, "y", "d", controls, **options), "y", "d", controls)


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
    assert np.allclose(ours.fit.bse, theirs.bse)
    classical = reference(DATA, "y", ["d", *controls], options["weights"], "classical")
    assert ours.classical_se == pytest.approx(classical.bse["d"])
    for name in controls:
        columns = list(ours.sample[name].columns)
        assert np.allclose(ours.slopes(name), theirs.params[columns])
        if name != "town":
            assert np.allclose(ours.standard_errors([name]), theirs.bse[columns])
        test = theirs.f_test(np.eye(len(theirs.params))[theirs.params.index.isin(columns)])
        expected = test.fvalue, test.df_num, test.df_denom, test.pvalue
        assert ours.joint_test([name]) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_models_fitted_together_over_many_blocks(options):
    data = survey(11_000)
    sample = common_sample(data, "y", "d", ["a", "b", "town", "region"], **options)
    models = [
        Model("y", "d", ["town"]),
        Model("a", "d", ["region"]),
        Model("y", "d", ["a", "b"]),
        Model("b", "a", ["town", "region"]),
    ]
    for (outcome, treatment, controls), ours in zip(
        models, regress_all(sample, models), strict=True
    ):
        theirs = reference(data, outcome, [treatment, *controls], **options)
        assert (ours.estimate, ours.se) == pytest.approx(
            (theirs.params[treatment], theirs.bse[treatment])
        )
