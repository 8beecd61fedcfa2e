"""Finished jobs, their ranked commits and the reviewer's decisions, in one SQLite file."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Annotated, Literal, Self, cast

from platformdirs import user_data_path
from pydantic import Field

from gitvec.commits.records import ScanRecord
from gitvec.report.encoding import encode
from gitvec.report.review import ranking
from gitvec.storage.database import Database

FORMAT = 2
COMMIT_ID = "^[0-9a-f]{40,64}$"

Label = Literal["fix", "other"]

_KEPT_JOBS = 50
_SCHEMA = (
    "CREATE TABLE decisions (id TEXT UNIQUE, repo TEXT, commit_id TEXT, label TEXT, undone INTEGER)",
    "CREATE TABLE jobs (id TEXT UNIQUE, kind TEXT, summary TEXT, result TEXT)",
    "CREATE TABLE reviews (job TEXT, id TEXT UNIQUE, repo TEXT, clone TEXT, paths TEXT, merges TEXT, ranking TEXT)",
    "CREATE TRIGGER removal AFTER DELETE ON jobs BEGIN DELETE FROM reviews WHERE job = old.id; END",
)
_FROM_FORMAT_1 = (
    *_SCHEMA,
    "INSERT INTO decisions SELECT NULL, repo, id, label, 0 FROM verdicts ORDER BY rowid",
    "INSERT INTO jobs SELECT id, 'scan', summary, NULL FROM scans ORDER BY rowid",
    """INSERT INTO reviews SELECT id, id, json_extract(summary, '$.repo'), clone, '[]', (
        SELECT json_group_array(json_extract(value, '$.commit')) FROM json_each(ranking, '$.rows')
        WHERE json_extract(value, '$.own_changes')
    ), ranking FROM scans""",
    "DROP TABLE verdicts",
    "DROP TABLE scans",
    "PRAGMA user_version = 2",
)


@dataclass(frozen=True)
class Decision:
    """A commit's verdict is that of its latest decision that is not undone, in whichever repository it was made.

    An undo thus takes back only its own decision, and a decision that is sent twice counts once.
    """

    id: str | None
    repo: str
    commit: Annotated[str, Field(pattern=COMMIT_ID)]
    label: Label | None
    """None clears the verdict."""
    undone: bool = False


@dataclass(frozen=True)
class Reading:
    """Where a review's commits are, and how its scan read them."""

    repo: str
    clone: str
    paths: Sequence[str]
    merges: Sequence[str]
    """The merges that were read for their own changes only."""


@dataclass(frozen=True)
class Review:
    reading: Reading
    ranking: str
    """A `Ranking` as JSON, ready to be sent."""

    @classmethod
    def of(cls, repo: str, clone: str, records: Sequence[ScanRecord], paths: Sequence[str] = ()) -> Self:
        merges = [record.commit for record in records if record.own_changes]
        return cls(Reading(repo, clone, paths, merges), encode(ranking(repo, records)))


class Reviews:
    def __init__(self, path: Path | None) -> None:
        path = path or user_data_path("gitvec") / "reviews.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        remedy = "restore it, or give --reviews a new file"
        self._database = database = Database(path, str(path), version=FORMAT, schema=_SCHEMA, if_damaged=remedy)
        with database.transaction(write=True):
            for statement in _FROM_FORMAT_1 if database.value("PRAGMA user_version") == 1 else ():
                database.ask(statement)

    def decide(self, decisions: Sequence[Decision]) -> None:
        self._database.write_many(
            """INSERT INTO decisions VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET undone = undone OR excluded.undone""",
            map(astuple, decisions),
        )

    def verdicts(self) -> list[tuple[str, str, Label]]:
        """Return the repository, id and label of each commit that has a verdict."""
        return self._database.ask(
            """SELECT repo, commit_id, label FROM decisions WHERE label NOT NULL
            AND rowid IN (SELECT max(rowid) FROM decisions WHERE NOT undone GROUP BY commit_id)
            ORDER BY repo, commit_id"""
        )

    def add_job(self, job: str, kind: str, summary: str, result: str | None, reviews: Sequence[Review]) -> list[str]:
        """Store a job, and return the ids of the old ones of its kind that make room for it.

        The review of a job without a `result` has the job's id. Other reviews are called JOB-1, JOB-2 and so on.
        """
        with self._database.transaction(write=True):
            self._database.ask("INSERT INTO jobs VALUES (?, ?, ?, ?)", job, kind, summary, result)
            for number, review in enumerate(reviews, 1):
                reading = review.reading
                self._database.ask(
                    "INSERT INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?)", job, f"{job}-{number}" if result else job,
                    reading.repo, reading.clone, encode(reading.paths), encode(reading.merges), review.ranking,
                )  # fmt: skip
            old = self._database.ask(
                "SELECT id FROM jobs WHERE kind = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?", kind, _KEPT_JOBS
            )
            self._database.write_many("DELETE FROM jobs WHERE id = ?", old)
        return [name for (name,) in old]

    def summaries(self) -> list[str]:
        """Oldest first."""
        return [summary for (summary,) in self._database.ask("SELECT summary FROM jobs ORDER BY rowid")]

    def result(self, job: str) -> bytes | None:
        return cast(bytes | None, self._database.value("SELECT CAST(result AS BLOB) FROM jobs WHERE id = ?", job))

    def ranking(self, review: str) -> bytes | None:
        query = "SELECT CAST(ranking AS BLOB) FROM reviews WHERE id = ?"
        return cast(bytes | None, self._database.value(query, review))

    def reading(self, review: str) -> Reading | None:
        rows = self._database.ask("SELECT repo, clone, paths, merges FROM reviews WHERE id = ?", review)
        return next((Reading(repo, clone, *map(json.loads, lists)) for repo, clone, *lists in rows), None)

    def commits(self, job_or_review: str) -> dict[str, str]:
        """Map each of its commits to the repository."""
        query = """SELECT json_extract(value, '$.commit'), repo FROM reviews, json_each(ranking, '$.rows')
            WHERE ? IN (job, reviews.id)"""
        return dict(self._database.ask(query, job_or_review))
