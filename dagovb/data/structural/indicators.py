"""What a latent node's children say about it before any fit: a score, and whether it is unique."""

from collections import Counter

import numpy as np

from dagovb.model.family import Family, Parameter
from dagovb.model.problem import Observed
from dagovb.model.solver import Floats

_NOISE_OF_A_SCORE = 0.3
_ENOUGH_INDICATORS = 3


def start_from_scores(
    family: Family, data: Observed, random: np.random.Generator, *, shaken: bool
) -> Floats:
    """A model near the data, in which each equation is a regression on columns and scores.

    Random loadings would disagree in sign, and with several latent nodes a fit seldom mends that.
    """
    at, theta = family.layout, family.start(random)
    matrix = _with_scores(family, data, random, shaken)
    theta[at.links], theta[at.variances] = 0, 1
    for node, noise in enumerate(at.noises):
        edges = at.edges[at.target[at.edges] == node]
        causes = at.source[edges]
        theta[edges] = np.linalg.solve(matrix[causes][:, causes], matrix[causes, node])
        theta[noise] = 1 - theta[edges] @ matrix[causes, node]
    return theta


def _with_scores(
    family: Family, data: Observed, random: np.random.Generator, shaken: bool
) -> Floats:
    """The correlations of all the nodes, with a score in the place of each latent one.

    That is the first principal component of its children, turned to agree with the stated signs,
    plus some noise. If `shaken`, the children count by random amounts.
    """
    at, matrix = family.layout, np.eye(len(family.nodes))
    matrix[np.ix_(data.places, data.places)] = data.matrix
    signs = (family.low >= 0).astype(float) - (family.high <= 0)
    signs[family.low == family.high] *= len(matrix)  # a fixed loading can't give way
    for node in sorted(set(range(len(matrix))) - set(data.places), reverse=True):
        edges = at.edges[at.source[at.edges] == node]
        children = at.target[edges]
        if not len(children):
            continue
        among = matrix[np.ix_(children, children)]
        counts = random.exponential(size=len(edges)) if shaken else np.ones(len(edges))
        weights = counts * np.linalg.eigh(among * np.outer(counts, counts))[1][:, -1]
        weights *= -1 if signs[edges] @ among @ weights < 0 else 1
        weights *= np.sqrt((1 - _NOISE_OF_A_SCORE) / (weights @ among @ weights))
        matrix[node] = matrix[:, node] = weights @ matrix[children]
        matrix[node, node] = 1
    return matrix


def is_well_measured(family: Family) -> bool:
    """Whether the graph shows that one set of covariances has no two separate solutions.

    Three children that have no other edge give a latent node's covariances with all other nodes
    (the three-indicator rule; Bollen 1989), and a sign on one of them says which way is up. The
    covariances then give the coefficients, unless a pair has both → and ↔ (Brito and Pearl 2002).
    """
    weights = [p for p in family.parameters if p.kind in ("edge", "link")]
    degrees = Counter(end for p in weights for end in p.ends)
    latent = family.dag.latent.intersection(family.nodes)

    def is_measured(node: str) -> bool:
        own = [p for p in weights if node in p.ends]
        pure = [
            p
            for p in own
            if p.kind == "edge" and degrees[p.ends[1]] == 1 and p.ends[1] not in latent
        ]
        is_oriented = any(p.low >= 0 or p.high <= 0 for p in pure)
        return len(pure) >= _ENOUGH_INDICATORS and (is_oriented or is_unoriented(own))

    has_bow = len({frozenset(p.ends) for p in weights}) < len(weights)
    return not (has_bow or family.dag.noisy) and all(map(is_measured, latent))


def is_unoriented(weights: list[Parameter]) -> bool:
    """Whether a node with these edges can be turned upside down."""
    return all(p.low == -p.high for p in weights)
