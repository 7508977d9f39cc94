"""Boxes where the user's `pos` puts them.

A `pos` has no unit, so the picture is enlarged until the boxes are clear of each other. Boxes so
close that this would shrink the lettering to nothing are moved apart instead. Graphviz can remove
overlaps too, but it takes no account of the shape of the page, and one close pair can leave every
name too small to read.
"""

import math

import numpy as np

from dagovb.diagram.looks import NARROWEST
from dagovb.diagram.scene import Arrow, Box, Outlines, Points, Scene, depth

_GAP, _BARE_ARROW = 18 + 18j, 36 + 36j
_STRETCHES = 0.25, 0.35, 0.5, 0.7, 1, 1.2, 1.5, 2, 2.5, 3, 4, 6, 8  # of x against y
_MOST_AREA_PER_BOX = 18_000


def place_as_stated(scene: Scene, page: complex, room: complex) -> None:
    boxes = [box for box in scene.boxes if box.pos is not None]
    points = np.array([box.pos for box in boxes])
    extent = complex(np.ptp(points.real), np.ptp(points.imag))
    middle = complex(points.real.min(), points.imag.min()) + extent / 2
    x_scale, y_scale = _scales(boxes, _gaps(scene, boxes), page.real / page.imag)
    inner = room - 2 * Outlines(boxes).largest
    if x_scale * extent.real > inner.real > 0 or y_scale * extent.imag > inner.imag > 0:
        # Too long one way, the picture is squeezed, and the other way makes up for it.
        x_scale = min(2 * x_scale, abs(inner.real) / (extent.real or 1))
        y_scale = min(2 * y_scale, abs(inner.imag) / (extent.imag or 1))
    items: list[Box | Arrow] = [*scene.boxes, *scene.arrows]
    for item in items:
        if item.pos is not None:
            offset = item.pos - middle
            item.pos = complex(offset.real * x_scale, offset.imag * y_scale)
    place_apart(scene, scene.boxes, room)


def place_apart(scene: Scene, boxes: list[Box], room: complex | None = None) -> None:
    """Put each box at its `pos`, or else by its neighbours. It gives way to those before it."""
    boxes = sorted(boxes, key=lambda box: box.pos is None)
    for index, (box, gaps) in enumerate(zip(boxes, _gaps(scene, boxes), strict=True)):
        placed = boxes[:index]
        if box.pos is None:
            near = [other for other, gap in zip(placed, gaps, strict=False) if gap != _GAP]
            box.centre = complex(np.mean([other.centre for other in near or placed]))
        else:
            box.centre = box.pos
        _move_clear(box, placed, gaps[:index], room)


def _gaps(scene: Scene, boxes: list[Box]) -> Points:
    """The room that each pair needs between them, beside or above each other."""
    gaps, order = np.full((len(boxes),) * 2, _GAP), {box: index for index, box in enumerate(boxes)}
    for arrow in scene.arrows:
        if arrow.tail in order and arrow.head in order:
            tail, head = order[arrow.tail], order[arrow.head]
            label = arrow.label.size if arrow.label else 0
            gaps[tail, head] = gaps[head, tail] = _BARE_ARROW + label
    return gaps


def _scales(boxes: list[Box], gaps: Points, shape: float) -> tuple[float, float]:
    """The scales of x and y that keep the gaps and give the largest lettering on the page."""
    points, halves = np.array([box.pos for box in boxes]), Outlines(boxes).halves
    apart = points[:, None] - points
    needed = halves[:, None] + halves + gaps
    width, height = np.ptp(points.real), np.ptp(points.imag)
    if max(width, height) < 1e-100:
        return 1, 1
    options = []
    for stretch in (s for s in _STRETCHES if s >= 1 or shape < 1):
        room = np.maximum(stretch * abs(apart.real) / needed.real, abs(apart.imag) / needed.imag)
        enough = 1 / room[room > 1e-200].min()
        long, short = sorted([stretch * width, height], reverse=True)
        most = math.sqrt(_MOST_AREA_PER_BOX * len(boxes) / (long * max(short, long / len(boxes))))
        on_the_page = max(stretch * width / shape, height)
        least = 0.8 * NARROWEST / max(shape, 1) / on_the_page
        scale = max(least, min(enough, most))
        # Of two that do about as well, the one nearer to the page's shape is better.
        misfit = on_the_page / max(min(stretch * width / shape, height), on_the_page / 10)
        cost = max(least, enough) * on_the_page * misfit**0.2 * max(stretch, 1 / stretch) ** 0.1
        options.append((cost, scale * stretch, scale))
    return min(options)[1:]


def _move_clear(box: Box, others: list[Box], gaps: Points, room: complex | None) -> None:
    """Move the box to the nearest spot that keeps most of each gap, trying ever wider rings."""
    outlines = Outlines(others)
    least = outlines.halves + box.half + 0.7 * gaps
    directions = np.exp(2j * np.pi * np.arange(24) / 24)
    radius = 0.0
    while True:
        spots = np.array(box.centre + radius * directions, dtype=complex)
        spare = -depth(spots[:, None] - outlines.centres, least).max(axis=1, initial=-math.inf)
        if room is not None and 0 < radius < abs(room) / 2:
            spare = np.minimum(spare, depth(spots, room / 2 - box.half))
        if spare.max() >= 0:
            box.centre = complex(spots[spare.argmax()])
            return
        radius = radius * 1.1 + 4
