"""The routes that are one regression: valid controls, a benchmark, or a bound from signs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dagovb.bias.prediction import Prediction
from dagovb.data.checks.linearity import with_curved_controls
from dagovb.data.estimate_result import Estimate
from dagovb.data.estimators.adjustment import by_adjustment
from dagovb.data.estimators.combination import by_regressions
from dagovb.data.ols.regression import Regression, Specification, regress, regress_all
from dagovb.data.routes.route import Route, Span, Start, usual_interval
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.sample.variables import Variable
from dagovb.data.sensitivity import benchmark_bound
from dagovb.data.weighting.contrast import Estimator
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Reason
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.combination import Combination
from dagovb.reasoning.latent_ends import latent_ends
from dagovb.reasoning.missing_arrows import MissingArrow, MissingArrows
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import is_valid, minimal_set

_BOUNDS = ("upper bound", "lower bound", "bounded", "contradicted")


def by_controls(start: Start) -> Iterator[Route]:
    """On all earlier nodes if that gives the effect, as it then rests on the fewest arrows."""
    question = start.question
    if question.target.through or minimal_set(question) is None:
        yield from _by_combination(start)
        return
    every = start.earlier | start.held
    found = _tried(start, every) if is_valid(question, every) else None
    if not (found and found.verdict == "unbiased"):
        found = by_adjustment(start.study)
    fit = found.regressions[0]
    if fit.claim.reason:
        raise DagovbError(f"The estimate can miss {question} here. {fit.claim.reason}")
    controls, value = fit.controls, fit.estimate
    yield Route(
        "controls",
        controls,
        controls,
        value,
        value,
        start.study.alpha,
        partial(_interval_of_estimate, found, start.floor),
        MissingArrows(question, controls).__iter__,
        se=fit.se,
        floor=start.floor,
    )


def _by_combination(start: Start) -> Iterator[Route]:
    target = start.question.target
    if not (target.through or (target.held and Combination.of(start.question, start.measured))):
        return
    found = by_regressions(start.study)
    fit = found.regressions[0]
    if fit.claim.valid:
        if fit.claim.reason:
            raise DagovbError(f"A linear model can miss {target} here. {fit.claim.reason.why}")
        yield Route(
            "controls", fit.controls, fit.controls, fit.estimate, fit.estimate, start.study.alpha,
            partial(usual_interval, fit.point), partial(_missing_arrows, found), se=fit.se,
            pieces=len(found.regressed),
        )  # fmt: skip


def _missing_arrows(found: Estimate) -> list[MissingArrow]:
    """Those on which any of its regressions rests."""
    claims = (fit.claim for part in found.regressed for fit in part.regressions)
    arrows = (
        a for c in claims for a in MissingArrows(c.question.without(found.absent), c.controls)
    )
    return list(dict.fromkeys(arrows))


def curves_in_controls(start: Start) -> Reason | None:
    """Why the routes that allow for hidden causes would fail, if a measured cause is curved.

    Only nodes that nothing hidden affects may bend. A proxy of a hidden cause that is not normal
    looks curved even in a linear model. With a valid set, the estimate has a check of its own.
    """
    if latent_ends(start.study.stated) or minimal_set(start.question) is not None:
        return None
    sample, study = start.sample, start.study
    (treatment, outcome), estimator = study.ends(), Estimator(study.method, study.scale)
    free = [sample[term] for term in start.terms(start.exogenous)]
    fixed = [sample[term] for term in study.terms(sorted(start.held - start.exogenous))]

    def fit(controls: list[Variable]) -> PointEstimate:
        return estimator.point(regress(sample, outcome, treatment, [*fixed, *controls]))

    with suppress(DagovbError):
        if free and with_curved_controls(fit(free), free, fit):
            return Reason(
                "not linear",
                "The data are not linear: allowing for curved effects of the controls changes the "
                "estimate materially. Give such a control its curve, as in "
                'columns={"age": ["age", "age^2"]}.',
            )
    return None


def by_signs(start: Start) -> Iterator[Route]:
    """The bounds that `estimate` gives."""
    study = start.study
    if (found := _tried(start, None)) is None or found.verdict not in _BOUNDS:
        return
    lower = start.floor if found.lower is None else found.lower
    upper = math.inf if found.upper is None else found.upper
    controls = tuple(sorted({node for fit in found.regressions for node in fit.controls}))
    arrows = partial(_missing_arrows, found)
    interval_at = partial(_interval_of_estimate, found, start.floor)
    route = Route(
        "signs",
        controls,
        controls,
        lower,
        upper,
        study.alpha,
        interval_at,
        arrows,
        floor=start.floor,
        pieces=len({fit.controls for fit in found.regressions}),
    )
    is_crossed = found.verdict == "contradicted"
    yield route.rejected_for("its lower bound is above its upper one") if is_crossed else route


def by_benchmark(
    start: Start, benchmarks: Mapping[str, Sequence[str]], multiples: Sequence[float]
) -> list[Route]:
    """Cinelli and Hazlett's (2020) bounds, on the side that the signs allow, the widest first."""
    question, study = start.question, start.study
    controls = start.earlier | start.held
    refuse_unfit_benchmarks(question, controls, benchmarks)
    treatment, outcome = study.ends()
    sets = controls, *(controls - {*group} for group in benchmarks.values())
    wanted = (Specification(outcome, treatment, start.terms(nodes)) for nodes in sets)
    long, *others = regress_all(start.sample, wanted)
    sign = Prediction.of(Claim.of(question, sorted(controls), "ols")).sign
    routes = [
        _benchmarked(start, name, long, without, multiple, sign)
        for name, without in zip(benchmarks, others, strict=True)
        for multiple in multiples
    ]
    return sorted(routes, key=lambda route: (route.lower - route.upper, route.via))


def refuse_unfit_benchmarks(
    question: Question, controls: frozenset[str], benchmarks: Mapping[str, Sequence[str]]
) -> None:
    for node in {node for group in benchmarks.values() for node in group} - controls:
        raise DagovbError(
            f"The benchmark {node!r} is not a measured node that comes before the treatment. Name "
            "one that is."
        )
    unmeasured = (question.dag.latent | question.graph.hidden.keys()) - question.forbidden
    if not is_valid(question, controls | unmeasured):
        raise DagovbError(
            "A benchmark bounds only the bias from unmeasured confounders, and here measurement "
            "error or a path through a control adds to that. Leave out benchmark=."
        )


def _benchmarked(
    start: Start, name: str, long: Regression, without: Regression, multiple: float, sign: str
) -> Route:
    alpha = start.study.alpha
    worst = benchmark_bound(name, long, without, (multiple, multiple), alpha)
    bias = math.inf if worst.r2_treatment >= 1 else abs(worst.estimate - long.estimate)
    below, above = 0 if sign == "-" else bias, 0 if sign == "+" else bias
    # The error with the confounder controlled may be the larger or the smaller one.
    inflation = max(worst.se / long.se, 1) if math.isfinite(bias) else 1
    ends, controls = (
        (long.estimate - below, long.estimate + above),
        tuple(sorted(start.earlier | start.held)),
    )
    return Route(
        "benchmark",
        (name,),
        controls,
        *ends,
        alpha,
        partial(_around, ends, long, inflation),
        tuple,
        multiple=multiple,
        signs=start.hidden_signs if sign in ("+", "-") else (),
    )


def _around(ends: Span, fit: Regression, inflation: float, alpha: float) -> Span:
    margin = fit.error.margin(alpha / 2) * inflation if fit.has_error else math.inf
    return ends[0] - margin, ends[1] + margin


def _interval_of_estimate(found: Estimate, floor: float, alpha: float) -> Span:
    return replace(found, study=replace(found.study, alpha=alpha)).interval or (floor, math.inf)


def _tried(start: Start, controls: frozenset[str] | None) -> Estimate | None:
    """None if the regression can't be fitted, as when its controls determine the treatment."""
    try:
        return by_regressions(start.study if controls is None else start.with_controls(controls))
    except DagovbError:
        return None
