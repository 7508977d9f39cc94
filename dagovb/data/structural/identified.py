"""The coefficients and noise variances that the covariances pin down, with standard errors.

The likelihood factors. An equation that holds nothing unmeasured is a regression on the node's
parents. The other equations are fitted together, in a model of only those nodes and their parents.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from dagovb.data.sample.column_values import Array
from dagovb.data.structural.delta_method import DeltaMethod
from dagovb.data.structural.indicators import is_unoriented, is_well_measured
from dagovb.data.structural.model_fit import ModelFit, joint_nodes
from dagovb.data.structural.path_model import PathModel
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.model.extremes import End
from dagovb.model.family import Parameter
from dagovb.model.problem import STARTS, EntryOf, Point, Problem

Key = tuple[str, tuple[str, str]]
"""A parameter's kind and its two ends."""

_SLIGHT = 0.1
_SAME = 1e-4  # standard deviations


class Pinned(NamedTuple):
    """In the data's own units. It has an `interval` of its own if the `se` would mislead."""

    value: float
    se: float = math.nan
    interval: tuple[float, float] | None = None


@dataclass
class Identified:
    """The `values` that are pinned down. A root's noise is its whole variance.

    The edges of an `unoriented` latent node are known only up to a common sign. The data pressed
    against what was stated of the `released` edges, so that was dropped. If the best fit leaves an
    `exhausted` node no noise, it is no estimate, and no equation of the joint fit has values.
    """

    values: dict[Key, Pinned] = field(default_factory=dict)
    unoriented: tuple[str, ...] = ()
    released: tuple[Key, ...] = ()
    exhausted: tuple[str, ...] = ()
    latent_sds: dict[str, float] = field(default_factory=dict)


def identified(whole: PathModel) -> Identified:
    covariances, model = whole.covariances, whole.dag
    parents = model.structure.parents
    sds = dict(zip(covariances.names, covariances.sds, strict=True))
    joint = joint_nodes(model, sds)
    found = _jointly(whole, joint) if joint & sds.keys() else Identified()
    for node in sds.keys() - joint:
        causes = sorted(parents[node])
        slopes, noise = covariances.regression(node, causes)
        found.values["noise", (node, node)] = Pinned(noise * sds[node] ** 2)
        for cause, slope, se in zip(causes, slopes, covariances.errors(node, causes), strict=True):
            unit = sds[node] / sds[cause]
            found.values["edge", (cause, node)] = Pinned(float(slope * unit), float(se * unit))
    return found


def _jointly(whole: PathModel, joint: set[str]) -> Identified:
    part = _smaller(whole, joint)
    fit, released = part.fit, list[Key]()
    while active := list(_active_constraints(fit)):
        stated = [p for p in active if p.kind in ("edge", "link")]
        if not stated:
            return Identified({}, (), tuple(released), tuple(p.ends[0] for p in active))
        released.append(stated[0].key)
        fit = fit.relaxed(stated[0].unlimited())

    family, moments = fit.family, fit.point.moments
    near = DeltaMethod(fit)
    weak = near.weakly_identified()

    # Far from the fit, there may be other solutions. One is a latent node turned around.
    unoriented = [
        v
        for v in family.nodes
        if v in part.dag.latent
        and is_unoriented([p for p in family.parameters if _is_edge_of(p, v)])
    ]
    turns = np.array([any(_is_edge_of(p, v) for v in unoriented) for p in family.parameters])
    is_global = np.ones(len(family.parameters), bool)
    random = np.random.default_rng(1)
    for other in [] if is_well_measured(family) else fit.problem.fits(random, STARTS // 2):
        if other.is_possible:
            ours, theirs = moments.entries, other.moments.entries
            is_global &= abs(np.where(turns, abs(ours) - abs(theirs), ours - theirs)) < _SAME

    values, is_known = dict[Key, Pinned](), near.is_pinned & is_global
    for place in np.flatnonzero(is_known & ~turns).tolist():
        kind, (a, b) = key = family.parameters[place].key
        unit = family.units[b] * family.units[a] ** (-1 if kind == "edge" else 1)
        if b in joint and kind in ("edge", "link", "noise"):
            has_error = kind != "noise" and family.low[place] < family.high[place]
            error, interval = float(near.errors[place]) if has_error else math.nan, None
            if has_error and b in weak and (ends := _by_test(fit, place, error, whole.study.alpha)):
                interval = ends[0] * unit, ends[1] * unit
            values[key] = Pinned(float(moments.entries[place] * unit), error * unit, interval)
    for v in whole.dag.noisy & set(family.nodes):
        if not whole.dag.structure.parents[v]:  # it was regressed on the other roots
            place = [p.key for p in family.parameters].index(("reliability", (v, v)))
            values.pop(("noise", (v, v)), None)
            if is_known[place]:
                values["noise", (v, v)] = Pinned(moments.entries[place] * family.units[v] ** 2)
    known = [p for p, is_pinned in zip(family.parameters, is_known, strict=True) if is_pinned]
    unoriented = [v for v in unoriented if any(_is_edge_of(p, v) for p in known)]
    sds = np.sqrt(moments.covariance.diagonal())
    latent = part.dag.latent.intersection(family.nodes)
    latent_sds = {v: float(sds[family.index[v]] * family.units[v]) for v in latent}
    return Identified(values, tuple(unoriented), tuple(released), latent_sds=latent_sds)


def _by_test(fit: ModelFit, place: int, error: float, alpha: float) -> tuple[float, float] | None:
    """An entry's interval from inverting a test, as in `bounds`, unless that from its `error` is
    much the same.
    """
    here = End(float(fit.point.moments.entries[place]), fit.point.theta)
    (low, high), _ = fit.interval(EntryOf(place), (here, here), alpha, None, restarts=False)
    margin = NormalDist().inv_cdf(1 - alpha / 2) * error
    sides = here.value - low, high - here.value
    return None if all(abs(side - margin) < _SLIGHT * margin for side in sides) else (low, high)


def _is_edge_of(parameter: Parameter, node: str) -> bool:
    return parameter.kind in ("edge", "link") and node in parameter.ends


def _smaller(whole: PathModel, joint: set[str]) -> PathModel:
    """The `joint` nodes and their parents. Such a parent may depend on any column before it."""
    model, graph = whole.dag, whole.dag.structure
    roots = set(whole.roots)
    if joint == set(model.nodes) - roots:
        return whole
    others = {u for v in joint for u in graph.parents[v] if u in model} - joint
    others |= roots - joint if roots & joint else set()
    edges = [edge for edge in model.edges if edge.target in joint]
    exact: list[str] = []
    for v in sorted(joint | others, key=lambda v: (v not in roots - joint, graph.rank[v])):
        if v in others or v in roots:
            edges += [Edge(u, v) for u in exact if v not in roots or u in roots]
        if v in whole.covariances.names and v not in model.noisy:
            exact.append(v)
    nodes = {v: model.attributes_of(v) for v in model.nodes if v in joint or v in others}
    links = [link for link in model.bidirected if not link.known.is_zero]
    edges = [edge for edge in edges if not edge.known.is_zero]
    part = DAG(edges, bidirected=links, nodes=nodes, latent=model.latent)
    names = [v for v in whole.covariances.names if v in nodes]
    return replace(
        whole, dag=part, parts={v: (v,) for v in names}, covariances=whole.covariances.of(names)
    )


def _active_constraints(fit: ModelFit) -> Iterator[Parameter]:
    """The parameters that sit on a limit, beyond which the likelihood would be higher."""
    family, theta = fit.family, fit.point.theta
    point = Point(Problem(family, fit.actual), theta)
    gradient: Array = point.residuals @ point.jacobian()
    is_stuck = np.where(gradient > 0, theta - family.low, family.high - theta) < 1e-6
    # Linked noises are at their limit if some combination of them has no variance left.
    variances, combinations = np.linalg.eigh(point.moments.noise)
    is_used_up = (abs(combinations[:, variances < 1e-6]) > 1e-3).any(axis=1)
    noises = family.layout.noises
    is_stuck[noises] |= is_used_up & (gradient[noises] > 0)
    for place in np.argsort(-abs(gradient)):
        if (
            is_stuck[place]
            and abs(gradient[place]) > _SAME
            and family.low[place] < family.high[place]
        ):
            yield family.parameters[place]
