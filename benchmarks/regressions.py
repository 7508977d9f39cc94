"""The data functions beside statsmodels and pyfixest, and the readers beside pandas."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyfixest
from statsmodels.discrete.discrete_model import Logit
from statsmodels.regression.linear_model import OLS
from statsmodels.treatment.treatment_effects import TreatmentEffect

import dagovb as dv
from benchmarks.inputs import names, survey
from benchmarks.measure import Job
from benchmarks.race import against_one, race
from benchmarks.tables import Row, section

_ROWS, _LEVELS = 100_000, 150
_PANEL_ROWS, _WORKERS, _FIRMS, _YEARS = 150_000, 5_000, 1_000, 30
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
            *(_checked(survey(rows)) for rows in (1_000, _ROWS, 10 * _ROWS)),
            _levels("integers", data.assign(g=levels), "C(g)"),
            _levels("text", data.assign(g="level " + levels.astype(str)), "g"),
            *(_weighted(method, data) for method in ("ipw", "aipw")),
        ],
    )
    panels = {shape: _panel(shape) for shape in ("random", "few movers", "band")}
    yield section(
        "Fixed effects and two-way clusters",
        f"`frisch_waugh` with two numeric controls, on {_PANEL_ROWS:,} rows of {_WORKERS:,} "
        f"workers, {_FIRMS:,} firms and {_YEARS} years. A row's firm is drawn at random; or it is "
        "the worker's own in all but 2% of rows (few movers); or it is one of the 30 nearest to "
        "the worker (band). pyfixest has `fixef_rm='none'`, and must agree to 4 digits.",
        [
            _effects("two-way clusters", panels["random"], [], ["worker", "firm"]),
            _effects("two-way clusters, one set", panels["random"], ["worker"], ["worker", "year"]),
            _instrument(panels["random"]),
            *(
                _effects(f"{sets} sets, {shape}", panel, ["worker", "firm", "year"][:sets], [])
                for shape, panel in panels.items()
                for sets in (2, 3)
            ),
        ],
    )
    yield section(
        "Data files",
        f"`read_data` on {_ROWS:,} rows of 12 numbers and a label; a workbook has a fifth of the "
        "rows. pandas is told the separator, checks nothing, and reads workbooks with calamine.",
        list(_files(data)),
    )


def _files(data: pd.DataFrame) -> Iterator[Row]:
    data = data.round(5).assign(arm=np.where(data["d"] > 0, "treated", "control"))
    broken = data.assign(arm=data["arm"].mask(data.index == _ROWS // 2, "two\nlines"))
    gaps = data.assign(arm=data["arm"].mask(data.index % 10 == 0))
    with TemporaryDirectory() as folder:
        text, workbook = Path(folder, "data.txt"), Path(folder, "data.xlsx")
        for job, frame, separator in [
            ("CSV", data, ","),
            ("CSV with a quoted line break", broken, ","),
            ("separated by spaces", data, " "),
            ("separated by spaces, with NA in the last column", gaps, " "),
        ]:
            frame.to_csv(text, sep=separator, index=False, na_rep="NA")
            yield _file(job, text, partial(pd.read_csv, sep=separator), goal=0.5)
        data[: _ROWS // 5].to_excel(workbook, index=False)
        yield _file("`.xlsx`", workbook, partial(pd.read_excel, engine="calamine"), goal=1)


def _file(job: str, path: Path, theirs: Callable[[Path], pd.DataFrame], goal: float) -> Row:
    jobs = {"dagovb": Job(dv.read_data, lambda: path), "pandas": Job(theirs, lambda: path)}
    seconds, _ = race(jobs, theirs(path).equals, _CAP)
    return against_one(job, seconds, "pandas", goal, _CAP)


def _panel(shape: str) -> pd.DataFrame:
    rng = np.random.default_rng(2)
    worker, anywhere, year = (rng.integers(k, size=_PANEL_ROWS) for k in (_WORKERS, _FIRMS, _YEARS))
    own = worker * _FIRMS // _WORKERS
    firm = {
        "random": anywhere,
        "few movers": np.where(rng.random(_PANEL_ROWS) < 0.02, anywhere, own),
        "band": (own + anywhere % 30) % _FIRMS,
    }[shape]
    x0, x1, u, v = rng.normal(size=(4, _PANEL_ROWS))
    d = x0 + np.sin(worker) + firm / _FIRMS + u
    y = d + x1 + np.cos(worker) + np.sin(firm) + year / _YEARS + v
    factors = {"worker": worker, "firm": firm, "year": year}
    return pd.DataFrame({"y": y, "d": d, "x0": x0, "x1": x1, **factors})


def _effects(job: str, data: pd.DataFrame, factors: list[str], cluster: list[str]) -> Row:
    def ours() -> Any:
        controls = ["x0", "x1", *(f"C({factor})" for factor in factors)]
        result = dv.frisch_waugh(data, "y", "d", controls, cluster=cluster)
        return result.estimate, result.se

    def theirs() -> Any:
        formula = "y ~ d + x0 + x1" + (f" | {' + '.join(factors)}" if factors else "")
        vcov: Any = {"CRV1": "+".join(cluster)} if cluster else "HC1"
        fit: Any = pyfixest.feols(formula, data, vcov=vcov, fixef_rm="none")
        return fit.coef()["d"], fit.se()["d"]

    return _row(job, ours, "pyfixest", theirs, goal=2, digits=4)


def _checked(data: pd.DataFrame) -> Row:
    dag = dv.parse(f"{{{' '.join(_XS)}}} -> {{d y}}  d -> y", treatment="d", outcome="y")

    def ours() -> Any:
        result = dv.estimate(dag, data)
        return result.estimate, *(result.interval or ())

    def theirs() -> Any:
        fit: Any = pyfixest.feols(f"y ~ d + {' + '.join(_XS)}", data, vcov="HC1")
        return fit.coef()["d"], *fit.confint().loc["d"]

    job = f"`estimate` with its checks and interval, {len(data):,} rows"
    return _row(job, ours, "pyfixest", theirs, goal=2)


def _instrument(data: pd.DataFrame) -> Row:
    dag = dv.parse("x0 -> d -> y  d <-> y  x1 -> {x0 y}", treatment="d", outcome="y")

    def ours() -> Any:
        result = dv.estimate(dag, data, instrument="x0", cluster="firm")
        return result.estimate, result.se

    def theirs() -> Any:
        fit: Any = pyfixest.feols("y ~ x1 | d ~ x0", data, vcov={"CRV1": "firm"})
        return fit.coef()["d"], fit.se()["d"]

    return _row("`estimate` with an instrument, clustered", ours, "pyfixest", theirs, goal=2)


def _weighted(method: Any, data: pd.DataFrame) -> Row:
    """A tenth of the rows. statsmodels finds its errors by GMM, so only estimates are compared."""
    data = data[: _ROWS // 10]
    data, design = data.assign(d=1 * (data["d"] > 0)), data[_XS[:5]].assign(const=1.0).to_numpy()
    dag = dv.DAG([*product(_XS[:5], "dy"), ("d", "y")], treatment="d", outcome="y")

    def theirs() -> Any:
        treated, outcome = data["d"].to_numpy(), data["y"].to_numpy()
        scores = Logit(treated, design).fit(disp=False)
        return getattr(TreatmentEffect(OLS(outcome, design), treated, scores), method)().effect[0]

    def ours() -> Any:
        return dv.estimate(dag, data, method=method).estimate

    job = f"`estimate`, {method.upper()}, {len(data):,} rows"
    return _row(job, ours, "statsmodels `TreatmentEffect`", theirs, goal=2, digits=4)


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
    job: str,
    ours: Callable[[], Any],
    peer: str,
    theirs: Callable[[], Any],
    goal: float,
    digits: int = 6,
) -> Row:
    expected = theirs()  # which also compiles what pyfixest compiles on first use
    jobs = {"dagovb": Job(lambda _: ours()), peer: Job(lambda _: theirs())}
    seconds, _ = race(jobs, lambda answer: np.allclose(answer, expected, 10.0**-digits, 0), _CAP)
    return against_one(job, seconds, peer, goal, _CAP)
