import json

import pytest
from flaws import GUARD, TEXT, UNPACK, advisory, boxes, chore
from histories import Repo

import gitvec


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Read only."""
    return boxes(Repo(tmp_path_factory.mktemp("find") / "boxes"))


def test_a_silent_fix_comes_first_with_its_backport_releases_and_reasons(project):
    hits = gitvec.find(project.path, text=TEXT, jobs=1)
    best = hits[0]
    assert (best.commit, best.fits, best.advisory) == (project.fix, True, None)
    assert best.backports == (gitvec.Backport(project.backport, "v1.0.1"),)
    assert (best.first_tag, best.releases) == ("v1.1.1", ("v1.0.1", "v1.1.1"))
    assert {"functions: extract_archive", "new in 1.1.1, 1.0.1, named as fixed"} <= set(best.reasons)
    assert project.backport not in [hit.commit for hit in hits]
    matches = [hit.match for hit in hits]
    assert matches == sorted(matches, reverse=True) and sum(matches) <= 1.001
    assert [hit.commit for hit in gitvec.find(project.path, text=TEXT, top=2, jobs=1)] == [it.commit for it in hits[:2]]


def test_a_wrong_version_excludes_nothing(project):
    hits = gitvec.find(project.path, text=TEXT.replace("1.0.1 and 1.1.x before 1.1.1", "1.2.0"), top=5, jobs=1)
    (fix,) = (hit for hit in hits if hit.commit == project.fix)
    assert "but not new in any version named as fixed" in fix.reasons


def test_a_version_without_a_tag_is_placed_after_the_release_before_it(project):
    best = gitvec.find(project.path, text="Directory traversal in extract_archive before 1.1.0.5", jobs=1)[0]
    assert best.commit == project.fix and "follows v1.1.0, which has the flaw" in best.reasons


def test_words_count_in_a_history_of_two_commits(repo):
    repo.commit({"unpack.py": UNPACK.format("")}, "Add extract_archive")
    assert not gitvec.find(repo, text="Directory traversal in extract_archive", jobs=1)[0].fits
    fix = repo.commit({"unpack.py": UNPACK.format(GUARD)}, "Fix a traversal in extract_archive")
    best = gitvec.find(repo, text="Directory traversal in extract_archive", jobs=1)[0]
    assert (best.commit, best.fits, best.reasons[0]) == (fix, True, "message: extract_archive, traversal")


def test_a_range_bounds_the_hits_but_not_their_backports(project):
    (hit,) = gitvec.find(project.path, "v1.0.0..v1.0.1", text=TEXT, jobs=1)
    assert (hit.commit, hit.backports[0].commit) == (project.backport, project.fix)
    assert gitvec.find(project.path, "v1.0.0..v1.0.0", text=TEXT) == []


def test_nothing_fits_another_projects_flaw(project):
    text = "SQL injection in the getInvoice function of Billing.php in Shop before 7.3.2 allows remote attackers in."
    assert not gitvec.find(project.path, text=text, jobs=1)[0].fits


def test_a_commit_that_the_advisory_links_comes_first(project):
    link = {"type": "FIX", "url": f"https://github.com/a/boxes/commit/{project.late[0]}"}
    best = gitvec.find(project.path, advisory=advisory(references=[link]), jobs=1)[0]
    assert (best.commit, best.announced) == (project.late[0], "advisory")
    assert best.reasons[0] == "the advisory names this commit"


def test_a_linked_pull_request_raises_the_commit_that_names_it(repo):
    boxes(repo)
    fix = repo.commit({"boxes/menus.py": "def menus():\n    return []\n"}, "Simplify menus (#4711)")
    chore(repo, "cache")
    record = advisory(details="A flaw.", references=[{"type": "WEB", "url": "https://github.com/a/boxes/pull/4711"}])
    best = gitvec.find(repo, advisory=record, jobs=1)[0]
    assert (best.commit, best.reasons[0]) == (fix, "message: 4711")


def test_a_tagged_commit_in_a_range_only_marks_the_release(project):
    ranges = [{"type": "GIT", "repo": "https://example.org/boxes", "events": [{"fixed": project.escape}]}]
    record = advisory(details="Directory traversal in extract_archive.", affected=[{"ranges": ranges}])
    hits = {hit.commit: hit for hit in gitvec.find(project.path, advisory=record, top=2, jobs=1)}
    assert "new in v1.1.1, named as fixed" in hits[project.fix].reasons


def test_a_folder_of_advisories_is_one_run(project, tmp_path):
    records = advisory("A-1"), advisory("B-2", "XSS in render_title in Boxes before 1.1.1, via the title.")
    for record in records:
        (tmp_path / f"{record['id']}.json").write_text(json.dumps(record))
    hits = gitvec.find(project.path, advisory=tmp_path, top=1, jobs=1)
    assert [(hit.advisory, hit.commit) for hit in hits] == [("A-1", project.fix), ("B-2", project.escape)]


def test_an_id_in_a_merge_counts_for_the_commit_behind_it(repo):
    project = boxes(repo)
    repo.git("checkout", "-q", "-b", "side")
    fix = chore(repo, "cache")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge the fix of CVE-2020-1234", "side")
    best = gitvec.find(project.path, advisory=advisory(details="A flaw.", aliases=["CVE-2020-1234"]), jobs=1)[0]
    assert (best.commit, best.merge, best.releases) == (fix, repo.git("rev-parse", "HEAD"), ())
    assert "merge: CVE-2020-1234" in best.reasons


def test_the_cache_follows_new_commits_and_tags(repo):
    repo.commit({"unpack.py": UNPACK.format("")}, "Start")
    chore(repo, "fonts")
    gitvec.find(repo, text=TEXT, jobs=1)
    fix = repo.commit({"unpack.py": UNPACK.format(GUARD)}, "Prevent directory traversal in extract_archive")
    repo.git("tag", "-a", "-m", "A release", "boxes-1.1.1")
    hits = gitvec.find(repo, text=TEXT, jobs=1)
    assert (hits[0].commit, hits[0].releases) == (fix, ("boxes-1.1.1",))
    assert hits == gitvec.find(repo, text=TEXT, jobs=1, cache=False)


def test_a_partial_or_deepened_clone_gives_the_same_hits(project):
    expected = gitvec.find(project.path, text=TEXT, jobs=1)
    assert gitvec.find(project.repo.clone("partial", "--bare", "--filter=blob:none"), text=TEXT, jobs=1) == expected
    shallow = project.repo.clone("shallow", "--bare", "--depth=2", "--no-single-branch")
    gitvec.find(shallow, text=TEXT, jobs=1)
    shallow.git("fetch", "-q", "--unshallow")
    assert gitvec.find(shallow, text=TEXT, jobs=1) == expected


def test_odd_histories_are_searched(repo):
    assert gitvec.find(repo, text=TEXT) == []
    repo.git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", "")
    odd = repo.commit({"é \n.py": "x = 1\n", "blob.bin": b"\0\1"}, "Traversal \x01 in\n\nan archive")
    assert gitvec.find(repo, text="archive traversal ∑", jobs=1)[0].commit == odd


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "say which flaw"),
        ({"text": " ? "}, "has no words"),
        ({"text": TEXT, "advisory": "CVE-2020-1"}, "not both"),
        ({"text": TEXT, "top": 0}, "at least 1"),
        ({"text": TEXT, "revisions": "v9..v10"}, "unknown revision"),
    ],
)
def test_bad_input_is_one_clear_error(project, options, cause):
    with pytest.raises(gitvec.GitvecError, match=cause):
        gitvec.find(project.path, **options)
