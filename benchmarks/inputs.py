"""Seeded graphs and data."""

from dataclasses import dataclass, replace
from itertools import combinations
from random import Random
from typing import Any

import numpy as np
import pandas as pd

import dagovb as dv

Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Graph:
    """Plain lists from which each library builds its own graph. `nodes` are in causal order."""

    nodes: list[str]
    edges: list[tuple[str, str, Any]]
    treatment: str
    outcome: str

    @property
    def others(self) -> list[str]:
        return [node for node in self.nodes if node not in (self.treatment, self.outcome)]

    def dag(self) -> dv.DAG:
        return dv.DAG(self.edges, nodes=self.nodes, treatment=self.treatment, outcome=self.outcome)

    def numeric(self) -> "Graph":
        """The same graph with coefficients that keep the variances moderate."""
        return replace(self, edges=[edge[:3] for edge in dv.parameterize(self.dag()).edges])


CONFOUNDED = Graph(
    ["u", "z", "x", "y"],
    [("u", "x", 0.6), ("u", "y", 0.5), ("z", "x", 0.4), ("z", "y", -0.3), ("x", "y", 0.7)],
    treatment="x",
    outcome="y",
)


def names(count: int, prefix: str = "v") -> list[str]:
    return [f"{prefix}{index}" for index in range(count)]


def signed(pairs: Pairs, random: Random, signs: str = "+-") -> list[tuple[str, str, Any]]:
    return [(source, target, random.choice(signs)) for source, target in pairs]


def scattered(nodes: list[str], edge_count: int, random: Random) -> Pairs:
    """Edges between nodes picked at random."""
    pairs: set[tuple[int, ...]] = set()
    while len(pairs) < edge_count:
        pairs.add(tuple(sorted(random.sample(range(len(nodes)), 2))))
    return [(nodes[source], nodes[target]) for source, target in sorted(pairs)]


def deep(nodes: list[str], random: Random) -> Pairs:
    """Each node has two parents among the ten before it."""
    return [
        (parent, node)
        for index, node in enumerate(nodes)
        for parent in random.sample(nodes[max(0, index - 10) : index], min(2, index))
    ]


def funnel(size: int) -> Graph:
    """A deep graph in which nine nodes in ten lead to the outcome, with the treatment halfway."""
    random, nodes = Random(size), names(size)
    last = size * 9 // 10
    pairs = deep(nodes, random)
    fed = {source for source, target in pairs if int(target[1:]) <= last}
    for index, node in enumerate(nodes[:last]):
        if node not in fed:
            pairs.append((node, random.choice(nodes[index + 1 : min(index + 10, last) + 1])))
    return Graph(nodes, signed(pairs, random), nodes[last // 2], nodes[last])


def survey(rows: int, covariates: int = 10) -> pd.DataFrame:
    """An outcome y, a treatment d, and x0, x1, ... that confound them."""
    values = np.random.default_rng(0).standard_normal((covariates + 2, rows))
    total = values[2:].sum(axis=0)
    values[1] += 0.3 * total
    values[0] += values[1] + total
    return pd.DataFrame(values.T, columns=["y", "d", *names(covariates, "x")], copy=False)


def survey_dag(covariates: int = 10) -> dv.DAG:
    """A graph that `survey` fits. Of any size, it states 7 signs and implies 3 independencies."""
    xs = names(covariates, "x")
    edges = [(x, effect, "+" if x in xs[:3] else "?") for x in xs for effect in "dy"]
    edges += [(a, b, "?") for a, b in combinations(xs, 2) if b not in xs[:3]]
    return dv.DAG([*edges, ("d", "y", "+")], treatment="d", outcome="y")
