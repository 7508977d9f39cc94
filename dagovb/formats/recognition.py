"""Finding the graphs in whatever was pasted: any notation, alone or in a longer text."""

import re
from collections.abc import Iterable
from functools import partial

from dagovb.errors import DagovbError
from dagovb.formats.choice import Found, Which, chosen, the_only
from dagovb.formats.documents import Block, Notebook, fenced_blocks, is_notebook, plain_lines
from dagovb.formats.draft import Draft
from dagovb.formats.graphs_in_code import graphs_in_code
from dagovb.formats.lavaan import parse_lavaan
from dagovb.formats.native import parse_graph
from dagovb.formats.notations import read_in_place, reader_of
from dagovb.formats.scripts import Script

_SAMPLE = 4_000
_REFUSALS = {
    r"""\s*+(\{\s*+"[^"]*+"\s*+:|\[\s*+[\[({"'])""": "JSON, or a Python list",
    r"\s*+<[?!a-zA-Z]": "XML or HTML",
    r"(?s).*?^(import \w|from \S+ import |library\(|[\w.]+ *(<-|=) *[\w.:]+\()": "R or Python code",
}
_TABLE = r"(?![\s\S]*(->|<-|[→←↔[]))\s*+([^,;\t\n]*+[,;\t].*\n.*[,;\t]|.+\n[-\d. ]+\d\s*\n)"


def parse_pasted(text: str, graph: Which = None, *, dot: bool = False) -> Draft:
    """Text in the native format or DOT is read as that. Only other text is looked at further."""
    if is_notebook(text):
        return parse_notebook(text, graph)
    try:
        draft = parse_graph(text, dot=dot)
    except DagovbError:
        text = plain_lines(text)
        if (reader := reader_of(text)) is parse_graph:
            raise
        if reader:
            return the_only(reader(text), graph)
        if not (blocks := list(fenced_blocks(text))) and not _has_arrows(text):
            blocks = [Block(1, "code", text)]  # with arrows, it is our syntax with a mistake in it
        if found := _graphs_in(blocks):
            return chosen(found, graph).read()
        if refusal := _refusal(text[:_SAMPLE]):
            raise DagovbError(refusal) from None
        raise
    return the_only(draft, graph)


def parse_script(text: str, graph: Which = None) -> Draft:
    """A graph in a file of R, Python or Markdown."""
    text = plain_lines(text)
    found = _graphs_in(list(fenced_blocks(text)) or [Block(1, "code", text)])
    if not found and (reader := reader_of(text)):
        return the_only(reader(text), graph)
    return chosen(found, graph).read()


def parse_notebook(text: str, graph: Which = None) -> Draft:
    notebook = Notebook(text)
    with notebook.naming_cells():
        return chosen(_graphs_in(notebook.blocks), graph).read()


def _refusal(sample: str) -> str | None:
    for pattern, name in _REFUSALS.items():
        if re.match(pattern, sample, re.MULTILINE):
            return (
                f"This looks like {name}, with no graph in a notation that can be read. Write each "
                "edge as cause -> effect, or pass a networkx graph to dagovb.from_networkx."
            )
    return re.match(_TABLE, sample) and (
        "This looks like a table. If it lists edges, one to a row, save it as a .csv file. If it "
        "is an adjacency matrix, list its edges so. If it holds data, use read_data or --data."
    )


def _graphs_in(blocks: Iterable[Block]) -> list[Found]:
    """A block is a graph, or a part of one script in which it keeps its line numbers."""
    found, code, next_line = [], [], 1
    for line, language, text in blocks:
        is_plain = language in ("", "text", "dag", "dagitty")
        if language != "code" and (reader := reader_of(text)):
            is_sure = reader is not parse_lavaan or is_plain
            found.append(Found(line, partial(read_in_place, reader, text, line), is_sure))
        elif is_plain and _has_arrows(text):
            found.append(Found(line, partial(read_in_place, parse_graph, text, line), False))
        elif language in ("", "code", "r", "python", "py"):
            code.append("\n" * (line - next_line) + text)
            next_line = line + text.count("\n")
    found += graphs_in_code(Script("".join(code)))
    return sorted(found, key=lambda graph: graph.line)


def _has_arrows(text: str) -> bool:
    """Whether an arrow stands outside quotes and comments, as none does in most code."""
    return any(piece.is_mark("->", "→", "←", "↔") for piece in Script(text).whole.inside)
