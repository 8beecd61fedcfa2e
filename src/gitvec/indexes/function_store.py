"""The functions of an index's repositories, in a file of their own beside the index.

A repository is stored in segments of a few hundred files. A search reads one array of each segment from start to end,
and then only the files that it has chosen.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError, Reason
from gitvec.indexes.store import Entry, Index, Origin
from gitvec.storage.database import Database

FORMAT = 1
FILE = "functions.sqlite"

WIDTH = 128
"""The bytes of a function's vector."""
FUNCTION = np.dtype([("fingerprint", "<u8"), ("tokens", "<u4"), ("file", "<u2"), ("own", "?")])
"""`file` counts within the segment. Tests, examples and vendored functions are not the repository's `own`."""

Part = Literal["keys", "functions", "vectors"]

_LOCK_SECONDS = 600
_PARTS: tuple[Part, ...] = "keys", "functions", "vectors"
# The trees are known by their source, not by their name or id, which renaming or a new model would change.
_SCHEMA = (
    "CREATE TABLE settings (kept INTEGER)",
    """CREATE TABLE trees (id INTEGER PRIMARY KEY AUTOINCREMENT, source BLOB, revision TEXT, version TEXT, content TEXT,
        unread TEXT, UNIQUE (source, revision))""",
    "CREATE TABLE segments (id INTEGER PRIMARY KEY AUTOINCREMENT, tree INTEGER, key_ends BLOB, paths TEXT)",
    "CREATE INDEX by_tree ON segments (tree)",
    *(f"CREATE TABLE {part} (segment INTEGER PRIMARY KEY, data BLOB)" for part in _PARTS),
    "CREATE TABLE files (segment INTEGER, number INTEGER, code BLOB, spans TEXT, PRIMARY KEY (segment, number))",
    "CREATE TRIGGER tree_removal AFTER DELETE ON trees BEGIN DELETE FROM segments WHERE tree = old.id; END",
    "CREATE TRIGGER segment_removal AFTER DELETE ON segments BEGIN "
    + "".join(f"DELETE FROM {table} WHERE segment = old.id; " for table in (*_PARTS, "files"))
    + "END",
)


class StoredFile(NamedTuple):
    code: bytes
    """Its hashed tokens, packed."""
    spans: Sequence[tuple[str, int, int]]
    """The name and the first and last line of each function, in the order of the segment's `functions`."""


@dataclass(frozen=True)
class Segment:
    paths: list[str]
    files: list[StoredFile]
    key_ends: NDArray[np.uint32]
    """Where each file's keys end."""
    keys: NDArray[np.uint32]
    functions: NDArray[np.void]
    vectors: NDArray[np.int8]


class Tree(NamedTuple):
    id: int
    version: str
    """That of the index's entry when the functions were read."""
    content: str
    unread: dict[str, Reason]


class FunctionStore:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._database = Database(
            index.folder / FILE,
            f"the functions of the index {index.folder}",
            version=FORMAT,
            schema=_SCHEMA,
            fill=lambda database: database.ask("INSERT INTO settings VALUES (1)"),
            if_damaged=f"delete {FILE} in it, and run: gitvec index --refresh --index {index.folder}",
            lock_seconds=_LOCK_SECONDS,
            page_size=16384,
        )

    def close(self) -> None:
        self._database.close()

    @property
    def kept(self) -> bool:
        """Whether indexing reads functions."""
        return bool(self._database.value("SELECT kept FROM settings"))

    def keep(self, kept: bool) -> None:
        self._database.ask("UPDATE settings SET kept = ?", kept)

    def tree(self, origin: Origin) -> Tree | None:
        """Return what is stored of a source, even if the index has a newer version of it."""
        query = "SELECT id, version, content, unread FROM trees WHERE source = ? AND revision = ?"
        for number, version, content, unread in self._database.ask(query, *_key(origin)):
            return Tree(number, version, content, {path: Reason[name] for path, name in json.loads(unread).items()})
        return None

    def current(self, origin: Origin) -> Tree | None:
        tree = self.tree(origin)
        return tree if tree and tree.version == origin.version else None

    def entries(self, tree: int) -> list[Entry]:
        """Return the entries whose current code a tree is."""
        ((source, revision, version),) = self._database.ask(
            "SELECT source, revision, version FROM trees WHERE id = ?", tree
        )
        same = self._index.from_source(os.fsdecode(source))
        return [entry for entry in same if (*_key(entry.origin), entry.origin.version) == (source, revision, version)]

    def add(self, origin: Origin, content: str, segments: Iterable[Segment], unread: dict[str, Reason]) -> None:
        """Replace a source's functions, whole or not at all."""
        ask, reasons = self._database.ask, json.dumps({path: reason.name for path, reason in unread.items()})
        with self._database.transaction(write=True):
            ask("DELETE FROM trees WHERE source = ? AND revision = ?", *_key(origin))
            row = *_key(origin), origin.version, content, reasons
            tree = self._database.value("INSERT INTO trees VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id", *row)
            for segment in segments:
                number = self._database.value(
                    "INSERT INTO segments VALUES (NULL, ?, ?, ?) RETURNING id",
                    tree, segment.key_ends.tobytes(), json.dumps(segment.paths),
                )  # fmt: skip
                for part in _PARTS:
                    ask(f"INSERT INTO {part} VALUES (?, ?)", number, getattr(segment, part).tobytes())
                files = ((number, place, file.code, json.dumps(file.spans)) for place, file in enumerate(segment.files))
                self._database.write_many("INSERT INTO files VALUES (?, ?, ?, ?)", files)

    def confirm(self, origin: Origin) -> None:
        """Record that a source's new version has the same code."""
        self._database.ask(
            "UPDATE trees SET version = ? WHERE source = ? AND revision = ?", origin.version, *_key(origin)
        )

    def drop_removed(self) -> None:
        """Delete the functions of the sources that the index no longer has."""
        with self._database.transaction(write=True):
            for tree, source, revision in self._database.ask("SELECT id, source, revision FROM trees"):
                if all(_key(it.origin) != (source, revision) for it in self._index.from_source(os.fsdecode(source))):
                    self._database.ask("DELETE FROM trees WHERE id = ?", tree)

    def segments(self, tree: int | None = None) -> list[tuple[int, int]]:
        """Return the id and the tree of every segment, or of one tree's."""
        if tree is None:
            return self._database.ask("SELECT id, tree FROM segments")
        return self._database.ask("SELECT id, tree FROM segments WHERE tree = ?", tree)

    def keys(self, segment: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        """Return a segment's keys, and where each file's end."""
        ends = self._database.value("SELECT key_ends FROM segments WHERE id = ?", segment)
        return np.frombuffer(self._part("keys", segment), np.uint32), np.frombuffer(ends, np.uint32)

    def functions(self, segment: int) -> NDArray[np.void]:
        return np.frombuffer(self._part("functions", segment), FUNCTION)

    def vectors(self, segment: int) -> NDArray[np.int8]:
        return np.frombuffer(self._part("vectors", segment), np.int8).reshape(-1, WIDTH)

    def paths(self, segment: int) -> list[str]:
        return list(json.loads(self._database.value("SELECT paths FROM segments WHERE id = ?", segment)))

    def file(self, segment: int, number: int) -> StoredFile:
        query = "SELECT code, spans FROM files WHERE segment = ? AND number = ?"
        ((code, spans),) = self._database.ask(query, segment, number)
        return StoredFile(code, json.loads(spans))

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """Keep writers waiting while a search reads."""
        with self._database.transaction():
            yield

    def _part(self, part: Part, segment: int) -> bytes:
        return bytes(self._database.value(f"SELECT data FROM {part} WHERE segment = ?", segment))


def has_functions(index: Index) -> bool:
    path = index.folder / FILE
    return path.is_file() and path.stat().st_size > 0


def drop_removed_functions(index: Index) -> None:
    if has_functions(index):
        with closing(FunctionStore(index)) as store:
            store.drop_removed()


@contextmanager
def searching(index: Index) -> Iterator[FunctionStore]:
    """Open an index's functions for one search, and refuse an index that has none."""
    remedy = f"add them with: gitvec index --refresh --functions --index {index.folder}"
    lacking = GitvecError(f"the index {index.folder} holds no functions; {remedy}")
    if not has_functions(index):
        raise lacking
    with closing(FunctionStore(index)) as store, store.unchanging():
        if not store.kept and not store.segments():
            raise lacking
        yield store


def _key(origin: Origin) -> tuple[bytes, str]:
    return os.fsencode(origin.source), origin.revision or ""
