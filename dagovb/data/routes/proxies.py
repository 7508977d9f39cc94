"""The routes through two or more proxies of a latent confounder (Miao and others 2018).

One proxy p stands in for the latent node in the regression of the outcome on the treatment. Its
error would leave some confounding, so the other proxies are its instruments. The treatment's
coefficient is then the effect β, and γ is that on p.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from dagovb.data.ols.regression import Specification, regress_all
from dagovb.data.ols.two_stage import InstrumentRatio, Stages, two_stage
from dagovb.data.routes.route import WHOLE_LINE, Route, Span, Start
from dagovb.data.sample.inference import Derived
from dagovb.data.sample.variables import Variable
from dagovb.data.structural.whole_units import proxies_of
from dagovb.errors import DagovbError
from dagovb.reasoning.missing_arrows import MissingArrow
from dagovb.reasoning.separators import is_valid, minimal_set

_GRID = 101
_MOST_INSTRUMENTS = 3


def by_proxies(start: Start) -> Iterator[Route]:
    """The proxy that is the regressor must be linear in the latent node, so it can't be binary."""
    question, dag = start.question, start.question.dag
    for latent in sorted(dag.latent - question.forbidden):
        proxies = [v for v in proxies_of(dag, latent) if v in start.earlier]
        if len(proxies) < 2 or (controls := _controls(start, latent, proxies)) is None:
            continue
        for regressor in proxies:
            if start.study.nodes.is_numeric(regressor) and regressor not in dag.binary:
                others = [proxy for proxy in proxies if proxy != regressor]
                yield from _route(start, regressor, others, controls)


def _controls(start: Start, latent: str, proxies: list[str]) -> tuple[str, ...] | None:
    """Those that are valid together with the latent node: all other earlier nodes, if they are."""
    question, every = start.question, (start.earlier | start.held).difference(proxies)
    if is_valid(question, every | {latent}):
        return tuple(sorted(every))
    needed = minimal_set(question, {latent}, question.allowed.difference(proxies))
    return None if needed is None else tuple(sorted(needed - {latent}))


def _route(
    start: Start, regressor: str, others: list[str], controls: tuple[str, ...]
) -> Iterator[Route]:
    study, sample = start.study, start.sample
    (treatment, outcome), (proxy,), held = (
        study.ends(),
        study.terms([regressor]),
        start.terms(controls),
    )
    try:
        gamma = two_stage(sample, outcome, proxy, _instruments(start, others), [treatment, *held])
    except DagovbError:  # as when the proxies are unrelated
        return
    on_outcome, on_proxy = regress_all(
        sample, (Specification(v, treatment, held) for v in (outcome, proxy))
    )
    value = on_outcome.estimate - gamma.estimate * on_proxy.estimate
    effect = Derived.of(
        value, (1, on_outcome), (-gamma.estimate, on_proxy), (-on_proxy.estimate, gamma)
    )
    scale, df = on_outcome.error
    leverage = (scale / on_outcome.se) ** 2 if on_outcome.se else 1

    def interval_at(alpha: float) -> Span:
        is_testable = effect.has_error and not math.isnan(leverage)
        return _interval(gamma, treatment, alpha, leverage, df) if is_testable else WHOLE_LINE

    def arrows() -> list[MissingArrow]:
        x, y, via = start.question.treatment, start.question.outcome, [regressor, *others]
        found = [MissingArrow(regressor, "->", x), *(MissingArrow(v, "->", y) for v in others)]
        return found + [
            MissingArrow(a, "<->", b) for a, b in combinations(via, 2) if a == regressor
        ]

    via = regressor, *others
    route = Route(
        "proxies", via, controls, value, value, study.alpha, interval_at, arrows, se=effect.se
    )
    p_value = gamma.test.overidentification if gamma.has_error else None
    is_rejected = p_value is not None and p_value < study.alpha
    yield (
        route.rejected_for("the proxies do not behave as if they had one cause")
        if is_rejected
        else route
    )


def _instruments(start: Start, proxies: list[str]) -> list[Variable]:
    """Many become their first principal component, since each restriction widens the interval."""
    sample = start.sample
    columns = [column for term in start.study.terms(proxies) for column in sample[term].dummies()]
    if len(columns) <= _MOST_INSTRUMENTS:
        return columns
    rows = np.array([sample.centred(column) for column in columns])
    rows /= rows.std(axis=1, keepdims=True).clip(1e-300)
    return [Variable("the other proxies", np.linalg.eigh(rows @ rows.T)[1][:, -1] @ rows)]


def _interval(
    gamma: InstrumentRatio, treatment: str, alpha: float, leverage: float, df: float
) -> Span:
    """Each β for which Anderson and Rubin's test accepts some γ (Guggenberger and others 2012).

    At the true values, outcome − γp has the slope β on the treatment, and none on the other
    proxies. The statistic for all that is S(γ) for the proxies alone, plus (β − b)²/v, where b and
    v are the treatment's slope and its variance, given the proxies' slopes.
    """
    test, stages = replace(gamma.test, df=min(gamma.test.df, df)), gamma.stages
    (low, high), _ = test.confidence_set(alpha)
    if math.isinf(high - low):
        return WHOLE_LINE
    k, columns = len(stages.instruments), (*stages.instruments, gamma.sample[treatment])
    slopes, products = Stages(stages.reduced_form, stages.first_stage, columns).slopes(
        gamma.estimate
    )
    covariance, critical, ends = products.covariance(), test.critical(alpha), list[float]()
    for step in np.linspace(low, high, _GRID) - gamma.estimate:
        mix = np.kron([1, -step], np.eye(k + 1))
        found, spread = mix @ slopes.ravel(), mix @ covariance @ mix.T
        through = np.linalg.solve(spread[:k, :k], spread[:k, k])
        centre, variance = found[k] - through @ found[:k], spread[k, k] - through @ spread[:k, k]
        room = critical - test.statistic_at(gamma.estimate + step)
        margin = math.sqrt(max(room * variance * leverage, 0))
        ends += centre - margin, centre + margin
    return float(min(ends)), float(max(ends))
