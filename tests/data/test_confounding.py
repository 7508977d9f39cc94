import numpy as np
import pytest
from scipy import stats

from dagovb.data import confounding


def test_the_darfur_study_as_sensemakr_prints_it():
    estimate, se, df = 0.09731582, 0.02325654, 783
    t = estimate / se
    assert confounding.robustness_value(t, df) == pytest.approx(0.13878, abs=5e-6)
    critical = stats.t.isf(0.025, df - 1)
    assert confounding.robustness_value(t, df, critical) == pytest.approx(0.07626, abs=5e-6)
    once = 0.00916429, 0.124641
    assert confounding.adjusted_estimate(estimate, se, df, *once) == pytest.approx(0.0752203, 1e-5)
    assert confounding.adjusted_se(se, df, *once) == pytest.approx(0.0218733, 1e-5)
    # The benchmark's own strengths, worked back from its first bound, give the second.
    with_treatment = once[0] / (1 + once[0])
    odds = once[1] * (1 - with_treatment * 2)
    twice = confounding.benchmark_strength(with_treatment, odds / (1 + odds), 2, 2)
    assert twice == pytest.approx((0.0183286, 0.249324), 1e-5)


@pytest.mark.parametrize(("t", "df"), [(4, 800), (-3, 30), (9, 8), (60, 20), (3.2, 6)])
def test_the_robustness_value_is_the_least_strength_that_removes_significance(t, df):
    critical = stats.t.isf(0.025, df - 1)

    def least_t(strength):
        with_outcome = np.linspace(0, strength, 2001)
        estimates = confounding.adjusted_estimate(abs(t), 1, df, strength, with_outcome)
        return min(estimates / [confounding.adjusted_se(1, df, strength, r) for r in with_outcome])

    value = confounding.robustness_value(t, df, critical)
    assert least_t(value) == pytest.approx(critical, abs=1e-4)
    assert least_t(value * 0.99) > critical


def test_an_insignificant_estimate_needs_no_confounder():
    assert confounding.robustness_value(1.2, 100, 1.98) == 0
    assert confounding.robustness_value(0, 100) == 0


def test_a_benchmark_that_is_too_strong_sets_no_limit():
    assert confounding.benchmark_strength(0.3, 0.1, 3, 3) == (1, 1)
    assert confounding.benchmark_strength(0.01, 0.5, 3, 3)[1] == 1
