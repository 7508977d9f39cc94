"""Nothing is lost, and Save replaces nothing that the user has not seen."""

from pathlib import Path

import pytest

import dagovb as dv
from tests.editor.browsing import (
    COLLEGE,
    append,
    control,
    graph,
    intercept,
    node,
    press,
    settle,
    sign,
    text,
)


@pytest.fixture
def restart(page, serve):
    """Stops a server, and runs `dagovb edit` on this file at the same port."""

    def start(server, name):
        server.stop()
        server = serve(name, port=server.server_address[1])
        page.goto(server.address)
        settle(page)
        return server

    return start


def save_as(page, name):
    press(page, "Save as")
    page.get_by_label("File name").fill(name)
    page.keyboard.press("Enter")


def test_a_reload_a_second_tab_and_a_stopped_server_lose_no_work(page, edit, restart, expect):
    server = edit()
    control(page, "ability")
    page.get_by_label("Effect").select_option("direct")
    settle(page)
    page.reload()
    expect(page.locator(".reasons")).to_contain_text("direct effect")
    expect(node(page, "ability")).to_have_attribute("aria-label", "ability, controlled for")

    second = page.context.new_page()
    second.goto(server.address)
    control(second, "job")
    expect(page.locator(".headline")).to_contain_text("ability and job")
    second.close()

    server.stop()
    append(page, "luck -> pay")
    expect(page.locator(".trouble")).to_contain_text("server has stopped")
    restart(server, "g.dag")
    expect(page.locator(".headline")).to_contain_text("ability and job")
    expect(node(page, "luck")).to_be_visible()
    assert Path("g.dag").read_text() == COLLEGE


def test_after_save_as_the_work_and_its_history_belong_to_the_new_file(page, edit, restart, expect):
    server = edit()
    append(page, "saved -> pay")
    save_as(page, "b")
    expect(page.locator(".file")).to_have_text("b.dag: saved")
    append(page, "unsaved -> pay")
    page.reload()
    expect(page.locator(".file")).to_have_text("b.dag: not saved")

    server = restart(server, "g.dag")
    expect(page.locator(".file")).to_have_text("g.dag: saved")
    expect(page.get_by_role("button", name="Undo")).to_have_attribute("aria-disabled", "true")
    assert Path("g.dag").read_text() == text(page) == COLLEGE
    assert "saved" in dv.read("b.dag")

    restart(server, "b.dag")
    expect(page.locator(".file")).to_have_text("b.dag: not saved")
    assert "unsaved" in graph(page)


def test_work_that_was_undone_or_left_for_an_example_survives_a_reload(page, edit, expect):
    edit()
    append(page, "luck -> pay")
    press(page, "Undo")
    expect(page.locator(".file")).to_have_text("g.dag: saved")
    page.reload()
    press(page, "Redo")
    expect(node(page, "luck")).to_be_visible()

    press(page, "Examples")
    page.locator("dialog .menu button").first.click()
    expect(page.locator(".notice")).to_contain_text("unsaved work on g.dag is kept")
    page.reload()
    settle(page)
    expect(page.locator(".file")).to_be_empty()
    press(page, "Open")
    press(page, "g.dag (not saved)")
    expect(node(page, "luck")).to_be_visible()
    press(page, "Undo")
    expect(page.locator("textarea")).to_have_value(COLLEGE)


def test_a_full_browser_gives_up_old_histories_and_no_unsaved_work(page, edit, expect):
    edit()
    page.evaluate("""() => {
        const draft = (text, past) => JSON.stringify({ text, past, saved: { text: "" } });
        localStorage.setItem("dagovb unsaved", draft("a -> b", []));
        for (let size = 2 ** 22; size >= 1; size /= 2) {
            try { localStorage.setItem(`dagovb ${size}`, draft("", ["#".repeat(size)])); } catch {}
        }
    }""")
    append(page, "luck -> pay")
    page.reload()
    expect(node(page, "luck")).to_be_visible()
    assert "a -> b" in page.evaluate("localStorage.getItem('dagovb unsaved')")


def test_a_file_that_changed_on_disk_is_shown_before_it_is_replaced(page, edit, expect):
    edit()
    control(page, "ability")
    expect(page.locator(".file")).to_have_text("g.dag: not saved")
    Path("g.dag").write_text('"<b>" -> b')
    page.reload()  # which must not make the page forget what it began from
    press(page, "Save")
    expect(page.locator("dialog")).to_contain_text("has changed on disk")
    expect(page.locator("dialog pre")).to_have_text(Path("g.dag").read_text())
    press(page, "Replace it")
    expect(page.locator(".file")).to_have_text("g.dag: saved")
    assert Path("g.dag").read_text().startswith("# Does college pay?")


def test_save_as_asks_before_it_takes_the_name_of_other_unsaved_work(page, edit, restart, expect):
    server = edit()
    append(page, "luck -> pay")
    restart(server, "h.dag")
    append(page, "a -> b")
    save_as(page, "g.dag")
    expect(page.locator("dialog")).to_contain_text("g.dag has unsaved work")


def test_a_slow_save_keeps_what_is_typed_meanwhile_and_a_failed_one_says_so(
    page, edit, gate, expect
):
    edit()
    control(page, "ability")
    settle(page)
    gate.holds = lambda request: request["ask"] == "save"
    intercept(page, "save", "return send().finally(() => (document.body.id = 'replied'))")
    press(page, "Save")
    assert gate.reached.wait(120)
    append(page, "luck -> pay")
    gate.open()
    page.locator("#replied").wait_for()
    expect(node(page, "luck")).to_be_visible()
    assert dv.read("g.dag") == dv.parse(COLLEGE).replace(adjusted="ability")
    page.route("**/ask", lambda route: route.abort())
    press(page, "Save")
    expect(page.locator(".notice")).to_contain_text("Not saved")
    expect(page.locator(".file")).to_have_text("g.dag: not saved")


def test_an_edit_or_a_save_that_would_drop_a_cluster_asks_first(page, edit, expect):
    dot = "digraph { subgraph cluster_home { u } u -> x -> y }"
    edit(dot, "g.dot")
    for act in lambda: control(page, "u"), lambda: press(page, "Save"):
        act()
        expect(page.locator("dialog")).to_contain_text("clusters")
        press(page, "Cancel")
        settle(page)
        assert text(page) == Path("g.dot").read_text() == dot
    press(page, "Save")
    press(page, "Drop them")
    expect(page.locator("textarea")).not_to_have_value(dot)
    assert Path("g.dot").read_text() == text(page)


def test_a_script_keeps_its_own_name_and_points_to_its_saved_graph(page, edit, restart, expect):
    server = edit("dagify(y ~ x + u, x ~ u)\n", "model.R")
    control(page, "u")
    press(page, "Save")
    expect(page.locator(".file")).to_have_text("model.dag: saved")
    restart(server, "model.R")
    expect(page.locator(".file")).to_contain_text("model.R")
    expect(page.locator(".notice")).to_contain_text("model.dag, which exists already")
    press(page, "Save")
    expect(page.locator("dialog pre")).to_contain_text("adjusted")


def test_a_size_that_is_typed_without_enter_goes_to_its_own_edge(page, edit, expect):
    edit()
    leavings = {
        "0.3": lambda: sign(page, "job", "pay").click(),
        "0.4": lambda: page.locator(".picture").click(position={"x": 9, "y": 9}),
        "0.5": lambda: page.keyboard.press("Control+s"),
    }
    for size, leave in leavings.items():
        sign(page, "ability", "pay").click()
        page.get_by_label("Size", exact=True).select_text()
        page.keyboard.type(size)
        leave()
        expect(sign(page, "ability", "pay")).to_have_text(size)
    expect(page.locator(".file")).to_have_text("g.dag: saved")
    assert dv.read("g.dag") == dv.parse(COLLEGE).with_edge("ability", "pay", 0.5)
