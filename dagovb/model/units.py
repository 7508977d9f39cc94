"""The unit in which each node is counted, when a model is fitted to data.

A measured node is counted in standard deviations of its column. A latent node has no unit unless
the user gives one: by a `noise_sd`, by making it a binary root, or by a raw size on one of its
edges. A raw size says that the node has a unit, but not how much it varies, so its variance is then
one more unknown. With none of these, the node is standardised.
"""

import math
from collections.abc import Mapping, Sequence, Set
from statistics import geometric_mean

from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.graph.weight import Weight
from dagovb.model.binary import sigmoid


def stated_unit(dag: DAG, node: str) -> float | None:
    """The standard deviation of a latent node's noise, which for a root is that of the node."""
    if node not in dag.binary:
        # A number c on <-> adds |c| to the variance of both ends.
        added = sum(abs(link.known.number or 0) for link in dag.bidirected if node in link.ends)
        return (sd := dag.noise_sd(node)) and math.hypot(sd, math.sqrt(added))
    if dag.structure.parents[node]:
        return None  # its `noise_sd` is that of an index, and its share depends on its causes
    share = share_of_root(dag, node)
    return math.sqrt(share * (1 - share))


def share_of_root(dag: DAG, node: str) -> float:
    """The share of 1s in a binary node that has no causes."""
    if dag.kind(node) == "threshold":
        return dag.share(node)
    return sigmoid(dag.attributes_of(node).get("intercept", 0.0))


def guessed_units(dag: DAG, nodes: Set[str], known: Mapping[str, float]) -> dict[str, float]:
    """A rough standard deviation for each of the `nodes` that has a raw size and no `known` unit.

    The guess restricts no model. It only keeps the search among numbers that are near 1.
    """
    arrows, links = (
        [edge for edge in edges if _is_raw(edge.known) and nodes >= set(edge.ends)]
        for edges in (dag.edges, dag.bidirected)
    )
    waiting = sorted({end for edge in (*arrows, *links) for end in edge.ends} - known.keys())
    units = dict(known)
    while waiting:
        guesses = {v: sd for v in waiting if (sd := _guess(v, arrows, links, units))}
        # Sizes among latent nodes alone fix only the ratios of their units.
        units |= guesses or {waiting[0]: 1.0}
        waiting = [node for node in waiting if node not in units]
    return {node: unit for node, unit in units.items() if node not in known}


def _guess(
    node: str, arrows: Sequence[Edge], links: Sequence[Edge], units: Mapping[str, float]
) -> float | None:
    """From the neighbours that have units, if there are any.

    A standardised size is rarely above 1. So an arrow u → v of size b puts sd(u) below sd(v) / |b|,
    and sd(v) above sd(u) |b|. A covariance c of u and v puts sd(u) above |c| / sd(v).
    """
    ceilings, floors = [], []
    for arrow in arrows:
        if arrow.source == node and arrow.target in units:
            ceilings.append(units[arrow.target] / _magnitude(arrow.known))
        elif arrow.target == node and arrow.source in units:
            floors.append(units[arrow.source] * _magnitude(arrow.known))
    for link in links:
        for end, other in link.ends, link.ends[::-1]:
            if end == node and other in units:
                floors.append(_magnitude(link.known) / units[other])
    if ceilings and floors:
        return geometric_mean([min(ceilings), max(floors)])
    if ceilings:
        return min(ceilings) / 2
    return 2 * max(floors) if floors else None


def _is_raw(weight: Weight) -> bool:
    return weight.has_size and not weight.standardised


def _magnitude(weight: Weight) -> float:
    """A typical size in the range, from those of its ends that are neither 0 nor infinite."""
    return geometric_mean([abs(e) for e in (weight.low, weight.high) if 0 < abs(e) < math.inf])
