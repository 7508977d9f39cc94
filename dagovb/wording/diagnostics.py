"""Reasons to doubt an estimate, in words: `local_tests`, `sensitivity` and `balance`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dagovb.render.blocks import Answer, Block, Bullets, Table
from dagovb.render.phrases import confidence, count, given, listing, number
from dagovb.wording.identification import HOW_TO_READ
from dagovb.wording.regression_notes import no_standard_error, p_value, sample_notes, with_error

if TYPE_CHECKING:
    from dagovb.data.balance import Balance
    from dagovb.data.local_tests import LocalTest, LocalTests, Untestable
    from dagovb.data.sensitivity import BenchmarkBound, Sensitivity

_MOST_TESTS = 15
_MOST_COVARIATES = 60


def local_tests(result: LocalTests) -> list[Block]:
    blocks: list[Block] = [Answer(_rejections(result))]
    if result.tests:
        shown = sorted(result.tests, key=lambda test: test.p_value)[:_MOST_TESTS]
        header = ["claim", "verdict", "partial correlation", "adjusted p"]
        blocks.append(Table(header, [_test_row(test) for test in shown], text_columns=2))
        if rest := len(result.tests) - len(shown):
            blocks.append(
                f"The table leaves out {count(rest, 'test')} with a larger p-value. to_frame() "
                "has them all."
            )
        blocks.append(" ".join(_how_to_read(result)))
    if result.untested:
        claims: dict[str, list[str]] = {}
        for claim, why in result.untested.items():
            claims.setdefault(why, []).append(claim)
        items = [f"{listing(group, most=4)}: {why}." for why, group in claims.items()]
        blocks += ["Not tested:", Bullets(items)]
    return [*blocks, *(sample_notes(result.sample) if result.tests else [])]


def why_untested(reason: Untestable) -> str:
    node = reason.node
    return {
        "unidentified": "no set of measured controls identifies this sign",
        "no variation": "one of the two does not vary once the controls are held fixed",
        "too few rows": f"too few rows have a value of {node}",
        "vector": f"{node} has unordered categories or several columns, so a sign means nothing",
        "two labels": f"nothing says which label of {node} is the higher, so code it as 0 and 1",
    }[reason.cause]


def _rejections(result: LocalTests) -> str:
    if not result.tests:
        return "Nothing was tested: the DAG makes no claim that these data can refute."
    claims = count(len(result.tests), "tested claim")
    level = f"at the {100 * result.alpha:g}% level, adjusted for the number of tests"
    if not result.rejected:
        return f"The data do not contradict the DAG: they reject none of {claims}, {level}."
    rejected = f"reject {len(result.rejected):,} of {claims}, {level}"
    if not result.contradicted:
        harm = ", and would not bias the estimate" if result.is_harmless else ""
        cause = f"Correlation among the nodes that have no parents could explain that{harm}"
        return f"The data {rejected}. {cause}."
    verdict = f"The data contradict the DAG: they {rejected}."
    if result.threats:
        threats = listing((test.claim for test in result.threats), most=3)
        return f"{verdict} The estimate rests on {threats}, which they reject."
    if result.is_harmless:
        return f"{verdict} They reject no claim on which the estimate rests."
    return verdict


def _how_to_read(result: LocalTests) -> list[str]:
    sentences = []
    if result.background:
        sentences.append(f"Every test also holds {listing(result.background)} fixed.")
    if result.partial:
        sentences.append(
            f"Claims about {listing(result.partial)} use only the rows that have them."
        )
    if any(test.kind == "independence" for test in result.tests):
        sentences.append(HOW_TO_READ)
    if any(test.kind == "independence" for test in result.rejected):
        sentences.append(
            "A rejected independence points to a missing arrow or common cause, or to a control "
            "that is measured with error or has a nonlinear effect. In a large sample, even a "
            "trivial correlation leads to rejection."
        )
    if any(test.kind != "independence" for test in result.rejected):
        sentences.append(
            "Where a sign is rejected, either it is wrong or the DAG lacks a confounder."
        )
    if not result.rejected:
        sentences.append("Passing does not prove the DAG: other graphs fit the same data.")
    return sentences


def _test_row(test: LocalTest) -> list[str]:
    verdict = "rejected" if test.rejected else "not rejected"
    correlation = f"{round(test.correlation, 3) + 0.0:.3f}"
    return [test.claim, verdict, correlation, p_value(test.p_adjusted)]


def sensitivity(result: Sensitivity) -> list[Block]:
    fitted = result.regression
    treatment, outcome = fitted.regressors[0].name, fitted.outcome.name
    blocks: list[Block] = [
        Answer(
            f"An omitted confounder that explains {percent(result.robustness_value)} of the "
            f"residual variance of both {treatment} and {outcome} could bring the estimate to "
            "zero. One that explains less of both could not."
        ),
        f"The coefficient on {treatment} is {with_error(result.estimate, result.se)}, "
        f"{given(variable.name for variable in fitted.controls)}.",
        Bullets(
            [
                _significance(result),
                f"Even a confounder that explains all the residual variance of {outcome} must "
                f"explain {percent(result.partial_r2)} of that of {treatment} to bring the "
                "estimate to zero.",
                *_oster(result),
            ]
        ),
    ]
    if result.bounds:
        level = f"{confidence(result.alpha)} interval"
        header = ["confounder", f"R² with {treatment}", f"R² with {outcome}", "estimate", level]
        blocks += [
            "The table shows the worst that a confounder could do, if it were some multiple as "
            "strong as a control. Each R² is a partial one.",
            Table(header, [_bound_row(bound) for bound in result.bounds]),
        ]
        if result.overturning:
            strength = multiple(result.overturning[0])
            blocks.append(f"So a confounder as strong as {strength} could erase the estimate.")
    blocks += sample_notes(result.sample, [fitted], [fitted])
    return blocks


def percent(share: float) -> str:
    return f"{100 * share:.1f}%" if share >= 0.01 else f"{100 * share:.2g}%"


def multiple(bound: BenchmarkBound) -> str:
    """Such as "2× IQ", or "2×/1× IQ" where treatment and outcome have different multiples."""
    times = dict.fromkeys([bound.times_treatment, bound.times_outcome])
    return f"{'/'.join(f'{k:g}×' for k in times)} {bound.benchmark}"


def _significance(result: Sensitivity) -> str:
    level = f"at the {100 * result.alpha:g}% level"
    if math.isnan(result.se):
        return "Without a standard error, nothing can be said of significance."
    if result.regression.p_value >= result.alpha:
        return f"Even with no confounder, the estimate is not significant {level}."
    return (
        f"A confounder that explains up to {percent(result.robustness_value_alpha)} of each could "
        f"make the estimate insignificant {level}."
    )


def _oster(result: Sensitivity) -> list[str]:
    if math.isnan(result.delta):
        return []
    others = f" other than {listing(result.background)}" if result.background else ""
    way = "" if result.delta >= 0 else ", and in the opposite direction"
    return [
        f"Oster's δ is {number(result.delta, 3)}. For the effect to be zero, the treatment must be "
        f"related to the omitted variables {number(abs(result.delta), 3)} times as strongly as to "
        f"the controls{others}{way}. This assumes that adding them would raise R² from "
        f"{result.regression.r2:.3f} to {result.r2_max:.3f}.",
        "On the same assumption, the effect could have the opposite sign once δ is above "
        f"{number(result.sign_change_delta, 3)} in size (Masten and Poirier).",
    ]


def _bound_row(bound: BenchmarkBound) -> list[str]:
    if math.isnan(bound.estimate):
        return [multiple(bound), "up to 100%", "up to 100%", "no bound", ""]
    strengths = percent(bound.r2_treatment), percent(bound.r2_outcome)
    interval = "none" if math.isnan(bound.se) else f"{number(bound.low)} to {number(bound.high)}"
    return [multiple(bound), *strengths, number(bound.estimate), interval]


def balance(result: Balance) -> list[Block]:
    table = result.covariates
    blocks: list[Block] = [Answer(_imbalances(result))]
    if len(table) > _MOST_COVARIATES:
        table = table.loc[result.standardized.abs().nlargest(_MOST_COVARIATES).index]
        blocks.append(
            f"These are the {_MOST_COVARIATES} least balanced of {len(result.covariates):,} rows. "
            "to_frame() has them all."
        )
    if result.sizes:
        header = ["", "untreated (SD)", "treated (SD)", "difference (SE)", "standardised"]
        footer = [["n", *(f"{size:,}" for size in result.sizes), "", ""]]
    else:
        header, footer = ["", "mean (SD)", "slope (SE)", "correlation"], []
    rows = [
        [str(name), *map(_with_spread, cells[::2], cells[1::2]), f"{round(size, 2) + 0.0:.2f}"]
        for name, *cells, _, size in table.itertuples()
    ]
    return [
        *blocks,
        Table(header, rows, footer),
        *_who_is_treated(result),
        "An imbalance biases the estimate only if that covariate also predicts the outcome. "
        "Balance says nothing about variables that were not measured.",
        *sample_notes(result.sample),
        *([no_standard_error(result.sample, result.treatment)] if result.lacks_errors else []),
    ]


def _imbalances(result: Balance) -> str:
    gaps = (f"{name} ({result.standardized[name]:.2f})" for name in result.imbalanced)
    names, limit, d = listing(gaps, most=6), f"{result.threshold:g}", result.treatment
    if result.sizes and names:
        return f"The groups of {d} differ by more than {limit} standard deviations in {names}."
    if result.sizes:
        return f"Every covariate is balanced to within {limit} standard deviations."
    if names:
        return f"The correlation with {d} is beyond ±{limit} for {names}."
    return f"Every covariate's correlation with {d} is within ±{limit}."


def _who_is_treated(result: Balance) -> list[str]:
    low, high = result.sample[result.treatment].extremes
    if not result.sizes or (low, high) == (0, 1):
        return []
    return [f"The treated are the rows where {result.treatment} is {high:.10g}, not {low:.10g}."]


def _with_spread(value: float, spread: float) -> str:
    return number(value) + ("" if math.isnan(spread) else f" ({number(spread, 3)})")
