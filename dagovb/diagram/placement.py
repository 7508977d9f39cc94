"""Sizes and places for the boxes of a sketch, such that its lettering is large on the page."""

import math
from typing import NamedTuple

from dagovb.diagram import dot, looks
from dagovb.diagram.curves import route
from dagovb.diagram.graphviz_layout import arrange, measure
from dagovb.diagram.scene import Scene
from dagovb.diagram.stated_positions import place_as_stated
from dagovb.diagram.untangling import untangle

_FEW = 6  # boxes
_MOST_UNTANGLED = 300  # boxes and arrows together; more would take too long
_MOST_BOXES_TURNED = 60  # a second layout of more would be slow
_FAR = 50  # points
_STRAIGHTNESS = {looks.CAUSAL: 8, looks.BOTH: 8, looks.BIASING: 2}


def size_boxes(scene: Scene) -> None:
    measure(scene.boxes + scene.labels)
    margin = 12 + 8j if len(scene.boxes) > looks.CROWDED else 20 + 14j
    for box in scene.boxes:
        box.size = complex(max(box.size.real, 20), max(box.size.imag, 18)) + margin
    for label in scene.labels:
        label.size = complex(max(label.size.real + 9, 18), label.size.imag + 4)


def place_boxes(scene: Scene, page: complex, *, keeps_curves: bool = True) -> None:
    """Where their `pos` puts them, if most have one.

    An arrow may get its curve on the way. Unless the caller `keeps_curves`, the places must suit
    straight arrows.
    """
    count = len(scene.boxes)
    if sum(box.pos is not None for box in scene.boxes) >= max(2, count / 2):
        _place_by_pos(scene, page)
    elif count:
        _place_automatically(scene, page, keeps_curves)


def _place_automatically(scene: Scene, page: complex, keeps_curves: bool) -> None:
    """A graph stays in Graphviz's ranks if it fits the page, and is small or comes out clear."""
    for arrow in scene.arrows:
        arrow.pos = None  # it was meant for other places of the boxes
    flow, room = _place_in_ranks(scene, page), _room(scene, page)
    low, high = scene.bounds()
    spare = room.largest - (high - low)
    fits = min(spare.real, spare.imag) >= 0
    stays = fits and (len(scene.boxes) <= _FEW or (keeps_curves and route(scene)))
    if not stays and _can_untangle(scene):
        untangle(scene, room.ample, flow)
        for arrow in scene.arrows:
            arrow.curve = []
    if flow == 1:
        _turn_confounding_up(scene)


def _place_by_pos(scene: Scene, page: complex) -> None:
    """If a box is crowded far out of its place, all give way a little instead."""
    room = _room(scene, page).largest
    place_as_stated(scene, page, room)
    homes = {box: box.pos for box in scene.boxes if box.pos is not None}
    is_crowded_out = any(abs(box.centre - home) > _FAR for box, home in homes.items())
    if is_crowded_out and len(scene.boxes) > _FEW and _can_untangle(scene):
        for box, home in homes.items():
            box.centre = home
        untangle(scene, room, None)
        for arrow in scene.arrows:
            arrow.pos = None


def _can_untangle(scene: Scene) -> bool:
    return len(scene.boxes) + len(scene.arrows) <= _MOST_UNTANGLED


class _Room(NamedTuple):
    """Two sizes for a picture, in the shape of its page."""

    ample: complex
    largest: complex


def _room(scene: Scene, page: complex) -> _Room:
    """No larger than keeps the lettering legible, unless the graph could not fit in that."""
    area = sum((box.size.real + 40) * (box.size.imag + 40) for box in scene.boxes)
    area += sum(label.size.real**2 for label in scene.labels) + 1500 * len(scene.arrows)
    tight = math.sqrt(area / (page.real * page.imag))
    largest = max(1.15 * tight, looks.MOST_REDUCTION)
    return _Room(page * min(1.8 * tight, largest), page * largest)


def _place_in_ranks(scene: Scene, page: complex) -> complex:
    """Rightward (1), or downward (-1j) if that makes the lettering clearly larger."""
    # Extra weight into the outcome lifts a confounder clear of the treatment, making a triangle.
    weights = {
        arrow: _STRAIGHTNESS.get(arrow.stroke, 1) + (arrow.head.look == looks.OUTCOME)
        for arrow in scene.arrows
        if not arrow.two_way
    }
    count = len(scene.boxes)
    is_crowded = count > looks.CROWDED
    widest_label = max((label.size.real for label in scene.labels), default=0)
    shortest_edge = (26 if is_crowded else 42) + min(widest_label, 120)
    spread = 0 if is_crowded else looks.NARROWEST / max(count, 4)
    settings = {
        "layout": "dot",
        "ranksep": f"{max(shortest_edge, 0.8 * spread) / dot.POINTS_PER_INCH:.2f}",
        # Each edge that passes a rank takes this much room there too.
        "nodesep": f"{max(0.6 * spread / dot.POINTS_PER_INCH, 0.18):.2f}",
        # These cap the effort, which otherwise grows much faster than the graph.
        "nslimit": "4",
        "mclimit": "4" if len(weights) < 100 else "0.3",
    }

    def size_with(**more: str) -> complex:
        arrange(scene.boxes, weights, **settings, **more)
        low, high = scene.bounds()
        return high - low

    def reduction(size: complex) -> float:
        return max(1, size.real / page.real, size.imag / page.imag)

    direction, size = "LR", size_with(rankdir="LR")
    is_stale = reduction(size) > 1.5 and count <= _MOST_BOXES_TURNED
    if is_stale and 1.15 * reduction(turned := size_with(rankdir="TB")) < reduction(size):
        direction, size, is_stale = "TB", turned, False
    # Room that the page has to spare makes the edges easier to follow.
    shape = max(0 if is_crowded else 0.6, page.imag / page.real)
    is_tangled = is_crowded and len(weights) > 2 * count
    if is_tangled or (weights and size.imag > shape * size.real):
        size_with(rankdir=direction, ratio=f"{shape:.2f}")
    elif is_stale:
        size_with(rankdir=direction)
    return 1 if direction == "LR" else -1j


def _turn_confounding_up(scene: Scene) -> None:
    """Textbooks draw common causes above the effect, and Graphviz has no preference."""
    causes = [arrow for arrow in scene.arrows if arrow.head.look == looks.TREATMENT]
    if sum((arrow.tail.centre - arrow.head.centre).imag for arrow in causes) < 0:
        for box in scene.boxes:
            box.centre = box.centre.conjugate()
        for arrow in scene.arrows:
            arrow.curve = [point.conjugate() for point in arrow.curve]
            arrow.tips = [point.conjugate() for point in arrow.tips]
