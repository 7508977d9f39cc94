"""An effect that no single regression gives, as sums and products of effects that one does give.

Split the paths from a node by the last held node that they pass. In a linear model,

    total effect of a on y  =  effect of a on y, with the nodes held
                            +  Σ (total effect of a on h) × (effect of h on y, with the others held)

where h runs over the held nodes. The sum is the indirect effect through them. Solved for the first
term, from the last node backward, this gives joint effects from total ones, each of which has its
own controls (Nandy, Maathuis and Richardson 2017).
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import minimal_set
from dagovb.reasoning.target import Target, on_paths


class Product(NamedTuple):
    """`sign` times the product of these effects."""

    sign: int
    factors: tuple[Target, ...]


@dataclass(frozen=True)
class Combination:
    """Each effect in `steps` is a sum of products of earlier ones, and the last is the one wanted.

    The other factors are the `pieces`, each of which is one regression's coefficient.
    """

    steps: Mapping[Target, tuple[Product, ...]]

    @classmethod
    def of(cls, question: Question, usable: Iterable[str]) -> "Combination | None":
        """None unless it takes other effects, each with a valid set among the `usable` nodes."""
        search = _Search(question, frozenset(usable))
        search.solve(question.target)
        return cls(steps) if (steps := search.needed_for(question.target)) else None

    @property
    def pieces(self) -> list[Target]:
        factors = (f for step in self.steps.values() for term in step for f in term.factors)
        return [factor for factor in dict.fromkeys(factors) if factor not in self.steps]

    @property
    def has_products(self) -> bool:
        return any(term.factors[1:] for step in self.steps.values() for term in step)

    def value(self, of_pieces: Mapping[Target, Any]) -> Any:
        """From a number, or an array of them, for each piece."""
        known = dict(of_pieces)
        for target, step in self.steps.items():
            known[target] = 0
            for sign, factors in step:
                term = sign
                for factor in factors:
                    term = term * known[factor]
                known[target] = known[target] + term
        return known[target]


class _Search:
    def __init__(self, question: Question, usable: frozenset[str]) -> None:
        self.question, self.usable = question, usable - question.dag.latent
        self.steps: dict[Target, tuple[Product, ...]] = {}
        self.has_set, self.solve = cache(self._has_set), cache(self._solve)

    def needed_for(self, wanted: Target) -> dict[Target, tuple[Product, ...]]:
        needed = {wanted}
        for target in reversed(self.steps):
            if target in needed:
                needed.update(f for term in self.steps[target] for f in term.factors)
        return {target: step for target, step in self.steps.items() if target in needed}

    def _has_set(self, target: Target) -> bool:
        if not self.usable >= {target.treatment, target.outcome}:
            return False
        question = self.question.about(target)
        if not self.usable >= question.required:
            return False
        return minimal_set(question, allowed=question.allowed & self.usable) is not None

    def _solve(self, target: Target) -> bool:
        if target.through:
            ways = self._through(target.remainder), self._total_less(target, target.remainder)
        elif self.has_set(target):
            return True
        else:
            ways = self._without_idle_nodes(target), self._total_less_through(target)
        step = next(filter(None, ways), None)
        if step:
            self.steps[target] = step
        return bool(step)

    def _through(self, target: Target) -> tuple[Product, ...] | None:
        """The part of the total effect that the target's held nodes remove."""
        graph, x, y = self.question.graph, target.treatment, target.outcome
        held, terms = target.held_in(graph) & on_paths(graph, x, y), []
        for node in graph.in_order(held):
            onward = Target(node, y, held & on_paths(graph, node, y))
            if not (carriers := on_paths(graph, node, y, onward.held)):
                continue
            is_constant = carriers.isdisjoint(self.question.dag.binary)
            if not (is_constant and self.has_set(Target(x, node)) and self.solve(onward)):
                return None
            terms.append(Product(1, (Target(x, node), onward)))
        return tuple(terms)

    def _total_less(self, target: Target, other: Target) -> tuple[Product, ...] | None:
        if not (self.has_set(target.total) and self.has_set(other)):
            return None
        return Product(1, (target.total,)), Product(-1, (other,))

    def _total_less_through(self, target: Target) -> tuple[Product, ...] | None:
        if not (self.has_set(target.total) and (terms := self._through(target))):
            return None
        return Product(1, (target.total,)), *(term._replace(sign=-1) for term in terms)

    def _without_idle_nodes(self, target: Target) -> tuple[Product, ...] | None:
        """Holding a node on no causal path changes no effect, but can spoil a regression."""
        graph, x, y = self.question.graph, target.treatment, target.outcome
        leaner = Target(x, y, target.held_in(graph) & on_paths(graph, x, y))
        return (Product(1, (leaner,)),) if leaner != target and self.has_set(leaner) else None
