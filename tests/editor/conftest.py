"""A server of our own on loopback, and a browser to drive it."""

import os
import shutil
import threading
from pathlib import Path

import pytest

from dagovb.editor.saving import GraphFile
from dagovb.editor.server import listen
from dagovb.editor.session import Session
from tests.editor.browsing import COLLEGE, IN_FIREFOX, press, settle

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
PATIENCE = 120_000  # milliseconds; only a failing test waits this long


class Gate:
    """Holds back the replies to some requests, until it is opened."""

    def __init__(self):
        self.holds = lambda request: False
        self.reached, self._is_open = threading.Event(), threading.Event()

    def admit(self, request):
        if self.holds(request):
            self.reached.set()
            self._is_open.wait(PATIENCE / 1000)

    def open(self):
        self._is_open.set()


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.open()


@pytest.fixture
def serve(gate):
    """Starts a server behind the gate. `server.stop()` ends it early."""
    servers = []

    class Gated(Session):
        def reply(self, request):
            gate.admit(request)
            return super().reply(request)

    def start(graph=None, data=None, port=0):
        server = listen(Gated(GraphFile(graph), data), port)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        server.stop = lambda: (server.shutdown(), server.server_close())
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    """Chromium, or with DAGOVB_BROWSER=firefox, Firefox.

    Firefox 153 needs playwright 1.64.1, since 1.65 and 1.66 send a command that it lacks. There,
    Playwright can't touch or double-click, so the tests of touch are skipped, and the others send
    the double-click event themselves.
    """
    if not os.environ.get("DAGOVB_BROWSER"):
        pytest.skip("run make test-browser, which needs Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        if IN_FIREFOX:
            program = installed("firefox-esr", "firefox")
            yield playwright.firefox.launch(
                executable_path=program, channel="moz-firefox", downloads_path=downloads
            )
        else:
            program = installed("chromium", "chromium-browser")
            yield playwright.chromium.launch(executable_path=program, args=QUIET)


def installed(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[0]} is not on the PATH"
    return found


@pytest.fixture
def device():
    return {"viewport": {"width": 1366, "height": 768}}


@pytest.fixture
def page(browser, device):
    """A tab in a new profile. An error that its scripts do not catch fails the test."""
    context, errors = browser.new_context(**device), []
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda event: errors.append(event.error.stack))
    tab = context.new_page()
    tab.errors = errors
    yield tab
    context.close()
    assert errors == []


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def export(page, downloads):
    """Chooses a format under Export, and gives the name and the text of the download."""

    def in_chromium(format):
        press(page, "Export")
        with page.expect_download() as download:
            press(page, format)
        return download.value.suggested_filename, Path(download.value.path()).read_text("utf-8")

    def in_firefox(format):
        """It saves the file, but Playwright hears nothing of that."""
        press(page, "Export")
        press(page, format)
        for _ in range(PATIENCE // 100):
            page.wait_for_timeout(100)
            files = list(downloads.iterdir())
            if len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size:
                return files[0].name, files[0].rename("download").read_text("utf-8")
        pytest.fail("nothing was downloaded")

    return in_firefox if IN_FIREFOX else in_chromium


@pytest.fixture
def edit(page, serve):
    """Opens a graph from a file, and gives the server."""

    def start(text=COLLEGE, name="g.dag", **options):
        Path(name).write_text(text)
        server = serve(name, **options)
        page.goto(server.address)
        settle(page)
        return server

    return start
