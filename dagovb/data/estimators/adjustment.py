"""One regression, or one weighting, with a set of controls."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from dagovb.bias.prediction import Prediction
from dagovb.data.checks.levels import as_codes
from dagovb.data.checks.linearity import Linearity, checked
from dagovb.data.estimate_result import AdjustedFit, Estimate
from dagovb.data.ols.regression import Regression, Specification, regress_all
from dagovb.data.sample.variables import against_base
from dagovb.data.study import Study
from dagovb.data.weighting.arm_means import CannotWeight
from dagovb.data.weighting.contrast import Scale, contrast
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Method


def by_adjustment(study: Study, scale: Scale = "difference", base: object = None) -> Estimate:
    """By the study's method. If a default one can't be fitted, by least squares."""
    study.ends()
    _refuse_unfit(study, scale, base)
    if study.controls is None:  # a control that only adds precision must not cost the estimator
        with suppress(CannotWeight):
            return _adjusted(study, study.method, scale, base)
    try:
        return _adjusted(study, study.method, scale, base, smallest=True)
    except CannotWeight as refusal:
        if study.asked_method is not None:
            raise
        return replace(_adjusted(study, "ols", scale, base), fallback=refusal.cause)


def _adjusted(
    study: Study, method: Method, scale: Scale, base: object, *, smallest: bool = False
) -> Estimate:
    if method != "ols" and (kind := study.options.kind_of_error()) != "HC1":
        raise CannotWeight(f"se={kind!r} is defined only for least squares")
    if method != "ols" and _has_levels(study):
        raise CannotWeight("the treatment has more than two levels")
    (treatment, outcome), choice = study.ends(), study.choose(method, smallest=smallest)
    sample = study.sample_of(node for controls in choice.biases for node in controls)
    if _has_levels(study):
        level, arms = against_base(sample[treatment], base)
    else:
        study.refuse_labelled_ends(sample)
        level, arms = None, [sample[treatment]]
    # Each level's contrast is its coefficient in the regression on them all.
    wanted = (
        Specification(
            outcome,
            arm,
            [*(a for a in arms if a is not arm), *study.terms(controls), *study.background],
        )
        for controls in choice.biases
        for arm in arms
    )
    regressions, fits = iter(regress_all(sample, wanted)), list[AdjustedFit]()
    for bias in choice.biases.values():
        fits += _checked_fits(bias, list(islice(regressions, len(arms))), scale, study.alpha)
    return Estimate(study, sample, choice, tuple(fits), method, scale, level)


def _checked_fits(
    bias: Prediction, regressions: list[Regression], scale: Scale, alpha: float
) -> Iterator[AdjustedFit]:
    """A fit for each column of the treatment, with the verdict that the rows bear out."""
    method, arms = bias.method, [regression.regressors[0] for regression in regressions]
    is_plain = method == "ols" and scale == "difference"
    points = [fit if is_plain else contrast(fit, method, scale) for fit in regressions]
    pairs = list(zip(regressions, points, strict=True))
    codes = as_codes(regressions[0].sample, [v for v in regressions[0].controls if v not in arms])
    checks = [Linearity(fit, point, arms, codes, method, scale) for fit, point in pairs]
    claim = checked(bias.claim, checks)
    bias = bias if claim is bias.claim else Prediction.of(claim)
    for (regression, point), check in zip(pairs, checks, strict=True):
        yield AdjustedFit(claim, bias, point, regression, alpha, scale, check)


def _has_levels(study: Study) -> bool:
    return study.question.treatment in study.nodes.vectors and study.options.treated is None


def _refuse_unfit(study: Study, scale: object, base: object) -> None:
    """Raise if the method, the scale or the base does not suit these variables."""
    question, method, options = study.question, study.asked_method, study.options
    binary = question.dag.binary
    if base is not None and not _has_levels(study):
        raise DagovbError(
            "base= is for a treatment of three or more labels. For two, use treated=."
        )
    if scale not in ("difference", "ratio"):
        raise DagovbError(f"scale={scale!r} is unknown. Use 'difference' or 'ratio'.")
    is_weighted = str(method).lower() in ("ipw", "aipw")
    if (is_weighted or scale == "ratio") and question.treatment not in binary:
        option = f"method={method!r}" if is_weighted else "scale='ratio'"
        raise DagovbError(
            f"{option} needs a treatment with two values, and {question.treatment!r} is not one. "
            "Leave that option out, or compare two of the values."
        )
    if scale != "ratio":
        return
    if _has_levels(study):
        raise DagovbError("A ratio compares two levels. Keep the rows of two, or leave out scale=.")
    if (kind := options.kind_of_error()) != "HC1":
        raise DagovbError(f"A ratio has no {kind} standard error. Leave out se=.")
    if question.dag.selected and question.outcome not in binary:
        raise DagovbError(
            f"Selection can shift the mean of {question.outcome!r}, and a ratio of means with it, "
            "even where the difference is unbiased. Use scale='difference'."
        )
