"""When a logistic regression's verdict is withheld.

The effect is the causal odds ratio among people who are alike in the controls. It is not the one
given a hidden confounder as well: that is further from 1 even where nothing is confounded.
"""

from dagovb.reasoning.adjustment import Adjustment, Reason
from dagovb.reasoning.question import Question
from dagovb.reasoning.reach import reach
from dagovb.reasoning.selection import recovery
from dagovb.reasoning.separators import sampling_is_harmless
from dagovb.render.phrases import listing


def odds_ratios(adjustment: Adjustment) -> Reason | None:
    question, given = adjustment.question, adjustment.question.conditioned(adjustment.controls)
    if adjustment.method != "logistic":
        return None
    if not sampling_is_harmless(question, given):
        return _unmatched(question, adjustment.controls)
    if not _spares_the_odds_ratio(question, given):
        why = (
            f"Selection on {listing(question.selected)} is related to both {question.treatment} "
            f"and {question.outcome}, so the odds ratio among the selected need not be that in the "
            "population."
        )
        if adjustment.valid:
            return Reason("among the selected", why, recovery(question), "among the selected")
        return Reason("selection", why, recovery(question))
    later = question.graph.named(given) & question.descendants - question.held
    if later and not adjustment.valid:
        return Reason(
            "odds",
            f"{question.treatment} affects {listing(later)}. An odds ratio given such a control is "
            "about other groups of people, so the signs can't say which way it errs.",
        )
    return None


def _spares_the_odds_ratio(question: Question, given: frozenset[str]) -> bool:
    """Whether the rest of the selection is independent of one end, given the other."""
    controls, (x, y) = given - question.selected, (question.treatment, question.outcome)
    return not question.selected or any(
        reach(question.graph, [end], controls | {other}).nodes.isdisjoint(question.selected)
        for end, other in ((x, y), (y, x))
    )


def _unmatched(question: Question, controls: tuple[str, ...]) -> Reason:
    if not (lacking := listing(question.matched.difference(controls))):
        why = (
            f"A control that {question.outcome} affects ties the selection on "
            f"{listing(question.sampled)} to {question.treatment}. That distorts the odds ratio."
        )
        return Reason("selection", why)
    return Reason(
        "selection",
        f"Selection on {listing(question.sampled)} depends on {lacking} as well as on "
        f"{question.outcome}, as in a matched study, and that distorts the odds ratio.",
        f"Controlling for {lacking} undoes it.",
    )
