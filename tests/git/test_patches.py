import subprocess

import pytest
from histories import FIXTURES, by_id, java

import gitvec
from gitvec import GitvecError, Reason

STEPS = "\n        ".join(f"step({number});" for number in range(30))


@pytest.fixture
def series(repo):
    repo.commit({"src/Café.java": java(STEPS)})
    first = repo.commit({"src/Café.java": java(STEPS.replace("step(9)", "check(9)"))}, "Check the café\n\nIt failed.")
    second = repo.commit({"src/Café.java": java(STEPS.replace("step(9)", "check(10)")), "New.py": "a = b(1)\n"})
    return first, second


@pytest.mark.parametrize("command", [("format-patch", "--stdout", "-2"), ("log", "-p", "-2")])
def test_with_the_repository_a_patch_scores_as_its_commits(repo, series, command):
    assert gitvec.scan(repo, patch=repo.git(*command, text=False)) == gitvec.scan(repo, commits=series)


def test_a_series_applies_to_a_repository_that_lacks_it(repo, series):
    patch, expected = repo.git("format-patch", "--stdout", "-2", text=False), gitvec.scan(repo, commits=series)
    repo.git("reset", "-q", "--hard", "HEAD~2")
    assert gitvec.scan(repo.clone("older"), patch=patch) == expected


def test_plain_diff_of_two_folders(repo, tmp_path):
    for folder, text in (("old", java(STEPS)), ("new", java(STEPS.replace("step(9)", "check(9)")))):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "A.java").write_text(text)
        commit = repo.commit({"A.java": text})
    patch = subprocess.run(["diff", "-ru", "old", "new"], cwd=tmp_path, capture_output=True).stdout
    (record,) = gitvec.scan(repo, patch=patch.replace(b"\n", b"\r\n"))
    assert record.code_score == by_id(gitvec.scan(repo))[commit].code_score


@pytest.mark.parametrize("sample", sorted(FIXTURES.glob("sample.*")), ids=lambda path: path.suffix)
def test_hunks_alone_find_the_line(repo, sample):
    text = sample.read_text()
    repo.commit({sample.name: text})
    repo.commit({sample.name: text.replace('"key"', 'clean("key")')})
    (record,) = gitvec.scan(patch=repo.git("diff", "-U2", "HEAD^", text=False))
    assert {item.start_line for item in record.evidence} == {text[: text.index('"key"')].count("\n") + 1}


def test_a_hunk_inside_a_comment_is_no_code_change(repo):
    comment = "/**\n" + "".join(f" * Line {number}.\n" for number in range(20)) + " */\n"
    repo.commit({"A.java": comment + java("")})
    repo.commit({"A.java": comment.replace("Line 9", "Row nine") + java("")})
    assert gitvec.scan(patch=repo.git("show", text=False))[0].skipped == Reason.NO_CODE_CHANGE


@pytest.mark.parametrize(
    ("path", "context", "old", "new"),
    [
        ("a.php", 'preg_match("/a.*/", $b);', "echo $a;", "echo h($a);"),
        ("a.js", 's.replace(/\\s*/, "");', "f(a);", "f(h(a));"),
        ("a.c", "* out = 0;", "f(a);", "f(h(a));"),
        ("a.php", "<p>", '<a href="http://x">', '<a href="http://x" rel="noopener">'),
    ],
)
def test_code_in_a_hunk_is_not_taken_for_a_comment(path, context, old, new):
    patch = f"--- {path}\n+++ {path}.new\n@@ -7,3 +7,3 @@\n {context}\n-{old}\n+{new}\n {context}\n"
    assert gitvec.scan(patch=patch.encode())[0].evidence[0].start_line == 8


@pytest.mark.parametrize(
    "command",
    [
        ("format-patch", "--stdout", "--zero-commit"),
        ("log", "-p", "--stat", "--abbrev-commit", "--date=iso"),
        ("log", "-p", "--oneline"),
        ("log", "-p", "--format=raw"),
    ],
)
def test_other_ways_to_export_commits(repo, series, command):
    records = gitvec.scan(patch=repo.git(*command, "-2", text=False))
    assert {record.subject for record in records} == {"Change", "Check the café"}
    assert len({record.commit for record in records}) == 2


def test_a_file_that_the_patch_only_names_is_reported():
    (record,) = gitvec.scan(patch=b"Only in new: B.java\n--- old/a.txt\n+++ new/a.txt\n@@ -1 +1 @@\n-a\n+b\n")
    assert record.skipped == Reason.ABSENT


def test_renames_binaries_and_other_languages(repo):
    repo.commit({"A.java": java(STEPS)})
    moved = repo.commit({"A.java": None, "B.java": java(STEPS)})
    binary, other = repo.commit({"C.java": b"\0"}), repo.commit({"a.lua": "a = 1\n"})
    records = by_id(gitvec.scan(patch=repo.git("format-patch", "--stdout", "-3", text=False)))
    reasons = [records[commit].skipped for commit in (moved, binary, other)]
    assert reasons == [Reason.NO_CODE_CHANGE, Reason.BINARY, Reason.UNSUPPORTED]


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        (b"", "no unified diff"),
        (b"diff --cc a.c\n--- a/a.c\n+++ b/a.c\n@@@ -1 -1 +1 @@@\n++int a;\n", "combined diff"),
        (b"Dear all,\n", "no unified diff"),
        (b"--- a\n+++ b\n@@ -1,5 +1,5 @@\n-a\n", "damaged"),
    ],
)
def test_what_is_no_patch_is_refused(patch, message):
    with pytest.raises(GitvecError, match=message):
        gitvec.scan(patch=patch)
