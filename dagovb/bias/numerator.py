"""A polynomial in a family's parameters that has the sign of the bias.

Let M be the covariance matrix of the regressors' columns, with the treatment first, let m hold
their covariances with the outcome, and let τ be the effect. By Cramer's rule,

    bias = det [m − τ M₁, M₂, …] / det M.

The denominator is positive, so the numerator decides. With τ + t in place of τ, it has the sign of
the bias less a `threshold` t.

The covariances are those of A Ψ Aᵀ, where A holds the total effects and Ψ the covariances of the
noises. A column of reliability r has 1 / r times the variance of its node, so its row is multiplied
by r. The arrows out of exactly measured controls are cut, which takes multiples of those controls
from the other nodes, and leaves the bias as it is.

Every model of the family is a point of `ranges` at which the `constraints` are positive. Other
points may be so too, which can cost a proof but can't make a false one.
"""

from collections.abc import Container
from decimal import Decimal
from functools import cached_property

import numpy as np

from dagovb.bias.polynomial import ONE, ZERO, Polynomial, determinant, exact_arithmetic
from dagovb.bias.positivity import Interval, negative_point
from dagovb.bias.sized_bias import BiasOf
from dagovb.model.family import LEAST_NOISE, Family
from dagovb.model.solver import Floats
from dagovb.model.units import share_of_root

_Loadings = dict[str, Polynomial]
"""How much of each node's noise ends up in one node."""

_QUARTER, _INFINITY = Decimal("0.25"), Decimal("Infinity")


def counterexample(
    family: Family, bias: BiasOf, way: int, threshold: float, steps: int
) -> Floats | None:
    """Parameters at which the bias may lie beyond the `threshold`: above for 1, and below for −1.

    None is a proof that no model's does. It raises `OutOfSteps` if the `steps` settle nothing.
    """
    with exact_arithmetic(steps):
        numerator, facing = Numerator(family, bias, threshold), Polynomial.constant(-way)
        point = negative_point(facing * numerator.polynomial, numerator.ranges)
        if point is not None:  # the constraints cost more, so they wait until they are needed
            polynomial, constraints = numerator.constrained()
            point = negative_point(facing * polynomial, numerator.ranges, constraints)
    if point is None:
        return None
    return np.array([float(point[place]) for place in range(len(family.parameters))])


class Numerator:
    """The variable i is the family's parameter i. Any further ones come after those."""

    def __init__(self, family: Family, bias: BiasOf, threshold: float) -> None:
        self.family, self.bias, self.threshold = family, bias, threshold
        self.regressors = [family.nodes[place] for place in bias.regressors]
        self.outcome = family.nodes[bias.effect.y]
        relevant = family.dag.structure.ancestors([*self.regressors, self.outcome])
        self.nodes = [node for node in family.nodes if node in relevant]
        self.ranges = {
            place: Interval(_as_typed(p.low), _as_typed(p.high))
            for place, p in enumerate(family.parameters)
        }
        self.weights: dict[str, dict[str, Polynomial]] = {node: {} for node in family.nodes}
        self.links: dict[str, dict[str, Polynomial]] = {node: {} for node in family.nodes}
        self.noises: dict[str, Polynomial] = {}
        self.reliabilities: dict[str, Polynomial] = {}
        self._free_noises: dict[str, int] = {}
        for place, parameter in enumerate(family.parameters):
            (source, target), value = parameter.ends, self._value(place)
            if parameter.kind == "edge":
                self.weights[target][source] = value
            elif parameter.kind == "link":
                self.links[target][source] = self.links[source][target] = value
            elif parameter.kind == "reliability":
                self.reliabilities[target] = value
            elif parameter.kind == "noise":
                self.noises[target] = self._noise(target, place)
        if bias.nonlinear:
            self._linearise(bias.nonlinear)

    @cached_property
    def polynomial(self) -> Polynomial:
        """With each free noise variance as a variable of its own."""
        x, y = self.regressors[0], self.outcome
        cut = self._loadings(set(self.regressors[1:]) - self.reliabilities.keys())
        held = {self.family.nodes[place] for place in self.bias.effect.held}
        effect = self._loadings(held)[y].get(x, ZERO)
        target = effect + Polynomial.constant(_as_typed(self.threshold))
        rows = []
        for place, node in enumerate(self.regressors):
            reliability = self.reliabilities.get(node, ONE)
            row = [reliability * self._covariance(cut[node], cut[v]) for v in self.regressors]
            if node in self.reliabilities:
                row[place] += (ONE - reliability) * self._variance(node)
            row[0] = reliability * self._covariance(cut[node], cut[y]) - target * row[0]
            rows.append(row)
        positive = [v for v, (low, _) in self.ranges.items() if low >= 0]
        return determinant(rows).without_factors(positive)

    def constrained(self) -> tuple[Polynomial, list[Polynomial]]:
        """The polynomial with any noises that the other parameters determine written out.

        The constraints say that each of those has room, and that no two noises are correlated
        beyond ±1.
        """
        polynomial, noises, constraints = self.polynomial, dict(self.noises), []
        if self.family.scaling == "standardised":
            noises = self._standardising_noises()
            for node in self.nodes:
                if (place := self._free_noises.get(node)) is not None:
                    polynomial = polynomial.substituted(place, noises[node])
                    constraints.append(noises[node] - Polynomial.constant(self.ranges[place].low))
        for a in self.nodes:
            for b, link in self.links[a].items():
                if a < b and b in self.nodes:
                    constraints.append(noises[a] * noises[b] - link * link)
        return polynomial, [constraint for constraint in constraints if constraint.variables]

    def _value(self, place: int) -> Polynomial:
        low, high = self.ranges[place]
        return Polynomial.constant(low) if low == high else Polynomial.variable(place)

    def _new_variable(self, low: Decimal, high: Decimal) -> Polynomial:
        self.ranges[place := len(self.ranges)] = Interval(low, high)
        return self._value(place)

    def _noise(self, node: str, place: int) -> Polynomial:
        """The variance of the node's whole noise, of which a <-> is a part."""
        parameter, is_raw = self.family.parameters[place], self.family.scaling == "raw"
        if parameter.low < parameter.high:
            low = 0.0 if parameter.low <= LEAST_NOISE else parameter.low
            high = _INFINITY if is_raw or self.links[node] else Decimal(1)
            self.ranges[place], self._free_noises[node] = Interval(_as_typed(low), high), place
            return self._value(place)
        if not is_raw:
            return ONE
        own = _as_typed(self.family.dag.noise_sd(node) or 1.0) ** 2
        return Polynomial.sum(
            [Polynomial.constant(own), *map(self._size, self.links[node].values())]
        )

    def _size(self, link: Polynomial) -> Polynomial:
        """A raw size c on a <-> adds |c| to the stated variance of each end."""
        if not link.variables:
            return Polynomial.constant(abs(link.at({})))
        low, high = self.ranges[min(link.variables)]
        if low < 0 < high:
            return self._new_variable(Decimal(0), max(-low, high))
        return link if low >= 0 else -link

    def _linearise(self, node: str) -> None:
        """A binary node acts as some positive multiple of its causes, plus noise: see `binary`.

        The logistic curve is never steeper than ¼, and no variable of 0s and 1s varies more. Nor
        does its noise, unless a <-> ties that to its causes.
        """
        dag = self.family.dag
        if not dag.structure.parents[node] and node not in dag.selected:
            share = share_of_root(dag, node)
            variance, rounding = _as_typed(share * (1 - share)), Decimal("1e-15") * (share != 0.5)
            self.noises[node] = self._new_variable(variance - rounding, variance + rounding)
            return
        slope = self._new_variable(
            Decimal(0), _QUARTER if dag.kind(node) == "logistic" else _INFINITY
        )
        self.weights[node] = {u: slope * weight for u, weight in self.weights[node].items()}
        for other, link in self.links[node].items():
            self.links[node][other] = self.links[other][node] = slope * link
        most = _INFINITY if node in dag.selected or self.links[node] else _QUARTER
        self.noises[node] = self._new_variable(Decimal(0), most)

    def _loadings(self, cut: Container[str] = ()) -> dict[str, _Loadings]:
        """The rows of A, without the arrows out of the nodes that are `cut`."""
        rows: dict[str, _Loadings] = {}
        for node in self.nodes:
            rows[node] = row = {node: ONE}
            for parent, weight in self.weights[node].items():
                if parent in cut:
                    continue
                for source, loading in rows[parent].items():
                    row[source] = row.get(source, ZERO) + weight * loading
        return rows

    @cached_property
    def _total(self) -> dict[str, _Loadings]:
        return self._loadings()

    def _covariance(self, first: _Loadings, second: _Loadings) -> Polynomial:
        return Polynomial.sum(
            loading * noise * second[b]
            for a, loading in first.items()
            for b, noise in [(a, self.noises[a]), *self.links[a].items()]
            if b in second
        )

    def _variance(self, node: str) -> Polynomial:
        if self.family.scaling == "standardised":
            return ONE
        return self._covariance(self._total[node], self._total[node])

    def _standardising_noises(self) -> dict[str, Polynomial]:
        """The noise variances that give every node a variance of 1.

        For a node v with the noise e, cov(v, w) = Σ weight × cov(parent, w) + cov(e, w) (Wright
        1934). With w = v that is 1, and the variance of e is the one unknown.
        """
        correlations: dict[str, dict[str, Polynomial]] = {node: {} for node in self.nodes}

        def without_own_noise(v: str, w: str) -> Polynomial:
            of_parents = [weight * correlations[u][w] for u, weight in self.weights[v].items()]
            of_links = [link * self._total[w].get(u, ZERO) for u, link in self.links[v].items()]
            return Polynomial.sum([*of_parents, *of_links])

        noises = {}
        for place, v in enumerate(self.nodes):
            for w in self.nodes[:place]:
                correlations[v][w] = correlations[w][v] = without_own_noise(v, w)
            correlations[v][v], noises[v] = ONE, ONE - without_own_noise(v, v)
        return noises


def _as_typed(number: float) -> Decimal:
    return Decimal(repr(float(number)))
