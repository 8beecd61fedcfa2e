import os
import time

import httpx
import pytest
from histories import Repo, java, run

import gitvec
from gitvec.report.encoding import as_dict


def scanned(url, repo, revisions=None):
    scan = httpx.post(f"{url}/api/scans", json={"repo": str(repo), "revisions": revisions}).json()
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


def test_a_merge_is_shown_as_it_was_scored(server, repo):
    base = repo.commit({"Base.java": java("base();", "Base")})
    side = repo.commit({"Side.java": java("side();", "Side")})
    repo.git("reset", "-q", "--hard", base)
    repo.git("merge", "-q", "--no-ff", "--no-commit", side)
    merge = repo.commit({"Own.java": java("own();", "Own")}, "Merge")
    for revisions, paths in ((None, {"Own.java"}), ("main^!", {"Own.java", "Side.java"})):
        diff = httpx.get(f"{server}/api/scans/{scanned(server, repo.path, revisions)['id']}/commits/{merge}").json()
        assert {file["path"] for file in diff["files"]} == paths


def test_the_api_gives_weakness_announcement_and_factors(serve, history, hunk_model, tmp_path):
    fix = history.git("rev-parse", "v1")
    with serve(tmp_path, "--no-token", "--model", hunk_model) as url:
        commits = f"{url}/api/scans/{scanned(url, history.path)['id']}/commits"
        rows, diff = httpx.get(commits).json()["rows"], httpx.get(f"{commits}/{fix}").json()
    known = [(row["commit"], row["announced"], row["weakness"]) for row in rows if row["known"]]
    assert known == [(fix, "message", "CWE-787")]
    assert diff["factors"] == [*map(as_dict, gitvec.explain(history, fix, model=hunk_model).factors)] != []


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
    with serve(tmp_path, "--no-token") as url:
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


def test_a_token_is_made_and_printed_by_default(serve, tmp_path):
    with serve(tmp_path, "--quiet") as address, serve(tmp_path) as other, httpx.Client(follow_redirects=True) as client:
        url, token = address.split("/?token=")
        assert len(token) >= 32 and token not in other
        for path in ("/", "/api/scans", "/api/labels.csv"):
            assert client.get(url + path).status_code == 401
        assert client.get(address).is_success and client.get(other).is_success
        assert client.get(f"{url}/api/scans").json() == []
        assert client.get(address, headers={"Host": "example.org"}).status_code == 403


@pytest.mark.parametrize("escape", ["\\ud800", "\\udcff", "\\u0000"])
def test_what_is_not_text_is_refused_and_leaves_no_trace(server, escape):
    for path, body in [
        ("scans", '{"repo": "aX"}'),
        ("scans", '{"repo": "/absent", "revisions": "X"}'),
        ("scans", '{"repo": ["X"]}'),
        ("similar", '{"text": "keys", "language": "X"}'),
        ("compare", '{"first": "X", "second": "music0"}'),
    ]:
        content, headers = body.replace("X", escape), {"Content-Type": "application/json"}
        answer = httpx.post(f"{server}/api/{path}", content=content, headers=headers)
        assert (answer.status_code, "lone surrogate" in answer.text) == (400, True)
    assert httpx.get(f"{server}/api/scans").is_success


def test_other_odd_requests_get_no_server_error(server, tmp_path):
    assert httpx.get(f"{server}/api/repositories?name=%00").status_code == 400
    for body in (b'{"repo": NaN}', b"\xff", b"[" * 50_000, b'{"\\ud800": 1}'):
        answer = httpx.post(f"{server}/api/scans", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code in (400, 422)
    (tmp_path / "link").symlink_to(Repo(tmp_path / os.fsdecode(b"caf\xe9")).path)
    assert httpx.post(f"{server}/api/scans", json={"repo": str(tmp_path / "link")}).status_code == 400
    assert httpx.get(f"{server}/api/scans").is_success
