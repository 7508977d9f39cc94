"""The exact rule, which decides every graph but can take exponential time.

Let the noises of a few nodes, one for each regressor, outweigh all others. The coefficient then
tends to a ratio of two sums over systems of disjoint paths from those nodes: to the outcome and the
controls above, and to the treatment and the controls below. Every coefficient is an average of
such ratios, so they show which signs a bias can have. docs/proof.md has the proof.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from dagovb.bias.equations import DirectedPaths
from dagovb.graph.weight import DOWN, UP
from dagovb.model.estimand import Estimand

STEP_LIMIT = 1_500_000

# Sets of nodes and of edges are the bits of an integer, with the nodes in causal order. So is a
# sign: the lowest bit means negative, and each unsigned edge has its own. A product is then an XOR.
_Systems = dict[int, dict[int, int]]
"""For each set of starts, the signs that its systems have, each with the edges of one of them."""


@dataclass(frozen=True)
class Emphasis:
    """A recipe for a witness: shrink all but these `edges`, and enlarge these nodes' `noises`."""

    edges: set[tuple[str, str]]
    noises: set[str]


class _OutOfSteps(Exception):
    pass


def attainable(estimand: Estimand, step_limit: int = STEP_LIMIT) -> dict[int, Emphasis] | None:
    """The signs that the bias has in some model, with a recipe for each. None if steps run out."""
    found: dict[int, Emphasis] = {}
    try:
        for recipes in _touched_paths(estimand), _Ratios(estimand, step_limit).recipes():
            for sign, recipe in recipes:
                found = dict.fromkeys([sign] if sign else [UP, DOWN], recipe) | found
                if len(found) == 2:
                    return found
    except _OutOfSteps:
        return None
    return found


def _touched_paths(estimand: Estimand) -> Iterator[tuple[int, Emphasis]]:
    """A causal path is partly lost if a control lies on or below it, or if x is noisy."""
    graph, y = estimand.graph, estimand.y
    touched = graph.ancestors(estimand.given)
    directed = DirectedPaths(estimand, touched)
    for blocked in (True, False) if estimand.column else (True,):
        for sign in directed.signs(y, blocked=blocked):
            path = next(directed.paths(y, sign, blocked=blocked))
            route = [node for node in path[1:] if node in touched][-1:]
            while route and route[-1] not in estimand.given:
                route.append(min(touched.intersection(graph.children[route[-1]])))
            yield -sign, Emphasis({*pairwise(path), *pairwise(route)}, set())


class _Ratios:
    def __init__(self, estimand: Estimand, steps: int) -> None:
        self.names, self.steps = estimand.nodes, steps
        index = {name: position for position, name in enumerate(self.names)}
        self.x, self.y = index[estimand.x], index[estimand.y]
        self.controls = sum(1 << index[name] for name in estimand.given)
        self.held = {index[name] for name in estimand.held if name in index}
        self.edges: list[tuple[int, int]] = []
        # For each node: its parents that are no controls, each with the edge's bit and sign.
        self.parents: list[list[tuple[int, int, int]]] = [[] for _ in self.names]
        for child, name in enumerate(self.names):
            for parent, weight in sorted(estimand.graph.parents[name].items()):
                if parent not in estimand.given:
                    bit = 1 << len(self.edges)
                    sign = int(weight.sign == DOWN) if weight.sign else 2 * bit
                    self.parents[child].append((index[parent], bit, sign))
                    self.edges.append((index[parent], child))

    def recipes(self) -> Iterator[tuple[int, Emphasis]]:
        """Each sign that some ratio gives the bias. 0 stands for both."""
        below, above = self._systems(self.x), self._systems(self.y)
        seen: set[int] = set()
        for starts, lower in below.items():
            upper = above.get(starts, {})
            if len(lower) > 1:
                # The two signs may lie in a factor that the numerator shares.
                system = next(iter(lower.values()))
                if not (relevant := self._relevant(starts, system)) or relevant in seen:
                    continue
                seen.add(relevant)
                lower, upper = (
                    self._from(starts, end, relevant | system) for end in (self.x, self.y)
                )
                if len(lower) > 1:
                    yield 0, self._recipe(starts, self._around_pole(starts, relevant | system))
            for sign, system in lower.items():
                for other, edges in upper.items():
                    product = {0: UP, 1: DOWN}.get(sign ^ other, 0)
                    yield product, self._recipe(starts, system | edges)

    def _around_pole(self, starts: int, edges: int) -> int:
        """Few edges on which the denominator still changes sign, so that draws come near its 0."""
        for bit in (1 << index for index in range(edges.bit_length()) if edges >> index & 1):
            for system in list(self._from(starts, self.x, edges ^ bit).values())[:1]:
                fewer = self._relevant(starts, system, edges ^ bit) | system
                if len(self._from(starts, self.x, fewer)) > 1:
                    edges = fewer
        return edges

    def _from(self, starts: int, end: int, edges: int) -> dict[int, int]:
        return self._systems(end, edges, starts).get(starts, {})

    def _systems(self, end: int, edges: int = -1, stops: int = -1) -> _Systems:
        """The systems to `end` and the controls, less those that hold a path of the target.

        They grow backwards, latest node first, along `edges`, and may start at any of the `stops`.
        A key has the starts so far, and the start of the path to y, which must not be the target's.
        """
        guarded = end if end == self.y and end not in self.held else -1
        sign = (self.controls & (1 << end) - 1).bit_count() & 1
        found = {(self.controls | 1 << end, guarded): {sign: 0}}
        for node in reversed(range(len(self.names))):
            moves = [move for move in self.parents[node] if move[1] & edges]
            waiting = [key for key in found if key[0] >> node & 1]
            self._spend(1 + len(found) // 20 + len(waiting) * len(moves))
            for key in waiting:
                starts, head = key
                signs = found[key] if stops >> node & 1 else found.pop(key)
                for parent, bit, factor in moves:
                    if starts >> parent & 1 or (head, parent) == (node, self.x):
                        continue
                    # Passing another path's start swaps two rows of a determinant.
                    factor ^= (starts & (1 << node) - (1 << parent)).bit_count() & 1
                    after = head if head != node else -1 if parent in self.held else parent
                    grown = found.setdefault((starts ^ 1 << node | 1 << parent, after), {})
                    for sign, system in signs.items():
                        if len(grown) < 2:  # two signs are as good as all
                            grown.setdefault(sign ^ factor, system | bit)
        merged: _Systems = {}
        for (starts, _), signs in found.items():
            merged.setdefault(starts, {}).update(signs)
        return merged

    def _relevant(self, starts: int, system: int, edges: int = -1) -> int:
        """Those of the `edges` on which this ratio depends.

        The ratio is the value of y when x is 1, the controls are 0, and only the `starts` have
        noise. The system says which equation to solve for each node: that of the next node on its
        path, or else its own. Only nodes that move y and are moved by x matter.
        """
        solved_by = dict(self._listed(system))
        inputs: dict[int, dict[int, int]] = {}  # what each node is solved from, and by which edge
        queue = [self.y]
        for node in queue:
            if node not in inputs and node != self.x and not self.controls >> node & 1:
                equation = solved_by.get(node, node)
                parents = {parent: bit for parent, bit, _ in self.parents[equation] if bit & edges}
                inputs[node] = {equation: 0, **parents}
                queue += inputs[node]
        self._spend(len(queue))
        moved = {self.x}
        while more := {v for v in inputs.keys() - moved if not moved.isdisjoint(inputs[v])}:
            self._spend(len(inputs) // 4)
            moved |= more
        return sum(bit for v in moved - {self.x} for u, bit in inputs[v].items() if u in moved)

    def _listed(self, edges: int) -> Iterator[tuple[int, int]]:
        while edges:
            last = edges.bit_length() - 1
            edges ^= 1 << last
            yield self.edges[last]

    def _recipe(self, starts: int, edges: int) -> Emphasis:
        names = self.names
        noises = {name for position, name in enumerate(names) if starts >> position & 1}
        return Emphasis({(names[a], names[b]) for a, b in self._listed(edges)}, noises)

    def _spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise _OutOfSteps
