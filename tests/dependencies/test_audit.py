"""What a pinned version lacks, and which upgrade has it."""

import json
from dataclasses import replace
from unittest.mock import Mock

import pytest
from upstreams import Library, advisory, audit, fixed_in, saved

import gitvec
from gitvec import Skip
from gitvec.dependencies.upstream import history


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "lib")


def test_findings_their_releases_and_the_smallest_upgrade(tmp_path, library):
    first, second = library.fix("store", "v1.1"), library.fix("page", "v1.2")
    library.commit({"README": "Text"})
    library.git("tag", "v1.10")
    unreleased = library.fix("query", "v2.0rc1")
    (record,) = audit(tmp_path, library)
    assert (record.version, record.tag, record.target, record.upgrade) == ("1.0", "v1.0", "1.10", "1.2")
    assert fixed_in(record) == {first: "1.1", second: "1.2", unreleased: None}
    assert [it.score for it in record.findings] == sorted((it.score for it in record.findings), reverse=True)
    assert (replace(record, min_score=1).findings, replace(record, min_score=1).upgrade) == ((), None)
    assert fixed_in(audit(tmp_path, library, "lib==1.1", unreleased=False)[0]) == {second: "1.2"}
    (newest,) = audit(tmp_path, library, "lib==1.10", unreleased=False)
    assert (newest.target, newest.skipped, newest.findings) == ("1.10", None, ())


@pytest.mark.parametrize("how", ["cherry-pick", "by hand", "reverted"])
def test_a_backported_fix_does_not_count(tmp_path, library, how):
    backported, lacked = library.fix("store"), library.fix("page", "v2.0")
    library.git("checkout", "-q", "-b", "stable", "v1.0")
    library.commit({"README": "Stable"})
    if how == "by hand":
        library.fix("store", message="Something else")
    else:
        library.git("cherry-pick", "-x", backported)
    if how == "reverted":
        library.git("revert", "--no-edit", "HEAD")
    library.git("tag", "v1.0.1")
    library.git("checkout", "-q", "main")
    (record,) = audit(tmp_path, library, "lib==1.0.1")
    assert set(fixed_in(record)) == ({lacked, backported} if how == "reverted" else {lacked})


def test_a_maintenance_release_is_the_smaller_upgrade(tmp_path, library):
    fix = library.fix("store", "v2.0")
    library.git("checkout", "-q", "-b", "stable", "v1.0")
    library.git("cherry-pick", "-x", fix)
    only_there = library.fix("page", "v1.0.1")
    library.git("checkout", "-q", "main")
    (record,) = audit(tmp_path, library)
    assert (record.target, record.upgrade, len(record.findings)) == ("2.0", "1.0.1", 2)
    assert fixed_in(record)[only_there] == "1.0.1"


def test_a_monorepo_package_has_only_its_own_commits(tmp_path):
    library = Library(tmp_path / "mono", "packages/one/", "lib@0.9.0")
    names = {"": "mono", "packages/one/": "lib", "packages/two/": "other"}
    library.commit({f"{folder}package.json": json.dumps({"name": name}) for folder, name in names.items()})
    library.git("tag", "lib@1.0.0")
    library.commit({"packages/two/a.py": "def run(command):\n    return quote(command)\n"})
    fix = library.fix("store", "other@5.0.0")
    library.git("tag", "lib@1.0.1")
    (record,) = audit(tmp_path, library, 'lib@1:\n  version "1.0.0"\n', "yarn.lock")
    assert (fixed_in(record), record.target, record.findings[0].first_tag) == ({fix: "1.0.1"}, "1.0.1", "lib@1.0.1")


def test_a_go_pseudo_version_is_a_commit(tmp_path, library):
    pinned, fix = library.fix("store"), library.fix("page", "v1.1.0")
    pins = f"module app\nrequire example.org/lib v1.0.1-0.20200913000000-{pinned[:12]}\n"
    (record,) = audit(tmp_path, library, pins, "go.mod")
    assert (record.tag, fixed_in(record)) == (pinned, {fix: "v1.1.0"})


def test_each_failure_costs_only_its_dependency(tmp_path, library):
    fix = library.fix("store", "v1.1")
    sources = {"lib": library, "untagged": library, "gone": tmp_path / "gone", "far": "https://example.invalid/far"}
    pins = "gone==1\nuntagged==7\nunknown==1\nloose\nfar==1\nlib==1.0"
    *skipped, audited = audit(tmp_path, library, pins, sources=sources)
    reasons = Skip.FAILED, Skip.NO_TAG, Skip.NO_REPOSITORY, Skip.UNPINNED, Skip.OFFLINE
    assert all(record.skipped.startswith(reason) for record, reason in zip(skipped, reasons, strict=True))
    assert fixed_in(audited) == {fix: "1.1"}
    library.fix("page")
    assert audit(tmp_path, library, max_commits=1)[0].skipped.startswith(Skip.TOO_LARGE)


def test_a_version_that_is_newer_than_the_clone_is_named_as_such(tmp_path, library):
    (record,) = audit(tmp_path, library, "lib==1.5")
    assert record.skipped.endswith("1.5, which is newer than the repository's last release, 1.0")


def test_offline_a_partial_clone_is_not_read(tmp_path, library):
    library.fix("store", "v1.1")
    partial = library.clone("partial", "--bare", "--filter=blob:none")
    assert "partial clone" in audit(tmp_path, partial)[0].skipped


def test_an_earlier_state(tmp_path, library, repo):
    first, second, _ = library.fix("store", "v1.1"), library.fix("page", "v1.2"), library.fix("query", "v1.3")
    repo.commit({"requirements.txt": "up==1.0\ndown==1.2\nsame==1.0\ngone==1.0"})
    (tmp_path / "old.txt").write_text("up==1.0\ndown==1.2\nsame==1.0\ngone==1.0")
    for earlier in ("HEAD", tmp_path / "old.txt"):
        up, down, same, new = audit(repo.path, library, "up==1.2\ndown==1.1\nsame==1.0\nnew==1.2", earlier=earlier)
        assert (up.change, up.version, up.target, set(fixed_in(up))) == ("upgraded", "1.0", "1.2", {first, second})
        assert (down.change, down.version, fixed_in(down)) == ("downgraded", "1.1", {second: "1.2"})
        assert (same.skipped, new.change, new.target) == (Skip.UNCHANGED, "added", "1.3")
    with pytest.raises(gitvec.GitvecError, match="unknown revision"):
        audit(repo.path, library, earlier="misspelt")


def test_advisories_by_commit_and_by_fixed_version(tmp_path, library):
    first, second, third = library.fix("store", "v1.1"), library.fix("page", "v1.2"), library.fix("query", "v1.3")
    path = saved(
        tmp_path / "osv.json",
        advisory("A-1", "1.1", first, aliases=["CVE-1"]),
        advisory("B-1", "1.1", aliases=["CVE-1"], database_specific={"cwe_ids": ["CWE-22"]}),
        advisory("A-2", "1.2"),
        advisory("A-later", "1.3", third, introduced="1.2"),
        advisory("A-earlier", "1.0"),
        advisory("A-withdrawn", "1.3", withdrawn="2020-01-01"),
    )
    (record,) = audit(tmp_path, library, advisories=path)
    found = [(it.id, it.fixed_in, it.commits, it.weakness) for it in record.advisories]
    assert found == [("A-1", "1.1", (first,), "CWE-22"), ("A-2", "1.2", (), None)]
    assert {it.commit: (it.announced, it.release_advisories) for it in record.findings} == {
        first: ("advisory", ()),
        second: (None, ("A-2",)),
    }
    sure = replace(record, min_score=1)
    assert (list(fixed_in(sure)), sure.upgrade) == ([first], "1.2")
    (without_repository,) = audit(tmp_path, library, advisories=path, sources={})
    assert (len(without_repository.advisories), without_repository.upgrade) == (2, "1.2")


def test_scans_side_by_side_give_what_each_gives_alone(tmp_path, library):
    for number, name in enumerate(("store", "page", "query"), 1):
        library.fix(name, f"v1.{number}")
    pins = [f"lib{number}==1.{number % 4}" for number in range(7)]
    sources = {f"lib{number}": library.clone(f"copy{number}").path for number in range(4)} | {"*": library.path}
    together = audit(tmp_path, library, "\n".join(pins), sources=sources, jobs=2, cache=False)
    assert [len(record.findings) for record in together] == [3, 2, 1, 0, 3, 2, 1]
    assert [record.commits for record in together] == [audit(tmp_path, library, pin)[0].commits for pin in pins]


def test_a_second_run_scans_nothing_until_a_ref_moves(tmp_path, library, monkeypatch):
    library.fix("store", "v1.1")
    first = audit(tmp_path, library)
    with monkeypatch.context() as patched:
        patched.setattr("gitvec.dependencies.upstream.history.open_repository", None)
        assert audit(tmp_path, library) == first
    library.fix("page", "v1.2")
    assert audit(tmp_path, library)[0].upgrade == "1.2"


def test_a_shallow_clone_is_scanned_anew_once_it_is_deepened(tmp_path, library, monkeypatch):
    """No branch or tag moves, but a score depends on the history behind its commit."""
    library.fix("store", "v1.1")
    library.fix("page", "v1.2")
    clone = library.clone("shallow", "--bare", "--depth=2")
    opening = Mock(wraps=history.open_repository)
    monkeypatch.setattr(history, "open_repository", opening)
    assert audit(tmp_path, clone, "lib==1.1") == audit(tmp_path, clone, "lib==1.1")
    assert opening.call_count == 1
    clone.git("fetch", "-q", "--unshallow", "--no-tags", "origin")
    audit(tmp_path, clone, "lib==1.1")
    assert opening.call_count == 2


def test_a_clone_serves_a_later_offline_run(tmp_path, library, service, monkeypatch):
    monkeypatch.setenv("GITVEC_OSV_API", service.url)
    fix = library.fix("store", "v1.1")
    # Git reads the local repository in place of this address.
    url = f"{service.url}/lib"
    (tmp_path / "config").write_text(f'[url "{library.path.as_uri()}"]\ninsteadOf = {url}\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    assert audit(tmp_path, url)[0].skipped == Skip.OFFLINE
    assert fixed_in(audit(tmp_path, url, offline=False)[0]) == {fix: "1.1"}
    library.path.rename(tmp_path / "moved")
    assert fixed_in(audit(tmp_path, url)[0]) == {fix: "1.1"}
    assert audit(tmp_path, url, offline=False)[0].has_failed
