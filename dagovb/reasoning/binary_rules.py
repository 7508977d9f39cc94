"""When binary or selected nodes make the verdict of the linear theory unsafe.

With one such node the linear verdict is exact, by Stein's lemma. With several, a probability is
curved in its causes, so that effects vary between people and a straight line in the controls can
leave some confounding. Each rule below marks a family of models in which the linear verdict was
measured to be materially wrong more than once in 1,000. docs/background/evidence.md has the
measurements.
"""

from collections.abc import Iterable
from dataclasses import replace

from dagovb.reasoning.adjustment import Adjustment, Reason
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import Reach, reach
from dagovb.reasoning.selection import recovery
from dagovb.reasoning.separators import is_valid
from dagovb.render.phrases import listing


def binary_variables(adjustment: Adjustment) -> Reason | None:
    """Why "no bias" may not be said of a valid set, or a direction given for an invalid one."""
    question, method = adjustment.question, adjustment.method
    if method == "logistic" or (method == "ols" and len(question.dag.binary) < 2):
        return None
    controls = tuple(node for node in adjustment.controls if node not in question.dag.selected)
    if method == "ols" and len(question.binary_nodes(controls)) < 2:
        return None
    if question.has_background:
        question, background = question.with_background_as_node
        controls += (background,)
    adjustment = replace(adjustment, question=question, controls=controls)
    return _of_valid_set(adjustment) if adjustment.valid else _of_invalid_set(adjustment)


def change_is_withheld(question: Question, controls: Iterable[str]) -> bool:
    """Whether to withhold "adding these controls changes nothing". A direction always stands."""
    binary = question.binary_nodes(controls)
    is_curved = question.outcome in binary or question.dag.selected
    return bool(is_curved) and len(binary) > 1 and question.treatment not in binary


def effect_among_the_selected(question: Question) -> str:
    if question.is_odds:
        return "the odds ratio among the selected"
    if question.scale == "ratio":
        return f"the {question.kind_of_ratio} among the selected"
    measure = "risk difference" if question.has_binary_ends else "average effect"
    return f"the {measure} among the selected"


def only_among_the_selected(question: Question) -> Reason:
    limit = f"So even a valid set gives only {effect_among_the_selected(question)}."
    why = f"{_selected_differ(question)} {limit}"
    return Reason("among the selected", why, recovery(question), "among the selected")


def _of_valid_set(adjustment: Adjustment) -> Reason | None:
    if not adjustment.controls:  # every estimator is then the same regression
        adjustment = replace(adjustment, method="ols")
    question, reason = adjustment.question, _misses_effect(adjustment)
    if question.selected_differ:
        return _selection(question) if reason else only_among_the_selected(question)
    return reason


def _of_invalid_set(adjustment: Adjustment) -> Reason | None:
    question, controls = adjustment.question, adjustment.controls
    if question.selected_differ or not question.carriers.isdisjoint(question.dag.selected):
        return _selection(question)
    if question.is_attenuated and is_valid(question.unattenuated, controls):
        # Attenuation may be slight, so any other miss could outweigh it.
        return _misses_effect(adjustment)
    if adjustment.method == "ols" and controls and question.has_binary_ends:
        return _least_squares(question)
    return None


def _misses_effect(adjustment: Adjustment) -> Reason | None:
    """Why the estimator may miss the effect in the sample, though the controls are valid."""
    if adjustment.method == "ols":
        return _regression_misses(adjustment)
    return _weighting_misses(adjustment)


def _regression_misses(adjustment: Adjustment) -> Reason | None:
    """Least squares is safe if the effect is constant and one end is linear in the controls.

    If the effect varies, least squares takes a weighted average of it. The weights are even for a
    treatment that is normal around a line, but not for a binary one that has controls.
    """
    question, binary = adjustment.question, adjustment.question.dag.binary
    x, y = question.treatment, question.outcome
    if x in binary and adjustment.controls and (y in binary or question.effect_varies):
        return _least_squares(question)
    if question.effect_varies:
        is_uneven = x not in binary and _is_curved(adjustment, x)
        return _uneven_treatment(question) if is_uneven else None
    if not _are_dummies(adjustment) and _is_curved(adjustment, x) and _is_curved(adjustment, y):
        return _curved_controls(question)
    return None


def _weighting_misses(adjustment: Adjustment) -> Reason | None:
    """IPW is safe if its logistic model is right, and AIPW also if its outcome model is."""
    question, controls = adjustment.question, set(adjustment.controls)
    x, y = question.treatment, question.outcome
    near_x = _connected_to(adjustment, x)
    has_every_cause = near_x.nodes - {x} <= controls and controls.isdisjoint(near_x.down)
    if _are_dummies(adjustment) or (question.dag.kind(x) == "logistic" and has_every_cause):
        return None
    is_linear = not (question.effect_varies or _is_curved(adjustment, y))
    if adjustment.method == "aipw" and (y in question.dag.binary or is_linear):
        return None
    return Reason(
        "propensity",
        f"The weights rest on a logistic model of {x} given these controls, and the DAG does not "
        f"imply that this model is right. It does if {x} is logistic and the controls include all "
        "its direct causes, and nothing that it affects.",
    )


def _connected_to(adjustment: Adjustment, end: str) -> Reach:
    """The nodes that bear on the distribution of one end, given the controls."""
    question = adjustment.question
    given = question.conditioned(adjustment.controls)
    relevant = question.graph.ancestors([question.treatment, question.outcome, *given])
    return reach(question.back_door, [end], given, within=relevant)


def _is_curved(adjustment: Adjustment, end: str) -> bool:
    """Whether a binary node bends the mean of one end, as a function of the controls.

    A binary control does not, if the walk comes to it from a child: it is then only a regressor.
    """
    question, near = adjustment.question, _connected_to(adjustment, end)
    bending = near.down.keys() | (near.up.keys() - question.conditioned(adjustment.controls))
    return not question.dag.binary.isdisjoint(bending)


def _are_dummies(adjustment: Adjustment) -> bool:
    """If so, there are no values between those of the controls for a curve to pass through."""
    return adjustment.question.dag.binary.issuperset(adjustment.controls)


def _selection(question: Question) -> Reason:
    return Reason(
        "selection",
        f"{_selected_differ(question)} The signs of the edges can't say which way the estimate "
        f"errs, and even a valid set gives at best {effect_among_the_selected(question)}.",
        recovery(question),
    )


def _least_squares(question: Question) -> Reason:
    cause = f"The chances of {question.treatment} and {question.outcome} are curved in the controls"
    if question.dag.binary & question.carriers:
        cause = _effect_varies(question)
    return Reason(
        "least squares",
        f"{cause}. Least squares with controls can then miss the average effect in either "
        "direction.",
        'A doubly robust estimate (method="aipw") allows for that.',
        is_curvature=True,
    )


def _uneven_treatment(question: Question) -> Reason:
    x = question.treatment
    return Reason(
        "uneven treatment",
        f"{_effect_varies(question)}. A regression slope is the average of those effects only if "
        f"{x} is normal around a straight line in the controls, and here a binary or selected "
        f"variable prevents that. Controlling for any binary causes of {x} can help.",
        is_curvature=True,
    )


def _curved_controls(question: Question) -> Reason:
    x, y = question.treatment, question.outcome
    return Reason(
        "curved controls",
        f"Binary variables make both {x} and {y} curved functions of these controls, so a "
        "straight line in the controls can leave some confounding. Controlling for the direct "
        f"causes of {y} avoids that.",
        is_curvature=True,
    )


def _effect_varies(question: Question) -> str:
    binary = question.dag.binary & question.carriers
    return (
        f"Because {listing(binary, most=3)} {'are' if len(binary) > 1 else 'is'} binary, the "
        "effect is larger for some people than for others"
    )


def _selected_differ(question: Question) -> str:
    return (
        f"{_effect_varies(question)}, and people selected on {listing(question.dag.selected)} need "
        "not have the average effect of the population."
    )
