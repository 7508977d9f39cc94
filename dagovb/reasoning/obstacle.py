"""Why no control set is valid."""

from dataclasses import dataclass

from dagovb.reasoning.path import Path
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.reasoning.separators import minimal_set
from dagovb.reasoning.wording import obstacle as wording


@dataclass(frozen=True)
class Obstacle:
    """What stands in the way of adjustment.

    `selected` are nodes that the sample was selected on and that are to blame. `path` stays open
    whatever is controlled. Measuring the `latent` nodes, and the common causes behind the `links`
    (each a `<->`), would allow a valid set.
    """

    selected: tuple[str, ...]
    path: Path | None = None
    latent: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return wording.sentences(self)


def obstacle(question: Question) -> Obstacle | None:
    """None if some set of observed nodes is valid."""
    graph, selected = question.back_door, question.dag.selected
    if selected & question.forbidden:
        return Obstacle(tuple(sorted(selected & question.forbidden)))
    x, y = question.treatment, question.outcome
    ancestors = graph.ancestors([x, y, *selected])
    best = ancestors & question.allowed
    found = reach(graph, [x], best | selected, open_colliders=ancestors, within=ancestors, until=y)
    if y not in found:
        return None
    path = Path.through(graph, found.walk_to(y))
    unmeasured = (question.dag.latent | graph.hidden.keys()) - question.forbidden - selected
    cure = sorted((minimal_set(question, best, unmeasured) or best) - best)
    opened_by_selection = set(path.colliders) - graph.ancestors([x, y])
    return Obstacle(
        tuple(sorted(graph.descendants(opened_by_selection) & selected)),
        path,
        tuple(node for node in cure if node not in graph.hidden),
        tuple(graph.hidden[node] for node in cure if node in graph.hidden),
    )
