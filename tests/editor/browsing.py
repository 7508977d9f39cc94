"""What the tests in a browser do with the page."""

import json

import dagovb as dv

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


def _quoted_key(*parts):
    key = json.dumps(parts, ensure_ascii=False, separators=(",", ":"))
    return json.dumps(key, ensure_ascii=False)
