"""The boxes and arrows of a picture. A point is a complex number, in points, with y upward."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dagovb.diagram.looks import CORNER, FONT_SIZE, RING_GAP, Look, Stroke

Points = NDArray[np.complex128]


@dataclass(eq=False)
class Box:
    """Lines of text, in an outline or not. `pos` is where the user's file puts it."""

    lines: tuple[str, ...]
    look: Look
    font_size: float = FONT_SIZE
    size: complex = 0j
    centre: complex = 0j
    pos: complex | None = None
    name: str = ""

    @property
    def half(self) -> complex:
        """From the centre to the upper right corner of the outermost line."""
        return self.size / 2 + (RING_GAP * (1 + 1j) if self.look.double else 0)

    @property
    def corner(self) -> float:
        """The radius of the corners."""
        return 0 if self.look.square else min(CORNER, self.size.real / 3, self.size.imag / 3)


@dataclass(eq=False)
class Arrow:
    """An edge. `curve` holds cubic Bézier control points, and stops where an arrowhead starts.

    `tips` are the points of the arrowheads: at the head, and for a `<->` also at the tail.
    """

    tail: Box
    head: Box
    stroke: Stroke
    label: Box | None = None
    two_way: bool = False
    pos: complex | None = None
    curve: list[complex] = field(default_factory=list)
    tips: list[complex] = field(default_factory=list)

    def points(self, spacing: float) -> Points:
        """Points along the curve, about `spacing` apart."""
        pieces = []
        for first in range(0, len(self.curve) - 1, 3):
            a, b, c, d = self.curve[first : first + 4]
            t = np.linspace(0, 1, 3 + int(abs(d - a) / spacing))
            pieces.append((1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d)
        return np.concatenate(pieces)


@dataclass
class Scene:
    boxes: list[Box]
    arrows: list[Arrow]

    @property
    def labels(self) -> list[Box]:
        return [arrow.label for arrow in self.arrows if arrow.label]

    def bounds(self) -> tuple[complex, complex]:
        """The lower left and upper right corners."""
        boxes = self.boxes + self.labels
        corners = [box.centre + side * box.half for box in boxes for side in (-1, 1)]
        points = np.concatenate([corners or [0j], *(a.points(20) for a in self.arrows if a.curve)])
        x, y = points.real, points.imag
        return complex(x.min(), y.min()), complex(x.max(), y.max())


def depth(points: Points, half: complex | Points) -> NDArray[np.float64]:
    """How far each point lies inside a rectangle about the origin: negative outside."""
    return np.minimum(half.real - abs(points.real), half.imag - abs(points.imag))


class Outlines:
    """Several boxes, for measuring against all of them at once."""

    def __init__(self, boxes: list[Box]) -> None:
        self.centres = np.array([box.centre for box in boxes], dtype=complex)
        self.halves = np.array([box.half for box in boxes], dtype=complex)
        self.corners = np.array([box.corner for box in boxes])

    @property
    def largest(self) -> complex:
        """Half the greatest width and half the greatest height."""
        return complex(self.halves.real.max(), self.halves.imag.max())

    def distances(self, points: Points, half: complex = 0j) -> NDArray[np.float64]:
        """From each point, or a box of this `half` size there, to each outline: negative inside."""
        offsets, halves = points[:, None] - self.centres, self.halves + half
        x = abs(offsets.real) - halves.real + self.corners
        y = abs(offsets.imag) - halves.imag + self.corners
        outside = np.sqrt(np.maximum(x, 0) ** 2 + np.maximum(y, 0) ** 2)
        distances: NDArray[np.float64] = outside + np.minimum(np.maximum(x, y), 0) - self.corners
        return distances
