import json
import zipfile

import pytest
import yaml
from histories import run

from gitvec import GitvecError
from gitvec.advisories import files
from gitvec.advisories.osv import read_fixes

A, B, C = ("a" * 40, "b" * 40, "c" * 40)
KERNEL = "https://git.kernel.org/pub/scm/linux/kernel/git"


def record(name, fixed=(), introduced="0", links=(), kind="FIX", **extra):
    events = [{"introduced": introduced}, *({"fixed": commit} for commit in fixed)]
    return {
        "id": name,
        "affected": [{"ranges": [{"type": "GIT", "repo": "https://host/r", "events": events}]}],
        "references": [{"type": kind, "url": url} for url in links],
        **extra,
    }


@pytest.fixture
def fixes(tmp_path):
    def read(*records):
        (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
        return read_fixes(tmp_path / "a.jsonl")

    return read


@pytest.mark.parametrize(
    ("url", "repo"),
    [
        (f"https://github.com/o/r/commit/{A}#diff-1", "https://github.com/o/r"),
        (f"https://github.com/o/r/pull/7/commits/{A.upper()}", "https://github.com/o/r"),
        (f"https://gitlab.com/o/s/r/-/commit/{A}.patch", "https://gitlab.com/o/s/r"),
        (f"https://go.googlesource.com/net/+/{A}%5E%21/", "https://go.googlesource.com/net"),
        (f"https://host/r.git/commit/?id={A}", "https://host/r.git"),
        (f"https://host/r.git/commit/src/a.c?h=stable&id={A}", "https://host/r.git"),
        (f"https://host/r.git/patch/?id={A}", "https://host/r.git"),
        (f"https://host/?p=r.git;a=commitdiff;h={A};hp={B}", "https://host/r.git"),
        (f"https://host/git/gitweb.cgi?a=commit%3Bh={A}%3Bp=r.git", "https://host/git/r.git"),
        (f"https://host/r.git?a=commit&h={A}", "https://host/r.git"),
        (f"https://host/r.git/commitdiff/{A}", "https://host/r.git"),
        (f"https://git.kernel.org/stable/c/{A}", f"{KERNEL}/stable/linux.git"),
        (f"https://git.kernel.org/linus/{A}", f"{KERNEL}/torvalds/linux.git"),
        (f"https://github.com/o/r/blob/{A}/a.c", None),
        (f"https://host/?p=r.git;a=blob;h={A}", None),
        (f"https://host/r.git/tree/a.c?id={A}", None),
        ("https://host/show_bug.cgi?id=1234567", None),
    ],
)
def test_links(fixes, url, repo):
    assert [(fix.repo, fix.commit) for fix in fixes(record("X-1", links=[url]))] == ([(repo, A)] if repo else [])


@pytest.mark.parametrize("name", ["GHSA-aaaa-bbbb-cccc", "GO-2099-1", "PYSEC-2099-1"])
def test_a_commit_under_web_is_a_fix_unless_it_introduced_the_flaw(fixes, name):
    links = [f"https://host/r/commit/{A}", f"https://host/r/commit/{B[:12]}", "https://host/r/issues/1234567"]
    assert [fix.commit for fix in fixes(record(name, introduced=B, links=links, kind="WEB"))] == [A]


def test_a_link_keeps_the_events_and_says_whether_to_trust_them(fixes):
    for link, doubtful in ((A, set()), (C, {A, B})):
        found = fixes(record("CVE-2099-1", [A, B], links=[f"https://host/r/commit/{link}"]))
        assert {fix.commit for fix in found} == {A, B, link}
        assert {fix.commit for fix in found if fix.may_be_release} == doubtful


def test_the_later_copy_of_a_record_wins(fixes):
    old = record("X-1", [A], modified="2024-01-01T10:00:00Z")
    new = record("X-1", [B], modified="2024-01-01T10:00:00.500000001Z")
    assert [fix.commit for fix in fixes(old, new)] == [fix.commit for fix in fixes(new, old)] == [B]
    assert fixes(new | {"withdrawn": new["modified"]}, old) == []


def test_yaml_in_a_folder_or_zip(tmp_path):
    (folder := tmp_path / "db" / ".github").mkdir(parents=True)
    (folder / "workflow.yml").write_text("{{ no yaml")
    (file := folder.parent / "a.yaml").write_text(yaml.dump(record("X-1", [A])) + "modified: 2024-01-01T00:00:00Z\n")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(file, "a.yaml")
    for source in (file, folder.parent, tmp_path / "all.zip"):
        assert [fix.commit for fix in read_fixes(source)] == [A]


@pytest.mark.parametrize("text", ["id: [", "[" * 100_000, "id: !!python/name:os.system"], ids=["cut", "deep", "code"])
def test_bad_yaml_is_named(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(GitvecError, match=r"a\.yaml is not a valid OSV record"):
        read_fixes(tmp_path)


def test_the_size_limit_holds_for_plain_files(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FILE_BYTES", 2**20)
    (tmp_path / "a.json").write_text(" " * 2**21)
    for source in (tmp_path, tmp_path / "a.json"):
        with pytest.raises(GitvecError, match="larger than 1 MB"):
            read_fixes(source)


@pytest.mark.parametrize("option", ["--advisories", "--patch", "--commits"])
def test_a_url_in_place_of_a_file_keeps_its_password(repo, option):
    finished = run("scan", repo, option, "https://me:s3cret@127.0.0.1/all.zip?key=s3cret")
    assert finished.returncode == 2 and "s3cret" not in finished.stderr
