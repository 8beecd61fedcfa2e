"""Finished scans and the reviewer's verdicts, in one SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from gitvec.errors import GitvecError

FORMAT = 1

_KEPT_SCANS = 50
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS verdicts (repo TEXT, id TEXT, label TEXT, PRIMARY KEY (repo, id));
    CREATE TABLE IF NOT EXISTS scans (id TEXT UNIQUE, summary TEXT, clone TEXT, ranking TEXT);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class Reviews:
    def __init__(self, path: Path | None) -> None:
        self.path = path or user_data_path("gitvec") / "reviews.sqlite"
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if (version := self._run("PRAGMA user_version")[0][0]) > FORMAT:
            raise GitvecError(f"{self.path} (format {version}) is from a newer gitvec; upgrade to use it")
        if not version:
            if self._run("SELECT 1 FROM sqlite_schema"):
                raise GitvecError(f"{self.path} is another program's database; give --reviews a new file")
            with closing(sqlite3.connect(self.path)) as database:
                database.executescript(_SCHEMA)

    def set_verdict(self, repo: str, commit: str, label: str | None) -> None:
        if label:
            self._run("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", repo, commit, label)
        else:
            self._run("DELETE FROM verdicts WHERE repo = ? AND id = ?", repo, commit)

    def verdicts(self, repo: str | None = None) -> list[tuple[str, str, str]]:
        return self._run("SELECT * FROM verdicts WHERE repo = ifnull(?, repo) ORDER BY repo, id", repo)

    def add_scan(self, scan: str, summary: str, clone: str, ranking: str) -> None:
        self._run("INSERT INTO scans VALUES (?, ?, ?, ?)", scan, summary, clone, ranking)
        self._run("DELETE FROM scans WHERE rowid <= (SELECT max(rowid) FROM scans) - ?", _KEPT_SCANS)

    def scans(self) -> list[tuple[str, str]]:
        """The summary of each and where its repository lies, oldest first."""
        return self._run("SELECT summary, clone FROM scans ORDER BY rowid")

    def ranking(self, scan: str) -> bytes | None:
        return next((row[0] for row in self._run("SELECT CAST(ranking AS BLOB) FROM scans WHERE id = ?", scan)), None)

    def _run(self, statement: str, *parameters: object) -> list[Any]:
        """A connection of its own suits any thread, and has committed to disk when this returns."""
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                return database.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise GitvecError(f"cannot use {self.path} ({error}); check the file and the disk's space") from None
