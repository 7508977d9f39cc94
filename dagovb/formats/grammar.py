"""The grammar that the native format and DOT share.

graph      = [["strict"] ("dag" | "digraph") [name] "{"] statement* ["}"]
statement  = name "=" value | operand attributes* | operand ((arrow operand)+ attributes*)+
operand    = name | "{" statement* "}"
attributes = "[" (key ["=" value])* "]"

DOT adds `subgraph`, ports, lists with commas, and defaults in `node [...]` and `edge [...]`.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from dagovb import limits
from dagovb.errors import DagovbError
from dagovb.formats.attributes import MODEL_KEYS, WEIGHT_KEYS, WEIGHTS, means_on_node, weight_in
from dagovb.formats.slips import Place, slip_in
from dagovb.formats.tokens import Tokens
from dagovb.graph.node import FRACTIONS, SavedText, as_name, starts_like_number
from dagovb.graph.weight import SIZE_KEYS
from dagovb.tables.spelling import DASHES

_ARROWS = {"right": "→", "left": "←", "both": "↔"}
_NOT_DAGS = ("mag", "pdag", "pag", "cpdag", "graph")
_HYPHEN = re.compile(f"[{DASHES}+?]")
_MOST_REMARKS = 100
_NO_GRAPH = "There is no graph here. Write edges such as: a -> b [+]"
_LIST_OF_NAMES = re.compile(r"\w++(?:(?:;| {2}) *+\w++)*+;?")
_WORD = re.compile(r"[\w.]+")
_PLACES: dict[str, Place] = {"graph": "graph", "node": "node", "edge": "edge"}


class Description(NamedTuple):
    """Attributes given to a node. `start` is the statement's place in the text."""

    node: str
    attributes: dict[str, str]
    start: int


class StatedEdge(NamedTuple):
    source: str
    arrow: str
    target: str
    attributes: dict[str, str]
    start: int


@dataclass
class Statements:
    """What a text says, with groups and defaults expanded, and every attribute still text."""

    tokens: Tokens
    name: str = ""
    nodes: dict[str, None] = field(default_factory=dict)
    descriptions: list[Description] = field(default_factory=list)
    edges: list[StatedEdge] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    node_statements: int = 0


def statements_in(text: str, *, dot: bool) -> Statements:
    """`dot` chooses the dialect, unless the text begins with `dag` or `digraph`."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    wrapper = _wrapper(Tokens(text, dot=True))
    tokens = Tokens(text, dot=wrapper.keyword == "digraph" if wrapper.keyword else dot)
    if tokens.kind == "end":
        raise DagovbError(_NO_GRAPH)
    tokens.end = wrapper.end
    tokens.advance()
    return _Parser(tokens, wrapper).graph()


class _Wrapper(NamedTuple):
    """The `strict digraph name {` that may begin a graph, and the place where it ends."""

    keyword: str = ""
    name: str = ""
    strict: bool = False
    end: int = 0


def _wrapper(tokens: Tokens) -> _Wrapper:
    if strict := tokens.text.lower() == "strict":
        tokens.advance()
    keyword, start, name = tokens.text.lower(), tokens.start, ""
    tokens.advance()
    if tokens.kind in ("word", "quoted", "pasted"):
        name = tokens.text.strip('"')
        tokens.advance()
    if tokens.kind == "{" and keyword in _NOT_DAGS:
        tokens.fail(
            f"A {keyword!r} can have edges of unknown direction, so it is not a DAG. Direct every "
            "edge, and begin with 'dag' or 'digraph'.",
            start,
        )
    wrapped = tokens.kind == "{" and keyword in ("dag", "digraph")
    return _Wrapper(keyword, name, strict, tokens.end) if wrapped else _Wrapper()


@dataclass
class _Group:
    """A pair of braces. A DOT subgraph with a name can be opened again, and keeps all of this."""

    depth: int = 0
    members: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Group"] = field(default_factory=dict)
    own_defaults: dict[str, dict[str, str]] = field(default_factory=dict)
    defaults: dict[str, dict[str, str]] = field(default_factory=lambda: {"node": {}, "edge": {}})


class _Extent(NamedTuple):
    """Where a statement stands in the text. It is `alone` if it has no edge and no attribute."""

    start: int
    end: int
    alone: bool


class _Parser:
    def __init__(self, tokens: Tokens, wrapper: _Wrapper) -> None:
        self.tokens, self.dot, self.wrapper = tokens, tokens.dot, wrapper
        self.found = Statements(tokens, wrapper.name)
        self.edge_count = self.attribute_count = 0
        self.strict_edges: dict[tuple[str, str, str], dict[str, str]] = {}
        self.neighbours: list[tuple[_Extent, _Extent]] = []
        self.keyword_nodes: dict[str, int] = {}

    def graph(self) -> Statements:
        self.block(_Group(), "}" if self.wrapper.keyword else "end")
        while self.tokens.skip(";"):
            pass
        if self.tokens.kind != "end":
            self.tokens.expected("nothing after the graph's closing }")
        says_more_than_names = self.wrapper.keyword or self.found.edges or self.found.descriptions
        if not (says_more_than_names or _LIST_OF_NAMES.fullmatch(self.tokens.source.strip())):
            raise DagovbError(f"{_NO_GRAPH}. To list nodes with no edges, write: a; b")
        for name, start in self.keyword_nodes.items():
            if name not in self.joined():
                self.tokens.fail(
                    "Defaults are part of DOT, so the graph must begin with digraph {. For a node "
                    f'of this name, write "{name}".',
                    start,
                )
        if not self.wrapper.keyword:
            self.check_header()
        if self.neighbours:
            self.check_neighbours()
        return self.found

    def block(self, group: _Group, closer: str) -> None:
        tokens, previous = self.tokens, (0, 0, False)
        while not tokens.skip(closer):
            if tokens.kind == "end":
                tokens.expected("a closing }")
            if not (tokens.skip(";") or (group.depth and tokens.skip(","))):
                start = tokens.start
                alone = self.statement(group)
                current = start, tokens.previous_end, alone
                if (alone or previous[2]) and not group.depth:
                    self.neighbours.append((_Extent(*previous), _Extent(*current)))
                previous = current

    def statement(self, group: _Group) -> bool:
        """Read one statement, and tell whether it does no more than name nodes."""
        tokens, start, keyword = self.tokens, self.tokens.start, self.tokens.text.lower()
        first = None if tokens.kind == "{" or (self.dot and keyword == "subgraph") else self.name()
        if first is not None and tokens.skip("="):
            self.set_defaults("graph", {first: self.value(first, "graph", start)}, group)
            return False
        if tokens.kind == "[" and keyword in _PLACES:
            if self.dot or keyword == "graph":
                self.set_defaults(keyword, self.brackets(_PLACES[keyword]), group)
                return False
            self.keyword_nodes[str(first)] = start
        operand = self.operand(group, start, first)
        if tokens.kind not in _ARROWS:
            attributes = self.brackets("node")
            self.found.node_statements += 1
            self.describe(operand, attributes, start)
            group.members.update(operand if group.depth else {})
            return not attributes
        while tokens.kind in _ARROWS:
            operand = self.chain(operand, group, start)
        return False

    def chain(self, first: dict[str, None], group: _Group, start: int) -> dict[str, None]:
        """Read the arrows up to the next brackets, which describe them all. Give the last nodes."""
        tokens, operands, arrows = self.tokens, [first], []
        while tokens.kind in _ARROWS:
            arrows.append(_ARROWS[tokens.kind])
            tokens.advance()
            if arrows == ["←"] and not self.wrapper.keyword:
                self.refuse_assignment()
            operands.append(self.operand(group, tokens.start))
            self.count_edges(len(operands[-2]) * len(operands[-1]), start)
        if group.depth:
            for operand in operands:
                group.members.update(operand)
        self.add_edges(operands, arrows, self.brackets("edge"), group, start)
        return operands[-1]

    def operand(self, group: _Group, start: int, name: str | None = None) -> dict[str, None]:
        """The nodes on one side of an arrow. `name` is the first, if it has been read."""
        tokens, title = self.tokens, None
        if name is None and self.dot and tokens.text.lower() == "subgraph":
            tokens.advance()
            if tokens.kind != "{":
                title = tokens.take_text("the subgraph's name")
            if tokens.kind != "{":
                tokens.expected("{")
        if name is None and tokens.skip("{"):
            if group.depth == limits.NESTING:
                tokens.fail(f"Too many nested groups: the limit is {limits.NESTING}.", start)
            inner = _Group(group.depth + 1)
            inner = inner if title is None else group.subgraphs.setdefault(title, inner)
            for kind, outer in group.defaults.items():
                inner.defaults[kind] = outer | inner.own_defaults.get(kind, {})
                self.count_attributes(len(inner.defaults[kind]))
            self.block(inner, "}")
            self.count_attributes(len(inner.members) if title else 0)
            return inner.members
        names = {self.node(self.name() if name is None else name, group, start): None}
        while self.dot and tokens.skip(","):
            names[self.node(self.name(), group, start)] = None
        return names

    def name(self) -> str:
        tokens = self.tokens
        if tokens.kind == "sign":
            tokens.expected("a name, an arrow such as ->, or a sign in brackets such as [+]")
        hyphenated = tokens.kind == "word" and _HYPHEN.search(tokens.text)
        if hyphenated and not (self.dot and re.fullmatch(r"-[\d.]+", tokens.text)):
            tokens.fail(
                f'A bare name can\'t hold {hyphenated[0]!r}. Quote it, as "{tokens.text[:40]}", '
                "or write an edge with ->."
            )
        if tokens.kind == ",":
            tokens.fail("Expected a name, not a comma. Group names in braces, as in {a b} -> c.")
        return tokens.take_text("a name")

    def node(self, name: str, group: _Group, start: int) -> str:
        if name not in self.found.nodes:
            try:
                limits.refuse_above(limits.NODES, len(self.found.nodes) + 1, "nodes")
                self.found.nodes[as_name(name)] = None
            except DagovbError as error:
                self.tokens.fail(str(error), start)
            self.describe({name: None}, group.defaults["node"], start)
            if "\n" in name and "->" in name:
                self.remark(f"{name[:60]!r} is one name. Is a quote left open?")
        while self.dot and self.tokens.skip(":"):
            self.tokens.take_text("a port")
        return name

    def brackets(self, place: Place) -> dict[str, str]:
        """The attributes in the square brackets here. A bare sign or number is given a key."""
        tokens = self.tokens
        found: dict[str, str] = {}
        while tokens.skip("["):
            while not tokens.skip("]"):
                if tokens.skip(",") or tokens.skip(";"):
                    continue
                start = tokens.start
                key = tokens.take_text("an attribute or a closing ]")
                if tokens.skip("="):
                    value = self.value(key, place, start)
                elif (weight := weight_in(key)) is not None:
                    self.check_bare_weight(start, place == "edge")
                    key, value = "beta" if weight.has_size or weight.is_zero else "sign", key
                else:
                    value = self.bare_value(key, place, start)
                if (
                    key in (*WEIGHT_KEYS, *SIZE_KEYS, *MODEL_KEYS)
                    and found.get(key, value) != value
                ):
                    tokens.fail(f"{found[key]!r} and {value!r} are both given. Keep one.", start)
                found[key] = value
        return found

    def value(self, key: str, place: Place, start: int) -> str:
        quoted = self.tokens.kind == "quoted"
        value = self.tokens.take_text("a value", markup=key == "label")
        if value and (slip := slip_in(key, value, place, dot=self.dot)):
            if not quoted:
                self.tokens.fail(slip, start)
            self.remark(f"{slip} It is kept as text, with no effect, because it is in quotes.")
        return SavedText(value) if quoted and key.lower() in (*SIZE_KEYS, *FRACTIONS) else value

    def bare_value(self, key: str, place: Place, start: int) -> str:
        if place == "node" and means_on_node(key, ""):
            return "true"
        if place == "edge" and starts_like_number(key):
            self.tokens.fail(f"{key[:40]!r} is no size. Write {WEIGHTS}, with no spaces.", start)
        if slip := slip_in(key, "", place, dot=self.dot):
            self.tokens.fail(slip, start)
        self.remark(f"[{key[:40]}] is not a mark or a sign, so it has no effect.")
        return ""

    def check_bare_weight(self, start: int, on_edge: bool) -> None:
        tokens = self.tokens
        if re.fullmatch(r"\d,\d", tokens.source[start - 2 : start + 1]):
            tokens.fail(
                'A comma splits this number. Write a point (0.4), or quote a pair ("1,2").', start
            )
        if not on_edge:
            tokens.fail("A sign or coefficient belongs after an edge, as in a -> b [+].", start)

    def set_defaults(self, keyword: str, attributes: dict[str, str], group: _Group) -> None:
        if keyword != "graph":
            group.own_defaults.setdefault(keyword, {}).update(attributes)
            group.defaults[keyword].update(attributes)
        elif not group.depth:
            self.found.attributes.update(attributes)

    def describe(self, names: dict[str, None], attributes: dict[str, str], start: int) -> None:
        if attributes:
            self.count_attributes(len(names) * len(attributes))
            self.found.descriptions += [Description(n, dict(attributes), start) for n in names]

    def add_edges(
        self,
        operands: list[dict[str, None]],
        arrows: list[str],
        attributes: dict[str, str],
        group: _Group,
        start: int,
    ) -> None:
        for (sources, targets), arrow in zip(pairwise(operands), arrows, strict=True):
            if size := len(group.defaults["edge"]) + len(attributes):
                self.count_attributes(len(sources) * len(targets) * size)
            for source, target in product(sources, targets):
                stated = group.defaults["edge"] | attributes
                if self.wrapper.strict:  # a second statement of an edge only changes the first
                    earlier = self.strict_edges.setdefault((source, arrow, target), stated)
                    if earlier is not stated:
                        earlier.update(attributes)
                        continue
                self.found.edges.append(StatedEdge(source, arrow, target, stated, start))

    def refuse_assignment(self) -> None:
        """In R, g <- "a -> b" stores a graph. It is no edge from a node with that long name."""
        if self.tokens.kind in ("quoted", "pasted") and re.search("->|<-|[~{]", self.tokens.text):
            self.tokens.fail("This name looks like a whole graph. Keep only what the quotes hold.")

    def check_header(self) -> None:
        """A misspelled `digraph {` would be a node, followed by a group that does nothing."""
        source = self.tokens.source
        for left, right in self.neighbours:
            if left.alone and right.alone and source[right.start] == "{" != source[left.start]:
                self.tokens.fail("Only 'dag' or 'digraph' may come before a graph.", left.start)

    def check_neighbours(self) -> None:
        """Catch prose, and names that hold a space but have no quotes."""
        tokens, source = self.tokens, self.tokens.source
        used = self.joined() | {description.node for description in self.found.descriptions}
        strays: dict[str, None] = {}
        splits = Counter[str]()
        for left, right in self.neighbours:
            if right.start != left.end + 1 or source[left.end] == "\n":
                continue
            backward = _WORD.match(source[max(left.start, left.end - 100) : left.end][::-1])
            if not (backward and (forward := _WORD.match(source, right.start))):
                continue
            words = backward[0][::-1], forward[0]
            strays |= dict.fromkeys(w for w in words if w in self.found.nodes and w not in used)
            splits.update(() if left.alone and right.alone else set(words))
            # Split in two places, a name would break a path, or join two that should be apart.
            is_prose = len(strays) > 1 and not self.wrapper.keyword
            if is_prose or any(splits[word] > 1 for word in words):
                tokens.fail(
                    f"{' '.join(words)!r} is two words. If it is one name, put it in double "
                    "quotes. Otherwise put ; between them, or # before a comment.",
                    left.end - len(words[0]),
                )
        for name in strays:
            self.remark(
                f"{name!r} is a node of its own, with no edges. If it is part of a name with a "
                "space, put that name in double quotes."
            )

    def joined(self) -> set[str]:
        return {end for edge in self.found.edges for end in (edge.source, edge.target)}

    def remark(self, text: str) -> None:
        if len(self.found.remarks) < _MOST_REMARKS:
            self.found.remarks.append(text)

    def count_edges(self, more: int, start: int) -> None:
        self.edge_count += more
        if not more:
            self.tokens.fail("An arrow here meets an empty group. Put a name in it.", start)
        limits.refuse_above(limits.EDGES, self.edge_count, "edges once groups are expanded")

    def count_attributes(self, more: int) -> None:
        self.attribute_count += more
        limits.refuse_above(limits.ATTRIBUTES, self.attribute_count, "attributes")
