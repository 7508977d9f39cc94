"""Random standardised models with a latent confounder, and true statements about their sizes."""

from itertools import combinations
from random import Random

import numpy as np
import pandas as pd

import dagovb as dv


def moments(dag):
    """The total effects and the covariances of a numeric DAG's nodes, by plain matrix algebra."""
    names = list(dag.nodes)
    at = {name: place for place, name in enumerate(names)}
    weights, noise = np.zeros((2, len(names), len(names)))
    for edge in dag.edges:
        weights[at[edge.target], at[edge.source]] = edge.weight
    for name in names:
        noise[at[name], at[name]] = (dag.noise_sd(name) or 1) ** 2
    for a, b, size, _ in dag.bidirected:
        noise[np.ix_([at[a], at[b]], [at[a], at[b]])] += [[abs(size), size], [size, abs(size)]]
    total = np.linalg.inv(np.eye(len(names)) - weights)
    return pd.DataFrame(total, names, names), pd.DataFrame(total @ noise @ total.T, names, names)


def columns(dag):
    """The covariances of the observed columns, with their errors of measurement."""
    covariance = moments(dag)[1].loc[list(dag.observed), list(dag.observed)]
    for name in dag.noisy:
        covariance.loc[name, name] /= dag.reliability(name)[0]
    return covariance


def effect(dag):
    return moments(dag)[0].loc[dag.outcome, dag.treatment]


def bias(dag, controls):
    covariance, regressors = columns(dag), [dag.treatment, *controls]
    slopes = np.linalg.solve(
        covariance.loc[regressors, regressors], covariance.loc[regressors, dag.outcome]
    )
    return slopes[0] - effect(dag)


def random_model(seed, *, dense=False, size=None):
    """A numeric DAG with every variance 1. Sparse ones have 6 to 20 nodes, dense ones 5 to 16."""
    rng = Random(seed)
    size = size or (rng.randint(5, 16) if dense else rng.randint(6, 20))
    latent = ["u", "w"][: 1 + (size > 6 and rng.random() < 0.4)]
    names = [f"v{index}" for index in range(size - len(latent))]
    if dense:
        pairs, (x, y) = set(combinations(names, 2)), names[-2:]
    else:
        pairs = set(
            rng.sample(list(combinations(names, 2)), min(len(names) * 3 // 2, 3 * len(names) - 6))
        )
        x, y = rng.choice(sorted(pairs))
    pairs |= {("u", x), ("u", y)}
    for node in latent:
        pairs |= {(node, child) for child in rng.sample(names, rng.randint(2 * (node != "u"), 3))}
    links = [rng.sample(names, 2)] if rng.random() < 0.2 else []
    draws = {pair: rng.choice([-1, 1]) * rng.uniform(0.15, 0.55) for pair in sorted(pairs)}
    shrink = dict.fromkeys(names, 1.0)
    while True:
        dag = dv.DAG(
            [(a, b, size * shrink[b]) for (a, b), size in draws.items()],
            bidirected=[(a, b, 0.15) for a, b in links],
            nodes=names,
            latent=latent,
            treatment=x,
            outcome=y,
        )
        try:
            dag = dv.standardize(dag)
        except dv.DagovbError as error:
            shrink[str(error).split("'")[1]] *= 0.7
            continue
        noisy = [name for name in names if rng.random() < 0.5 / len(names)]
        for name in noisy:
            dag = dag.with_node(name, reliability=round(rng.uniform(0.7, 0.95), 2))
        return dag


def statements(model, seed, *, standardised=True, everywhere=False):
    """The model's DAG with true signs and ranges: on the latent nodes' edges, or `everywhere`."""
    rng = Random(-seed)
    share = rng.choice([0, 0.5, 1])

    def stated(edge):
        is_unseen = edge.source in model.latent or edge in model.bidirected
        if (is_unseen or everywhere) and rng.random() < share + 0.5 * everywhere:
            ends = sorted(edge.weight * f for f in (rng.uniform(0.3, 1), rng.uniform(1, 1.6)))
            return (*edge[:2], "std=" * standardised + "{!r}..{!r}".format(*ends))
        return (*edge[:2], edge.known.symbol if rng.random() < (0.8 if is_unseen else 0.4) else "?")

    nodes = {name: {} for name in model.nodes}
    for name in model.noisy:
        reliability = model.reliability(name)[0]
        nodes[name] = {"reliability": rng.choice([reliability, f"{reliability - 0.1:.2f}..0.97"])}
    return model.replace(
        edges=map(stated, model.edges), bidirected=map(stated, model.bidirected), nodes=nodes
    )


def violations(extreme, stated, tolerance=1e-5):
    """The edges of a numeric DAG that lie outside what was stated of them."""
    sds = np.sqrt(np.diag(moments(extreme)[1]))
    sds = dict(zip(extreme.nodes, sds, strict=True))
    found = []
    for kind, power in ("edges", 1), ("bidirected", -1):
        numbers = {edge[:2]: edge.weight for edge in getattr(extreme, kind)}
        for edge in getattr(stated, kind):
            if edge[:2] in numbers:
                scale = (
                    sds[edge.source] ** power / sds[edge.target] if edge.known.standardised else 1
                )
                size = numbers[edge[:2]] * scale
                if not edge.known.low - tolerance <= size <= edge.known.high + tolerance:
                    found.append(edge[:2])
    for name in stated.noisy:
        low, high = stated.reliability(name)
        if not low - tolerance <= extreme.reliability(name)[0] <= high + tolerance:
            found.append(name)
    return found


def in_raw_units(model, seed):
    """The arrows of a model, in units from 0.01 to 100, and at times with a cause of u."""
    rng = Random(seed)
    causes = [v for v in model.observed if v not in model.structure.descendants(["u"])]
    if causes and rng.random() < 0.5:
        model = model.with_edge(rng.choice(causes), "u", rng.choice([-1, 1]) * rng.uniform(0.3, 1))
    sds = {name: 10 ** rng.uniform(-2, 2) for name in model.nodes}
    return model.replace(
        edges=[(a, b, size * sds[b] / sds[a]) for a, b, size, _ in model.edges],
        bidirected=[],
        nodes={
            name: model.attributes_of(name) | {"noise_sd": model.noise_sd(name) * sds[name]}
            for name in model.nodes
        },
    )


def raw_statements(model, seed):
    """True numbers, ranges, standardised ranges and signs on the latent nodes' edges. No noises."""
    rng, variances = Random(-seed), moments(model)[1]
    forms = rng.choice([["number"], ["range"], ["number", "range", "std", "sign"]])

    def stated(edge):
        source, target, size, _ = edge
        if model.latent.isdisjoint(edge.ends):
            return source, target, "?"
        form = rng.choice(forms)
        if form == "std":
            size *= float(variances.loc[source, source] / variances.loc[target, target]) ** 0.5
        low, high = sorted([size * rng.uniform(0.5, 1), size * rng.uniform(1, 1.5)])
        texts = {"range": f"{low!r}..{high!r}", "std": f"std={low!r}..{high!r}"}
        return source, target, (texts | {"number": size, "sign": edge.known.symbol})[form]

    nodes = {name: model.attributes_of(name) | {"noise_sd": None} for name in model.nodes}
    return model.replace(edges=map(stated, model.edges), nodes=nodes)
