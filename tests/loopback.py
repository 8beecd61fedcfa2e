"""An HTTP service on this machine, whose replies a test chooses."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    status: int | None = 200
    """None closes the connection without an answer."""
    headers: dict = field(default_factory=dict)
    body: object = None
    delay: float = 0


@dataclass
class Request:
    path: str
    headers: object
    body: bytes
    time: float


class Service(ThreadingHTTPServer):
    """Gives the replies in `script` first, and then those of `answer(request)`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.script, self.answer = [], [], lambda request: Reply(body={})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, self.headers, body, time.monotonic())
        self.server.requests.append(request)
        reply = self.server.script.pop(0) if self.server.script else self.server.answer(request)
        time.sleep(reply.delay)
        if reply.status is None:
            return
        text = b"" if reply.body is None else json.dumps(reply.body).encode()
        with suppress(ConnectionError):  # The client may have stopped waiting.
            self.send_response(reply.status)
            for header in (reply.headers | {"Content-Length": str(len(text))}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *_):
        pass
