"""From terms and witnesses to a verdict."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from dagovb.bias.exact import DominantPart, attainable
from dagovb.bias.terms import Terms
from dagovb.graph.dag import DAG
from dagovb.graph.interchange import spelled_out
from dagovb.graph.weight import DOWN, UNKNOWN, UP
from dagovb.model.estimand import Estimand
from dagovb.model.linear import LinearModel
from dagovb.reasoning.claim import Direction
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import separated

_QUICK_STEPS = 1_000


@dataclass(frozen=True)
class Verdict:
    """A sign with its evidence: the terms and, for "ambiguous", an upward and a downward model."""

    sign: Direction
    terms: Terms | None = None
    models: tuple[LinearModel, LinearModel] | None = None

    @property
    def outweighs(self) -> bool:
        """Whether the sign is definite although paths may push the other way."""
        return self.sign in ("+", "-") and self.terms is not None and not _by_terms(self.terms)


def _by_terms(terms: Terms) -> Literal["+", "-"] | None:
    if terms.possible(UNKNOWN):
        return None
    if not terms.possible(DOWN):
        return "+"
    return None if terms.possible(UP) else "-"


def _only(signs: Collection[int] | None) -> Literal["+", "-"] | None:
    return None if signs is None or len(signs) != 1 else "+" if UP in signs else "-"


def definite_sign(terms: Terms) -> Literal["+", "-"] | None:
    """The sign of a bias that is known not to be 0, if a little work rules out the other."""
    if sign := _by_terms(terms):
        return sign
    if not terms.graph.copies:  # only with copies can a term be outweighed in every model
        return None
    return _only(attainable(terms.graph.estimand, _QUICK_STEPS))


def judge(dag: DAG, terms: Terms) -> Verdict:
    """The verdict on a regression that is known to miss its target."""
    if sign := _by_terms(terms):
        return Verdict(sign, terms)
    if models := witness_models(dag, terms.graph.estimand, None, terms.dominant_parts):
        return Verdict("ambiguous", terms, models)
    return Verdict(_only(terms.attainable) or "undecided", terms)


def judge_coefficient(question: Question, x: str, y: str, given: frozenset[str]) -> Verdict:
    """The sign of the coefficient on `x` itself, when `y` is regressed on `x` and `given`.

    Error in `x` or in `y` does not change that sign. In a linear model every term of a coefficient
    can outweigh the rest, so terms of both signs prove ambiguity without witnesses.
    """
    if separated(question.graph, x, y, given):
        return Verdict("0")
    terms = Terms(Estimand(question.graph, x, y, given, held=frozenset([y])))
    is_linear = question.dag.binary.isdisjoint(terms.graph.estimand.nodes)
    if is_linear and (terms.first(UNKNOWN) or (terms.first(UP) and terms.first(DOWN))):
        return Verdict("ambiguous", terms)
    return judge(question.dag, terms)


def witness_models(
    dag: DAG,
    estimand: Estimand,
    baseline: Estimand | None,
    dominant_parts: Callable[[int], Iterable[DominantPart]],
) -> tuple[LinearModel, LinearModel] | None:
    # Most verdicts need no witness, and so no numpy.
    from dagovb.bias.witnesses import WitnessSearch

    return WitnessSearch(dag, estimand, baseline).find(dominant_parts)


def with_numbers(question: Question, model: LinearModel) -> DAG:
    """The user's whole DAG with a model's numbers. Edges that play no part get ±0.5."""
    dag = spelled_out(question.dag)
    edges = []
    for edge in dag.edges:
        arbitrary = (edge.known.sign or UP) * 0.5 if edge.weight else 0.0
        edges.append(
            edge._replace(weight=model.weights.get(edge.target, {}).get(edge.source, arbitrary))
        )
    nodes = {
        node: dag.attributes_of(node)
        | {"intercept": None, "eps": None, "noise_sd": model.noise_sd.get(node, 1.0)}
        for node in dag.nodes
    }
    for node, column in question.graph.columns.items():
        nodes[node]["reliability"] = model.reliability.get(column, dag.reliability(node)[0])
    return dag.replace(edges=edges, nodes=nodes)
