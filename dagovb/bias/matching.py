"""Whether a path in the equation graph counts: the variables off it need an equation each."""

from dataclasses import dataclass

from dagovb.bias.equations import EquationGraph


@dataclass(frozen=True)
class Shortage:
    """Variables that outnumber the equations that the path leaves to them."""

    variables: set[int]


def match(graph: EquationGraph, path: list[int]) -> dict[int, int] | Shortage:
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
            return Shortage(set(displaced_by))
        while link:
            moved[link[0]], holders[link[1]] = link[1], link[0]
            link = displaced_by[link[0]]
    for original, copy in graph.copies.items():
        if copy in on_path and copy + 1 not in on_path:
            moved[original] = copy + 1  # a noiseless equation can't be left unmatched
    return moved
