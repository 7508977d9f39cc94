"""The direction of a bias, of a change and of a bound, in words."""

from __future__ import annotations

import math
from itertools import groupby
from typing import TYPE_CHECKING

from dagovb.graph.weight import symbol_of
from dagovb.reasoning.binary_rules import effect_among_the_selected
from dagovb.render.blocks import Answer, Block, Bullets
from dagovb.render.phrases import capital, count, given, listing, number, span
from dagovb.wording.assumptions import assumed_effects, conditional_odds, estimator
from dagovb.wording.controls import noisy_controls_note
from dagovb.wording.path_text import SIGNS, cause, listed

if TYPE_CHECKING:
    from dagovb.bias.bracket import Bracket
    from dagovb.bias.change import Change
    from dagovb.bias.prediction import Prediction

_HEADLINES = {
    "+": "Biased upward",
    "-": "Biased downward",
    "0": "No bias",
    "ambiguous": "Biased, direction ambiguous",
    "undecided": "Biased, direction undecided",
}


def headline(bias: Prediction) -> str:
    return f"{capital(setting(bias))}: {verdict(bias).lower()}."


def verdict(bias: Prediction) -> str:
    if bias.withheld == "among the selected":
        return "Valid only for the selected"
    if bias.withheld:
        return "Valid, but not sure to be unbiased" if bias.valid else "Biased, direction unknown"
    if _is_misclassified(bias):
        way = {"+": " (upward)", "-": " (downward)"}.get(bias.sign, "")
        return f"Biased toward the null{way}"
    if bias.direction != bias.sign:
        return f"{_HEADLINES[bias.direction]} with these {_stated(bias)}"
    return _HEADLINES[bias.sign]


def _is_misclassified(bias: Prediction) -> bool:
    """Whether misclassification is the one cause of its bias."""
    return bool(bias.question.misclassified_ends) and not (bias.valid or bias.withheld)


def prediction(bias: Prediction, most_paths: int = 6, *, brief: bool = False) -> list[Block]:
    blocks: list[Block] = [Answer(answer(bias))]
    if bias.direction != "0" and not bias.withheld and not _is_misclassified(bias):
        blocks.append(Bullets(listed(bias.paths, bias.all_paths_shown, most_paths)))
        blocks += noisy_controls_note(bias.question, bias.controls)
    is_wordy = brief and bias.sign in ("ambiguous", "undecided") and not bias.withheld
    is_wordy &= not _is_misclassified(bias)
    reading = meaning(bias)
    if is_wordy:
        edges = len(bias.edges_to_sign) * (bias.direction == bias.sign)
        reading = (
            _request_for_signs(bias) if 0 < edges < 5 else "More signs may settle it." * bool(edges)
        )
    odds = conditional_odds(bias.question, bias.controls)
    return [*blocks, *filter(None, [reading, numbers(bias)]), *odds]


def answer(bias: Prediction) -> str:
    sign: str = bias.sign
    subject = f"{setting(bias)}, {_estimator(bias)}"
    if bias.withheld == "among the selected":
        return f"{verdict(bias)}: {subject} gives {effect_among_the_selected(bias.question)}."
    if bias.withheld:
        return (
            f"{verdict(bias)}: {subject} {'can miss' if bias.valid else 'misses'} {bias.question}."
        )
    if _is_misclassified(bias):
        return f"{verdict(bias)}: {subject} understates the size of {bias.question}."
    start, way = verdict(bias), ""
    if sign in ("ambiguous", "undecided") and sign != bias.direction:
        start += f", {'and' if bias.direction == 'undecided' else 'but'} {sign} from signs alone"
    elif sign == "ambiguous":
        way = ", and the signs alone don't say which way"
    elif sign == "undecided":
        way = ", and no direction could be proved"
    claim = {"+": "comes out above", "-": "comes out below", "0": "gives"}.get(
        bias.direction, "misses"
    )
    return f"{start}: {subject} {claim} {bias.question}{way}."


def _estimator(bias: Prediction) -> str:
    return "the product of slopes" if bias.subtracted else estimator(bias.method, bias.controls)


def paragraph(bias: Prediction) -> str:
    question = bias.question
    state = {
        "0": "is unbiased for",
        "+": "is biased upward for",
        "-": "is biased downward for",
    }.get(bias.direction, "is in general biased for")
    if bias.withheld and bias.valid:
        state = "is not guaranteed to be unbiased for"
    stated = " is" if bias.direction == bias.sign else f" and its {_stated(bias)} are"
    subject = f"the coefficient on {question.treatment} in a regression of {question.outcome}"
    if bias.method == "logistic" or (bias.method != "ols" and bias.controls):
        subject = estimator(bias.method, bias.controls)
    sentences = [
        f"If the DAG{stated} right and {assumed_effects(question)}, {subject} "
        f"{setting(bias)} {state} {question}."
    ]
    for sign, way in ("+", "upward"), ("-", "downward"), ("?", "in an unknown direction"):
        if bias.direction != "0" and (
            causes := list(dict.fromkeys(cause(p) for p in bias.paths if p.sign == sign))
        ):
            others = ["other paths"] if causes[3:] else []
            sentences.append(f"It is pushed {way} by {listing(causes[:3] + others)}.")
    if bias.direction != "0":
        sentences += noisy_controls_note(question, bias.controls)
    if not bias.all_paths_shown and len(bias.paths) <= 3:
        sentences.append("Other paths may add to this.")
    if bias.paths and bias.bound and bias.direction != "0" and not bias.verdict.outweighs:
        sentences.append("No path pushes the other way, whatever the sizes of the effects.")
    sentences += [meaning(bias, for_paper=True), numbers(bias)]
    sentences += conditional_odds(question, bias.controls)
    return " ".join(filter(None, sentences))


def setting(bias: Prediction) -> str:
    selected = bias.question.dag.selected
    sample = f" in a sample selected on {listing(selected)}" if selected else ""
    return given([node for node in bias.controls if node not in selected]) + sample


def meaning(bias: Prediction, *, for_paper: bool = False) -> str:
    if bias.withheld:
        paths = "No biasing path is open. " if bias.valid else ""
        return paths + str(bias.claim.reason)
    if bias.sign == "0":
        return "No biasing path is open, and none of the effect is blocked."
    if bias.direction == "0":
        return "These coefficients happen to cancel exactly. Almost any others would leave a bias."
    if _is_misclassified(bias):
        return (
            f"No biasing path is open, but {listing(bias.question.mismeasured)} may be recorded "
            "wrongly. Those errors depend on nothing else, and sensitivity and specificity add up "
            "to more than 1, so they shrink the contrast and keep its sign."
        )
    if bias.estimand.only_attenuated:
        side = f" That makes it {'an' if bias.bound == 'upper' else 'a'} {bias.bound} bound."
        return (
            "The only bias is attenuation: sampling error aside, the estimate is closer to zero "
            f"than the effect, and has the same sign.{side if bias.bound else ''}"
        )
    if bias.bound:
        article = "an" if bias.bound == "upper" else "a"
        bound = f"Sampling error aside, the estimate is {article} {bias.bound} bound."
        if bias.verdict.outweighs:
            bound = f"Any path that pushes the other way is outweighed in every model. {bound}"
        if bias.effect_sign == "0":
            null = "an odds ratio of 1" if bias.question.is_odds else "0"
            return f"{bound} The true effect is {null}, so all of the estimate is bias."
        if bias.toward_zero is None:
            return bound
        effect = "positive" if bias.effect_sign == "+" else "negative"
        null = "1" if bias.question.is_odds else "zero"
        way = (
            f"toward {null}, or past it"
            if bias.toward_zero
            else f"away from {null}, and the estimate overstates the effect"
        )
        return f"{bound} The true effect is {effect}, so the bias is {way}."
    sentences = []
    if bias.sign == "ambiguous":
        where = "" if for_paper else " (the witnesses)"
        sentences.append(
            f"Two numeric models with these signs{where} are biased in opposite directions."
        )
    elif bias.direction == "undecided":
        sentences.append(
            "Paths may pull both ways, but no two models with opposite biases were found, so "
            "one side may always win."
        )
    if bias.edges_to_sign and not for_paper and bias.direction == bias.sign:
        sentences.append(_request_for_signs(bias))
    return " ".join(sentences)


def _request_for_signs(bias: Prediction) -> str:
    edges = bias.edges_to_sign
    groups = []
    for (source, arrow), group in groupby(edges, key=lambda edge: edge[:2]):
        ends = [edge[2] for edge in group]
        targets = f"{{{listing(ends)}}}" if ends[1:] else ends[0]
        groups.append(f"{source} {arrow} {targets}")
    shown = "; ".join(groups[:12]) + ("; and more" if groups[12:] else "")
    which = "this edge" if len(edges) == 1 else f"these {len(edges):,} edges"
    start = "" if bias.all_edges_to_sign_found else ", to begin with"
    return f"To look for a direction, give a sign ([+] or [-]) to {which}{start}: {shown}."


def numbers(bias: Prediction) -> str:
    if bias.value is None or bias.true_effect is None or bias.coefficient is None:
        return _range(bias)
    way = "" if bias.bound else {"+": ", upward", "-": ", downward"}.get(symbol_of(bias.value), "")
    source = "With the stated coefficients" if bias.question.dag.sizes else "In this DAG"
    text = (
        f"{source}, the true effect is {number(bias.true_effect)} and the "
        f"{'product' if bias.subtracted else 'regression'} gives {number(bias.coefficient)}"
    )
    text += f": a bias of {number(bias.value, signed=True)}{way}." if bias.value else "."
    return f"{text} {unstated_noises(bias)}".strip()


def _range(bias: Prediction) -> str:
    if bias.sign == "0" or (found := bias.sized) is None:
        return "" if bias.sign == "0" else bias.why_no_range
    reached = found.without_waiting
    low, high = reached.ends
    x, y = bias.question.treatment, bias.question.outcome
    unit = f" standard deviations of {y} for one of {x}" if found.is_standardised else ""
    if not reached.is_complete:
        return (
            "The search for the range of the bias was cut short. Within the stated sizes it had "
            f"found biases {_found_so_far(low, high)}{unit}, and the range may be much wider. "
            "To finish it, read .range or ask for a verbose analysis. " + unstated_noises(bias)
        ).strip()
    if (low, high) == (-math.inf, math.inf):
        text = "The stated sizes put no useful limit on the bias."
    elif bias.direction_with_default_noise == "undecided" and not low < 0 < high:
        text = (
            f"In the models that a search found within the stated sizes, the bias is "
            f"{span(low, high)}{unit}. It may have missed others. {unstated_noises(bias)}"
        )
    elif (low, high) in [(0, math.inf), (-math.inf, 0)] and bias.direction in ("+", "-"):
        text = ""  # that says no more than the direction does
    else:
        text = (
            f"With the stated sizes, the bias is {span(low, high)}{unit}. {unstated_noises(bias)}"
        )
    text = text.strip()
    if low < 0 < high and (size := found.decisive(reached)):
        a, b = size.ends
        name = {"edge": f"size of {a} → {b}", "link": f"size of {a} ↔ {b}"}
        text += f" What matters most is the {name.get(size.kind, f'reliability of {a}')}."
    return text


def _found_so_far(low: float, high: float) -> str:
    """Unlike `span`, it never says "at least" or "at most", which would claim a bound."""
    least, greatest = (number(end).replace("inf", "∞") for end in (low, high))
    return f"as low as {least} and as high as {greatest}"


def unstated_noises(bias: Prediction) -> str:
    """The default that the numbers rest on, and whether their direction does too."""
    if not (assumed := bias.unstated_noises):
        return ""
    which = listing(assumed) if len(assumed) < 4 else "every node that states none"
    text = f"This takes noise_sd to be 1 for {which}."
    if bias.direction_with_default_noise not in ("+", "-", "0"):
        return text
    if bias.direction == "ambiguous":
        return f"{text} With other noises the bias can go either way."
    if bias.direction == "undecided":
        return f"{text} No direction could be proved for all other noises."
    return text


def _stated(bias: Prediction) -> str:
    return "sizes" if bias.value is None else "coefficients"


_MOVES = {
    "+": "will rise",
    "-": "will fall",
    "0": "will stay where it is",
    "ambiguous": "can rise or fall: the change is ambiguous",
    "undecided": "moves in a direction that could not be proved: the change is undecided",
}
_VALIDITY = {
    (True, True): ["The controls are valid both before and after."],
    (True, False): ["The controls were valid before.", "All of this change is therefore new bias."],
    (False, True): ["The controls become valid.", "This change therefore removes the bias."],
    (False, False): ["The controls are invalid before and after."],
}
_SIZE = {
    True: "The bias can only shrink, whatever the sizes of the effects.",
    False: "The bias can only grow, whatever the sizes of the effects.",
    None: "Whether the bias grows or shrinks is not settled.",
}


def change(change: Change) -> list[Block]:
    x, y = change.question.treatment, change.question.outcome
    beside = f" to {listing(change.controls)}" if change.controls else ""
    validity = _VALIDITY[change.valid_before, change.valid_after][: 1 + change.valid_is_unbiased]
    if change.question.is_odds:
        return [
            Answer(
                f"The signs can't say which way adding {listing(change.add)} moves the estimate."
            ),
            "It is an odds ratio, which moves away from 1 when a cause of the outcome is "
            "controlled, even one that is no confounder.",
            " ".join(validity),
        ]
    factors = [
        f"{node}: π is {_word(change.pi[node])} (its slope on {x}), and γ is "
        f"{_word(change.gamma[node])} (its coefficient in the long regression of {y})."
        for node in change.add
    ]
    if not (change.valid_before or change.valid_after or change.sign == "0"):
        validity.append(_SIZE[change.closer])
    blocks: list[Block] = [
        Answer(f"If you add {listing(change.add)}{beside}, the estimate {_MOVES[change.sign]}."),
        "The change is −π × γ" + (", summed over the added nodes." if change.add[1:] else "."),
        Bullets(factors),
        " ".join(validity),
    ]
    if latent := change.question.dag.latent.intersection(change.add):
        blocks.append(f"This supposes that you could measure {listing(latent)}.")
    if change.withheld:
        blocks.append(
            "In a linear model the estimate would not move. With several binary or selected "
            "variables it can."
        )
    return blocks


def _word(sign: str) -> str:
    return SIGNS.get(sign, sign)


def bracket(bounds: Bracket) -> list[Block]:
    blocks: list[Block] = [Answer(bracket_answer(bounds))]
    for bias in () if bounds.identified else bounds.predictions.values():
        blocks += [bias.headline, Bullets(listed(bias.paths, bias.all_paths_shown, 3))]
    if bounds.withheld:
        blocks.append(str(bounds.reason))
    return blocks


def bracket_answer(bounds: Bracket) -> str:
    question, lower, upper = bounds.question, bounds.lower, bounds.upper
    if lower is not None and bounds.identified:
        subject = estimator(bounds.method, lower)
        return f"No bounds are needed: {given(lower)}, {subject} gives {question}."
    if bounds.withheld and lower is None and upper is None:
        return f"No bound on {question} can be given."
    if lower is not None and upper is not None:
        return (
            f"Two estimates bound {question}: it is above the estimate {given(lower)}, and "
            f"below the estimate {given(upper)}."
        )
    sets = count(bounds.sets_tried, "control set")
    search = "among the control sets that could give one"
    if bounds.withheld:
        search = "that is safe to use"
    elif question.is_odds and bounds:
        search = "for this odds ratio, and other controls would bound another one"
    elif not bounds.complete:
        search = f"before the search was cut short, after {sets}"
    if lower is not None:
        found = f"it is above the estimate {given(lower)}. No upper bound"
    elif upper is not None:
        found = f"it is below the estimate {given(upper)}. No lower bound"
    else:
        return f"No bound on {question} was found {search}."
    return f"One estimate bounds {question}: {found} was found {search}."
