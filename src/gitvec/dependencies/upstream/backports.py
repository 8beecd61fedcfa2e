"""Put a scan's commits and their known copies into groups that make the same change."""

from collections import Counter
from collections.abc import Iterable, Sequence

from gitvec.commits.backports import connected
from gitvec.commits.records import ScanRecord


def same_changes(records: Iterable[ScanRecord], copies: Sequence[tuple[str, str]]) -> dict[str, set[str]]:
    """Map each commit to those that make its change, itself included. `copies` has each copy and its original."""
    copies = list(dict.fromkeys(copies))
    originals = Counter(copy for copy, _ in copies)
    similar = ((record.commit, record.backport_of or record.commit) for record in records)
    groups = connected([*similar, *(pair for pair in copies if originals[pair[0]] == 1)])
    # A copy that squashes several commits has the change of each, but none of them has all of its change.
    for copy, original in copies:
        if originals[copy] > 1:
            groups.setdefault(original, {original}).add(copy)
    return groups
