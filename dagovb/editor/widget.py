"""The editor in a notebook."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

import anywidget
import traitlets

from dagovb.editor.data_sets import columns_in
from dagovb.editor.rewriting import graph_in
from dagovb.editor.saving import GraphFile
from dagovb.editor.session import PAGE, Session
from dagovb.errors import DagovbError
from dagovb.formats import to_text
from dagovb.graph.dag import DAG

if TYPE_CHECKING:
    import pandas as pd


class Explorer(anywidget.AnyWidget):
    """The editor as a widget. `text` is the last text that was a graph, and may be assigned."""

    _esm = (PAGE / "notebook.js").read_text("utf-8")
    # A hosted notebook can't fetch files from the kernel, so they travel with the widget.
    _files = traitlets.Dict().tag(sync=True)
    # The page's drafts, with the open file and its stamp. The kernel keeps them through a reload.
    _kept = traitlets.Dict().tag(sync=True)
    text = traitlets.Unicode().tag(sync=True)

    def __init__(self, text: str, session: Session) -> None:
        sources = [*PAGE.glob("*.js"), *PAGE.glob("*.css")]
        super().__init__(text=text, _files={file.name: file.read_text("utf-8") for file in sources})
        self._session = session
        self.on_msg(self._received)

    @property
    def dag(self) -> DAG:
        """The graph as it is now, with its controls marked `adjusted`."""
        return graph_in(self.text)[0]

    @property
    def controls(self) -> tuple[str, ...]:
        dag = self.dag
        return tuple(sorted(dag.adjusted - {*dag.treatments, *dag.outcomes}))

    @property
    def columns(self) -> dict[str, str]:
        """The columns that were matched to nodes, as `columns=` takes them."""
        return columns_in(self.dag)

    def __repr__(self) -> str:
        return f"<The editor, which shows itself in a notebook: {self.dag!r}>"

    def _received(self, _: object, message: dict[str, Any], buffers: object) -> None:
        def reply() -> None:
            self.send({"id": message["id"], "reply": self._session.reply(message["request"])})

        self.send({"id": message["id"]})  # which tells the page that the kernel is listening
        # A kernel takes one message at a time, so a slow answer would hold up every edit.
        threading.Thread(target=reply, daemon=True).start()


def explore(dag: DAG | None = None, data: pd.DataFrame | None = None) -> Explorer:
    """The editor as a notebook widget. Its `.dag` and `.controls` follow what you do in it.

    With `data`, it also shows the estimate and tests the DAG.

    >>> editor = dv.explore(dv.parse("x [exposure]  y [outcome]  u [adjusted]  u -> {x y}"))
    >>> editor.dag, editor.controls
    (<DAG: 3 nodes, 2 edges; effect of x on y>, ('u',))
    """
    if data is not None and not hasattr(data, "columns"):
        raise DagovbError("data must be a data frame. For a file, use dagovb.read_data.")
    return Explorer("" if dag is None else to_text(dag), Session(GraphFile(), data))
