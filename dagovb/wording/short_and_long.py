"""How controls move a coefficient, in words: `ovb`, `ovb_formula`, `frisch_waugh` and `ladder`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dagovb.render.blocks import Answer, Block, Bullets, Table
from dagovb.render.phrases import capital, given, listing, number
from dagovb.wording.regression_notes import (
    error_cell,
    p_value,
    sample_notes,
    side_by_side,
    with_error,
)

if TYPE_CHECKING:
    from dagovb.data.frisch_waugh import FrischWaugh
    from dagovb.data.ladder import Ladder
    from dagovb.data.matching.moves import Move, MovesResult
    from dagovb.data.ovb import Decomposition
    from dagovb.data.ovb_formula import OvbFormula, OvbProduct

_MOST_ROWS = 6
_MOST_AUXILIARIES = 3
_FORMULA_PARTS = {
    "short": "The short coefficient",
    "long": "The long coefficient",
    "pi": "π, the slope of the omitted variable on the treatment,",
    "gamma": "γ, the omitted variable's coefficient in the long regression,",
}
_APPROXIMATE = (
    "With these binary variables, least squares can miss the total effect even with valid "
    "controls. estimate says why."
)
_NO_BIAS = "There is no bias: short equals long."
_PREDICTED_MOVE = {"+": "up", "-": "down", "0": "no change", "ambiguous": "either way"}
_PREDICTED_GAP = {
    "+": "The DAG predicts that the short coefficient is below the long one.",
    "-": "The DAG predicts that the short coefficient is above the long one.",
    "0": "The DAG predicts that the short and long coefficients are equal.",
    "ambiguous": "The DAG's signs allow the short coefficient to be above or below the long one.",
}


def decomposition(result: Decomposition) -> list[Block]:
    notes = sample_notes(result.sample, [result.short_regression, result.long_regression])
    if result.long_regression.df_resid == result.short_regression.df_resid:
        reason = "What is omitted is constant, or is determined by the controls."
        return [_gap(result), reason, *notes]
    return [
        _gap(result),
        *_bad_controls(result),
        _regressions(result),
        *(_one_column(result) if len(result.pi) == 1 else _shares(result)),
        _joint_test(result),
        *map(_predicted_gap, result.moves),
        *notes,
    ]


def _gap(result: Decomposition) -> Answer:
    start, d = f"Leaving out {listing(result.groups, most=5)}", result.treatment
    if result.sign == "0":
        return Answer(f"{start} does not move the coefficient on {d}: it is {number(result.long)}.")
    flip = ", which flips its sign" if result.short * result.long < 0 else ""
    return Answer(
        f"{start} {'raises' if result.bias > 0 else 'lowers'} the coefficient on {d} by "
        f"{number(abs(result.bias))}: from {number(result.long)} (long) to "
        f"{number(result.short)} (short){flip}."
    )


def _regressions(result: Decomposition) -> Table:
    fits = {"short": result.short_regression, "long": result.long_regression}
    if len(result.pi) <= _MOST_AUXILIARIES:
        for i, fitted in enumerate(result.auxiliary.values(), 1):
            fits["auxiliary" if len(result.auxiliary) == 1 else f"auxiliary {i}"] = fitted
    controls = {listing(result.controls, most=2): result.controls} if result.controls else {}
    if len(result.pi) > _MOST_ROWS:
        return side_by_side(fits, {listing(result.groups, most=2): result.omitted} | controls)
    gamma, errors = result.gamma.to_dict(), result.gamma_se.to_dict()
    return side_by_side(fits, controls, [(str(z), "long", gamma[z], errors[z]) for z in errors])


def _one_column(result: Decomposition) -> list[Block]:
    def more(slope: float) -> str:
        return f"{'lower' if slope < 0 else 'higher'} by {number(abs(slope))}"

    z, pi, gamma = result.pi.index[0], result.pi.iloc[0], result.gamma.iloc[0]
    d, y = result.treatment, result.outcome
    fixed = " Both slopes hold the controls fixed." if result.controls else ""
    return [
        f"short − long = π × γ = {_product(pi, gamma)} = "
        f"{with_error(result.shares.iloc[0], result.bias_se)}. Where {d} is higher by 1, {z} is "
        f"{more(pi)} on average (π). With {d} held fixed, where {z} is higher by 1, {y} is "
        f"{more(gamma)} (γ).{fixed}"
    ]


def _product(pi: float, gamma: float) -> str:
    """Such as "0.9 × (-0.04)"."""
    return " × ".join(f"({number(x)})" if x < 0 else number(x) for x in (pi, gamma))


def _shares(result: Decomposition) -> list[Block]:
    def amounts(share: float, se: float) -> list[str]:
        percent = "" if result.sign == "0" else f"{round(100 * share / result.bias):,}%"
        return [number(share, signed=True), "none" if math.isnan(se) else number(se), percent]

    pi, gamma, rows = result.pi.to_dict(), result.gamma.to_dict(), []
    for label, share, se in zip(result.groups, result.shares, result.share_se, strict=True):
        columns = [c for name in result.groups[label] for c in result.sample[name].columns]
        slopes = [number(x[columns[0]]) if len(columns) == 1 else "" for x in (pi, gamma)]
        rows.append([label, *slopes, *amounts(share, se)])
    total = ["short − long", "", "", *amounts(result.bias, result.bias_se)]
    blocks: list[Block] = [
        f"Each omitted column's share of short − long is π × γ: its slope on {result.treatment}, "
        "times its coefficient in the long regression. The shares do not depend on the order in "
        "which the variables are added.",
        Table(["omitted", "π", "γ", "share", "SE", "of total"], rows, [total]),
    ]
    if overlapping := [name for name in result.long_regression.redundant if name in pi]:
        blocks.append(
            f"The data can't separate {listing(overlapping, most=4)} from the other variables, "
            "whose shares include any part that is due to "
            f"{'them' if overlapping[1:] else 'it'}."
        )
    return blocks


def _joint_test(result: Decomposition) -> str:
    test, subject = result.joint_test, "γ" if len(result.pi) == 1 else "every γ"
    if test is None:
        return (
            f"There is no test that {subject} is 0. A robust test needs at least three clusters "
            "and more than there are omitted columns, few groups of one row or cluster, and at "
            "most a few hundred columns."
        )
    p = p_value(test.p_value)
    return (
        f"Test that {subject} is 0: F({test.df_num}, {test.df_denom}) = "
        f"{number(test.statistic)}, p {p if p.startswith('<') else f'= {p}'}."
    )


def _predicted_gap(move: Move) -> str:
    """`ovb` speaks of short − long, which is the reverse of its one move."""
    claim = _PREDICTED_GAP.get(move.predicted or "") or _no_prediction(move)
    verdict = f": {_agreement(move)}" if _agreement(move) else ""
    gap = "0" if move.observed == "0" else number(-move.change, signed=True)
    error = "" if math.isnan(move.se) else f" (standard error {number(move.se)})"
    seen = f"Here short − long is {gap}{error}{verdict}."
    if move.valid is None:
        return f"{claim} {seen}"
    if move.approximate:
        return f"{claim} {seen} The long regression's controls are valid. {_APPROXIMATE}"
    gives = "gives" if move.valid else "does not give"
    return f"{claim} {seen} Under the DAG, the long regression {gives} the total effect."


def formula(result: OvbFormula) -> list[Block]:
    direction = "upward" if result.bias > 0 else "downward"
    bias = (
        f"The bias, short − long, is {number(result.bias, signed=True)}: {direction}."
        if result.bias
        else _NO_BIAS
    )
    right = f"{number(result.long)} + {_product(result.pi, result.gamma)}"
    if result.discrepancy:
        cause = (
            "Rounding to the digits given can explain that."
            if result.within_rounding
            else "That is more than rounding explains. Check that all three regressions use the "
            "same rows and controls, and that π is a slope and not a correlation."
        )
        return [
            Answer(f"The four numbers miss the formula by {number(result.discrepancy)}. {cause}"),
            f"long + π × γ = {right} = {number(result.implied_short)}, but short is "
            f"{number(result.short)}.",
            bias,
        ]
    answer = "The four numbers agree."
    if result.solved:
        answer = f"{_FORMULA_PARTS[result.solved]} is {number(getattr(result, result.solved))}."
    return [Answer(f"{answer} {bias}"), f"short = long + π × γ: {number(result.short)} = {right}."]


def product(result: OvbProduct) -> list[Block]:
    way = {"+": "upward", "-": "downward", "?": "of unknown sign"}.get(result.sign)
    if isinstance(result.bias, str):
        factors = (v if isinstance(v, str) else number(v) for v in (result.pi, result.gamma))
        size, terms = "", "({}) × ({})".format(*factors).replace("(-)", "(−)")
    else:
        size = f"{number(result.bias, signed=True)}: "
        terms = _product(float(result.pi), float(result.gamma))
    answer = f"The bias, short − long, is {size}{way}." if way else _NO_BIAS
    return [Answer(answer), f"short − long = π × γ = {terms}."]


def frisch_waugh(result: FrischWaugh) -> list[Block]:
    d, y, estimate = result.treatment, result.outcome, number(result.estimate)
    controls = listing(result.controls, most=4) or "a constant"
    return [
        Answer(
            f"{capital(given(result.controls))}, the coefficient on {d} is "
            f"{with_error(result.estimate, result.se)}. It uses the "
            f"{number(100 * result.surviving, 3)}% of the variance of {d} that the controls do not "
            f"explain (the variance inflation factor is {number(result.vif, 3)})."
        ),
        Bullets(
            [
                f"Step 1: regress {d} on {controls}, and keep the residuals "
                f"(R² = {result.treatment_regression.r2:.3f}).",
                f"Step 2: do the same for {y} (R² = {result.outcome_regression.r2:.3f}).",
                f"Step 3: regress the residuals of {y} on those of {d}. The slope is {estimate}, "
                f"the same as in the regression of {y} on {d} and the controls.",
            ]
        ),
        *sample_notes(result.sample, [result.long_regression]),
    ]


def ladder(result: Ladder) -> list[Block]:
    fits = {f"({i})": fitted for i, fitted in enumerate(result.regressions.values(), 1)}
    groups = {_step_name(step): names for step, names in result.steps.items() if names}
    key = [
        f"Column ({i}) adds {listing(names)}."
        for i, (step, names) in enumerate(result.steps.items(), 1)
        if names and _step_name(step) != listing(names, most=len(names))
    ]
    return [
        _first_to_last(result),
        *_bad_controls(result),
        side_by_side(fits, groups),
        *([" ".join(key)] if key else []),
        *(_predicted_moves(result.moves) if result.moves else []),
        *sample_notes(result.sample, result.regressions.values()),
    ]


def _step_name(step: str) -> str:
    return step.removeprefix("+ ")


def _first_to_last(result: Ladder) -> Answer:
    estimates, first = result.estimates, next(iter(result.steps))
    start = f"{number(estimates.iloc[0])} with {first}"
    if len(estimates) == 1:
        return Answer(f"The coefficient on {result.treatment} is {start}.")
    answer = (
        f"The coefficient on {result.treatment} goes from {start} to "
        f"{number(estimates.iloc[-1])} with all the controls."
    )
    if len(estimates) > 2 and result.largest_move:
        step, change = result.largest_move
        answer += f" Adding {_step_name(step)} moves it most, by {number(change, signed=True)}."
    return Answer(answer)


def _predicted_moves(moves: tuple[Move, ...]) -> list[Block]:
    rows = [
        [
            _step_name(move.step),
            {True: "yes", False: "no", None: "unknown"}[move.valid],
            _PREDICTED_MOVE.get(move.predicted or "", "can't say"),
            _agreement(move),
            "0" if move.observed == "0" else number(move.change, signed=True),
            error_cell(move.se),
        ]
        for move in moves
    ]
    return [
        "The next table compares each move of the estimate with what the DAG predicts. A step is "
        "valid if, under the DAG, its controls are valid for the total effect.",
        Table(["adding", "valid", "predicted", "observed", "move", "(SE)"], rows, text_columns=4),
        *dict.fromkeys(_no_prediction(m) for m in moves if m.predicted not in _PREDICTED_MOVE),
        *([_APPROXIMATE] if any(move.approximate for move in moves) else []),
    ]


def _bad_controls(result: MovesResult) -> list[Block]:
    if not result.bad_controls:
        return []
    noun, them = ("controls", "them") if len(result.bad_controls) > 1 else ("control", "it")
    return [
        f"Bad {noun}: {listing(result.bad_controls)}. In the DAG, {result.treatment} affects "
        f"{them}, so holding {them} fixed can add a bias instead of removing one."
    ]


def _agreement(move: Move) -> str:
    if move.contradicts:
        return "against the DAG"
    if move.predicted not in ("+", "-", "0"):
        return ""
    return "as predicted" if move.predicted in (move.observed, "0") else "too small to tell"


def _no_prediction(move: Move) -> str:
    if move.unmatched:
        verb = "do" if move.unmatched[1:] else "does"
        return (
            f"The DAG predicts no direction where {listing(move.unmatched)} {verb} not match one "
            "whole measured node. Use columns= to say which columns measure a node."
        )
    if move.unordered:
        return (
            f"The DAG predicts no direction where the move depends on {listing(move.unordered)}. "
            "A sign means nothing for a node that has unordered categories or several columns."
        )
    return "No direction could be proved from the DAG; predict_change says why."
