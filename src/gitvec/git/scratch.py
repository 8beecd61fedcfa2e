"""Temporary folders that the next run removes if their own run is killed."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

_PREFIX = "gitvec-"
# The system releases the lock when its process dies. The mark is made once the lock is held.
_LOCK, _MARK = "run.lock", "run.locked"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Make a private folder in `parent`, or else among the system's temporary files."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with FileLock(folder / _LOCK, thread_local=False):
            (folder / _MARK).touch()
            (remove_abandoned if parent else _remove_abandoned_once)(folder.parent, folder.stat().st_uid)
            yield folder


@cache
def _remove_abandoned_once(parent: Path, owner: int) -> None:
    """Each open repository has a folder, so looking at all of them for each would take quadratic time."""
    remove_abandoned(parent, owner)


def remove_abandoned(parent: Path, owner: int) -> None:
    """Remove the scratch folders of this user whose runs have died."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # A lock that is held raises one too.
            if os.lstat(folder).st_uid == owner and not folder.is_symlink() and (folder / _MARK).exists():
                with FileLock(folder / _LOCK, timeout=0):
                    shutil.rmtree(folder)
