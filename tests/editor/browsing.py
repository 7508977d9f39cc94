"""What the tests in a browser do with the page."""

import json
import os

import pytest

import dagovb as dv

IN_FIREFOX = os.environ.get("DAGOVB_BROWSER") == "firefox"
needs_touch = pytest.mark.skipif(IN_FIREFOX, reason="Playwright sends Firefox no touches")

COLLEGE = """\
# Does college pay?
college [exposure, pos="0,0"]
pay [outcome, pos="300,0"]
ability [pos="150,-100"]
job [pos="150,100"]
ability -> {college pay} [+]
college -> job -> pay [+]
"""
SIZED = COLLEGE.replace("pay} [+]", "pay} [std=0.2..0.5]")


def node(page, name):
    return page.locator(f".node[data-key={_quoted_key(name)}]")


def sign(page, source, target):
    return page.locator(f".sign[data-key={_quoted_key(source, target, False)}]")


def handle(page, name, kind):
    node(page, name).hover()
    return page.locator(f"[data-handle={kind}]")


def control(page, name):
    handle(page, name, "control").click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def double_click(page, x, y):
    page.mouse.dblclick(x, y)
    if IN_FIREFOX:  # which takes Playwright's two clicks for single ones, on any page
        event = "(on, at) => on.dispatchEvent(new MouseEvent('dblclick', at))"
        page.locator(".surface").evaluate(event, {"clientX": x, "clientY": y})


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def draw_edge(page, source, target, kind="arrow"):
    drag(page, middle(handle(page, source, kind)), middle(node(page, target)))


def text(page):
    return page.locator("textarea").input_value()


def graph(page):
    return dv.parse(text(page))


def append(page, line):
    page.locator("textarea").fill(f"{text(page)}{line}\n")


def settle(page):
    """Wait until the picture shows all that has been done."""
    page.locator(".editor:not([inert]) .picture:not(.stale)").wait_for()


def intercept(page, ask, script):
    """Runs the script in place of each such request. There `send()` makes the request.

    `page.route` would do, but from Firefox it gets no request's body.
    """
    page.evaluate(f"""() => {{
        const original = (window.original ??= fetch);
        window.fetch = async (address, options) => {{
            const send = () => original(address, options);
            if (JSON.parse(options.body).ask !== "{ask}") return send();
            {script};
        }};
    }}""")


def _quoted_key(*parts):
    key = json.dumps(parts, ensure_ascii=False, separators=(",", ":"))
    return json.dumps(key, ensure_ascii=False)
