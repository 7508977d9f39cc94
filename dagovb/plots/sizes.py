"""The bounds on an effect, against the size of one edge."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from dagovb.plots.canvas import canvas, label
from dagovb.render import palette
from dagovb.render.phrases import number
from dagovb.wording.identified_sets import units

if TYPE_CHECKING:
    from dagovb.data.bounds import Bounds
    from dagovb.data.structural.identified_set import IdentifiedSet
    from dagovb.data.structural.what_if import Profile


def profile(result: IdentifiedSet | Bounds, found: Profile, ax: Axes | None) -> Axes:
    ax, sizes, ends = canvas(ax), found.sizes, np.array([found.lower, found.upper])
    # Bounds fly off at the edge of what is possible, so the typical ones set the scale.
    finite = abs(ends[np.isfinite(ends)])
    reach = 4 * np.median(finite) if finite.size and finite.any() else 1
    null = int(result.question.scale in ("ratio", "odds"))
    shown = np.append(ends.clip(-reach, reach), null)
    margin = 0.05 * np.ptp(shown)
    lower, upper = ends.clip(-1e3 * reach, 1e3 * reach)
    ax.fill_between(sizes, lower, upper, color=palette.SKY, alpha=0.5, linewidth=0)
    ax.plot(sizes, upper, color=palette.BLUE, linewidth=2, marker="o" if len(sizes) == 1 else "")
    ax.plot(sizes, lower, color=palette.BLUE, linewidth=2, label="possible effects")
    ax.axhline(null, color=palette.INK, linewidth=0.8)
    ax.set_xlim(ax.get_xlim())
    if any(np.isfinite(end) and end for end in found.stated):
        low, high = np.clip(found.stated, *ax.get_xlim())
        ax.axvspan(low, high, color=palette.GREY, alpha=0.25, linewidth=2, label="stated size")
    if found.tipping_point is not None:
        words = f"tipping point: {number(found.tipping_point, 3)}"
        ax.axvline(found.tipping_point, color=palette.RED, linestyle="--", linewidth=2, label=words)
    ax.set_ylim(shown.min() - margin, shown.max() + margin)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, frameon=False, fontsize=11)
    size = " ".join(found.edge) + (", standardised" if found.is_standardised else "")
    across = (
        f"{'odds ratio' if found.is_odds else 'size'} of {size}"
        if found.edge[1:]
        else f"reliability of {found.edge[0]}"
    )
    upward = textwrap.fill(f"effect {units(result.question)}", 40)
    label(ax, f"Bounds on {result.question}", across, upward)
    return ax
