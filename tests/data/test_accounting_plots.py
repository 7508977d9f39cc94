"""The plots of `ovb`, `ladder` and `frisch_waugh` show the result's own numbers."""

import io

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

import dagovb as dv
from tests.data.oracle import survey

ODD = r"$\oops{ 50%_x$"
DATA = survey().rename(columns={"a": ODD})


def drawn(result):
    ax = Figure().subplots()
    assert result.plot(ax) is ax
    picture = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    assert ODD in picture.getvalue()
    return ax


def test_the_shares_lead_from_long_to_short():
    powers = [f"{name}^{k}" for name in "bc" for k in range(2, 8)]
    result = dv.ovb(DATA, "y", "d", [ODD, "b", *powers])
    long, short, *shares = drawn(result).patches
    assert len(shares) == 12
    assert (long.get_width(), short.get_width()) == pytest.approx((result.long, result.short))
    assert shares[-1].get_x() + shares[-1].get_width() == pytest.approx(result.short)


def test_the_ladder_shows_each_interval():
    result = dv.ladder(DATA, "y", "d", [ODD, "b"])
    ends = [bar.get_segments()[0][:, 0] for bar in drawn(result).collections]
    assert np.allclose(ends, result.to_frame()[["low", "high"]])


def test_the_line_through_the_residuals_has_the_estimate_as_its_slope():
    result = dv.frisch_waugh(DATA, "y", "d", ODD, weights="w")
    ax = drawn(result)
    run, rise = np.diff(ax.lines[0].get_xydata(), axis=0)[0]
    assert rise / run == pytest.approx(result.estimate)
    assert len(ax.collections[0].get_offsets()) == result.n
