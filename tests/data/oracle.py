"""Seeded data, and statsmodels on the full dummy design to compare with."""

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import WLS


def survey(n=400, seed=0):
    """`d` is the treatment and `y` the outcome. `town` is large enough to be absorbed."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, n))
    town, region = rng.integers(30, size=n), rng.integers(4, size=n)
    d = 0.6 * a - 0.4 * b + town / 20 + region / 3 + rng.normal(size=n)
    y = d + a + 0.5 * b - c + np.sin(town) + region + rng.normal(size=n) * (1 + np.abs(a))
    columns = {"y": y, "d": d, "a": a, "b": b, "c": c, "w": rng.uniform(0.2, 3, n)}
    return pd.DataFrame(columns).assign(
        town=[f"t{i:02}" for i in town],
        region=np.array(["east", "north", "south", "west"])[region],
        school=rng.integers(45, size=n),
        flag=rng.random(n) < 0.4,
    )


def reference(data, outcome, regressors, weights=None, se="HC1", cluster=None):
    columns = [pd.Series(1.0, data.index, name="const")]
    for name in regressors:
        if data[name].dtype.kind in "biuf":
            columns.append(data[name])
        else:
            dummies = pd.get_dummies(data[name], drop_first=True)
            columns.append(dummies.set_axis([f"{name}[{x}]" for x in dummies], axis=1))
    design = pd.concat(columns, axis=1).astype(float)
    model = WLS(data[outcome].astype(float), design, data[weights] if weights else 1.0)
    if cluster:
        groups = {"groups": pd.factorize(data[cluster])[0]}
        return model.fit(cov_type="cluster", cov_kwds=groups, use_t=True)
    return model.fit(cov_type="nonrobust" if se == "classical" else se, use_t=True)


OPTIONS = [
    {"weights": weights, **errors}
    for weights in (None, "w")
    for errors in ({"se": "classical"}, {}, {"se": "HC2"}, {"se": "HC3"}, {"cluster": "school"})
]
