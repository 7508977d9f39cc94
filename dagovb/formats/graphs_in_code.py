"""The graphs that R or Python code writes out, each with the marks that the code adds to it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn

from dagovb.errors import DagovbError
from dagovb.formats.choice import Found
from dagovb.formats.dagify import parse_dagify
from dagovb.formats.draft import Draft
from dagovb.formats.lavaan import parse_lavaan
from dagovb.formats.marks_in_code import add_marks, states_marks
from dagovb.formats.native import parse_graph
from dagovb.formats.notations import read_in_place, reader_of
from dagovb.formats.scripts import Piece, Script

_TAKE_TEXT = (
    "dagitty", "as.dagitty", "dv.parse", "dagovb.parse",
    "sem", "cfa", "growth", "lavaan", "lavaanify", "simulateData", "semopy.Model",
)  # fmt: skip
_BUILD_TEXT = (
    "paste", "paste0", "sprintf", "gsub", "sub", "glue", ".join", ".format",
    "str_c", "str_glue", "str_replace", "str_replace_all", "str_remove", "str_remove_all",
)  # fmt: skip
_PRINT = ("print", "cat", "message", "writeLines", "display")


@dataclass
class _Graph:
    """`piece` is where it is written. `marks` are the calls that say more about it."""

    piece: Piece
    read: Callable[[], Draft]
    sure: bool = True
    marks: list[Piece] = field(default_factory=list)
    stray_bracket: Piece | None = None


def graphs_in_code(script: Script) -> list[Found]:
    reading = _Reading(script)
    for piece in script.pieces:
        reading.visit(piece)
    return [
        Found(graph.piece.line, partial(reading.draft_of, graph), graph.sure, graph.piece.variable)
        for graph in reading.graphs
    ]


class _Reading:
    """One pass through a script, which follows each graph from variable to variable."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.graphs: list[_Graph] = []
        self.holders: dict[str, _Graph] = {}
        self.texts: set[str] = set()  # the holders of a graph that is still text
        self.loose_marks: list[Piece] = []

    def visit(self, piece: Piece) -> None:
        statement = piece.statement
        if states_marks(piece):
            self.loose_marks.append(piece)
        elif graph := _written_at(piece, self.script):
            self.add(graph)
            self.claim_marks(piece, graph)
        elif piece.is_mark(")") and self.graphs:  # no call was open
            self.graphs[-1].stray_bracket = piece
        elif (
            piece.text == statement.variable
            and piece.assigned()
            and piece.text not in statement.uses
        ):
            self.holders.pop(piece.text, None)
        for variable in filter(self.holders.__contains__, piece.variables_used()):
            self.claim_marks(piece, self.holders[variable])
            if variable in self.texts:
                self.use_text(piece, self.holders[variable])

    def add(self, graph: _Graph) -> None:
        self.graphs.append(graph)
        self.hold(graph, graph.piece)

    def hold(self, graph: _Graph, piece: Piece) -> None:
        """Give the graph to the variable that this piece's statement assigns."""
        if not piece.variable:
            return
        self.holders[piece.variable] = graph
        if piece.kind != "call" and piece.receiver() in ("", "{", *_BUILD_TEXT):
            self.texts.add(piece.variable)
        else:
            self.texts.discard(piece.variable)

    def use_text(self, piece: Piece, graph: _Graph) -> None:
        """Text that code changes is one more graph, though one that can't be read."""
        if any(call.text in _PRINT for call in piece.outwards()):
            return
        if _is_built(piece) or piece.receiver() == "c":  # lavaan joins a vector of formulas
            if self.graphs[-1].piece.statement is not piece.statement:
                self.add(_Graph(piece, partial(_refuse_built, piece)))
            graph.sure = self.graphs[-1].sure = True
        elif piece.receiver() in _TAKE_TEXT:
            graph.sure = True
            self.hold(graph, piece)

    def claim_marks(self, piece: Piece, graph: _Graph) -> None:
        """A call that states marks is about the graph that is among its arguments."""
        if self.loose_marks and self.loose_marks[-1] in piece.outwards():
            graph.marks.append(self.loose_marks.pop())

    def draft_of(self, graph: _Graph) -> Draft:
        if graph.stray_bracket:
            raise DagovbError(
                f"Line {graph.stray_bracket.line}: A ) here closes nothing, so the graph before "
                "it may have ended too soon. Match the brackets."
            )
        draft, marks = graph.read(), graph.marks
        if not any(other.sure for other in self.graphs if other is not graph):
            marks = sorted([*marks, *self.loose_marks], key=lambda call: call.line)
        elif self.loose_marks:
            draft.remarks.append(
                f"What {self.loose_marks[0].text}(…) states is left out, as the code does not show "
                "which graph it is about. If it is this one, put it in the graph."
            )
        add_marks(draft, marks, self.script)
        return draft


def _written_at(piece: Piece, script: Script) -> _Graph | None:
    if piece.kind in ("string", "template"):
        return _in_string(piece)
    if piece.kind == "word":
        return None
    if piece.text == "dagify":
        return _Graph(piece, partial(parse_dagify, piece, script))
    if piece.text == "dag" and any(isinstance(text, str) for text in _arguments(piece, script)):
        return _Graph(piece, partial(_parse_dag_call, piece, script))
    return None


def _in_string(piece: Piece) -> _Graph | None:
    call, text = piece.outer.text if piece.outer else "", piece.joined_text
    if call == "dag":  # which is read as a whole
        return None
    reader = reader_of(text)
    sure = reader not in (None, parse_lavaan) or call in _TAKE_TEXT
    # A lone formula is more often a regression than a model.
    is_model = text.count("~") > 1 or "=~" in text if reader else "->" in text
    is_assigned = call in ("", "{") and piece.neighbour(-1).is_mark("<-", "=")
    if not ((sure and (reader or not piece.place)) or (is_model and is_assigned)):
        return None
    if _is_built(piece):
        return _Graph(piece, partial(_refuse_built, piece), sure)
    return _Graph(piece, partial(read_in_place, reader or parse_graph, text, piece.line), sure)


def _arguments(call: Piece, script: Script) -> Iterator[object]:
    return (script.value(pieces) for _, pieces in call.arguments())


def _parse_dag_call(call: Piece, script: Script) -> Draft:
    """ggdag's dag("x -> y", "z -> x") joins its arguments with semicolons."""
    if call.kind == "open":
        raise DagovbError(f"Line {call.line}: This dag( is never closed. Paste all of it.")
    texts = list(_arguments(call, script))
    if not all(isinstance(text, str) for text in texts):
        _refuse_built(call)
    return read_in_place(parse_graph, "; ".join(map(str, texts)), call.line)


def _is_built(piece: Piece) -> bool:
    """Whether code makes another text from this string, or from this variable's."""
    before, after = piece.neighbour(-1), piece.neighbour(1)
    method = after if after.text.startswith(".") else piece
    return (
        any(part.kind == "template" for part in piece.parts)
        or piece.receiver() in _BUILD_TEXT
        or before.is_mark("+", "+=")
        or after.is_mark("+", "+=", "%")
        or (method.kind == "call" and _changes_words(method))
    )


def _changes_words(method: Piece) -> bool:
    """DoWhy's examples replace the line ends in a graph, which leaves it as it was."""
    is_blank = all(part.is_mark(",") or not part.text.strip() for part in method.inside)
    return method.text.endswith((".format", ".replace")) and not is_blank


def _refuse_built(piece: Piece) -> NoReturn:
    raise DagovbError(
        f"Line {piece.line}: This code puts its graph together from pieces, and code is never run "
        "here. Print the finished text, and paste that."
    )
