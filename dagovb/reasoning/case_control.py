"""Samples that are drawn by their outcome.

Such sampling multiplies the odds of the outcome by one factor among the treated and the untreated
alike. So it leaves the odds ratio alone, provided that selection is independent of the treatment,
given the outcome and the controls (Didelez, Kreiner and Keiding 2010).
"""

from typing import NamedTuple

from dagovb.graph.dag import DAG


class CaseControl(NamedTuple):
    """The outcome affects the `sampled` nodes. Their other causes are the `matched` nodes."""

    sampled: frozenset[str]
    matched: frozenset[str]

    @classmethod
    def of(cls, dag: DAG, outcome: str) -> "CaseControl | None":
        """None unless the outcome is binary, and the other causes of sampling can be controls."""
        graph, later = dag.structure, dag.structure.descendants([outcome]) - {outcome}
        sampled = dag.selected & later
        if not sampled or outcome not in dag.binary - dag.misclassified:
            return None
        between = later & graph.ancestors(sampled)
        causes = {parent for node in between for parent in graph.parents[node]} - between
        # A cause of nothing else, with no cause of its own, is only noise.
        linked = {v for v in causes if graph.parents[v] or graph.children[v].keys() - between}
        matched = linked - {outcome} - dag.selected
        usable = set(dag.observed) - dag.noisy - graph.descendants(dag.treatments)
        return cls(sampled, frozenset(matched)) if matched <= usable else None
