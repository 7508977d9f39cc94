"""Several effects side by side."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from dagovb.plots.canvas import canvas, label, name_rows
from dagovb.plots.routes import limits_for, whisker
from dagovb.render import palette
from dagovb.result import above

if TYPE_CHECKING:
    from dagovb.data.effects import Effects


def forest(result: Effects, ax: Axes | None) -> Axes:
    """A dot for each estimate, on a line for the effect's interval. Only an effect is blue."""
    rows, first = result.rows, result.first
    ax, null = canvas(ax, height=max(2.6, 1.5 + 0.55 * len(rows))), int(first.scale != "difference")
    limits = limits_for([null, *(v for row in rows for v in (row.estimate, row.low, row.high))])
    names = []
    for place, row in enumerate(rows):
        colour = palette.BLUE if row.verdict == "unbiased" else palette.GREY
        if not math.isnan(row.low):
            whisker(ax, place, (row.low, row.high), limits, colour)
        ax.plot(row.estimate, place, "o", color=colour, markersize=8)
        name = above("wording.several:level_name")(result, row.level)
        names.append(name if row.verdict == "unbiased" else f"{name}: {row.verdict}")
    ax.axvline(null, color=palette.INK, linewidth=0.8)
    ax.set_xlim(*limits)
    name_rows(ax, names)
    caption = f"{first.measure}, with the effect's {100 * (1 - first.alpha):g}% interval"
    label(ax, above("wording.several:title")(result), caption)
    return ax
