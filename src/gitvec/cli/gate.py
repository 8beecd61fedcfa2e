"""Decide whether --fail-above or --strict fails a scan. Neither passes code that was not read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import gitvec
from gitvec.cli.console import counted
from gitvec.errors import Reason, first_few

_ID_LENGTH = 10
# A better clone always mends these, so no option lets them pass.
_INCOMPLETE_CLONE = {Reason.SHALLOW, Reason.MISSING}


@dataclass(frozen=True)
class Gate:
    fail_above: float | None
    strict: bool
    allow_empty: bool = False
    allow_unread: bool = False

    def objections(self, scans: "Sequence[gitvec.RepoScan]") -> Iterator[str]:
        """Yield each cause for which the scans must not pass."""
        if self.fail_above is None and not self.strict:
            return
        records = [record for scan in scans for record in scan.records]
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


def _above(records: "Sequence[gitvec.ScanRecord]", threshold: float) -> Iterator[str]:
    """A commit's text can talk a judge down, so a low judgement never outweighs a high score."""
    if scored := [record for record in records if (record.score or 0) > threshold]:
        yield f"{counted(len(scored), 'commit')} scored above {threshold}: {_ids(scored)}"
    if judged := [record for record in records if record.judgement and record.judgement.probability > threshold]:
        yield f"the judge put {counted(len(judged), 'commit')} above {threshold}: {_ids(judged)}"


def _ids(records: "Sequence[gitvec.ScanRecord]") -> str:
    return first_few([record.commit[:_ID_LENGTH] for record in records])
