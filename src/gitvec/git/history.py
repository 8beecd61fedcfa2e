"""Read batches of commits: their messages, dates and changed files."""

import os
import re
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from gitvec.errors import Reason, SkipError
from gitvec.git.changes import Commit, FileChange, changed_file
from gitvec.git.merges import own_changes
from gitvec.git.objects import ObjectReader, ObjectStore, as_lines
from gitvec.git.paths import pathspecs
from gitvec.git.process import GitError

_PARENT = re.compile(rb"^parent (\w+)$", re.MULTILINE)
_TIME = re.compile(rb"^committer .* (\d+) ([-+])(\d\d)(\d\d)$", re.MULTILINE)
_ENCODING = re.compile(rb"^encoding (\S+)$", re.MULTILINE)


def read_commits(
    store: ObjectStore,
    reader: ObjectReader,
    ids: Sequence[str],
    wanted: Callable[[str], object],
    paths: Sequence[str],
    merges: Container[str] = (),
) -> list[Commit]:
    """Diff each commit against its first parent, but give those among `merges` only their own changes.

    The blobs of `wanted` paths are then ready to read.
    """
    headers = [read_header(store, reader, commit) for commit in reader.ahead(ids, lambda commit: [commit])]
    parents = {commit.id: parent for commit, parent in headers if not commit.problem}
    changes = changed_files(
        store, {commit: parent for commit, parent in parents.items() if commit not in merges}, paths
    )
    for merge, own in own_changes(store, [commit for commit in parents if commit in merges], paths).items():
        changes[merge] = [change.isolated(reader) for change in own]
    code = [file for files in changes.values() for file in files if wanted(file.path) and not file.submodule]
    store.prefetch(blob for file in code for blob in file.blobs())
    if marks := store.marks(list({file.path for files in changes.values() for file in files})):
        changes = {
            commit: [replace(file, marked=marks.get(file.path)) for file in files] for commit, files in changes.items()
        }
    return [
        replace(commit, files=changes[commit.id])
        if commit.id in changes
        else replace(commit, problem=commit.problem or Reason.MISSING)
        for commit, _ in headers
    ]


def read_header(store: ObjectStore, reader: ObjectReader, commit: str) -> tuple[Commit, str]:
    """Return a commit without its files, and its first parent or ""."""
    try:
        header, _, body = reader.read(commit).partition(b"\n\n")
    except SkipError as skip:
        return Commit(commit, problem=skip.reason), ""
    parent, time, encoding = (pattern.search(header) for pattern in (_PARENT, _TIME, _ENCODING))
    message, date = body.decode(errors="replace"), None
    with suppress(LookupError, ValueError):
        message = body.decode(encoding[1].decode(), errors="replace") if encoding else message
    with suppress(OverflowError, ValueError, OSError):
        if time:
            offset = timedelta(hours=int(time[3]), minutes=int(time[4])) * (-1 if time[2] == b"-" else 1)
            date = datetime.fromtimestamp(int(time[1]), timezone(offset)).isoformat()
    problem = Reason.SHALLOW if parent and commit in store.shallow else None
    return Commit(commit, message.replace("\r\n", "\n"), date, problem=problem), parent[1].decode() if parent else ""


def changed_files(store: ObjectStore, parents: dict[str, str], paths: Sequence[str]) -> dict[str, list[FileChange]]:
    """Return the changed files of each commit whose trees can be read."""
    try:
        output = store.fetching_git.run(
            "diff-tree", "--stdin", "-r", "-z", "--raw", "--root", "--always", "--no-renames", "--", *pathspecs(paths),
            stdin=as_lines(f"{commit} {parent}".strip() for commit, parent in parents.items()),
        )  # fmt: skip
    except GitError:
        if len(parents) <= 1:
            return {}
        return {
            key: files for pair in parents.items() for key, files in changed_files(store, dict([pair]), paths).items()
        }
    changes: dict[str, list[FileChange]] = {}
    files: list[FileChange] = []
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            files = changes[field] = []
            continue
        files.append(changed_file(next(fields), *field[1:].split()[:4]))
    return changes
