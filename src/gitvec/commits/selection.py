"""Turn what a caller asks for, a range, a list or a patch, into commits to read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from gitvec.commits.stream import Selection
from gitvec.errors import GitvecError
from gitvec.git.query import CommitQuery, list_commits
from gitvec.git.repository import Repository, Source, open_repository
from gitvec.runtime import limits
from gitvec.runtime.workers import own_cores
from gitvec.storage.paths import StrPath
from gitvec.syntax.files import language_of


@contextmanager
def select_commits(
    repo: Source | None, query: CommitQuery, *, cache: bool, jobs: int | None = 1
) -> Iterator[tuple[Repository | None, Selection]]:
    if (patch := query.patch) is None:
        with open_repository("." if repo is None else repo, cache=cache) as opened:
            paths = opened.from_root(query.paths)
            ids, merges = list_commits(opened, replace(query, paths=paths), own_cores(jobs))
            yield opened, Selection(ids, opened.store, paths, merges)
        return
    from gitvec.git.patch import read_patch  # Other scans need not pay for its imports.

    name, content = ("patch", patch) if isinstance(patch, bytes) else (Path(patch).name, _read(patch))
    with nullcontext() if repo is None else open_repository(repo, cache=cache) as repository:
        yield repository, Selection(read_patch(content, name, repository, language_of))


def _read(path: StrPath) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(limits.PATCH_BYTES + 1)
    except OSError as error:
        raise GitvecError(f"cannot read the patch {os.fspath(path)}: {error.strerror}") from None
