"""A target in one DAG: the paths that carry it, and the nodes that may be controls for it."""

from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.node import Names
from dagovb.graph.structure import Structure
from dagovb.reasoning.case_control import CaseControl
from dagovb.reasoning.reach import reach
from dagovb.reasoning.target import Target, on_paths

Scale = Literal["difference", "ratio", "odds"]


@dataclass(frozen=True)
class Question:
    """What follows from asking a DAG for a `target`.

    A control set is valid when, together with the selected nodes, it holds nothing `forbidden`
    and d-separates treatment from outcome in the `back_door` graph (Perković et al. 2018).

    Data can show more than the DAG does. `vectors` are the nodes that are unordered or have several
    columns, and `curves` are those of them that are one column and its powers. If it
    `has_background`, columns that are no nodes are held fixed too.

    The effect is on the asked `scale`, and may be that `on_treated`. If no scale is asked for, it
    is an odds ratio in a case-control study, and otherwise a difference.
    """

    dag: DAG
    target: Target
    vectors: frozenset[str] = frozenset()
    curves: frozenset[str] = frozenset()
    has_background: bool = False
    scale: Scale | None = None
    on_treated: bool = False

    @classmethod
    def of(cls, dag: DAG, effect: str = "total", held: Names | None = None) -> "Question":
        """About an effect that one coefficient could give."""
        if effect == "indirect":
            raise DagovbError(
                "An indirect effect is not one coefficient. Ask predict_bias whether the controls "
                "give it, or estimate and bounds how large it is."
            )
        return cls.of_any(dag, effect, held)

    @classmethod
    def of_any(
        cls, dag: DAG, effect: str, held: Names | None = None, through: Names | None = None
    ) -> "Question":
        target = Target.of(as_dag(dag), effect, held, through)
        if dag.noisy:
            refuse_unreliable_binary(dag, [target.treatment, target.outcome])
        return cls(dag if dag.treatment else dag.replace(treatment=target.treatment), target)

    @property
    def treatment(self) -> str:
        return self.target.treatment

    @property
    def outcome(self) -> str:
        return self.target.outcome

    @property
    def parts(self) -> tuple["Question", ...]:
        """A question for each treatment."""
        return (self,)

    def asked_of(self, dag: DAG) -> "Question":
        """The same question of another graph."""
        return replace(self, dag=dag)

    def about(self, target: Target) -> "Question":
        """Another question of the same graph, which is marked to suit it."""
        x, y, dag = target.treatment, target.outcome, self.dag
        if (x, y) != (dag.treatment, dag.outcome):
            dag = dag.replace(treatment=x, outcome=y)
        return replace(self, dag=dag, target=target)

    def without(self, unmeasured: Set[str]) -> "Question":
        """The same question, if these nodes had not been measured."""
        hidden = self.dag.latent | (unmeasured - {self.treatment, self.outcome})
        return self if hidden == self.dag.latent else self.asked_of(self.dag.replace(latent=hidden))

    @cached_property
    def with_background_as_node(self) -> tuple["Question", str]:
        """The background as one continuous cause of every observed node, and that node's name."""
        dag = self.dag
        name = max(dag.nodes, key=len) + "'"
        edges = [*dag.edges, *((name, node) for node in dag.observed if node not in dag.selected)]
        return replace(self, dag=dag.replace(edges=edges), has_background=False), name

    @cached_property
    def graph(self) -> Structure:
        return self.dag.structure.with_columns(self.dag.noisy - self.dag.selected)

    @property
    def is_attenuated(self) -> bool:
        """Whether error in a column shrinks an effect, which no control can mend."""
        return bool(self.mismeasured and self.carriers)

    @property
    def mismeasured(self) -> tuple[str, ...]:
        """The ends whose error can bias. Noise in a continuous outcome can't."""
        if not self.dag.noisy:
            return ()
        ends = (self.treatment, self.dag.noisy), (self.outcome, self.dag.misclassified)
        return tuple(end for end, inexact in ends if end in inexact)

    @cached_property
    def unattenuated(self) -> "Question":
        """The same question, with both ends measured exactly."""
        if not self.is_attenuated:
            return self
        return self.asked_of(self.dag.measured_exactly(self.mismeasured))

    @cached_property
    def descendants(self) -> set[str]:
        """The treatment and all that it affects."""
        return self.graph.descendants([self.treatment])

    @property
    def bad_controls(self) -> frozenset[str]:
        """What the treatment affects. With nodes held, only what would distort the target."""
        affected = self.descendants
        if self.target.held:
            affected = affected & self.graph.descendants([self.outcome, *self.carriers])
        return self.graph.named(affected) - {self.treatment, self.outcome}

    @cached_property
    def causal(self) -> set[str]:
        """The nodes on directed paths from treatment to outcome, the treatment aside."""
        return on_paths(self.graph, self.treatment, self.outcome)

    @cached_property
    def held(self) -> frozenset[str]:
        return self.target.held_in(self.graph)

    @property
    def required(self) -> frozenset[str]:
        """The nodes that are held by name. Every regression for the target has them."""
        return self.target.named

    @cached_property
    def always_fixed(self) -> frozenset[str]:
        """What every set that is offered holds fixed in `graph`."""
        return self.conditioned(self.matched)

    @cached_property
    def is_odds(self) -> bool:
        return self.scale == "odds" or (self.scale is None and self._design is not None)

    @property
    def sampled(self) -> frozenset[str]:
        """For an odds ratio, the selected nodes that the outcome affects. It is immune to those."""
        return self._design.sampled if self.is_odds and self._design else frozenset()

    @property
    def matched(self) -> frozenset[str]:
        """The other causes of the `sampled` nodes. Controlling for them keeps that immunity."""
        return self._design.matched if self.is_odds and self._design else frozenset()

    @cached_property
    def selected(self) -> frozenset[str]:
        """The selected nodes that act as controls."""
        return self.dag.selected and self.dag.selected - self.sampled

    @cached_property
    def _design(self) -> CaseControl | None:
        if not self.dag.selected or self.target.through:
            return None
        return CaseControl.of(self.dag, self.outcome)

    @cached_property
    def carriers(self) -> set[str]:
        """The `causal` nodes that carry the target: for the direct effect, the outcome at most."""
        if not self.held:
            return self.causal
        return on_paths(self.graph, self.treatment, self.outcome, self.held)

    @cached_property
    def forbidden(self) -> set[str]:
        """The nodes that no valid set contains."""
        return self.graph.descendants(self.carriers) | {self.treatment, self.outcome}

    def why_forbidden(self, node: str) -> str:
        """What a `forbidden` node is."""
        if node in self._after_outcome:
            return "descendant of the outcome"
        return "mediator" if node in self.carriers else "descendant of a mediator"

    @cached_property
    def _after_outcome(self) -> set[str]:
        return self.graph.descendants([self.outcome])

    @cached_property
    def back_door(self) -> Structure:
        """The graph without the first arrow of each path that carries the effect."""
        first_steps = self.carriers & self.graph.children[self.treatment].keys()
        return self.graph.without_arrows(self.treatment, first_steps)

    @cached_property
    def allowed(self) -> set[str]:
        """The nodes that may be offered as controls."""
        return set(self.dag.nodes) - self.forbidden - self.dag.latent - self.dag.selected

    @property
    def blockers(self) -> set[str]:
        """The allowed nodes that can block a path, which one measured with error can't."""
        return self.allowed - self.dag.noisy if self.dag.noisy else self.allowed

    def controls(self, names: Names | None, *, allow_latent: bool = False) -> tuple[str, ...]:
        """The user's controls, checked, and the `required` ones. None means those `adjusted`."""
        if names is None:
            names = self.dag.adjusted - {self.treatment, self.outcome}
        controls = self.dag.known(names, "control")
        for name in controls:
            if name in (self.treatment, self.outcome):
                role = "treatment" if name == self.treatment else "outcome"
                raise DagovbError(f"{name!r} is the {role}. Leave it out of the controls.")
            if name in self.dag.latent and name not in self.dag.selected and not allow_latent:
                raise DagovbError(
                    f"{name!r} is latent, so it can't be a control. If you did measure it, "
                    "remove its latent mark."
                )
        return self.with_required(controls)

    def with_required(self, controls: Iterable[str]) -> tuple[str, ...]:
        named = tuple(controls)
        return (*named, *sorted(self.required.difference(named))) if self.required else named

    def conditioned(self, controls: Collection[str]) -> frozenset[str]:
        """All that is held fixed in `graph`: the controls as measured, and the selected nodes."""
        controls = self.with_required(controls)
        if not self.dag.noisy:
            return self.selected.union(controls) - self.sampled
        refuse_unreliable_binary(self.dag, controls)
        return (self.selected | self.graph.measured(controls)) - self.sampled

    def binary_nodes(self, controls: Iterable[str]) -> tuple[str, ...]:
        """The logistic, threshold and selected nodes that bear on a regression, causes first."""
        nodes = self.graph.ancestors([self.treatment, self.outcome, *controls, *self.dag.selected])
        return tuple(self.graph.in_order(v for v in nodes if v in self.dag.binary))

    @property
    def has_binary_ends(self) -> bool:
        """Whether the treatment and the outcome are both binary, so that risks are compared."""
        return self.dag.binary >= {self.treatment, self.outcome}

    @property
    def misclassified_ends(self) -> frozenset[str]:
        return self.dag.misclassified & {self.treatment, self.outcome}

    @property
    def kind_of_ratio(self) -> str:
        return "risk ratio" if self.has_binary_ends else "ratio of means"

    @cached_property
    def effect_varies(self) -> bool:
        """Whether the effect passes through a binary node, and so differs from person to person."""
        return not self.carriers.isdisjoint(self.dag.binary - self.dag.selected)

    @cached_property
    def selected_differ(self) -> bool:
        """Whether the average effect among the selected can differ from the population's."""
        if not (self.dag.selected and self.effect_varies) or self.is_odds:
            return False
        related = reach(self.back_door, [self.outcome], ()).nodes | self.forbidden
        if self.treatment not in self.dag.binary:  # a slope also depends on where it is taken
            related |= reach(self.graph, [self.treatment], ()).nodes
        return not related.isdisjoint(self.dag.selected)

    def __str__(self) -> str:
        return f"{self.target}{self.qualifiers}"

    @property
    def qualifiers(self) -> str:
        whom = " among the treated" if self.on_treated else ""
        return f"{whom} as an odds ratio" if self.is_odds else whom


def refuse_unreliable_binary(dag: DAG, used: Iterable[str]) -> None:
    binary = (dag.noisy & dag.binary - dag.selected).intersection(used)
    if found := {node for node in binary if dag.reliability(node)[0] < 1}:
        raise DagovbError(
            f"{min(found)!r} is binary or categorical, and has a reliability. That assumes an "
            "error which is independent of the true value, and with categories it can't be. Remove "
            "the reliability. If there are two, state a sensitivity and a specificity instead."
        )
