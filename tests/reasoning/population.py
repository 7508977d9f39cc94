"""A random linear model of a DAG, and what regressions give in its population."""

import json

import networkx as nx
import numpy as np

import dagovb as dv


class Population:
    """Selected nodes are held fixed throughout."""

    def __init__(self, dag, rng):
        graph = dv.to_networkx(dag)
        self.dag, self.index = dag, {node: i for i, node in enumerate(graph)}
        weights = np.zeros((len(graph), len(graph)))
        for source, target in graph.edges:
            size = rng.uniform(0.4, 1.4)
            weights[self.index[target], self.index[source]] = rng.choice([-size, size])
        effects = np.linalg.inv(np.eye(len(graph)) - weights)
        self.covariance = effects @ np.diag([rng.uniform(0.5, 2) for _ in graph]) @ effects.T
        pair = self.index[dag.outcome], self.index[dag.treatment]
        self.effect = {"total": effects[pair], "direct": weights[pair]}

    def cov(self, a, b, given=()):
        held = [self.index[node] for node in sorted({*given, *self.dag.selected})]
        s, a, b = self.covariance, self.index[a], self.index[b]
        return s[a, b] - s[a, held] @ np.linalg.solve(s[np.ix_(held, held)], s[held, b])

    def slope(self, y, x, given=()):
        return self.cov(y, x, given) / self.cov(x, x, given)

    def bias(self, controls, effect="total"):
        return self.slope(self.dag.outcome, self.dag.treatment, controls) - self.effect[effect]

    def variance(self, controls):
        x, y = self.dag.treatment, self.dag.outcome
        return self.cov(y, y, [x, *controls]) / self.cov(x, x, controls)


def question(text):
    return dv.parse(text, treatment="d", outcome="y")


def chain(length):
    names = [f"c{index}" for index in range(length)]
    return names, list(nx.utils.pairwise(names))


def published_cases(folder):
    """Each published graph, with dagitty's answers about it."""
    files = sorted((folder / "answers").glob("*.json"))
    assert len(files) == 18
    for file in files:
        answers = json.loads(file.read_text())
        marks = {mark: answers[mark] for mark in ("treatment", "outcome")}
        yield dv.read(folder / "graphs" / answers["graph"], **marks), answers
