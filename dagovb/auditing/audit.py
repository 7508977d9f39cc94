"""What each coefficient of a regression means.

Each regressor in turn is the treatment, and the rest are its controls. Those on its causal paths
are held fixed, so its coefficient is at best the effect that they leave. Reading every coefficient
as a total effect is the "Table 2 fallacy" (Westreich and Greenland 2013).
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from dagovb.auditing.models import as_model
from dagovb.auditing.regressors import Regressors
from dagovb.bias.prediction import Prediction
from dagovb.errors import DagovbError, did_you_mean
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.node import NUMBERS, Names
from dagovb.reasoning.adjustment import Reason
from dagovb.reasoning.claim import Claim, Direction
from dagovb.reasoning.question import Question, Scale
from dagovb.reasoning.target import on_paths
from dagovb.reasoning.validity import Check
from dagovb.reasoning.vector_rules import signs_only
from dagovb.render.phrases import listing
from dagovb.result import Result, frame

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Coefficient(Result):
    """If it is `valid`, it is the effect of its `node` with the `held` nodes fixed.

    `sign` is that of its bias for that effect, as in `predict_bias`.
    """

    check: Check
    claim: Claim
    regressors: Regressors

    words = "audits:coefficient"
    facts = ("node", "valid", "held", "sign", "withheld", "verdict")

    @property
    def node(self) -> str:
        return self.check.question.treatment

    @property
    def valid(self) -> bool:
        return self.check.valid

    @property
    def held(self) -> frozenset[str]:
        return self.check.question.required

    @cached_property
    def bias(self) -> Prediction:
        return Prediction.of(self.claim)

    @property
    def sign(self) -> Direction:
        return self.bias.sign

    @property
    def withheld(self) -> str | None:
        return self.claim.withheld

    @property
    def verdict(self) -> str:
        if not self.valid:
            return "biased"
        return "effect with nodes held" if self.held else "total effect"


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Result, Mapping[str, Coefficient]):
    """`result[node]` is the verdict on a regressor. `unknown` are the terms that are no nodes."""

    regressors: Regressors
    coefficients: Mapping[str, Coefficient]

    words = "audits:audit"
    facts = ("outcome", "coefficients", "unknown")

    @property
    def outcome(self) -> str:
        return self.regressors.outcome

    @property
    def unknown(self) -> tuple[str, ...]:
        return self.regressors.unknown

    def __getitem__(self, node: str) -> Coefficient:
        if node not in self.coefficients:
            raise _NoSuchRegressor(f"{node!r} is no regressor.{did_you_mean(node, list(self))}")
        return self.coefficients[node]

    def __iter__(self) -> Iterator[str]:
        return iter(self.coefficients)

    def __len__(self) -> int:
        return len(self.coefficients)

    def to_frame(self) -> pd.DataFrame:
        rows = ((c.node, c.verdict, c.valid, tuple(sorted(c.held)), c.sign) for c in self.values())
        return frame(rows, ["node", "verdict", "valid", "held", "sign"])


class _NoSuchRegressor(DagovbError, KeyError):
    __str__ = DagovbError.__str__


def audit(dag: DAG, model: object, *, columns: Mapping[str, Names] | None = None) -> Audit:
    """For each coefficient: is it a total effect, an effect with some nodes held, or biased?

    `model` is a formula, which is taken for least squares, or a fitted model from statsmodels,
    pyfixest, linearmodels or lifelines. `columns` maps a node to its name or names in the model.

    A direction is given only for least squares. A random effect, a ratio or a term such as
    `I(z > 0)` holds its node fixed only in part, so a coefficient must be valid both with and
    without that node.

    >>> dag = dv.parse("u [latent]  u -> {age wage} [+]  age -> {educ wage} [+]  educ -> wage")
    >>> found = dv.audit(dag, "np.log(wage) ~ educ + age")
    >>> found["educ"].valid, found["age"].held, found["age"].sign
    (True, frozenset({'educ'}), '+')
    """
    regressors = Regressors(as_dag(dag), as_model(model), columns)
    graph = _as_fitted(regressors)
    nodes = [node for node in regressors.held if node not in dag.selected]
    return Audit(regressors, {node: _judged(node, nodes, graph, regressors) for node in nodes})


def _as_fitted(regressors: Regressors) -> DAG:
    """With the model's outcome, the kinds of its columns, and no signs at its vectors."""
    dag = regressors.dag.replace(
        treatment=(),
        outcome=regressors.outcome,
        adjusted=(),
        latent=regressors.dag.latent - regressors.absorbed,
    )
    binary = regressors.binary - dag.binary
    dag = dag.with_nodes({node: {"kind": "binary", **dict.fromkeys(NUMBERS)} for node in binary})
    return signs_only(dag, regressors.vectors)


def _judged(node: str, nodes: list[str], dag: DAG, regressors: Regressors) -> Coefficient:
    others = tuple(other for other in nodes if other != node)
    held = on_paths(dag.structure, node, regressors.outcome).intersection(others)
    asked = Question.of(dag.replace(treatment=node), held=held)
    # Sampling by the outcome spares only an odds ratio.
    scale: Scale | None = None if regressors.model.is_logistic else "difference"
    check = Check.of(Question(asked.dag, asked.target, regressors.vectors, scale=scale), others)
    if check.valid and regressors.partly:  # that lies between no control and a full one
        check = Check.of(check.question, (*others, *regressors.partly))
    claim = Claim.of(check.question, others, "ols", valid=check.valid)
    if check.question.is_odds and check.valid:
        claim = Claim.of(check.question, others, valid=True)
    elif regressors.model.kind and check.valid:  # the reasons to doubt least squares do not apply
        selected = claim.reason if check.question.selected_differ else None
        claim = Claim.of_valid(claim.question, others, selected)
    elif not check.valid and (reason := _why_no_direction(node, regressors)):
        claim = claim.withdrawn(reason)
    return Coefficient(check, claim, regressors)


def _why_no_direction(node: str, regressors: Regressors) -> Reason | None:
    if regressors.model.kind:
        return Reason("not least squares", "The rule of signs holds only for least squares.")
    if effects := listing(regressors.unknown_effects):
        return Reason(
            "fixed effects",
            f"The fixed effects of {effects} close any path through a node that is constant within "
            f"them, which could remove the bias. Name each such node, as in columns={{'node': "
            f"{regressors.unknown_effects[0]!r}}}.",
        )
    if partly := listing(regressors.partly):
        return Reason("partly held", f"The model holds {partly} fixed only in part.")
    if node in regressors.moderated:
        return Reason("product", f"With {node} in a product, its coefficient is no average slope.")
    for end in node, regressors.outcome:
        if end in regressors.absorbed or not regressors.rises_with(end):
            return Reason("unordered", f"The model has no one column that rises with {end}.")
    return None
