"""The index: one SQLite file of repositories and their vectors, all from one model."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.git.repository import spellings
from gitvec.repos.views.vectors import DIMENSIONS, Vectors
from gitvec.sources.github import Answer
from gitvec.sources.metadata import Metadata
from gitvec.storage.database import Database
from gitvec.storage.paths import StrPath

FORMAT = 1
FILE = "index.sqlite"

Ids = NDArray[np.int64]

_LOCK_SECONDS = 600
_CHUNK = 4096
# An id is never reused, and a refreshed repository gets a new one, so the search graph can tell what it lacks.
_SCHEMA = (
    "CREATE TABLE settings (model TEXT, digest TEXT, identity TEXT)",
    """CREATE TABLE repositories (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, description TEXT,
        language TEXT, files INTEGER, terms TEXT, sketch BLOB, source BLOB, revision TEXT, version TEXT, said TEXT)""",
    "CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB)",
    "CREATE INDEX by_source ON repositories (source)",
    "CREATE INDEX by_folded_name ON repositories (name COLLATE NOCASE)",
    "CREATE INDEX by_language ON repositories (language COLLATE NOCASE)",
    "CREATE TRIGGER removal AFTER DELETE ON repositories BEGIN DELETE FROM vectors WHERE id = old.id; END",
)


@dataclass(frozen=True)
class Origin:
    """Where an entry came from: all that a refresh needs."""

    source: str = ""
    revision: str | None = None
    version: str = ""
    """A digest of everything that went into the vector."""
    listed: Metadata = field(default_factory=Metadata)
    github: Answer | None = None


@dataclass(frozen=True)
class Entry:
    """An embedded repository."""

    name: str
    vector: Vectors = field(repr=False, compare=False)
    description: str = ""
    language: str | None = None
    files: int = 0
    terms: tuple[str, ...] = field(default=(), repr=False)
    """Its most telling words, strongest first."""
    sketch: bytes = field(default=b"", repr=False)
    """What `duplicates` compares."""
    origin: Origin = field(default_factory=Origin, repr=False)


class Index:
    """An open index. Threads may share it, and it sees what other processes write."""

    def __init__(self, folder: StrPath, *, create: tuple[str, str] | None = None) -> None:
        """`create` is the name and digest of the model for an index that does not exist yet."""
        self.folder = Path(folder)
        if self.folder.exists() and not self.folder.is_dir():
            raise GitvecError(f"{self.folder} is a file; an index is a folder")
        if create:
            self.folder.mkdir(parents=True, exist_ok=True)
        elif not exists(folder):
            raise GitvecError(f"{self.folder} holds no index; build one with: gitvec index SOURCE... --index {folder}")
        settings = (*(create or ()), uuid.uuid4().hex)
        self._database = Database(
            self.folder / FILE,
            f"the index {self.folder}",
            version=FORMAT,
            schema=_SCHEMA if create else (),
            fill=lambda database: database.ask("INSERT INTO settings VALUES (?, ?, ?)", *settings),
            if_damaged="restore it, or index into a new folder",
            lock_seconds=_LOCK_SECONDS,
            page_size=16384,
        )
        self.model: str
        self.model, self.digest, self.identity = self.ask("SELECT * FROM settings")[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        return int(self.ask("SELECT count(*) FROM repositories")[0][0])

    def __iter__(self) -> Iterator[Entry]:
        """Yield every entry, by name."""
        after = ""
        while chunk := self.select("name > ? ORDER BY name LIMIT ?", after, _CHUNK):
            yield from chunk
            after = chunk[-1].name

    def find(self, name: str) -> Entry | None:
        """Letter case counts only where two names differ in nothing else."""
        found = self.select("name = ? COLLATE NOCASE", name.encode(errors="backslashreplace").decode())
        return found[0] if len(found) == 1 else next((entry for entry in found if entry.name == name), None)

    def require(self, name: str) -> Entry:
        if entry := self.find(name):
            return entry
        raise GitvecError(f"{name!r} is not in the index {self.folder}{self.suggestion(name)}")

    def suggestion(self, name: str) -> str:
        from rapidfuzz.process import extractOne

        names = [row[0] for row in self.ask("SELECT name FROM repositories")]
        closest = extractOne(name, names, processor=str.lower, score_cutoff=75)
        return f"; did you mean {closest[0]!r}?" if closest else ""

    def languages(self) -> list[str]:
        query = "SELECT DISTINCT language COLLATE NOCASE FROM repositories WHERE language NOT NULL ORDER BY 1"
        return [row[0] for row in self.ask(query)]

    def from_source(self, source: str) -> list[Entry]:
        return self.select("source IN (?, ?) ORDER BY id", *map(os.fsencode, spellings(source)))

    def adopt(self, model: str, digest: str) -> None:
        """Change the model, if the index is empty."""
        with self.transaction(write=True):
            if not len(self):
                self.ask("UPDATE settings SET model = ?, digest = ?", model, digest)
                self.model, self.digest = model, digest

    def add(self, entries: Iterable[Entry]) -> None:
        """Store all or none. Each replaces any entry of its name."""
        with self.transaction(write=True):
            if self.ask("SELECT digest FROM settings")[0][0] != self.digest:
                raise GitvecError(f"another run has given the index {self.folder} a different model")
            for entry in entries:
                origin, vector = entry.origin, entry.vector.astype("<f4").reshape(DIMENSIONS)
                said = json.dumps([astuple(origin.listed), origin.github and astuple(origin.github)])
                self.ask("DELETE FROM repositories WHERE name = ?", entry.name)
                self.ask(
                    "INSERT INTO repositories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    entry.name, entry.description, entry.language, entry.files, " ".join(entry.terms), entry.sketch,
                    os.fsencode(origin.source), origin.revision, origin.version, said,
                )  # fmt: skip
                self.ask("INSERT INTO vectors VALUES (last_insert_rowid(), ?)", vector.tobytes())

    def remove(self, names: Sequence[str]) -> None:
        """Remove all, or none if a name is unknown."""
        with self.transaction(write=True):
            for entry in [self.require(name) for name in names]:
                self.ask("DELETE FROM repositories WHERE name = ?", entry.name)

    def select(self, condition: str, *parameters: object) -> list[Entry]:
        rows = self.ask(f"SELECT * FROM repositories JOIN vectors USING (id) WHERE {condition}", *parameters)
        return [_entry(*row[1:]) for row in rows]

    def vectors(self, condition: str = "1", *parameters: object) -> Iterator[tuple[Ids, Vectors]]:
        """Yield ids and vectors in chunks, so that neither memory nor a lock is held for long."""
        query, after = f"SELECT id, vector FROM vectors WHERE id > ? AND {condition} ORDER BY id LIMIT {_CHUNK}", 0
        while rows := self.ask(query, after, *parameters):
            ids, blobs = zip(*rows, strict=True)
            yield np.array(ids), np.frombuffer(b"".join(blobs), "<f4").reshape(-1, DIMENSIONS)
            if len(rows) < _CHUNK:
                return
            after = ids[-1]

    def state(self) -> tuple[int, int]:
        """Changes whenever the content does."""
        return self._database.state()

    def ask(self, statement: str, *parameters: object) -> list[Any]:
        return self._database.ask(statement, *parameters)

    def transaction(self, *, write: bool = False) -> AbstractContextManager[None]:
        return self._database.transaction(write=write)


IndexSource = StrPath | Index


def exists(folder: StrPath) -> bool:
    path = Path(folder, FILE)
    return path.is_file() and path.stat().st_size > 0


@contextmanager
def opened(index: IndexSource) -> Iterator[Index]:
    if isinstance(index, Index):
        yield index
    else:
        with Index(index) as fresh:
            yield fresh


def _entry(
    name: str, description: str, language: str | None, files: int, terms: str, sketch: bytes,
    source: bytes, revision: str | None, version: str, said: str, vector: bytes,
) -> Entry:  # fmt: skip
    listed, github = json.loads(said)
    origin = Origin(os.fsdecode(source), revision, version, _metadata(*listed), github and _answer(*github))
    return Entry(name, np.frombuffer(vector, "<f4"), description, language, files, tuple(terms.split()), sketch, origin)


def _metadata(title: str, description: str, topics: list[str]) -> Metadata:
    return Metadata(title, description, tuple(topics))


def _answer(metadata: list[Any], etag: str) -> Answer:
    return Answer(_metadata(*metadata), etag)
