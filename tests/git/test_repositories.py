import os
from contextlib import closing

import pytest
from histories import Repo, by_id, java

import gitvec
from gitvec import GitvecError, Reason
from gitvec.errors import SkipError
from gitvec.git.objects import ObjectReader
from gitvec.git.process import Git
from gitvec.git.repository import open_repository


@pytest.fixture
def history(repo):
    """Four commits a year apart, oldest first."""
    return [
        repo.commit({f"src/{name}.java": java(f"use({year});")}, f"In {year}", f"{year}-06-01T12:00:00+02:00")
        for year, name in zip(range(2020, 2024), "AABA", strict=True)
    ]


def scanned(*arguments, **options):
    return set(by_id(gitvec.scan(*arguments, **options)))


def test_an_opened_repository_looks_each_name_up_once(repo, history, monkeypatch):
    repo.git("tag", "v1", history[1])
    with open_repository(repo) as repository:
        for _ in range(2):
            tags, tips = repository.tags(), repository.tips("v1..HEAD")
            assert (tags, tips) == ({history[1]: "v1"}, [history[3], f"^{history[1]}"])
            assert repository.resolve(["v1", "none", "HEAD", "v1"]) == [history[1], None, history[3], history[1]]
            tags.clear()
            tips.clear()
            monkeypatch.setattr(Git, "start", None)


def test_objects_asked_for_ahead_are_read_in_any_order(repo, monkeypatch):
    monkeypatch.setattr("gitvec.runtime.limits.FILE_BYTES", 100_000)
    texts = {f"{number}.txt": str(number) * (200_000 if number == 3 else 40_000) for number in range(60)}
    repo.commit(texts)
    with open_repository(repo) as repository, closing(ObjectReader(repository.store)) as reader:
        blobs = {"absent": "1" * 40} | repository.store.tree(repository.require(["HEAD"])[0])
        for number, path in enumerate(reader.ahead([*blobs], lambda path: [blobs[path]])):
            if path in ("absent", "3.txt"):
                with pytest.raises(SkipError):
                    reader.read(blobs[path])
            elif number % 5:
                assert (reader.read(blobs[path]), reader.read(blobs["9.txt"])) == (texts[path].encode(), b"9" * 40_000)


def test_selection(repo, history):
    repo.git("tag", "-a", "-m", "One", "v1", history[1])
    assert scanned(repo) == set(history)
    assert scanned(repo, "v1..HEAD") == scanned(repo, "HEAD ^v1") == scanned(repo, max_count=2) == set(history[2:])
    assert scanned(repo, since="2022-06-01") == set(history[2:])
    assert scanned(repo, paths=["*B.java"]) == scanned(repo, paths=["src/**/B.java"]) == {history[2]}
    assert scanned(repo, paths=["*A.java"], max_count=2) == {history[1], history[3]}
    assert scanned(repo, commits=[history[0][:8], "v1", "v1"]) == set(history[:2])
    assert scanned(repo.path / "src", paths=["B.java"]) == scanned(repo, commits=history, paths=["*B*"]) == {history[2]}
    assert scanned(repo, "v1..", commits=[history[0], history[3]]) == {history[0], *history[2:]}
    assert scanned(repo, commits=[]) == scanned(repo, "HEAD..HEAD") == set()
    record = by_id(gitvec.scan(repo))[history[0]]
    assert (record.subject, record.date, record.skipped) == ("In 2020", "2020-06-01T12:00:00+02:00", None)


def test_since_sees_past_a_wrong_clock(repo, history):
    repo.commit({"src/A.java": java("late();")}, date="2001-01-01T00:00:00+00:00")
    assert scanned(repo, since="2023-01-01") == {history[3]}


def test_every_kind_of_clone_gives_the_same_records(repo, history):
    repo.git("worktree", "add", "-q", "--detach", "../linked")
    expected = gitvec.scan(repo, cache=False)
    for source in (
        repo.clone("bare", "--bare"),
        repo.clone("blobless", "--filter=blob:none", "--no-checkout"),
        repo.clone("treeless", "--filter=tree:0", "--bare"),
        repo.path.parent / "linked",
        repo.path / "src",
        repo.path.as_uri(),
    ):
        assert gitvec.scan(source, cache=False) == expected, source


def test_a_url_is_cloned_once_and_refreshed(repo, history, tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[clone]\ndefaultRemoteName = upstream\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    assert scanned(repo.path.as_uri()) == set(history)
    later = repo.commit({"src/A.java": java("later();")})
    assert scanned(repo.path.as_uri()) == {*history, later}


def test_sha256(tmp_path):
    repo = Repo(tmp_path / "repo", "--object-format=sha256")
    commit = repo.commit({"A.java": java("a();")})
    assert len(commit) == 64 and by_id(gitvec.scan(repo))[commit].score is not None


def test_an_empty_repository_has_no_commits(repo):
    assert gitvec.scan(repo) == []


def test_a_shallow_boundary_is_skipped_with_advice(repo, history):
    full = by_id(gitvec.scan(repo))
    records = by_id(gitvec.scan(repo.clone("shallow", "--depth=2")))
    assert records[history[3]] == full[history[3]]
    assert "--unshallow" in records[history[2]].skipped


@pytest.mark.parametrize("name", ["HEAD:src/A.java", "HEAD:src"])
def test_a_missing_object_costs_only_its_commit(repo, history, name):
    lost = repo.git("rev-parse", name)
    (repo.path / ".git" / "objects" / lost[:2] / lost[2:]).unlink()
    assert {record.commit: record.skipped for record in gitvec.scan(repo) if record.skipped} == {
        history[3]: Reason.MISSING
    }


def test_a_damaged_branch_does_not_stop_the_scan_of_another(repo, history):
    repo.git("tag", "v1")
    repo.git("checkout", "-q", "-b", "side")
    damaged = repo.commit({})
    repo.git("checkout", "-q", "main")
    path = repo.path / ".git" / "objects" / damaged[:2] / damaged[2:]
    path.unlink()
    path.touch()
    assert {record.commit: record.first_tag for record in gitvec.scan(repo)} == dict.fromkeys(history, "v1")


def test_a_partial_clone_whose_remote_is_gone(repo, history):
    partial = repo.clone("partial", "--filter=blob:none", "--bare")
    repo.path.rename(repo.path.parent / "moved")
    assert {record.skipped for record in gitvec.scan(partial)} == {Reason.MISSING}


def test_a_clean_merge_counts_only_when_named(repo, history):
    repo.git("checkout", "-q", "-b", "side", history[0])
    side = repo.commit({"Side.java": java("side();")})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    assert scanned(repo) == {*history, side}
    for records in (gitvec.scan(repo, commits=["HEAD"]), gitvec.scan(repo, "HEAD^!")):
        assert {item.path for record in records for item in record.evidence} == {"Side.java"}


def test_renames(repo):
    text = java("\n".join(f"step({number});" for number in range(20)))
    repo.commit({"a/Old.java": text})
    pure = repo.commit({"a/Old.java": None, "b/Old.java": text})
    edited = repo.commit({"b/Old.java": None, "b/New.java": text.replace("step(7)", "check(7)")})
    records = by_id(gitvec.scan(repo))
    assert records[pure].skipped == Reason.NO_CODE_CHANGE
    assert {(item.path, item.start_line) for item in records[edited].evidence} == {("b/New.java", 10)}


def test_submodules_links_and_binaries(repo, history):
    (repo.path / "Link.java").symlink_to("/etc/passwd")
    link = repo.commit({})
    binary = repo.commit({"Blob.java": b"\0\1\2"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{history[0]},lib.js")
    submodule = repo.commit_index()
    records = by_id(gitvec.scan(repo))
    reasons = [records[commit].skipped for commit in (link, binary, submodule)]
    assert reasons == [Reason.NO_CODE_CHANGE, Reason.BINARY, Reason.SUBMODULE]


def test_text_that_is_not_utf8(repo):
    repo.git("config", "i18n.commitEncoding", "ISO-8859-1")
    name = os.fsdecode(b"caf\xe9 \n.java")
    repo.commit({name: java('say("caf\xe9");').encode("latin-1")}, os.fsdecode(b"Caf\xe9"))
    (record,) = gitvec.scan(repo)
    assert (record.subject, record.evidence[0].path) == ("Café", "caf\\xe9 \n.java")


def test_linguist_attributes(repo):
    repo.commit({".gitattributes": "gen/** linguist-generated\nvendor/** -linguist-vendored\n"})
    repo.commit({"lib/.gitattributes": "*.java linguist-vendored=true\n"})
    commits = [
        repo.commit({f"{folder}/A.java": java("a();"), "own.cfg": folder})
        for folder in ("gen", "lib/deep", "vendor", "src")
    ]
    bare = repo.clone("bare", "--bare")
    records = by_id(gitvec.scan(bare))
    excluded = [any(file.reason == Reason.EXCLUDED for file in records[commit].unread) for commit in commits]
    assert excluded == [True, True, False, False]
    for source in (repo, bare):
        assert gitvec.embed_functions(source).fields["path"] == ["src/A.java", "vendor/A.java"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"revisions": "v9..HEAD"}, "unknown revision or range 'v9..HEAD'"),
        ({"revisions": "f" * 40}, "unknown revision"),
        ({"revisions": "HEAD:src"}, "unknown revision"),
        ({"commits": ["HEAD", "abcdef12"]}, "unknown revision 'abcdef12'"),
        ({"since": "lats week"}, "cannot read the date"),
        ({"revisions": "HEAD..HEAD~2"}, r"is reversed: .* write HEAD~2\.\.HEAD"),
        ({"revisions": "HEAD~ ^HEAD"}, "is reversed"),
    ],
)
def test_bad_selections_are_named(repo, history, options, message):
    with pytest.raises(GitvecError, match=message):
        gitvec.scan(repo, **options)
