"""The editor as a user meets it, in a browser."""

import re
from pathlib import Path

import dagovb as dv
from tests.editor.browsing import (
    COLLEGE,
    SIZED,
    append,
    control,
    double_click,
    drag,
    draw_edge,
    graph,
    handle,
    middle,
    node,
    press,
    sign,
    text,
)


def test_from_an_empty_page_to_a_saved_file(page, serve, expect):
    page.goto(serve().address)
    expect(page.locator(".welcome button")).to_have_count(4)
    for name, x, y in ("ability", 350, 60), ("college", 120, 400), ("earnings", 560, 400):
        corner = page.locator(".picture").bounding_box()
        double_click(page, corner["x"] + x, corner["y"] + y)
        page.get_by_label("Name").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(".inspector strong")).to_have_text(name)
    for source, target in ("ability", "college"), ("ability", "earnings"), ("college", "earnings"):
        draw_edge(page, source, target)
        expect(page.locator(".inspector strong")).to_have_text(f"{source} → {target}")
        press(page, "Positive")
        expect(sign(page, source, target)).to_have_text("+")
    for name, mark in ("college", "Treatment"), ("earnings", "Outcome"):
        node(page, name).click()
        press(page, mark)
        expect(node(page, name)).to_have_attribute("aria-label", f"{name}, {mark.lower()}")
    expect(page.locator(".headline")).to_contain_text("biased upward")

    page.locator(".path").hover()
    expect(page.locator(".edge.lit")).to_have_count(2)
    draw_edge(page, "earnings", "ability")
    expect(page.locator(".notice")).to_contain_text("earnings → ability → earnings")
    expect(page.locator(".node.lit")).to_have_count(2)

    control(page, "ability")
    expect(page.locator(".headline")).to_contain_text("no bias")
    press(page, "Undo")
    expect(page.locator(".headline")).to_contain_text("biased upward")
    press(page, "Apply the repair")
    expect(page.locator(".headline")).to_contain_text("no bias")

    x, y = middle(node(page, "ability"))
    drag(page, (x, y), (x - 300, y))
    press(page, "Save")
    page.get_by_label("File name").fill("mine")
    page.keyboard.press("Enter")
    expect(page.locator(".file")).to_have_text("mine.dag: saved")
    saved = dv.read("mine.dag")
    assert sorted(saved.nodes, key=lambda v: int(saved.attributes_of(v)["pos"].split(",")[0])) == [
        "ability", "college", "earnings",
    ]  # fmt: skip
    assert saved.replace(nodes=None) == dv.parse(
        "college [e] earnings [o] ability [a] ability -> {college earnings} [+] "
        "college -> earnings [+]"
    )


def test_by_keyboard_alone(page, serve, expect):
    def keys(*names, selected):
        for name in names:
            page.keyboard.press(name)
        expect(page.locator(".selected:focus")).to_have_attribute(
            "aria-label", re.compile(selected)
        )

    page.goto(serve("new.dag").address)
    expect(page.locator(".picture")).to_be_focused()
    for name in "xyu":  # which go left, right and above
        keys("n", name, "Enter", selected=f"^{name}$")
    keys("a", "ArrowLeft", "Enter", selected="u → x")
    keys("-", selected="u → x, −")
    keys("ArrowRight", "a", "ArrowRight", "Enter", selected="u → y")
    keys("+", selected=r"u → y, \+")
    keys("ArrowRight", "o", selected="y, outcome")
    keys("ArrowRight", "t", selected="x, treatment")
    expect(page.locator(".headline")).to_contain_text("biased downward")
    keys("ArrowRight", "Enter", selected="u, controlled for")
    page.keyboard.press("Control+s")
    expect(page.locator(".file")).to_have_text("new.dag: saved")
    assert dv.read("new.dag").replace(nodes=None) == dv.parse(
        "x [e] y [o] u [a] u -> x [-] u -> y [+]"
    )


def test_rename_link_branch_delete_tidy_and_zoom(page, edit, expect):
    def name(words):
        page.get_by_label("Name", exact=True).fill(words)
        page.keyboard.press("Enter")
        expect(node(page, words)).to_be_visible()

    edit()
    double_click(page, *middle(node(page, "pay")))
    name("log wage")
    draw_edge(page, "college", "job", "link")
    expect(page.locator(".inspector strong")).to_have_text("college ↔ job")
    x, y = middle(handle(page, "ability", "arrow"))
    drag(page, (x, y), (x + 170, y - 40))
    name("score")
    assert graph(page).replace(nodes=None) == dv.parse(
        'college [e] "log wage" [o] ability -> {college "log wage"} [+] ability -> score '
        'college -> job -> "log wage" [+] college <-> job'
    )
    node(page, "job").click(button="right")
    press(page, "Delete")
    expect(page.locator(".edge")).to_have_count(3)
    before = text(page)
    press(page, "Tidy")
    expect(page.locator("textarea")).not_to_have_value(before)
    width = node(page, "score").bounding_box()["width"]
    press(page, "Zoom out")
    assert node(page, "score").bounding_box()["width"] < 0.9 * width
    press(page, "Undo")
    expect(page.locator("textarea")).to_have_value(before)


def test_an_error_is_marked_the_picture_stays_and_names_stay_text(page, edit, expect):
    edit()
    page.locator("textarea").fill(COLLEGE + '"😀" -> pre-test\n')
    expect(page.locator("mark")).to_have_text("pre-test")
    expect(page.locator(".node")).to_have_count(4)
    control(page, "job")
    expect(page.locator(".notice")).to_contain_text("The text has an error")
    name = "<img src=x onerror=alert(1)>"
    page.locator("textarea").fill(COLLEGE + f'"{name}" -> {{college pay}} [+]\n')
    expect(page.locator(".reasons")).to_contain_text(f"college ← {name} → pay")
    expect(page.locator(".advice")).to_contain_text(name)
    control(page, name)
    expect(page.locator(".headline")).to_contain_text(name)
    expect(page.locator("img, mark")).to_have_count(0)


def test_a_cycle_and_a_misspelled_treatment_are_marked(page, edit, expect):
    edit()
    append(page, "pay -> college")
    expect(page.locator("mark")).to_have_text(["college -> job -> pay [+]", "pay -> college"])
    page.locator("textarea").fill('dagify(pay ~ college, exposure = "colege", outcome = "pay")')
    expect(page.locator(".error")).to_contain_text("Did you mean 'college'")
    expect(page.locator("mark")).to_contain_text(["colege"])


def test_a_slider_moves_the_range(page, edit, expect):
    edit(SIZED)
    expect(page.locator(".range strong")).to_have_text("0.04 to 0.25 SD")
    sign(page, "ability", "pay").click()
    page.get_by_role("slider", name="to").fill("0.3")
    expect(page.locator(".range strong")).to_have_text("0.04 to 0.15 SD")
    expect(page.locator(".reasons")).to_contain_text("0.15")
    page.keyboard.press("Control+z")
    expect(page.get_by_role("slider", name="to")).to_have_value("0.5")


def test_simulation_data_and_export(page, edit, export, expect):
    edit(data=dv.simulate(dv.parse(COLLEGE), 500))
    expect(page.locator(".evidence")).to_contain_text("Tests of the DAG")
    press(page, "Simulate")
    expect(page.locator(".simulation")).to_contain_text("Confirmed")
    expect(page.locator(".simulation img")).to_be_visible()
    name, content = export("SVG")
    assert name == "g.svg"
    assert "ability" in content


def test_data_are_opened_and_a_graph_is_started_from_their_columns(page, serve, expect):
    dv.simulate(dv.parse(COLLEGE), 200).to_csv("<b>wages.csv", index=False)
    page.goto(serve().address)
    press(page, "Open")
    press(page, "<b>wages.csv")
    press(page, "The columns of your data")
    for column in "college", "pay":
        page.get_by_role("checkbox", name=column).check()
    press(page, "Add")
    expect(page.locator(".node")).to_have_count(2)
    draw_edge(page, "college", "pay")
    for name, mark in ("college", "Treatment"), ("pay", "Outcome"):
        node(page, name).click()
        press(page, mark)
    expect(page.locator(".evidence")).to_contain_text("200 rows")
    page.reload()
    expect(page.locator(".evidence")).to_contain_text("200 rows")


def test_a_column_is_matched_to_a_node_with_a_menu(page, edit, expect):
    edit(data=dv.simulate(dv.parse(COLLEGE), 200).rename(columns={"pay": "wage in $"}))
    expect(page.locator(".evidence")).to_contain_text("Choose it below, or mark the node latent")
    page.get_by_label("Column for pay").select_option("wage in $")
    expect(page.locator(".evidence")).to_contain_text("200 rows")
    assert dv.explore(graph(page)).columns == {"pay": "wage in $"}


def test_a_graph_and_large_data_are_opened_from_another_folder(page, edit, expect):
    def pick(offer, path):
        press(page, "Open")
        with page.expect_file_chooser() as chooser:
            press(page, f"{offer} from another folder…")
        chooser.value.set_files(path.absolute())

    edit("a -> b")
    Path("away").mkdir()
    Path("away/college.dag").write_text(COLLEGE)
    pick("A graph", Path("away/college.dag"))
    expect(page.locator(".headline")).to_contain_text("biased upward")
    expect(page.locator(".file")).to_be_empty()
    for rows in 30_000, 100:  # the first takes several requests
        dv.simulate(dv.parse(COLLEGE), rows).to_csv("away/wages.csv", index=False)
        pick("Data", Path("away/wages.csv"))
        expect(page.locator(".evidence:not(.stale)")).to_contain_text(f"{rows:,} rows")
