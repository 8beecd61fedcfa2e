"""Turn planned commits into examples, each fix together with the negatives sampled for it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.reading.difference import difference
from gitvec.commits.reading.hunks import commit_hunks
from gitvec.commits.reading.sources import SourceChange
from gitvec.commits.stream import TRIAL
from gitvec.errors import Reason, SkipError
from gitvec.git.changes import Commit
from gitvec.git.history import read_commits
from gitvec.git.objects import ObjectStore, worker_reader
from gitvec.git.worker_store import worker_store
from gitvec.model.hunks.surroundings import SIZE_FACTS
from gitvec.model.words import has_security_words, message_words, word_hash
from gitvec.runtime import limits
from gitvec.runtime.workers import watched
from gitvec.syntax.align import hunks
from gitvec.syntax.files import is_wanted
from gitvec.syntax.miner import Extraction
from gitvec.syntax.tokens import subtokens
from gitvec.training.datasets.build import Outcome
from gitvec.training.datasets.format import NO_BAG, PLAIN_TEXT, Example, Row
from gitvec.training.datasets.labels import OTHER

_BUG_WORDS = re.compile(r"\b(fix|bug|correct|handle|prevent|avoid|crash|error|fail)", re.IGNORECASE)
_SIZE_RATIO = 3
_LINE_TOKENS = 4000
_MESSAGE_CHARACTERS = 2000
_TARGET_WORDS = 32
# Larger commits take most of the time, and their messages say the least about each line.
_MESSAGE_FILES, _MESSAGE_BYTES, _MESSAGE_HUNKS = 8, 1_500_000, 12


@dataclass(frozen=True, slots=True)
class Planned:
    """A commit, and what the history says about it."""

    id: str
    history: tuple[float, ...] = ()
    merge_message: str = ""


@dataclass(frozen=True, slots=True)
class CommitJob:
    store: ObjectStore
    repo: str
    project: str
    commit: Planned
    label: str = ""
    probability: float | None = None
    weakness: str | None = None
    weight: float = 1
    candidates: tuple[Planned, ...] = ()
    """Commits to draw this one's negatives from, in order."""

    @property
    def id(self) -> str:
        return self.commit.id

    @property
    def identity(self) -> object:
        candidates = [candidate.id for candidate in self.candidates]
        return self.repo, self.project, self.id, self.label, self.probability, self.weakness, self.weight, candidates


@dataclass(frozen=True)
class Sampling:
    """How many negatives each fix gets."""

    random: int = 0
    hard: int = 0
    """Ordinary bug fixes of about the same size."""
    screened: bool = True
    """Whether commits whose messages have security words are passed over, as in the paper."""
    label: str = OTHER


def labelled_examples(extraction: Extraction | None, sampling: Sampling, batch: Sequence[CommitJob]) -> list[Outcome]:
    """Without `extraction`, the examples have hunks but no path contexts."""
    outcomes = []
    for job, commit in _read(batch):
        try:
            row, example = _entry(job, job.commit, commit, extraction)
        except SkipError as skip:
            outcomes.append(Outcome([], [(job.repo, job.id, skip.reason)]))
            continue
        row = replace(row, probability=job.probability, weakness=job.weakness, weight=job.weight)
        outcomes.append(Outcome([(row, example), *_negatives(job, row, extraction, sampling)]))
    return outcomes


def message_examples(extraction: Extraction | None, batch: Sequence[CommitJob]) -> list[Outcome]:
    outcomes = []
    for job, commit in _read(batch):
        words = list(dict.fromkeys(message_words(commit.message)))[:_TARGET_WORDS]
        if not words:
            outcomes.append(Outcome([], [(job.repo, job.id, "the message has no words")]))
            continue
        try:
            if sum(is_wanted(file.path) for file in commit.files) > _MESSAGE_FILES:
                raise SkipError(Reason.FILE_COUNT)
            row, example = _entry(job, job.commit, commit, extraction, _MESSAGE_BYTES, _MESSAGE_HUNKS)
        except SkipError as skip:
            outcomes.append(Outcome([], [(job.repo, job.id, skip.reason)]))
        else:
            hashes = np.array([*map(word_hash, words)], np.uint32)
            outcomes.append(Outcome([(row, Example(example.bag, words=hashes, hunks=example.hunks))]))
    return outcomes


def load_kernels(extraction: Extraction | None) -> None:
    commit_hunks(TRIAL, None)
    if extraction:
        difference(TRIAL, None, extraction)


def _read(batch: Sequence[CommitJob]) -> Iterator[tuple[CommitJob, Commit]]:
    for store, group in groupby(batch, lambda job: worker_store(job.store)):
        jobs = [replace(job, store=store) for job in group]
        commits = read_commits(store, worker_reader(store), [job.id for job in jobs], is_wanted, ())
        yield from watched(zip(jobs, commits, strict=True))


def _negatives(
    job: CommitJob, fix: Row, extraction: Extraction | None, sampling: Sampling
) -> Iterator[tuple[Row, Example]]:
    wanted = Counter(random=sampling.random, hard=sampling.hard)
    ids = [candidate.id for candidate in job.candidates]
    commits = read_commits(job.store, worker_reader(job.store), ids, is_wanted, ()) if ids else []
    for planned, commit in watched(zip(job.candidates, commits, strict=True)):
        origin = "random" if wanted["random"] else "hard"
        if not wanted[origin]:
            return
        if (sampling.screened or origin == "hard") and has_security_words(commit.message):
            continue
        if origin == "hard" and not _BUG_WORDS.search(commit.subject):
            continue
        try:
            row, example = _entry(job, planned, commit, extraction)
        except SkipError:
            continue
        if origin == "random" or 1 / _SIZE_RATIO <= _size(row) / _size(fix) <= _SIZE_RATIO:
            wanted[origin] -= 1
            yield replace(row, label=sampling.label, origin=origin), example


def _size(row: Row) -> float:
    """Count the changed tokens outside tests. The constant makes all tiny changes count as about the same size."""
    return 10 + sum(row.sizes[SIZE_FACTS.index(name)] for name in ("tokens added", "tokens removed"))


def _entry(
    job: CommitJob,
    planned: Planned,
    commit: Commit,
    extraction: Extraction | None,
    max_bytes: int = limits.COMMIT_BYTES,
    most_hunks: int = limits.HUNKS,
) -> tuple[Row, Example]:
    reader = worker_reader(job.store)
    read = commit_hunks(commit, reader, max_bytes, most_hunks)
    if read.skipped:
        raise SkipError(read.skipped)
    example = Example(NO_BAG)
    if extraction:
        found = difference(commit, reader, extraction, max_bytes)
        if not found.bag:
            raise SkipError(found.skipped or Reason.NO_CODE_CHANGE)
        example = Example(found.bag, lines=_line_tokens([edit.source for edit in found.edits]))
    row = Row(
        job.repo,
        job.project,
        commit.id,
        job.label,
        _language(read.hunk_sources),
        commit.date,
        commit.message[:_MESSAGE_CHARACTERS],
        texts=read.texts | ({"merge": planned.merge_message} if planned.merge_message else {}),
        sizes=read.sizes,
        history=planned.history,
    )
    return row, replace(example, hunks=read.tokens)


def _language(hunk_sources: Sequence[SourceChange]) -> str:
    languages = Counter({PLAIN_TEXT: 0})
    for source in hunk_sources:
        if source.path.endswith(".h"):  # A header says nothing of whether a project is C or C++.
            languages["C"] = max(languages["C"], 1)
        elif source.language:
            languages[source.language.name] += 2
    return languages.most_common(1)[0][0]


def _line_tokens(sources: Sequence[SourceChange]) -> NDArray[np.uint32]:
    parts: list[NDArray[np.uint32]] = [np.empty(0, np.uint32)]
    room = _LINE_TOKENS
    for source in sources:
        old, new = source.before.split(b"\n"), source.after.split(b"\n")
        for start, stop, new_start, new_stop in hunks(old, new):
            for lines, removed in ((old[start:stop], 1), (new[new_start:new_stop], 0)):
                parts.append(subtokens(b"\n".join(lines), room) & ~np.uint32(1) | np.uint32(removed))
                room -= len(parts[-1])
                if not room:
                    return np.concatenate(parts)
    return np.concatenate(parts)
