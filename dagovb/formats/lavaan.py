"""lavaan's model syntax: `y ~ x` is an arrow, `a ~~ b` a hidden cause, `f =~ a` a latent node."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Set
from itertools import combinations, product
from typing import NamedTuple

from dagovb import limits
from dagovb.errors import DagovbError
from dagovb.formats.attributes import lost_parts
from dagovb.formats.dagify import is_r_name
from dagovb.formats.draft import Draft, on_line
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.graph.weight import POSITIVE, Weight
from dagovb.render.phrases import listing

_OPERATOR = r"(=~|<~|~\*~|~~|~|:=|==|[<>|]|^\s*(?:level|group|block|class)\s*:)"
_ARROWS = {"~": "←", "<~": "←", "=~": "→", "~~": "↔"}
_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*+"
_NUMBER = r"\(?([-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)\)?"
# What else may stand before a *: a call such as c(1, 2), arithmetic, or a label that was quoted.
_COMPUTED = rf"{_NAME}\s*+\(.*\)|[-+/^().\d\s]++|…"
# A saved model ends a line so where lavaan needs its default scale, but the graph states none.
_ANY_SCALE = "# any scale"


class _Term(NamedTuple):
    """A variable, and the `number` that its coefficient is fixed at.

    A first loading without one is fixed at `as_marker`, unless that is None.
    """

    name: str
    number: float | None
    as_marker: float | None


def parse_lavaan(text: str) -> Draft:
    reader = _LavaanReader()
    for line, statement in _statements(text):
        with on_line(line):
            reader.add(statement)
    lines = map(str.rstrip, text.splitlines())
    return reader.finished({line.split()[0] for line in lines if line.endswith(_ANY_SCALE)})


class _LavaanReader:
    """A draft, and the facts that can be judged only once the whole model is known."""

    def __init__(self) -> None:
        self.draft, self.labels = Draft(), Counter[str]()
        self.variances: dict[str, float] = {}
        self.unrelated: set[frozenset[str]] = set()
        self.loadings: dict[tuple[str, str], float | None] = {}  # each one's value as a marker
        self.modelled: set[str] = set()  # the nodes with a written variance, covariance or mean

    def add(self, statement: str) -> None:
        left, operator, right = [*re.split(_OPERATOR, statement, maxsplit=1), "", ""][:3]
        if operator in _ARROWS:
            subjects = [_name(name.strip()) for name in left.split("+")]
            self.draft.join(subjects, "→", [])
            self.draft.mark(subjects if operator in ("=~", "<~") else [], "latent")
            terms = re.split(r"(?<![\d.][eE])\+|\+(?!\d)", right)
            limits.refuse_above(limits.EDGES, len(subjects) * len(terms), "terms in a formula")
            for subject, term in product(subjects, [self.term(term) for term in terms]):
                self.relate(subject, operator, term)
            if operator == "<~":
                self.draft.remarks.append(
                    f"The composite {listing(subjects)} is read as a latent node. Unlike lavaan's, "
                    "it has noise of its own, and no fixed weight."
                )
        elif operator in ("==", "<", ">", "|", "~*~"):
            kind = "threshold or scale" if operator in ("|", "~*~") else "constraint"
            self.draft.remarks.append(f"The {kind} {statement[:60]!r} is left out.")
        elif operator != ":=":  # which only names a function of the coefficients
            raise DagovbError(
                f"{statement[:60]!r} is not a formula of one model. Keep one group or level, and "
                "write y ~ x, a ~~ b or f =~ a."
            )

    def term(self, term: str) -> _Term:
        """One such as b*x, 0.4*x or NA*x."""
        with_start = re.sub(rf"^\s*+{_NUMBER}\s*+\?", r"start(\1)*", term)
        *modifiers, name = (part.strip() for part in with_start.split("*"))
        number, as_marker = None, 1.0
        for modifier in modifiers:
            if found := re.fullmatch(_NUMBER, modifier.replace(" ", "")):
                number = float(found[1])
            elif found := re.fullmatch(rf"start\({_NUMBER}\)", modifier.replace(" ", "")):
                as_marker = float(found[1])
            elif re.fullmatch(_NAME, modifier):
                self.labels[modifier] += modifier != "NA"
            elif not re.fullmatch(_COMPUTED, modifier):  # it would swallow a variable
                raise DagovbError(
                    f"{term.strip()[:60]!r} is not one term. Join terms with +, and write a "
                    "negative coefficient as in y ~ x + -0.4*z."
                )
            elif not modifier.startswith(("start(", "label(")):
                self.draft.remarks.append(f"The constraint {modifier[:40]} on {name} is left out.")
        takes_default = number is None and "NA" not in modifiers
        name = name if name in ("0", "1") else _name(name)
        return _Term(name, number, as_marker if takes_default else None)

    def relate(self, subject: str, operator: str, term: _Term) -> None:
        name, number, as_marker = term
        if operator == "~~" or name == "1":
            self.modelled |= {subject, name}
        if name in ("0", "1"):
            if name == "1" and number is not None:
                self.draft.nodes[subject]["intercept"] = number
        elif operator == "~~" and name == subject:
            self.variances |= {} if number is None else {name: number}
        elif operator == "~~" and number == 0:
            self.draft.add_node(name)
            self.unrelated.add(frozenset((subject, name)))
        else:
            weights = [] if number is None else [Weight.exactly(number)]
            self.draft.join([subject], _ARROWS[operator], [name], weights)
            if operator == "=~" and self.loadings.get((subject, name), 1) is not None:
                self.loadings[subject, name] = as_marker

    def finished(self, unscaled: Set[str]) -> Draft:
        """With what sem() and cfa() add by default. The `unscaled` factors get no marker."""
        if shared := [label for label, uses in self.labels.items() if uses > 1]:
            self.draft.remarks.append(
                f"Coefficients labelled alike ({listing(shared)}) are not kept equal."
            )
        written = self._graph()
        indicators: dict[str, list[str]] = {}
        for factor, indicator in self.loadings:
            indicators.setdefault(factor, []).append(indicator)
        numbered = _numbered(written)
        for factor in (factor for factor in indicators if factor not in unscaled):
            self._set_scale(factor, indicators[factor], has_number=factor in numbered)
        for a, b in _related_by_default(written, self.loadings.keys(), self.modelled):
            if frozenset((a, b)) not in self.unrelated:
                self.draft.join([a], "↔", [b], [])
        self._set_noises(self._graph())
        return self.draft

    def _graph(self) -> DAG:
        return DAG(self.draft.edges["→"], bidirected=self.draft.edges["↔"], nodes=self.draft.nodes)

    def _set_scale(self, factor: str, indicators: list[str], *, has_number: bool) -> None:
        """The first loading is fixed. If the variance is fixed in its place, it is positive."""
        first, remark = indicators[0], self.draft.remarks.append
        if (marker := self.loadings[factor, first]) is not None:
            self.draft.join([factor], "→", [first], [Weight.exactly(marker)])
            if has_number:
                remark(
                    f"As in lavaan, the loading of {first} on {factor} is fixed too. If the other "
                    f"numbers set the scale, write NA*{first}."
                )
        elif factor in self.variances and not has_number:
            self.draft.join([factor], "→", [first], [POSITIVE])
        if len(indicators) == 1 and first not in self.variances:
            remark(
                f"lavaan may take {first} to measure {factor} without error, and the graph does "
                f"not. If it does, write {first} in the place of {factor}."
            )

    def _set_noises(self, dag: DAG) -> None:
        """lavaan's residual variance includes the part that our hidden common causes account for.

        That part is unknown for a link without a number. A fit needs the variance only of a latent
        node, and there takes it to include such links.
        """
        for link in dag.bidirected:
            for end in filter(self.variances.__contains__, link.ends):
                unknown = 0 if end in dag.latent else float("inf")
                self.variances[end] -= abs(link.known.number or unknown)
        for node, variance in self.variances.items():
            if variance > 0:
                self.draft.nodes[node]["eps"] = variance
            else:
                self.draft.remarks.append(
                    f"The variance of {node} is left out, as it leaves no known noise."
                )


def _statements(text: str) -> list[tuple[int, str]]:
    """A line with no operator continues the formula above it."""
    statements: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text.splitlines(), 1):
        bare = re.sub(r'"[^"]*+"?|[#!].*', lambda m: "…" if m[0][0] == '"' else "", line)
        for part in filter(None, map(str.strip, bare.split(";"))):
            if statements and not re.search(_OPERATOR, part):
                statements[-1][1].append(part)
            else:
                statements.append((number, [part]))
    return [(number, " ".join(parts)) for number, parts in statements]


def _name(text: str) -> str:
    if not re.fullmatch(_NAME, text):
        what = "an interaction, which a DAG can't hold" if ":" in text else "not a plain name"
        raise DagovbError(f"{text[:40]!r} is {what}. Name each variable alone, with + between.")
    return text


def _numbered(dag: DAG) -> set[str]:
    """The nodes that have a number other than 0 on some edge."""
    return {end for edge in dag.all_edges if edge.known.number for end in edge.ends}


def _related_by_default(
    dag: DAG, loadings: Set[tuple[str, str]], modelled: Set[str] = frozenset()
) -> Iterator[tuple[str, str]]:
    """Unlinked pairs that sem() lets covary: first causes of one kind, and final effects.

    `loadings` are the edges written with =~, which lavaan does not count as regressions. A measured
    cause that is `modelled` gets only the covariances that are written.
    """
    slopes = [edge for edge in dag.edges if edge.ends not in loadings]
    causes, effects = {edge.source for edge in slopes}, {edge.target for edge in slopes}
    indicators = {indicator for _, indicator in loadings}
    linked = {link.ends for link in dag.bidirected}
    for nodes in causes - dag.latent - effects - modelled, dag.latent - effects, effects - causes:
        group = sorted(nodes - indicators)
        limits.refuse_above(limits.EDGES, math.comb(len(group), 2), "default covariances")
        yield from (pair for pair in combinations(group, 2) if pair not in linked)


def print_lavaan(dag: DAG) -> str:
    """The model, with the covariances that sem() would add of its own accord fixed at 0."""
    if odd := [node for node in dag.nodes if not is_r_name(node)]:
        raise DagovbError(
            f"lavaan has no way to quote the name {odd[0]!r}. Rename it with letters, digits, _ "
            "and ., beginning with a letter."
        )

    def term(edge: Edge, name: str) -> str:
        return name if edge.known.number is None else f"{edge.weight}*{name}"

    terms: dict[str, list[str]] = {f"{node} =~": [] for node in dag.nodes if node in dag.latent}
    # lavaan sets a latent node's scale by fixing its first loading at 1, unless that has NA*.
    scaled = _numbered(dag)
    for edge in dag.edges:
        if edge.source in dag.latent:
            earlier = terms[f"{edge.source} =~"]
            is_freed = not earlier and edge.source in scaled and edge.known.number is None
            earlier.append(f"NA*{edge.target}" if is_freed else term(edge, edge.target))
        else:
            terms.setdefault(f"{edge.target} ~", []).append(term(edge, edge.source))
    for node in dag.latent - scaled:
        if own := terms[f"{node} =~"]:
            own[-1] += f"  {_ANY_SCALE}"
    for link in dag.bidirected:
        terms.setdefault(f"{link.source} ~~", []).append(term(link, link.target))
    loadings = {edge.ends for edge in dag.edges if edge.source in dag.latent}
    for first, second in _related_by_default(dag, loadings):
        terms.setdefault(f"{first} ~~", []).append(f"0*{second}")
    joined = {end for edge in dag.all_edges for end in edge.ends}
    terms |= {f"{node} ~~": [node] for node in dag.observed if node not in joined}
    return "".join(f"{left} {' + '.join(right) or 0}\n" for left, right in terms.items())


def lost_in_lavaan(dag: DAG) -> list[str]:
    return lost_parts(dag, marks=["latent"], weights=lambda w: w.number is not None, lone=True)
