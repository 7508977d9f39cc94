"""Data that also have rows for those who were not selected.

If nodes that are recorded for everyone explain who stays, then weighting those who stay by the
inverse of that chance restores the population (Hernán and Robins 2020, chapter 12). Standard errors
take the weights as known, which as a rule makes them a little too large.
"""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dagovb import limits
from dagovb.data.checks.flexible_terms import interactions, shapes
from dagovb.data.matching.node_columns import NodeColumns
from dagovb.data.ols.joint_test import CLEAR_P
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample, SampleOptions, common_sample
from dagovb.data.weighting.arm_means import orthonormal, propensity
from dagovb.data.weighting.logistic import expit, logistic
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.reasoning.selection import explains_selection
from dagovb.render.phrases import count, listing

_NOTHING_NEW = 1e-9


@dataclass(frozen=True, eq=False)
class Dropout:
    """The rows that `stay` are those in which the `selected` nodes are 1.

    If the `recorded` nodes explain that, `everyone` has the rows that are complete in those nodes,
    and the rows that stay have `weights`. The model of who stays `is_curved` if the rows reject
    one with straight lines. The weights do not restore a measured node that bears on selection
    and is not recorded for everyone. Those, and the selected nodes, are `unrestored`.
    """

    selected: frozenset[str]
    stay: Array
    recorded: frozenset[str] = frozenset()
    everyone: Sample | None = None
    weights: Array | None = None
    is_curved: bool = False
    unrestored: frozenset[str] = frozenset()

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
        own = _standing_in(everyone, stages, data, options)
        straight = _columns(everyone, terms)
        curves = _curves(everyone, terms, nodes.require([question.treatment])[0])
        weights, is_in, is_curved = own.copy(), np.ones(everyone.n, bool), False
        for node, stage in stages.items():
            stays = stage[everyone.usable]
            model = _Staying(node, straight[:, is_in], stays[is_in], own[is_in])
            if model.lacks(curves[:, is_in]):
                columns = orthonormal(np.vstack([model.columns, curves[:, is_in]]))
                model, is_curved = replace(model, columns=columns), True
            weights[is_in] /= model.chances
            is_in &= stays
        stay &= everyone.usable
        selected = frozenset(stages)
        unrestored = _unrestored(question.dag, selected, recorded)
        return cls(selected, stay, recorded, everyone, weights[is_in], is_curved, unrestored)

    @property
    def column(self) -> str:
        return f"the inverse chance of {listing(self.selected)}"

    def rows_of(self, data: pd.DataFrame) -> pd.DataFrame:
        kept = data[self.stay]
        return kept if self.weights is None else kept.assign(**{self.column: self.weights})

    def population(self, dag: DAG) -> DAG:
        """The graph of the weighted rows, in which the `unrestored` nodes count as latent."""
        if self.weights is None:
            return dag
        selected, latent = dag.selected - self.selected, dag.latent | self.unrestored
        return dag.replace(selected=selected, latent=latent, adjusted=dag.adjusted - latent)

    def treatment_index(self, sample: Sample, treatment: str, controls: list[str]) -> Array | None:
        """For the rows of the sample, the log-odds of treatment from a model of all rows."""
        if (everyone := self.everyone) is None or not everyone.variables.keys() >= set(controls):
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


def _unrestored(dag: DAG, undone: frozenset[str], recorded: frozenset[str]) -> frozenset[str]:
    given = recorded | (dag.selected - undone)
    related = reach(dag.structure, undone, given).nodes.intersection(dag.observed)
    return (undone | related) - given - {dag.outcome}


def _columns(sample: Sample, terms: list[str]) -> Array:
    width = sum(sample[term].width for term in terms)
    limits.refuse_above(limits.WEIGHTING_COLUMNS, width, "columns to weight for dropout on")
    limits.refuse_above(limits.CELLS_IN_MEMORY, width * sample.n, "cells to weight for dropout on")
    return orthonormal(np.vstack([np.empty((0, sample.n)), *(sample[t].expanded() for t in terms)]))


def _curves(sample: Sample, terms: list[str], treatment: str) -> Array:
    """Curves in the recorded nodes, and their products with the treatment."""
    variables = [sample[term] for term in terms]
    added = shapes(sample, variables)
    if sample[treatment].levels is None or sample[treatment].width == 1:
        others = [variable for variable in variables if variable is not sample[treatment]]
        added += interactions(sample, sample[treatment].dummies()[0], others, ())
    return np.vstack([np.empty((0, sample.n)), *(term.variable.expanded() for term in added)])


def _standing_in(
    everyone: Sample, stages: Mapping[str, Array], data: pd.DataFrame, options: SampleOptions
) -> Array:
    """Weights by which the complete rows stand for all who left at the same stage, or stayed.

    Those who leave lack more values. Simply to drop such rows would hide some of the dropout.
    """
    stages_passed = np.cumprod(list(stages.values()), axis=0).sum(axis=0)
    is_counted = np.ones(len(data), bool)
    if everyone.weights:
        is_counted = (data[everyone.weights.name] != 0).to_numpy(bool, na_value=True)
    weights = np.ones(everyone.n) if everyone.row_weights is None else everyone.row_weights.copy()
    for passed in np.unique(stages_passed):
        group = stages_passed == passed
        complete, counted = int((group & everyone.usable).sum()), int((group & is_counted).sum())
        if passed < len(stages) and not complete > counted / 2:
            lacking = list(everyone.missing)
            if everyone.zero_weights:
                lacking.append(str(options.weights))
            raise DagovbError(
                f"Weights for dropout need {listing(lacking)} for those who left too, "
                "and most of them have no value. Do without that, or pass only the selected rows."
            )
        weights[group[everyone.usable]] *= counted / max(complete, 1)
    return weights


@dataclass(frozen=True, eq=False)
class _Staying:
    """A logistic model of the rows in which a selected `node` is 1."""

    node: str
    columns: Array
    stays: Array
    weights: Array

    @cached_property
    def chances(self) -> Array:
        fit = logistic(self.columns, self.stays, self.weights)
        chances = expit(fit.coefficients @ self.columns)
        hopeless = int(np.count_nonzero(chances < 1 / len(chances)))
        if not fit.converged or (hopeless and fit.separated) or hopeless > 0.01 * len(chances):
            raise DagovbError(
                f"In {count(hopeless, 'row')}, the recorded nodes all but rule out that "
                f"{self.node} is 1, so nobody who stays can stand in for them. Leave out that "
                "group, and report the effect for the rest."
            )
        return chances

    def lacks(self, curves: Array) -> bool:
        """Whether a robust score test clearly calls for these terms."""
        from scipy.special import chdtrc

        if not len(curves):
            return False
        spread = np.sqrt(self.weights * self.chances * (1 - self.chances))
        curves = orthonormal(curves)[1:]
        fitted = np.linalg.lstsq((self.columns * spread).T, (curves * spread).T, rcond=None)[0]
        news = curves - fitted.T @ self.columns
        scores = news * self.weights * (self.stays - self.chances)
        variances, axes = np.linalg.eigh(scores @ scores.T)
        is_new = variances > _NOTHING_NEW * len(self.stays)
        statistic = ((scores.sum(axis=1) @ axes)[is_new] ** 2 / variances[is_new]).sum()
        return bool(is_new.any() and chdtrc(is_new.sum(), statistic) < CLEAR_P)
