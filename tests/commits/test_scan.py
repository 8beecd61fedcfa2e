import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from histories import by_id, java, run_json

import gitvec
from gitvec import GitvecError, Reason
from gitvec.commits.scores import assessing, cache

GUARD = 'if (index < 0 || name.contains("..")) throw new SecurityException("invalid path");'


@pytest.fixture
def history(repo):
    changes = [{f"F{number % 3}.java": java(f"call{number}(index, {number});")} for number in range(40)]
    return repo.import_history((f"Step {number}", files) for number, files in enumerate(changes))


def cache_file():
    return next(Path(os.environ["XDG_CACHE_HOME"]).rglob("*.sqlite"))


def test_results_do_not_depend_on_jobs_order_or_process(repo, history):
    expected = gitvec.scan(repo, jobs=1, cache=False)
    assert gitvec.scan(repo, jobs=3, cache=False) == expected
    scores = {record.commit: record.score for record in expected}
    assert {record.commit: record.score for record in gitvec.scan(repo, commits=history[::3], cache=False)} == {
        commit: scores[commit] for commit in history[::3]
    }
    for seed in ("1", "2"):
        records = run_json("scan", repo, "--no-cache", env=os.environ | {"PYTHONHASHSEED": seed})
        assert {record["commit"]: record["score"] for record in records} == scores
    first, second = (gitvec.embed_commits(repo, jobs=jobs, cache=False) for jobs in (1, 2))
    assert first.vectors.shape == (40, 192) and np.array_equal(first.vectors, second.vectors)


def test_the_shipped_model_puts_a_guard_above_routine_changes(repo):
    repo.commit({"Store.java": java("open(name);")})
    fix = repo.commit({"Store.java": java(f"{GUARD} open(name);")})
    repo.commit({"Store.java": java(f'{GUARD} open(name); log.debug("opened");')})
    repo.commit({"View.java": java("button.setColor(theme.background());", "View")})
    docs = repo.commit({"README.md": "Fix CVE-2020-1"})
    records = gitvec.scan(repo)
    assert (records[0].commit, records[-1].commit, records[-1].score) == (fix, docs, None)
    assert (records[0].evidence[0].function, records[0].evidence[0].start_line) == ("read", 3)


def test_evidence_is_in_tests_only_when_nothing_else_changed(repo):
    both = repo.commit({"Store.java": java("open(name);"), "test/StoreTest.java": java(GUARD)})
    alone = repo.commit({"test/StoreTest.java": java("draw();")})
    records = by_id(gitvec.scan(repo))
    assert [{item.test for item in records[commit].evidence} for commit in (both, alone)] == [{False}, {True}]


def test_only_score_sees_the_message(repo):
    base = repo.commit({"Store.java": java("")})
    commits = []
    for message in ("Tidy", "Update the layout of the docs page", "Fix XSS vulnerability CVE-2020-1234"):
        repo.git("checkout", "-q", "--detach", base)
        commits.append(repo.commit({"Store.java": java(f"{GUARD} // {message}")}, message))
    bland, misleading, loud = (by_id(gitvec.scan(repo, commits=commits))[commit] for commit in commits)
    assert bland.code_score == misleading.code_score == loud.code_score
    assert loud.score > bland.score >= misleading.score >= bland.code_score / 2 - 1e-6
    assert {record.score for record in gitvec.scan(repo, commits=commits, code_only=True)} == {bland.code_score}


@pytest.fixture
def backported(repo):
    """A fix on main, released in v2.0, and its backport, released in v1.1."""
    base = repo.commit({"Store.java": java("open(name);")})
    repo.git("tag", "v1.0")
    repo.commit({"View.java": java("draw(index);", "View")})
    fix = repo.commit({"Store.java": java(f"{GUARD} open(name);")})
    for tag in ("v2.0", "v10.0"):
        repo.commit({"NEWS": tag})
        repo.git("tag", "-a", "-m", tag, tag)
    unreleased = repo.commit({"View.java": java("paint(index, 2);", "View")})
    repo.git("checkout", "-q", "-b", "old", base)
    backport = repo.commit({"Store.java": java(f"{GUARD} open(name);")})
    repo.git("tag", "v1.1")
    return fix, backport, unreleased


def test_backports_and_first_tags(repo, backported):
    records = by_id(gitvec.scan(repo, "--all"))
    assert [records[commit].first_tag for commit in backported] == ["v2.0", "v2.0", None]
    assert [{record.commit, record.backport_of} for record in records.values() if record.backport_of] == [
        set(backported[:2])
    ]
    assert by_id(gitvec.scan(repo, "v1.0..main"))[backported[0]].first_tag == "v2.0"


def test_like_ranks_by_similarity(repo, backported):
    records = gitvec.scan(repo, "main", like=backported[1])
    assert (records[0].commit, records[0].similarity) == (backported[0], pytest.approx(1, abs=1e-5))
    with pytest.raises(GitvecError, match="has no vector"):
        gitvec.scan(repo, like="v2.0")


def osv(name, commit, **extra):
    span = {"type": "GIT", "repo": "https://example.org/a/b", "events": [{"introduced": "0"}, {"fixed": commit}]}
    return json.dumps({"id": name, "affected": [{"ranges": [span]}], **extra})


def test_advisories_as_file_folder_or_zip(repo, backported, tmp_path):
    (folder := tmp_path / "osv").mkdir()
    (folder / "a.json").write_text(osv("OSV-1", backported[0]))
    (folder / "b.json").write_text(osv("OSV-2", backported[2], withdrawn="2024-01-01T00:00:00Z"))
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(folder / "a.json", "a.json")
    for source in (folder / "a.json", folder, tmp_path / "all.zip"):
        records = by_id(gitvec.scan(repo, "--all", advisories=source))
        assert [records[commit].advisories for commit in backported] == [("OSV-1",), ("OSV-1",), ()]
    (folder / "c.json").write_text("{")
    with pytest.raises(GitvecError, match=r"c\.json is not a valid OSV record"):
        gitvec.scan(repo, advisories=folder)


def test_an_advisory_that_names_a_merge_marks_the_merged_commits(repo, backported, tmp_path):
    repo.git("checkout", "-q", "-b", "release", "v1.0")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "old")
    (tmp_path / "a.json").write_text(osv("OSV-1", repo.git("rev-parse", "HEAD")))
    assert [record.advisories for record in gitvec.scan(repo, "v1.0..", advisories=tmp_path / "a.json")] == [("OSV-1",)]


def test_a_second_scan_pays_only_for_new_commits(repo, history):
    gitvec.scan(repo, "main~5")
    totals = []
    again = gitvec.scan(repo, progress=lambda _, total: totals.append(total))
    assert set(totals) == {5}
    assert again == gitvec.scan(repo, cache=False)


def test_the_cache_survives_damage_and_other_runs(repo, history):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: run_json("scan", repo), range(3))
    assert others == [first, first]
    expected = gitvec.scan(repo)
    cache_file().write_bytes(b"not a database" * 100)
    assert gitvec.scan(repo) == gitvec.scan(repo) == expected
    assert cache_file().read_bytes().startswith(b"SQLite")


def test_the_cache_stays_bounded(repo, history, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 24_000)
    monkeypatch.setattr(cache, "_WRITE_BATCH", 1)
    gitvec.scan(repo)
    assert cache_file().stat().st_size <= 32_768


def test_a_crash_costs_one_commit(repo, history, monkeypatch):
    real = assessing.commit_hunks

    def read(commit, reader):
        return os._exit(1) if commit.id == history[7] and commit.files else real(commit, reader)

    monkeypatch.setattr(assessing, "commit_hunks", read)
    skipped = [(record.subject, record.skipped) for record in gitvec.scan(repo) if record.skipped]
    assert skipped == [("Step 7", Reason.CRASH)]
    monkeypatch.setattr(assessing, "commit_hunks", real)
    assert not any(record.skipped for record in gitvec.scan(repo))


def test_explain_shows_the_diff_and_agrees_with_scan(repo):
    repo.commit({"Store.java": java("open(name);")})
    fix = repo.commit({"Store.java": java(f"{GUARD}\n        open(name);")})
    explanation = gitvec.explain(repo, "HEAD")
    assert explanation.record == by_id(gitvec.scan(repo))[fix]
    (line,) = [line for line in explanation.lines if line.side != "unchanged"]
    assert (line.side, line.new_line, line.text.strip()) == ("added", 3, GUARD)
    assert line.contribution > 0 == sum(abs(other.contribution) for other in explanation.lines if other is not line)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_list_gives_what_each_scan_gives_alone(repo, tmp_path, jobs):
    sources = []
    for number in range(5):
        repo.commit({"A.java": java(f"use({number});")})
        sources.append(repo.clone(f"copy{number}").path)
    *scans, failed = gitvec.scan_many([*sources, tmp_path / "absent"], jobs=jobs, cache=False)
    assert [scanned.records for scanned in scans] == [gitvec.scan(source, cache=False) for source in sources]
    assert "does not exist" in failed.error
