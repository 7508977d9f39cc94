"""What results on data share: the notes under them, and the table of regressions side by side."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from dagovb.render.blocks import Table
from dagovb.render.phrases import bare_span, count, listing, number

if TYPE_CHECKING:
    from dagovb.data.estimate_result import AdjustedFit
    from dagovb.data.ols.regression import Regression
    from dagovb.data.sample.common_sample import Sample
    from dagovb.data.sample.inference import PointEstimate
    from dagovb.data.study import Study


def sample_notes(
    sample: Sample,
    regressions: Iterable[Regression] = (),
    with_intervals: Iterable[PointEstimate] = (),
) -> list[str]:
    """A paragraph on the sample, and one on anything that was read, left out or widened unasked."""
    if sample.published:
        return [f"From a table of {count(sample.published, 'observation')}, taken to be normal."]
    weights = f", weighted by {sample.weights.name}" if sample.weights else ""
    basics = [f"{count(sample.n, 'row')}{weights}; {kind_of_errors(sample)}.", *_dropped(sample)]
    notes = [*_how_read(sample), *_how_fitted(sample, list(regressions)), *_widened(with_intervals)]
    return [" ".join(sentences) for sentences in (basics, notes) if sentences]


def notes_on_fits(sample: Sample, fits: Sequence[AdjustedFit]) -> list[str]:
    return sample_notes(sample, [fit.regression for fit in fits], [fit.point for fit in fits])


def dropout_note(study: Study) -> list[str]:
    if (dropout := study.dropout) is None:
        return []
    stay, nodes = f"{int(dropout.stay.sum()):,}", listing(dropout.selected)
    if dropout.everyone is None:
        return [
            f"Only the {stay} rows selected on {nodes} are used. They are not weighted, since what "
            "is recorded for everyone does not explain who is selected."
        ]
    everyone = dropout.everyone
    causes = listing(dropout.recorded)
    if study.background:
        causes += " and the background"
    if dropout.is_curved:
        causes += ", with curves and products, since the rows reject straight lines"
    notes = [
        f"The {stay} rows selected on {nodes} are weighted to stand for all "
        f"{everyone.n + everyone.dropped - everyone.zero_weights:,}. That takes the chance of "
        f"selection to be logistic in {causes}."
    ]
    if everyone.missing:
        notes.append(
            f"Rows that lack {listing(everyone.missing, last='or')} are taken to be like the "
            "others who stayed, or who left."
        )
    return notes


def kind_of_errors(sample: Sample) -> str:
    if sample.clusters:
        ways = (f"{way.name} ({count(way.width + 1, 'cluster')})" for way in sample.clusters)
        return f"standard errors clustered by {listing(ways)}"
    kind = "classical" if sample.se == "classical" else f"robust ({sample.se})"
    return f"{kind} standard errors"


def _dropped(sample: Sample) -> list[str]:
    causes = [f"{header} is missing in {rows:,}" for header, rows in sample.missing.items()]
    if sample.zero_weights:
        causes.append(f"the weight is 0 in {sample.zero_weights:,}")
    return [f"Dropped {count(sample.dropped, 'row')}: {listing(causes)}."] if causes else []


def _how_read(sample: Sample) -> list[str]:
    notes = [f"The column {new!r} was taken for {old!r}." for old, new in sample.respelled.items()]
    if sample.centred_terms:
        notes.append(
            f"The treatment is part of {listing(sample.centred_terms)}. With that centred, the "
            "treatment's coefficient is its average effect over these rows."
        )
    for variable in sample.variables.values():
        if variable.arms:
            untreated, treated = variable.arms
            notes.append(f"The treatment is 1 for {treated!r}, and 0 for {untreated!r}.")
        elif len(variable.codes) == 2 and variable.extremes != (0, 1):
            meanings = (f"{code} is {code.label!r}" for code in variable.codes)
            notes.append(f"In {variable.name}, {listing(meanings)}.")
    if sample.read_as_labels:
        notes.append(
            f"The values of {listing(sample.read_as_labels)} are stored as text, so each gets a "
            "dummy. To fit a slope instead, convert them to numbers."
        )
    if sample.read_as_numbers:
        notes.append(
            f"The text in {listing(sample.read_as_numbers)} was read as numbers. To give each "
            f"value a dummy instead, write C({sample.read_as_numbers[0]})."
        )
    if scales := [name for name in sample.read_as_scales if not sample[name].arms]:
        notes.append(
            f"The codes of the categories in {listing(scales)} count as numbers, "
            "so a unit is a step of 1 in the code."
        )
    return notes


def _how_fitted(sample: Sample, fits: list[Regression]) -> list[str]:
    notes = []
    without_error = (fitted for fitted in fits if fitted.treatment and math.isnan(fitted.se))
    if names := listing(dict.fromkeys(fitted.regressors[0].name for fitted in without_error)):
        notes.append(no_standard_error(sample, names, is_exact=fits[-1].r2 > 1 - 1e-12))
    if any(fitted.is_conservative for fitted in fits):
        notes.append(
            "A two-way clustered variance came out negative, so the sum of the two one-way "
            "variances takes its place. That errs on the side of a wider interval."
        )
    if redundant := dict.fromkeys(name for fitted in fits for name in fitted.redundant):
        notes.append(
            f"Left out for being constant or collinear with other controls: {listing(redundant)}."
        )
    return notes


def _widened(points: Iterable[PointEstimate]) -> list[str]:
    if not (widened := [point for point in points if point.is_widened]):
        return []
    units = "clusters" if widened[0].sample.clusters else "rows"
    return [
        f"A few {units} carry much of the estimate, so its standard error is too small for a test. "
        "Intervals and p-values are widened to allow for that, with "
        f"{number(min(point.error.df for point in widened), 3)} degrees of freedom."
    ]


def no_standard_error(sample: Sample, treatment: str, *, is_exact: bool = False) -> str:
    if sample.cluster_count == 2:
        return "No standard error is given, because two clusters are too few to measure the noise."
    if is_exact:
        return (
            "No standard error is given, because the binary outcome is predicted perfectly, which "
            "leaves no noise to measure."
        )
    unit = "cluster" if sample.clusters else "row"
    cure = "" if sample.clusters else " If all rows have the same normal noise, use se='classical'."
    return (
        f"Only one {unit} differs in {treatment}, so no standard error is given: a robust one "
        f"would leave out that {unit}'s noise, and be far too small.{cure}"
    )


def with_error(value: float, se: float) -> str:
    """Such as "0.039 (SE 0.007)"."""
    return f"{number(value)} ({'no SE' if math.isnan(se) else f'SE {number(se)}'})"


def error_cell(se: float) -> str:
    return "(none)" if math.isnan(se) else f"({number(se)})"


def interval_cell(low: float, high: float) -> str:
    return "none" if math.isnan(low) else bare_span(low, high)


def p_value(p: float) -> str:
    """Such as "0.032", or "< 0.001"."""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def side_by_side(
    regressions: Mapping[str, Regression],
    groups: Mapping[str, Sequence[str]],
    coefficients: Iterable[tuple[str, str, float, float]] = (),
) -> Table:
    """A column for each regression, under its heading, with standard errors in parentheses.

    The treatment comes first, and then other `coefficients`, each a name, a heading, a value and
    its error. Each of the `groups` of controls gets one row, with "yes" where all of it is in.
    """
    fits = list(regressions.values())
    treatments = [
        (fitted.treatment.name, heading, fitted.estimate, fitted.se)
        for heading, fitted in regressions.items()
        if fitted.treatment
    ]
    cells: dict[str, dict[str, tuple[str, str]]] = {}
    for name, heading, value, se in [*treatments, *coefficients]:
        cells.setdefault(name, {})[heading] = number(value), error_cell(se)
    rows = []
    for name, found in cells.items():
        values, errors = zip(*(found.get(h, ("", "")) for h in regressions), strict=True)
        rows += [[name, *values], ["", *errors]]
    held = [{variable.name for variable in fitted.controls} for fitted in fits]
    for label, group in groups.items():
        rows.append([label, *("yes" if names.issuperset(group) else "" for names in held)])
    footer = [
        ["n", *(f"{fitted.sample.n:,}" for fitted in fits)],
        ["R²", *(f"{fitted.r2:.3f}" for fitted in fits)],
        ["adjusted R²", *(f"{round(fitted.adjusted_r2, 3) + 0.0:.3f}" for fitted in fits)],
    ]
    if len({fitted.outcome for fitted in fits}) > 1:
        footer.insert(0, ["outcome", *(fitted.outcome.name for fitted in fits)])
    return Table(["", *regressions], rows, footer)
