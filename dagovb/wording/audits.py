"""What the coefficients of a regression mean, in words."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from dagovb.render.blocks import Answer, Block, Bullets, Table
from dagovb.render.phrases import count, listing
from dagovb.wording.controls import check_advice, faults
from dagovb.wording.path_text import listed

if TYPE_CHECKING:
    from dagovb.auditing.audit import Audit, Coefficient
    from dagovb.auditing.regressors import Regressors

_BIASES = {
    "+": "biased upward",
    "-": "biased downward",
    "ambiguous": "biased, in either direction",
}
_MOST_EXPLAINED, _MOST_PATHS = 12, 3


def audit(result: Audit) -> list[Block]:
    absorbed = result.regressors.absorbed - result.regressors.terms.keys()
    shown = [found for found in result.values() if found.node not in absorbed]
    rows = [[found.node, _meaning(found)] for found in shown]
    table = Table(["regressor", "coefficient"], rows, text_columns=2)
    biased = [found for found in shown if not found.valid]
    reasons = [block for found in biased[:_MOST_EXPLAINED] for block in _why_biased(found)]
    if biased[_MOST_EXPLAINED:]:
        reasons.append("For the reason behind any other, print result[node].")
    doubts: dict[str, list[str]] = {}
    for found in shown:
        if found.claim.reason:
            doubts.setdefault(found.claim.reason.why, []).append(found.node)
    if any(replace(found.check.question, scale=None).is_odds for found in biased):
        reasons.append("Sampling by the outcome spares only a logistic regression's coefficients.")
    reasons += [f"For {listing(nodes)}: {why}" for why, nodes in doubts.items()]
    return [Answer(_tally(result, shown)), table, *reasons, *_notes(result.regressors)]


def coefficient(found: Coefficient) -> list[Block]:
    answer = Answer(f"The coefficient on {found.node} is {_meaning(found)}.")
    reason = [found.claim.reason.why] if found.claim.reason else []
    if found.valid:
        return [answer, "No biasing path is open.", *reason, *_notes(found.regressors)]
    advice = check_advice(found.check, with_path=False)
    return [answer, *_why_biased(found), *reason, *advice, *_notes(found.regressors)]


def _tally(result: Audit, shown: list[Coefficient]) -> str:
    kinds = {
        "total effect": ("gives a total effect", "give total effects"),
        "effect with nodes held": (
            "gives an effect with other nodes held fixed",
            "give effects with other nodes held fixed",
        ),
        "biased": ("is biased", "are biased"),
    }
    counts = {kind: sum(found.verdict == kind for found in shown) for kind in kinds}
    parts = [count(n, *kinds[kind]) for kind, n in counts.items() if n]
    tally = f"Of the {count(len(shown), 'regressor')} of {result.outcome}, {listing(parts)}."
    if doubtful := sum(found.valid and bool(found.withheld) for found in shown):
        tally += f" That comes with a reservation for {doubtful:,} of the effects."
    return tally


def _meaning(found: Coefficient) -> str:
    if found.withheld == "fixed effects":
        return "biased, unless the fixed effects prevent it"
    if not found.valid:
        return _BIASES.get(found.sign, "biased")
    question = found.check.question
    effect = "its total effect"
    if found.held:
        effect = f"its effect with {listing(found.held, most=4)} held fixed"
    if not question.carriers:
        effect += ", which the DAG puts at 0"
    if found.node in found.regressors.moderated:
        effect += ", but only with its other terms"
    if reason := found.claim.reason:
        effect += ", among the selected" if reason.verdict != "approximate" else ", if it fits"
    return effect


def _why_biased(found: Coefficient) -> list[Block]:
    check, bias = found.check, found.bias
    if bias.paths:
        lines = listed(bias.paths, bias.all_paths_shown, _MOST_PATHS)
    else:
        lines = [*faults(check), *(f"Open path: {path}" for path in check.open_paths[:_MOST_PATHS])]
    return [f"The coefficient on {found.node} misses {check.question}:", Bullets(lines)]


def _notes(regressors: Regressors) -> list[str]:
    model, notes = regressors.model, []
    if regressors.unknown:
        notes.append(
            f"These terms stand for no whole node: {listing(regressors.unknown, most=20)}. The "
            "verdicts fail if one is a mediator or a collider that the DAG lacks. Draw each in the "
            "DAG, or name its node in columns=."
        )
    if regressors.partly:
        notes.append(
            f"The model holds {listing(regressors.partly)} fixed only in part. That closes no "
            "path, and can open one."
        )
    if absorbed := regressors.absorbed - regressors.terms.keys():
        notes.append(f"Fixed effects hold {listing(absorbed)} fixed.")
    if moderated := [node for node in regressors.terms if node in regressors.moderated]:
        notes.append(
            f"The effect of {listing(moderated, last='or')} is in all its terms together, since "
            "it is part of a product. Its own coefficient is the slope where the other is 0."
        )
    if model.kind and not model.formula.random:
        notes.append(
            "Outside least squares, an effect is conditional on the other regressors. An odds "
            "ratio or a hazard ratio changes with those even where none is a confounder."
        )
    elif not (model.kind or model.is_fitted):
        notes.append("The formula is taken for least squares. For another model, pass its fit.")
    return [
        *notes,
        "This assumes that the DAG is right, and that the model's terms have the right form.",
    ]
