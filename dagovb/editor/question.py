"""The question that a graph asks. A graph that is still being drawn may ask none."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.reasoning.mediation import Mediation
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import Effect

if TYPE_CHECKING:
    import pandas as pd

Choice = Effect | Literal["odds"]
"""What the page's menu of effects has."""


def options_for(choice: Choice) -> dict[str, Any]:
    return {"scale": "odds"} if choice == "odds" else {"effect": choice}


def question_in(dag: DAG, choice: Choice) -> tuple[Question | None, str]:
    """The question, or what the graph lacks to ask one."""
    ends = {"treatment": dag.treatment, "outcome": dag.outcome}
    if lacking := [f"one {role}" for role, node in ends.items() if node is None]:
        return None, f"To see the bias, mark {' and '.join(lacking)}."
    try:
        question = Question.of_any(dag, "total" if choice == "odds" else choice)
        question.controls(None)
        if choice == "indirect":
            Mediation.of(question, ())
    except DagovbError as error:
        return None, str(error)
    is_odds = choice == "odds" and question.outcome in dag.binary
    return replace(question, scale="odds") if is_odds else question, ""


def choices_for(dag: DAG, data: pd.DataFrame | None) -> list[Choice]:
    """Those that apply. An outcome is binary if the graph or its column says so."""
    choices: list[Choice] = ["total", "direct"]
    if question_in(dag, "indirect")[0]:
        choices.append("indirect")
    binary = dag.binary
    if data is not None and (outcome := dag.outcome):
        from dagovb.data.matching.node_columns import NodeColumns

        with suppress(DagovbError):  # the panel says what is wrong with the columns
            binary = NodeColumns(
                DAG(nodes={outcome: dag.attributes_of(outcome)}), data
            ).graph.binary
    return [*choices, "odds"] if dag.outcome in binary else choices


def meaning(dag: DAG) -> str:
    """All that an answer can depend on. A move, or a new comment, leaves it as it is."""
    nodes = [(v, sorted((dag.attributes_of(v) | {"pos": ""}).items())) for v in sorted(dag.nodes)]
    edges = [sorted(edge[:3] for edge in kind) for kind in (dag.edges, dag.bidirected)]
    return repr([nodes, edges, *map(sorted, dag.marks.values())])
