"""Decide whether --fail-above or --strict fails a scan, an audit or a search for missing fixes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import gitvec
from gitvec.cli.console import counted
from gitvec.errors import Reason, first_few
from gitvec.report.text import short_id

# A better clone always mends these, so no option lets them pass.
_INCOMPLETE_CLONE = {Reason.SHALLOW, Reason.MISSING}


@dataclass(frozen=True)
class Gate:
    """Neither option passes code that was not read."""

    fail_above: float | None
    strict: bool
    allow_empty: bool = False
    allow_unread: bool = False

    def objections(self, scans: "Sequence[gitvec.RepoScan]", reviewed: Collection[str] = ()) -> Iterator[str]:
        """Yield each cause for which the scans must not pass. A commit that a person has `reviewed` is no cause."""
        if self.fail_above is None and not self.strict:
            return
        records = [record for scan in scans for record in scan.records if record.commit not in reviewed]
        if self.fail_above is not None:
            yield from _above(records, self.fail_above)
        yield from self._unread(records)
        if failed := [scan.name for scan in scans if scan.error]:
            yield f"some repositories were not scanned: {first_few(failed)}"
        if not self.allow_empty and (empty := [scan.name for scan in scans if not scan.records and not scan.error]):
            where = f" in {first_few(empty)}" if any(empty) else ""
            yield (
                f"no commit was selected{where}, so nothing was checked: the commit list or range is empty, or the "
                "date or paths match nothing; give --allow-empty if that is expected"
            )

    def _unread(self, records: "Sequence[gitvec.ScanRecord]") -> Iterator[str]:
        commits = defaultdict[Reason, list[gitvec.ScanRecord]](list)
        for record in records:
            reasons = {file.reason for file in record.unread}
            if record.skipped and not record.skipped.harmless:
                reasons.add(record.skipped)
            elif not record.skipped and not self.strict:
                # Vendored and generated files are left out on purpose when the commit's own code has a score.
                reasons.discard(Reason.EXCLUDED)
            if self.allow_unread and not self.strict:
                reasons &= _INCOMPLETE_CLONE
            for reason in sorted(reasons):
                commits[reason].append(record)
        for reason, unread in commits.items():
            yield f"{counted(len(unread), 'commit')} changed code that was not read ({reason}): {_ids(unread)}"
        if not self.strict and commits.keys() - _INCOMPLETE_CLONE:
            yield "review what was not read by hand, or give --allow-unread to go by the scores alone"


@dataclass(frozen=True)
class AuditGate:
    """Nearly every project has a dependency that cannot be audited, so only --strict minds all of those."""

    fail_above: float | None
    strict: bool
    allow_upgrades: bool = False
    allow_unread: bool = False

    def objections(self, records: "Sequence[gitvec.AuditRecord]") -> Iterator[str]:
        records = [record for record in records if record.skipped not in (gitvec.Skip.LOCAL, gitvec.Skip.UNCHANGED)]
        if self.fail_above is not None:
            for record in records:
                if not (self.allow_upgrades and record.change == "upgraded"):
                    yield from (f"{record.package} {record.version}: {it}" for it in _lacks(record, self.fail_above))
        if self.strict:
            if names := [it.package for it in records if it.skipped or it.warning or _unread_reasons(it)]:
                yield f"not audited in full: {first_few(names)}"
        elif self.fail_above is not None:
            if names := [record.package for record in records if _unread_reasons(record) & _INCOMPLETE_CLONE]:
                yield f"the clone is shallow or lacks objects, so fetch it in full: {first_few(names)}"
            none_audited = all(record.skipped for record in records) and not any(it.change for it in records)
            names = [it.package for it in records if it.has_failed or it.lacks_advisories or none_audited]
            if names and not self.allow_unread:
                yield f"could not audit {first_few(names)}; give --allow-unread to go by the other dependencies alone"


@dataclass(frozen=True)
class MissingGate:
    fail_above: float | None
    strict: bool

    def objections(self, records: "Sequence[gitvec.MissingRecord]") -> Iterator[str]:
        lacking = [record for record in records if record.status == "missing"]
        if self.fail_above is not None and (above := [it for it in lacking if it.likelihood > self.fail_above]):
            yield f"fixes above {self.fail_above} are missing: {_pairs(above)}"
        if self.strict and (doubtful := [it for it in records if it.status == "unclear" or it.unread]):
            yield f"unclear or not read in full: {_pairs(doubtful)}"


def lowest_score(min_score: float | None, fail_above: float | None) -> float:
    """Whatever fails the gate must be among the findings."""
    from gitvec.dependencies.records import MIN_SCORE

    return min(MIN_SCORE if min_score is None else min_score, 1 if fail_above is None else fail_above)


def _pairs(records: "Sequence[gitvec.MissingRecord]") -> str:
    return first_few([f"{short_id(record.commit)} in {record.target}" for record in records])


def _lacks(record: "gitvec.AuditRecord", threshold: float) -> Iterator[str]:
    """An advisory is a certainty, and so counts as a score of 1."""
    yield from _above([finding for finding in record.findings if not finding.verdict], threshold)
    if threshold < 1 and (known := [advisory.id for advisory in record.advisories if not advisory.verdict]):
        yield f"affected by {first_few(known)}"


def _unread_reasons(record: "gitvec.AuditRecord") -> set[Reason]:
    commits = [commit for commit in record.commits if not commit.complete and not commit.verdict]
    return {reason for it in commits for reason in (it.skipped, *(file.reason for file in it.unread)) if reason}


def _above(records: "Sequence[gitvec.ScanRecord]", threshold: float) -> Iterator[str]:
    """A commit's text can talk a judge down, so a low judgement never outweighs a high score."""
    if scored := [record for record in records if (record.score or 0) > threshold]:
        yield f"{counted(len(scored), 'commit')} scored above {threshold}: {_ids(scored)}"
    if judged := [record for record in records if record.judgement and record.judgement.probability > threshold]:
        yield f"the judge put {counted(len(judged), 'commit')} above {threshold}: {_ids(judged)}"


def _ids(records: "Sequence[gitvec.ScanRecord]") -> str:
    return first_few([short_id(record.commit) for record in records])
