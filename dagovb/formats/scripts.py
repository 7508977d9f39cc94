"""The words and literal values in R or Python code. Nothing is ever evaluated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from dagovb import limits
from dagovb.errors import DagovbError

# A closing quote is optional, so that an open one is scanned only once.
_TOKEN = r"""(?xs) (?:\s|\\\n|\#[^\n]*+)*+ (?:
      (?P<prefix>[rRfFu]{0,2}) (?P<quote>\"{3}|'{3}|["'`])
      (?P<string>(?:\\.|(?!(?P=quote)).)*+) (?P=quote)?
    | (?P<word>[\d.]++[eE][-+]\d++|[\w.]++) (?P<call>[ ]*+\()?
    | (?P<mark><-|->|\+=|\|>|%[^%\s]{1,3}%|.|\Z))"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\n": ""}
_STRINGS = ("string", "template")
_VECTORS = ("c", "list", "data.frame", "tibble", "[")


@dataclass
class Statement:
    """The variable that it assigns, if any, and those that it uses."""

    variable: str = ""
    uses: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Piece:
    """A word, a string, a mark, or a call or bracket with the pieces inside it.

    A Python f-string has the kind "template". A call that is never closed has the kind "open".
    The piece stands at this `place` inside the call `outer`.
    """

    kind: str
    text: str
    line: int
    inside: list["Piece"] = field(default_factory=list)
    outer: "Piece | None" = field(default=None, repr=False)
    place: int = 0
    statement: Statement = field(default_factory=Statement)

    @property
    def variable(self) -> str:
        """The variable that its statement assigns, or else that the block around it is given to."""
        return next(filter(None, (piece.statement.variable for piece in self.outwards())), "")

    @property
    def parts(self) -> list["Piece"]:
        """A string, and those beside it that Python joins to it."""
        return [self, *self.inside] if self.kind in _STRINGS else []

    @property
    def joined_text(self) -> str:
        return "".join(part.text for part in self.parts)

    def outwards(self) -> Iterator["Piece"]:
        """Itself, and then the calls around it."""
        piece: Piece | None = self
        while piece:
            yield piece
            piece = piece.outer

    def neighbour(self, step: int) -> "Piece":
        """The piece so many places on, or an empty mark if the call ends sooner."""
        pieces, place = self.outer.inside if self.outer else [], self.place + step
        return pieces[place] if 0 <= place < len(pieces) else Piece("mark", "", self.line)

    def receiver(self) -> str:
        """The function that it is given to: through a pipe, as an argument, or in a list."""
        if self.neighbour(1).is_mark("%>%", "|>"):
            has_package = self.neighbour(3).is_mark(":")  # as in dagitty::dagitty()
            return self.neighbour(5 if has_package else 2).text
        names = (call.text for call in self.outwards() if call is not self)
        return next(name for name in names if name not in ("[", "("))

    def variables_used(self) -> list[str]:
        """A variable that is read, the object of a method, or the {fields} of a string."""
        if self.kind == "template" or (self.kind == "string" and self.receiver().endswith("glue")):
            return re.findall(r"\{([\w.]+)", self.joined_text)
        if self.kind == "word":
            return [] if self.assigned() or self.neighbour(-1).is_mark("->") else [self.text]
        return [self.text.rpartition(".")[0]] if self.kind == "call" else []

    def assigned(self) -> list["Piece"]:
        """What <- or = gives it, if anything, with an operator after it that would change that."""
        if not self.neighbour(1).is_mark("<-", "="):
            return []
        value, following = self.neighbour(2), self.neighbour(3)
        is_operator = following.kind == "mark" and not following.is_mark("", ";")
        return [value, following] if is_operator or following.text == "[" else [value]

    def arguments(self) -> Iterator[tuple[str | None, list["Piece"]]]:
        """Each argument's name, if it has one, and its value."""
        for is_comma, run in groupby(self.inside, lambda piece: piece.is_mark(",")):
            pieces = list(run)
            if len(pieces) > 2 and pieces[1].is_mark("="):
                yield pieces[0].text, pieces[2:]
            elif not is_comma:
                yield None, pieces

    def is_mark(self, *marks: str) -> bool:
        return self.kind == "mark" and self.text in marks


class Script:
    """`whole` is a call with no name around the script. `pieces` has all the others, in order."""

    def __init__(self, code: str) -> None:
        self.whole = Piece("call", "", 1)
        self.pieces: list[Piece] = []
        stack, line, counted = [self.whole], 1, 0
        for found in re.finditer(_TOKEN, code):
            start = found.start("prefix" if found["quote"] else "word" if found["word"] else "mark")
            line, counted = line + code.count("\n", counted, start), start
            piece, pieces = _piece(found, line), stack[-1].inside
            if piece.is_mark(")", "]", "}") and len(stack) > 1:
                stack.pop().kind = "call"
            elif pieces and piece.kind in _STRINGS and pieces[-1].kind in _STRINGS:
                pieces[-1].inside.append(piece)  # Python joins strings that stand side by side
            elif not piece.is_mark(""):
                piece.outer, piece.place = stack[-1], len(pieces)
                pieces.append(piece)
                self.pieces.append(piece)
            if piece.kind == "open":
                limits.refuse_above(limits.NESTING, len(stack), "nested brackets")
                stack.append(piece)
        self._variables: dict[str, list[list[Piece]]] = {}
        for piece in self.pieces:
            if piece.outer and piece.outer.text not in ("", "{"):
                piece.statement = piece.outer.statement
            else:
                self._add_to_statement(piece)
            piece.statement.uses.update(piece.variables_used())

    def _add_to_statement(self, piece: Piece) -> None:
        """A statement ends at a semicolon, or where no operator joins two pieces."""
        before = piece.neighbour(-1)
        goes_on = "mark" in (before.kind, piece.kind) or piece.text.startswith((".", "["))
        if goes_on and not before.is_mark(";"):
            piece.statement = before.statement
        if piece.kind != "word":
            return
        if value := piece.assigned():
            self._variables.setdefault(piece.text, []).append(value)
        if value or piece.neighbour(1).is_mark("+=") or before.is_mark("->"):
            piece.statement.variable = piece.text

    def value(self, pieces: list[Piece], *, look_up: bool = True) -> Any:
        """A string, a number as text, or a dict for a vector. None if it would have to be computed.

        A vector's keys are its names, or the places of elements that have none.
        """
        if len(pieces) != 1:
            text = "".join(piece.text for piece in pieces)
            return text if re.fullmatch(r"-[\d.]+(e[-+]?\d+)?", text) else None
        (piece,) = pieces
        if piece.kind == "string":
            return piece.joined_text
        if re.fullmatch(r"[\d.]+(e[-+]?\d+)?", piece.text):
            return piece.text
        if piece.kind == "call" and piece.text in _VECTORS:
            arguments = enumerate(piece.arguments())
            return {key or place: self.value(v, look_up=False) for place, (key, v) in arguments}
        if piece.kind == "word" and piece.text in ("NULL", "None"):
            return {}
        assigned = self._variables.get(piece.text, []) if look_up and piece.kind == "word" else []
        return self.value(assigned[0], look_up=False) if len(assigned) == 1 else None

    def names(self, pieces: list[Piece], what: str) -> list[str]:
        value = self.value(pieces)
        names = list(value.values()) if isinstance(value, dict) else [value]
        if not all(isinstance(name, str) for name in names):
            raise DagovbError(
                f"Line {pieces[0].line}: The {what} nodes are computed, and code is never run "
                "here. Write their names out, in quotes."
            )
        return names


def _piece(found: re.Match[str], line: int) -> Piece:
    if found["word"]:
        return Piece("open" if found["call"] else "word", found["word"], line)
    if not found["quote"]:
        return Piece("open" if found["mark"] in ("(", "[", "{") else "mark", found["mark"], line)
    text, prefix = found["string"], found["prefix"].lower()
    if "r" not in prefix:
        text = re.sub(r"""\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[ntrbf\n\\"'`])""", _unescaped, text)
    kind = "template" if "f" in prefix and "{" in text else "string"
    return Piece("word" if found["quote"] == "`" else kind, text, line)


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1][1:], 16)) if found[1][1:] else _ESCAPES.get(found[1], found[1])
