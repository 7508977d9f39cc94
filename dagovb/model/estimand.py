"""A population regression, and the target that its coefficient is compared with."""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property

from dagovb.graph.structure import Structure
from dagovb.reasoning.question import Question
from dagovb.reasoning.separators import is_valid
from dagovb.reasoning.target import on_paths


@dataclass(frozen=True)
class Estimand:
    """The coefficient on `x` when `y` is regressed on `x` and `given`, minus a target.

    The target is the effect of `x` with the `held` nodes fixed. If `y` itself is held, that is
    zero, which leaves the coefficient.
    If `x` is measured with error, the regression uses its `column`. Where that error is the only
    cause of bias, the coefficient is `only_attenuated`.
    """

    graph: Structure
    x: str
    y: str
    given: frozenset[str]
    held: frozenset[str]
    column: str | None = None
    only_attenuated: bool = False

    @classmethod
    def of(cls, question: Question, controls: tuple[str, ...] | frozenset[str]) -> "Estimand":
        graph, x, given = question.graph, question.treatment, question.conditioned(controls)
        alone = question.is_attenuated and is_valid(question.unattenuated, controls)
        return cls(graph, x, question.outcome, given, question.held, graph.columns.get(x), alone)

    def within(self, edges: Set[tuple[str, str]]) -> "Estimand":
        """The same regression in the graph of these edges alone, with their nodes' columns."""
        graph, nodes = self.graph, {self.x, self.y}.union(*edges)
        columns = {v: column for v, column in graph.columns.items() if nodes & {v, column}}
        arrows = {(u, v): graph.parents[v][u] for u, v in {*edges, *columns.items()}}
        nodes = nodes.union(*arrows)
        reduced = replace(Structure.of(nodes, arrows, {}), columns=columns)
        return replace(self, graph=reduced, given=self.given & nodes)

    @property
    def regressor(self) -> str:
        return self.column or self.x

    @cached_property
    def nodes(self) -> list[str]:
        """All that can affect the regression, causes first."""
        return self.graph.in_order(self.graph.ancestors([self.regressor, self.y, *self.given]))

    @cached_property
    def carriers(self) -> set[str]:
        """The nodes after `x` on the paths of the target that no control blocks."""
        return on_paths(self.graph, self.x, self.y, self.held | self.given)
