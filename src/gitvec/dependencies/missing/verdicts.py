"""Weigh what was found of a fix's sites in a target, and say whether the target has the fix."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gitvec.commits.records import UnreadFile
from gitvec.dependencies.missing.fixes import Fix
from gitvec.dependencies.missing.records import MissingRecord, Place, Status
from gitvec.dependencies.missing.sightings import Sighting
from gitvec.functions.copies.code import family
from gitvec.git.changes import printable_path


@dataclass(frozen=True, slots=True)
class Found:
    """A site that was located in a target's file."""

    fix: int
    file: int
    path: str
    function: str | None
    sighting: Sighting


def is_located(sighting: Sighting) -> bool:
    """Whether a place is the site's own code, and no idiom that any project may have."""
    if sighting.renamed:
        return sighting.near >= 0.8 and sighting.matched >= 30
    if sighting.likeness >= 0.5:
        return sighting.near >= 0.4 or sighting.wide >= 0.5
    return sighting.near >= 0.7 and sighting.matched >= 22


def site_status(sighting: Sighting) -> Status:
    if sighting.new >= 0.6 and sighting.new - sighting.old >= 0.3:
        return "applied"
    return "missing" if sighting.old >= 0.5 and sighting.old - sighting.new >= 0.3 else "unclear"


def verdict(fix: Fix, target: str, found: Sequence[Found], unread: Iterable[UnreadFile] = ()) -> MissingRecord:
    unread = tuple(file for file in unread if family(file.path) in fix.families)
    by_site, by_file = defaultdict(list), defaultdict(list)
    for one in found:
        by_site[one.file, one.sighting.site].append(one)
        by_file[one.file, one.path].append(one)
    best = [max(rivals, key=lambda one: _fit(fix, one)) for rivals in by_site.values()]
    status, reason = _weighed(fix, best)
    # A target may hold the code twice, and one copy without the fix is enough.
    for others in by_file.values():
        if _is_second_copy(fix, others, best) and _weighed(fix, others)[0] == "missing":
            status, reason, best = "missing", None, [*best, *(one for one in others if one not in best)]
    names = {_name(file.path) for file in fix.files}
    lost = next((f"{file.path} was not read: {file.reason}" for file in unread if _name(file.path) in names), None)
    if status != "missing" and (doubt := fix.problem or lost):
        status, reason = "unclear", doubt
    total = sum(site.weight for file in fix.files for site in file.sites)
    places = [
        Place(
            printable_path(one.path), one.function, one.sighting.start_line, one.sighting.end_line,
            round(_weight(fix, one) / total, 4), site_status(one.sighting),
        )
        for one in best
    ]  # fmt: skip
    places.sort(key=lambda place: (place.status != status, -place.weight, place.path, place.start_line))
    return MissingRecord(fix.commit, target, status, tuple(places), fix.subject, reason=reason, unread=unread)


def _weighed(fix: Fix, found: Sequence[Found]) -> tuple[Status, str | None]:
    if not found:
        return "absent", None
    votes = Counter[Status]()
    for one in found:
        votes[site_status(one.sighting)] += _weight(fix, one)  # type: ignore[assignment]
    if votes["missing"] and votes["missing"] >= 2 * votes["applied"]:
        return "missing", None
    if votes["missing"]:
        return "unclear", "part of the fix is there, and part of the code is as before it"
    if votes["applied"] and votes["applied"] >= votes["unclear"] / 2:
        return "applied", None
    return "unclear", "the code is there, but differs from both the flawed and the fixed version"


def _is_second_copy(fix: Fix, others: Sequence[Found], best: Sequence[Found]) -> bool:
    other = others[0]
    closest = max(one.sighting.likeness for one in best if one.file == other.file)
    has_the_name = _name(other.path) == _name(fix.files[other.file].path)
    return other.sighting.likeness >= max(0.5, closest * (0.6 if has_the_name else 0.9))


def _fit(fix: Fix, one: Found) -> tuple[float, bool, str]:
    sighting = one.sighting
    return sighting.near + sighting.wide + sighting.likeness, one.path.endswith(fix.files[one.file].path), one.path


def _weight(fix: Fix, one: Found) -> float:
    return fix.files[one.file].sites[one.sighting.site].weight


def _name(path: str) -> str:
    return path.rpartition("/")[2]
