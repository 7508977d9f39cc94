"""What a text in DOT or the native format holds beside its graph: its lines, and DOT's extras.

A DAG has no place for clusters, rank groups, ports, HTML labels or invisible edges. They last only
as long as the lines that state them are left alone.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from dagovb.formats.tokens import Tokens

_GROUPS = "clusters or rank groups"
_HEADERS = "dag", "digraph", "strict"
_JOINING = "left", "right", "both", "="


class Line(NamedTuple):
    """Whole statements, which may take several lines on the screen.

    A line is `fixed` if it has an extra, or a brace of the graph or of a group. It is `inner` if it
    ends in a group, and `outer` if it ends in the graph but in no group. If it only lists nodes,
    they are its `names`.
    """

    start: int
    text: str
    fixed: bool
    inner: bool
    outer: bool
    names: tuple[str, ...]


class _Token(NamedTuple):
    """`within` has the numbers of the tokens that opened the braces and brackets around it."""

    kind: str
    text: str
    start: int
    end: int
    within: tuple[int, ...]


class TextLayout:
    def __init__(self, text: str, *, dot: bool) -> None:
        self.text, self.tokens = text, list(_tokens(text, dot))
        self.is_wrapped = any(first.text.lower() in _HEADERS for first in self.tokens[:1])
        self.groups = sorted(set(self._groups()))

    def lines(self) -> list[Line]:
        """Joined by newlines, their texts give the whole text."""
        breaks = [-1, *self._breaks(), len(self.text)]
        lines, index, around = [], 0, set[int]()
        for before, end in pairwise(breaks):
            first = index
            while index < len(self.tokens) and self.tokens[index].start < end:
                around = self._around_end(index)
                index += 1
            own = self.tokens[first:index]
            is_list = all(token.kind in ("word", "quoted", ";") for token in own)
            inner = not around.isdisjoint(self.groups)
            line = Line(
                start=before + 1,
                text=self.text[before + 1 : end],
                fixed=any(self._is_frame(i) or self._extra(i) for i in range(first, index)),
                inner=inner,
                outer=not inner and bool(around) == self.is_wrapped,
                names=tuple(t.text.strip('"') for t in own if is_list and t.kind != ";"),
            )
            lines.append(line)
        return lines

    def extras(self, nodes: Collection[str]) -> Counter[tuple[str, ...]]:
        """The first word of each says what kind it is. A group has one for each of these nodes."""
        found = Counter[tuple[str, ...]]()
        for index, token in enumerate(self.tokens):
            if extra := self._extra(index):
                found[extra,] += 1
            for number, group in enumerate(self.groups):
                name = token.text.strip('"')
                if index == group or (group in token.within[-1:] and name in nodes):
                    found[_GROUPS, str(number), name] = 1
        return found

    def _groups(self) -> Iterator[int]:
        """The opening braces of subgraphs, and of other blocks that have settings of their own."""
        for index, token in enumerate(self.tokens):
            before = [earlier.text.lower() for earlier in self.tokens[max(index - 2, 0) : index]]
            if token.kind == "{" and "subgraph" in before:
                yield index
            is_nested = len(token.within) > self.is_wrapped
            if token.kind == "=" and is_nested and self.tokens[token.within[-1]].kind == "{":
                yield token.within[-1]

    def _is_frame(self, index: int) -> bool:
        """Whether this is a brace of the graph or of a group, and not of a list such as {a b}."""
        token = self.tokens[index]
        if token.kind == "{":
            return index in self.groups or (self.is_wrapped and not token.within)
        return token.kind == "}" and bool(token.within) and self._is_frame(token.within[-1])

    def _extra(self, index: int) -> str:
        token = self.tokens[index]
        if token.kind == ":":
            return "ports"
        if self.tokens[index - 1].kind != "=":
            return ""
        if token.text.startswith("<"):
            return "HTML labels"
        return "invisible parts" if token.text.strip('"') == "invis" else ""

    def _around_end(self, index: int) -> set[int]:
        """What is still open just after this token."""
        return set(self.tokens[index + 1].within if index + 1 < len(self.tokens) else ())

    def _breaks(self) -> Iterator[int]:
        """The newlines that lie in no statement."""
        edge = _Token("", "", len(self.text), 0, ())
        for before, after in pairwise([edge, *self.tokens, edge]):
            is_joined = before.kind in _JOINING or after.kind in (*_JOINING, "[")
            if not is_joined and all(map(self._is_frame, after.within)):
                yield from (at for at in range(before.end, after.start) if self.text[at] == "\n")


def _tokens(text: str, dot: bool) -> Iterator[_Token]:
    """A closing brace or bracket lies within its own pair, and an opening one does not."""
    tokens, within, index = Tokens(text, dot=dot), tuple[int, ...](), 0
    while tokens.kind != "end":
        yield _Token(tokens.kind, tokens.text, tokens.start, tokens.end, within)
        if tokens.kind in ("{", "["):
            within += (index,)
        elif tokens.kind in ("}", "]"):
            within = within[:-1]
        tokens.advance()
        index += 1
