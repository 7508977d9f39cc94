"""An estimate, corrected for known rates of misclassification.

If a column x* has sensitivity s and specificity t, then (x* − (1 − t)) / (s + t − 1) has the true
x for its mean, given everything else. So each row is split into a 1 with that weight and a 0 with
the rest, and any estimator that sums over rows is then right on average. This is the matrix method
of Barron (1977), row by row. Some weights are negative.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dagovb.data.ols.regression import Regression
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.inference import Derived, PointEstimate
from dagovb.data.weighting.arm_means import arm_means
from dagovb.data.weighting.contrast import Estimator, as_zero_or_one, control_columns
from dagovb.data.weighting.odds import log_odds_ratio
from dagovb.errors import DagovbError
from dagovb.reasoning.question import Scale


class Rates(NamedTuple):
    sensitivity: float = 1.0
    specificity: float = 1.0

    @property
    def youden(self) -> float:
        return self.sensitivity + self.specificity - 1

    def true_share(self, recorded: Array) -> Array:
        return np.asarray((recorded - (1 - self.specificity)) / self.youden)


EXACT = Rates()


@dataclass(frozen=True, eq=False)
class Corrected:
    """The variables of a `regression`, with these rates for its treatment and its outcome."""

    regression: Regression
    scale: Scale
    of_treatment: Rates = EXACT
    of_outcome: Rates = EXACT

    def without_confounding(self, log_factor: float) -> PointEstimate | None:
        """Less a bias of this factor, with a ratio as its logarithm. None if there is no such."""
        try:
            with np.errstate(all="ignore"):
                found = self._effect(log_factor)
        except (DagovbError, np.linalg.LinAlgError):
            return None
        is_sound = math.isfinite(found.estimate) and np.isfinite(found.influence).all()
        return replace(found, leverage=self.regression.for_few_events) if is_sound else None

    def _effect(self, log_factor: float) -> Derived:
        treatment, outcome = self.regression.regressors[0], self.regression.outcome
        if self.scale == "odds":
            per_unit = log_factor / treatment.span
            return Derived.of(self._log_odds.estimate - per_unit, (1, self._log_odds))
        if not treatment.is_binary:
            return self.regression.times(1 / self.of_outcome.youden)
        without, with_it = self._mean(0, log_factor), self._mean(1, -log_factor)
        if self.scale == "difference":
            unit = outcome.span if outcome.is_binary else 1
            return (with_it - without).times(unit / treatment.span)
        if min(without.estimate, with_it.estimate) <= 0:
            raise DagovbError("A risk would be 0 or less.")
        return with_it.log() - without.log()

    def _mean(self, arm: int, log_factor: float) -> Derived:
        """If everyone were in this arm. Only the other arm's part is unseen, and so biased."""
        mean = self._means[arm]
        if not log_factor:
            return mean
        x, y, weights = self._rows(with_outcome=True)
        seen, others = (self._average(values, weights) for values in ((x == arm) * y, x != arm))
        unseen = (mean - seen).times(math.exp(min(log_factor, 700)))
        unseen = min(unseen, others, key=lambda part: part.estimate)  # a risk is at most 1
        return Derived.of(seen.estimate + unseen.estimate, (1, seen), (1, unseen))

    @cached_property
    def _means(self) -> list[Derived]:
        """A mean is linear in the outcome, so that is corrected last."""
        x, y, weights = self._rows(with_outcome=False)
        found = arm_means(self._controls(len(x)), x, y, weights)
        means, youden = self.of_outcome.true_share(found.means), self.of_outcome.youden
        return [
            self._derived(mean, scores / youden, found.parameters)
            for mean, scores in zip(means, found.influence, strict=True)
        ]

    @cached_property
    def _log_odds(self) -> PointEstimate:
        if self.of_treatment == self.of_outcome == EXACT:
            return Estimator("logistic", "odds").point(self.regression)
        x, y, weights = self._rows(with_outcome=True)
        found = log_odds_ratio(self._controls(len(x)), x, y, weights)
        unit = self.regression.regressors[0].span if self.regression.regressors[0].is_binary else 1
        return self._derived(found.estimate / unit, found.influence / unit, found.parameters)

    def _rows(self, *, with_outcome: bool) -> tuple[Array, Array, Array]:
        """The treatment, the outcome and the weight. A split row's copies are one sample apart."""
        sample = self.regression.sample
        variables = self.regression.regressors[0], self.regression.outcome
        ends = [1.0 * (as_zero_or_one(v) if v.is_binary else v.values) for v in variables]
        weights = np.ones(sample.n) if sample.row_weights is None else sample.row_weights
        of_outcome = self.of_outcome if with_outcome else EXACT
        for end, rates in enumerate([self.of_treatment, of_outcome]):
            if rates != EXACT:
                shares, count = rates.true_share(ends[end]), len(weights)
                weights = np.concatenate([weights * shares, weights * (1 - shares)])
                ends = [np.tile(values, 2) for values in ends]
                ends[end] = np.repeat([1.0, 0.0], count)
        return ends[0], ends[1], weights

    def _controls(self, rows: int) -> Array:
        return np.tile(control_columns(self.regression), rows // self.regression.sample.n)

    def _average(self, values: Array, weights: Array) -> Derived:
        shares = weights / weights.sum()
        return self._derived(shares @ values, shares * (values - shares @ values), 1)

    def _derived(self, value: float, scores: Array, parameters: int) -> Derived:
        sample = self.regression.sample
        df_resid = max(sample.n - parameters, 1)
        influence = scores.reshape(-1, sample.n).sum(axis=0) * sample.small_sample_factor(df_resid)
        return Derived(sample, float(value), influence, df_resid, self.regression.has_error)
