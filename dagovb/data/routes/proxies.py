"""The routes through two or more proxies of a latent confounder (Miao and others 2018).

One proxy p stands in for the latent node in the regression of the outcome on the treatment. Its
error would leave some confounding, so the other proxies are its instruments. The treatment's
coefficient is then the effect β, and γ is that on p.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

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
_MOST_AT_AN_END = 0.25  # of the rows


def by_proxies(start: Start) -> Iterator[Route]:
    """If the data reject the proxies with one of them as the regressor, they reject them all."""
    question, dag = start.question, start.question.dag
    for latent in sorted(dag.latent - question.forbidden):
        proxies = [v for v in proxies_of(dag, latent) if v in start.earlier]
        if len(proxies) < 2 or (controls := _controls(start, latent, proxies)) is None:
            continue
        regressors = [proxy for proxy in proxies if _may_be_linear(start, proxy)]
        tried = (_route(start, p, [v for v in proxies if v != p], controls) for p in regressors)
        found = list(filter(None, tried))
        is_rejected = any(p_value < start.study.alpha / len(found) for _, p_value in found)
        cause = "the proxies do not behave as if they had one cause"
        yield from (route.rejected_for(cause) if is_rejected else route for route, _ in found)


def _may_be_linear(start: Start, proxy: str) -> bool:
    """The regressor must be linear in the latent node. One that piles up at a value is not."""
    if proxy in start.question.dag.binary or not start.study.nodes.is_numeric(proxy):
        return False
    (term,) = start.study.terms([proxy])
    counts = np.unique(start.sample[term].values, return_counts=True)[1]
    return len(counts) > 3 and max(counts[0], counts[-1]) < _MOST_AT_AN_END * start.sample.n


def _controls(start: Start, latent: str, proxies: list[str]) -> tuple[str, ...] | None:
    """Those that are valid together with the latent node: all other earlier nodes, if they are."""
    question, every = start.question, (start.earlier | start.held).difference(proxies)
    if is_valid(question, every | {latent}):
        return tuple(sorted(every))
    needed = minimal_set(question, {latent}, question.allowed.difference(proxies))
    return None if needed is None else tuple(sorted(needed - {latent}))


def _route(
    start: Start, regressor: str, others: list[str], controls: tuple[str, ...]
) -> tuple[Route, float] | None:
    """With the p-value of the test that the other proxies agree."""
    study, sample = start.study, start.sample
    (treatment, outcome), (proxy,), held = (
        study.ends(),
        study.terms([regressor]),
        start.terms(controls),
    )
    try:
        gamma = two_stage(sample, outcome, proxy, _instruments(start, others), [treatment, *held])
    except DagovbError:  # as when the proxies are unrelated
        return None
    on_outcome, on_proxy = regress_all(
        sample, (Specification(v, treatment, held) for v in (outcome, proxy))
    )
    value = on_outcome.estimate - gamma.estimate * on_proxy.estimate
    effect = Derived.of(
        value, (1, on_outcome), (-gamma.estimate, on_proxy), (-on_proxy.estimate, gamma)
    )
    scale, df = on_outcome.error
    leverage = (scale / on_outcome.se) ** 2 if on_outcome.se else 1
    x, y, via = start.question.treatment, start.question.outcome, (regressor, *others)
    arrows = [MissingArrow(regressor, "->", x), *(MissingArrow(v, "->", y) for v in others)]
    arrows += (MissingArrow(regressor, "<->", other) for other in others)
    leverage = leverage if effect.has_error else math.nan
    route = Route(
        "proxies", via, controls, value, value, study.alpha,
        partial(_interval, gamma, treatment, leverage, df), arrows.copy, se=effect.se,
    )  # fmt: skip
    p_value = gamma.test.overidentification if gamma.has_error else None
    return route, 1.0 if p_value is None else p_value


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
    gamma: InstrumentRatio, treatment: str, leverage: float, df: float, alpha: float
) -> Span:
    """Each β for which Anderson and Rubin's test accepts some γ (Guggenberger and others 2012).

    At the true values, outcome − γp has the slope β on the treatment, and none on the other
    proxies. The statistic for all that is S(γ) for the proxies alone, plus (β − b)²/v, where b and
    v are the treatment's slope and its variance, given the proxies' slopes.
    """
    if math.isnan(leverage):
        return WHOLE_LINE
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
