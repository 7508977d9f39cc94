"""Two classroom simulations: the private college, and an attack (after Legewie 2013)."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import dagovb as dv

CONFOUNDERS = {"ability": (50, 10), "income": (60_000, 20_000), "motivation": (5, 2)}
RETURNS = {"ability": 800, "income": 0.3, "motivation": 2000}
UNITS = {"ability": 5, "income": 20_000, "motivation": 2}


def students(confounders=1, pull=1, effect=5000):
    rng, n = np.random.RandomState(42), 1000
    names = list(CONFOUNDERS)[:confounders]
    data = pd.DataFrame({name: rng.normal(*CONFOUNDERS[name], n) for name in names})
    score = sum((data[name] - CONFOUNDERS[name][0]) / UNITS[name] for name in names)
    data["private"] = rng.binomial(1, expit(pull * score))
    earned = effect * data.private + sum(RETURNS[name] * data[name] for name in names)
    base = 30_000 if confounders == 1 else 10_000
    return data.assign(earnings=base + earned + rng.normal(0, 5000, n))


@pytest.mark.parametrize(
    ("model", "short", "long", "pi", "gamma"),
    [
        ({}, 14759.83, 5078.71, 11.7165, 826.28),
        ({"effect": 0}, 9759.83, 78.71, 11.7165, 826.28),
        ({"pull": 2.5}, 17211.16, 5138.38, 14.6623, 823.39),
        ({"pull": -1}, -4759.83, 4921.29, -11.7165, 826.28),
    ],
)
def test_ability_omitted(model, short, long, pi, gamma):
    result = dv.ovb(students(**model), "earnings", "private", "ability")
    found = result.short, result.long, result.gamma["ability"]
    assert found == pytest.approx((short, long, gamma), abs=0.005)
    assert result.pi["ability"] == pytest.approx(pi, abs=0.00005)


def test_classical_errors():
    result = dv.ovb(students(), "earnings", "private", "ability", se="classical")
    assert (result.short_se, result.long_se) == pytest.approx((511.76, 382.23), abs=0.005)


@pytest.mark.parametrize(
    "estimates", [[16992.59, 10067.30, 4992.06], [18506.25, 12428.60, 8427.69, 4720.08]]
)
def test_confounders_added_in_turn(estimates):
    names = list(CONFOUNDERS)[: len(estimates) - 1]
    result = dv.ladder(students(len(names)), "earnings", "private", names)
    assert list(result.estimates) == pytest.approx(estimates, abs=0.005)


@pytest.mark.parametrize("weights", [None, "w"])
def test_omitting_age_flips_the_sign(weights):
    rng, n = np.random.default_rng(0), 400_000
    age = rng.normal(40, 5, n)
    exposed = -0.1 * age + rng.normal(size=n) > -4
    columns = {"age": age, "exposed": exposed, "w": rng.uniform(0.5, 2, n)}
    data = pd.DataFrame(columns).assign(fear=exposed + 0.3 * age + rng.normal(size=n))
    result = dv.ovb(data, "fear", "exposed", "age", weights=weights)
    assert (result.short, result.long) == pytest.approx((-0.070, 1), abs=0.02)
    assert "flips its sign" in str(result)
    steps = dv.frisch_waugh(data, "fear", "exposed", "age", weights=weights)
    assert steps.estimate == pytest.approx(result.long, rel=1e-11)
    w = data.w if weights else np.ones(n)
    gap = np.average(age, weights=w * exposed) - np.average(age, weights=w * ~exposed)
    assert result.pi["age"] == pytest.approx(gap, rel=1e-11)
