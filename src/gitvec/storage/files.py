"""Write a file so that a failure leaves what was there before."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gitvec.errors import GitvecError

_DESCRIPTOR_FOLDERS = ("/proc/", "/dev/fd/")


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a new file that replaces `path`, or the file that it links to, once the block has succeeded.

    The new file has the permissions of the one that it replaces. A device or a pipe is written directly.
    """
    if path.is_dir():
        raise GitvecError(f"{path} is a folder; give the name of a file")
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise GitvecError(f"cannot write {path}: the folder {target.parent} does not exist")
    old = _status(path)
    if old and (not stat.S_ISREG(old.st_mode) or _names_a_descriptor(path)):
        with path.open("ab") as output:
            yield output
        return
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        # Nobody else may open the replacement of a private file, not even before its mode is set.
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)
    except OSError as error:
        raise GitvecError(f"cannot write {path}: {error.strerror} in the folder {target.parent}") from None
    try:
        with open(descriptor, "wb") as output:
            if old:
                _copy_permissions(old, descriptor)
            yield output
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _names_a_descriptor(path: Path) -> bool:
    """/dev/stdout may lead to a file that the shell holds open. The shell would not see a replacement."""
    while not f"{os.path.realpath(path.parent)}/".startswith(_DESCRIPTOR_FOLDERS):
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return True


def _copy_permissions(old: os.stat_result, descriptor: int) -> None:
    # Only root may give a file away, and some file systems have neither owners nor modes.
    with suppress(OSError):
        os.fchown(descriptor, -1, old.st_gid)
        os.fchown(descriptor, old.st_uid, -1)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
