"""Systems of disjoint directed paths, which are the monomials of a minor of the total effects.

Let A hold the total effect of each node's noise on each node. The minor of A whose rows are some
ends, and whose columns are as many starts, is

    det A[ends, starts] = Σ sign(π) × (the product of the weights on the paths).

The sum is over all systems of paths from the starts to the ends that share no node, and π is the
permutation by which a system joins the two lists (Lindström 1973; Gessel and Viennot 1985).

Systems are too many to list, but only their signs matter. So they are grown backwards from the
ends, one edge at a time, and of those with the same starts and the same sign only one is kept.

The search holds millions of small sets, so each is an integer with a bit for each member. Then
`a | b` is the union, `a & b` the intersection and `a ^ b` the symmetric difference.
"""

from collections.abc import Container
from typing import NamedTuple

from dagovb.graph.weight import DOWN, UNKNOWN, UP
from dagovb.model.estimand import Estimand

Arrow = tuple[str, str]
"""An edge, as its parent and its child."""

NodeSet = int
"""The nodes have their bits in causal order."""

ArrowSet = int

Factors = int
"""A monomial's sign, as the set of its factors that may be negative: −1, and any unsigned edges.

A square is positive, so the factors of a product are the symmetric difference of two such sets.
"""
_NO_FACTORS, _MINUS_ONE = 0b0, 0b1

Monomials = dict[Factors, ArrowSet]
"""The signs of a minor's monomials, each with the edges of one system that has it."""


class OutOfSteps(Exception):
    pass


class _Extension(NamedTuple):
    """An arrow that can be put in front of a path, which moves its start from child to parent."""

    parent_name: str
    parent: NodeSet
    between: NodeSet  # the nodes that lie between the parent and the child in causal order
    arrow: ArrowSet
    factors: Factors


class PathSystems:
    """The minors whose ends are the controls and one more node, within a budget of `steps`."""

    def __init__(self, estimand: Estimand, steps: int) -> None:
        self.estimand, self._steps_left = estimand, steps
        self._only = {node: 1 << place for place, node in enumerate(estimand.nodes)}
        self._controls = sum(self._only[node] for node in estimand.given)
        self.arrows: list[Arrow] = []
        self._extensions: dict[str, list[_Extension]] = {node: [] for node in estimand.nodes}
        for child in estimand.nodes:
            for parent, weight in sorted(estimand.graph.parents[child].items()):
                if parent not in estimand.given:  # a control ends a path, so none can leave it
                    self._add_arrow(parent, child, weight.sign)

    def nodes_in(self, nodes: NodeSet) -> set[str]:
        return {name for name, node in self._only.items() if node & nodes}

    def arrows_in(self, arrows: ArrowSet) -> set[Arrow]:
        members = set()
        while arrows:
            last = arrows.bit_length() - 1
            members.add(self.arrows[last])
            arrows -= 1 << last
        return members

    def parents(self, child: str) -> list[str]:
        """Those from which a path may come."""
        return [extension.parent_name for extension in self._extensions[child]]

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise OutOfSteps

    def minor(self, starts: NodeSet, end: str, within: Container[Arrow]) -> Monomials:
        """The systems from these `starts`, along only the arrows `within`."""
        return self.minors(end, within, starts).get(starts, {})

    def minors(
        self, end: str, within: Container[Arrow] | None = None, may_start: NodeSet | None = None
    ) -> dict[NodeSet, Monomials]:
        """For each set of starts, the systems that lead from it to `end` and the controls.

        Systems that hold a path of the target are left out, since that is the effect and no bias.
        Two signs stand for all: a minor that has two can already be positive or negative.
        """
        x, y, held = self.estimand.x, self.estimand.y, self.estimand.held
        # At first every path is a single node. The rows are `end` and then the controls, so it
        # takes one swap for each earlier control to put them in causal order.
        swaps = (self._controls & _before(self._only[end])).bit_count()
        sign = _MINUS_ONE if swaps % 2 else _NO_FACTORS
        # A state has the starts so far, and the start of the path to y for as long as that could
        # still grow into a path of the target.
        first = self._controls | self._only[end], y if end == y and y not in held else None
        states: dict[tuple[NodeSet, str | None], Monomials] = {first: {sign: 0}}

        for name, node in reversed(self._only.items()):
            extensions = self._extensions[name]
            if within is not None:
                extensions = [e for e in extensions if (e.parent_name, name) in within]
            starting_here = [state for state in states if state[0] & node]
            self.spend(1 + len(states) // 20 + len(starting_here) * len(extensions))
            may_stay = may_start is None or may_start & node
            for state in starting_here:
                starts, watched = state
                monomials = states[state] if may_stay else states.pop(state)
                other_starts = starts - node
                for parent_name, parent, between, arrow, factors in extensions:
                    if parent & other_starts:
                        continue  # the paths would meet
                    now_watched = watched
                    if watched == name:
                        if parent_name == x:
                            continue  # this would complete a path of the target
                        now_watched = None if parent_name in held else parent_name
                    # Passing another start swaps two columns, which negates the determinant.
                    if (other_starts & between).bit_count() % 2:
                        factors ^= _MINUS_ONE
                    longer = states.setdefault((other_starts | parent, now_watched), {})
                    for sign, system in monomials.items():
                        if len(longer) < 2:
                            longer.setdefault(sign ^ factors, system | arrow)

        by_starts: dict[NodeSet, Monomials] = {}
        for (starts, _), monomials in states.items():
            by_starts.setdefault(starts, {}).update(monomials)
        return by_starts

    def _add_arrow(self, parent: str, child: str, sign: int) -> None:
        source, target = self._only[parent], self._only[child]
        between = _before(target) - _before(source) - source
        arrow = 1 << len(self.arrows)
        own_factor = arrow << 1  # the lowest bit is that of −1
        factors = {UP: _NO_FACTORS, DOWN: _MINUS_ONE}.get(sign, own_factor)
        self._extensions[child].append(_Extension(parent, source, between, arrow, factors))
        self.arrows.append((parent, child))


def product_sign(first: Factors, second: Factors) -> int:
    """An unsigned edge leaves a product's sign unknown, unless it is in both monomials."""
    return {_NO_FACTORS: UP, _MINUS_ONE: DOWN}.get(first ^ second, UNKNOWN)


def _before(node: NodeSet) -> NodeSet:
    """All the nodes before a single one: the bits below its bit."""
    return node - 1
