"""Choose the commits to judge, and rank them again once they are judged."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from gitvec.commits.records import Judgement, ScanRecord
from gitvec.errors import GitvecError

TOP = 50


def candidates(records: Iterable[ScanRecord], top: int | None) -> list[ScanRecord]:
    """Return the first `top` scored commits, counting a change and its backports once."""
    if top is not None and top < 1:
        raise GitvecError(f"the number of commits to judge must be at least 1, not {top}")
    return [record for record in records if not record.skipped and not record.backport_of][:top]


def apply_judgements(records: Iterable[ScanRecord], judgements: Mapping[str, Judgement]) -> list[ScanRecord]:
    """Give the records their judgements, and put the judged ones first, by probability. The rest keep their order.

    A backport without a judgement of its own takes that of the commit whose change it repeats.
    """
    judged = []
    for record in records:
        judgement = judgements.get(record.commit) or judgements.get(record.backport_of or "")
        judged.append(replace(record, judgement=judgement) if judgement and not record.skipped else record)
    return sorted(judged, key=by_judgement)


def by_judgement(record: ScanRecord) -> tuple[bool, float]:
    return (False, -record.judgement.probability) if record.judgement else (True, 0)
