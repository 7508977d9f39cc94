"""The data functions beside statsmodels and pyfixest."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyfixest
from statsmodels.regression.linear_model import OLS

import dagovb as dv
from benchmarks.inputs import names, survey
from benchmarks.measure import Job
from benchmarks.race import against_one, race
from benchmarks.tables import Row, section

_ROWS, _LEVELS = 100_000, 150
_CAP = 10
_XS = names(10, "x")


def run() -> Iterator[str]:
    data = survey(_ROWS)
    levels = pd.Series(np.random.default_rng(1).integers(_LEVELS, size=_ROWS))
    yield section(
        "Regressions",
        f"{_ROWS:,} rows. dagovb and pyfixest start from a data frame; statsmodels is handed its "
        "arrays ready made. Estimates, shares and HC1 errors must agree to 6 digits.",
        [
            _ladder(data),
            _ovb(data),
            _levels("integers", data.assign(g=levels), "C(g)"),
            _levels("text", data.assign(g="level " + levels.astype(str)), "g"),
        ],
    )


def _ladder(data: pd.DataFrame) -> Row:
    y, design = data["y"].to_numpy(), np.column_stack([np.ones(_ROWS), data[["d", *_XS]]])
    designs = [np.asfortranarray(design[:, :width]) for width in range(2, design.shape[1] + 1)]

    def ours() -> Any:
        result = dv.ladder(data, "y", "d", [[x] for x in _XS])
        return result.estimates, result.ses

    def theirs() -> Any:
        fits = [OLS(y, design).fit(cov_type="HC1") for design in designs]
        return [fit.params[1] for fit in fits], [fit.bse[1] for fit in fits]

    return _row("`ladder`, 10 steps, HC1", ours, "statsmodels arrays", theirs, goal=3)


def _ovb(data: pd.DataFrame) -> Row:
    def ours() -> Any:
        return dv.ovb(data, "y", "d", _XS).shares

    def theirs() -> Any:
        fit: Any = pyfixest.feols(f"y ~ d + {' + '.join(_XS)}", data)
        shares = fit.decompose(decomp_var="d", only_coef=True).results.absolute
        return [shares[x] for x in _XS]

    return _row("`ovb`, 10 omitted", ours, "pyfixest `decompose`", theirs, goal=5)


def _levels(kind: str, data: pd.DataFrame, term: str) -> Row:
    def ours() -> Any:
        result = dv.frisch_waugh(data, "y", "d", ["x0", "x1", term])
        return result.estimate, result.se

    def theirs() -> Any:
        fit: Any = pyfixest.feols("y ~ d + x0 + x1 | g", data, vcov="HC1")
        return fit.coef()["d"], fit.se()["d"]

    job = f"`frisch_waugh`, {_LEVELS} levels as {kind}"
    return _row(job, ours, "pyfixest fixed effects", theirs, goal=2)


def _row(
    job: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any], goal: float
) -> Row:
    expected = theirs()  # which also compiles what pyfixest compiles on first use
    jobs = {"dagovb": Job(lambda _: ours()), peer: Job(lambda _: theirs())}
    seconds, _ = race(jobs, lambda answer: np.allclose(answer, expected, rtol=1e-6, atol=0), _CAP)
    return against_one(job, seconds, peer, goal, _CAP)
