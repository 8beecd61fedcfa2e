"""The words around a commit's code: its paths, functions, new comments, test names and changelog lines."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gitvec.commits.reading.sources import SourceChange, read_side
from gitvec.errors import SkipError
from gitvec.git.changes import Commit
from gitvec.git.objects import ObjectReader
from gitvec.syntax.files import is_changelog, is_test
from gitvec.syntax.text.hunks import FileHunks
from gitvec.syntax.text.lexer import LINE, START

_DESCRIBED_FILES, _DESCRIBED_HUNKS, _CHANGELOGS = 12, 6, 3
_CHARACTERS = 600
_BYTES_BACK = 8000
_HEADING = re.compile(
    rb"[\s}]*+(?!(?:if|for|while|switch|else|elif|elsif|catch|return|foreach|with|try|case)\b)"
    rb"(?:(?:async )?(?:def|sub) +([\w.]+)|(?:func \(.*?\))?[^(=]*?\b(\w++) *+(?:[:=] *(?:async +)?(?:function *)?)?\()"
)
_TEST_NAME = re.compile(
    rb"""\b(?:def|func|function|fn|fun|void) +`?(\w[\w ]*)|\b(?:it|test|describe|context|Run)[ (]+['"]([^'"\n]+)"""
)


def surrounding_texts(
    changed: Sequence[tuple[SourceChange, FileHunks]], places: Sequence[tuple[FileHunks, int]], changelog: list[bytes]
) -> dict[str, str]:
    """`places` holds the first changed line of each hunk outside tests."""
    tested = [found for source, found in changed if is_test(source.path)][:_DESCRIBED_FILES]
    described = sorted(changed, key=lambda pair: is_test(pair[0].path))[:_DESCRIBED_FILES]
    texts = {
        "paths": [source.path.encode(errors="replace") for source, _ in described],
        "functions": [_heading(*place) for place in places[:_DESCRIBED_HUNKS]],
        "comments": [line for _, found in described for line in _added_comments(found)],
        "tests": [b"".join(name) for found in tested for name in _test_names(found)],
        "changelog": changelog,
    }
    return {place: text for place, parts in texts.items() if (text := _joined(parts))}


def _heading(found: FileHunks, line: int) -> bytes:
    """Guess from the indentation which function a line lies in. This is far cheaper than parsing."""
    tokens, least = found.new.tokens, None
    if not len(tokens):
        return b""
    start = int(tokens[min(int(np.searchsorted(tokens[:, LINE], line)), len(tokens) - 1), START])
    for text in reversed(found.new.text[max(start - _BYTES_BACK, 0) : start].split(b"\n")):
        code = text.lstrip()
        if least is None:
            least = max(len(text) - len(code), 1)
        elif len(text) - len(code) < least and code[:1].isalpha():
            if heading := _HEADING.match(code[:200]):
                return heading[1] or heading[2]
            least = max(len(text) - len(code), 1)
    return b""


def _added_comments(found: FileHunks) -> list[bytes]:
    if not found.old.text:  # A new file's comments are mostly its licence.
        return []
    old, new = found.old.comments(), found.new.comments()
    return [] if old == new else list(Counter(map(bytes.strip, new)) - Counter(map(bytes.strip, old)))


def _test_names(found: FileHunks) -> list[tuple[bytes, bytes]]:
    return [name for line in _added_lines(found.old.text, found.new.text) for name in _TEST_NAME.findall(line[:200])]


def changelog_text(commit: Commit, reader: ObjectReader | None) -> str:
    return _joined(changelog_lines(commit, reader))


def changelog_lines(commit: Commit, reader: ObjectReader | None) -> list[bytes]:
    lines = []
    for change in [file for file in commit.files if is_changelog(file.path)][:_CHANGELOGS]:
        with suppress(SkipError):
            lines += _added_lines(read_side(change.before, change, reader), read_side(change.after, change, reader))
    return lines


def _added_lines(before: bytes, after: bytes) -> list[bytes]:
    old = set(before.split(b"\n"))
    return [line for line in after.split(b"\n") if line not in old and line.strip()]


def _joined(parts: Sequence[bytes]) -> str:
    return b"\n".join(dict.fromkeys(filter(None, parts)))[:_CHARACTERS].decode(errors="replace")
