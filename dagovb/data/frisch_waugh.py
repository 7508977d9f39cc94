"""The Frisch–Waugh theorem: what "controlling for" does, in three steps."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from dagovb.data.ols.regression import Regression, Specification, regress_all
from dagovb.data.sample.common_sample import Sample, SampleOptions, SampleResult, common_sample
from dagovb.graph.node import Names, as_name, as_names
from dagovb.result import Plotted


@dataclass(frozen=True, repr=False, eq=False)
class FrischWaugh(SampleResult, Plotted):
    """The treatment and the outcome, each regressed on the controls, and the long regression.

    `plot()` shows one residual against the other, with the line whose slope is the estimate.
    """

    sample: Sample
    outcome: str
    treatment: str
    controls: tuple[str, ...]
    treatment_regression: Regression
    outcome_regression: Regression
    long_regression: Regression

    words = "short_and_long:frisch_waugh"
    picture = "coefficients:added_variable"
    facts = (
        "outcome", "treatment", "controls", "estimate", "se", "surviving", "vif", "n", "dropped",
        "missing",
    )  # fmt: skip

    @cached_property
    def treatment_residuals(self) -> pd.Series:
        return self.treatment_regression.residuals()

    @cached_property
    def outcome_residuals(self) -> pd.Series:
        return self.outcome_regression.residuals()

    @cached_property
    def estimate(self) -> float:
        """The slope of the outcome's residuals on the treatment's."""
        x, y = self.treatment_residuals.to_numpy(), self.outcome_residuals.to_numpy()
        weighted = x * self.sample.weights.values if self.sample.weights else x
        return float(weighted @ y / (weighted @ x))

    @property
    def se(self) -> float:
        """The long regression's standard error, whose degrees of freedom count the controls."""
        return self.long_regression.se

    @property
    def surviving(self) -> float:
        """The share of the treatment's variance that the controls do not explain."""
        first = self.treatment_regression
        return min(first.residual_squares / first.total_squares, 1.0)

    @property
    def vif(self) -> float:
        """The variance inflation factor."""
        return 1 / self.surviving

    @property
    def fit(self) -> Any:
        """The long regression, as a statsmodels result."""
        return self.long_regression.fit

    def to_frame(self) -> pd.DataFrame:
        """The two residuals of each row used, under the data's own index."""
        residuals = self.treatment_residuals, self.outcome_residuals
        return pd.DataFrame({r.name: r.to_numpy() for r in residuals}, self.sample.index)


def frisch_waugh(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    controls: Names | None = (),
    *,
    treated: object = None,
    weights: str | None = None,
    se: str = "HC1",
    cluster: Names | None = None,
) -> FrischWaugh:
    """Regress the treatment and the outcome on the controls, and then one residual on the other.

    >>> dag = dv.parse("age -> exposed [-0.5]  age -> fear [0.8]  exposed -> fear [1]")
    >>> result = dv.frisch_waugh(dv.simulate(dag, 50_000, seed=1), "fear", "exposed", "age")
    >>> round(result.estimate, 1), round(result.surviving, 1)
    (1.0, 0.8)
    """
    outcome, treatment, controls = as_name(outcome), as_name(treatment), as_names(controls)
    options = SampleOptions(treated, weights, se, cluster)
    sample = common_sample(data, outcome, treatment, controls, options)
    steps = [(treatment, None), (outcome, None), (outcome, treatment)]
    regressions = regress_all(sample, (Specification(*step, controls) for step in steps))
    return FrischWaugh(sample, outcome, treatment, controls, *regressions)
