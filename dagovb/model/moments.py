"""The covariances of one linear model, and their derivatives by its parameters.

With B the matrix of edge weights and Ψ the covariance matrix of the noises, the total effects are
A = (I − B)⁻¹, and the covariances are Σ = A Ψ Aᵀ (Bollen 1989, Structural Equations with Latent
Variables). Since dA = A dB A, the derivative of Σ by any one entry has the form u vᵀ + v uᵀ:

    the entry                        u          v
    the weight of j → i              A[:, i]    Σ[:, j]
    the covariance of j ↔ i          A[:, i]    A[:, j]
    the variance of the noise of i   A[:, i]    A[:, i] / 2

So a whole Jacobian takes only a few matrix products.
"""

from collections.abc import Sequence

import numpy as np

from dagovb.model.family import Family
from dagovb.model.solver import Floats


class Moments:
    """The model at one point `theta`: `weights` is B, `noise` Ψ, `total` A and `covariance` Σ.

    `entries` are the parameters as they stand in those matrices. They differ from `theta` only for
    a standardised size beside a node whose variance is not 1.
    """

    def __init__(self, family: Family, theta: Floats) -> None:
        self.family, self.theta = family, theta
        at, n = family.layout, len(family.nodes)
        self._unstandardising: Floats | float = 1.0
        if len(at.scales):  # the product of each variance raised to its exponent
            self._unstandardising = np.exp(at.exponents @ np.log(theta[at.scales]))
        self.entries = entries = theta * self._unstandardising

        self.weights, self.noise = np.zeros((n, n)), np.diag(entries[at.noises])
        self.weights[at.target[at.edges], at.source[at.edges]] = entries[at.edges]
        if len(at.links):
            linked = np.zeros((n, n))
            linked[at.target[at.links], at.source[at.links]] = entries[at.links]
            linked += linked.T
            self.noise += linked
            if family.scaling == "raw":  # a number c on <-> adds |c| to the variance of both ends
                self.noise += np.diag(abs(linked).sum(axis=1))
        self.update()

    def update(self) -> None:
        """Work out the total effects and the covariances from the weights and the noises."""
        self.total = _path_sums(self.weights)
        self.covariance = self.total @ self.noise @ self.total.T

    def effects(self, held: Sequence[int]) -> Floats:
        """As `total`, but along paths that leave none of the `held` nodes."""
        if not held:
            return self.total
        weights = self.weights.copy()
        weights[:, held] = 0
        return _path_sums(weights)

    def derivative_factors(self, combinations: Floats) -> tuple[Floats, Floats]:
        """The u and v of the table above, for some linear `combinations` of the nodes.

        Each has a row for each combination, and a column for each entry. The covariance of
        combinations k and l has the derivatives u[k] * v[l] + v[k] * u[l].
        """
        at = self.family.layout
        effects, covariances = combinations @ self.total, combinations @ self.covariance
        of_edges, of_noises = covariances[:, at.source], effects[:, at.source] * at.noise_factor
        return effects[:, at.target], np.where(at.is_edge, of_edges, of_noises)

    def by_parameter(self, by_entry: Floats) -> Floats:
        """Rows of derivatives by the `entries`, turned by the chain rule into ones by `theta`."""
        at = self.family.layout
        if self.family.scaling == "raw" and len(at.links):
            # A link c also adds |c| to two noises. At c = 0, take the slope on the allowed side.
            by_source_noise = by_entry[..., at.noises[at.source[at.links]]]
            by_target_noise = by_entry[..., at.noises[at.target[at.links]]]
            signs = np.where((self.theta < 0) | (self.family.high <= 0), -1, 1)[at.links]
            by_entry[..., at.links] += signs * (by_source_noise + by_target_noise)
        if not len(at.scales):
            return by_entry
        # An entry e = θ s^k has the derivative s^k by θ, and k e / s by the variance s.
        slopes = by_entry * self._unstandardising
        slopes[..., at.scales] += (by_entry * self.entries) @ at.exponents / self.theta[at.scales]
        return np.asarray(slopes)


def _path_sums(weights: Floats) -> Floats:
    """(I − B)⁻¹ = (I + B)(I + B²)(I + B⁴)…, which ends because the graph has no cycle.

    Unlike a solver, it does not lose a tiny weight beside a huge one.
    """
    total, power = np.eye(len(weights)) + weights, weights
    while (power := power @ power).any() and np.isfinite(power).all():
        total += total @ power
    return total
