"""How much of one repository's own code another holds, and where."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.indexes.function_store import FUNCTION, FunctionStore, has_functions
from gitvec.indexes.store import Entry, Index

if TYPE_CHECKING:
    from gitvec.repos.search import Match

_FEWEST_TOKENS = 20
"""Shorter functions are the same in unrelated code too."""
_LEAST_SHARE = 0.05
_COPY_SHARE = 0.5
"""A repository that holds this much of another is listed with it, however unlike the two are as a whole."""
_MOST_COPIES = 50
_IN_FOLDER = 0.9


@dataclass(frozen=True, slots=True)
class Containment:
    share: float
    """The share of one repository's own functions, by their length, that the other has token for token."""
    functions: int
    folder: str
    """Where the other has them. "." is its root."""


@dataclass(frozen=True)
class _Functions:
    rows: NDArray[np.void]
    paths: Sequence[str]
    """The file of each row."""

    @classmethod
    def of(cls, segments: Iterable[tuple[NDArray[np.void], Sequence[str]]]) -> "_Functions":
        parts = [(rows[rows["tokens"] >= _FEWEST_TOKENS], paths) for rows, paths in segments]
        joined = np.concatenate([np.empty(0, FUNCTION), *(rows for rows, _ in parts)])
        return cls(joined, [paths[file] for rows, paths in parts for file in rows["file"].tolist()])

    @cached_property
    def by_fingerprint(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for fingerprint, path in zip(self.rows["fingerprint"].tolist(), self.paths, strict=True):
            found.setdefault(fingerprint, []).append(path)
        return found


Copies = Mapping[str, tuple[Entry, tuple[Containment | None, Containment | None]]]
"""For each name, its entry, how much of the query it holds, and how much of it the query holds."""


def containments(query: Entry, others: Sequence[Entry], index: Index | None, cache: bool, *, search: bool) -> Copies:
    """Measure `others` against the query, reading any source whose functions the index lacks.

    With `search`, only the index's functions count, and the query's copies and holders in all of the index are added.
    """
    with _opened(index) as store:
        if search and not (store and store.segments()):
            return {}
        ours = _functions(query, store, cache)
        if store and search:
            # Most repositories share nothing, which their fingerprints alone can tell.
            sharing = [(entry, share) for tree, share in _shares(store, ours) for entry in store.entries(tree)]
            listed = {other.name for other in others}
            others = [entry for entry, _ in sharing if entry.name in listed]
            others += [entry for entry, share in sharing[:_MOST_COPIES] if share >= _COPY_SHARE]
        measured = ((other, _functions(other, store, cache)) for other in {it.name: it for it in others}.values())
        return {it.name: (it, (_containment(ours, theirs), _containment(theirs, ours))) for it, theirs in measured}


def with_copies(ranked: "Sequence[Match]", copies: Copies, top: int) -> "list[Match]":
    """Return the `top` matches with their containment. Copies and holders may take the places of the lower half."""
    matches = []
    for match in ranked:
        holds, held = copies[match.name][1] if match.name in copies else (None, None)
        matches.append(replace(match, holds=holds, held=held))

    def is_sure(place: int) -> bool:
        shares = (it.share for it in (matches[place].holds, matches[place].held) if it)
        return place < top / 2 or max(shares, default=0) >= _COPY_SHARE

    return [matches[place] for place in sorted(sorted(range(len(matches)), key=is_sure, reverse=True)[:top])]


@contextmanager
def _opened(index: Index | None) -> Iterator[FunctionStore | None]:
    if index is None or not has_functions(index):
        yield None
        return
    with closing(FunctionStore(index)) as store, store.unchanging():
        yield store


def _functions(entry: Entry, store: FunctionStore | None, cache: bool) -> _Functions:
    if store and (tree := store.current(entry.origin)):
        return _Functions.of((store.functions(segment), store.paths(segment)) for segment, _ in store.segments(tree.id))
    origin = entry.origin
    return _read(origin.source, origin.revision, origin.version, cache) if origin.source else _Functions.of(())


@lru_cache(maxsize=4)
def _read(source: str, revision: str | None, _version: str, cache: bool) -> _Functions:
    """A source that has gone since it was indexed has no functions."""
    from gitvec.git.tree import open_snapshot
    from gitvec.repos.copies.reading import read_segments  # A search by name needs no Numba.
    from gitvec.syntax.files import language_of

    try:
        with open_snapshot(source, language_of, revision=revision, committed=True, cache=cache) as snapshot:
            segments = read_segments(snapshot, {}, with_code=False)
            return _Functions.of((segment.functions, segment.paths) for segment in segments)
    except GitvecError:
        return _Functions.of(())


def _shares(store: FunctionStore, ours: _Functions) -> list[tuple[int, float]]:
    """Estimate for each tree the larger of the two shares, and return those that count, the largest first."""
    known, own = np.sort(ours.rows["fingerprint"]), ours.rows[ours.rows["own"]]
    if not len(known):
        return []
    lengths = dict(zip(own["fingerprint"].tolist(), own["tokens"].tolist(), strict=True))
    shared: dict[int, set[int]] = {}
    held, totals = Counter[int](), Counter[int]()
    for segment, tree in store.segments():
        rows = store.functions(segment)
        rows = rows[rows["tokens"] >= _FEWEST_TOKENS]
        common = rows[known.take(np.searchsorted(known, rows["fingerprint"]), mode="clip") == rows["fingerprint"]]
        totals[tree] += int(rows["tokens"][rows["own"]].sum())
        held[tree] += int(common["tokens"][common["own"]].sum())
        shared.setdefault(tree, set()).update(common["fingerprint"].tolist())
    whole = max(sum(lengths.values()), 1)
    shares = {
        tree: max(sum(lengths.get(one, 0) for one in common) / whole, held[tree] / max(totals[tree], 1))
        for tree, common in shared.items()
    }
    return sorted((pair for pair in shares.items() if pair[1] >= _LEAST_SHARE / 2), key=lambda pair: -pair[1])


def _containment(part: _Functions, whole: _Functions) -> Containment | None:
    rows = zip(part.rows.tolist(), part.paths, strict=True)
    own = {fingerprint: (tokens, path) for (fingerprint, tokens, _, is_own), path in rows if is_own}
    found = [
        (*own[fingerprint], whole.by_fingerprint[fingerprint])
        for fingerprint in own
        if fingerprint in whole.by_fingerprint
    ]
    share = sum(tokens for tokens, _, _ in found) / max(sum(tokens for tokens, _ in own.values()), 1)
    return Containment(round(share, 4), len(found), _folder(found)) if share >= _LEAST_SHARE else None


def _folder(found: Sequence[tuple[int, str, list[str]]]) -> str:
    """Return the root of a copy that keeps the original's layout, or else the deepest folder with nearly all of it."""
    roots, folders = Counter[str](), Counter[str]()
    for _, path, places in found:
        roots.update(
            {place.removesuffix(path).rstrip("/") or "." for place in places if f"/{place}".endswith(f"/{path}")}
        )
        folders.update({str(folder) for place in places for folder in PurePosixPath(place).parents})
    for counts in (roots, folders):
        if enough := [folder for folder, count in counts.items() if count >= _IN_FOLDER * len(found)]:
            return max(sorted(enough), key=lambda folder: len(PurePosixPath(folder).parts))
    return "."
