"""Remember assessments between runs, in a bounded SQLite file that any number of runs may share.

A commit's id is a hash of its content, so an entry never goes stale. The cache only saves time:
when it cannot be used, the scan goes on without it.
"""

import hashlib
import json
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from platformdirs import user_cache_path

import gitvec
from gitvec.commits.records import Assessment, Evidence, ScanRecord, UnreadFile
from gitvec.errors import Reason

MAX_BYTES = 512 * 2**20

_FILE = "commits-1.sqlite"
_WRITE_BATCH = 500
_DAY = 86_400
# These depend on the clone or the machine, not on the commit.
_PASSING = (Reason.SHALLOW, Reason.MISSING, Reason.PARSE_TIME, Reason.CRASH)
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, day INTEGER, record TEXT, vector BLOB, sketch BLOB);
    CREATE INDEX IF NOT EXISTS by_day ON entries (day);
"""
_USED_BYTES = """
    SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class Cache:
    def __init__(self, context: object) -> None:
        """`context` is all but the commit that an assessment depends on."""
        self._salt = repr((gitvec.__version__, context))
        self._path = user_cache_path("gitvec") / _FILE
        self._today = int(time.time() // _DAY)
        self._new: list[tuple[Any, ...]] = []
        self._database: sqlite3.Connection | None = None
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._database = sqlite3.connect(self._path, timeout=10)
            self._database.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def known(self, commits: Sequence[str]) -> set[str]:
        days = {commit: self._ask("SELECT day FROM entries WHERE key = ?", self._key(commit)) for commit in commits}
        used = [(self._today, self._key(commit)) for commit, day in days.items() if day and day[0] < self._today]
        self._write("UPDATE entries SET day = ? WHERE key = ?", used)
        return {commit for commit, day in days.items() if day}

    def get(self, commit: str) -> Assessment | None:
        if not (row := self._ask("SELECT record, vector, sketch FROM entries WHERE key = ?", self._key(commit))):
            return None
        try:
            score, code_score, subject, date, evidence, skipped, unread, label = json.loads(row[0])
            evidence = tuple(Evidence(*entry) for entry in evidence)
            unread = tuple(UnreadFile(path, Reason(reason)) for path, reason in unread)
            record = ScanRecord(
                commit, score, code_score, subject, date, evidence, skipped and Reason(skipped), unread, label
            )
            return Assessment(
                record, row[1] and np.frombuffer(row[1], np.float32), row[2] and np.frombuffer(row[2], np.uint32)
            )
        except (ValueError, TypeError):
            return None

    def put(self, assessment: Assessment) -> Assessment:
        record = assessment.record
        if not any(reason in _PASSING for reason in (record.skipped, *(file.reason for file in record.unread))):
            evidence = [[getattr(entry, name) for name in entry.__slots__] for entry in record.evidence]
            unread = [(file.path, file.reason) for file in record.unread]
            fields = record.score, record.code_score, record.subject, record.date, evidence, record.skipped, unread
            arrays = [None if array is None else array.tobytes() for array in (assessment.vector, assessment.sketch)]
            self._new.append((self._key(record.commit), self._today, json.dumps([*fields, record.label]), *arrays))
        if len(self._new) >= _WRITE_BATCH:
            self._flush()
        return assessment

    def close(self) -> None:
        self._flush()
        if self._database:
            self._database.close()

    def _flush(self) -> None:
        self._write("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", self._new)
        self._new = []
        if (size := self._ask(_USED_BYTES)) and size[0] > MAX_BYTES:
            oldest = "SELECT rowid FROM entries ORDER BY day LIMIT (SELECT count(*) / 4 + 1 FROM entries)"
            self._write(f"DELETE FROM entries WHERE rowid IN ({oldest})", [()])

    def _key(self, commit: str) -> bytes:
        return hashlib.blake2b(f"{self._salt} {commit}".encode(), digest_size=16).digest()

    def _ask(self, query: str, *parameters: object) -> Any:
        try:
            return self._database and self._database.execute(query, parameters).fetchone()
        except sqlite3.Error as error:
            return self._give_up(error)

    def _write(self, statement: str, rows: list[tuple[Any, ...]]) -> None:
        try:
            if self._database and rows:
                with self._database:
                    self._database.executemany(statement, rows)
        except sqlite3.Error as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        if self._database:
            self._database.close()
        self._database = None
        if type(error) is sqlite3.DatabaseError:  # Corrupt, not merely busy: the next run starts a new one.
            with suppress(OSError):
                self._path.unlink()
