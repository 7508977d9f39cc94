"""Which way is an indirect effect's estimate biased?

Its bias is that of the short regression less that of the long one. It is also, over the mediators,

    Σ (â − a) b + â (b̂ − b)  =  Σ (â − a) b̂ + a (b̂ − b),

where a hat marks a coefficient, and its absence the effect. The sign rule gives the sign of each
factor. If one of these sums has terms of one sign only, that is the verdict.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from random import Random

from dagovb.bias.equations import sign_of_effect
from dagovb.bias.exact import DominantPart
from dagovb.bias.prediction import Prediction
from dagovb.bias.terms import SignedPath
from dagovb.bias.verdict import Verdict, judge_coefficient, witness_models
from dagovb.graph.weight import DOWN, UP, product_of
from dagovb.model.estimand import Estimand
from dagovb.model.linear import LinearModel
from dagovb.reasoning.adjustment import Reason
from dagovb.reasoning.claim import Claim, Direction
from dagovb.reasoning.mediation import Mediation
from dagovb.result import above

_PARTS_TRIED = 6


@dataclass(frozen=True, repr=False)
class IndirectPrediction(Prediction):
    """The `causes` are the biases of the regressions from which this one comes."""

    mediation: Mediation = field(compare=False)
    causes: tuple[Prediction, ...] = field(compare=False, default=())

    words = "mediation:prediction"

    @classmethod
    def through(cls, mediation: Mediation) -> IndirectPrediction:
        def result(
            valid: bool, reason: Reason | None, verdict: Verdict, causes: Iterable[Prediction] = ()
        ) -> IndirectPrediction:
            claim = Claim(
                mediation.question, mediation.controls, "ols", valid, reason, verdict.sign
            )
            return cls(claim, verdict, mediation, tuple(p for p in causes if not p.valid))

        if sound := mediation.sound_claims:
            reason = _first_reason(sound)
            return result(True, reason, Verdict("undecided" if reason else "0"))
        ends = [Prediction.of(mediation.short), Prediction.of(mediation.long)]
        legs = [Prediction.of(claim) for claim in mediation.leg_claims]
        ways = (
            [(legs, _by_legs), (ends, _by_ends)] if mediation.legs_cover_it else [(ends, _by_ends)]
        )
        if reason := _first_reason(p.claim for p in [*legs, *ends]):
            return result(False, reason, Verdict("undecided"), ways[0][0])
        for parts, rule in ways:
            if sign := rule(parts):
                return result(sign == "0", None, Verdict(sign), parts)
        if _cancels(ends[0].estimand, ends[1].estimand):
            return result(True, None, Verdict("0"), ways[0][0])
        return result(False, None, _by_witnesses(ends, legs), ways[0][0])

    @cached_property
    def estimand(self) -> Estimand:
        return Estimand.of(self.mediation.short.question, self.controls)

    @cached_property
    def subtracted(self) -> Estimand:
        return Estimand.of(self.mediation.long.question, self.mediation.long.controls)

    @cached_property
    def binary_nodes(self) -> tuple[str, ...]:
        return self.question.binary_nodes(self.mediation.long.controls)

    @property
    def toward_zero(self) -> bool | None:
        if self.direction not in ("+", "-") or self.effect_sign == "?":
            return None
        return self.direction != self.effect_sign

    @property
    def paragraph(self) -> str:
        return str(above("wording.mediation:paragraph")(self))

    def withdrawn(self, reason: Reason) -> IndirectPrediction:
        claim = self.claim.withdrawn(reason)
        return IndirectPrediction(claim, Verdict(claim.sign), self.mediation)

    def _within_sizes(self, open_noises: Container[str]) -> None:
        """The range of a bias is searched for one coefficient only."""

    @cached_property
    def _sized(self) -> None:
        return None

    @cached_property
    def _paths(self) -> tuple[tuple[SignedPath, ...], bool]:
        """Each has the sign with which it pushes its own regression."""
        paths = tuple(path for cause in self.causes for path in cause.paths)
        return paths, all(cause.all_paths_shown for cause in self.causes)

    @cached_property
    def _unsigned(self) -> tuple[list[tuple[str, str, str]], bool]:
        if self.sign != "ambiguous":
            return [], True
        graph, causal = self.question.graph, self.question.causal | {self.question.treatment}
        edges = {edge for cause in self.causes for edge in cause.edges_to_sign}
        for node in self.mediation.passed:
            pairs = [
                *((u, node) for u in graph.parents[node]),
                *((node, v) for v in graph.children[node]),
            ]
            edges |= {
                (u, "→", v) for u, v in pairs if {u, v} <= causal and not graph.parents[v][u].sign
            }
        return list(edges), False

    @cached_property
    def _numbers(self) -> tuple[float | None, ...]:
        if self.withheld:
            return None, None, None
        short, long = (Prediction.of(c) for c in (self.mediation.short, self.mediation.long))
        if short.true_effect is None or long.true_effect is None:
            return None, None, None
        assert short.value is not None
        assert long.value is not None
        bias = short.value - long.value
        if self.sign == "0" or abs(bias) <= 1e-14 * abs(short.value):
            bias = 0.0
        effect = short.true_effect - long.true_effect
        return bias, effect, effect + bias


def _first_reason(claims: Iterable[Claim]) -> Reason | None:
    """Advice on another estimator is left out, since a product takes least squares."""
    return next((claim.reason._replace(cure="") for claim in claims if claim.reason), None)


def _by_ends(ends: list[Prediction]) -> Direction | None:
    return _sum([ends[0].sign, product_of("-", ends[1].sign)])


def _by_legs(legs: list[Prediction]) -> Direction | None:
    terms = []
    for a, b in zip(legs[::2], legs[1::2], strict=True):
        true_a, true_b = sign_of_effect(a.question), sign_of_effect(b.question)
        one = _sum([product_of(a.sign, true_b), product_of(_coefficient(a), b.sign)])
        other = _sum([product_of(a.sign, _coefficient(b)), product_of(true_a, b.sign)])
        terms.append(one or other or "?")
    return _sum(terms)


def _coefficient(bias: Prediction) -> str:
    question = bias.question
    if bias.valid:
        return sign_of_effect(question)
    given = question.conditioned(bias.controls)
    return judge_coefficient(question, question.treatment, question.outcome, given).sign


def _sum(signs: Iterable[str]) -> Direction | None:
    rest = set(signs) - {"0"}
    if not rest:
        return "0"
    return "+" if rest == {"+"} else "-" if rest == {"-"} else None


def _cancels(short: Estimand, long: Estimand) -> bool:
    """Whether the two biases are equal in every model.

    Their difference is a ratio of polynomials. If that is not 0 everywhere, it is almost never 0 at
    a point that has many arbitrary digits (Schwartz 1980), so one exact evaluation decides.
    """
    random, graph = Random(0), long.graph
    weights = {
        node: {parent: random.uniform(0.3, 1) for parent in sorted(graph.parents[node])}
        for node in long.nodes
    }
    weights |= {column: {node: 1.0} for node, column in graph.columns.items() if column in weights}
    model = LinearModel(weights, {node: random.uniform(0.5, 1) for node in weights})
    return model.precisely(lambda: model.bias(short) - model.bias(long)) == 0


def _by_witnesses(ends: list[Prediction], legs: list[Prediction]) -> Verdict:
    short, long = ends
    effect = {(u, v) for v in short.question.causal for u in short.question.graph.parents[v]}
    effect = {(u, v) for u, v in effect if u in short.question.descendants}

    def dominant_parts(_: int) -> Iterator[DominantPart]:
        """A term of any one regression may decide, alone or beside the effect's own edges."""
        every = (p.verdict.terms for p in [*legs, *ends] if p.verdict.terms)
        found = (islice(t.dominant_parts(s), _PARTS_TRIED) for t in every for s in (UP, DOWN))
        for part in chain.from_iterable(found):
            yield from (part, DominantPart({*part.edges, *effect}, part.noises))

    # The long regression has every node, so the search is for its bias less the short one's.
    models = witness_models(short.question.dag, long.estimand, short.estimand, dominant_parts)
    return Verdict("ambiguous", None, (models[1], models[0])) if models else Verdict("undecided")
