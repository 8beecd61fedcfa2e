"""Clone a URL into the user's cache folder, keep the clone up to date, and keep the clones within a size limit.

Beside each clone lie NAME.lock, held while it changes; NAME.size, whose time is that of its last use; and NAME.users,
with a scratch folder for each run that is reading it.
"""

import atexit
import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from gitvec.errors import GitvecError
from gitvec.git.process import STALL_MARK, Git, GitError, folder_bytes, redact
from gitvec.git.scratch import remove_abandoned, scratch_folder

_LIMIT_VARIABLE, _DEFAULT_GIGABYTES = "GITVEC_CLONES_GB", 20


def cloned(
    url: str, folder: Path | None = None, *, anonymous: bool = False, settings: Sequence[tuple[str, str]] = ()
) -> Path:
    """Return a current bare clone of `url`, kept in `folder` or else in the cache.

    With `anonymous`, git has none of the user's settings and credentials. `settings` are added to git's own.
    """
    public, limit = redact(url), _limit_bytes()
    name = re.sub(r"[^\w-]", "_", public.rstrip("/").rpartition("/")[2])[:40]
    clone = (folder or clones_folder()) / f"{name}-{hashlib.sha256(public.encode()).hexdigest()[:16]}"
    # The clone records the public URL; only the running git sees the credentials.
    credentials = [(f"url.{url}.insteadOf", public)] if public != url else []
    git = Git(settings=(*settings, *credentials), anonymous=anonymous)
    try:
        with FileLock(clone.with_suffix(".lock")):
            if (clone / "HEAD").exists():
                _fetch(clone, git)
            else:
                _clone(public, clone, git)
            clone.with_suffix(".size").write_text(str(folder_bytes(clone)))
            _make_room(clone, limit)
    except GitError as error:
        raise GitvecError(f"cannot fetch {public}: {error}; check the URL, your access and the network") from None
    return clone


@contextmanager
def in_use(repository: Path) -> Iterator[None]:
    """If the repository is a clone in the cache, keep other runs from removing it during the block."""
    with ExitStack() as stack:
        with suppress(OSError, RuntimeError):  # Nobody removes anything from a cache that cannot be written.
            if repository.parent == _cache_folder():
                with FileLock(repository.with_suffix(".lock")):
                    (users := repository.with_suffix(".users")).mkdir(exist_ok=True)
                    stack.enter_context(scratch_folder(users))
        yield


def _clone(url: str, clone: Path, git: Git) -> None:
    shutil.rmtree(clone, ignore_errors=True)
    with scratch_folder(clone.parent) as scratch:
        replace(git, fetch_into=scratch).run(
            "clone", "--progress", "--bare", "--template=", "--", url, str(scratch / "clone")
        )
        (scratch / "clone").rename(clone)


def _fetch(clone: Path, git: Git) -> None:
    # A fetch that was killed leaves locks, which would stop every later one, and part of a pack.
    for pattern in ("*.lock", "refs/**/*.lock", "packed-refs.new", STALL_MARK, "objects/pack/tmp_*"):
        for leftover in clone.glob(pattern):
            leftover.unlink(missing_ok=True)
    git = replace(git, location=("--git-dir", str(clone)), fetch_into=clone)
    git.run(
        "fetch", "--progress", "--prune", "--no-write-fetch-head", "origin",
        "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*",
    )  # fmt: skip
    # A fetch does not notice that the default branch has changed.
    listing = "\n".join(git.lines("ls-remote", "--symref", "origin", "HEAD"))
    if head := re.search(r"(?m)^ref: (refs/heads/\S+)\tHEAD$", listing):
        git.run("symbolic-ref", "HEAD", head[1])


def _make_room(newest: Path, limit: float) -> None:
    """Remove the clones that have gone unused longest until the rest fit, sparing `newest` and those in use."""
    clones = []
    for head in newest.parent.glob("*/HEAD"):
        clone, note = head.parent, head.parent.with_suffix(".size")
        with suppress(OSError, ValueError):  # Another run is changing it.
            if not note.exists():
                note.write_text(str(folder_bytes(clone)))
                shutil.copystat(head, note)
            clones.append((note.stat().st_mtime, int(note.read_text()), clone))
    total = sum(size for _, size, _ in clones)
    for _, size, clone in sorted(clones):
        if total > limit and clone != newest and _removed(clone):
            total -= size


def _removed(clone: Path) -> bool:
    with suppress(OSError), FileLock(clone.with_suffix(".lock"), timeout=0):
        if (users := clone.with_suffix(".users")).exists():
            remove_abandoned(users, users.stat().st_uid)
            users.rmdir()  # This fails while a run has its folder there.
        # The move is atomic, so a kill cannot leave half of a clone under its name.
        with scratch_folder(clone.parent) as scratch:
            clone.rename(scratch / "clone")
            clone.with_suffix(".size").unlink()
        return True
    return False


def _limit_bytes() -> float:
    stated = os.environ.get(_LIMIT_VARIABLE) or str(_DEFAULT_GIGABYTES)
    if not re.fullmatch(r"\d+(\.\d+)?", stated):
        raise GitvecError(f"{_LIMIT_VARIABLE} must be a number of gigabytes, such as 50, not {stated!r}")
    return float(stated) * 2**30


def _cache_folder() -> Path:
    return user_cache_path("gitvec") / "clones"


def clones_folder() -> Path:
    """Without a home that can be written, clones last as long as the process."""
    with suppress(OSError, RuntimeError):
        (folder := _cache_folder()).mkdir(parents=True, exist_ok=True, mode=0o700)
        if os.access(folder, os.W_OK):
            return folder
    return process_folder()


@cache
def process_folder() -> Path:
    """Return a folder for clones that is removed when this process ends."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder())
