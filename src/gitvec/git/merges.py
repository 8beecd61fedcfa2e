"""Find a merge's own changes: the lines that it adds to all of its parents, or removes from all of them.

They are read from git's combined diff, in which each line has one column of +, - or space for each parent.
"""

import math
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from weakref import WeakKeyDictionary

from gitvec.errors import SkipError
from gitvec.git.changes import FileChange, changed_file
from gitvec.git.objects import ObjectReader, ObjectStore, as_lines
from gitvec.git.paths import pathspecs, unquoted
from gitvec.git.process import GitError
from gitvec.runtime import limits

_BATCH = 500
_FEWEST_FOR_A_CORE = 16
_TOO_LARGE = b"too large"
"""Stands for a diff that git had too little memory to make."""
_MERGE_START = re.compile(rb"^([0-9a-f]{40,64})$", re.MULTILINE)
_FILE_START = re.compile(rb"^diff --cc (.*)\n", re.MULTILINE)
_HUNK_START = re.compile(rb"^@@@+ [-\d, ]+\+(\d+).*\n", re.MULTILINE)
# A blank line or a lone brace often counts as new only because of how git aligned the versions.
_WORD = re.compile(rb"[\w\x80-\xff]")


@dataclass(frozen=True)
class OwnChange:
    file: FileChange
    """The file in the first parent and in the merge."""
    undo: Sequence[tuple[int, int, list[bytes]]]
    """Which lines of the merge's version to replace, and with what. Empty if all of the file's change counts."""

    def isolated(self, reader: ObjectReader) -> FileChange:
        """Return the merge's version of the file, without its own changes and with them."""
        file = self.file
        if not self.undo or not isinstance(file.after, str):
            return file
        try:
            lines = reader.read(file.after).split(b"\n")
        except SkipError:  # Whoever reads the blob next reports the reason.
            return file
        for start, stop, earlier in reversed(self.undo):
            lines[start:stop] = earlier
        return FileChange(file.path, b"\n".join(lines), file.after, file.executable)


# What `with_own_changes` has found in each open store, by merge and paths. A worker that lacks it reads it again.
_found = WeakKeyDictionary[ObjectStore, dict[tuple[str, ...], list[OwnChange]]]()


def with_own_changes(store: ObjectStore, merges: Sequence[str], paths: Sequence[str], cores: int = 1) -> set[str]:
    """Return the merges that have changes of their own, or that cannot be read and so may have."""
    cores = 1 if store.promisor else cores  # A fetch can take long, and only the main thread can be interrupted.
    size = max(min(math.ceil(len(merges) / cores), _BATCH // cores), _FEWEST_FOR_A_CORE)
    batches, found = [merges[start : start + size] for start in range(0, len(merges), size)], set(merges)
    with ThreadPoolExecutor(cores) as threads:  # Git does the work, in processes of its own.
        in_order = threads.map if min(cores, len(batches)) > 1 else map
        for changes in in_order(partial(own_changes, store, paths=paths), batches):
            found -= {merge for merge, own in changes.items() if not own}
            _found.setdefault(store, {}).update(((merge, *paths), own) for merge, own in changes.items() if own)
    return found


def own_changes(store: ObjectStore, merges: Sequence[str], paths: Sequence[str]) -> dict[str, list[OwnChange]]:
    """Return the own changes of each merge that can be read."""
    found = _found.get(store, {})
    known = {merge: found[merge, *paths] for merge in merges if (merge, *paths) in found}
    return known | _read(store, [merge for merge in merges if merge not in known], paths)


def _read(store: ObjectStore, merges: Sequence[str], paths: Sequence[str]) -> dict[str, list[OwnChange]]:
    # Trees alone show which files differ from every parent. Most merges have none.
    listings = _diffs(store, merges, paths, "-c", "--raw", "--no-renames")
    blobs = re.findall(rb" ([0-9a-f]{40,64})(?= )", b"".join(listings.values()))
    store.prefetch(blob.decode() for blob in blobs if blob.strip(b"0"))
    diffs = {merge: b"" for merge, text in listings.items() if not text.strip()}
    # A file that one parent lacks may have been renamed. Looking for renames is slow, so only those merges pay.
    renaming = [merge for merge, text in listings.items() if re.search(rb"[: ]000000 ", text)]
    patch = "--cc", "-p", "--full-index", "-U1"
    diffs |= _diffs(store, [*listings.keys() - diffs.keys() - {*renaming}], paths, *patch, "--no-renames")
    diffs |= _diffs(store, renaming, paths, *patch, "--find-renames")
    return {merge: list(_files(diffs[merge], listings[merge])) for merge in merges if merge in diffs}


def _diffs(store: ObjectStore, merges: Sequence[str], paths: Sequence[str], *options: str) -> dict[str, bytes]:
    """Return git's output for each merge that can be read."""
    if not merges:
        return {}
    try:
        output = replace(store.fetching_git, memory=limits.MERGE_MEMORY).run(
            "diff-tree", "--stdin", "-r", *options, "--", *pathspecs(paths), stdin=as_lines(merges)
        )
    except GitError as error:
        if not (half := len(merges) // 2):
            return {merges[0]: _TOO_LARGE} if "-p" in options and "out of memory" in str(error).lower() else {}
        return _diffs(store, merges[:half], paths, *options) | _diffs(store, merges[half:], paths, *options)
    parts = _MERGE_START.split(output)
    return dict.fromkeys(merges, b"") | dict(zip(map(bytes.decode, parts[1::2]), parts[2::2], strict=True))


def _listed(listing: bytes) -> dict[str, tuple[FileChange, int]]:
    """Map the path of each file that differs from every parent to its change, and to the number of parents."""
    found = {}
    for line in filter(None, listing.split(b"\n")):
        description, _, name = line.lstrip(b":").partition(b"\t")
        # For n parents an entry has n + 1 modes, n + 1 blobs and a status.
        path, fields = unquoted(name), description.decode().split()[:-1]
        parents = len(fields) // 2 - 1
        found[path] = changed_file(path, fields[0], fields[parents], fields[parents + 1], fields[-1]), parents
    return found


def _files(diff: bytes, listing: bytes) -> Iterator[OwnChange]:
    listed = _listed(listing)
    if diff == _TOO_LARGE:  # All of each file's change counts, so that none can hide.
        yield from (OwnChange(file, ()) for file, _ in listed.values())
        return
    parts = _FILE_START.split(diff)
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        if (path := unquoted(name)) not in listed:
            continue
        file, parents = listed[path]
        header, *hunks = _HUNK_START.split(text)
        undo = [
            place
            for line, hunk in zip(hunks[::2], hunks[1::2], strict=True)
            for place in _places(max(int(line) - 1, 0), hunk, parents)
        ]
        if undo or re.search(rb"(?m)^(Binary files|deleted file)", header):
            yield OwnChange(file, undo)


def _places(position: int, hunk: bytes, parents: int) -> Iterator[tuple[int, int, list[bytes]]]:
    """Yield each run of changed lines that has one of the merge's own, with the lines that it replaced."""
    added, removed, unchanged = b"+" * parents, b"-" * parents, b" " * parents
    lines = [(line[:parents], line[parents:]) for line in hunk.split(b"\n") if line and not line.startswith(b"\\")]
    for _, group in groupby(lines, lambda line: line[0] == unchanged):
        run = list(group)
        start, position = position, position + sum(b"-" not in marks for marks, _ in run)
        if not (own := {marks for marks, text in run if marks in (added, removed) and _WORD.search(text)}):
            continue
        # New lines resolve a conflict, and so take the place of what the first parent had there.
        lost = b"-" if added in own else removed
        kept = [text for marks, text in run if marks.startswith(lost) or (b"-" not in marks and marks != added)]
        yield start, position, kept
