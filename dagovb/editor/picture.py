"""The picture of a graph. The page paints it and an export draws it, so the two are alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dagovb import limits
from dagovb.diagram import looks
from dagovb.diagram.drawing import Diagram
from dagovb.diagram.footer import add_footer
from dagovb.diagram.scene import Arrow, Box
from dagovb.diagram.sketch import sketch
from dagovb.editor.edits import may_control
from dagovb.editor.layout import Ends, Layout, ends_of
from dagovb.editor.places import Places, as_place
from dagovb.editor.question import Choice, binary_in, menu, question_in, studied
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.weight import Weight
from dagovb.reasoning.highlight import Highlight
from dagovb.render.phrases import listing
from dagovb.result import plain_data
from dagovb.wording import captions

if TYPE_CHECKING:
    import pandas as pd


class Picture:
    """If the graph asks no question, `missing` says what it lacks."""

    def __init__(
        self,
        dag: DAG,
        effect: Choice,
        data: pd.DataFrame | None,
        shown: Places,
        room: tuple[float, float],
    ) -> None:
        question, self.missing = question_in(dag, effect)
        self.dag, self.effect, self.data = dag, effect, data
        self.controls = question.controls(None) if question else tuple(dag.adjusted)
        self.highlight = Highlight.of(question, self.controls) if question else None
        notes = self._follow_data() if dag.selected else []
        self.scene, legend = sketch(dag, self.controls, self.highlight, False)
        self.legend = legend._replace(notes=[*legend.notes, *notes])
        self.layout = Layout.of(dag, effect)
        self.places = self.layout.places(shown, room)
        self.layout.apply(self.scene, self.places)

    def for_page(self) -> dict[str, Any]:
        """`types.js` describes this."""
        boxes = {box.name: box for box in self.scene.boxes}
        weights = {(*edge[:2], False): edge.known for edge in self.dag.edges}
        weights |= {(*edge[:2], True): edge.known for edge in self.dag.bidirected}
        legend = [
            {"text": text, "look" if isinstance(sample, looks.Look) else "stroke": vars(sample)}
            for sample, text in self.legend.entries
        ]
        binary = binary_in(self.dag, self.data)
        has_odds = self.dag.outcome in binary
        # With data, the bounds for a binary outcome take odds ratios and no other sizes.
        takes_odds = self.dag.with_odds_ratios or (has_odds and self.data is not None)
        with_odds = binary if takes_odds else frozenset()
        return {
            "nodes": [self._node(boxes[node]) for node in self.dag.nodes],
            "edges": [
                self._edge(arrow, weights[ends_of(arrow)], with_odds) for arrow in self.scene.arrows
            ],
            "legend": legend + [{"text": note} for note in self.legend.notes],
            "missing": self.missing,
            "choices": menu(self.dag, self.effect, has_odds=has_odds),
        }

    def curves_for(self, edges: Sequence[Ends]) -> list[dict[str, Any]]:
        limits.refuse_above(limits.DIAGRAM_EDGES, len(edges), "edges to draw")
        self.dag.known([node for edge in edges for node in edge[:2]])
        return [_curve(arrow) for arrow in self.layout.added(edges, self.places)]

    def into_diagram(self, words: tuple[str, ...]) -> Diagram:
        """This adds the caption and the legend to the scene, so it is the picture's last use."""
        add_footer(self.scene, words, self.legend, looks.PAGES["slide"])
        return Diagram(self.dag, self.controls, words, self.highlight, self.scene)

    def _follow_data(self) -> list[str]:
        """Data can undo the harm of selection: by weights, or by showing a binary outcome.

        This marks the paths that are then open, and gives notes for the legend.
        """
        if not (self.highlight and (study := studied(self.dag, self.effect, self.data))):
            return []
        try:
            found = Highlight.of(study, study.controls(None))
        except DagovbError:  # the panel says why, and the graph can still be drawn
            return []
        # The boxes were measured without the data, so they have room to name only these.
        self.highlight = replace(found, instruments=self.highlight.instruments)
        weighted = self.dag.selected - study.dag.selected
        return [f"Weights undo the selection on {listing(weighted)}"] if weighted else []

    def _node(self, box: Box) -> dict[str, Any]:
        node, stated = box.name, self.dag.attributes_of(box.name)
        return _box(box) | {
            "name": node,
            "label": stated.get("label", ""),
            "column": stated.get("column", ""),
            "marks": [mark for mark, marked in self.dag.marks.items() if node in marked],
            "mayControl": may_control(self.dag, node),
        }

    def _edge(self, arrow: Arrow, weight: Weight, with_odds: frozenset[str]) -> dict[str, Any]:
        states = [key for key, stroke in looks.EDGES.items() if stroke == arrow.stroke]
        # A first size is standardised, unless the graph has sizes in the variables' own units.
        sizes = [weight] if weight.has_size else self.dag.sizes
        may_be_odds = arrow.head.name in with_odds and not (weight.has_size or arrow.two_way)
        is_odds = weight.odds or may_be_odds
        return _curve(arrow) | {
            "stroke": vars(arrow.stroke),
            "state": captions.LEGEND[states[0]] if states else "",
            "sign": arrow.label and _box(arrow.label),
            "size": str(weight.stated),
            "ends": plain_data(weight.ratios if is_odds else [weight.low, weight.high]),
            "unit": "or=" if is_odds else "std=" * all(size.standardised for size in sizes),
        }


def _curve(arrow: Arrow) -> dict[str, Any]:
    return {
        "source": arrow.tail.name,
        "target": arrow.head.name,
        "link": arrow.two_way,
        "curve": [_rounded(point) for point in arrow.curve],
        "tips": [_rounded(point) for point in arrow.tips],
    }


def _box(box: Box) -> dict[str, Any]:
    return {
        "lines": box.lines,
        "look": vars(box.look),
        "type": box.font_size,
        "place": as_place(box.centre),
        "extent": (box.size.real, box.size.imag),
        "corner": box.corner,
    }


def _rounded(point: complex) -> list[float]:
    return [round(value, 1) for value in as_place(point)]
