"""The analysis as one self-contained document."""

from __future__ import annotations

from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dagovb.analysis import Analysis, analyze
from dagovb.diagram.drawing import Diagram, draw
from dagovb.errors import DagovbError
from dagovb.files import FilePath
from dagovb.graph.dag import DAG
from dagovb.graph.node import Names
from dagovb.reasoning.target import Effect
from dagovb.render import html, latex, markdown, pages
from dagovb.render.blocks import Block
from dagovb.render.phrases import capital
from dagovb.result import Result, save_document
from dagovb.wording import overview

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Report(Result):
    """The answer, the diagram and the whole `analysis`, as an HTML, Markdown or LaTeX document."""

    analysis: Analysis

    def __post_init__(self) -> None:
        if not isinstance(self.analysis, Analysis):
            raise DagovbError("A report is about one treatment. Name the others in held=.")

    @property
    def title(self) -> str:
        return capital(str(self.analysis.question))

    def save(self, path: FilePath) -> None:
        """Write the format that the extension names: .html, .md or .tex."""
        save_document(self, path)

    def explain(self) -> list[Block]:
        return [*self._opening, *self._body]

    def to_html(self) -> str:
        return pages.html_page(self.title, self._repr_html_())

    def to_markdown(self) -> str:
        parts = [f"# {markdown.escape(self.title)}\n", markdown.render(self._opening)]
        if isinstance(self._diagram, Diagram):
            picture = b64encode(self._diagram.render("svg")).decode()
            parts += ["![The DAG][dag]\n", markdown.render(self._body)]
            return "\n".join([*parts, f"[dag]: data:image/svg+xml;base64,{picture}\n"])
        return "\n".join([*parts, markdown.render(self._body)])

    def to_latex(self) -> str:
        picture = self._diagram.to_tikz() if isinstance(self._diagram, Diagram) else ""
        opening, body = latex.render(self._opening), latex.render(self._body)
        centred = f"\\begin{{center}}\n{picture}\n\\end{{center}}\n"
        return pages.latex_page(self.title, f"{opening}\n{centred}\n{body}")

    def to_dict(self) -> dict[str, Any]:
        return self.analysis.to_dict()

    def _repr_html_(self) -> str:
        picture = self._diagram.to_html() if isinstance(self._diagram, Diagram) else ""
        return "\n".join([html.render(self._opening), picture, html.render(self._body)])

    @cached_property
    def _diagram(self) -> Diagram | str:
        """The picture, or why there is none: a graph too large to draw still gets its report."""
        analysis = self.analysis
        # If the answer recommends other controls than the picture has, the picture must say so.
        shows_others = not (
            analysis.named or analysis.estimate or analysis.controls == analysis.recommended
        )
        dag = analysis.dag
        if analysis.estimate and (dropout := analysis.estimate.study.dropout):
            dag = dag.replace(latent=dag.latent - dropout.selected)
        try:
            return draw(
                dag,
                analysis.controls,
                **analysis.question.target.keywords,
                caption=shows_others,
                page="portrait",
            )
        except DagovbError as error:
            return str(error)

    @property
    def _opening(self) -> list[Block]:
        """The picture follows the answer."""
        return [*self._blocks[:1], *([self._diagram] if isinstance(self._diagram, str) else [])]

    @property
    def _body(self) -> list[Block]:
        return self._blocks[1:]

    @cached_property
    def _blocks(self) -> list[Block]:
        return overview.in_full(self.analysis)


def report(
    dag: DAG,
    controls: Names | None = None,
    *,
    data: pd.DataFrame | None = None,
    effect: Effect = "total",
    held: Names | None = None,
    through: Names | None = None,
    simulation: bool = True,
    seed: int = 0,
    **data_options: Any,
) -> Report:
    """The diagram, verdict, roles, check, signed paths and verification, as one document.

    Given `data` it has the estimate too, and other keywords, such as `columns=`, go to `estimate`.

    >>> dag = dv.parse("u -> {x y} [+]  x -> y [+]", treatment="x", outcome="y")
    >>> dv.report(dag).save("report.html")
    """
    return Report(
        analyze(
            dag,
            controls,
            effect=effect,
            held=held,
            through=through,
            data=data,
            simulation=simulation,
            seed=seed,
            **data_options,
        )
    )
