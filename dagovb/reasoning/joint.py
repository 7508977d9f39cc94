"""Several treatments at once.

Their joint effect is the effect of each with the others held fixed. So a set of controls is valid
for it if it is valid for every one of those `parts`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, ClassVar, TypeVar, cast

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.node import Names
from dagovb.graph.structure import Structure
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import Target, the_outcome
from dagovb.render.phrases import listing
from dagovb.result import Result

Function = TypeVar("Function", bound=Callable[..., Result])


@dataclass(frozen=True)
class JointQuestion(Question):
    """Its `treatment` is no node of the DAG, but a new child of all the treatments.

    A set cuts that child off from the outcome just if it cuts them all off. So the searches for
    one treatment's sets find the joint ones (van der Zander, Liśkiewicz and Textor 2019).
    """

    @cached_property
    def treatments(self) -> tuple[str, ...]:
        return tuple(node for node in self.dag.treatments if node not in self.required)

    @cached_property
    def parts(self) -> tuple[Question, ...]:
        held = self.required.union(self.treatments)
        return tuple(Question.of(self.dag, held=held - {node}) for node in self.treatments)

    @cached_property
    def graph(self) -> Structure:
        return super().graph.with_child(self.treatment, self.treatments)

    @cached_property
    def carriers(self) -> set[str]:
        return {node for part in self.parts for node in part.carriers}

    @cached_property
    def forbidden(self) -> set[str]:
        return super().forbidden.union(self.treatments)

    @cached_property
    def back_door(self) -> Structure:
        graph = self.graph
        for node in self.treatments:
            graph = graph.without_arrows(node, self.carriers)
        return graph

    @cached_property
    def selected_differ(self) -> bool:
        return any(part.selected_differ for part in self.parts)

    def controls(self, names: Names | None, *, allow_latent: bool = False) -> tuple[str, ...]:
        """Every treatment is in the regression, so naming one as a control changes nothing."""
        return tuple(node for node in super().controls(names) if node not in self.treatments)

    def __str__(self) -> str:
        text = str(Target(listing(self.treatments), self.outcome, self.required))
        return text.replace("the effect", "the joint effect", 1) + self.qualifiers


def question_of_sets(dag: DAG, effect: str, held: Names | None) -> Question:
    """The question about one treatment, or about all that are marked and not held."""
    fixed = as_dag(dag).known(held, "held node")
    treatments = [node for node in dag.treatments if node not in fixed]
    if len(treatments) < 2:
        return Question.of(dag, effect, fixed)
    Question.of(dag, effect, [*fixed, *treatments[1:]])  # raises if it can't be asked
    if noisy := dag.noisy.intersection([*treatments, *dag.misclassified & {dag.outcome}]):
        raise DagovbError(
            f"No set of controls gives a joint effect, since {min(noisy)!r} is "
            "measured with error. Ask about one treatment, and name the others in held=."
        )
    name = max(dag.structure.parents, key=len) + "''"
    return JointQuestion(dag, Target(name, the_outcome(dag), frozenset(fixed)))


@dataclass(frozen=True, repr=False, eq=False)
class Joint(Result, Mapping[str, Any]):
    """A result for each treatment, with the others held fixed. It is true if they all are."""

    parts: Mapping[str, Any]

    words = "several:joint"
    facts: ClassVar[tuple[str, ...]] = ("parts",)

    def __getitem__(self, treatment: str) -> Any:
        return self.parts[treatment]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def __bool__(self) -> bool:
        return all(self.parts.values())


def for_each_treatment(
    joined: Callable[[dict[str, Any]], Result] = Joint,
) -> Callable[[Function], Function]:
    """Lets a function that takes `held=` answer a graph of several treatments, one by one."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def answer(dag: DAG, *arguments: Any, **options: Any) -> Result:
            if len(as_dag(dag).treatments) < 2:
                return function(dag, *arguments, **options)
            fixed = dag.known(options.pop("held", None), "held node")
            held = {*fixed, *dag.treatments}
            parts = {
                node: function(dag, *arguments, held=held - {node}, **options)
                for node in [v for v in dag.treatments if v not in fixed] or dag.treatments
            }
            return joined(parts) if len(parts) > 1 else next(iter(parts.values()))

        return cast(Function, answer)

    return decorate
