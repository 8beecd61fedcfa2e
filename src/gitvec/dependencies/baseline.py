"""The commits that a person has already reviewed, as the review page exports them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gitvec.commits.records import ScanRecord
from gitvec.commits.scan import scan
from gitvec.dependencies.upstream.backports import same_changes
from gitvec.errors import GitvecError
from gitvec.git.ancestry.copies import find_copies
from gitvec.git.repository import Source, open_repository
from gitvec.storage.paths import StrPath
from gitvec.storage.tables import read_records

_ID = re.compile(r"[0-9a-f]{7,64}")


def read_baseline(path: StrPath) -> dict[str, str]:
    """Map each commit, or advisory's id, to its verdict: "fix" or "other". An empty label is no verdict."""
    verdicts = {}
    for line, row in read_records(Path(path), ["commit"]):
        if (label := row.get("label", "fix").lower()) not in ("fix", "other", ""):
            raise GitvecError(f"{path}, line {line}: the label must be fix or other, not {label!r}")
        if label:
            verdicts[row["commit"].lower() if _ID.fullmatch(row["commit"].lower()) else row["commit"]] = label
    return verdicts


def reviewed_commits(
    repo: Source | None, records: Sequence[ScanRecord], baseline: Mapping[str, str], **options: Any
) -> dict[str, str]:
    """Return the verdict on each record that the baseline names, or whose backport it names.

    `repo` is None for a patch. `options` are the `paths`, `model`, `jobs` and `cache` that the scan was given.
    """
    ids = [record.commit for record in records]
    verdicts = dict(baseline)
    copies: list[tuple[str, str]] = []
    if repo is not None and (names := list(filter(_ID.fullmatch, baseline))):
        with open_repository(repo, cache=options.get("cache", True)) as repository:
            resolved = zip(names, repository.resolve(names), strict=True)
            present = {commit: baseline[name] for name, commit in resolved if commit}
            verdicts |= present
            if ids and (outside := sorted(present.keys() - set(ids))):
                # A reviewed commit may lie on another branch. A scan of both tells whether they make the same change.
                copies = find_copies(repository, ids).pairs + find_copies(repository, outside).pairs
                records = [*records, *scan(repo, commits=[*ids, *outside], **options)]
    groups = same_changes(records, copies)
    found = {
        commit: [verdicts[twin] for twin in (commit, *sorted(groups[commit])) if twin in verdicts] for commit in ids
    }
    return {commit: labels[0] for commit, labels in found.items() if labels}
