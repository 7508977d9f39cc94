"""Which notation a text is in, as its beginning shows."""

import re
from collections.abc import Callable

from dagovb.formats.draft import Draft
from dagovb.formats.graph_dumps import parse_gml, parse_old_dagitty, parse_tetrad
from dagovb.formats.lavaan import parse_lavaan
from dagovb.formats.mermaid import MERMAID_HEADER, parse_mermaid
from dagovb.formats.native import parse_graph

Reader = Callable[[str], Draft]

_COMMENTS = r"(?:\s|(?:#|//|%%)[^\n]*+)*+"
_WRAPPER = r'(?i:strict\s++)?(?i:dag|digraph|graph|pdag|mag|pag)\b[\w\s".]*+\{'
# How each notation begins, after any comments.
_BEGINNINGS: dict[str, Reader] = {
    _WRAPPER: parse_graph,
    MERMAID_HEADER: parse_mermaid,
    r"(?:(?:Creator|Version) .*\s++)*+graph\s*+\[\s*+\w++[\s\[]++(?!=)": parse_gml,
    r"Graph Nodes:": parse_tetrad,
    r"(?:\S++ [1EOAU]++(?: @\S++)? *+\r?\n){2}": parse_old_dagitty,
    r"(?:(?:level|group): .*\s++)?[\w.]++(?: *+\+ *+[\w.]++)*+\s*+[=<]?~": parse_lavaan,
}


def reader_of(text: str) -> Reader | None:
    return next(
        (read for start, read in _BEGINNINGS.items() if re.match(_COMMENTS + start, text)), None
    )


def read_in_place(reader: Reader, text: str, line: int) -> Draft:
    """Read a part of a longer text. Empty lines in front make an error give the right line."""
    return reader("\n" * (line - 1) + text)
