"""How a DAG meets data. All the parts of a call, a report or an edit share one study."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, get_args

import pandas as pd

from dagovb.data.matching import rows
from dagovb.data.matching.control_choice import Chooser, ControlChoice, Controls
from dagovb.data.matching.dropout import Dropout
from dagovb.data.matching.node_columns import Columns, NodeColumns
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample, SampleOptions, common_sample
from dagovb.data.sample.inference import as_alpha
from dagovb.data.sample.published_table import as_square, rows_like
from dagovb.data.sample.rounding import Rounding
from dagovb.data.sample.variables import as_numeric, as_treatment
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.node import Names, as_names
from dagovb.graph.unmodelled import refuse_unmodelled
from dagovb.limits import whole_number
from dagovb.reasoning.adjustment import Method, as_method, by_method
from dagovb.reasoning.latent_ends import as_if_measured, latent_ends
from dagovb.reasoning.question import Question, Scale
from dagovb.reasoning.target import Effect, Target


class Subgroup(NamedTuple):
    """The `rows` of the data in which a `node` has one value."""

    node: str
    rows: Array


@dataclass(frozen=True, eq=False)
class Study:
    """One matching of `nodes` to columns, one set of rows, and the options.

    `target` is None where the whole graph is in question. `controls` are those that the user named
    or marked, if any. For a published table, `published` is the number of observations, and
    `rounding` is the error in its digits.
    `kept_for` fixes the nodes whose missing values cost rows, which are otherwise worked out.
    With a `subgroup`, the study is of its rows alone. With `dropout`, it has the rows that stay.
    """

    nodes: NodeColumns
    data: pd.DataFrame
    background: tuple[str, ...]
    options: SampleOptions
    alpha: float
    target: Target | None
    controls: Controls | None = None
    asked_method: str | None = None
    instrument: Names | None = None
    published: int | None = None
    rounding: Rounding | None = None
    kept_for: Set[str] | None = None
    subgroup: Subgroup | None = None
    asked_scale: Scale | None = None
    on_treated: bool = False
    dropout: Dropout | None = None

    @classmethod
    def of(
        cls,
        dag: DAG,
        data: pd.DataFrame,
        controls: Names | None = None,
        *,
        effect: Effect | None = "total",
        held: Names | None = None,
        through: Names | None = None,
        columns: Columns | None = None,
        background: Names | None = (),
        method: str | None = None,
        scale: str | None = None,
        population: str = "all",
        instrument: Names | None = None,
        alpha: float = 0.05,
        treated: object = None,
        weights: str | None = None,
        se: str = "HC1",
        cluster: Names | None = None,
        n: int | None = None,
        allow_latent_ends: bool = False,
    ) -> "Study":
        refuse_unmodelled(as_dag(dag))
        target, named = None, None
        if effect is not None:
            asked = Question.of_any(
                as_if_measured(dag) if allow_latent_ends else dag, effect, held, through
            )
            target, marked = asked.target, asked.controls(controls)
            dag = dag if dag.treatment else dag.replace(treatment=target.treatment)
            named = marked if set(marked) - asked.required or controls is not None else None
        if isinstance(treated, Mapping):
            treated = treated.get(dag.treatment)
        outside, options = as_names(background), SampleOptions(treated, weights, se, cluster)
        rounding = None
        if n is not None:
            n = whole_number("n", n, 3)
            data, rounding = _made_up_rows(dag, data, columns, outside, options)
            options = SampleOptions(se="classical")
        nodes = NodeColumns(dag, data, columns, made_up=n is not None)
        nodes.refuse_as_background(outside)
        if population not in ("all", "treated"):
            raise DagovbError(f"population={population!r} is unknown. Use 'all' or 'treated'.")
        study = cls(
            nodes, data, outside, options, as_alpha(alpha), target, named, method, instrument, n,
            rounding, asked_scale=_as_scale(scale), on_treated=population == "treated",
        )  # fmt: skip
        return study._of_those_who_stay() if target and dag.selected and not n else study

    def _of_those_who_stay(self) -> "Study":
        question = self.question
        asked = question.required | question.target.remainder.named
        named = [*(self.controls or ()), *asked, *as_names(self.instrument)]
        self.terms(named)
        dropout = Dropout.of(self.nodes, question, self.data, named, self.background, self.options)
        if dropout is None:
            return self
        dag, data = dropout.population(self.stated), dropout.rows_of(self.data)
        columns = {
            node: terms for node, terms in self.nodes.terms.items() if node not in dag.latent
        }
        options = (
            self.options
            if dropout.weights is None
            else replace(self.options, weights=dropout.column)
        )
        controls = self.controls and tuple(v for v in self.controls if v not in dropout.selected)
        nodes = NodeColumns(dag, data, columns)
        return replace(
            self, nodes=nodes, data=data, options=options, controls=controls, dropout=dropout
        )

    @property
    def stated(self) -> DAG:
        """The DAG as the user drew it, with its sizes. Claims are about `nodes.graph`."""
        return self.nodes.dag

    @cached_property
    def question(self) -> Question:
        assert self.target is not None
        asked = self.nodes.question(self.target, has_background=bool(self.background))
        asked = replace(asked, scale=self.asked_scale, on_treated=self.on_treated)
        asked = by_method(asked, self.asked_method)
        if asked.scale:
            return asked
        is_odds = asked.is_odds and not (self.on_treated or self.instrument)
        return replace(asked, scale="odds" if is_odds else "difference")

    @property
    def scale(self) -> Scale:
        return self.question.scale or "difference"

    @cached_property
    def method(self) -> Method:
        return as_method(self.question, self.asked_method)

    @cached_property
    def set_aside(self) -> frozenset[str]:
        """The nodes that have a column, but are not worth the rows that lack it."""
        return rows.set_aside(self.nodes, self._needed)

    @property
    def unordered(self) -> frozenset[str]:
        """The nodes of which nothing says which values are the higher."""
        coded = {self.stated.treatment} if self.options.treated is not None else set()
        return self.nodes.vectors | (self.nodes.uncoded - coded)

    @property
    def has_unit_variances(self) -> bool:
        """Whether the treatment and the outcome have, as in a table of correlations."""
        sample = self.sample_of(())
        return all(abs(sample.centred(sample[end]).var() - 1) < 0.02 for end in self.ends())

    def choose(self, method: Method, *, smallest: bool = False) -> ControlChoice:
        if self.controls is not None:
            return Chooser(self.question, self.nodes, method).named(self.controls)
        return Chooser(self.question, self.nodes, method, self.set_aside).best(smallest=smallest)

    def on_same_rows(self) -> "Study":
        """The study with an estimator and controls of our own choice, and no other rows."""
        return replace(
            self, controls=None, asked_method=None, asked_scale=self.scale, kept_for=self._needed
        )

    def about(self, target: Target, controls: Controls, sample: Sample) -> "Study":
        """The study of another effect in the same graph, on the rows of a `sample`."""
        data = self.data[sample.usable] if sample.dropped else self.data
        dag = self.stated.replace(treatment=target.treatment, outcome=target.outcome)
        terms, is_recoded = dict(self.nodes.terms), target.treatment == self.stated.treatment
        # Which of a held node's two labels counts as 1 cancels in every product.
        for node in self.nodes.uncoded & self.question.held & {target.treatment, target.outcome}:
            variable = sample[terms[node][0]]
            terms[node] = (variable.columns[0],)
            data = data.assign(**{variable.columns[0]: variable.values})
        nodes = NodeColumns(dag, data, terms, made_up=bool(self.published))
        options = self.options if is_recoded else replace(self.options, treated=None)
        return replace(
            self, nodes=nodes, data=data, options=options, target=target, controls=controls,
            kept_for=frozenset(), asked_scale="difference", dropout=None,
        )  # fmt: skip

    def terms(self, nodes: Iterable[str]) -> list[str]:
        """The sample already holds a selected node fixed, with or without a column."""
        implicit = self.stated.selected - self.nodes.terms.keys()
        implicit |= {self.subgroup.node} if self.subgroup else set()
        return self.nodes.require(node for node in nodes if node not in implicit)

    def sample_of(self, nodes: Iterable[str]) -> Sample:
        """These nodes and the background, on the study's rows unless one of them is `set_aside`."""
        dag, treated = self.stated, self.options.treated
        ends = [node for node in (dag.outcome, dag.treatment) if node and node not in dag.latent]
        terms = self.terms([*ends, *nodes, *sorted(self._needed)])
        outcome, treatment = (
            self.nodes.single(node, role)
            if node and (self.nodes.is_numeric(node) or recoded)
            else None
            for role, node, recoded in (
                ("outcome", dag.outcome, False),
                ("treatment", dag.treatment, treated is not None),
            )
        )
        others = [term for term in terms if term not in (outcome, treatment)]
        sample = common_sample(
            self.data, outcome, treatment, [*others, *self.background], self.options
        )
        if self.subgroup:
            sample = sample.on(self.subgroup.rows[sample.usable])
        self.nodes.refuse_unselected(sample)
        self.nodes.refuse_false_binaries(sample)
        return replace(sample, published=self.published) if self.published else sample

    def ends(self) -> tuple[str, str]:
        """The terms of the treatment and the outcome."""
        assert self.target is not None
        x, y = self.target.treatment, self.target.outcome
        self.terms([x, y, *(self.controls or ())])  # one error for all that are missing
        return self.nodes.single(x, "treatment"), self.nodes.single(y, "outcome")

    def refuse_labelled_ends(self, sample: Sample) -> None:
        assert self.target is not None
        x, y = self.target.treatment, self.target.outcome
        if y not in self.stated.latent:
            as_numeric(sample[self.nodes.single(y, "outcome")], "outcome")
        if x not in self.stated.latent:
            treatment = sample[self.nodes.single(x, "treatment")]
            if treatment.levels is not None:
                as_treatment(treatment, None)

    @cached_property
    def _needed(self) -> Set[str]:
        """The nodes that a row must have, besides the ends and the background."""
        if self.kept_for is not None:
            return self.kept_for
        if self.target is None or latent_ends(self.stated):
            return rows.needed_for_graph(self.nodes)
        if self.instrument is not None:
            return set()
        return rows.needed_for_effect(
            Chooser(self.question, self.nodes, self.method), self.controls
        )


def _as_scale(scale: object) -> Scale | None:
    scales: tuple[Scale | None, ...] = (None, *get_args(Scale))
    if scale not in scales:
        raise DagovbError(f"scale={scale!r} is unknown. Use 'difference', 'ratio' or 'odds'.")
    return scales[scales.index(scale)]


def _made_up_rows(
    dag: DAG,
    table: pd.DataFrame,
    columns: Columns | None,
    background: tuple[str, ...],
    options: SampleOptions,
) -> tuple[pd.DataFrame, Rounding]:
    if options != SampleOptions():
        raise DagovbError(
            "A table has no rows to weight, cluster or recode. Leave out those options."
        )
    square = as_square(table)
    named = NodeColumns(dag, square, columns).terms.values()
    made_up = rows_like(square, [*(term for terms in named for term in terms), *background])
    return made_up, Rounding.of(square.to_numpy())
