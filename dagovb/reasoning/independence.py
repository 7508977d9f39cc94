"""Which variables the DAG says are independent: the part of it that data can refute."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dagovb import limits
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.node import Names
from dagovb.reasoning.reach import reach
from dagovb.reasoning.separators import nearest_separators
from dagovb.result import Findings, above, frame

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Independence:
    """`a` is independent of `b` once `given` is held fixed. `b` never causes `a`."""

    a: str
    b: str
    given: frozenset[str]

    def __repr__(self) -> str:
        return str(above("wording.identification:independence")(self))


@dataclass(frozen=True, repr=False)
class Independencies(Findings[Independence]):
    """What the DAG implies in a sample that was selected on the `selected` nodes."""

    selected: frozenset[str]

    words = "identification:independencies"
    facts = ("found", "selected")

    def to_frame(self) -> pd.DataFrame:
        rows = [(item.a, item.b, tuple(sorted(item.given))) for item in self]
        return frame(rows, ["a", "b", "given"])


def d_separated(dag: DAG, a: Names, b: Names, given: Names | None = ()) -> bool:
    """Whether `given` blocks every path between `a` and `b`, each one name or several.

    The answer is about the sample, so selected nodes count as given unless they are asked about.
    A node that is measured with error blocks no path.

    >>> dag = dv.parse("a -> k  b -> k")
    >>> dv.d_separated(dag, "a", "b"), dv.d_separated(dag, "a", "b", "k")
    (True, False)
    """
    dag = as_dag(dag)
    starts, ends, held = (set(dag.known(names)) for names in (a, b, given))
    if not starts or not ends:
        raise DagovbError("Name at least one node in a and one in b.")
    if repeated := (starts & ends) | (held & (starts | ends)):
        raise DagovbError(f"{min(repeated)!r} is in two of a, b and given. Name it only once.")
    held |= dag.selected - starts - ends
    graph = dag.structure.with_columns(dag.noisy - dag.selected)
    return ends.isdisjoint(reach(graph, starts, graph.measured(held)).nodes)


def independencies(dag: DAG) -> Independencies:
    """The DAG's testable implications: one for each pair of observed nodes that can be separated.

    Each `given` is minimal. In a linear model these imply every other independence among the
    observed nodes. They hold in the selected sample, so selected nodes are never named.

    >>> list(dv.independencies(dv.parse("a -> m -> b")))
    [a ⊥ b | m]
    """
    dag = as_dag(dag)
    observed = set(dag.observed) - dag.selected
    graph = dag.structure.with_columns(dag.noisy & observed)
    limits.refuse_above(
        limits.NODES_IN_PAIRS,
        len(observed),
        "observed nodes to list an independence for each pair",
        "Ask d_separated about the pairs that matter.",
    )
    # Selection ties its causes together, so they come first.
    selecting = graph.ancestors(dag.selected)
    order = graph.in_order(observed & selecting) + graph.in_order(observed - selecting)
    columns = [graph.columns.get(node, node) for node in order]
    usable, found = set(columns), []
    for index, b in enumerate(columns):
        given = nearest_separators(graph, b, columns[:index], usable - {b}, dag.selected)
        pairs = zip(order[:index], columns, strict=False)
        found += [Independence(name, order[index], given[a]) for name, a in pairs if a in given]
    return Independencies(tuple(found), dag.selected)
