"""Which columns of the data stand for each node of a DAG, and what that leaves of its signs.

A node of several columns, or of three or more labels, is a vector. It has no higher and lower
values, so the signs on its edges mean nothing. For a node of two labels, we do not know which label
is the higher. Swapping them flips every edge that touches the node and changes no bias, so its
signs still give the direction of a bias, though none of them can be tested alone.
The treatment's signs are those of being `treated=`.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from dagovb.data.sample.column_values import Array, ColumnValues, as_labels, as_values
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.lookup import Headers, ParsedTerm
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.node import NUMBERS, Names, as_names
from dagovb.reasoning.question import Question, refuse_unreliable_binary
from dagovb.reasoning.target import Target
from dagovb.reasoning.vector_rules import signs_only
from dagovb.render.phrases import listing

Columns = Mapping[str, Names]
"""For a node, the term or terms that measure it. Other nodes go by their own names."""


class NodeColumns:
    """`terms` has the terms of each node that is in the data.

    `using` are the terms of a regression that the user spelled out. They stand for the node whose
    column they are made from, as `age` and `age^2` do for age. Rows that are `made_up`, to have the
    covariances of a published table, say nothing of a node's kind.
    """

    def __init__(
        self,
        dag: DAG,
        data: pd.DataFrame,
        columns: Columns | None = None,
        using: Names = (),
        *,
        made_up: bool = False,
    ) -> None:
        self.dag, self._headers, self._made_up = as_dag(dag), Headers(data), made_up
        self.terms = self._named_in_graph() | _stated_terms(dag, columns)
        self._parsed = self._headers.require([t for terms in self.terms.values() for t in terms])
        self._owners: dict[str, str] = {}
        self._columns: dict[ParsedTerm, ColumnValues | None] = {}
        for node, terms in self.terms.items():
            for term in terms:
                self._claim(node, term)
        stated = set(self.terms)
        # An exact name comes first, so that no looser one takes its column.
        exact = set(self._headers.names)
        for node in sorted(set(dag.observed) - stated, key=lambda n: (n not in exact, n)):
            self._match(node)
        used: dict[str, list[str]] = {}
        for term, parsed in self._headers.require(list(as_names(using))).items():
            self._parsed[term] = parsed
            if owner := self._owners.get(parsed.header):
                used.setdefault(owner, []).append(term)
        for node, named in used.items():
            read = {self._parsed[term].header for term in named}
            unused = (t for t in self.terms[node] if self._parsed[t].header not in read)
            self.terms[node] = (*named, *unused)

    @cached_property
    def absent(self) -> frozenset[str]:
        """The nodes that the DAG calls measured and the data lack. Selection needs no column."""
        return frozenset(self.dag.observed) - self.dag.selected - self.terms.keys()

    @cached_property
    def vectors(self) -> frozenset[str]:
        """The nodes that are unordered or have several columns."""
        return frozenset(
            node for node, terms in self.terms.items() if terms[1:] or self._labels[node] > 2
        )

    @cached_property
    def curves(self) -> frozenset[str]:
        """The vectors that are one column and its powers. Their signs are those of that column."""
        found = {node: {self._parsed[term] for term in self.terms[node]} for node in self.vectors}
        bases = {node: {term._replace(power=1) for term in found[node]} for node in found}
        return frozenset(
            v for v in found if len(bases[v]) == 1 and bases[v] < found[v] and not self._labels[v]
        )

    @cached_property
    def uncoded(self) -> frozenset[str]:
        """The nodes of two labels, of which nothing says which is the higher."""
        return frozenset(
            node
            for node in self.terms.keys() - self.vectors
            if self._labels[node] and not self._is_ordered(node)
        )

    @cached_property
    def graph(self) -> DAG:
        """The DAG about which claims are made, once there are data.

        A node is binary if its column has two values or holds labels, and otherwise not. Sizes give
        way to their signs, since with data they are in the data's units, which only `bounds` has.
        The signs at a vector are erased, unless it is a curve.
        """
        dag, unsigned = self.dag, self.vectors - self.curves
        kinds = {
            node: {"kind": "binary" if is_binary else "linear", **dict.fromkeys(NUMBERS)}
            for node in self.terms.keys() - dag.selected
            if (is_binary := self._is_binary(node)) not in (None, node in dag.binary)
        }
        dag = signs_only(dag, unsigned) if dag.sizes or unsigned else dag
        return dag.with_nodes(kinds) if kinds else dag

    def question(self, target: Target, *, has_background: bool = False) -> Question:
        refuse_unreliable_binary(self.graph, [target.treatment, target.outcome])
        return Question(self.graph, target, self.vectors, self.curves, has_background)

    def is_numeric(self, node: str) -> bool:
        """Whether it is one column of numbers."""
        return len(self.terms.get(node, ())) == 1 and not self._labels[node]

    def rows_lost_to(self, nodes: Iterable[str]) -> int:
        """How many rows with a treatment and an outcome lack a value of one of these nodes."""
        return int(np.count_nonzero(self.missing(nodes) & self._has_ends))

    def is_mostly_missing(self, node: str) -> bool:
        return 2 * self.rows_lost_to([node]) > int(self._has_ends.sum())

    def selection(self) -> dict[str, Array]:
        """For each selected node whose column has both values, the rows in which it is 1."""
        stages = {}
        for node in self.dag.structure.in_order(self.dag.selected & self.terms.keys()):
            column = self._read(self.terms[node][0])
            if not column or _distinct(present := column.values[~column.missing]) != 2:
                continue
            has_outcome = ~self.missing(self.dag.outcomes) & ~column.missing
            if set(np.unique(present).tolist()) == {0, 1} and not column.labels:
                staying = {1}
            else:
                staying = set(column.values[has_outcome].tolist())
            stages[node] = np.isin(column.values, list(staying)) & ~column.missing
            if len(staying) != 1 or not has_outcome[stages[node]].any():
                raise DagovbError(
                    f"The sample is selected on {node!r}, so its column must be 1 in the rows that "
                    "are selected and have an outcome, and 0 in the others. Recode it."
                )
        return stages

    def refuse_unselected(self, sample: Sample) -> None:
        """Raise if a selected node's column shows that the sample is not selected on it."""
        for node in sorted(self.dag.selected & self.terms.keys()):
            column = self._read(self.terms[node][0])
            if column and _distinct(column.values[sample.usable & ~column.missing]) == 2:
                raise DagovbError(
                    f"The graph says that the sample is selected on {node!r}, but its column holds "
                    "both of two values. Keep only the selected rows, or remove the selected mark."
                )

    def refuse_false_binaries(self, sample: Sample) -> None:
        """Raise if a node that is marked binary has a third value, often a code for "missing"."""
        for node in sorted((self.dag.binary - self.dag.selected) & self.terms.keys()):
            variable = sample.variables.get(self.terms[node][0])
            if variable and not (variable.is_binary or self._made_up):
                numbers = (f"{value:g}" for value in np.unique(variable.values))
                values = map(repr, variable.levels) if variable.levels else numbers
                raise DagovbError(
                    f"The graph marks {node!r} as binary, but its column holds "
                    f"{listing(values, most=4)}. Make any code for a missing value "
                    "blank, or remove the node's kind."
                )

    def refuse_as_background(self, terms: tuple[str, ...]) -> None:
        """Raise if a term of the background is made from a node's column."""
        for term, parsed in self._headers.require(list(terms)).items():
            headers = parsed.header, *parsed.factors
            if nodes := [self._owners[header] for header in headers if header in self._owners]:
                raise DagovbError(
                    f"{term!r} is in the background, and is made from the node {nodes[0]!r}. Take "
                    "the node out of the graph, or the term out of background=."
                )

    def node_of(self, term: str) -> str | None:
        """The node that a term is made from, if any."""
        parsed = self._headers.find(term)
        return self._owners.get(parsed.header) if parsed else None

    def nodes_in(self, terms: Iterable[str]) -> tuple[str, ...] | None:
        """The nodes that these terms hold fixed. None if one is no node, or only part of one."""
        parsed_terms = self._headers.require(list(terms)).values()
        if any(parsed.header not in self._owners for parsed in parsed_terms):
            return None
        nodes = tuple(dict.fromkeys(self._owners[parsed.header] for parsed in parsed_terms))
        return nodes if {self._parsed[t] for t in self.require(nodes)} <= {*parsed_terms} else None

    def require(self, nodes: Iterable[str]) -> list[str]:
        """The terms of these nodes, or one error for all that have none."""
        wanted = list(nodes)
        if missing := [node for node in wanted if node not in self.terms]:
            raise self.lacking(missing)
        return [term for node in wanted for term in self.terms[node]]

    def single(self, node: str, role: str) -> str:
        """The term of the treatment or the outcome."""
        term, *others = self.require([node])
        if others:
            raise DagovbError(
                f"The {role} {node!r} has the columns {listing(map(repr, self.terms[node]))}. "
                "Give it one."
            )
        return term

    def lacking(self, nodes: Iterable[str], need: str = "") -> DagovbError:
        """The error for nodes without a column. `need` is a clause on why they matter."""
        missing = list(nodes)
        free = [name for name in self._headers.names if name not in self._owners]
        hints = "".join(dict.fromkeys(did_you_mean(node, free) for node in missing[:12]))
        spare = f" The unused columns are {listing(map(repr, free))}." if free else ""
        return DagovbError(
            f"The data have no column for the node{'s' if missing[1:] else ''} "
            f"{listing(map(repr, missing))}{need}.{hints or spare} Name the column, as in "
            f"columns={{{missing[0]!r}: ...}}, or mark the node latent if it was not measured."
        )

    def _named_in_graph(self) -> dict[str, tuple[str, ...]]:
        """As in `wage [column=lwage]`. Simulated rows have the node's own name instead."""
        dag = self.dag
        named = {
            v: dag.attributes_of(v).get("column") for v in dag.described if v not in dag.latent
        }
        return {
            node: (term,)
            for node, term in named.items()
            if term and (self._headers.find(term) or node not in self._headers.names)
        }

    def _claim(self, node: str, term: str) -> None:
        for header in (self._parsed[term].header, *self._parsed[term].factors):
            owner = self._owners.setdefault(header, node)
            if header in self._parsed[term].factors and header in self.dag.observed:
                owner = header
            if owner != node:
                raise DagovbError(
                    f"The column {header!r} stands for both {owner!r} and {node!r}. Give each node "
                    "columns of its own, or make them one node."
                )

    def _match(self, node: str) -> None:
        """Take the one column that the node's name means, unless another node has it."""
        try:
            parsed = self._headers.find(node)
        except DagovbError:  # several fit, which matters only if the node is needed
            return
        # Nodes such as age and age^2 may share a column.
        if parsed and (parsed.header not in self._owners or parsed.is_arithmetic):
            self.terms[node], self._parsed[node] = (node,), parsed
            self._owners.setdefault(parsed.header, node)

    @cached_property
    def _labels(self) -> dict[str, int]:
        """How many labels each node's first term has, which is 0 for numbers."""
        return {node: self._count_labels(terms[0]) for node, terms in self.terms.items()}

    def _count_labels(self, term: str) -> int:
        column = self._read(term)
        return len(column.labels or ()) if column else 0

    def _read(self, term: str) -> ColumnValues | None:
        """None for dates, or numbers with a stray cell. Those are an error once they are used."""
        parsed = self._parsed[term]
        if parsed not in self._columns:
            try:
                column = self._headers.column(parsed.header)
                is_end = self._owners[parsed.header] in (self.dag.treatment, self.dag.outcome)
                self._columns[parsed] = (
                    as_labels(column, sort=False, as_typed=True)
                    if parsed.categorical
                    else as_values(column, prefer_numbers=is_end or parsed.is_arithmetic)
                )
            except DagovbError:
                self._columns[parsed] = None
        return self._columns[parsed]

    def _is_binary(self, node: str) -> bool | None:
        """None if its columns can't tell, as when they are constant."""
        most = 0
        for column in filter(None, map(self._read, self.terms[node])):
            size = _distinct(column.values) if column.labels is None else min(len(column.labels), 2)
            most = max(most, size)
        return None if most < 2 or self._made_up else most == 2

    def missing(self, nodes: Iterable[str]) -> Array:
        missing = np.zeros(len(self._headers.data), bool)
        for column in filter(None, (self._read(t) for node in nodes for t in self.terms[node])):
            missing |= column.missing
        return missing

    @cached_property
    def _has_ends(self) -> Array:
        return ~self.missing(self.terms.keys() & {*self.dag.treatments, *self.dag.outcomes})

    def _is_ordered(self, node: str) -> bool:
        kind = self._headers.column(self._parsed[self.terms[node][0]].header).dtype
        return isinstance(kind, pd.CategoricalDtype) and bool(kind.ordered)


def treated_node(dag: DAG, treated: object) -> str | None:
    """For a function in which no node has a role: the treatment, if `treated=` recodes it."""
    if treated is not None and dag.treatment is None:
        raise DagovbError("treated= needs a treatment. Mark one in the graph, or leave it out.")
    return None if treated is None else dag.treatment


def _distinct(values: Array) -> int:
    """How many different numbers there are, counting no further than 3."""
    for part in values[:100], values:  # the first few nearly always have three
        rest, found = part[part == part], 0
        while len(rest) and found < 3:
            rest, found = rest[rest != rest[0]], found + 1
        if found == 3:
            break
    return found


def _stated_terms(dag: DAG, columns: Columns | None) -> dict[str, tuple[str, ...]]:
    if columns is not None and not isinstance(columns, Mapping):
        raise DagovbError(
            "Give columns= as a dict, such as {'wage': 'log(pay)', 'ses': ['a', 'b']}."
        )
    terms = {node: as_names(named) for node, named in (columns or {}).items()}
    for node in dag.known(list(terms)):
        if node in dag.latent:
            raise DagovbError(
                f"{node!r} is latent, yet columns= names a column for it. If that measures it "
                "exactly, remove the latent mark; if not, draw the column as its child."
            )
        if not terms[node]:
            raise DagovbError(f"columns= gives {node!r} no column. Name one, or leave it out.")
    return terms
