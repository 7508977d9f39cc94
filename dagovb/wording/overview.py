"""An analysis in words. What leads depends on what the user gave: data, controls, signs or none."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from dagovb.bias.bracket import Bracket
from dagovb.reasoning.validity import Check
from dagovb.render.blocks import Answer, Block, Bullets, Heading, unstressed
from dagovb.render.phrases import MOST_NAMES, capital, given, listing
from dagovb.wording import controls, direction, estimates, mediation, node_roles, simulations
from dagovb.wording.assumptions import assumption, estimator

if TYPE_CHECKING:
    from dagovb.analysis import Analysis
    from dagovb.data.estimate_result import Estimate
    from dagovb.data.estimators.combination import Combined
    from dagovb.data.matching.dropout import Dropout

_MOST_NODES_FOR_ARROWS = 150
_HARM = {
    "mediator": "the effect passes through {}",
    "descendant of a mediator": "a mediator affects {}, so some of the effect would be held fixed",
    "descendant of the outcome": "the outcome affects {}",
    "collider": "a biasing path would open through {}",
}


def analysis(result: Analysis) -> list[Block]:
    if result.verbose:
        return in_full(result)
    blocks = [*_lead(result, most_paths=3), *node_roles.notes(result.roles, brief=True)]
    if result.estimate is not None:
        return [*blocks, *([] if result.threats else _tests(result)[:1])]
    if result.verification is not None and (
        result.named or result.recommended or result.check.obstacle
    ):
        blocks.append(simulations.brief(result.verification))
    return [*blocks, *_small_print(result)]


def evidence(result: Analysis) -> list[Block]:
    """What the data say, for the editor."""
    return [Heading("Estimate"), *_lead(result, 6), *_section("Tests of the DAG", _tests(result))]


def in_full(result: Analysis) -> list[Block]:
    """The answer comes first, as one block."""
    result.prediction.finish_search()
    ways_out = [way for way in (result.instruments, result.front_door) if way]
    return [
        *_lead(result, most_paths=8),
        *([] if result.estimate is not None else _small_print(result)),
        *_section("Do the data fit the DAG?", _tests(result)),
        *_section(
            "Other ways to the effect", [block for way in ways_out for block in way.explain()]
        ),
        *_section("What the controls rest on", _rests_on(result)),
        *_section("Roles", _roles(result)),
        *_section("Simulation, with made-up numbers", _simulation(result)),
        *_section("In a paragraph", [_paragraph(result)]),
    ]


def _lead(result: Analysis, most_paths: int) -> list[Block]:
    if result.estimate is not None:
        blocks = _from_data(result, most_paths)
    elif result.question.target.through:
        blocks = _of_indirect(result)
    elif result.named:
        blocks = _on_named_controls(result, most_paths)
    elif result.check.obstacle:
        blocks = _without_valid_set(result, most_paths)
    else:
        blocks = _with_valid_set(result, most_paths)
    first, *rest = filter(None, blocks)
    return [first, *unstressed(rest)]


def _from_data(result: Analysis, most_paths: int) -> list[Block]:
    assert result.estimate is not None
    bounds, objection = result.effect_bounds, _objection(result)
    if isinstance(bounds, str | None):
        refusal = f"No bounds from sizes can be given. {bounds}" if bounds else ""
        regression = _estimate(result.estimate, most_paths, brief=False)
        return [*objection, *regression, *_ways_out(result), refusal]
    regression = _estimate(result.estimate, most_paths, brief=True)
    if objection:
        objection.append("Mending it can change the routes above too.")
    return [*bounds.explain(), Heading("By regression alone"), *objection, *regression]


def _estimate(found: Estimate, most_paths: int, *, brief: bool) -> list[Block]:
    if found.regressed != (found,):
        return mediation.combined(cast("Combined", found), brief=brief)
    return estimates.estimate(found, most_paths=most_paths, brief=brief)


def _of_indirect(result: Analysis) -> list[Block]:
    advice = ""
    if not (result.prediction.valid or result.lacks_valid_set):
        advice = f"{capital(given(result.recommended))}, no biasing path would be open."
    return [*result.prediction.explain(), advice]


def _objection(result: Analysis) -> list[Block]:
    """If the data reject what the estimate rests on, that comes before the estimate."""
    if not result.threats:
        return []
    return [
        Answer(f"The data contradict the DAG: they reject {listing(result.threats, most=3)}."),
        "The regression's verdict holds only for the DAG as drawn, so mend that first.",
    ]


def _on_named_controls(result: Analysis, most_paths: int) -> list[Block]:
    check = result.check
    if check.valid and not (result.bias and result.bias.withheld == "simulation"):
        return [*controls.validity(check), *_leave_alone(result)]
    if result.has_signs and result.bias:
        verdict = direction.prediction(result.bias, most_paths, brief=most_paths < 4)
        # The paths say what each control does, unless some are left out.
        is_said = result.bias.all_paths_shown and 0 < len(result.bias.paths) < most_paths
        faults = [Bullets(lines)] if (lines := controls.faults(check)) and not is_said else []
        blocks = [*verdict, *faults, *controls.check_advice(check, with_path=False)]
    else:
        blocks = controls.validity(check, most_paths)
    return [*blocks, *_ways_out(result)]


def _with_valid_set(result: Analysis, most_paths: int) -> list[Block]:
    question, check, chosen = result.question, result.check, result.recommended
    blocks: list[Block] = [Answer(controls.control_for(question, chosen))]
    setting = capital(given(check.controls))  # the held nodes, if there are any
    if check.valid and not chosen:
        blocks.append("No biasing path is open.")
    elif result.has_signs and result.bias:
        blocks += direction.prediction(result.bias, most_paths, brief=most_paths < 4)
    elif check.valid:
        blocks.append(f"{setting}, no biasing path is open.")
        if check.claim.reason and set(chosen) != set(check.controls):
            blocks.append(check.claim.reason.why)
    elif check.open_paths:
        blocks.append(f"{setting}, these paths would bias the estimate:")
        blocks.append(_open_paths(check, most_paths))
    else:
        blocks += controls.faults(check)
    is_said = result.has_signs and chosen and result.bias and result.bias.withheld == "selection"
    reason = result.recommended_bias.claim.reason
    caution = str(reason) if reason and not is_said else ""
    return [*blocks, caution, *_leave_alone(result)]


def _without_valid_set(result: Analysis, most_paths: int) -> list[Block]:
    check, chosen, bias = result.check, result.recommended, result.bias
    assert check.obstacle is not None
    rescue = ""
    if check.obstacle.combinable:
        rescue = ", but several regressions together do"
    elif result.instruments:
        rescue = f", but {result.instruments[0].instrument} is an instrument for it"
    elif result.front_door:
        rescue = f", but there is a front door through {listing(result.front_door.mediators)}"
    elif result.bounds:
        rescue = ", but it can be bounded"
    best = f"For a regression, control for {listing(chosen, most=MOST_NAMES)}." if chosen else ""
    regression: list[Block] = [best, controls.no_valid_set(check.obstacle)]
    if result.has_signs and bias:
        regression[1:] = direction.prediction(bias, most_paths, brief=most_paths < 4)
        regression.append(controls.no_valid_set(check.obstacle, with_path=not bias.paths))
    answer = Answer(f"No set of controls gives {check.question}{rescue}.")
    return [answer, *regression, *_leave_alone(result), *_ways_out(result)]


def _open_paths(check: Check, most: int) -> Bullets:
    lines = [str(path) for path in check.open_paths[:most]]
    if check.open_paths[most:]:
        lines.append("There are more.")
    elif not check.all_paths_shown:
        lines.append("There may be more.")
    return Bullets(lines)


def _leave_alone(result: Analysis) -> list[Block]:
    groups = {kind: [v for v, is_a in result.harmful.items() if is_a == kind] for kind in _HARM}
    lines = [
        f"Do not control for {listing(nodes, most=6, last='or')}: "
        f"{_HARM[kind].format('them' if nodes[1:] else 'it')}."
        for kind, nodes in groups.items()
        if nodes
    ]
    return [" ".join(lines)]


def _ways_out(result: Analysis) -> list[Block]:
    bounds, lines = result.bounds, []
    if isinstance(bounds, Bracket) and bounds and _adds_to(bounds, result):
        lines.append(direction.bracket_answer(bounds))
    found = [
        f"{item.instrument} (given {listing(item.given, most=4)})"
        if item.given
        else item.instrument
        for item in result.instruments or ()
    ]
    if found:
        lines.append(f"Instruments: {listing(found, most=3)}.")
    if door := result.front_door:
        held = f", with {listing(door.controls)} held fixed" if door.controls else ""
        lines.append(f"Front door: through {listing(door.mediators)}{held}.")
    return [" ".join(lines)]


def _adds_to(bounds: Bracket, result: Analysis) -> bool:
    """Whether it has a side that the regression above does not give."""
    said = result.bias.bound if result.bias and result.has_signs else None
    return any(side != said for side in bounds.predictions)


def _small_print(result: Analysis) -> list[Block]:
    if result.has_signs:
        return [assumption(result.question)]
    sentence = "This assumes that the DAG is right."
    if not result.prediction.valid:
        sentence += " Signs on the edges, or data, would add the direction of the bias."
    return [sentence]


def _section(title: str, blocks: list[Block]) -> list[Block]:
    return [Heading(title), *filter(None, blocks)] if any(blocks) else []


def _rests_on(result: Analysis) -> list[Block]:
    if result.question.target.through:
        return []
    is_fitted = result.named or result.estimate is not None
    check = result.check if is_fitted else Check.of(result.question, result.recommended)
    return controls.rests_on(check) if len(result.dag.nodes) <= _MOST_NODES_FOR_ARROWS else []


def _roles(result: Analysis) -> list[Block]:
    """What each node is. What to do about it depends on the other controls, and is said above."""
    roles, target, graph = result.roles, result.question.target, result.question.graph
    asked = target.held_in(graph) | target.remainder.held_in(graph)
    welcome = {*result.check.advised, *result.recommended, *asked}
    dropout = result.estimate.study.dropout if result.estimate else None
    unrestored = dropout.unrestored if dropout else frozenset()
    lines = node_roles.bullets(roles, advise=False, welcome=welcome, measured=unrestored)
    blocks = [Bullets(lines) if lines else "", *node_roles.notes(roles)]
    if dropout and unrestored:
        blocks.append(_weighted_roles(dropout))
    if asked and roles.members["mediator"]:
        blocks.append("The roles are named for the total effect.")
    return blocks


def _weighted_roles(dropout: Dropout) -> str:
    text = (
        f"The weights undo the selection on {listing(dropout.selected)}, so the roles are those in "
        "the whole population."
    )
    if others := listing(dropout.unrestored - dropout.selected, last="or"):
        text += f" They do not restore {others}, which can't be controlled for."
    return text


def _simulation(result: Analysis) -> list[Block]:
    if result.simulation is None:
        return []
    return (
        [result.simulation] if isinstance(result.simulation, str) else result.simulation.explain()
    )


def _tests(result: Analysis) -> list[Block]:
    if isinstance(result.tests, str):
        return [f"The DAG could not be tested against the data. {result.tests}"]
    if result.tests is None:
        return []
    answer, *rest = result.tests.explain()
    if result.contradicted and not result.tests.contradicted:
        where = "the estimate" if result.threats else "the routes"
        answer = "No single claim is rejected"
        if result.tests.rejected:
            answer += ", unless the nodes that have no parents must be independent"
        answer += f". The fault shows only in {where}."
    return [answer, *rest]


def _paragraph(result: Analysis) -> str:
    """About the same estimate as the answer. A DAG that the data reject gets none."""
    bounds = None if isinstance(result.effect_bounds, str) else result.effect_bounds
    if bounds and bounds.routes:
        return bounds.paragraph
    if result.threats:
        return ""
    if result.estimate is not None:
        return estimates.paragraph(result.estimate)
    bias = result.bias if result.named else result.recommended_bias
    if bias and (result.has_signs or bias.valid):
        return bias.paragraph
    check = result.check
    subject = f"{capital(given(check.controls))}, {estimator(check.method, check.controls)}"
    if check.open_paths:
        return f"{subject} leaves a biasing path open, so it does not give {result.question}."
    return " ".join([f"{subject} does not give {result.question}.", *controls.faults(check)])
