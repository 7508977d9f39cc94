"""Graphs as text.

Each notation has one module, with a reader that fills in a `Draft`, a writer that gives text, or
both. To add a notation, write that module and add it to the tables below. If it may be pasted, say
in `notations` how it begins.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from dagovb import limits
from dagovb.errors import DagovbError, DagovbWarning
from dagovb.files import FilePath, expanded, replacing
from dagovb.formats.attributes import lost_parts
from dagovb.formats.choice import Which, the_only
from dagovb.formats.dagify import lost_in_dagify, print_dagify
from dagovb.formats.draft import Draft
from dagovb.formats.edge_list import parse_edge_list, print_edge_list
from dagovb.formats.lavaan import lost_in_lavaan, print_lavaan
from dagovb.formats.mermaid import lost_in_mermaid, print_mermaid
from dagovb.formats.native import print_graph
from dagovb.formats.recognition import parse_notebook, parse_pasted, parse_script
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.node import Names
from dagovb.render.phrases import listing

_READERS: dict[str, Callable[[str, Which], Draft]] = {
    **dict.fromkeys(
        ["dag", "dagitty", "txt", "gml", "mmd", "lav", "lavaan", "dagify"], parse_pasted
    ),
    **dict.fromkeys(["dot", "gv"], partial(parse_pasted, dot=True)),
    **dict.fromkeys(["csv", "tsv"], lambda text, graph: the_only(parse_edge_list(text), graph)),
    **dict.fromkeys(["r", "py", "md", "rmd", "qmd"], parse_script),
    "ipynb": parse_notebook,
}
# Each writer, and the list of what it must leave out of a DAG.
_WRITERS: dict[str, tuple[Callable[[DAG], str], Callable[[DAG], list[str]] | None]] = {
    **dict.fromkeys(["dag", "dagitty", "txt"], (print_graph, None)),
    **dict.fromkeys(["dot", "gv"], (partial(print_graph, dot=True), None)),
    "csv": (print_edge_list, lost_parts),
    "tsv": (partial(print_edge_list, separator="\t"), lost_parts),
    "mmd": (print_mermaid, lost_in_mermaid),
    **dict.fromkeys(["r", "dagify"], (print_dagify, lost_in_dagify)),
    **dict.fromkeys(["lav", "lavaan"], (print_lavaan, lost_in_lavaan)),
}
_Handler = TypeVar("_Handler")


def parse(
    text: str, *, treatment: Names | None = None, outcome: Names | None = None, graph: Which = None
) -> DAG:
    """Make a DAG from text: the native format, DOT, dagify, lavaan, Mermaid or GML.

    The graph may stand inside R or Python code, which is never run, or in a Markdown code block.
    `treatment` and `outcome`, if given, replace the ones that the text marks. If the text holds
    several graphs, `graph` is the variable that one is assigned to, or its number from 1.

    >>> dv.parse("x [exposure]  y [outcome]  u -> {x y} [+]  x -> y [0.4]")
    <DAG: 3 nodes, 3 edges; effect of x on y>
    """
    if not isinstance(text, str):
        raise DagovbError(f"Expected text, not a {type(text).__name__}. For a file, use read.")
    limits.refuse_above(limits.GRAPH_FILE_BYTES, len(text), "characters in the graph")
    if (
        text.rpartition(".")[2].lower() in _READERS
        and "." in text
        and not set(text) & set("<>{[→←↔~\n")
    ):
        raise DagovbError(f"{text!r} looks like a file name. To open a file, use dagovb.read.")
    draft = parse_pasted(text, graph)
    dag = draft.finish(treatment, outcome)
    _warn(draft.remarks)
    return dag


def read(
    path: FilePath,
    *,
    treatment: Names | None = None,
    outcome: Names | None = None,
    graph: Which = None,
) -> DAG:
    """Read a DAG from a file. The extension, such as .dag, .dot or .csv, tells the format.

    `treatment` and `outcome`, if given, replace the ones that the file marks. If a script or a
    notebook holds several graphs, `graph` is the variable that one is assigned to, or its number
    from 1.

    >>> dv.write(dv.parse("u -> {x y}  x -> y"), "graph.dot")
    >>> dv.read("graph.dot", treatment="x", outcome="y")
    <DAG: 3 nodes, 3 edges; effect of x on y>
    """
    reader = _choose(_READERS, _extension(path), f"read {path}")
    try:
        with expanded(path).open("rb") as file:
            content = file.read(limits.GRAPH_FILE_BYTES + 1)
            size = max(len(content), os.fstat(file.fileno()).st_size)
        limits.refuse_above(limits.GRAPH_FILE_BYTES, size, "bytes for a graph")
        draft = reader(content.decode("utf-8-sig"), graph)
        dag = draft.finish(treatment, outcome)
    except OSError as error:
        raise DagovbError(f"Can't read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise DagovbError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except DagovbError as error:
        raise DagovbError(f"{path}: {error}") from None
    _warn(draft.remarks)
    return dag


def write(dag: DAG, path: FilePath) -> None:
    """Save a DAG to a file. The extension, such as .dag, .dot or .csv, chooses the format.

    A .dag or .dot file keeps everything. For other formats, a warning says what is left out.

    >>> dag = dv.parse("x [exposure]  x -> y [+]  x <-> y")
    >>> dv.write(dag, "graph.dag")
    >>> dv.read("graph.dag") == dag
    True
    """
    extension = _extension(path)
    text, remarks = _written(dag, extension, f"write {path}")
    _warn(remarks)
    # Excel takes a table for UTF-8 only if it starts with a byte-order mark.
    marked = extension in ("csv", "tsv") and not text.isascii()
    with replacing(path) as file:
        file.write(text.encode("utf-8-sig" if marked else "utf-8", "backslashreplace"))


def to_text(dag: DAG, format: str = "dag") -> str:
    """The text that `write` would save in a file with the extension `format`.

    >>> print(to_text(dv.parse("x -> y [+]"), "dot"))
    digraph G {
      x;
      y;
      x -> y [label="+"];
    }
    """
    text, remarks = _written(dag, format.lower().lstrip("."), f"write {format!r}")
    _warn(remarks)
    return text


def _written(dag: DAG, extension: str, task: str) -> tuple[str, list[str]]:
    """The text, and a remark on anything that it leaves out."""
    writer, losses = _choose(_WRITERS, extension, task)
    text = writer(as_dag(dag))
    lost = listing(losses(dag)) if losses else ""
    remark = f"A .{extension} file leaves out {lost}. A .dag or .dot file keeps everything."
    return text, [remark] if lost else []


def _extension(path: FilePath) -> str:
    if not isinstance(path, str | os.PathLike) or set(os.fspath(path)) & set("\0\n"):
        raise DagovbError("Expected a file name. For the text of a graph, use dagovb.parse.")
    return Path(path).suffix[1:].lower()


def _choose(handlers: Mapping[str, _Handler], extension: str, task: str) -> _Handler:
    if extension not in handlers:
        known = listing((f".{known}" for known in handlers), most=20, last="or")
        raise DagovbError(f"Can't {task} as a graph. The extension must be {known}.")
    return handlers[extension]


def _warn(remarks: Iterable[str]) -> None:
    for remark in list(dict.fromkeys(remarks))[:20]:
        warnings.warn(remark, DagovbWarning, stacklevel=3)
