"""Find each file's diff in a text, and the prose that stands between them."""

import re
from dataclasses import dataclass, field

from gitvec.git.patch.hunks import Hunk, PatchError, line_at, read_hunk, starts_hunk
from gitvec.git.paths import unquoted

_NO_FILE = b"/dev/null"
_GIT_FIELD = re.compile(
    rb"(?:index (?P<blobs>\w+\.\.\w+) ?|(?:old|new|new file|deleted file) mode )(?P<mode>\d{6})?"
    rb"|(?:rename|copy) from (?P<old>.*)|(?:rename|copy) to (?P<new>.*)|(?:dis)?similarity index "
)
_BINARY_DATA = re.compile(rb"(literal|delta) \d+$|[A-Za-z](\S{5})+$|$")
_DIFFERING = re.compile(rb"(Binary files|Files) (.{1,4096}?) and (.{1,4096}) differ$")
_ONLY_IN = re.compile(rb"Only in (\S.{0,4096}?): (.*)")
_TIMESTAMP = re.compile(rb"\t.*| (\d{4}-\d\d-\d\d \d\d:|(Mon|Tue|Wed|Thu|Fri|Sat|Sun) \w{3} +\d).*")
_EPOCH = re.compile(rb"\s(1970-01-01|1969-12-31) \d\d:|\(nonexistent\)")
# What diff, quilt, Subversion and CVS write before a file.
_BANNER = re.compile(
    rb"diff (-|\S+ \S+$)|Index: |index \w+\.\.|={8}|=== |RCS file: |retrieving revision |Common subdirectories: |\\"
    rb"|Property changes on: |_{8}|\w+: svn:|## -\d"
)


@dataclass
class FileDiff:
    prose: list[bytes]
    """The lines since the previous file that belong to no diff."""
    old_name: bytes = b""
    new_name: bytes = b""
    hunks: list[Hunk] = field(default_factory=list)
    modes: list[str] = field(default_factory=list)
    blobs: list[str] = field(default_factory=list)
    whole: bool = False
    """Whether the file is added or deleted, so that its hunk is all of it."""
    binary: bool = False
    absent: bool = False
    """Whether the patch says that the file differs, and not how."""

    @property
    def paths(self) -> tuple[str, str]:
        """The old and the new path. An added or deleted file has its one path twice."""
        names = [unquoted(name) for name in (self.old_name, self.new_name) if name and name != _NO_FILE] or [""]
        # Git puts one of several pairs of different letters in front.
        if len(names) == 1 or names[0][:2] != names[1][:2]:
            names = [re.sub(r"^[abciow]/", "", name) for name in names]
        return names[0], names[-1]


def read_diffs(text: bytes) -> tuple[list[FileDiff], list[bytes]]:
    """Return the diffs, and the prose after the last one."""
    lines = text.removesuffix(b"\n").split(b"\n")
    diffs: list[FileDiff] = []
    prose: list[bytes] = []
    banner_name, at, nameless = b"", 0, False
    while at < len(lines):
        line, diff = lines[at], FileDiff(prose)
        if line.startswith((b"diff --cc ", b"diff --combined ")):
            raise PatchError("holds the combined diff of a merge; export it with --first-parent")
        if (end := _header(lines, at, diff)) > at:
            if diffs and diffs[-1].absent and diffs[-1].paths == diff.paths:  # An edit has split git's header.
                diff.prose = diffs.pop().prose
            diffs.append(diff)
            prose, banner_name, at = [], b"", end
        elif starts_hunk(lines, at) and banner_name:  # A normal diff has no other header.
            diffs.append(FileDiff(prose, new_name=banner_name))
            prose, banner_name = [], b""
        elif starts_hunk(lines, at) and diffs:
            hunk, at = read_hunk(lines, at)
            diffs[-1].hunks.append(hunk)
            diffs[-1].absent, prose = False, []
        else:
            nameless |= starts_hunk(lines, at)  # Before the first file, it may be a quotation in the message.
            if not _BANNER.match(line):
                prose.append(line)
            elif line.startswith((b"diff ", b"Index: ")):
                banner_name = line.split()[-1]
            at += 1
    if nameless and not diffs:
        raise PatchError("has a hunk that names no file; export it with diff -u")
    return diffs, prose


def _header(lines: list[bytes], at: int, diff: FileDiff) -> int:
    """If a file's header starts at this line, fill `diff` from it. Return the position after it."""
    line = lines[at]
    if line.startswith(b"diff --git "):
        return _git_header(lines, at, diff)
    if differing := _DIFFERING.match(line):
        diff.old_name, diff.new_name = differing[2], differing[3]
        diff.absent = differing[1] == b"Files"
        diff.binary = not diff.absent
    elif only_in := _ONLY_IN.match(line):
        diff.new_name, diff.absent = b"/".join(only_in.groups()), True
    else:
        return _names(lines, at, diff)
    return at + 1


def _git_header(lines: list[bytes], at: int, diff: FileDiff) -> int:
    names = lines[at].removeprefix(b"diff --git ").strip()
    # Unless a later line says otherwise the two names are equally long, which tells them apart despite spaces.
    middle = len(names) // 2 if names[len(names) // 2 :].startswith(b" ") else names.rfind(b" ")
    diff.old_name, diff.new_name = names[: max(middle, 0)], names[middle + 1 :]
    at += 1
    while found := _GIT_FIELD.match(line_at(lines, at)):
        diff.old_name, diff.new_name = found["old"] or diff.old_name, found["new"] or diff.new_name
        diff.modes += [found["mode"].decode()] if found["mode"] else []
        diff.blobs += found["blobs"].decode().split("..") if found["blobs"] else []
        at += 1
    if line_at(lines, at).startswith((b"Binary files ", b"GIT binary patch")):
        diff.binary = True
        at += 1
        while at < len(lines) and _BINARY_DATA.match(lines[at]):
            at += 1
        return at
    # Two different blobs and no hunk mean that the patch was cut, unless the file is empty and added or deleted.
    diff.absent = bool(diff.blobs) and all(blob.strip("0") for blob in diff.blobs)
    return _names(lines, at, diff)


def _names(lines: list[bytes], start: int, diff: FileDiff) -> int:
    """Read the one or two lines that name a file. Prose can look like them, so a hunk has to follow."""
    end = start
    while end < start + 2 and line_at(lines, end).startswith((b"--- ", b"+++ ", b"*** ")):
        end += 1
    if end == start:
        return start
    hunk = next((at for at in range(end, end + 3) if line_at(lines, at).strip()), end)
    if not starts_hunk(lines, hunk):
        if [line[:4] for line in lines[start:end]] == [b"--- ", b"+++ "] and hunk == len(lines) and not diff.new_name:
            raise PatchError("is a damaged patch (it ends after a file's header); export it again")
        return start
    names = [_TIMESTAMP.sub(b"", line[4:].lstrip()).strip() for line in lines[start:end]]
    diff.old_name, diff.new_name = names[0] if len(names) == 2 else b"", names[-1]
    diff.whole = _NO_FILE in names or any(_EPOCH.search(line) for line in lines[start:end])
    return hunk
