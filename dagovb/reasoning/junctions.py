"""Where the paths between treatment and outcome fork, and where they collide."""

from dagovb.graph.structure import Structure
from dagovb.reasoning.path import Path
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import Outside, reach

_WORK_LIMIT = 1_000_000  # nodes visited in looking for colliders


def confounding(question: Question) -> tuple[set[str], set[str]]:
    """The common causes, and all nodes on back-door paths that are open with no controls.

    A common cause has separate routes to treatment and outcome. Seen from those two, then, no
    other node stands in front of it, which is what a dominator tree shows (Textor and Liśkiewicz
    2011).
    """
    import networkx as nx

    graph, x, y = question.graph, question.treatment, question.outcome
    ancestors = graph.ancestors([x, y])
    root = ""
    upstream: nx.DiGraph[str] = nx.DiGraph([(root, x), (root, y)])
    upstream.add_edges_from(
        (node, parent)
        for node in ancestors
        for parent in graph.parents[node]
        if parent not in (x, y)
    )
    dominators = nx.immediate_dominators(upstream, root)
    causes = {node for node, front in dominators.items() if front == root} - {root, x, y}
    on_paths = graph.descendants(causes, avoiding=(x, y)) & dominators.keys()
    reversed_effect = graph.descendants([y]) & graph.ancestors([x])
    return causes, (on_paths | reversed_effect) - question.descendants - {y}


def colliders(question: Question) -> tuple[dict[str, Path], bool]:
    """Nodes that alone block some path, each with that path; and whether all nodes were tried."""
    graph, x, y = question.graph, question.treatment, question.outcome
    from_x = reach(graph, [x], (), within=Outside({y})).nodes
    from_y = reach(graph, [y], (), within=Outside({x})).nodes
    found, work = dict[str, Path](), 0
    for node in graph.in_order((from_x & from_y) - {x, y}):
        left, right = (side.intersection(graph.parents[node]) for side in (from_x, from_y))
        if not (left and right) or len(left | right) < 2:
            continue
        if work > _WORK_LIMIT:
            return found, False
        for start, end in (x, y), (y, x):
            walk, cost = _collision(graph, start, node, end)
            work += cost
            if walk:
                found[node] = Path.through(graph, walk if start == x else walk[::-1])
                break
    return found, True


def _collision(graph: Structure, start: str, node: str, end: str) -> tuple[list[str], int]:
    """Open paths from `start` and from `end` into `node` that don't meet, joined; and the cost."""
    first = reach(graph, [start], (), within=Outside({node, end}))
    cost = len(first.up) + len(first.down)
    heads = [first.walk_to(parent) for parent in sorted(graph.parents[node]) if parent in first]
    for head in sorted(heads, key=len):
        if cost < _WORK_LIMIT:
            second = reach(graph, [end], (), within=Outside({node, *head}))
            cost += len(second.up) + len(second.down)
            tails = [second.walk_to(other) for other in graph.parents[node] if other in second]
            if tails:
                return [*head, node, *min(tails, key=len)[::-1]], cost
    return [], cost
