"""Split a mailbox into its mails, and decode those that are encoded or have attachments.

The `mailbox` module is no help here: it needs a file, and splits at any line of a message that starts with "From ".
"""

import email
import re
from collections.abc import Iterator
from email.message import Message

from gitvec.git.patch.unpacking import unpacked

_ENVELOPE = rb"From \S[^\n]{0,200} \d?\d:\d\d[^\n]{0,20} \d{4}\b[^\n]*\n"
_HEADERS = re.compile(rb"(?m)^(%s)?((?:[A-Za-z][\w-]*:.*\n(?:[ \t].*\n)*)+)" % _ENVELOPE)
_CONTENT_FIELD = re.compile(rb"(?im)^Content-(Type|Transfer-Encoding):.*\n([ \t].*\n)*")
_ENCODED = re.compile(rb"(?i)quoted-printable|base64|multipart/|flowed")
_BASE64 = re.compile(rb"(?im)^Content-Transfer-Encoding: *base64")
_BOUNDARY = re.compile(rb'(?i)\bboundary=(?:"([^"\n]+)"|([^\s;]+))')
_DIFF = re.compile(rb"(?m)^(@@ -\d|\*{15}|diff )")
_OWN_MESSAGE = re.compile(rb"(?m)^(Subject: |Description: |commit [0-9a-f]{7}|# HG changeset patch)")


def plain_mails(text: bytes) -> Iterator[bytes]:
    """Yield each mail, and each attached patch, as plain text under its header. Other text passes through whole."""
    start, header, attachments_end = 0, b"", 0
    for found in _HEADERS.finditer(text):
        if found.start() < attachments_end or not (found[1] or _starts_mail(found[2], header)):
            continue
        yield from _decoded(text[start : found.start()], header)
        start, header = found.start(), found[0]
        if boundary := _BOUNDARY.search(header):
            # An attachment may have a mail's header of its own.
            attachments_end = text.find(b"\n--%s--" % (boundary[1] or boundary[2]), found.end())
    yield from _decoded(text[start:], header)


def _starts_mail(fields: bytes, previous: bytes) -> bool:
    """A mail saved without a mailbox's "From " line must be split off only if it, or the one before, needs decoding."""
    is_mail = re.search(rb"(?im)^Subject:", fields)
    return bool(is_mail and (_CONTENT_FIELD.search(fields) or _BASE64.search(previous)))


def _decoded(mail: bytes, header: bytes) -> Iterator[bytes]:
    if not any(_ENCODED.search(field[0]) for field in _CONTENT_FIELD.finditer(header)):
        yield mail
        return
    parts = [_body(part) for part in email.message_from_bytes(mail).walk() if not part.is_multipart()]
    message = b"".join(part for part in parts[:1] if not _DIFF.search(part))
    for part in [part for part in parts if _DIFF.search(part)] or [b""]:
        if message and _OWN_MESSAGE.search(part):
            yield from plain_mails(part)
        else:
            yield header + b"\n" + message + part


def _body(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    if not isinstance(content, bytes) or part.get_content_type() == "text/html":
        return b""
    content = unpacked(content).removesuffix(b"\n") + b"\n"
    if str(part.get_param("format")).lower() == "flowed":
        # RFC 3676 adds a space before a line that starts with one, and leaves one where it broke a line.
        content = re.sub(rb"(?m)^ ", b"", content)
        joint = b"" if str(part.get_param("delsp")).lower() == "yes" else b" "
        content = re.sub(rb"(?m)(?<=.)(?<!^--) \n", joint, content)
    return content
