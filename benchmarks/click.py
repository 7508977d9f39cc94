"""From a click on a Control handle in the editor to its verdict on the screen, in Chromium."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

import dagovb as dv
from benchmarks.inputs import funnel
from benchmarks.tables import Row, duration, section, verdict

_GOAL = 0.1
_QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
# The clock runs in the page, from the release of the button to the frame that has the new verdict.
_STOPWATCH = """verdict => {
  window.elapsed = new Promise((resolve) => {
    let start;
    addEventListener("pointerup", (event) => (start = event.timeStamp), { once: true });
    new MutationObserver((_, observer) => {
      observer.disconnect();
      requestAnimationFrame(() => resolve((performance.now() - start) / 1000));
    }).observe(verdict, { childList: true });
  });
}"""


def run() -> Iterator[str]:
    if not (chromium := shutil.which("chromium")):
        yield "The click in the editor is not timed, because Chromium is not on the PATH."
        return
    from playwright.sync_api import sync_playwright

    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        files = [Path(folder, "signed.dag")]
        dv.write(funnel(32).dag(), files[0])
        if cases := os.environ.get("DAGOVB_CASES"):
            files.append(Path(cases, "published", "graphs", "reef_sharks.dagitty"))
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        rows = [_row(file, browser.new_page()) for file in files]
    yield section(
        "A click in the editor",
        "Each node that may be a control is switched on, and then off.",
        rows,
    )


def _row(file: Path, page: Any) -> Row:
    dag, seconds = dv.read(file), []
    command = [sys.executable, "-m", "dagovb", "edit", str(file), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().split()[-1])
            page.locator(".reasons p").first.wait_for()
            for node in sorted({*dag.observed} - {dag.treatment, dag.outcome}):
                for _ in "on", "off":
                    page.locator("[aria-busy=true]").first.wait_for(state="detached")
                    page.locator(f""".node[data-key='["{node}"]'] > text""").hover()
                    page.locator(".verdict").evaluate(_STOPWATCH)
                    page.locator("[data-handle=control]").click()
                    seconds.append(page.evaluate("elapsed"))
        finally:
            server.kill()
    slow = quantiles(seconds, n=20)[-1]
    return {
        "graph": f"{file.stem}: {len(dag.nodes)} nodes, {len(dag.edges)} edges",
        "median": duration(median(seconds)),
        "95th percentile": duration(slow),
        "slowest": duration(max(seconds)),
        **verdict("95% within 100 ms", slow < _GOAL),
    }
