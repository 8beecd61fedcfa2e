"""Split a patch into its commits, so that no two of them are taken for one."""

import re
from collections.abc import Iterator
from itertools import pairwise

from gitvec.git.changes import Commit
from gitvec.git.patch.diffs import FileDiff, read_diffs
from gitvec.git.patch.mail import plain_mails
from gitvec.git.patch.messages import ONE_LINE, describe, without_signature

Patch = tuple[Commit, list[FileDiff]]
"""A commit that has no files yet, and no id unless the patch states one, and its diffs."""

# No line of a hunk starts like these.
_LOG_ENTRY = rb"commit [0-9a-f]{7,64}\b.*\n(?:Merge:|Author:|tree |gpg:)|# HG changeset patch|changeset: +\d+:\w+$"
_NEW_MESSAGE = re.compile(rb"(?m)^(Subject|Description): ")
_DIFFSTAT = re.compile(rb"(?m)^---\n \S.* \| ")


def read_series(text: bytes) -> list[Patch]:
    series: list[Patch] = []
    notes: list[bytes] = []
    for mail in plain_mails(text):
        parts = [part for entry in _log_entries(mail) for part in _commits(entry)]
        for position, (header, diffs) in enumerate(parts, 1):
            # Distributions put notes, or a header of their own, above the commit that they took.
            if not diffs and not _is_git_log(header) and (position < len(parts) or not _is_mail(header)):
                notes.append(header)
                continue
            commit = describe([*notes, header])
            notes = []
            if diffs or _is_empty_commit(commit, header):
                series.append((commit, diffs))
    return series


def _log_entries(text: bytes) -> list[bytes]:
    start = ONE_LINE.pattern if ONE_LINE.match(text) else _LOG_ENTRY
    starts = {0, len(text), *(found.start() for found in re.finditer(rb"(?m)^(?:%s)" % start, text))}
    return [text[start:stop] for start, stop in pairwise(sorted(starts))]


def _commits(text: bytes) -> Iterator[tuple[bytes, list[FileDiff]]]:
    """Yield the text above each commit's diffs, and the diffs. Patches joined with cat have no other separator."""
    message_end = _message_end(text)
    diffs, rest = read_diffs(text[message_end:])
    header = text[:message_end] + b"\n".join(diffs[0].prose if diffs else rest) + b"\n"
    files: list[FileDiff] = []
    seen = set[tuple[str, str]]()
    delimited = _is_log_entry(header) or _is_mail(header)
    for diff in diffs:
        prose = without_signature(diff.prose)
        is_message = _NEW_MESSAGE.search(prose) or (not delimited and re.search(rb"(?m)^[^-+\s]", prose))
        # A file that becomes a link is deleted and added in one commit.
        is_repeated = not delimited and diff.paths in seen and not (diff.whole and files[-1].whole)
        if files and (is_message or is_repeated):
            yield header, files
            header, files, seen = prose, [], set()
            delimited = _is_mail(header)
        files.append(diff)
        seen.add(diff.paths)
    yield header, files


def _message_end(text: bytes) -> int:
    """In a mail that git wrote, a plain diff above the list of files is a quotation in the message."""
    if not (text.startswith(b"From ") and (listing := _DIFFSTAT.search(text))):
        return 0
    message = text[: listing.start()]
    is_one_message = len(_NEW_MESSAGE.findall(message)) == 1 and not re.search(rb"(?m)^(diff --git |---$)", message)
    return listing.start() if is_one_message and text.find(b"\ndiff --git ", listing.end()) >= 0 else 0


def _is_log_entry(header: bytes) -> bool:
    return bool(re.match(_LOG_ENTRY, header, re.MULTILINE) or ONE_LINE.match(header))


def _is_git_log(header: bytes) -> bool:
    return _is_log_entry(header) and not header.startswith(b"# HG")


def _is_mail(header: bytes) -> bool:
    return bool(re.search(rb"(?im)^Subject: ", header) and re.search(rb"(?im)^From[: ]", header))


def _is_empty_commit(commit: Commit, header: bytes) -> bool:
    """Without a diff, a reply or a cover letter is no commit, and a merge is left out as it is from a range."""
    is_left_out = ONE_LINE.match(header) or re.search(rb"(?m)^(Merge: |Subject: \[[^]]*\b0+/\d+\])", header)
    return bool(commit.id) and not is_left_out
