"""The regressions behind an indirect effect.

The estimate is the fall in the treatment's coefficient when the mediators join the controls. By the
formula for omitted variables that is also Σ ab, where a is the treatment's coefficient in the
regression of a mediator, and b is that mediator's in the long regression of the outcome. So there
are two ways for it to be right: both ends of the fall are, or every a and b is.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dagovb.errors import DagovbError
from dagovb.reasoning.claim import Claim
from dagovb.reasoning.combination import Combination, Product
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import Target, on_paths
from dagovb.render.phrases import listing


class Legs(NamedTuple):
    """The regressions for a, `into` one mediator, and for b, `out_of` it."""

    into: Claim
    out_of: Claim


def is_latent(question: Question) -> bool:
    """Whether an indirect effect is through a latent node by name, or through no other kind."""
    rest, hidden = question.target.remainder, question.dag.latent | question.dag.selected
    return bool(
        question.target.through and (rest.named & hidden or rest.held_in(question.graph) <= hidden)
    )


@dataclass(frozen=True)
class Mediation:
    """The `controls` are in every regression. The `mediators` are not among them."""

    question: Question
    controls: tuple[str, ...]

    @classmethod
    def of(cls, question: Question, controls: Iterable[str]) -> "Mediation":
        mediators = cls(question, ()).mediators
        if is_latent(question):
            raise DagovbError(
                f"No regression can show {question}, since it passes through what is not measured. "
                "If that has indicators, bounds can fit them."
            )
        mediation = cls(question, tuple(node for node in controls if node not in mediators))
        mediation._refuse_curved()
        return mediation

    @classmethod
    def best(cls, question: Question, usable: Set[str]) -> "Mediation":
        """With valid controls among these nodes if there are any, and else with the confounders.

        The other causes of the mediators and the outcome are the most precise.
        """
        graph, x, y = question.graph, question.treatment, question.outcome
        earlier = (usable & question.allowed) - question.descendants
        earlier -= question.dag.noisy & question.dag.binary
        causes = {parent for node in question.causal for parent in graph.parents[node]}
        every = graph.ancestors([x, y, *question.dag.selected])
        # A cause of the treatment alone would only amplify a bias.
        confounders = graph.ancestors([y], avoiding={x})
        tried = [
            cls.of(question, sorted(earlier & nodes)) for nodes in (causes, every, confounders)
        ]
        return next((mediation for mediation in tried if mediation.sound_claims), tried[-1])

    @cached_property
    def passed(self) -> frozenset[str]:
        """The nodes through which the effect is asked for, be they measured or not."""
        return self.question.target.remainder.held_in(self.question.graph)

    @cached_property
    def mediators(self) -> tuple[str, ...]:
        dag = self.question.dag
        return tuple(dag.structure.in_order(self.passed - dag.latent - dag.selected))

    @cached_property
    def carriers(self) -> set[str]:
        """The nodes after the treatment on the paths that carry this effect."""
        graph = self.question.graph
        return self.question.causal & (
            graph.ancestors(self.passed) | graph.descendants(self.passed)
        )

    @cached_property
    def short(self) -> Claim:
        return self._claim(self.question.target.total, ())

    @cached_property
    def long(self) -> Claim:
        return self._claim(self.question.target.remainder, self.mediators)

    @cached_property
    def legs(self) -> tuple[Legs, ...]:
        x, y = self.question.treatment, self.question.outcome
        return tuple(
            Legs(
                self._claim(Target(x, node), ()),
                self._claim(Target(node, y, frozenset(self.mediators) - {node}), [x]),
            )
            for node in self.mediators
        )

    @property
    def leg_claims(self) -> tuple[Claim, ...]:
        return tuple(claim for pair in self.legs for claim in pair)

    @property
    def legs_cover_it(self) -> bool:
        """False if a part of the effect passes only through mediators that are not measured."""
        question = self.question
        return self.passed.isdisjoint(
            on_paths(question.graph, question.treatment, question.outcome, self.mediators)
        )

    @cached_property
    def sound_claims(self) -> tuple[Claim, ...]:
        """Valid regressions that make the estimate right, if there are such."""
        legs = self.leg_claims if self.legs_cover_it else ()
        ways = [way for way in (legs, (self.short, self.long)) if way and all(c.valid for c in way)]
        return min(ways, key=lambda way: any(claim.reason for claim in way), default=())

    @property
    def combination(self) -> Combination:
        terms = (Product(1, (a.question.target, b.question.target)) for a, b in self.legs)
        return Combination({self.question.target: tuple(terms)})

    def _claim(self, target: Target, added: Iterable[str]) -> Claim:
        return Claim.of(self.question.about(target), (*self.controls, *added), "ols")

    def _refuse_curved(self) -> None:
        question, dag = self.question, self.question.dag
        curved = self.carriers & (dag.binary - dag.selected)
        if curved := curved | question.vectors & {question.treatment, *self.carriers}:
            raise DagovbError(
                f"The indirect effect is not linear, since {listing(curved, most=3)} "
                f"{'are' if len(curved) > 1 else 'is'} not one continuous variable. It is then no "
                "product of slopes. The total effect can still be estimated."
            )
