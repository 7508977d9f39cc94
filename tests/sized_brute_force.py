"""Random graphs with sizes, and the biases of many models within those sizes, by brute force.

This shares no code with the package's proof or its search. Each array has a row for each model.
"""

from itertools import combinations
from random import Random

import numpy as np

import dagovb as dv


def random_question(seed):
    """A DAG of 4 to 8 nodes whose statements are true of some model, and up to two controls.

    Sizes are standardised, or raw with all, some or none of the noises stated. The treatment and
    the outcome have a common cause, and often a weaker one too, so that sizes can settle the sign.
    """
    rng = Random(seed)
    names = [f"v{index}" for index in range(rng.randint(4, 7))]
    x, y = sorted(rng.sample(names[1:], 2))
    pairs = {pair for pair in combinations(names, 2) if rng.random() < 0.4}
    pairs |= {("v0", x), ("v0", y), (x, y)}
    strengths = dict.fromkeys(sorted(pairs), 1.0)
    if rng.random() < 0.6:
        strengths |= {("w", x): 0.4, ("w", y): 0.4}
    links = [tuple(rng.sample(names, 2))] if rng.random() < 0.2 else []
    scaling = rng.choice(["std", "std", "all noises", "some noises", "no noises"])
    scale = 0.6 if scaling == "std" else 1.8
    while True:
        model = dv.DAG(
            [
                (*pair, rng.choice([-1, 1]) * rng.uniform(0.15, 1) * scale * strength)
                for pair, strength in strengths.items()
            ],
            bidirected=[(*pair, rng.choice([-0.2, 0.2]) * scale) for pair in links],
            nodes=names,
            treatment=x,
            outcome=y,
        )
        try:
            if scaling == "std":
                dv.standardize(model)  # raises if some node has no room for noise
            break
        except dv.DagovbError:
            scale *= 0.9

    def stated(edge):
        sign, size = edge.known.symbol, edge.weight
        near, far = (round(size * rng.uniform(*within), 2) for within in [(0.4, 1), (1, 1.5)])
        forms = {
            f"{min(near, far)}..{max(near, far)}": 12,
            f"{near}.." if size > 0 else f"..{near}": 2,
            f"{-abs(far)}..{abs(near)}" if size < 0 else f"{-abs(near)}..{abs(far)}": 1,
            f"{size:.2f}..{size:.2f}": 2,
        }
        text = "std=" * (scaling == "std") + rng.choices(list(forms), list(forms.values()))[0]
        return *edge.ends, rng.choices([text, sign, "?"], [17, 3, 1])[0]

    share = {"all noises": 1, "some noises": 0.6}.get(scaling, 0)
    nodes = {
        v: {"noise_sd": rng.choice([0.5, 1, 2])} if rng.random() < share else {}
        for v in model.nodes
    }
    if rng.random() < 0.15:
        nodes[rng.choice(names)]["reliability"] = rng.choice(["0.8", "0.6..0.9"])
    dag = model.replace(
        edges=map(stated, model.edges), bidirected=map(stated, model.bidirected), nodes=nodes
    )
    return dag, rng.sample([v for v in names if v not in (x, y)], rng.randint(0, 2))


def extreme_biases(dag, controls, *, any_noise, draws=1500, rounds=5):
    """The least and the greatest bias found: by random draws, and then by draws near the best."""
    random = np.random.default_rng(1)
    shares = random.uniform(-0.3, 1.3, (draws, len(dag.all_edges) + 2 * len(dag.nodes)))
    shares = shares.clip(0, 1)  # so that many lie on a limit
    biases = _biases(dag, controls, shares, any_noise)
    for step in 0.5 ** np.arange(1, rounds + 1):
        possible = np.flatnonzero(np.isfinite(biases))
        if not len(possible):
            return np.nan, np.nan
        order = possible[np.argsort(biases[possible])]
        best = np.r_[order[:5], order[-5:]]
        near = shares[random.choice(best, draws // 3)]
        near = near + step * random.normal(size=near.shape) * (random.random(near.shape) < 0.4)
        shares = np.r_[shares[best], near.clip(0, 1)]
        biases = _biases(dag, controls, shares, any_noise)
    return np.nanmin(biases), np.nanmax(biases)


def _within(low, high, share, reach):
    """The value at a `share` of the way through a range. An open side goes `reach` far."""
    if np.isfinite(high - low):
        return low + share * (high - low)
    if np.isinf(low) and np.isinf(high):
        return np.sign(share - 0.5) * _within(0, np.inf, abs(2 * share - 1), reach)
    distance = reach * (100**share - 1) / 99 + 1e-4
    return low + distance if np.isfinite(low) else high - distance


def _biases(dag, controls, shares, any_noise):
    """NaN where the draw is no model."""
    names = [v for v in dag.structure.rank if v in dag]
    at, columns, count = {v: i for i, v in enumerate(names)}, iter(shares.T), len(names)
    is_standardised = any(weight.standardised for weight in dag.sizes)
    weights, noise = np.zeros((2, len(shares), count, count))
    for edges, matrix in (dag.edges, weights), (dag.bidirected, noise):
        for edge in edges:
            size = _within(*edge.known[1:3], next(columns), 2 if is_standardised else 30)
            matrix[:, at[edge.target], at[edge.source]] = size
    noise += noise.transpose(0, 2, 1)
    total = np.zeros_like(weights)
    for i, v in enumerate(names):
        total[:, i] = np.eye(count)[i] + np.einsum("nj,njk->nk", weights[:, i], total)
        if is_standardised:
            noise[:, i, i] = 1 - np.einsum("nj,njk,nk->n", total[:, i], noise, total[:, i])
        else:
            unstated = 10 ** (4 * next(columns) - 2) if any_noise else 1
            noise[:, i, i] = abs(noise[:, i]).sum(axis=1) + (dag.noise_sd(v) or unstated) ** 2
    is_model = np.linalg.eigvalsh(noise)[:, 0] > 1e-6
    total, noise = total[is_model], noise[is_model]
    covariance = total @ noise @ total.transpose(0, 2, 1)
    for i, v in enumerate(names):
        covariance[:, i, i] /= _within(*dag.reliability(v), next(columns)[is_model], 0)
    rows, y = [at[v] for v in (dag.treatment, *controls)], at[dag.outcome]
    sds = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
    correlations = covariance / sds[:, :, None] / sds[:, None]
    square, unit = correlations[:, rows][:, :, rows], sds[:, y] / sds[:, rows[0]]
    condition = np.linalg.cond(square)
    square[condition > 1e9] = np.eye(len(rows))
    slopes = np.linalg.solve(square, correlations[:, rows, y, None])[:, 0, 0] * unit
    found = slopes - total[:, y, rows[0]]
    found[abs(found) < 1e-12 * condition * unit] = 0  # within the rounding error
    biases = np.full(len(shares), np.nan)
    biases[is_model] = np.where(condition > 1e9, np.nan, found)
    return biases
