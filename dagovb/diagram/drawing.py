"""`draw`, and the diagram that it returns."""

import html
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dagovb import limits
from dagovb.bias.predict import bias_of
from dagovb.diagram import dot, engine, looks, tikz
from dagovb.diagram.curves import route
from dagovb.diagram.footer import FOOTER, add_footer
from dagovb.diagram.placement import place_boxes, size_boxes
from dagovb.diagram.scene import Scene
from dagovb.diagram.sketch import Legend, sketch
from dagovb.errors import DagovbError
from dagovb.files import FilePath, replacing
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.node import Names
from dagovb.reasoning.highlight import Highlight
from dagovb.reasoning.joint import question_of_sets
from dagovb.reasoning.question import Question
from dagovb.render.blocks import Block
from dagovb.result import Result
from dagovb.wording import captions

FORMATS = "svg", "png", "pdf", "dot", "gv"
_PNG_DPI = 200
_PNG_LONGEST_SIDE = 5000
_LONGEST_TOOLTIP = 500


@dataclass(frozen=True, repr=False, eq=False)
class Diagram(Result):
    """A picture of a DAG. It has no `highlight` unless the DAG has a treatment and an outcome."""

    dag: DAG
    controls: tuple[str, ...]
    caption: tuple[str, ...]
    highlight: Highlight | None
    scene: Scene

    facts = ("controls", "caption", "highlight", "source")

    @cached_property
    def source(self) -> str:
        """The picture in the DOT language, with every position fixed."""
        return dot.finished(self.scene)

    @property
    def description(self) -> str:
        """The words that stand in for the picture."""
        return captions.description(len(self.dag.nodes), self.caption)

    def svg(self) -> str:
        """The picture as SVG. It has no ids, so that any number of pictures can share a page."""
        names = {f"n{index}": box.name for index, box in enumerate(self.scene.boxes)}

        def tooltip(title: re.Match[str]) -> str:
            name = names.get(title[1], "")[:_LONGEST_TOOLTIP]
            return f"<title>{html.escape(name)}</title>\n" if name and name.isprintable() else ""

        svg = engine.run(self.source, "svg").decode()
        svg = re.sub(r"<!--.*?-->\n?", "", svg[svg.index("<svg") :], flags=re.DOTALL)
        return re.sub(r"<title>(.*?)</title>\n?", tooltip, re.sub(r'<g id="[^"]*"', "<g", svg))

    def render(self, format: str) -> bytes:
        """The contents of a file in this format: svg, png, pdf, or dot (also called gv)."""
        match str(format).lower().removeprefix("."):
            case "dot" | "gv":
                return self.source.encode()
            case "svg":
                return self.svg().encode()
            case "pdf":
                return engine.run(self.source, "pdf")
            case "png":
                low, high = self.scene.bounds()
                inches = max((high - low).real, (high - low).imag, 1) / dot.POINTS_PER_INCH
                dpi = min(_PNG_DPI, _PNG_LONGEST_SIDE / inches)
                return engine.run(dot.finished(self.scene, dpi=f"{dpi:g}"), "png")
        raise DagovbError(f"Can't draw in the format {format!r}. Use svg, png, pdf or dot.")

    def save(self, path: FilePath) -> None:
        """Write the picture in the format that the file's extension names."""
        format = Path(path).suffix.lower()[1:]
        if format not in FORMATS:
            raise DagovbError(f"Can't draw to {path}. End the name in .svg, .png, .pdf or .dot.")
        contents = self.render(format)
        with replacing(path) as file:
            file.write(contents)

    def to_html(self) -> str:
        """The picture as an HTML fragment, which shrinks to fit a narrow screen."""
        opening = f'<svg role="img" aria-label="{html.escape(self.description)}" '
        svg = self.svg().replace("<svg ", opening + 'style="max-width:100%;height:auto" ', 1)
        return f'<div class="dagovb-diagram tex2jax_ignore mathjax_ignore">\n{svg}</div>'

    def to_tikz(self) -> str:
        """The picture as LaTeX, for a document that loads the tikz package."""
        return tikz.picture(self.scene)

    def to_latex(self) -> str:
        return self.to_tikz()

    def explain(self) -> list[Block]:
        return captions.in_a_terminal(self.description)


def draw(
    dag: DAG,
    controls: Names | None = None,
    *,
    effect: str = "total",
    held: Names | None = None,
    through: Names | None = None,
    legend: bool = True,
    caption: bool | str = True,
    use_pos: bool = True,
    highlight: bool = True,
    page: str = "slide",
) -> Diagram:
    """Draw the DAG, with the paths that these controls leave open and the verdict as a caption.

    Pass a string as `caption` to write your own. `use_pos=False` ignores the nodes' `pos`. The
    layout suits a `page` that is a "slide" or "portrait". With `highlight=False`, as for a DAG that
    lacks a treatment or an outcome, the picture shows no paths, no roles and no verdict.

    >>> dag = dv.DAG([("u", "x", "+"), ("u", "y", "+"), ("x", "y")], treatment="x", outcome="y")
    >>> sorted(dv.draw(dag).highlight.biasing)
    [('u', 'x'), ('u', 'y')]
    >>> dv.draw(dag, ["u"]).save("dag.svg")
    """
    dag = as_dag(dag)
    cure = "Draw a part of the graph, or write it as DOT with dagovb.write."
    limits.refuse_above(limits.DIAGRAM_NODES, len(dag.nodes), "nodes to draw", cure)
    limits.refuse_above(limits.DIAGRAM_EDGES, _edge_count(dag), "edges to draw", cure)
    if page not in list(looks.PAGES):
        raise DagovbError(f'page={page!r} is unknown. Use "slide" or "portrait".')
    found = None
    words: tuple[str, ...] = (caption,) if caption and isinstance(caption, str) else ()
    if dag.treatments and {*dag.treatments, dag.outcome} <= set(dag.observed) - dag.selected:
        is_indirect = effect == "indirect" or through is not None
        question = (
            Question.of_any(dag, effect, held, through)
            if is_indirect
            else question_of_sets(dag, effect, held)
        )
        dag, controls = question.dag, question.controls(controls)
        found = Highlight.of(question, controls) if highlight else None
        if found and caption and not words:
            words = captions.verdict(*(bias_of(part, controls) for part in question.parts))
    else:
        controls = dag.known(dag.adjusted if controls is None else controls, "control")
    scene, key = sketch(dag, controls, found, use_pos)
    size_boxes(scene)
    place_boxes(scene, looks.PAGES[page] - FOOTER)
    route(scene)
    add_footer(scene, words, key if legend else Legend(), looks.PAGES[page])
    return Diagram(dag, controls, words, found, scene)


def notebook_view(dag: DAG) -> str | None:
    """The HTML that a DAG shows in a notebook. With None, the notebook shows its `repr`."""
    if max(len(dag.nodes), _edge_count(dag)) > limits.NOTEBOOK_DIAGRAM_SIZE:
        return None
    try:
        return draw(dag, caption=False).to_html()
    except DagovbError:  # merely looking at a DAG is no error; `draw` says what is wrong
        return None


def _edge_count(dag: DAG) -> int:
    return len(dag.edges) + len(dag.bidirected)
