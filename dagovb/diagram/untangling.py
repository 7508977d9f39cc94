"""Boxes fitted into a given room, where straight arrows between them can be followed.

Graphviz gives every step of the longest path a rank of its own, whatever the size of the page, so
a deep graph comes out too long to read. Its layout is squeezed into the room, and then each box in
turn tries other spots and takes the one that costs least (after Davidson and Harel 1996).
"""

import numpy as np
from numpy.typing import NDArray

from dagovb.diagram.scene import Outlines, Points, Scene, depth

Costs = NDArray[np.float64]

_SPOTS = 48
_MOVES, _FEWEST_ROUNDS, _MOST_ROUNDS = 320, 8, 24  # a round moves each box once
_GRID = 20  # in points, like the next; on a grid, boxes tend to line up
_BETWEEN_BOXES, _BESIDE_ARROW, _BARE_ARROW, _HEADWAY = 22, 13, 38, 60
_HOMING, _FORBIDDEN = 3, 1e6


def untangle(scene: Scene, room: complex, flow: complex | None) -> None:
    """`flow` is the way that the arrows run: 1 for rightward, and -1j for downward.

    With None the arrangement is the user's: each arrow keeps its way, and each box stays near.
    """
    layout, chance = _Layout(scene, room, flow), np.random.default_rng(0)
    rounds = min(max(_MOVES // len(scene.boxes), _FEWEST_ROUNDS), _MOST_ROUNDS)
    for progress in np.linspace(0, 1, rounds):
        for box, half in enumerate(layout.halves):
            # The steps shorten as the rounds go by, and a worse spot is taken ever less often.
            steps = chance.normal(size=(_SPOTS, 2)) @ [room.real, 1j * room.imag]
            spots = layout.centres[box] + steps * np.linspace(0, 0.4 - 0.25 * progress, _SPOTS)
            spots = _within(np.round(spots / _GRID) * _GRID, room / 2 - half)
            spots[0] = layout.centres[box]
            luck = chance.gumbel(size=_SPOTS) * 0.5 * max(0, 0.7 - progress)
            layout.centres[box] = spots[np.argmin(layout.costs(box, spots) - luck)]
    for placed, centre in zip(scene.boxes, layout.centres, strict=True):
        placed.centre = complex(centre)


class _Layout:
    """A scene as arrays. A cost of 1 is as bad as two arrows that cross."""

    def __init__(self, scene: Scene, room: complex, flow: complex | None) -> None:
        outlines, arrows = Outlines(scene.boxes), scene.arrows
        self.halves = outlines.halves
        self.centres = _spread(outlines.centres, room / 2 - outlines.largest)
        self.spacing = np.sqrt(room.real * room.imag / len(scene.boxes))
        self.tails = np.array([scene.boxes.index(arrow.tail) for arrow in arrows], dtype=int)
        self.heads = np.array([scene.boxes.index(arrow.head) for arrow in arrows], dtype=int)
        self.homes, self.homing = self.centres.copy(), 0 if flow else _HOMING
        ways = np.exp(1j * np.angle(self.homes[self.heads] - self.homes[self.tails]))
        self.flows = np.full(len(arrows), flow) if flow else ways
        self.one_way = np.array([not arrow.two_way for arrow in arrows], dtype=bool)
        self.labels = np.array([arrow.label.half if arrow.label else 0j for arrow in arrows])
        # The arrows of a hub are slack, or they would pull everything close around it.
        degrees = np.bincount(np.append(self.tails, self.heads))
        self.tensions = 1 / np.maximum(degrees[self.tails], degrees[self.heads])
        gaps = np.full((len(scene.boxes),) * 2, _BETWEEN_BOXES * (1 + 1j))
        gaps[self.tails, self.heads] = 2 * self.labels + _BARE_ARROW * (2 - self.one_way) * (1 + 1j)
        gaps[self.heads, self.tails] = gaps[self.tails, self.heads]
        self.least_apart = gaps + self.halves + self.halves[:, None]

    def costs(self, box: int, spots: Points) -> Costs:
        """What it costs to have this box at each spot."""
        is_own = (self.tails == box) | (self.heads == box)
        own, rest = np.flatnonzero(is_own), np.flatnonzero(~is_own)
        neighbours = self.tails[own] + self.heads[own] - box
        others = np.delete(np.arange(len(self.centres)), box)
        # The axes are the spots, the box's own arrows, and whatever those may meet.
        here, there = spots[:, None, None], self.centres[neighbours, None]
        tails, heads = self.centres[self.tails[rest]], self.centres[self.heads[rest]]
        middles, labels = (here + there) / 2, self.labels[own, None]
        apart, centres = here - self.centres[others], self.centres[others]
        outward = np.where(self.tails[own] == box, 1, -1)[:, None]
        headway = ((there - here) * outward / self.flows[own, None]).real[:, self.one_way[own]]
        terms = [
            np.maximum(depth(apart, self.least_apart[box, others]), 0) / 2,
            0.35 / (0.1 + abs(apart / self.spacing) ** 2),  # so that the room is used
            self.homing * abs((here - self.homes[box]) / self.spacing) ** 2,
            self.tensions[own, None] * abs((there - here) / self.spacing) ** 2,
            -0.3 * ((there.real == here.real) | (there.imag == here.imag)),
            2 * np.maximum(1 - headway / _HEADWAY, 0) ** 2 + _FORBIDDEN * (headway < 5),
            _straddles(here, there, tails, heads) & _straddles(tails, heads, here, there),
            _passing(here, there, centres, self.halves[others]) * (neighbours[:, None] != others),
            _passing(tails, heads, here, self.halves[box]),
            _hiding(tails, heads, middles, labels),
            _hiding(here, there, (tails + heads) / 2, self.labels[rest]),
            _hiding(here, there.T, middles, labels) * (own[:, None] != own),
        ]
        return sum((term.sum(axis=(1, 2)) for term in terms), np.zeros(len(spots)))


def _passing(start: Points, end: Points, centres: Points, halves: Points) -> Costs:
    """The cost of a line that runs through a box, or close by it."""
    length = abs(end - start) + 1e-9
    way = (end - start) / length
    offset = (centres - start) * way.conjugate()
    reach = halves.real * abs(way.imag) + halves.imag * abs(way.real) + _BESIDE_ARROW
    nearness = np.minimum(np.maximum(reach - abs(offset.imag), 0), 2 * _BESIDE_ARROW)
    costs: Costs = nearness / 7 * ((offset.real > 0) & (offset.real < length))
    return costs


def _hiding(start: Points, end: Points, middles: Points, labels: Points) -> Costs:
    """The same, for a label. It can slide along its arrow, and a small one soon finds a gap."""
    return _passing(start, end, middles, labels) * labels.real / 70


def _straddles(a: Points, b: Points, c: Points, d: Points) -> NDArray[np.bool_]:
    """Whether c and d lie on opposite sides of the line through a and b."""
    way = (b - a).conjugate()
    return ((c - a) * way).imag * ((d - a) * way).imag < -1e-3


def _spread(points: Points, corner: complex) -> Points:
    """The points, stretched to reach from -corner to corner."""

    def stretched(values: NDArray[np.float64]) -> NDArray[np.float64]:
        middle, reach = (values.min() + values.max()) / 2, max(np.ptp(values) / 2, 1)
        return np.array((values - middle) / reach)

    x, y = stretched(points.real) * corner.real, stretched(points.imag) * corner.imag
    return np.array(x + 1j * y, dtype=complex)


def _within(points: Points, corner: complex) -> Points:
    x, y = corner.real, corner.imag
    return np.array(np.clip(points.real, -x, x) + 1j * np.clip(points.imag, -y, y))
