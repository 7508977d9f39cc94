"""From one control set to a larger one: which way the estimate moves, and whether the bias shrinks.

The move is −Σ π γ over the added nodes, and it is also the new bias less the old. Both forms are
used, and each part is worked out only if it is needed.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice, product

from dagovb.bias.exact import DominantPart
from dagovb.bias.terms import Term, Terms
from dagovb.bias.verdict import (
    Verdict,
    definite_sign,
    judge,
    judge_coefficient,
    witness_models,
)
from dagovb.graph.weight import SYMBOLS, UNKNOWN
from dagovb.model.estimand import Estimand
from dagovb.reasoning.binary_rules import change_is_withheld
from dagovb.reasoning.claim import Claim, Direction
from dagovb.reasoning.precision import amplifiers, as_added_control
from dagovb.reasoning.question import Question
from dagovb.reasoning.roles import classify
from dagovb.reasoning.separators import is_valid
from dagovb.reasoning.target import Target

_OPPOSITE: dict[Direction | None, Direction] = {"+": "-", "-": "+"}
_PARTS_TRIED = 20
_EDGES_SEARCHED = 50_000  # over all the controls that `best_available` tries to drop


@dataclass(frozen=True)
class Step:
    """The controls grow from `old` to `new`."""

    question: Question
    old: tuple[str, ...]
    new: tuple[str, ...]
    _factors: dict[tuple[str, str], Verdict] = field(default_factory=dict)

    @cached_property
    def short(self) -> Estimand:
        return Estimand.of(self.question, self.old)

    @cached_property
    def long(self) -> Estimand:
        return Estimand.of(self.question, self.new)

    @cached_property
    def added(self) -> list[str]:
        """The new controls. One that is already held fixed moves nothing."""
        return sorted(self.question.graph.named(self.long.given - self.short.given))

    def pi(self, node: str) -> Verdict:
        return self._factor(node, self.short.x, node, self.short.given)

    def gamma(self, node: str) -> Verdict:
        others = self.long.given - self.question.graph.measured([node]) | {self.long.regressor}
        return self._factor(node, node, self.long.y, others)

    def _factor(self, node: str, x: str, y: str, given: frozenset[str]) -> Verdict:
        if node not in self.added:
            return Verdict("0")
        if (x, y) not in self._factors:
            self._factors[x, y] = judge_coefficient(self.question, x, y, given)
        return self._factors[x, y]

    @property
    def sign(self) -> Direction:
        """The direction of the move, without building witnesses where none are needed."""
        sign = self._by_factors or self.verdict.sign
        return "undecided" if sign == "0" and self._may_move_anyway else sign

    @property
    def is_withheld(self) -> bool:
        return self.verdict.sign == "0" and self._may_move_anyway

    @property
    def _may_move_anyway(self) -> bool:
        return bool(self.added) and change_is_withheld(self.question, self.new)

    @cached_property
    def verdict(self) -> Verdict:
        """The direction of the move in a linear model, with witnesses if it is ambiguous."""
        if self.proved:
            return Verdict(self.proved)
        if verdict := self._by_validity:
            return verdict
        models = witness_models(self.question.dag, self.long, self.short, self._dominant_parts)
        return Verdict("ambiguous" if models else "undecided", None, models)

    @cached_property
    def proved(self) -> Direction | None:
        """The direction of the move, if it is "+", "-" or "0"."""
        if sign := self._by_factors:
            return None if sign == "ambiguous" else sign
        if verdict := self._by_validity:
            return verdict.sign if verdict.sign in ("+", "-", "0") else None
        for question in self._total_and_direct:
            after = _bias(question, self.new)
            if after and _bias(question, self.old) == _OPPOSITE[after]:
                return after
        return None

    @cached_property
    def _total_and_direct(self) -> list[Question]:
        """The move is the change in the bias for any target, so try the total and the direct."""
        x, y = self.question.treatment, self.question.outcome
        return [replace(self.question, target=t) for t in (Target(x, y), Target(x, y, "mediators"))]

    @cached_property
    def _by_factors(self) -> Direction | None:
        products: list[Direction] = []
        for node in self.added:
            if (pi := self.pi(node).sign) == "0" or (gamma := self.gamma(node).sign) == "0":
                continue
            if {pi, gamma} <= {"+", "-"}:
                products.append("-" if pi == gamma else "+")
            elif {pi, gamma} in ({"ambiguous", "+"}, {"ambiguous", "-"}):
                products.append("ambiguous")
            else:  # two ambiguous factors can have a definite product
                return None
            if products[1:] and set(products) not in ({"+"}, {"-"}):
                return None
        return products[0] if products else "0"

    @cached_property
    def _by_validity(self) -> Verdict | None:
        """If one set is valid for the total or the direct effect, the move is the other's bias."""
        for question in self._total_and_direct:
            match is_valid(question, self.old), is_valid(question, self.new):
                case True, True:
                    return Verdict("0")
                case True, False:
                    return judge(question.dag, Terms(Estimand.of(question, self.new)))
                case False, True:
                    before = judge(question.dag, Terms(Estimand.of(question, self.old)))
                    models = before.models and (before.models[1], before.models[0])
                    return Verdict(_OPPOSITE.get(before.sign, before.sign), None, models)
        return None

    def _dominant_parts(self, sign: int) -> Iterator[DominantPart]:
        """Terms of the new and the old bias, then of π and γ together, and then of either."""
        for estimand, wanted in (self.short, -sign), (self.long, sign):
            terms = Terms(estimand)
            found = chain(terms.of_sign(wanted), terms.of_sign(UNKNOWN))
            yield from map(Term.dominant_part, islice(found, 3))
        factors = [(self.pi(node).terms, self.gamma(node).terms) for node in self.added]
        pairs = (
            DominantPart(first.edges | second.edges, first.noises | second.noises)
            for pi, gamma in factors
            if pi and gamma
            for a, b in product(SYMBOLS, repeat=2)
            if a * b != sign
            for first in map(Term.dominant_part, islice(pi.of_sign(a), 1))
            for second in map(Term.dominant_part, islice(gamma.of_sign(b), 1))
        )
        yield from islice(pairs, _PARTS_TRIED)
        sources = filter(None, chain(*factors))
        singles = (t for terms in sources for a in SYMBOLS for t in islice(terms.of_sign(a), 2))
        yield from map(Term.dominant_part, islice(singles, _PARTS_TRIED))

    @cached_property
    def closer(self) -> bool | None:
        """True if the bias shrinks in size or stays, False if it grows, None if unknown."""
        question = self.question
        for controls in self.new, self.old:
            if is_valid(question, controls):
                is_unbiased = not Claim.of(question, controls, valid=True).reason
                return controls is self.new if is_unbiased else None
        if not self.added:
            return True
        if len(question.binary_nodes(self.new)) > 1:
            return None
        if self.proved == "0":
            return True
        if self.proved and _bias(question, self.old) == self.proved:
            return False
        if self.proved and _bias(question, self.new) == _OPPOSITE[self.proved]:
            return True
        return self._by_structure()

    def _by_structure(self) -> bool | None:
        """Proxies shrink the bias and instruments enlarge it, whatever the signs."""
        held, effects = self.old, set()
        for node in self.added:
            effects.add(as_added_control(self.question, held).get(node))
            effects -= {"nothing", "adds precision"}
            if not (effects <= {"shrinks bias"} or effects == {"enlarges bias"}):
                return None
            held += (node,)
        return "enlarges bias" not in effects


def _bias(question: Question, controls: tuple[str, ...]) -> Direction | None:
    """The definite sign, if there is one, of the bias of an invalid set."""
    return definite_sign(Terms(Estimand.of(question, controls)))


def best_available(question: Question, available: Set[str]) -> frozenset[str]:
    """The best that can be done with these nodes, where no set of them is valid.

    That is the confounders and proxies, and the held nodes, less any that provably enlarge the
    bias.
    """
    dag, roles = question.dag, classify(question.dag)
    wanted = (roles.confounders | roles.members["proxy"]) - question.descendants
    wanted |= question.held
    wanted &= question.allowed.intersection(available) - (dag.noisy & dag.binary)
    wanted = (wanted - amplifiers(question, wanted)) | question.required | question.matched
    if not _bias(question, tuple(wanted)):  # signs can show that only a definite bias has grown
        return wanted
    edges = sum(map(len, question.graph.parents.values()))
    optional = sorted(wanted - question.required - question.matched)
    for node in optional[: _EDGES_SEARCHED // max(edges, 1)]:
        rest = tuple(sorted(wanted - {node}))
        if Step(question, rest, (*rest, node)).closer is False:
            wanted -= {node}
    return wanted
