"""Which effect is asked for."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Literal

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.structure import Structure
from dagovb.graph.unmodelled import refuse_unmodelled
from dagovb.render.phrases import listing

Effect = Literal["total", "direct"]


@dataclass(frozen=True)
class Target:
    """The effect of `treatment` on `outcome` when some nodes are held fixed by intervention.

    It is the sum over the directed paths that pass no held node. The total effect holds none, and
    the direct effect holds every mediator, whichever those are in the graph at hand.
    """

    treatment: str
    outcome: str
    held: frozenset[str] | Literal["mediators"] = frozenset()

    @classmethod
    def of(cls, dag: DAG, effect: str = "total") -> "Target":
        """The effect between the nodes that the graph marks."""
        if effect not in ("total", "direct"):
            raise DagovbError(f'effect={effect!r} is unknown. Use "total" or "direct".')
        refuse_unmodelled(dag)
        treatment = _the_one(dag, "treatment", dag.treatments)
        outcome = _the_one(dag, "outcome", dag.outcomes)
        return cls(treatment, outcome, "mediators" if effect == "direct" else frozenset())

    @property
    def effect(self) -> Effect:
        return "direct" if self.held == "mediators" else "total"

    def held_in(self, graph: Structure) -> frozenset[str]:
        if self.held == "mediators":
            return frozenset(on_paths(graph, self.treatment, self.outcome) - {self.outcome})
        return self.held

    def __str__(self) -> str:
        kind = "direct effect" if self.effect == "direct" else "effect"
        return f"the {kind} of {self.treatment} on {self.outcome}"


def on_paths(graph: Structure, x: str, y: str, avoiding: Container[str] = ()) -> set[str]:
    """The nodes after `x` on the directed paths to `y` that are clear of `avoiding`."""
    downstream = graph.descendants([x], avoiding) - {x}
    if y not in downstream:
        return set()
    return graph.ancestors([y], avoiding=graph.parents.keys() - downstream)


def _the_one(dag: DAG, role: str, marked: tuple[str, ...]) -> str:
    if len(marked) != 1:
        found = f"{len(marked)} {role}s" if marked else f"no {role}"
        raise DagovbError(
            f"The graph marks {found}. Choose one with dag.replace({role}=...), or on the command "
            f"line with --{role}: {listing(marked or dag.observed, most=30, last='or')}."
        )
    for mark, nodes in ("latent", dag.latent), ("selected", dag.selected):
        if marked[0] in nodes:
            raise DagovbError(
                f"The {role} {marked[0]!r} is marked {mark}, so there is nothing to regress. "
                f"Remove that mark, or put it on a child of {marked[0]!r}."
            )
    return marked[0]
