"""Random models with binary nodes, and their whole populations as weighted rows.

Every combination of the binary nodes is listed with its probability, so a model that is all binary
is exact. Gaussian noises are a Sobol grid with exact means and covariances.
"""

from functools import cache
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri
from scipy.stats import qmc

import dagovb as dv
from dagovb.bias.terms import Terms
from dagovb.bias.verdict import definite_sign
from dagovb.model.estimand import Estimand
from dagovb.reasoning.question import Question

ROWS = 2**13


def random_question(seed):
    """A signed DAG of 3 to 7 nodes in which any node may be binary, and some controls."""
    rng = Random(seed)
    names = [f"v{index}" for index in range(rng.randint(3, 7))]
    density, pairs = rng.uniform(0.3, 0.7), list(combinations(names, 2))
    x, y = rng.choice(pairs)
    others = [name for name in names if name not in (x, y)]
    selected = rng.sample(others, min(len(others), rng.choices([0, 1, 2], [6, 3, 1])[0]))
    share = rng.choice([0, 0.5, 0.5, 1])
    binary = [v for v in names if v in selected or rng.random() < (share if v in others else 0.5)]
    dag = dv.DAG(
        [
            (*pair, rng.choice("+-"))
            for pair in pairs
            if rng.random() < density + 0.2 * (pair == (x, y))
        ],
        nodes={v: {"kind": "logistic"} if v in binary else {} for v in names},
        treatment=x,
        outcome=y,
        selected=selected,
    )
    early = rng.random() < 0.5  # half of the control sets hold nothing that the treatment affects
    offered = set(others) - set(selected) - (dag.structure.descendants([x]) if early else set())
    return dag, [v for v in sorted(offered) if rng.random() < 0.5]


@cache
def _noises(count, rows):
    if not count:
        return np.zeros((0, 1))
    half = ndtri(qmc.Sobol(count, seed=0).random(rows // 2)).T
    points = np.hstack([half, -half])
    return np.linalg.solve(np.linalg.cholesky(points @ points.T / rows), points)


class Population:
    """Draws numbers for the DAG's signs: 0.3 to 2 for a binary parent, or for one SD of another."""

    def __init__(self, dag, nodes, seed, rows=ROWS):
        self.dag, self.nodes, rng = dag, nodes, Random(-seed)
        self.binary = [v for v in nodes if dag.kind(v) != "linear"]
        linear = [v for v in nodes if v not in self.binary]
        noises = _noises(len(linear), max(256, rows >> len(self.binary)))
        combination = np.repeat(np.arange(2 ** len(self.binary)), noises.shape[1])
        self.draws = dict(zip(linear, np.tile(noises, 2 ** len(self.binary)), strict=True))
        self.draws |= {v: (combination >> i & 1).astype(float) for i, v in enumerate(self.binary)}
        self.slopes, self.intercepts, self.values = {}, {}, {}
        self.weights = np.ones(len(combination))
        for v in nodes:
            self.slopes[v] = {
                u: weight.sign * rng.uniform(0.3, 2) / (1 if u in self.binary else self.sd(u))
                for u, weight in sorted(dag.structure.parents[v].items())
            }
            push = sum(b * self.mean(self.values[u]) for u, b in self.slopes[v].items())
            self.intercepts[v] = rng.uniform(-3, 3) - push
            self.values[v], chance = self._equation(v, self.values)
            self.weights = self.weights * chance
        self.kept = self.weights * np.prod([self.values[v] for v in dag.selected], axis=0)

    def _equation(self, v, values):
        index = self.intercepts[v] + sum(b * values[u] for u, b in self.slopes[v].items())
        if v in self.binary:
            return self.draws[v], expit(index * (2 * self.draws[v] - 1))
        return index + self.draws[v], 1

    def mean(self, values):
        return self.weights @ values / self.weights.sum()

    def sd(self, v):
        return self.mean((self.values[v] - self.mean(self.values[v])) ** 2) ** 0.5

    def outcomes(self, carriers):
        """Mean outcomes at a low and a high treatment: for everyone, and among the selected."""
        x, y = self.dag.treatment, self.dag.outcome
        low, high = (0, 1) if x in self.binary else (self.values[x] - 1e-4, self.values[x] + 1e-4)
        means = []
        for level in low, high:
            values, weights = {}, np.ones(len(self.weights))
            for v in self.nodes:
                values[v], chance = self._equation(
                    v, values | {x: level} if v in carriers else values
                )
                weights = weights * chance
            kept = weights * np.prod([values[v] for v in self.dag.selected], axis=0)
            means.append(np.array([w @ values[y] / w.sum() for w in (weights, kept)]))
        return np.array(means).T / np.mean(high - low)

    def least_squares(self, controls):
        design = self._design([*controls, self.dag.treatment])
        weighted = design * self.kept
        return np.linalg.solve(weighted @ design.T, weighted @ self.values[self.dag.outcome])[-1]

    def weighted(self, controls, method):
        """The mean outcomes without and with the treatment, by IPW or AIPW."""
        design, w = self._design(controls), self.kept / self.kept.sum()
        x, y = self.values[self.dag.treatment], self.values[self.dag.outcome]
        p, means = _logistic(design, x, w), []
        for arm, chance in (1 - x, 1 - p), (x, p):
            if method == "ipw":
                means.append(np.average(y, weights=w * arm / chance))
                continue
            if self.dag.outcome in self.binary:
                fitted = _logistic(design, y, w * arm)
            else:
                fitted = (
                    np.linalg.solve(design * w * arm @ design.T, design @ (w * arm * y)) @ design
                )
            means.append(w @ (fitted + arm * (y - fitted) / chance))
        return np.array(means)

    def estimates(self, controls, method):
        """Two numbers whose difference is the estimate: the mean outcomes, if it has them."""
        if method == "ols":
            return np.array([0, self.least_squares(controls)])
        return self.weighted(controls, method)

    def _design(self, names):
        columns = [self.values[v] - self.mean(self.values[v]) for v in names]
        return np.array([np.ones(len(self.weights)), *columns])


def _logistic(design, target, weights):
    slopes = np.zeros(len(design))
    for _ in range(50):
        p = expit(slopes @ design)
        step = np.linalg.solve(
            design * (weights * p * (1 - p)) @ design.T, design @ (weights * (target - p))
        )
        slopes += step
        if abs(step).max() < 1e-6:
            break
    return expit(slopes @ design)


class Case(NamedTuple):
    """One estimator in one model. `linear` is what the linear rule says, and `bias` what we say."""

    bias: dv.Prediction
    scale: str
    linear: str
    linear_is_wrong: bool
    is_stated: bool
    is_wrong: bool


def is_wrong(sign, estimate, truth, unit):
    """A material error against the verdict: over 10% of the effect, and over 0.01 SD per SD."""
    bias = estimate - truth
    is_material = abs(bias) > max(0.1 * abs(truth), 0.01 * unit)
    return bool(is_material and (sign == "0" or (bias > 0) != (sign == "+")))


def cases(seed, rows=ROWS):
    """Each estimator that applies to a random question, if the linear rule gives a verdict."""
    dag, controls = random_question(seed)
    effect = "total" if seed % 5 else "direct"
    question = Question.of(dag, effect)
    estimand = Estimand.of(question, tuple(controls))
    if question.is_odds or not question.binary_nodes(controls):
        return []  # odds ratios have a test of their own
    linear = "0" if dv.check(dag, controls, effect=effect) else definite_sign(Terms(estimand))
    if linear is None:
        return []
    people = Population(dag, estimand.nodes, seed, rows)
    everyone, selected = people.outcomes(question.carriers)
    x, y = dag.treatment, dag.outcome
    found = []
    for method in ["ols", "ipw", "aipw"] if x in dag.binary else ["ols"]:
        bias = dv.predict_bias(dag, controls, effect=effect, method=method)
        means = people.estimates(controls, method)
        scales = {"difference": (lambda m: m[1] - m[0], people.sd(y) / people.sd(x))}
        if method != "ols" and y in dag.binary:
            scales["ratio"] = lambda m: np.log(m[1] / m[0]), 2
        for scale, (contrast, unit) in scales.items():
            wrong = is_wrong(linear, contrast(means), contrast(everyone), unit)
            if bias.withheld == "among the selected":
                stated = True, is_wrong("0", contrast(means), contrast(selected), unit)
            else:
                assert bias.sign == ("undecided" if bias.withheld else linear)
                stated = not bias.withheld, wrong and not bias.withheld
            found.append(Case(bias, scale, linear, wrong, *stated))
    # The grid can be too coarse for a rare event, so a finer one must confirm each error.
    if rows == ROWS and any(case.linear_is_wrong or case.is_wrong for case in found):
        return cases(seed, 8 * ROWS)
    return found
