"""Complete one hunk of a patch into text that parses, without adding or removing a line."""

import re
import textwrap

from gitvec.syntax.languages import Language
from gitvec.syntax.unclosed import defused

_NOT_CODE = re.compile(rb"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
_COMMENT_END = re.compile(rb"(^|[\s*])\*/[ \t]*\\?$", re.MULTILINE)
_STARRED_LINES = re.compile(rb"(?:[ \t]*(?:\*(?:[ \t*][^\n]*)?)?(?<!;)\n)++")
_MARKUP_OR_CODE = re.compile(rb"\?>|<\?|^[ \t]*</?[a-zA-Z!]", re.MULTILINE)
_BRACKETS = re.compile(rb"[(){}[\]]")
_CLOSERS = {b"(": b")", b"{": b"}", b"[": b"]"}
_OPENERS = {b")": b"_(", b"}": b"{", b"]": b"["}
_HEADING_NAME = re.compile(r"(?!func\b)(\b[\w$]+) *\(|\b(?:def|class|struct|interface|module|impl|type) +([\w$.]+)")


def completed(language: Language, text: bytes) -> bytes:
    """Close the comments and brackets that the hunk's edges cut through."""
    if not text:
        return text
    if language.docstrings:  # Indentation is syntax here, and the hunk starts at any level.
        text = textwrap.dedent(text.decode("latin-1")).encode("latin-1")
    else:
        if _COMMENT_END.search(text.partition(b"/*")[0]) or _STARRED_LINES.fullmatch(text):
            text = b"/*" + text
        if text.rfind(b"/*") > text.rfind(b"*/") and re.search(rb"^[^\S\n]*/\*", text, re.MULTILINE):
            text = text[:-1] + b"*/\n"
    opening, open_brackets = b"", []
    for bracket in _BRACKETS.findall(_NOT_CODE.sub(b"", defused(text))):
        if bracket in _CLOSERS:
            open_brackets.append(bracket)
        elif open_brackets:
            open_brackets.pop()
        else:
            opening = _OPENERS[bracket] + opening
    first_sign = _MARKUP_OR_CODE.search(text)
    preamble = b"" if first_sign and first_sign[0] != b"?>" else language.preamble
    return preamble + opening + text + b"".join(_CLOSERS[bracket] for bracket in reversed(open_brackets)) + b"\n"


def heading_name(heading: str) -> str | None:
    """Return the function or class that a hunk's `@@` line names."""
    found = _HEADING_NAME.search(heading)
    return (found[1] or found[2]) if found else None
