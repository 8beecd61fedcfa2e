"""Undo what happens to a patch as a whole: compression, UTF-16, Windows line ends, colours and indentation."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable

from gitvec.git.patch.hunks import PatchError
from gitvec.runtime import limits

_COMPRESSED: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_COLOUR = rb"\x1b\[[\d;]*m"
_TAR_MARK = slice(257, 263)


def unpacked(content: bytes) -> bytes:
    content = _decompressed(content)
    if content.startswith(b"PK\3\4") or content[_TAR_MARK] in (b"ustar\0", b"ustar "):
        raise PatchError("is an archive; unpack it and give the patches, joined with cat")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if re.search(rb"(?m)^" + _COLOUR + rb"@@ -", content):
        content = re.sub(_COLOUR, b"", content)
    # As GNU patch does, accept a diff whose every line is indented alike.
    margins = set(re.findall(rb"(?m)^([ \t|]*)@@ -\d", content))
    if len(margins) == 1 and (margin := margins.pop()).isspace() and not re.search(rb"(?m)^(diff|\+\+\+) ", content):
        content = re.sub(rb"(?m)^" + margin, b"", content)
    return content


def _decompressed(content: bytes) -> bytes:
    opener = next((opener for mark, opener in _COMPRESSED.items() if content.startswith(mark)), None)
    if opener and len(content) <= limits.PATCH_BYTES:
        try:
            with opener(io.BytesIO(content)) as file:
                content = file.read(limits.PATCH_BYTES + 1)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise PatchError(f"cannot be decompressed ({error}); download it again") from None
    if len(content) > limits.PATCH_BYTES:
        raise PatchError(f"is larger than {limits.PATCH_BYTES // 2**20} MB; scan the repository instead")
    return content
