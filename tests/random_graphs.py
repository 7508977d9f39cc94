"""Seeded random questions, for comparing fast algorithms with slow and obvious ones."""

from itertools import combinations

import dagovb as dv


def random_dag(rng, sizes=(3, 7), *, signs="+-", latent=0.0, selected=0.0, bidirected=0.0):
    """A DAG on shuffled names, whose treatment usually comes before its outcome."""
    names = [f"v{index}" for index in range(rng.randint(*sizes))]
    rng.shuffle(names)
    density = rng.uniform(0.25, 0.7)
    pairs = list(combinations(names, 2))
    treatment, outcome = rng.choice(pairs)
    if rng.random() < 0.08:
        treatment, outcome = outcome, treatment
    others = [name for name in names if name not in (treatment, outcome)]
    hidden = [name for name in others if rng.random() < latent]
    return dv.DAG(
        [(*pair, rng.choice(signs)) for pair in pairs if rng.random() < density],
        bidirected=[(*pair, rng.choice(signs)) for pair in pairs if rng.random() < bidirected],
        nodes=sorted(names),
        treatment=treatment,
        outcome=outcome,
        latent=hidden,
        selected=[name for name in others if name not in hidden and rng.random() < selected],
    )


def messy_dag(rng, sizes=(3, 7), signs="+-"):
    """A random DAG with latent, selected and bidirected parts."""
    return random_dag(rng, sizes, signs=signs, latent=0.15, selected=0.07, bidirected=0.07)


def candidates(dag):
    """The nodes that a user could name as controls."""
    taken = {dag.treatment, dag.outcome, *dag.selected}
    return [node for node in dag.observed if node not in taken]


def random_controls(rng, dag):
    return [node for node in candidates(dag) if rng.random() < 0.35]


def subsets(nodes):
    for size in range(len(nodes) + 1):
        yield from map(frozenset, combinations(nodes, size))
