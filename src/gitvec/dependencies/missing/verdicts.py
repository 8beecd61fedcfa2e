"""Weigh what was found of a fix's sites in a target, and say whether the target has the fix.

The thresholds were chosen on the validation projects of studies/missing.py.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gitvec.commits.records import UnreadFile
from gitvec.dependencies.missing.fixes import Fix, Site
from gitvec.dependencies.missing.history import History
from gitvec.dependencies.missing.records import MissingRecord, Place, Status
from gitvec.dependencies.missing.sightings import Found, Sighting
from gitvec.dependencies.missing.support import DOUBTFUL, ENOUGH, file_name, supports
from gitvec.functions.copies.code import family
from gitvec.git.changes import printable_path

_PARTLY = "part of the fix is there, and part of the code is as before it"
_DIFFERENT = "the code is there, but differs from both the flawed and the fixed version"
_TOO_LITTLE = "only a small part of the code that the fix changes is there"
_BY_HISTORY = {
    "applied": "where the code differs from the fix, it is as upstream had it later",
    "missing": "where the code differs from the flawed version, it is as upstream had it earlier",
    "absent": "other code is like the flawed code, and is as upstream had it after the fix",
}


class _Decision(NamedTuple):
    status: Status
    reason: str | None
    places: Mapping[Found, Status]


def _site_status(site: Site, sighting: Sighting) -> Status:
    is_close = sighting.renamed or sighting.near >= 0.85 or sighting.wide >= 0.7 or sighting.likeness >= 0.6
    if not is_close or sighting.near < 0.5 or (site.is_version and max(sighting.old, sighting.new) < 1):
        return "unclear"
    # Added code that is there in full can still leave the old seam, if it ends as the code before it does.
    is_inserted = not len(site.old.core) and sighting.new >= 0.9 and sighting.complete == 1
    if is_inserted or (sighting.new >= 0.55 and sighting.new - sighting.old >= 0.25):
        return "unclear" if sighting.stayed >= max(0.9, sighting.old + 0.3) else "applied"
    is_elsewhere = sighting.moved >= max(0.7, sighting.new + 0.3)
    return "missing" if sighting.old >= 0.5 and sighting.old - sighting.new >= 0.4 and not is_elsewhere else "unclear"


def verdict(
    fix: Fix, target: str, found: Sequence[Found], unread: Iterable[UnreadFile], history: History | None
) -> MissingRecord:
    statuses: dict[Found, Status] = {
        one: _site_status(_site(fix, one), one.sighting) if support >= ENOUGH else "unclear"
        for one, support in supports(fix, found).items()
        if support >= DOUBTFUL
    }
    # A check with one wrong token is no check, so code that is only like the fix cannot clear a target by itself.
    if not any(status == "applied" and one.sighting.complete >= 0.95 for one, status in statuses.items()):
        statuses = {one: "unclear" if status == "applied" else status for one, status in statuses.items()}
    decision = _decided(fix, statuses)
    if history and not _is_certain(decision):
        decision = _with_history(fix, statuses, decision, history)
    status, reason = decision.status, decision.reason
    unread = tuple(file for file in unread if family(file.path) in fix.families)
    names = {file_name(file.path) for file in fix.files}
    lost = next((f"{file.path} was not read: {file.reason}" for file in unread if file_name(file.path) in names), None)
    if status != "missing" and (doubt := fix.problem or lost):
        status, reason = "unclear", doubt
    places = [
        Place(
            printable_path(one.path), one.function, one.sighting.start_line, one.sighting.end_line,
            round(_weight(fix, one) / fix.weight, 4), own,
        )
        for one, own in decision.places.items()
    ]  # fmt: skip
    places.sort(key=lambda place: (place.status != status, -place.weight, place.path, place.start_line))
    return MissingRecord(fix.commit, target, status, tuple(places), fix.subject, reason=reason, unread=unread)


def _decided(fix: Fix, statuses: Mapping[Found, Status]) -> _Decision:
    by_site, by_file = defaultdict(list), defaultdict[tuple[int, str], dict[Found, Status]](dict)
    for one, status in statuses.items():
        by_site[one.file, one.sighting.site].append(one)
        by_file[one.file, one.path][one] = status
    best = [max(rivals, key=lambda one: _fit(fix, one)) for rivals in by_site.values()]
    decision = _weighed(fix, {one: statuses[one] for one in best})
    # A target may hold the code twice, and one copy without the fix is enough.
    for others in by_file.values():
        if _is_second_copy(fix, [*others], best) and _weighed(fix, others).status == "missing":
            decision = _Decision("missing", None, {**decision.places, **others})
    return decision


def _weighed(fix: Fix, places: Mapping[Found, Status]) -> _Decision:
    if not places:
        return _Decision("absent", None, places)
    missing, applied, unclear = (
        sum(_weight(fix, one) for one, own in places.items() if own == status)
        for status in ("missing", "applied", "unclear")
    )
    if missing and missing >= 3 * applied:
        return _Decision("missing", None, places)
    is_intact = any(own == "missing" and one.sighting.near >= 0.9 for one, own in places.items())
    if is_intact or 3 * missing > applied:
        return _Decision("unclear", _PARTLY, places)
    # A few small sites can read as fixed by chance, so enough of the fix must be there in the files that are.
    expected = sum(site.weight for file in {one.file for one in places} for site in fix.files[file].sites)
    if applied < max(unclear / 2, expected / 4):
        return _Decision("unclear", _DIFFERENT, places)
    # Much older code may never have had what a fix removes.
    adds_code = any(own == "applied" and len(_site(fix, one).new.core) >= 8 for one, own in places.items())
    if applied < fix.weight / 4 and not adds_code:
        return _Decision("unclear", _TOO_LITTLE, places)
    return _Decision("applied", None, places)


def _is_certain(decision: _Decision) -> bool:
    if decision.status == "missing":
        return all(_is_as_before(one.sighting) for one in decision.places)
    return decision.status != "unclear"


def _is_as_before(sighting: Sighting) -> bool:
    return sighting.old >= 0.9 and sighting.new <= 0.1


def _with_history(fix: Fix, statuses: Mapping[Found, Status], first: _Decision, history: History) -> _Decision:
    """Code that upstream left as it was, or put back, counts for neither side. Such a place is marked "absent"."""
    dated = dict(statuses)
    for one, era in history.eras(fix, [one for one, status in first.places.items() if status != "applied"]).items():
        if era == "both" or (era == "later" and (_is_as_before(one.sighting) or _is_foreign(fix, one))):
            dated[one] = "absent"
        elif not _is_foreign(fix, one):
            dated[one] = "applied" if era == "later" else "missing"
    second = _decided(fix, dated)
    places = {one: status for one, status in second.places.items() if status != "absent"}
    if not places and all(_is_foreign(fix, one) for one in second.places):
        return _Decision("absent", _BY_HISTORY["absent"], {})
    if second.status in (first.status, "unclear"):
        return first
    return _Decision(second.status, _BY_HISTORY[second.status], places)


def _is_foreign(fix: Fix, one: Found) -> bool:
    """Whether a place lies in some other file than the fix's, going by both name and content."""
    return file_name(one.path) != file_name(fix.files[one.file].path) and one.sighting.likeness < 0.5


def _is_second_copy(fix: Fix, others: Sequence[Found], best: Sequence[Found]) -> bool:
    other = others[0]
    if any(one.path == other.path for one in best):
        return False
    closest = max(one.sighting.likeness for one in best if one.file == other.file)
    has_the_name = file_name(other.path) == file_name(fix.files[other.file].path)
    return other.sighting.likeness >= max(0.5, closest * (0.6 if has_the_name else 0.9))


def _fit(fix: Fix, one: Found) -> tuple[float, bool, str]:
    sighting = one.sighting
    return sighting.near + sighting.wide + sighting.likeness, one.path.endswith(fix.files[one.file].path), one.path


def _site(fix: Fix, one: Found) -> Site:
    return fix.files[one.file].sites[one.sighting.site]


def _weight(fix: Fix, one: Found) -> float:
    return _site(fix, one).weight
