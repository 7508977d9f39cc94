"""To and from networkx."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.edge import Edge
from dagovb.graph.node import Names, has_dowhys_label
from dagovb.graph.weight import (
    SIGNS,
    SIZE_KEYS,
    SYMBOLS,
    UNSIGNED,
    Weight,
    pair_as_text,
    range_text,
    size_in,
)

if TYPE_CHECKING:
    import networkx as nx


_LINK = "link_size"
"""On a latent parent, the range or standardised size of the `<->` that it stands for."""


def from_networkx(
    graph: nx.DiGraph[Any], *, weight: bool | None = None, **marks: Names | None
) -> DAG:
    """A DAG from a `DiGraph`.

    Edges may have a `sign`, a `coef`, a `coef_range`, a `std` or an odds ratio, `or`. If they have
    networkx's own `weight`, say whether that is the coefficient, with `weight=True` or `False`.
    Nodes may have `latent`, `noise_sd` or any other mark or attribute. The keywords `treatment`,
    `outcome`, `latent`, `selected` and `adjusted` override the graph's marks.

    >>> import networkx as nx
    >>> dv.from_networkx(nx.DiGraph([("x", "y", {"sign": "+"})]), treatment="x", outcome="y")
    <DAG: 2 nodes, 1 edge; effect of x on y>
    """
    import networkx as nx

    if not isinstance(graph, nx.DiGraph):
        raise DagovbError(f"Expected a networkx DiGraph, not a {type(graph).__name__}.")
    nodes = {node: _node(data) for node, data in graph.nodes(data=True)}
    links = {node: nodes.pop(node)[_LINK] for node in graph if _LINK in nodes[node]}
    dag = DAG(
        [_edge(*edge, weight) for edge in graph.edges(data=True) if edge[0] not in links],
        bidirected=[(*graph.successors(node), size) for node, size in links.items()],
        nodes=nodes,
        attributes=graph.graph,
    )
    given = {mark: names for mark, names in marks.items() if names is not None}
    return dag.replace(**given) if given else dag


def _node(data: dict[str, Any]) -> dict[str, Any]:
    """DoWhy marks a latent node with observed="no", or by its label alone."""
    unobserved = str(data.get("observed")).lower() in ("no", "false", "0")
    return {"latent": True, **data} if unobserved or has_dowhys_label(data) else data


def _edge(source: str, target: str, data: dict[str, Any], weight: bool | None) -> Edge:
    known, rest = UNSIGNED, {}
    for key, value in data.items():
        is_number = not isinstance(value, str)
        if key in SIZE_KEYS and (is_number or (type(value) is str and size_in(f"{key}={value}"))):
            value = f"{key}={pair_as_text(value)}"
        elif key == "weight" and weight is None and is_number and value != 1 and "coef" not in data:
            raise DagovbError(
                f"The edge {source} → {target} has weight={value!r}. Pass weight=True if the "
                "weights are the coefficients, or weight=False if they are not."
            )
        elif not (
            key in ("sign", "coef", "coef_range")
            or (key in ("beta", "coefficient") and is_number)
            or (key == "weight" and weight)
        ):
            rest[key] = value
            continue
        stated = Weight.of(value, (source, target))
        known = stated if known is UNSIGNED else known.merged(stated, f"{source} → {target}")
    return Edge(source, target, known.stated, rest)


def to_networkx(dag: DAG) -> nx.DiGraph[str]:
    """A `DiGraph` with the attributes that `from_networkx` reads. `<->` becomes a latent parent.

    >>> sorted(dv.to_networkx(dv.parse("x -> y [0.5]  x <-> y")).edges(data="sign"))
    [('U(x, y)', 'x', '+'), ('U(x, y)', 'y', '?'), ('x', 'y', '+')]
    """
    import networkx as nx

    # No pair of loadings says what a range does, so the parent keeps it, and its edges their signs.
    ranges = {
        e.ends: e for e in as_dag(dag).bidirected if e.known.has_size and e.known.number is None
    }
    hidden = {node: ranges[ends] for node, ends in dag.structure.hidden.items() if ends in ranges}
    dag = spelled_out(dag)
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.graph.update(dag.attributes)
    for node in dag.nodes:
        graph.add_nodes_from([(node, dag.attributes_of(node) | {"latent": False})])
    for mark, nodes in dag.marks.items():
        graph.add_nodes_from((node, {mark: True}) for node in nodes)
    graph.add_nodes_from((node, {_LINK: link.weight}) for node, link in hidden.items())
    graph.add_edges_from(
        (edge.source, edge.target, _data(edge, edge.source in hidden)) for edge in dag.edges
    )
    return graph


def _data(edge: Edge, sign_only: bool) -> dict[str, Any]:
    if edge.weight in SIGNS:
        return {**edge.attributes, "sign": edge.weight}
    if not isinstance(number := edge.weight, str):
        return {**edge.attributes, "sign": SYMBOLS[(number > 0) - (number < 0)], "coef": number}
    known = edge.known
    data: dict[str, Any] = {**edge.attributes, "sign": SYMBOLS[known.sign]}
    if known.odds:
        data["or"] = number.removeprefix("or=")
    elif not sign_only:
        size = known.low if known.low == known.high else range_text(known.low, known.high)
        data["std" if known.standardised else "coef_range"] = size
    return data


def spelled_out(dag: DAG) -> DAG:
    """The same model with a latent parent in place of each `<->`."""
    if not dag.bidirected:
        return dag
    hidden, children = dag.structure.hidden, dag.structure.children
    loadings = [
        Edge(node, end, weight.stated) for node in hidden for end, weight in children[node].items()
    ]
    return dag.replace(edges=[*dag.edges, *loadings], bidirected=(), latent={*dag.latent, *hidden})
