"""A Monte Carlo trial of one numeric model: many samples, and a regression on each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import NormalDist
from typing import Literal

import numpy as np

from dagovb.bias.prediction import Prediction
from dagovb.data.weighting.arm_means import arm_means
from dagovb.data.weighting.odds import log_odds_ratio
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.model.estimand import Estimand
from dagovb.model.solver import Floats
from dagovb.simulation.parameters import stream
from dagovb.simulation.sampler import Sampler, in_threads
from dagovb.simulation.truth import effect_by_formula, outcome_gaps, true_log_odds_ratio

ERROR_RATE = 1e-5
"""How often an interval misses the bias."""
MARGIN = 0.05
"""A bias counts as none below this share of sd(outcome's residual) / sd(treatment's residual)."""

_LOST_TO_ROUNDING = 1e-5  # a residual's sd, as a share of the variable's
_FEWEST_EVENTS = 500  # of a binary outcome; with fewer, the mean estimate is far from normal


@dataclass(frozen=True, eq=False)
class Trial:
    """What the regressions gave in one `model`. The `interval` is for the bias.

    With several binary nodes, "no bias" claims only that any bias is immaterial. The trial of such
    a claim `allows_small_bias`.
    """

    model: DAG
    true_effect: float
    mean_estimate: float
    interval: tuple[float, float]
    margin: float
    estimates: Floats = field(repr=False)
    allows_small_bias: bool = False

    @property
    def bias(self) -> float:
        return self.mean_estimate - self.true_effect

    @property
    def observed(self) -> str:
        """The sign shown: "+", "-", "0" (the interval lies within the margin) or "?"."""
        low, high = self.interval
        is_small = -self.margin < low and high < self.margin
        if (low > 0 or high < 0) and not (is_small and self.allows_small_bias):
            return "+" if low > 0 else "-"
        return "0" if is_small else "?"


def run_trial(
    model: DAG,
    prediction: Prediction,
    *,
    among_selected: bool,
    n: int,
    samples: int,
    seed: tuple[int, int],
    advance: Callable[[int], object],
) -> Trial:
    """The true effect is the population's, or else that `among_selected`."""
    question = prediction.question.asked_of(model)
    first = Estimand.of(question, prediction.controls)
    second = prediction.subtracted and replace(prediction.subtracted, graph=first.graph)
    estimand, graph = second or first, first.graph
    outcome = graph.columns.get(estimand.y, estimand.y)
    sampler = Sampler(
        model, graph.in_order(graph.ancestors([*estimand.nodes, outcome, *model.selected])), graph
    )
    names = [*sorted(estimand.given - model.selected), estimand.regressor, outcome]
    rows = [sampler.row_of[name] for name in names]
    continuous = np.array([graph.named([name]).isdisjoint(model.binary) for name in names])
    at_once = max(1, sampler.block_rows // n)
    known_effect = None if among_selected else effect_by_formula(sampler, question, first, second)
    error_of_effect = 0.0
    if question.is_odds:
        known_effect, error_of_effect = true_log_odds_ratio(
            sampler, question, names[:-2], partial(stream, seed[0], 6, seed[1]), among_selected
        )
    shorter = [i for i, name in enumerate(names) if name in first.given or name in names[-2:]]

    def slopes(products: Floats) -> tuple[Floats, Floats]:
        estimates, scales = _slopes(products, continuous)
        if second:
            estimates = (
                _slopes(products[:, shorter][:, :, shorter], continuous[shorter])[0] - estimates
            )
        return estimates, scales

    method = prediction.method if names[:-2] or question.is_odds else "ols"
    large_sample: list[tuple[int, float, int]] = []

    def batch(start: int) -> tuple[Floats, Floats, Floats, Floats]:
        count, random = min(at_once, samples - start), partial(stream, seed[0], 3, seed[1], start)
        values = sampler.sample(count * n, random(0))[rows]
        data = values.reshape(len(rows), count, n).swapaxes(0, 1)
        sample_means = data.mean(axis=2)
        centred, means = data - sample_means[:, :, None], sample_means.mean(axis=0)
        products = centred @ centred.swapaxes(1, 2)
        if method == "ols":
            estimates, _ = slopes(products)
        else:
            estimates = np.array([_weighted(sample, method) for sample in data])
            large_sample.append((start, _weighted(values, method), count))
        total = products.sum(axis=0) + n * (sample_means - means).T @ (sample_means - means)
        if known_effect is None:
            gaps = outcome_gaps(sampler, question, values[-2], partial(random, 1), among_selected)
            return estimates, total, means, gaps.reshape(count, n).mean(axis=1)
        return estimates, total, means, np.full(count, known_effect)

    parts, truths = [], []
    pooled, centre, seen = np.zeros((len(rows), len(rows))), np.zeros(len(rows)), 0
    for estimates, products, means, truth in in_threads(batch, range(0, samples, at_once)):
        added, gap = len(estimates), means - centre
        pooled += products + np.outer(gap, gap) * n * seen * added / (seen + added)
        seen += added
        centre += gap * added / seen
        parts.append(estimates)
        truths.append(truth)
        advance(added)
    (pooled_estimate,), (scale,) = slopes(pooled[None])
    if large_sample:
        _, by_batch, sizes = zip(*sorted(large_sample), strict=True)
        pooled_estimate = np.average(by_batch, weights=sizes)
    if question.is_odds:  # the margin is then for one standard deviation of the treatment
        scale /= math.sqrt(pooled[-1, -1] / (n * samples))
    trial = _summary(model, np.concatenate(parts), np.concatenate(truths), pooled_estimate, scale)
    doubt = -NormalDist().inv_cdf(ERROR_RATE / 2) * error_of_effect
    trial = replace(trial, interval=(trial.interval[0] - doubt, trial.interval[1] + doubt))
    rarer_share = min(centre[-1], 1 - centre[-1])
    if not continuous[-1] and rarer_share * n * samples < _FEWEST_EVENTS:
        return replace(trial, interval=(-math.inf, math.inf))
    return trial


def _summary(model: DAG, estimates: Floats, truths: Floats, pooled: float, scale: float) -> Trial:
    from scipy.special import stdtrit

    usable = np.isfinite(estimates)
    estimates, errors = estimates[usable], (estimates - truths)[usable]
    truth = float(truths[0] if np.ptp(truths) == 0 else truths.mean())
    mean = float(estimates.mean()) if len(estimates) else math.nan
    interval = -math.inf, math.inf
    if len(errors) > 1 and usable.mean() > 0.5:
        critical = -stdtrit(len(errors) - 1, ERROR_RATE / 2)
        # With a binary node, an estimator is a little off in small samples. Its value on the pooled
        # rows shows by how much, and that is no evidence against a prediction.
        half_width = float(critical * errors.std(ddof=1) / len(errors) ** 0.5 + abs(mean - pooled))
        if math.isfinite(half_width):
            interval = mean - truth - half_width, mean - truth + half_width
    return Trial(model, truth, mean, interval, float(MARGIN * scale), estimates)


def _slopes(products: Floats, continuous: np.ndarray) -> tuple[Floats, Floats]:
    """From cross-products of (controls, x, y): the slope on x, and sd(y | all) / sd(x | controls).

    NaN for a sample in which x does not vary, or in which rounding has swamped some noise.
    """
    norms = np.sqrt(np.diagonal(products, axis1=1, axis2=2).clip(min=0))
    norms[norms < 1e-300] = 1
    correlations = products / norms[:, :, None] / norms[:, None]
    # The ridge lets a binary control be constant, or a twin of another, in a small sample.
    lower = np.linalg.cholesky(correlations + 1e-12 * np.eye(len(continuous)))
    residuals = np.diagonal(lower, axis1=1, axis2=2)
    lost = residuals < _LOST_TO_ROUNDING
    units = np.where(lost[:, -2] | (lost & continuous).any(axis=1), np.nan, norms[:, -1])
    units = units / norms[:, -2] / residuals[:, -2]
    return lower[:, -1, -2] * units, residuals[:, -1] * units


def _weighted(values: Floats, method: Literal["ipw", "aipw", "logistic"]) -> float:
    """From rows of (controls, x, y), the estimate that `estimate` gives; NaN if it has none."""
    try:
        if method == "logistic":
            return log_odds_ratio(values[:-2], values[-2], values[-1]).estimate
        untreated, treated = arm_means(values[:-2], values[-2], values[-1], method=method).means
    except DagovbError:
        return math.nan
    return float(treated - untreated)
