"""Recognise without parsing that a change touches only whole lines of comments.

The lexer can mistake part of a string for a comment. Within one line that is hard to rule out, so a line with any code
must stay exactly as it was. Across lines it takes one of the few forms that `Language.unlexed` lists.
"""

import re

import numpy as np

from gitvec.runtime.jit import kernel
from gitvec.syntax.languages import Language
from gitvec.syntax.text.lexer import Lexed
from gitvec.syntax.text.regions import CODE, COMMENT, NESTING, STRING, Bytes
from gitvec.syntax.tokens import as_array

_NEWLINE, _SPACE, _BACKSLASH, _QUOTE, _DOUBLE_QUOTE = b"\n \\'\""


def is_understood(language: Language, old: Lexed, new: Lexed) -> bool:
    """Whether two versions are free of the strings and comments that the lexer would lose track of."""
    return not language.unlexed or all(
        version.regions[found.start()] == COMMENT
        for version in (old, new)
        for found in re.finditer(language.unlexed, version.text)
    )


def same_code_lines(old: Lexed, new: Lexed) -> bool:
    before, after = (_code_lines(as_array(version.text), version.regions).tobytes() for version in (old, new))
    return before == after


@kernel()
def _code_lines(text: Bytes, regions: Bytes) -> Bytes:
    """Return the text without the lines that hold only comments and spaces, unless they may be part of the code."""
    out = np.empty(len(text), np.uint8)
    size = line_start = brackets = 0
    is_code, previous, quote = False, CODE, 0
    for position in range(len(text)):
        byte, region = text[position], regions[position]
        out[size] = byte
        size += 1
        if region != previous:
            # The lexer ends an open string with its line, and so does not know where it really ends.
            if previous == STRING and quote and text[position - 1] != quote:
                return text.copy()
            quote = byte if byte in (_QUOTE, _DOUBLE_QUOTE) else 0
            is_code |= region == STRING or (quote > 0 and brackets > 0)  # Inside brackets, a docstring is a value.
            previous = region
        if region == CODE:
            is_code |= byte > _SPACE
            brackets += NESTING[byte]
        if byte == _NEWLINE:
            size = line_start = size if is_code else line_start
            in_comment = region == COMMENT and position + 1 < len(text) and regions[position + 1] == COMMENT
            is_code = region == STRING or (is_code and in_comment) or text[position - 1] == _BACKSLASH
    return out[: size if is_code else line_start]
