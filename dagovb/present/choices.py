"""The valid control sets side by side: the minimal ones, the smallest and the most precise."""

from dataclasses import dataclass
from typing import Any

from dagovb.graph.dag import DAG
from dagovb.graph.node import Names, as_names
from dagovb.reasoning.precision import OptimalSet, optimal_set
from dagovb.reasoning.question import Effect
from dagovb.reasoning.sets import AdjustmentSets, SmallestSet, adjustment_sets, smallest_set
from dagovb.text.document import Block
from dagovb.text.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Choices(Result):
    minimal: AdjustmentSets
    smallest: SmallestSet | None
    optimal: OptimalSet | None

    def explain(self) -> list[Block]:
        blocks = self.minimal.explain()
        if self.smallest is not None and (self.minimal.has_more or self.minimal.first[1:]):
            blocks += self.smallest.explain()[:1]
        return blocks + (self.optimal.explain() if self.optimal is not None else [])

    def to_dict(self) -> dict[str, Any]:
        best = {"smallest": self.smallest, "optimal": self.optimal}
        return self.minimal.to_dict() | {
            name: None if nodes is None else sorted(nodes) for name, nodes in best.items()
        }


def choices(
    dag: DAG, *, effect: Effect, include: Names | None, exclude: Names | None, limit: int
) -> Choices:
    """With `include` or `exclude`, the smallest and the optimal set do not apply."""
    minimal = adjustment_sets(dag, effect=effect, include=include, exclude=exclude).showing(limit)
    if as_names(include) or as_names(exclude) or not minimal.first:
        return Choices(minimal, None, None)
    return Choices(minimal, smallest_set(dag, effect=effect), optimal_set(dag, effect=effect))
