"""The words around a commit's code: its paths, functions, new comments, test names and changelog lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Postfix, Prefix

from gitvec.commits.reading.sources import SourceChange, read_side
from gitvec.errors import SkipError
from gitvec.git.changes import Commit
from gitvec.git.objects import ObjectReader
from gitvec.runtime.jit import kernel
from gitvec.syntax.files import is_changelog, is_test
from gitvec.syntax.text.cutting import FileHunks
from gitvec.syntax.text.regions import Bytes
from gitvec.syntax.tokens import as_array

_DESCRIBED_FILES, _DESCRIBED_HUNKS, _CHANGELOGS = 12, 6, 3
_CHARACTERS = 600
_MOST_SEARCHED = 30
_BYTES_BACK, _LINE_BYTES = 8000, 200
_NEWLINE = ord("\n")
_IS_SPACE, _IS_LETTER = (
    np.array([test(bytes([byte])) for byte in range(256)]) for test in (bytes.isspace, bytes.isalpha)
)
_HEADING = re.compile(
    rb"[\s}]*+(?!(?:if|for|while|switch|else|elif|elsif|catch|return|foreach|with|try|case)\b)"
    rb"(?:(?:async )?(?:def|sub) +([\w.]+)|(?:func \(.*?\))?[^(=]*?\b(\w++) *+(?:[:=] *(?:async +)?(?:function *)?)?\()"
)
_TEST_NAME = re.compile(
    rb"""\b(?:def|func|function|fn|fun|void) +`?(\w[\w ]*)|\b(?:it|test|describe|context|Run)[ (]+['"]([^'"\n]+)"""
)


class Place(NamedTuple):
    """A line of a file's new version, counted from 0."""

    source: SourceChange
    hunks: FileHunks
    line: int

    def heading(self) -> bytes:
        """Guess from the indentation which function it lies in. This is far cheaper than parsing."""
        new = self.hunks.new
        for start, stop in _outer_lines(as_array(new.text), self.hunks.openers, self.line).tolist():
            if name := _declared_name(new.text[start : min(stop, start + _LINE_BYTES)]):
                return name
        return b""


def surrounding_texts(
    changed: Sequence[tuple[SourceChange, FileHunks]], places: Sequence[Place], changelog: Sequence[bytes]
) -> dict[str, str]:
    """`places` holds the first changed line of each hunk."""
    outside_tests = [place for place in places if not is_test(place.source.path)]
    tested = [found for source, found in changed if is_test(source.path)][:_DESCRIBED_FILES]
    described = sorted(changed, key=lambda pair: is_test(pair[0].path))[:_DESCRIBED_FILES]
    texts: dict[str, Iterable[bytes]] = {
        "paths": [source.path.encode(errors="replace") for source, _ in described],
        "functions": map(Place.heading, outside_tests[:_DESCRIBED_HUNKS]),
        "comments": (line for _, found in described for line in _added_comments(found)),
        "tests": (name for found in tested for name in _test_names(found)),
        "changelog": changelog,
    }
    return {place: text for place, parts in texts.items() if (text := _joined(parts))}


@lru_cache(maxsize=4096)
def _declared_name(line: bytes) -> bytes | None:
    named = _HEADING.match(line)
    return named and (named[1] or named[2])


@kernel()
def _outer_lines(text: Bytes, openers: NDArray[np.int32], line: int) -> NDArray[np.int32]:
    """Go up from a line, and return the bounds of each line that opens with a letter further left than all below it."""
    row = 0
    while row + 1 < len(openers) and openers[row, 0] < line:
        row += 1
    stop = int(openers[row, 1])
    floor, least, count = max(stop - _BYTES_BACK, 0), 0, 0
    bounds = np.empty((_BYTES_BACK, 2), np.int32)
    while stop >= floor:
        start = stop
        while start > floor and text[np.uint64(start - 1)] != _NEWLINE:
            start -= 1
        code = start
        while code < stop and _IS_SPACE[text[np.uint64(code)]]:
            code += 1
        if not least:
            least = max(code - start, 1)
        elif code - start < least and code < stop and _IS_LETTER[text[code]]:
            bounds[count, 0], bounds[count, 1], least = code, stop, max(code - start, 1)
            count += 1
        stop = start - 1
    return bounds[:count]


def _added_comments(found: FileHunks) -> list[bytes]:
    # A new file's comments are mostly its licence.
    if not found.old.text or (old := found.old.comments()) == (new := found.new.comments()):
        return []
    return list(Counter(map(bytes.strip, new.split(b"\n"))) - Counter(map(bytes.strip, old.split(b"\n"))))


def _test_names(found: FileHunks) -> Iterator[bytes]:
    """A file of tests can be very long, so only a line with a new name is looked for outside the part that changed."""
    old, new, named = found.old, found.new, set[bytes]()
    old_lines = b"\n%s\n" % old.text
    for line in _added_lines(old.text[old.span], new.text[new.span]):
        names = [*map(b"".join, _TEST_NAME.findall(line[:_LINE_BYTES]))]
        if not named.issuperset(names) and b"\n%s\n" % line not in old_lines:
            named.update(names)
            yield from names


def changelog_text(commit: Commit, reader: ObjectReader | None) -> str:
    return _joined(changelog_lines(commit, reader))


def changelog_lines(commit: Commit, reader: ObjectReader | None) -> list[bytes]:
    lines = []
    for change in [file for file in commit.files if is_changelog(file.path)][:_CHANGELOGS]:
        with suppress(SkipError):
            lines += _new_lines(read_side(change.before, change, reader), read_side(change.after, change, reader))
    return lines


def _new_lines(before: bytes, after: bytes) -> list[bytes]:
    """As `_added_lines`. A changelog can be very long, so a few lines are searched for without splitting all of it."""
    start = after.rfind(b"\n", 0, Prefix.similarity(before, after)) + 1
    stop = after.find(b"\n", max(len(after) - Postfix.similarity(before, after), start))
    changed = after[start:stop] if stop >= 0 else after[start:]
    if changed.count(b"\n") > _MOST_SEARCHED:
        return _added_lines(before, changed)
    old_lines = b"\n%s\n" % before
    return [line for line in changed.split(b"\n") if line.strip() and b"\n%s\n" % line not in old_lines]


def _added_lines(before: bytes, after: bytes) -> list[bytes]:
    old = set(before.split(b"\n"))
    return [line for line in after.split(b"\n") if line not in old and line.strip()]


def _joined(parts: Iterable[bytes]) -> str:
    """Join the distinct parts, and ask for no more of them than there is room for."""
    kept, size = dict[bytes, None](), 0
    for part in parts:
        if part and part not in kept:
            kept[part], size = None, size + len(part) + 1
            if size > _CHARACTERS:
                break
    return b"\n".join(kept)[:_CHARACTERS].decode(errors="replace")
