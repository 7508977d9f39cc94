"""ggdag's `dagify(y ~ x + z, a ~ ~b, exposure = "x")`."""

import json
import re
from collections.abc import Iterable

from dagovb.errors import DagovbError
from dagovb.formats.attributes import MARK_SPELLINGS, lost_parts, marks_of
from dagovb.formats.draft import Draft, on_line
from dagovb.formats.scripts import Piece, Script
from dagovb.graph.dag import DAG

_MARKS = ("exposure", "outcome", "latent")
_RESERVED = "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_[a-z]+_"
_POSITION = r" *(-?[\d.]+(?:e[-+]?\d+)?) *, *(-?[\d.]+(?:e[-+]?\d+)?) *"


def parse_dagify(call: Piece, script: Script) -> Draft:
    if call.kind == "open":
        raise DagovbError(f"Line {call.line}: This dagify( is never closed. Paste all of it.")
    draft, options = Draft(), {}
    for key, pieces in call.arguments():
        if key in (*_MARKS, "labels", "coords"):
            options[key] = pieces
        else:
            with on_line(pieces[0].line):
                _add_formula(draft, key, pieces)
    for key, pieces in options.items():
        if key in _MARKS:
            draft.mark(script.names(pieces, key), MARK_SPELLINGS[key])
        else:
            decorate(draft, key, script.value(pieces))
    return draft


def _add_formula(draft: Draft, key: str | None, pieces: list[Piece]) -> None:
    shape = "".join(
        "n" if p.kind == "word" else p.text if p.kind == "mark" else "?" for p in pieces
    )
    if not re.fullmatch(r"n(\+n)*+~~?n(\+n)*+", shape):
        shown = f"The argument {key}" if key else repr(" ".join(p.text for p in pieces)[:60])
        raise DagovbError(
            f"{shown} is not a formula of plain names. Write y ~ a + b, or a ~~ b for a hidden "
            "common cause, with no interaction, function or variable that holds a formula."
        )
    split = shape.index("~")
    left, right = (
        [p.text for p in side if p.kind == "word"] for side in (pieces[:split], pieces[split:])
    )
    draft.join(left, "↔" if "~~" in shape else "←", right)


def decorate(draft: Draft, key: str, value: object, *, upward: bool = True) -> None:
    """Add `labels` or `coords`. They only change the picture, so computed ones are no error."""
    stated = value if isinstance(value, dict) else {"": None}
    if key == "coords" and stated:
        x, y, names = (
            v if isinstance(v := stated.get(k), dict) else {} for k in ("x", "y", "name")
        )
        points = {str(names.get(k, k)): f"{x[k]},{y.get(k)}" for k in x}
        turned = {node: _turned_over(point) for node, point in points.items()}
        stated = {node: p and (p if upward else points[node]) for node, p in turned.items()}
        stated = stated or {"": None}
    if not all(isinstance(node, str) and isinstance(text, str) for node, text in stated.items()):
        draft.remarks.append(f"The {key} are left out, as they are not written out node by node.")
    for node, text in stated.items():
        if node in draft.nodes and isinstance(text, str):
            draft.nodes[node]["pos" if key == "coords" else "label"] = text


def _turned_over(position: str) -> str | None:
    """In ggdag's plots, y grows upward."""
    if not (found := re.fullmatch(_POSITION, position)):
        return None
    y = found[2]
    return f"{found[1]},{y[1:] if y[0] == '-' else y if y == '0' else '-' + y}"


def print_dagify(dag: DAG) -> str:
    causes: dict[str, list[str]] = {}
    for edge in dag.edges:
        causes.setdefault(edge.target, []).append(_name(edge.source))
    lines = [f"{_name(node)} ~ {' + '.join(names)}" for node, names in causes.items()]
    lines += [f"{_name(link.source)} ~ ~{_name(link.target)}" for link in dag.bidirected]
    if not lines:
        raise DagovbError("dagify needs at least one edge. Save this graph as a .dag file.")
    joined = {end for edge in dag.all_edges for end in edge.ends}
    stated = {node: dag.attributes_of(node) for node in dag.nodes if node in joined}
    marks = marks_of(dag)
    for mark in _MARKS:
        if marked := [_quoted(node) for node in stated if mark in marks[node]]:
            lines.append(f"{mark} = c({', '.join(marked)})")
    if labels := [(node, _quoted(v["label"])) for node, v in stated.items() if "label" in v]:
        lines.append(f"labels = {_vector(labels)}")
    if points := _positions(dag):
        x, y = (_vector((node, points[node][axis]) for node in stated) for axis in (0, 1))
        lines.append(f"coords = list(\n    x = {x},\n    y = {y}\n  )")
    return "dag <- ggdag::dagify(\n  " + ",\n  ".join(lines) + "\n)\n"


def lost_in_dagify(dag: DAG) -> list[str]:
    shown = ["label", "pos"] if _positions(dag) else ["label"]
    return lost_parts(dag, marks=_MARKS, attributes=shown, weights=lambda weight: False)


def _positions(dag: DAG) -> dict[str, list[str]]:
    """ggdag needs a position for every node, or for none."""
    points = {node: _turned_over(dag.attributes_of(node).get("pos", "")) for node in dag.nodes}
    return {node: str(p).split(",") for node, p in points.items()} if all(points.values()) else {}


def is_r_name(name: str) -> bool:
    return bool(re.fullmatch(rf"(?!(?:{_RESERVED})\Z)[^\W\d_][\w.]*", name))


def _name(name: str) -> str:
    escaped = re.sub(r"[\x00-\x1f`\\]", lambda found: f"\\x{ord(found[0]):02x}", name)
    return name if is_r_name(name) else f"`{escaped}`"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _vector(items: Iterable[tuple[str, str]]) -> str:
    return f"c({', '.join(f'{_name(node)} = {value}' for node, value in items)})"
