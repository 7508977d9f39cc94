"""The terms of a bias, read back as paths in the DAG."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby, islice, pairwise

from dagovb.bias.equations import EquationGraph
from dagovb.bias.exact import DominantPart, attainable
from dagovb.bias.search import STEP_LIMIT, Search, Walk
from dagovb.graph.weight import DOWN, POSITIVE, SYMBOLS, UNKNOWN, UP, Symbol
from dagovb.model.estimand import Estimand
from dagovb.reasoning.paths import Path
from dagovb.result import above

_STEPS_FOR_DISPLAY = 100_000
_STEPS_BEFORE_MORE_TERMS = 30_000
_TRIES = 20


@dataclass(frozen=True)
class SignedPath(Path):
    """A path that pushes the estimate up (`sign` "+"), down ("-") or in an unknown way ("?").

    The sign is the product of the edges' `signs`, flipped at each collider. It flips once more if
    the controls take this part of the effect away: `held` is the node that they hold fixed. It is
    a control if the path is `blocked`, and otherwise lies upstream of one. It is the treatment
    itself if the path is `attenuated`, which means that error in the treatment hides part of it.
    """

    sign: Symbol
    held: str | None
    blocked: bool

    @property
    def attenuated(self) -> bool:
        return self.held == self.nodes[0]

    def __str__(self) -> str:
        return str(above("wording.path_text:with_product")(self))


@dataclass(frozen=True)
class Term:
    """A term of the bias: a directed `lead` from x, and then a walk in the equation graph.

    With no walk, the lead is a causal path that a control blocks, or that error in x attenuates.
    """

    graph: EquationGraph
    sign: int
    lead: list[str]
    walk: Walk | None

    @cached_property
    def nodes(self) -> list[str]:
        """The DAG's nodes along the term, with the copies folded back."""
        names = map(self.graph.name, self.walk.vertices if self.walk else [])
        return [name for name, _ in groupby([*self.lead, *names])]

    @property
    def edges(self) -> list[tuple[str, str]]:
        children = self.graph.estimand.graph.children
        return [(a, b) if b in children[a] else (b, a) for a, b in pairwise(self.nodes)]

    @property
    def path(self) -> SignedPath:
        estimand = self.graph.estimand
        vertices = self.walk.vertices if self.walk else []
        path = Path.through(estimand.graph, self.nodes)
        held = None
        if not self.walk:
            held = next((node for node in self.lead if node in estimand.given), estimand.x)
        elif self.graph.copies.get(vertices[1]) == vertices[0] - 1:
            turns_back = vertices[2:3] == [vertices[1] + 1]
            held = None if turns_back else self.lead[-1]
        return SignedPath(
            path.nodes, path.arrows, path.signs, SYMBOLS[self.sign], held, not self.walk
        )

    def dominant_part(self) -> DominantPart:
        """What makes this term outweigh the rest."""
        edges = set(self.edges)
        if not self.walk:
            return DominantPart(edges, set())
        graph, vertices, moved = self.graph, self.walk.vertices, self.walk.moved
        steps = ((graph.name(variable), graph.name(taken)) for variable, taken in moved.items())
        edges |= {(a, b) for a, b in steps if a != b}  # from a node to its copy is no edge
        unmatched = {variable + 1 for variable in (*graph.fixed, *vertices[1::2], *moved)}
        unmatched -= {*vertices, *moved.values(), *(copy + 1 for copy in graph.copies.values())}
        return DominantPart(edges, set(map(graph.name, unmatched)))


class Terms:
    """All the terms of a regression's bias, by sign. Each is looked for only when asked for."""

    def __init__(self, estimand: Estimand) -> None:
        self.graph = EquationGraph(estimand)
        self._searches = {
            sign: Search(self.graph, sign)
            for sign in SYMBOLS
            if sign != UNKNOWN or self.graph.has_unsigned
        }

    def of_sign(self, sign: int, step_limit: int = STEP_LIMIT) -> Iterator[Term]:
        graph, estimand = self.graph, self.graph.estimand
        if sign not in self._searches:
            return
        for blocked in (True, False) if estimand.column or estimand.only_attenuated else (True,):
            for lead in graph.directed.paths(estimand.y, -sign, blocked=blocked):
                yield Term(graph, sign, lead, None)
        for walk in self._searches[sign].walks(step_limit):
            if walk.vertices[0] - 1 in graph.copies.values():
                leads = graph.directed.paths(
                    graph.name(walk.vertices[0]), walk.factor, blocked=False
                )
            else:
                leads = iter([list(dict.fromkeys([estimand.x, graph.name(walk.vertices[0])]))])
            for lead in leads:
                yield Term(graph, sign, lead, walk)

    def first(self, sign: int) -> Term | None:
        return next(self.of_sign(sign), None)

    def possible(self, sign: int) -> bool:
        """False only if it is proved that no term has this sign."""
        if sign not in self._searches:
            return False
        return self.first(sign) is not None or not self._searches[sign].exhausted

    @cached_property
    def attainable(self) -> dict[int, DominantPart] | None:
        """The exact rule's answer, for when the terms leave the sign open."""
        return attainable(self.graph.estimand)

    def dominant_parts(self, sign: int) -> Iterator[DominantPart]:
        """What could dominate a model whose bias has this sign, the costliest to find last."""
        by_terms = map(Term.dominant_part, chain(self.of_sign(sign), self.of_sign(UNKNOWN)))
        yield from islice(by_terms, 3)
        if attainable(self.graph.estimand, _STEPS_BEFORE_MORE_TERMS) is None:
            yield from islice(by_terms, _TRIES)
        if self.attainable and sign in self.attainable:
            yield from [self.attainable[sign]] * _TRIES

    def sample(self, most: int, only: str | None = None) -> tuple[tuple[SignedPath, ...], bool]:
        """Up to `most` short paths of each sign or of `only` one, and whether these are all."""
        paths: list[SignedPath] = []
        complete = True
        for sign, search in self._searches.items():
            if only not in (None, SYMBOLS[sign]):
                continue
            terms = islice(self.of_sign(sign, _STEPS_FOR_DISPLAY), 3 * most)
            found = sorted(dict.fromkeys(term.path for term in terms), key=lambda p: len(p.nodes))
            paths += found[:most]
            complete &= search.exhausted and len(found) <= most
        return tuple(paths), complete


_WORK_LIMIT = 60_000  # nodes in the equation graphs that are rebuilt


def edges_to_sign(terms: Terms) -> tuple[list[tuple[str, str, str]], bool]:
    """The unsigned edges of all terms, as (from, arrow, to), and whether the list is complete.

    There are none if signed terms already have both signs, since more signs would not help then.
    """
    if terms.first(UP) and terms.first(DOWN):
        return [], True
    estimand = terms.graph.estimand
    graph = estimand.graph
    parents = {node: dict(edges) for node, edges in graph.parents.items()}
    children = {node: dict(edges) for node, edges in graph.children.items()}
    estimand = replace(estimand, graph=replace(graph, parents=parents, children=children))
    edges = []
    for _ in range(1 + _WORK_LIMIT // len(terms.graph.entries)):
        term = terms.first(UNKNOWN)
        if term is None:
            break
        # Any sign will do: it only takes the edge out of the next search.
        for parent, child in term.edges:
            if parents[child][parent].sign == UNKNOWN:
                parents[child][parent] = children[parent][child] = POSITIVE
                ends = graph.hidden.get(parent)
                edges.append((ends[0], "↔", ends[1]) if ends else (parent, "→", child))
        terms = Terms(estimand)
    return edges, not terms.possible(UNKNOWN)
