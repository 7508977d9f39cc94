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
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.sample.variables import against_base
from dagovb.data.study import Study
from dagovb.data.weighting.arm_means import CannotWeight
from dagovb.data.weighting.contrast import Estimator
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Method


def by_adjustment(study: Study, base: object = None) -> Estimate:
    """By the study's method. If a default one can't be fitted, by least squares."""
    study.ends()
    refuse_unsuited(study, base)
    method = study.method
    has_no_other = study.on_treated or study.question.is_odds
    if _has_levels(study) and study.scale == "ratio":
        method, has_no_other = "aipw" if method == "ols" else method, True
    if study.controls is None:  # a control that only adds precision must not cost the estimator
        with suppress(CannotWeight):
            return _adjusted(study, method, base)
    try:
        return _adjusted(study, method, base, smallest=True)
    except CannotWeight as refusal:
        if study.question.is_odds:
            raise DagovbError(
                f"The logistic regression can't be fitted: {refusal.cause}."
            ) from None
        if study.asked_method is not None or has_no_other:
            raise
        return replace(_adjusted(study, "ols", base), fallback=refusal.cause)


def _adjusted(study: Study, method: Method, base: object, *, smallest: bool = False) -> Estimate:
    is_weighted = method in ("ipw", "aipw")
    if is_weighted and (kind := study.options.kind_of_error()) != "HC1":
        raise CannotWeight(f"se={kind!r} is defined only for least squares")
    if is_weighted and _has_levels(study) and study.scale != "ratio":
        raise CannotWeight("the treatment has more than two levels")
    (treatment, outcome), choice = study.ends(), study.choose(method, smallest=smallest)
    sample = study.sample_of(node for controls in choice.biases for node in controls)
    if _has_levels(study):
        level, arms = against_base(sample[treatment], base)
    else:
        study.refuse_labelled_ends(sample)
        level, arms = None, [sample[treatment]]
    estimator = Estimator(method, study.scale, study.on_treated, tuple(arm.name for arm in arms))
    terms = [[*study.terms(controls), *study.background] for controls in choice.biases]
    # Each level's contrast is its coefficient in the regression on them all.
    wanted = (
        Specification(outcome, arm, [*(a for a in arms if a is not arm), *held])
        for held in terms
        for arm in arms
    )
    regressions, fits = iter(regress_all(sample, wanted)), list[AdjustedFit]()
    for bias, held in zip(choice.biases.values(), terms, strict=True):
        index = None
        if study.dropout and method == "ipw" and not (level or study.subgroup or study.on_treated):
            index = study.dropout.treatment_index(sample, treatment, held)
        own = list(islice(regressions, len(arms)))
        points = [estimator.point(regression, index) for regression in own]
        fits += _checked_fits(bias, own, points, estimator, study.alpha)
    return Estimate(study, sample, choice, tuple(fits), method, study.scale, level)


def _checked_fits(
    bias: Prediction,
    regressions: list[Regression],
    points: list[PointEstimate],
    estimator: Estimator,
    alpha: float,
) -> Iterator[AdjustedFit]:
    """A fit for each column of the treatment, with the verdict that the rows bear out."""
    arms = [regression.regressors[0] for regression in regressions]
    pairs = list(zip(regressions, points, strict=True))
    codes = as_codes(regressions[0].sample, [v for v in regressions[0].controls if v not in arms])
    checks = [Linearity(fit, point, arms, codes, estimator) for fit, point in pairs]
    claim = checked(bias.claim, checks)
    bias = bias if claim is bias.claim else Prediction.of(claim)
    for (regression, point), check in zip(pairs, checks, strict=True):
        yield AdjustedFit(claim, bias, point, regression, alpha, estimator.scale, check)


def _has_levels(study: Study) -> bool:
    return study.question.treatment in study.nodes.vectors and study.options.treated is None


def refuse_unsuited(study: Study, base: object = None) -> None:
    """Raise if the method, the scale or the base does not suit these variables."""
    question, method, scale = study.question, study.asked_method, study.scale
    binary, kind = question.dag.binary, study.options.kind_of_error()
    if base is not None and not _has_levels(study):
        raise DagovbError(
            "base= is for a treatment of three or more labels. For two, use treated=."
        )
    needs_arms = {
        f"method={method!r}": str(method).lower() in ("ipw", "aipw"),
        "scale='ratio'": scale == "ratio",
        "population='treated'": study.on_treated,
    }
    for option in filter(needs_arms.get, needs_arms):
        if question.treatment not in binary or (study.on_treated and _has_levels(study)):
            raise DagovbError(
                f"{option} needs a treatment with two values, and {question.treatment!r} is not "
                "one. Leave that option out, or compare two of the values."
            )
    if scale == "odds" and question.outcome not in binary:
        raise DagovbError(
            f"An odds ratio needs an outcome with two values, and {question.outcome!r} is not one. "
            "Leave out scale=."
        )
    if scale == "odds" and study.on_treated:
        raise DagovbError("An odds ratio is given the controls. Leave out population=, or scale=.")
    if scale != "difference" and kind not in ("HC1", "classical" if scale == "odds" else ""):
        raise DagovbError(f"A ratio has no {kind} standard error. Leave out se=.")
    if scale == "ratio" and question.dag.selected and question.outcome not in binary:
        raise DagovbError(
            f"Selection can shift the mean of {question.outcome!r}, and a ratio of means with it, "
            "even where the difference is unbiased. Use scale='difference'."
        )
