"""Search all repositories of an index for fixes, without reading their sources again."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial

from gitvec.dependencies.missing.history import History
from gitvec.dependencies.missing.records import MissingRecord
from gitvec.dependencies.missing.search import Search
from gitvec.dependencies.missing.sightings import Found
from gitvec.dependencies.missing.trees import Outcome, verdicts
from gitvec.functions.copies.code import Code
from gitvec.functions.copies.spans import Span
from gitvec.indexes.function_store import FunctionStore, searching
from gitvec.indexes.store import Index
from gitvec.repos.copies.reading import is_kept
from gitvec.runtime.workers import Progress

_NOT_INDEXED = "the index lacks its functions; run gitvec index --refresh --functions"
_REMEMBERED_FILES = 512


def check_index(
    index: Index, search: Search, history: History | None, progress: Progress | None
) -> list[list[MissingRecord]]:
    """Return for each repository a record for each fix."""
    rows, total = [], len(index)
    unkept = [next((file.path for file in fix.files if not is_kept(file.path)), None) for fix in search.fixes]
    # Forks and vendored copies mostly have the very same files, and each of those is aligned once.
    align = lru_cache(_REMEMBERED_FILES)(partial(_aligned, search))
    with searching(index) as store:
        for done, entry in enumerate(index, 1):
            if tree := store.current(entry.origin):
                records = verdicts(
                    search, entry.name, [*_outcomes(store, tree.id, search, align), *tree.unread.items()], history
                )
                rows.append([*map(_within_reach, records, unkept)])
            else:
                rows.append(
                    [
                        MissingRecord(it.commit, entry.name, "unclear", (), it.subject, reason=_NOT_INDEXED)
                        for it in search.fixes
                    ]
                )
            if progress:
                progress(done, total)
    return rows


def _outcomes(
    store: FunctionStore, tree: int, search: Search, align: Callable[..., list[Found]]
) -> Iterator[tuple[str, Outcome]]:
    for segment, _ in store.segments(tree):
        pieces = defaultdict(list)
        for number, piece, _ in search.lookup.search(*store.keys(segment)):
            pieces[number].append(piece)
        paths = store.paths(segment) if pieces else []
        for number, found in pieces.items():
            if search.wants(path := paths[number]):
                file = store.file(segment, number)
                located = align(path.rpartition("/")[2], file.code, tuple(map(Span._make, file.spans)), tuple(found))
                yield path, [replace(one, path=path) for one in located]


def _aligned(search: Search, name: str, code: bytes, spans: tuple[Span, ...], pieces: tuple[int, ...]) -> list[Found]:
    return search.found_in(name, Code.unpacked(code), pieces, lambda: spans)


def _within_reach(record: MissingRecord, unkept: str | None) -> MissingRecord:
    if unkept and record.status in ("absent", "applied"):
        return replace(record, status="unclear", reason=f"an index keeps no file like {unkept}; check it with --in")
    return record
