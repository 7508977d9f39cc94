"""A click, a touch or a key does what it seems to, and no more."""

import re

import pytest

import dagovb as dv
from tests.editor.browsing import (
    COLLEGE,
    double_click,
    drag,
    graph,
    handle,
    middle,
    needs_touch,
    node,
    press,
    settle,
    sign,
    text,
)

on_a_tablet = pytest.mark.parametrize(
    "device", [{"viewport": {"width": 768, "height": 1024}, "has_touch": True}], ids=["tablet"]
)


def touch(page, *steps):
    """Each step has a point for each finger."""
    screen = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*steps, []], strict=True):
        points = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(fingers)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_a_click_and_a_double_click_only_select(page, edit, expect):
    edit()
    node(page, "ability").click()
    expect(page.locator(".inspector strong")).to_have_text("ability")
    double_click(page, *middle(node(page, "job")))
    page.get_by_label("Name").press("Escape")
    settle(page)
    assert text(page) == COLLEGE
    expect(page.get_by_role("button", name="Undo")).to_have_attribute("aria-disabled", "true")


@needs_touch
@on_a_tablet
def test_a_tap_selects_and_the_handles_suit_a_finger(page, edit, expect):
    edit()
    node(page, "ability").tap()
    expect(page.locator(".inspector strong")).to_have_text("ability")
    settle(page)
    assert text(page) == COLLEGE
    boxes = [one.bounding_box() for one in page.locator("[data-handle]").all()]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 36
    page.locator("[data-handle=control]").tap()
    expect(page.locator(".headline")).to_contain_text("no bias")
    x, y = middle(page.locator("[data-handle=arrow]"))
    touch(page, [(x, y)], [(x, y + 40)], [middle(node(page, "job"))])
    expect(page.locator(".inspector strong")).to_have_text("ability → job")


@needs_touch
@on_a_tablet
def test_a_pinch_that_starts_on_a_node_zooms_and_moves_nothing(page, edit):
    edit()
    (x, y), width = middle(node(page, "job")), node(page, "job").bounding_box()["width"]
    touch(page, *([(x - d, y), (x + 100 + d, y)] for d in (0, 25, 50)))
    settle(page)
    assert node(page, "job").bounding_box()["width"] == pytest.approx(2 * width, rel=0.02)
    assert text(page) == COLLEGE


def test_the_panes_are_resized_by_their_borders(page, edit):
    edit()
    for pane, border, shift in (".source", 0, 150), (".panel", 1, -100):
        width = page.locator(pane).bounding_box()["width"]
        x, y = middle(page.get_by_role("separator").nth(border))
        drag(page, (x, y), (x + shift, y))
        assert page.locator(pane).bounding_box()["width"] == pytest.approx(
            width + abs(shift), abs=3
        )
    page.get_by_role("separator").last.press("ArrowRight")
    assert page.locator(".panel").bounding_box()["width"] < width + 90


@pytest.mark.parametrize("interruption", ["Tidy", "Delete", "Latent"])
def test_any_change_ends_a_half_drawn_arrow(page, edit, interruption):
    edit()
    handle(page, "ability", "arrow").click()
    press(page, interruption)
    settle(page)
    before = text(page)
    node(page, "job").click()
    settle(page)
    assert text(page) == before


def test_rename_changes_a_label_and_the_treatment_is_no_control(page, edit, expect):
    edit(COLLEGE + 'job [label="First job"]\n')
    double_click(page, *middle(node(page, "job")))
    expect(page.get_by_label("Name")).to_have_value("First job")
    page.keyboard.type("Career\n")
    expect(node(page, "job")).to_have_text("Career")
    node(page, "college").click()
    expect(page.get_by_role("button", name="Control", exact=True)).to_be_disabled()
    expect(page.locator("[data-handle=control]")).to_be_hidden()
    page.keyboard.press("c")
    expect(page.locator(".notice")).to_contain_text("can't be a control")
    assert graph(page).treatment == "college"


@pytest.mark.parametrize(
    ("size", "end", "value", "result"),
    [
        ("0.013..250", "to", "300", "0.013..300"),
        ("+", "From", "0.2", "std=0.2.."),
        ("-", "From", "-0.4", "std=-0.4..0"),
        ("0.5", "Exactly", "0.7", "0.7"),
        ("or=1.5..3", "From", "-2", "or=0.25..3"),  # the scale counts doublings
        ("or=1.5..", "to", "3", "or=1.5..8"),
    ],
)
def test_a_slider_changes_only_its_own_end(page, edit, size, end, value, result):
    edit(f"x -> y [{size}]")
    sign(page, "x", "y").click()
    page.get_by_role("slider", name=end).fill(value)
    settle(page)
    assert graph(page) == dv.parse(f"x -> y [{result}]")


def test_the_caret_stays_by_its_words_through_a_save_and_an_undo(page, edit, expect):
    def after_caret():
        return area.evaluate("area => area.value.slice(area.selectionStart)").partition("\n")[0]

    edit("x [exposure]\nx -> y  # the effect\ny [outcome]\n")
    area = page.locator("textarea")
    area.focus()
    area.evaluate("area => (area.selectionStart = area.selectionEnd = area.value.indexOf('the'))")
    page.keyboard.press("Control+s")
    expect(area).to_have_value(re.compile("pos="))
    assert after_caret() == "the effect"
    page.keyboard.type("surely ")
    page.keyboard.press("Control+z")
    expect(area).not_to_have_value(re.compile("surely"))
    assert after_caret() == "the effect"
