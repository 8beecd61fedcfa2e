"""Remember what a dependency lacks until a branch, a tag or the edge of a shallow clone moves."""

import hashlib
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

import gitvec
from gitvec.dependencies.upstream.clones import git_in
from gitvec.dependencies.upstream.findings import Lacked
from gitvec.dependencies.upstream.history import Inquiry, Scanner
from gitvec.git.process import GitError
from gitvec.storage.cache import KeyValueCache

_FORMAT = 1


class Memory:
    def __init__(self, stored: KeyValueCache | None, scanner: Scanner) -> None:
        """Without `stored`, nothing is remembered."""
        self._stored, self._scanner, self._states = stored, scanner, cache(_state)

    def get(self, clone: Path, inquiry: Inquiry) -> Lacked | None:
        if self._stored and (key := self._key(clone, inquiry)) and (entry := self._stored.get(key)):
            with suppress(ValueError, zlib.error):  # The entry is damaged.
                return _coder().validate_json(zlib.decompress(entry))
        return None

    def put(self, clone: Path, inquiry: Inquiry, lacked: Lacked) -> None:
        if self._stored and lacked.is_lasting and (key := self._key(clone, inquiry)):
            with suppress(PydanticSerializationError):  # A tag's name need not be UTF-8.
                self._stored.put(key, zlib.compress(_coder().dump_json(lacked), 1))

    def _key(self, clone: Path, inquiry: Inquiry) -> str | None:
        scanner, state = self._scanner, self._states(clone)
        pins = [pin and replace(pin, file="", line=0) for pin in (inquiry.question.old, inquiry.question.new)]
        settings = scanner.model.digest, scanner.code_only, scanner.unreleased, scanner.max_commits
        return state and repr((_FORMAT, gitvec.__version__, settings, pins, inquiry.repo, state, inquiry.fixes))


def _state(clone: Path) -> str | None:
    """Two calls of git tell whether anything has moved, where a scan makes dozens."""
    git = git_in(clone)
    with suppress(GitError):
        shallow = Path(*git.lines("rev-parse", "--path-format=absolute", "--git-path", "shallow"))
        edge = shallow.read_bytes() if shallow.is_file() else b""
        return hashlib.sha256(git.run("show-ref", "--head") + edge).hexdigest()
    return None


@cache
def _coder() -> TypeAdapter[Lacked]:
    return TypeAdapter(Lacked)
