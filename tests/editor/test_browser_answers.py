"""Nothing stale looks current, however late or seldom the replies come."""

import re

import pytest

import dagovb as dv
from tests.editor.browsing import (
    COLLEGE,
    SIZED,
    append,
    control,
    graph,
    intercept,
    node,
    press,
    settle,
    sign,
)

SETTLED_BY_SIZES = """\
x [exposure]  y [outcome]  x -> y  w -> y
u -> {x y} [std=0.4..0.5]  v -> x [std=0.1]  v -> y [std=-0.1]
"""


def watch(page, answer):
    """From now on, `seen` gets each text that this answer shows at full strength."""
    page.locator(answer).evaluate("""answer => {
        window.seen = [];
        new MutationObserver(() => answer.matches(".stale") || seen.push(answer.textContent))
            .observe(answer, { childList: true, attributes: true });
    }""")


def current(page, answer):
    return page.locator(f"{answer}:not(.stale)")


@pytest.fixture
def data():
    return dv.simulate(dv.parse(COLLEGE), 500)


def test_an_abandoned_answer_never_shows_at_full_strength(page, edit, data, gate, expect):
    edit(data=data)
    expect(current(page, ".evidence")).to_contain_text("Tests of the DAG")
    first = page.locator(".evidence").text_content()
    watch(page, ".evidence")
    gate.holds = lambda ask: ask.get("topic") == "evidence" and "adjusted" in ask["text"]
    control(page, "ability")
    expect(current(page, ".verdict")).to_contain_text("no bias")
    expect(page.locator(".evidence > *")).to_have_css("opacity", "0.35")
    assert gate.reached.wait(120)
    control(page, "ability")
    expect(current(page, ".verdict")).to_contain_text("biased upward")
    gate.open()
    expect(page.locator(".evidence")).to_have_attribute("aria-busy", "false")
    assert set(page.evaluate("seen")) == {first} == {current(page, ".evidence").text_content()}


def test_a_slow_answer_blocks_nothing_and_never_replaces_a_newer_one(page, edit, gate, expect):
    gate.holds = lambda ask: ask.get("topic") in ("range", "simulation")
    edit(SIZED)
    press(page, "Simulate")
    control(page, "ability")
    expect(current(page, ".verdict")).to_contain_text("no bias")
    watch(page, ".reasons")
    gate.open()
    expect(page.locator(".range:not(.stale) strong")).to_have_text(re.compile("^0( SD)?$"))
    expect(page.locator(".simulation.stale img")).to_be_visible()
    assert {"No bias" in line for line in page.evaluate("seen")} == {True}


def test_every_answer_fades_while_the_text_has_an_error(page, edit, data, expect):
    edit(COLLEGE.replace("ability [", "ability [adjusted, "), data=data)
    expect(current(page, ".evidence")).to_contain_text("Tests of the DAG")
    append(page, "pay -> pre-test")
    expect(page.locator(".error")).to_be_visible()
    expect(
        current(page, ":is(.verdict, .reasons, .advice, .roles, .evidence, .picture)")
    ).to_have_count(0)
    expect(page.locator(".headline")).to_have_css("opacity", "0.35")
    press(page, "Undo")
    expect(current(page, ".verdict")).to_contain_text("no bias")


def test_a_direction_that_sizes_settle_is_never_called_ambiguous(page, edit, gate, expect):
    edit(SETTLED_BY_SIZES)
    expect(current(page, ".verdict")).to_contain_text("upward")
    watch(page, ".verdict")
    gate.holds = lambda ask: ask.get("topic") == "range"
    control(page, "w")
    assert gate.reached.wait(120)
    expect(page.locator(".verdict")).to_contain_text("upward")
    gate.open()
    expect(current(page, ".verdict")).to_contain_text("Controlling for w")
    assert {"upward" in line for line in page.evaluate("seen")} == {True}


def test_an_open_direction_does_not_wait_for_the_range(page, edit, gate, expect):
    gate.holds = lambda ask: ask.get("topic") == "range"
    edit(SETTLED_BY_SIZES.replace("0.4..0.5", "0..0.5"))
    expect(current(page, ".verdict")).to_contain_text("ambiguous")


def test_with_a_size_the_data_part_still_follows_the_controls(page, edit, data, expect):
    edit(SIZED, data=data)
    for controls in [], ["ability"]:
        estimate = dv.estimate(dv.parse(SIZED), data, controls)
        expect(current(page, ".evidence")).to_contain_text(f"{estimate.estimate:.4g}")
        control(page, "ability")


def test_an_answer_whose_request_failed_stays_faded_and_is_asked_for_again(page, edit, expect):
    edit()
    expect(current(page, ".advice")).to_contain_text("Apply the repair")
    intercept(page, "answer", "throw new TypeError()")
    control(page, "ability")
    expect(page.locator(".trouble")).to_contain_text("server has stopped")
    expect(page.locator(".verdict.stale")).to_contain_text("biased upward")
    intercept(page, "answer", "return send()")
    append(page, "# a comment")
    expect(current(page, ".verdict")).to_contain_text("no bias")
    expect(page.locator(".trouble")).to_be_empty()


def test_an_offer_for_an_earlier_graph_is_not_applied(page, edit, gate, expect):
    edit()
    repair = page.get_by_role("button", name="Apply the repair")
    expect(repair).to_be_visible()
    gate.holds = lambda ask: ask.get("topic") == "advice"
    append(page, "luck -> {college pay}")
    settle(page)
    repair.press("Enter")
    settle(page)
    assert graph(page).adjusted == set()


def test_keys_that_are_typed_before_a_slow_reply_go_to_the_new_node(page, edit, gate, expect):
    edit()
    node(page, "job").click()
    gate.holds = lambda ask: ask["ask"] == "edit"
    page.keyboard.type("nluck\nlnlots\ns")
    gate.open()
    expect(node(page, "lots")).to_have_attribute("aria-label", "lots, selected")
    assert graph(page).marks == dv.parse(COLLEGE + "luck [latent] lots [selected]").marks


def test_keys_for_a_node_that_was_refused_do_nothing(page, edit, gate, expect):
    edit()
    sign(page, "job", "pay").click()
    gate.holds = lambda ask: ask["ask"] == "edit"
    page.keyboard.type("npay\n-l")
    gate.open()
    expect(page.locator(".notice")).to_contain_text("already a node")
    settle(page)
    assert graph(page) == dv.parse(COLLEGE)
