"""Relate a scan's commits to their backports, inside the scan or not, and so to releases and advisories."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from gitvec.commits.backports import Sketch, connected, group_backports
from gitvec.commits.records import Assessment, ScanRecord
from gitvec.commits.stream import Selection
from gitvec.git.ancestry.copies import Copies, stated_originals
from gitvec.git.ancestry.tags import first_tags
from gitvec.git.changes import Commit, printable_path
from gitvec.git.repository import Repository

if TYPE_CHECKING:
    from gitvec.advisories.matching import KnownCommits


class Assess(Protocol):
    """`scoring.assessments` with its model and options filled in."""

    def __call__(self, selection: Selection, /, *, glancing: bool = False) -> Iterable[Assessment]: ...


def related(
    records: Sequence[ScanRecord],
    sketches: Mapping[str, Sketch],
    *,
    repository: Repository | None,
    selection: Selection,
    excluded: Sequence[str],
    copies: Copies | None,
    known: "KnownCommits | None",
    assess: Assess,
) -> list[ScanRecord]:
    """Fill in `backport_of`, `first_tag` and `advisories`. The records must be in the order of their rank."""
    ids = [record.commit for record in records]
    patches = (commit for commit in selection.commits if isinstance(commit, Commit))
    pairs = [(commit.id, original) for commit in patches for original in stated_originals(commit.message)]
    pairs += copies.pairs if copies else ()
    # The candidates are in the order of history, in which git finds most of their files in its cache.
    outside, inside = dict.fromkeys([*(copies.candidates if copies else ()), *(known.present if known else ())]), {*ids}
    unread = [commit for commit in outside if commit not in inside] if repository and sketches else []
    outsiders = Selection(unread, repository.store if repository else None, selection.paths)
    leaders = _leaders_with(outsiders, records, sketches, assess) if unread else backport_leaders(records, sketches)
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
    return {twin.commit: leader.commit for twin, leader in _twins(records, sketches) if _meet(twin, leader)}


def _leaders_with(
    outsiders: Selection, records: Sequence[ScanRecord], sketches: Mapping[str, Sketch], assess: Assess
) -> dict[str, str]:
    """Return `backport_leaders` of the scanned commits and the outsiders, which come last and so lead none of them.

    An outsider's score is not wanted. It is assessed only if a glance finds the same change, but not the same function.
    """
    glanced = sorted(assess(outsiders, glancing=True), key=lambda one: one.record.commit)
    sketches = {**sketches, **{one.record.commit: one.sketch for one in glanced if one.sketch is not None}}
    twins = _twins([*records, *(one.record for one in glanced)], sketches)
    doubted = {one.commit for pair in twins if not _meet(*pair) for one in pair if one.score is None}
    doubtful = [commit for commit in outsiders.ids if commit in doubted]
    sure = {one.record.commit: one.record for one in assess(replace(outsiders, commits=doubtful))}
    return {
        twin.commit: leader.commit
        for twin, leader in twins
        if _meet(twin, leader) or _meet(sure.get(twin.commit, twin), sure.get(leader.commit, leader))
    }


def _twins(records: Sequence[ScanRecord], sketches: Mapping[str, Sketch]) -> list[tuple[ScanRecord, ScanRecord]]:
    """Pair each commit that nearly repeats an earlier one's change with that one."""
    read = [record for record in records if record.commit in sketches]
    groups = group_backports([sketches[record.commit] for record in read])
    return [(record, read[group]) for record, group in zip(read, groups, strict=True) if read[group] is not record]


def _meet(first: ScanRecord, second: ScanRecord) -> bool:
    return not _places(first).isdisjoint(_places(second))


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
