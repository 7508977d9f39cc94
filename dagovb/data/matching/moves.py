"""What a DAG says about each move of an estimate, beside the move that the data show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import pandas as pd

from dagovb.bias.step import Step
from dagovb.data.matching.node_columns import Columns, NodeColumns
from dagovb.data.ols.regression import Regression, scores_of
from dagovb.data.sample.common_sample import SampleResult
from dagovb.data.sample.inference import Derived, critical_t
from dagovb.data.sample.lookup import Headers
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.dag import DAG, as_dag
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import Target
from dagovb.reasoning.vector_rules import behind_change


@dataclass(frozen=True)
class Move:
    """The estimate after a step, minus the estimate before it.

    `predicted` is the sign from `predict_change`. It is None if some term is `unmatched`, which
    means that it is not one whole measured node, or if the sign would depend on an `unordered`
    node. `contradicts` says whether the change differs from the prediction at the 5% level.
    `valid` says whether the controls after the step are valid, and is None if the DAG can't tell.
    `approximate` says that binary variables can make least squares miss the effect even so.
    """

    step: str
    change: float
    se: float
    observed: str
    predicted: str | None
    contradicts: bool
    valid: bool | None
    approximate: bool
    unmatched: tuple[str, ...]
    unordered: tuple[str, ...]


class MovesResult(SampleResult):
    """Base of the results that take `dag=`. Without one, both members are empty."""

    treatment: str
    outcome: str
    moves: tuple[Move, ...]
    bad_controls: frozenset[str]
    """The terms that the treatment affects."""


def dag_moves(
    dag: DAG | None, columns: Columns | None, data: pd.DataFrame, fits: Mapping[str, Regression]
) -> tuple[tuple[Move, ...], frozenset[str]]:
    """The move from each of some nested regressions to the next, and their bad controls."""
    if dag is None:
        if columns is not None:
            raise DagovbError("columns= maps the nodes of a DAG. Give dag= too, or leave it out.")
        return (), frozenset()
    last = [*fits.values()][-1]
    dag = _asked_of(as_dag(dag), columns, data, last)
    nodes = NodeColumns(dag, data, columns)
    nodes.refuse_unselected(last.sample)
    affected = Question.of(dag).bad_controls | {dag.outcome}
    # Only terms such as age^2 change what stands for a node, so most steps share one matching.
    owners = {term: nodes.node_of(term) for term in _terms(last)}
    special = {node for term, node in owners.items() if node and nodes.terms[node] != (term,)}

    @cache
    def matching(*terms: str) -> _Matching:
        return _Matching(NodeColumns(dag, data, columns, _measures(nodes, data, terms)), owners)

    moves = []
    estimates = (
        Derived(fit.sample, fit.estimate, scores, fit.df_resid, fit.has_error)
        for fit, scores in zip(fits.values(), scores_of(fits.values()), strict=True)
    )
    for ((_, before), old), ((step, after), new) in pairwise(
        zip(fits.items(), estimates, strict=True)
    ):
        terms = (term for term in _terms(after) if owners[term] in special)
        moves.append(_move(step, matching(*terms), before, after, (new - old).se))
    return tuple(moves), frozenset(t for t in _terms(last)[2:] if owners[t] in affected)


class _Matching:
    """The nodes that each regression holds fixed. `owners` has the node of each term, if any."""

    def __init__(self, nodes: NodeColumns, owners: Mapping[str, str | None]) -> None:
        self.nodes, self._owners = nodes, owners
        self.question = nodes.question(Target.of(nodes.dag))
        self._is_whole = cache(lambda terms: nodes.nodes_in(terms) is not None)

    def held(self, fitted: Regression) -> tuple[tuple[str, ...] | None, list[str]]:
        """Its controls' nodes; or else the terms that are no node, or not one whole node once."""
        by_node: dict[str | None, tuple[str, ...]] = {}
        for term in _terms(fitted):
            by_node[self._owners[term]] = (*by_node.get(self._owners[term], ()), term)
        ends = self.question.treatment, self.question.outcome
        unmatched = [
            term
            for node, named in by_node.items()
            if not self._is_whole(named) or (node in ends and len(named) > 1)
            for term in named
        ]
        return None if unmatched else tuple(v for v in by_node if v and v not in ends), unmatched


def _terms(fitted: Regression) -> list[str]:
    """The outcome, the treatment, and then the controls."""
    return [variable.name for variable in (fitted.outcome, *fitted.regressors)]


def _measures(nodes: NodeColumns, data: pd.DataFrame, terms: Iterable[str]) -> list[str]:
    """The terms that stand for nodes here. A power alone does not, so its node's own is added."""
    parsed_terms = Headers(data).require(list(terms))
    plain = {parsed.header for parsed in parsed_terms.values() if parsed.power == 1}
    alone = (
        nodes.node_of(term) for term, parsed in parsed_terms.items() if parsed.header not in plain
    )
    return [*parsed_terms, *nodes.require(filter(None, alone))]


def _asked_of(dag: DAG, columns: Columns | None, data: pd.DataFrame, fitted: Regression) -> DAG:
    """The DAG with this regression's question. A node that the regression names is measured."""
    terms = _terms(fitted)
    dag = dag.replace(latent=dag.latent - set(terms))
    nodes, ends = NodeColumns(dag, data, columns), {}
    for role, term in zip(("outcome", "treatment"), terms, strict=False):
        ends[role] = nodes.node_of(term)
        if ends[role] is None:
            node = getattr(dag, role) or "node"
            raise DagovbError(
                f"The {role} {term!r} is not a measured node of the DAG."
                f"{did_you_mean(term, dag.observed)} Say which it is, as in "
                f"columns={{{node!r}: {term!r}}}."
            )
    return dag.replace(**ends)


def _move(step: str, matching: _Matching, before: Regression, after: Regression, se: float) -> Move:
    (held, unmatched_before), (holding, unmatched) = matching.held(before), matching.held(after)
    predicted: str | None = None
    unordered = []
    if held is not None and holding is not None:
        unordered = sorted(behind_change(matching.question, set(holding) - set(held), held))
        if not unordered:
            predicted = Step(matching.question, held, holding).sign

    change = after.estimate - before.estimate
    observed = after.sign_of(change)
    is_clear = observed != "0" and abs(change) > critical_t(after.error.df, 0.025) * se
    claim = None if holding is None else Claim.of(matching.question, holding, "ols")
    return Move(
        step=step,
        change=change,
        se=se,
        observed=observed,
        predicted=predicted,
        contradicts=is_clear and predicted in ("+", "-", "0") and predicted != observed,
        valid=claim.valid if claim else None,
        approximate=bool(claim and claim.valid and claim.reason),
        unmatched=tuple(unmatched or unmatched_before),
        unordered=tuple(unordered),
    )
