"""The equation graph, whose paths are the terms of the bias.

A regression predicts y with the values that make the noises smallest, given x and the controls.
Move x by one unit, and its effect with it: a few equations, the sources, are now off. Each such
disturbance travels to y through the other equations, and the bias is the sum of what arrives.
docs/background/sign-rule.md states the rule in full.
"""

from collections.abc import Container, Iterator

from dagovb.graph.weight import DOWN, SYMBOLS, UP, Symbol
from dagovb.model.estimand import Estimand
from dagovb.reasoning.question import Question
from dagovb.reasoning.target import on_paths


class EquationGraph:
    """A bipartite graph: vertex 2i is the variable of node i, and vertex 2i + 1 is its equation.

    Nodes that are held fixed have an equation but no variable. A carrier of the effect gets a
    noiseless copy, which stands in for it in the equations of its children that are not carriers.
    """

    def __init__(self, estimand: Estimand) -> None:
        self.estimand = estimand
        self.directed = DirectedPaths(estimand)
        graph, x, carriers = estimand.graph, estimand.x, estimand.carriers
        self.names = list(estimand.nodes)
        variable = {name: 2 * index for index, name in enumerate(self.names)}
        self.fixed = {variable[name] for name in (x, *estimand.given)}
        self.end, self.x_equation = variable[estimand.y], variable[x] + 1

        # entries[equation][variable] == entries[variable][equation] is the sign of that entry.
        self.entries: list[dict[int, int]] = [{} for _ in range(2 * len(self.names))]
        self.copies: dict[int, int] = {}
        self.other_sources: list[tuple[int, int]] = []
        self.has_unsigned = False
        for name in estimand.nodes:
            equation = variable[name] + 1
            if variable[name] not in self.fixed:
                self._join(equation, variable[name], UP)
            for parent, weight in sorted(graph.parents[name].items()):
                sign, source = weight.sign, variable[parent]
                self.has_unsigned |= not sign
                if parent == x and name not in carriers:
                    self.other_sources.append((equation, sign))
                elif source not in self.fixed:
                    leaves = parent in carriers and name not in carriers
                    self._join(equation, self._copy(source) if leaves else source, -sign)

    def name(self, vertex: int) -> str:
        return self.names[vertex // 2]

    def sources(self, *, from_x: bool) -> list[tuple[int, int]]:
        """Source equations with the signs of their factors: x's own, or all the others."""
        if self.estimand.only_attenuated:
            return []
        return [(self.x_equation, DOWN)] if from_x else self.other_sources

    def open_colliders(self, *, from_x: bool) -> set[int]:
        """The equations that a term may pass from parent to parent: the open colliders.

        The equation of x opens colliders as a control does, unless the term starts there.
        """
        queue = [v + 1 for v in sorted(self.fixed) if not (from_x and v + 1 == self.x_equation)]
        found = set(queue)
        for equation in queue:
            for variable in self.entries[equation]:
                if variable + 1 not in found:
                    found.add(variable + 1)
                    queue.append(variable + 1)
        return found

    def _copy(self, original: int) -> int:
        if original not in self.copies:
            copy = self.copies[original] = len(self.entries)
            self.names.append(self.name(original))
            self.entries += {}, {}
            self._join(copy + 1, copy, UP)
            self._join(copy + 1, original, DOWN)
            signs = self.directed.signs(self.name(original), blocked=False)
            self.other_sources += [(copy + 1, sign) for sign in signs]
        return self.copies[original]

    def _join(self, equation: int, variable: int, sign: int) -> None:
        self.entries[equation][variable] = self.entries[variable][equation] = sign


_State = tuple[str, bool, int]


class DirectedPaths:
    """The directed paths from x, grouped by their end, whether they pass a control, and sign.

    Other nodes than the controls may be named as the `blockers`.
    """

    def __init__(self, estimand: Estimand, blockers: Container[str] | None = None) -> None:
        blockers = estimand.given if blockers is None else blockers
        graph, x = estimand.graph, estimand.x
        inside = on_paths(graph, x, estimand.y, estimand.held)
        self._before: dict[_State, list[_State]] = {(x, False, UP): []}
        queue = list(self._before)
        for state in queue:
            node, blocked, sign = state
            for child in sorted(graph.children[node].keys() & inside):
                step = graph.children[node][child].sign
                after = child, blocked or child in blockers, sign * step
                if after not in self._before:
                    self._before[after] = []
                    queue.append(after)
                self._before[after].append(state)

    def signs(self, end: str, *, blocked: bool) -> list[int]:
        return [sign for sign in SYMBOLS if (end, blocked, sign) in self._before]

    def paths(self, end: str, sign: int, *, blocked: bool) -> Iterator[list[str]]:
        """The paths of one group, a shortest one first. No step of this meets a dead end."""
        state = end, blocked, sign
        trail: list[str] = []
        choices = [iter([state] if state in self._before else [])]
        while choices:
            step = next(choices[-1], None)
            if step is None:
                choices.pop()
                del trail[-1:]
            elif self._before[step]:
                trail.append(step[0])
                choices.append(iter(self._before[step]))
            else:
                yield [step[0], *reversed(trail)]


def sign_of_effect(question: Question) -> Symbol:
    """The sign of the true effect, where the signs of the edges settle it; otherwise "?"."""
    passed = question.target.remainder.held_in(question.graph)
    directed = DirectedPaths(Estimand.of(question, ()), blockers=passed)
    signs = directed.signs(question.outcome, blocked=bool(passed))
    return "0" if not signs else SYMBOLS[signs[0]] if len(set(signs)) == 1 else "?"
