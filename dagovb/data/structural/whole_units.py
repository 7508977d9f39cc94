"""Standardised sizes are in the standard deviations of whole columns, whatever the background.

The fit is made within the background, where a column keeps only a share of its variance, so each
size is converted. A latent node must keep all of its own, since no column shows what it loses. So
the part of the background that can reach one stays in the model, as a few *indices*: the
background's predictions of the node's measured causes, and of its proxy that has a size. The rest
of the background is unrelated to the latent node, and is taken out. A noisy node that has such a
size keeps its own prediction, since what its true value would lose depends on its reliability.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from dagovb.data.ols.regression import Specification, regress_all
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.variables import Variable
from dagovb.data.structural.covariances import Covariances
from dagovb.graph.dag import DAG
from dagovb.model.family import Family, Parameter

_MANY_LEVELS = 0.05  # of the rows; a background that uses up more takes noise out too


def proxies_of(dag: DAG, latent: str) -> list[str]:
    """The measured nodes whose only edge is an arrow from this one."""
    graph = dag.structure
    children = sorted(graph.children[latent].keys() - dag.latent - {dag.treatment, dag.outcome})
    return [v for v in children if len(graph.parents[v]) == 1 and not graph.children[v]]


def sized_proxies(dag: DAG) -> dict[str, list[str]]:
    """For each latent node that has any, its proxies that have a size, the largest first."""
    found = {}
    for latent in sorted(dag.latent):
        weights = dag.structure.children[latent]
        sized = [v for v in proxies_of(dag, latent) if weights[v].has_size]
        least = {v: max(weights[v].low, -weights[v].high, 0) for v in sized}
        found[latent] = sorted(sized, key=lambda v: -least[v])
    return {latent: proxies for latent, proxies in found.items() if proxies}


def with_std(dag: DAG) -> set[str]:
    """The ends of the edges that have a standardised size."""
    return {node for edge in dag.all_edges if edge.known.standardised for node in edge.ends}


def measured_causes(dag: DAG, latent: Iterable[str]) -> set[str]:
    """The measured nodes that cause, through latent ones alone, those of these that have a std."""
    graph = dag.structure
    unseen = graph.ancestors(with_std(dag).intersection(latent), avoiding=set(dag.observed))
    return {parent for node in unseen for parent in graph.parents[node]} & set(dag.observed)


def unrelated_to_controls(dag: DAG) -> list[str]:
    """The latent nodes whose sizes count in full: no proxy shows what the controls explain."""
    sized = {node for edge in dag.all_edges if edge.known.has_size for node in edge.ends}
    return sorted((dag.latent & sized) - sized_proxies(dag).keys())


def with_indices(
    sample: Sample, columns: Mapping[str, Variable], background: Sequence[str], anchors: list[str]
) -> Covariances:
    """With the background taken out, apart from its predictions of the `anchors`."""
    fits = regress_all(sample, (Specification(c, None, background) for c in columns.values()))
    weights = np.ones(sample.n) if sample.row_weights is None else sample.row_weights
    whole = np.array([sample.centred(column) for column in columns.values()])
    residuals = np.array([fit.residuals().to_numpy() for fit in fits])
    at = [list(columns).index(anchor) for anchor in anchors]
    predictions = (whole - residuals)[at] / np.sqrt(whole[at] ** 2 @ weights)[:, None]
    sizes, axes = np.linalg.eigh(predictions * weights @ predictions.T)
    sizes, axes = sizes[sizes > 1e-10], axes[:, sizes > 1e-10]
    indices = (axes / np.sqrt(sizes)).T @ predictions  # orthonormal
    explained = whole * weights @ indices.T @ indices

    # The noise that many levels fit by chance is given back to the residuals.
    lost = (sample.observations - 1 - len(indices)) / fits[0].df_resid
    if lost > 1 + _MANY_LEVELS and len(indices):
        chance = (lost - 1) * np.mean(residuals[at] ** 2 @ weights / (whole[at] ** 2 @ weights))
        explained *= np.sqrt(max(1 - chance * len(at) / sizes.sum(), 0))
        residuals *= np.sqrt(lost)

    rows = dict(zip(columns, residuals + explained, strict=True))
    prefix = "background"
    while any(name.startswith(prefix) for name in columns):
        prefix = f"({prefix})"
    rows |= {f"{prefix} {place}": index for place, index in enumerate(indices, 1)}
    found = Covariances.of_sample(sample, {name: Variable(name, v) for name, v in rows.items()}, ())
    kept = np.ones(len(rows))
    kept[: len(whole)] = found.sds[: len(whole)] ** 2 * sample.n / (whole**2 @ weights)
    df, nested = fits[0].df_resid + len(indices), fits[0].solution.nested
    return replace(found, kept=kept, df=df, nested=nested)


def joined_to(dag: DAG, indices: Sequence[str]) -> DAG:
    """Each index causes every column, but a sized proxy only through its latent node."""
    if not indices:
        return dag
    proxies, parents = sized_proxies(dag), dag.structure.parents
    through_latent = {first for first, *_ in proxies.values()}
    caused = [v for v in dag.observed if parents[v] and v not in through_latent]
    joined = dag.replace(edges=[*dag.edges, *product(indices, [*caused, *proxies])])
    return joined.with_nodes({index: {} for index in indices})


def in_whole_units(family: Family, covariances: Covariances) -> Family:
    """With each standardised size converted from whole columns to what the background leaves."""
    kept = dict(zip(covariances.names, covariances.kept.tolist(), strict=True))
    for node in family.dag.noisy & kept.keys():  # the error stays, so the true value loses more
        error = kept[node] * (1 - sum(family.dag.reliability(node)) / 2)
        kept[node] = (kept[node] - error) / (1 - error)

    def converted(size: Parameter) -> Parameter:
        if size.kind not in ("edge", "link") or not size.standardised:
            return size
        unit = float(np.prod([kept.get(end, 1) ** size.exponent_of(end) for end in size.ends]))
        return size._replace(low=size.low / unit, high=size.high / unit, unit=unit)

    return replace(family, parameters=tuple(map(converted, family.parameters)))
