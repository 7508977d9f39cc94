"""Every route that a study offers, in the order in which they lead."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

import numpy as np

from dagovb import limits
from dagovb.data.checks.lagged_outcome import lagged_outcome
from dagovb.data.estimators.adjustment import by_adjustment, refuse_unsuited
from dagovb.data.estimators.combination import indirect
from dagovb.data.ols.regression import regress
from dagovb.data.routes.binary import by_odds_benchmark, by_stated_biases
from dagovb.data.routes.front_door import by_front_door
from dagovb.data.routes.instruments import by_instruments
from dagovb.data.routes.proxies import by_proxies
from dagovb.data.routes.regressions import by_benchmark, by_controls, by_signs, curves_in_controls
from dagovb.data.routes.route import Kind, Route, Start
from dagovb.data.routes.searches import by_sizes, by_whole_dag
from dagovb.data.structural.identified_set import IdentifiedSet
from dagovb.data.structural.path_model import refuse_selection, refuse_unusable_sizes
from dagovb.data.study import Study
from dagovb.errors import DagovbError
from dagovb.reasoning.adjustment import Reason
from dagovb.reasoning.claim import Claim, reliable_set
from dagovb.reasoning.latent_ends import indicators, latent_ends
from dagovb.reasoning.mediation import is_latent
from dagovb.reasoning.question import refuse_unreliable_binary
from dagovb.reasoning.selection import recovery
from dagovb.reasoning.separators import minimal_set
from dagovb.render.phrases import listing


def as_kind(route: object) -> Kind | None:
    kinds: tuple[Kind, ...] = get_args(Kind)
    kind = next((kind for kind in kinds if kind.lower() == str(route).lower()), None)
    if route is not None and kind is None:
        raise DagovbError(
            f"route={route!r} is unknown. Use {listing(map(repr, kinds), last='or')}."
        )
    return kind


def routes_of(
    start: Start,
    only: Kind | None,
    benchmarks: Mapping[str, Sequence[str]],
    multiples: Sequence[float],
) -> list[Route]:
    """A valid set is the only route, unless another is asked for."""
    if latent := latent_ends(start.study.stated):
        _refuse_unfit_for_latent(start.study, latent[0], only != "whole DAG" or bool(benchmarks))
    else:
        start.study.ends()
    if start.is_binary:
        return _of_binary_variables(start, only, benchmarks, multiples)
    _refuse_unfit(start)
    rough = _allowing_for_rounding(start)
    if reason := _why_not_linear(start):
        # An instrument still gives the effect on those whom it moves.
        is_open = only in (None, "instrument") and minimal_set(start.question) is None
        is_open &= not start.question.target.through
        if is_open and not benchmarks and (local := list(by_instruments(rough))):
            return _with_faint_marked(local)
        raise DagovbError(
            f"A linear model can miss {start.question} here. {reason.why} estimate gives what "
            "still holds."
        )
    finders: dict[Kind, Callable[[], Iterable[Route]]] = {
        "controls": lambda: by_controls(rough),
        "benchmark": lambda: by_benchmark(rough, benchmarks, multiples) if benchmarks else [],
        "sizes": lambda: by_sizes(start),
        "instrument": lambda: by_instruments(rough),
        "proxies": lambda: by_proxies(rough),
        "front door": lambda: by_front_door(rough),
        "whole DAG": lambda: [by_whole_dag(IdentifiedSet.of(start.study))],
        "signs": lambda: by_signs(rough),
    }
    if start.question.target.through:
        if benchmarks:
            raise DagovbError("A benchmark bounds one coefficient, and so no indirect effect.")
        finders |= dict.fromkeys(["instrument", "proxies", "front door"], list)
    if only:
        return _with_faint_marked(list(finders[only]()))
    if valid := list(finders["controls"]()):
        return [*valid, *finders["benchmark"]()]
    kinds: list[Kind] = ["benchmark", "sizes", "instrument", "proxies", "front door"]
    found = _with_faint_marked([route for kind in kinds for route in finders[kind]()])
    if any(route.is_finite for route in found):
        return found
    signs = [route for route in by_signs(rough) if route.rejected or _adds_an_end(route, found)]
    with suppress(limits.TooMany):
        whole = by_whole_dag(IdentifiedSet.of(start.study))
        found += [whole] * (whole.is_finite or _adds_an_end(whole, [*found, *signs]))
    return [*found, *signs]


def _of_binary_variables(
    start: Start,
    only: Kind | None,
    benchmarks: Mapping[str, Sequence[str]],
    multiples: Sequence[float],
) -> list[Route]:
    _refuse_unfit_for_binary(start)
    question = start.question
    has_instruments = question.scale == "difference" and not question.mismeasured
    finders: dict[Kind, Callable[[], Iterable[Route]]] = {
        "controls": lambda: by_controls(start),
        "benchmark": lambda: by_odds_benchmark(start, benchmarks, multiples) if benchmarks else [],
        "sizes": lambda: by_stated_biases(start),
        "instrument": lambda: by_instruments(start) if has_instruments else [],
        "signs": lambda: by_signs(start),
    }
    if only:
        return _with_faint_marked(list(finders.get(only, list)()))
    if valid := list(finders["controls"]()):
        return [*valid, *finders["benchmark"]()]
    kinds: list[Kind] = ["benchmark", "sizes", "instrument"]
    found = _with_faint_marked([route for kind in kinds for route in finders[kind]()])
    if any(route.biases and route.rejected for route in found):  # the signs rest on those rates too
        return found
    signs = [route for route in by_signs(start) if route.rejected or _adds_an_end(route, found)]
    if question.is_odds and found:  # other controls would give another odds ratio
        signs = [route for route in signs if route.controls == found[0].controls]
    return [*found, *signs]


def _refuse_unfit_for_binary(start: Start) -> None:
    study, question = start.study, start.question
    refuse_unsuited(study)
    study.refuse_labelled_ends(start.sample)
    if question.target.through:
        raise DagovbError(
            "With these binary variables, an indirect effect is no product of slopes."
        )
    if study.published:
        raise DagovbError("A table of covariances has no risks or odds. Give the rows themselves.")
    causes = {cause for node in question.selected for cause in question.graph.parents[node]}
    if causes - ({question.treatment} if question.is_odds else set()):
        raise DagovbError(
            f"The sample is selected on {listing(question.selected)}, so it gives no bounds for "
            f"the population. {recovery(question)} estimate gives what still holds."
        )
    if reason := curves_in_controls(start):
        raise DagovbError(f"Straight lines can miss {question} here. {reason.why}")
    hidden = question.dag.latent
    for edge in study.stated.all_edges:
        is_hidden = edge.source in hidden or edge in study.stated.bidirected
        if (
            is_hidden
            and edge.known.has_size
            and not edge.known.odds
            and minimal_set(start.exact_question) is None
        ):
            raise DagovbError(
                f"A linear model can miss {question} here, so the size on the edge from "
                f"{edge.source} to {edge.target} can't be used. State a sign, or for a binary "
                "confounder an odds ratio, as in [or=1.5..3]."
            )


def _with_faint_marked(routes: list[Route]) -> list[Route]:
    """Of K useless instruments or proxies, one has a finite interval about K × alpha of the time.

    That interval is often wrong. So such a route counts only if it is finite at alpha / K too.
    """
    linked = [
        route for route in routes if route.kind in ("instrument", "proxies") and not route.rejected
    ]
    faint = [
        route for route in linked if math.isinf(route.interval_at(route.alpha / len(linked))[0])
    ]
    return [replace(route, is_faint=True) if route in faint else route for route in routes]


def _adds_an_end(route: Route, others: Sequence[Route]) -> bool:
    return any(
        route.closed_ends[side] and not any(other.closed_ends[side] for other in others)
        for side in (0, 1)
    )


def _refuse_unfit(start: Start) -> None:
    study = start.study
    refuse_selection(study.stated)
    refuse_unreliable_binary(study.nodes.graph, start.measured)
    study.refuse_labelled_ends(start.sample)
    refuse_unusable_sizes(study)


def _refuse_unfit_for_latent(study: Study, end: str, wants_other_route: bool) -> None:
    dag, question = study.stated, study.question
    if wants_other_route:
        raise DagovbError(
            f"{end!r} is latent, so the only route is the whole DAG. Leave out route= and "
            "benchmark=."
        )
    if study.background:
        raise DagovbError(
            f"{end!r} is latent, and no column shows how much of its variance the background takes "
            "out. Draw those controls as nodes, and leave out background=."
        )
    if classes := dag.binary.intersection(latent_ends(dag)):
        raise DagovbError(
            f"{min(classes)!r} is latent and binary, which takes a model of latent classes. Only a "
            "continuous latent treatment or outcome can be fitted. If it is one, remove its kind."
        )
    for factor in latent_ends(dag):
        own = indicators(dag, factor) - dag.structure.ancestors([question.outcome])
        if len(own) > 1 and own <= question.dag.binary:
            raise DagovbError(
                f"Each indicator of {factor!r} has two values, and such items are not linear in "
                "their factor. Add them up into two or more scores, and use those as indicators."
            )
    if study.options.treated is not None and question.treatment in dag.latent:
        raise DagovbError(f"{end!r} is latent, so it has no labels. Leave out treated=.")
    if not question.carriers:
        raise DagovbError(
            f"The DAG has no path for {question}, so it takes that to be 0. To estimate it, draw "
            f"{question.treatment} -> {question.outcome}, or in lavaan's syntax "
            f"{question.outcome} ~ {question.treatment}."
        )


def _allowing_for_rounding(start: Start) -> Start:
    """For the regressions, a rounded table counts as a smaller sample.

    Once whitened, the error of a correlation grows by at most one over the least eigenvalue. The
    searches allow for rounding on their own.
    """
    study = start.study
    if not (study.published and study.rounding and study.rounding.of_cells.any()):
        return start
    sds = np.sqrt(study.rounding.table.diagonal())
    error = (study.rounding.of_cells / np.outer(sds, sds)).max()
    used = study.data.loc[:, study.data.any()]
    variance = (error / max(np.linalg.eigvalsh(used.corr())[0], 0.01)) ** 2
    rows = round(1 / (1 / study.published + variance))
    return replace(start, study=replace(study, published=rows))


def _why_not_linear(start: Start) -> Reason | None:
    if start.question.target.through:
        if not (latent_ends(start.study.stated) or is_latent(start.study.question)):
            return indirect(start.study).objection
        return (
            Reason("not linear", "A binary node carries it.")
            if start.question.effect_varies
            else None
        )
    study, claim = start.study, _linear_claim(start.study)
    if claim and claim.reason:
        return claim.reason
    if reason := curves_in_controls(start):
        return reason
    has_levels = any(variable.width > 1 for variable in start.sample.variables.values())
    if latent_ends(study.stated) or not has_levels:
        return None
    (treatment, outcome), held = study.ends(), start.terms(start.earlier)
    with suppress(DagovbError):
        return lagged_outcome(regress(start.sample, outcome, treatment, held))
    return None


def _linear_claim(study: Study) -> Claim | None:
    """The claim for least squares with valid controls, even if those could not be measured.

    If that can miss the effect, so can the linear model that the bounds are about.
    """
    question = study.question
    usable = question.allowed - study.nodes.absent - study.set_aside
    if not latent_ends(study.stated) and minimal_set(question, allowed=usable) is not None:
        return by_adjustment(study).claim
    exact = question.dag.measured_exactly(question.dag.noisy)
    question = question.asked_of(exact)
    every_node = question.graph.parents.keys() - question.forbidden - exact.selected
    if (controls := minimal_set(question, allowed=every_node)) is None:
        return None
    controls = reliable_set(question, controls, "ols", every_node) or controls
    return Claim.of(question, controls, "ols", valid=True)
