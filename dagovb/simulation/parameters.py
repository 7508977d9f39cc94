"""Putting numbers on a DAG."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from dagovb import limits
from dagovb.bias.sized_bias import with_every_noise
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG, as_dag
from dagovb.graph.edge import Edge
from dagovb.graph.structure import Structure
from dagovb.graph.weight import Weight
from dagovb.limits import whole_number
from dagovb.model.family import Family, scaling_without_data
from dagovb.model.linear import LinearModel
from dagovb.model.numeric_dag import numeric_dag
from dagovb.model.problem import Problem
from dagovb.model.solver import Floats

_PILOT_ROWS = 200
_MOST_SIGNAL = 1.5  # the sd of all that drawn edges add to a node, over the sd of its noise
_MOST_EXPLAINED = 0.7  # the same limit, as a share of a variance of 1
_MOST_IN_RANGES, _TRIES = 0.95, 20


def stream(seed: int, *purpose: int) -> np.random.Generator:
    """An independent stream of random numbers for each purpose that one seed serves."""
    sequence = np.random.SeedSequence(whole_number("seed", seed, 0), spawn_key=purpose)
    return np.random.Generator(np.random.SFC64(sequence))


def parameterize(dag: DAG, *, seed: int = 0) -> DAG:
    """A fully numeric DAG: stated numbers are kept, and the rest drawn to fit the statements.

    An edge or a reliability with a range gets a number within it. Any other drawn edge moves its
    child by a fair part of that child's noise, so variances stay of one size however deep the
    graph. An unsigned edge gets either sign. With standardised sizes, every node gets variance 1.
    Otherwise an unstated noise_sd becomes 1, so that the result is one model.

    >>> numeric = dv.parameterize(dv.parse("u -> x [-]  x -> y [2]"), seed=1)
    >>> numeric.edges[0].weight < 0, numeric.edges[1].weight, numeric.noise_sd("y")
    (True, 2.0, 1.0)
    """
    return with_every_noise(with_numbers_drawn(dag, seed))


def with_numbers_drawn(dag: DAG, seed: int = 0) -> DAG:
    """As `parameterize`, but a noise_sd of 1 is left unstated, which is quicker."""
    random, dag = stream(seed, 0), as_dag(dag)
    for node in sorted(dag.noisy):
        ranges = {key: ends for key, ends in dag.errors_of(node).items() if ends[0] < ends[1]}
        drawn = {key: _within(Weight.between(*ends), random) for key, ends in ranges.items()}
        dag = dag.with_node(node, **drawn) if drawn else dag
    if dag.is_numeric:
        return dag
    if scaling_without_data(dag) == "standardised":
        return _with_unit_variances(dag, random)
    if any(weight.number is None for weight in dag.sizes):
        dag = dag.with_weights(lambda e: _within(e.known, random) if e.known.has_size else e.weight)
    return _with_signs_drawn(dag, random)


def _within(weight: Weight, random: np.random.Generator) -> float:
    """A number in the range. An open side is cut at twice the other end's size from that end."""
    low = weight.low if weight.low > -math.inf else weight.high - 2 * abs(weight.high)
    high = weight.high if weight.high < math.inf else weight.low + 2 * abs(weight.low)
    share = random.random()
    number = min(max((1 - share) * low + share * high, low), high)
    return _round(number) if low <= _round(number) <= high else number


def _with_signs_drawn(dag: DAG, random: np.random.Generator) -> DAG:
    def noise_sd(node: str) -> float:
        return 1.0 if dag.kind(node) == "logistic" else dag.noise_sd(node) or 1.0

    draw = partial(_signed, random=random)
    links = [
        link._replace(weight=_round(0.7 * draw(link.known) * min(map(noise_sd, link.ends)) ** 2))
        if link.known.number is None
        else link
        for link in sorted(dag.bidirected)
    ]
    graph = Structure.of(
        dag.nodes, *({e.ends: e.known for e in kind} for kind in (dag.edges, links))
    )
    # A small pilot sample tells each node's variance in linear time, binary nodes included.
    pilot: dict[str, np.ndarray] = {}
    drawn: dict[tuple[str, str], float] = {}
    with np.errstate(all="ignore"):
        for node in graph.rank:
            signal, stated = np.zeros(_PILOT_ROWS), np.zeros(_PILOT_ROWS)
            weights = {}
            for parent, weight in sorted(graph.parents[node].items()):
                if weight.number is None:
                    parent_sd = _root_mean_square(pilot[parent], parent)
                    weights[parent] = draw(weight) * noise_sd(node) / parent_sd
                    signal += weights[parent] * pilot[parent]
                else:
                    stated += weight.number * pilot[parent]
            signal_sd = math.sqrt(signal @ signal / _PILOT_ROWS)
            shrink = 1 / max(1, signal_sd / noise_sd(node) / _MOST_SIGNAL)
            drawn |= {(parent, node): _round(shrink * value) for parent, value in weights.items()}
            values = stated + shrink * signal + noise_sd(node) * random.standard_normal(_PILOT_ROWS)
            pilot[node] = values if node not in dag.binary else 0.5 * np.sign(values)
    edges = [edge._replace(weight=drawn.get(edge.ends, edge.weight)) for edge in dag.edges]
    return _centred(dag.replace(edges=edges, bidirected=links), drawn)


def _signed(weight: Weight, random: np.random.Generator) -> float:
    size, coin = random.random(2).tolist()
    return float((0.4 + 0.6 * size) * (weight.sign or math.copysign(1, coin - 0.5)))


def _centred(dag: DAG, drawn: dict[tuple[str, str], float]) -> DAG:
    """Stop drawn edges from pinning a logistic node at 0 or 1, if its intercept is open."""
    logistic = [node for node in dag.nodes if dag.kind(node) == "logistic"]
    if not logistic:
        return dag
    shares = {node: 0.0 for node in dag.nodes if node in dag.binary}
    means = LinearModel.of(dag, dag.structure.rank).means(shares) | shares
    nodes = {node: dag.attributes_of(node) for node in dag.nodes}
    for node in logistic:
        parents = sorted(dag.structure.parents[node])
        if mean_log_odds := sum(drawn.get((parent, node), 0) * means[parent] for parent in parents):
            nodes[node].setdefault("intercept", -mean_log_odds)
    return dag.replace(nodes=nodes)


def _with_unit_variances(dag: DAG, random: np.random.Generator) -> DAG:
    """Draw node after node. Where that leaves some node no room for noise, search instead."""
    if dag.binary:
        raise DagovbError(
            f"Standardised sizes give every node variance 1, which the binary node "
            f"{min(dag.binary)!r} can't have. To simulate, state the sizes in raw units."
        )
    drawn: dict[tuple[str, str], float] = {}
    links = Counter(end for link in dag.bidirected for end in link.ends)

    def link_size(link: Edge) -> float:
        if link.known.has_size or link.known.is_zero:
            return _within(link.known, random)
        return _round(0.25 * _signed(link.known, random) / max(links[end] for end in link.ends))

    def choose(node: str, parents: dict[str, Weight], correlations: Floats) -> Floats:
        is_free = np.array([not weight.has_size for weight in parents.values()], bool)
        sizes = np.array(
            [(_within if w.has_size else _signed)(w, random) for w in parents.values()]
        )
        stated, free = sizes * ~is_free, 0.55 * sizes * is_free
        smallest = np.array([min(max(0, w.low), w.high) for w in parents.values()])
        for _ in range(_TRIES):  # ranges that leave little noise give way first
            if stated @ correlations @ stated > _MOST_IN_RANGES:
                stated = smallest + 0.8 * (stated - smallest)
        least = stated @ correlations @ stated
        # Edges with only a sign shrink until they take no more than their share of what is left.
        most = least + _MOST_EXPLAINED * (1 - least)
        while least < 1 and (stated + free) @ correlations @ (stated + free) > most:
            free *= 0.8
        sizes = stated + [_round(size) for size in free]
        drawn.update(zip(((parent, node) for parent in parents), sizes.tolist(), strict=True))
        return np.asarray(sizes)

    linked = dag.replace(
        bidirected=[k._replace(weight=link_size(k)) for k in sorted(dag.bidirected)]
    )
    try:
        noise = _unit_variance_noise(linked.structure, choose)
    except DagovbError as error:
        family = Family.of(dag, [v for v in dag.structure.rank if v in dag], "standardised")
        family.refuse_if_large(str(error))
        if model := possible_model(Problem(family), random):
            return model
        raise DagovbError(f"No model was found with all these sizes. {error}") from None
    edges = [edge._replace(weight=drawn.get(edge.ends, 0.0)) for edge in dag.edges]
    return _with_noise(linked.replace(edges=edges), noise)


def possible_model(problem: Problem, random: np.random.Generator) -> DAG | None:
    """A model that solves the problem, with enough noise in each node to simulate if it can."""
    for floor in 0.1, 1e-3, 0:
        parameters = tuple(
            p._replace(low=max(p.low, floor)) if p.kind == "noise" and p.low < p.high else p
            for p in problem.family.parameters
        )
        family = replace(problem.family, parameters=parameters)
        if (point := replace(problem, family=family).fits(random)[0]).is_possible:
            return numeric_dag(family, point.theta)
    return None


def standardize(dag: DAG) -> DAG:
    """The same coefficients, with the noise that gives every node variance 1.

    This is how to read standardised path coefficients, such as those that dagitty saves.

    >>> dv.standardize(dv.parse("x -> y [0.6]")).noise_sd("y")
    0.8
    """
    for edge in as_dag(dag).all_edges:
        if edge.known.low != edge.known.high:
            raise DagovbError(
                f"The edge between {edge.source} and {edge.target} has no coefficient, and "
                "standardize needs them all. Give it one."
            )
    if binary := [
        node for node in dag.nodes if dag.attributes_of(node).get("kind", "linear") != "linear"
    ]:
        raise DagovbError(f"{binary[0]!r} is binary, so it can't have variance 1. Remove its kind.")
    dag = dag if dag.is_numeric else dag.with_weights(lambda edge: edge.known.low)
    noise = _unit_variance_noise(
        dag.structure, lambda _, parents, __: np.array([w.low for w in parents.values()])
    )
    return _with_noise(dag, noise)


def _with_noise(dag: DAG, noise: dict[str, float]) -> DAG:
    return dag.with_nodes({node: {"noise_sd": noise[node]} for node in dag.nodes})


def _unit_variance_noise(
    graph: Structure, choose: Callable[[str, dict[str, Weight], Floats], Floats]
) -> dict[str, float]:
    """`choose` gives a node's coefficients, from its parents' weights and their correlations.

    Correlations are kept only among the nodes that still have a child to come.
    """
    last_use = {v: max(map(graph.rank.__getitem__, [v, *graph.children[v]])) for v in graph.rank}
    slots: dict[str, int] = {}
    free: list[int] = []
    width = 0
    for node, rank in graph.rank.items():
        slots[node] = free.pop() if free else width
        width = max(width, slots[node] + 1)
        free += [slots[v] for v in (node, *graph.parents[node]) if last_use[v] == rank]
    limits.refuse_above(limits.CELLS_IN_MEMORY, width**2, "correlations to keep at once")

    correlations, noise = np.zeros((width, width)), {}
    for node, slot in slots.items():
        parents = dict(sorted(graph.parents[node].items()))
        rows = [slots[parent] for parent in parents]
        weights = choose(node, parents, correlations[rows][:, rows])
        with_others = weights @ correlations[rows]
        explained = float(with_others[rows] @ weights)
        if not explained < 1 - 1e-12:
            is_linked = any(parent in graph.hidden for parent in parents)
            links = " Each <-> of size c adds |c|." if is_linked else ""
            raise DagovbError(
                f"The causes of {node!r} alone give it variance {explained:.3g}, which leaves no "
                f"room for noise.{links} Make the coefficients smaller."
            )
        correlations[slot] = correlations[:, slot] = with_others
        correlations[slot, slot], noise[node] = 1, math.sqrt(1 - explained)
    return noise


def _root_mean_square(values: np.ndarray, node: str) -> float:
    spread = math.sqrt(values @ values / len(values))
    if not 0 < spread < math.inf:
        raise DagovbError(f"The variance of {node!r} is out of range. Rescale its coefficients.")
    return spread


def _round(value: float) -> float:
    return float(f"{value:.3g}")
