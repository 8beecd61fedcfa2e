"""Remember values between runs, in a file of bounded size in the user's cache folder."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Self

from platformdirs import user_cache_path

from gitvec.errors import GitvecError
from gitvec.storage.database import DamagedError, Database

FORMAT = 1

_DAY = 86_400
_LOCK_SECONDS = 10
_SCHEMA = ("CREATE TABLE entries (key BLOB UNIQUE, day INTEGER, value BLOB)", "CREATE INDEX by_day ON entries (day)")
_DROP_OLDEST_QUARTER = """
    DELETE FROM entries
    WHERE rowid IN (SELECT rowid FROM entries ORDER BY day, rowid LIMIT (SELECT count(*) / 4 + 1 FROM entries))
"""


class KeyValueCache:
    """Threads and processes may share it. When it is full, the entries that have gone unused longest are dropped.

    A key may be text of any length, and only its hash is stored. The cache only saves work, so it raises no error:
    when its file cannot be used it holds nothing, and a damaged file is removed so that the next run starts anew.
    """

    def __init__(self, name: str, max_bytes: int) -> None:
        self.path = user_cache_path("gitvec") / f"{name}.sqlite"
        self._max_bytes = max_bytes
        self._database: Database | None = None
        with self._giving_up():
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._database = Database(
                self.path, "the cache", version=FORMAT, schema=_SCHEMA, lock_seconds=_LOCK_SECONDS
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        database, self._database = self._database, None
        if database:
            database.close()

    def get(self, key: str) -> bytes | None:
        with self._giving_up():
            if database := self._database:
                for day, value in database.ask("SELECT day, value FROM entries WHERE key = ?", _hashed(key)):
                    _mark_used(database, {key: day})
                    return bytes(value)
        return None

    def known(self, keys: Iterable[str]) -> set[str]:
        """Return the keys that have a value, without reading the values. They all count as used, in one write."""
        with self._giving_up():
            if database := self._database:
                days = {key: database.value("SELECT day FROM entries WHERE key = ?", _hashed(key)) for key in keys}
                found = {key: day for key, day in days.items() if day is not None}
                _mark_used(database, found)
                return set(found)
        return set()

    def put(self, key: str, value: bytes) -> None:
        self.put_many({key: value})

    def put_many(self, values: Mapping[str, bytes]) -> None:
        """Store the values in one write, which is much faster than one write for each."""
        with self._giving_up():
            if (database := self._database) and values:
                rows = [(_hashed(key), _today(), value) for key, value in values.items()]
                with database.transaction(write=True):
                    database.write_many("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                    while database.used_bytes() > self._max_bytes and database.ask("SELECT 1 FROM entries LIMIT 1"):
                        database.ask(_DROP_OLDEST_QUARTER)

    @contextmanager
    def _giving_up(self) -> Iterator[None]:
        try:
            yield
        except (GitvecError, OSError) as error:
            self.close()
            if isinstance(error, DamagedError):
                with suppress(OSError):
                    self.path.unlink()


def _mark_used(database: Database, days: Mapping[str, int]) -> None:
    """Use is recorded by the day, so that most reads need no write."""
    today = _today()
    if rows := [(today, _hashed(key)) for key, day in days.items() if day < today]:
        database.write_many("UPDATE entries SET day = ? WHERE key = ?", rows)


def _today() -> int:
    return int(time.time() // _DAY)


def _hashed(key: str) -> bytes:
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=16).digest()
