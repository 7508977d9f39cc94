"""`fit_edges` beside semopy."""

from collections.abc import Callable, Iterator
from itertools import product
from random import Random
from typing import Any

import numpy as np
import semopy

import dagovb as dv
from benchmarks.inputs import Pairs, names, survey
from benchmarks.measure import Job, best
from benchmarks.race import against_one, race
from benchmarks.tables import Row, duration, section, times, verdict

_NODES, _ROWS, _CAP = 30, 2000, 30
_INDICATORS, _CONTROLS, _MANY_ROWS = 3, 100, 100_000


def run() -> Iterator[str]:
    yield section(
        "Fitting edges",
        f"{_NODES} nodes and {_ROWS:,} rows, to a table of estimates and standard errors. The "
        "coefficients between measured nodes must agree to 0.002.",
        [_row("all measured", 0), _row("one latent node, with 5 children", 5)],
    )
    yield section(
        "Fitting factor models",
        f"Correlated factors with {_INDICATORS} indicators each, and {_ROWS:,} rows. dagovb's time "
        "includes printing, with its robust test of the DAG. The loadings must agree to 0.01.",
        [_factors(count) for count in (3, 5, 10)],
    )
    yield section(
        "Many controls",
        f"{_CONTROLS} controls that no edge joins, and {_MANY_ROWS:,} rows, with printing.",
        [_many_controls(function) for function in (dv.fit_edges, dv.local_tests)],
    )


def _row(job: str, children: int) -> Row:
    random, nodes = Random(0), names(_NODES - bool(children))
    causes = {v: random.sample(nodes[:i], 2) for i, v in enumerate(nodes) if i > 2}
    measured = [(cause, node) for node in causes for cause in causes[node]]
    proxies = nodes[5::5][:children]
    hidden = [("u", node, "+") for node in proxies]
    dag = dv.DAG([*measured, *hidden], latent=["u"] * bool(children))
    data = dv.simulate(dag, _ROWS)
    lines = [f"{node} ~ {' + '.join(causes[node])}" for node in causes]
    lines += [f"u =~ {' + '.join(proxies)}"] * bool(children)

    def ours(_: Any) -> Any:
        return dv.fit_edges(dag, data).to_frame().set_index(["source", "target"]).estimate[measured]

    return _beside_semopy(job, ours, "\n".join(lines), data, measured, 0.002)


def _factors(count: int) -> Row:
    own = {factor: names(_INDICATORS, f"{factor}_") for factor in names(count, "f")}
    loadings = [(factor, indicator) for factor in own for indicator in own[factor]]
    truth = [*(("g", factor, 0.6) for factor in own), *((*pair, 1.2) for pair in loadings)]
    data = dv.simulate(dv.DAG(truth, latent=["g", *own]), _ROWS)
    text = "\n".join(f"{factor} =~ {' + '.join(own[factor])}" for factor in own)

    def ours(_: Any) -> Any:
        fitted = dv.fit_edges(dv.parse(text), data)
        str(fitted)
        return fitted.to_frame().set_index(["source", "target"]).estimate[loadings]

    return _beside_semopy(f"{count} factors", ours, text, data, loadings, 0.01)


def _beside_semopy(
    job: str, ours: Callable[[Any], Any], text: str, data: Any, edges: Pairs, tolerance: float
) -> Row:
    def theirs(_: Any) -> Any:
        model = semopy.Model(text)
        model.fit(data)
        found = model.inspect().query("op == '~'")
        return found.set_index(["rval", "lval"]).Estimate[edges].astype(float)

    expected, jobs = theirs(None), {"dagovb": Job(ours), "semopy": Job(theirs)}
    seconds, _ = race(jobs, lambda answer: np.allclose(answer, expected, atol=tolerance), _CAP)
    return against_one(job, seconds, "semopy", 2, _CAP)


def _many_controls(function: Callable[..., object]) -> Row:
    data, controls = survey(_MANY_ROWS, _CONTROLS), names(_CONTROLS, "x")
    dag = dv.DAG([("d", "y"), *product(controls, "dy")], treatment="d", outcome="y")
    seconds = best(Job(lambda _: str(function(dag, data))), _CAP).seconds
    one_fit = best(Job(lambda _: str(dv.estimate(dag, data, controls))), _CAP).seconds
    return {
        "call": f"`{function.__name__}`",
        "time": duration(seconds),
        "over `estimate`": times(seconds / one_fit),
        **verdict(duration(1), seconds < 1),
    }
