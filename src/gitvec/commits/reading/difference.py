"""A commit as the symmetric difference of its path contexts (patch2vec, section 4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.reading.comparison import compare_files
from gitvec.commits.reading.edit import Edit, find_edit, plain_change, text_edit, unmatched
from gitvec.commits.reading.sources import SourceChange
from gitvec.commits.records import UnreadFile
from gitvec.errors import Reason, SkipError
from gitvec.git.changes import Commit
from gitvec.git.objects import ObjectReader
from gitvec.runtime import limits
from gitvec.syntax import files
from gitvec.syntax.bag import CHANGED, REMOVED, TEST, Bag, lowest, make_bag
from gitvec.syntax.forest import UNIT_ID
from gitvec.syntax.miner import PATH, Extraction
from gitvec.syntax.text.plain import TextChange

# These are indexed by a context's REMOVED and TEST flags. A context outside tests is 2**3 times as likely
# to be kept, so that a long test cannot crowd out the fix.
_SIDE_SHIFTS = np.array([3, 3, 0, 0], np.uint64)
_SIDE_SALTS = np.array([0, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


@dataclass(frozen=True)
class Difference:
    commit: Commit
    bag: Bag | None = None
    skipped: Reason | None = None
    unread: tuple[UnreadFile, ...] = ()
    """A file with the reason LEFT_OUT is among `sources`, and is missing only from the bag."""
    edits: Sequence[Edit] = ()
    ends: NDArray[np.uint32] | None = None
    """The two nodes of each of the bag's contexts, counting through the forests of `edits`."""
    sources: Sequence[SourceChange] = ()
    """Every file that was read and changed in more than comments and formatting, parsed or not."""


_Changed = list[tuple[SourceChange, Edit | TextChange]]


def difference(
    commit: Commit, reader: ObjectReader | None, settings: Extraction, max_bytes: int = limits.COMMIT_BYTES
) -> Difference:
    compared = compare_files(commit, reader, max_bytes, _Comparer(settings))
    if compared.skipped:
        return Difference(commit, None, compared.skipped, tuple(compared.unread))
    edits = _edits(commit, compared.changed, settings, compared.unread)
    bag, ends = _bag(edits, settings)
    sources = [source for source, _ in compared.changed]
    return Difference(commit, bag, None, tuple(dict.fromkeys(compared.unread)), edits, ends, sources)


@dataclass
class _Comparer:
    """Finds what changed in each file of one commit. Past the limit on contexts, it reads words instead."""

    settings: Extraction
    contexts: int = 0

    def __call__(self, source: SourceChange) -> Edit | TextChange | None:
        try:
            change = find_edit(source, self.settings) if self.contexts <= limits.CONTEXTS else plain_change(source)
        except SkipError as skip:
            if skip.reason != Reason.CONTEXT_COUNT:
                raise
            change = plain_change(source)  # A large table of data has too many paths, but its words can be read.
        self.contexts += len(change.contexts) if isinstance(change, Edit) else 0
        return change


def _edits(commit: Commit, changed: _Changed, settings: Extraction, unread: list[UnreadFile]) -> list[Edit]:
    """Choose what enters the bag, and add the rest to `unread`.

    Path-context models learned from parsed code in files that are plainly a project's own. Where a commit
    has such code, nothing else may shift its score.
    """
    plain = {file.path for file in commit.files if files.is_plainly_code(file.path, file.marked)}
    edits = [change for source, change in changed if isinstance(change, Edit) and source.path in plain]
    if not edits:
        contexts = 0
        for source, change in sorted(changed, key=lambda pair: files.is_test(pair[0].path)):
            edits.append(change if isinstance(change, Edit) else text_edit(source, change, settings))
            if (contexts := contexts + len(edits[-1].contexts)) > limits.CONTEXTS:
                break
    in_bag = {id(edit.source) for edit in edits}
    unread += [UnreadFile(source.path, Reason.LEFT_OUT) for source, _ in changed if id(source) not in in_bag]
    return edits


def _bag(edits: Sequence[Edit], settings: Extraction) -> tuple[Bag, NDArray[np.uint32]]:
    # If no context differs, no path is long enough to show the change, so the contexts around it are used.
    differs = any(edit.differs for edit in edits)
    sizes = [len(edit.keys) if edit.differs == differs else 0 for edit in edits]
    keys = np.concatenate([edit.keys[:size] for edit, size in zip(edits, sizes, strict=True)])
    ends = np.concatenate([edit.context_flags[:size] for edit, size in zip(edits, sizes, strict=True)])
    # What merely moved to another function or file cancels too, unless that is all there is.
    kept = unmatched(keys, ends)
    rows = np.flatnonzero(kept if differs and kept.any() else ~np.zeros_like(kept))
    sides, ranks = ends[rows] & (REMOVED | TEST), keys[rows]
    ranks ^= _SIDE_SALTS[sides]
    ranks >>= _SIDE_SHIFTS[sides]
    sample = _contexts_at(edits, sizes, rows[lowest(ranks, settings.max_contexts)])
    flags = np.concatenate([edit.flags for edit in edits])
    features = np.concatenate([edit.forest.features for edit in edits])
    return make_bag(sample, features, flags, _sizes(edits, flags, sides)), sample[:, :PATH]


def _contexts_at(edits: Sequence[Edit], sizes: Sequence[int], rows: NDArray[np.intp]) -> NDArray[np.uint32]:
    """Fetch contexts by their ascending rows among all the edits', with ends that count through all forests."""
    starts = list(accumulate(sizes, initial=0))
    bounds = np.searchsorted(rows, starts).tolist()
    parts, nodes = [], 0
    for edit, start, first, last in zip(edits, starts, bounds, bounds[1:], strict=False):
        if last > first:
            parts.append(edit.contexts[rows[first:last] - start])
            parts[-1][:, :PATH] += nodes
        nodes += len(edit.flags)
    return np.concatenate(parts)


def _sizes(edits: Sequence[Edit], flags: NDArray[np.uint8], sides: NDArray[np.integer]) -> NDArray[np.float32]:
    """Count what `bag.SHAPE` names."""
    units, touched, places = [0] * 4, (set[str](), set[str]()), [0, 0]
    for edit in edits:
        changed = np.flatnonzero(edit.flags & CHANGED)
        changed_flags = dict(
            zip(edit.forest.nodes[changed, UNIT_ID].tolist(), edit.flags[changed].tolist(), strict=True)
        )
        for unit_flags in changed_flags.values():
            units[unit_flags - CHANGED] += 1
        in_test = files.is_test(edit.source.path)
        touched[in_test].add(edit.source.path)
        places[in_test] += edit.places
    terminals = np.bincount(flags, minlength=2 * CHANGED)[CHANGED:]
    return np.array([*np.bincount(sides, minlength=4), *terminals, *units, *map(len, touched), *places], np.float32)
