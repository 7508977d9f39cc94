"""Designs in which the effect of x on y is known, to measure the intervals of `bounds`."""

import numpy as np
import pandas as pd
from scipy.special import expit

import dagovb as dv

EFFECT = 0.3
HIDDEN = "u [latent]  u -> {x y}"
SIGNED = "u [latent]  u -> {x y} [+]"
INSTRUMENT = f"{HIDDEN}  z -> x"
DESIGNS = {}


def design(text, **options):
    """Registers a function from a source of noise to columns. `trial` adds the effect to `y`."""

    def register(columns):
        dag = dv.parse(f"{text}  {'x -> y' * ('m -> y' not in text)}", treatment="x", outcome="y")
        DESIGNS[columns.__name__.replace("_", " ")] = dag, columns, options
        return columns

    return register


class Noise:
    def __init__(self, seed, n):
        self.random, self.n = np.random.default_rng(seed), n

    def __call__(self, *rows):
        return self.random.normal(size=(*rows, self.n))

    def clusters(self, count):
        """Labels of clusters whose sizes differ tenfold, and a source of noise that they share."""
        sizes = np.geomspace(1, 10, count)
        labels = self.random.choice(count, self.n, p=sizes / sizes.sum())
        return labels, lambda: 0.7 * (self.random.normal(size=count)[labels] + self())


def trial(name, seed, n=500, route="whole DAG"):
    """The bounds on one sample, and the true effect."""
    dag, columns, options = DESIGNS[name]
    data = columns(Noise(seed, n))
    truth = data.pop("truth", None)
    if truth is None:
        data["y"] = data["y"] + EFFECT * data.get("true x", data["x"])
    return dv.bounds(dag, pd.DataFrame(data), **options), truth or EFFECT


def _instrumented(e, strength=0.5):
    z, u = e(2)
    return {"z": z, "x": strength * z + 0.7 * u + 0.7 * e(), "y": 0.7 * u + 0.7 * e()}


def _proxied(e, loadings):
    u = e()
    proxies = {f"p{i}": loading * u + e() for i, loading in enumerate(loadings)}
    return {"x": 0.7 * u + e(), "y": 0.7 * u + e(), **proxies}


@design(INSTRUMENT)
def an_instrument(e):
    return _instrumented(e)


@design(INSTRUMENT)
def a_weak_instrument(e):
    return _instrumented(e, 0.08)


@design(INSTRUMENT)
def a_heteroskedastic_instrument(e):
    data = _instrumented(e)
    return data | {"y": data["y"] * (0.3 + data["z"] ** 2)}


@design(f"{HIDDEN}  {{z a b c}} -> x")
def four_useless_instruments(e):
    return _instrumented(e, 0) | dict(zip("abc", e(3), strict=True))


@design(f"{HIDDEN}  {{z a b c}} -> x")
def four_good_instruments(e):
    data, others = _instrumented(e, 0.3), e(3)
    return data | dict(zip("abc", others, strict=True)) | {"x": data["x"] + 0.3 * others.sum(0)}


@design(f"{HIDDEN}  u -> {{p0 p1 p2}}")
def three_useless_proxies(e):
    return _proxied(e, [0, 0, 0])


@design(f"{SIGNED}  u -> {{p0 p1}} [+]")
def two_proxies_and_a_binary_treatment(e):
    data = _proxied(e, [1, 1])
    return data | {"x": data["x"] > 0}


@design(f"{HIDDEN}  x -> m -> y")
def the_front_door(e):
    data = _proxied(e, [])
    m = 0.6 * data["x"] + e()
    return data | {"m": m, "y": data["y"] + 0.5 * m, "truth": 0.3}


@design(SIGNED)
def the_truth_at_a_lone_end(e):
    return {"x": e(), "y": e()}


@design("u [latent]  u -> x [std=0.2..0.5]  u -> y [std=0.1..0.3]")
def the_truth_at_an_end_of_two_ranges(e):
    u = e()
    return {"x": 0.5 * u + 0.75**0.5 * e(), "y": 0.3 * u + 0.73**0.5 * e()}


@design("x [reliability=0.7]")
def a_noisy_treatment(e):
    x = 0.7**0.5 * e()
    return {"true x": x, "x": x + 0.3**0.5 * e(), "y": 0.2 * e()}


@design("z -> {x y}  z [reliability=0.6..0.9]")
def a_noisy_control_at_the_end_of_its_range(e):
    z = 0.6**0.5 * e()
    return {"z": z + 0.4**0.5 * e(), "x": z + e(), "y": z + e()}


@design(INSTRUMENT)
def a_binary_outcome(e):
    data = _instrumented(e)
    index = 0.8 * data["x"] + data["y"] - 1
    many = _instrumented(Noise(0, 200_000))
    risk = expit(0.8 * many["x"] + many["y"] - 1)
    truth = 0.8 * np.mean(risk * (1 - risk))
    return data | {"y": e.random.random(e.n) < expit(index), "truth": truth}


@design(f"{INSTRUMENT}  {{region sex}} -> {{z x y}}")
def dummy_covariates(e):
    region = e.random.choice(4, e.n, p=[0.55, 0.3, 0.1, 0.05])
    sex = e() > 0.3 * region
    data = {name: v + 0.5 * sex + 0.3 * region**2 for name, v in _instrumented(e).items()}
    return data | {"region": np.array(list("nsew"))[region], "sex": sex}


@design(INSTRUMENT, background=["age", "C(firm)"])
def a_background_of_100_effects(e):
    age, firm = e(), np.arange(e.n) % 100
    shared = age + np.sin(firm)
    return {name: v + shared for name, v in _instrumented(e).items()} | {"age": age, "firm": firm}


@design(f"{HIDDEN}  {{z a}} -> x", weights="w")
def weights(e):
    return _instrumented(e) | {"a": e(), "w": np.exp(0.7 * e())}


def _clustered(e, count):
    labels, shared = e.clusters(count)
    z, a, u = shared(), shared(), shared()
    return {"g": labels, "z": z, "a": a, "x": z + a + u + shared(), "y": u + shared()}


@design(INSTRUMENT, cluster="g")
def an_instrument_in_20_clusters(e):
    return _clustered(e, 20)


@design(f"{HIDDEN}  {{z a}} -> x", cluster="g")
def two_instruments_in_40_clusters(e):
    return _clustered(e, 40)


@design("z -> {x y}  a -> x", cluster="g")
def a_valid_set_in_20_clusters(e):
    labels, shared = e.clusters(20)
    z, a = shared(), shared()
    return {"g": labels, "z": z, "a": a, "x": z + a + shared(), "y": z + shared()}


@design("z -> {x y}  a -> x", cluster="g", background="C(g)")
def effects_nested_in_40_clusters(e):
    labels, shared = e.clusters(40)
    z, a = shared(), shared()
    return {"g": labels, "z": z, "a": a, "x": z + a + shared(), "y": z + shared()}


@design(f"{INSTRUMENT}  y -> {' -> '.join(f'v{i}' for i in range(14))}")
def a_long_chain_with_skewed_noise(e):
    data = _instrumented(e)
    data["y"] = last = data["y"] + EFFECT * data["x"]
    for i in range(14):
        data[f"v{i}"] = last = 0.5 * last + e.random.exponential(size=e.n)
    return data | {"truth": EFFECT}


def _every_route(e, strength):
    data, u = _instrumented(e, strength), e()
    proxies = {f"p{i}": 2 * strength * u + e() for i in range(2)}
    return data | proxies | {"a": e(), "x": strength * data["z"] + u + e(), "y": u + e()}


@design(f"{SIGNED}  {{z a}} -> x  u -> {{p0 p1}} [+]")
def instruments_and_proxies(e):
    return _every_route(e, 0.5)


@design(f"{SIGNED}  {{z a}} -> x  u -> {{p0 p1}} [+]")
def weak_instruments_and_weak_proxies(e):
    return _every_route(e, 0.12)
