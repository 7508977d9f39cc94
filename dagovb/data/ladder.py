"""Coefficient stability: one regression for each step, as controls are added."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pandas as pd

from dagovb.data.matching.moves import Move, MovesResult, dag_moves
from dagovb.data.matching.node_columns import Columns
from dagovb.data.ols.regression import Regression, Specification, regress_all
from dagovb.data.sample.common_sample import Sample, SampleOptions, common_sample
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names, as_name, as_names
from dagovb.render.phrases import listing
from dagovb.result import Plotted, Tabulated

Steps = Iterable[Names] | Mapping[str, Names]


@dataclass(frozen=True, repr=False, eq=False)
class Ladder(MovesResult, Plotted, Tabulated):
    """`steps` gives the controls that each step adds, and `regressions` its regression.

    The first step is the regression that the ladder starts from. `plot()` shows each step's
    estimate, with its 95% confidence interval.
    """

    sample: Sample
    outcome: str
    treatment: str
    steps: Mapping[str, tuple[str, ...]]
    regressions: Mapping[str, Regression]
    moves: tuple[Move, ...]
    bad_controls: frozenset[str]

    words = "short_and_long:ladder"
    tabulation = "ladder"
    picture = "coefficients:ladder"
    facts = (
        "outcome", "treatment", "steps", "estimates", "ses", "r2", "adjusted_r2", "moves",
        "bad_controls", "n", "dropped", "missing",
    )  # fmt: skip

    @property
    def estimates(self) -> pd.Series:
        return self._by_step("estimate")

    @property
    def ses(self) -> pd.Series:
        return self._by_step("se")

    @property
    def r2(self) -> pd.Series:
        return self._by_step("r2")

    @property
    def adjusted_r2(self) -> pd.Series:
        return self._by_step("adjusted_r2")

    @property
    def largest_move(self) -> tuple[str, float] | None:
        """The step that moves the estimate most, and by how much. None if no step moves it."""
        changes = self.estimates.diff().fillna(0)
        step = str(changes.abs().idxmax())
        return (step, float(changes[step])) if changes[step] else None

    @property
    def fit(self) -> Any:
        """The last regression, as a statsmodels result. Each of `regressions` has its own."""
        return [*self.regressions.values()][-1].fit

    def to_frame(self) -> pd.DataFrame:
        """A row for each step. `low` and `high` are the ends of the 95% confidence interval."""
        table = pd.DataFrame(
            [
                (fitted.estimate, fitted.se, *fitted.interval(), fitted.r2, fitted.adjusted_r2)
                for fitted in self.regressions.values()
            ],
            index=list(self.regressions),
            columns=["estimate", "se", "low", "high", "r2", "adjusted_r2"],
        ).assign(n=self.n)
        if self.moves:
            table["predicted"] = pd.Series({move.step: move.predicted for move in self.moves})
            table["change"] = pd.Series({move.step: move.change for move in self.moves})
        return table

    def _by_step(self, member: str) -> pd.Series:
        values = {step: getattr(fitted, member) for step, fitted in self.regressions.items()}
        return pd.Series(values, name=member)


def ladder(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    steps: Steps,
    *,
    controls: Names | None = (),
    treated: object = None,
    weights: str | None = None,
    se: str = "HC1",
    cluster: Names | None = None,
    dag: DAG | None = None,
    columns: Columns | None = None,
) -> Ladder:
    """The treatment's coefficient with no controls, and then as each step is added in turn.

    `steps` is a list of lists of columns, or a dict that names them. Any `controls` are there from
    the start. Given a `dag`, the result also has the direction that it predicts for each step.

    >>> dag = dv.parse("{age ability} -> {school wage} [1]  school -> wage [1]")
    >>> data = dv.simulate(dag, 100_000, seed=1)
    >>> dv.ladder(data, "wage", "school", ["age", "ability"]).estimates.round(1)
    no controls    1.7
    + age          1.5
    + ability      1.0
    Name: estimate, dtype: float64
    """
    outcome, treatment = as_name(outcome), as_name(treatment)
    added = _as_steps(steps, as_names(controls))
    held = list(accumulate(added.values()))
    options = SampleOptions(treated, weights, se, cluster)
    sample = common_sample(data, outcome, treatment, held[-1], options)
    fits = regress_all(sample, (Specification(outcome, treatment, names) for names in held))
    regressions = dict(zip(added, fits, strict=True))
    moves, bad_controls = dag_moves(dag, columns, data, regressions)
    return Ladder(sample, outcome, treatment, added, regressions, moves, bad_controls)


def _as_steps(steps: Steps, controls: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """What is new at each step, under a label of its own."""
    if isinstance(steps, Set) or not isinstance(steps, Iterable):
        raise DagovbError('Give the steps in order, as in [["age"], ["iq", "sex"]], or as a dict.')
    given: list[tuple[str | None, Names]]
    if isinstance(steps, Mapping):
        given = [(as_name(label), names) for label, names in steps.items()]
    else:
        given = [(None, names) for names in ([steps] if isinstance(steps, str) else steps)]
    added, seen = {"base controls" if controls else "no controls": controls}, set(controls)
    for label, names in given:
        new = tuple(name for name in as_names(names) if name not in seen)
        seen.update(new)
        label = label or f"+ {listing(new, most=3) or 'nothing'}"
        while label in added:
            label += " again"
        added[label] = new
    return added
