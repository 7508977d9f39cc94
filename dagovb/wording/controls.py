"""Control sets in words: whether one is valid, which to choose, and why none will do."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from dagovb.reasoning.binary_rules import effect_among_the_selected, only_among_the_selected
from dagovb.render.blocks import Answer, Block, Bullets
from dagovb.render.phrases import MOST_NAMES, capital, count, given, listing
from dagovb.wording.assumptions import conditional_odds, estimator

if TYPE_CHECKING:
    from dagovb.reasoning.claim import Claim
    from dagovb.reasoning.precision import OptimalSet, SetComparison
    from dagovb.reasoning.question import Question
    from dagovb.reasoning.sets import AdjustmentSets, NodeSet, Obstacle, SmallestSet
    from dagovb.reasoning.validity import Check

_HARM = {
    "mediator": "blocks the effect that passes through it",
    "descendant of a mediator": "distorts the effect that passes through that mediator",
    "descendant of the outcome": "distorts the outcome's response",
    "collider, or descendant of one": "can open a path",
    "control measured with error": "closes a path only in part",
}
_MOST_FAULTS = 8


def validity(check: Check, most_paths: int = 4) -> list[Block]:
    setting = f"{given(check.controls)}, {estimator(check.method, check.controls)}"
    if check.withheld:
        answer = Answer(f"Valid, but {_limited(check.claim, setting)}.")
        reason = f"No biasing path is open. {check.claim.reason}"
        return [answer, reason, *check_advice(check)]
    if check.valid:
        kept = ", and none of the effect is blocked" if check.question.carriers else ""
        reason = f"No biasing path is open{kept}."
        if not check.controls:
            reason = f"No controls are needed. {reason}"
        answer = Answer(f"Valid: {setting} gives {check.question}.")
        return [
            answer,
            reason,
            *conditional_odds(check.question, check.controls),
            *check_advice(check),
        ]
    paths = [f"Open path: {path}" for path in check.open_paths[:most_paths]]
    if paths and (not check.all_paths_shown or check.open_paths[most_paths:]):
        many = len(check.open_paths) > min(most_paths, 3)
        paths.append("There are more open paths." if many else "There may be more open paths.")
    return [
        Answer(f"Invalid: {setting} does not give {check.question}."),
        Bullets([*faults(check), *paths]),
        *check_advice(check, with_path=not paths),
    ]


def _limited(claim: Claim, setting: str) -> str:
    if claim.verdict == "among the selected":
        return f"only for the selected: {setting} gives {effect_among_the_selected(claim.question)}"
    return f"not sure to be unbiased: {setting} can still miss {claim.question}"


def faults(check: Check) -> list[str]:
    lines = []
    for node, kind in list(check.offending.items())[:_MOST_FAULTS]:
        dag, harm = check.question.dag, _HARM.get(kind, "opens a path")
        action = "selecting the sample on it" if node in dag.selected else "holding it fixed"
        if kind.startswith("selection"):
            # If nothing is lacking, the fault is that of a control, which has its own line.
            if lacking := listing(check.question.matched.difference(check.controls)):
                lines.append(
                    f"Selection on {node} depends on {lacking} too, as in a matched study."
                )
            continue
        if kind.startswith("misclassified"):
            action, harm = "that", "biases the estimate whatever the controls"
        elif node == dag.treatment:
            action, harm = "that", "pulls its coefficient toward zero (attenuation)"
        elif kind == "mediator" and node in dag.noisy - dag.selected:
            harm = "blocks part of the effect that passes through it"
        elif "collider" in kind and check.repair and node not in check.repair.drop:
            harm += ", which the repair closes again"
        lines.append(f"{node} is a {kind}: {action} {harm}.")
    if rest := list(check.offending)[_MOST_FAULTS:]:
        lines.append(f"Also at fault: {listing(rest)}.")
    return lines


def check_advice(check: Check, *, with_path: bool = True) -> list[Block]:
    """What to do next: repair an invalid set, or sharpen a valid one."""
    lines: list[Block] = []
    if check.amplifiers:
        lines.append(
            f"An instrument among the controls amplifies the bias: {listing(check.amplifiers)}."
        )
    if check.repair:
        steps = {"add": check.repair.add, "drop": check.repair.drop}
        changes = [
            f"{verb} {listing(nodes, most=MOST_NAMES)}" for verb, nodes in steps.items() if nodes
        ]
        joint = ", and " if len(check.repair.add) > 1 else " and "
        lines.append(f"Repair: {joint.join(changes)}.")
    if check.obstacle:
        lines.append(no_valid_set(check.obstacle, with_path=with_path))
    # The variances are proved for a linear model, in which only the treatment may be binary.
    if check.question.dag.binary <= {check.question.treatment}:
        advice, subject = "For more precision,", "A control"
    else:
        advice, subject = "You can", "In a linear model, a control"
    if check.wasteful:
        lines.append(
            f"{advice} drop {listing(check.wasteful)}. {subject} that predicts the treatment but "
            "not the outcome only raises the standard error."
        )
    if check.helpful:
        lines.append(
            f"{advice} add {listing(check.helpful)}. The set stays valid, and explains more of the "
            "outcome."
        )
    return lines


def rests_on(check: Check) -> list[Block]:
    """The missing arrows in a few lines. Nodes that must lack the same arrows share a line."""
    ends: dict[tuple[str, str], set[str]] = {}
    links = ({a, b} for a, arrow, b in check.rests_on if arrow == "<->")
    x = check.question.treatment
    near_outcome = {node for link in links if x in link for node in link - {x}}
    for a, arrow, b in check.rests_on:
        first, second = (b, a) if arrow == "<->" and a in near_outcome else (a, b)
        ends.setdefault((arrow, first), set()).add(second)
    groups: dict[tuple[str, frozenset[str]], set[str]] = {}
    for (kind, first), others in ends.items():
        groups.setdefault((kind, frozenset(others)), set()).add(first)
    forms = {
        "<->": "No unmeasured cause of {} also causes {}.",
        "->": "No arrow leads from {} to {}.",
    }
    lines = [
        forms[kind].format(*(listing(sorted(nodes), last="or") for nodes in (firsts, others)))
        for (kind, others), firsts in groups.items()
    ]
    lead = (
        f"{capital(given(check.controls))}, the regression rests on these statements. No other "
        "single forgotten arrow would open a biasing path or spoil a control."
    )
    if len(lines) > _MOST_FAULTS:
        lines[_MOST_FAULTS:] = ["The result of check has the rest, in .rests_on."]
    return [lead, Bullets(lines)] if lines else []


def minimal_sets(result: AdjustmentSets) -> list[Block]:
    question, sets, terms = result.question, result.first, _restrictions(result)
    if not sets:
        return _no_set(result)
    if sets == [frozenset()]:
        return [Answer(_no_controls(question)), _nothing_open(question), *selection_note(question)]
    if result.has_more:
        answer = f"There are more minimal valid sets for {question}{terms} than the {len(sets):,} "
        answer += "shown here. Control for any one of them."
    elif len(sets) > 1:
        answer = f"There are {len(sets):,} minimal valid sets for {question}{terms}. "
        answer += "Control for any one of them."
    else:
        answer = f"There is one minimal valid set for {question}{terms}."
    spare = (
        "no other control"
        if result.include or question.required or question.matched
        else "no control"
    )
    return [
        Answer(answer),
        Bullets([listing(controls, most=MOST_NAMES) for controls in sets]),
        f"{'Each' if len(sets) > 1 else 'It'} blocks every biasing path, and {spare} can be "
        "dropped.",
        *selection_note(question),
    ]


def smallest_set(result: SmallestSet) -> list[Block]:
    question = result.question
    fewest = f"That is {count(len(result), 'control')}, and no valid set has fewer"
    fewest += f" if it has {listing(question.matched)}." if question.matched else "."
    reason = fewest if result else _nothing_open(question)
    return [Answer(control_for(result.question, result)), reason, *_limits_of(result)]


def control_for(question: Question, controls: Collection[str]) -> str:
    if not controls:
        return _no_controls(question)
    names = listing(sorted(controls), most=MOST_NAMES)
    return f"Control for {names} to estimate {_target(question)}."


def _target(question: Question) -> str:
    return f"{question} among the selected" if question.selected_differ else str(question)


def _limits_of(controls: NodeSet) -> list[str]:
    reason = controls.claim.reason
    return [str(reason)] if reason else selection_note(controls.question)


def selection_note(question: Question) -> list[str]:
    selected = question.dag.selected
    if question.selected_differ:
        return [str(only_among_the_selected(question))]
    if question.sampled:
        (note,) = conditional_odds(question, ())
        if matched := listing(question.matched):
            note += f" Selection also depends on {matched}, which must be controlled."
        return [note]
    return [f"This allows for the selection on {listing(selected)}."] if selected else []


def noisy_controls_note(question: Question, controls: Iterable[str]) -> list[str]:
    noisy = listing(question.graph.columns.keys() & set(controls))
    return [f"Error in {noisy} means that controlling closes a path only in part."] if noisy else []


def _no_controls(question: Question) -> str:
    return f"No controls needed to estimate {_target(question)}."


def _nothing_open(question: Question) -> str:
    treatments = listing((part.treatment for part in question.parts), last="or")
    return f"No biasing path between {treatments} and {question.outcome} is open."


def _restrictions(result: AdjustmentSets) -> str:
    named = ("with", result.include), ("without", result.exclude)
    return " and".join(f" {word} {listing(names)}" for word, names in named if names)


def _no_set(result: AdjustmentSets) -> list[Block]:
    question = result.question
    answer = Answer(f"No valid set for {question}{_restrictions(result)}.")
    if obstacle := result.obstacle:
        return [answer, str(obstacle)]
    if forbidden := result.include & question.forbidden:
        return [
            answer,
            f"Controlling for {listing(forbidden, last='or')} would distort the effect, because "
            "it carries the effect or is caused by something that does. Leave it out of include.",
        ]
    return [
        answer,
        "With these restrictions a biasing path stays open, whatever else is controlled. Valid "
        "sets do exist: loosen include or exclude.",
    ]


def optimal_set(result: OptimalSet) -> list[Block]:
    question = result.question
    guarantee = {
        "all": "In a linear model and a large sample, no other valid set gives a smaller "
        "standard error.",
        "unaffected by the outcome": "In a linear model and a large sample, only a set that "
        f"holds an effect of {question.outcome} could give a smaller standard error. Such a "
        f"control would cause bias if {question.treatment} had an effect after all.",
        "ancestors": "In a linear model and a large sample, no minimal valid set gives a smaller "
        "standard error. A larger set might: in this graph that can depend on the coefficients.",
    }[result.best_among]
    if question.is_odds:
        guarantee = "These would be the most precise controls for a linear model."
    return [Answer(control_for(question, result)), guarantee, *_limits_of(result)]


def comparison(result: SetComparison) -> list[Block]:
    blocks = minimal_sets(result.minimal)
    if result.smallest is None or result.optimal is None:
        return blocks
    fewest, best = (listing(nodes) or "no controls" for nodes in (result.smallest, result.optimal))
    guarantee = optimal_set(result.optimal)[1:]
    return [*blocks, f"The smallest set: {fewest}.", f"The most precise set: {best}.", *guarantee]


def no_valid_set(obstacle: Obstacle, *, with_path: bool = True) -> str:
    """Without the path, it is for use after a list of paths."""
    if not obstacle.attenuated:
        text = _open_for_good(obstacle, with_path)
        if obstacle.combinable:
            text += " Several regressions together give the effect, and estimate runs them."
        return f"{text} {obstacle.recovery}" if obstacle.recovery else text
    if obstacle.misclassified:
        rest = "" if obstacle.closing is not None else f"{_open_for_good(obstacle, with_path)} "
        return (
            f"{rest}No control can mend the misclassification of "
            f"{listing(obstacle.misclassified)}. bounds corrects it, unless the sample is selected."
        )
    if obstacle.closing is None:
        return (
            f"{_open_for_good(obstacle, with_path)} The treatment is also measured with error, "
            "which attenuates its coefficient whatever the controls."
        )
    closed = f"Controlling for {listing(obstacle.closing, most=MOST_NAMES)} closes every"
    return (
        "No set of controls is valid, because the treatment is measured with error. "
        f"{closed if obstacle.closing else 'With no controls there is no open'} biasing path, "
        "but attenuation remains. An instrument can recover the effect, and so can bounds if the "
        "reliability is known and the sample is not selected."
    )


def _open_for_good(obstacle: Obstacle, with_path: bool) -> str:
    start = "No set of observed controls is valid"
    if obstacle.held:
        return (
            f"{start}. The effect passes through a cause of {listing(obstacle.held)}, so a "
            f"regression that holds {'them' if obstacle.held[1:] else 'it'} fixed distorts it."
        )
    selected = listing(obstacle.selected)
    if obstacle.path is None:
        return (
            f"{start}. The sample is selected on {selected}, which lies on a causal path or is "
            "affected by one, and no control can undo that."
        )
    # A path with an observed node on it could be closed there, but only at a price.
    is_hidden = set(obstacle.path.nodes[1:-1]) <= {*obstacle.latent, *obstacle.noisy}
    price = "" if is_hidden else " without causing another bias"
    sentences = [
        f"{start}, because none can close {obstacle.path}{price}." if with_path else f"{start}."
    ]
    if set(obstacle.path.arrows) == {"←"}:
        sentences.append("The outcome causes the treatment.")
    if selected:
        sentences.append(
            f"Selecting the sample on {selected} opens {'that' if with_path else 'a'} path."
        )
    causes = [*obstacle.latent, *(f"whatever lies behind {a} ↔ {b}" for a, b in obstacle.links)]
    states = {"not measured": causes, "measured with error": obstacle.noisy}
    named = [
        f"{listing(nodes)}, which {'are' if nodes[1:] else 'is'} {state}"
        for state, nodes in states.items()
        if nodes
    ]
    if named:
        several = len(causes) + len(obstacle.noisy) > 1
        cure = "close every biasing path" if obstacle.attenuated else "allow a valid set"
        sentences.append(
            f"The {'causes are' if several else 'cause is'} {', and '.join(named)}. Measuring "
            f"{'them' if several else 'it'}{' exactly' if obstacle.noisy else ''} would "
            f"{'let controls ' if obstacle.attenuated else ''}{cure}."
        )
    return " ".join(sentences)
