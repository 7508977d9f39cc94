"""Why the short and long regressions differ: the bias formula, and Gelbach's (2016) shares."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dagovb.data.matching.moves import Move, MovesResult, dag_moves
from dagovb.data.matching.node_columns import Columns
from dagovb.data.ols.joint_test import FTest, joint_test
from dagovb.data.ols.regression import Regression, Specification, regress_all
from dagovb.data.sample.common_sample import Sample, SampleOptions, common_sample
from dagovb.data.share_errors import share_errors
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names, as_name, as_names
from dagovb.result import Plotted, Tabulated


@dataclass(frozen=True, repr=False, eq=False)
class Decomposition(MovesResult, Plotted, Tabulated):
    """The short and the long regression, and the parts of the gap between them.

    `pi` and `gamma` have an entry for each omitted column, and `shares` one for each of `groups`.
    `plot()` shows how the shares lead from the long coefficient to the short one.
    """

    sample: Sample
    outcome: str
    treatment: str
    controls: tuple[str, ...]
    groups: Mapping[str, tuple[str, ...]]
    short_regression: Regression
    long_regression: Regression
    pi: pd.Series
    gamma: pd.Series
    shares: pd.Series
    moves: tuple[Move, ...]
    bad_controls: frozenset[str]

    words = "short_and_long:decomposition"
    tabulation = "decomposition"
    picture = "coefficients:waterfall"
    facts = (
        "outcome", "treatment", "omitted", "controls", "short", "short_se", "long", "long_se",
        "bias", "bias_se", "pi", "gamma", "shares", "share_se", "joint_test", "moves",
        "bad_controls", "n", "dropped", "missing",
    )  # fmt: skip

    @property
    def omitted(self) -> tuple[str, ...]:
        return tuple(name for group in self.groups.values() for name in group)

    @property
    def short(self) -> float:
        return self.short_regression.estimate

    @property
    def long(self) -> float:
        return self.long_regression.estimate

    @property
    def short_se(self) -> float:
        return self.short_regression.se

    @property
    def long_se(self) -> float:
        return self.long_regression.se

    @property
    def bias(self) -> float:
        """Short minus long."""
        return self.short - self.long

    @property
    def sign(self) -> str:
        """The sign of `bias` in this sample: "+", "-" or, within rounding error, "0"."""
        return self.long_regression.sign_of(self.bias)

    @cached_property
    def gamma_se(self) -> pd.Series:
        """The standard error of each γ. Redundant and absorbed columns are left out."""
        return self.long_regression.standard_errors(self.omitted)

    @property
    def share_se(self) -> pd.Series:
        """The standard error of each of the `shares`."""
        return pd.Series(self._errors[:-1], self.shares.index, name="se")

    @property
    def bias_se(self) -> float:
        return self._errors[-1]

    @cached_property
    def _errors(self) -> list[float]:
        groups = [[self.sample[name] for name in group] for group in self.groups.values()]
        return list(share_errors(self.short_regression, self.long_regression, groups))

    @cached_property
    def auxiliary(self) -> dict[str, Regression]:
        """Each omitted variable that is one column, regressed on the treatment and controls."""
        variables = [self.sample[name] for name in self.omitted]
        outcomes = [variable.dummies()[0] for variable in variables if variable.width == 1]
        fits = regress_all(
            self.sample, (Specification(y, self.treatment, self.controls) for y in outcomes)
        )
        return {fitted.outcome.name: fitted for fitted in fits}

    @cached_property
    def joint_test(self) -> FTest | None:
        """The F test that every γ is 0. None if it can't be made, as with too few clusters."""
        return joint_test(self.long_regression, [self.sample[name] for name in self.omitted])

    @property
    def fit(self) -> Any:
        """The long regression, as a statsmodels result."""
        return self.long_regression.fit

    def to_frame(self) -> pd.DataFrame:
        """A row for each omitted column: its group, π, γ and their product."""
        groups = [
            label
            for label, names in self.groups.items()
            for name in names
            for _ in self.sample[name].columns
        ]
        pi, gamma = self.pi.to_numpy(), self.gamma.to_numpy()
        columns = {"group": groups, "pi": pi, "gamma": gamma, "share": pi * gamma}
        return pd.DataFrame(columns, self.pi.index)


def ovb(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    omitted: Names | Mapping[str, Names],
    controls: Names | None = (),
    *,
    treated: object = None,
    weights: str | None = None,
    se: str = "HC1",
    cluster: Names | None = None,
    dag: DAG | None = None,
    columns: Columns | None = None,
) -> Decomposition:
    """How far leaving out `omitted` moves the treatment's coefficient, and each variable's share.

    `controls` are held fixed in the short, long and auxiliary regressions alike. `omitted` may be
    a dict of named groups. Given a `dag`, the result also has the direction that it predicts.

    >>> dag = dv.parse("ability -> school [1]  ability -> wage [2]  school -> wage [1]")
    >>> result = dv.ovb(dv.simulate(dag, 50_000, seed=1), "wage", "school", "ability")
    >>> [round(x, 1) for x in (result.short, result.long, result.bias)]
    [2.0, 1.0, 1.0]
    >>> result.to_frame().round(1)
               group   pi  gamma  share
    ability  ability  0.5    2.0    1.0
    """
    outcome, treatment, controls = as_name(outcome), as_name(treatment), as_names(controls)
    groups = _as_groups(omitted, controls)
    added = tuple(name for group in groups.values() for name in group)
    every = (*controls, *added)
    options = SampleOptions(treated, weights, se, cluster)
    sample = common_sample(data, outcome, treatment, every, options)
    short, long = regress_all(
        sample, (Specification(outcome, treatment, c) for c in (controls, every))
    )

    variables = [sample[name] for name in added]
    pi, gamma = short.estimates_for(variables), [long.slopes(v) for v in variables]
    share = {name: float(p @ g) for name, p, g in zip(added, pi, gamma, strict=True)}
    index = [column for variable in variables for column in variable.columns]
    shares = {label: sum(share[name] for name in group) for label, group in groups.items()}
    return Decomposition(
        sample,
        outcome,
        treatment,
        controls,
        groups,
        short,
        long,
        pd.Series(np.concatenate(pi), index, name="pi"),
        pd.Series(np.concatenate(gamma), index, name="gamma"),
        pd.Series(shares, name="share"),
        *dag_moves(dag, columns, data, {"short": short, "long": long}),
    )


def _as_groups(
    omitted: Names | Mapping[str, Names], controls: tuple[str, ...]
) -> dict[str, tuple[str, ...]]:
    if isinstance(omitted, Mapping):
        groups = {as_name(label): as_names(names) for label, names in omitted.items()}
    else:
        groups = {name: (name,) for name in as_names(omitted)}
    if not groups:
        raise DagovbError("Nothing is omitted. Name at least one column to leave out.")
    for label, names in groups.items():
        if not names:
            raise DagovbError(f"The omitted group {label!r} is empty. Name a column, or remove it.")
    for name, times in Counter(name for group in groups.values() for name in group).items():
        if name in controls:
            raise DagovbError(f"{name!r} is both omitted and a control. Name it once.")
        if times > 1:
            raise DagovbError(f"{name!r} is in several omitted groups. Keep it in one.")
    return groups
