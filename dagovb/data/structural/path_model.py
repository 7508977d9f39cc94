"""A study as a linear path model: one node for each column, and their covariances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, filterfalse, product

from dagovb import limits
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.variables import Variable
from dagovb.data.structural import whole_units
from dagovb.data.structural.covariances import Covariances
from dagovb.data.structural.curvature import ApparentEdge, apparent_edges, with_edges
from dagovb.data.structural.model_fit import ModelFit, joint_nodes
from dagovb.data.structural.orientation import refuse_unoriented
from dagovb.data.study import Study
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.graph.weight import range_text
from dagovb.model.family import Family, Parameter
from dagovb.model.units import stated_unit
from dagovb.reasoning.latent_ends import latent_ends
from dagovb.reasoning.question import refuse_unreliable_binary
from dagovb.render.phrases import listing

_TOO_LARGE = "Move the controls that the treatment does not affect to background=."
_LEAST_RELIABILITY = 0.01


@dataclass(frozen=True, eq=False)
class PathModel:
    """`dag` is what gets fitted to the `covariances`.

    In it, a node of several columns has become one node for each, named in `parts`. A node that has
    no order has lost its signs, and one that is absent or set aside is latent.

    Binary nodes give rise to apparent edges. Those that could mislead the fit are `added` to `dag`,
    and the rest are only `excused` in the test.
    """

    study: Study
    dag: DAG
    covariances: Covariances
    parts: Mapping[str, tuple[str, ...]]
    columns: Mapping[str, Variable]
    added: tuple[ApparentEdge, ...]
    excused: tuple[ApparentEdge, ...]

    @classmethod
    def of(cls, study: Study) -> "PathModel":
        """With no target, the graph need not be searched as a whole, and so may be larger."""
        stated, nodes = study.stated, study.nodes
        most = limits.SIZED_NODES if study.target else limits.NODES_IN_PAIRS
        limits.refuse_above(most, len(stated.nodes), "nodes to fit", _TOO_LARGE)
        refuse_selection(stated)
        used = sorted(nodes.terms.keys() - stated.selected - study.set_aside)
        if not used:
            raise nodes.lacking(sorted(nodes.absent) or stated.nodes)
        refuse_unreliable_binary(nodes.graph, used)
        if misclassified := nodes.dag.misclassified.intersection(used):
            raise DagovbError(
                f"{min(misclassified)!r} is misclassified, which a linear model can't allow for. "
                "bounds corrects that in a treatment or an outcome only."
            )
        sample = study.sample_of(used)
        if study.target:
            study.refuse_labelled_ends(sample)
        dummies = {v: [d for t in nodes.terms[v] for d in sample[t].dummies()] for v in used}
        most = limits.SIZED_COLUMNS if study.target else limits.NODES_IN_PAIRS
        limits.refuse_above(most, sum(map(len, dummies.values())), "columns to fit", _TOO_LARGE)

        def names(node: str) -> tuple[str, ...]:
            first, *others = nodes.terms[node]
            is_single = not (others or sample[first].levels)
            return (node,) if is_single else tuple(dummy.name for dummy in dummies[node])

        parts = {node: names(node) for node in used}
        columns = {name: c for v in used for name, c in zip(parts[v], dummies[v], strict=True)}
        covariances = _covariances(study, sample, parts, columns)
        if study.rounding:
            covariances = covariances.with_rounding(study.rounding, study.data.to_numpy())
        refuse_unusable_sizes(study)
        imposed = as_imposed(study)
        added, excused = _apparent_edges(study, imposed, used)
        curved = with_edges(imposed, added) if added else imposed
        model = _one_node_per_column(curved, parts, study.unordered, covariances)
        refuse_unoriented(model)
        return cls(study, model, covariances, parts, columns, added, excused)

    @property
    def sample(self) -> Sample:
        return self.covariances.sample

    @property
    def roots(self) -> list[str]:
        """The columns of the measured nodes that have no parents."""
        parents = self.dag.structure.parents
        found = (columns for columns in self.parts.values() if columns and not parents[columns[0]])
        return [*_indices(self.parts, self.covariances), *chain(*found)]

    def family(self) -> Family:
        """Every model that obeys the signs and sizes. Observed roots may be correlated."""
        model, names = self.dag, self.covariances.names
        limits.refuse_above(limits.SIZED_COLUMNS, len(names), "columns to fit", _TOO_LARGE)
        # Arrows that never leave the treatment or the outcome add no path between the two.
        order = {model.outcome: 1, model.treatment: 2}
        unused = [v for v in sorted(self.study.set_aside) if not model.structure.parents.get(v, 1)]
        roots = sorted([*self.roots, *unused], key=lambda v: order.get(v, 0))
        model = model.replace(edges=[*model.edges, *combinations(roots, 2)])
        graph = model.structure
        nodes = [v for v in graph.in_order(graph.ancestors(names)) if v in model]
        sds = dict(zip(names, self.covariances.sds.tolist(), strict=True))
        family = Family.of(model, nodes, "data", sds)
        family.refuse_if_large(_TOO_LARGE)
        return whole_units.in_whole_units(family, self.covariances) if self.study.target else family

    @cached_property
    def fit(self) -> ModelFit:
        return ModelFit.of(self.family(), self.covariances)

    @cached_property
    def tested(self) -> "PathModel":
        """The model whose fit tests the DAG."""
        if not self.excused:
            return self
        study, added = self.study, (*self.added, *self.excused)
        lenient = with_edges(as_imposed(study), added)
        model = _one_node_per_column(lenient, self.parts, study.unordered, self.covariances)
        return replace(self, dag=model, added=added, excused=())

    def sd(self, node: str) -> float:
        """That of a node's column, or 1 for a latent node."""
        names = self.covariances.names
        return float(self.covariances.sds[names.index(node)]) if node in names else 1.0

    def stated(self, parameter: Parameter, value: float) -> float:
        """A parameter's value in the terms in which the user states it."""
        if parameter.kind != "reliability":
            return value * parameter.unit
        kept = self.covariances.kept[self.covariances.names.index(parameter.ends[0])]
        return float(1 - (1 - value) * kept)


def _covariances(
    study: Study,
    sample: Sample,
    parts: Mapping[str, tuple[str, ...]],
    columns: Mapping[str, Variable],
) -> Covariances:
    dag = study.stated
    anchors = whole_units.measured_causes(dag, dag.latent)
    anchors |= {first for first, *_ in whole_units.sized_proxies(dag).values()}
    anchors |= dag.noisy & whole_units.with_std(dag)
    names = [name for node in sorted(anchors & parts.keys()) for name in parts[node]]
    if study.target and study.background and names:
        return whole_units.with_indices(sample, columns, study.background, names)
    return Covariances.of_sample(sample, columns, study.background)


def _indices(parts: Mapping[str, tuple[str, ...]], covariances: Covariances) -> tuple[str, ...]:
    """The columns that stand for the background, which come last."""
    return covariances.names[sum(map(len, parts.values())) :]


def as_imposed(study: Study) -> DAG:
    """The DAG, less what is stated of the effect itself or in the units of an unused column."""
    dag, target, unused = study.stated, study.target, study.set_aside

    def imposed(edge: Edge) -> str | float:
        is_raw = edge.known.has_size and not edge.known.standardised
        return edge.known.symbol if is_raw and not unused.isdisjoint(edge.ends) else edge.weight

    if unused:
        dag = dag.with_weights(imposed).with_nodes({v: {"reliability": None} for v in unused})
    if target and any(edge.ends == (target.treatment, target.outcome) for edge in dag.edges):
        dag = dag.with_edge(target.treatment, target.outcome, "?")
    for vector in sorted(unused & study.nodes.vectors):
        dag = _projected_out(dag, vector)
    return _without_units(dag) if latent_ends(dag) else dag


def _without_units(dag: DAG) -> DAG:
    """With only the sign of each size that merely sets a unit, as lavaan's first loadings do.

    The models are the same in standard deviations, and such a size is nothing that they rest on.
    """
    while markers := {edge.ends for edge in dag.edges if _only_sets_a_unit(dag, edge)}:
        dag = dag.replace(
            edges=[e._replace(weight=e.known.symbol) if e.ends in markers else e for e in dag.edges]
        )
    return dag


def _apparent_edges(
    study: Study, dag: DAG, measured: Sequence[str]
) -> tuple[tuple[ApparentEdge, ...], tuple[ApparentEdge, ...]]:
    """Those that could mislead the fit, and the rest.

    An equation with nothing unmeasured is a regression, whatever the other equations are. But its
    slope is an average effect only with the earlier causes held fixed, and the effect needs that.
    """
    joint = joint_nodes(dag, measured)
    carriers = study.question.carriers if study.target else set()

    def misleads(edge: ApparentEdge) -> bool:
        is_control = edge.arrow == "→" and edge.source in measured and edge.target in carriers
        return is_control or not joint.isdisjoint(edge.remainders)

    binary, has_background = study.nodes.graph.binary, bool(study.background)
    found = list(apparent_edges(dag, binary, has_background=has_background))
    return tuple(filter(misleads, found)), tuple(filterfalse(misleads, found))


def _projected_out(dag: DAG, node: str) -> DAG:
    """Without a node, and with an edge for each path through it. One latent can't be a vector."""
    graph = dag.structure
    children, parents = list(graph.children[node]), [v for v in graph.parents[node] if v in dag]
    if not graph.parents[node]:  # roots may be correlated
        roots = (v for v in dag.observed if not graph.parents[v])
        parents = [v for v in roots if v not in (node, dag.treatment, dag.outcome)]
    linked = [end for v in graph.parents[node] for end in graph.hidden.get(v, ()) if end != node]
    dag = dag.without_node(node)
    for parent, child in product(parents, children):
        dag = dag.with_edge(parent, child, "?")
    for a, b in (*combinations(children, 2), *product(linked, children)):
        dag = dag.with_edge(a, b, "?", bidirected=True) if a != b else dag
    return dag


def refuse_selection(dag: DAG) -> None:
    if selected := [v for v in sorted(dag.selected) if dag.structure.parents[v]]:
        raise DagovbError(
            f"The sample is selected on {listing(selected)}. Selection changes the covariances in "
            "ways that a DAG does not determine, so the model can't be fitted to them. estimate "
            "gives what still holds in a selected sample, and says what would undo the selection."
        )


def refuse_unusable_sizes(study: Study) -> None:
    dag, nodes = study.stated, study.nodes
    sized = [edge for edge in dag.all_edges if edge.known.has_size]
    sized = [edge for edge in sized if edge.ends != (dag.treatment, dag.outcome)]
    if unordered := study.unordered & {*dag.noisy, *(end for edge in sized for end in edge.ends)}:
        raise DagovbError(
            f"{min(unordered)!r} has unordered labels or several columns, so a size or a "
            "reliability means nothing for it. Give it one numeric column, or remove what is "
            "stated."
        )
    for edge in (edge for edge in sized if not edge.known.standardised):
        if unmeasured := sorted(nodes.absent.intersection(edge.ends)):
            raise nodes.lacking(unmeasured, ", and a size is stated in its units")
        if edge.known.odds:
            raise DagovbError(
                f"The odds ratio on {edge.source} → {edge.target} can be used only by bounds, for "
                "a binary treatment and a binary outcome. State it with std=, or as a sign."
            )
        if edge.target in dag.binary:
            raise DagovbError(
                f"The size of {edge.source} → {edge.target} is on the scale of a logistic or "
                "threshold index, which covariances don't have. State it with std=, or as a sign."
            )
        is_unmarked = "kind" not in dag.attributes_of(edge.target)
        is_binary = edge.target in nodes.graph.binary and edge in dag.edges
        if is_binary and is_unmarked and not _only_sets_a_unit(dag, edge):
            raise DagovbError(
                f"{edge.target!r} has two values, so the size of {edge.source} → {edge.target} "
                "could be in log-odds, which covariances don't have. If it is a change in "
                f"probability, give {edge.target} kind=linear. Or else state it with std=."
            )


def _only_sets_a_unit(dag: DAG, arrow: Edge) -> bool:
    """Whether this is the one raw size of a latent node that has no other unit."""
    source = arrow.source
    own = (edge for edge in dag.all_edges if source in edge.ends)
    raw = [edge for edge in own if edge.known.has_size and not edge.known.standardised]
    return source in dag.latent and raw == [arrow] and not stated_unit(dag, source)


def _one_node_per_column(
    dag: DAG, parts: Mapping[str, tuple[str, ...]], unsigned: frozenset[str], found: Covariances
) -> DAG:
    if taken := [name for v in parts for name in parts[v] if name != v and name in dag]:
        raise DagovbError(f"{taken[0]!r} is both a node and a column of another. Rename the node.")
    kept = dict(zip(found.names, found.kept.tolist(), strict=True))
    names = {v: parts.get(v, (v,)) for v in dag.nodes if v not in dag.selected}

    def spread(edges: Sequence[Edge]) -> list[Edge]:
        return [
            Edge(a, b, edge.weight if unsigned.isdisjoint(edge.ends) or edge.known.is_zero else "?")
            for edge in edges
            for a, b in product(names.get(edge.source, ()), names.get(edge.target, ()))
        ]

    nodes = {
        name: {} if v in unsigned else dag.attributes_of(v) for v in names for name in names[v]
    }
    for v in dag.noisy & parts.keys():
        # The error stays as it was, while the background takes out some of the true variance.
        low, high = (1 - (1 - reliability) / kept[v] for reliability in dag.reliability(v))
        if high < _LEAST_RELIABILITY:
            raise DagovbError(
                f"The background explains {1 - kept[v]:.0%} of the variance of {v!r}, so its "
                "reliability must be higher than that. Raise it."
            )
        nodes[v]["reliability"] = range_text(max(low, _LEAST_RELIABILITY), high)
    within = [Edge(*pair) for columns in names.values() for pair in combinations(columns, 2)]
    model = DAG(
        [*spread(dag.edges), *within],
        bidirected=spread(dag.bidirected),
        nodes=nodes,
        latent=nodes.keys() - kept.keys(),
        treatment=dag.treatment,
        outcome=dag.outcome,
    )
    return whole_units.joined_to(model, _indices(parts, found))
