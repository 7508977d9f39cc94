"""What Graphviz is asked for: the size of text, places for boxes, and ways around them."""

import json
from typing import Any

from dagovb.diagram import dot, engine
from dagovb.diagram.scene import Arrow, Box


def measure(boxes: list[Box]) -> None:
    """Make each box the size of its text."""
    for box, node in zip(boxes, _laid_out(dot.to_measure(boxes))["objects"], strict=True):
        box.size = complex(float(node["width"]), float(node["height"])) * dot.POINTS_PER_INCH


def arrange(boxes: list[Box], weights: dict[Arrow, int], **settings: str) -> None:
    """Give the boxes the places, and these arrows the curves, that Graphviz finds for them."""
    graph, arrows = _laid_out(dot.outlines(boxes, weights, **settings)), list(weights)
    for box, node in zip(boxes, graph["objects"], strict=True):
        box.centre = _point(node["pos"])
    for edge in graph["edges"]:
        # An edge's `pos` lists its tips, marked "e," and "s,", and then its control points.
        arrow, points = arrows[int(edge["id"])], edge.get("pos", "").split()
        arrow.tips = [_point(point[2:]) for point in sorted(points) if point[0] in "es"]
        arrow.curve = [_point(point) for point in points[len(arrow.tips) :]]


def route_around(boxes: list[Box], arrows: list[Arrow]) -> None:
    """`nop2` leaves the boxes where they are, and finds each arrow a way around them."""
    weights = dict.fromkeys(arrows, 1)
    arrange(boxes, weights, layout="nop2", splines="true", notranslate="true", esep="+4")


def _laid_out(source: str) -> dict[str, Any]:
    """Graphviz leaves out a list that would be empty."""
    return {"objects": [], "edges": [], **json.loads(engine.run(source, "json0"))}


def _point(text: str) -> complex:
    return complex(*map(float, text.split(",")))
