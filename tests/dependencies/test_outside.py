"""What an audit tells outside services, and what it trusts of their answers. Every server is on loopback."""

import json
import socket

import pytest
from loopback import Reply
from upstreams import Library, advisory, audit, fixed_in

import gitvec
from gitvec import Skip
from gitvec.dependencies.addresses import is_public_ip, public_https
from gitvec.dependencies.upstream import clones
from gitvec.git.remote import cloned


@pytest.fixture
def services(service, monkeypatch):
    for name in ("GITVEC_DEPS_DEV_API", "GITVEC_OSV_API"):
        monkeypatch.setenv(name, service.url)
    return service


@pytest.fixture
def library(tmp_path, monkeypatch):
    """It stands in for every repository that would be fetched."""
    library = Library(tmp_path / "lib")
    library.fetched = {}

    def fetch_all(trusted, **_):
        library.fetched |= trusted
        return dict.fromkeys(trusted, library.path)

    monkeypatch.setattr("gitvec.dependencies.audit.fetch_all", fetch_all)
    return library


def test_deps_dev_gives_the_repository_and_osv_the_advisories(tmp_path, library, services):
    fix = library.fix("store", "v1.1")
    projects = [
        {"projectKey": {"id": "example.org/team/tracker"}, "relationType": "ISSUE_TRACKER"},
        {"projectKey": {"id": "example.org/team/lib"}, "relationType": "SOURCE_REPO"},
    ]
    services.script = [
        Reply(body={"relatedProjects": projects}),
        Reply(body={"next_page_token": "more"}),
        Reply(body={"vulns": [advisory("A-1", "1.1", fix)]}),
    ]
    for offline in (False, False, True):
        (record,) = audit(tmp_path, library, sources=None, offline=offline)
        assert (record.repo, record.findings[0].advisories) == ("https://example.org/team/lib", ("A-1",))
    assert library.fetched == {"https://example.org/team/lib": False}
    paths = [request.path for request in services.requests]
    assert paths == ["/v3/systems/pypi/packages/lib/versions/1.0", "/v1/query", "/v1/query"]
    query = {"package": {"ecosystem": "PyPI", "name": "lib"}, "version": "1.0", "page_token": "more"}
    assert json.loads(services.requests[2].body) == query


def test_a_name_is_percent_encoded_and_may_be_unknown(tmp_path, library, services):
    services.script = [Reply(404)]
    (record,) = audit(tmp_path, library, '"@a/b@1":\n  version "1.0.0"\n', "yarn.lock", sources=None, offline=False)
    assert services.requests[0].path == "/v3/systems/npm/packages/%40a%2Fb/versions/1.0.0"
    assert record.skipped == Skip.NO_REPOSITORY


def test_offline_and_private_packages_contact_nothing(tmp_path, library, services):
    fix = library.fix("store", "v1.1")
    assert audit(tmp_path, library, sources=None)[0].skipped == Skip.NO_REPOSITORY
    pins = "-i https://user:hunter2@index.example.org/simple\nlib==1.0\nsecret==1.0"
    listed, unlisted = audit(tmp_path, library, pins, sources={"lib": library}, offline=False)
    assert (fixed_in(listed), services.requests) == ({fix: "1.1"}, [])
    assert unlisted.skipped.startswith(f"{Skip.PRIVATE}, or give --public-index index.example.org if")
    audit(tmp_path, library, pins, offline=False, public_indexes=["index.example.org"])
    assert len(services.requests) == 2


def test_an_unknown_download_host_is_withheld_until_it_is_declared_public(tmp_path, library, services):
    lock = "".join(f'{it}@1:\n  version "1.0"\n  resolved "https://files.example.org/a.tgz"\n' for it in ("lib", "b"))

    def run(*hosts):
        options = {"sources": {"lib": library}, "offline": False, "public_indexes": hosts}
        return audit(tmp_path, library, lock, "yarn.lock", **options)

    listed, unlisted = run("example.org")
    assert (listed.skipped, unlisted.skipped.startswith(Skip.UNDECIDED), services.requests) == (None, True, [])
    assert all("--public-index files.example.org" in text for text in (listed.warning, unlisted.skipped))
    services.answer = lambda _: Reply(body={})
    assert run("Files.example.org")[1].skipped == Skip.NO_REPOSITORY
    assert len(services.requests) == 3
    with pytest.raises(gitvec.GitvecError, match="takes one host"):
        run("a.example.org,b.example.org")


@pytest.mark.parametrize("reply", [Reply(500), Reply(body=[]), Reply(body={"vulns": [{}], "links": [{}]})])
def test_a_broken_service_is_reported(tmp_path, library, services, reply):
    fix = library.fix("store", "v1.1")
    services.answer = lambda _: reply
    listed, unlisted = audit(tmp_path, library, "lib==1.0\nother==1", sources={"lib": library}, offline=False)
    assert (fixed_in(listed), "OSV" in listed.warning, unlisted.has_failed) == ({fix: "1.1"}, True, True)
    assert listed.lacks_advisories


def test_an_address_from_metadata_cannot_name_a_folder(tmp_path, library, services):
    services.script = [Reply(body={"links": [{"label": "SOURCE_REPO", "url": library.path.as_uri()}]})]
    assert audit(tmp_path, library, sources=None, offline=False)[0].skipped == Skip.UNTRUSTED
    pins = f"lib @ git+{library.path.as_uri()}@v1.0"
    assert audit(tmp_path, library, pins, sources=None, offline=False)[0].skipped == Skip.UNTRUSTED
    assert not library.fetched


def test_addresses():
    for address in (
        "https://user:hunter2@example.org/a/b.git?x#y", "git+ssh://git@example.org/a/b.git", "git@example.org:a/b.git",
        "scm:git:git://example.org/a/b.git", "http://example.org/a/b.git/", "git+ssh://git@example.org:a/b.git",
    ):  # fmt: skip
        assert public_https(address) == "https://example.org/a/b.git"
    assert public_https("https://www.github.com/a/b/tree/main/c") == public_https("github:a/b.git")
    for address in (
        "/srv/a", "file:///srv/a", "ext::sh -c x", "--upload-pack=x", "https://127.0.0.1/a", "https://[::1]/a",
        "https://2130706433/a", "https://localhost/a", "https://git.internal/a", "https://example.org:8443/a",
        "https://example.org/../a", "https://[", "",
    ):  # fmt: skip
        assert public_https(address) is None
    assert not any(map(is_public_ip, ["10.0.0.1", "127.0.0.1", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"]))


def test_a_name_of_an_inner_address_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("127.0.0.1", 443))])
    monkeypatch.setattr(clones, "cloned", None)
    with pytest.raises(gitvec.GitvecError, match="not a public host"):
        clones.clone_anonymously("https://example.invalid/a", tmp_path)


def test_git_sends_no_credentials(tmp_path, service, monkeypatch):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login user password hunter2\n")
    (tmp_path / ".gitconfig").write_text("[http]\nextraHeader = Authorization: Bearer hunter2\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / ".gitconfig"))
    service.answer = lambda _: Reply(401, {"WWW-Authenticate": "Basic"})
    monkeypatch.setattr(clones, "_checked_addresses", lambda _: {})
    with pytest.raises(gitvec.GitvecError):
        clones.clone_anonymously(f"{service.url}/a", tmp_path)
    assert {request.headers["Authorization"] for request in service.requests} == {None}
    with pytest.raises(gitvec.GitvecError):
        cloned(f"{service.url}/a", tmp_path)
    assert service.requests[-1].headers["Authorization"]


def test_a_redirect_is_followed_only_to_a_checked_address(tmp_path, service, monkeypatch):
    monkeypatch.setattr(clones, "_checked_addresses", lambda _: {})
    moved = Reply(301, {"Location": f"{service.url}/new/info/refs?service=git-upload-pack"})
    service.answer = lambda request: moved if request.path.startswith("/old") else Reply(404)
    with pytest.raises(gitvec.GitvecError, match="redirects to no public"):
        clones.clone_anonymously(f"{service.url}/old", tmp_path)
    assert all(request.path.startswith("/old") for request in service.requests)
    monkeypatch.setattr(clones, "public_https", lambda url: url)
    with pytest.raises(gitvec.GitvecError, match="/new"):
        clones.clone_anonymously(f"{service.url}/old", tmp_path)
