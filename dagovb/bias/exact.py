"""The exact rule, which decides every graph but can take exponential time.

Let A hold the total effect of each node's noise on each node, and let Z be the controls. Cramer's
rule and the Cauchy–Binet formula make the coefficient on x a weighted mean of ratios,

    β = Σ w(T) H(T) / D(T),    H(T) = det A[(y, Z), T],    D(T) = det A[(x, Z), T],

over the sets T of one node for each regressor. The weight w(T) is proportional to D(T)² times the
noise variances of T, so large enough noises give any one ratio all the weight. Within a ratio, in
turn, any one monomial can outweigh the rest. So the bias can have the sign s exactly when

1. a path of the target has the sign −s, and a control lies on or below it; or
2. for some T, the monomials of D share a sign, and H has one of s times that sign which holds no
   path of the target; or
3. for some T, the monomials of D differ in sign, so that the ratio has a pole.

Factors that H and D share are cancelled first. This is Theorem 2 of docs/background/proof.md.
"""

from collections.abc import Container, Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import chain, pairwise

from dagovb.bias.equations import DirectedPaths
from dagovb.bias.path_systems import Arrow, NodeSet, OutOfSteps, PathSystems, product_sign
from dagovb.graph.weight import DOWN, UNKNOWN, UP
from dagovb.model.estimand import Estimand

STEP_LIMIT = 1_500_000


@dataclass(frozen=True)
class DominantPart:
    """The part of a model that decides the sign of its bias, once the rest is small beside it.

    To build a witness, shrink all but these `edges`, and enlarge these nodes' `noises`.
    """

    edges: set[Arrow]
    noises: set[str]


def attainable(estimand: Estimand, step_limit: int = STEP_LIMIT) -> dict[int, DominantPart] | None:
    """The signs that the bias has in some model, each with its cause. None if steps run out."""
    found: dict[int, DominantPart] = {}
    try:
        for sign, part in chain(_blocked_paths(estimand), _ratios(estimand, step_limit)):
            for possible in (UP, DOWN) if sign == UNKNOWN else (sign,):
                found.setdefault(possible, part)
            if len(found) == 2:
                break
    except OutOfSteps:
        return None
    return found


def _blocked_paths(estimand: Estimand) -> Iterator[tuple[int, DominantPart]]:
    """Condition 1. A causal path is partly lost if a control is on or below it, or x is noisy."""
    graph, y = estimand.graph, estimand.y
    above_controls = graph.ancestors(estimand.given)
    directed = DirectedPaths(estimand, above_controls)
    for blocked in (True, False) if estimand.column else (True,):
        for sign in directed.signs(y, blocked=blocked):
            path = next(directed.paths(y, sign, blocked=blocked))
            to_control = [node for node in path[1:] if node in above_controls][-1:]
            while to_control and to_control[-1] not in estimand.given:
                to_control.append(min(above_controls.intersection(graph.children[to_control[-1]])))
            yield -sign, DominantPart({*pairwise(path), *pairwise(to_control)}, set())


def _ratios(estimand: Estimand, step_limit: int) -> Iterator[tuple[int, DominantPart]]:
    """Conditions 2 and 3: each sign that some ratio H / D gives the bias, or UNKNOWN for both."""
    systems, x, y = PathSystems(estimand, step_limit), estimand.x, estimand.y
    denominators, numerators = systems.minors(x), systems.minors(y)
    reduced_ratios: set[frozenset[Arrow]] = set()
    given_signs: set[int] = set()
    for starts, denominator in denominators.items():
        numerator = numerators.get(starts, {})
        if len(denominator) > 1:
            # The two signs may lie in a factor that the numerator shares, so cancel those.
            system = systems.arrows_in(next(iter(denominator.values())))
            uncancelled = _uncancelled(systems, system)
            if not uncancelled or uncancelled in reduced_ratios:
                continue
            reduced_ratios.add(uncancelled)
            arrows = uncancelled.union(system)
            denominator = systems.minor(starts, x, arrows)
            numerator = systems.minor(starts, y, arrows)
            if len(denominator) > 1:
                near_pole = _fewest_with_pole(systems, starts, arrows)
                yield UNKNOWN, DominantPart(set(near_pole), systems.nodes_in(starts))
        for sign_below, system_below in denominator.items():
            for sign_above, system_above in numerator.items():
                sign = product_sign(sign_below, sign_above)
                if sign not in given_signs:
                    given_signs.add(sign)
                    edges = systems.arrows_in(system_below | system_above)
                    yield sign, DominantPart(edges, systems.nodes_in(starts))


def _fewest_with_pole(systems: PathSystems, starts: NodeSet, arrows: Set[Arrow]) -> Set[Arrow]:
    """Few of the `arrows` on which D still changes sign, so that random weights come near its 0."""
    x = systems.estimand.x
    for arrow in systems.arrows:
        if arrow not in arrows:
            continue
        others = arrows - {arrow}
        if denominator := systems.minor(starts, x, others):
            system = systems.arrows_in(next(iter(denominator.values())))
            fewer = _uncancelled(systems, system, others).union(system)
            if len(systems.minor(starts, x, fewer)) > 1:
                arrows = fewer
    return arrows


def _uncancelled(
    systems: PathSystems, system: Iterable[Arrow], within: Container[Arrow] | None = None
) -> frozenset[Arrow]:
    """The arrows on which a ratio H / D depends, from one `system` of its denominator.

    The ratio is the value of y when x is 1, the controls are 0, and only the starts have noise.
    The system says which equation to solve for each node: that of the next node on its path, or
    else its own. Only the nodes that y depends on, and that depend on x, matter.
    """
    x, y, given = systems.estimand.x, systems.estimand.y, systems.estimand.given
    next_on_path = dict(system)
    inputs: dict[str, set[str]] = {}  # the nodes in the equation that is solved for each node
    queue = [y]
    for node in queue:
        if node not in inputs and node != x and node not in given:
            equation = next_on_path.get(node, node)
            parents = systems.parents(equation)
            if within is not None:
                parents = [parent for parent in parents if (parent, equation) in within]
            inputs[node] = {equation, *parents}
            queue += inputs[node]
    systems.spend(len(queue))

    depend_on_x = {x}
    while more := {v for v in inputs.keys() - depend_on_x if not depend_on_x.isdisjoint(inputs[v])}:
        systems.spend(len(inputs) // 4)
        depend_on_x |= more
    arrows = set()
    for node in depend_on_x - {x}:
        equation = next_on_path.get(node, node)
        arrows |= {(parent, equation) for parent in (inputs[node] & depend_on_x) - {equation}}
    return frozenset(arrows)
