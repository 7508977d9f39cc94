"""What controls do to the variance of the estimate, and to the size of a bias that remains.

In the back-door graph the outcome stands for Y − βX, where β is the effect. Given controls Z, the
bias is cov(Y − βX, X | Z) / var(X | Z), and the large-sample variance of a valid estimate is
var(Y − βX | Z) / var(X | Z), over n. So a control near the outcome shrinks the numerator of the
variance, and one near the treatment shrinks both denominators (Henckel, Perković and Maathuis
2022). Every claim here is read off two or three walks in that graph.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from dagovb.graph.dag import DAG
from dagovb.graph.node import Names, as_names
from dagovb.reasoning.joint import question_of_sets
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.reasoning.separators import side_of
from dagovb.reasoning.sets import (
    AdjustmentSets,
    NodeSet,
    SmallestSet,
    adjustment_sets,
    smallest_set,
    some_valid_set,
)
from dagovb.reasoning.target import Effect
from dagovb.result import Result

Rivals = Literal["all", "unaffected by the outcome", "ancestors"]
_MOST_CUTS_TRIED = 20


class OptimalSet(NodeSet):
    """A valid set whose variance no valid set of the kind `best_among` beats.

    That is "all", "unaffected by the outcome" (sets with no descendant of the outcome) or
    "ancestors" (sets of ancestors of the treatment, the outcome or a selected node).
    """

    words = "controls:optimal_set"
    facts = ("controls", "best_among", "withheld")

    @classmethod
    def of(cls, question: Question) -> "OptimalSet":
        some_valid_set(question)
        graph, y, fixed = question.back_door, question.outcome, question.always_fixed
        ancestors = graph.ancestors([question.treatment, y, *fixed])
        boundary = question.blockers & side_of(graph, y, question.blockers | fixed, ancestors)
        # Proxies of a latent cause of the outcome are not ancestors, yet may help.
        harmless = boundary | _harmless(question, boundary | fixed)
        useful = harmless & _connected(question, y, harmless | fixed)
        return cls(question, graph.named(useful) | question.required | question.matched)

    @cached_property
    def best_among(self) -> Rivals:
        question, graph = self.question, self.question.graph
        x, y, selected = question.treatment, question.outcome, question.dag.selected
        if question.required or question.is_odds:  # the theory is for free sets, and differences
            return "ancestors"
        if graph.measured(question.allowed) <= graph.ancestors([x, y, *selected]):
            return "all"
        affected, carriers = graph.descendants([y]), question.carriers | {y}
        causes = {parent for node in carriers for parent in graph.parents[node]} - carriers - {x}
        if causes <= question.blockers | selected and affected.isdisjoint({x, *selected}):
            return "unaffected by the outcome" if affected & question.allowed else "all"
        return "ancestors"


def optimal_set(dag: DAG, *, effect: Effect = "total", held: Names | None = None) -> OptimalSet:
    """The valid controls that give the most precise estimate in a linear model, as a frozenset.

    Where nothing is latent it is the O-set: the other causes of the outcome and its mediators.
    Otherwise no set need be best in every model, and this one is never worse than a minimal valid
    set. `.best_among` says which holds. If no set is valid, the error says why.

    >>> sorted(dv.optimal_set(dv.parse("g -> p -> d -> y  {g w} -> y", treatment="d", outcome="y")))
    ['g', 'w']
    """
    return OptimalSet.of(question_of_sets(dag, effect, held))


def wasteful(question: Question, controls: Iterable[str]) -> frozenset[str]:
    """Members of a valid set that predict the treatment and add nothing about the outcome.

    Dropping any or all of them leaves the set valid, and never raises the variance.
    """
    given = question.conditioned(tuple(controls))
    idle = given - _connected(question, question.outcome, given) - question.always_fixed
    return question.graph.named(idle & _connected(question, question.treatment, given - idle))


def helpful(question: Question, controls: Iterable[str]) -> frozenset[str]:
    """Nodes that predict the outcome and not the treatment, given a valid set.

    Adding any or all of them leaves the set valid, and lowers the variance. That holds whichever
    `wasteful` controls are dropped, because these nodes are unrelated to those as well. A node that
    the others would make `wasteful` is left out, so that advice which is followed does not reverse.
    """
    named = tuple(controls)
    dropped = question.graph.measured(wasteful(question, named))
    kept = question.conditioned(named) - dropped
    unrelated = _harmless(question, kept) - reach(question.back_door, dropped, kept).nodes
    added = question.graph.named(unrelated & _connected(question, question.outcome, kept))
    return added - wasteful(question, added | question.graph.named(kept)) if added else added


def amplifiers(
    question: Question, controls: Iterable[str], repaired: Set[str] | None = None
) -> frozenset[str]:
    """Members of an invalid set that are instruments given the rest, so each enlarges the bias.

    One that the `repaired` set may need is left out, so that nobody is led to drop it from there.
    """
    given = question.conditioned(tuple(controls))
    if not given.isdisjoint(question.forbidden):
        # The back-door graph no longer describes such a regression, and nothing is proved.
        return frozenset()
    near_outcome = _connected(question, question.outcome, given)
    if question.treatment not in near_outcome and not question.is_attenuated:
        return frozenset()
    idle = given - near_outcome - question.always_fixed
    if repaired is not None:
        after = question.conditioned(repaired)
        idle -= after & _connected(question, question.outcome, after)
    return question.graph.named(idle & _connected(question, question.treatment, given))


def as_added_control(question: Question, controls: Iterable[str] = ()) -> dict[str, str]:
    """What adding one node to the controls does in every linear model, wherever that is proved.

    A node that is related to both ends shrinks the bias if some one node U cuts it off from both,
    and them from each other. The bias is then αγσ² / (α²σ² + v), where σ² is what is left of the
    variance of U, α and γ are the slopes of the ends on U, and v is the rest of the treatment's
    variance. The control lowers σ² and changes nothing else.
    """
    graph, given = question.back_door, question.conditioned(tuple(controls))
    x, y = question.treatment, question.outcome
    if not given.isdisjoint(question.forbidden):
        return {}
    nodes = set(graph.measured(question.dag.nodes)) - question.forbidden - given
    nodes -= graph.measured([x, y])
    from_x = reach(graph, [x], given)
    near_x, near_y = nodes & from_x.nodes, nodes & _connected(question, y, given)
    is_biased = y in from_x or question.is_attenuated
    found = {
        "nothing": nodes - near_x - near_y,
        "adds precision": near_y - near_x,
        "enlarges bias" if is_biased else "costs precision": near_x - near_y,
        "creates bias": set() if is_biased else near_x & near_y,
        "shrinks bias": set(),
    }
    path = from_x.walk_to(y) if y in from_x and not question.is_attenuated else []
    for cut in path[1:-1][:_MOST_CUTS_TRIED]:
        beside_x = _connected(question, x, given | {cut})
        if y not in beside_x:
            beside_y = _connected(question, y, given | {cut})
            found["shrinks bias"] |= near_x & near_y - beside_x - beside_y
    return {node: effect for effect, members in found.items() for node in graph.named(members)}


def _connected(question: Question, node: str, given: Set[str]) -> set[str]:
    """What is connected to `node` in the back-door graph, given all else in `given`."""
    return reach(question.back_door, [node], given).nodes


def _harmless(question: Question, given: Set[str]) -> frozenset[str]:
    """The further controls that say nothing of the treatment.

    Effects of the outcome are left out. They qualify only where the DAG has no effect to find,
    and would bias the estimate if it had one after all.
    """
    affected = question.graph.descendants([question.outcome])
    usable = question.graph.measured(question.allowed - (question.dag.noisy & question.dag.binary))
    return usable - given - affected - _connected(question, question.treatment, given)


@dataclass(frozen=True, repr=False, eq=False)
class SetComparison(Result):
    """The valid sets side by side: the minimal ones, the smallest and the most precise."""

    minimal: AdjustmentSets
    smallest: SmallestSet | None
    optimal: OptimalSet | None

    words = "controls:comparison"

    def to_dict(self) -> dict[str, Any]:
        return {
            "sets": [sorted(nodes) for nodes in self.minimal.first],
            "has_more": self.minimal.has_more,
            "among_selected": self.minimal.among_selected,
            "smallest": None if self.smallest is None else sorted(self.smallest),
            "optimal": None if self.optimal is None else sorted(self.optimal),
        }


def compare_sets(
    dag: DAG, *, include: Names | None, exclude: Names | None, limit: int, **target: Any
) -> SetComparison:
    """With `include` or `exclude`, the smallest and the optimal set do not apply."""
    minimal = adjustment_sets(dag, include=include, exclude=exclude, **target).showing(limit)
    if as_names(include) or as_names(exclude) or not minimal.first:
        return SetComparison(minimal, None, None)
    return SetComparison(minimal, smallest_set(dag, **target), optimal_set(dag, **target))
