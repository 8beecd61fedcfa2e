"""The index: one SQLite file of entries and their vectors, all from one model and of one width."""

import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.git.repository import spellings
from gitvec.indexes.vectors import Vectors
from gitvec.sources.github import Answer
from gitvec.sources.metadata import Metadata
from gitvec.storage.database import Database
from gitvec.storage.paths import StrPath

FORMAT = 4
"""Format 2 adds the keywords, the commit and the table of words. An index stays in the format that it was made in.

Later formats have the same tables. From format 3 the number of clusters is chosen by the silhouette, and from format 4
shared keywords raise a similarity.
"""
FILE = "index.sqlite"

Ids = NDArray[np.int64]

_FLOAT = np.dtype("<f4")
_LOCK_SECONDS = 600
_CHUNK = 4096
_AMBIGUOUS = 3
_AMONG = "id IN (SELECT value FROM json_each(?))"
# An id is never reused, and a refreshed repository gets a new one, so the search graph can tell what it lacks.
_SCHEMA = (
    "CREATE TABLE settings (model TEXT, digest TEXT, identity TEXT)",
    """CREATE TABLE repositories (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, description TEXT,
        language TEXT, files INTEGER, terms TEXT, sketch BLOB, source BLOB, revision TEXT, version TEXT, said TEXT,
        keywords TEXT, commit_id TEXT)""",
    "CREATE VIRTUAL TABLE words USING fts5(heading, keywords, tokenize = 'porter unicode61')",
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
    commit: str | None = None
    """The commit that was read, unless the source is a plain folder."""


@dataclass(frozen=True)
class Entry:
    """An embedded repository."""

    name: str
    vector: Vectors = field(repr=False, compare=False)
    description: str = ""
    language: str | None = None
    files: int = 0
    terms: tuple[str, ...] = field(default=(), repr=False)
    """Its rarest words as the models know them, strongest first. Classifiers read them."""
    sketch: bytes = field(default=b"", repr=False)
    """A MinHash of its words, by which near-duplicates are found."""
    origin: Origin = field(default_factory=Origin, repr=False)
    keywords: tuple[str, ...] = field(default=(), repr=False)
    """Whole words that tell a person what it is about, strongest first."""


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
        self.model, self.digest, self.identity = self._database.ask("SELECT * FROM settings")[0]
        self.format: int = self._database.value("PRAGMA user_version")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        return int(self._database.ask("SELECT count(*) FROM repositories")[0][0])

    def __iter__(self) -> Iterator[Entry]:
        """Yield every entry, by name."""
        after = ""
        while chunk := self._select("name > ? ORDER BY name LIMIT ?", after, _CHUNK):
            yield from chunk
            after = chunk[-1].name

    def find(self, name: str) -> Entry | None:
        """Letter case counts only where two names differ in nothing else."""
        found = self._select("name = ? COLLATE NOCASE", _storable(name))
        return found[0] if len(found) == 1 else next((entry for entry in found if entry.name == name), None)

    def lookup(self, name: str) -> Entry | None:
        """Like `find`, but the end of a name will do if no other ends so: `click` for `pallets/click`."""
        if entry := self.find(name):
            return entry
        found = self._like(f"%/{_escaped(name)}", _AMBIGUOUS)
        if len(found) > 1:
            names = ", ".join(entry.name for entry in found)
            raise GitvecError(f"several names in the index end in {name!r}, such as {names}; give a whole one")
        return next(iter(found), None)

    def names(self) -> list[str]:
        return [row[0] for row in self._database.ask("SELECT name FROM repositories ORDER BY name")]

    def named(self, name: str) -> Entry | None:
        """Return the entry of exactly this name."""
        return next(iter(self._select("name = ?", name)), None)

    def containing(self, text: str, count: int) -> list[Entry]:
        """Return the first entries whose names contain `text`, in any letter case."""
        return self._like(f"%{_escaped(text)}%", count)

    def saying(self, phrase: str, column: Literal["heading", "keywords"]) -> Ids:
        """Return the ids of those that have these words in a row, in any inflection. Format 1 finds none.

        The heading is the last part of the name, the description and the stated topics.
        """
        if self.format == 1:
            return np.empty(0, np.int64)
        quoted = _storable(phrase).replace('"', " ").replace("\0", " ")
        return self._ids("SELECT rowid AS id FROM words WHERE words MATCH ?", f'{column}: "{quoted}"')

    def with_ids(self, ids: Sequence[int]) -> dict[int, Entry]:
        return {row[1]: _entry(*row) for row in self._rows(_AMONG, json.dumps(ids))}

    def require(self, name: str) -> Entry:
        if entry := self.lookup(name):
            return entry
        raise GitvecError(f"{name!r} is not in the index {self.folder}{self.suggestion(name)}")

    def suggestion(self, name: str) -> str:
        from rapidfuzz.process import extractOne

        closest = extractOne(name, self.names(), processor=str.lower, score_cutoff=75)
        return f"; did you mean {closest[0]!r}?" if closest else ""

    def languages(self) -> list[str]:
        query = "SELECT DISTINCT language COLLATE NOCASE FROM repositories WHERE language NOT NULL ORDER BY 1"
        return [row[0] for row in self._database.ask(query)]

    def has_language(self, language: str) -> bool:
        query = "SELECT 1 FROM repositories WHERE language = ? COLLATE NOCASE LIMIT 1"
        return bool(self._database.ask(query, _storable(language)))

    def require_width(self, width: int) -> None:
        """Refuse a width other than that of the stored vectors. An empty index takes any."""
        size = self._database.value("SELECT length(vector) FROM vectors LIMIT 1")
        if size is not None and (stored := size // _FLOAT.itemsize) != width:
            raise GitvecError(f"the index {self.folder} holds vectors of {stored} values, not {width}; use another")

    def from_source(self, source: str) -> list[Entry]:
        return self._select("source IN (?, ?) ORDER BY id", *map(os.fsencode, spellings(source)))

    def adopt(self, model: str, digest: str) -> None:
        """Change the model, if the index is empty."""
        with self.transaction(write=True):
            if not len(self):
                self._database.ask("UPDATE settings SET model = ?, digest = ?", model, digest)
                self.model, self.digest = model, digest

    def add(self, entries: Iterable[Entry]) -> None:
        """Store all or none. Each replaces any entry of its name."""
        with self.transaction(write=True):
            if self._database.ask("SELECT digest FROM settings")[0][0] != self.digest:
                raise GitvecError(f"another run has given the index {self.folder} a different model")
            for entry in entries:
                origin, vector = entry.origin, entry.vector.astype(_FLOAT)
                self.require_width(vector.size)
                said = json.dumps([astuple(origin.listed), origin.github and astuple(origin.github)])
                keywords = " ".join(entry.keywords)
                row = (
                    entry.name, entry.description, entry.language, entry.files, " ".join(entry.terms), entry.sketch,
                    os.fsencode(origin.source), origin.revision, origin.version, said,
                    *((keywords, origin.commit) if self.format > 1 else ()),
                )  # fmt: skip
                self._delete(entry.name)
                self._database.ask(f"INSERT INTO repositories VALUES (NULL{', ?' * len(row)})", *row)
                self._database.ask("INSERT INTO vectors VALUES (last_insert_rowid(), ?)", vector.tobytes())
                if self.format > 1:
                    statement = "INSERT INTO words (rowid, heading, keywords) VALUES (last_insert_rowid(), ?, ?)"
                    self._database.ask(statement, _heading(entry.name, entry), keywords)

    def remove(self, names: Sequence[str]) -> list[str]:
        """Remove all, or none if a name is unknown. Return their whole names."""
        with self.transaction(write=True):
            whole_names = [*dict.fromkeys(self.require(name).name for name in names)]
            for name in whole_names:
                self._delete(name)
        return whole_names

    def rename(self, old: str, new: str) -> None:
        """Give an entry another name. Its vector stays as it is."""
        if not new.strip() or not new.isprintable():
            raise GitvecError(f"{new!r} cannot be a name; give some printable text")
        with self.transaction(write=True):
            entry = self.require(old)
            if new != entry.name and self.named(new):
                raise GitvecError(f"the index has a {new!r} already; choose another name, or remove that one first")
            self._database.ask("UPDATE repositories SET name = ? WHERE name = ?", new, entry.name)
            if self.format > 1:
                statement = "UPDATE words SET heading = ? WHERE rowid = (SELECT id FROM repositories WHERE name = ?)"
                self._database.ask(statement, _heading(new, entry), new)

    def ids(self, *, after: int = 0, up_to: int | None = None, language: str | None = None) -> Ids:
        condition, parameters = _conditions(after, up_to, language)
        return self._ids(f"SELECT id FROM repositories WHERE {condition}", *parameters)

    def vectors(
        self,
        *,
        after: int = 0,
        up_to: int | None = None,
        language: str | None = None,
        among: Sequence[int] | None = None,
    ) -> Iterator[tuple[Ids, Vectors]]:
        """Yield ids and vectors in chunks, so that neither memory nor a lock is held for long."""
        while True:
            condition, parameters = _conditions(after, up_to, language, among)
            query = f"SELECT id, vector FROM vectors WHERE {condition} ORDER BY id LIMIT {_CHUNK}"
            if not (rows := self._database.ask(query, *parameters)):
                return
            ids, blobs = zip(*rows, strict=True)
            yield np.array(ids), np.frombuffer(b"".join(blobs), _FLOAT).reshape(len(ids), -1)
            if len(rows) < _CHUNK:
                return
            after = ids[-1]

    def state(self) -> tuple[int, int]:
        """Return a value that changes whenever the content does."""
        return self._database.state()

    def transaction(self, *, write: bool = False) -> AbstractContextManager[None]:
        return self._database.transaction(write=write)

    def _delete(self, name: str) -> None:
        if self.format > 1:  # A trigger may not touch a virtual table in a file that is not trusted.
            self._database.ask("DELETE FROM words WHERE rowid = (SELECT id FROM repositories WHERE name = ?)", name)
        self._database.ask("DELETE FROM repositories WHERE name = ?", name)

    def _ids(self, query: str, *parameters: object) -> Ids:
        """One text of all the ids is several times faster than a row for each."""
        joined = self._database.value(f"SELECT group_concat(id) FROM ({query})", *parameters)
        return np.fromstring(joined or "", np.int64, sep=",")

    def _like(self, pattern: str, count: int) -> list[Entry]:
        matching = r"SELECT id FROM repositories WHERE name LIKE ? ESCAPE '\' ORDER BY name COLLATE NOCASE LIMIT ?"
        return self._select(f"id IN ({matching}) ORDER BY name COLLATE NOCASE", pattern, count)

    def _select(self, condition: str, *parameters: object) -> list[Entry]:
        return [_entry(*row) for row in self._rows(condition, *parameters)]

    def _rows(self, condition: str, *parameters: object) -> list[Any]:
        query = f"SELECT vector, repositories.* FROM repositories JOIN vectors USING (id) WHERE {condition}"
        return self._database.ask(query, *parameters)


IndexSource = StrPath | Index


def exists(folder: StrPath) -> bool:
    path = Path(folder, FILE)
    return path.is_file() and path.stat().st_size > 0


@contextmanager
def opened(index: IndexSource, width: int) -> Iterator[Index]:
    """Yield an index of vectors of this width. One that was open already stays open."""
    with nullcontext(index) if isinstance(index, Index) else Index(index) as store:
        store.require_width(width)
        yield store


def _conditions(
    after: int = 0, up_to: int | None = None, language: str | None = None, among: Sequence[int] | None = None
) -> tuple[str, list[object]]:
    """Return the SQL that chooses these ids, and its parameters."""
    possible = {
        "id > ?": after,
        "id <= ?": up_to,
        "id IN (SELECT id FROM repositories WHERE language = ? COLLATE NOCASE)": language,
        _AMONG: None if among is None else json.dumps(among),
    }
    given = {condition: value for condition, value in possible.items() if value is not None}
    return " AND ".join(given), list(given.values())


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _escaped(text: str) -> str:
    """Make a text stand for itself in a LIKE pattern."""
    return re.sub(r"[%_\\]", r"\\\g<0>", _storable(text))


def _heading(name: str, entry: Entry) -> str:
    origin = entry.origin
    topics = origin.listed.topics + (origin.github.metadata.topics if origin.github else ())
    return _storable(" ".join([name.rpartition("/")[2], entry.description, *topics]))


def _entry(
    vector: bytes, _id: int, name: str, description: str, language: str | None, files: int, terms: str, sketch: bytes,
    source: bytes, revision: str | None, version: str, said: str, keywords: str = "", commit: str | None = None,
) -> Entry:  # fmt: skip
    listed, github = json.loads(said)
    origin = Origin(os.fsdecode(source), revision, version, _metadata(*listed), github and _answer(*github), commit)
    facts = description, language, files, tuple(terms.split()), sketch, origin, tuple(keywords.split())
    return Entry(name, np.frombuffer(vector, _FLOAT), *facts)


def _metadata(title: str, description: str, topics: list[str]) -> Metadata:
    return Metadata(title, description, tuple(topics))


def _answer(metadata: list[Any], etag: str) -> Answer:
    return Answer(_metadata(*metadata), etag)
