"""Which attributes in square brackets have a meaning, and what it is.

All other attributes are kept as text. If one of those would be mistaken for a mark or a sign, it
is written with an underscore in front, which is taken off again when the file is read.
"""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG
from dagovb.graph.node import FRACTIONS, MARKS, NUMBERS, SavedText
from dagovb.graph.weight import NEGATIVE, POSITIVE, SIZE_KEYS, UNSIGNED, Weight, size_in
from dagovb.render.phrases import listing
from dagovb.tables.spelling import plain, readings

MARK_SPELLINGS = {
    **dict.fromkeys(["exposure", "treatment", "source", "e"], "treatment"),
    **dict.fromkeys(["outcome", "target", "o"], "outcome"),
    **dict.fromkeys(["latent", "unobserved", "l", "u"], "latent"),
    **dict.fromkeys(["adjusted", "a"], "adjusted"),
    **dict.fromkeys(["selected", "s"], "selected"),
}
WEIGHT_KEYS = ("sign", "beta", "coef")
MODEL_KEYS = (*NUMBERS, "kind", *FRACTIONS)
WEIGHTS = "+, -, ?, a number such as 0.4, or a range from low to high such as 0.2..0.5"

_TRUTHS = dict.fromkeys(["", "true", "yes", "1"], True) | dict.fromkeys(["false", "no", "0"], False)
_SIGNS = {"+": POSITIVE, "-": NEGATIVE, "?": UNSIGNED, "positive": POSITIVE, "negative": NEGATIVE}

HasMeaning = Callable[[str, str], bool]


class EdgeMeaning(NamedTuple):
    """What an edge's attributes say. `head` and `tail` tell which ends have an arrowhead.

    Only DOT can move an arrowhead, or hide an edge.
    """

    weights: list[Weight]
    rest: dict[str, str]
    head: bool = True
    tail: bool = False
    visible: bool = True


@lru_cache  # most edges repeat a few signs, and each is looked at more than once
def weight_in(text: str) -> Weight | None:
    """The sign, coefficient or size that a text spells, if it spells exactly one."""
    text = plain(text).strip().lower().removeprefix("(").removesuffix(")")
    if text in _SIGNS:
        return _SIGNS[text]
    if ".." in text or text.startswith(SIZE_KEYS):
        return size_in(text)
    numbers = list(readings(text).values())
    # 1.234 has a decimal point here, but 1,234 could mean two things.
    is_clear = len(numbers) == 1 or "," not in text
    return Weight.exactly(float(numbers[0])) if numbers and is_clear else None


def means_on_node(key: str, value: str) -> bool:
    key = key.lower()
    return key in MARKS or ((key in MARK_SPELLINGS or key == "observed") and is_truth(value))


def means_on_edge(key: str, value: str) -> bool:
    return key.lower() in WEIGHT_KEYS or _is_size_key(key)


def _is_size_key(key: str) -> bool:
    return key == "std" or key.lower() == "or"


def means_on_dot_edge(key: str, value: str) -> bool:
    if means_on_edge(key, value):
        return True
    key = key.lower()
    return (
        key == "dir"
        or (key in ("label", "xlabel") and _is_weight_label(value))
        or (key in ("arrowhead", "arrowtail") and value == "none")
        or (key == "style" and "invis" in value)
    )


def _is_weight_label(text: str) -> bool:
    """An odds ratio in a label is often a finding, and was only a label in saved graphs."""
    return (weight := weight_in(text)) is not None and not weight.odds


def disguised(attributes: Mapping[str, object], has_meaning: HasMeaning) -> dict[str, str]:
    """The attributes, with an underscore before any that would otherwise gain a meaning."""
    texts = {str(key): str(value) for key, value in attributes.items()}
    return {
        f"_{key}" if has_meaning(key.lstrip("_"), text) else key: text
        for key, text in texts.items()
    }


def marks_of(dag: DAG) -> dict[str, list[str]]:
    """Every node's marks, as files spell them."""
    marks: dict[str, list[str]] = {node: [] for node in dag.nodes}
    for mark, nodes in dag.marks.items():
        for node in nodes:
            marks[node].append("exposure" if mark == "treatment" else mark)
    return marks


def lost_parts(
    dag: DAG,
    *,
    marks: Collection[str] = (),
    attributes: Collection[str] = (),
    weights: Callable[[Weight], bool] = lambda weight: True,
    lone: bool = False,
) -> list[str]:
    """What a notation leaves out if it keeps only these marks, node attributes and weights.

    `lone` says whether it keeps a node that has no edges.
    """
    edges = dag.all_edges
    joined = {end for edge in edges for end in edge.ends}
    keys = {key for node in dag.nodes for key in dag.attributes_of(node)} - {*attributes}
    losses = {
        "signs and sizes": [
            f"{edge.source} to {edge.target}"
            for edge in edges
            if edge.weight != "?" and not weights(edge.known)
        ],
        "marks": [f"{v} is {m}" for v, own in marks_of(dag).items() for m in own if m not in marks],
        "nodes with no edges": [] if lone else [node for node in dag.nodes if node not in joined],
        "attributes": sorted(map(str, keys.union(dag.attributes, *(e.attributes for e in edges)))),
    }
    return [f"{what} ({listing(items)})" for what, items in losses.items() if items]


def node_meaning(attributes: Mapping[str, str]) -> dict[str, object]:
    """A node's attributes as `DAG` takes them, with each mark as True or False."""
    meant, rest = _split(attributes, means_on_node)
    meaning: dict[str, object] = {
        key: plain(value) if key in NUMBERS else value for key, value in rest.items()
    }
    for key, value in meant:
        if not is_truth(value):
            raise DagovbError(f"{key} can't be {value!r}. Write true or false.")
        meaning[MARK_SPELLINGS.get(key, "latent")] = _TRUTHS[value.lower()] != (key == "observed")
    return meaning


def edge_meaning(attributes: Mapping[str, str], *, dot: bool) -> EdgeMeaning:
    if not attributes:
        return EdgeMeaning([], {})
    meant, rest = _split(attributes, means_on_dot_edge if dot else means_on_edge)
    weights = [_weight(key, value) for key, value in meant if key in WEIGHT_KEYS or "label" in key]
    drawn = dict(meant)
    for key in filter(_is_size_key, attributes):
        size = weight_in(f"{key}={attributes[key]}")
        if size is None or (isinstance(attributes[key], SavedText) and _clashes(size, weights)):
            rest[key] = attributes[key]
        else:
            weights.append(size)
    direction = drawn.get("dir", "forward").lower()
    if direction not in ("forward", "back", "both", "none"):
        raise DagovbError(f"dir can't be {direction!r}. Write forward, back or both.")
    head = direction in ("forward", "both") and "arrowhead" not in drawn
    tail = direction in ("back", "both") and "arrowtail" not in drawn
    return EdgeMeaning(weights, rest, head, tail, "style" not in drawn)


def _clashes(size: Weight, weights: list[Weight]) -> bool:
    return size.is_zero or any(other not in (UNSIGNED, size.sign_only, size) for other in weights)


def _weight(key: str, value: str) -> Weight:
    weight = weight_in(value or "?")
    if weight is None:
        raise DagovbError(f"{key} can't be {value!r}. Write {WEIGHTS}.")
    return weight


def is_truth(value: str) -> bool:
    return value.lower() in _TRUTHS


def _split(
    attributes: Mapping[str, str], has_meaning: HasMeaning
) -> tuple[list[tuple[str, str]], dict[str, str]]:
    meant, rest = [], {}
    for key, value in attributes.items():
        if not has_meaning(key.lstrip("_"), value):
            rest[key] = value
        elif key.startswith("_"):
            rest[key[1:]] = value
        else:
            meant.append((key.lower(), value))
    return meant, rest
