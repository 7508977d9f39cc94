"""Bounds on an effect, and what they rest on, in words."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from dagovb.graph.weight import Weight
from dagovb.reasoning.latent_ends import latent_ends
from dagovb.render.blocks import Answer, Block, Bullets
from dagovb.render.phrases import MOST_NAMES, capital, confidence, given, listing, number, span
from dagovb.wording.regression_notes import dropout_note, p_value, sample_notes

if TYPE_CHECKING:
    from dagovb.data.sample.common_sample import Sample
    from dagovb.data.structural.identified_set import IdentifiedSet, SimpleEstimate
    from dagovb.data.structural.model_fit import FitTest
    from dagovb.data.structural.path_model import PathModel
    from dagovb.data.structural.what_if import Assumption
    from dagovb.data.study import Study
    from dagovb.reasoning.question import Question

_MOST_ARROWS = 3


def bounds(result: IdentifiedSet) -> list[Block]:
    first, *rest = _findings(result)
    blocks: list[Block] = [Answer(first), *rest]
    if result.contradicted:
        blocks += _repairs(result)
    elif not result.is_boundary_solution:
        blocks += _rests_on(result)
    return [
        *blocks,
        *filter(None, [_disagreement(result), _measurement(result), model_notes(result.model)]),
        *_sample(result),
    ]


def paragraph(result: IdentifiedSet) -> str:
    held = (
        f", holding {listing(result.study.background, most=MOST_NAMES)} fixed"
        if result.study.background
        else ""
    )
    method = (
        f"We computed the values of {result.question} in all linear models that agree with the "
        f"DAG, with its stated signs and sizes, and with the covariances of the {result.n:,} "
        f"observations{held}."
    )
    is_answer = not (result.contradicted or result.is_boundary_solution)
    reasons = [*_ends_rest_on(result), *_arrows(result)[:1]] if is_answer else []
    notes = _disagreement(result), _measurement(result)
    return " ".join(filter(None, [method, *_findings(result), *reasons, *notes]))


def units(question: Question, label: Callable[[str], str] = str) -> str:
    """Such as "in standard deviations of y per unit of x". It is empty unless an end is latent."""
    if not (latent := latent_ends(question.dag)):
        return ""
    x, y = question.treatment, question.outcome
    of_x, of_y = ("standard deviation" if end in latent else "unit" for end in (x, y))
    return f"in {of_y}s of {label(y)} per {of_x} of {label(x)}"


def _measurement(result: IdentifiedSet) -> str:
    """What it takes for a latent end to mean what the user thinks it does."""
    if not result.latent_ends:
        return ""
    graph = result.study.stated.structure
    on_the_way = graph.ancestors([result.question.outcome])
    sentences = [f"Effects are {units(result.question)}."]
    for end in result.latent_ends:
        arrows = {v: w for v, w in graph.children[end].items() if v != result.question.outcome}
        shown = arrows.keys() - on_the_way or set(arrows)
        signs = [f"{end} → {v} [{w.symbol}]" for v, w in arrows.items() if w.symbol != "?"]
        sentences.append(
            f"The latent {end} is measured by {listing(shown)}, and {listing(signs, most=3)} "
            f"{'say' if signs[1:] else 'says'} which of its values are high."
        )
    return " ".join([*sentences, "Every arrow and hidden cause that the DAG lacks must be absent."])


def _findings(result: IdentifiedSet) -> list[str]:
    """First whether the data object, then the simplest estimate, and then the bounds."""
    simple = [_simple(result, result.simple)] if result.simple else []
    pressed = [_pressed(item) for item in result.pressed]
    faint = [
        f"The signed indicators of {end} barely depend on it, so the data can't tell its high "
        "values from its low ones. Put the sign on a strong indicator, which in lavaan's syntax "
        "is the first."
        for end in result.faintly_oriented
    ]
    heywood = [
        f"The best fit leaves {listing(result.exhausted)} no noise, and a better one would need a "
        "negative variance or a correlation above 1 (a Heywood case)."
    ] * bool(result.exhausted)
    if result.contradicted:
        culprit = "the DAG or what is stated of its edges" if pressed else "the DAG"
        verdict = (
            f"The data contradict {culprit} ({fit_test(result.test)}), so it gives no bounds to "
            "report."
        )
        spoilers = listing([" ".join(arrow.edge) for arrow in result.spoilers], last="or")
        proviso = (
            f"The next estimate is biased if the missing arrow is {spoilers}."
            if result.spoilers
            else "The next estimate holds if the fault lies elsewhere in the DAG."
        )
        indices = ["fit_edges gives the coefficients all the same, with the CFI and the RMSEA."]
        pressed += heywood + indices * bool(result.latent_ends)
        return [verdict, *pressed, *(f"{proviso} {estimate}" for estimate in simple)]
    if result.is_boundary_solution:
        caution = (
            f"Chance could explain that ({fit_test(result.test)}), but the best fit sits on the "
            "limit, so it is no estimate."
        )
        kept = f"If everything stated is true, {_confidence(result, result.interval)}"
        return [*pressed, *heywood, caution, *simple, kept, *faint]
    is_same = result.simple and result.is_point and not result.weakly_identified
    is_same = (
        is_same
        and result.simple
        and math.isclose(result.simple.estimate, result.lower, rel_tol=1e-3)
    )
    whole = [] if is_same else [_range(result, "Using the whole DAG, " if simple else "")]
    return [*simple, *whole, *faint, _fit(result), *pressed]


def _range(result: IdentifiedSet, start: str) -> str:
    effect, interval = str(result.question), capital(_confidence(result, result.interval))
    if result.weakly_identified:
        return capital(
            f"{start}{effect} is only weakly identified: the links that would pin it down are too "
            f"faint in these data to give an estimate. {interval}"
        )
    if math.isinf(result.lower) and math.isinf(result.upper):
        return capital(
            f"{start}the data put no bound on {effect}. Signs or sizes for the edges of what is "
            "not measured would give some."
        )
    unit = f", {units(result.question)}" if result.latent_ends else ""
    if result.is_point:
        point = number((result.lower + result.upper) / 2)
        return capital(f"{start}{effect} is identified, and estimated at {point}{unit}. {interval}")
    return capital(f"{start}{effect} is {span(result.lower, result.upper)}{unit}. {interval}")


def _simple(result: IdentifiedSet, simple: SimpleEstimate) -> str:
    how = capital(given(simple.controls))
    if simple.instrument:
        beside = f", {given(simple.controls)}" if simple.controls else ""
        how = f"With {simple.instrument} as an instrument{beside}"
    estimate = (
        "is too weakly identified to estimate"
        if math.isnan(simple.estimate)
        else f"is estimated at {number(simple.estimate)}"
    )
    return f"{how}, {result.question} {estimate}. {capital(_confidence(result, simple.interval))}"


def _confidence(result: IdentifiedSet, interval: tuple[float, float]) -> str:
    level = confidence(result.alpha)
    if all(map(math.isinf, interval)):
        return f"the {level} confidence interval is the whole line."
    return f"with {level} confidence, the effect is {span(*interval)}."


def fit_test(test: FitTest) -> str:
    df = ", ".join(f"{df:.1f}".removesuffix(".0") for df in test.f_df)
    used = f"F({df}) = {number(test.statistic, 3)}, {_p(test.p_value)}"
    return f"{used}; unscaled χ²({test.df}) = {number(test.chi_squared, 3)}"


def _p(value: float) -> str:
    text = p_value(value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def _fit(result: IdentifiedSet) -> str:
    if not result.model_fit.is_exact and not result.test.df:
        return "The DAG could fit other covariances as well as these, so this is no test of it."
    if not result.model_fit.is_exact:
        return f"The data do not contradict the DAG ({fit_test(result.test)})."
    if result.test.df:
        return "The DAG reproduces the data's covariances exactly."
    return "The DAG fits exactly, but it has enough unknowns to fit most data, so that is no test."


def _pressed(item: Assumption) -> str:
    return (
        f"The data press against the statement that {limit(item)}. Without it, the effect would "
        f"be {span(item.lower, item.upper)}."
    )


def limit(item: Assumption) -> str:
    """Such as "u → x is at most 0.5 standard deviations"."""
    stated, value = Weight.of(item.stated), item.value or 0.0
    subject = " ".join(item.edge) if item.edge[1:] else f"the reliability of {item.edge[0]}"
    is_low = abs(value - stated.low) <= abs(value - stated.high)
    if not value and stated.low < stated.high:
        return f"{subject} is not {'negative' if is_low else 'positive'}"
    side = "" if stated.low == stated.high else "at least " if is_low else "at most "
    return f"{subject} is {side}{number(value)}{' (standardised)' if stated.standardised else ''}"


def limits_of(result: IdentifiedSet) -> list[str]:
    """The stated limits that hold the ends, or that the data press against."""
    if result.is_boundary_solution:
        return [*map(_pressed, result.pressed)]
    return (
        _ends_rest_on(result)
        if result.is_reportable
        else ["The links that should pin it down are faint."]
    )


def _rests_on(result: IdentifiedSet) -> list[Block]:
    lines = [*_ends_rest_on(result), *_arrows(result)[:_MOST_ARROWS]]
    return ["What this rests on:", Bullets(lines)] if lines else []


def _ends_rest_on(result: IdentifiedSet) -> list[str]:
    lines = []
    for end in ["lower"] if result.is_point else ["lower", "upper"]:
        own = [
            item
            for item in result.limits_in_force
            if item.end == end or (result.is_point and item.end)
        ]
        name = "estimate" if result.is_point else f"{end} bound"
        if limits := list(dict.fromkeys(limit(item) for item in own if item.kind == "limit")):
            lines.append(f"The {name} assumes that {listing(limits)}.")
        if noises := [item.edge[0] for item in own if item.kind == "noise"]:
            lines.append(
                f"At the {name}, no noise is left in {listing(noises)}. That is extreme, so a size "
                "for some edge would tighten it."
            )
    return lines


def _arrows(result: IdentifiedSet) -> list[str]:
    return [
        f"The DAG has no {_arrow(item)}. With one, the effect would be "
        f"{span(item.lower, item.upper)}."
        for item in result.arrows_that_matter
    ]


def _arrow(item: Assumption) -> str:
    return f"{'arrow' if item.edge[1] == '→' else 'hidden common cause'} {' '.join(item.edge)}"


def _repairs(result: IdentifiedSet) -> list[Block]:
    restoring, lead = result.restoring, "Any one of these arrows would restore the fit:"
    if not restoring:
        if any((item.p_value or 0) >= result.alpha for item in result.pressed):
            return []
        lead = "None of the arrows that were tried restores the fit alone. These help most:"
    alike: dict[tuple[str, str], list[str]] = {}
    for item in restoring or result.repairs[:_MOST_ARROWS]:
        outcome = span(item.lower, item.upper), _p(item.p_value or 0)
        alike.setdefault(outcome, []).append(" ".join(item.edge))
    lines = [
        f"With {listing(arrows, last='or')}, the effect would be {effect} ({p})."
        for (effect, p), arrows in alike.items()
    ]
    return [lead, Bullets(lines)] if lines else []


def _disagreement(result: IdentifiedSet) -> str:
    found = result.disagreement
    if found is None:
        return ""
    chance = "" if found.is_significant else ", though sampling error could explain the gap"
    return (
        f"The DAG gives {result.question.treatment} → {result.question.outcome} as "
        f"[{found.stated}], which was not imposed. The data disagree: that edge is "
        f"{span(found.lower, found.upper)}{chance}."
    )


def model_notes(model: PathModel) -> str:
    return " ".join([study_notes(model.study, model.sample), *curvature_notes(model)])


def curvature_notes(model: PathModel) -> list[str]:
    return [
        f"The {what} allows for {listing([' '.join(edge) for edge in edges], most=4)}, which the "
        "curve of a binary variable's probability can mimic."
        for what, edges in (("fit", model.added), ("test", model.excused))
        if edges
    ]


def study_notes(
    study: Study,
    sample: Sample,
    form: str = "This assumes that effects are linear, and the same for everyone.",
) -> str:
    sentences = [form, *dropout_note(study)]
    if study.background:
        sentences.append(f"Held fixed throughout: {listing(study.background, most=MOST_NAMES)}.")
    signed = {end for edge in study.stated.all_edges if edge.weight != "?" for end in edge.ends}
    if unordered := (study.unordered & signed) - study.set_aside:
        sentences.append(f"No sign is imposed for {listing(unordered)}, for lack of an order.")
    if absent := study.nodes.absent:
        sentences.append(f"The data have no column for {listing(absent)}, taken as latent.")
    if study.set_aside:
        sentences.append(
            f"Taken as latent, to save the rows that lack it: {listing(study.set_aside)}."
        )
        edges = (
            edge for edge in study.stated.all_edges if not study.set_aside.isdisjoint(edge.ends)
        )
        if any(edge.known.has_size and not edge.known.standardised for edge in edges):
            sentences.append("Of a size in its units, only the sign is used.")
    if sample.missing:
        sentences.append("It also assumes that the dropped rows are like the rest.")
    if sample.se in ("HC2", "HC3"):
        sentences.append(f"A search over models has no {sample.se} errors, and uses HC1.")
    return " ".join(sentences)


def _sample(result: IdentifiedSet) -> list[str]:
    first, *rest = sample_notes(result.sample)
    if result.sample.published and result.is_standardised:
        first += " Its variances are 1, so effects are in standard deviations."
    return [first, *rest]
