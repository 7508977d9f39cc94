"""The effect at each level of a moderator.

Levels are fitted apart. A continuous moderator multiplies the treatment and the controls, since a
control's uneven effect would otherwise pass for the treatment's (Blackwell and Olson 2022).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from dagovb import limits
from dagovb.bias.step import best_available
from dagovb.data.checks.flexible_terms import curve, shapes
from dagovb.data.checks.levels import MOST_LEVELS
from dagovb.data.checks.linearity import uneven_moderation
from dagovb.data.effects import Effects
from dagovb.data.estimate_result import AdjustedFit, Estimate
from dagovb.data.estimators.adjustment import by_adjustment
from dagovb.data.matching.control_choice import Controls
from dagovb.data.ols.joint_test import CLEAR_P, joint_test
from dagovb.data.ols.regression import regress
from dagovb.data.sample.column_values import Array
from dagovb.data.sample.common_sample import Sample
from dagovb.data.sample.inference import correlations
from dagovb.data.sample.variables import Variable, as_treatment, weighted_mean
from dagovb.data.study import Study, Subgroup
from dagovb.errors import DagovbError
from dagovb.reasoning.separators import is_valid, minimal_set
from dagovb.reasoning.target import refuse_to_fix


def by_moderator(study: Study, moderator: str, base: object) -> Effects:
    question = study.question
    if len(named := question.dag.known(moderator, "moderator")) != 1:
        raise DagovbError("Give by= the name of one node.")
    (moderator,) = named
    if question.target.through or base is not None or (question.treatment in question.vectors):
        raise DagovbError(
            "by= takes neither an indirect effect nor a treatment of several labels. Estimate "
            "those on the rows of each group."
        )
    refuse_to_fix(question.dag, [moderator], {question.treatment, question.outcome})
    if moderator in question.dag.noisy:
        raise DagovbError(
            f"{moderator!r} is measured with error, which blurs the effects at its levels. For the "
            "effects by its recorded value, draw that value as a node of its own."
        )
    controls = _controls_with(study, moderator)
    study = replace(study, controls=controls, kept_for=study.nodes.terms.keys() & controls)
    sample = study.sample_of(controls)
    variable = sample[study.nodes.require([moderator])[0]]
    if variable.is_constant:
        raise DagovbError(f"The moderator {moderator!r} has one value. Leave out by=.")
    if is_continuous := variable.levels is None and not variable.is_binary:
        if (
            study.scale != "difference"
            or study.on_treated
            or study.asked_method not in (None, "ols")
        ):
            raise DagovbError(
                f"A continuous moderator takes least squares and a difference. Cut {moderator!r} "
                "into groups, or leave out scale=, method= and population=."
            )
        parts = dict(_at_three_values(study, sample, variable))
    else:
        parts = dict(_in_each_group(study, sample, moderator, variable))
    compared = list(parts.values())[:: 2 if is_continuous else 1]  # the middle adds nothing
    at_one_dose = _p_at_one_dose(study, sample, variable)
    p_value = _p_of_equality(sample, compared) if at_one_dose is None else at_one_dose
    return Effects(parts, moderator, sample, p_value, is_continuous, at_one_dose is not None)


def _controls_with(study: Study, moderator: str) -> Controls:
    """The named controls or the best, and the moderator. It must not be what makes them invalid."""
    question, named = study.question, study.controls
    if moderator in question.descendants - question.required:
        raise DagovbError(
            f"{question.treatment} affects {moderator!r}, so its groups are not the same people "
            "whatever the treatment. Name a moderator that comes before the treatment."
        )
    measured = question.allowed - study.nodes.absent
    has_set = minimal_set(question, allowed=measured) is not None
    if named is None:
        named = next(iter(study.choose(study.method).biases)) if has_set else None
    controls = {*(best_available(question, measured) if named is None else named), moderator}
    if has_set and not is_valid(question, frozenset(controls)):
        mended = minimal_set(question, {moderator}, measured)
        if mended is None:
            raise DagovbError(
                f"No valid set of controls holds {moderator!r} fixed, so the effect at its levels "
                f"can't be estimated. check(dag, [{moderator!r}]) shows the path that stays open."
            )
        controls = controls if study.controls is not None else set(mended)
    return tuple(sorted(controls))


def _in_each_group(
    study: Study, sample: Sample, node: str, variable: Variable
) -> Iterator[tuple[Any, Estimate]]:
    codes = np.unique(variable.values)
    limits.refuse_above(
        limits.TREATMENT_LEVELS, len(codes), "levels of the moderator", "Merge some."
    )
    for code, label in zip(codes, variable.levels or codes.tolist(), strict=True):
        rows = sample.usable.copy()
        rows[rows] = variable.values == code
        group = replace(study, subgroup=Subgroup(node, rows))
        try:
            as_treatment(group.sample_of(())[study.ends()[0]], None)
            yield label, by_adjustment(group)
        except DagovbError as error:
            raise DagovbError(
                f"Where {node} is {label!r}, there is no estimate. {error}"
            ) from error


def _at_three_values(
    study: Study, sample: Sample, moderator: Variable
) -> Iterator[tuple[float, Estimate]]:
    """With the moderator centred on a value, the treatment's coefficient is its effect there."""
    study.refuse_labelled_ends(sample)
    (treatment, outcome), choice = study.ends(), study.choose("ols")
    ((named, bias),) = choice.biases.items()
    controls = [sample[term] for term in (*study.terms(named), *study.background)]
    x, w = sample.centred(sample[treatment]), sample.centred(moderator)
    mean, sd = weighted_mean(moderator.values, sample.row_weights)[0], _sd(sample, w)
    products = _products(sample, controls, [moderator])
    curves = [term.variable for term in shapes(sample, controls)]
    for offset in -sd, 0, sd:
        slope = Variable(f"{treatment}:{moderator.name}", x * (w - offset))
        fit = regress(sample, outcome, treatment, [*controls, slope, *products])
        bends = [x * (w - offset) ** 2, x * (w - offset) ** 3]
        if not sample[treatment].is_binary:  # centred on its mean at this value of the moderator
            bends.append((x - offset * weighted_mean(x * w, sample.row_weights)[0] / sd**2) ** 2)
        freed = [*curves, *(Variable("bend", bend) for bend in bends)]
        reason = uneven_moderation(fit, freed) if bias.claim.has_verdict else None
        checked = bias.withdrawn(reason) if reason else bias
        adjusted = AdjustedFit(checked.claim, checked, fit, fit, study.alpha)
        yield float(mean + offset), Estimate(study, sample, choice, (adjusted,), "ols")


def _products(sample: Sample, controls: list[Variable], factors: list[Variable]) -> list[Variable]:
    small = [dummy for v in controls if v.width <= MOST_LEVELS for dummy in v.dummies()]
    pairs = product(small, factors)
    return [Variable(f"{v.name}:{w.name}", sample.centred(v) * sample.centred(w)) for v, w in pairs]


def _p_at_one_dose(study: Study, sample: Sample, moderator: Variable) -> float | None:
    """If the treatment's effect is clearly curved, the test of moderation that allows for that.

    Groups that get different doses then have different slopes, though they share one curve.
    """
    treatment, outcome = (sample[end] for end in study.ends())
    if treatment.is_binary or study.scale != "difference" or moderator.width > MOST_LEVELS:
        return None
    controls = [sample[term] for term in (*study.terms(study.controls or ()), *study.background)]
    slopes = _products(sample, [treatment], moderator.dummies())
    bends = [Variable("square", sample.centred(treatment) ** 2)]
    bends += (term.variable for term in curve(sample, treatment))
    rest = [*controls, *_products(sample, controls, moderator.dummies())]
    try:
        fit = regress(sample, outcome, treatment, [*rest, *slopes, *bends])
        only_square = regress(sample, outcome, bends[0], [*rest, *slopes, treatment])
    except DagovbError:
        return None
    test = joint_test(fit, slopes) if only_square.p_value < CLEAR_P else None
    return test.p_value if test else None


def _sd(sample: Sample, centred: Array) -> float:
    return math.sqrt(weighted_mean(centred**2, sample.row_weights)[0] * sample.n / (sample.n - 1))


def _p_of_equality(sample: Sample, parts: Sequence[Estimate]) -> float | None:
    """Wald's test. Groups can share clusters, so their errors need not be independent."""
    from scipy.special import fdtrc

    points = [part.regressions[0].point for part in parts]
    if not all(point.se > 0 for point in points):
        return None
    scores = np.zeros((len(points), sample.n))
    for row, point in zip(scores, points, strict=True):
        row[point.sample.usable[sample.usable]] = point.scores()
    errors = np.array([point.error.scale for point in points])
    steps = np.diff(np.eye(len(points)), axis=0)
    gaps = steps @ [point.estimate for point in points]
    covariance = steps @ (correlations(sample, scores) * np.outer(errors, errors)) @ steps.T
    statistic = gaps @ np.linalg.pinv(covariance, hermitian=True) @ gaps / len(gaps)
    return float(fdtrc(len(gaps), min(point.error.df for point in points), statistic))
