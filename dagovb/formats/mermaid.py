"""Mermaid flowcharts, as in READMEs and Quarto."""

import re
from html import unescape
from typing import NoReturn

from dagovb.errors import DagovbError
from dagovb.formats.attributes import MARK_SPELLINGS, lost_parts, marks_of, weight_in
from dagovb.formats.draft import Draft, on_line
from dagovb.graph.dag import DAG
from dagovb.graph.node import FRACTIONS
from dagovb.graph.weight import range_text
from dagovb.render.phrases import listing

MERMAID_HEADER = (
    r"(?:---\n(?:(?! *+---).*\n)*+ *+---(?:\s|%%.*)++)?"
    r"(?:flowchart(?: ++\w\w\b|(?=\s*\n))|graph ++(?:T[DB]|BT|LR|RL)\b)"
)
_BETWEEN = r"(?:[\s;]|%%.*)*+"
_SETTING = (
    r"(end(?![ \t]*+[^\s;%])"
    r"|(?:style|class|classDef|linkStyle|click|direction|subgraph) (?! *+[-=<&])"
    r"|acc(?:Title|Descr):) *+([^\s;[]*+)([^\n;]*+)"
)
_NODE = (
    r'(\w++(?:[-.]\w++)*+)(?:[\[({>][\[({/\\]{0,2}+(?:"([^"]*+)"|([^\])}\n"]*+))[/\\]?[\])}]{1,3})?'
    r"(?::::([\w-]++))?[ \t]*+(&[ \t]*+)?"
)
# Right after -- or ==, an o or an x is a circle or a cross, and never the start of a label.
_LINK = (
    r"\s*+(<?)(?:(?:(?:--|==)(?![ox])|-\.)(?![-=.>])((?:(?!--|==|\.-).)++))?([-=.~]{2,}+)(>?)"
    r"[ \t]*+(?:\|([^|\n]*+)\|)?\s*+"
)
_MARK = rf"(?:exposure|outcome|latent|selected|adjusted|(?:{'|'.join(FRACTIONS)}) [\d.e-]++)"


class _Chart:
    """What a flowchart says, by the ids of its nodes. A node's text may come after its edges."""

    def __init__(self, text: str) -> None:
        self.text, self.place, self.line = text, 0, 1
        self.labels: dict[str, str] = {}
        self.links: list[tuple[int, list[str], re.Match[str], list[str]]] = []
        self.settings: list[tuple[str, str, str]] = []
        self.take(_BETWEEN + MERMAID_HEADER)
        while self.take(_BETWEEN) and self.place < len(text):
            if setting := self.take(_SETTING):
                self.settings.append((setting[1].strip(), setting[2], setting[3].strip()))
                continue
            sources = self.nodes()
            while link := self.take(_LINK):
                if not link[4] and "~" not in link[3]:
                    self.fail(
                        "This link has no direction, or ends in a circle (--o) or a cross (--x). "
                        "Write -->, or <--> for a hidden cause."
                    )
                self.links.append((self.line, sources, link, sources := self.nodes()))
            if not self.take(r"(?=[\n;]|%%|\Z)"):
                self.fail("Expected an arrow such as -->, or the end of the line.")

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self.text, self.place):
            self.place, self.line = found.end(), self.line + found[0].count("\n")
        return found

    def nodes(self) -> list[str]:
        nodes = []
        while found := self.take(_NODE):
            node, quoted, bare, kind, goes_on = found.groups()
            nodes.append(node)
            self.labels[node] = quoted or (bare or "").strip(" /\\") or self.labels.get(node, node)
            self.settings += [("class", node, kind)] if kind else []
            if not goes_on:
                return nodes
        return self.fail("Expected a node, such as A or A[label].")

    def fail(self, problem: str) -> NoReturn:
        raise DagovbError(f"Line {self.line}: {problem}")


def parse_mermaid(text: str) -> Draft:
    """A node's name is the text that it shows. Our own marks stand under it, in parentheses."""
    chart, draft, marks = _Chart(text), Draft(), {}
    for node, label in chart.labels.items():
        if found := re.search(rf"<br>\(({_MARK}(?:, {_MARK}){{0,5}})\)\Z", label):
            chart.labels[node], marks[node] = label[: found.start()], found[1].split(", ")
    names = draft.add_named({node: _shown(label) for node, label in chart.labels.items()})
    dashed = []
    for setting, nodes, value in chart.settings:
        # A subgraph's id is all that stands before its [title], with or without quotes.
        if setting == "subgraph" and (box := f"{nodes} {value}".split("[")[0].strip('" ')) in names:
            raise DagovbError(f"An arrow meets the subgraph {box!r}. Join it to the nodes inside.")
        for node in filter(names.__contains__, nodes.split(",")):
            if setting == "class" and len(value) > 1 and value.lower() in MARK_SPELLINGS:
                marks.setdefault(node, []).append(value.lower())
            dashed += [names[node]] if "stroke-dasharray" in value else []
    for node, stated in marks.items():
        for mark, _, size in (mark.partition(" ") for mark in stated):
            draft.nodes[names[node]][MARK_SPELLINGS.get(mark, mark)] = size or True
    for line, sources, link, targets in chart.links:
        label = _shown((link[2] or link[5] or "").strip().strip('"'))
        weight = None if label.isdecimal() else weight_in(label)  # 1, 2, 3 may be a numbering
        rest = {"label": label} if label and not weight else {}
        ends = [[names[node] for node in side] for side in (sources, targets)]
        dashed += ends[0] if "." in link[3] and not link[1] else []
        with on_line(line):
            if "~" not in link[3]:  # which is invisible, and only moves the nodes
                draft.join(
                    ends[0], "↔" if link[1] else "→", ends[1], [weight] if weight else [], **rest
                )
    if unmarked := {name for name in dashed if "latent" not in draft.nodes[name]}:
        draft.remarks.append(
            f"Dashed lines do not make {listing(unmarked)} latent. If a node is not measured, "
            "write :::latent after it."
        )
    return draft


def _shown(label: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(min(int(found[1]), 0x10FFFF)) if found[1] else unescape(f"&{found[2]};")

    words = re.sub(r"</?[a-z]++>", "", re.sub(r"<br ?/?>|\n", " ", label)).strip("`")
    return re.sub(r"[&#]#?(?:([0-9]{1,7})|([a-zA-Z]{2,8}));", character, words)


def print_mermaid(dag: DAG) -> str:
    """The flowchart. Nodes get ids of their own, so that a name is only ever a label."""
    ids = {node: f"n{place}" for place, node in enumerate(dag.nodes, 1)}
    lines = []
    for node, marks in marks_of(dag).items():
        marks += (f"{key} {range_text(*ends)}" for key, ends in dag.errors_of(node).items())
        remark = f"<br>({', '.join(marks)})" if marks else ""
        lines.append(f'{ids[node]}["{_escaped(node)}{remark}"]')
    for edges, arrow in (dag.edges, "-->"), (dag.bidirected, "<-.->"):
        lines += [f"{ids[e.source]} {arrow}{_label(e.weight)} {ids[e.target]}" for e in edges]
    lines += [f"style {ids[node]} stroke-dasharray: 5 5" for node in sorted(dag.latent)]
    lines += [f"style {ids[node]} stroke-width: 3px" for node in dag.treatments + dag.outcomes]
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def lost_in_mermaid(dag: DAG) -> list[str]:
    lost = {key for v in dag.nodes for key in dag.attributes_of(v) if key not in dag.errors_of(v)}
    shown = set(FRACTIONS) - lost
    return lost_parts(dag, marks=MARK_SPELLINGS, attributes=shown, lone=True)


def _label(weight: str | float) -> str:
    # Labels are Markdown, where a bare + or - would begin a list.
    return "" if weight == "?" else f'|"{str(weight).replace("+", "#43;").replace("-", "−")}"|'


def _escaped(name: str) -> str:
    return re.sub(r"[^\w ]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"#{ord(found[0])};", name)
