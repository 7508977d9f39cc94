"""The server's guards, tried on a server of our own, and the command that starts it."""

import json
import signal
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from dagovb import limits
from dagovb.cli import main
from dagovb.editor.saving import GraphFile
from dagovb.errors import DagovbError

SAVE = json.dumps({"ask": "save", "text": "a -> b", "name": "g.dag", "stamp": None})


def status(address, path, body=None, headers=()):
    url = urlsplit(address)
    connection = HTTPConnection(url.hostname, url.port, timeout=60)
    connection.request("POST" if body else "GET", path.format(url.path), body, dict(headers))
    with connection.getresponse() as response:
        return response.status


def test_it_listens_on_loopback_with_a_new_token_each_time(serve):
    first, second = serve(), serve()
    assert first.socket.getsockname()[0] == "127.0.0.1"
    assert first.token != second.token
    assert status(first.address, "{}ask", SAVE, {"Origin": f"http://{first.hosts[0]}"}) == 200
    assert Path("g.dag").exists()


@pytest.mark.parametrize(
    ("path", "headers", "refusal"),
    [
        ("/ask", {}, 403),
        ("/wrong/ask", {}, 403),
        ("{}ask", {"Host": "elsewhere.invalid"}, 403),
        ("{}ask", {"Origin": "http://elsewhere.invalid"}, 403),
        ("{}ask", {"Origin": "http://127.0.0.1:1"}, 403),
        ("{}ask", {"Origin": "null"}, 403),
        ("{}ask", {"Content-Length": limits.EDITOR_REQUEST_BYTES + 1}, 413),
        ("{}ask", {"Content-Length": -1}, 411),
        ("{}ask", {"Content-Length": 5}, 400),
    ],
)
def test_a_refused_request_does_nothing(serve, path, headers, refusal):
    assert status(serve().address, path, SAVE, headers) == refusal
    assert not Path("g.dag").exists()


def test_only_the_pages_own_files_are_served(serve):
    address = serve().address
    paths = "{}", "{}app.js", "/", "/app.js", "{}../session.py", "{}%2e%2e/session.py"
    assert [status(address, path) for path in paths] == [200, 200, 403, 403, 404, 404]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_prints_its_address_first_and_stops_quietly():
    command = [sys.executable, "-m", "dagovb", "edit", "new.dag", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def interruptible():  # a job in the background inherits a SIGINT that is ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, preexec_fn=interruptible, **pipes) as process:
        try:
            assert status(process.stdout.readline().split()[-1], "{}") == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("", 0)


def test_a_port_in_use_and_a_missing_folder_are_explained(serve, capsys):
    assert main(["edit", "--no-browser", "--port", str(serve().server_address[1])]) == 2
    assert main(["edit", "--no-browser", "nowhere/g.dag"]) == 2
    complaints = capsys.readouterr().err
    assert "Can't listen on port" in complaints
    assert "there is no folder" in complaints


def test_the_command_chooses_a_scripts_graph_and_reads_data_in_an_encoding(monkeypatch):
    started = []
    monkeypatch.setattr("dagovb.editor.server.serve", lambda *given, browser: started.append(given))
    Path("model.R").write_text("first <- dagify(y ~ x)\nsecond <- dagify(y ~ w)\n")
    Path("pay.csv").write_text("доход,y\n1,2\n3,4\n", "cp1251")
    for which in "first", "second":
        options = ["--graph", which, "--data", "pay.csv", "--encoding", "cp1251"]
        assert main(["edit", "model.R", *options]) == 0
    first, second = (file.open() for file, *_ in started)
    assert "w -> y" in second["text"]
    assert first["key"] != second["key"]  # or one would resume the other's draft
    Path("g.dag").write_text("x -> y")
    with pytest.raises(DagovbError, match="only one graph"):
        GraphFile("g.dag", "second").open()
    assert list(started[0][1]) == ["доход", "y"]
