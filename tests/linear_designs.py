"""Data in which the effect is constant and the controls' effects are straight lines."""

import numpy as np
import pandas as pd

import dagovb as dv


def confounded(*, draw=None, controls=1, binary=False, uneven_noise=False):
    def estimate(random, n):
        z = draw(random, (n, controls)) if draw else random.normal(size=(n, controls))
        x = z.sum(axis=1) / controls**0.5 + random.standard_t(4, size=n)
        x = x > np.quantile(x, 0.7) if binary else x
        noise = random.normal(size=n) * (0.3 + abs(x) + abs(z[:, 0]) if uneven_noise else 1)
        y = random.choice([0, 0.3, 1]) * x + z.sum(axis=1) + noise
        rows = pd.DataFrame(z).add_prefix("z").assign(x=x, y=y)
        text = f"{{{' '.join(rows.columns[:-2])}}} -> {{x y}}  x -> y"
        return dv.estimate(dv.parse(text, treatment="x", outcome="y"), rows)

    return estimate


def staggered(random, n):
    unit, year = np.repeat(np.arange(n // 6), 6), np.tile(np.arange(6), n // 6)
    x = year >= random.choice([2, 4, 9], size=n // 6)[unit]
    y = x + random.normal(size=(n // 6, 6)).cumsum(axis=1).ravel()
    rows = pd.DataFrame({"unit": unit, "year": year, "x": x, "y": y})
    dag = dv.parse("x -> y", treatment="x", outcome="y")
    return dv.estimate(dag, rows, background=["C(unit)", "C(year)"], cluster="unit")


def two_treated(random, n):
    x, z = np.arange(n) < 2, random.normal(size=n)
    rows = pd.DataFrame({"z": z, "x": x, "y": x + z + random.normal(size=n)})
    return dv.estimate(dv.parse("z -> {x y}  x -> y", treatment="x", outcome="y"), rows)


def skewed(random, shape):
    return random.lognormal(size=shape)


DESIGNS = {
    "one normal control": confounded(),
    "ten controls": confounded(controls=10),
    "counts as controls": confounded(
        draw=lambda random, shape: random.poisson(6, shape), controls=3
    ),
    "lognormal controls, uneven noise": confounded(draw=skewed, controls=2, uneven_noise=True),
    "the same, with a binary treatment": confounded(
        draw=skewed, controls=2, uneven_noise=True, binary=True
    ),
    "a binary treatment": confounded(controls=3, binary=True),
    "two treated rows": two_treated,
    "staggered adoption, clustered": staggered,
}


def alarms(name, samples):
    """In how many samples the verdict is withdrawn."""
    random = np.random.default_rng(0)
    fits = (DESIGNS[name](random, random.choice([60, 200, 600, 2000])) for _ in range(samples))
    return sum(found.verdict != "unbiased" for found in fits)
