"""The routes to an effect, as a forest plot."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from dagovb.errors import DagovbError
from dagovb.plots.canvas import canvas, label, name_rows
from dagovb.render import palette
from dagovb.render.phrases import capital, confidence
from dagovb.wording.identified_sets import units
from dagovb.wording.routes import name, subject

if TYPE_CHECKING:
    from dagovb.data.bounds import Bounds
    from dagovb.data.routes.route import Span


def forest(result: Bounds, ax: Axes | None) -> Axes:
    """A bar for the bounds or a dot for a point, on a line for the interval. An arrow is open."""
    if not result.routes:
        raise DagovbError("There is no route to plot. Print the result to see what would give one.")
    ax = canvas(ax, height=max(2.6, 1.5 + 0.55 * len(result.routes)))
    numbers = [end for route in result.routes for end in route.interval]
    numbers += [end for r in result.routes if r.has_estimate for end in (r.lower, r.upper)]
    left, right = limits_for([result.null, *numbers])
    for row, route in enumerate(result.routes):
        colour = palette.BLUE if route is result.route and not result.clashing else palette.GREY
        if route.rejected:
            ax.text(
                (left + right) / 2, row, "rejected", color=palette.RED, ha="center", va="center"
            )
            continue
        whisker(ax, row, route.interval, (left, right), colour)
        lower, upper = (min(max(v, left), right) for v in (route.lower, route.upper))
        if route.has_estimate and upper - lower < (right - left) / 150:
            ax.plot(lower, row, "o", color=colour, markersize=8)
        elif route.has_estimate:
            ax.plot([lower, upper], [row, row], color=colour, linewidth=8, solid_capstyle="butt")
    ax.axvline(result.null, color=palette.INK, linewidth=0.8)
    ax.set_xlim(left, right)
    name_rows(ax, [name(route).removeprefix("the ") for route in result.routes])
    caption = f"effect, with its {confidence(result.alpha)} interval\n{units(result.question)}"
    label(ax, capital(subject(result)), caption.strip())
    return ax


def limits_for(numbers: Iterable[float]) -> Span:
    """The ends of an axis that shows the finite ones, with a margin."""
    shown = list(filter(math.isfinite, numbers))
    margin = 0.08 * (max(shown) - min(shown)) or 1
    return min(shown) - margin, max(shown) + margin


def whisker(ax: Axes, row: int, interval: Span, limits: Span, colour: str) -> None:
    """A line for an interval, with an arrow at an open end."""
    places = [min(max(end, limits[0]), limits[1]) for end in interval]
    ax.plot(places, [row, row], color=colour, linewidth=1.5)
    for end, place, marker in zip(interval, places, "<>", strict=True):
        ax.plot(place, row, marker if math.isinf(end) else "|", color=colour, clip_on=False)
