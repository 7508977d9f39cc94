"""A scene in the DOT language. Nodes get generated ids, so a name appears only in a label."""

import graphviz

from dagovb.diagram.looks import ARROWHEAD, FONT
from dagovb.diagram.scene import Arrow, Box, Scene

POINTS_PER_INCH = 72


def finished(scene: Scene, **settings: str) -> str:
    """Everything has its place, and `nop2` is the layout engine that keeps it there.

    An edge's label is a node, which is drawn over every edge, so no line can turn a − into a +.
    """
    graph = _graph(layout="nop2", outputorder="edgesfirst", pad="0.15", **settings)
    ids = {box: f"n{index}" for index, box in enumerate(scene.boxes + scene.labels)}
    for box, name in ids.items():
        graph.node(name, **_text(box), **_shape(box), **_paint(box), pos=_point(box.centre))
    for arrow in scene.arrows:
        graph.edge(ids[arrow.tail], ids[arrow.head], **_line(arrow), pos=_route(arrow))
    return str(graph.source)


def to_measure(boxes: list[Box]) -> str:
    """A graph whose nodes are each just as large as a box's text."""
    graph = _graph(layout="nop2")
    for index, box in enumerate(boxes):
        graph.node(f"n{index}", **_text(box), margin="0", width="0", height="0", pos="0,0")
    return str(graph.source)


def outlines(boxes: list[Box], weights: dict[Arrow, int], **settings: str) -> str:
    """A graph without words, for Graphviz to arrange. It keeps heavier edges straighter."""
    graph = _graph(**settings)
    ids = {box: f"n{index}" for index, box in enumerate(boxes)}
    for box, name in ids.items():
        graph.node(name, "", **_shape(box), **_paint(box), pos=_point(box.centre))
    for index, (arrow, weight) in enumerate(weights.items()):
        graph.edge(
            ids[arrow.tail], ids[arrow.head], **_line(arrow), weight=str(weight), id=str(index)
        )
    return str(graph.source)


def _graph(**attributes: str) -> graphviz.Digraph:
    return graphviz.Digraph(
        graph_attr=attributes,
        node_attr={"shape": "box", "fontname": FONT},
        edge_attr={"arrowsize": f"{ARROWHEAD / 10:g}", "fontname": FONT},
    )


def _text(box: Box) -> dict[str, str]:
    # Graphviz reads backslashes and entities such as &lt; even in a plain label.
    lines = [graphviz.escape(line).replace("&", "&amp;") for line in box.lines]
    attributes = {"label": graphviz.nohtml(r"\n".join(lines)), "fontsize": f"{box.font_size:.3g}"}
    return attributes | ({"fontname": f"{FONT}-Bold"} if box.look.bold else {})


def _shape(box: Box) -> dict[str, str]:
    width, height = box.size.real / POINTS_PER_INCH, box.size.imag / POINTS_PER_INCH
    return {"fixedsize": "true", "width": f"{width:.3f}", "height": f"{height:.3f}"}


def _paint(box: Box) -> dict[str, str]:
    look = box.look
    if not look.outline or not look.fill:
        return {"shape": "plaintext", "fontcolor": look.ink}
    styles = {"filled": True, "rounded": not look.square, "dashed": look.dashed}
    return {
        "style": ",".join(name for name, wanted in styles.items() if wanted),
        "fillcolor": look.fill,
        "color": look.outline,
        "fontcolor": look.ink,
        "penwidth": f"{look.width:g}",
    } | ({"peripheries": "2"} if look.double else {})


def _line(arrow: Arrow) -> dict[str, str]:
    return (
        {"color": arrow.stroke.colour, "penwidth": f"{arrow.stroke.width:g}"}
        | ({"style": "dashed"} if arrow.stroke.dashed else {})
        | ({"dir": "both"} if arrow.two_way else {})
    )


def _route(arrow: Arrow) -> str:
    tips = [f"{end},{_point(tip)}" for end, tip in zip("es", arrow.tips, strict=False)]
    return " ".join([*tips[::-1], *map(_point, arrow.curve)])


def _point(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
