"""Scans of repositories behind real HTTP and ssh servers, and cancelling them in the middle of a clone."""

import base64

import pytest
from git_servers import Stall, connections_to, http_server, ssh_server
from histories import java
from playwright.sync_api import expect
from served import api, ended, eventually, rows_of, scanned, started
from upstreams import advisory, saved

import gitvec

_LOGIN = "reader:sesame"


@pytest.fixture(scope="module")
def stall(git_folder):
    return Stall(git_folder)


@pytest.fixture(scope="module")
def http(stall):
    with http_server(stall, f"Basic {base64.b64encode(_LOGIN.encode()).decode()}") as host:
        yield f"http://{_LOGIN}@{host}"


@pytest.fixture(scope="module")
def ssh(program, git_folder, stall):
    program("ssh")
    with ssh_server(program("sshd"), git_folder, stall) as host:
        yield f"ssh://{host}"


@pytest.fixture(params=["http", "ssh"])
def url(request, repo):
    repo.commit({"Store.java": java("use(index);")}, "Start")
    repo.commit({"Store.java": java("check(index);")}, "Check the index")
    return f"{request.getfixturevalue(request.param)}{repo.path}/.git"


def test_a_cancel_ends_the_clone_and_the_next_scans_work(server, stall, url, repo, history):
    with stall:
        job = started(server, "scans", repo=url)
        eventually(stall.has_begun)
        assert started(server, "scans", repo=url)["id"] == job["id"]
        waiting = started(server, "scans", repo=str(history.path))
        assert connections_to(url) == 1
        assert api.post(f"{server}/api/scans/{job['id']}/cancel").json()["state"] == "cancelled"
        eventually(lambda: not connections_to(url))
        assert ended(server, waiting)["state"] == "done"
    for _ in ("clone", "fetch"):
        newest = repo.commit({"Store.java": java(f"check(index, {repo.commits});")})
        scan = scanned(server, url)
        expected = [(record.commit, record.score) for record in gitvec.scan(repo)]
        assert [(row["commit"], row["score"]) for row in rows_of(server, scan)] == expected
    assert api.get(f"{server}/api/scans/{scan['id']}/commits/{newest}").json()["files"]
    assert "cannot fetch" in scanned(server, f"{url}/absent")["error"]
    assert "sesame" not in api.get(f"{server}/api/scans").text


@pytest.mark.parametrize("url", ["http"], indirect=True)
def test_the_cancel_button(page, server, stall, url):
    page.goto(server)
    page.get_by_label("Repository").fill(url)
    with stall:
        page.keyboard.press("Enter")
        eventually(stall.has_begun)
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator(".status")).to_contain_text("Cancelled")
        eventually(lambda: not connections_to(url))
    page.get_by_role("button", name="Scan", exact=True).click()
    expect(page.locator(".commit")).to_have_count(2)


@pytest.mark.parametrize("url", ["ssh"], indirect=True)
def test_cancelling_an_audit_ends_its_fetches(server, stall, url, tmp_path):
    (tmp_path / "sources.csv").write_text(f"package,source\nlib,{url}\n")
    saved(tmp_path / "osv.json", advisory("OSV-1"))
    options = {"sources": str(tmp_path / "sources.csv"), "advisories": str(tmp_path / "osv.json")}
    with stall:
        job = started(server, "audits", files={"requirements.txt": base64.b64encode(b"lib==1").decode()}, **options)
        eventually(stall.has_begun)
        api.post(f"{server}/api/scans/{job['id']}/cancel")
        eventually(lambda: not connections_to(url))
