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


def same_code_lines(language: Language, old: Lexed, new: Lexed) -> bool:
    """Whether two versions certainly differ only in blank lines and in lines that hold nothing but comments."""
    if not language.unlexed:
        return False
    before, after = (_code_lines(as_array(version.text), version.regions).tobytes() for version in (old, new))
    # Compilers end a comment at a carriage return, and the lexer does not.
    return before == after and not any(b"\r" in one.text or re.search(language.unlexed, one.text) for one in (old, new))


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
            is_code |= region == STRING
            previous = region
        if region == CODE:
            is_code |= byte > _SPACE
            brackets += NESTING[byte]
        elif brackets > 0 and byte in (_QUOTE, _DOUBLE_QUOTE) and position > 1:  # There, a docstring is a value.
            is_code |= text[position - 2] == text[position - 1] == byte
        if byte == _NEWLINE:
            size = line_start = size if is_code else line_start
            in_comment = region == COMMENT and position + 1 < len(text) and regions[position + 1] == COMMENT
            is_code = region == STRING or (is_code and in_comment) or text[position - 1] == _BACKSLASH
    return out[: size if is_code else line_start]
