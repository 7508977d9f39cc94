"""Tables as papers print them, from so many rows that the rounding is the larger error."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dagovb as dv
from dagovb.data.sample.rounding import Rounding

N = 100_000
NAMES = list("bzxmy")
DAG = dv.parse("z -> x -> m -> y", treatment="x", outcome="y")


def sample(seed, leak=0.0):
    """The covariances of N rows from a random chain, of which b is a common cause."""
    random = np.random.default_rng(seed)
    weights = np.diag(random.uniform(0.3, 1, 4), -1)
    weights[2:, 0], weights[4, 1] = 0.3, leak
    total = np.linalg.inv(np.eye(5) - weights)
    found = stats.wishart.rvs(N, total @ total.T / N, random_state=random)
    return pd.DataFrame(found, NAMES, NAMES), weights.diagonal(-1)[1:]


def printed(table, style):
    sds = np.sqrt(np.diag(table))
    correlations = (table / np.outer(sds, sds)).round(2)
    styles = {"correlations": correlations, "with SDs": correlations.assign(SD=sds.round(2))}
    return styles.get(style, table.round(2))


@pytest.mark.parametrize("style", ["correlations", "with SDs", "covariances"])
def test_a_true_model_is_seldom_rejected_and_its_intervals_cover(style):
    rejected, covered = [], []
    for seed in range(60):
        table, truth = sample(seed)
        fitted = dv.fit_edges(DAG, printed(table, style), background="b", n=N)
        rejected.append(fitted.contradicted)
        covered += [e.low < size < e.high for e, size in zip(fitted.edges, truth, strict=True)]
    assert np.mean(rejected) <= 0.1
    assert style == "correlations" or 0.92 < np.mean(covered) < 0.995


def test_a_misfit_beyond_the_rounding_is_rejected():
    table = printed(sample(0, leak=0.5)[0], "correlations")
    assert dv.bounds(DAG, table, background="b", n=N).contradicted


def test_a_table_with_all_its_digits_has_the_plain_test():
    test = dv.bounds(DAG, sample(0)[0], background="b", n=N).test
    assert test.statistic * test.df == pytest.approx(test.chi_squared, rel=0.01)


@pytest.mark.parametrize(
    ("table", "steps"),
    [
        ([[1, 0.9], [0.9, 1]], [[0, 0.01], [0.01, 0]]),
        ([[1, 0.516], [0.516, 1]], [[0, 0.001], [0.001, 0]]),
        ([[226.5, 1.996], [1.996, 0.1772]], [[0.1, 0.001], [0.001, 0.0001]]),
        ([[226.51, 2], [2, 0.18]], [[0.01, 0.01], [0.01, 0.01]]),
        ([[np.pi**2, 0.25 * np.pi], [0.25 * np.pi, 1]], [[0, np.pi / 100], [np.pi / 100, 0]]),
        ([[np.pi, 1], [1, np.e]], [[0, 0], [0, 0]]),
    ],
)
def test_the_last_digit_is_read_from_the_table(table, steps):
    assert Rounding.of(np.array(table, float)).of_cells * 12**0.5 == pytest.approx(np.array(steps))
