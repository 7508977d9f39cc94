"""The routes to the effect, as the rows of a forest plot for the page to paint."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dagovb.reasoning.missing_arrows import MissingArrow
from dagovb.render import html
from dagovb.render.phrases import confidence

if TYPE_CHECKING:
    from dagovb.data.bounds import Bounds
    from dagovb.data.routes.route import Route

_MARGIN = 0.08  # of the width, on each side, into which only an open end runs


def forest(bounds: Bounds) -> dict[str, Any]:
    """Each place is a share of the plot's width, so 0 and 1 are open ends."""
    numbers = [v for route in bounds.routes for v in (*_estimate(route), *route.interval)]
    shown = [bounds.null, *(v for v in numbers if bounds.floor < v < math.inf)]
    least, most = min(shown), max(shown)

    def places(values: Iterable[float]) -> list[float]:
        opened = (-math.inf if value == bounds.floor else value for value in values)
        shares = ((value - least) / (most - least or 1) for value in opened)
        return [min(max(_MARGIN + (1 - 2 * _MARGIN) * share, 0), 1) for share in shares]

    rows = [
        {
            "html": html.render(route.explain()),
            "leads": route is bounds.route and not bounds.clashing,
            "estimate": places(_estimate(route)),
            "interval": [] if route.rejected else places(route.interval),
            "restsOn": _rests_on(route),
        }
        for route in bounds.routes
    ]
    level = confidence(bounds.alpha)
    caption = (
        f"A dot or a bar is the effect, a thin line its {level} interval, and the upright line "
        f"{bounds.null}. Point at a route to see missing arrows (dotted) and statements that it "
        "rests on."
    )
    return {"rows": rows, "zero": places([bounds.null])[0], "caption": caption}


def _estimate(route: Route) -> tuple[float, ...]:
    return (route.lower, route.upper) if route.has_estimate and not route.rejected else ()


def _rests_on(route: Route) -> dict[str, Any]:
    """The edges to draw, and the nodes and edges to light, as the page names them."""
    missing: list[list[Any]] = []
    items: list[list[Any]] = [[a, b, arrow == "↔"] for a, arrow, b, _ in route.signs]
    for item in route.statements:
        nodes = item.edge[::2]
        if len(nodes) == 1:
            items.append([*nodes])
        else:
            # An `Assumption` spells a link "↔", and a `MissingArrow` "<->".
            ends = [*nodes, item.edge[1] in ("↔", "<->")]
            is_missing = isinstance(item, MissingArrow) or item.kind == "missing arrow"
            (missing if is_missing else items).append(ends)
    nodes_at_ends = [[node] for edge in items + missing for node in edge[:2]]
    return {"items": items + nodes_at_ends, "missing": missing}
