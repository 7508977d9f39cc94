"""Curves for the edges, and labels that sit on them.

Graphviz draws no arc for a `<->`, can't bend an edge toward a point, and sets a label beside its
edge. Between boxes that are already placed it is also slow, even where a straight line will do. So
it routes the edges for which no line or arc is clear.
"""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from dagovb.diagram.graphviz_layout import route_around
from dagovb.diagram.looks import CROWDED
from dagovb.diagram.scene import Arrow, Box, Outlines, Points, Scene, depth

_AMPLE_ROOM, _LEAST_ROOM = 7.0, 3.0  # between a curve and a box that it passes
_ARROW_BENDS = 0.08, 0.16, 0.25, 0.35, 0.5, 0.7  # as shares of the distance between the ends
_LINK_BENDS = 0.4, 0.55, 0.28, 0.18, 0.7, 0.9, 1.2
_SPOTS = np.linspace(0.05, 0.95, 31)  # as shares of the way along the edge
_MOST_BENT_AGAIN = 12  # with more arrows through labels, the picture is too dense to mend


def route(scene: Scene) -> bool:
    """Give each arrow that has none a curve, and put its label where no other arrow runs.

    Gives whether every label found such a place.
    """
    _draw_simple_curves(scene, [arrow for arrow in scene.arrows if not arrow.curve], [])
    if rest := [arrow for arrow in scene.arrows if not arrow.curve]:
        route_around(scene.boxes, rest)
    for _ in range(3):
        intruders = _place_labels(scene)
        if not 0 < len(intruders) <= _MOST_BENT_AGAIN:
            return not intruders
        labels = [arrow.label for arrow in scene.arrows if arrow.label and arrow not in intruders]
        _draw_simple_curves(scene, intruders, labels)
    return not _place_labels(scene)


def _draw_simple_curves(scene: Scene, arrows: list[Arrow], labels: list[Box]) -> None:
    """Give each of these arrows a line or an arc, if there is one that hits no box or label."""
    if not arrows:
        return
    outlines = Outlines(scene.boxes + labels)
    low, high = Scene(scene.boxes, []).bounds()
    # An arc that swings far out would shrink the lettering of a picture that fills its page.
    leeway = (5 if len(scene.boxes) > CROWDED else 60) * (1 + 1j)
    centre, corner = (low + high) / 2, (high - low) / 2 + leeway
    for arrow in arrows:
        ends = [scene.boxes.index(arrow.tail), scene.boxes.index(arrow.head)]
        merits = {}
        for control in _control_points(arrow, centre):
            points = _arc(arrow, control, 8)[0]
            room = np.delete(outlines.distances(points).min(axis=0), ends).min(initial=_AMPLE_ROOM)
            swing = -depth(points - centre, corner).min(initial=0) * (control != arrow.pos)
            if room > _LEAST_ROOM:
                merits[control] = room - swing / 5
            if merits.get(control) == _AMPLE_ROOM:
                break
        if merits:
            _follow(arrow, *_arc(arrow, max(merits, key=merits.__getitem__), 0.5))


def _control_points(arrow: Arrow, centre: complex) -> Iterator[complex]:
    """Each sets one quadratic Bézier curve. The best come first, and bend away from `centre`."""
    chord = arrow.head.centre - arrow.tail.centre
    middle, across = arrow.tail.centre + chord / 2, chord * 1j
    if arrow.pos is not None:
        offset = (arrow.pos - middle) / across
        if abs(offset) < 3 and (abs(offset.real) > 0.2 or not arrow.two_way):
            yield arrow.pos
    if not arrow.two_way:
        yield middle
    outward = -1 if ((middle - centre) / across).real < -1e-6 else 1
    bends = _LINK_BENDS if arrow.two_way else _ARROW_BENDS
    for bend, shift, side in product(bends, (0, -0.3, 0.3), (outward, -outward)):
        yield middle + side * bend * across + shift * chord


def _arc(arrow: Arrow, control: complex, spacing: float) -> tuple[Points, Points]:
    """Points from centre to centre, and the curve's derivative at each."""
    a, b = arrow.tail.centre, arrow.head.centre
    t = np.linspace(0, 1, 3 + int(min(abs(control - a) + abs(b - control), 5000) / spacing))
    derivatives = 2 * ((1 - t) * (control - a) + t * (b - control))
    return (1 - t) ** 2 * a + 2 * t * (1 - t) * control + t**2 * b, derivatives


def _follow(arrow: Arrow, points: Points, derivatives: Points) -> None:
    """Give the arrow the part of the arc that lies between its boxes, less the arrowheads."""
    outside = np.flatnonzero(Outlines([arrow.tail, arrow.head]).distances(points).min(axis=1) > 1)
    tips = points[outside[[-1, 0] if arrow.two_way else [-1]]]
    clear = abs(points[outside, None] - tips).min(axis=1) >= arrow.stroke.head_length
    first, last = (outside[clear] if clear.any() else outside)[[0, -1]]
    arrow.tips, arrow.curve = list(tips), [points[first]]
    # Graphviz sizes the page by the control points, which short pieces keep close to the curve.
    pieces = 1 if abs(derivatives[0] - derivatives[-1]) < 1e-6 else 4
    for a, b in pairwise(np.linspace(first, last, pieces + 1).astype(int)):
        leaving, arriving = derivatives[[a, b]] * (b - a) / (len(points) - 1) / 3
        arrow.curve += [points[a] + leaving, points[b] - arriving, points[b]]


def _place_labels(scene: Scene) -> list[Arrow]:
    """Put each label where the fewest other things are. Gives the arrows that still cross one."""
    if not scene.labels:
        return []
    lines = [np.append(arrow.points(3), arrow.tips) for arrow in scene.arrows]
    points, owners = np.concatenate(lines), np.repeat(range(len(lines)), list(map(len, lines)))
    taken, intruders = list(scene.boxes), set()
    # Short edges have the fewest spots, so they choose first.
    for index, arrow in sorted(enumerate(scene.arrows), key=lambda pair: len(lines[pair[0]])):
        if not (label := arrow.label):
            continue
        along = arrow.points(3)
        travelled = np.cumsum(abs(np.diff(along, prepend=along[0])))
        spots = np.interp(_SPOTS * travelled[-1], travelled, along)
        extent = complex(np.ptp(spots.real), np.ptp(spots.imag)) + label.half + 5 + 5j
        near = (owners != index) & (depth(points - spots.mean(), extent) > 0)
        crossing = depth(points[near] - spots[:, None], label.half)
        on_head = depth(np.array([*arrow.tips, along[-1]]) - spots[:, None], label.half)
        on_box = -Outlines(taken).distances(spots, label.half)
        costs = abs(_SPOTS - 0.5)
        for depths, weight in (crossing, 1), (on_head, 0.5), (on_box, 3):
            deepest = depths.max(axis=1, initial=-np.inf)
            costs = costs + weight * (np.maximum(deepest + 5, 0) / 5 + 5 * (deepest > -1))
        best = np.argmin(costs)
        label.centre = complex(spots[best])
        taken.append(label)
        intruders |= set(owners[near][crossing[best] > -1])
    return [scene.arrows[index] for index in sorted(intruders)]
