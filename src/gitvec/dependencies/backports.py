"""Put a scan's commits and their known copies into groups that make the same change."""

from collections import Counter
from collections.abc import Iterable, Sequence

from gitvec.commits.records import ScanRecord


def same_changes(records: Iterable[ScanRecord], copies: Sequence[tuple[str, str]]) -> dict[str, set[str]]:
    """Map each commit to those that make its change, itself included. `copies` has each copy and its original."""
    records, copies = list(records), list(dict.fromkeys(copies))
    originals = Counter(copy for copy, _ in copies)
    groups = {record.commit: {record.commit} for record in records}
    similar = ((record.commit, record.backport_of) for record in records if record.backport_of)
    for pair in (*similar, *(pair for pair in copies if originals[pair[0]] == 1)):
        smaller, larger = sorted((groups.setdefault(commit, {commit}) for commit in pair), key=len)
        if smaller is not larger:
            larger |= smaller
            groups |= dict.fromkeys(smaller, larger)
    # A copy that squashes several commits has the change of each, but none of them has all of its change.
    for copy, original in copies:
        if originals[copy] > 1:
            groups.setdefault(original, {original}).add(copy)
    return groups
