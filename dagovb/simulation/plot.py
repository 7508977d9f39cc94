"""The sampling distribution of the estimate, against the true effect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from dagovb.plotting import palette
from dagovb.plotting.canvas import canvas, label
from dagovb.simulation.wording import model_names
from dagovb.text.phrases import given, number

if TYPE_CHECKING:
    from dagovb.simulation.verification import Verification


def plot(result: Verification, ax: Axes | None) -> Axes:
    """One model on the estimate's own scale; or two witnesses, each less its own true effect."""
    ax, question = canvas(ax), result.prediction.question
    pair = result.prediction.sign == "ambiguous" and len(result.trials) == 2
    shown = result.trials if pair else result.trials[:1]
    looks = (palette.ORANGE, ""), (palette.SKY, "//")
    for trial, name, (colour, hatch) in zip(shown, model_names(result), looks, strict=False):
        origin = trial.true_effect if pair else 0
        ax.hist(
            trial.estimates - origin, bins=25, color=colour, hatch=hatch, edgecolor="white",
            label=f"{name}: bias {number(trial.bias, 3, signed=True)}" if pair else "estimates",
        )  # fmt: skip
    if pair:
        ax.axvline(0, color=palette.INK, linewidth=2, label="no bias")
    else:
        truth, mean = result.true_effect, result.mean_estimate
        ax.axvline(truth, color=palette.INK, linewidth=2, label=f"true effect {number(truth, 3)}")
        ax.axvline(
            mean, color=palette.RED, linestyle="--", label=f"mean estimate {number(mean, 3)}"
        )
    ax.margins(y=0.25)
    ax.legend(loc="upper center", ncols=3, framealpha=1, edgecolor="white", fontsize=11)
    estimate = f"coefficient on {question.treatment}" + (", less the true effect" if pair else "")
    label(
        ax, f"Estimates {given(result.prediction.controls)}", estimate, f"samples of {result.n:,}"
    )
    return ax
