"""Read the terms of a candidate's changed lines, without parsing its files."""

import json
import os
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace

from gitvec.commits.find.history import file_kind
from gitvec.commits.find.terms import term_hashes
from gitvec.commits.reading.sources import read_side
from gitvec.errors import Reason, SkipError
from gitvec.git.changes import Commit, FileChange
from gitvec.git.history import read_commits
from gitvec.git.objects import ObjectReader, ObjectStore
from gitvec.model.words import word_hash
from gitvec.storage.cache import KeyValueCache
from gitvec.syntax.align import hunks

PLACES = ("lines", "functions", "context", "tests", "notes")
"""Changed code, the lines that open the blocks around it, its neighbours, added tests, and added prose."""

_CACHE_NAME, _CACHE_BYTES = "changes-1", 256 * 2**20
_MOST_FILES = {"code": 6, "test": 1, "changelog": 1, "documentation": 1}
_MOST_HUNKS, _HUNK_LINES, _CONTEXT_LINES, _LINES_BACK = 16, 30, 3, 1000
_PLACE_CHARACTERS, _LINE_CHARACTERS, _MESSAGE_CHARACTERS = 5000, 300, 3000
_FILES_CONSIDERED, _SKETCH_SIZE, _RECENT = 100, 24, 2000


@dataclass(frozen=True)
class Change:
    message: str
    terms: list[list[int]]
    """For each of `PLACES`."""
    added: int
    removed: int
    """The numbers of lines of code."""
    sketch: list[int]
    """The lowest hashes of the changed lines, which tell a backport."""


class Changes(ExitStack):
    """Reads each commit's change once."""

    def __init__(self, store: ObjectStore, cache: bool) -> None:
        super().__init__()
        self._store, self._reader = store, self.enter_context(closing(ObjectReader(store)))
        self._kept = self.enter_context(KeyValueCache(_CACHE_NAME, _CACHE_BYTES)) if cache else None
        self._recent: dict[str, Change] = {}

    def read(self, commits: Sequence[str]) -> list[Change]:
        if len(self._recent) > _RECENT:
            self._recent.clear()
        if self._kept:
            for commit in set(commits).difference(self._recent):
                with suppress(ValueError, TypeError):  # The entry is absent or damaged.
                    self._recent[commit] = Change(*json.loads(self._kept.get(commit) or b""))
        if unread := [commit for commit in commits if commit not in self._recent]:
            self._read_from_git(unread)
        return [self._recent[commit] for commit in commits]

    def _read_from_git(self, commits: Sequence[str]) -> None:
        listed = read_commits(self._store, self._reader, commits, lambda _: False, ())
        chosen = [replace(commit, files=_first_files(commit)) for commit in listed]
        if blobs := [blob for commit in chosen for file in commit.files for blob in file.blobs()]:
            self._store.prefetch(blobs)
        lasting = {}
        for commit in chosen:
            change, is_whole = _change(commit, self._reader)
            self._recent[commit.id] = change
            if is_whole:
                lasting[commit.id] = json.dumps([*vars(change).values()], separators=(",", ":")).encode()
        if self._kept:
            self._kept.put_many(lasting)


def _first_files(commit: Commit) -> list[FileChange]:
    files = commit.files[:_FILES_CONSIDERED]
    kinds = [file_kind(file.path) for file in files]
    return [
        file
        for kind, most in _MOST_FILES.items()
        for file in [file for file, its_kind in zip(files, kinds, strict=True) if its_kind == kind][:most]
    ]


def _change(commit: Commit, reader: ObjectReader) -> tuple[Change, bool]:
    """Also say whether all was read that another clone could have."""
    lines = defaultdict[str, list[bytes]](list)
    added, removed, keys, is_whole = 0, 0, set[int](), not commit.problem
    for file in reader.ahead(commit.files, FileChange.blobs):
        try:
            old, new = (read_side(side, file, reader).split(b"\n") for side in (file.before, file.after))
        except SkipError as skip:
            is_whole &= skip.reason != Reason.MISSING
            continue
        kind, earliest = file_kind(file.path), 0
        for start, stop, new_start, new_stop in hunks(old, new)[:_MOST_HUNKS]:
            gone, come = old[start:stop][:_HUNK_LINES], new[new_start:new_stop][:_HUNK_LINES]
            if kind != "code":
                lines["tests" if kind == "test" else "notes"] += come
                continue
            added, removed = added + len(come), removed + len(gone)
            # The same line added in another file, or after another line, is another change.
            for side, part in enumerate((gone, come, old[start - 1 : start])):
                place = word_hash(f"{side} {os.path.basename(file.path)!r}")
                keys.update(zlib.crc32(b"".join(line.split()), place) for line in part if line.strip())
            lines["lines"] += come + gone
            lines["functions"] += _openings(new[max(new_start - _LINES_BACK, earliest) : new_start], (come or gone)[0])
            earliest = new_start
            lines["context"] += old[max(start - _CONTEXT_LINES, 0) : start] + old[stop : stop + _CONTEXT_LINES]
    texts = (b"\n".join(line[:_LINE_CHARACTERS] for line in lines[place])[:_PLACE_CHARACTERS] for place in PLACES)
    terms = [list(term_hashes(text.decode(errors="replace"))) for text in texts]
    return Change(commit.message[:_MESSAGE_CHARACTERS], terms, added, removed, sorted(keys)[:_SKETCH_SIZE]), is_whole


def _openings(lines: Sequence[bytes], changed: bytes) -> list[bytes]:
    """Return those of the lines before a change that open the blocks around it, to judge by their indentation.

    A label or a macro at the margin opens nothing.
    """
    found, least = [], max(len(changed) - len(changed.lstrip()), 1) if changed.strip() else _LINE_CHARACTERS
    for line in reversed(lines):
        code = line.lstrip()
        if len(line) - len(code) < least and (code[:1].isalpha() or code[:1] in (b"_", b"$")):
            if len(line) == len(code) and code.rstrip().endswith(b":") and b" " not in code:
                continue
            found.append(code)
            if not (least := len(line) - len(code)):
                break
    return found
