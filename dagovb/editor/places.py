"""Where the nodes stand, on the page and in the text.

A place is in points, with y downward, and is saved as the node's `pos`.
"""

import math
from collections.abc import Mapping, Sequence

from dagovb.diagram.sketch import point_in
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge

Places = Mapping[str, Sequence[float]]

_LEAST_EXTENT = 60  # positions that span less are in some unit other than points, as dagitty's are


def stated_places(dag: DAG) -> Places:
    points = {node: point_in(dag.attributes_of(node).get("pos", "")) for node in dag.nodes}
    return {node: as_place(point) for node, point in points.items() if point is not None}


def are_in_points(places: Places) -> bool:
    axes = zip(*places.values(), strict=True)
    return math.hypot(*(max(axis) - min(axis) for axis in axes)) >= _LEAST_EXTENT


def with_places(dag: DAG, places: Places, *, straighten: bool = False) -> DAG:
    """The DAG with each node's `pos` set. The bend of an edge follows its ends."""
    stated = stated_places(dag)

    def moved(edge: Edge) -> Edge:
        attributes = dict(edge.attributes)
        bend, ends = point_in(attributes.pop("pos", "")), edge[:2]
        if bend is not None and not straighten and stated.keys() >= {*ends}:
            a, b, c, d = (as_point(where[end]) for where in (stated, places) for end in ends)
            attributes["pos"] = _pos(as_place(c + (d - c) * (bend - a) / ((b - a) or 1)))
        return edge._replace(attributes=attributes)

    same_unit = are_in_points(stated) and not straighten
    return dag.replace(
        nodes={node: dag.attributes_of(node) | {"pos": _pos(places[node])} for node in dag.nodes},
        edges=map(moved, dag.edges),
        bidirected=map(moved, dag.bidirected),
        # dagitty's bounding box is in the old unit, and dagitty finds a new one.
        attributes={k: v for k, v in dag.attributes.items() if same_unit or k != "bb"},
    )


def as_place(point: complex) -> tuple[float, float]:
    """In a diagram, y grows upward."""
    return float(point.real), -float(point.imag)


def as_point(place: Sequence[float]) -> complex:
    return complex(*place).conjugate()


def _pos(place: Sequence[float]) -> str:
    return f"{round(place[0])},{round(place[1])}"
