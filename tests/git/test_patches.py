import bz2
import gzip
import lzma
import re
import subprocess
from email.message import EmailMessage
from functools import partial

import pytest
from histories import FIXTURES, by_id, java

import gitvec
from gitvec import GitvecError, Reason
from gitvec.git.patch import read_patch
from gitvec.runtime import limits

STEPS = "\n        ".join(f"step({number});" for number in range(30))

# A patch has no history, so of the default model's scores only that of the code can be the commit's.
scan_code = partial(gitvec.scan, code_only=True)
# The default model reads the path too, to which a diff of two folders adds a folder.
scan_contexts = partial(gitvec.scan, model="patch2vec")


@pytest.fixture
def series(repo):
    repo.commit({"src/Café.java": java(STEPS)})
    first = repo.commit({"src/Café.java": java(STEPS.replace("step(9)", "check(9)"))}, "Check the café\n\nIt failed.")
    second = repo.commit({"src/Café.java": java(STEPS.replace("step(9)", "check(10)")), "New.py": "a = b(1)\n"})
    return first, second


@pytest.mark.parametrize("command", [("format-patch", "--stdout", "-2"), ("log", "-p", "-2")])
def test_with_the_repository_a_patch_scores_as_its_commits(repo, series, command):
    assert scan_code(repo, patch=repo.git(*command, text=False)) == scan_code(repo, commits=series)


def test_a_series_applies_to_a_repository_that_lacks_it(repo, series):
    patch, expected = repo.git("format-patch", "--stdout", "-2", text=False), scan_code(repo, commits=series)
    repo.git("reset", "-q", "--hard", "HEAD~2")
    assert scan_code(repo.clone("older"), patch=patch) == expected


def test_plain_diff_of_two_folders(repo, tmp_path):
    for folder, text in (("old", java(STEPS)), ("new", java(STEPS.replace("step(9)", "check(9)")))):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "A.java").write_text(text)
        commit = repo.commit({"A.java": text})
    patch = subprocess.run(["diff", "-ru", "old", "new"], cwd=tmp_path, capture_output=True).stdout
    (record,) = scan_contexts(repo, patch=patch.replace(b"\n", b"\r\n"))
    assert record.code_score == by_id(scan_contexts(repo))[commit].code_score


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
    assert reasons == [Reason.NO_CODE_CHANGE, Reason.BINARY, None]


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        (b"", "no unified diff"),
        (b"diff --cc a.c\n--- a/a.c\n+++ b/a.c\n@@@ -1 -1 +1 @@@\n++int a;\n", "combined diff"),
        (b"Dear all,\n", "no unified diff"),
        (b"--- a\n+++ b\n@@ -1,5 +1,5 @@\n-a\n", "damaged"),
        (b"--- a\n+++ b\n", "damaged"),
        (b"@@ -1 +1 @@\n-a\n+b\n", "names no file"),
        (gzip.compress(b"--- a")[:-6], "cannot be decompressed"),
        (b"PK\3\4", "is an archive"),
    ],
)
def test_what_is_no_patch_is_refused(patch, message):
    with pytest.raises(GitvecError, match=message):
        gitvec.scan(patch=patch)


OLD, NEW = b"int a = 1;\n\tcopy(a);\n\n", b"int a = 1;\n\tcheck(a);\n\tcopy(a);\n\n"
HUNK = "@@ -5,3 +5,4 @@ take\n int a = 1;\n+\tcheck(a);\n \tcopy(a);\n \n"
PLAIN = f"--- a/a.c\n+++ b/a.c\n{HUNK}"
GIT = f"diff --git a/a.c b/a.c\nindex 1234567..89abcde 100644\n{PLAIN}"
OTHER = GIT.replace("a.c", "b.c")
ENVELOPE = "From mboxrd@z Thu Jan  1 00:00:00 1970\n"


def read(patch):
    return read_patch(patch if isinstance(patch, bytes) else patch.encode(), "patch", None, bool)


def outline(patch):
    return [(commit.subject, [file.path for file in commit.files]) for commit in read(patch)]


def mail(subject, body, *attachments, **encoding):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", subject
    message.set_content(body, **encoding)
    for attachment in attachments:
        message.add_attachment(attachment, maintype="application", subtype="octet-stream")
    return message.as_string()


@pytest.mark.parametrize(
    "patch",
    [
        *(module.compress(GIT.encode()) for module in (gzip, bz2, lzma)),
        GIT.replace("\n", "\r\n").encode("utf-16"),
        re.sub(r"(?m)^(.+)$", "\x1b[1m\\1\x1b[m", GIT),
        re.sub(r"(?m)^", "    ", GIT),
        GIT.replace("\n \n", "\n\n").replace("\n \t", "\n\t"),
        GIT.replace("-5,3 +5,4", "-5,4 +5,5") + "-- \n2.39.5\n",
        GIT.replace("a/a.c b/a.c", "a/sub/a.c b/sub/a.c"),
        GIT.replace("100644\n", "100644\n\n"),
        f"Index: a.c\n{'=' * 67}\n--- a.c.orig  2020-01-01 10:00:00\n+++ a.c\t(working copy)\n{HUNK}",
        f"+++ b/a.c\n{HUNK}",
        "*** a.c\n--- a.c\n*************** take\n*** 5,7 ****\n--- 5,8 ----\n"
        "  int a = 1;\n+ \tcheck(a);\n  \tcopy(a);\n\n",
        *(mail("[PATCH] Fix", f"---\n{GIT}", cte=encoding) for encoding in ("base64", "quoted-printable")),
        mail("Fix", GIT.replace("\n ", "\n  ").replace("\n  \n", "\n\n"), params={"format": "flowed"}),
        mail("Fix", "See the attachment.", gzip.compress(GIT.encode())),
    ],
    ids=lambda _: "",
)
def test_every_form_of_a_diff_gives_the_same_change(patch):
    ((change,),) = (commit.files for commit in read(patch))
    assert (change.path, change.before, change.after, change.fragment) == ("a.c", OLD, NEW, (4, 4, "take"))


@pytest.mark.parametrize("style", ["-c", "-C0", "-U0", "--normal"])
def test_other_styles_of_diff_apply_to_the_repository(repo, tmp_path, style):
    old = java(STEPS)
    new = old.replace("step(3);", "check(3);").replace("        step(14);\n", "").replace("(25);", "(25);\nlog();")
    repo.commit({"A.java": old})
    for folder, text in (("old", old), ("new", new)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "A.java").write_text(text)
    patch = subprocess.run(["diff", "-r", style, "old", "new"], cwd=tmp_path, capture_output=True).stdout
    (record,) = scan_contexts(repo, patch=patch)
    assert record.code_score == scan_contexts(repo, commits=[repo.commit({"A.java": new})])[0].code_score


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (
            "Description: Fix it\n It ran\n .\n over.\nBug: CVE-1\nForwarded: no\n",
            "Fix it\n\nIt ran\n\nover.\n\nBug: CVE-1",
        ),
        ("Author: A\nSubject: [PATCH v2 1/3] Fix\n it\n\nIt ran over.\n---\n a.c | 1 +\n", "Fix it\n\nIt ran over."),
        ("Upstream-Status: Backport\n\nFix it\n", "Fix it\n\nUpstream-Status: Backport"),
        ("# HG changeset patch\n# User A\n# Date 0 -3600\n# Node ID 0123456789ab\nFix it\n\n", "Fix it"),
        ("Subject: =?utf-8?q?Fix_caf=C3=A9?=\n\n", "Fix café"),
        (f"CVE: CVE-1\n\nFrom {'a' * 40} Mon Sep 17 00:00:00 2001\nFrom: A\nSubject: Fix\n\n", "Fix\n\nCVE: CVE-1"),
        ("From: A\nSubject: Fix\n\ncommit abcdef12\nAuthor: B\n\n    Upstream\n\n", "Upstream\n\nFix"),
    ],
)
def test_the_header_is_the_message(header, message):
    assert [commit.message for commit in read(header + PLAIN)] == [message]


@pytest.mark.parametrize(
    "patch",
    [
        ENVELOPE.join(
            ["", mail("[PATCH 0/2] Cover", "Hello"), mail("One", GIT), mail("Re: One", "> +a"), mail("Two", OTHER)]
        ),
        mail("One", GIT, cte="base64") + mail("Two", OTHER, cte="base64"),
        mail("Both", "Hello", f"Subject: One\n\n{GIT}".encode(), f"Subject: Two\n\n{OTHER}".encode()),
        f"From: A\nSubject: One\n\n{GIT}-- \n2.39.5\n\nFrom: A\nSubject: Two\n\n{OTHER}",
        f"Description: One\n{GIT}Description: Two\n{OTHER}",
        f"One\n\n{GIT}\nTwo\n\n{OTHER}",
        f"1234567 (HEAD -> main) One\n a.c | 1 +\n\n{GIT}2345678 Merge\n3456789 Two\n{OTHER}",
        f"# HG changeset patch\nOne\n\n{GIT}# HG changeset patch\nTwo\n\n{OTHER}",
    ],
    ids=lambda _: "",
)
def test_two_commits_never_become_one(patch):
    assert outline(patch) == [("One", ["a.c"]), ("Two", ["b.c"])]


def test_what_belongs_to_one_commit():
    assert outline(PLAIN + OTHER) == [("", ["a.c", "b.c"])]
    assert outline(GIT + GIT) == [("", ["a.c"])] * 2
    assert outline(mail("One", f"{GIT}\nAnd also:\n{OTHER}")) == [("One", ["a.c", "b.c"])]
    assert outline(ENVELOPE + mail("One", f"Unlike\n{PLAIN}---\n b.c | 1 +\n\n{OTHER}")) == [("One", ["b.c"])]


def test_a_line_added_past_the_stated_count_is_read():
    assert read(GIT + "+\tfree(a);\n")[0].files[0].after == NEW + b"\tfree(a);\n"


def test_the_size_limit_holds_after_decompression(monkeypatch):
    monkeypatch.setattr(limits, "PATCH_BYTES", 2**20)
    with pytest.raises(GitvecError, match="larger than 1 MB"):
        read(gzip.compress(b" " * 2**21))


@pytest.mark.parametrize("ending", [b"  \n", b"\t\r\n", b"\r\r\n"])
def test_a_signature_with_trailing_space_is_no_removed_line(ending):
    patch = b"--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-old();\n+new();\n-- " + ending + b"2.39.2\n\n"
    (commit,) = read_patch(patch, "fix.patch", None, bool)
    assert [(file.before, file.after) for file in commit.files] == [(b"old();\n", b"new();\n")]
