"""The nodes and edges for the page to draw: their looks, as in any diagram, and their places.

A place is in points, with y downward, and is saved as the node's `pos`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import count
from statistics import fmean
from typing import Any

from dagovb.diagram import looks
from dagovb.diagram.drawing import draw
from dagovb.diagram.sketch import point_in, sketch
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.reasoning.highlight import Highlight
from dagovb.reasoning.question import Question
from dagovb.result import plain_data
from dagovb.wording.captions import LEGEND

Places = Mapping[str, Sequence[float]]

_LEAST_EXTENT = 60  # positions that span less are in some unit other than points, as dagitty's are
_ROW, _COLUMN = 70, 130
_WIDER, _TALLER = 1.15, 1.3  # than a diagram, so that each edge is long enough to click


def picture(dag: DAG, question: Question | None, places: Places) -> dict[str, Any]:
    controls = question.controls(None) if question else tuple(dag.adjusted)
    highlight = Highlight.of(question, controls) if question else None
    scene, key = sketch(dag, controls, highlight, False)
    boxes = {box.name: box for box in scene.boxes}
    weights = {(*edge[:2], False): edge.known for edge in dag.edges}
    weights |= {(*edge[:2], True): edge.known for edge in dag.bidirected}
    nodes = [
        {
            "name": node,
            "lines": boxes[node].lines,
            "look": asdict(boxes[node].look),
            "marks": [mark for mark, marked in dag.marks.items() if node in marked],
            "place": places[node],
        }
        for node in dag.nodes
    ]
    edges = [
        {
            "source": arrow.tail.name,
            "target": arrow.head.name,
            "link": arrow.two_way,
            "stroke": asdict(arrow.stroke),
            "state": next((LEGEND[k] for k, s in looks.EDGES.items() if s == arrow.stroke), ""),
            "label": arrow.label.lines if arrow.label else [],
            "size": str((w := weights[arrow.tail.name, arrow.head.name, arrow.two_way]).stated),
            "ends": plain_data([w.low, w.high]),
            # A first size is standardised, unless the graph has sizes in the variables' own units.
            "standardised": all(size.standardised for size in ([w] if w.has_size else dag.sizes)),
        }
        for arrow in scene.arrows
    ]
    legend = [
        {"text": text, "look" if isinstance(sample, looks.Look) else "stroke": asdict(sample)}
        for sample, text in key.entries
    ]
    return {"nodes": nodes, "edges": edges, "legend": legend}


def placed(dag: DAG, shown: Places) -> Places:
    """A place for every node: where it is `shown`, or else where its `pos` or a diagram puts it."""
    places = {node: shown[node] for node in dag.nodes if node in shown}
    if not places and _in_points(stated := _stated(dag)):
        places = dict(stated)
    if 2 * len(places) < len(dag.nodes):
        return laid_out(dag, use_pos=True)
    for node in [node for node in dag.nodes if node not in places]:
        neighbours = [*dag.structure.parents[node], *dag.structure.children[node]]
        near = [places[other] for other in neighbours if other in places] or [*places.values()]
        x, y = (fmean(axis) for axis in zip(*near, strict=True))
        places[node] = next(
            (x, row)
            for row in count(y - _ROW, -_ROW / 2)
            if all(abs(x - a) > _COLUMN or abs(row - b) >= _ROW for a, b in places.values())
        )
    return places


def laid_out(dag: DAG, *, use_pos: bool) -> Places:
    # With no controls, so that a click never rearranges the picture.
    boxes = draw(dag, [], legend=False, caption=False, use_pos=use_pos).scene.boxes
    return {box.name: (_WIDER * box.centre.real, -_TALLER * box.centre.imag) for box in boxes}


def with_places(dag: DAG, places: Places, *, straighten: bool = False) -> DAG:
    """The DAG with each node's `pos` set. The bends of edges follow into the new unit."""
    stated = _stated(dag)
    same_unit = _in_points(stated) and not straighten

    def moved(edge: Edge) -> Edge:
        attributes = dict(edge.attributes)
        bend, ends = point_in(attributes.pop("pos", "")), edge[:2]
        if bend is not None and not straighten and stated.keys() >= {*ends}:
            # The bend keeps its position relative to the line between the ends.
            a, b, c, d = (complex(*where[end]) for where in (stated, places) for end in ends)
            new = c + (d - c) * (bend.conjugate() - a) / ((b - a) or 1)
            attributes["pos"] = _pos((new.real, new.imag))
        return edge if same_unit else edge._replace(attributes=attributes)

    return dag.replace(
        nodes={node: dag.attributes_of(node) | {"pos": _pos(places[node])} for node in dag.nodes},
        edges=map(moved, dag.edges),
        bidirected=map(moved, dag.bidirected),
        # dagitty's bounding box is in the old unit, and dagitty finds a new one.
        attributes={k: v for k, v in dag.attributes.items() if same_unit or k != "bb"},
    )


def _pos(place: Sequence[float]) -> str:
    return f"{round(place[0])},{round(place[1])}"


def _stated(dag: DAG) -> Places:
    points = {node: point_in(dag.attributes_of(node).get("pos", "")) for node in dag.nodes}
    return {node: (p.real, -p.imag) for node, p in points.items() if p is not None}


def _in_points(places: Places) -> bool:
    axes = zip(*places.values(), strict=True)
    return math.hypot(*(max(axis) - min(axis) for axis in axes)) >= _LEAST_EXTENT
