"""The routes that search over models: those of the relaxed graph, and those of the whole DAG."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product

from dagovb.data.routes.relaxed import Relaxed
from dagovb.data.routes.route import Route, Start
from dagovb.data.structural.identified_set import IdentifiedSet
from dagovb.data.structural.whole_units import unrelated_to_controls
from dagovb.reasoning.missing_arrows import MissingArrow


def by_sizes(start: Start) -> Iterator[Route]:
    """There is none unless the statements bound the effect on at least one side."""
    question, relaxed = start.question, Relaxed(start)
    x, y = question.treatment, question.outcome
    if y in question.graph.ancestors([x]) or not relaxed.has_statements:
        return
    fit = IdentifiedSet.of(relaxed.study)
    if math.isinf(fit.lower) and math.isinf(fit.upper) and not fit.contradicted:
        return
    dag = relaxed.study.stated
    via = *sorted(dag.latent | dag.noisy), *relaxed.kept_proxies, *sorted(relaxed.leaky)
    signs = tuple(sign for sign in start.hidden_signs if sign[0] in dag and sign[2] in dag)
    route = Route(
        "sizes", via, tuple(sorted(start.earlier.difference(via))), fit.lower, fit.upper, fit.alpha,
        fit.interval_at, partial(_missing_arrows, relaxed), fit=fit, signs=signs,
    )  # fmt: skip
    yield route.rejected_for("the data contradict what is stated") if fit.contradicted else route


def by_whole_dag(fit: IdentifiedSet) -> Route:
    route = Route(
        "whole DAG", (), (), fit.lower, fit.upper, fit.alpha, fit.interval_at, tuple,
        se=fit.se if fit.latent_ends and fit.is_reportable else math.nan, fit=fit,
    )  # fmt: skip
    return route.rejected_for("the data contradict the DAG") if fit.contradicted else route


def _missing_arrows(relaxed: Relaxed) -> list[MissingArrow]:
    """Those that the relaxed graph still lacks."""
    start, question = relaxed.start, relaxed.start.question
    x, y, exogenous = question.treatment, question.outcome, sorted(start.exogenous)
    later = sorted((start.measured - start.exogenous) & question.graph.ancestors([y]))
    pairs = [
        *product(relaxed.kept_proxies, (x, y)),
        *product(exogenous, [*relaxed.kept_proxies, *unrelated_to_controls(relaxed.study.stated)]),
        *product(sorted(relaxed.leaky), later),
    ]
    return [
        MissingArrow(a, "->", b) for a, b in pairs if a != b and b not in question.graph.children[a]
    ]
