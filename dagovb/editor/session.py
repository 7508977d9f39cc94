"""The requests that the page can make, whether it is in a browser or in a notebook."""

from __future__ import annotations

import logging
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dagovb import limits
from dagovb.editor import data_sets, mistakes
from dagovb.editor.answers import Answers, Reply
from dagovb.editor.data_sets import DataSet, Inbox
from dagovb.editor.edits import EDITS, Cycle
from dagovb.editor.layout import Ends, Layout
from dagovb.editor.picture import Picture
from dagovb.editor.places import Places, stated_places, with_places
from dagovb.editor.question import Choice, meaning
from dagovb.editor.rewriting import dropped, graph_in, rewritten
from dagovb.editor.saving import GraphFile, as_saved
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG

if TYPE_CHECKING:
    import pandas as pd

PAGE = Path(__file__).with_name("page")
_TOPICS = "verdict", "reasons", "range", "advice", "wanted", "simulation", "evidence"


@dataclass(frozen=True)
class Screen:
    """What the page shows. Most requests hold all of this.

    Nodes stay at their `places`, and `room` is the size of the canvas. `data_file` names the data
    that were opened, and is empty for those that the editor began with.
    """

    text: str
    effect: Choice = "total"
    places: Places | None = None
    room: tuple[float, float] = 640, 480
    data_file: str = ""

    @property
    def dag(self) -> DAG:
        return graph_in(self.text)[0]

    def placed(self, dag: DAG, places: Places | None, moved: Collection[str] = ()) -> Places:
        return Layout.of(dag, self.effect).places(places or {}, self.room, moved)


@dataclass(frozen=True)
class Session:
    """Requests may run at the same time, each in its own thread."""

    file: GraphFile
    data: pd.DataFrame | None = None
    inbox: Inbox = field(default_factory=Inbox)

    def reply(self, request: Mapping[str, Any]) -> Reply:
        """`ask` names a method, and the rest are its arguments. A failure gives an `error`."""
        methods: list[Callable[..., Reply]] = [
            self.open, self.files, self.send, self.columns, self.view, self.edit, self.answer,
            self.missing, self.export, self.save,
        ]  # fmt: skip
        try:
            arguments = dict(request)
            return {m.__name__: m for m in methods}[arguments.pop("ask")](**arguments)
        except Cycle as error:
            return {"error": str(error), "cycle": error.nodes}
        except DagovbError as error:
            return {"error": mistakes.for_the_page(str(error))}
        except Exception as error:  # the page is waiting, and must hear something
            logging.getLogger(__name__).exception("A request from the editor failed.")
            return {"error": f"This is a bug in dagovb: {error!r}"}

    def open(self, name: str | None = None) -> Reply:
        texts = (path.read_text("utf-8") for path in sorted(PAGE.with_name("starters").iterdir()))
        examples = [{"title": text.partition("\n")[0].lstrip("# "), "text": text} for text in texts]
        return self.file.open(name) | {"examples": examples}

    def files(self) -> Reply:
        return {
            "folder": str(self.file.folder),
            "graphs": self.file.graphs(),
            "data": self.file.names_ending(data_sets.SUFFIXES),
        }

    def send(self, name: str, start: int, part: str, size: int) -> Reply:
        self.inbox.receive(name, start, b64decode(part), size)
        return {"file": data_sets.SENT + name}

    def columns(self, data_file: str) -> Reply:
        frame, remarks, reading = self._data(data_file)
        names = [] if frame is None else [str(column) for column in frame.columns]
        title = data_file.removeprefix(data_sets.SENT) or "the data"
        return {"title": title, "columns": names, "remarks": remarks, "reading": reading}

    def view(self, before: str | None = None, **shown: Any) -> Reply:
        """The picture, and the marks in the text. `before` is the text that the places are for."""
        screen = Screen(**shown)
        try:
            dag, remarks = graph_in(screen.text)
        except DagovbError as error:
            marks = mistakes.spans([str(error)], screen.text)
            return {"error": str(error).partition("\n")[0], "marks": marks}
        # A graph that has no positions is arranged afresh as it is typed.
        stated = stated_places(dag)
        stays = before in (None, screen.text) or (
            stated and stated == stated_places(graph_in(before)[0])
        )
        messages = [*remarks, *mistakes.slips(dag)]
        return self._picture(screen, screen.places if stays else None).for_page() | {
            "text": screen.text,
            "effect": screen.effect,
            "remarks": messages,
            "marks": mistakes.spans(messages, screen.text),
            "meaning": meaning(dag),
            "sized": bool(dag.sizes or dag.noisy),
        }

    def edit(self, edits: Sequence[Sequence[Any]], **shown: Any) -> Reply:
        """Each edit is a name and its arguments. "place" and "tidy" write every node's `pos`.

        `drops` names any parts of the text that the new one lacks, for the user to agree to.
        """
        screen = Screen(**shown)
        dag, places, renamed = screen.dag, dict(screen.places or {}), {}
        for name, *arguments in edits:
            if name == "tidy":
                tidied = Layout.of(dag, screen.effect).arranged(screen.room, use_pos=False)
                places = dict(screen.placed(dag, tidied))
                dag = with_places(dag, places, straighten=True)
            elif name == "place":
                places = dict(screen.placed(dag, places | arguments[0], arguments[0]))
                dag = with_places(dag, places)
            else:
                dag = EDITS[name](dag, *arguments)
            if name == "rename":
                renamed[arguments[0]] = arguments[1]
                places = {renamed.get(node, node): place for node, place in places.items()}
        text = rewritten(screen.text, screen.dag, dag, renamed)
        shown.update(text=text, places=places)
        return self.view(**shown) | {"drops": dropped(screen.text, text)}

    def answer(self, topic: str, **shown: Any) -> Reply:
        if topic not in _TOPICS:
            raise DagovbError(f"There is no answer named {topic!r}.")
        screen = Screen(**shown)
        reply: Reply = getattr(self._answers(screen.dag, screen), topic)()
        return reply

    def missing(self, edges: Sequence[Ends], **shown: Any) -> Reply:
        """Curves for edges that the graph lacks, between the nodes where they stand."""
        screen = Screen(**shown)
        return {"curves": self._picture(screen, screen.places).curves_for(edges)}

    def export(self, format: str, **shown: Any) -> Reply:
        screen = Screen(**shown)
        picture = self._picture(screen, screen.places)
        if format != "html":
            words = () if picture.missing else self._answers(screen.dag, screen).caption()
            diagram = picture.into_diagram(words)
            content = diagram.to_tikz().encode() if format == "tex" else diagram.render(format)
        elif picture.missing:
            raise DagovbError(picture.missing)
        else:
            content = self._answers(with_places(screen.dag, picture.places), screen).report()
        return {"content": b64encode(content).decode()}

    def save(self, name: str, stamp: str | None, may_drop: bool = False, **shown: Any) -> Reply:
        screen = Screen(**shown)
        text, dag = screen.text, screen.dag
        if not all(dag.attributes_of(node).get("pos") for node in dag.nodes):
            text = rewritten(text, dag, with_places(dag, screen.placed(dag, screen.places)), {})
        text = as_saved(text, name)
        if not may_drop and (drops := dropped(screen.text, text)):
            return {"drops": drops}
        return self.file.save(text, name, stamp)

    def _picture(self, screen: Screen, places: Places | None) -> Picture:
        dag, frame = screen.dag, None
        limits.refuse_above(limits.DIAGRAM_NODES, len(dag.nodes), "nodes to draw")
        limits.refuse_above(limits.DIAGRAM_EDGES, len(dag.edges + dag.bidirected), "edges to draw")
        with suppress(DagovbError):  # the graph can be edited even if the data file has gone
            frame = self._data(screen.data_file).frame
        return Picture(dag, screen.effect, frame, places or {}, screen.room)

    def _answers(self, dag: DAG, screen: Screen) -> Answers:
        frame = self._data(screen.data_file).frame
        return Answers(dag, screen.effect, frame)

    def _data(self, name: str) -> DataSet:
        if name.startswith(data_sets.SENT):
            return self.inbox[name]
        return data_sets.data_in(self.file.path_of(name)) if name else DataSet(self.data)
