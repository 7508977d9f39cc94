"""Data that also have rows for those who were not selected.

If nodes that are recorded for everyone explain who stays, then weighting those who stay by the
inverse of that chance restores the population (Hernán and Robins 2020, chapter 12). Standard errors
take the weights as known, which as a rule makes them a little too large.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dagovb import limits
from dagovb.data.matching.node_columns import NodeColumns
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample, SampleOptions, common_sample
from dagovb.data.weighting.arm_means import orthonormal, propensity
from dagovb.data.weighting.logistic import expit, logistic
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.reasoning.question import Question
from dagovb.reasoning.selection import explains_selection
from dagovb.render.phrases import count, listing


@dataclass(frozen=True, eq=False)
class Dropout:
    """The rows that `stay` are those in which the `selected` nodes are 1.

    If the `recorded` nodes explain that, `everyone` has those nodes in all rows, and the rows that
    stay have `weights`.
    """

    selected: frozenset[str]
    stay: Array
    recorded: frozenset[str] = frozenset()
    everyone: Sample | None = None
    weights: Array | None = None

    @classmethod
    def of(
        cls,
        nodes: NodeColumns,
        question: Question,
        data: pd.DataFrame,
        named: Iterable[str],
        background: Iterable[str],
        options: SampleOptions,
    ) -> "Dropout | None":
        """None if the data are all selected. The estimate needs the `named` nodes."""
        if not (stages := nodes.selection()):
            return None
        stay = np.all(list(stages.values()), axis=0)
        recorded = _explaining(nodes, question, stages.keys(), stay, set(named))
        if recorded is None:
            return cls(frozenset(stages), stay)
        if options.kind_of_error() == "classical":
            raise DagovbError("Weights for dropout need robust standard errors. Leave out se=.")
        terms = [*nodes.require(sorted(recorded)), *background]
        selections = nodes.require(stages)
        everyone = common_sample(
            data, None, None, [*terms, *selections], SampleOptions(weights=options.weights)
        )
        columns, is_in = _columns(everyone, terms), np.ones(everyone.n, bool)
        own = everyone.row_weights
        weights = np.ones(everyone.n) if own is None else own.copy()
        for node, stage in stages.items():
            stays = stage[everyone.usable]
            weights[is_in] /= _chances(
                node, columns[:, is_in], stays[is_in], None if own is None else own[is_in]
            )
            is_in &= stays
        return cls(frozenset(stages), stay & everyone.usable, recorded, everyone, weights[is_in])

    @property
    def column(self) -> str:
        return f"the inverse chance of {listing(self.selected)}"

    def rows_of(self, data: pd.DataFrame) -> pd.DataFrame:
        kept = data[self.stay]
        return kept if self.weights is None else kept.assign(**{self.column: self.weights})

    def population(self, dag: DAG) -> DAG:
        """The graph of the weighted rows. What the weights leave out counts as not measured."""
        if self.weights is None:
            return dag
        selected = dag.selected - self.selected
        latent = set(dag.nodes) - self.recorded - {dag.outcome} - selected
        return dag.replace(selected=selected, latent=latent, adjusted=dag.adjusted - latent)

    def treatment_index(self, sample: Sample, treatment: str, controls: list[str]) -> Array | None:
        """For the rows of the sample, the log-odds of treatment from a model of all rows."""
        if (everyone := self.everyone) is None:
            return None
        values, in_sample = everyone[treatment].values, np.flatnonzero(self.stay[everyone.usable])
        rows = in_sample[sample.usable]
        treated = values == values[rows[sample[treatment].values.argmax()]]
        index, _ = propensity(_columns(everyone, controls), treated, everyone.row_weights)
        return np.asarray(index[rows])


def _explaining(
    nodes: NodeColumns, question: Question, selected: Set[str], stay: Array, named: set[str]
) -> frozenset[str] | None:
    """The recorded nodes that cost no rows, with the causes among the rest. Or else those alone."""
    dag, x, y = question.dag, question.treatment, question.outcome
    gaps = {node: nodes.missing([node]) for node in nodes.terms.keys() - dag.selected - {y}}
    recorded = {node for node, is_missing in gaps.items() if is_missing[~stay].mean() < 0.5}
    needed = {x, *named} - dag.selected
    causes = needed | (recorded & dag.structure.ancestors([x, y, *selected]))
    complete = {node for node in recorded if not gaps[node].any()}
    options = (causes | complete, causes) if needed <= recorded else ()
    return next((frozenset(v) for v in options if explains_selection(question, v, selected)), None)


def _columns(sample: Sample, terms: list[str]) -> Array:
    width = sum(sample[term].width for term in terms)
    limits.refuse_above(limits.WEIGHTING_COLUMNS, width, "columns to weight for dropout on")
    limits.refuse_above(limits.CELLS_IN_MEMORY, width * sample.n, "cells to weight for dropout on")
    return orthonormal(np.vstack([np.empty((0, sample.n)), *(sample[t].expanded() for t in terms)]))


def _chances(node: str, columns: Array, stays: Array, weights: Array | None) -> Array:
    fit = logistic(columns, stays, weights)
    chances = expit(fit.coefficients @ columns)
    hopeless = int(np.count_nonzero(chances < 1 / len(chances)))
    if not fit.converged or (hopeless and fit.separated) or hopeless > 0.01 * len(chances):
        raise DagovbError(
            f"In {count(hopeless, 'row')}, the recorded nodes all but rule out that {node} is 1, "
            "so "
            "nobody who stays can stand in for them. Leave out that group, and report the effect "
            "for the rest."
        )
    return chances
