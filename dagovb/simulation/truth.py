"""The true effect in a numeric model: by a formula where there is one, and else by experiment."""

import math
from collections.abc import Callable

import numpy as np

from dagovb.data.weighting.odds import log_odds_ratio
from dagovb.errors import DagovbError
from dagovb.model.estimand import Estimand
from dagovb.model.solver import Floats
from dagovb.reasoning.question import Question
from dagovb.simulation.sampler import Intervention, Sampler

_TREATMENT_STEP = 0.1  # of the treatment's sd
_STEP_FOR_ODDS, _ROWS_FOR_ODDS, _CELLS_FOR_ODDS = 0.3, 600_000, 10_000_000

Stream = Callable[[], np.random.Generator]


def effect_by_formula(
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


def outcome_gaps(
    sampler: Sampler, question: Question, treatment: Floats, random: Stream, among_selected: bool
) -> Floats:
    """What a higher rather than a lower treatment does to each unit."""
    step, row = _TREATMENT_STEP * float(treatment.std()), sampler.row_of[question.outcome]
    low, high, gap = _experiment(sampler, question, len(treatment), step, random, among_selected)
    return np.asarray((high[row] - low[row]) / gap)


def true_log_odds_ratio(
    sampler: Sampler, question: Question, controls: list[str], random: Stream, among_selected: bool
) -> tuple[float, float]:
    """With its standard error. It compares two arms that are alike in the earlier controls.

    A continuous treatment is moved a little from where it is, so the arms are alike in that too.
    """
    if not question.carriers:
        return 0.0, 0.0
    x, y = sampler.row_of[question.treatment], sampler.row_of[question.outcome]
    count = min(_ROWS_FOR_ODDS, _CELLS_FOR_ODDS // len(sampler.row_of))
    step = _STEP_FOR_ODDS * float(sampler.population(5000, random())[x].std())
    low, high, gap = _experiment(sampler, question, count, step, random, among_selected)
    later = question.descendants - question.held
    rows = [sampler.row_of[node] for node in controls if node not in later]
    if question.treatment not in sampler.dag.binary:
        rows.append(x)
    both, arms = np.hstack([low, high]), np.repeat([0.0, gap], count)
    try:
        found = log_odds_ratio(both[rows], arms, both[y])
    except DagovbError:  # as when the outcome all but never happens
        return 0.0, math.inf
    # The arms share their noises, so only the units whose outcome changes add to the error.
    errors = found.influence[:count] + found.influence[count:]
    return found.estimate, math.sqrt(errors @ errors)


def _experiment(
    sampler: Sampler, question: Question, count: int, step: float, random: Stream, selected: bool
) -> tuple[Floats, Floats, float]:
    """The same units under a lower and a higher treatment, and the gap between the two."""
    is_binary = question.treatment in sampler.dag.binary
    keep, low, high = (0, 0.0, 1.0) if is_binary else (1, -step, step)

    def arm(level: float) -> Floats:
        change = Intervention({}, question.treatment, question.carriers, lambda x: keep * x + level)
        return (sampler.sample if selected else sampler.population)(count, random(), change)

    return arm(low), arm(high), high - low
