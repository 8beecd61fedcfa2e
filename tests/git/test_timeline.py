import random

import pytest

from gitvec.git.ancestry.tags import first_tags
from gitvec.git.ancestry.timeline import read_timeline
from gitvec.git.repository import open_repository


def timeline(repo, since=0):
    with open_repository(repo) as repository:
        return read_timeline(repository, since)


@pytest.mark.parametrize("seed", range(5))
def test_releases_and_merges_agree_with_the_ancestry(repo, seed):
    draw, parents, stream = random.Random(seed), {}, ""
    for number in range(1, 41):
        parents[number] = draw.sample(range(max(number - 5, 1), number), min(draw.choice([1, 1, 2]), number - 1))
        stream += f"commit refs/heads/b{number}\nmark :{number}\ncommitter T <t@e.org> {10**9 + number} +0000\n"
        stream += f"data 2\n{number:02}\n"
        stream += "".join(f"{word} :{one}\n" for word, one in zip(("from", "merge"), parents[number], strict=False))
    tagged = draw.sample(range(1, 41), 5)
    stream += "".join(f"reset refs/tags/v{number}\nfrom :{number}\n" for number in tagged)
    repo.git("fast-import", "--quiet", stdin=f"{stream}reset refs/heads/main\nfrom :40\n".encode())
    behind = {}
    for number, own in parents.items():
        behind[number] = {number}.union(*(behind[parent] for parent in own))
    main_line = [40]
    while parents[main_line[-1]]:
        main_line.append(parents[main_line[-1]][0])

    events = {int(event.subject): event for event in timeline(repo).values()}
    assert len(events) == 40
    for number, event in events.items():
        oldest = min((tag for tag in tagged if number in behind[tag]), default=None)
        assert (event.release and event.release.tag) == (oldest and f"v{oldest}")
        assert event.on_default_branch == (number in behind[40])
        if number in main_line:
            assert event.merge is None
        elif event.on_default_branch:
            assert number in behind[parents[int(event.merge.subject)][1]]


def test_a_timeline_starts_at_a_date_and_may_be_empty(repo):
    assert timeline(repo) == {}
    ids = [repo.commit({}, date=f"{year}-01-01T00:00:00Z") for year in (2010, 2020, 2021)]
    assert list(timeline(repo, 1_500_000_000)) == ids[:0:-1]


@pytest.mark.parametrize("buried", [False, True])
def test_a_tag_with_a_wrong_clock_hides_no_commit(repo, buried):
    repo.commit({}, date="2010-01-01T00:00:00Z")
    recent = repo.commit({}, date="2020-01-01T00:00:00Z")
    repo.git("checkout", "-q", "--detach")
    repo.commit({}, date="1980-01-01T00:00:00Z")
    if buried:
        repo.commit({}, date="2020-01-02T00:00:00Z")
    repo.git("tag", "v1")
    repo.git("checkout", "-q", "main")
    assert timeline(repo, 1_500_000_000)[recent].release.tag == "v1"
    with open_repository(repo) as repository:
        assert first_tags(repository, [recent]) == {recent: "v1"}


def test_a_commit_on_no_branch_has_the_tag_of_its_copy_unless_it_comes_after_it(repo):
    start, copy = repo.commit({}, "Start"), repo.commit({}, "Copy")
    repo.git("tag", "v1")
    lost = []
    for parent in (start, copy):
        repo.git("checkout", "-q", "--detach", parent)
        lost.append(repo.commit({}, "Lost"))
    repo.git("checkout", "-q", "main")
    with open_repository(repo) as repository:
        assert first_tags(repository, lost, copies={commit: [copy] for commit in lost}) == {lost[0]: "v1"}
