import pytest

from gitvec.git.ancestry.timeline import read_timeline
from gitvec.git.repository import open_repository
from gitvec.training.datasets.negatives import deal_candidates


def commits(repo, message, count=3, year=2020):
    return [repo.commit_index(f"{message} {number}", f"{year}-03-01T00:00:00+00:00") for number in range(count)]


def deal(repo, fixes, size=99, seed="0"):
    with open_repository(repo.path) as repository:
        return deal_candidates(repository, read_timeline(repository), fixes, fixes, size, seed)


@pytest.fixture
def kinds(repo):
    """Commits of each kind, all from one year."""
    found = {"default": commits(repo, "main"), "merge": []}
    for kind in ("released", "topic", "pull request"):
        repo.git("checkout", "-q", "--detach", "main")
        found[kind] = commits(repo, kind)
        repo.git("update-ref", "refs/pull/1/head" if kind == "pull request" else f"refs/heads/{kind}", "HEAD")
    repo.git("tag", "v1.0.1", "released")
    for number in range(3):
        repo.git("checkout", "-q", "--detach", "main")
        found["default"] += commits(repo, f"merged {number}", 1)
        repo.git("checkout", "-q", "main")
        repo.git("merge", "-q", "--no-ff", "-m", "Merge", found["default"][-1], date="2020-04-01T00:00:00+00:00")
        found["merge"].append(repo.git("rev-parse", "HEAD"))
    return found


def test_a_fix_is_compared_with_commits_of_its_own_kind(repo, kinds):
    dealt = deal(repo, [own[0] for own in kinds.values()])
    assert {fix: set(hand) for fix, hand in dealt.items()} == {own[0]: set(own[1:]) for own in kinds.values()}


def test_no_commit_is_dealt_twice_and_the_seed_decides_the_order(repo):
    made = commits(repo, "main", 12)
    dealt = deal(repo, made[:2], size=4)
    hands = [commit for hand in dealt.values() for commit in hand]
    assert len(hands) == len(set(hands) - set(made[:2])) == 8
    assert dealt == deal(repo, made[:2], size=4) != deal(repo, made[:2], size=4, seed="1")


def test_without_its_like_a_fix_gets_the_nearest_year_and_another_kind(repo):
    _, near = (commits(repo, "main", 2, year) for year in (2010, 2018))
    repo.git("checkout", "-q", "-b", "topic")
    (fix,) = commits(repo, "fix", 1)
    assert set(deal(repo, [fix])[fix]) == set(near)
