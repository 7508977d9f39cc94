"""The routes where covariances will not do: risks, odds and misclassification."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from dagovb.bias.prediction import Prediction
from dagovb.data.bias_analysis.confounder import Confounder
from dagovb.data.bias_analysis.stated_biases import StatedBiases
from dagovb.data.ols.regression import Regression, regress
from dagovb.data.routes.regressions import refuse_unfit_benchmarks
from dagovb.data.routes.route import Route, Start
from dagovb.data.weighting.contrast import Estimator, matched_sets
from dagovb.errors import DagovbError
from dagovb.graph.weight import Weight
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.misclassification import is_informative
from dagovb.reasoning.missing_arrows import MissingArrows
from dagovb.reasoning.separators import is_valid, minimal_set


def by_stated_biases(start: Start) -> Iterator[Route]:
    """There is none unless odds ratios or error rates are stated, and bound the effect."""
    question, controls = start.exact_question, _controls(start)
    is_closed = is_valid(question, controls)
    confounder = None if is_closed else Confounder.of(question, start.study.stated, controls)
    if not (confounder or _rates(start)):
        return
    sign = "0" if is_closed or confounder else _sign(start, controls)
    if sign in ("0", "+", "-"):
        signs = start.hidden_signs if sign != "0" else ()
        via = (*([confounder.name] if confounder else []), *_rates(start))
        yield replace(_route(start, controls, confounder, sign), via=via, signs=signs)


def by_odds_benchmark(
    start: Start, benchmarks: Mapping[str, Sequence[str]], multiples: Sequence[float]
) -> list[Route]:
    """A binary confounder whose log odds ratios are at most a multiple of the benchmark's."""
    question, controls = start.exact_question, start.earlier | start.held
    refuse_unfit_benchmarks(question, controls, benchmarks)
    if not question.has_binary_ends:
        raise DagovbError(
            "A benchmark in odds ratios needs a binary treatment and a binary outcome."
        )
    sign, routes = _sign(start, controls), []
    for name, group in benchmarks.items():
        a, b = _strengths(start, controls, name, group)
        for multiple in multiples:
            on_outcome = Weight.between(-multiple * b * (sign != "+"), multiple * b * (sign != "-"))
            confounder = Confounder(name, Weight.between(0, multiple * a), on_outcome)
            route = _route(start, controls, confounder, "0")
            signs = start.hidden_signs if sign in ("+", "-") else ()
            routes.append(
                replace(route, kind="benchmark", via=(name,), multiple=multiple, signs=signs)
            )
    return sorted(routes, key=lambda route: (route.lower - route.upper, route.via))


def _strengths(
    start: Start, controls: frozenset[str], name: str, group: Sequence[str]
) -> list[float]:
    """A number counts for two of its standard deviations, as an even split of 0s and 1s does."""
    sample, (treatment, outcome), terms = start.sample, start.study.ends(), start.study.terms(group)
    if terms[1:] or sample[terms[0]].width != 1 or start.question.matched.intersection(group):
        raise DagovbError(
            f"The benchmark {name!r} has no one odds ratio with each end. Name a node of one "
            "column, on which the sample was not matched."
        )
    own, rest = sample[terms[0]].dummies()[0], start.terms(controls.difference(group))
    unit = own.span if own.is_binary else 2 * sample.centred(own).std()
    fits = (
        regress(sample, treatment, own, [*rest, *[outcome] * bool(start.question.sampled)]),
        regress(sample, outcome, own, [*rest, treatment]),
    )
    return [abs(Estimator("logistic", "odds").point(fit).estimate) * unit for fit in fits]


def _controls(start: Start) -> frozenset[str]:
    """All the earlier nodes, unless only a smaller set is valid."""
    question, every = start.exact_question, start.earlier | start.held
    if is_valid(question, every) or (smaller := minimal_set(question)) is None:
        return every
    return smaller


def _sign(start: Start, controls: frozenset[str]) -> str:
    return Prediction.of(Claim.of(start.exact_question, sorted(controls))).sign


def _rates(start: Start) -> dict[str, tuple[tuple[float, float], tuple[float, float]]]:
    dag = start.question.dag
    ends = [
        end
        for end in (start.question.treatment, start.question.outcome)
        if end in dag.misclassified
    ]
    for end in (end for end in ends if not is_informative(dag, end)):
        raise DagovbError(
            f"The sensitivity and the specificity of {end!r} may add up to 1 or less, and its "
            "column then says nothing of it. Raise their lower ends."
        )
    return {end: dag.rates(end) for end in ends}


def _route(
    start: Start, controls: frozenset[str], confounder: Confounder | None, sign: str
) -> Route:
    question, alpha, named = start.exact_question, start.study.alpha, tuple(sorted(controls))
    found = StatedBiases(
        question, _regression(start, named), alpha, _rates(start), confounder, sign
    )
    given = (
        *named,
        *([confounder.name] if confounder and confounder.name in question.dag.latent else []),
    )
    route = Route(
        "sizes", (), named, *found.ends, alpha, found.interval_at,
        lambda: chain(found.limits, MissingArrows(question, given)),
        biases=found, floor=start.floor,
    )  # fmt: skip
    return route.rejected_for("the data rule out the stated rates") if found.is_rejected else route


def _regression(start: Start, controls: tuple[str, ...]) -> Regression:
    """Its recorded values must give an estimate, or else the error says why they can't."""
    (treatment, outcome), study = start.study.ends(), start.study
    fit = regress(start.sample, outcome, treatment, start.terms(controls))
    if study.question.treatment in _rates(start) and fit.regressors[0].arms == (1, 0):
        raise DagovbError(
            f"With treated=0, it is unclear whether the sensitivity of {treatment!r} is that of "
            "its 1s or of its 0s. Recode the column, so that the treated are 1."
        )
    if study.question.is_odds:
        Estimator("logistic", "odds").point(fit)
        if _rates(start) and (sets := matched_sets(fit)):
            raise DagovbError(
                f"Misclassification can't be corrected within the small sets of {sets.name!r}. "
                "Control for what they were matched on instead."
            )
    elif fit.regressors[0].is_binary:
        Estimator("aipw", study.scale).point(fit)
    return fit
