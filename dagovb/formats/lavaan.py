"""lavaan's model syntax: `y ~ x` is an arrow, `a ~~ b` a hidden cause, `f =~ a` a latent node."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice, product

from dagovb import limits
from dagovb.errors import DagovbError
from dagovb.formats.attributes import lost_parts
from dagovb.formats.dagify import is_r_name
from dagovb.formats.draft import Draft, on_line
from dagovb.graph.dag import DAG
from dagovb.graph.edge import Edge
from dagovb.graph.weight import Weight
from dagovb.render.phrases import listing

_OPERATOR = r"(=~|<~|~\*~|~~|~|:=|==|[<>|]|^\s*(?:level|group|block|class)\s*:)"
_ARROWS = {"~": "←", "<~": "←", "=~": "→", "~~": "↔"}
_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*+"
_NUMBER = r"\(?([-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)\)?"
# What else may stand before a *: a call such as c(1, 2), arithmetic, or a label that was quoted.
_COMPUTED = rf"{_NAME}\s*+\(.*\)|[-+/^().\d\s]++|…"


def parse_lavaan(text: str) -> Draft:
    reader = _LavaanReader()
    for line, statement in _statements(text):
        with on_line(line):
            reader.add(statement)
    return reader.finished()


class _LavaanReader:
    """A draft, and the facts that can be judged only once the whole model is known."""

    def __init__(self) -> None:
        self.draft, self.labels = Draft(), Counter[str]()
        self.variances: dict[str, float] = {}
        self.unrelated: set[frozenset[str]] = set()
        self.loadings: set[tuple[str, str]] = set()

    def add(self, statement: str) -> None:
        left, operator, right = [*re.split(_OPERATOR, statement, maxsplit=1), "", ""][:3]
        if operator in _ARROWS:
            subjects = [_name(name.strip()) for name in left.split("+")]
            self.draft.join(subjects, "→", [])
            self.draft.mark(subjects if operator in ("=~", "<~") else [], "latent")
            terms = re.split(r"(?<![\d.][eE])\+|\+(?!\d)", right)
            limits.refuse_above(limits.EDGES, len(subjects) * len(terms), "terms in a formula")
            for subject, term in product(subjects, [self.term(term) for term in terms]):
                self.relate(subject, operator, *term)
        elif operator in ("==", "<", ">", "|", "~*~"):
            kind = "threshold or scale" if operator in ("|", "~*~") else "constraint"
            self.draft.remarks.append(f"The {kind} {statement[:60]!r} is left out.")
        elif operator != ":=":  # which only names a function of the coefficients
            raise DagovbError(
                f"{statement[:60]!r} is not a formula of one model. Keep one group or level, and "
                "write y ~ x, a ~~ b or f =~ a."
            )

    def term(self, term: str) -> tuple[str, float | None]:
        """The variable in a term such as b*x or 0.4*x, and the value that it is fixed at."""
        without_start = re.sub(rf"^\s*+{_NUMBER}\s*+\?", "", term)
        *modifiers, name = (part.strip() for part in without_start.split("*"))
        number = None
        for modifier in modifiers:
            if found := re.fullmatch(_NUMBER, modifier.replace(" ", "")):
                number = float(found[1])
            elif re.fullmatch(_NAME, modifier):
                self.labels[modifier] += modifier != "NA"
            elif not re.fullmatch(_COMPUTED, modifier):  # it would swallow a variable
                raise DagovbError(
                    f"{term.strip()[:60]!r} is not one term. Join terms with +, and write a "
                    "negative coefficient as in y ~ x + -0.4*z."
                )
            elif not modifier.startswith(("start(", "label(")):
                self.draft.remarks.append(f"The constraint {modifier[:40]} on {name} is left out.")
        return name if name in ("0", "1") else _name(name), number

    def relate(self, subject: str, operator: str, name: str, number: float | None) -> None:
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
            self.loadings.update([(subject, name)] if operator == "=~" else [])

    def finished(self) -> Draft:
        draft, remark = self.draft, self.draft.remarks.append
        dag = DAG(draft.edges["→"], bidirected=draft.edges["↔"], nodes=draft.nodes)
        if shared := [label for label, uses in self.labels.items() if uses > 1]:
            remark(f"Coefficients labelled alike ({listing(shared)}) are not kept equal.")
        # lavaan's residual variance includes the part that our hidden common causes account for.
        for link in dag.bidirected:
            for end in filter(self.variances.__contains__, (link.source, link.target)):
                self.variances[end] -= abs(link.known.number or float("inf"))
        for node, variance in self.variances.items():
            if variance > 0:
                draft.nodes[node]["eps"] = variance
            else:
                remark(f"The variance of {node} is left out, as it leaves no known noise.")
        pairs = _related_by_default(dag, self.loadings)
        free = (f"{a} ~~ {b}" for a, b in pairs if frozenset((a, b)) not in self.unrelated)
        if some := listing(islice(free, 5)):
            remark(
                "Only the covariances that are written are read. lavaan's sem() would add others, "
                f"such as {some}. Write those that you mean, and put 0* in the rest."
            )
        return draft


def _statements(text: str) -> list[tuple[int, str]]:
    """A line with no operator continues the formula above it."""
    statements: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text.splitlines(), 1):
        bare = re.sub(r'"[^"]*+"?|[#!].*', lambda found: "…" * (found[0][0] == '"'), line)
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


def _related_by_default(dag: DAG, loadings: set[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Unlinked pairs that sem() lets covary: first causes of one kind, and final effects.

    `loadings` are the edges written with =~, which lavaan does not count as regressions.
    """
    slopes = [edge for edge in dag.edges if edge.ends not in loadings]
    causes, effects = {edge.source for edge in slopes}, {edge.target for edge in slopes}
    indicators = {indicator for _, indicator in loadings}
    linked = {link.ends for link in dag.bidirected}
    for nodes in causes - dag.latent - effects, dag.latent - effects, effects - causes:
        group = nodes - indicators
        yield from (pair for pair in combinations(sorted(group), 2) if pair not in linked)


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
    scaled = {end for edge in dag.all_edges if edge.known.number for end in edge.ends}
    for edge in dag.edges:
        if edge.source in dag.latent:
            earlier = terms[f"{edge.source} =~"]
            is_freed = not earlier and edge.source in scaled and edge.known.number is None
            earlier.append(f"NA*{edge.target}" if is_freed else term(edge, edge.target))
        else:
            terms.setdefault(f"{edge.target} ~", []).append(term(edge, edge.source))
    for link in dag.bidirected:
        terms.setdefault(f"{link.source} ~~", []).append(term(link, link.target))
    loadings = {edge.ends for edge in dag.edges if edge.source in dag.latent}
    for count, (first, second) in enumerate(_related_by_default(dag, loadings), 1):
        limits.refuse_above(limits.EDGES, count, "covariances to fix at 0")
        terms.setdefault(f"{first} ~~", []).append(f"0*{second}")
    joined = {end for edge in dag.all_edges for end in edge.ends}
    terms |= {f"{node} ~~": [node] for node in dag.observed if node not in joined}
    return "".join(f"{left} {' + '.join(right) or 0}\n" for left, right in terms.items())


def lost_in_lavaan(dag: DAG) -> list[str]:
    return lost_parts(dag, marks=["latent"], weights=lambda w: w.number is not None, lone=True)
