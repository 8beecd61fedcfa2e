import json
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from loopback import Reply, Service

from gitvec import GitvecError
from gitvec.services.http import BusyError, HttpClient, Retries, UnreachableError

QUICK = Retries(attempts=4, first_backoff=0.02, longest_wait=30)


@pytest.fixture
def client(service):
    with HttpClient("the service", service.url, timeout=0.5, retries=QUICK) as opened:
        yield opened


def test_a_post_outlasts_a_refusal_a_broken_connection_and_a_time_out(service, client):
    service.script = [Reply(429), Reply(None), Reply(delay=1), Reply(body=[1])]
    assert client.json(client.post("ask", {"a": 1}), "") == [1]
    assert [json.loads(request.body) for request in service.requests] == [{"a": 1}] * 4


@pytest.mark.parametrize("asked", ["", "0", "-1", "nan", "soon"])
def test_without_a_usable_wait_the_back_off_doubles_until_the_attempts_run_out(service, client, asked):
    service.answer = lambda _: Reply(503, {"Retry-After": asked})
    with pytest.raises(BusyError, match="503"):
        client.get("")
    assert len(service.requests) == 4
    assert service.requests[-1].time - service.requests[0].time >= 0.02 + 0.04 + 0.08


@pytest.mark.parametrize("asked", [lambda: "3600", lambda: formatdate(time.time() + 3600, usegmt=True)])
def test_too_long_a_wait_is_refused_at_once_and_nothing_more_is_sent(service, client, asked):
    service.script = [Reply(429, {"Retry-After": asked()})]
    for _ in range(2):
        with pytest.raises(BusyError, match=r"wait of 3,\d+ seconds"):
            client.get("")
    assert len(service.requests) == 1


def test_a_wait_holds_back_every_thread(service):
    service.script = [Reply(429, {"Retry-After": "0.5"})]
    with HttpClient("the service", service.url, retries=Retries(attempts=1)) as client:
        with pytest.raises(BusyError):
            client.get("")
        with ThreadPoolExecutor(4) as threads:
            assert [response.status_code for response in threads.map(client.get, "abcd")] == [200] * 4
    assert service.requests[1].time - service.requests[0].time >= 0.5


def test_closing_ends_a_wait(service, client):
    service.script = [Reply(429, {"Retry-After": "25"})]
    with ThreadPoolExecutor(1) as threads:
        waiting = threads.submit(client.get, "")
        time.sleep(0.3)
        client.close()
        assert isinstance(waiting.exception(5), UnreachableError)


def test_a_refusal_is_not_repeated_and_names_the_remedy(service, client):
    service.script = [Reply(401, body="the key hunter2 is wrong")]
    with pytest.raises(GitvecError, match=r"^the service answered 401; check the key$"):
        client.json(client.get(""), "check the key")
    assert len(service.requests) == 1


def test_a_redirect_to_another_server_carries_no_credentials(service):
    with Service() as other, ThreadPoolExecutor(1) as threads:
        other.timeout = 5
        threads.submit(other.handle_request)
        service.script = [Reply(307, {"Location": other.url})]
        with HttpClient("the service", service.url, headers={"Authorization": "Bearer hunter2"}) as client:
            client.get("")
    assert [request.headers["Authorization"] for request in service.requests + other.requests] == [
        "Bearer hunter2",
        None,
    ]


@pytest.mark.parametrize(
    ("url", "header"),
    [
        ("http://127.0.0.1:{port}", "hunter2\r"),
        ("http://me:hunter2/x@127.0.0.1:{port}", ""),
        ("htp://me:hunter2@127.0.0.1:{port}/?key=hunter2", ""),
    ],
)
def test_errors_show_no_secret(service, url, header):
    with (
        pytest.raises(UnreachableError) as caught,
        HttpClient("it", url.format(port=service.server_port), headers={"Key": header}, retries=QUICK) as client,
    ):
        client.get("")
    assert "hunter2" not in str(caught.value)
