"""Directions that are kept must hold in models where the unordered nodes really are vectors."""

import random

import numpy as np
import pandas as pd

import dagovb as dv
from dagovb.data.matching.node_columns import NodeColumns
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.target import Target
from dagovb.reasoning.vector_rules import behind_change
from tests.random_graphs import candidates, random_controls, random_dag

WIDTH, MODELS = 3, 40


class VectorModels:
    def __init__(self, dag, vectors, rng):
        self.rows, size = {}, 0
        for node in dag.structure.rank:
            self.rows[node] = list(range(size, size := size + (WIDTH if node in vectors else 1)))
        slopes = np.zeros((MODELS, size, size))
        for child, parents in dag.structure.parents.items():
            for parent in [*parents, child]:
                for i in self.rows[child]:
                    for j in (j for j in self.rows[parent] if j < i):
                        free = vectors & {parent, child}
                        signs = rng.choice([-1, 1], MODELS) if free else parents[parent].sign
                        slopes[:, i, j] = signs * np.exp(rng.uniform(-1.5, 0.7, MODELS))
        self.ends = self.rows[dag.outcome][0], self.rows[dag.treatment][0]
        effects = np.linalg.inv(np.eye(size) - slopes)
        self.effect = {"total": effects[:, *self.ends], "direct": slopes[:, *self.ends]}
        self.spread = effects * np.exp(rng.uniform(-1, 1, (MODELS, 1, size)))

    def coefficient(self, controls):
        y, x = self.ends
        design = self.spread[:, [x, *(row for node in controls for row in self.rows[node])]]
        return (self.spread[:, [y]] @ np.linalg.pinv(design))[:, 0, 0]


def holds(sign, values):
    return {"+": values > -1e-7, "-": values < 1e-7, "0": np.abs(values) < 1e-7}[sign].all()


def tally(graphs, seed=0):
    """For each question: [directions kept, of which wrong, withheld, of which would be wrong]."""
    rng, draws = random.Random(seed), np.random.default_rng(seed)
    counts = {"bias": np.zeros(4, int), "change": np.zeros(4, int)}

    def record(question, sign, withheld, values):
        if sign in ("+", "-") or (sign == "0" and question == "change"):
            counts[question][2 * bool(withheld) :][:2] += 1, not holds(sign, values)

    for _ in range(graphs):
        dag = random_dag(rng, (4, 7), signs=rng.choice(["+", "+-"]), bidirected=0.05)
        vectors = set(rng.sample(candidates(dag), rng.choice([1, 1, 2])))
        data = pd.DataFrame({v: list("abc") if v in vectors else [1, 2, 3] for v in dag.nodes})
        nodes, models = NodeColumns(dag, data), VectorModels(dag, vectors, draws)
        controls, effect = random_controls(rng, dag), rng.choice(["total", "direct"])
        before = models.coefficient(controls)
        sign = dv.predict_bias(dag, controls, effect=effect).sign
        claim = Claim.of(nodes.question(Target.of(dag, effect)), controls)
        record("bias", sign, claim.withheld, before - models.effect[effect])
        if add := [node for node in candidates(dag) if node not in controls][:1]:
            sign = dv.predict_change(dag, add, controls).sign
            change = models.coefficient(controls + add) - before
            record(
                "change", sign, behind_change(nodes.question(Target.of(dag)), add, controls), change
            )
    return counts


def test_the_directions_that_fail_for_vectors_are_all_withheld():
    for kept, wrong, _, rightly_withheld in tally(300).values():
        assert kept > 15
        assert wrong == 0
        assert rightly_withheld > 5
