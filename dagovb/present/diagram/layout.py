"""Sizes and places for everything in a sketch."""

from dagovb.present.diagram import engine, style
from dagovb.present.diagram.dot import POINTS_PER_INCH
from dagovb.present.diagram.labels import place_labels
from dagovb.present.diagram.positions import place_as_stated
from dagovb.present.diagram.routes import route
from dagovb.present.diagram.scene import Scene

_WEIGHTS = {style.CAUSAL: 8, style.BOTH: 8, style.BIASING: 2}


def lay_out(scene: Scene) -> None:
    engine.measure(scene.boxes + scene.labels)
    for box in scene.boxes:
        box.size = complex(max(box.size.real + 20, 40), max(box.size.imag + 14, 32))
    for label in scene.labels:
        label.size = complex(max(label.size.real + 6, 18), label.size.imag + 4)
    shortest_edge = 46 + min(max((label.size.real for label in scene.labels), default=0), 120)

    stated = sum(box.pos is not None for box in scene.boxes)
    if stated >= max(2, len(scene.boxes) / 2):
        place_as_stated(scene, shortest_edge)
    else:
        _place_in_columns(scene, shortest_edge)
    route(scene)
    place_labels(scene)


def _place_in_columns(scene: Scene, shortest_edge: float) -> None:
    weights = {a: _WEIGHTS.get(a.stroke, 1) for a in scene.arrows if not a.two_way}
    crowding = len(weights) / max(len(scene.boxes), 1)
    engine.arrange(
        scene.boxes,
        weights,
        ranksep=f"{shortest_edge * min(max(1, crowding / 1.5), 2) / POINTS_PER_INCH:.2f}",
        nodesep="0.4",
        # These cap the effort, which otherwise grows much faster than the graph.
        nslimit="4",
        mclimit="4" if len(weights) < 100 else "0.3",
    )
    for arrow in scene.arrows:
        arrow.pos = None
