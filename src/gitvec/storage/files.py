"""Write a file so that a failure leaves what was there before."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gitvec.errors import GitvecError


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    if path.is_dir():
        raise GitvecError(f"{path} is a folder; give the name of a file")
    if not path.parent.is_dir():
        raise GitvecError(f"cannot write {path}: the folder {path.parent} does not exist")
    if path.is_symlink() or (path.exists() and not path.is_file()):  # A rename would replace the link or device.
        with path.open("wb") as output:
            yield output
        return
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as output:
            yield output
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
