"""Reading and writing the native format and DOT. What is written reads back equal."""

import re
from collections.abc import Mapping

from dagovb.errors import DagovbError
from dagovb.formats import dot_language
from dagovb.formats.attributes import (
    MODEL_KEYS,
    disguised,
    edge_meaning,
    marks_of,
    means_on_dot_edge,
    means_on_edge,
    means_on_node,
    node_meaning,
    weight_in,
)
from dagovb.formats.draft import Draft
from dagovb.formats.grammar import StatedEdge, statements_in
from dagovb.formats.tokens import quote
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.graph.node import SavedText, has_dowhys_label, reliability_in
from dagovb.graph.weight import SIZE_KEYS

_KEYWORDS = ("node", "edge", "graph", "digraph", "subgraph", "strict")
_NATIVE_BARE = re.compile(r"[A-Za-z0-9_.]+")
_DOT_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def parse_graph(text: str, *, dot: bool = False) -> Draft:
    """Read a graph. `dot` chooses the dialect, unless the text begins with `dag` or `digraph`."""
    graph = statements_in(text, dot=dot)
    dot = graph.tokens.dot
    if translated := dot and not dot_language.is_from_first_release(graph):
        dot_language.translate(graph)
    elif dot:
        dot_language.keep_sizes_in_labels_as_text(graph)
    draft = Draft()
    draft.nodes = {node: {} for node in graph.nodes}
    draft.attributes, draft.remarks = graph.attributes, graph.remarks
    try:
        for description in graph.descriptions:
            start = description.start
            _describe(draft, description.node, node_meaning(description.attributes))
        for edge in graph.edges:
            start = edge.start
            _add_edge(draft, edge, dot)
    except DagovbError as error:
        graph.tokens.fail(str(error), start)
    for node, stated in draft.nodes.items():
        if has_dowhys_label(stated) and "latent" not in stated:
            if translated:
                stated["latent"] = True
            else:
                draft.remarks.append(
                    f"{node!r} is labelled as unobserved, but has no such mark. If it is not "
                    "measured, mark it latent."
                )
    return draft


def _describe(draft: Draft, node: str, attributes: Mapping[str, object]) -> None:
    stated = draft.nodes[node]
    for key in MODEL_KEYS:
        if key in stated and attributes.get(key, stated[key]) != stated[key]:
            raise DagovbError(
                f"{node!r} has {key} as both {stated[key]} and {attributes[key]}. Keep one."
            )
    stated.update(attributes)
    if stated.get("latent") and reliability_in(stated.get("reliability")):
        problem = f"{node!r} is latent, so it has no column whose reliability could matter."
        if not isinstance(stated["reliability"], SavedText):
            raise DagovbError(f"{problem} Remove the mark or the reliability.")
        draft.remarks.append(problem)


def _add_edge(draft: Draft, edge: StatedEdge, dot: bool) -> None:
    weights, rest, head, tail, visible = edge_meaning(edge.attributes, dot=dot)
    if not visible:
        draft.remarks.append("Invisible edges are taken for layout, and left out.")
        return
    if not (head or tail):
        raise DagovbError("This edge has no arrowhead. Give it a direction, or dir=both.")
    for key, size in rest.items():
        if isinstance(size, SavedText) and weight_in(f"{key}={size}"):
            draft.remarks.append(
                f'On {edge.source} {edge.arrow} {edge.target}, {key}="{size}" is kept as text, '
                "with no effect, because it contradicts the sign or coefficient there, or would "
                "delete the edge."
            )
    arrow = edge.arrow
    if tail:
        arrow = "↔" if head else {"→": "←", "←": "→"}.get(arrow, arrow)
    draft.add_edge(edge.source, arrow, edge.target, weights, rest)


def print_graph(dag: DAG, *, dot: bool = False) -> str:
    """The graph as text that dagitty opens, or with `dot` as text that Graphviz opens."""
    lines = [*_settings(dag.attributes, dot), *statements_of(dag, dot=dot).values()]
    body = "".join(f"  {line};\n" if dot else f"{line}\n" for line in lines)
    # The name G tells this DOT from that of the first release.
    return f"{'digraph G' if dot else 'dag'} {{\n{body}}}\n"


def statements_of(dag: DAG, *, dot: bool) -> dict[tuple[str, ...], str]:
    """The statement for each `(node,)`, and then for each `(source, "→" or "↔", target)`."""
    lines: dict[tuple[str, ...], str] = {}
    for node, marks in marks_of(dag).items():
        flags = [f'{mark}="true"' if dot else mark for mark in marks]
        attributes = disguised(dag.attributes_of(node), means_on_node)
        if dot and has_dowhys_label(attributes) and node not in dag.latent:
            flags.append('latent="false"')
        lines[node,] = _name(node, dot) + _brackets(flags, attributes, dot)
    lines |= {(e.source, "→", e.target): _edge(e, "->", [], dot) for e in dag.edges}
    link = ("->", ['dir="both"']) if dot else ("<->", [])
    return lines | {(e.source, "↔", e.target): _edge(e, *link, dot) for e in dag.bidirected}


def _edge(edge: Edge, arrow: str, flags: list[str], dot: bool) -> str:
    has_meaning = means_on_dot_edge if dot else means_on_edge
    attributes = edge.attributes and disguised(edge.attributes, has_meaning)
    if edge.weight != "?":
        key, value = _weight_setting(edge.weight)
        if dot and "label" not in attributes and key != "or":
            key, value = "label", str(edge.weight)
        flags = [*flags, f'{key}="{value}"']
    ends = f"{_name(edge.source, dot)} {arrow} {_name(edge.target, dot)}"
    return ends + _brackets(flags, attributes, dot)


def _weight_setting(weight: str | float) -> tuple[str, str]:
    """dagitty takes `beta` for one number, so a range goes in `coef`, which it leaves alone."""
    if not isinstance(weight, str):
        return "beta", str(weight)
    if weight.startswith(SIZE_KEYS):
        key, _, size = weight.partition("=")
        return key, size
    return "coef" if ".." in weight else "sign", weight


def _brackets(flags: list[str], attributes: Mapping[str, str], dot: bool) -> str:
    items = [*flags, *_settings(attributes, dot)] if attributes else flags
    return f" [{','.join(items)}]" if items else ""


def _settings(attributes: Mapping[str, str], dot: bool) -> list[str]:
    stated = dot_language.for_graphviz(attributes) if dot else attributes
    return [f"{_name(str(key), dot)}={quote(value, dot=dot)}" for key, value in stated.items()]


def _name(name: str, dot: bool) -> str:
    bare = (_DOT_BARE if dot else _NATIVE_BARE).fullmatch(name) and name.lower() not in _KEYWORDS
    return name if bare else quote(name, dot=dot)
