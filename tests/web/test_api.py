import base64
import json
import os
import sqlite3
from contextlib import closing

import httpx
import pytest
import yaml
from histories import Repo, java, run
from served import api, ended, rows_of, scanned, serving, started
from upstreams import advisory

import gitvec
from gitvec.report.encoding import as_dict
from gitvec.web.guard import Access
from gitvec.web.reviews import Review, Reviews


def test_the_api_gives_what_the_library_does(server, history, marked_index):
    scan = scanned(server, history.path.as_uri())
    rows = api.get(f"{server}/api/scans/{scan['id']}/commits").json()["rows"]
    assert [(row["commit"], row["score"]) for row in rows] == [(one.commit, one.score) for one in gitvec.scan(history)]
    found = api.post(f"{server}/api/similar", json={"query": "crypto0", "weights": [1, 0, 2]}).json()
    expected = gitvec.similar("crypto0", marked_index, weights=(1, 0, 2))
    assert found == [as_dict(match) | {"terms": [*match.terms]} for match in expected]
    pair = api.post(f"{server}/api/compare", json={"first": "crypto0", "second": "music1"}).json()
    assert pair["similarity"] == gitvec.compare("crypto0", "music1", index=marked_index).similarity
    assert api.get(f"{server}/api/repositories", params={"name": "%"}).json() == []
    assert "/api/scans/{scan}/verdicts/{commit}" in api.get(f"{server}/openapi.json").json()["paths"]


def test_a_merge_is_shown_as_it_was_scored(server, repo):
    base = repo.commit({"Base.java": java("base();", "Base")})
    side = repo.commit({"Side.java": java("side();", "Side")})
    repo.git("reset", "-q", "--hard", base)
    repo.git("merge", "-q", "--no-ff", "--no-commit", side)
    merge = repo.commit({"Own.java": java("own();", "Own")}, "Merge")
    for revisions, paths in ((None, {"Own.java"}), ("main^!", {"Own.java", "Side.java"})):
        diff = api.get(f"{server}/api/scans/{scanned(server, repo.path, revisions)['id']}/commits/{merge}").json()
        assert {file["path"] for file in diff["files"]} == paths


def test_the_api_gives_weakness_announcement_and_factors(equipped_server, history, hunk_model):
    fix, url = history.git("rev-parse", "v1"), equipped_server.url
    commits = f"{url}/api/scans/{scanned(url, history.path)['id']}/commits"
    rows, diff = api.get(commits).json()["rows"], api.get(f"{commits}/{fix}").json()
    assert (fix, "message", "CWE-787") in [(row["commit"], row["announced"], row["weakness"]) for row in rows]
    assert diff["factors"] == [*map(as_dict, gitvec.explain(history, fix, model=hunk_model).factors)] != []


def test_errors_name_their_cause(server, tmp_path):
    assert "does not exist" in scanned(server, tmp_path / "absent")["error"]
    answer = api.post(f"{server}/api/similar", json={"query": "music0", "weights": [0, 0, 0]})
    assert (answer.status_code, "three weights" in answer.json()["detail"]) == (400, True)
    assert api.get(f"{server}/api/scans/unknown/commits").status_code == 404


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
    assert api.get(f"{server}/api/scans", headers=headers).status_code == 403
    assert api.post(f"{server}/api/scans", headers=headers, json={"repo": "."}).status_code == 403


def test_listening_elsewhere_needs_a_token():
    finished = run("serve", "--host", "0.0.0.0")
    assert (finished.returncode, "needs a token" in finished.stderr) == (2, True)


def test_verdicts_outlive_a_killed_server_and_a_token_guards_them(history, equipped_server, tmp_path):
    commit, token = history.git("rev-parse", "HEAD"), "a-long-enough-secret"
    with serving(tmp_path, "--no-token") as url:
        scan = scanned(url, history.path)["id"]
        assert api.put(f"{url}/api/scans/{scan}/verdicts/{commit}", json={"label": "fix"}).is_success
        assert "no index is open" in api.get(f"{url}/api/map").text
    with (
        serving(tmp_path, "--token", token) as url,
        httpx.Client(base_url=url, follow_redirects=True, timeout=None) as client,
    ):
        for path in ("/", "/?token=wrong", "/api/labels.csv", "/openapi.json"):
            assert client.get(path).status_code == 401
        labels = client.get("/api/labels.csv", headers={"Authorization": f"Bearer {token}"}).text
        assert labels == f"repo,commit,label\n{history.path},{commit},fix\n"
        assert client.get("/", params={"token": token}).url == f"{url}/"
        assert client.get(equipped_server.address).is_success  # Another server's cookie must not replace this one's.
        assert client.get(f"/api/scans/{scan}/commits/{commit}").json()["files"]


def test_a_token_is_made_and_printed_by_default(equipped_server):
    address = equipped_server.address
    url, token = address.split("/?token=")
    assert len(token) >= 32 and Access.random() != Access.random()
    with httpx.Client(follow_redirects=True, timeout=None) as client:
        for path in ("/", "/api/scans", "/api/labels.csv"):
            assert client.get(url + path).status_code == 401
        assert client.get(address).is_success
        assert client.get(f"{url}/api/scans").is_success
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
        answer = api.post(f"{server}/api/{path}", content=content, headers=headers)
        assert (answer.status_code, "lone surrogate" in answer.text) == (400, True)
    assert api.get(f"{server}/api/scans").is_success


def test_other_odd_requests_get_no_server_error(server, tmp_path):
    assert api.get(f"{server}/api/repositories?name=%00").status_code == 400
    for body in (b'{"repo": NaN}', b"\xff", b"[" * 50_000, b'{"\\ud800": 1}'):
        answer = api.post(f"{server}/api/scans", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code in (400, 422)
    (tmp_path / "link").symlink_to(Repo(tmp_path / os.fsdecode(b"caf\xe9")).path)
    assert api.post(f"{server}/api/scans", json={"repo": str(tmp_path / "link")}).status_code == 400
    assert api.get(f"{server}/api/scans").is_success


def labels(url, route="labels.csv"):
    return api.get(f"{url}/api/{route}").text.splitlines()[1:]


def test_a_commit_has_one_verdict_and_a_scan_is_exported_alone(server, scan, history):
    by_url = scanned(server, history.path.as_uri(), "v1")
    old, new = history.git("rev-parse", "v1", "HEAD").split()
    for job, commit, label in ((scan, old, "fix"), (scan, new, "fix"), (by_url, old, "other")):
        api.put(f"{server}/api/scans/{job['id']}/verdicts/{commit}", json={"label": label})
    assert labels(server) == [f"{history.path},{new},fix", f"{history.path.as_uri()},{old},other"]
    assert labels(server, f"scans/{by_url['id']}/labels.csv") == [f"{history.path.as_uri()},{old},other"]
    assert api.get(f"{server}/api/scans/{scan['id']}/verdicts").json() == {old: "other", new: "fix"}


def test_a_decision_counts_once_and_an_undo_takes_back_only_its_own(server):
    def decide(name, label, undone=False):
        decision = {"id": name, "repo": "shop", "commit": "a" * 40, "label": label, "undone": undone}
        return api.post(f"{server}/api/verdicts", json=[decision]).json().get("a" * 40)

    assert [decide("1", "fix"), decide("2", "other"), decide("1", "fix")] == ["fix", "other", "other"]
    assert [decide("3", None), decide("2", "other", True), decide("3", None, True)] == [None, None, "fix"]
    assert decide("3", None) == "fix"


def test_a_file_of_format_1_opens_whole(history, tmp_path):
    old, new = history.git("rev-parse", "v1", "HEAD").split()
    row = {"commit": old, "score": 0.5, "code_score": 0.25, "subject": "Fix overflow", "date": None, "tag": "v1"}
    row |= {"languages": ["Java"], "known": ["security words"], "backport_of": None, "skipped": None}
    summary = {"repo": "shop", "revisions": "v1", "id": "0123456789ab", "started": "2026-01-01T12:00:00+00:00"}
    summary |= {"state": "done", "done": 1, "total": 1, "error": None}
    with closing(sqlite3.connect(tmp_path / "reviews.sqlite", isolation_level=None)) as file:
        file.executescript("""
            CREATE TABLE verdicts (repo TEXT, id TEXT, label TEXT, PRIMARY KEY (repo, id));
            CREATE TABLE scans (id TEXT UNIQUE, summary TEXT, clone TEXT, ranking TEXT);
            PRAGMA user_version = 1;
        """)
        verdicts = [("url", old, "other"), ("shop", new, "other"), ("shop", old, "fix")]
        file.executemany("INSERT INTO verdicts VALUES (?, ?, ?)", verdicts)
        stored = summary["id"], json.dumps(summary), str(history.path), json.dumps({"repo": "shop", "rows": [row]})
        file.execute("INSERT INTO scans VALUES (?, ?, ?, ?)", stored)
    with serving(tmp_path, "--no-token") as url:
        (scan,) = api.get(f"{url}/api/scans").json()
        assert scan.items() >= summary.items() and rows_of(url, scan) == [row]
        assert api.get(f"{url}/api/scans/{scan['id']}/commits/{old}").json()["files"][0]["path"] == "Store.java"
        assert labels(url) == sorted([f"shop,{old},fix", f"shop,{new},other"])


def test_an_audit_gives_what_the_library_does(server, audit, library):
    first, *others = api.get(f"{server}/api/audits/{audit['id']}").json()
    expected = gitvec.audit([library.lock_file], **library.options)[2]
    assert (first["package"], first["upgrade"]) == ("lib", expected.upgrade)
    assert [row["commit"] for row in first["findings"]] == [finding.commit for finding in expected.findings]
    assert [other["package"] for other in others] == ["sound", "loose"]
    assert len(rows_of(server, {"id": f"{audit['id']}-{first['review']}"})) == 2


def test_dropped_files_are_read_together_and_stay_in_their_folder(server):
    def dropped(files):
        return {
            "files": {name: base64.b64encode(text.encode()).decode() for name, text in files.items()},
            "offline": True,
        }

    files = {"requirements.txt": "-r more.in\n" + "#" * 2**21, "more.in": "lib==1.0\n"}
    job = ended(server, started(server, "audits", **dropped(files)))
    assert [(one["package"], one["file"]) for one in api.get(f"{server}/api/audits/{job['id']}").json()] == [
        ("lib", "more.in")
    ]
    for refused in (dropped({"../go.mod": ""}), dropped({}), dropped(files) | {"path": "."}):
        assert api.post(f"{server}/api/audits", json=refused).status_code == 400


def test_old_jobs_make_room_within_their_kind(tmp_path):
    reviews, review = Reviews(tmp_path / "reviews.sqlite"), Review.of("shop", "clone", [])
    reviews.add_job("audit", "audit", "{}", "[]", [review])
    removed = [reviews.add_job(str(number), "scan", "{}", None, [review]) for number in range(51)]
    assert removed == [[]] * 50 + [["0"]]
    assert [bool(reviews.ranking(name)) for name in ("0", "1", "audit-1")] == [False, True, True]


def test_an_advisory_is_taken_as_an_id_an_address_or_a_record(server, library):
    def found(text):
        request = {"repo": str(library.path), "advisory": text, "advisories": library.options["advisories"]}
        return ended(server, started(server, "finds", **request))

    record = advisory("OSV-2", "1.1", details="A read can leave the root folder.")
    for text in ("OSV-1", "https://example.org/advisories/OSV-1", json.dumps(record), yaml.dump(record)):
        assert rows_of(server, found(text))[0]["commit"] == library.known
    assert "the pasted record" in found('{"id": "OSV-2", ')["error"]
    assert "several advisories" in found(json.dumps([record, record | {"id": "OSV-3"}]))["error"]
    assert found("use-after-free")["state"] == "done"
