"""The widget, in a real JupyterLab."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import dagovb as dv
from tests.editor.browsing import control, node, press

CELLS = [
    "import dagovb as dv\n"
    'editor = dv.explore(dv.parse("x [e] y [o] u -> {x y} [+] x -> y w -> y"))\n'
    "editor",
    'print("now", editor.controls, sorted(editor.dag.latent))',
]
SETTINGS = [
    "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser",
    "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]  # fmt: skip


@pytest.fixture
def notebook(browser, tmp_path):
    """The address of a notebook, on a JupyterLab that keeps all of its files in this folder."""
    import nbformat

    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    Path("try.ipynb").write_text(json.dumps(nbformat.v4.new_notebook(cells=cells, metadata=kernel)))
    folders = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = os.environ | {name: str(tmp_path / f".{name}") for name in folders}
    environment["PYTHONPATH"] = str(Path(dv.__file__).parents[1])
    command = [sys.executable, "-m", "jupyterlab", *SETTINGS]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as lab:
        try:
            pattern = re.compile(r"(http://127\.0\.0\.1:[1-9]\d*/lab)(\?token=\w+)")
            found = next(filter(None, map(pattern.search, lab.stderr)))
            yield f"{found[1]}/tree/try.ipynb{found[2]}"
        finally:
            lab.terminate()
            lab.communicate()


def reload(page):
    """On a busy machine JupyterLab now and then restores no widget, and a user reloads again."""
    lost = page.get_by_text("Error displaying widget: model not found")
    for _ in range(3):
        page.reload()
        page.locator(".reasons").or_(lost).wait_for()
        if not lost.count():
            return
    pytest.fail("JupyterLab did not restore the widget in three reloads.")


def test_the_widget_in_jupyterlab(notebook, page, expect):
    def run(cell):
        page.locator(".jp-Cell .cm-content").nth(cell).click()
        page.keyboard.press("Control+Enter")

    page.set_viewport_size({"width": 1366, "height": 1100})
    page.goto(notebook)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
    )
    run(0)
    expect(page.locator(".headline")).to_contain_text("biased upward")
    control(page, "u")
    expect(page.locator(".headline")).to_contain_text("no bias")
    run(1)
    expect(page.get_by_text("now ('u',) []")).to_be_visible()

    # These keys are the editor's here, although JupyterLab has its own uses for them.
    node(page, "u").click()
    for key in "a", "Escape", "l":
        page.keyboard.press(key)
    expect(page.locator(".headline")).to_contain_text("biased upward")
    expect(page.locator(".jp-Cell")).to_have_count(2)
    run(1)
    expect(page.get_by_text("now () ['u']")).to_be_visible()

    # A reload forgets neither the effect, nor the file as it was when it was saved.
    page.get_by_label("Effect").select_option("direct")
    press(page, "Save")
    page.keyboard.press("Enter")
    expect(page.locator(".file")).to_have_text("graph.dag: saved")
    Path("graph.dag").write_text("someone -> else")
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    reload(page)
    expect(page.locator(".reasons")).to_contain_text("direct effect")
    press(page, "Save")
    expect(page.locator(".editor dialog")).to_contain_text("has changed on disk")
    press(page, "Cancel")
    assert Path("graph.dag").read_text() == "someone -> else"

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    control(page, "w")
    expect(page.locator(".trouble")).to_contain_text("The kernel does not answer")
    page.errors[:] = [error for error in page.errors if "blob:" in error]  # the rest are its own


def test_the_widget_follows_its_text_and_refuses_what_is_no_data():
    editor = dv.explore()
    editor.text = "x [e] y [o] u [adjusted] u -> {x y}"
    assert (editor.dag, editor.controls) == (dv.parse(editor.text), ("u",))
    with pytest.raises(dv.DagovbError, match="read_data"):
        dv.explore(editor.dag, "wages.csv")
