"""Read `git diff`, `git format-patch`, `git log -p` and plain unified diffs as commits."""

import codecs
import email
import email.policy
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import product

from unidiff import PatchedFile, PatchSet, UnidiffParseError

from gitvec.errors import GitvecError, SkipError
from gitvec.git.changes import Commit, FileChange
from gitvec.git.objects import ObjectReader
from gitvec.git.paths import unquoted
from gitvec.git.repository import Repository
from gitvec.runtime import limits

_COMMIT_START = re.compile(
    r"^(?=(?:From ([0-9a-f]{40,64}) Mon Sep 17 00:00:00 2001$"
    r"|commit ([0-9a-f]{7,64})\b.*\n(?:Merge:|Author:|tree )|([0-9a-f]{7,64}) .*\ndiff --git ))",
    re.MULTILINE,
)
# A message may quote a plain diff, so git's own header is looked for first.
_DIFF_STARTS = [re.compile(start, re.MULTILINE) for start in ("^diff --git ", r"^--- .*\n\+\+\+ ")]
_ONLY_IN = re.compile(r"^Only in (.*): (.*)$", re.MULTILINE)
_BLOBS = re.compile(r"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
# Latin-1 maps bytes to characters one to one, so content in any encoding passes through whole.
_BYTES = "latin-1"
_DATE_FORMS = ("%a %b %d %H:%M:%S %Y %z", "%Y-%m-%d %H:%M:%S %z", "%Y-%m-%dT%H:%M:%S%z")


def read_patch(
    content: bytes, name: str, repository: Repository | None, wanted: Callable[[str], object]
) -> list[Commit]:
    """Return the patch's commits. `wanted` files are whole where `repository` has a version that fits."""
    if len(content) > limits.PATCH_BYTES:
        raise GitvecError(f"{name} is larger than {limits.PATCH_BYTES // 2**20} MB; scan the repository instead")
    text = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").decode(_BYTES)
    if re.search(r"^diff --(cc|combined) ", text, re.MULTILINE):
        raise GitvecError(f"{name} holds the combined diff of a merge; export it with --first-parent")
    files = _WholeFiles(repository) if repository else None
    starts: dict[int, str | None] = {0: None}
    starts |= {found.start(): found[found.lastindex or 0] for found in _COMMIT_START.finditer(text)}
    commits, uses = [], Counter[str]()
    try:
        for (start, commit), stop in zip(starts.items(), [*list(starts)[1:], len(text)], strict=True):
            part = text[start:stop]
            cut = next((found.start() for pattern in _DIFF_STARTS if (found := pattern.search(part))), len(part))
            if cut == len(part) and (not commit or "\nMerge: " in part):
                continue  # A merge without a diff is left out, as from a range.
            changes = [change for file in PatchSet(_lines(part[cut:])) for change in _changes(file, files, wanted)]
            changes += [FileChange(_decoded("/".join(path)), b"", "absent") for path in _ONLY_IN.findall(part)]
            marks = repository.store.marks([change.path for change in changes]) if repository else {}
            uses[commit := commit or name] += 1
            message, date = _header(_decoded(part[:cut]))
            marked = [replace(change, marked=marks.get(change.path)) for change in changes]
            unique = f"{commit}#{uses[commit]}" if uses[commit] > 1 else commit
            commits.append(Commit(unique, message, date, marked))
    except UnidiffParseError as error:
        raise GitvecError(f"{name} is a damaged patch ({str(error).strip()[:120]}); export it again") from None
    finally:
        if files:
            files.reader.close()
    if not any(commit.files for commit in commits):
        raise GitvecError(f"{name} holds no unified diff; give the output of git diff, git format-patch or diff -u")
    return commits


class _WholeFiles:
    """Finds the version of a file that a patch was made from, or that it made."""

    def __init__(self, repository: Repository) -> None:
        self.reader = ObjectReader(repository.store)
        self._store, self._head = repository.store, repository.resolve(["HEAD"])[0]
        self._patched: dict[str, bytes] = {}

    def sides(self, file: PatchedFile) -> tuple[bytes, bytes] | None:
        for content in self._versions(file):
            if (after := _apply(file, content, reverse=False)) is not None:
                self._patched[_paths(file)[-1]] = after
                return content, after
            if (before := _apply(file, content, reverse=True)) is not None:
                return before, content
        return None

    def _versions(self, file: PatchedFile) -> Iterator[bytes]:
        old_path, path = _paths(file)[0], _paths(file)[-1]
        blobs = _BLOBS.search("".join(file.patch_info or ()))
        self._store.prefetch(blob for blob in (blobs.groups() if blobs else ()) if len(blob) >= 40)
        yield from self._read(*(blobs.groups() if blobs else ()))
        if old_path in self._patched:
            yield self._patched[old_path]
        if self._head:
            # `diff -ru old new` leaves the name of a folder in front of each path.
            paths = dict.fromkeys([old_path, path, path.partition("/")[2]])
            yield from self._read(*(f"{self._head}:{name}" for name in paths if name and name.isprintable()))

    def _read(self, *names: str) -> Iterator[bytes]:
        for name in names:
            with suppress(SkipError):
                yield self.reader.read(name).replace(b"\r\n", b"\n")


def _changes(file: PatchedFile, files: _WholeFiles | None, wanted: Callable[[str], object]) -> Iterator[FileChange]:
    info = "".join(file.patch_info or ())
    modes = re.findall(r"^(?:index \S+|.* mode) (\d{6})$", info, re.MULTILINE)
    # `diff -u a.c a.c.new` names its language on the old side only.
    path = next(filter(wanted, reversed(_paths(file))), _paths(file)[-1])
    change = FileChange(path, b"", b"", "100755" in modes, "160000" in modes)
    if file.is_binary_file:
        yield replace(change, after=b"\0")
    elif not file or "120000" in modes:
        yield change
    elif "/dev/null" in (file.source_file, file.target_file):
        yield replace(change, before=_side(file[0].source_lines()), after=_side(file[0].target_lines()))
    elif sides := files.sides(file) if files and wanted(path) else None:
        yield replace(change, before=sides[0], after=sides[1])
    else:
        for hunk in file:
            position = max(hunk.source_start - 1, 0), max(hunk.target_start - 1, 0), _decoded(hunk.section_header)
            yield replace(
                change, before=_side(hunk.source_lines()), after=_side(hunk.target_lines()), fragment=position
            )


def _apply(file: PatchedFile, content: bytes, *, reverse: bool) -> bytes | None:
    """Apply the hunks where their lines stand nearest to the stated place; None if one does not fit."""
    text = b"\n" + content + (b"" if content.endswith(b"\n") else b"\n")
    lines = text.split(b"\n")
    parts, position = [], 1
    for hunk in file:
        old, new = _side(hunk.source_lines()), _side(hunk.target_lines())
        line = hunk.source_start
        if reverse:
            old, new, line = new, old, hunk.target_start
        line += not old  # An empty side names the line before it.
        stated = sum(map(len, lines[:line])) + line - 1
        later = text.find(b"\n" + old, max(stated, position - 1))
        earlier = text.rfind(b"\n" + old, position - 1, stated + len(old))
        if not (places := [place for place in (later, earlier) if place >= 0]):
            return None
        start = min(places, key=lambda place: abs(place - stated)) + 1
        parts += [text[position:start], new]
        position = start + len(old)
    return b"".join([*parts, text[position:]])


def _header(text: str) -> tuple[str, str | None]:
    """Return the message and date that stand before a diff."""
    header, _, body = text.partition("\n\n")
    if re.search(r"^Subject: ", header, re.MULTILINE):
        mail = email.message_from_string(header, policy=email.policy.default)
        subject = re.sub(r"^\[[^]]*PATCH[^]]*\] *", "", mail["Subject"] or "")
        sent = mail["Date"].datetime if mail["Date"] else None
        body = re.split(r"^---$", body, maxsplit=1, flags=re.MULTILINE)[0]
        return f"{subject}\n\n{body}", sent.isoformat() if sent else None
    if not text.startswith("commit "):
        one_line = re.fullmatch(r"[0-9a-f]{7,64} (.*)\n", text)
        return one_line[1] if one_line else "", None
    date = None
    for stated, form in product(re.findall(r"^(?:Commit)?Date: +(.*)", header, re.MULTILINE), _DATE_FORMS):
        with suppress(ValueError):
            date = datetime.strptime(stated, form).isoformat()
    return "\n".join(re.findall(r"^    (.*)", body, re.MULTILINE)), date


def _paths(file: PatchedFile) -> list[str]:
    """Return the file's old and new name, or the only one it has."""
    names = [name.encode(_BYTES) for name in (file.source_file, file.target_file) if name != "/dev/null"] or [b""]
    # Git quotes as C does, and may have one of several prefixes.
    names = [os.fsencode(unquoted(name)) for name in names]
    prefixed = len(names) == 1 or names[0][:2] != names[1][:2]
    return [os.fsdecode(re.sub(rb"^[abciow]/", b"", name) if prefixed else name) for name in names]


def _side(lines: Iterator[object]) -> bytes:
    return "".join(line.value.removesuffix("\n") + "\n" for line in lines).encode(_BYTES)  # type: ignore[attr-defined]


def _lines(text: str) -> list[str]:
    # `splitlines` would also break at form feeds and at bytes of other encodings.
    return [line + "\n" for line in text.removesuffix("\n").split("\n")]


def _decoded(text: str) -> str:
    return text.encode(_BYTES).decode(errors="replace")
