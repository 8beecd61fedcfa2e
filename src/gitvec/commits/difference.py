"""A commit as the symmetric difference of its path contexts (patch2vec, section 4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.edit import Edit, SourceChange, find_edit, unmatched
from gitvec.commits.records import UnreadFile
from gitvec.errors import Reason, SkipError
from gitvec.git.changes import Commit, FileChange, pair_renames
from gitvec.git.objects import ObjectReader
from gitvec.runtime import limits
from gitvec.syntax import files
from gitvec.syntax.bag import CHANGED, REMOVED, TEST, Bag, lowest, make_bag
from gitvec.syntax.forest import UNIT_ID
from gitvec.syntax.miner import PATH, Extraction

# By a context's REMOVED and TEST flags. One outside tests is 2**3 times as likely to be kept, so
# that a long test cannot crowd out the fix.
_SIDE_SHIFTS = np.array([3, 3, 0, 0], np.uint64)
_SIDE_SALTS = np.array([0, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


@dataclass(frozen=True)
class Difference:
    commit: Commit
    bag: Bag | None = None
    skipped: Reason | None = None
    unread: tuple[UnreadFile, ...] = ()
    edits: Sequence[Edit] = ()
    ends: NDArray[np.uint32] | None = None
    """The two nodes of each of the bag's contexts, counting through the forests of `edits`."""


def difference(
    commit: Commit, reader: ObjectReader | None, settings: Extraction, max_bytes: int = limits.COMMIT_BYTES
) -> Difference:
    if commit.problem:
        return Difference(commit, skipped=commit.problem)
    unread: list[UnreadFile] = []
    try:
        code = _code_files(commit.files, unread)
        edits = _edits(_sources(code, reader, max_bytes, unread), settings, unread)
        if edits:
            bag, ends = _bag(edits, settings)
            return Difference(commit, bag, None, tuple(unread), edits, ends)
        order = list(Reason)
        reason = max((file.reason for file in unread), key=order.index, default=None)
        reason = reason or (Reason.NO_CODE_CHANGE if code else Reason.NO_CODE_FILES)
    except SkipError as skip:
        reason = skip.reason
    return Difference(commit, None, reason, tuple(unread))


def _code_files(changes: Sequence[FileChange], unread: list[UnreadFile]) -> list[FileChange]:
    code = []
    for change in changes:
        supported = files.language_of(change.path)
        if change.submodule:
            unread.append(UnreadFile(change.path, Reason.SUBMODULE))
        elif not supported and not files.is_unsupported_code(change.path, change.executable):
            continue
        elif change.before == change.after:  # a new mode, a link or a rename in a patch
            code += [change] if supported else []
        elif files.is_excluded(change.path, change.marked):
            unread.append(UnreadFile(change.path, Reason.EXCLUDED))
        elif supported:
            code.append(change)
        else:
            unread.append(UnreadFile(change.path, Reason.UNSUPPORTED))
    unread[:] = dict.fromkeys(unread)
    if len({change.path for change in code}) > limits.FILES_PER_COMMIT:
        raise SkipError(Reason.FILE_COUNT)
    return code


def _sources(
    code: Sequence[FileChange], reader: ObjectReader | None, max_bytes: int, unread: list[UnreadFile]
) -> list[SourceChange]:
    loaded, size = [], 0
    for change in code:
        try:
            before, after = (_text(side, change, reader) for side in (change.before, change.after))
        except SkipError as skip:
            unread.append(UnreadFile(change.path, skip.reason))
            continue
        loaded.append(replace(change, before=before, after=after))
        size += len(before) + len(after)
        if size > max_bytes:
            raise SkipError(Reason.FILE_COUNT)
    return [
        SourceChange(change.path, language, change.before, change.after, change.fragment)  # type: ignore[arg-type]
        for change in pair_renames(loaded)
        if change.before != change.after and (language := files.language_of(change.path))
    ]


def _text(side: str | bytes, change: FileChange, reader: ObjectReader | None) -> bytes:
    if isinstance(side, str):
        if not reader:
            raise SkipError(Reason.ABSENT)
        side = reader.read(side)
    if len(side) > limits.FILE_BYTES:
        raise SkipError(Reason.FILE_SIZE)
    return files.source_text(side, change.marked)


def _edits(sources: Sequence[SourceChange], settings: Extraction, unread: list[UnreadFile]) -> list[Edit]:
    edits, contexts = [], 0
    for source in sources:
        try:
            edit = find_edit(source, settings)
        except SkipError as skip:
            unread.append(UnreadFile(source.path, skip.reason))
            continue
        if edit:
            edits.append(edit)
            contexts += len(edit.contexts)
            if contexts > limits.CONTEXTS:
                raise SkipError(Reason.CONTEXT_COUNT)
    return edits


def _bag(edits: Sequence[Edit], settings: Extraction) -> tuple[Bag, NDArray[np.uint32]]:
    # If no context differs, the change lies beyond what paths show, and those around it stand in.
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
    return make_bag(sample, features, flags, _shape(edits, flags, sides)), sample[:, :PATH]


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


def _shape(edits: Sequence[Edit], flags: NDArray[np.uint8], sides: NDArray[np.integer]) -> NDArray[np.float32]:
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
