"""A repository's whole history as arrays that can be searched at once, kept in the cache and extended as it grows."""

import hashlib
import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from multiprocessing.pool import ThreadPool
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.find.terms import Hashes, as_hashes, distinct_terms, packed_terms
from gitvec.errors import GitvecError
from gitvec.git.ancestry.copies import stated_originals
from gitvec.git.ancestry.timeline import read_timeline
from gitvec.git.objects import as_lines
from gitvec.git.process import GitError
from gitvec.git.repository import Repository
from gitvec.model.words import word_hash
from gitvec.runtime.workers import Progress
from gitvec.storage.cache import KeyValueCache
from gitvec.syntax.files import is_changelog, is_documentation, is_test

Integers = NDArray[np.int64]

FIELDS = ("subject", "body", "files", "folders")
FILE_KINDS = ("code", "test", "changelog", "documentation")
NONE = -1
"""The position of no commit."""

_CACHE_NAME, _CACHE_BYTES = "histories-1", 2**30
_BATCH = 4000
_MESSAGE_CHARACTERS, _DESCRIBED_FILES, _MOST_MERGED = 3000, 40, 20
_ID_DIGITS, _TELLING_SUBJECT = 10, 5
_NEAR_SECONDS = 14 * 86_400
_TRAILER = re.compile(r"^(?:[\w-]+-[Bb]y|Change-Id|git-svn-id):.*", re.MULTILINE)
_BRANCH_MARK = re.compile(rb"^(?:\[[^]]*\] *)+|(?: *\(#\d+\))+$")


@dataclass(frozen=True, eq=False)
class History:
    """Each array has a row for each commit, children before their parents. A commit is known by its position."""

    state: NDArray[np.str_]
    """Digests of the shallow boundary and of the branches and tags that this was read from."""
    ids: NDArray[np.bytes_]
    times: Integers
    edges: Integers
    """Pairs of a commit and a parent, in the order of the commits."""
    merges: Integers
    """The merge that brought each commit in, if it brought only a few."""
    releases: Integers
    """The commit of the oldest tag that contains each."""
    on_default_branch: NDArray[np.bool_]
    authorships: Hashes
    """A hash of the author and the time of writing, which a cherry-pick keeps."""
    subjects: Hashes
    """A hash of the subject, without the marks that a backport adds."""
    originals: NDArray[np.bytes_]
    """The start of the id that a message says its commit was copied from."""
    file_counts: Integers
    """A column for each of `FILE_KINDS`, and one for all files."""
    terms: Hashes
    term_counts: Integers
    """How many of `terms` belong to each commit's `FIELDS`."""
    tag_names: NDArray[np.str_]
    tag_commits: Integers

    def __len__(self) -> int:
        return len(self.ids)

    def id(self, commit: int) -> str:
        return str(self.ids[commit].decode())

    def positions(self, ids: Sequence[str]) -> Integers:
        """Return the positions of those of the commits that the history has."""
        return np.flatnonzero(np.isin(self.ids, np.array(ids, np.bytes_))) if ids else np.empty(0, np.int64)

    @cached_property
    def parent_counts(self) -> Integers:
        return np.bincount(self.edges[:, 0], minlength=len(self))

    @cached_property
    def is_merge(self) -> NDArray[np.bool_]:
        return self.parent_counts > 1

    @cached_property
    def picks(self) -> Integers:
        """A number that each commit shares with its cherry-picks."""
        return np.unique(self.authorships.astype(np.int64) << 31 ^ self.subjects, return_inverse=True)[1]

    @cached_property
    def term_ends(self) -> Integers:
        return np.cumsum(self.term_counts.ravel())

    @cached_property
    def links(self) -> tuple[list[int], list[int]]:
        """The two columns of `edges` as lists, which are quicker to walk."""
        return self.edges[:, 0].tolist(), self.edges[:, 1].tolist()

    def are_copies(self, first: int, second: int) -> bool:
        """Whether git's records show two commits to be one change, even if a backport had to be adapted.

        One says so, or they have the same subject and either the same authorship or, at about the same time, different
        branches. A short subject, such as "Fix a leak", tells too little for the latter.
        """
        if self._origins[first] == self._origins[second]:
            return True
        if self.subjects[first] != self.subjects[second]:
            return False
        return bool(
            self.authorships[first] == self.authorships[second]
            or (
                self.term_counts[[first, second], 0].min() >= _TELLING_SUBJECT
                and abs(self.times[first] - self.times[second]) < _NEAR_SECONDS
                and self._are_apart(first, second)
            )
        )

    def likely_copies(self, commit: int) -> list[int]:
        """Return the other commits with the same original, authorship or subject, the surest and nearest first.

        After them come those that change files of the same names at about the same time, off the default branch.
        """
        stated, distances = self._origins == self._origins[commit], abs(self.times - self.times[commit])
        alike = stated | (self.authorships == self.authorships[commit]) | (self.subjects == self.subjects[commit])
        near = (self._file_names == self._file_names[commit]) & (distances < _NEAR_SECONDS)
        near &= self._are_apart(commit, slice(None))
        rows = np.flatnonzero((alike | near) & ~self.is_merge)
        rows = rows[np.lexsort((distances[rows], ~alike[rows], ~stated[rows]))]
        return [row for row in rows.tolist() if row != commit]

    def _are_apart(self, commit: int, others: int | slice) -> NDArray[np.bool_]:
        """Whether they were released separately, and are not both on the default branch."""
        on_default = self.on_default_branch[others] & self.on_default_branch[commit]
        return np.asarray(~on_default & (self.releases[others] != self.releases[commit]))

    @cached_property
    def _file_names(self) -> Hashes:
        """The sum of the hashes of each commit's file names."""
        sums, field = np.cumsum(np.append(np.uint32(0), self.terms), dtype=np.uint32), FIELDS.index("files")
        ends = self.term_ends.reshape(-1, len(FIELDS))
        return sums[ends[:, field]] - sums[ends[:, field - 1]]

    @cached_property
    def _origins(self) -> NDArray[np.bytes_]:
        return np.where(self.originals == b"", self.ids.astype(self.originals.dtype), self.originals)


class _Entry(NamedTuple):
    """What never changes about a commit."""

    parents: list[str]
    original: bytes
    file_counts: Sequence[int]
    terms: Hashes
    term_counts: Sequence[int]


def read_history(
    repository: Repository, place: str, *, cache: bool, jobs: int | None, progress: Progress | None
) -> History:
    """`place` names the repository in the cache. Only the commits that the cache lacks are read."""
    refs = repository.refs.lines("for-each-ref", "--format=%(objectname) %(refname)")
    parts = sorted(repository.store.shallow), [*refs, *filter(None, repository.resolve(["HEAD"]))]
    state = np.array([hashlib.sha256(as_lines(part)).hexdigest() for part in parts])
    with KeyValueCache(_CACHE_NAME, _CACHE_BYTES) if cache else nullcontext() as kept:
        old = _decoded(kept.get(place) or b"") if kept else None
        if old and (old.state == state).all():
            return old
        # A deeper clone gives the commits at the old boundary other parents and files.
        entries = dict(_entries_of(old)) if old and old.state[0] == state[0] else {}
        try:
            history = _built(repository, state, refs, entries, jobs, progress)
        except GitError as error:
            raise GitvecError(
                f"cannot read the history of {repository.name}: {error}; fetch or clone it again"
            ) from None
        if kept:
            kept.put(place, _encoded(history))
        return history


def _built(
    repository: Repository,
    state: NDArray[np.str_],
    refs: Sequence[str],
    known: dict[str, _Entry],
    jobs: int | None,
    progress: Progress | None,
) -> History:
    events = list(read_timeline(repository).values())
    position = {event.commit: number for number, event in enumerate(events)}
    new = [commit for commit in position if commit not in known]
    batches = [new[start : start + _BATCH] for start in range(0, len(new), _BATCH)]
    # Git lists the next batches while this one is split into terms.
    with ThreadPool(jobs) as pool:
        for done, output in enumerate(pool.imap(partial(_listing, repository), batches), 1):
            known.update(_parsed(output))
            if progress:
                progress(min(done * _BATCH, len(new)), len(new))
    entries = [known[commit] for commit in position]
    edges = [(child, position[it]) for child, entry in enumerate(entries) for it in entry.parents if it in position]
    merged = Counter(event.merge.commit for event in events if event.merge)
    small = {merge: position[merge] for merge, count in merged.items() if count <= _MOST_MERGED}
    listed = [line.split(" refs/tags/", 1) for line in refs if " refs/tags/" in line]
    targets = repository.resolve([target for target, _ in listed])
    tags = {name: position[target] for (_, name), target in zip(listed, targets, strict=True) if target in position}
    return History(
        state=state,
        ids=np.array(list(position), np.bytes_),
        times=np.array([event.time for event in events], np.int64),
        edges=np.array(edges, np.int64).reshape(-1, 2),
        merges=np.array([small.get(it.merge.commit, NONE) if it.merge else NONE for it in events], np.int64),
        releases=np.array([position[it.release.commit] if it.release else NONE for it in events], np.int64),
        on_default_branch=np.array([event.on_default_branch for event in events], bool),
        authorships=as_hashes(word_hash(f"{event.author!r} {event.authored}") for event in events),
        subjects=as_hashes(word_hash(repr(_unmarked(event.subject[:200]))) for event in events),
        originals=np.array([entry.original for entry in entries], f"S{_ID_DIGITS}"),
        file_counts=np.array([entry.file_counts for entry in entries], np.int64).reshape(-1, len(FILE_KINDS) + 1),
        terms=np.concatenate([as_hashes(()), *(entry.terms for entry in entries)]),
        term_counts=np.array([entry.term_counts for entry in entries], np.int64).reshape(-1, len(FIELDS)),
        tag_names=np.array(list(tags), np.str_),
        tag_commits=np.array(list(tags.values()), np.int64),
    )


def _unmarked(subject: bytes) -> bytes:
    """Most subjects fail the plain test, which is far quicker than the pattern."""
    return _BRANCH_MARK.sub(b"", subject) if subject.startswith(b"[") or subject.endswith(b")") else subject


def _listing(repository: Repository, commits: Sequence[str]) -> str:
    """Each commit starts with two zero bytes. The space keeps an empty message from making two more."""
    arguments = (
        "diff-tree", "--stdin", "-r", "-z", "--name-only", "--root", "--always", "--no-renames", "--encoding=UTF-8",
        "--format=%x00%H %P%x00 %B",
    )  # fmt: skip
    git, ids = repository.store.git, as_lines(commits)
    # `run` serves three pipes in small steps. Each step would wait for the thread that parses, and so would git.
    with tempfile.TemporaryFile() as file:
        file.write(ids)
        file.seek(0)
        with git.start(*arguments, stdin=file) as process:
            output, _ = process.communicate()
    if process.returncode:
        output = git.run(*arguments, stdin=ids)  # This raises the error with git's reason.
    return "\0" + output.decode(errors="replace")


def _parsed(listing: str) -> Iterator[tuple[str, _Entry]]:
    commits, parents, originals, file_counts, texts = [], [], [], [], []
    for text in listing.removesuffix("\0").split("\0\0")[1:]:
        ids, message, *paths = text.split("\0")
        commit, *its_parents = ids.split()
        subject, _, body = message[:_MESSAGE_CHARACTERS].partition("\n")
        body = body.strip()
        stated = stated_originals(body) if "pick" in body or "port" in body or "pstream" in body else []
        counts, files, folders = [0] * len(FILE_KINDS) + [len(paths)], b"", b""
        for path in paths[:_DESCRIBED_FILES]:
            kind, file, folder = _described(path.removeprefix("\n"))
            counts[kind] += 1
            files += file
            folders += folder
        commits.append(commit)
        parents.append(its_parents)
        originals.append(stated[0].lower().encode() if len(stated) == 1 else b"")
        file_counts.append(counts)
        texts += [packed_terms(subject), packed_terms(_TRAILER.sub("", body)), files, folders]
    terms, term_counts = distinct_terms(texts)
    columns = parents, originals, file_counts, *_by_commit(terms, term_counts.reshape(-1, len(FIELDS)))
    return zip(commits, map(_Entry, *columns), strict=True)


def _by_commit(terms: Hashes, term_counts: Integers) -> tuple[list[Hashes], list[list[int]]]:
    ends = np.cumsum(term_counts.sum(axis=1)).tolist()
    return [terms[start:stop] for start, stop in pairwise([0, *ends])], term_counts.tolist()


@lru_cache(maxsize=2**16)
def _described(path: str) -> tuple[int, bytes, bytes]:
    folder, _, name = path.rpartition("/")
    return FILE_KINDS.index(file_kind(path)), packed_terms(name), _folder_terms(folder)


_folder_terms = lru_cache(maxsize=2**14)(packed_terms)


def file_kind(path: str) -> str:
    if is_documentation(path):
        return "changelog" if is_changelog(path) else "documentation"
    return "test" if is_test(path) else "code"


def _entries_of(history: History) -> Iterator[tuple[str, _Entry]]:
    ids = history.ids.astype(str).tolist()
    parents: list[list[str]] = [[] for _ in ids]
    for child, parent in zip(*history.links, strict=True):
        parents[child].append(ids[parent])
    columns = history.originals.tolist(), history.file_counts.tolist(), *_by_commit(history.terms, history.term_counts)
    return zip(ids, map(_Entry, parents, *columns), strict=True)


def _encoded(history: History) -> bytes:
    file = io.BytesIO()
    np.savez(file, **{field.name: getattr(history, field.name) for field in fields(history)})
    return file.getvalue()


def _decoded(content: bytes) -> History | None:
    with suppress(ValueError, TypeError, EOFError, BadZipFile):  # The entry is absent or damaged.
        return History(**np.load(io.BytesIO(content)))
    return None
