"""Designs in which the usual robust interval is too short. In each, the effect of x on y is 1."""

import numpy as np
import pandas as pd

import dagovb as dv

PLAIN = dv.parse("x -> y", treatment="x", outcome="y")
CONFOUNDED = dv.parse("z -> {x y}  x -> y", treatment="x", outcome="y")


def few_treated_clusters(treated):
    def estimate(random):
        unit, year = np.repeat(np.arange(50), 10), np.tile(np.arange(10), 50)
        x = (unit < treated) & (year >= 5)
        shocks = random.normal(size=(50, 10)).cumsum(axis=1).ravel()
        rows = pd.DataFrame({"unit": unit, "year": year, "x": x, "y": x + shocks})
        return dv.estimate(PLAIN, rows, background=["C(unit)", "C(year)"], cluster="unit")

    return estimate


def one_large_cluster(is_binary):
    def estimate(random):
        site = np.r_[np.zeros(490, int), np.repeat(np.arange(1, 50), 10)]
        x = random.normal(size=50)[site]
        x = x > 0 if is_binary else x + random.normal(size=980)
        y = x + random.normal(size=50)[site] + random.normal(size=980)
        return dv.estimate(PLAIN, pd.DataFrame({"site": site, "x": x, "y": y}), cluster="site")

    return estimate


def few_treated_rows(treated):
    def estimate(random):
        x = np.arange(200) < treated
        return dv.estimate(PLAIN, pd.DataFrame({"x": x, "y": x + random.normal(size=200)}))

    return estimate


def skewed_treatment(random):
    x = random.lognormal(size=200)
    return dv.estimate(PLAIN, pd.DataFrame({"x": x, "y": x + x * random.normal(size=200)}))


def thin_overlap(method, slope=2):
    def estimate(random):
        z = random.normal(size=500)
        x = slope * z + random.logistic(size=500) > 0
        rows = pd.DataFrame({"z": z, "x": x, "y": x + z + random.normal(size=500)})
        return dv.estimate(CONFOUNDED, rows, method=method)

    return estimate


def few_events(random):
    """Here alone the effect is 0."""
    rows = pd.DataFrame({"x": np.arange(300) < 15, "y": random.random(300) < 0.1})
    return dv.estimate(PLAIN, rows)


def ordinary(random):
    z = random.normal(size=500)
    x = z + random.normal(size=500)
    return dv.estimate(
        CONFOUNDED, pd.DataFrame({"z": z, "x": x, "y": x + z + random.normal(size=500)})
    )


DESIGNS = {
    **{f"{count} of 50 clusters treated": few_treated_clusters(count) for count in (2, 3, 5)},
    "one cluster holds half the rows": one_large_cluster(False),
    "the same, treated by cluster": one_large_cluster(True),
    **{f"{count} of 200 rows treated": few_treated_rows(count) for count in (2, 5)},
    "lognormal treatment, uneven noise": skewed_treatment,
    "IPW with thin overlap": thin_overlap("ipw"),
    "IPW with thinner overlap": thin_overlap("ipw", 2.5),
    "IPW with good overlap": thin_overlap("ipw", 0.7),
    "AIPW with thin overlap": thin_overlap("aipw"),
    "15 of 300 rows treated, with a risk of 10%": few_events,
    "an ordinary regression": ordinary,
}


def coverage(name, samples):
    """The share of intervals that cover and their median width, then the same for ± t × SE."""
    from scipy import stats

    random, ours, usual = np.random.default_rng(0), [], []
    effect = 0 if DESIGNS[name] is few_events else 1
    for _ in range(samples):
        point = DESIGNS[name](random).regressions[0].point
        margin = stats.t.ppf(0.975, point.df) * point.se
        ours.append(point.interval())
        usual.append((point.estimate - margin, point.estimate + margin))
    return [
        (float(((low < effect) & (high > effect)).mean()), float(np.median(high - low)))
        for low, high in (np.transpose(ours), np.transpose(usual))
    ]
