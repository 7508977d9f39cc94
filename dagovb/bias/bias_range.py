"""The least and the greatest bias over all the models that obey the stated sizes, without data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.model import binary
from dagovb.model.extremes import HORIZON, PRECISION, End, Extremes
from dagovb.model.family import Family, Parameter, scaling_without_data
from dagovb.model.moments import Moments
from dagovb.model.numeric_dag import numeric_dag
from dagovb.model.problem import STARTS, EffectOf, Point, Problem
from dagovb.model.solver import Floats
from dagovb.reasoning.question import Question
from dagovb.render.phrases import listing

_DIFFERENCE_STEP = 1e-7


@dataclass(frozen=True, eq=False)
class BiasOf:
    """The coefficient on the first of the `regressors`, less the `effect`, as a multiple of `unit`.

    A `nonlinear` node is binary, with coefficients on its log-odds or its threshold's scale.
    """

    regressors: list[int]
    effect: EffectOf
    nonlinear: str | None
    unit: float = 1.0

    def value(self, moments: Moments) -> float:
        if self.nonlinear:
            moments = _linearised(moments, self.nonlinear)
        slopes, _ = self._regress(moments)
        return (float(slopes[self.effect.x]) - self.effect.value(moments)) / self.unit

    def slopes(self, moments: Moments) -> Floats:
        """With S the columns' covariances, a coefficient has the derivative aᵀ dS r.

        Here a is its row of the regressors' inverse covariance matrix, and r is the combination of
        columns that gives the residual: y, less the coefficients times the regressors.
        """
        if self.nonlinear:
            return self._finite_differences(moments)
        at = moments.family.layout
        coefficients, inverse_row = self._regress(moments)
        residual, noisy = -coefficients, at.source[at.reliabilities]
        residual[self.effect.y] = 1
        combinations = np.vstack([inverse_row, residual, np.eye(len(residual))[noisy]])
        u, v = moments.derivative_factors(combinations)
        of_covariance, of_noisy_variances = u[0] * v[1] + v[0] * u[1], 2 * u[2:] * v[2:]

        # A column's error has (1 / reliability − 1) times the variance of its node.
        reliability = moments.theta[at.reliabilities]
        by_error = -inverse_row[noisy] * coefficients[noisy]
        slopes = of_covariance + by_error * (1 / reliability - 1) @ of_noisy_variances
        slopes[at.reliabilities] = -by_error * moments.covariance[noisy, noisy] / reliability**2
        return (moments.by_parameter(slopes) - self.effect.slopes(moments)) / self.unit

    def _finite_differences(self, moments: Moments) -> Floats:
        family, theta = moments.family, moments.theta
        steps = np.where(theta < family.high, 1, -1) * _DIFFERENCE_STEP * np.maximum(1, abs(theta))
        slopes, here = np.zeros(len(theta)), self.value(moments)
        for place in np.flatnonzero(family.low < family.high):
            moved = theta.copy()
            moved[place] += steps[place]
            slopes[place] = (self.value(Moments(family, moved)) - here) / steps[place]
        return slopes

    def _regress(self, moments: Moments) -> Floats:
        """By node: the coefficients, and the first row of the regressors' inverse covariance."""
        at, columns, rows = moments.family.layout, moments.covariance.copy(), self.regressors
        noisy = at.source[at.reliabilities]
        columns[noisy, noisy] /= moments.theta[at.reliabilities]
        known = np.column_stack([columns[rows, self.effect.y], np.eye(len(rows), 1)])
        solved = np.zeros((2, len(columns)))
        try:
            solved[:, rows] = np.linalg.solve(columns[rows][:, rows], known).T
        except np.linalg.LinAlgError:
            solved[:] = np.nan
        return solved


def _linearised(moments: Moments, node: str) -> Moments:
    """The linear model with the covariances that one binary node gives this one."""
    family, linear = moments.family, Moments(moments.family, moments.theta)
    dag, place = family.dag, family.index[node]
    own = dag.noise_sd(node) or 1.0
    mean = moments.total[place] @ [dag.attributes_of(v).get("intercept", 0) for v in family.nodes]
    variance = max(moments.covariance[place, place] - own**2, 0)
    response = binary.response(dag, node, mean, variance, own)
    slope = response.slope if response else math.nan
    linear.noise[place, place] -= own**2
    for row in linear.weights[place], linear.noise[place], linear.noise[:, place]:
        row *= slope
    if response:
        linear.noise[place, place] += response.noise_variance(selected=node in dag.selected)
    linear.update()
    return linear


@dataclass(frozen=True, eq=False)
class BiasRange:
    """The two `ends`, and the search that found them. A fully numeric DAG needs none."""

    dag: DAG
    ends: tuple[float, float]
    search: Extremes | None = None
    found: Sequence[End] = ()
    starts: Sequence[Point] = ()

    @classmethod
    def of(
        cls, question: Question, controls: tuple[str, ...], sign: str, value: float | None
    ) -> "BiasRange":
        """`sign` is the verdict from signs, and `value` the exact bias if there is one."""
        dag, random = question.dag, np.random.default_rng(0)
        if value is not None:
            return cls(dag, (value, value))
        family, bias = _family(question, controls)
        problem = Problem(family)
        starts = [point for point in problem.fits(random, STARTS) if point.is_possible]
        starts = [point for point in starts if math.isfinite(bias.value(point.moments))]
        if not starts:
            raise DagovbError(
                "No model has all these sizes: the causes of some node would leave it no room for "
                "noise, or would pin a binary node at 0 or 1. Make the sizes smaller."
            )
        # Steps are measured against the biases at the starts, so that tiny ones are found too.
        variances, effect = starts[0].moments.covariance.diagonal(), bias.effect
        sd_ratio = math.sqrt(variances[effect.y] / variances[effect.x])
        largest = max(abs(bias.value(point.moments)) for point in starts)
        bias = replace(bias, unit=min(max(largest, 1e-6 * sd_ratio), sd_ratio))
        is_closed = family.scaling == "raw" and np.isfinite(family.high - family.low).all()
        horizon = math.inf if is_closed else HORIZON * sd_ratio / bias.unit
        search = Extremes(problem, bias, horizon=horizon)
        found = sorted((search.at(point.theta) for point in starts), key=lambda end: end.value)
        if sign == "0":
            return cls(dag, (0.0, 0.0), search, found[:1] * 2)
        found = [search.extreme(found[0], -1, random), search.extreme(found[-1], 1, random)]
        low, high = (0.0 if abs(e.value) < 5 * PRECISION else e.value * bias.unit for e in found)
        # A search can only come near a limit that the sign rule proves.
        low = 0.0 if sign == "+" and found[0].value < 1e-3 and not is_closed else low
        high = 0.0 if sign == "-" and found[1].value > -1e-3 and not is_closed else high
        return cls(dag, (low, high), search, found, starts)

    @property
    def is_standardised(self) -> bool:
        return any(weight.standardised for weight in self.dag.sizes)

    @cached_property
    def models(self) -> tuple[DAG | None, DAG | None]:
        if self.search is None:
            return self.dag, self.dag
        family = self.search.problem.family
        low, high = (
            numeric_dag(family, e.theta) if math.isfinite(e.value) else None for e in self.found
        )
        return low, high

    @cached_property
    def decisive(self) -> Parameter | None:
        """The size that moves the bias most, on average, as it goes from one end to the other."""
        if self.search is None:
            return None
        family, at = self.search.problem.family, self.search.problem.family.layout
        slopes = np.zeros(len(family.parameters))
        for point in self.starts:
            slope = self.search.quantity.slopes(point.moments)
            if len(at.variances):  # the noises move too, to keep every variance at 1
                held, own = (
                    point.jacobian()[: len(at.variances)],
                    at.noises[at.source[at.variances]],
                )
                slope = slope - slope[own] @ np.linalg.solve(held[:, own], held)
            slopes += abs(slope)
        travelled = abs(self.found[1].theta - self.found[0].theta)
        moves = slopes * np.minimum(family.high - family.low, 1 + travelled)
        moves[at.noises] = moves[at.variances] = 0
        return family.parameters[int(moves.argmax())] if moves.max() > 0 else None


def _family(question: Question, controls: tuple[str, ...]) -> tuple[Family, BiasOf]:
    dag, x, y = question.dag, question.treatment, question.outcome
    scaling, given = scaling_without_data(dag), sorted(dag.selected.union(controls))
    # Standardised sizes anywhere can limit the correlations that matter here.
    needed = question.graph.ancestors([x, y, *given] if scaling == "raw" else dag.nodes)
    nonlinear = sorted(dag.binary & needed)
    # The size of a <-> adds to the variance of one end even if the other plays no part.
    needed |= {end for node in needed for end in question.graph.hidden.get(node, ())}
    nodes = [node for node in question.graph.in_order(needed) if node in dag]
    if scaling == "raw" and nonlinear[1:]:
        raise DagovbError(
            f"The size of the bias can't be worked out with several binary or selected nodes "
            f"({listing(nonlinear, most=5)}). verify can simulate it."
        )
    if scaling != "raw" and (dag.selected or (x in nonlinear and question.effect_varies)):
        raise DagovbError(
            "Standardised sizes do not determine the bias in a selected sample, nor that of a "
            "binary treatment on a binary outcome or mediator. State the sizes in raw units."
        )
    family = Family.of(dag, nodes, scaling)
    family.refuse_if_large("Give every edge a number, or leave out nodes that play no part.")
    at = family.index
    effect = EffectOf.of(question.target, family)
    only = nonlinear[0] if nonlinear and scaling == "raw" else None
    if only and _intercept_is_open(dag, only):
        raise DagovbError(
            f"The size of the bias depends on the intercept of {only}, since its causes do not "
            f"have mean 0. State that intercept."
        )
    return family, BiasOf([at[node] for node in (x, *given)], effect, only)


def _intercept_is_open(dag: DAG, node: str) -> bool:
    """Whether `parameterize` would choose one for this node, where otherwise it is 0."""
    if dag.kind(node) != "logistic" or "intercept" in dag.attributes_of(node):
        return False
    drawn = [e.source for e in dag.edges if e.target == node and e.known.number is None]
    causes = dag.structure.ancestors(drawn).intersection(dag.nodes)
    return any(dag.attributes_of(cause).get("intercept") for cause in causes)
