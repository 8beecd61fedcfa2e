import json
import subprocess
import sys
from contextlib import suppress

import pytest
from histories import by_id, java, run

import gitvec
from gitvec import Reason
from gitvec.commits.selection import select_commits
from gitvec.git.merges import own_changes, with_own_changes
from gitvec.git.query import CommitQuery
from gitvec.git.repository import open_repository


def steps(**replaced):
    """A method whose statement `s7` is on line 10."""
    return java("\n".join(replaced.get(f"s{number}", f"step({number});") for number in range(30)))


def merge(repo, ours, theirs, resolved):
    """Merge two branches that change the files `ours` and `theirs`, and commit with `resolved` on top."""
    base = repo.commit({"Café.java": steps(), "Old.java": java("old();", "Old")})
    repo.commit(ours)
    repo.git("checkout", "-q", "-b", "side", base)
    repo.commit(theirs)
    repo.git("checkout", "-q", "main")
    with suppress(subprocess.CalledProcessError):
        repo.git("merge", "-q", "--no-commit", "side")
    return repo.commit(resolved, "Merge")


def places(record):
    return {(item.path, item.start_line) for item in record.evidence}


OURS, THEIRS = {"Café.java": steps(s1="ours();")}, {"Café.java": steps(s20="theirs();")}


@pytest.mark.parametrize(
    ("theirs", "resolved"),
    [
        (THEIRS, {}),
        ({"Café.java": None, "Moved.java": steps(s20="theirs();")}, {}),
        ({"Café.java": steps(s1="theirs();")}, {"Café.java": steps(s1="ours();\n\ntheirs();")}),
    ],
    ids=["clean", "renamed", "both sides kept"],
)
def test_a_merge_that_adds_nothing_is_left_out(repo, theirs, resolved):
    merged = merge(repo, OURS, theirs, resolved)
    assert merged not in by_id(gitvec.scan(repo))
    assert len(gitvec.scan(repo, max_count=2)) == 2


def test_a_git_that_was_interrupted_is_not_started_again(repo, monkeypatch):
    merged, started = merge(repo, OURS, THEIRS, {}), []

    def interrupted(*_, **__):
        program = "from signal import *; signal(SIGINT, SIG_DFL); raise_signal(SIGINT)"
        started.append(subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        return started[-1]

    with open_repository(repo) as repository, pytest.raises(KeyboardInterrupt):
        monkeypatch.setattr("gitvec.git.process.Git.start", interrupted)
        with_own_changes(repository.store, [merged] * 32, (), cores=2)
    assert len(started) <= 2


def test_any_number_of_cores_finds_the_same_merges(repo, monkeypatch):
    monkeypatch.setattr("gitvec.git.merges._FEWEST_FOR_A_CORE", 1)
    changing = set()
    repo.commit({"Store.java": steps()})
    for number in range(7):
        repo.git("checkout", "-q", "-B", "side")
        repo.commit({f"Side{number}.java": java("side();")})
        repo.git("checkout", "-q", "main")
        repo.git("merge", "-q", "--no-ff", "--no-commit", "side")
        merged = repo.commit({"Store.java": steps(s1=f"own({number});")} if number % 3 else {}, "Merge")
        changing.update([merged] if number % 3 else ())
    for jobs in (1, 2, 5):
        with select_commits(repo, CommitQuery(), cache=False, jobs=jobs) as (_, selection):
            assert (selection.merges, len(selection.ids)) == (changing, 12)


@pytest.mark.parametrize("own", ["check(index);", ""], ids=["replaced", "removed"])
def test_a_merge_scores_as_a_commit_with_only_its_own_change(repo, own):
    both = {"s1": "ours();", "s20": "theirs();"}
    merged = merge(repo, OURS, THEIRS, {"Café.java": steps(**both, s7=own)})
    repo.commit({"Café.java": steps(**both)})
    plain = repo.commit({"Café.java": steps(**both, s7=own)})
    for source in (repo, repo.clone("blobless", "--filter=blob:none", "--bare")):
        records = by_id(gitvec.scan(source, cache=False))
        assert (records[merged].code_score, places(records[merged])) == (records[plain].code_score, {("Café.java", 10)})
    assert merged not in by_id(gitvec.scan(repo, paths=["Old.java"]))
    assert merged in by_id(gitvec.scan(repo, paths=["Café.java"]))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits git's memory")
def test_a_merge_that_would_exhaust_memory_is_compared_with_its_first_parent(repo, monkeypatch):
    monkeypatch.setattr("gitvec.runtime.limits.MERGE_MEMORY", 2**26)
    ours, theirs, resolved = ({"words.csv": "".join(f"{mark}{row}\n" for row in range(9000))} for mark in "abc")
    merged = merge(repo, OURS | ours, THEIRS | theirs, resolved)
    with open_repository(repo) as repository:
        changes = own_changes(repository.store, [merged], ())[merged]
    assert {change.file.path: change.undo for change in changes} == {"Café.java": (), "words.csv": ()}
    assert by_id(gitvec.scan(repo))[merged].code_score is not None


def test_a_conflict_resolved_with_a_new_line(repo):
    merged = merge(repo, OURS, {"Café.java": steps(s1="theirs();")}, {"Café.java": steps(s1="neither();")})
    (record,) = gitvec.scan(repo, max_count=1)
    assert (record.commit, places(record)) == (merged, {("Café.java", 4)})


@pytest.mark.parametrize("resolved", [{"New.java": java("hidden();", "New")}, {"Old.java": None}])
def test_a_file_that_only_the_merge_adds_or_deletes(repo, resolved):
    merged = merge(repo, OURS, THEIRS, resolved)
    assert {path for path, _ in places(by_id(gitvec.scan(repo))[merged])} == set(resolved)


def test_a_named_merge_is_compared_with_its_first_parent_whatever_the_cache_holds(repo):
    merged = merge(repo, OURS, THEIRS, {"New.java": java("hidden();", "New")})
    own = by_id(gitvec.scan(repo))[merged]
    (named,) = gitvec.scan(repo, commits=[merged])
    assert named == gitvec.scan(repo, commits=[merged], cache=False)[0] != own
    assert by_id(gitvec.scan(repo, "main", commits=[merged]))[merged].code_score == named.code_score


def test_a_merge_from_a_range_can_be_selected_again_for_its_own_changes(repo):
    merged = merge(repo, OURS, THEIRS, {"New.java": java("hidden();", "New")})
    with select_commits(repo, CommitQuery(commits=[merged, "side"], from_range=True), cache=False) as (_, selection):
        assert (len(selection.commits), selection.merges) == (2, {merged})


@pytest.mark.parametrize(
    ("revisions", "named", "files"), [("main", None, 1), ("main", "side", 1), ("main", "main", 2), ("main^!", None, 2)]
)
def test_the_judge_and_the_page_read_a_merge_as_the_scan_did(repo, tmp_path, revisions, named, files):
    merged = merge(repo, OURS, THEIRS, {"New.java": java("hidden();", "New")})
    record = by_id(gitvec.scan(repo, revisions, commits=named and [named]))[merged]
    (request,) = gitvec.judge_requests(repo, [record])
    assert (record.own_changes, "hidden" in request.text, "theirs" in request.text) == (files == 1, True, files == 2)
    (tmp_path / "named").write_text(repo.git("rev-parse", named or "main"))
    options = ["--commits", tmp_path / "named"] if named else []
    page = run("scan", repo, revisions, *options, "--format", "html").stdout
    data, _ = json.JSONDecoder().raw_decode(page, page.index('{"title"'))
    assert len(data["diffs"][merged]["files"]) == files


def test_a_merge_that_cannot_be_read_is_reported(repo):
    merged = merge(repo, OURS, THEIRS, {})
    lost = repo.git("rev-parse", "HEAD:Café.java")
    (repo.path / ".git" / "objects" / lost[:2] / lost[2:]).unlink()
    assert by_id(gitvec.scan(repo))[merged].skipped == Reason.MISSING
