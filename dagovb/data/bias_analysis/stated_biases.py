"""The effects that remain possible, within what is stated of a confounder and of error rates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from dagovb.data.bias_analysis.confounder import Confounder
from dagovb.data.bias_analysis.correction import Corrected, Rates
from dagovb.data.ols.regression import Regression
from dagovb.data.sample.inference import PointEstimate
from dagovb.data.structural.what_if import Assumption, Profile
from dagovb.data.weighting.contrast import as_zero_or_one, on_scale
from dagovb.errors import DagovbError
from dagovb.graph.node import RATES
from dagovb.graph.weight import Weight
from dagovb.reasoning.question import Question

Span = tuple[float, float]
_LARGEST_LOG_RATIO = 12.0
_POINTS_PLOTTED = 40


class RuledOut(NamedTuple):
    """The data put this `rate` of a `node` above `least`, and so cut into its `stated` range."""

    node: str
    rate: str
    least: float
    stated: Span


@dataclass(frozen=True, eq=False)
class StatedBiases:
    """The ends come from the corners of the stated ranges, since each bias is monotone in them.

    `rates` has the ranges of each misclassified end. If some other confounding is known only to
    push one way, `sign` is that way, and the other side is open.
    """

    question: Question
    regression: Regression
    alpha: float
    rates: Mapping[str, tuple[Span, Span]]
    confounder: Confounder | None = None
    sign: str = "0"

    @cached_property
    def ends(self) -> Span:
        return self._spanning([(point.estimate, point.estimate) for point in self._points])

    def interval_at(self, alpha: float) -> Span:
        """It spans the intervals at all the corners."""
        if not self.regression.has_error:
            return self._on_scale(-math.inf), math.inf
        return self._spanning([point.interval(1 - alpha) for point in self._points])

    @cached_property
    def ruled_out(self) -> tuple[RuledOut, ...]:
        """In any group, the share that is recorded as 1 is from 1 − specificity to sensitivity."""
        found = (
            RuledOut(node, rate, least, stated)
            for node, ranges in self.rates.items()
            for rate, stated, least in zip(RATES, ranges, self._least_rates(node), strict=True)
        )
        return tuple(limit for limit in found if limit.least > limit.stated[0])

    @property
    def is_rejected(self) -> bool:
        return any(limit.least > limit.stated[1] for limit in self.ruled_out)

    @property
    def is_at_an_edge(self) -> bool:
        """Whether some stated rates leave no estimate, which opens the side away from the null."""
        return any(fit.without_confounding(0) is None for fit in self._corners)

    @property
    def limits(self) -> list[Assumption]:
        """What is stated, each with the bounds that there would be without it."""
        whole = self._on_scale(-math.inf), math.inf
        found = [Assumption("limit", (node,), *whole) for node in self.rates]
        for end, size in self._arrows.items():
            loose = self._with_size(end, size.sign_only).ends
            assert self.confounder is not None
            found.append(
                Assumption("limit", (self.confounder.name, "→", end), *loose, stated=size.stated)
            )
        return found

    def profile(self, edge: object, *, with_grid: bool) -> Profile:
        """One odds ratio is let go, its side of 1 aside, while all else that is stated holds."""
        from scipy.optimize import brentq

        parts = edge if isinstance(edge, tuple | list) else ()
        names = [str(part) for part in parts if part not in ("→", "->")]
        name = self.confounder.name if self.confounder else None
        if len(names) != 2 or names[0] != name or names[1] not in self._arrows:
            edges = " or ".join(repr((name, end)) for end in self._arrows)
            raise DagovbError(
                f"These bounds can be varied by the odds ratio on {edges}."
                if edges
                else "These bounds rest on no confounder's odds ratio, so there is none to vary."
            )
        stated, null = self._arrows[names[1]], self._on_scale(0)

        def ends_at(size: float) -> Span:
            return self._with_size(names[1], Weight.exactly(size)).ends

        def distance(size: float) -> float:
            low, high = ends_at(size)
            return max(low - null, null - high, -1)

        ways = [way * _LARGEST_LOG_RATIO for way in ([stated.sign] if stated.sign else [1, -1])]
        turns = [0.0]
        if distance(0) > 0:
            turns = [brentq(distance, 0, far) for far in ways if distance(far) < 0]
        tipping = min(turns, key=abs, default=None)
        shown = [abs(v) for v in (stated.low, stated.high, tipping or 0, 1) if math.isfinite(v)]
        reach = 1.2 * max(shown)
        least, most = 0 if stated.sign > 0 else -reach, 0 if stated.sign < 0 else reach
        sizes = np.linspace(least, most, _POINTS_PLOTTED if with_grid else 0)
        ends = [ends_at(size) for size in sizes.tolist()]
        return Profile(
            (names[0], "→", names[1]), False, stated.ratios, np.exp(sizes).tolist(),
            [low for low, _ in ends], [high for _, high in ends],
            None if tipping is None else math.exp(tipping), is_odds=True,
        )  # fmt: skip

    @property
    def _arrows(self) -> dict[str, Weight]:
        ends, found = (self.question.treatment, self.question.outcome), self.confounder
        return dict(zip(ends, found[1:], strict=True)) if found else {}

    def _with_size(self, end: str, size: Weight) -> "StatedBiases":
        assert self.confounder is not None
        sizes = self._arrows | {end: size}
        changed = replace(self, confounder=Confounder(self.confounder.name, *sizes.values()))
        vars(changed)["_corners"] = self._corners  # the fits do not depend on the confounder
        return changed

    @cached_property
    def _corners(self) -> list[Corrected]:
        least = {(limit.node, limit.rate): limit.least for limit in self.ruled_out}

        def corners(node: str) -> list[Rates]:
            ranges = zip(RATES, self.rates.get(node, ((1, 1), (1, 1))), strict=True)
            ends = (
                sorted({min(least.get((node, rate), low), high), high})
                for rate, (low, high) in ranges
            )
            return [Rates(*corner) for corner in product(*ends)]

        question = self.question
        pairs = product(corners(question.treatment), corners(question.outcome))
        return [Corrected(self.regression, question.scale or "difference", *pair) for pair in pairs]

    @property
    def _log_factors(self) -> Span:
        if self.confounder is None:
            return 0, 0
        return self.confounder.log_factors(of_odds=self.question.is_odds)

    @cached_property
    def _points(self) -> list[PointEstimate]:
        """Where the rates leave no estimate, the effect is further out than the recorded one."""
        factors = {0.0, *filter(math.isfinite, self._log_factors)}
        fits = self._corners if not self.is_at_an_edge else [*self._corners, self._recorded]
        found = (fit.without_confounding(factor) for fit in fits for factor in sorted(factors))
        return list(filter(None, found))

    @property
    def _recorded(self) -> Corrected:
        return Corrected(self.regression, self.question.scale or "difference")

    def _spanning(self, spans: list[Span]) -> Span:
        lows, highs = zip(*spans or [(-math.inf, math.inf)], strict=True)
        down, up = map(math.isinf, self._log_factors)
        is_open_below = up or self.sign not in ("0", "-")
        is_open_above = down or self.sign not in ("0", "+")
        if self.is_at_an_edge and (recorded := self._recorded.without_confounding(0)):
            low, high = recorded.interval(1 - self.alpha)
            is_open_below, is_open_above = is_open_below or low < 0, is_open_above or high > 0
        low = -math.inf if is_open_below else min(lows)
        high = math.inf if is_open_above else max(highs)
        return self._on_scale(low), self._on_scale(high)

    def _on_scale(self, value: float) -> float:
        return on_scale(value, self.question.scale)

    def _least_rates(self, node: str) -> Span:
        """From exact one-sided limits on the shares, in each group of the other end."""
        from scipy.special import betaincinv

        sample = self.regression.sample
        ends = self.regression.regressors[0], self.regression.outcome
        own, other = ends if node == self.question.treatment else ends[::-1]
        recorded = as_zero_or_one(own)
        upper = as_zero_or_one(other) if other.is_binary else sample.centred(other) > 0
        ones, zeros = [], []
        for group in upper, ~upper:
            weights = group * (1.0 if sample.row_weights is None else sample.row_weights)
            weights /= weights.sum()
            share, rows = weights @ recorded, 1 / (weights @ weights)
            # Clusters make rows count for less.
            if variance := sample.standard_error(weights * (recorded - share)) ** 2:
                rows = min(rows, share * (1 - share) / variance)
            counts = rows * share, rows * (1 - share)
            ones.append(betaincinv(counts[0] + 1e-9, counts[1] + 1, self.alpha / 10))
            zeros.append(betaincinv(counts[1] + 1e-9, counts[0] + 1, self.alpha / 10))
        return float(max(ones)), float(max(zeros))
