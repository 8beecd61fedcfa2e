"""Align two sequences: lines of a file, functions of a class or terminals of a tree."""

from collections.abc import Hashable, Sequence

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

Hunk = tuple[int, int, int, int]
"""Start and stop in the old sequence, then start and stop in the new one."""

_MOST_WORK = 2**34
"""Aligning costs the length times the number of differences. This much takes a few seconds."""


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    """Return the stretches in which the two sequences differ, in order.

    Very long sequences with very many differences get one stretch, from the first difference to the last.
    """
    if len(old) * len(new) > _MOST_WORK:
        most = _MOST_WORK // max(len(old), len(new))
        if Levenshtein.distance(old, new, score_cutoff=most, score_hint=32) > most:
            head = Prefix.similarity(old, new)
            tail = Postfix.similarity(old[head:], new[head:])
            return [(head, len(old) - tail, head, len(new) - tail)]
    found: list[Hunk] = []
    # The hint selects the banded algorithm, whose cost follows the size of the change.
    for tag, start, stop, new_start, new_stop in Levenshtein.opcodes(old, new, score_hint=32).as_list():
        if tag == "equal":
            continue
        if found and found[-1][1] == start and found[-1][3] == new_start:
            start, _, new_start, _ = found.pop()
        found.append((start, stop, new_start, new_stop))
    return found


def differing(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[list[int], list[int]]:
    """Return the positions in each sequence that have no counterpart in the other."""
    found = hunks(old, new)
    return (
        [position for start, stop, _, _ in found for position in range(start, stop)],
        [position for _, _, start, stop in found for position in range(start, stop)],
    )
