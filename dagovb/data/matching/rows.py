"""Whose missing values are worth the rows that they cost."""

from collections.abc import Set

from dagovb.data.matching.control_choice import Chooser, Controls
from dagovb.data.matching.node_columns import NodeColumns
from dagovb.reasoning.separators import is_valid


def needed_for_graph(nodes: NodeColumns) -> set[str]:
    """With no effect in question, every node is needed, unless most rows lack it."""
    return {v for v in _incomplete(nodes) if not nodes.is_mostly_missing(v)} | _with_sizes(nodes)


def needed_for_effect(chooser: Chooser, named: Controls | None) -> set[str]:
    """A valid set needs only its controls. Without one, whatever may narrow the bounds counts."""
    question, nodes = chooser.question, chooser.nodes
    if named is not None:
        uses_bounds = (nodes.dag.sizes or nodes.dag.noisy) and not is_valid(question, named)
        for_bounds = needed_for_effect(chooser, None) if uses_bounds else set()
        return (nodes.terms.keys() & named) | for_bounds
    if not (incomplete := _incomplete(nodes)):
        return set()
    usable = question.allowed - nodes.absent
    if (best := chooser.valid_set(usable)) is None:
        return {v for v in needed_for_graph(nodes) if not _is_uninformative(nodes, v)}
    for node in filter(usable.__contains__, incomplete):
        without = chooser.valid_set(usable - {node})
        if without and without.gives_an_effect >= best.gives_an_effect:
            usable -= {node}
    return usable.intersection(incomplete)


def set_aside(nodes: NodeColumns, needed: Set[str]) -> frozenset[str]:
    """The other nodes that would cost further rows."""
    others = [node for node in _incomplete(nodes) if node not in needed]
    cost = nodes.rows_lost_to(needed) if others else 0
    return frozenset(node for node in others if nodes.rows_lost_to([node, *needed]) > cost)


def _incomplete(nodes: NodeColumns) -> list[str]:
    """The nodes that would cost rows, the dearest first."""
    lost = {v: nodes.rows_lost_to([v]) for v in sorted(nodes.terms.keys() - nodes.dag.selected)}
    return sorted(filter(lost.__getitem__, lost), key=lambda node: -lost[node])


def _with_sizes(nodes: NodeColumns) -> set[str]:
    """The incomplete nodes of which a size or a reliability is stated."""
    sized = {v for edge in nodes.dag.all_edges if edge.known.has_size for v in edge.ends}
    sized |= nodes.dag.noisy
    return sized.intersection(_incomplete(nodes)) if sized else set()


def _is_uninformative(nodes: NodeColumns, node: str) -> bool:
    """Whether it is only a cause of the outcome, or only an effect of exactly measured nodes."""
    dag, exact = nodes.dag, nodes.terms.keys() - nodes.dag.noisy
    parents, children = dag.structure.parents[node].keys(), dag.structure.children[node].keys()
    is_predictor = not parents and children == {dag.outcome}
    return (is_predictor or (not children and parents <= exact)) and node not in _with_sizes(nodes)
