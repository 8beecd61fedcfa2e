"""Read a commit's id, message and date from the text above its diff."""

import email.policy
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from itertools import filterfalse

from gitvec.git.changes import Commit

ONE_LINE = re.compile(rb"[0-9a-f]{7,64}(?: |\n)")
"""How `git log --oneline` starts a commit."""

_ID = re.compile(r"(?m)\A(?:From|commit) ([0-9a-f]{7,64})\b|^(?:# Node ID |changeset: +\d+:)([0-9a-f]{12,40})$")
_FIELD = re.compile(r"(?m)^([A-Za-z][\w-]*):[ \t]*(.*(?:\n[ \t].*)*)\n")
# These fields of a mail or a DEP-3 header can name the flaw, and so stay in the message.
_TELLING_FIELD = re.compile(r"(?i)bug|cve|origin$|upstream|applied-upstream|fixes|references")
_TAG_LINE = re.compile(r"(?i)(Upstream-Status|CVE|Signed-off-by|From|Author|Date|Origin|Forwarded|Bug[\w-]*):")
_PATCH_PREFIX = re.compile(r"(?i)^(re: *)?(\[[^]]*\] *)*?\[[^]]*\b(PATCH|RFC)[^]]*\] *")
_END_OF_MESSAGE = re.compile(r"(?m)^(--- *$| \S.{0,300} \| +(\d+|Bin)\b)")
_REF_NAMES = re.compile(r"^\((HEAD\b|tag: |origin/)[^)]*\) ")
_DATE_FORMS = ("%a %b %d %H:%M:%S %Y %z", "%Y-%m-%d %H:%M:%S %z", "%Y-%m-%dT%H:%M:%S%z")


def describe(headers: Sequence[bytes]) -> Commit:
    """Join the headers that stand above one diff. The first that has an id gives the subject, or else the last."""
    commits = [_commit(header) for header in headers]
    main = next((commit for commit in commits if commit.id), commits[-1])
    others = [commit.message for commit in commits if commit is not main]
    return Commit(main.id, "\n\n".join(filter(None, [main.message, *others])), main.date)


def without_signature(lines: Sequence[bytes]) -> bytes:
    """Return the text after a diff without the signature, such as git's version, that ends a mail."""
    return re.sub(rb"\A\s*--[ \t\r]*\n.*\n", b"", b"\n".join(lines) + b"\n").lstrip(b"\n")


def _commit(header: bytes) -> Commit:
    text = _text(header).lstrip("\n")
    stated = _ID.search(text)
    commit = stated[1] or stated[2] if stated else ""
    if ONE_LINE.match(header):
        commit, message = re.split(r"\s", text, maxsplit=1)
        message, date = _REF_NAMES.sub("", message), None
    elif text.startswith("# HG changeset patch"):
        message, date = re.sub(r"\A(#.*\n)+", "", text), _mercurial_date(text)
    elif commit and text.startswith("changeset:"):
        message, date = re.split(r"(?m)^(?:summary|description):\s*", text, maxsplit=1)[-1], _date(text)
    elif commit and text.startswith("commit "):
        fields, _, body = text.partition("\n\n")
        message, date = re.sub(r"(?m)^    ", "", _END_OF_MESSAGE.split(body, maxsplit=1)[0]), _date(fields)
    else:
        message, date = _titled(text), _date(text)
    return Commit(commit, _END_OF_MESSAGE.split(message, maxsplit=1)[0].strip(), date)


def _text(header: bytes) -> str:
    try:
        return header.decode()
    except UnicodeDecodeError:
        with suppress(LookupError, ValueError):
            if charset := re.search(rb'(?i)charset="?([\w-]+)', header):
                return header.decode(charset[1].decode(), errors="replace")
        return header.decode(errors="replace")


def _titled(text: str) -> str:
    """Return the message of a mail, of a DEP-3 header or of free text."""
    text = re.sub(r"(?m)^#+( DP:)? ?|^#!.*\n", "", text) if text.startswith("#") else text
    text = re.sub(r"\AFrom \S.* \d{4}\b.*\n(?=[\w-]+:)", "", text)
    if not (title := re.search(r"(?aim)^(Subject|Description):", text)):
        # Tags such as "Upstream-Status:" often come first, and make no subject.
        lines = _END_OF_MESSAGE.split(text, maxsplit=1)[0].split("\n")
        prose, tags = ("\n".join(choose(_TAG_LINE.match, lines)).strip() for choose in (filterfalse, filter))
        return f"{prose}\n\n{tags}"
    start = text.rfind("\n\n", 0, title.start()) + 1
    block, _, body = text[start:].partition("\n\n")
    fields = _FIELD.findall(f"{block}\n")
    name, value = next(field for field in fields if field[0] == title[1])
    if name.lower() == "description":
        subject, _, details = re.sub(r"(?m)^[ \t](\.$)?", "", value).strip().partition("\n")
    else:
        decoded = email.policy.default.header_factory("Subject", re.sub(r"\n[ \t]+", " ", value[:2000]))
        subject, details = _PATCH_PREFIX.sub("", str(decoded).strip()), ""
    # As in git am, a header at the top of a mail's body replaces the mail's own.
    if re.match(r"((From|Date): .*\n){0,2}Subject: ", body) and re.search(r"(?im)^(To|Message-Id):", block):
        return _titled(re.sub(r"(?im)^(To|Message-Id):.*\n", "", body))
    body = re.sub(r"\AFrom: .*\n\n", "", _END_OF_MESSAGE.split(body, maxsplit=1)[0])
    telling = [f"{name}: {value}" for name, value in fields if _TELLING_FIELD.match(name) and "<" not in value]
    parts = subject, details, _FIELD.sub("", f"{block}\n"), body, text[:start], "\n".join(telling)
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def _date(text: str) -> str | None:
    # Where `git log` gives two dates, the later line is the commit's, which a scan of the repository reports too.
    for stated in re.findall(r"(?m)^CommitDate: +(.*)", text) or re.findall(r"(?im)^Date: +(.*)", text):
        for form in _DATE_FORMS:
            with suppress(ValueError):
                return datetime.strptime(stated, form).isoformat()
        with suppress(ValueError, OverflowError):
            return parsedate_to_datetime(stated).isoformat()
    return None


def _mercurial_date(text: str) -> str | None:
    with suppress(ValueError, OverflowError, OSError):
        if stated := re.search(r"(?m)^# Date (\d+) (-?\d+)$", text):
            # Mercurial counts the zone in seconds west of Greenwich.
            return datetime.fromtimestamp(int(stated[1]), timezone(timedelta(seconds=-int(stated[2])))).isoformat()
    return None
