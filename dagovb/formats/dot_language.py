"""Where DOT means something other than the native format does by the same text.

In DOT, a later value replaces an earlier one, an empty value is no value, a label has escapes, and
y grows upward. See https://graphviz.org/doc/info/lang.html.
"""

import re
from collections.abc import Mapping
from html import unescape

from dagovb.formats.attributes import MODEL_KEYS, means_on_dot_edge, means_on_node, weight_in
from dagovb.formats.grammar import Description, Statements

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_POINT = re.compile(rf"( *-?{_NUMBER} *, *)(-?{_NUMBER})([ !]*)")
_BOX = re.compile(",".join([rf"(-?{_NUMBER})"] * 4))

_TEXT = r'"(?:\\.|[^"\\])*+"'
_NAME = rf"(?:\w++|{_TEXT})"
_LIST = rf"(?: \[{_NAME}={_TEXT}(?:,{_NAME}={_TEXT})*+\])?;\s*+"
_FIRST_RELEASE = (
    rf"\s*digraph \{{\s*\n(?=  \S)\s*(?:{_NAME}={_TEXT};\s*+)*+(?:{_NAME}{_LIST})*+"
    rf"(?:{_NAME} -> {_NAME}{_LIST})*+\}}\s*"
)


def is_from_first_release(graph: Statements) -> bool:
    """Whether dagovb 0.1.0 wrote this DOT, with labels and positions as in the native format.

    It left the graph unnamed, listed every node before the edges, and quoted every value.
    """
    return len(graph.nodes) == graph.node_statements and bool(
        re.fullmatch(_FIRST_RELEASE, graph.tokens.source, re.DOTALL)
    )


def keep_sizes_in_labels_as_text(graph: Statements) -> None:
    """In the first release, a label such as 1..3 meant nothing."""
    for edge in graph.edges:
        for key, text in list(edge.attributes.items()):
            if (
                key.lower() in ("label", "xlabel")
                and re.search(r"(?i)\.\.|std", text)
                and weight_in(text)
            ):
                edge.attributes[f"_{key}"] = edge.attributes.pop(key)


def translate(graph: Statements) -> None:
    """Restate the attributes of a DOT graph in the terms of the native format."""
    merged: dict[str, Description] = {}
    for node, attributes, start in graph.descriptions:
        merged.setdefault(node, Description(node, {}, start)).attributes.update(attributes)
    graph.descriptions = list(merged.values())
    for node, attributes, _ in graph.descriptions:
        for key in [key for key, value in attributes.items() if not value]:
            if key in MODEL_KEYS or means_on_node(key, ""):
                del attributes[key]
        if attributes.get("label") == r"\N":
            del attributes["label"]
        _from_graphviz(attributes, {"G": graph.name, "N": node})
    for source, _, target, attributes, _ in graph.edges:
        for key in [key for key, value in attributes.items() if not value]:
            if means_on_dot_edge(key, ""):
                del attributes[key]
        names = {"G": graph.name, "T": source, "H": target, "E": f"{source}->{target}"}
        _from_graphviz(attributes, names)
    _from_graphviz(graph.attributes, {"G": graph.name})
    _keep_numbering(graph)


def for_graphviz(attributes: Mapping[str, str]) -> dict[str, str]:
    """The attributes as DOT must state them. `translate` undoes this exactly."""
    stated = dict(attributes)
    if "label" in stated:
        stated["label"] = re.sub(r"&(?=\w+;)", "&amp;", stated["label"].replace("\\", "\\\\"))
    _turn_over(stated)
    return stated


def _from_graphviz(attributes: dict[str, str], names: Mapping[str, str]) -> None:
    def meaning(found: re.Match[str]) -> str:
        if not (letter := found[1]):
            return unescape(found[0])
        if letter in "nlr":  # these end a line, so the last of them starts no new one
            return "\n" if found.end() < len(found.string) else ""
        return names.get(letter, letter)

    if "label" in attributes:
        attributes["label"] = re.sub(r"(?s)\\(.)|&\w+;", meaning, attributes["label"])
    _turn_over(attributes)


def _turn_over(attributes: dict[str, str]) -> None:
    """Change the sign of each y. This works on the text, so that twice changes nothing."""

    def negated(y: str) -> str:
        return y if not float(y) else y[1:] if y.startswith("-") else f"-{y}"

    if point := _POINT.fullmatch(attributes.get("pos", "")):
        attributes["pos"] = point[1] + negated(point[2]) + point[3]
    if box := _BOX.fullmatch(attributes.get("bb", "")):
        attributes["bb"] = ",".join([box[1], negated(box[4]), box[3], negated(box[2])])


def _keep_numbering(graph: Statements) -> None:
    """Keep labels that only count the edges as text. Read as a coefficient, 0 would delete one."""
    labels = [
        (edge.attributes, key, text.strip())
        for edge in graph.edges
        for key, text in edge.attributes.items()
        if key.lower() in ("label", "xlabel") and weight_in(text) is not None
    ]
    counts = [float(text) for _, _, text in labels if text.isdecimal()]
    from_one = len(counts) > 1 and sorted(counts) == list(range(1, len(counts) + 1))
    numbered = len(counts) == len(labels) and (from_one or 0 in counts)
    for attributes, key, text in labels:
        if numbered or (text.isdecimal() and not float(text)):
            attributes[f"_{key}"] = attributes.pop(key)
    if numbered or 0 in counts:
        which = "The whole numbers on the edges are" if numbered else "The edge label 0 is"
        graph.remarks.append(
            f"{which} taken for a numbering, and kept as text. To state a coefficient, write it "
            f"with a decimal point, as in {max(counts) if numbered else 0.0}."
        )
