import time
from contextlib import closing

import pytest
from loopback import Reply

import gitvec
from gitvec.services.http import Retries
from gitvec.sources import github

URL = "https://github.com/owner/tool"
FIELDS = {"name": "tool", "description": "Plays songs", "topics": ["music"]}


@pytest.fixture
def hub(service, repo, monkeypatch):
    """GitHub's API on loopback, and github.com/owner/tool as a local repository."""
    repo.commit({"a.py": "x = 1\n"})
    service.answer = lambda request: (
        Reply(304) if request.headers["If-None-Match"] == '"v1"' else Reply(200, {"ETag": '"v1"'}, FIELDS)
    )
    monkeypatch.setattr(github, "_RETRIES", Retries(attempts=3, first_backoff=0.001, longest_wait=60))
    monkeypatch.setenv("GITVEC_GITHUB_API", service.url)
    settings = {"COUNT": "1", "KEY_0": f"url.{repo.path.as_uri()}.insteadOf", "VALUE_0": URL}
    for name, value in settings.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    return service


@pytest.fixture
def client(hub):
    with closing(github.GitHub()) as opened:
        yield opened


def test_github_gives_metadata_and_a_failure_does_not_take_it_away(hub, tmp_path, monkeypatch, repo):
    monkeypatch.setenv("GITHUB_TOKEN", "secret-token")
    hub.script = [Reply(301, {"Location": "/repositories/1"})]
    records = gitvec.index([URL, repo], tmp_path / "index")
    assert {record.name: record.status for record in records} == {"owner/tool": "added", "repo": "added"}
    assert [request.path for request in hub.requests] == ["/repos/owner/tool", "/repositories/1"]
    assert gitvec.index([URL], tmp_path / "index")[0].status == "unchanged"
    headers = hub.requests[-1].headers
    assert (headers["If-None-Match"], headers["Authorization"]) == ('"v1"', "Bearer secret-token")
    hub.script = [Reply(500)]
    repo.commit({"b.py": "y = 2\n"})
    (record,) = gitvec.index([URL], tmp_path / "index")
    assert (record.status, "answered 500" in record.reason) == ("refreshed", True)
    assert gitvec.Index(tmp_path / "index").find("owner/tool").description == "Plays songs"
    assert b"secret-token" not in (tmp_path / "index" / "index.sqlite").read_bytes()


def test_githubs_limits_are_honoured(hub, client):
    hub.script = [Reply(403, {"Retry-After": "1"})]
    assert client.ask("git@github.com:owner/tool.git", None).metadata.topics == ("music",)
    assert hub.requests[1].time - hub.requests[0].time >= 1
    hub.script = [Reply(200, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3000)}, FIELDS)]
    client.ask(URL, None)
    with pytest.raises(gitvec.GitvecError, match="rate limit"):
        client.ask(URL, None)
    assert client.ask("https://github.com.example.org/owner/tool", None) is None
    assert len(hub.requests) == 3


def test_the_wait_for_a_limit_without_a_time_doubles_until_it_is_too_long(hub, client, monkeypatch):
    monkeypatch.setattr(github, "_SECONDARY_LIMIT_SECONDS", 0.3)
    monkeypatch.setattr(github, "_RETRIES", Retries(attempts=3, longest_wait=0.3))
    hub.answer = lambda _: Reply(403, body={"message": "You have exceeded a secondary rate limit"})
    with pytest.raises(gitvec.GitvecError, match="rate limit"):
        client.ask(URL, None)
    assert len(hub.requests) == 2
    assert hub.requests[1].time - hub.requests[0].time >= 0.3


def test_a_rejected_token_is_sent_once(hub, client, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    hub.script = [Reply(401)]
    assert [client.ask(URL, None).metadata.title for _ in range(2)] == ["tool", "tool"]
    assert [request.headers["Authorization"] for request in hub.requests] == ["Bearer expired", None, None]
    hub.script = [Reply(404)]
    with pytest.raises(gitvec.GitvecError, match="rejected the token"):
        client.ask(URL, None)


def test_a_time_out_is_retried(hub, client, monkeypatch):
    monkeypatch.setattr(github, "_TIMEOUT_SECONDS", 0.5)
    hub.script = [Reply(delay=1)]
    assert client.ask(URL, None).metadata.title == "tool"


def test_only_failures_in_a_row_end_the_asking(hub, client):
    def fail(times):
        for _ in range(times):
            hub.script = [Reply(None)] * 3
            with pytest.raises(gitvec.GitvecError, match="cannot reach GitHub"):
                client.ask(URL, None)

    for _ in range(2):
        fail(2)
        assert client.ask(URL, None).metadata.title == "tool"
    hub.requests.clear()
    fail(5)
    assert len(hub.requests) == 3 * 3
