"""The common sample: the rows that every regression of one analysis shares."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from dagovb.data.sample.clusters import Grouping, ScoreProducts, groupings, score_products
from dagovb.data.sample.column_values import (
    Array,
    ColumnValues,
    are_digits,
    are_ranked_codes,
    as_labels,
    as_values,
)
from dagovb.data.sample.lookup import Headers, ParsedTerm
from dagovb.data.sample.published_table import refuse_as_rows
from dagovb.data.sample.treatment_terms import centred_term, made_from, ready_made
from dagovb.data.sample.variables import (
    Variable,
    as_numeric,
    as_treatment,
    make_variable,
    weighted_mean,
)
from dagovb.errors import DagovbError
from dagovb.graph.node import Names, as_name, as_names
from dagovb.render.phrases import listing
from dagovb.result import Result

STANDARD_ERRORS = ("classical", "HC1", "HC2", "HC3")


@dataclass(frozen=True)
class SampleOptions:
    """The keywords that every function on data takes, as the user gave them."""

    treated: object = None
    weights: str | None = None
    se: str = "HC1"
    cluster: Names | None = None

    def kind_of_error(self) -> str:
        """`se`, checked, in its usual spelling."""
        kind = next((k for k in STANDARD_ERRORS if k.lower() == str(self.se).lower()), None)
        if kind is None:
            choices = listing(map(repr, STANDARD_ERRORS), last="or")
            raise DagovbError(
                f"se={self.se!r} is unknown. Use {choices}, or name a column in cluster=."
            )
        if self.cluster_names() and kind != "HC1":
            raise DagovbError(f"Standard errors can't be both {kind} and clustered. Leave out se=.")
        return kind

    def cluster_names(self) -> tuple[str, ...]:
        """`cluster`, checked: no name, one or two."""
        given = self.cluster
        if given is not None and not isinstance(given, str | list | tuple | pd.Index):
            raise DagovbError(
                "Give cluster= as one column's name, or a list of two, not as a "
                f"{type(given).__name__}."
            )
        names = as_names(given)
        if len(names) > 2:
            raise DagovbError(
                f"cluster= has {len(names):,} names. Errors can be clustered one way or two: give "
                "one column's name, or a list of two."
            )
        return names


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Variables on the rows that are complete in all of them. `sample[term]` is a variable.

    It carries the weights, the clusters and the kind of standard error, so no estimator takes them.
    `usable` marks its rows in the data, and `dropped` counts the others. `missing` counts those by
    column, and can count a row twice.
    `respelled` maps a name to the column that was taken for it. Of the controls that are numbers
    kept as text, some were `read_as_labels` and the rest `read_as_numbers`. An outcome or treatment
    of ordered categories is among those `read_as_scales`. The `centred_terms` are made from the
    treatment.
    If its rows stand in for a `published` table, that is the table's number of observations.
    """

    variables: Mapping[str, Variable]
    index: pd.Index
    usable: Array
    weights: Variable | None
    clusters: tuple[Variable, ...]
    se: str
    treated: object
    dropped: int
    missing: Mapping[str, int]
    zero_weights: int
    respelled: Mapping[str, str]
    read_as_labels: tuple[str, ...]
    read_as_numbers: tuple[str, ...]
    read_as_scales: tuple[str, ...]
    centred_terms: tuple[str, ...]
    published: int | None = None

    @property
    def n(self) -> int:
        return len(self.index)

    @property
    def observations(self) -> int:
        return self.published or self.n

    @property
    def row_weights(self) -> Array | None:
        """The weights, scaled to a mean of 1."""
        return self.weights.values if self.weights else None

    @property
    def cluster_count(self) -> int | None:
        """With two-way clusters, the smaller number, which sets the degrees of freedom."""
        return min((way.width + 1 for way in self.clusters), default=None)

    @cached_property
    def _groupings(self) -> list[Grouping]:
        return groupings(self.clusters)

    def __getitem__(self, term: str | Variable) -> Variable:
        return self.variables[term] if isinstance(term, str) else term

    def centred(self, variable: Variable) -> Array:
        """A numeric variable minus its weighted mean."""
        return np.asarray(variable.precise - weighted_mean(variable.precise, self.row_weights))

    def on(self, rows: Array) -> "Sample":
        """The sample on some of its rows, given as a mask or as positions."""
        index, usable = self.index[rows], np.zeros_like(self.usable)
        usable[np.flatnonzero(self.usable)[rows]] = True
        return replace(
            self,
            variables={name: variable.on(rows) for name, variable in self.variables.items()},
            index=index,
            usable=usable,
            weights=self.weights and _as_weights(self.weights.on(rows), index),
            clusters=tuple(way.on(rows) for way in self.clusters),
        )

    def small_sample_factor(self, df_resid: int) -> float:
        """What an HC1 or clustered standard error is multiplied by."""
        groups = self.cluster_count or self.n  # unclustered, each row is its own cluster
        return math.sqrt(groups / (groups - 1) * (self.n - 1) / df_resid)

    def score_products(self, size: int, blocks: Iterable[tuple[slice, Array]]) -> ScoreProducts:
        """From the rows' parts in `size` sampling errors, in blocks of errors × rows."""
        return score_products(self._groupings, size, blocks)

    def standard_error(self, scores: Array) -> float:
        """From each row's part in the sampling error."""
        return math.sqrt(self.score_products(1, [(slice(None), scores[None])]).variances()[0])

    def is_nested(self, variable: Variable) -> bool:
        """Whether it is a categorical, each of whose levels lies within one cluster."""
        return any(map(variable.is_within, self.clusters))

    def hides_noise_of(self, variable: Variable) -> bool:
        """Whether the residuals can't show the sampling error of this variable's coefficient.

        If it differs in only one row or cluster, the fit absorbs that unit's noise, and a robust
        standard error leaves it out. Two clusters give only one comparison, whatever the variable.
        """
        if self.cluster_count == 2:
            return True
        if variable.width > 1:
            return False
        ways: list[Array | None] = [way.values for way in self.clusters]
        return any(self._differs_in_one(variable, units) for units in ways or [None])

    def _differs_in_one(self, variable: Variable, units: Array | None) -> bool:
        other = 1 if units is None else int((units != units[0]).argmax())

        def is_lone(usual: object, step: int) -> bool:
            odd = np.flatnonzero(variable.values[::step] != usual)
            return len(odd) < 2 or (units is not None and np.ptp(units[::step][odd]) == 0)

        # A look at a few rows nearly always settles it.
        steps = self.n // 1000 + 1, 1
        usual = variable.values[[0, other]]
        return (
            any(all(is_lone(v, step) for step in steps) for v in usual) and not variable.is_constant
        )


class SampleResult(Result):
    """Base of the results that have a `sample` field."""

    sample: Sample

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self.sample.observations

    @property
    def dropped(self) -> int:
        """The number of rows left out, for a missing value or a weight of zero."""
        return self.sample.dropped

    @property
    def missing(self) -> dict[str, int]:
        """For each column that has missing values, how many it has."""
        return dict(self.sample.missing)


def common_sample(
    data: pd.DataFrame,
    outcome: str | None,
    treatment: str | None,
    others: Names | None,
    options: SampleOptions,
) -> Sample:
    """Read the terms, and keep the rows that have them all and a weight above zero.

    The outcome and the treatment, where there is one, are each one numeric column that varies.
    """
    headers, se = Headers(data), options.kind_of_error()
    refuse_as_rows(data)
    treated, weights, clusters = options.treated, options.weights, options.cluster_names()
    named = {"outcome": outcome, "treatment": treatment, "weights": weights}
    for role, name in named.items():
        if name is not None and not isinstance(name, str):
            raise DagovbError(f"Give {role}= as one column's name, not as a {type(name).__name__}.")
    main = [as_name(name) for name in (outcome, treatment) if name is not None]
    names = [*main, *as_names(others)]
    parsed = headers.require([*names, *([] if weights is None else [weights]), *clusters])
    _refuse_two_roles(names, parsed, [role for role in list(named)[:2] if named[role]])

    def is_text(name: str) -> bool:
        return infer_dtype(headers.column(parsed[name].header)) == "string"

    def read(name: str, numeric: bool) -> ColumnValues:
        column = headers.column(parsed[name].header)
        is_labelled = name == treatment and isinstance(treated, str) and is_text(name)
        if parsed[name].categorical or is_labelled:
            return as_labels(column, as_typed=parsed[name].categorical)
        return as_values(column, prefer_numbers=numeric or parsed[name].is_arithmetic)

    columns = {("term", name): read(name, name in main) for name in names}
    if weights is not None:
        columns["weights", weights] = read(weights, True)
    for cluster in clusters:
        labels, as_typed = headers.column(parsed[cluster].header), parsed[cluster].categorical
        if parsed[cluster].factors and labels.dtype.kind == "f":
            raise DagovbError(f"{cluster} multiplies numbers. For combinations, write C(a):C(b).")
        columns["cluster", cluster] = as_labels(labels, sort=False, as_typed=as_typed)

    usable, missing = np.ones(len(data), bool), {}
    for (_, name), column in columns.items():
        if (gaps := column.missing).any():
            missing[parsed[name].header] = int(gaps.sum())
            usable &= ~gaps
    complete = int(usable.sum())
    if weights is not None and columns["weights", weights].labels is None:
        usable &= columns["weights", weights].values != 0
    n = int(usable.sum())
    if n < 2:
        raise _too_few_rows(n, len(data), missing, weights if n < complete else None)
    kept = usable if n < len(data) else None
    index = data.index if kept is None else data.index[kept]

    bases = {n: parsed[n]._replace(power=1) for n in names if n != outcome}
    powers = Counter(term._replace(power=1) for term in {parsed[name] for name in bases})

    def build(role: str, name: str) -> Variable:
        term = ParsedTerm(parsed[name].header) if role == "cluster" else parsed[name]
        degree = powers[bases[name]] if role == "term" and name in bases else 1
        return make_variable(name, term, columns.pop((role, name)), kept, index, degree)

    variables = {name: build("term", name) for name in names}
    if outcome is not None and as_numeric(variables[outcome], "outcome").is_constant:
        raise DagovbError(
            f"The outcome {outcome!r} has the same value in every usable row, so there is nothing "
            "to explain. Use data in which it varies."
        )
    row_weights = None if weights is None else _as_weights(build("weights", weights), index)
    centred = made_from(treatment, parsed, names[len(main) :]) if treatment else []
    if treatment is not None:
        variables[treatment] = as_treatment(variables[treatment], treated)
        shares, coded = row_weights.values if row_weights else None, variables[treatment]
        for name in centred:
            variables[name] = centred_term(variables[name], coded, headers, usable, shares)
        rest = [variables[name] for name in names[len(main) :] if name not in centred]
        columns_made = ready_made(coded, rest, shares) if outcome else {}
        variables, centred = variables | columns_made, [*centred, *columns_made]
    plain = [variables[n] for n in names[len(main) :] if parsed[n] == ParsedTerm(parsed[n].header)]
    return Sample(
        variables=variables,
        index=index,
        usable=usable,
        weights=row_weights,
        clusters=tuple(_as_clusters(build("cluster", cluster)) for cluster in clusters),
        se=se,
        treated=treated,
        dropped=len(data) - n,
        missing=missing,
        zero_weights=complete - n,
        respelled=headers.respelled,
        read_as_labels=tuple(v.name for v in plain if v.levels and are_digits(v.levels)),
        read_as_numbers=tuple(v.name for v in plain if not v.levels and is_text(v.name)),
        read_as_scales=tuple(n for n in main if are_ranked_codes(headers.column(parsed[n].header))),
        centred_terms=tuple(centred),
    )


def _refuse_two_roles(names: list[str], parsed: Mapping[str, ParsedTerm], roles: list[str]) -> None:
    """`roles` are those of the first names. The rest are controls."""
    for i, role in enumerate(roles):
        for j in range(i + 1, len(names)):
            is_factor = role == "outcome" and parsed[names[i]].header in parsed[names[j]].factors
            if is_factor or parsed[names[i]] == parsed[names[j]]:
                other = "the treatment" if j < len(roles) else "one of the other variables"
                raise DagovbError(f"{names[j]!r} is both the {role} and {other}. Name it once.")


def _too_few_rows(n: int, rows: int, missing: Mapping[str, int], zeros: str | None) -> DagovbError:
    worst = sorted(missing, key=lambda header: -missing[header])
    causes = [f"{header!r} is missing in {missing[header]:,}" for header in worst]
    causes += [f"the weight {zeros!r} is 0"] if zeros else []
    cure = (
        f": {listing(causes, most=5)}. Leave out a column, or fill it" if causes else ". Add rows"
    )
    return DagovbError(f"Only {n} of the data's {rows:,} rows can be used{cure}.")


def _as_weights(variable: Variable, index: pd.Index) -> Variable:
    values = as_numeric(variable, "weight").values.astype(float, copy=False)
    row = int(values.argmin())
    if values[row] <= 0:
        raise DagovbError(
            f"The weight {variable.name!r} is {values[row]:g} in row {index[row]}. A weight "
            "can't be negative: correct it, or make it 0 to drop the row."
        )
    return Variable(variable.name, values / values.mean())


def _as_clusters(variable: Variable) -> Variable:
    if variable.width == 0:
        raise DagovbError(
            f"All usable rows are in one cluster of {variable.name!r}. Clustered errors need "
            "several: name another column, or leave out cluster=."
        )
    return variable
