import math

import pytest

from gitvec.commits.scores.circumstances import Circumstances
from gitvec.git.repository import open_repository
from gitvec.model.hunks.surroundings import HISTORY_FACTS, RELEASE_FACTS

START, DAY = 1_400_000_000, 86_400


def commit(repo, day, message="Change"):
    return repo.commit({}, message, f"@{START + day * DAY} +0000")


def merge(repo, branch, day):
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", branch, date=f"@{START + day * DAY} +0000")


def facts(repo, asked, alone=False):
    """The known facts of a commit, from the whole history or as a scan of it alone finds them."""
    with open_repository(repo) as repository:
        since = repository.entries([asked])[0].time if alone else 0
        found = Circumstances(repository, since, [asked]).facts(asked)
    return {name: value for name, value in zip(HISTORY_FACTS, found, strict=True) if not math.isnan(value)}


def test_the_facts_of_a_merged_backported_and_released_fix(repo):
    commit(repo, -400, "Start")
    commit(repo, 0, "Release")
    repo.git("tag", "v1.2.0")
    commit(repo, 7, "Stop an injection")
    repo.git("checkout", "-q", "-b", "side")
    fix = commit(repo, 10, "Check the length")
    commit(repo, 11, "Test it")
    repo.git("checkout", "-q", "-b", "stable", "v1.2.0")
    date = f"--date=@{START + 10 * DAY} +0000"
    repo.git("commit", "-q", "--allow-empty", "-m", "Check the length", date, date=f"@{START + 13 * DAY} +0000")
    repo.git("tag", "v1.1.9")
    repo.git("checkout", "-q", "main")
    merge(repo, "side", 14)
    assert not facts(repo, fix).keys() & RELEASE_FACTS
    repo.git("tag", "v1.2.1")
    assert facts(repo, fix) == {
        "backports": 1,
        "author's commits": 3,
        "author's share": 1,
        "project's commits": 3,
        "committed by another": 0,
        "days until committed": 0,
        "commits merged with it": 2,
        "days from a security commit": 3,
        "days from the author's security commit": 3,
        "days to the release": 4,
        "commits in the release": 3,
        "later commits in the release": 1,
        "days since the last release": 14,
        "releases at the same time": 1,
        "releases in the year": 3,
        "patch release": 1,
        "preview release": 0,
    }


@pytest.mark.parametrize("wrong", [None, 1, 2**33], ids=["right clock", "1970", "2242"])
def test_facts_are_the_same_whatever_else_is_scanned(repo, wrong):
    ids = []
    for number in range(16):
        ids.append(commit(repo, 100 * number, f"Change {number}" if number % 5 else "Fix an overflow"))
        if number % 4 == 0:
            repo.git("tag", f"v1.0.{number}")
        if wrong and number == 13:
            ids += [repo.commit({}, "Wrong clock", f"@{wrong} +0000") for _ in range(2)]
    for asked in ids[-7:]:
        assert facts(repo, asked, alone=True) == facts(repo, asked) != {}


def test_the_merge_of_an_old_branch_counts_all_its_commits(repo):
    commit(repo, 0)
    repo.git("checkout", "-q", "-b", "side")
    ids = [commit(repo, day) for day in (1, 2, 1000)]
    repo.git("checkout", "-q", "main")
    merge(repo, "side", 1001)
    assert facts(repo, ids[-1], alone=True)["commits merged with it"] == 3


def test_a_shallow_clone_gives_the_true_facts_or_none(repo):
    ids = [commit(repo, 100 * number) for number in range(8)]
    shallow = repo.clone("shallow", "--depth=6")
    assert facts(shallow, ids[-1], alone=True) == facts(repo, ids[-1]) != {}
    assert facts(shallow, ids[-3], alone=True) == {}


def test_nothing_is_known_of_a_commit_on_no_branch(repo):
    kept, lost = commit(repo, 0), commit(repo, 1)
    repo.git("reset", "-q", "--hard", kept)
    assert facts(repo, lost, alone=True) == {}


def test_a_remembered_history_tells_head_from_a_branch(repo):
    commit(repo, 0)
    repo.git("checkout", "-q", "-b", "fix")
    fix = commit(repo, 1)
    repo.git("checkout", "-q", "main")
    merge(repo, "fix", 2)

    def messages():
        with open_repository(repo) as repository:
            return Circumstances.remembered(repository, 0, [fix]).merge_messages([fix])

    repo.git("symbolic-ref", "HEAD", "refs/heads/unborn")
    assert messages() == {fix: "Merge\n"}
    repo.git("update-ref", "--no-deref", "HEAD", fix)
    repo.git("branch", "-D", "fix")
    assert messages() == {}
