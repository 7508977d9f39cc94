from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dagovb.reasoning.path import shortened
from dagovb.text.phrases import listing

if TYPE_CHECKING:
    from dagovb.bias.terms import SignedPath

SIGNS = {"+": "+", "-": "−", "?": "?", "0": "0"}


def with_product(route: str, path: SignedPath) -> str:
    """A path, and the multiplication that gives its sign."""
    if set(path.signs) == {"?"} and not path.colliders and not path.held:
        return f"{route}: no signs"
    product = "".join(shortened([f"({SIGNS[sign]})" for sign in path.signs]))
    flips = []
    if path.colliders:
        each = "the open collider" if len(path.colliders) == 1 else "each open collider,"
        flips.append(f"at {each} {listing(path.colliders)}")
    if path.held:
        flips.append(f"as this part of the effect is held back at {path.held}")
    flipped = f", flipped {' and '.join(flips)}," if flips else ""
    return f"{route}: {product}{flipped} = {SIGNS[path.sign]}".replace(", = ", " = ")


def listed(paths: Sequence[SignedPath], complete: bool, most: int) -> list[str]:
    """A line for each of up to `most` paths, shared among the signs; and if there are more."""
    by_sign = [[path for path in paths if path.sign == sign] for sign in "+-?"]
    each = max(1, most // max(1, sum(map(bool, by_sign))))
    shown = [path for group in by_sign for path in group[:each]]
    lines = [str(path) for path in shown]
    if len(shown) < len(paths):
        lines.append("There are more such paths.")
    elif not complete:
        lines.append(
            "There may be more such paths." if shown else "The paths are too tangled to show."
        )
    return lines
