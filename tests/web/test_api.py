import time

import httpx
import pytest
from histories import run

import gitvec
from gitvec.report.encoding import as_dict


def scanned(url, repo):
    scan = httpx.post(f"{url}/api/scans", json={"repo": str(repo)}).json()
    while scan["state"] in ("waiting", "running"):
        time.sleep(0.05)
        scan = httpx.get(f"{url}/api/scans/{scan['id']}").json()
    return scan


def test_the_api_gives_what_the_library_does(server, history, marked_index):
    scan = scanned(server, history.path.as_uri())
    rows = httpx.get(f"{server}/api/scans/{scan['id']}/commits").json()["rows"]
    assert [(row["commit"], row["score"]) for row in rows] == [(one.commit, one.score) for one in gitvec.scan(history)]
    found = httpx.post(f"{server}/api/similar", json={"query": "crypto0", "weights": [1, 0, 2]}).json()
    expected = gitvec.similar("crypto0", marked_index, weights=(1, 0, 2))
    assert found == [as_dict(match) | {"terms": [*match.terms]} for match in expected]
    pair = httpx.post(f"{server}/api/compare", json={"first": "crypto0", "second": "music1"}).json()
    assert pair["similarity"] == gitvec.compare("crypto0", "music1", index=marked_index).similarity
    assert httpx.get(f"{server}/api/repositories", params={"name": "%"}).json() == []
    assert "/api/scans/{scan}/verdicts/{commit}" in httpx.get(f"{server}/openapi.json").json()["paths"]


def test_errors_name_their_cause(server, tmp_path):
    assert "does not exist" in scanned(server, tmp_path / "absent")["error"]
    answer = httpx.post(f"{server}/api/similar", json={"query": "music0", "weights": [0, 0, 0]})
    assert (answer.status_code, "three weights" in answer.json()["detail"]) == (400, True)
    assert httpx.get(f"{server}/api/scans/unknown/commits").status_code == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_other_sites_are_refused(server, headers):
    assert httpx.get(f"{server}/api/scans", headers=headers).status_code == 403
    assert httpx.post(f"{server}/api/scans", headers=headers, json={"repo": "."}).status_code == 403


def test_listening_elsewhere_needs_a_token():
    finished = run("serve", "--host", "0.0.0.0")
    assert (finished.returncode, "needs a token" in finished.stderr) == (2, True)


def test_verdicts_outlive_a_killed_server_and_a_token_guards_them(serve, history, tmp_path):
    commit, token = history.git("rev-parse", "HEAD"), "a-long-enough-secret"
    with serve(tmp_path) as url:
        scan = scanned(url, history.path)["id"]
        assert httpx.put(f"{url}/api/scans/{scan}/verdicts/{commit}", json={"label": "fix"}).is_success
        assert "no index is open" in httpx.get(f"{url}/api/map").text
    with serve(tmp_path, "--token", token) as url, httpx.Client(base_url=url, follow_redirects=True) as client:
        for path in ("/", "/?token=wrong", "/api/labels.csv", "/openapi.json"):
            assert client.get(path).status_code == 401
        labels = client.get("/api/labels.csv", headers={"Authorization": f"Bearer {token}"}).text
        assert labels == f"repo,commit,label\n{history.path},{commit},fix\n"
        assert client.get("/", params={"token": token}).url == f"{url}/"
        assert client.get(f"/api/scans/{scan}/commits/{commit}").json()["files"]
