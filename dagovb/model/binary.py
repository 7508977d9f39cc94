"""A binary node, as the linear node that has the same second moments.

A node that is 1 with probability f(u), for a Gaussian u, is E f'(u) times u plus a remainder that
is uncorrelated with everything upstream (Stein's lemma). Keeping only its 1s shrinks the variance
of u, as controlling for u plus some noise would.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

from dagovb.graph.dag import DAG

_NORMAL = NormalDist()
_STEP = 0.25  # the trapezoid rule converges geometrically on these smooth integrands
_POINTS = [index * _STEP for index in range(-160, 161)]
_NORMAL_GRID = [(point, _STEP * _NORMAL.pdf(point)) for point in _POINTS if abs(point) <= 10]
_LOGISTIC_GRID = [(point, _STEP / (2 + 2 * math.cosh(point))) for point in _POINTS]


@dataclass(frozen=True)
class Response:
    """The means of f(u), f'(u) and f''(u), and the variance of u."""

    share: float
    slope: float
    curvature: float
    variance: float

    @property
    def is_constant(self) -> bool:
        return not (1e-9 < self.share < 1 - 1e-9 and self.slope > 1e-100)

    def noise_variance(self, *, selected: bool) -> float:
        """The noise of the linear node `slope` × u + noise."""
        if selected:
            shrinkage = (self.slope / self.share) ** 2 - self.curvature / self.share
            return self.slope**2 * (1 / shrinkage - self.variance)
        return self.share * (1 - self.share) - self.slope**2 * self.variance


def response(dag: DAG, node: str, mean: float, variance: float, noise_sd: float) -> Response | None:
    """That of a binary node whose weighted parents have these moments. None if it hardly varies."""
    if not math.isfinite(variance + mean):
        return None
    if dag.kind(node) == "logistic":
        found = _logistic(mean, variance)
    else:
        found = _threshold(variance, noise_sd, dag.share(node))
    return None if found.is_constant else found


def _threshold(variance: float, noise_sd: float, share: float) -> Response:
    index_sd = math.hypot(math.sqrt(variance), noise_sd)
    cut = -_NORMAL.inv_cdf(share)
    return Response(
        share, _NORMAL.pdf(cut) / index_sd, cut * _NORMAL.pdf(cut) / index_sd / index_sd, variance
    )


@lru_cache(maxsize=16)  # a search for the range of a bias nudges many weights that leave u alone
def _logistic(mean: float, variance: float) -> Response:
    """This is P(u > L) for a logistic L. Integrate over the narrower of the two."""
    sd = math.sqrt(variance)
    share = slope = curvature = 0.0
    if sd <= 1:
        for point, weight in _NORMAL_GRID:
            p = sigmoid(mean + sd * point)
            share += weight * p
            slope += weight * p * (1 - p)
            curvature += weight * p * (1 - p) * (1 - 2 * p)
    else:
        for point, weight in _LOGISTIC_GRID:
            z = (mean - point) / sd
            density = weight * math.exp(-z * z / 2) / math.sqrt(math.tau)
            share += weight * math.erfc(-z / math.sqrt(2)) / 2
            slope += density / sd
            curvature -= z * density / variance
    return Response(share, slope, curvature, variance)


def sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2
