"""The routes to an effect in words: what each gives, what it rests on, and whether they agree."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dagovb.data.structural.whole_units import unrelated_to_controls
from dagovb.reasoning.target import on_paths
from dagovb.render.blocks import Answer, Block, Bullets, Table
from dagovb.render.phrases import capital, confidence, given, listing, number, span
from dagovb.wording import bias_analysis, identified_sets
from dagovb.wording.assumptions import assumption, conditional_odds
from dagovb.wording.regression_notes import sample_notes

if TYPE_CHECKING:
    from dagovb.data.bounds import Bounds
    from dagovb.data.routes.route import Route
    from dagovb.data.routes.wanted import Wanted

_SIGNS: dict[object, str] = {"+": "positive", "-": "negative", "0": "zero"}


def bounds(result: Bounds) -> list[Block]:
    if result.whole_dag_alone:
        return identified_sets.bounds(result.whole_dag)
    first, *rest = _findings(result)
    blocks: list[Block] = [Answer(first), *rest]
    if len(result.routes) > 1 or (result.routes and not result.route):
        header = ["route", "effect", f"{confidence(result.alpha)} interval"]
        blocks.append(Table(header, [[name(r), *_cells(r)] for r in result.routes]))
    if reasons := _reasons(result):
        blocks += [f"What {'each' if result.routes[1:] else 'this'} rests on:", Bullets(reasons)]
    wanted = _wanted(result.wanted, result) if result.wanted else ""
    notes = [bias_analysis.yardstick(result.unadjusted), wanted, _assumptions(result)]
    return [*blocks, *filter(None, notes), *sample_notes(result.sample)]


def paragraph(result: Bounds) -> str:
    if result.whole_dag_alone:
        return result.whole_dag.paragraph
    routes = [route for route in result.routes if not route.rejected]
    method = (
        f"We assessed {subject(result)} in {result.n:,} observations, by "
        f"{'each' if result.routes[1:] else 'the'} route that the DAG offers."
    )
    others = [
        _alone(route, result) for route in routes if route is not result.route or result.clashing
    ]
    sentences = [method, *_findings(result), *others, *_reasons(result)]
    sentences += bias_analysis.yardstick(result.unadjusted), _assumptions(result)
    sentences += sample_notes(result.sample)[:1]
    return " ".join(filter(None, sentences))


def _alone(route: Route, result: Bounds) -> str:
    interval = f"with {confidence(result.alpha)} confidence it is {_span(route, *route.interval)}"
    estimate = f"is {_estimate(route)}" if route.has_estimate else "has no estimate"
    return f"By {name(route)}, the effect {estimate}, and {interval}."


def subject(result: Bounds) -> str:
    return f"{result.question}{as_measure(result)}"


def as_measure(result: Bounds) -> str:
    """A difference goes without saying, unless it is of risks. The question names odds itself."""
    if result.scale == "ratio":
        return f" as a {result.question.kind_of_ratio}"
    if result.scale == "difference" and result.question.has_binary_ends and result.is_binary:
        return " as a risk difference"
    return ""


def route(found: Route) -> list[Block]:
    if found.rejected:
        return [f"By {name(found)}: rejected, since {found.rejected}."]
    effect, interval = _cells(found)
    return [f"By {name(found)}: {effect} (interval: {interval})."]


def name(route: Route) -> str:
    nodes, several = listing(route.via, most=4), len(route.via) > 1
    return {
        "controls": "the controls",
        "benchmark": f"a confounder up to {route.multiple or 1:g}× {nodes}",
        "sizes": _statements(route),
        "instrument": f"the {'instruments' if several else 'instrument'} {nodes}",
        "proxies": f"the proxy {''.join(route.via[:1])}, with {listing(route.via[1:], most=3)}",
        "front door": f"the front door {nodes}",
        "whole DAG": "the whole DAG",
        "signs": "the signs on the open paths",
    }[route.kind]


def _statements(route: Route) -> str:
    if found := route.biases:
        kinds = {"odds ratios": found.confounder, "error rates": found.rates}
        return f"the stated {listing(kind for kind, stated in kinds.items() if stated)}"
    return "the stated sizes" if route.fit and _has_sizes(route) else "the hidden causes' signs"


def _has_sizes(route: Route) -> bool:
    assert route.fit is not None
    dag = route.fit.study.stated
    return bool(dag.sizes or dag.noisy)


def _findings(result: Bounds) -> list[str]:
    effect, leader = subject(result), result.route
    level, interval = confidence(result.alpha), _span(result, *result.interval)
    if result.clashing:
        lower, higher = map(name, result.clashing)
        return [
            f"The routes to {effect} disagree: {lower} can't be reconciled with {higher}, so the "
            "data contradict an assumption of one of them.",
            f"If any route is right, the {level} interval is {interval}.",
        ]
    if result.contradicted:
        rejected = listing(name(route) for route in result.routes if route.rejected)
        return [f"The data contradict the route by {rejected}, and no other route bounds {effect}."]
    if leader is None:
        if result.is_point:
            return [f"{capital(effect)} is estimated at {number(result.lower)}, with no interval."]
        cause = ": its routes are too weak in these data" if result.routes else ""
        if any(route.biases for route in result.routes):
            cause = ", within what is stated"
        if not result.question.carriers:
            cause = f", which in the DAG has no causal path and so is {result.null}"
        return [f"The data put no bound on {effect}{cause}."]
    if not result.is_reportable:
        answer = f"The data give no estimate of {effect}, but they limit it."
    elif result.is_point:
        middle = (result.lower + result.upper) / 2
        answer = f"{capital(effect)} is estimated at {_span(result, middle, middle)}."
    else:
        answer = f"{capital(effect)} is {_span(result, result.lower, result.upper)}."
    answer += f" With {level} confidence, the effect is {interval}."
    if result.opposed is not None:
        stated = _SIGNS.get(result.opposed, f"[{result.opposed}]")
        answer += f" That goes against the DAG, which gives the effect as {stated}."
    # Benchmarks are one regression with wider or narrower margins, so they can't disagree.
    informative = {
        route.kind if route.multiple else route for route in result.routes if route.is_informative
    }
    if len(informative) < 2:
        return [answer, *([f"That rests on {name(leader)}."] if result.routes[1:] else [])]
    source = (
        f"That rests on {name(leader)}." if leader.is_finite else "Those are the tightest ends."
    )
    count = sum(route.is_informative for route in result.routes)
    routes = f"The {count} routes that limit the effect"
    return [answer, f"{source} {routes} are consistent with each other."]


def _cells(route: Route) -> list[str]:
    if route.rejected:
        return ["rejected", ""]
    return [
        _estimate(route).removeprefix("from "),
        _span(route, *route.interval).removeprefix("from "),
    ]


def _estimate(route: Route) -> str:
    if not route.has_estimate:
        return "no estimate"
    if route.fit and route.fit.is_point:
        return number((route.lower + route.upper) / 2)
    return _span(route, route.lower, route.upper)


def _reasons(result: Bounds) -> list[str]:
    """Routes of one kind that use the same nodes share a line."""
    lines: dict[object, str] = {}
    for route in result.routes:
        key = (
            name(route) if route.rejected else route.kind,
            frozenset(route.via) if route.kind == "proxies" else None,
        )
        lines.setdefault(key, _rejection(route) if route.rejected else _rests_on(route, result))
    return list(lines.values())


def _rejection(route: Route) -> str:
    start = f"The route by {name(route)} is rejected: {route.rejected}"
    if route.fit is None:
        rates = bias_analysis.ruled_out(route.biases) if route.biases else []
        return " ".join([f"{start}.", *rates])
    limits = listing(map(identified_sets.limit, route.fit.pressed))
    fault = f" They go against the statement that {limits}." if limits else ""
    return f"{start} ({identified_sets.fit_test(route.fit.test)}).{fault}"


def _rests_on(route: Route, result: Bounds) -> str:
    question = result.question
    x, y, controls = question.treatment, question.outcome, given(route.controls)
    same_kind = (other for other in result.routes if other.kind == route.kind)
    every = sorted({node for other in same_kind for node in other.via})
    if route.biases:
        return " ".join(bias_analysis.assumptions(route, route.biases)) + _signs(route)
    match route.kind:
        case "controls" if route.pieces > 1:
            return (
                f"This combines {route.pieces} regressions. Nothing unmeasured may confound any of "
                "them, and no causal path may be missing."
            )
        case "controls":
            return (
                f"{capital(controls)}, no biasing path is open. Nothing unmeasured may cause both "
                f"{x} and {y}, and check(...).rests_on lists the other arrows that must be missing."
            )
        case "benchmark":
            return (
                f"A benchmark assumes that, {controls}, all that is unmeasured explains at most "
                f"that multiple of what the benchmark does, of {x} and of {y}.{_signs(route)}"
            )
        case "instrument":
            held = given(node for node in route.controls if node not in every)
            local = " If the effect does vary, this is the effect on those whom it moves."
            is_local = question.effect_varies or question.dag.binary & {x, y}
            return (
                f"An instrument ({listing(every)}) must reach {y} only through {x}, and share no "
                f"hidden cause with it, {held}.{local if is_local else ''}"
            )
        case "proxies":
            return (
                f"The proxies {listing(sorted(route.via))} must have no arrow but that from their "
                f"latent cause, which must be the only unmeasured confounder, {controls}. The "
                "proxy that a route names first must be linear in that cause."
            )
        case "front door":
            return (
                f"All of the effect must pass through {listing(route.via)}, which must share no "
                f"hidden cause with {x} or {y}, {controls}."
            )
        case "signs" if route.pieces > 1:
            return (
                "Each end by the signs is from a regression with its own controls, which estimate "
                "names. The open paths must be those drawn, with their signs."
            )
        case "signs":
            return f"{capital(controls)}, the open paths must be those drawn, with their signs."
    assert route.fit is not None
    if route.kind == "whole DAG":
        test = f" ({identified_sets.fit_test(route.fit.test)})" if route.fit.test.df else ""
        return f"The whole DAG must be right in every arrow that it lacks{test}."
    limits = identified_sets.limits_of(route.fit) if _has_sizes(route) else []
    return " ".join(
        [_structure(route, result), *limits, *identified_sets.curvature_notes(route.fit.model)]
    )


def _signs(route: Route) -> str:
    signs = listing(f"{a} {arrow} {b} [{sign}]" for a, arrow, b, sign in route.signs)
    return f" It uses the signs {signs}." if signs else ""


def _structure(route: Route, result: Bounds) -> str:
    """What the search keeps of the graph."""
    dag = result.start.question.dag
    hidden = [node for node in route.via if node in dag.latent]
    hidden += [f"the error in {node}" for node in route.via if node in dag.noisy]
    hidden += [f"the cause behind {a} ↔ {b}" for a, b in (link.ends for link in dag.bidirected)]
    claims = [f"nothing is hidden but {listing(hidden)}" if hidden else "nothing is hidden"]
    if kept := [node for node in route.via if node not in dag.latent | dag.noisy]:
        claims.append(f"no arrow at {listing(kept, last='or')} was forgotten")
    assert route.fit is not None
    controls = [
        *(v for v in route.controls if v in result.start.exogenous),
        *result.study.background,
    ]
    if controls and (unrelated := unrelated_to_controls(route.fit.study.stated)):
        claims.append(
            f"{listing(unrelated)} {'are' if unrelated[1:] else 'is'} unrelated to "
            f"{listing(controls)}, apart from any arrows drawn"
        )
    target, searched = result.question.target, route.fit.study.stated.structure
    between = searched.in_order(on_paths(searched, target.treatment, target.outcome))[:-1]
    if between[1:] and (target.named or target.remainder.named):
        claims.append(f"no mediator affects an earlier one of {listing(between)}")
    assumed = listing(f"that {claim}" for claim in claims)
    subject = f"The route by {name(route)}" if result.routes[1:] else "It"
    return f"{subject} assumes {assumed}.{_signs(route)}"


def _wanted(found: Wanted, result: Bounds) -> str:
    def edges(named: tuple[tuple[str, str, str], ...]) -> str:
        return listing(" ".join(edge) for edge in named)

    sentences = []
    if found.signs and not result.route:
        sentences.append(f"A sign ([+] or [-]) on {edges(found.signs)} could bound it on one side.")
    if found.sizes and result.is_binary:
        sentences.append(
            f"If {found.sizes[0][0]} is binary, an odds ratio such as [or=1.5..3] on "
            f"{edges(found.sizes)} could bound it on both sides."
        )
    elif found.sizes:
        sentences.append(
            f"A size, such as [std=0.1..0.3], on {edges(found.sizes)} could bound it on both sides."
        )
    if found.measurements:
        sentences.append(
            f"Measuring {listing(found.measurements)} exactly would allow a valid set."
        )
    return " ".join(sentences)


def _assumptions(result: Bounds) -> str:
    if result.is_binary:
        controls = result.route.controls if result.route else ()
        odds = conditional_odds(result.question, [*controls, *result.study.background])
        form = " ".join([*odds, assumption(result.question)])
        return identified_sets.study_notes(result.study, result.sample, form)
    notes = identified_sets.study_notes(result.study, result.sample)
    if result.sample.published and result.study.has_unit_variances:
        notes += " The table's variances are 1, so effects are in standard deviations."
    return notes


def _span(owner: Bounds | Route, low: float, high: float) -> str:
    """A ratio's lower end of 0 is open."""
    return span(-math.inf if low == owner.floor else low, high)
