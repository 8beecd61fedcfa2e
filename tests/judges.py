"""A stand-in for an OpenAI-compatible chat endpoint, and answers in its formats."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content):
    return {"choices": [{"message": {"role": "assistant", "content": content}}], "usage": {"total_tokens": 7}}


def verdict(probability, reason="It checks the index.", weakness="CWE-129"):
    return completion(json.dumps({"probability": probability, "weakness": weakness, "reason": reason}))


def write_answers(path, completions):
    lines = (
        {"custom_id": commit, "response": {"status_code": 200, "body": body}, "error": None}
        for commit, body in completions.items()
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@contextmanager
def stand_in(answer):
    """`answer` takes the user's message and the whole request. It returns a completion, or a status and a body."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append({"path": self.path, "key": self.headers["Authorization"], **request})
            result = answer(request["messages"][1]["content"], request)
            status, body = result if isinstance(result, tuple) else (200, result)
            content = json.dumps(body).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Retry-After", "0.05")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", asked
        finally:
            server.shutdown()
