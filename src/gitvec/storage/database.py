"""The one way to use SQLite: a file with a format version, shared by threads, whose errors name a remedy."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from gitvec.errors import GitvecError

_REMEDIES = {
    "FULL": "free some space and run again; what was stored before is kept",
    "IOERR": "check the disk's space and run again; what was stored before is kept",
    "BUSY": "another process holds it; try again",
    "READONLY": "check its permissions",
    "CANTOPEN": "check its permissions",
}
_USED_BYTES = """
    SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class DamagedError(GitvecError):
    """The file is cut short, corrupt, or another program's."""


class Database:
    """Threads and processes may share the file. A statement outside `transaction` is on disk when it returns."""

    def __init__(
        self,
        path: Path,
        name: str,
        *,
        version: int,
        schema: Sequence[str] = (),
        fill: Callable[["Database"], object] | None = None,
        if_damaged: str = "restore it, or use a new file",
        lock_seconds: float = 60,
        page_size: int = 4096,
    ) -> None:
        """Open a file of format `version` or older. `name` is what errors call it, such as "the index FOLDER".

        A new file gets the statements of `schema` and then the rows that `fill` adds, in one transaction.
        """
        self._name, self._if_damaged = name, if_damaged
        self._lock = threading.RLock()
        with self._errors():
            self._connection = sqlite3.connect(path, lock_seconds, isolation_level=None, check_same_thread=False)
        try:
            self.ask(f"PRAGMA page_size = {page_size}")
            self.ask("PRAGMA trusted_schema = OFF")
            if schema and self._is_new():
                self._create(version, schema, fill)
            self._check(path, version)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def ask(self, statement: str, *parameters: object) -> list[Any]:
        """Run one statement and return its rows."""
        with self._lock, self._errors():
            return self._connection.execute(statement, parameters).fetchall()

    def value(self, statement: str, *parameters: object) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        return next((row[0] for row in self.ask(statement, *parameters)), None)

    def write_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement for all of the rows, or for none."""
        with self.transaction(write=True):
            self._connection.executemany(statement, rows)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        """Keep all of the block's changes or none. A transaction within another is part of the outer one."""
        with self._lock, self._errors():
            if self._connection.in_transaction:
                yield
                return
            # A writer takes its lock first: two that both began as readers would deadlock.
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._connection:
                yield

    def state(self) -> tuple[int, int]:
        """Return a value that changes whenever this or another connection changes the content."""
        return self.value("PRAGMA data_version"), self._connection.total_changes

    def used_bytes(self) -> int:
        return int(self.value(_USED_BYTES))

    def _is_new(self) -> bool:
        return not self.ask("SELECT 1 FROM sqlite_schema")

    def _create(self, version: int, schema: Sequence[str], fill: Callable[["Database"], object] | None) -> None:
        with self.transaction(write=True):
            if not self._is_new():  # Another process was quicker.
                return
            for statement in (*schema, f"PRAGMA user_version = {version}"):
                self.ask(statement)
            if fill:
                fill(self)

    def _check(self, path: Path, version: int) -> None:
        # Within a transaction no writer can change the file's size.
        with self.transaction():
            if (found := self.value("PRAGMA user_version")) > version:
                raise GitvecError(f"{self._name} (format {found}) is from a newer gitvec; upgrade to use it")
            if found < 1:
                raise DamagedError(f"{self._name} is another program's database; {self._if_damaged}")
            # SQLite itself fills a last page that is cut short with zeros, and reports nothing.
            if path.stat().st_size < self.value("PRAGMA page_count") * self.value("PRAGMA page_size"):
                raise self._damaged("its file is cut short")

    def _damaged(self, cause: object) -> DamagedError:
        return DamagedError(f"cannot use {self._name} ({cause}); it is damaged or is not gitvec's: {self._if_damaged}")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:  # For example, the database was closed.
            raise GitvecError(f"cannot use {self._name} ({error})") from None
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
            if code not in _REMEDIES:
                raise self._damaged(error) from None
            raise GitvecError(f"cannot use {self._name} ({error}); {_REMEDIES[code]}") from None
