"""Every call to Graphviz: the library inside pygraphviz's wheel, so no `dot` program is needed."""

from typing import Any

from dagovb.errors import DagovbError
from dagovb.present.diagram import dot
from dagovb.present.diagram.scene import Arrow, Box


def render(source: str, format: str, dpi: float | None = None) -> bytes:
    graph = _load(source)
    if dpi:
        graph.graph_attr["dpi"] = f"{dpi:g}"
    return bytes(graph.draw(format=format, prog="nop2"))


def measure(boxes: list[Box]) -> None:
    """Make each box the size of its text."""
    graph = _load(dot.to_measure(boxes))
    graph.layout("nop2")
    for box, node in zip(boxes, graph.nodes(), strict=True):
        inches = complex(float(node.attr["width"]), float(node.attr["height"]))
        box.size = inches * dot.POINTS_PER_INCH


def arrange(boxes: list[Box], weights: dict[Arrow, int], **settings: str) -> None:
    """Place the boxes in columns from left to right, and route these arrows between them."""
    graph = _load(dot.to_arrange(boxes, weights, **settings))
    graph.layout("dot")
    nodes = dict(zip(boxes, graph.nodes(), strict=True))
    for box, node in nodes.items():
        box.centre = _point(node.attr["pos"])
    for arrow in weights:
        if route := graph.get_edge(nodes[arrow.tail], nodes[arrow.head]).attr["pos"]:
            tip, *arrow.curve = map(_point, route.removeprefix("e,").split())
            arrow.tips = [tip]


def _load(source: str) -> Any:
    try:
        from pygraphviz import AGraph
    except ImportError as error:
        raise DagovbError(
            f"Can't draw, because pygraphviz did not load: {error}. On a bare Linux system it "
            "needs glib, X11 and a font; on Debian or Ubuntu, `apt-get install graphviz` has all."
        ) from error
    # Not AGraph(string=...), which takes any charset="..." in the text, even in a label, as its own.
    return AGraph(directed=True).from_string(source)


def _point(text: str) -> complex:
    return complex(*map(float, text.split(",")))
