"""Prepare two versions of a C or C++ file for parsing.

Macros leave errors in most trees, which rules out reusing them, so shared sections are blanked to
parse less. Comments go too: the grammar ends a macro at one, and they sway its error recovery.
"""

import re

from gitvec.syntax.align import differing
from gitvec.syntax.unclosed import defused

_SECTION_END = b"\n}\n"
_COMMENT_OR_STRING = re.compile(
    rb"""/\*.*?\*/|//[^\n]*|"(?<=R")(\w*)\(.*?(?:\)\1"|\Z)|\\"|"(?:\\.|[^"\\\n])*"|'(?:\\.\w{0,8}|[^'\\\n])'""",
    re.DOTALL,
)
_LINE_END = re.compile(rb"\\?\n")


def prepared(before: bytes, after: bytes) -> tuple[bytes, bytes]:
    if before and after:
        before, after = _without_shared_sections(before, after)
    return _COMMENT_OR_STRING.sub(_blank, defused(before)), _COMMENT_OR_STRING.sub(_blank, defused(after))


def _blank(found: re.Match[bytes]) -> bytes:
    text = found[0]
    return b" " + b"".join(_LINE_END.findall(text)) if text.startswith(b"/") else text


def _without_shared_sections(before: bytes, after: bytes) -> tuple[bytes, bytes]:
    """Blank the top-level sections that two versions share, keeping line numbers."""
    sides = _sections(before), _sections(after)
    blanked = []
    for sections, changed in zip(sides, map(set, differing(*sides)), strict=True):
        blanked.append(
            b"".join(text if index in changed else b"\n" * text.count(b"\n") for index, text in enumerate(sections))
        )
    return blanked[0], blanked[1]


def _sections(text: bytes) -> list[bytes]:
    sections, start, position, in_comment = [], 0, 0, False
    while (found := text.find(_SECTION_END, position)) >= 0:
        opened, closed = text.rfind(b"/*", position, found), text.rfind(b"*/", position, found)
        in_comment = opened > closed or (in_comment and closed < 0)
        position = found + len(_SECTION_END)
        if not in_comment:
            sections.append(text[start:position])
            start = position
    return [*sections, text[start:]]
