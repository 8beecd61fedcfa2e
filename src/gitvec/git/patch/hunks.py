"""Read one hunk in the unified, context or normal format, forgiving the hand edits that GNU patch forgives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gitvec.errors import GitvecError

_UNIFIED = re.compile(rb"@@ +-(\d{1,9})(?:,(\d{1,9}))? +\+(\d{1,9})(?:,(\d{1,9}))? *@@? ?(.*)")
_CONTEXT_OLD = re.compile(rb"\*\*\* (\d{1,9})(?:,(\d{1,9}))? \*\*\*\*?\s*$")
_CONTEXT_NEW = re.compile(rb"--- (\d{1,9})(?:,(\d{1,9}))? ----?\s*$")
_NORMAL = re.compile(rb"(\d{1,9})(?:,\d+)?[acd](\d{1,9})(?:,\d+)?$")
_STARS = b"*" * 15
_SURPLUS = re.compile(rb" |\+(?!\+\+ )|-(?!-(\s*$|-))")
_TRIMMED_LINES = 3


class PatchError(GitvecError):
    """Its message continues a sentence that starts with the patch's name."""


@dataclass(frozen=True)
class Hunk:
    old_start: int
    new_start: int
    heading: str
    old: bytes
    new: bytes


def starts_hunk(lines: Sequence[bytes], at: int) -> bool:
    line, following = line_at(lines, at), line_at(lines, at + 1)
    return bool(
        line.startswith(b"@@ -")
        or _UNIFIED.match(line)
        or (line.startswith(_STARS) and _CONTEXT_OLD.match(following))
        or (_NORMAL.match(line) and following.startswith((b"<", b">")))
    )


def read_hunk(lines: Sequence[bytes], at: int) -> tuple[Hunk, int]:
    """Return the hunk that starts at this line, and the position after it."""
    reader = {b"@": _unified, b"*": _context}.get(lines[at][:1], _normal)
    return reader(lines, at)


def line_at(lines: Sequence[bytes], at: int) -> bytes:
    return lines[at] if at < len(lines) else b""


def _unified(lines: Sequence[bytes], at: int) -> tuple[Hunk, int]:
    if not (header := _UNIFIED.match(lines[at])):
        raise _damaged(lines[at], "has no line numbers")
    old_left, new_left = int(header[2] or 1), int(header[4] or 1)
    body = []
    at += 1
    while (old_left > 0 or new_left > 0) and at < len(lines) and not _ends_early(lines, at, old_left, new_left):
        # Editors and mailers drop the space before a blank line or a tab.
        line = b" " + lines[at] if lines[at][:1] in (b"", b"\t", b"\f") else lines[at]
        if line[:1] not in b" +-\\":
            break
        body.append(line)
        old_left -= line[:1] in b" -"
        new_left -= line[:1] in b" +"
        at += 1
    if max(old_left, new_left) > 0 and not (old_left == new_left <= _TRIMMED_LINES and body):
        raise _damaged(header[0], "is shorter than it says")
    # Changes that were added by hand without raising the counts are read too.
    end = at
    while _SURPLUS.match(line_at(lines, end)):
        end += 1
    while end > at and lines[end - 1].startswith(b" "):
        end -= 1
    body += lines[at:end]
    old, new = ([line[1:] for line in body if line[:1] in marks] for marks in (b" -", b" +"))
    return _hunk(header[1], header[3], header[5], old, new), end


def _ends_early(lines: Sequence[bytes], at: int, old_left: int, new_left: int) -> bool:
    """Whether a line that looks like a removal is a mail's signature or the next file's header."""
    if not lines[at].startswith(b"--") or old_left != new_left:
        return False
    if lines[at].rstrip() == b"--":
        return line_at(lines, at + 1)[:1] not in (b" ", b"+", b"-", b"\t", b"\\")
    if not (lines[at].startswith(b"--- ") and line_at(lines, at + 1).startswith(b"+++ ")):
        return False
    return starts_hunk(lines, at + 2) and (old_left > 1 or lines[at - 1].startswith(b" "))


def _context(lines: Sequence[bytes], at: int) -> tuple[Hunk, int]:
    old_range = _CONTEXT_OLD.match(lines[at + 1])
    assert old_range
    old, middle = _context_side(lines, at + 2, old_range)
    if not (new_range := _CONTEXT_NEW.match(line_at(lines, middle))):
        raise _damaged(old_range[0], "has no second half")
    new, end = _context_side(lines, middle + 1, new_range)
    if not any(line.strip() for line in new) and any(line.startswith(b"!") for line in old):
        raise _damaged(old_range[0], "has no second half")
    # A side without changes is left out, and consists of the other's unchanged lines.
    old_text, new_text = (
        [line[2:] for line in side or [line for line in other if line[:1] in b" "]]
        for side, other in ((old, new), (new, old))
    )
    return _hunk(old_range[1], new_range[1], lines[at].lstrip(b"* "), old_text, new_text), end


def _context_side(lines: Sequence[bytes], start: int, span: re.Match[bytes]) -> tuple[list[bytes], int]:
    count = int(span[2] or span[1]) - int(span[1]) + 1
    side: list[bytes] = []
    at = start
    while at < len(lines) and re.match(rb"[-+! ]([ \t]|$)|$|\\", lines[at]):
        if not lines[at].startswith(b"\\"):
            if len(side) == count:
                break
            side.append(lines[at])
        at += 1
    return side if any(side) else [], at


def _normal(lines: Sequence[bytes], at: int) -> tuple[Hunk, int]:
    header = _NORMAL.match(lines[at])
    assert header
    end = at + 1
    while line_at(lines, end).startswith((b"<", b">", b"\\")) or line_at(lines, end) == b"---":
        end += 1
    old, new = ([line[2:] for line in lines[at:end] if line.startswith(mark)] for mark in (b"<", b">"))
    return _hunk(header[1], header[2], b"", old, new), end


def _hunk(old_start: bytes, new_start: bytes, heading: bytes, old: list[bytes], new: list[bytes]) -> Hunk:
    old_text, new_text = (b"".join(line + b"\n" for line in side) for side in (old, new))
    return Hunk(int(old_start), int(new_start), heading.decode(errors="replace"), old_text, new_text)


def _damaged(header: bytes, fault: str) -> PatchError:
    return PatchError(f"is a damaged patch (the hunk {header[:60].decode(errors='replace')} {fault}); export it again")
