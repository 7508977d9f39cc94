"""The caption, the legend and the notes, centred under the graph."""

import math
from dataclasses import replace
from itertools import groupby

from dagovb.diagram import looks
from dagovb.diagram.graphviz_layout import measure
from dagovb.diagram.scene import Arrow, Box, Scene
from dagovb.diagram.sketch import Legend, wrapped

FOOTER = 95j  # about what it takes of a page
_SWATCH = 26 + 14j
_SAMPLE_ARROW = 40.0
_SMALL_PRINT = 0.82

_Entry = tuple[looks.Look | looks.Stroke, Box]


def add_footer(scene: Scene, caption: tuple[str, ...], legend: Legend, page: complex) -> None:
    """The first line of the caption is bold."""
    low, high = scene.bounds()
    width = max((high - low).real, looks.NARROWEST)
    # A large picture is shown reduced, so its footer is set larger.
    zoom = min(max(1, 0.7 * width / page.real, 0.7 * (high - low).imag / page.imag), 3)

    def paragraph(text: str, scale: float, *, bold: bool = False) -> Box:
        size = looks.FONT_SIZE * zoom * scale
        lines = wrapped(text, int(max(width, looks.NARROWEST * zoom) / size / 0.56))
        return Box(lines, replace(looks.TEXT, bold=bold), size)

    texts = [paragraph(text, 1, bold=True) for text in caption[:1]]
    texts += [paragraph(text, 0.9) for text in caption[1:]]
    entries = [(sample, paragraph(text, _SMALL_PRINT)) for sample, text in legend.entries]
    notes = [paragraph(note, _SMALL_PRINT) for note in legend.notes]
    measure(texts + notes + [box for _, box in entries])

    cursor = _stack(scene, texts, complex((low + high).real / 2, low.imag - 20 * zoom), zoom)
    if texts:
        cursor -= 8j * zoom
    for row in _rows(entries, width, zoom):
        _add_row(scene, row, cursor - 12j * zoom, zoom)
        cursor -= 25j * zoom
    _stack(scene, notes, cursor, zoom)


def _stack(scene: Scene, paragraphs: list[Box], top: complex, zoom: float) -> complex:
    """Set each below the one before. Gives the point below the last."""
    for box in paragraphs:
        box.size += 2 + 4j * zoom
        box.centre = top - 0.5j * box.size.imag
        top -= 1j * box.size.imag
        scene.boxes.append(box)
    return top


def _rows(entries: list[_Entry], width: float, zoom: float) -> list[list[_Entry]]:
    """One row if all fit in it, or else rows for the nodes and rows for the edges."""
    if sum(_width(entry, zoom) for entry in entries) < width:
        return [entries] if entries else []
    rows, widest = [], max(width, 1.1 * looks.NARROWEST) * 1.05
    for _, alike in groupby(entries, lambda entry: type(entry[0])):
        group = list(alike)
        row_count = math.ceil(sum(_width(entry, zoom) for entry in group) / widest)
        per_row = math.ceil(len(group) / row_count)
        rows += [group[first : first + per_row] for first in range(0, len(group), per_row)]
    return rows


def _sample_width(sample: looks.Look | looks.Stroke, zoom: float) -> float:
    if isinstance(sample, looks.Stroke):
        return _SAMPLE_ARROW * zoom
    return _SWATCH.real * zoom + (2 * looks.RING_GAP if sample.double else 0)


def _width(entry: _Entry, zoom: float) -> float:
    return _sample_width(entry[0], zoom) + entry[1].size.real + 24 * zoom


def _add_row(scene: Scene, entries: list[_Entry], middle: complex, zoom: float) -> None:
    left = middle - sum(_width(entry, zoom) for entry in entries) / 2 + 9 * zoom
    for sample, text in entries:
        right = left + _sample_width(sample, zoom)
        text.size += 2 + 2j
        text.centre = right + 4 * zoom + text.size.real / 2
        if isinstance(sample, looks.Look):
            scene.boxes += [Box((), sample, size=_SWATCH * zoom, centre=(left + right) / 2), text]
        else:
            start = Box((), looks.TEXT, size=1 + 1j, centre=left)
            end = right - sample.head_length
            scene.boxes += [start, text]
            scene.arrows.append(
                Arrow(start, text, sample, curve=[left, left, end, end], tips=[right])
            )
        left += _width((sample, text), zoom) - 2
