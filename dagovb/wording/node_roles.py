"""The role of each node in words, with what controlling for it does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Set
from typing import TYPE_CHECKING

from dagovb.render.blocks import Answer, Block, Bullets
from dagovb.render.phrases import capital, count, listing

if TYPE_CHECKING:
    from dagovb.reasoning.question import Question
    from dagovb.reasoning.roles import Classification

# For each role: its title, and the reason for it.
_ROLES = {
    "common cause": ("confounder (common cause)", "causes both treatment and outcome"),
    "confounder": ("confounder", "lies on an open back-door path"),
    "mediator": ("bad control (mediator)", "lies on a causal path"),
    "collider": ("bad control (collider)", "is the collider on {path}"),
    "descendant of the outcome": (
        "bad control (descendant of the outcome)", "is caused by the outcome",
    ),
    "descendant of a mediator": (
        "bad control (descendant of a mediator)", "is caused by a mediator",
    ),
    "descendant of the treatment": (
        "bad control (descendant of the treatment)", "is caused by the treatment",
    ),
    "pre-treatment collider": ("pre-treatment collider", "is the collider on {path}"),
    "descendant of a collider": ("descendant of a collider", "is caused by a collider"),
    "proxy": ("proxy of a latent confounder", "is caused by an unmeasured confounder"),
    "correlate": (
        "correlate", "is associated with treatment and outcome, but is on no open back-door path",
    ),
    "instrument": ("instrument", "is related to the outcome only through the treatment"),
    "conditional instrument": ("conditional instrument", "is an instrument given {given}"),
    "outcome predictor": (
        "outcome predictor", "is associated with the outcome but not with the treatment",
    ),
    "unrelated": ("unrelated", "is independent of treatment and outcome"),
}  # fmt: skip

# Each completes "Controlling for it ...". The keys are those of `Classification.if_controlled`.
_IF_CONTROLLED = {
    "blocks paths": "blocks back-door paths",
    "blocks in part": "closes back-door paths only in part, because of its measurement error",
    "noisy mediator": "blocks part of the effect that passes through it",
    "opens a path": "alone opens a biasing path",
    "blocks and opens": "alone blocks some biasing paths and opens another, so use check to see "
    "what must go with it",
    "mediator": "blocks the effect that passes through it",
    "descendant of a mediator": "partly holds that mediator fixed, which distorts the effect",
    "descendant of the outcome": "partly holds the outcome fixed, which distorts the effect",
    "creates bias": "alone opens a biasing path where none was open",
    "enlarges bias": "alone enlarges the bias, if effects are linear",
    "conditional instrument": "as well as for {given} only enlarges the bias, if effects are "
    "linear",
    "shrinks bias": "alone removes part of the bias, if effects are linear",
    "adds precision": "alone adds precision and leaves any bias as it is, if effects are linear",
    "costs precision": "alone adds no bias but costs precision, if effects are linear",
    "nothing": "alone changes nothing",
    "matched": "is needed, because selection depends on it as well as on the outcome",
    "selected": "is not a choice, because the sample was selected on it",
    "unknown": "is not sure to reduce the bias",
}
_MOST_BULLETS = 25


def classification(roles: Classification) -> list[Block]:
    hidden = "only hidden ones" if roles.hidden_confounders else "none"
    confounders = listing(_marked(roles.confounders, roles.question.dag.latent)) or hidden
    answer = f"Confounders: {confounders}. Bad controls: {listing(roles.bad_controls) or 'none'}."
    return [Answer(answer), Bullets(bullets(roles, advise=True)), *notes(roles)]


def for_target(roles: Classification, question: Question) -> list[Block]:
    """With nodes held, what is bad for the total effect may be needed, so no advice is given."""
    passed = question.target.remainder.held_in(question.graph)
    if not (question.held or passed):
        return classification(roles)
    welcome = (roles.bad_controls - question.bad_controls) | passed
    lines = bullets(roles, advise=False, welcome=welcome)
    return [Bullets(lines), *notes(roles), "The roles are named for the total effect."]


def bullets(
    roles: Classification,
    *,
    advise: bool,
    welcome: Set[str] = frozenset(),
    measured: Set[str] = frozenset(),
) -> list[str]:
    """Each node once, with the others that have the same roles.

    No `welcome` node is called bad, and no `measured` one latent.
    """
    groups, latent = defaultdict(set), roles.question.dag.latent - measured
    for node, held in roles.roles.items():
        if held[0] in _ROLES:
            advice = _if_controlled(roles, node) if advise else ""
            groups[held, _title(held, node in welcome), _given(roles, node), advice].add(node)
    order = list(_ROLES)
    ranked = sorted(groups, key=lambda key: ([order.index(role) for role in key[0]], key[1:]))
    lines = []
    for key in ranked[:_MOST_BULLETS]:
        (held, title, _, advice), nodes = key, groups[key]
        node, alone = min(nodes), len(nodes) == 1
        reasons = ", and ".join(_reason(roles, role, node, alone) for role in held)
        line = f"{listing(_marked(nodes, latent))}: {title}. "
        line += f"{'It' if alone else 'Each'} {reasons}."
        if advice:
            line += f" Controlling for {'it' if alone else 'each'} {advice}."
        lines.append(line)
    if left_out := sum(len(groups[key]) for key in ranked[_MOST_BULLETS:]):
        lines.append(f"Not shown: {count(left_out, 'more node')}. classify's to_frame() has all.")
    return lines


def notes(roles: Classification, *, brief: bool = False) -> list[Block]:
    """The `brief` ones are those that may point to a slip in the graph."""
    question, lines = roles.question, list[Block]()
    x, y = question.treatment, question.outcome
    if roles.reverse_causation:
        lines.append(f"The outcome, {y}, causes the treatment, {x}. Are the two swapped?")
    elif not question.causal:
        lines.append(f"No causal path leads from {x} to {y}, so the true effect is 0.")
    lines += [f"Are {listing(names)} one variable?" for names in roles.near_twins[:5]]
    if brief:
        return lines
    if links := [f"{a} ↔ {b}" for a, b in roles.hidden_confounders]:
        lines.append(f"Back-door paths also run through the hidden causes of {listing(links)}.")
    if question.sampled:
        lines.append(
            f"The roles are named for a difference. Sampling on {listing(question.sampled)} need "
            "not bias an odds ratio."
        )
    if question.selected:
        lines.append(
            f"The roles are named for the whole population. Selection on "
            f"{listing(question.selected)} acts like a control that can't be dropped."
        )
    if not roles.all_colliders_found:
        lines.append("The graph is too large to try every node as a collider.")
    return lines


def rows(roles: Classification) -> list[dict[str, str]]:
    return [
        {
            "node": node,
            "role": _ROLES[role][0],
            "reason": capital(f"it {_reason(roles, role, node, alone=True)}."),
            "if_controlled": f"Controlling for it {_if_controlled(roles, node)}.",
        }
        for node, held in roles.roles.items()
        for role in held
        if role in _ROLES
    ]


def _title(held: tuple[str, ...], is_welcome: bool) -> str:
    titles = [_ROLES[role][0] for role in held]
    if not any(title.startswith("bad control") for title in titles):
        return listing(titles)
    return listing(held) if is_welcome else f"bad control ({listing(held)})"


def _reason(roles: Classification, role: str, node: str, alone: bool) -> str:
    path = roles.collider_paths.get(node) if alone else "a path between treatment and outcome"
    return _ROLES[role][1].format(path=path, given=_given(roles, node))


def _if_controlled(roles: Classification, node: str) -> str:
    return _IF_CONTROLLED[roles.if_controlled[node]].format(given=_given(roles, node))


def _given(roles: Classification, node: str) -> str:
    return listing(roles.conditional_instruments.get(node, ()))


def _marked(nodes: Set[str], latent: Set[str]) -> list[str]:
    return [*(f"{node} (latent)" for node in sorted(nodes & latent)), *sorted(nodes - latent)]
