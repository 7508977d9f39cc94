"""The effects of all the models on one graph that obey its signs and sizes, and fit the data."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from dagovb.bias.instrument_bias import instrument_bias
from dagovb.data.estimators.adjustment import by_adjustment
from dagovb.data.estimators.instrument import by_instrument
from dagovb.data.sample.common_sample import Sample, SampleResult
from dagovb.data.structural.delta_method import DeltaMethod
from dagovb.data.structural.model_fit import FitTest, ModelFit
from dagovb.data.structural.orientation import faintly_oriented
from dagovb.data.structural.path_model import PathModel
from dagovb.data.structural.what_if import Assumption, WhatIf
from dagovb.data.study import Study
from dagovb.errors import DagovbError
from dagovb.formats import to_text
from dagovb.graph.dag import DAG
from dagovb.model.extremes import End
from dagovb.model.family import Family, Parameter
from dagovb.model.numeric_dag import numeric_dag
from dagovb.model.problem import InLatentSds, SizeOf, effect_of
from dagovb.reasoning.instruments import instruments_for
from dagovb.reasoning.latent_ends import latent_ends
from dagovb.reasoning.question import Question
from dagovb.reasoning.reliance import with_correlated_roots
from dagovb.reasoning.separators import is_valid, minimal_set
from dagovb.reasoning.target import Target
from dagovb.result import Tabulated, above, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SimpleEstimate(NamedTuple):
    """The estimate from one valid set of `controls`, or from one `instrument` with its controls."""

    instrument: str | None
    controls: tuple[str, ...]
    estimate: float
    interval: tuple[float, float]


class Disagreement(NamedTuple):
    """The data put the edge from treatment to outcome outside what was `stated` of it."""

    stated: str | float
    lower: float
    upper: float
    is_significant: bool


@dataclass(frozen=True, eq=False, repr=False)
class IdentifiedSet(SampleResult, Tabulated):
    """The effect lies from `lower` to `upper` in every model that fits the statements and the data.

    If none reproduces the data's covariances exactly, these are the bounds at the nearest
    covariances that one does. They then mean little if the data have `contradicted` the DAG.
    Any `latent_ends` are counted in their standard deviations.
    """

    model: PathModel
    sample: Sample
    model_fit: ModelFit
    ends: tuple[End, End]

    words = "identified_sets:bounds"
    tabulation = "bounds"
    facts = (
        "lower", "upper", "interval", "alpha", "contradicted", "p_value", "test", "pressed",
        "weakly_identified", "simple", "rests_on", "repairs", "disagreement", "n", "dropped",
        "paragraph", "latent_ends",
    )  # fmt: skip

    @classmethod
    def of(cls, study: Study) -> IdentifiedSet:
        model = PathModel.of(study)
        fit = model.fit
        return cls(model, model.sample, fit, fit.ends(_effect(study.question.target, fit.family)))

    @property
    def study(self) -> Study:
        return self.model.study

    @property
    def question(self) -> Question:
        return self.study.question

    @property
    def alpha(self) -> float:
        return self.study.alpha

    @property
    def latent_ends(self) -> tuple[str, ...]:
        return latent_ends(self.study.stated)

    @property
    def lower(self) -> float:
        return self.ends[0].value * self._unit

    @property
    def upper(self) -> float:
        return self.ends[1].value * self._unit

    @property
    def is_point(self) -> bool:
        """Whether the two bounds coincide, so that the effect is identified."""
        return self.what_if.is_point

    @property
    def se(self) -> float:
        """The standard error of a point, by the delta method. `interval` does not rest on it."""
        if not self.is_point:
            return math.nan
        return DeltaMethod(self.model_fit).error_of(self._effect) * self._unit

    @property
    def interval(self) -> tuple[float, float]:
        """A confidence interval for the effect, wherever it lies between the bounds."""
        return self.interval_at(self.alpha)

    def interval_at(self, alpha: float) -> tuple[float, float]:
        (low, high), _ = self._interval if alpha == self.alpha else self._interval_at(alpha)
        return low * self._unit, high * self._unit

    @property
    def weakly_identified(self) -> bool:
        """Whether `lower` and `upper` rest on links too weak to trust. `interval` allows for it."""
        (low, high), is_weak = self._interval
        return is_weak or (self.is_point and math.isinf(high - low))

    @cached_property
    def faintly_oriented(self) -> tuple[str, ...]:
        """The latent ends that could be upside down, so that the effect could have either sign."""
        return faintly_oriented(self.model_fit, self.alpha) if self.latent_ends else ()

    @cached_property
    def exhausted(self) -> tuple[str, ...]:
        """With a latent end, the nodes whose noise a better fit would give a negative variance."""
        active = self.model_fit.active_constraints() if self.latent_ends else ()
        return tuple(p.ends[0] for p in active if p.kind == "noise")

    @property
    def test(self) -> FitTest:
        return self.model.tested.fit.test

    @property
    def p_value(self) -> float:
        """That of the test of the DAG, its signs and its sizes. It is 1 for an exact fit."""
        return self.test.p_value

    @property
    def contradicted(self) -> bool:
        return self.p_value < self.alpha

    @cached_property
    def extremes(self) -> tuple[DAG | None, DAG | None]:
        """A numeric DAG at each bound, or None where that is infinite."""
        family = self.model_fit.family
        low, high = (
            numeric_dag(family, e.theta) if math.isfinite(e.value) else None for e in self.ends
        )
        return low, high

    @cached_property
    def rests_on(self) -> tuple[Assumption, ...]:
        """The limits that hold each bound, and then the missing arrows that matter most."""
        return (*self.binding_limits, *self.arrows_that_matter)

    @cached_property
    def arrows_that_matter(self) -> tuple[Assumption, ...]:
        return tuple(self.what_if.missing_arrows())

    @cached_property
    def binding_limits(self) -> tuple[Assumption, ...]:
        return tuple(self.what_if.binding_limits(with_ends=True))

    @cached_property
    def limits_in_force(self) -> tuple[Assumption, ...]:
        """The `binding_limits`, without the slow search for the bounds that each one prevents."""
        return tuple(self.what_if.binding_limits(with_ends=False))

    @cached_property
    def pressed(self) -> tuple[Assumption, ...]:
        """The active constraints: the signs and sizes without which the data would fit better."""
        return tuple(self.what_if.active_constraints(with_exact=self.contradicted))

    @property
    def is_boundary_solution(self) -> bool:
        """Whether the bounds are where they are only because a constraint is active."""
        noticeable = 0.1 * self._unit / math.sqrt(self.n)
        return bool(self.exhausted) or any(
            not math.isclose(old, new, abs_tol=noticeable)
            for limit in self.pressed
            for old, new in ((self.lower, limit.lower), (self.upper, limit.upper))
        )

    @property
    def is_reportable(self) -> bool:
        """Whether `lower` and `upper` may be given as the answer."""
        return not (self.contradicted or self.weakly_identified or self.is_boundary_solution)

    @cached_property
    def repairs(self) -> tuple[Assumption, ...]:
        """If the data contradict the DAG, the missing arrows that would improve its fit most."""
        return tuple(self.what_if.repairs()) if self.contradicted else ()

    @property
    def restoring(self) -> tuple[Assumption, ...]:
        """The `repairs` with any one of which the data would not contradict the DAG."""
        return tuple(arrow for arrow in self.repairs if (arrow.p_value or 0) >= self.alpha)

    @cached_property
    def spoilers(self) -> tuple[Assumption, ...]:
        """The `restoring` arrows with which the `simple` estimate would be biased."""
        if (design := self._simple) is None:
            return ()
        question = Question(self.model.dag, self.question.target)
        instrument = design.instrument and self.model.parts[design.instrument][0]
        columns = tuple(c for node in design.controls for c in self.model.parts.get(node, ()))

        def identifies(arrow: Assumption) -> bool:
            repaired = question.asked_of(question.dag.with_edge(*arrow.edge[::2]))
            if not instrument:
                return is_valid(repaired, columns)
            return instrument_bias(repaired, (instrument,), columns, None).sign == "0"

        return tuple(arrow for arrow in self.restoring if not identifies(arrow))

    @cached_property
    def simple(self) -> SimpleEstimate | None:
        """What a valid set or an instrument gives. Unlike the bounds, it needs no other arrow.

        There is none if every arrow that would restore the fit is one of its `spoilers`.
        """
        return None if self.restoring and self.restoring == self.spoilers else self._simple

    @cached_property
    def disagreement(self) -> Disagreement | None:
        """What is stated of the edge from treatment to outcome is never imposed, only compared."""
        ends = self.question.treatment, self.question.outcome
        edge = next((edge for edge in self.study.stated.edges if edge.ends == ends), None)
        is_index = ends[1] in self.question.dag.binary
        if edge is None or edge.weight == "?" or self.contradicted:
            return None
        has_other_units = is_index or (self.latent_ends and not edge.known.standardised)
        stated = edge.known.sign_only if has_other_units and edge.known.has_size else edge.known
        place = [p.key for p in self.model_fit.family.parameters].index(("edge", ends))
        unit = 1.0 if stated.standardised else self._unit

        def is_outside(low: float, high: float) -> bool:
            return high * unit < stated.low - 1e-4 * unit or low * unit > stated.high + 1e-4 * unit

        direct = _effect(Target(*ends, "mediators"), self.model_fit.family)
        size = SizeOf(place) if stated.standardised else direct
        found = self.model_fit.ends(size)
        if not is_outside(found[0].value, found[1].value):
            return None
        interval, _ = self.model_fit.interval(size, found, self.alpha, self._treatment_column)
        low, high = (end.value * unit for end in found)
        return Disagreement(stated.stated, low, high, is_outside(*interval))

    @property
    def is_standardised(self) -> bool:
        """Whether the data's own units are standard deviations, as in a table of correlations."""
        covariances = self.model.covariances
        return bool((abs(covariances.sds**2 / covariances.kept - 1) < 0.02).all())

    @property
    def paragraph(self) -> str:
        """The bounds, what they rest on and the test of the DAG, for a paper."""
        return str(above("wording.identified_sets:paragraph")(self))

    def tipping_point(self, edge: str | tuple[str, ...]) -> float | None:
        """The size of an edge, or the reliability of a node, at which no effect becomes possible.

        It is in the terms in which the size is stated, and otherwise standardised. Everything else
        that is stated still holds. It is None if no size of that sign would allow an effect of 0.
        """
        return self.what_if.profile(edge, with_grid=False).tipping_point

    def plot(self, edge: str | tuple[str, ...], ax: Axes | None = None) -> Axes:
        """The bounds against the size of one edge, or against the reliability of one node."""
        profile = self.what_if.profile(edge, with_grid=True)
        axes: Axes = above("plots.sizes:profile")(self, profile, ax)
        return axes

    def to_frame(self) -> pd.DataFrame:
        """What the bounds rest on."""
        return frame(self.rests_on, Assumption._fields)

    def to_dict(self) -> dict[str, Any]:
        texts = [model and to_text(model) for model in self.extremes]
        return super().to_dict() | {"extremes": texts}

    @cached_property
    def what_if(self) -> WhatIf:
        return WhatIf(self.model, self.model_fit, self._effect, self.ends, self._unit)

    @property
    def _effect(self) -> InLatentSds:
        return _effect(self.question.target, self.model_fit.family)

    @property
    def _unit(self) -> float:
        return self.model_fit.family.unit_of(_arrow(self.question.target), in_latent_sds=True)

    @property
    def _treatment_column(self) -> str | None:
        return None if self.question.treatment in self.latent_ends else self.question.treatment

    @cached_property
    def _simple(self) -> SimpleEstimate | None:
        """`estimate`'s own answer on these rows, with a valid set or else the first instrument.

        That must be valid even if the roots are correlated, since the bounds allow them to be.
        """
        study = self.study.on_same_rows()
        question = study.question.without(study.nodes.absent | study.set_aside)
        if question.target.through or self.latent_ends:
            return None
        try:
            if minimal_set(question) is not None:
                found = by_adjustment(study)
            else:
                valid = instruments_for(question.asked_of(with_correlated_roots(question.dag)))
                drawn = {z.instrument for z in instruments_for(question)}
                single = {v for v in drawn if len(self.model.parts[v]) == 1}
                first = next((z for z in valid if z.instrument in single), None)
                if first is None:
                    return None
                controlled = replace(study, controls=tuple(sorted(first.given)))
                found = by_instrument(controlled, first.instrument)
        except DagovbError:  # as for an instrument that has no relation to the treatment
            return None
        low, high = found.interval or (-math.inf, math.inf)
        is_weak = found.instrument and math.isinf(high - low)
        value = math.nan if is_weak or found.estimate is None else found.estimate
        return SimpleEstimate(
            next(iter(found.instruments), None), found.controls or (), value, (low, high)
        )

    @cached_property
    def _interval(self) -> tuple[tuple[float, float], bool]:
        return self._interval_at(self.alpha)

    def _interval_at(self, alpha: float) -> tuple[tuple[float, float], bool]:
        instrument = self._simple and self._simple.instrument
        driver = self.model.parts[instrument][0] if instrument else self._treatment_column
        interval, is_weak = self.model_fit.interval(self._effect, self.ends, alpha, driver)
        reach = max(map(abs, interval))
        return ((-reach, reach), True) if self.faintly_oriented else (interval, is_weak)


def _arrow(target: Target) -> Parameter:
    """An effect has the units of an arrow between its ends."""
    return Parameter("edge", (target.treatment, target.outcome), -math.inf, math.inf)


def _effect(target: Target, family: Family) -> InLatentSds:
    return InLatentSds.of(effect_of(target, family), _arrow(target), family)
