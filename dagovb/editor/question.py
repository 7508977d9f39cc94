"""The question that a graph asks. A graph that is still being drawn may ask none."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dagovb.analysis import question_for
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.reasoning.mediation import Mediation
from dagovb.reasoning.question import Question

if TYPE_CHECKING:
    import pandas as pd

Choice = str
"""An entry in the page's menu: a kind of effect, "odds", and perhaps a treatment, "odds x2"."""

_KINDS = {
    "total": "Total effect",
    "direct": "Direct effect",
    "indirect": "Indirect effect",
    "odds": "Odds ratio",
}


def options_for(dag: DAG, choice: Choice) -> dict[str, Any]:
    """Those of `analyze`. One treatment is asked about at a time, with any others held fixed."""
    kind, treatment = _parts(dag, choice)
    held = [node for node in dag.treatments if node != treatment]
    return {"held": held} | ({"scale": "odds"} if kind == "odds" else {"effect": kind})


def question_in(dag: DAG, choice: Choice) -> tuple[Question | None, str]:
    """The question, or what the graph lacks to ask one."""
    ends = {"a treatment": dag.treatments, "one outcome": dag.outcome}
    if lacking := [role for role, marked in ends.items() if not marked]:
        return None, f"To see the bias, mark {' and '.join(lacking)}."
    options = options_for(dag, choice)
    if dag.outcome not in dag.binary:  # though its column may be
        options.pop("scale", None)
    try:
        question = question_for(dag, **options)
        question.controls(None)
        if question.target.through:
            Mediation.of(question, ())
    except DagovbError as error:
        return None, str(error)
    return question, ""


def studied(dag: DAG, choice: Choice, data: pd.DataFrame | None) -> Question | None:
    """The question as the data leave it, if there are any that suit the graph."""
    if data is not None:
        from dagovb.data.study import Study

        with suppress(DagovbError):  # the panel says what is wrong with the columns
            return Study.of(dag, data, **options_for(dag, choice)).question
    return None


def binary_in(dag: DAG, data: pd.DataFrame | None) -> frozenset[str]:
    """The binary nodes. Of a treatment or an outcome, its column has the last word."""
    if data is not None:
        from dagovb.data.matching.node_columns import NodeColumns

        ends = {node: dag.attributes_of(node) for node in (*dag.treatments, *dag.outcomes)}
        with suppress(DagovbError):  # as above
            columns = NodeColumns(DAG(nodes=ends), data)
            return dag.binary.difference(columns.terms) | columns.graph.binary
    return dag.binary


def menu(dag: DAG, choice: Choice, *, has_odds: bool) -> list[dict[str, Any]]:
    """The entries of the menu. One of them has `choice` for its value, even if it is disabled."""
    is_joint = len(dag.treatments) > 1
    unfit = {
        "direct": is_joint,
        "indirect": not question_in(dag, "indirect")[0],
        "odds": not has_odds,
    }
    entries = {
        (kind, node): {
            "value": f"{kind} {node}" if is_joint else kind,
            "text": f"{text.replace('Total e', 'E')} of {node}" if is_joint else text,
            "disabled": unfit.get(kind, False),
        }
        for kind, text in _KINDS.items()
        for node in dag.treatments or [""]
    }
    chosen = entries[_parts(dag, choice)]
    chosen["value"] = choice
    return [one for one in entries.values() if one is chosen or not (is_joint and one["disabled"])]


def meaning(dag: DAG) -> str:
    """All that an answer can depend on. A move, or a new comment, leaves it as it is."""
    nodes = [(v, sorted((dag.attributes_of(v) | {"pos": ""}).items())) for v in sorted(dag.nodes)]
    edges = [sorted(edge[:3] for edge in kind) for kind in (dag.edges, dag.bidirected)]
    return repr([nodes, edges, *map(sorted, dag.marks.values())])


def _parts(dag: DAG, choice: Choice) -> tuple[str, str]:
    """The kind of effect, and its treatment, which is the first unless the choice names another."""
    kind, _, named = choice.partition(" ")
    return kind, named if named in dag.treatments else min(dag.treatments, default="")
