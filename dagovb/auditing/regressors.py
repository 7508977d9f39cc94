"""Which nodes a model's terms stand for, and what the terms leave of the nodes' signs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from dagovb.auditing.formulas import Factor, Term
from dagovb.auditing.models import Model
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names, as_names, loosely
from dagovb.render.phrases import listing


class Regressors:
    """`terms` has each node's own terms. `unknown` are those that stand for no whole node.

    A term that only cuts a node into classes, or mixes it with another, holds it `partly` fixed.
    So does a random effect. The nodes of any product or mixture are `moderated`.
    """

    def __init__(self, dag: DAG, model: Model, columns: Mapping[str, Names] | None) -> None:
        self.dag, self.model, formula = dag, model, model.formula
        self._nodes = _by_name(dag, columns)
        self.outcome = self._outcome(formula.outcome)
        self.terms: dict[str, list[Factor]] = {}
        for term in formula.terms:
            are_labels = all(factor.shape == "labels" for factor in term)
            if not are_labels and len(self._nodes_of(term)) != 1:
                continue
            for factor in term:
                if node := self._whole_node(factor):
                    self.terms.setdefault(node, []).append(factor)
        self.absorbed = self._in(formula.absorbed)
        self.held = (*self.terms, *sorted(self.absorbed - self.terms.keys()))
        every = (*formula.terms, *formula.absorbed)
        self.unknown = tuple(_text(t) for t in every if not self._nodes_of(t) <= {*self.held})
        self.unknown_effects = [
            text for text in map(_text, formula.absorbed) if text in self.unknown
        ]
        self.partly = tuple(
            sorted(self._in([*every, *formula.random]) - {*self.held, self.outcome})
        )
        self.moderated = self._in(term for term in formula.terms if len(self._nodes_of(term)) > 1)
        self._refuse_unfit()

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

    def _whole_node(self, factor: Factor) -> str | None:
        """The one node whose every value the factor tells apart, or a smooth curve in it."""
        node, *others = self._nodes_of((factor,)) or [None]
        is_whole = factor.shape != "other" or self._named(factor.text) or node in self.dag.binary
        return node if is_whole and not others else None

    def _in(self, terms: Iterable[Term]) -> set[str]:
        return {node for term in terms for node in self._nodes_of(term) if node}

    def _nodes_of(self, term: Term) -> set[str | None]:
        """None stands for a column that is no node."""
        names = (v for f in term for v in ([f.text] if self._named(f.text) else f.names))
        found = [self._named(name) for name in names]
        nodes: set[str | None] = {node for named in found for node in named}
        return nodes if all(found) else nodes | {None}

    def _named(self, name: str) -> list[str]:
        return self._nodes.get(name) or self._nodes.get(loosely(name), [])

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
        if self.outcome in self._in([*self.model.formula.terms, *self.model.formula.absorbed]):
            raise DagovbError(
                f"{self.outcome!r} is on both sides of the model. Draw an earlier value of it as a "
                "node of its own."
            )
        if latent := self.dag.latent.intersection(self.terms):
            raise DagovbError(
                f"{min(latent)!r} is marked latent, yet it is in the model. If the column measures "
                "it exactly, remove the mark; if not, draw the column as its child."
            )
        if not self.model.formula.has_intercept:
            raise DagovbError(
                "The model has no intercept, so its line is forced through 0 and no slope is an "
                "effect. Add one. In statsmodels, that is sm.add_constant."
            )
        if not self.terms:
            raise DagovbError(
                f"No regressor is a node of the graph: {listing(self.unknown) or 'there is none'}. "
                "Say which columns stand for which node, as in columns={'node': 'column'}."
            )


def _by_name(dag: DAG, columns: Mapping[str, Names] | None) -> dict[str, list[str]]:
    """A name that the user gave comes first, then an exact one, and then one in another case.

    One set of fixed effects can stand for several nodes.
    """
    if not isinstance(columns, Mapping | None):
        raise DagovbError("Give columns= as a dict, such as {'wage': 'pay', 'ses': ['a', 'b']}.")
    spellings, stated = defaultdict(list), defaultdict(list)
    for node in dag.nodes:
        spellings[loosely(node)].append(node)
    for node in dag.known(list(columns or ())):
        for name in as_names((columns or {})[node]):
            stated[name].append(node)
    names = {name: nodes for name, nodes in spellings.items() if len(nodes) == 1}
    names |= {node: [node] for node in dag.nodes}
    return names | {dag.attributes_of(v).get("column", v): [v] for v in dag.described} | stated


def _text(term: Term) -> str:
    return ":".join(factor.text for factor in term)
