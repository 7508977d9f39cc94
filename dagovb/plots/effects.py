"""Several effects side by side."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from dagovb.plots.canvas import canvas, label, name_rows
from dagovb.plots.routes import limits_for, whisker
from dagovb.render import palette
from dagovb.render.phrases import confidence
from dagovb.wording.several import level_name, title

if TYPE_CHECKING:
    from dagovb.data.effects import Effects


def forest(result: Effects, ax: Axes | None) -> Axes:
    """A dot for each estimate, on a line for the effect's interval. Only an effect is blue."""
    rows, first = result.rows, result.first
    ax = canvas(ax, height=max(2.6, 1.5 + 0.55 * len(rows)))
    null = 0 if first.scale == "difference" else 1
    limits = limits_for([null, *(v for row in rows for v in (row.estimate, row.low, row.high))])
    names = []
    for place, row in enumerate(rows):
        colour = palette.BLUE if row.verdict == "unbiased" else palette.GREY
        if not math.isnan(row.low):
            whisker(ax, place, (row.low, row.high), limits, colour)
        ax.plot(row.estimate, place, "o", color=colour, markersize=8)
        name = level_name(result, row.level)
        names.append(name if row.verdict == "unbiased" else f"{name}: {row.verdict}")
    ax.axvline(null, color=palette.INK, linewidth=0.8)
    ax.set_xlim(*limits)
    name_rows(ax, names)
    caption = f"{first.measure}, with the effect's {confidence(first.alpha)} interval"
    label(ax, title(result), caption)
    return ax
