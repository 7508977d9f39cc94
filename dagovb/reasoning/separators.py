"""Minimal separators, and minimal valid control sets as separators of the back-door graph.

After van der Zander, Liśkiewicz and Textor (2019): if any allowed set separates two nodes, their
allowed ancestors do, and two passes trim those to a minimal set.
"""

from collections.abc import Iterable, Set

from dagovb.graph.structure import Structure
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach, separated


def is_valid(question: Question, controls: tuple[str, ...] | frozenset[str]) -> bool:
    """The generalised adjustment criterion."""
    given = question.conditioned(controls)
    if question.is_attenuated or not question.forbidden.isdisjoint(given):
        return False
    is_closed = separated(question.back_door, question.treatment, question.outcome, given)
    return is_closed and sampling_is_harmless(question, given)


def sampling_is_harmless(question: Question, given: Set[str]) -> bool:
    """Whether any sampling by the outcome is independent of the treatment, given the outcome."""
    if not question.sampled:
        return True
    starts = [node for node in question.dag.treatments if node not in given]
    related = reach(question.graph, starts, {*given, question.outcome}).nodes
    return related.isdisjoint(question.sampled)


def minimal_set(
    question: Question, include: Set[str] = frozenset(), allowed: Set[str] | None = None
) -> frozenset[str] | None:
    """A valid set that holds `include` and has nothing else to spare; None if there is none.

    Of all such sets among `allowed`, it is the nearest to the outcome, which favours precision.
    """
    graph, x, y = question.back_door, question.treatment, question.outcome
    fixed = question.conditioned(include) | question.matched
    if question.is_attenuated or not fixed.isdisjoint(question.forbidden):
        return None
    if allowed is not None and not all(v in allowed or v in include for v in question.matched):
        return None
    ancestors = graph.ancestors([x, y, *fixed])
    blockers = fixed | (
        (ancestors & (question.allowed if allowed is None else allowed)) - question.dag.noisy
    )
    for start, end in (y, x), (x, y):
        found = side_of(graph, start, blockers, ancestors)
        if end in found:
            return None
        blockers = fixed | (blockers & found)
    return graph.named(blockers) - (question.dag.selected - include)


def minimum_set(question: Question, include: Set[str] = frozenset()) -> frozenset[str]:
    """A smallest valid set that holds `include`, given that there is one.

    It is a minimum cut of the moral graph, in which each allowed node passes one unit of flow.
    """
    import networkx as nx

    graph, x, y = question.back_door, question.treatment, question.outcome
    fixed = question.conditioned(include) | question.matched
    ancestors = graph.ancestors([x, y, *fixed])
    blockers = question.blockers
    everything = blockers | fixed
    # A node next to both ends is in every cut, and would only slow the flow.
    needed = blockers.intersection(
        side_of(graph, x, everything, ancestors), side_of(graph, y, everything, ancestors)
    )
    passable = ancestors - fixed - needed
    network: nx.DiGraph[tuple[str, str]] = nx.DiGraph()
    for node in ancestors:
        for member in passable.intersection([node, *graph.parents[node]]):
            network.add_edge((member, "out"), (node, "family"))
            network.add_edge((node, "family"), (member, "in"))
    for node in passable:
        limit = {"capacity": 1} if node in blockers else {}
        network.add_edge((node, "in"), (node, "out"), **limit)
    _, (before, after) = nx.minimum_cut(
        network, (x, "out"), (y, "in"), flow_func=nx.flow.edmonds_karp
    )
    cut = {node for node in passable if (node, "in") in before and (node, "out") in after}
    return question.required.union(cut, needed, include, question.matched)


def side_of(graph: Structure, node: str, blockers: Set[str], ancestors: Set[str]) -> set[str]:
    """What `node` reaches in the moral graph of `ancestors`, with the blockers that it meets."""
    return reach(graph, [node], blockers, open_colliders=ancestors, within=ancestors).nodes


def nearest_separators(
    graph: Structure, target: str, sources: Iterable[str], allowed: Set[str], fixed: Set[str]
) -> dict[str, frozenset[str]]:
    """For each source that has one, the minimal separator from `target` that is nearest `target`.

    Sources are among the `allowed` nodes, and `fixed` is always conditioned on. The blockers that
    surround the target do for most sources at once. Each other source widens that boundary by its
    own ancestors, and the wider boundary is then tried on all of its descendants.
    """
    waiting, separators = set(sources), {}
    everything = allowed | fixed
    for anchor in [target, *graph.in_order(waiting)]:
        if anchor != target and anchor not in waiting:
            continue
        ancestors = graph.ancestors([target, anchor, *fixed])
        inseparable = reach(graph, [target], everything, open_colliders=ancestors).nodes
        boundary = inseparable & ancestors & allowed
        batch = waiting if anchor == target else waiting & graph.descendants([anchor])
        apart = batch - reach(graph, [target], boundary | fixed).nodes
        separators.update(_trimmed(graph, apart, boundary, fixed))
        waiting -= apart | (batch & inseparable)
    return separators


def _trimmed(
    graph: Structure, sources: Set[str], boundary: Set[str], fixed: Set[str]
) -> dict[str, frozenset[str]]:
    """The part of the boundary that each source reaches. Walks start on the smaller side."""
    given = boundary | fixed
    if len(sources) <= len(boundary):
        return {node: frozenset(reach(graph, [node], given).nodes & boundary) for node in sources}
    needed: dict[str, list[str]] = {node: [] for node in sources}
    for blocker in boundary:
        for node in reach(graph, [blocker], given).nodes & sources:
            needed[node].append(blocker)
    return {node: frozenset(blockers) for node, blockers in needed.items()}
