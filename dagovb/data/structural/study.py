"""A DAG and data, made ready for each other: one node for each column, and their covariances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import pandas as pd

from dagovb import limits
from dagovb.data.matching.node_columns import Columns, NodeColumns
from dagovb.data.sample.common_sample import Sample, SampleOptions, common_sample
from dagovb.data.sample.lookup import Headers, ParsedTerm
from dagovb.data.sample.variables import Variable
from dagovb.data.structural.covariances import Covariances
from dagovb.data.structural.published_table import as_square
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.edge import Edge
from dagovb.graph.node import Names, as_names
from dagovb.graph.weight import range_text
from dagovb.model.family import Family, Parameter
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import minimal_set
from dagovb.reasoning.target import Effect
from dagovb.render.phrases import listing

_TOO_LARGE = "Move the controls that the treatment does not affect to background=."
_LEAST_RELIABILITY = 0.01


@dataclass(frozen=True, eq=False)
class Study:
    """`dag` is the user's, with each node's kind as in the data. `model` is what gets fitted.

    In `model`, a node of several columns has become one node for each, named in `parts`. A node in
    `unsigned` has no order, so its signs are dropped. An `absent` one has no column, so it is
    latent, and so is an `incomplete` one, whose missing values would cost rows.
    """

    dag: DAG
    model: DAG
    covariances: Covariances
    parts: Mapping[str, tuple[str, ...]]
    background: tuple[str, ...]
    unsigned: frozenset[str]
    absent: frozenset[str]
    incomplete: frozenset[str]
    columns: Mapping[str, Variable]

    @classmethod
    def of(
        cls,
        dag: DAG,
        data: pd.DataFrame,
        columns: Columns | None,
        background: Names | None,
        options: SampleOptions,
        n: int | None,
        effect: Effect | None = "total",
    ) -> "Study":
        """With no `effect`, every edge is wanted, and the graph need not be searched as a whole."""
        most = limits.SIZED_NODES if effect else limits.NODES_IN_PAIRS
        limits.refuse_above(most, len(as_dag(dag).nodes), "nodes to fit", _TOO_LARGE)
        _refuse_selection(dag)
        held, table = as_names(background), None if n is None else as_square(Headers(data).data)
        nodes = NodeColumns(dag, data if table is None else table, columns)
        nodes.refuse_as_background(held)
        ends = {"outcome": dag.outcome, "treatment": dag.treatment}
        outcome, treatment = (v and nodes.single(v, role) for role, v in ends.items())
        incomplete = _not_worth_their_rows(nodes, effect) if table is None else frozenset[str]()
        terms = {v: nodes.terms[v] for v in sorted(nodes.terms.keys() - dag.selected - incomplete)}
        if not terms:
            raise nodes.lacking(sorted(nodes.absent) or dag.nodes)
        by_name: dict[str, Variable]
        if table is not None:
            parts, covariances = _from_table(table, terms, held, options, n)
            measured, unsigned, by_name = dag, frozenset(v for v in parts if parts[v][1:]), {}
        else:
            others = [t for named in terms.values() for t in named if t not in (outcome, treatment)]
            sample = common_sample(data, outcome, treatment, [*others, *held], options)
            nodes.refuse_unselected(sample)
            dummies = {
                v: [d for t in named for d in sample[t].dummies()] for v, named in terms.items()
            }
            width = sum(map(len, dummies.values()))
            most = limits.SIZED_COLUMNS if effect else limits.NODES_IN_PAIRS
            limits.refuse_above(most, width, "columns to fit", _TOO_LARGE)
            parts = {v: tuple(dummy.name for dummy in found) for v, found in dummies.items()}
            parts |= {
                v: (v,) for v in parts if len(terms[v]) == 1 and not sample[terms[v][0]].levels
            }
            by_name = {
                name: column
                for v in parts
                for name, column in zip(parts[v], dummies[v], strict=True)
            }
            covariances = Covariances.of_sample(sample, by_name, held)
            measured, unsigned = nodes.as_measured, (nodes.vectors | nodes.uncoded) - incomplete
        _refuse_unusable_sizes(dag, unsigned, nodes)
        model = _one_node_per_column(
            dag, parts, unsigned | (incomplete & nodes.vectors), covariances
        )
        return cls(
            measured, model, covariances, parts, held, unsigned, nodes.absent, incomplete, by_name
        )

    @property
    def roots(self) -> list[str]:
        """The columns of the measured nodes that have no parents."""
        parents = self.model.structure.parents
        found = (columns for columns in self.parts.values() if columns and not parents[columns[0]])
        return [column for columns in found for column in columns]

    def family(self) -> Family:
        """Every model that obeys the signs and sizes. Observed roots may be correlated."""
        model, names = self.model, self.covariances.names
        limits.refuse_above(limits.SIZED_COLUMNS, len(names), "columns to fit", _TOO_LARGE)
        # Arrows that never leave the treatment or the outcome add no path between the two.
        order = {model.outcome: 1, model.treatment: 2}
        roots = sorted(self.roots, key=lambda v: order.get(v, 0))
        model = model.replace(edges=[*model.edges, *combinations(roots, 2)])
        graph = model.structure
        nodes = [v for v in graph.in_order(graph.ancestors(names)) if v in model]
        sds = dict(zip(names, self.covariances.sds.tolist(), strict=True))
        family = Family.of(model, nodes, "data", sds)
        family.refuse_if_large(_TOO_LARGE)
        return family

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


class StudyResult:
    """What a result says of the rows behind its `study`."""

    study: Study

    @property
    def sample(self) -> Sample | None:
        """None for a published table."""
        return self.study.covariances.sample

    @property
    def n(self) -> int:
        return self.study.covariances.n

    @property
    def dropped(self) -> int:
        return self.sample.dropped if self.sample else 0


def _not_worth_their_rows(nodes: NodeColumns, effect: Effect | None) -> frozenset[str]:
    """The nodes with missing values that the answer can do without, or that most rows lack."""
    dag, graph = nodes.dag, nodes.dag.structure
    sized = {v for edge in dag.all_edges if edge.known.has_size for v in edge.ends}
    optional = nodes.terms.keys() - dag.selected - dag.noisy - sized - {dag.treatment, dag.outcome}
    lost = {v: rows for v in sorted(optional) if (rows := nodes.rows_lost_to([v]))}
    question = Question.of(dag, effect) if effect and lost else None
    unseen, left_out = graph.parents.keys() - (nodes.terms.keys() - dag.noisy), set[str]()
    for v in sorted(lost, key=lambda v: -lost[v]):
        is_leaf = not graph.children[v]
        is_noise = not graph.parents[v] and len(graph.children[v]) == 1
        if v in nodes.vectors and not (is_leaf or is_noise):
            continue  # one latent node can't stand for it
        is_spare = nodes.is_mostly_missing(v)
        if question:
            usable = question.allowed - nodes.absent - dag.noisy - left_out - {v}
            is_spare |= minimal_set(question, allowed=usable) is not None
            is_spare |= is_leaf and unseen.isdisjoint(graph.parents[v])
            is_spare |= is_noise and dag.outcome in graph.children[v]
        if is_spare:
            left_out.add(v)
    needed = [v for v in nodes.terms if v not in left_out and v not in dag.selected]
    cost = nodes.rows_lost_to(needed) if left_out else 0
    return frozenset(v for v in left_out if nodes.rows_lost_to([v, *needed]) > cost)


def _named(node: str, columns: Sequence[str]) -> tuple[str, ...]:
    return (node,) if len(columns) == 1 else tuple(columns)


def _from_table(
    table: pd.DataFrame,
    terms: Mapping[str, Sequence[str]],
    background: Sequence[str],
    options: SampleOptions,
    n: object,
) -> tuple[dict[str, tuple[str, ...]], Covariances]:
    if options != SampleOptions():
        raise DagovbError(
            "A table has no rows to weight, cluster or recode. Leave out those options."
        )
    found = Headers(table).require([*(t for named in terms.values() for t in named), *background])
    for term, parsed in found.items():
        if parsed != ParsedTerm(parsed.header):
            raise DagovbError(f"{term} can't be worked out from a table. Name one of its columns.")
    parts = {v: _named(v, named) for v, named in terms.items()}
    headers = {
        name: found[term].header
        for v in parts
        for name, term in zip(parts[v], terms[v], strict=True)
    }
    held = [found[term].header for term in background]
    return parts, Covariances.of_table(table, headers, held, limits.whole_number("n", n, 3))


def _refuse_selection(dag: DAG) -> None:
    if selected := [v for v in sorted(dag.selected) if dag.structure.parents[v]]:
        raise DagovbError(
            f"The sample is selected on {listing(selected)}. Selection changes the covariances in "
            "ways that a DAG does not determine, so the model can't be fitted to them. estimate "
            "gives what still holds in a selected sample."
        )


def _refuse_unusable_sizes(dag: DAG, unsigned: frozenset[str], nodes: NodeColumns) -> None:
    sized = [edge for edge in dag.all_edges if edge.known.has_size]
    sized = [edge for edge in sized if edge.ends != (dag.treatment, dag.outcome)]
    if unordered := unsigned & {*dag.noisy, *(end for edge in sized for end in edge.ends)}:
        raise DagovbError(
            f"{min(unordered)!r} has unordered labels or several columns, so a size or a "
            "reliability means nothing for it. Give it one numeric column, or remove what is "
            "stated."
        )
    for edge in (edge for edge in sized if not edge.known.standardised):
        if unmeasured := sorted(nodes.absent.intersection(edge.ends)):
            raise nodes.lacking(unmeasured, ", and a size is stated in its units")
        if edge.target in dag.binary:
            raise DagovbError(
                f"The size of {edge.source} → {edge.target} is on the scale of a logistic or "
                "threshold index, which covariances don't have. State it with std=, or as a sign."
            )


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
    return DAG(
        [*spread(dag.edges), *within],
        bidirected=spread(dag.bidirected),
        nodes=nodes,
        latent=nodes.keys() - kept.keys(),
        treatment=dag.treatment,
        outcome=dag.outcome,
    )
