"""Simulating a linear model in sempler and pgmpy, and regressing on many samples in statsmodels."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sempler
import statsmodels.formula.api as smf
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import LinearGaussianBayesianNetwork
from statsmodels.regression.linear_model import OLS

from benchmarks.inputs import Graph
from benchmarks.measure import Job


def weight_matrix(graph: Graph) -> Any:
    """Entry (i, j) is the coefficient of node i in the equation of node j."""
    weights = pd.DataFrame(0.0, index=graph.nodes, columns=graph.nodes)
    for source, target, weight in graph.edges:
        weights.loc[source, target] = weight
    return weights.to_numpy()


def simulators(graph: Graph, rows: int) -> dict[str, Job]:
    size = len(graph.nodes)
    linear = partial(sempler.LGANM, weight_matrix(graph), np.zeros(size), np.ones(size))
    return {
        "sempler": Job(lambda model: model.sample(rows, random_state=0), linear),
        "pgmpy": Job(lambda model: model.simulate(rows, seed=0), partial(_network, graph)),
    }


def regression_loops(graph: Graph, controls: list[str], rows: int, samples: int) -> dict[str, Job]:
    """Each draws its samples with numpy, and gives the mean estimate."""
    mixing = np.linalg.inv(np.eye(len(graph.nodes)) - weight_matrix(graph))
    used = [graph.outcome, graph.treatment, *controls]
    mixing = mixing[:, [graph.nodes.index(node) for node in used]]
    formula = f"{graph.outcome} ~ {' + '.join(used[1:])}"

    def on_arrays(sample: Any) -> Any:
        return OLS(sample[:, 0], np.column_stack([np.ones(rows), sample[:, 1:]])).fit().params[1]

    def on_formulas(sample: Any) -> Any:
        return smf.ols(formula, pd.DataFrame(sample, columns=used)).fit().params[graph.treatment]

    def loop(fit: Any, _: None) -> Any:
        random = np.random.default_rng(0)
        shape = rows, len(graph.nodes)
        return np.mean([fit(random.standard_normal(shape) @ mixing) for _ in range(samples)])

    return {
        "statsmodels arrays": Job(partial(loop, on_arrays)),
        "statsmodels formulas": Job(partial(loop, on_formulas)),
    }


def _network(graph: Graph) -> Any:
    parents: dict[str, dict[str, float]] = {node: {} for node in graph.nodes}
    for source, target, weight in graph.edges:
        parents[target][source] = weight
    model = LinearGaussianBayesianNetwork([edge[:2] for edge in graph.edges])
    model.add_cpds(
        *(LinearGaussianCPD(v, [0, *of.values()], 1, list(of)) for v, of in parents.items())
    )
    return model
