"""Choose the commits to judge, and rank them again once they are judged.

The hits of a search for a flaw's fix are chosen and ranked for each advisory apart.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gitvec.commits.find.records import FindRecord, Ranked, by_advisory
from gitvec.commits.records import Judgement, ScanRecord
from gitvec.errors import GitvecError

TOP = 50


def request_id(record: ScanRecord) -> str:
    return record.request_id if isinstance(record, FindRecord) else record.commit


def can_be_judged(record: ScanRecord) -> bool:
    """A hit may be the fix even though the detector could not score it."""
    return not record.skipped or isinstance(record, FindRecord)


def candidates(records: Iterable[ScanRecord], top: int | None) -> list[ScanRecord]:
    """Return the first `top` scored commits, counting a change and its backports once."""
    if top is not None and top < 1:
        raise GitvecError(f"the number of commits to judge must be at least 1, not {top}")
    changes = (record for record in records if can_be_judged(record) and not record.backport_of)
    return [record for ranking in by_advisory(changes).values() for record in ranking[:top]]


def apply_judgements(records: Iterable[Ranked], judgements: Mapping[str, Judgement]) -> list[Ranked]:
    """Give the records their judgements, and put the judged ones first, by probability. The rest keep their order.

    A backport without a judgement of its own takes that of the commit whose change it repeats.
    """
    judged = []
    for record in records:
        judgement = judgements.get(request_id(record)) or judgements.get(record.backport_of or "")
        judged.append(replace(record, judgement=judgement) if judgement and can_be_judged(record) else record)
    return [record for ranking in by_advisory(judged).values() for record in sorted(ranking, key=by_judgement)]


def by_judgement(record: ScanRecord) -> tuple[bool, float]:
    return (False, -record.judgement.probability) if record.judgement else (True, 0)
