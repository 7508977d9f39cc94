"""Which way will the estimate move if a control is added?"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from dagovb.bias.step import Step
from dagovb.bias.verdict import with_numbers
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.model.linear import LinearModel
from dagovb.reasoning.claim import Claim, Direction
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import is_valid
from dagovb.result import Result, frame

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Change(Result):
    """The sign of (estimate with `add`) − (estimate without), which is −Σ π γ.

    For each added node, π is the treatment's coefficient when that node is regressed on the
    treatment and the old controls, and γ is the node's coefficient in the long regression. With
    several binary variables "no change" can be unsafe, and is then `withheld`. So is any direction
    for an odds ratio.

    `closer` is True if the bias shrinks in size or stays as it is, in every model. It is False if
    the bias grows, and None if neither is proved.
    """

    question: Question
    add: tuple[str, ...]
    controls: tuple[str, ...]
    sign: Direction
    pi: dict[str, Direction]
    gamma: dict[str, Direction]
    valid_before: bool
    valid_after: bool
    withheld: bool
    closer: bool | None
    models: tuple[LinearModel, LinearModel] | None = field(compare=False)

    words = "direction:change"
    facts = (
        "sign", "closer", "add", "controls", "pi", "gamma", "valid_before", "valid_after",
        "withheld",
    )  # fmt: skip

    @cached_property
    def witnesses(self) -> tuple[DAG, ...]:
        """For "ambiguous": two numeric DAGs in which the estimate rises, and then falls."""
        return tuple(with_numbers(self.question, model) for model in self.models or ())

    @property
    def valid_is_unbiased(self) -> bool:
        """Whether a valid set gives the effect here. Binary variables can prevent that."""
        sets = (self.controls, self.valid_before), (self.controls + self.add, self.valid_after)
        return not any(Claim.of(self.question, z, valid=True).reason for z, valid in sets if valid)

    def to_frame(self) -> pd.DataFrame:
        rows = [(node, self.pi[node], self.gamma[node]) for node in self.pi]
        return frame(rows, ["added", "pi", "gamma"])


def predict_change(dag: DAG, add: Names, controls: Names | None = None) -> Change:
    """Which way the treatment's coefficient moves when `add` joins the controls.

    A latent node may be added, to ask what measuring it would do.

    >>> dag = dv.parse("ability [latent]  ability -> {school wage iq} [+]  school -> wage [+]",
    ...                treatment="school", outcome="wage")
    >>> change = dv.predict_change(dag, "iq")
    >>> change.sign, change.pi, change.gamma, change.closer
    ('-', {'iq': '+'}, {'iq': '+'}, True)
    """
    question = Question.of(dag)
    old = question.controls(controls)
    added = question.controls(() if add is None else add, allow_latent=True)
    if not added:
        raise DagovbError("Nothing to add. Name at least one node in add=.")
    step = Step(question, old, old + added)
    verdict, is_withheld = step.verdict, step.is_withheld or question.is_odds
    return Change(
        question,
        added,
        old,
        "undecided" if is_withheld else verdict.sign,
        {node: step.pi(node).sign for node in added},
        {node: step.gamma(node).sign for node in added},
        is_valid(question, old),
        is_valid(question, old + added),
        is_withheld,
        None if question.is_odds else step.closer,
        None if question.is_odds else verdict.models,
    )
