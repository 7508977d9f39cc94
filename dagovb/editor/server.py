"""The editor in a browser, served to this computer alone.

Any site that the user visits can send requests to this port. So each must hold the token, which is
the first part of the path, and name this server as its Host and, if it has one, as its Origin.
"""

import json
import secrets
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from dagovb import limits
from dagovb.diagram.drawing import draw
from dagovb.editor.saving import GraphFile
from dagovb.editor.session import PAGE, Session
from dagovb.errors import DagovbError
from dagovb.graph.dag import DAG

# A browser keeps drafts for each port, so a restarted editor should have the same one.
_USUAL_PORTS = range(8371, 8381)
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; style-src 'self' "
    "'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64  # a browser asks for all of the modules at once
    allow_reuse_address = sys.platform != "win32"  # there it would share a port that is in use

    def __init__(self, session: Session, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.session, self.token, port = session, secrets.token_urlsafe(24), self.server_address[1]
        self.hosts = f"127.0.0.1:{port}", f"localhost:{port}"
        self.address = f"http://{self.hosts[0]}/{self.token}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # which is only a tab being closed
            super().handle_error(request, client_address)


def serve(
    file: GraphFile,
    data: Any,
    port: int | None,
    announce: Callable[[str], None],
    *,
    browser: bool,
) -> None:
    """Run the editor until it is interrupted."""
    session = Session(file, data)
    file.open()  # a file that can't be opened is an error here, and not in the page
    # Graphviz holds back standard error as it starts, so it starts before there are threads.
    with suppress(DagovbError):
        draw(DAG(nodes="a"))
    with listen(session, port) as server, suppress(KeyboardInterrupt):
        announce(server.address)
        if browser:  # in a thread, because a text browser returns only when it is closed
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve_forever()


def listen(session: Session, port: int | None = None) -> Server:
    """A server on this port, or on the first usual one that is free. Port 0 is any free port."""
    for usual in _USUAL_PORTS if port is None else ():
        with suppress(OSError):
            return Server(session, usual)
    try:
        return Server(session, port or 0)
    except (OSError, OverflowError) as error:
        raise DagovbError(f"Can't listen on port {port} ({error}). Choose another.") from None


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if (name := self._admitted()) is None:
            return
        files = {file.name: file for file in PAGE.iterdir() if file.suffix in _TYPES}
        if file := files.get(name or "index.html"):
            self._send(file.read_bytes(), _TYPES[file.suffix])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if (name := self._admitted()) is None:
            return None
        if name != "ask":
            return self.send_error(HTTPStatus.NOT_FOUND)
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return self.send_error(HTTPStatus.LENGTH_REQUIRED)
        if float(length) > limits.EDITOR_REQUEST_BYTES:
            return self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        try:
            request = dict(json.loads(self.rfile.read(int(length))))
        except (ValueError, TypeError, RecursionError):
            return self.send_error(HTTPStatus.BAD_REQUEST)
        reply = self.server.session.reply(request)
        return self._send(json.dumps(reply).encode(), "application/json")

    def _admitted(self) -> str | None:
        """What the path has after the token. A request that fails a check is refused."""
        host = self.headers.get("Host")
        token, slash, name = self.path.partition("?")[0].removeprefix("/").partition("/")
        if (
            host in self.server.hosts
            and self.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.server.token.encode())
            and slash
        ):
            return name
        self.send_error(HTTPStatus.FORBIDDEN, explain="Open the address that dagovb edit printed")
        return None

    def _send(self, content: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        about = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(content))}
        for header, value in (_HEADERS | about).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged, since every path holds the token."""
