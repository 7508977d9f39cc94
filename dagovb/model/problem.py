"""Whether a family has a possible model, asked as a problem of least squares.

A model is possible if all its residuals are zero. These say that, given data, it reproduces their
covariances; that its variances are the stated ones; that the covariance matrix of its noises has no
negative eigenvalue; and that any quantity which has been restricted to a value has that value.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import cycle
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from dagovb.model.family import Family, Parameter
from dagovb.model.moments import Moments
from dagovb.model.solver import EXACT, Floats, minimise
from dagovb.model.work import Work
from dagovb.reasoning.target import Target

STARTS = 12
"""How many fresh starts a fit gets."""
STRICTNESS = 10.0
"""The weight of a residual that sampling error can't excuse."""
_MARGIN = 2 * math.sqrt(EXACT) / STRICTNESS
_TWICE_THE_WORK = 100  # with so many parameters, a model takes twice as long as a small one


class Quantity(Protocol):
    def value(self, moments: Moments) -> float: ...

    def slopes(self, moments: Moments) -> Floats:
        """The derivative by each parameter."""


class EffectOf(NamedTuple):
    """The effect of node `x` on node `y` with the `held` nodes fixed, in the family's units."""

    x: int
    y: int
    held: list[int]

    @classmethod
    def of(cls, target: Target, family: Family) -> "EffectOf":
        at = family.index
        held = sorted(at[node] for node in target.held_in(family.dag.structure))
        return cls(at[target.treatment], at[target.outcome], held)

    def value(self, moments: Moments) -> float:
        return float(moments.effects(self.held)[self.y, self.x])

    def slopes(self, moments: Moments) -> Floats:
        """By the weight of j → i, it is the effect of x on j times that of i on y."""
        at, effects = moments.family.layout, moments.effects(self.held)
        on_parent = effects[:, self.x].copy()
        on_parent[self.held] = 0
        slopes = np.zeros(len(moments.theta))
        slopes[at.edges] = on_parent[at.source[at.edges]] * effects[self.y, at.target[at.edges]]
        return moments.by_parameter(slopes)


class IndirectEffectOf(NamedTuple):
    """The `total` effect of `x` on `y`, less the `rest` that is left with the mediators held."""

    x: int
    y: int
    total: EffectOf
    rest: EffectOf

    def value(self, moments: Moments) -> float:
        return self.total.value(moments) - self.rest.value(moments)

    def slopes(self, moments: Moments) -> Floats:
        return self.total.slopes(moments) - self.rest.slopes(moments)


AnyEffectOf = EffectOf | IndirectEffectOf


def effect_of(target: Target, family: Family) -> AnyEffectOf:
    if not target.through:
        return EffectOf.of(target, family)
    total, rest = (EffectOf.of(part, family) for part in (target.total, target.remainder))
    return IndirectEffectOf(total.x, total.y, total, rest)


class EntryOf(NamedTuple):
    """A parameter as it stands in the model's matrices, which is in the family's units."""

    place: int

    def value(self, moments: Moments) -> float:
        return float(moments.entries[self.place])

    def slopes(self, moments: Moments) -> Floats:
        return moments.by_parameter(np.eye(1, len(moments.theta), self.place).ravel())


class SizeOf(NamedTuple):
    """One of the parameters."""

    place: int

    def value(self, moments: Moments) -> float:
        return float(moments.theta[self.place])

    def slopes(self, moments: Moments) -> Floats:
        return np.eye(1, len(moments.theta), self.place).ravel()


class InLatentSds(NamedTuple):
    """A `quantity` with some latent nodes counted in their standard deviations.

    That is q × Πθᵏ, over the parameters θ that are those nodes' variances, with the `powers` k.
    The variance of any other latent node is 1.
    """

    quantity: Quantity
    places: list[int]
    powers: Floats

    @classmethod
    def of(cls, quantity: Quantity, like: Parameter, family: Family) -> "InLatentSds":
        """For a quantity that has the units of the edge or link `like`."""
        nodes = {int(at): family.parameters[at].ends[0] for at in family.layout.free_variances}
        places = [place for place, node in nodes.items() if node in like.ends]
        size = like._replace(standardised=True)
        return cls(quantity, places, np.array([-size.exponent_of(nodes[at]) for at in places]))

    def value(self, moments: Moments) -> float:
        return self.quantity.value(moments) * self._factor(moments)

    def slopes(self, moments: Moments) -> Floats:
        slopes = self.quantity.slopes(moments) * self._factor(moments)
        slopes[self.places] += self.value(moments) * self.powers / moments.theta[self.places]
        return slopes

    def _factor(self, moments: Moments) -> float:
        return float(np.prod(moments.theta[self.places] ** self.powers)) if self.places else 1.0


@cache
def upper_triangle(size: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The rows and columns of its cells, and their weights in χ²: 1, or 1/√2 on the diagonal."""
    first, second = np.triu_indices(size)
    return first, second, np.where(first == second, math.sqrt(0.5), 1)


class Observed:
    """Covariances to reproduce: `matrix`, of the nodes at `places`.

    Differences from it are whitened by `metric`, so that n times their sum of squares is χ².
    """

    def __init__(self, places: Iterable[int], matrix: Floats, metric: Floats) -> None:
        self.places, self.matrix = np.array(list(places)), matrix
        self.whitener = np.linalg.inv(np.linalg.cholesky(metric))
        self.first, self.second, self.scale = upper_triangle(len(matrix))
        self._square = self.places[:, None], self.places

    def implied(self, moments: Moments) -> Floats:
        """The model's covariances of the columns, with their errors of measurement."""
        at, covariance = moments.family.layout, moments.covariance
        if len(at.reliabilities):
            covariance, noisy = covariance.copy(), at.source[at.reliabilities]
            covariance[noisy, noisy] += 1 - moments.theta[at.reliabilities]
        return np.asarray(covariance[self._square])

    def discrepancy(self) -> float:
        """Twice the normal log-likelihood lost for each row, if the metric is taken for the truth.

        That is Σᵢ (λᵢ − 1 − log λᵢ), over the eigenvalues λ of metric⁻¹ × matrix (Bollen 1989).
        """
        excess = np.linalg.eigvalsh(self.whitener @ self.matrix @ self.whitener.T) - 1
        return float(np.sum(excess - np.log1p(excess)))

    def residuals(self, moments: Moments) -> Floats:
        gap = self.whitener @ (self.implied(moments) - self.matrix) @ self.whitener.T
        return np.asarray(gap[self.first, self.second] * self.scale)

    def slopes(self, moments: Moments) -> Floats:
        """The derivatives of the residuals by each entry."""
        at, rows = moments.family.layout, np.zeros((len(self.matrix), len(moments.total)))
        rows[:, self.places] = self.whitener
        u, v = moments.derivative_factors(rows)
        # A column's error has the variance 1 − reliability, and reaches that column alone.
        u[:, at.reliabilities] = rows[:, at.source[at.reliabilities]]
        v[:, at.reliabilities] = -0.5 * u[:, at.reliabilities]
        slopes = u[self.first] * v[self.second]
        slopes += v[self.first] * u[self.second]
        slopes *= self.scale[:, None]
        return np.asarray(slopes)


Restrictions = tuple[tuple[Quantity, float], ...]


@dataclass(frozen=True, eq=False)
class Problem:
    """The models of a `family` that reproduce what is `observed`, and obey the `restrictions`.

    `by_likelihood`, a model's discrepancy takes the place of its squared misfits, and those are
    whitened by its own covariances. They then have the gradient of the discrepancy, and its
    expected curvature, so that a Gauss–Newton step is a step of Fisher's scoring.
    """

    family: Family
    observed: Observed | None = None
    restrictions: Restrictions = ()
    by_likelihood: bool = False
    work: Work = field(default_factory=Work)

    def pinned(self, quantity: Quantity, value: float) -> "Problem":
        """With the further restriction that the `quantity` has this `value`."""
        return replace(self, restrictions=(*self.restrictions, (quantity, value)))

    def solve(self, start: Floats, stall: float = 1e-3) -> "Point":
        """The nearest to a possible model that can be reached from `start`."""
        low, high = self.family.low, self.family.high
        return minimise(partial(Point, self), self.padded(start), low, high, stall)

    def padded(self, theta: Floats) -> Floats:
        """With 0 for any parameters that the family has gained since."""
        return np.append(theta, np.zeros(len(self.family.parameters) - len(theta)))

    def fits(self, random: np.random.Generator, enough: int = 1) -> list["Point"]:
        """Solutions from fresh starts, the best first. It stops once `enough` are possible."""
        found: list[Point] = []
        while len(found) < STARTS and sum(point.is_possible for point in found) < enough:
            found.append(self.solve(self.family.start(random)))
        return sorted(found, key=lambda point: point.squares)

    @cached_property
    def roots(self) -> list["Point"]:
        """Where fresh starts lead, which may be to separate pieces of the possible models.

        Pieces often differ in the sign of a weight that the data don't show. A fit tends to slide
        into the same piece from most starts, so every other one is held to one such sign.
        """
        family, random = self.family, np.random.default_rng(0)
        count = STARTS * (2 if len(family.layout.free_variances) else 1)  # those start far apart
        halves = cycle([family.with_parameter(half) for half in family.hidden_signs] or [family])
        parts = (next(halves) if number % 2 else family for number in range(count))
        return [replace(self, family=part).solve(part.start(random), 0.01) for part in parts]


class Point:
    """A problem's residuals at one point. Those of the data come first, the restrictions last."""

    is_unfinished = False

    def __init__(self, problem: Problem, theta: Floats) -> None:
        self.problem, self.theta = problem, theta
        problem.work.spend(1 + (len(theta) / _TWICE_THE_WORK) ** 2)
        self.moments = moments = Moments(problem.family, theta)
        at, strict = problem.family.layout, []
        if len(at.variances):
            nodes = at.source[at.variances]
            strict.append(moments.covariance[nodes, nodes] / theta[at.variances] - 1)
        if self._has_free_links:
            strict.append(np.minimum(self._noise_spectrum[0], 0))
        strict.append([quantity.value(moments) - value for quantity, value in problem.restrictions])
        penalties = STRICTNESS * np.concatenate(strict)
        self._observed, self.of_data, misfit = _compared(problem, moments)
        self.residuals = np.concatenate([self.of_data, penalties])
        squares = misfit + float(penalties @ penalties)
        self.squares = squares if squares < math.inf else math.inf

    @property
    def is_possible(self) -> bool:
        return self.squares < EXACT

    def jacobian(self) -> Floats:
        moments, problem, at = self.moments, self.problem, self.problem.family.layout
        size = len(self.theta)
        rows = [self._observed.slopes(moments) if self._observed else np.zeros((0, size))]
        if len(at.variances):
            nodes, variances = at.source[at.variances], self.theta[at.variances]
            u, v = moments.derivative_factors(np.eye(len(moments.total))[nodes])
            slopes = 2 * u * v / variances[:, None]
            by_own_variance = -moments.covariance[nodes, nodes] / variances**2
            slopes[np.arange(len(nodes)), at.variances] = by_own_variance
            rows.append(STRICTNESS * slopes)
        if self._has_free_links:
            # An eigenvalue of Ψ with the eigenvector w has the derivative wᵀ dΨ w.
            values, vectors = self._noise_spectrum
            axes = np.zeros((len(values), len(moments.total)))
            axes[:, at.linked_nodes] = (vectors * (values < 0)).T
            slopes = 2 * axes[:, at.source] * axes[:, at.target] * at.noise_factor
            rows.append(STRICTNESS * slopes)
        jacobian = moments.by_parameter(np.concatenate(rows))
        pinned = [STRICTNESS * quantity.slopes(moments) for quantity, _ in problem.restrictions]
        return np.concatenate([jacobian, pinned]) if pinned else jacobian

    @property
    def _has_free_links(self) -> bool:
        """Raw numbers without data give each <-> a hidden parent, so any value is possible."""
        family = self.problem.family
        return bool(len(family.layout.links)) and family.scaling != "raw"

    @cached_property
    def _noise_spectrum(self) -> tuple[Floats, Floats]:
        linked = self.problem.family.layout.linked_nodes
        values, vectors = np.linalg.eigh(np.nan_to_num(self.moments.noise[linked][:, linked]))
        # A bias can have a pole just beyond a singular matrix, nearer than the solver's tolerance.
        return values - (0 if self.problem.observed else _MARGIN), vectors


def _compared(problem: Problem, moments: Moments) -> tuple[Observed | None, Floats, float]:
    """The data in the metric that the problem asks for, the residuals from them, and the misfit."""
    if (observed := problem.observed) is None:
        return None, np.zeros(0), 0.0
    if not problem.by_likelihood:
        residuals = observed.residuals(moments)
        return observed, residuals, float(residuals @ residuals)
    try:
        whitened = Observed(observed.places, observed.matrix, observed.implied(moments))
        return whitened, whitened.residuals(moments), whitened.discrepancy()
    except np.linalg.LinAlgError:  # the model's covariances are impossible
        return observed, observed.residuals(moments), math.inf
