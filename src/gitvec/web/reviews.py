"""Finished scans and the reviewer's verdicts, in one SQLite file."""

from pathlib import Path
from typing import cast

from platformdirs import user_data_path

from gitvec.storage.database import Database

FORMAT = 1

_KEPT_SCANS = 50
_SCHEMA = (
    "CREATE TABLE verdicts (repo TEXT, id TEXT, label TEXT, PRIMARY KEY (repo, id))",
    "CREATE TABLE scans (id TEXT UNIQUE, summary TEXT, clone TEXT, ranking TEXT)",
)


class Reviews:
    def __init__(self, path: Path | None) -> None:
        path = path or user_data_path("gitvec") / "reviews.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        remedy = "restore it, or give --reviews a new file"
        self._database = Database(path, str(path), version=FORMAT, schema=_SCHEMA, if_damaged=remedy)

    def set_verdict(self, repo: str, commit: str, label: str | None) -> None:
        if label:
            self._database.ask("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", repo, commit, label)
        else:
            self._database.ask("DELETE FROM verdicts WHERE repo = ? AND id = ?", repo, commit)

    def verdicts(self, repo: str | None = None) -> list[tuple[str, str, str]]:
        return self._database.ask("SELECT * FROM verdicts WHERE repo = ifnull(?, repo) ORDER BY repo, id", repo)

    def add_scan(self, scan: str, summary: str, clone: str, ranking: str) -> None:
        self._database.ask("INSERT INTO scans VALUES (?, ?, ?, ?)", scan, summary, clone, ranking)
        self._database.ask("DELETE FROM scans WHERE rowid <= (SELECT max(rowid) FROM scans) - ?", _KEPT_SCANS)

    def scans(self) -> list[tuple[str, str]]:
        """The summary of each and where its repository lies, oldest first."""
        return self._database.ask("SELECT summary, clone FROM scans ORDER BY rowid")

    def ranking(self, scan: str) -> bytes | None:
        return cast(bytes | None, self._database.value("SELECT CAST(ranking AS BLOB) FROM scans WHERE id = ?", scan))
