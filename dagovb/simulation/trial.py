"""A Monte Carlo trial of one numeric model: many samples, and a regression on each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from dagovb.bias.prediction import Prediction
from dagovb.data.weighting.arm_means import CannotWeight, arm_means
from dagovb.graph.dag import DAG
from dagovb.model.estimand import Estimand
from dagovb.model.solver import Floats
from dagovb.reasoning.question import Question
from dagovb.simulation.parameters import stream
from dagovb.simulation.sampler import Intervention, Sampler, in_threads

ERROR_RATE = 1e-5
"""How often an interval misses the bias."""
MARGIN = 0.05
"""A bias counts as none below this share of sd(outcome's residual) / sd(treatment's residual)."""

_LOST_TO_ROUNDING = 1e-5  # a residual's sd, as a share of the variable's
_FEWEST_EVENTS = 500  # of a binary outcome; with fewer, the mean estimate is far from normal
_TREATMENT_STEP = 0.1  # of the treatment's sd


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
    sampler = Sampler(model, graph.in_order({*estimand.nodes, outcome}), graph)
    names = [*sorted(estimand.given - model.selected), estimand.regressor, outcome]
    rows = [sampler.row_of[name] for name in names]
    continuous = np.array([name not in model.binary for name in names])
    at_once = max(1, sampler.block_rows // n)
    known_effect = None if among_selected else _known_effect(sampler, question, first, second)
    shorter = [i for i, name in enumerate(names) if name in first.given or name in names[-2:]]

    def slopes(products: Floats) -> tuple[Floats, Floats]:
        estimates, scales = _slopes(products, continuous)
        if second:
            estimates = (
                _slopes(products[:, shorter][:, :, shorter], continuous[shorter])[0] - estimates
            )
        return estimates, scales

    method = prediction.method if names[:-2] else "ols"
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
            gaps = _outcome_gaps(sampler, question, values[-2], partial(random, 1), among_selected)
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
    trial = _summary(model, np.concatenate(parts), np.concatenate(truths), pooled_estimate, scale)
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


def _weighted(values: Floats, method: Literal["ipw", "aipw"]) -> float:
    """From rows of (controls, x, y), the estimate that `estimate` gives; NaN if it has none."""
    try:
        untreated, treated = arm_means(values[:-2], values[-2], values[-1], method=method).means
    except CannotWeight:
        return math.nan
    return float(treated - untreated)


def _known_effect(
    sampler: Sampler, question: Question, estimand: Estimand, subtracted: Estimand | None
) -> float | None:
    """The true effect, where a formula gives it."""
    dag, model = sampler.dag, sampler.model
    if subtracted:  # its paths are all linear, and any others cancel
        return float(model.precisely(lambda: model.effect(estimand) - model.effect(subtracted)))
    if any(node in dag.binary for node in question.carriers):
        upstream = dag.structure.ancestors([question.outcome])
        linearised = model.linearised(dag)
        if linearised is None or sum(node in dag.binary for node in upstream) > 1:
            return None
        model = linearised
    return float(model.precisely(lambda: model.effect(estimand)))


def _outcome_gaps(
    sampler: Sampler,
    question: Question,
    treatment: Floats,
    random: Callable[[], np.random.Generator],
    among_selected: bool,
) -> Floats:
    """The effect by experiment: what a higher rather than a lower treatment does to each unit."""
    step = _TREATMENT_STEP * float(treatment.std())
    keep, low, high = (
        (1, -step, step) if question.treatment not in sampler.dag.binary else (0, 0, 1)
    )

    def outcomes(level: float) -> Floats:
        change = Intervention({}, question.treatment, question.carriers, lambda x: keep * x + level)
        draw = sampler.sample if among_selected else sampler.population
        values = draw(len(treatment), random(), change)
        return np.asarray(values[sampler.row_of[question.outcome]])

    return (outcomes(high) - outcomes(low)) / (high - low)
