"""Writing a changed graph into the text that the user typed.

Only the lines that have become untrue are written anew, and each keeps its comment. The result is
read back. If it is not the graph that was wanted, as when the graph is all on one line, the whole
graph is printed afresh under all of the comments. `dropped` tells what that has cost.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from dagovb.editor.text_layout import Line, TextLayout
from dagovb.errors import DagovbError
from dagovb.formats.grammar import statements_in
from dagovb.formats.native import print_graph, statements_of
from dagovb.formats.recognition import parse_pasted
from dagovb.formats.tokens import Tokens
from dagovb.graph.dag import DAG
from dagovb.render.phrases import listing

_QUOTE_OR_COMMENT = re.compile(r'"(?:\\"|[^"\n])*"|((?:#|//|%%).*|/\*(?s:.*?)\*/)')

Subject = tuple[str, ...]  # of a statement: (node,) or (source, arrow, target)


@lru_cache(8)  # one click brings several requests about the same text
def graph_in(text: str) -> tuple[DAG, tuple[str, ...]]:
    """The graph and the remarks on it. A page with only comments holds an empty graph."""
    if Tokens(text, dot=False).kind == "end":
        return DAG(), ()
    draft = parse_pasted(text)
    return draft.finish(None, None), tuple(dict.fromkeys(draft.remarks))


def rewritten(text: str, old: DAG, new: DAG, renamed: Mapping[str, str]) -> str:
    """`text`, which spells `old`, changed to spell `new`."""
    if old == new:
        return text
    dot = bool(is_dot(text))
    with suppress(DagovbError):  # other notations are read, and then written in the native one
        patched = _patched(text, old, new, renamed, dot)
        if graph_in(patched)[0] == new:
            return patched
    return printed(text, new, dot=dot)


def dropped(old: str, new: str) -> str:
    """The kinds of DOT's extras that are in the old text and not in the new, in words."""
    if not is_dot(old):
        return ""
    nodes = {*graph_in(old)[0].nodes} & {*graph_in(new)[0].nodes}
    before, after = (TextLayout(text, dot=bool(is_dot(text))).extras(nodes) for text in (old, new))
    return listing({kind for kind, *_ in before - after})


@lru_cache(8)
def is_dot(text: str) -> bool | None:
    """False for the native format, and None for a text that is neither."""
    with suppress(DagovbError):
        return statements_in(text, dot=False).tokens.dot
    return None


def printed(text: str, dag: DAG, *, dot: bool) -> str:
    """The graph, under the comments of `text`."""
    comments = (re.sub("^(#|%%)", "//" if dot else "#", found) for found in _comments(text))
    return "".join(f"{comment}\n" for comment in comments) + print_graph(dag, dot=dot)


def _comments(text: str) -> list[str]:
    return list(filter(None, _QUOTE_OR_COMMENT.findall(text)))


def _patched(text: str, old: DAG, new: DAG, renamed: Mapping[str, str], dot: bool) -> str:
    before, after = statements_of(old, dot=dot), statements_of(new, dot=dot)
    changed = {subject for subject in before | after if before.get(subject) != after.get(subject)}
    joined = {end for edge in new.edges + new.bidirected for end in edge[:2]}
    # Their edges say all that there is to say of these nodes, unless a line puts them in a group.
    needless = {(node,) for node in joined if not after[node,].endswith("]")}
    lines = TextLayout(text, dot=dot).lines()
    stated = _subjects_by_line(text, lines, dot)
    written: set[Subject] = set()
    edited: list[list[str]] = [[line.text] for line in lines]
    for number, subjects in stated.items():
        if not changed.isdisjoint(subjects):
            now = dict.fromkeys(_renamed(subject, renamed) for subject in subjects)
            unwanted = set() if lines[number].inner else needless | written
            kept = [subject for subject in now if subject in after and subject not in unwanted]
            written.update(kept)
            edited[number] = _line([after[s] for s in kept], lines[number].text, dot)
    unwritten = changed - written - needless
    for subject, statement in after.items():
        if subject in unwritten:
            number = _line_before(subject, subject not in before, lines, stated)
            edited[number] += _line([statement], "", dot)
    result = "\n".join(line for group in edited for line in group)
    if set(_comments(text)) - set(_comments(result)):
        raise DagovbError("A comment spans lines that have changed.")
    return result


def _line_before(
    subject: Subject, is_new: bool, lines: list[Line], stated: Mapping[int, list[Subject]]
) -> int:
    """A node goes after the last node, and an edge after the last statement, outside any group.

    One that is new to the graph goes before DOT's defaults, which it would otherwise take on.
    """
    is_node = len(subject) == 1
    outer = [number for number, line in enumerate(lines) if line.outer and line.text.strip()]
    defaults = re.compile(r"\s*node\s*\[" if is_node else r"\s*edge\s*\[")
    if is_new and (settings := [number for number in outer if defaults.match(lines[number].text)]):
        return max(settings[0] - 1, 0)
    nodes = [number for number in outer if number in stated and len(stated[number][-1]) == 1]
    statements = [number for number in outer if number in stated or lines[number].fixed]
    return max((is_node and nodes) or statements or outer or [0])


def _subjects_by_line(text: str, lines: list[Line], dot: bool) -> dict[int, list[Subject]]:
    """What each line states, for the lines that may be written anew."""
    found = statements_in(text, dot=dot)
    starts: list[tuple[int, Subject]] = [(d.start, (d.node,)) for d in found.descriptions]
    starts += [(e.start, _edge(e.source, e.arrow, e.target)) for e in found.edges]
    starts += [(one.start, (name,)) for one in lines for name in one.names if name in found.nodes]
    subjects: dict[int, dict[Subject, None]] = defaultdict(dict)
    for start, subject in starts:
        subjects[bisect(lines, start, key=lambda line: line.start) - 1][subject] = None
    return {n: list(subjects[n]) for n in sorted(subjects) if not lines[n].fixed}


def _edge(source: str, arrow: str, target: str) -> Subject:
    if arrow == "←" or (arrow == "↔" and target < source):
        return target, arrow.replace("←", "→"), source
    return source, arrow, target


def _renamed(subject: Subject, names: Mapping[str, str]) -> Subject:
    first, last = (names.get(name, name) for name in (subject[0], subject[-1]))
    return _edge(first, subject[1], last) if subject[1:] else (first,)


def _line(statements: list[str], replaced: str, dot: bool) -> list[str]:
    """The lines that take the place of one, with its first comment on the first."""
    indent = replaced[: len(replaced) - len(replaced.lstrip())] or "  " * dot
    lines = [indent + statement + ";" * dot for statement in statements]
    comments = _comments(replaced)
    if lines and comments:
        lines[0] += f"  {comments.pop(0)}"
    return lines + [indent + comment for comment in comments]
