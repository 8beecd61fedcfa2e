"""The one exception family, and the reasons for which an input is skipped."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum

_EXTRAS = {"torch": "train", "scipy": "train", "sklearn": "train", "dask": "dask", "distributed": "dask"}


class GitvecError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""


@contextmanager
def missing_extra(feature: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
            raise
        raise GitvecError(
            f'{feature} needs {error.name}; in the gitvec checkout, run: pip install ".[{extra}]"'
        ) from None


class Reason(StrEnum):
    """Why a commit, file or repository has no result. The first two mean that there was nothing to judge."""

    NO_CODE_FILES = "no code change: only non-code files"
    NO_CODE_CHANGE = "no code change: only comments, formatting or file names"
    EXCLUDED = "only vendored, generated or minified code"
    LEFT_OUT = "left out: this model reads such a file only when no other code changed"
    SUBMODULE = "submodule update: scan the submodule's own repository"
    SHALLOW = "shallow clone boundary: run 'git fetch --unshallow' to get its parent"
    MISSING = "missing git objects: fetch or clone the repository again"
    ABSENT = "the patch names a file without its content: use diff -N"
    UNREADABLE = "file cannot be read"
    BINARY = "source file is binary or UTF-16"
    FILE_SIZE = "over the file size limit"
    FILE_COUNT = "over the limit of code files or bytes in a commit"
    HUNK_COUNT = "over the limit of hunks in a commit"
    INDEXED_BYTES = "over the limit of code that an index keeps of one repository"
    NESTING = "over the nesting limit"
    CONTEXT_COUNT = "over the limit of path contexts"
    PARSE_TIME = "over the parse time limit"
    EMPTY = "nothing to embed: it has no files"
    NO_CONTENT = "nothing to embed: no English README or description, no supported code, and under ten files"
    CRASH = "the parser crashed or hung"

    @property
    def harmless(self) -> bool:
        """Whether gitvec saw the whole change and found no code in it."""
        return self in HARMLESS


HARMLESS = frozenset({Reason.NO_CODE_FILES, Reason.NO_CODE_CHANGE})


class SkipError(GitvecError):
    """Raised where one item cannot be read, and caught where it becomes a skip record."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


def first_few(names: Sequence[str], count: int = 5) -> str:
    return ", ".join(names[:count]) + (f" and {len(names) - count} more" if len(names) > count else "")
