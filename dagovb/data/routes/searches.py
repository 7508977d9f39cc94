"""The routes that search over models: those of the relaxed graph, and those of the whole DAG."""

import math
from collections.abc import Iterator

from dagovb.data.routes.relaxed import Relaxed
from dagovb.data.routes.route import Route, Start
from dagovb.data.structural.identified_set import IdentifiedSet
from dagovb.data.structural.what_if import Assumption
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
    proxies = sorted(set(relaxed.proxies.values()).intersection(dag.nodes))

    def assumptions() -> list[MissingArrow | Assumption]:
        arrows = [MissingArrow(proxy, "->", end) for proxy in proxies for end in (x, y)]
        arrows += [MissingArrow(v, "->", p) for p in proxies for v in sorted(start.exogenous)]
        later = sorted((start.measured - start.exogenous) & question.graph.ancestors([y]))
        drawn = question.graph.children
        arrows += [
            MissingArrow(z, "->", v)
            for z in sorted(relaxed.leaky)
            for v in later
            if v not in drawn[z] and v != z
        ]
        return [*fit.binding_limits, *arrows]

    via = *sorted(dag.latent | dag.noisy), *proxies, *sorted(relaxed.leaky)
    controls = tuple(sorted(start.earlier.difference(via)))
    route = Route(
        "sizes",
        via,
        controls,
        fit.lower,
        fit.upper,
        fit.alpha,
        fit.interval_at,
        assumptions,
        fit=fit,
    )
    yield route.rejected_for("the data contradict what is stated") if fit.contradicted else route


def by_whole_dag(fit: IdentifiedSet) -> Route:
    ends = fit.lower, fit.upper
    route = Route(
        "whole DAG", (), (), *ends, fit.alpha, fit.interval_at, lambda: fit.rests_on, fit=fit
    )
    return route.rejected_for("the data contradict the DAG") if fit.contradicted else route
