"""Tables for a paper: the numbers of a result, with one note and no commentary."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from dagovb.data.ols.two_stage import InstrumentRatio
from dagovb.errors import DagovbError
from dagovb.reasoning.target import Nodes, Target
from dagovb.render.blocks import Table
from dagovb.render.phrases import MOST_NAMES, capital, confidence, listing, span
from dagovb.wording.assumptions import estimator
from dagovb.wording.identified_sets import units
from dagovb.wording.instrumented import confidence_set
from dagovb.wording.mediation import formula, letters_of
from dagovb.wording.regression_notes import kind_of_errors, p_value
from dagovb.wording.routes import as_measure, name as route_name
from dagovb.wording.several import level_name

if TYPE_CHECKING:
    from dagovb.data.balance import Balance
    from dagovb.data.bounds import Bounds
    from dagovb.data.effects import Effects
    from dagovb.data.estimate_result import AdjustedFit, Estimate, TwoStage
    from dagovb.data.estimators.combination import Combined
    from dagovb.data.ladder import Ladder
    from dagovb.data.ols.regression import Regression
    from dagovb.data.ovb import Decomposition
    from dagovb.data.sample.common_sample import Sample
    from dagovb.data.structural.identified_set import IdentifiedSet

_STARS = {"*": 0.1, "**": 0.05, "***": 0.01}
_MOST_DECIMALS = 6  # beyond these, numbers are given in scientific notation
_VERDICTS = {
    "unbiased": "Effect",
    "among the selected": "Effect among the selected",
    "approximate": "Approximate effect",
    "local": "Local effect",
    "biased": "Biased estimate",
}


class _Cell(NamedTuple):
    """A number, with its standard error or standard deviation to go below it."""

    value: float
    spread: float | None = None
    p: float = math.nan
    is_widened: bool = False
    interval: tuple[float, float] | None = None


_Column = Mapping[str, "_Cell | str"]


@dataclass(frozen=True)
class TableStyle:
    """The options of `table`. Each of the functions below gives its columns to `build`."""

    digits: int | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    stars: bool = False
    caption: str = ""

    def label(self, name: str) -> str:
        return str(self.labels.get(name, name))

    def build(
        self, columns: Mapping[str, _Column], footer: Mapping[str, Sequence[str]], note: str
    ) -> Table:
        """A column's cells are by the name of their row. Rows of numbers come first."""
        found = [(row, cell) for column in columns.values() for row, cell in column.items()]
        numbers = [cell for _, cell in found if isinstance(cell, _Cell)]
        digits = _enough_digits(numbers) if self.digits is None else self.digits

        def fixed(value: float) -> str:
            text = f"{round(value, digits) + 0.0:,.{digits}f}"
            if self.digits is None and digits > _MOST_DECIMALS:
                text = re.sub(r"e([+-])0", r"e\1", f"{value:.3g}")
            return text.replace("inf", "∞").replace("nan", "none").replace("-", "−")

        def lines(cell: _Cell | str) -> tuple[str, str, str]:
            if isinstance(cell, str):
                return cell, "", ""
            stars = "*" * sum(self.stars and cell.p < level for level in _STARS.values())
            spread = "" if cell.spread is None else f"({fixed(cell.spread)})"
            interval = f"[{', '.join(map(fixed, cell.interval))}]" if cell.interval else ""
            return fixed(cell.value) + stars, spread, interval

        rows = []
        for name in dict(sorted(found, key=lambda item: isinstance(item[1], str))):
            upper, *below = zip(*(lines(c.get(name, "")) for c in columns.values()), strict=True)
            rows += [[self.label(name), *upper], *(["", *line] for line in below if any(line))]
        if self.stars and not all(math.isnan(cell.p) for cell in numbers):
            key = ", ".join(f"{mark}\xa0p\xa0<\xa0{level}" for mark, level in _STARS.items())
            note += f" {key}."
        if self.stars and any(cell.is_widened for cell in numbers):
            note += " Tests allow for few influential rows or clusters."
        header = ["", *map(self.label, columns)]
        foot = [[self.label(name), *cells] for name, cells in footer.items()]
        return Table(header, rows, foot, caption=self.caption, note=note)

    def errors(self, sample: Sample) -> str:
        weights = f" Weighted by {self.label(sample.weights.name)}." if sample.weights else ""
        return f"In parentheses: {kind_of_errors(sample)}.{weights}"


def _enough_digits(cells: Iterable[_Cell]) -> int:
    """Two significant digits for the smallest error, or with no errors, three for any number."""
    sizes = [abs(cell.value) / 10 if cell.spread is None else cell.spread for cell in cells]
    largest = max(filter(math.isfinite, sizes), default=0)
    smallest = min((size for size in sizes if 1e-12 * largest < size < math.inf), default=0.01)
    return max(1 - math.floor(math.log10(smallest)), 2)


def _column(fitted: Regression, groups: Mapping[str, Sequence[str]]) -> dict[str, _Cell | str]:
    """The treatment's coefficient, and "Yes" or "No" for each group of controls."""
    held = {variable.name for variable in fitted.controls}
    cell = _Cell(fitted.estimate, fitted.se, fitted.p_value, fitted.is_widened)
    marks = {name: "Yes" if held.issuperset(group) else "No" for name, group in groups.items()}
    return {fitted.regressors[0].name: cell, **marks}


def _fit(fits: Sequence[Regression], *blanks: str) -> dict[str, list[str]]:
    return {
        "Observations": [*(f"{fitted.sample.n:,}" for fitted in fits), *blanks],
        "R²": [*(f"{fitted.r2:.3f}" for fitted in fits), *blanks],
    }


def ladder(result: Ladder, style: TableStyle) -> Table:
    groups: dict[str, list[str]] = {}
    for step, names in result.steps.items():
        if step.startswith("+ ") or step == "base controls":  # the user gave it no name
            groups |= {name: [name] for name in names}
        elif names:
            groups[step] = list(names)
    fits = list(result.regressions.values())
    columns = {f"({i})": _column(fitted, groups) for i, fitted in enumerate(fits, 1)}
    note = f"The outcome is {style.label(result.outcome)}. {style.errors(result.sample)}"
    return style.build(columns, _fit(fits), note)


def decomposition(result: Decomposition, style: TableStyle) -> Table:
    fits = short, long = result.short_regression, result.long_regression
    single = {
        name: _Cell(result.gamma[name], se, long.p_value_of(result.gamma[name], se))
        for name, se in zip(map(str, result.gamma_se.index), result.gamma_se, strict=True)
        if result.groups.get(name) == (name,)
    }
    groups = {name: group for name, group in result.groups.items() if name not in single}
    groups |= {name: (name,) for name in result.controls}
    names = result.treatment, *result.groups
    gaps = zip(
        names, [result.bias, *result.shares], [result.bias_se, *result.share_se], strict=True
    )
    columns: dict[str, _Column] = {
        "Short": _column(short, groups),
        "Long": _column(long, groups) | single,
        "Short − long": {name: _Cell(gap, se, long.p_value_of(gap, se)) for name, gap, se in gaps},
    }
    note = (
        f"The outcome is {style.label(result.outcome)}. The last column gives the change in the "
        f"coefficient on {style.label(result.treatment)}, and the share of it that is due to each "
        f"omitted variable. {style.errors(result.sample)}"
    )
    return style.build(columns, _fit(fits, ""), note)


def estimate(result: Estimate, style: TableStyle) -> Table:
    if not result.regressions:
        raise DagovbError("There is no estimate to put in a table. Print the result to see why.")
    fits = [side.regression for side in result.regressions]
    arms = {fitted.regressors[0].name for fitted in fits}
    groups = {v.name: [v.name] for fitted in fits for v in fitted.controls if v.name not in arms}
    columns: dict[str, dict[str, _Cell | str]] = {}
    for side in result.regressions:
        cell = {side.regression.regressors[0].name: _cell_of(side)}
        heading = _heading(side.verdict)
        columns[heading] = columns.get(heading, {}) | _column(side.regression, groups) | cell
    status = "The headings hold if the DAG is right."
    if result.verdict == "contradicted" or result.contradicted_sign:
        status = "The headings come from the DAG, which these estimates contradict."
    measure = f"{result.measure} among the treated" if result.study.on_treated else result.measure
    notes = [
        f"The outcome is {style.label(fits[0].outcome.name)}, and the number is the {measure} from "
        f"{estimator(result.method, groups)}.",
        status,
        style.errors(result.sample),
        *_of_ratios(result, style),
    ]
    if result.base is not None:
        notes.append(f"The base level is {style.label(result.base)}.")
    return style.build(columns, {"Observations": [f"{result.n:,}"] * len(columns)}, " ".join(notes))


def combined(result: Combined, style: TableStyle) -> Table:
    letters = letters_of(result)
    cells = {_effect(result.question.target, style): _cell(result)}
    cells |= {f"{letters[t]}: {_effect(t, style)}": _cell(p) for t, p in result.pieces.items()}
    held = [
        f"{letters[target]} controls for {listing(map(style.label, piece.controls or ()))}"
        for target, piece in result.pieces.items()
        if piece.controls
    ]
    notes = [f"The first row is {formula(result)}."]
    if held:
        notes.append(f"{'; '.join(held)}.")
    if result.interval:
        level = confidence(result.alpha)
        notes.append(f"With {level} confidence, the effect is {span(*result.interval)}.")
    notes += ["The heading holds if the DAG is right.", style.errors(result.sample)]
    heading, footer = _heading(result.verdict), {"Observations": [f"{result.n:,}"]}
    return style.build({heading: cells}, footer, " ".join(notes))


def effects(result: Effects, style: TableStyle) -> Table:
    first, parts = result.first, result.parts
    columns = {
        level_name(result, level): {_heading(part.verdict): _cell(part)}
        for level, part in parts.items()
    }
    notes = [f"The number is the {first.measure} for {style.label(first.question.outcome)}."]
    if result.moderator:
        notes.append(f"The columns are values of {style.label(result.moderator)}.")
        notes.append(f"The treatment is {style.label(first.question.treatment)}.")
    else:
        notes.append("Each column is a treatment, with the others held fixed.")
    if result.p_value is not None:
        notes.append(f"The test of equality has a p-value of {p_value(result.p_value)}.")
    notes.append("The rows' names hold if the DAG is right.")
    notes += [style.errors(result.sample), *_of_ratios(first, style)]
    sizes = [f"{part.n:,}" for part in parts.values()]
    return style.build(columns, {"Observations": sizes}, " ".join(notes))


def _cell(result: Estimate) -> _Cell | str:
    return "none" if result.estimate is None else _cell_of(result.regressions[0])


def _cell_of(fit: AdjustedFit) -> _Cell:
    """A ratio's error is skewed, so it comes with its interval."""
    interval = fit.interval if fit.scale != "difference" and fit.point.has_error else None
    return _Cell(fit.estimate, fit.se, fit.point.p_value, fit.point.is_widened, interval)


def _of_ratios(result: Estimate, style: TableStyle) -> list[str]:
    if result.scale == "difference":
        return []
    notes = [f"In brackets: {confidence(result.alpha)} confidence intervals."]
    if result.scale == "odds" and any(fit.regression.controls for fit in result.regressions):
        notes.append("Odds ratios are conditional on the controls.")
    if style.stars:
        notes.append("Stars test a ratio of 1.")
    return notes


def _heading(verdict: str) -> str:
    return _VERDICTS.get(verdict, capital(verdict))


def _effect(target: Target, style: TableStyle) -> str:
    """In the user's labels."""

    def labelled(nodes: Nodes) -> Nodes:
        return nodes if nodes == "mediators" else frozenset(map(style.label, nodes))

    x, y = style.label(target.treatment), style.label(target.outcome)
    text = str(Target(x, y, labelled(target.held), labelled(target.through)))
    return capital(text.removeprefix("the "))


def balance(result: Balance, style: TableStyle) -> Table:
    def column(*keys: str) -> _Column:
        return {str(row[0]): _Cell(*row[1:]) for row in result.covariates[list(keys)].itertuples()}

    treatment = style.label(result.treatment)
    if result.sizes:
        low, high = result.sample[result.treatment].extremes
        columns = {
            "Untreated": column("mean_untreated", "sd_untreated"),
            "Treated": column("mean_treated", "sd_treated"),
            "Difference": column("difference", "se", "p_value"),
            "Standardised": column("standardized"),
        }
        sizes = [*(f"{size:,}" for size in result.sizes), "", ""]
        level = (
            f"{high:.10g}, not {low:.10g}"
            if result.sample.treated is None
            else result.sample.treated
        )
        note = f"The treated are those for whom {treatment} is {level}."
    else:
        columns = {
            "Mean": column("mean", "sd"),
            "Slope": column("slope", "se", "p_value"),
            "Correlation": column("standardized"),
        }
        sizes, note = [f"{result.n:,}", "", ""], f"Each covariate is regressed on {treatment}."
    errors = style.errors(result.sample).replace(
        ": ", ": standard deviations under means, and otherwise ", 1
    )
    return style.build(columns, {"Observations": sizes}, f"{note} {errors}")


def bounds(result: IdentifiedSet, style: TableStyle) -> Table:
    """It leaves out what the printed result does not give as an answer either."""
    target, rows = result.question.target, {}
    note = (
        f"{_effect(target, style)}, in every linear model that agrees with the DAG, "
        "its stated sizes and the data."
    )
    if result.latent_ends:
        note += f" It is {units(result.question, style.label)}."
    if result.contradicted:
        raise DagovbError("The data contradict the DAG, so there are no bounds to put in a table.")
    if result.weakly_identified or result.is_boundary_solution:
        if result.exhausted:
            cause = "from a fit that leaves some node no noise"
        elif result.weakly_identified:
            cause = "weakly identified"
        else:
            cause = "pressed against a stated limit"
        note += f" Only the interval is given, because the effect is {cause}."
    else:
        rows["Effect"] = result.lower, result.upper
    rows[f"{confidence(result.alpha)} confidence interval"] = result.interval
    if result.study.background:
        note += f" Held fixed: {listing(map(style.label, result.study.background))}."
    columns = {
        side: {name: _Cell(ends[i]) for name, ends in rows.items()}
        for i, side in enumerate(("Lower", "Upper"))
    }
    if result.p_value < 1:
        note += f" The test of the DAG has a p-value of {p_value(result.p_value)}."
    footer = {"Observations": [f"{result.n:,}", ""]}
    return style.build(columns, footer, note)


def routes(result: Bounds, style: TableStyle) -> Table:
    if result.whole_dag_alone:
        return bounds(result.whole_dag, style)
    if not (kept := [route for route in result.routes if not route.rejected]):
        raise DagovbError("There is no route to put in a table. Print the result to see why.")
    level = confidence(result.alpha)
    columns: dict[str, dict[str, _Cell | str]] = {
        side: {} for side in ("Lower", "Upper", f"{level} from", f"{level} to")
    }
    for route in kept:
        labelled = replace(route, via=tuple(map(style.label, route.via)))
        row = capital(route_name(labelled).removeprefix("the "))
        ends = (route.lower, route.upper) if route.has_estimate else (math.nan, math.nan)
        for column, value in zip(columns.values(), (*ends, *route.interval), strict=True):
            column[row] = _Cell(value)
    target = result.question.target
    allowance = "" if result.is_binary else ", and allow for weak links"
    notes = [
        f"{_effect(target, style)}{result.question.qualifiers}{as_measure(result)}, by each route "
        f"that the DAG offers. The intervals use {kind_of_errors(result.sample)}{allowance}."
    ]
    if result.clashing:
        notes.append("The routes contradict each other.")
    if rejected := [route_name(route) for route in result.routes if route.rejected]:
        notes.append(f"The data reject the route by {listing(rejected)}.")
    if held := result.study.background:
        notes.append(f"Held fixed: {listing(map(style.label, held), most=MOST_NAMES)}.")
    return style.build(columns, {"Observations": [f"{result.n:,}", "", "", ""]}, " ".join(notes))


def two_stage(result: TwoStage, style: TableStyle) -> Table:
    fit = result.regressions[0]
    assert isinstance(fit.point, InstrumentRatio)
    stages = fit.point.stages
    first, reduced = stages.first_stage, stages.reduced_form
    held = {v.name: "Yes" for v in first.controls if v not in stages.instruments}

    def slopes(stage: Regression) -> _Column:
        if not stages.instruments[1:]:
            return _column(stage, {}) | held
        errors = stage.standard_errors(stages.instruments)
        values = {z.name: float(stage.slopes(z)[0]) for z in stages.instruments}
        return {
            z: _Cell(b, errors[z], stage.p_value_of(b, errors[z])) for z, b in values.items()
        } | held

    heading = _heading(result.verdict)
    estimate = _Cell(fit.estimate, fit.se, fit.point.p_value)
    columns: dict[str, _Column] = {
        f"{heading} (2SLS)": {first.outcome.name: estimate, **held},
        "First stage": slopes(first),
        "Reduced form": slopes(reduced),
    }
    footer = {
        "Observations": [f"{result.n:,}"] * 3,
        "First-stage F": ["", f"{result.first_stage_f:,.2f}".replace("nan", "none"), ""],
    }
    notes = [
        f"The outcome is {style.label(reduced.outcome.name)}, and the "
        f"{'instruments are' if result.instruments[1:] else 'instrument is'} "
        f"{listing(map(style.label, result.instruments))}. The first heading holds if the DAG is "
        "right."
    ]
    if result.overidentification is not None:
        notes.append(
            f"The test of overidentification has a p-value of {p_value(result.overidentification)}."
        )
    if result.interval:
        level = confidence(result.alpha)
        notes.append(f"Anderson–Rubin {level} confidence set: {confidence_set(result, 3)}.")
    if style.stars:
        notes.append("The stars of the 2SLS estimate come from the Anderson–Rubin test.")
    return style.build(columns, footer, " ".join([*notes, style.errors(result.sample)]))
