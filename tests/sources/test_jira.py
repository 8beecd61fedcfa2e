import base64
from contextlib import closing

import pytest
from loopback import Reply

from gitvec import GitvecError
from gitvec.sources.jira import JiraClient


@pytest.fixture
def cloud(service):
    """A Jira Cloud in which only ann@example.org may see APP-2, and where a bad login gets the anonymous view."""
    ann = "Basic " + base64.b64encode(b"ann@example.org:t0ken").decode()

    def answer(request):
        login = request.headers["Authorization"]
        issues = [{"key": key} for key in (["APP-1", "APP-2"] if login == ann else ["APP-1"])]
        headers = {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"} if login not in (None, ann) else {}
        return Reply(200, headers, {"deploymentType": "Cloud"} if "serverInfo" in request.path else {"issues": issues})

    service.answer = answer
    return service


@pytest.fixture
def keys(cloud, monkeypatch):
    def fetch(token="", email="ann@example.org"):
        monkeypatch.setenv("JIRA_TOKEN", token)
        monkeypatch.setenv("JIRA_EMAIL", email)
        with closing(JiraClient(cloud.url)) as client:
            return [ticket.key for ticket in client.tickets("APP")]

    return fetch


def test_cloud_takes_basic_auth_and_each_account_has_its_own_cache(cloud, keys):
    assert (keys(), keys("t0ken")) == (["APP-1"], ["APP-1", "APP-2"])
    cloud.requests.clear()
    assert (keys(), keys("t0ken"), cloud.requests) == (["APP-1"], ["APP-1", "APP-2"], [])


def test_an_expired_token_is_an_error_and_not_the_anonymous_view(keys):
    keys("t0ken")
    with pytest.raises(GitvecError, match=r"expired.*JIRA_TOKEN"):
        keys("old")


def test_a_line_end_is_no_part_of_a_token(keys):
    assert keys("t0ken\r", "ann@example.org\r") == ["APP-1", "APP-2"]


@pytest.mark.parametrize("token", ["hunter2\r", "hunter2\rmore", "hunter2é"])
def test_no_error_shows_the_token(keys, token):
    with pytest.raises(GitvecError, match="JIRA_TOKEN") as caught:
        keys(token, "")
    assert "hunter2" not in str(caught.value)
