"""The one least-squares routine. Its results equal statsmodels' on the full dummy design."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dagovb import limits
from dagovb.data.fitting.covariance import covariance, inflation
from dagovb.data.fitting.design import Design, to_absorb
from dagovb.data.fitting.joint_test import FTest as FTest
from dagovb.data.fitting.joint_test import joint_test
from dagovb.data.fitting.solution import Solution, solve
from dagovb.data.rows.cells import Array
from dagovb.data.rows.sample import Sample
from dagovb.data.rows.terms import Term, as_numeric


class Model(NamedTuple):
    """A regression to run, with an intercept. The outcome and treatment are numeric terms."""

    outcome: str | Term
    treatment: str | Term | None
    controls: Sequence[str | Term] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Regression:
    """A fitted model. `estimate` and `se` are the treatment's, and NaN if it has none."""

    sample: Sample
    outcome: Term
    treatment: Term | None
    controls: tuple[Term, ...]
    solution: Solution
    se: float

    @property
    def estimate(self) -> float:
        solution = self.solution
        return 0.0 - float(solution.residual[solution.kept[-1]]) if self.treatment else math.nan

    @property
    def df_resid(self) -> int:
        return self.solution.df_resid

    @property
    def df(self) -> int:
        """The degrees of freedom of t and F: the residual ones, or clusters − 1."""
        return self.sample.clusters.width if self.sample.clusters else self.df_resid

    @property
    def t(self) -> float:
        return self.estimate / self.se if self.se else self.estimate * math.inf

    @property
    def p_value(self) -> float:
        from scipy.special import stdtr

        return 2 * float(stdtr(self.df, -abs(self.t)))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        margin = critical_t(self.df, (1 - level) / 2) * self.se
        return self.estimate - margin, self.estimate + margin

    @property
    def residual_squares(self) -> float:
        """The weighted sum of squared residuals. The weights have a mean of 1."""
        return self.solution.residual_squares

    @property
    def total_squares(self) -> float:
        design = self.solution.design
        return float(design.total_squares[design.spans[self.outcome].start])

    @property
    def treatment_squares(self) -> float:
        """The weighted sum of squares of what the controls leave of the treatment."""
        return float(self.solution.basis[-1, self.solution.kept[-1]] ** -2)

    @property
    def classical_se(self) -> float:
        """The treatment's classical standard error, whichever kind the sample asks for."""
        return math.sqrt(self.residual_squares / self.df_resid / self.treatment_squares)

    @property
    def r2(self) -> float:
        total = self.total_squares
        return max(1 - self.residual_squares / total, 0.0) if total else math.nan

    @property
    def adjusted_r2(self) -> float:
        return 1 - (1 - self.r2) * (self.sample.n - 1) / self.df_resid

    @property
    def regressors(self) -> tuple[Term, ...]:
        return (self.treatment, *self.controls) if self.treatment else self.controls

    @cached_property
    def redundant(self) -> tuple[str, ...]:
        """The columns that were left out, because the other controls determine them."""
        design, kept = self.solution.design, set(self.solution.kept)
        constant = [term.name for term in self.controls if not term.width]
        spans = (design.spans[term] for term in self.controls if term is not design.absorbed)
        return (*constant, *(design.names[c] for span in spans for c in span if c not in kept))

    def slopes(self, term: str | Term) -> Array:
        """The coefficient of each column of a regressor. A redundant column has 0."""
        design, residual = self.solution.design, self.solution.residual
        if self.sample[term] is design.absorbed:
            intercepts = residual @ design.means
            return np.asarray(intercepts[1:] - intercepts[0])
        return 0.0 - residual[list(design.spans[self.sample[term]])]

    def standard_errors(self, terms: Iterable[str | Term]) -> pd.Series:
        """By column, for these regressors. Redundant and absorbed columns are left out."""
        spans, kept = self.solution.design.spans, set(self.solution.kept)
        columns = [c for term in terms for c in spans.get(self.sample[term], ()) if c in kept]
        variances = covariance([self.solution], self.solution.influence(columns)).diagonal()
        return pd.Series(np.sqrt(variances), [self.solution.design.names[c] for c in columns])

    def joint_test(self, terms: Iterable[str | Term]) -> FTest | None:
        """Wald's test that these regressors all have coefficient 0.

        None where there is no such test: no column is left, their covariance is singular, as with
        too few clusters, or a robust test would take many hundreds of dummies.
        """
        return joint_test(self, list(dict.fromkeys(self.sample[term] for term in terms)))

    def residuals(self) -> pd.Series:
        values = self.solution.design.combine(self.solution.residual)
        return pd.Series(values, self.sample.index, name=self.outcome.name, copy=False)

    def estimates_for(self, outcomes: Iterable[Term]) -> list[Array]:
        """The treatment's coefficient with each column of each term in place of the outcome."""
        pull = self._pull()
        return [
            np.array([pull @ np.subtract(term.values, self.sample.mean(term.values), dtype=float)])
            if term.levels is None
            else np.bincount(term.values, pull)[1:]
            for term in outcomes
        ]

    def se_of_difference(self, other: "Regression") -> float:
        """The HC1 or clustered standard error of the gap between two estimates on one sample."""
        first, second = (
            fitted._pull() * fitted.residuals().to_numpy() * inflation(fitted.solution)
            for fitted in (self, other)
        )
        scores, clusters = first - second, self.sample.clusters
        return float(np.linalg.norm(np.bincount(clusters.values, scores) if clusters else scores))

    @cached_property
    def fit(self) -> Any:
        """The same regression as a statsmodels result, with every dummy written out."""
        from dagovb.data.fitting.statsmodels_fit import statsmodels_fit

        cells = self.sample.n * (1 + sum(term.width for term in self.regressors))
        cure = "Read the estimates from the result itself."
        limits.refuse_above(limits.CELLS_IN_MEMORY, cells, "cells for a statsmodels fit", cure)
        return statsmodels_fit(self)

    def _pull(self) -> Array:
        """How much each row's outcome counts in the estimate."""
        solution = self.solution
        pull = solution.design.combine(solution.influence(solution.kept[-1:])[0])
        return pull * self.sample.weights.values if self.sample.weights else pull

    def __repr__(self) -> str:
        names = ", ".join(term.name for term in self.regressors) or "a constant"
        return f"<Regression of {self.outcome.name} on {names}>"


def critical_t(df: int, tail: float) -> float:
    """The value that t exceeds with probability `tail`."""
    from scipy.special import stdtrit

    return -float(stdtrit(df, tail))


def regress(
    sample: Sample,
    outcome: str | Term,
    treatment: str | Term | None,
    controls: Iterable[str | Term] = (),
) -> Regression:
    return regress_all(sample, [Model(outcome, treatment, tuple(controls))])[0]


def regress_all(sample: Sample, models: Iterable[Model]) -> list[Regression]:
    """Fit the models together. Those that absorb the same term share their passes over the rows."""
    batches: dict[Term | None, dict[int, tuple[Term, Term | None, tuple[Term, ...]]]] = {}
    for i, model in enumerate(models):
        outcome = as_numeric(sample[model.outcome], "outcome")
        treatment = as_numeric(sample[model.treatment], "treatment") if model.treatment else None
        controls = tuple(dict.fromkeys(sample[term] for term in model.controls))
        batches.setdefault(to_absorb(controls), {})[i] = outcome, treatment, controls

    fitted = {}
    for absorbed, batch in batches.items():
        terms = (term for y, d, controls in batch.values() for term in (y, d, *controls))
        design = Design(sample, filter(None, terms), absorbed)
        solutions = {i: solve(design, *batch[i]) for i in batch}
        errors = _treatment_errors({i: solutions[i] for i in batch if batch[i][1]})
        for i, solution in solutions.items():
            fitted[i] = Regression(sample, *batch[i], solution, errors.get(i, math.nan))
    return [fitted[i] for i in sorted(fitted)]


def _treatment_errors(solutions: dict[int, Solution]) -> dict[int, float]:
    if not solutions:
        return {}
    influence = np.vstack([s.influence(s.kept[-1:]) for s in solutions.values()])
    variances = covariance(list(solutions.values()), influence).diagonal()
    return dict(zip(solutions, np.sqrt(variances).tolist(), strict=True))
