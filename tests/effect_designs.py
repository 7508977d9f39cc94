"""Designs with a known indirect, joint or moderated effect, and how often intervals cover it.

`python -m tests.effect_designs 1000` prints the coverage of each.
"""

import sys

import numpy as np
import pandas as pd

import dagovb as dv

ENDS = "x [exposure]  y [outcome]  "
MEDIATION = dv.parse(ENDS + "z -> {x m y}  x -> {m y}  m -> y")


def one_mediator(a, b, n, *, binary=False, clusters=None):
    def draw(rng):
        groups = np.arange(n) % (clusters or n)

        def noise():
            return rng.normal(size=n) + (rng.normal(size=clusters)[groups] if clusters else 0)

        z = rng.normal(size=n)
        x = 0.5 * z + noise()
        x = 1.0 * (x > 0.8) if binary else x
        m = a * x + 0.5 * z + noise() * (1 + binary * x)
        y = b * m + 0.3 * x + 0.5 * z + noise()
        data = pd.DataFrame({"x": x, "m": m, "y": y, "z": z, "g": groups})
        found = dv.estimate(MEDIATION, data, through="m", cluster="g" if clusters else None)
        return [(found.interval, a * b)]

    return draw


def simulated(text, truth, n, function=dv.estimate, stated=None, **options):
    model = dv.parse(ENDS + text)
    dag = dv.parse(ENDS + stated) if stated else model.with_weights(lambda edge: "?")

    def draw(rng):
        data = dv.simulate(model, n, seed=int(rng.integers(2**31)))
        return [(function(dag, data, **options).interval, truth)]

    return draw


def binary_treatments_over_time(rng, n=600):
    dag = dv.parse(ENDS + "u [latent]  x -> {l k y}  l -> {k y}  k -> y  u -> {l y}")
    u, x = rng.normal(size=n), 1.0 * (rng.random(n) < 0.5)
    symptom = 0.8 * x + u + rng.normal(size=n)
    k = 1.0 * (rng.logistic(size=n) < 0.7 * symptom - 0.5 * x)
    y = x + k + 0.5 * symptom + u + rng.normal(size=n)
    data = pd.DataFrame({"x": x, "l": symptom, "k": k, "y": y})
    return [(dv.estimate(dag, data, held="k").interval, 1.4)]


def moderated(groups):
    dag = dv.parse(ENDS + "{z w} -> {x y}  x -> y")

    def draw(rng, n=400):
        w, z = rng.integers(2, size=n) if groups else rng.normal(size=n), rng.normal(size=n)
        x = 0.5 * z + 0.4 * w + rng.normal(size=n)
        y = x * (1 + 0.5 * w) + z * (1 + w) + w + rng.normal(size=n)
        found = dv.estimate(dag, pd.DataFrame({"x": x, "y": y, "z": z, "w": w}), by="w")
        return [(part.interval, 1 + 0.5 * level) for level, part in found.items()]

    return draw


DESIGNS = {
    "no effect either side": one_mediator(0, 0, 100),
    "no effect on one side": one_mediator(0, 0.4, 100),
    "faint on both sides": one_mediator(0.1, 0.1, 100),
    "weak on both sides": one_mediator(0.2, 0.2, 100),
    "strong, 50 rows": one_mediator(0.6, 0.6, 50),
    "binary treatment": one_mediator(0.5, 0.3, 150, binary=True),
    "30 clusters": one_mediator(0.3, 0.3, 600, clusters=30),
    "two mediators in series": simulated(
        "x -> {m k y} [0.4]  m -> {k y} [0.4]  k -> y [0.4]", 0.384, 150, effect="indirect"
    ),
    "the second of them": simulated(
        "x -> {m k y} [0.4]  m -> {k y} [0.4]  k -> y [0.4]", 0.224, 150, through="k"
    ),
    "treatments over time": simulated(
        "u [latent]  x -> {l k y} [0.5]  l -> {k y} [0.5]  k -> y [1]  u -> {l y} [1]",
        0.75, 200, held="k",
    ),
    "binary treatments over time": binary_treatments_over_time,
    "by groups": moderated(groups=True),
    "by a continuous moderator": moderated(groups=False),
    "bounds, at their end": simulated(
        "u [latent]  x -> {m y} [std=0.3]  m -> y [std=0.3]  u -> {m y} [std=0.3]",
        0.09, 400, dv.bounds, "u [latent]  x -> {m y}  m -> y  u -> {m y} [std=0.1..0.3]",
        through="m",
    ),
}  # fmt: skip


def coverage(name, samples):
    """The share of intervals that cover the effect. A withheld one counts as a miss."""
    rng = np.random.default_rng(0)
    found = [pair for _ in range(samples) for pair in DESIGNS[name](rng)]
    return np.mean([bool(ends) and ends[0] <= truth <= ends[1] for ends, truth in found])


if __name__ == "__main__":
    for design in DESIGNS:
        print(f"{design}: {coverage(design, int(sys.argv[1])):.1%}", flush=True)
