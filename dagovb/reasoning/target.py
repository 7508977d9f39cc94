"""Which effect is asked for."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.graph.structure import Structure
from dagovb.graph.unmodelled import refuse_unmodelled
from dagovb.reasoning.latent_ends import indicators
from dagovb.render.phrases import listing

Effect = Literal["total", "direct", "indirect"]
Nodes = frozenset[str] | Literal["mediators"]
"""Some nodes by name, or every mediator, whichever those are in the graph at hand."""


@dataclass(frozen=True)
class Target:
    """The effect of `treatment` on `outcome` when some nodes are held fixed by intervention.

    It is the sum over the directed paths that pass no held node. The total effect holds none, and
    the direct effect holds every mediator. The indirect effect `through` some nodes is the total
    effect, less the effect with those held.
    """

    treatment: str
    outcome: str
    held: Nodes = frozenset()
    through: Nodes = frozenset()

    @classmethod
    def of(
        cls,
        dag: DAG,
        effect: str = "total",
        held: Names | None = None,
        through: Names | None = None,
    ) -> "Target":
        """The effect between the nodes that the graph marks. A held node is not the treatment."""
        if effect not in get_args(Effect):
            raise DagovbError(f'effect={effect!r} is unknown. Use "total", "direct" or "indirect".')
        refuse_unmodelled(dag)
        fixed, passed = dag.known(held, "held node"), dag.known(through, "mediator")
        treatments = tuple(node for node in dag.treatments if node not in fixed) or dag.treatments
        x, y = _the_one(dag, "treatment", treatments), the_outcome(dag)
        refuse_to_fix(dag, [*fixed, *(node for node in passed if node not in dag.latent)], {x, y})
        if (fixed and (passed or effect != "total")) or (passed and effect == "direct"):
            raise DagovbError(
                "Ask for one effect: the direct one, one with nodes held (held=), or an indirect "
                "one (through=). Of several treatments, the others count as held."
            )
        if passed or effect == "indirect":
            _refuse_other_than_mediators(dag, x, y, passed)
            return cls(x, y, through=frozenset(passed) or "mediators")
        return cls(x, y, "mediators" if effect == "direct" else frozenset(fixed))

    @property
    def effect(self) -> Effect:
        return "indirect" if self.through else "direct" if self.held == "mediators" else "total"

    @property
    def keywords(self) -> dict[str, Any]:
        """The options with which a public function is asked for this target."""
        named = {"held": self.held, "through": self.through}
        return {"effect": self.effect} | {k: v for k, v in named.items() if v and v != "mediators"}

    @property
    def named(self) -> frozenset[str]:
        """The nodes that are held by name."""
        return frozenset() if self.held == "mediators" else self.held

    @property
    def total(self) -> "Target":
        return Target(self.treatment, self.outcome)

    @property
    def remainder(self) -> "Target":
        """What the total effect has besides this indirect one."""
        return replace(self.total, held=self.through)

    def held_in(self, graph: Structure) -> frozenset[str]:
        if self.held == "mediators":
            return frozenset(on_paths(graph, self.treatment, self.outcome) - {self.outcome})
        return frozenset(node for node in self.held if node in graph.parents)

    def __str__(self) -> str:
        kind = "effect" if self.effect == "total" else f"{self.effect} effect"
        text = f"the {kind} of {self.treatment} on {self.outcome}"
        if self.held and self.held != "mediators":
            return f"{text} with {listing(self.held, most=5)} held fixed"
        if self.through and self.through != "mediators":
            return f"{text} through {listing(self.through, most=5, last='or')}"
        return text


def on_paths(graph: Structure, x: str, y: str, avoiding: Container[str] = ()) -> set[str]:
    """The nodes after `x` on the directed paths to `y` that are clear of `avoiding`."""
    downstream = graph.descendants([x], avoiding) - {x}
    if y not in downstream:
        return set()
    return graph.ancestors([y], avoiding=graph.parents.keys() - downstream)


def the_outcome(dag: DAG) -> str:
    return _the_one(dag, "outcome", dag.outcomes)


def refuse_to_fix(dag: DAG, nodes: list[str], ends: set[str]) -> None:
    """Raise unless each of these nodes can be a regressor."""
    unfit = {"the treatment or the outcome": ends, "latent": dag.latent, "selected": dag.selected}
    for node in nodes:
        for cause, members in unfit.items():
            if node in members:
                raise DagovbError(
                    f"{node!r} is {cause}, so a regression can't hold it fixed. Name a measured "
                    "node that varies."
                )


def _refuse_other_than_mediators(dag: DAG, x: str, y: str, named: tuple[str, ...]) -> None:
    mediators = on_paths(dag.structure, x, y) - {y}
    if not mediators:
        raise DagovbError(
            f"No node lies on a causal path from {x} to {y}, so there is no indirect effect. Draw "
            "the mediator, with an arrow into it and one out of it."
        )
    if others := [node for node in named if node not in mediators]:
        raise DagovbError(
            f"{others[0]!r} lies on no causal path from {x} to {y}, so no effect passes through "
            f"it. Name {listing(mediators, last='or')}."
        )


def _the_one(dag: DAG, role: str, marked: tuple[str, ...]) -> str:
    if len(marked) != 1:
        found = f"{len(marked)} {role}s" if marked else f"no {role}"
        raise DagovbError(
            f"The graph marks {found}. Choose one with dag.replace({role}=...), or on the command "
            f"line with --{role}: {listing(marked or dag.observed, most=30, last='or')}."
        )
    if marked[0] in dag.latent and indicators(dag, marked[0]):
        raise DagovbError(
            f"The {role} {marked[0]!r} is marked latent, so there is nothing to regress. It has "
            "indicators, so bounds(dag, data), or dagovb bounds, can give the effect from data, "
            "if one treatment is marked."
        )
    for mark, nodes in ("latent", dag.latent), ("selected", dag.selected):
        cure = "draw its indicators for bounds" if mark == "latent" else "put it on a child"
        if marked[0] in nodes:
            raise DagovbError(
                f"The {role} {marked[0]!r} is marked {mark}, so there is nothing to regress. "
                f"Remove that mark, or {cure}."
            )
    return marked[0]
