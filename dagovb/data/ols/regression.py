"""The one least-squares routine. Its results equal statsmodels' on the full dummy design."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, groupby, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dagovb import limits
from dagovb.data.ols.covariance import FULL_LEVERAGE, inflation, sandwich
from dagovb.data.ols.design import Absorbed, Design, to_absorb
from dagovb.data.ols.solution import CollinearTreatment, Solution, solve, solved
from dagovb.data.sample import leverage
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.sample.variables import Variable, as_numeric, weighted_mean
from dagovb.errors import DagovbError

MOST_TESTED_DUMMIES = 500
_FEWEST_EVENTS = 10
_SCORES_AT_ONCE = 1_000_000


class Specification(NamedTuple):
    """A regression to run, with an intercept. The outcome and treatment are numeric variables."""

    outcome: str | Variable
    treatment: str | Variable | None
    controls: Sequence[str | Variable] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Regression(PointEstimate):
    """A fitted regression. `estimate` and `se` are the treatment's, and NaN if it has none."""

    sample: Sample
    outcome: Variable
    treatment: Variable | None
    controls: tuple[Variable, ...]
    solution: Solution
    estimate: float
    se: float
    df_resid: int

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
        return self.solution.classical_se

    @property
    def r2(self) -> float:
        total = self.total_squares
        return max(1 - self.residual_squares / total, 0.0) if total else math.nan

    @property
    def adjusted_r2(self) -> float:
        return 1 - (1 - self.r2) * (self.sample.n - 1) / self.df_resid

    @property
    def regressors(self) -> tuple[Variable, ...]:
        return (self.treatment, *self.controls) if self.treatment else self.controls

    @cached_property
    def redundant(self) -> tuple[str, ...]:
        """The columns that were left out, because the other controls determine them."""
        design, kept = self.solution.design, set(self.solution.kept)
        constant = [variable.name for variable in self.controls if not variable.width]
        names: list[str] = []
        for variable in self.controls:
            if variable not in design.absorbed:
                names += (design.names[c] for c in design.spans[variable] if c not in kept)
            elif not design.kept_levels[variable].all():
                names += compress(variable.columns, ~design.kept_levels[variable])
        return (*constant, *names)

    def slopes(self, variable: str | Variable) -> Array:
        """The coefficient of each column of a regressor. A redundant column has 0."""
        design, residual = self.solution.design, self.solution.residual
        variable = self.sample[variable]
        if variable in design.level_effects:
            intercepts = residual @ design.level_effects[variable]
            return np.asarray(intercepts[1:] - intercepts[0])
        if variable in design.absorbed:
            return np.zeros(variable.width)
        return 0.0 - residual[list(design.spans[variable])]

    def standard_errors(self, variables: Iterable[str | Variable]) -> pd.Series:
        """By column, for these regressors.

        Redundant columns are left out. So are those of the largest absorbed categorical, and of any
        other that has many hundreds of levels.
        """
        wanted = [self.sample[variable] for variable in variables]
        solution = self._with_dummies(wanted)
        design, kept = solution.design, set(solution.kept)
        columns = [c for variable in wanted for c in design.spans.get(variable, ()) if c in kept]
        errors = np.sqrt(sandwich([solution], solution.influence(columns)).variances())
        if self.sample.se != "classical":
            errors[[self.sample.hides_noise_of(design.owners[c]) for c in columns]] = math.nan
        return pd.Series(errors, [design.names[c] for c in columns])

    def residuals(self) -> pd.Series:
        values = self.solution.design.combine(self.solution.residual)
        return pd.Series(values, self.sample.index, name=self.outcome.name, copy=False)

    def estimates_for(self, outcomes: Iterable[Variable]) -> list[Array]:
        """The treatment's coefficient with each column of each variable as the outcome."""
        weights = self.outcome_weights()
        return [
            np.array([weights @ self.sample.centred(variable)])
            if variable.levels is None
            else np.bincount(variable.values, weights)[1:]
            for variable in outcomes
        ]

    def scores(self) -> Array:
        return next(scores_of([self]))

    def corrections(self) -> list[leverage.Correction]:
        return [*self._for_leverage(), *self.for_few_events()]

    def for_few_events(self) -> list[leverage.Correction]:
        """An arm with few events can have far too small a variance, so the pooled one counts."""
        treatment, outcome = self.regressors[0], self.outcome
        if not (outcome.is_binary and treatment.is_binary and self.se > 0):
            return []
        cells = 2 * (treatment.values == treatment.values.max()) + (
            outcome.values == outcome.values.max()
        )
        is_sparse = np.bincount(cells, minlength=4).min() < _FEWEST_EVENTS
        return [leverage.Correction(self.classical_se / self.se, math.inf)] * bool(is_sparse)

    def _for_leverage(self) -> list[leverage.Correction]:
        """The controls count through the constant, and through their prediction of the treatment.

        Those are the directions in which their leverage bears on the treatment's coefficient.
        """
        solution, sample = self.solution, self.sample
        design, place = solution.design, solution.kept[-1]
        own = solution.basis[-1] / solution.basis[-1, place]
        regressors = tuple(solution.kept)  # many outcomes may share them, as in `balance`
        if regressors not in design.has_plenty:
            is_even = leverage.are_plenty(sample, design.combine(own), sample.row_weights)
            design.has_plenty[regressors] = is_even
        if design.has_plenty[regressors]:
            return []
        predicted = np.eye(design.width)[place] - own
        loadings = np.array([own, predicted, solution.residual])
        unexplained, explained, residuals = design.combine(loadings)
        others = [] if design.nested else [np.ones(sample.n)]
        others += [explained] if explained.std() > 1e-6 * unexplained.std() else []
        return leverage.corrections(sample, [*others, unexplained], residuals, sample.row_weights)

    @cached_property
    def fit(self) -> Any:
        """The same regression as a statsmodels result, with its dummies written out."""
        from dagovb.data.ols.statsmodels_fit import refuse_large, statsmodels_fit

        nested = [v for v in self.controls if v in self.solution.design.nested]
        refuse_large(self.sample, [v for v in self.regressors if v not in nested])
        same = self._without_exact_rows() if self.sample.se in ("HC2", "HC3") else self
        redundant = set(same.redundant)
        slopes = {
            dummy: slope
            for variable in same.regressors
            if variable not in nested
            for dummy, slope in zip(variable.dummies(), same.slopes(variable), strict=True)
            if dummy.name not in redundant
        }
        effects = [_without_levels(variable, redundant) for variable in nested]
        outcome, *columns = _net_of(same.sample, [same.outcome, *slopes], effects)
        slopes = dict(zip(columns, slopes.values(), strict=True))
        return statsmodels_fit(same.sample, outcome, slopes, same.se if same.treatment else None)

    def _with_dummies(self, wanted: list[Variable]) -> Solution:
        """The same solution, with those dummies written out for which there is room."""
        design = self.solution.design
        room = min(
            MOST_TESTED_DUMMIES, limits.CELLS_IN_MEMORY // 10 // len(design.group_weights) - 1
        )
        written = [v for v in design.effects if v in wanted and v.width <= room]
        if not written:
            return self.solution
        absorbed = tuple(v for v in design.level_effects if v not in written)
        variables = (v for v in self.regressors if v in written or v in design.spans)
        wider = Design(self.sample, [self.outcome, *variables], absorbed)
        # The coefficients keep their meaning only if the same dummies are left out.
        if wider.absorbed_rank(absorbed) != design.absorbed_rank(absorbed):
            return self.solution
        dropped = set(self.redundant)
        kept = [c for c in range(1, wider.width) if wider.names[c] not in dropped]
        return solved(wider, self.outcome, kept, self.df_resid)

    def _without_exact_rows(self) -> "Regression":
        """Refitted without the rows of leverage 1, for which statsmodels would divide 0 by 0."""
        blocks = self.solution.design.blocks()
        rows = np.concatenate([self.solution.leverage(*block) for block in blocks]) <= FULL_LEVERAGE
        if rows.all():
            return self
        treatment = self.treatment and self.treatment.on(rows)
        controls = [variable.on(rows) for variable in self.controls]
        try:
            return regress(self.sample.on(rows), self.outcome.on(rows), treatment, controls)
        except CollinearTreatment:
            raise DagovbError(
                "The estimate depends on a row that the regression fits exactly, and statsmodels "
                f"has no {self.sample.se} standard error for that. Use se='HC1' to get its fit."
            ) from None

    def outcome_weights(self, loadings: Array | None = None) -> Array:
        """How much each row's outcome counts in a coefficient, by default the treatment's."""
        solution = self.solution
        loadings = solution.influence(solution.kept[-1:])[0] if loadings is None else loadings
        weights = solution.design.combine(loadings)
        return weights * self.sample.weights.values if self.sample.weights else weights

    def __repr__(self) -> str:
        names = ", ".join(variable.name for variable in self.regressors) or "a constant"
        return f"<Regression of {self.outcome.name} on {names}>"


def scores_of(fits: Iterable[Regression]) -> Iterator[Array]:
    """Each regression's scores. Those on one design share their passes over the rows."""
    for design, group in groupby((fit.solution for fit in fits), lambda solution: solution.design):
        weights = 1 if design.weights is None else design.weights
        while some := list(islice(group, 1 + _SCORES_AT_ONCE // design.sample.n)):
            loadings = [row for s in some for row in (s.influence(s.kept[-1:])[0], s.residual)]
            rows = design.combine(np.array(loadings))
            for solution, influence, residual in zip(some, rows[::2], rows[1::2], strict=True):
                yield influence * weights * residual * inflation(solution)


def regress(
    sample: Sample,
    outcome: str | Variable,
    treatment: str | Variable | None,
    controls: Iterable[str | Variable] = (),
) -> Regression:
    return regress_all(sample, [Specification(outcome, treatment, tuple(controls))])[0]


def regress_all(sample: Sample, specifications: Iterable[Specification]) -> list[Regression]:
    """Fit them together. Those that absorb the same variables share their passes over the rows."""
    batches: dict[Absorbed, dict[int, tuple[Variable, Variable | None, tuple[Variable, ...]]]] = {}
    for i, wanted in enumerate(specifications):
        outcome = as_numeric(sample[wanted.outcome], "outcome")
        treatment = as_numeric(sample[wanted.treatment], "treatment") if wanted.treatment else None
        controls = tuple(dict.fromkeys(sample[variable] for variable in wanted.controls))
        batches.setdefault(to_absorb(sample, controls), {})[i] = outcome, treatment, controls

    fitted = {}
    for absorbed, batch in batches.items():
        variables = (
            variable for y, d, controls in batch.values() for variable in (y, d, *controls)
        )
        design = Design(sample, filter(None, variables), absorbed)
        solutions = {i: solve(design, *batch[i]) for i in batch}
        errors = _treatment_errors({i: solutions[i] for i in batch if batch[i][1]})
        for i, solution in solutions.items():
            slope = 0.0 - float(solution.residual[solution.kept[-1]]) if i in errors else math.nan
            se = math.nan if _is_foregone(solution, batch[i][0]) else errors.get(i, math.nan)
            fitted[i] = Regression(sample, *batch[i], solution, slope, se, solution.df_resid)
    return [fitted[i] for i in sorted(fitted)]


def _is_foregone(solution: Solution, outcome: Variable) -> bool:
    """Whether a binary outcome is fitted exactly, as can happen by chance in a small sample."""
    total = solution.design.total_squares[solution.design.spans[outcome].start]
    return bool(solution.residual_squares < 1e-14 * total) and outcome.is_binary


def _treatment_errors(solutions: dict[int, Solution]) -> dict[int, float]:
    """NaN in place of a robust standard error that is known to be far too small."""
    if not solutions:
        return {}
    influence = np.vstack([s.influence(s.kept[-1:]) for s in solutions.values()])
    variances = sandwich(list(solutions.values()), influence).variances()
    errors = dict(zip(solutions, np.sqrt(variances).tolist(), strict=True))
    design = next(iter(solutions.values())).design
    sample, treatments = design.sample, {i: design.owners[s.kept[-1]] for i, s in solutions.items()}
    hidden = {
        v for v in {*treatments.values()} if sample.se != "classical" and sample.hides_noise_of(v)
    }
    for i, solution in solutions.items():
        # If the controls leave variation in only one cluster, the clustered error is exactly 0.
        is_void = sample.clusters and errors[i] < 1e-7 * solution.classical_se
        if is_void or treatments[i] in hidden:
            errors[i] = math.nan
    return errors


def _without_levels(factor: Variable, dummies: set[str]) -> Variable:
    """The categorical without these dummies, whose levels join the base."""
    is_kept = np.array([True, *(name not in dummies for name in factor.columns)])
    codes = np.where(is_kept, np.cumsum(is_kept) - 1, 0)
    return Variable(
        factor.name, codes[factor.values], tuple(compress(factor.levels or (), is_kept))
    )


def _net_of(sample: Sample, variables: list[Variable], effects: list[Variable]) -> list[Variable]:
    """Each variable with these fixed effects removed, and its mean kept."""
    if not effects:
        return variables
    fits = regress_all(sample, (Specification(variable, None, effects) for variable in variables))
    return [
        Variable(v.name, fit.residuals().to_numpy() + weighted_mean(v.values, sample.row_weights))
        for v, fit in zip(variables, fits, strict=True)
    ]
