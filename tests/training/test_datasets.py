import json
import shutil

import numpy as np
import pytest
from histories import FIXTURES, Repo, java, run, same_bag

import gitvec
from gitvec import GitvecError
from gitvec.training.datasets import build as building
from gitvec.training.datasets.labels import Label, read_labels


def test_negatives_come_from_the_same_project_and_year(build, tmp_path):
    repo = Repo(tmp_path / "owner" / "name")
    commits = {
        (year, number): repo.commit({"A.java": java(f"f{year}({number});")}, message, f"{year}-03-01T00:00:00+00:00")
        for year in (2019, 2020)
        for number, message in enumerate(["Fix it", "Add a thing", "Fix an XSS hole", "Tidy"])
    }
    repo.commit({"README": "text"}, date="2020-04-01T00:00:00+00:00")
    rows = [("https://github.com/Owner/Name.git", commits[2020, 0][:9])]
    for options, numbers in (({}, {1, 3}), ({"screen_negatives": False}, {1, 2, 3})):
        dataset = build(rows, "repo,commit", repos=tmp_path, negatives=5, **options)
        assert {row.id: row.label for row in dataset.rows()} == {commits[2020, 0]: "fix"} | {
            commits[2020, number]: "other" for number in numbers
        }
    assert build(rows, "repo,commit", repos=tmp_path).labels == {"fix": 1, "other": 1}


def test_backports_are_grouped_and_bad_rows_reported(build, tmp_path):
    rows = []
    for name in ("server70", "server80"):
        repo = Repo(tmp_path / "owner" / name)
        repo.commit({"A.java": java("open(path);"), name: "differs"})
        rows.append((f"owner/{name}", repo.commit({"A.java": java("check(path, 1); open(path);")}), "Fix"))
    rows += [("owner/server80", repo.commit({"A.java": java("draw();")}), "FIX")]
    rows += [("owner/server80", repo.commit({"README": "a"}), "fix"), ("owner/server80", "abcdef1", "fix")]
    dataset = build([*rows, ("=owner/absent", "abcdef2", "fix")], repos=tmp_path)
    assert (dataset.labels, dataset.projects) == ({"Fix": 3}, {"server": 3})
    groups = dict(zip((row.id for row in dataset.rows()), dataset.groups, strict=True))
    assert groups[rows[0][1]] == groups[rows[1][1]] != groups[rows[2][1]]
    report = (dataset.path / "skipped.csv").read_text()
    assert "abcdef1,unknown or ambiguous" in report and "'=owner/absent,abcdef2,no clone" in report
    assert "only non-code files" in report


def test_project_kb_and_osv_labels(tmp_path):
    (tmp_path / "kb.csv").write_text("CVE-1,https://github.com/a/b,abc1234,pos\n")
    assert read_labels(tmp_path / "kb.csv") == ([Label("https://github.com/a/b", "abc1234", "fix")], True)
    span = {"type": "GIT", "repo": "https://github.com/a/b", "events": [{"introduced": "0"}, {"fixed": "1" * 40}]}
    links = [{"type": "FIX", "url": f"https://github.com/a/b/{end}"} for end in ("commit/" + "2" * 40, "pull/7")]
    for name, commits in (("PYSEC-1", "12"), ("CVE-1", "2")):  # NVD's `fixed` may be a release
        (tmp_path / "osv.json").write_text(
            json.dumps({"id": name, "affected": [{"ranges": [span]}], "references": links})
        )
        assert [label.commit for label in read_labels(tmp_path / "osv.json")[0]] == [digit * 40 for digit in commits]


def test_bad_label_files_are_named(projects, build):
    repo, commit, _ = projects[1][0]
    for rows, header, message in [
        ([], "repo,commit", "no rows"),
        ([(repo, commit, "1"), (repo, "abc", "0")], "repo,commit,is_fix", "--label-column is_fix"),
        ([], "", "it is empty"),
        ([(repo, commit, "")], "repo,commit,label", "line 2: the label is empty"),
        ([(repo, commit, "a"), (repo, commit[:9], "b")], "repo,commit,label", "labelled both 'a' and 'b'"),
        ([("no/such", commit)], "repo,commit", "nothing to put in the data set.*no clone"),
    ]:
        with pytest.raises(GitvecError, match=message):
            build(rows, header)


def test_an_interrupted_build_resumes_to_the_same_data(projects, binary, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "SHARD_EXAMPLES", 64)
    arguments, seen = (binary.path.parent / "labels.csv", tmp_path / "set"), []

    def interrupt(done, _):
        if done > 300:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gitvec.dataset_commits(*arguments, repos=projects[0], progress=interrupt)
    with pytest.raises(GitvecError, match="unfinished"):
        gitvec.Dataset(tmp_path / "set")
    resumed = gitvec.dataset_commits(*arguments, repos=projects[0], jobs=1, progress=lambda done, _: seen.append(done))
    assert seen[0] > 128 and list(resumed.rows()) == list(binary.rows())
    assert all(same_bag(a.bag, b.bag) for a, b in zip(resumed.examples(), binary.examples(), strict=True))
    with pytest.raises(GitvecError, match="other input or settings"):
        gitvec.dataset_commits(*arguments, repos=projects[0], extraction=gitvec.Extraction(max_length=6))
    with pytest.raises(GitvecError, match="exists and is not a data set"):
        gitvec.dataset_commits(arguments[0], tmp_path, repos=projects[0])


def test_damaged_and_newer_data_sets_are_named(binary, tmp_path):
    copy = shutil.copytree(binary.path, tmp_path / "copy")
    (copy / "shard-00000" / "contexts.npy").write_bytes(b"")
    with pytest.raises(GitvecError, match="damaged"):
        next(gitvec.Dataset(copy).examples())
    manifest = copy / "dataset.json"
    manifest.write_text(manifest.read_text().replace('"format": 2', '"format": 3'))
    with pytest.raises(GitvecError, match="upgrade gitvec"):
        gitvec.Dataset(copy)


def test_methods_from_source_and_from_c2v_agree(tmp_path):
    with (tmp_path / "all.c2v").open("wb") as output:
        gitvec.write_contexts(FIXTURES, output, max_contexts=200)
    from_source = gitvec.dataset_methods([FIXTURES], tmp_path / "source")
    from_text = gitvec.dataset_methods([tmp_path / "all.c2v"], tmp_path / "text")
    assert len({row.language for row in from_source.rows()}) == 12
    assert {row.label for row in from_text.rows()} == {row.label for row in from_source.rows()} == {"read item"}
    paths = [
        np.sort(np.concatenate([e.bag.contexts[:, 2] for e in data.examples()])) for data in (from_source, from_text)
    ]
    assert np.array_equal(*paths)
    (tmp_path / "bad.c2v").write_text("name a,b\n")
    with pytest.raises(GitvecError, match="token,path,token"):
        gitvec.dataset_methods([tmp_path / "bad.c2v"], tmp_path / "bad")


def test_a_sample_keeps_alarming_messages_and_commits_whose_merge_hints_at_a_fix(repo, tmp_path):
    repo.commit({"a.py": "size = 1\n"}, "Draw the panel")
    alarming = repo.commit({"a.py": "size = 2\n"}, "Require the admin permission to read another user's password")
    repo.git("checkout", "-qb", "topic")
    merged = repo.commit({"a.py": "size = 3\n"}, "Draw the panel")
    repo.git("checkout", "-q", "-")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge the patch for XSS", "topic")
    rows = gitvec.dataset_messages([repo], tmp_path / "set", sample=1e-9, contexts=False).rows()
    assert {row.id: row.texts.get("merge") for row in rows} == {alarming: None, merged: "Merge the patch for XSS\n"}


def test_a_small_sample_from_the_command_line_keeps_only_the_likely_fixes(tmp_path):
    alarming = ["Reject forged requests", "Escape the title", "Stop a heap overflow in the parser"]
    ordinary = ["Rename a variable", "Refactor the build", "Tidy the examples", "Bump the version"]
    commits = [(message, {f"C{n}.java": java(f"step{n}();", f"C{n}")}) for n, message in enumerate(ordinary + alarming)]
    Repo(tmp_path / "owner" / "a").import_history(commits)
    options = ["--sample", "0.0001", "--repos", tmp_path, "--no-contexts", "-o", tmp_path / "messages"]
    assert run("dataset", "messages", "owner/a", *options).returncode == 0
    messages = gitvec.Dataset(tmp_path / "messages")
    assert not messages.has_contexts and {row.message for row in messages.rows()} == {*alarming}
