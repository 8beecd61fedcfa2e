"""Scans with a model that reads hunks, and what the history adds to them."""

import json
from dataclasses import replace

import pytest
from histories import by_id, java, run_json

import gitvec
from gitvec import Reason
from gitvec.commits.records import announced_commits
from gitvec.commits.scores import circumstances


def change(repo, name, message="Change", **files):
    return repo.commit({f"{name}.java": java(f"{name}({name}1, {name}2, {name}3);", name), **files}, message)


def merged(repo, names, message):
    repo.git("checkout", "-q", "-B", "side")
    ids = [change(repo, name) for name in names]
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-commit", "side")
    repo.commit_index(message)
    return ids


def test_a_record_is_the_same_for_any_selection_and_from_the_cache(repo, hunk_model):
    change(repo, "First")
    (fix,) = merged(repo, ["Fix"], "Merge the overflow branch")
    repo.git("tag", "v1.0")
    change(repo, "Last")
    expected = by_id(gitvec.scan(repo, model=hunk_model, cache=False))[fix]
    for selection in ({}, {}, {"revisions": "main~2..main"}, {"commits": [fix]}, {"revisions": "--all"}):
        assert by_id(gitvec.scan(repo, model=hunk_model, **selection))[fix] == expected
    assert gitvec.explain(repo, fix, model=hunk_model).record == replace(expected, first_tag=None)


def test_explaining_reads_the_history_again_only_when_it_must(repo, hunk_model, monkeypatch):
    def commit_in(year):
        return repo.commit({f"Year{year}.java": java(f"check({year});")}, date=f"{year}-01-01T12:00:00Z")

    old, middle = commit_in(2010), commit_in(2015)
    (new,) = merged(repo, ["Fix"], "Merge the overflow branch")
    reads, read = [], circumstances.read_timeline
    monkeypatch.setattr(circumstances, "read_timeline", lambda *given: reads.append(1) or read(*given))

    def is_read_for(commit):
        expected = gitvec.explain(repo, commit, model=hunk_model, cache=False)
        reads.clear()
        assert gitvec.explain(repo, commit, model=hunk_model) == expected
        return bool(reads)

    assert [*map(is_read_for, (middle, new, old, middle))] == [True, False, True, False]
    repo.git("tag", "v1.0")
    assert [*map(is_read_for, (new, new))] == [True, False]


def test_a_new_tag_changes_the_score_although_the_cache_is_warm(repo, hunk_model):
    change(repo, "Fix")
    (before,) = gitvec.scan(repo, model=hunk_model)
    repo.git("tag", "v1.0")
    (after,) = gitvec.scan(repo, model=hunk_model)
    assert after.score > before.score and after.code_score == before.code_score
    assert [after] == gitvec.scan(repo, model=hunk_model, cache=False)


def test_code_only_leaves_out_the_words_and_the_history(repo, hunk_model):
    fix = change(repo, "Fix", "Stop an overflow")
    repo.git("tag", "v1.0")
    (record,) = gitvec.scan(repo, model=hunk_model, code_only=True)
    (explanation,) = gitvec.explain_many(repo, [fix], model=hunk_model, code_only=True)
    assert record.score == record.code_score == explanation.record.score < gitvec.scan(repo, model=hunk_model)[0].score
    assert (record.announced, explanation.factors) == ("message", ())


@pytest.mark.parametrize("shipped", [True, False])
def test_where_a_fix_is_announced_and_which_are_silent(repo, hunk_model, tmp_path, shipped):
    model = "detector" if shipped else hunk_model
    expected = {
        change(repo, "Silent"): None,
        change(repo, "Told", "Tidy\n\nThis stops an injection."): "message",
        change(repo, "Logged", **{"CHANGELOG.md": "- Fix CVE-2020-1\n"}): "changelog",
        (advised := change(repo, "Advised", "Fix an overflow")): "advisory",
        **dict.fromkeys(merged(repo, ["One", "Two"], "Merge commit from fork"), "merge"),
        **dict.fromkeys(merged(repo, ["Plain"], "Merge a feature")),
    }
    link = {"type": "FIX", "url": f"https://github.com/owner/repo/commit/{advised}"}
    (tmp_path / "osv.json").write_text(json.dumps({"id": "OSV-1", "references": [link]}))
    records = gitvec.scan(repo, model=model, advisories=tmp_path / "osv.json")
    assert {record.commit: record.announced for record in records} == expected
    silent = run_json("scan", repo, "--silent", "--model", model)
    assert {record["commit"] for record in silent} == {commit for commit, place in expected.items() if not place}


def test_a_large_merge_announces_none_of_its_commits(repo, hunk_model):
    change(repo, "First")
    merged(repo, [f"C{number}" for number in range(21)], "Merge the security release")
    assert {record.announced for record in gitvec.scan(repo, model=hunk_model)} == {None}


def test_a_fix_that_its_backport_announces_is_not_silent():
    records = [gitvec.ScanRecord(name, 0.5, 0.5, "", None) for name in "abc"]
    records[1] = replace(records[1], backport_of="a", announced="message")
    assert announced_commits(records) == {"a", "b"}


def test_a_shallow_clone_and_a_patch_are_scored_from_the_same_code(repo, hunk_model):
    _, boundary, last = (change(repo, name) for name in ("First", "Second", "Third"))
    whole = by_id(gitvec.scan(repo, model=hunk_model, cache=False))
    shallow = by_id(gitvec.scan(repo.clone("shallow", "--depth=2"), model=hunk_model, cache=False))
    assert (shallow[boundary].skipped, shallow[last]) == (Reason.SHALLOW, whole[last])
    (patched,) = gitvec.scan(patch=repo.git("format-patch", "-1", "--stdout", text=False), model=hunk_model)
    assert (patched.code_score, patched.evidence) == (whole[last].code_score, whole[last].evidence)


@pytest.mark.parametrize("date", ["0 +0000", "999999999999 +0000", "1600000000 +9999", "never"])
def test_a_commit_with_a_broken_date_is_scored(repo, hunk_model, date):
    change(repo, "First")
    text = repo.git("cat-file", "commit", change(repo, "Second")).replace("1600007200 +0000", date)
    broken = repo.git("hash-object", "-w", "--literally", "-t", "commit", "--stdin", stdin=text.encode())
    repo.git("update-ref", "refs/heads/main", broken)
    repo.git("tag", "v1.0")
    whole = by_id(gitvec.scan(repo, model=hunk_model))[broken]
    assert whole.score and [whole] == gitvec.scan(repo, commits=[broken], model=hunk_model)


def test_any_number_of_workers_gives_the_same_records(repo, hunk_model):
    files = ({f"C{number % 7}.java": java(f"step{number}({number});")} for number in range(260))
    repo.import_history([("Fix an overflow" if number % 9 else "Tidy", one) for number, one in enumerate(files)])
    repo.git("tag", "v1.0", "main~100")
    alone, shared = (run_json("scan", repo, "--model", hunk_model, "--no-cache", "--jobs", jobs) for jobs in "13")
    assert alone == shared and len(alone) == 260
