"""The geometry of the editor's picture, from the code that lays out every diagram.

It is worked out for the graph without its controls. So a control moves nothing, and the picture
after a click comes from a cache.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from dagovb.diagram import looks
from dagovb.diagram.curves import route
from dagovb.diagram.placement import place_boxes, size_boxes
from dagovb.diagram.scene import Arrow, Scene
from dagovb.diagram.sketch import sketch
from dagovb.diagram.stated_positions import place_apart
from dagovb.editor.places import (
    Places,
    are_in_points,
    as_place,
    as_point,
    stated_places,
    with_places,
)
from dagovb.editor.question import Choice, question_in
from dagovb.graph.dag import DAG
from dagovb.reasoning.highlight import Highlight

_LEAST_ROOM = 480, 320
_SMALLEST_TYPE = 11  # pixels
_MOST_NODES_FITTED = 20  # a larger graph that has been arranged by hand is left as it is
_BOW = 0.12  # as a share of an arrow's length

Ends = tuple[str, str, bool]  # an edge's source and target, and whether it is a link
_Points = tuple[tuple[str, complex], ...]


@dataclass(frozen=True)
class Layout:
    dag: DAG
    effect: Choice

    @classmethod
    def of(cls, dag: DAG, effect: Choice) -> "Layout":
        return cls(dag.replace(adjusted=()), effect)

    def places(self, shown: Places, room: Sequence[float], moved: Collection[str] = ()) -> Places:
        """A place for every node: where it is `shown`, or else where its `pos` or Tidy puts it.

        Where two would overlap, one that has `moved` gives way. `room` is the size of the canvas.
        """
        kept = {node: place for node, place in shown.items() if node in self.dag}
        if 2 * len(kept) < len(self.dag.nodes):
            kept = dict(self._as_stated(room) or self.arranged(room, use_pos=True))
        return {node: as_place(point) for node, point in _apart(self, _points(kept, moved))}

    def arranged(self, room: Sequence[float], *, use_pos: bool) -> Places:
        scene = self.sized_scene(use_pos=use_pos)
        place_boxes(scene, _page(room), keeps_curves=False)
        return {box.name: as_place(box.centre) for box in scene.boxes}

    def apply(self, scene: Scene, places: Places) -> None:
        """Give its geometry to a sketch of this graph, with any controls."""
        model = _routed(self, _points(places))
        boxes = {box.name: box for box in model.boxes}
        arrows = {ends_of(arrow): arrow for arrow in model.arrows}
        pairs = [(box, boxes[box.name]) for box in scene.boxes]
        for arrow in scene.arrows:
            twin = arrows[ends_of(arrow)]
            arrow.curve, arrow.tips = twin.curve, twin.tips
            if arrow.label and twin.label:
                pairs.append((arrow.label, twin.label))
        for box, placed in pairs:
            box.size, box.centre = placed.size, placed.centre

    def added(self, edges: Sequence[Ends], places: Places) -> list[Arrow]:
        """More arrows for the picture. They are bowed, so that none hides one that runs back."""
        boxes = {box.name: replace(box) for box in _routed(self, _points(places)).boxes}
        arrows = [Arrow(boxes[a], boxes[b], looks.BIASING, two_way=link) for a, b, link in edges]
        for arrow in arrows:
            tail, head = arrow.tail.centre, arrow.head.centre
            arrow.pos = (tail + head) / 2 + _BOW * 1j * (head - tail)
        route(Scene(list(boxes.values()), arrows))
        return arrows

    def sized_scene(self, *, use_pos: bool = False) -> Scene:
        question, _ = question_in(self.dag, self.effect)
        highlight = Highlight.of(question, ()) if question else None
        scene, _ = sketch(self.dag, (), highlight, use_pos)
        size_boxes(scene)
        return scene

    def _as_stated(self, room: Sequence[float]) -> Places:
        """Nothing, unless most nodes have a `pos` in points at which their names can be read."""
        stated, count = stated_places(self.dag), len(self.dag.nodes)
        if 2 * len(stated) < count or not are_in_points(stated):
            return {}
        boxes = [box for box in self.sized_scene().boxes if box.name in stated]
        for box in boxes:
            box.centre = as_point(stated[box.name])
        low, high = Scene(boxes, []).bounds()
        spare = _page(room) * looks.FONT_SIZE / _SMALLEST_TYPE - (high - low)
        return stated if min(spare.real, spare.imag) >= 0 or count > _MOST_NODES_FITTED else {}


@lru_cache(8)
def _apart(layout: Layout, points: _Points) -> _Points:
    scene, wanted = _for_any_controls(layout.sized_scene()), dict(points)
    for box in scene.boxes:
        box.pos = wanted.get(box.name)
    boxes = {box.name: box for box in scene.boxes}
    place_apart(scene, [boxes[node] for node in wanted | boxes])
    return tuple((box.name, box.centre) for box in scene.boxes)


@lru_cache(8)
def _routed(layout: Layout, points: _Points) -> Scene:
    places = {node: as_place(point) for node, point in points}
    # The bends of edges are brought into the unit of the places.
    scene = _for_any_controls(replace(layout, dag=with_places(layout.dag, places)).sized_scene())
    for box in scene.boxes:
        box.centre = as_point(places[box.name])
    route(scene)
    return scene


def _for_any_controls(scene: Scene) -> Scene:
    """Each box has room for the ring of a control, and each arrowhead is of a middling length."""
    for box in scene.boxes:
        box.look = replace(box.look, double=True)
    for arrow in scene.arrows:
        arrow.stroke = looks.BIASING
    return scene


def _points(places: Places, last: Collection[str] = ()) -> _Points:
    order = sorted(places, key=lambda node: (node in last, node))
    return tuple((node, as_point(places[node])) for node in order)


def _page(room: Sequence[float]) -> complex:
    return complex(*map(max, room, _LEAST_ROOM))


def ends_of(arrow: Arrow) -> Ends:
    return arrow.tail.name, arrow.head.name, arrow.two_way
