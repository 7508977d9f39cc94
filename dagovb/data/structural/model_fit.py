"""The model nearest to the data, the test of its fit, and what it leaves open about a quantity."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from dagovb.data.sample.column_values import Array
from dagovb.data.structural.covariances import Covariances
from dagovb.data.structural.likelihood import most_likely
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.model.extremes import End, Extremes
from dagovb.model.family import Family, Parameter
from dagovb.model.problem import Observed, Point, Problem, Quantity
from dagovb.model.solver import EXACT, Floats

_MOST_ROUNDS = 30
_NO_RANK = 1e-7
_NO_SLOPE = 1e-4
_NEARLY_LINEAR = 1.2
_FEWEST_GROUPS = 2.0


class FitTest(NamedTuple):
    """The test of a model's `df` restrictions. `chi_squared` is the likelihood ratio, unscaled.

    That has a χ² distribution only for many independent, normal rows. So the test divides the
    misfit by its expected value in rows like these (Satorra and Bentler 1994). The `p_value` is the
    tail beyond that `statistic` of an F distribution, with the degrees of freedom `f_df`.
    """

    statistic: float
    f_df: tuple[float, float]
    p_value: float
    chi_squared: float
    df: int


@dataclass(frozen=True, eq=False)
class ModelFit:
    """A maximum-likelihood `point`. Its `problem` is to reproduce the covariances that it implies.

    Where some model reproduces the data's own covariances, those are the ones.
    """

    covariances: Covariances
    point: Point

    @classmethod
    def of(cls, family: Family, covariances: Covariances, near: Floats | None = None) -> "ModelFit":
        """The best fit from many fresh starts, or from a few and the start `near`."""
        whole, family = family, _with_regressions_settled(family, covariances)
        places, metric = [family.index[name] for name in covariances.names], covariances.matrix
        observed = Observed(places, metric, metric)
        point = Point(Problem(family, observed), most_likely(family, observed, near))
        # The data may have pulled a latent variance a little off. A few rounds let it back.
        for _ in range(_MOST_ROUNDS):
            if point.is_possible:
                return cls(covariances, Point(replace(point.problem, family=whole), point.theta))
            implied = observed.implied(point.moments)
            if np.linalg.eigvalsh(implied)[0] > 0:
                metric = implied
            point = Problem(family, Observed(places, implied, metric)).solve(point.theta)
        raise DagovbError(
            "No model has all the stated sizes: the causes of some node would leave it no room for "
            "noise. Make the sizes smaller."
        )

    @property
    def problem(self) -> Problem:
        return self.point.problem

    @property
    def family(self) -> Family:
        return self.problem.family

    @property
    def observed(self) -> Observed:
        assert self.problem.observed is not None
        return self.problem.observed

    @cached_property
    def actual(self) -> Observed:
        """The data's own covariances, in the metric of the fitted ones."""
        return Observed(self.observed.places, self.covariances.matrix, self.observed.matrix)

    def relaxed(self, parameter: Parameter) -> "ModelFit":
        """The fit with new limits on one parameter, or with one more."""
        family = self.family.with_parameter(parameter)
        return ModelFit.of(family, self.covariances, self.point.theta)

    @cached_property
    def discrepancy(self) -> float:
        """Twice the log-likelihood lost for each row, against the data's own covariances."""
        return self.actual.discrepancy()

    @property
    def is_exact(self) -> bool:
        return self.discrepancy < 1e-9

    @cached_property
    def test(self) -> FitTest:
        """A limit that the fit presses against counts as one more restriction."""
        from scipy.special import fdtrc

        groups = self._groups(None)
        if self.is_exact:
            df = self._restrictions(self.family.low < self.family.high)
            return FitTest(0.0, (df, groups - 1), 1.0, 0.0, df)
        gap, misfits = self.actual.residuals(self.point.moments), self._possible_misfits()
        if not misfits.size:  # a curved edge of the model, such as a product that can't be negative
            misfits = gap[:, None] / np.linalg.norm(gap)
        spread = self.covariances.spread_around(self.observed.matrix, misfits)
        total = max(spread.trace(), EXACT)
        # Satterthwaite's degrees of freedom allow for unequal variances among the misfits.
        f_df = float(total**2 / max((spread**2).sum(), EXACT**2)), groups - 1
        # The two agree for a small misfit. For a gross one, only the second keeps up with `spread`.
        ratio = float(max(self.discrepancy, float(gap @ gap)) / total * (groups - 1) / groups)
        unscaled = (self.covariances.df + 1) * self.discrepancy
        return FitTest(ratio, f_df, float(fdtrc(*f_df, ratio)), unscaled, len(spread))

    def _possible_misfits(self) -> Floats:
        """An orthonormal basis of the changes in the covariances that the model can't follow."""
        from scipy.linalg import null_space

        theta, count = self.point.theta, len(self.point.of_data)
        slopes = self.point.jacobian()[:, (self.family.low < theta) & (theta < self.family.high)]
        of_data, strict = slopes[:count], slopes[count:]
        moves = of_data @ null_space(strict, _NO_RANK) if strict.any() else of_data
        axes, sizes, _ = np.linalg.svd(moves)
        return np.asarray(axes[:, np.count_nonzero(sizes > _NO_RANK) :])

    def active_constraints(self) -> Iterator[Parameter]:
        """The parameters that sit on a limit, beyond which the likelihood would be higher."""
        family, theta = self.family, self.point.theta
        point = Point(Problem(family, self.actual), theta)
        gradient: Array = point.residuals @ point.jacobian()
        is_stuck = np.where(gradient > 0, theta - family.low, family.high - theta) < 1e-6
        # Linked noises are at their limit if some combination of them has no variance left.
        variances, combinations = np.linalg.eigh(point.moments.noise)
        is_used_up = (abs(combinations[:, variances < 1e-6]) > 1e-3).any(axis=1)
        noises = family.layout.noises
        is_stuck[noises] |= is_used_up & (gradient[noises] > 0)
        for place in np.argsort(-abs(gradient)):
            if (
                is_stuck[place]
                and abs(gradient[place]) > _NO_SLOPE
                and family.low[place] < family.high[place]
            ):
                yield family.parameters[place]

    def ends(self, quantity: Quantity) -> tuple[End, End]:
        """The least and the greatest value in the models that reproduce the fitted covariances."""
        search, random = Extremes(self.problem, quantity), np.random.default_rng(1)
        start = search.at(self.point.theta)
        return search.both_ways((start, start), random)

    def interval(
        self,
        quantity: Quantity,
        ends: tuple[End, End],
        alpha: float,
        driver: str | None,
        *,
        thorough: bool = True,
    ) -> tuple[tuple[float, float], bool]:
        """A confidence interval around `ends`, and whether the quantity is weakly identified.

        `driver` is the column whose variation identifies it. With several weak instruments or
        proxies, the best fit is a point that chance has picked, and the usual interval around it is
        far too short. An interval that counts every restriction is still right there. So it takes
        over, unless it is only as much wider as its larger critical value explains.

        A search that is not `thorough` is coarser, and makes no fresh starts.
        """
        groups, restrictions = self._groups(driver), self._latent_restrictions
        if groups < _FEWEST_GROUPS + 0.5:
            return (-math.inf, math.inf), False
        narrow, wide = (_critical(df, groups, alpha) for df in (1, restrictions + 1))
        usual = self._within(self.problem, quantity, ends, narrow, thorough)
        if not restrictions or usual == (-math.inf, math.inf):
            return usual, False
        # So far from the fit, squares in its metric would understate the distance to a model.
        likelihood = replace(self.problem, by_likelihood=True)
        safe = self._within(likelihood, quantity, ends, wide, thorough)
        widths = usual[1] - usual[0], safe[1] - safe[0]
        is_weak = sum(map(math.isinf, safe)) > sum(map(math.isinf, usual))
        is_weak |= widths[1] > _NEARLY_LINEAR * math.sqrt(wide / narrow) * widths[0]
        return safe if is_weak else usual, is_weak

    def _within(
        self,
        problem: Problem,
        quantity: Quantity,
        ends: tuple[End, End],
        critical: float,
        thorough: bool,
    ) -> tuple[float, float]:
        """The values in models whose distance from the fit sampling error could explain."""
        allowance = partial(self._allowance, critical)
        step, random = math.sqrt(allowance(self.point)), np.random.default_rng(2)
        precision = step / (1000 if thorough else 100)
        search = Extremes(problem, quantity, precision, step, allowance=allowance)
        low, high = search.both_ways(ends, random if thorough else None)
        return min(low.value, ends[0].value), max(high.value, ends[1].value)

    def could_explain(self, point: Point, alpha: float) -> bool:
        """Whether sampling error could explain the distance to a model with one more limit."""
        return point.squares <= self._allowance(_critical(1, self._groups(None), alpha), point)

    def _allowance(self, critical: float, point: Point) -> float:
        """`critical` times the sampling variance in the point's direction, or in a typical one."""
        spread, gap = self.covariances.spread, point.of_data
        if (squares := float(gap @ gap)) > EXACT:
            return critical * float(gap @ spread @ gap) / squares
        return float(critical * spread.trace() / len(spread))

    def _groups(self, driver: str | None) -> float:
        return max(self.covariances.effective_groups(driver), _FEWEST_GROUPS)

    @cached_property
    def _generic_jacobian(self) -> Floats:
        """At a random point, where no product of parameters is 0 by chance."""
        at, random = self.family.layout, np.random.default_rng(3)
        theta = random.uniform(0.5, 1, len(self.point.theta))
        theta[at.edges] /= np.sqrt(np.bincount(at.target))[at.target[at.edges]]
        theta[at.links] /= 2 * len(self.family.nodes)
        return Point(self.problem, theta).jacobian()

    def _restrictions(self, unknown: Array, facts: int | None = None) -> int:
        """How many more covariances there are than the `unknown` parameters can match."""
        facts = len(self.point.of_data) if facts is None else facts
        rank = np.linalg.matrix_rank(self._generic_jacobian[:, unknown], _NO_RANK)
        return max(facts + len(self.family.layout.variances) - int(rank), 0)

    @cached_property
    def _latent_restrictions(self) -> int:
        """The restrictions on the equations that hold something unmeasured.

        The likelihood factors, and every other equation is a regression, which can't be weakly
        identified. So a missing arrow elsewhere in the graph does not widen the interval.

        At most two are counted for each column. The restrictions among k proxies grow as k², but
        chance can pick only one factor. In noise its eigenvalue is about 1 + 2√(k/n) (Marchenko and
        Pastur 1967), which gains 2k in χ².
        """
        dag, measured = self.family.dag, set(self.covariances.names)
        parents = dag.structure.parents
        joint = joint_nodes(dag, measured).intersection(self.family.nodes)
        size = len(joint & measured)
        causes = len({u for v in joint for u in parents[v]} & measured - joint)
        own = np.array([p.ends[1] in joint and p.low < p.high for p in self.family.parameters])
        count = self._restrictions(own, size * (size + 1) // 2 + size * causes) if size else 0
        return min(count, 2 * (size + causes))


def _critical(df: int, groups: float, alpha: float) -> float:
    """The critical value of χ², raised for a variance that is estimated from so many groups."""
    from scipy.special import fdtri

    return df * float(fdtri(df, groups - 1, 1 - alpha)) * groups / (groups - 1)


def joint_nodes(dag: DAG, measured: Iterable[str]) -> set[str]:
    """The nodes whose equations hold something unmeasured, and so must be fitted together."""
    parents = dag.structure.parents
    unseen = (parents.keys() - measured) | dag.noisy
    return {v for v in dag.nodes if v in unseen or not unseen.isdisjoint(parents[v])}


def _with_regressions_settled(family: Family, covariances: Covariances) -> Family:
    """With each equation that holds nothing unmeasured fixed at its regression, if that is allowed.

    The likelihood factors, so these are their best values, unless they bear on a latent variance.
    """
    if len(family.layout.variances):
        return family
    unseen = {p.ends[0] for p in family.parameters if p.kind == "reliability"}
    unseen |= set(family.nodes) - set(covariances.names)
    joint = unseen | {v for p in family.parameters if p.kind == "link" for v in p.ends}
    settled: dict[Parameter, Parameter] = {}
    for node in set(family.nodes) - joint:
        own = [p for p in family.parameters if p.ends[1] == node]
        causes = [p.ends[0] for p in own if p.kind == "edge"]
        if unseen.isdisjoint(causes):
            slopes, noise = covariances.regression(node, causes)
            values = dict(zip(causes, slopes.tolist(), strict=True)) | {node: noise}
            if all(p.low <= values[p.ends[0]] <= p.high for p in own):
                settled |= {
                    p: p._replace(low=values[p.ends[0]], high=values[p.ends[0]]) for p in own
                }
    return replace(family, parameters=tuple(settled.get(p, p) for p in family.parameters))
