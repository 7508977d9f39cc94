"""Real graphs, and a measure of what makes a picture misleading. It shares no code with the layout.

A rectangle is (left, top, right, bottom), and a line is an array of points.
"""

from itertools import combinations
from pathlib import Path

import numpy as np

GRAPHS = Path(__file__).with_name("graphs")
REAL_GRAPHS = sorted(GRAPHS.glob("*.dag"))


def faults(nodes, labels, lines):
    """`nodes` maps names to rectangles. The others map each edge's (source, target, is link)."""
    boxes = nodes | labels
    found = [f"{a} overlaps {b}" for a, b in combinations(boxes, 2) if _overlap(boxes[a], boxes[b])]
    for edge, points in lines.items():
        others = boxes.keys() - {edge, *edge[:2]}
        found += [f"{edge} runs through {key}" for key in others if _enters(points, boxes[key])]
    return found


def scene_faults(scene, *, with_labels=True):
    def rectangle(box):
        low, high = box.centre - box.half, box.centre + box.half
        return low.real, low.imag, high.real, high.imag

    arrows = {(a.tail.name, a.head.name, a.two_way): a for a in scene.arrows if a.tail.name}
    along = {edge: np.append(arrow.points(1), arrow.tips) for edge, arrow in arrows.items()}
    return faults(
        {box.name: rectangle(box) for box in scene.boxes if box.name},
        {edge: rectangle(a.label) for edge, a in arrows.items() if a.label and with_labels},
        {edge: np.column_stack([points.real, points.imag]) for edge, points in along.items()},
    )


def _overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _enters(points, box):
    """A line may graze a corner, which is rounded."""
    inner = np.add(box, [2, 2, -2, -2])
    return ((inner[:2] < points) & (points < inner[2:])).all(axis=1).any()
