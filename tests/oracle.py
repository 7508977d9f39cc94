"""Population regressions in exact rational arithmetic, sharing no code with the package."""

from fractions import Fraction

import networkx as nx

import dagovb as dv


class Exact:
    """A linear model on a DAG. Numbers that the DAG leaves open are drawn from `rng`."""

    def __init__(self, dag, rng=None, spread=1.0):
        graph = dv.to_networkx(dag)
        self.dag, self.order = dag, list(nx.topological_sort(graph))
        self.weights, self.cov = {}, {}

        def size():
            return Fraction(round(10 ** rng.uniform(-spread, spread) * 1000) + 1, 1000)

        for u, v, data in graph.edges(data=True):
            if "coef" in data:
                self.weights[u, v] = Fraction(repr(data["coef"]))
            else:
                sign = rng.choice("+-") if data["sign"] == "?" else data["sign"]
                self.weights[u, v] = size() * (1 if sign == "+" else -1)
        for index, v in enumerate(self.order):
            parents = list(graph.predecessors(v))
            for w in self.order[:index]:
                shared = sum((self.weights[u, v] * self.cov[u, w] for u in parents), Fraction(0))
                self.cov[v, w] = self.cov[w, v] = shared
            sd = size() if rng else Fraction(repr(graph.nodes[v].get("noise_sd", 1.0)))
            self.cov[v, v] = sd**2 + sum(self.weights[u, v] * self.cov[u, v] for u in parents)

    def coefficient(self, x, y, given):
        names = [*sorted({*given, *self.dag.selected}), x, y]
        rows = [[self.cov[a, b] for b in names] for a in names]
        for pivot, top in enumerate(rows[:-2]):
            for row in rows[pivot + 1 :]:
                factor = row[pivot] / top[pivot]
                row[:] = [entry - factor * above for entry, above in zip(row, top, strict=True)]
        return rows[-2][-1] / rows[-2][-2]

    def effect(self, effect="total"):
        x, y = self.dag.treatment, self.dag.outcome
        if effect == "direct":
            return self.weights.get((x, y), 0)
        return self.effect_of(x, y)

    def effect_of(self, x, y, held=()):
        moved = {x: 1}
        for v in self.order[self.order.index(x) + 1 :]:
            pushes = (self.weights.get((u, v), 0) * by for u, by in moved.items())
            moved[v] = 0 if v in held else sum(pushes)
        return moved.get(y, 0)

    def bias(self, controls, effect="total"):
        return self.coefficient(self.dag.treatment, self.dag.outcome, controls) - self.effect(
            effect
        )


def symbol(value):
    return "+" if value > 0 else "-" if value < 0 else "0"


def keeps_signs(witness, dag):
    """Whether a witness is the DAG with numbers on it."""
    stated, drawn = dv.to_networkx(dag), dv.to_networkx(witness)
    return (
        witness.is_numeric
        and set(stated.edges) == set(drawn.edges)
        and all(
            sign in ("?", drawn.edges[u, v]["sign"]) and drawn.edges[u, v]["coef"]
            for u, v, sign in stated.edges(data="sign")
        )
    )
