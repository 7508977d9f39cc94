"""Finding terms of a wanted sign without listing paths: branch and bound on shortest walks.

A shortest walk is easy to find, but may not be a term. Then the search branches into subproblems,
each with a ban that rules this walk out, such that every true term obeys the bans of one of them.
When no subproblem is left, there is no term.
"""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from dagovb.bias.equations import EquationGraph

SUBPROBLEM_LIMIT = 200
STEP_LIMIT = 1_500_000

# A ban is a step (from, to), or an arrival (~vertex, sign). A walk's first step is from _START.
_Bans = frozenset[tuple[int, int]]
_START = 1 << 60


@dataclass(frozen=True)
class Walk:
    """A path that counts: its vertices, the sign of its source's factor, and its matching."""

    vertices: list[int]
    factor: int
    moved: dict[int, int]


class Search:
    """The terms of one sign, found as they are asked for."""

    def __init__(self, graph: EquationGraph, wanted: int) -> None:
        self.graph, self.wanted = graph, wanted
        self._found: list[Walk] = []
        self._subproblems: deque[tuple[bool, _Bans, list[tuple[int, int]]]] = deque(
            (from_x, frozenset(), []) for from_x in (True, False)
        )
        self._seen: set[tuple[bool, _Bans]] = set()
        self._open_colliders: dict[bool, set[int]] = {}
        self._steps = 0

    @property
    def exhausted(self) -> bool:
        """Whether it is proved that there are no terms but those found."""
        return not self._subproblems

    def walks(self, step_limit: int = STEP_LIMIT) -> Iterator[Walk]:
        """The terms in the order found, until the subproblems or the limits run out."""
        given = 0
        while True:
            while given < len(self._found):
                given += 1
                yield self._found[given - 1]
            if self.exhausted or len(self._seen) >= SUBPROBLEM_LIMIT or self._steps > step_limit:
                return
            self._work()

    def _work(self) -> None:
        from_x, inherited, added = self._subproblems.popleft()
        bans = inherited.union(added)
        if (from_x, bans) in self._seen:
            return
        self._seen.add((from_x, bans))
        shortest = self._shortest(from_x, bans)
        if shortest:
            self._subproblems.extend((from_x, bans, more) for more in self._alternatives(*shortest))

    def _alternatives(self, walk: list[int], signs: list[int]) -> list[list[tuple[int, int]]]:
        """Ways to rule out the walk. If it has no fault, it is recorded as a term first."""
        graph, entries = self.graph, self.graph.entries
        visits = Counter(walk)
        if len(visits) < len(walk):
            repeated = next(vertex for vertex in walk if visits[vertex] > 1)
            arrivals = [
                sign for vertex, sign in zip(walk, signs, strict=True) if vertex == repeated
            ]
            return [[(~repeated, sign)] for sign in arrivals[:2]]
        for original, copy in graph.copies.items():
            if original in visits and copy in visits and copy + 1 not in visits:
                return [
                    [(equation, twin) for equation in entries[twin] if equation != copy + 1]
                    for twin in (original, copy)
                ]
        matching = match(graph, walk)
        if isinstance(matching, HallViolator):
            short = matching.variables
            return [
                [(equation, variable) for variable in entries[equation] if variable not in short]
                for equation in walk[::2]
                if not short.isdisjoint(entries[equation])
            ]
        term = Walk(walk, signs[0], matching)
        if term not in self._found:
            self._found.append(term)
        # Any other term leaves out one of these steps. One with no alternative needs no branch.
        steps = [(a, b) for a, b in pairwise(walk) if len(entries[a]) > 2 - (a == walk[0])]
        return [[step] for step in [*steps, (_START, walk[0])]]

    def _shortest(self, from_x: bool, bans: _Bans) -> tuple[list[int], list[int]] | None:
        """A shortest walk of the wanted sign that obeys the bans, and its sign at each vertex."""
        graph, entries, wanted = self.graph, self.graph.entries, self.wanted
        if from_x not in self._open_colliders:
            self._open_colliders[from_x] = graph.open_colliders(from_x=from_x)
        open_colliders, end = self._open_colliders[from_x], graph.end
        # A state is (vertex, sign, previous vertex, previous state).
        queue: list[tuple[int, int, int, int]] = [
            (source, factor, _START, -1)
            for source, factor in graph.sources(from_x=from_x)
            if (factor or not wanted) and bans.isdisjoint([(_START, source), (~source, factor)])
        ]
        # A walk may not step straight back, so two ways into a vertex open all the ways out.
        entered: dict[tuple[int, int, bool], int | None] = {}
        for index, (vertex, sign, previous, _) in enumerate(queue):
            is_equation, options = vertex & 1, entries[vertex]
            from_parent = is_equation and previous != vertex - 1 and not (from_x and index == 0)
            if from_parent and vertex not in open_colliders:
                options = {vertex - 1: 1} if vertex - 1 in options else {}
            self._steps += len(options)
            for following, entry in options.items():
                after = sign * entry if is_equation else -sign * entry
                if following == previous or (wanted and not after):
                    continue
                if bans and ((vertex, following) in bans or (~following, after) in bans):
                    continue
                if following == end:
                    if after == wanted:
                        return _unwind(queue, (end, after, vertex, index))
                    continue
                key = following, after, vertex == following - 1
                if key not in entered:
                    entered[key] = vertex
                elif entered[key] in (vertex, None):
                    continue
                else:
                    entered[key] = None
                queue.append((following, after, vertex, index))
        return None


def _unwind(
    queue: list[tuple[int, int, int, int]], last: tuple[int, int, int, int]
) -> tuple[list[int], list[int]]:
    states = [last]
    while states[-1][3] >= 0:
        states.append(queue[states[-1][3]])
    states.reverse()
    return [state[0] for state in states], [state[1] for state in states]


@dataclass(frozen=True)
class HallViolator:
    """Variables that outnumber the equations that the path leaves to them (Hall 1935)."""

    variables: set[int]


def match(graph: EquationGraph, path: list[int]) -> dict[int, int] | HallViolator:
    """The variables that must take another equation than their own, each with that equation."""
    on_path = set(path)
    moved: dict[int, int] = {}
    holders: dict[int, int] = {}

    def holder(equation: int) -> int | None:
        own = equation - 1
        return holders.get(equation, None if own in on_path or own in graph.fixed else own)

    for equation in path[::2]:
        start = equation - 1
        if start in on_path or start in graph.fixed:
            continue
        # Breadth first for a free equation: each variable on the way takes the next one's.
        displaced_by: dict[int, tuple[int, int] | None] = {start: None}
        queue, link = [start], None
        for variable in queue:
            for other in graph.entries[variable]:
                if other in on_path:
                    continue
                taken_by = holder(other)
                if taken_by is None:
                    link = variable, other
                    break
                if taken_by not in displaced_by:
                    displaced_by[taken_by] = variable, other
                    queue.append(taken_by)
            if link:
                break
        if link is None:
            return HallViolator(set(displaced_by))
        while link:
            moved[link[0]], holders[link[1]] = link[1], link[0]
            link = displaced_by[link[0]]
    for original, copy in graph.copies.items():
        if copy in on_path and copy + 1 not in on_path:
            moved[original] = copy + 1  # a noiseless equation can't be left unmatched
    return moved
