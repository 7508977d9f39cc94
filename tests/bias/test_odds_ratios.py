"""Verdicts on odds ratios in case-control studies, against populations of binary nodes.

Such a population is a finite table, so the sampled fit and the true effect are both exact.
"""

import os
import random
from collections import Counter
from itertools import product

import numpy as np
from scipy.special import expit

import dagovb as dv
from tests.random_graphs import candidates, random_controls, random_dag

GRAPHS = int(os.environ.get("DAGOVB_GRAPHS", 300))


def slope(columns, outcome, weights):
    """The coefficient on the first column in a weighted logistic regression."""
    design, coefficients = np.column_stack([*columns, np.ones(len(outcome))]), 0
    fitted = np.full(len(outcome), 0.5)
    for _ in range(30):
        information = design.T * (weights * fitted * (1 - fitted)) @ design
        coefficients += np.linalg.solve(information, design.T @ (weights * (outcome - fitted)))
        fitted = expit(design @ coefficients)
    return coefficients[0]


def bias_and_effect(dag, controls, rng):
    """In log odds. The effect is that of a trial, analysed with the same controls."""
    cells = dict(
        zip(dag.nodes, np.array(list(product([0, 1], repeat=len(dag.nodes)))).T, strict=True)
    )
    indices = {node: np.full(len(cells[node]), rng.uniform(-2, 1)) for node in dag.nodes}
    for edge in dag.edges:
        size = rng.uniform(0.3, 2) * (1 if edge.weight == "+" else -1)
        indices[edge.target] += size * cells[edge.source]
    chances = {node: expit(index * (2 * cells[node] - 1)) for node, index in indices.items()}
    columns, outcome = [cells[node] for node in (dag.treatment, *controls)], cells[dag.outcome]
    in_trial = np.prod([chances[node] for node in dag.nodes if node != dag.treatment], axis=0)
    effect = slope(columns, outcome, in_trial)
    return slope(columns, outcome, in_trial * chances[dag.treatment] * cells["s"]) - effect, effect


def test_a_stated_verdict_is_materially_wrong_at_most_once_in_a_thousand():
    rng, seen, wrong = random.Random(0), Counter(), 0
    for _ in range(GRAPHS):
        dag = random_dag(rng, (3, 7), signs=rng.choice(["+", "+-"]), latent=0.2)
        matched = [(node, "s", "+") for node in candidates(dag) if rng.random() < 0.15]
        dag = dag.replace(edges=[*dag.edges, (dag.outcome, "s", "+"), *matched], selected="s")
        dag = dag.with_nodes({node: {"kind": "binary"} for node in dag.nodes})
        found = dv.predict_bias(dag, controls := random_controls(rng, dag))
        later = dag.structure.descendants([dag.treatment])
        if found.method == "logistic" and found.sign in "+-0" and later.isdisjoint(controls):
            bias, effect = bias_and_effect(dag, controls, rng)
            against = {"+": -bias, "-": bias, "0": abs(bias)}[found.sign]
            wrong += against > max(0.1 * abs(effect), 0.02)
            seen[found.sign] += 1
    print(seen, wrong)
    assert len(seen) == 3
    assert wrong <= seen.total() / 1000
