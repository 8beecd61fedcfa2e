"""Turn planned commits into examples, each fix together with the negatives sampled for it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.difference import Difference, difference
from gitvec.errors import Reason
from gitvec.git.changes import Commit
from gitvec.git.history import read_commits
from gitvec.git.objects import ObjectStore, worker_reader
from gitvec.git.worker_store import worker_store
from gitvec.model.words import has_security_words, message_words, word_hash
from gitvec.runtime.workers import watched
from gitvec.syntax.align import hunks
from gitvec.syntax.files import is_wanted, language_of
from gitvec.syntax.miner import Extraction
from gitvec.syntax.tokens import subtokens
from gitvec.training.datasets.build import Outcome
from gitvec.training.datasets.format import Example, Row
from gitvec.training.datasets.labels import OTHER

_BUG_WORDS = re.compile(r"\b(fix|bug|correct|handle|prevent|avoid|crash|error|fail)", re.IGNORECASE)
_SIZE_RATIO = 3
_LINE_TOKENS = 4000
_MESSAGE_CHARACTERS = 2000
_TARGET_WORDS = 32
# Larger commits take most of the time, and their messages say the least about each line.
_MESSAGE_FILES, _MESSAGE_BYTES = 5, 200_000


@dataclass(frozen=True, slots=True)
class CommitJob:
    store: ObjectStore
    repo: str
    project: str
    id: str
    label: str = ""
    candidates: tuple[str, ...] = ()
    """Commits to draw this one's negatives from, in order."""

    @property
    def identity(self) -> object:
        return self.repo, self.project, self.id, self.label, self.candidates


@dataclass(frozen=True)
class Sampling:
    """How many negatives each fix gets."""

    random: int = 0
    hard: int = 0
    """Ordinary bug fixes of about the same size."""
    screened: bool = True
    """Whether commits whose messages have security words are passed over, as in the paper."""
    label: str = OTHER


def labelled_examples(extraction: Extraction, sampling: Sampling, batch: Sequence[CommitJob]) -> list[Outcome]:
    outcomes = []
    for job, commit in _read(batch):
        found = difference(commit, worker_reader(job.store), extraction)
        if found.skipped:
            outcomes.append(Outcome([], [(job.repo, job.id, found.skipped)]))
            continue
        chosen = [(found, job.label, "labelled"), *_negatives(job, found, extraction, sampling)]
        outcomes.append(Outcome([_entry(job, *choice) for choice in chosen]))
    return outcomes


def message_examples(extraction: Extraction, batch: Sequence[CommitJob]) -> list[Outcome]:
    outcomes = []
    for job, commit in _read(batch):
        words = list(dict.fromkeys(message_words(commit.message)))[:_TARGET_WORDS]
        reason: str | None
        if not words:
            reason = "the message has no words"
        elif sum(bool(language_of(file.path)) for file in commit.files) > _MESSAGE_FILES:
            reason = Reason.FILE_COUNT
        else:
            found = difference(commit, worker_reader(job.store), extraction, _MESSAGE_BYTES)
            reason = found.skipped
        if reason or not found.bag:
            outcomes.append(Outcome([], [(job.repo, job.id, reason or "")]))
        else:
            example = Example(found.bag, words=np.array([*map(word_hash, words)], np.uint32))
            outcomes.append(Outcome([(_row(job, found), example)]))
    return outcomes


def _read(batch: Sequence[CommitJob]) -> Iterator[tuple[CommitJob, Commit]]:
    for store, group in groupby(batch, lambda job: worker_store(job.store)):
        jobs = [replace(job, store=store) for job in group]
        commits = read_commits(store, worker_reader(store), [job.id for job in jobs], is_wanted, ())
        yield from watched(zip(jobs, commits, strict=True))


def _negatives(
    job: CommitJob, fix: Difference, extraction: Extraction, sampling: Sampling
) -> Iterator[tuple[Difference, str, str]]:
    wanted = Counter(random=sampling.random, hard=sampling.hard)
    reader = worker_reader(job.store)
    for commit in watched(read_commits(job.store, reader, job.candidates, is_wanted, ()) if job.candidates else ()):
        origin = "random" if wanted["random"] else "hard"
        if not wanted[origin]:
            return
        if (sampling.screened or origin == "hard") and has_security_words(commit.message):
            continue
        if origin == "hard" and not _BUG_WORDS.search(commit.subject):
            continue
        found = difference(commit, reader, extraction)
        if found.bag and (origin == "random" or 1 / _SIZE_RATIO <= _size(found) / _size(fix) <= _SIZE_RATIO):
            wanted[origin] -= 1
            yield found, sampling.label, origin


def _size(found: Difference) -> float:
    assert found.bag
    return 20 + float(found.bag.shape[:2].sum())  # contexts outside tests; tiny changes are all alike


def _entry(job: CommitJob, found: Difference, label: str, origin: str) -> tuple[Row, Example]:
    assert found.bag
    return replace(_row(job, found), label=label, origin=origin), Example(found.bag, lines=_line_tokens(found))


def _row(job: CommitJob, found: Difference) -> Row:
    languages = Counter[str]()
    for edit in found.edits:
        is_header = edit.source.path.endswith(".h")  # which says nothing of whether a project is C or C++
        name = edit.source.language.name if edit.source.language else "text"
        languages["C" if is_header else name] += 1 if is_header else len(edit.flags)
    commit = found.commit
    message = commit.message[:_MESSAGE_CHARACTERS]
    return Row(job.repo, job.project, commit.id, job.label, languages.most_common(1)[0][0], commit.date, message)


def _line_tokens(found: Difference) -> NDArray[np.uint32]:
    parts: list[NDArray[np.uint32]] = [np.empty(0, np.uint32)]
    room = _LINE_TOKENS
    for edit in found.edits:
        old, new = edit.source.before.split(b"\n"), edit.source.after.split(b"\n")
        for start, stop, new_start, new_stop in hunks(old, new):
            for lines, removed in ((old[start:stop], 1), (new[new_start:new_stop], 0)):
                parts.append(subtokens(b"\n".join(lines), room) & ~np.uint32(1) | np.uint32(removed))
                room -= len(parts[-1])
                if not room:
                    return np.concatenate(parts)
    return np.concatenate(parts)
