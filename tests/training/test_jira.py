import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from histories import java

import gitvec
from gitvec import GitvecError
from gitvec.services.http import Retries
from gitvec.sources import jira as jira_client

TICKETS = [("Blocker", ["Security"]), ("Minor", []), ("P1", []), (None, []), ("Trivial", [])]
MESSAGES = ["APP-1 Stop it", "app-2: tidy, see APP-5", "APP-3", "APP-4", "APP-99 is unknown", "Use UTF-8"]
EXPECTED = ["Blocker", "Minor", "Critical", None, None, "NoTicket"]


class Jira(BaseHTTPRequestHandler):
    """Serves two tickets a page whatever is asked, and refuses every third request."""

    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        query = dict(parse_qsl(url.query))
        server.requests.append(url.path)
        issues = [
            {"key": f"APP-{number}", "fields": {"priority": priority and {"name": priority}, "labels": labels}}
            for number, (priority, labels) in enumerate(TICKETS, 1)
        ]
        start = int(query.get("startAt") or query.get("nextPageToken") or 0)
        page = {"issues": issues[start : start + 2]}
        answers = {"2/serverInfo": {"deploymentType": server.kind}}
        if server.kind == "Cloud":
            answers["3/project/search"] = {"values": [{"key": "APP"}], "isLast": True}
            answers["3/search/jql"] = page | {"nextPageToken": str(start + 2) if start + 2 < len(issues) else None}
        else:
            answers |= {"2/project": [{"key": "APP"}], "2/search": page | {"total": len(issues)}}
        answer = answers.get(url.path.removeprefix("/jira/rest/api/"))
        allowed = self.headers["Authorization"] == "Bearer t0ken"
        self.send_response(429 if len(server.requests) % 3 == 0 else 401 if not allowed else 200 if answer else 404)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(params=["Server", "Cloud"])
def server(request, monkeypatch):
    monkeypatch.setattr(jira_client, "_RETRIES", Retries(first_backoff=0.001))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Jira) as server:
        server.kind, server.requests, server.url = request.param, [], f"http://127.0.0.1:{server.server_port}/jira"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def commits(repo):
    return [repo.commit({"A.java": java(f"f{number}();")}, message) for number, message in enumerate(MESSAGES)]


def labels(dataset, commits):
    found = {row.id: row.label for row in dataset.rows()}
    return [found.get(commit) for commit in commits]


def test_priorities_from_a_file(repo, commits, tmp_path):
    rows = "".join(f"APP-{number};{priority or ''}\n" for number, (priority, _) in enumerate(TICKETS, 1))
    (tmp_path / "tickets.csv").write_text(f"Key;Priority\n{rows}")
    dataset = gitvec.dataset_jira(
        tmp_path / "tickets.csv", tmp_path / "set", sources=[repo], priorities={"p1": "critical"}
    )
    assert labels(dataset, commits) == EXPECTED
    assert dataset.skipped == {"the ticket's priority is unknown": 2}


def test_a_live_jira_is_paged_retried_and_cached(server, repo, commits, tmp_path, monkeypatch):
    with pytest.raises(GitvecError, match=r"answered 401.*JIRA_TOKEN"):
        gitvec.dataset_jira(server.url, tmp_path / "refused", sources=[repo])
    monkeypatch.setenv("JIRA_TOKEN", "t0ken")
    dataset = gitvec.dataset_jira(server.url, tmp_path / "set", sources=[repo], priorities={"P1": "Critical"})
    assert labels(dataset, commits) == EXPECTED
    server.requests.clear()
    security = gitvec.dataset_jira(server.url, tmp_path / "security", sources=[repo], security=True)
    assert labels(security, commits)[0] == "fix" and security.labels == {"fix": 1, "other": 1}
    assert not any(path.endswith(("2/search", "jql")) for path in server.requests)
