"""Small random studies: a true DAG, rows drawn from it, and a question. The seed fixes each."""

import random
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

import dagovb as dv

ROWS = 300
LABELS = np.array(["red", "blue", "green"], dtype=object)
RELIABILITY = 0.8

# How often a node is of each kind.
TREATMENTS = {"linear": 14, "binary": 4, "noisy": 1, "three labels": 1}
OUTCOMES = {"linear": 14, "binary": 5, "noisy": 1}
OTHERS = {
    "linear": 7, "latent": 5, "binary": 3, "two labels": 1, "three labels": 2, "noisy": 1,
    "selected": 1,
}  # fmt: skip


@dataclass(frozen=True, repr=False)
class Study:
    """The effect of x on y. `text` leaves it to the data to show which nodes are binary.

    `options` are those that every function of data takes, and `se` is the kind of standard error.
    """

    text: str
    kinds: dict[str, str]
    has_sizes: bool
    data: pd.DataFrame
    controls: list[str] | None
    effect: str
    options: dict
    se: str

    def __repr__(self):
        missing = self.data.isna().sum()
        return (
            f"{self.text}\nkinds={self.kinds}\ncontrols={self.controls}, effect={self.effect}, "
            f"options={self.options}, se={self.se}, missing={missing[missing > 0].to_dict()}"
        )

    def has(self, kind):
        return kind in self.kinds.values()

    @cached_property
    def dag(self):
        return dv.parse(self.text)

    @cached_property
    def declared(self):
        """The DAG with each two-valued column marked binary, for the calls that see no data."""
        binary = [node for node, kind in self.kinds.items() if kind in ("binary", "two labels")]
        return dv.parse("\n".join([self.text, *(f"{node} [kind=binary]" for node in binary)]))


def random_study(seed):
    """Nodes of every kind, with missing rows, clusters and a background in some studies."""
    draw, noise = random.Random(seed), np.random.default_rng(seed)
    nodes, weights = _random_graph(draw)
    kinds = {
        node: _pick(draw, {"x": TREATMENTS, "y": OUTCOMES}.get(node, OTHERS)) for node in nodes
    }

    # A weight is the true size only between two numbers on a line, in the whole population.
    share_sized = draw.choice([0, 0, 0.6])
    sized = [
        edge
        for edge in weights
        if {kinds[node] for node in edge} <= {"linear", "latent"} and draw.random() < share_sized
    ]
    stated = {edge: _sign(weight) for edge, weight in weights.items()}
    stated |= {edge: "?" for edge in weights if draw.random() < 0.1}
    stated |= {edge: _around(weights[edge], 0.2) for edge in sized}

    options = {}
    if draw.random() < 0.2:
        options["background"] = ["year"]
    if draw.random() < 0.2:
        options["cluster"] = "site"
    se = "classical" if "cluster" not in options and draw.random() < 0.2 else "HC1"

    data = _rows(noise, kinds, weights, options)
    measured = [node for node in nodes if node in data]
    if draw.random() < 0.4:
        for node in draw.sample(measured, draw.randint(1, 2)):
            data[node] = data[node].mask(noise.random(ROWS) < draw.choice([0.1, 0.3]))

    controls = [node for node in measured if node not in ("x", "y") and draw.random() < 0.5]
    return Study(
        text=_text(kinds, stated),
        kinds=kinds,
        has_sizes=bool(sized),
        data=data,
        controls=sorted(controls) if draw.random() < 0.5 else None,
        effect="direct" if draw.random() < 0.25 else "total",
        options=options,
        se=se,
    )


def linear_dag(seed, sizes):
    """A linear DAG with a latent node or two. `sizes` is "signs", "raw" or "standardised"."""
    draw = random.Random(seed)
    nodes, weights = _random_graph(draw)
    others = [node for node in nodes if node not in ("x", "y")]
    # A latent node between others is the hard case, as its variance is not its noise's.
    inner = {source for source, _ in weights} & {target for _, target in weights}
    latent = {draw.choice([node for node in others if node in inner] or others)}
    latent |= {node for node in others if draw.random() < 0.1}
    kinds = {node: "latent" if node in latent else "linear" for node in nodes}

    sd = _standard_deviations(nodes, weights)
    stated = {
        (a, b): {
            "signs": _sign(weight),
            "raw": str(weight),
            "standardised": f"std={weight * sd[a] / sd[b]:.3f}",
        }[sizes]
        for (a, b), weight in weights.items()
    }
    return dv.parse(_text(kinds, stated))


def _random_graph(draw):
    """Three to seven nodes in causal order, and the weight of each edge."""
    nodes = list("abcde"[: draw.randint(1, 5)])
    place = draw.randint(len(nodes) // 2, len(nodes))
    nodes.insert(place, "x")
    nodes.insert(draw.randint(place + 1, len(nodes)), "y")
    density = draw.choice([0.4, 0.55, 0.7])
    weights = {
        edge: draw.choice([-1, 1, 1]) * round(draw.uniform(0.4, 0.9), 2)
        for edge in combinations(nodes, 2)
        if draw.random() < (0.9 if edge == ("x", "y") else density)
    }
    return nodes, weights


def _rows(noise, kinds, weights, options):
    size = 4 * ROWS  # enough to survive selection
    year, site = noise.normal(size=size), noise.integers(40, size=size)
    values, columns, kept = {}, {"year": year, "site": site}, np.ones(size, dtype=bool)
    for node, kind in kinds.items():
        index = np.zeros(size)
        for (source, target), weight in weights.items():
            if target == node:
                index += weight * values[source]
        if "background" in options:
            index += 0.4 * year
        if "cluster" in options:
            index += 0.3 * noise.normal(size=40)[site]

        value = index + noise.normal(size=size)
        if kind in ("binary", "two labels"):
            value = (index - index.mean() + noise.logistic(size=size) > 0).astype(int)
        elif kind == "three labels":
            value = np.digitize(value, np.quantile(value, [1 / 3, 2 / 3]))
        elif kind == "selected":
            value = (value > np.quantile(value[kept], 0.25)).astype(int)
            kept &= value == 1
        values[node] = value

        if kind.endswith("labels"):
            columns[node] = LABELS[value]
        elif kind == "noisy":
            error_sd = value.std() * np.sqrt(1 / RELIABILITY - 1)
            columns[node] = value + noise.normal(scale=error_sd, size=size)
        elif kind not in ("latent", "selected"):
            columns[node] = value
    # Rounded numbers come back unchanged from a CSV file.
    return pd.DataFrame(columns)[kept].head(ROWS).reset_index(drop=True).round(4)


def _standard_deviations(nodes, weights):
    """From Σ = (I − B)⁻¹ (I − B)⁻ᵀ, where every noise has a variance of 1."""
    coefficients = np.array([[weights.get((a, b), 0) for a in nodes] for b in nodes])
    total = np.linalg.inv(np.eye(len(nodes)) - coefficients)
    return dict(zip(nodes, np.linalg.norm(total, axis=1), strict=True))


def _text(kinds, stated):
    marks = {"latent": "latent", "selected": "selected", "noisy": f"reliability={RELIABILITY}"}
    nodes = [f"{node} [{marks[kind]}]" if kind in marks else node for node, kind in kinds.items()]
    edges = [f"{a} -> {b} [{size}]" for (a, b), size in stated.items()]
    return "  ".join([*nodes, *edges, "x [exposure]", "y [outcome]"])


def _pick(draw, frequencies):
    return draw.choices(list(frequencies), list(frequencies.values()))[0]


def _sign(weight):
    return "+" if weight > 0 else "-"


def _around(weight, margin):
    return f"{weight - margin:.2f}..{weight + margin:.2f}"
