"""The requests that the page can make, whether it is in a browser or in a notebook."""

from __future__ import annotations

import logging
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dagovb import limits
from dagovb.editor.answers import Answers, Reply
from dagovb.editor.edits import EDITS, Cycle
from dagovb.editor.picture import Places, laid_out, picture, placed, with_places
from dagovb.editor.rewriting import graph_in, rewritten
from dagovb.editor.saving import GraphFile
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import Effect

if TYPE_CHECKING:
    import pandas as pd

PAGE = Path(__file__).with_name("page")
_TOPICS = "verdict", "reasons", "range", "advice", "simulation", "evidence"


@dataclass(frozen=True)
class Session:
    """Requests may run at the same time, each in its own thread."""

    file: GraphFile
    data: pd.DataFrame | None = None

    def reply(self, request: Mapping[str, Any]) -> Reply:
        """`ask` names a method, and the rest are its arguments. A failure gives an `error`."""
        methods: list[Callable[..., Reply]] = [
            self.open, self.view, self.edit, self.answer, self.export, self.save,
        ]  # fmt: skip
        try:
            arguments = dict(request)
            return {m.__name__: m for m in methods}[arguments.pop("ask")](**arguments)
        except Cycle as error:
            return {"error": str(error), "cycle": error.nodes}
        except DagovbError as error:
            return {"error": str(error)}
        except Exception as error:  # the page is waiting, and must hear something
            logging.getLogger(__name__).exception("A request from the editor failed.")
            return {"error": f"This is a bug in dagovb: {error!r}"}

    def open(self) -> Reply:
        texts = (path.read_text("utf-8") for path in sorted(PAGE.with_name("starters").iterdir()))
        examples = [{"title": text.partition("\n")[0].lstrip("# "), "text": text} for text in texts]
        return self.file.open() | {"examples": examples, "hasData": self.data is not None}

    def view(self, text: str, effect: Effect = "total", places: Places | None = None) -> Reply:
        """The picture. Nodes stay at the `places` where the page shows them."""
        dag, remarks = graph_in(text)
        limits.refuse_above(limits.DIAGRAM_NODES, len(dag.nodes), "nodes to draw")
        limits.refuse_above(limits.DIAGRAM_EDGES, len(dag.edges + dag.bidirected), "edges to draw")
        question, missing = _question(dag, effect)
        return picture(dag, question, placed(dag, places or {})) | {
            "text": text,
            "remarks": remarks,
            "missing": missing,
            "meaning": _meaning(dag),
            "sized": bool(dag.sizes or dag.noisy),
        }

    def edit(
        self,
        text: str,
        edits: Sequence[Sequence[Any]],
        effect: Effect = "total",
        places: Places | None = None,
    ) -> Reply:
        """Each edit is a name and its arguments. "place" and "tidy" write every node's `pos`."""
        old = dag = graph_in(text)[0]
        places, renamed = dict(places or {}), {}
        for name, *arguments in edits:
            if name == "tidy":
                places = dict(laid_out(dag, use_pos=False))
                dag = with_places(dag, places, straighten=True)
            elif name == "place":
                places = dict(placed(dag, places | arguments[0]))
                dag = with_places(dag, places)
            else:
                dag = EDITS[name](dag, *arguments)
            if name == "rename":
                renamed[arguments[0]] = arguments[1]
                places = {renamed.get(node, node): place for node, place in places.items()}
        return self.view(rewritten(text, old, dag, renamed), effect, places)

    def answer(self, text: str, topic: str, effect: Effect = "total") -> Reply:
        if topic not in _TOPICS:
            raise DagovbError(f"There is no answer named {topic!r}.")
        reply: Reply = getattr(Answers(graph_in(text)[0], effect, self.data), topic)()
        return reply

    def export(self, text: str, format: str, effect: Effect = "total") -> Reply:
        content = Answers(graph_in(text)[0], effect, self.data).export(format)
        return {"content": b64encode(content).decode()}

    def save(self, text: str, name: str, stamp: str | None, places: Places | None = None) -> Reply:
        dag = graph_in(text)[0]
        if not all(dag.attributes_of(node).get("pos") for node in dag.nodes):
            text = rewritten(text, dag, with_places(dag, placed(dag, places or {})), {})
        return self.file.save(text, name, stamp)


def _meaning(dag: DAG) -> str:
    """All that an answer can depend on. A move, or a new comment, leaves it as it is."""
    nodes = [(v, sorted((dag.attributes_of(v) | {"pos": ""}).items())) for v in sorted(dag.nodes)]
    edges = [sorted(edge[:3] for edge in kind) for kind in (dag.edges, dag.bidirected)]
    return repr([nodes, edges, *map(sorted, dag.marks.values())])


def _question(dag: DAG, effect: Effect) -> tuple[Question | None, str]:
    """The question, or what the graph lacks to ask one."""
    ends = {"treatment": dag.treatment, "outcome": dag.outcome}
    if lacking := [f"one {role}" for role, node in ends.items() if node is None]:
        return None, f"To see the bias, mark {' and '.join(lacking)}."
    try:
        question = Question.of(dag, effect)
        question.controls(None)
    except DagovbError as error:
        return None, str(error)
    return question, ""
