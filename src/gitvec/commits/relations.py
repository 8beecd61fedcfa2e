"""Relate a scan's commits to their backports, inside the scan or not, and so to releases and advisories."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gitvec.commits.backports import Sketch, connected, group_backports
from gitvec.commits.records import Assessment, ScanRecord
from gitvec.commits.stream import Selection
from gitvec.git.ancestry.copies import Copies, stated_originals
from gitvec.git.ancestry.tags import first_tags
from gitvec.git.changes import Commit, printable_path
from gitvec.git.repository import Repository

if TYPE_CHECKING:
    from gitvec.advisories.matching import KnownCommits


def related(
    records: Sequence[ScanRecord],
    sketches: Mapping[str, Sketch],
    *,
    repository: Repository | None,
    selection: Selection,
    excluded: Sequence[str],
    copies: Copies | None,
    known: "KnownCommits | None",
    assess: Callable[[Selection], Iterable[Assessment]],
) -> list[ScanRecord]:
    """Fill in `backport_of`, `first_tag` and `advisories`. The records must be in the order of their rank."""
    ids = [record.commit for record in records]
    patches = (commit for commit in selection.commits if isinstance(commit, Commit))
    pairs = [(commit.id, original) for commit in patches for original in stated_originals(commit.message)]
    outside = set(known.present if known else ())
    if copies:
        pairs += copies.pairs
        outside.update(copies.candidates)
    others: list[Assessment] = []
    if repository and sketches and (unread := sorted(outside.difference(ids))):
        others = list(assess(Selection(unread, repository.store, selection.paths)))
    # Commits from outside come last, so that none of them leads a commit of the scan.
    leaders = backport_leaders(
        [*records, *(other.record for other in others)],
        {**sketches, **{other.record.commit: other.sketch for other in others if other.sketch is not None}},
    )
    groups = _groups(set(pairs), leaders)
    tags = {}
    if repository and selection.store:
        tags = first_tags(repository, ids, excluded, {commit: groups[commit] for commit in ids if commit in groups})
    records = [
        replace(
            record,
            first_tag=printable_path(tags[commit]) if commit in tags else None,
            backport_of=leaders.get(commit),
            advisories=tuple(sorted(known.advisories(groups.get(commit, [commit])))) if known else None,
        )
        for commit, record in zip(ids, records, strict=True)
    ]
    return [replace(record, announced="advisory") if record.advisories else record for record in records]


def backport_leaders(records: Sequence[ScanRecord], sketches: Mapping[str, Sketch]) -> dict[str, str]:
    """Map each backport to the highest-ranked commit that makes its change in a function and file of the same name."""
    scored = [record for record in records if record.commit in sketches]
    leaders = {}
    for record, group in zip(scored, group_backports([sketches[record.commit] for record in scored]), strict=True):
        leader = scored[group]
        if leader is not record and _places(leader) & _places(record):
            leaders[record.commit] = leader.commit
    return leaders


def _places(record: ScanRecord) -> set[tuple[str, str | None]]:
    return {(evidence.path.rpartition("/")[2], evidence.function) for evidence in record.evidence}


def _groups(pairs: set[tuple[str, str]], leaders: Mapping[str, str]) -> dict[str, set[str]]:
    """Map each commit to those that make the same change. `pairs` are copies and their originals."""
    originals = Counter(copy for copy, _ in pairs)
    groups = connected([*(pair for pair in pairs if originals[pair[0]] == 1), *leaders.items()])
    # A commit may squash several originals, which are not therefore copies of each other.
    for copy, original in pairs:
        if originals[copy] > 1:
            groups[copy] = {copy, original, *groups.get(copy, ())}
            groups[original] = {copy, original, *groups.get(original, ())}
    return groups
