"""The edges that a DAG with binary nodes seems to have, if it is judged by covariances alone.

Write a binary node as its regression on its parents, plus a remainder. The remainder holds the
curve of its probability, so it is not independent of the parents, and two things follow.

- The remainders of two such nodes are correlated if the nodes have a common cause, since their
  curves are alike. That looks like a `<->`.
- A remainder is uncorrelated with the node's earlier causes if those are normal (Stein's lemma). If
  one of them is binary it need not be, which looks like arrows from those causes.

With these edges added, the linear model has the covariances of the true one.
"""

from collections.abc import Iterable, Iterator, Set
from itertools import combinations
from typing import Literal, NamedTuple

from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge


class ApparentEdge(NamedTuple):
    source: str
    arrow: Literal["→", "↔"]
    target: str

    @property
    def remainders(self) -> tuple[str, ...]:
        """The nodes whose equations it changes."""
        return (self.target,) if self.arrow == "→" else (self.source, self.target)


def apparent_edges(dag: DAG, binary: Set[str], *, has_background: bool) -> Iterator[ApparentEdge]:
    """Those that the DAG lacks. The background is a cause of every node."""
    graph, parents = dag.structure, dag.structure.parents

    def is_curved(node: str) -> bool:
        """A line passes through the two values of a lone binary parent."""
        is_lone = len(parents[node]) == 1 and not has_background
        return bool(parents[node]) and not (is_lone and parents[node].keys() <= binary)

    curved = sorted(filter(is_curved, binary & set(dag.nodes)))
    causes = {node: graph.ancestors(parents[node]) for node in curved}
    for node in curved:
        # A binary root that is held fixed as a parent only shifts the other causes.
        if any(parents[v] or v not in parents[node] for v in causes[node] & binary):
            earlier = causes[node].intersection(dag.nodes) - parents[node].keys()
            yield from (ApparentEdge(cause, "→", node) for cause in sorted(earlier))
    linked = {link.ends for link in dag.bidirected if not link.known.is_zero}
    for a, b in combinations(curved, 2):
        is_related = has_background or not causes[a].isdisjoint(causes[b])
        if is_related and a not in causes[b] and b not in causes[a] and (a, b) not in linked:
            yield ApparentEdge(a, "↔", b)


def with_edges(dag: DAG, added: Iterable[ApparentEdge]) -> DAG:
    """With these edges, unsigned. They replace any that are stated to be 0."""
    arrows, links = ({edge.ends: edge for edge in edges} for edges in (dag.edges, dag.bidirected))
    for source, arrow, target in added:
        (arrows if arrow == "→" else links)[source, target] = Edge(source, target)
    return dag.replace(edges=list(arrows.values()), bidirected=list(links.values()))
