"""The coefficients and noise variances that the covariances pin down, with standard errors.

The likelihood factors. An equation that holds nothing unmeasured is a regression on the node's
parents. The other equations are fitted together, in a model of only those nodes and their parents.
"""

import math
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from dagovb.data.sample.column_values import Array
from dagovb.data.structural.delta_method import DeltaMethod
from dagovb.data.structural.indicators import is_unoriented, is_well_measured
from dagovb.data.structural.model_fit import ModelFit, joint_nodes
from dagovb.data.structural.path_model import PathModel
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.model.extremes import End
from dagovb.model.family import Family, Parameter
from dagovb.model.problem import STARTS, EntryOf, InLatentSds

Key = tuple[str, tuple[str, str]]
"""A parameter's kind and its two ends."""

_SLIGHT = 0.1  # an interval whose ends are off by this share of its margin still covers 94%
_SAME = 1e-4  # standard deviations


class Pinned(NamedTuple):
    """In the data's own units. It has an `interval` of its own if the `se` would mislead."""

    value: float
    se: float = math.nan
    interval: tuple[float, float] | None = None


@dataclass
class Identified:
    """The `values` that are pinned down. A root's noise is its whole variance.

    `in_latent_sds` has the edges of latent nodes again, with those nodes in standard deviations.
    The edges of an `unoriented` latent node are known only up to a common sign. The data pressed
    against what was stated of the `released` edges, so that was dropped. If the best fit leaves an
    `exhausted` node no noise, it is no estimate, and no equation of the joint fit has values.
    """

    values: dict[Key, Pinned] = field(default_factory=dict)
    unoriented: tuple[str, ...] = ()
    released: tuple[Key, ...] = ()
    exhausted: tuple[str, ...] = ()
    latent_sds: dict[str, float] = field(default_factory=dict)
    in_latent_sds: dict[Key, Pinned] = field(default_factory=dict)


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
    while active := list(fit.active_constraints()):
        stated = [p for p in active if p.kind in ("edge", "link")]
        if not stated:
            return Identified({}, (), tuple(released), tuple(p.ends[0] for p in active))
        released.append(stated[0].key)
        fit = fit.relaxed(stated[0].unlimited())

    family, moments = fit.family, fit.point.moments
    near, unoriented = DeltaMethod(fit), _unoriented(family)
    turns = np.array([any(_is_edge_of(p, v) for v in unoriented) for p in family.parameters])
    is_known = near.is_pinned & _is_unique(fit, turns)
    wanted = [
        place
        for place, p in enumerate(family.parameters)
        if is_known[place] and not turns[place]
        if p.ends[1] in joint and p.kind in ("edge", "link", "noise")
    ]
    values = {
        family.parameters[place].key: _pinned(fit, near, place, whole.study.alpha)
        for place in tqdm(wanted, unit="edge", delay=2, leave=False, disable=None)
    }
    for v in whole.dag.noisy & set(family.nodes):
        if not whole.dag.structure.parents[v]:  # it may have been regressed on other roots
            place = [p.key for p in family.parameters].index(("reliability", (v, v)))
            values.pop(("noise", (v, v)), None)
            if is_known[place]:
                values["noise", (v, v)] = Pinned(moments.entries[place] * family.units[v] ** 2)
    known = [p for p, is_pinned in zip(family.parameters, is_known, strict=True) if is_pinned]
    unoriented = [v for v in unoriented if any(_is_edge_of(p, v) for p in known)]
    sds = np.sqrt(moments.covariance.diagonal())
    latent = part.dag.latent.intersection(family.nodes)
    latent_sds = {v: float(sds[family.index[v]] * family.units[v]) for v in latent}
    in_sds = {
        p.key: _in_latent_sds(fit, near, place, is_known, values[p.key])
        for place, p in enumerate(family.parameters)
        if p.key in values and p.kind != "noise" and not latent.isdisjoint(p.ends)
    }
    return Identified(values, tuple(unoriented), tuple(released), (), latent_sds, in_sds)


def _unoriented(family: Family) -> list[str]:
    return [
        v
        for v in family.nodes
        if v in family.dag.latent
        and is_unoriented([p for p in family.parameters if _is_edge_of(p, v)])
    ]


def _is_unique(fit: ModelFit, turns: Array) -> Array:
    """Whether each entry is the same in far-off solutions, up to its sign if it `turns`."""
    is_same, ours = np.ones(len(turns), bool), fit.point.moments.entries
    if is_well_measured(fit.family):
        return is_same
    for other in fit.problem.fits(np.random.default_rng(1), enough=STARTS // 2):
        if other.is_possible:
            theirs = other.moments.entries
            is_same &= abs(np.where(turns, abs(ours) - abs(theirs), ours - theirs)) < _SAME
    return is_same


def _pinned(fit: ModelFit, near: DeltaMethod, place: int, alpha: float) -> Pinned:
    """If it may be weakly identified, its interval comes from inverting a test, as in `bounds`."""
    parameter = fit.family.parameters[place]
    unit = fit.family.unit_of(parameter)
    value, error = float(fit.point.moments.entries[place]), float(near.errors[place])
    if parameter.kind == "noise" or parameter.low == parameter.high:
        return Pinned(value * unit)
    if parameter.ends[1] in near.weakly_identified:
        here = End(value, fit.point.theta)
        (low, high), _ = fit.interval(EntryOf(place), (here, here), alpha, None, thorough=False)
        margin = NormalDist().inv_cdf(1 - alpha / 2) * error
        if any(abs(side - margin) > _SLIGHT * margin for side in (value - low, high - value)):
            return Pinned(value * unit, error * unit, (low * unit, high * unit))
    return Pinned(value * unit, error * unit)


def _in_latent_sds(
    fit: ModelFit, near: DeltaMethod, place: int, is_known: Array, raw: Pinned
) -> Pinned:
    """It needs the latent variances too. It has no error if it is fixed, or weakly identified."""
    parameter = fit.family.parameters[place]
    size = InLatentSds.of(EntryOf(place), parameter, fit.family)
    if not is_known[size.places].all():
        return Pinned(math.nan)
    error = math.nan if raw.interval else near.error_of(size) or math.nan
    unit = fit.family.unit_of(parameter, in_latent_sds=True)
    return Pinned(size.value(fit.point.moments) * unit, error * unit)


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
        if v in others and v not in roots:  # the family joins the roots
            edges += [Edge(u, v) for u in exact]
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
