"""The picture can be read, and shows the true graph."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.diagram.legibility import GRAPHS, REAL_GRAPHS, faults
from tests.editor.browsing import control, middle, node, press, settle

SCREENS = {"laptop": (1280, 720), "tablet": (768, 1024)}
SVG = "{http://www.w3.org/2000/svg}"
# Everything is in the pixels of the screen, as the browser has painted it.
MEASURE = """picture => {
    const all = (kind, measure) => [...picture.querySelectorAll(kind)]
        .map((shape) => [JSON.parse(shape.dataset.key), measure(shape)]);
    const sides = (element) => {
        const { left, top, right, bottom } = element.getBoundingClientRect();
        return [left, top, right, bottom];
    };
    const points = (edge) => {
        const line = edge.querySelector(".halo");
        return Array.from({ length: line.getTotalLength() }, (_, length) => {
            const { x, y } = line.getPointAtLength(length).matrixTransform(line.getScreenCTM());
            return [x, y];
        });
    };
    const name = picture.querySelector(".node text");
    return {
        frame: sides(picture),
        type: parseFloat(getComputedStyle(name).fontSize) * name.getScreenCTM().a,
        nodes: all(".node", (node) => sides(node.querySelector(".outline"))),
        names: all(".node", (node) => sides(node.querySelector("text"))),
        signs: all(".sign", (sign) => sides(sign.querySelector(".outline"))),
        lines: all(".edge", points),
    };
}"""


def assert_legible(page):
    seen = page.locator(".picture").evaluate(MEASURE)
    nodes, names = ({key[0]: sides for key, sides in seen[part]} for part in ("nodes", "names"))
    signs, lines = ({tuple(key): np.array(v) for key, v in seen[p]} for p in ("signs", "lines"))
    assert seen["type"] >= 11
    assert faults(nodes, signs, lines) == []
    assert [v for v in nodes if not holds(nodes[v], names[v])] == []
    assert [v for v in nodes if not holds(seen["frame"], nodes[v])] == []


def holds(outer, inner):
    return (np.subtract(inner, outer) * [1, 1, -1, -1] >= 0).all()


def overflows(page, part):
    return page.locator(part).evaluate(
        "part => part.scrollWidth > part.clientWidth || part.scrollHeight > part.clientHeight"
    )


@pytest.fixture(params=SCREENS)
def device(request):
    width, height = SCREENS[request.param]
    return {"viewport": {"width": width, "height": height}, "has_touch": request.param == "tablet"}


@pytest.mark.parametrize("file", REAL_GRAPHS, ids=lambda file: file.stem)
def test_a_real_graph_can_be_read_when_it_is_opened_and_tidied(page, edit, file):
    edit(file.read_text())
    assert_legible(page)
    press(page, "Tidy")
    settle(page)
    assert_legible(page)
    assert not overflows(page, ".legend")


def test_a_click_on_a_sign_selects_its_own_edge_and_long_names_fit_the_bar(page, edit, expect):
    edit((GRAPHS / "health.dag").read_text())
    signs = page.locator(".sign").all()
    assert len(signs) == 20
    for one in signs:
        page.mouse.click(*middle(one))
        expect(page.locator(".selected")).to_have_attribute(
            "data-key", one.get_attribute("data-key")
        )
        assert not overflows(page, ".inspector")
    node(page, "maternal_smoking_in_pregnancy").click()
    assert not overflows(page, ".inspector")


def test_an_export_has_every_name_and_sign_where_the_screen_has_it(page, edit, export):
    edit((GRAPHS / "health.dag").read_text())
    control(page, "prenatal_care_visits")
    exported = []
    for group in ElementTree.fromstring(export("SVG")[1]).iterfind(f".//{SVG}g[@class='node']"):
        shapes = [shape.get("d") or shape.get("points") for shape in group]
        if group.find(SVG + "text") is not None and (outline := next(filter(None, shapes), None)):
            points = np.array(re.findall(r"([-\d.]+),([-\d.]+)", outline), dtype=float)
            exported.append(complex(*(points.min(axis=0) + points.max(axis=0)) / 2))
    centres = page.locator(".items .outline").evaluate_all("""outlines => outlines
        .map((outline) => outline.getBBox())
        .map(({ x, y, width, height }) => [x + width / 2, y + height / 2])""")
    shown, exported = np.array(centres) @ [1, 1j], np.array(exported)
    assert len(shown) == len(exported) == 32
    apart = (shown - shown.mean())[:, None] - (exported - exported.mean())
    assert abs(apart).min(axis=1).max() < 1
