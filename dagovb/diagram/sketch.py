"""From a DAG to boxes and arrows that have their words and looks, but no places yet."""

import math
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote

from dagovb.diagram import looks
from dagovb.diagram.scene import Arrow, Box, Scene
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.reasoning.highlight import Highlight
from dagovb.render.phrases import listing
from dagovb.render.plain import printable
from dagovb.wording import captions

_LINE, _NARROW_LINE = 16, 11
_LONGEST_WORD = 40
_MOST_LINES = 8


class Legend(NamedTuple):
    """A sample of each mark with its meaning, and notes that are too long to stand in a box."""

    entries: Sequence[tuple[looks.Look | looks.Stroke, str]] = ()
    notes: Sequence[str] = ()


def sketch(
    dag: DAG, controls: Collection[str], highlight: Highlight | None, use_pos: bool
) -> tuple[Scene, Legend]:
    """The scene, and a legend of the marks that it uses."""
    boxes, used = {}, set()
    for node in dag.structure.in_order(dag.nodes):
        stated = dag.attributes_of(node)
        role, marks = _role(dag, node, highlight), _marks(dag, node, controls, highlight)
        lines = wrapped(stated.get("label") or node, _LINE)
        if len(dag.nodes) > looks.CROWDED:
            lines = tuple(part for line in lines for part in _narrowed(line))
        if node in dag.selected:
            lines += (captions.SELECTED,)
        lines += tuple(captions.errors(dag.errors_of(node)))
        if highlight and node in highlight.instruments:
            lines += (captions.instrument(frozenset()),)
        boxes[node] = Box(lines, _look(role, marks), name=node)
        if use_pos and stated.get("pos"):
            boxes[node].pos = _node_pos(node, stated["pos"])
        used |= {role, *marks}
    arrows = [
        Arrow(
            boxes[edge.source],
            boxes[edge.target],
            stroke := _stroke(edge, two_way, highlight),
            _label(edge, stroke),
            two_way,
            point_in(edge.attributes.get("pos", "")),
        )
        for two_way, edges in ((False, dag.edges), (True, dag.bidirected))
        for edge in sorted(edges)
    ]
    arrows.sort(key=lambda arrow: looks.BACK_TO_FRONT.index(arrow.stroke))
    strokes = {arrow.stroke for arrow in arrows}
    of_nodes = [(look, captions.LEGEND[key]) for key, look in looks.NODES.items() if key in used]
    of_edges = [(pen, captions.LEGEND[key]) for key, pen in looks.EDGES.items() if pen in strokes]
    legend = Legend([*of_nodes, *of_edges], list(_notes(dag, highlight)))
    return Scene(list(boxes.values()), arrows), legend


def _notes(dag: DAG, highlight: Highlight | None) -> Iterator[str]:
    if any(size.standardised for size in dag.sizes):
        yield captions.LEGEND["standardised"]
    instruments = highlight.instruments if highlight else {}
    for given in dict.fromkeys(filter(None, instruments.values())):
        nodes = {node for node, needed in instruments.items() if needed == given}
        yield f"{listing(nodes, most=2)} {captions.instrument(given)}"


def wrapped(text: str, width: int) -> tuple[str, ...]:
    """Lines that are safe to print, broken at spaces where there are any."""
    # XML, and so SVG, can't hold these characters.
    text = re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
    longest = max(width, _LONGEST_WORD)
    lines = []
    for paragraph in text[: (_MOST_LINES + 1) * longest].split("\n"):
        spaced = textwrap.wrap(
            printable(paragraph), width, break_long_words=False, break_on_hyphens=False
        )
        lines += [piece for line in spaced for piece in textwrap.wrap(line, longest)]
    return (*lines[:_MOST_LINES], "…") if len(lines) > _MOST_LINES else tuple(lines)


def _narrowed(line: str) -> list[str]:
    """A long name in several lines, broken after a space or an underscore, or before a capital."""
    lines = [""]
    for word in re.split(r"(?<=[ _])|(?<=[a-z])(?=[A-Z][a-z])", line):
        if len(lines[-1]) > 2 and len(lines[-1] + word.rstrip()) > _NARROW_LINE:
            lines.append("")
        lines[-1] += word
    return [part.rstrip() for part in lines]


def _role(dag: DAG, node: str, highlight: Highlight | None) -> str:
    members: dict[str, Collection[str]] = {"treatment": dag.treatments, "outcome": dag.outcomes}
    if highlight:
        members |= {
            "bad_control": highlight.bad_controls,
            "instrument": highlight.instruments,
            "confounder": highlight.confounders,
        }
    return next((role for role, nodes in members.items() if node in nodes), "")


def _marks(dag: DAG, node: str, controls: Collection[str], highlight: Highlight | None) -> set[str]:
    marks = {"latent"} if node in dag.latent else set()
    if highlight and highlight.attenuated and node == dag.treatment:
        return {"attenuated"}
    if highlight and node in highlight.harmful:
        return marks | {"harmful_selection" if node in dag.selected else "harmful"}
    if node in dag.selected:
        return marks | {"selected"}
    return marks | {"controlled"} if node in controls else marks


def _look(role: str, marks: set[str]) -> looks.Look:
    look = looks.NODES.get(role, looks.ORDINARY)
    for mark in sorted(marks):
        key = looks.NODES[mark]
        if key.dashed:
            look = replace(look, dashed=True, width=1.6)
        else:
            look = replace(look, double=key.double, outline=key.outline, width=key.width)
    return look


def _stroke(edge: Edge, two_way: bool, highlight: Highlight | None) -> looks.Stroke:
    if highlight is None:
        return looks.PLAIN
    causal = not two_way and edge[:2] in highlight.causal
    if edge[:2] in (highlight.biasing_links if two_way else highlight.biasing):
        return looks.BOTH if causal else looks.BIASING
    return looks.CAUSAL if causal else looks.CLOSED


def _label(edge: Edge, stroke: looks.Stroke) -> Box | None:
    size = captions.size(edge.known)
    lines = wrapped(f"{size} {_decoded(edge.attributes.get('label', ''))}".strip(), _LINE)
    look = looks.Look(outline=stroke.colour, width=1, ink=stroke.ink, bold=size in ("+", "−"))
    return Box(lines, look, looks.LABEL_SIZE) if lines else None


def _decoded(label: str) -> str:
    """dagitty saves an edge's label as part of a URL: main%20effect. Other labels stay as typed."""
    decoded = unquote(label)
    is_encoded = label.isascii() and quote(decoded, safe="!'()*") == label
    return decoded if is_encoded else label


def _node_pos(node: str, text: str) -> complex:
    if (point := point_in(text)) is None:
        raise DagovbError(f'{node!r} has pos={text!r}. Give two numbers, such as pos="1,2.5".')
    return point


def point_in(text: str) -> complex | None:
    """In a file y grows downward. Graphviz's own files may end a `pos` with "!"."""
    try:
        x, y = map(float, text.rstrip("! ").split(","))
    except ValueError:
        return None
    return complex(x, -y) if math.hypot(x, y) < 1e100 else None
