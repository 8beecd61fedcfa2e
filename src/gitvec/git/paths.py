"""File names and globs as git writes and reads them."""

import os
import re
from collections.abc import Sequence

_ESCAPES = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))


def pathspecs(globs: Sequence[str]) -> list[str]:
    """Read each glob both ways that git can: `*.java` at any depth, and `src/**/*.java` in `src` too."""
    return [spec for glob in globs for spec in ([glob] if glob.startswith(":") else [glob, f":(glob){glob}"])]


def unquoted(name: bytes) -> str:
    """Undo the quotes and C escapes with which git writes a name that has unusual characters."""

    def unescaped(escape: re.Match[bytes]) -> bytes:
        octal, letter = escape.groups()
        return bytes([int(octal, 8) if octal else _ESCAPES.get(letter[0], letter[0])])

    if name.startswith(b'"') and name.endswith(b'"'):
        name = re.sub(rb"\\(?:([0-3][0-7]{2})|(.))", unescaped, name[1:-1])
    return os.fsdecode(name)
