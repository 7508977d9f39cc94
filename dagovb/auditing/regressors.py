"""Which nodes a model's terms stand for, and what the terms leave of the nodes' signs."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from dagovb.auditing.formulas import Factor, Term
from dagovb.auditing.models import Model
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names, as_names, loosely
from dagovb.render.phrases import listing


class Regressors:
    """`terms` has each node's own terms. `unknown` are those that hold no node fixed.

    A node that is only in products or ratios with others is not held fixed by them, unless all are
    labels. The nodes of any product are `moderated`.
    """

    def __init__(self, dag: DAG, model: Model, columns: Mapping[str, Names] | None) -> None:
        self.dag, self.model, formula = dag, model, model.formula
        self._nodes = _by_name(dag, columns)
        self.outcome = self._outcome(formula.outcome)
        self.terms: dict[str, list[Factor]] = defaultdict(list)
        self.absorbed: set[str] = set()
        mixed: list[Term] = []
        for term in (*formula.terms, *formula.absorbed):
            nodes = self._nodes_of(term)
            is_absorbed = term in formula.absorbed
            are_labels = is_absorbed or all(factor.shape == "labels" for factor in term)
            for node in filter(None, nodes if len(nodes) == 1 or are_labels else ()):
                if is_absorbed:
                    self.absorbed.add(node)
                else:
                    self.terms[node] += (f for f in term if node in self._nodes_of((f,)))
            if len(nodes) != 1 or None in nodes:
                mixed.append(term)
        self.terms = dict(self.terms)
        self.unknown = tuple(_text(t) for t in mixed if not self._nodes_of(t) <= {*self.held})
        products = (t for t in mixed if t not in formula.absorbed and len(self._nodes_of(t)) > 1)
        self.moderated = {node for term in products for node in self._nodes_of(term)}
        self._refuse_unfit()

    @cached_property
    def held(self) -> tuple[str, ...]:
        return (*self.terms, *sorted(self.absorbed - self.terms.keys()))

    @property
    def coarse(self) -> list[str]:
        """The nodes that are only cut into classes."""
        return [
            node
            for node, factors in self.terms.items()
            if node not in self.dag.binary
            and all(re.search(r"[<>]|==|cut\(", f.text) for f in factors)
        ]

    @cached_property
    def pooled(self) -> tuple[str, ...]:
        """The groups that have random effects, and so are held fixed only in part."""
        nodes = {node for term in self.model.formula.random for node in self._nodes_of(term)}
        return tuple(sorted(filter(None, nodes - {*self.held, self.outcome})))

    @cached_property
    def vectors(self) -> frozenset[str]:
        """The nodes that have several columns, or one that need not rise with the node."""
        uneven = (node for node in self.terms if not self._is_one_column(node))
        return frozenset(self.absorbed.union(uneven) - self.dag.binary)

    @cached_property
    def binary(self) -> set[str]:
        """The nodes that are labels, or whose column the model shows to have two values."""
        ends = {**self.terms, self.outcome: [self.model.formula.outcome]}
        return self.absorbed | {
            node
            for node, factors in ends.items()
            if any(
                f.shape == "labels" or (f.shape == "plain" and f.text in self.model.binary)
                for f in factors
            )
        }

    def rises_with(self, node: str) -> bool:
        """Whether it has one coefficient, on a column that rises with it."""
        factors = [self.model.formula.outcome] if node == self.outcome else self.terms[node]
        return len(factors) == 1 and factors[0].shape in ("plain", "increasing")

    def _is_one_column(self, node: str) -> bool:
        """Two labels count, since swapping a control's labels changes no other coefficient."""
        factor, *others = self.terms[node]
        has_two = self.model.is_fitted and factor.shape == "labels" and not others
        return self.rises_with(node) or (has_two and factor.text not in self.model.split)

    def _nodes_of(self, term: Term) -> set[str | None]:
        """None stands for a column that is no node."""
        found: set[str | None] = set()
        for factor in term:
            whole = self._node(factor.text)
            found |= {whole} if whole or not factor.names else set(map(self._node, factor.names))
        return found

    def _node(self, name: str) -> str | None:
        return self._nodes.get(name) or self._nodes.get(loosely(name))

    def _outcome(self, factor: Factor) -> str:
        nodes = self._nodes_of((factor,)) - {None}
        if len(nodes) > 1 and factor.text.startswith("Surv(") and self.dag.outcome in nodes:
            nodes = {self.dag.outcome}
        if len(nodes) != 1:
            hint = "".join(did_you_mean(name, self.dag.nodes) for name in factor.names if not nodes)
            raise DagovbError(
                f"The model's outcome, {factor.text}, is not one node of the graph.{hint} Say "
                f"which it is, as in columns={{{self.dag.outcome or 'node'!r}: {factor.text!r}}}."
            )
        return str(nodes.pop())

    def _refuse_unfit(self) -> None:
        if self.outcome in self.held:
            raise DagovbError(
                f"{self.outcome!r} is on both sides of the model. Draw an earlier value of it as a "
                "node of its own."
            )
        if latent := self.dag.latent.intersection(self.held):
            raise DagovbError(
                f"{min(latent)!r} is marked latent, yet it is in the model. If the column measures "
                "it exactly, remove the mark; if not, draw the column as its child."
            )
        if not self.terms:
            raise DagovbError(
                f"No regressor is a node of the graph: {listing(self.unknown) or 'there is none'}. "
                "Say which columns stand for which node, as in columns={'node': 'column'}."
            )


def _by_name(dag: DAG, columns: Mapping[str, Names] | None) -> dict[str, str]:
    """A name that the user gave comes first, then an exact one, and then one in another case."""
    if not isinstance(columns, Mapping | None):
        raise DagovbError("Give columns= as a dict, such as {'wage': 'pay', 'ses': ['a', 'b']}.")
    spellings = defaultdict(list)
    for node in dag.nodes:
        spellings[loosely(node)].append(node)
    names = {name: nodes[0] for name, nodes in spellings.items() if len(nodes) == 1}
    names |= {node: node for node in dag.nodes}
    names |= {dag.attributes_of(v).get("column", v): v for v in dag.described}
    stated = columns or {}
    return names | {
        name: node for node in dag.known(list(stated)) for name in as_names(stated[node])
    }


def _text(term: Term) -> str:
    return ":".join(factor.text for factor in term)
