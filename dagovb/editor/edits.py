"""What the user can do to a graph in the picture. Each edit gives a new DAG."""

from collections.abc import Callable, Sequence
from typing import Any

from dagovb.errors import DagovbError
from dagovb.formats.attributes import WEIGHTS, weight_in
from dagovb.graph.dag import DAG
from dagovb.graph.node import MARKS, as_name


class Cycle(DagovbError):
    """An arrow was refused. `nodes` go once round the cycle that it would close."""

    def __init__(self, nodes: list[str]) -> None:
        super().__init__(
            f"That arrow would close the cycle {' → '.join(nodes)}, and a DAG has none. Remove "
            "another arrow first, or split a variable by time."
        )
        self.nodes = nodes


def add(dag: DAG, node: str) -> DAG:
    return dag.with_node(_unused(dag, node))


def rename(dag: DAG, node: str, name: str) -> DAG:
    dag.known(node)
    new = {v: v for v in dag.nodes} | {node: _unused(dag, name)}
    arrows, links = (
        [edge._replace(source=new[edge.source], target=new[edge.target]) for edge in edges]
        for edges in (dag.edges, dag.bidirected)
    )
    marks: dict[str, Any] = {key: [new[v] for v in nodes] for key, nodes in dag.marks.items()}
    nodes = {new[v]: dag.attributes_of(v) for v in dag.nodes}
    return dag.replace(edges=arrows, bidirected=links, nodes=nodes, **marks)


def mark(dag: DAG, node: str, mark: str) -> DAG:
    """Switch a mark on or off. It replaces the node's other marks, which would contradict it."""
    dag.known(node)
    if node in dag.marks[mark]:
        return dag.with_node(node, **{mark: False})
    if mark == "adjusted" and not may_control(dag, node):
        raise DagovbError(f"{node!r} can't be a control while it has another mark. Remove that.")
    if mark in ("treatment", "outcome"):
        dag = dag.replace(**{mark: None})
    # A sample can be selected on something that was not measured.
    pair = {"latent", "selected"}
    cleared = {other: False for other in MARKS if {mark, other} != pair}
    return dag.with_node(node, **cleared | {mark: True})


def may_control(dag: DAG, node: str) -> bool:
    marks = {mark for mark, marked in dag.marks.items() if node in marked}
    return "adjusted" in marks or not marks


def describe(dag: DAG, node: str, key: str, value: str) -> DAG:
    """Set an attribute of the node, such as its label. An empty value removes it."""
    dag.known(node)
    nodes = {v: dag.attributes_of(v) for v in dag.nodes}
    nodes[node] = {k: v for k, v in (nodes[node] | {key: value}).items() if v or k != key}
    return dag.replace(nodes=nodes)


def control(dag: DAG, nodes: Sequence[str]) -> DAG:
    return dag.replace(adjusted=nodes)


def connect(dag: DAG, source: str, target: str, link: bool) -> DAG:
    dag.known([source, target])
    if link:
        linked = any({source, target} == {*edge[:2]} for edge in dag.bidirected)
        return dag if linked else dag.with_edge(source, target, bidirected=True)
    if any((source, target) == edge[:2] for edge in dag.edges):
        return dag
    try:
        return dag.with_edge(source, target)
    except DagovbError:
        import networkx as nx

        arrows: nx.DiGraph[str] = nx.DiGraph([edge[:2] for edge in dag.edges])
        arrows.add_node(source)
        raise Cycle([source, *nx.shortest_path(arrows, target, source)]) from None


def size(dag: DAG, source: str, target: str, link: bool, size: str) -> DAG:
    if (weight := weight_in(size.strip() or "?")) is None:
        raise DagovbError(f"{size!r} is no size. Write {WEIGHTS}.")
    return dag.with_edge(source, target, weight.stated, bidirected=link)


def disconnect(dag: DAG, source: str, target: str, link: bool) -> DAG:
    return dag.without_edge(source, target, bidirected=link)


def _unused(dag: DAG, name: str) -> str:
    if as_name(name) in dag:
        raise DagovbError(f"There is already a node named {name!r}. Choose another name.")
    return name


_BY_OWN_NAME = add, rename, mark, describe, control, connect, size, disconnect
EDITS: dict[str, Callable[..., DAG]] = {
    "remove": DAG.without_node,
    **{edit.__name__: edit for edit in _BY_OWN_NAME},
}
