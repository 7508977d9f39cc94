"""A hidden confounder's odds ratios, and rates of misclassification, in words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dagovb.render.phrases import bare_span, given, listing, number, span

if TYPE_CHECKING:
    from dagovb.data.bias_analysis.confounder import Confounder
    from dagovb.data.bias_analysis.stated_biases import StatedBiases
    from dagovb.data.estimate_result import Estimate
    from dagovb.data.routes.route import Route


def assumptions(route: Route, found: StatedBiases) -> list[str]:
    sentences = [
        f"{node} is recorded with a sensitivity of {bare_span(*ones)} and a specificity of "
        f"{bare_span(*zeros)}, whatever the other variables."
        for node, (ones, zeros) in found.rates.items()
    ]
    if found.question.treatment in found.rates and (arms := found.regression.regressors[0].arms):
        sentences.append(f"The sensitivity is the chance that a true {arms[1]!r} is recorded so.")
    sentences += ruled_out(found)
    if found.is_at_an_edge:
        sentences.append(
            "At some of these rates a group would have no 1s or no 0s, so the data set no limit "
            "away from the null."
        )
    if found.confounder:
        return [*_confounder(route, found, found.confounder), *sentences]
    if found.sign == "0":
        return [*sentences, f"No biasing path is open, {given(route.controls)}."]
    return [*sentences, f"The open paths must be those drawn, {given(route.controls)}."]


def _confounder(route: Route, found: StatedBiases, confounder: Confounder) -> list[str]:
    x, y = found.question.treatment, found.question.outcome
    a, b = (span(*size.ratios) for size in (confounder.on_treatment, confounder.on_outcome))
    subject = f"the only hidden confounder is {confounder.name}"
    if route.kind == "benchmark":
        subject = f"against {confounder.name} as a benchmark, there is one binary hidden confounder"
    factors = confounder.log_factors(of_odds=found.question.is_odds)
    moves = [
        f"{way} the {'odds' if found.question.is_odds else 'risk'} ratio by a factor of at most "
        f"{number(math.exp(abs(factor)), 3)}"
        for way, factor in zip(("lower", "raise"), factors, strict=True)
        if 0 < abs(factor) < math.inf
    ]
    sentences = [
        f"It assumes that, {given(route.controls)}, {subject}. Its odds ratio is {a} with {x}, "
        f"and {b} with {y}."
    ]
    if moves:
        sentences.append(
            f"Within a level of the controls it can {listing(moves, last='or')}. How common it is "
            "has been left open, so it may also do nothing."
        )
    return sentences


def ruled_out(found: StatedBiases) -> list[str]:
    """The limit is rounded down, so that the sentence stays true."""
    return [
        f"The data rule out a {limit.rate} below {math.floor(1000 * limit.least) / 1000:g} for "
        f"{limit.node}: in one group, too many rows are recorded as "
        f"{int(limit.rate == 'sensitivity')} for that."
        for limit in found.ruled_out
    ]


def yardstick(fitted: Estimate | None) -> str:
    if fitted is None or fitted.estimate is None or fitted.e_value is None:
        return ""
    return (
        f"As recorded, the risk ratio is {number(fitted.estimate)}. Its E-value is "
        f"{number(fitted.e_value, 3)}: confounding can't explain it away if the risk ratios of all "
        "that is hidden, with the treatment and with the outcome, are both smaller than that."
    )
