"""One model of a family, written back as a DAG with numbers."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.model.family import LEAST_NOISE, Family
from dagovb.model.moments import Moments
from dagovb.model.solver import Floats


def numeric_dag(family: Family, theta: Floats) -> DAG:
    """The model at `theta`, in the nodes' own units. Any edge outside it gets a typical number."""
    moments, dag, at = Moments(family, theta), family.dag, family.index
    units = np.array([family.units[node] for node in family.nodes])
    weights = moments.weights * units[:, None] / units
    noise = moments.noise * np.outer(units, units)

    def numbered(edge: Edge, matrix: Floats) -> Edge:
        if edge.source in at and edge.target in at:
            return edge._replace(weight=float(matrix[at[edge.target], at[edge.source]]))
        return edge._replace(weight=edge.known.typical)

    edges = [numbered(edge, weights) for edge in dag.edges]
    links = [numbered(link, noise) for link in dag.bidirected]
    nodes = {node: dag.attributes_of(node) for node in dag.nodes}

    # A number c on <-> adds |c| to the variance of both ends, and `noise_sd` is what remains.
    variances = noise.diagonal()
    from_links = abs(noise - np.diag(variances)).sum(axis=1)
    remaining = variances - from_links
    if remaining.min() <= 0:
        # No numbers on <-> can state covariances this large, so latent causes take their place.
        is_linked = remaining < variances
        linked = [family.nodes[place] for place in np.flatnonzero(is_linked)]
        links = [link for link in links if not at.keys() >= set(link.ends)]
        remaining[is_linked] = LEAST_NOISE * variances[is_linked]
        for cause, loadings in _common_factors(noise[np.ix_(is_linked, is_linked)], dag):
            nodes[cause] = {"latent": True}
            edges += [Edge(cause, v, size) for v, size in zip(linked, loadings, strict=True)]

    if family.scaling != "raw":  # a raw family has the stated noises, and any other fits them
        for node, variance in zip(family.nodes, remaining.tolist(), strict=True):
            nodes[node] |= dict.fromkeys(["kind", "share", "eps"])
            nodes[node]["noise_sd"] = math.sqrt(variance)
    for node in dag.noisy:
        nodes[node]["reliability"] = dag.reliability(node)[1]
    for parameter, value in zip(family.parameters, theta.tolist(), strict=True):
        if parameter.kind == "reliability":
            nodes[parameter.ends[0]]["reliability"] = value
    return dag.replace(edges=edges, bidirected=links, nodes=nodes)


def _common_factors(covariance: Floats, dag: DAG) -> Iterator[tuple[str, Sequence[float]]]:
    """Independent causes of variance 1, with new names, whose loadings L give L Lᵀ = `covariance`.

    They are the principal components of the correlation matrix.
    """
    sds = np.sqrt(covariance.diagonal())
    eigenvalues, eigenvectors = np.linalg.eigh(covariance / np.outer(sds, sds))
    loadings = sds[:, None] * (eigenvectors * np.sqrt(eigenvalues.clip(0)))
    for number, column in enumerate(loadings.T, 1):
        name = f"hidden cause {number}"
        while name in dag:
            name += "'"
        yield name, column.tolist()
