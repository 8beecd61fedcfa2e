import json

import pytest
from histories import by_id, java

import gitvec

GUARDED = java('if (index < 0 || name.contains("..")) throw new SecurityException("invalid path"); open(name);')


@pytest.fixture
def fix(repo):
    """A fix on main, which has not been released. The branch `old` is checked out, and lacks it."""
    repo.commit({"Store.java": java("open(name);")})
    repo.git("tag", "v1.0")
    fix = repo.commit({"Store.java": GUARDED}, "Check the name")
    repo.git("checkout", "-q", "-b", "old", "v1.0")
    repo.commit({"View.java": java("draw();", "View")}, "Draw")
    return fix


def advisory(folder, commit):
    references = [{"type": "FIX", "url": f"https://host/r/commit/{commit}"}]
    (folder / "a.json").write_text(json.dumps({"id": "GHSA-1", "aliases": ["CVE-1"], "references": references}))
    return folder / "a.json"


@pytest.mark.parametrize("how", ["picked", "reworded", "rewritten"])
def test_a_backport_on_another_branch_gives_its_release_and_gets_the_advisory(repo, fix, tmp_path, how):
    if how == "picked":
        repo.git("cherry-pick", fix, date="1600012000 +0000")
    elif how == "reworded":
        repo.commit({"Store.java": GUARDED}, "Tidy")
    else:
        repo.commit({"Old.java": java("refuse(name);", "Old")}, f"Tidy\n\n(cherry picked from commit {fix[:12]})")
    repo.git("tag", "v1.1")
    repo.git("checkout", "-q", "main")
    repo.commit({"NEWS": "2.0"})
    repo.git("tag", "v2.0")
    for revisions in ("main", "v1.0..v2.0", "v1.1..v2.0", "--all"):
        assert by_id(gitvec.scan(repo, revisions))[fix].first_tag == "v1.1", revisions
    records = gitvec.scan(repo, "v1.0..v1.1", advisories=advisory(tmp_path, fix))
    assert {record.subject == "Draw": record.advisories for record in records} == {True: (), False: ("CVE-1", "GHSA-1")}
    assert not any(record.backport_of for record in records)


@pytest.mark.parametrize(("path", "tag"), [("m/{}.xml", "v1.1"), ("{}/pom.xml", None)])
def test_a_new_version_for_every_module_is_not_taken_for_a_backport(repo, path, tag):
    before, after = ({path.format(number): f"<a>{word}</a>" for number in range(101)} for word in ("old", "new"))
    base, original = repo.commit(before), repo.commit(after, "Set the version")
    repo.git("checkout", "-q", "-b", "old", base)
    repo.commit(after, "Tidy")
    repo.git("tag", "v1.1")
    assert by_id(gitvec.scan(repo, "main"))[original].first_tag == tag


@pytest.mark.parametrize("cache", [False, True])
@pytest.mark.parametrize("indent", ["    ", ""])  # Without indentation, only the parser can name a line's function.
@pytest.mark.parametrize(
    "mark", ["", "@Override "]
)  # Going by indentation, a line in `write` then seems to be in `read`.
@pytest.mark.parametrize(("copied_into", "tag"), [("read", "v1.1"), ("write", None)])
def test_a_copy_on_another_branch_must_change_the_same_function(repo, copied_into, tag, indent, mark, cache):
    def store(guarded):
        guards = {guarded: f"{indent * 2}if (index < 0 || index > size) throw new Invalid(index);\n"}
        body = f"{indent * 2}log(index, 1, 2, 3);\n"
        heads = {"read": indent, "write": indent + mark}
        methods = (f"{heads[name]}void {name}() {{\n{body}{guards.get(name, '')}{body}}}\n" for name in heads)
        return {"Store.java": f"class Store {{\n{''.join(methods)}}}\n"}

    base, fix = repo.commit(store(None)), repo.commit(store("read"), "Check the index")
    repo.git("checkout", "-q", "-b", "old", base)
    copy = repo.commit(store(copied_into), "Tidy")
    repo.git("tag", "v1.1")
    assert by_id(gitvec.scan(repo, "main", cache=cache))[fix].first_tag == tag
    # What was remembered of the copy has no score, and must not stand in for it.
    assert by_id(gitvec.scan(repo, "old", cache=cache))[copy].score is not None


def test_a_backport_is_known_when_the_original_is_in_another_repository(repo, fix, tmp_path):
    repo.commit({"Store.java": GUARDED}, f"Tidy\n\n[ Upstream commit {'a' * 40} ]")
    known = advisory(tmp_path, "a" * 40)
    for chosen in ({"repo": repo, "max_count": 1}, {"patch": repo.git("show", text=False)}):
        assert [record.advisories for record in gitvec.scan(**chosen, advisories=known)] == [("CVE-1", "GHSA-1")]


def test_commits_that_were_backported_together_share_no_advisory(repo, fix, tmp_path):
    other = repo.git("rev-parse", "HEAD")
    both = repo.commit({"Old.java": java("both();")}, f"Both\n\nBackported from {fix}\nBackported from {other}")
    records = by_id(gitvec.scan(repo, advisories=advisory(tmp_path, fix)))
    assert (records[both].advisories, records[other].advisories) == (("CVE-1", "GHSA-1"), ())


def test_a_change_that_was_lost_and_made_again_has_its_own_release(repo, fix):
    repo.git("checkout", "-q", "main")
    repo.git("tag", "v2.0")
    repo.commit({"Store.java": java("open(name);")}, "Revert")
    again = repo.commit({"Store.java": GUARDED}, "Check the name")
    records = by_id(gitvec.scan(repo))
    assert (records[fix].first_tag, records[again].first_tag) == ("v2.0", None)
