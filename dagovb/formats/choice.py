"""Choosing one of the graphs in a text, by its name or its number."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dagovb.errors import DagovbError
from dagovb.formats.draft import Draft
from dagovb.render.phrases import listing

Which = str | int | None
"""The variable that a graph is assigned to, or its number from 1. None asks for the only one."""


class Found(NamedTuple):
    """A graph that is not yet read, so that a fault in one does not bar the others.

    One that is not `sure` may be something else, so it is numbered only if no other is sure.
    """

    line: int
    read: Callable[[], Draft]
    sure: bool = True
    name: str = ""


def chosen(found: Sequence[Found], which: Which) -> Found:
    if not found:
        raise DagovbError(
            "There is no graph here. It must be a call of dagify, a quoted text such as "
            '"dag { a -> b }", or a block between ``` marks. Code is never run.'
        )
    graphs = [graph for graph in found if graph.sure] or found
    numbered = {str(number): graph for number, graph in enumerate(graphs, 1)}
    if which is None:
        fitting = graphs
    elif str(which) in numbered:
        fitting = [numbered[str(which)]]
    else:
        fitting = [graph for graph in found if graph.name and graph.name == which]
    if len(fitting) == 1:
        return fitting[0]
    if len(graphs) == 1:
        raise DagovbError(f"There is only one graph here, so leave out graph={which!r}.")
    entries = (f"{number} ({_place(graph)})" for number, graph in numbered.items())
    misfit = f"{'More than one' if fitting else 'No'} graph is called {which!r}. "
    raise DagovbError(
        f"{misfit if which is not None else ''}There are {len(graphs)} graphs here: "
        f"{listing(entries, most=60)}. Choose one by its number or its name with graph= (on the "
        "command line, --graph), or keep only one."
    )


def the_only(draft: Draft, which: Which) -> Draft:
    """The graph of a text that can hold no other."""
    return chosen([Found(1, lambda: draft)], which).read()


def _place(graph: Found) -> str:
    return f"{graph.name}, line {graph.line}" if graph.name else f"line {graph.line}"
