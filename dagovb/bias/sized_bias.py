"""The bias as a function of the sizes, and the family of models that obey them, without data."""

import math
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.model import binary
from dagovb.model.family import LEAST_NOISE, Family, Parameter, scaling_without_data
from dagovb.model.moments import Moments
from dagovb.model.numeric_dag import numeric_dag
from dagovb.model.problem import EffectOf
from dagovb.model.solver import Floats
from dagovb.reasoning.claim import Claim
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
    own = math.sqrt(moments.theta[family.layout.noises[place]])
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


def sized_family(claim: Claim, open_noises: Container[str] = ()) -> tuple[Family, BiasOf]:
    """The models that obey the sizes, and their bias. The `open_noises` may have any variance."""
    question, dag = claim.question, claim.question.dag
    x, y = question.treatment, question.outcome
    scaling, given = scaling_without_data(dag), sorted(dag.selected.union(claim.controls))
    node = _nonlinear_node(claim, is_raw=scaling == "raw")
    # Standardised sizes anywhere can limit the correlations that matter here.
    needed = question.graph.ancestors([x, y, *given] if scaling == "raw" else dag.nodes)
    # The size of a <-> adds to the variance of one end even if the other plays no part.
    needed |= {end for v in needed for end in question.graph.hidden.get(v, ())}
    family = Family.of(dag, [v for v in question.graph.in_order(needed) if v in dag], scaling)
    family.refuse_if_large("Give every edge a number, or leave out nodes that play no part.")

    def adjusted(parameter: Parameter) -> Parameter:
        kind, v = parameter.kind, parameter.ends[0]
        if kind == "reliability" and v in dag.selected:  # selection is on the node, not its column
            return parameter.fixed_at(1.0)
        if kind == "noise" and v in open_noises:
            return parameter._replace(low=LEAST_NOISE, high=math.inf)
        if kind == "noise" and v == node and scaling != "raw":
            return parameter._replace(low=_least_unexplained(dag, v))
        return parameter

    family = replace(family, parameters=tuple(map(adjusted, family.parameters)))
    regressors = [family.index[v] for v in (x, *given)]
    effect = EffectOf.of(question.target, family)
    return family, BiasOf(regressors, effect, node if scaling == "raw" else None)


def sized_model(family: Family, theta: Floats) -> DAG:
    """The model at `theta`, with every noise stated."""
    sds = np.sqrt(theta[family.layout.noises]).tolist()
    return with_every_noise(numeric_dag(family, theta), zip(family.nodes, sds, strict=True))


def with_every_noise(dag: DAG, sds: Iterable[tuple[str, float]] = ()) -> DAG:
    """Each node that needs a noise_sd and states none gets it from `sds`, or else gets 1."""
    known = dict(sds)
    unstated = [v for v in dag.nodes if not dag.noise_sd(v) and dag.kind(v) != "logistic"]
    return (
        dag.with_nodes({v: {"noise_sd": known.get(v, 1.0)} for v in unstated}) if unstated else dag
    )


def _nonlinear_node(claim: Claim, *, is_raw: bool) -> str | None:
    """The binary node that bears on the estimate, if a linear one can stand in for it."""
    question, dag = claim.question, claim.question.dag
    nodes = question.binary_nodes(claim.controls)
    if claim.method != "ols" and claim.controls:
        raise DagovbError(
            "The size of the bias can be worked out only for least squares. verify can simulate it."
        )
    if not is_raw and dag.selected:
        raise DagovbError(
            "Standardised sizes do not determine the bias in a selected sample. State the sizes "
            "in raw units."
        )
    if not is_raw and not any(question.graph.parents[node] for node in nodes):
        return None  # a standardised root is linear, whatever its distribution
    if nodes[1:]:
        raise DagovbError(
            f"The size of the bias can't be worked out with several binary or selected nodes "
            f"({listing(nodes, most=5)}). verify can simulate it from raw sizes."
        )
    if nodes and is_raw and _intercept_is_open(dag, nodes[0]):
        raise DagovbError(
            f"The size of the bias depends on the intercept of {nodes[0]}, since its causes do not "
            f"have mean 0. State that intercept."
        )
    return nodes[0] if nodes else None


def _least_unexplained(dag: DAG, node: str) -> float:
    """The share of a binary node's variance that no line in its normal causes explains.

    A cut at c that leaves the share p has the covariance φ(c) with what is cut, so a line explains
    at most φ(c)² / (p (1 − p)). A logistic node nears a cut with p = ½ as its weights grow.
    """
    normal, share = NormalDist(), dag.share(node) if dag.kind(node) == "threshold" else 0.5
    return 1 - normal.pdf(normal.inv_cdf(share)) ** 2 / (share * (1 - share))


def _intercept_is_open(dag: DAG, node: str) -> bool:
    """Whether `parameterize` would choose one for this node, where otherwise it is 0."""
    if dag.kind(node) != "logistic" or "intercept" in dag.attributes_of(node):
        return False
    drawn = [e.source for e in dag.edges if e.target == node and e.known.number is None]
    causes = dag.structure.ancestors(drawn).intersection(dag.nodes)
    return any(dag.attributes_of(cause).get("intercept") for cause in causes)
