"""Build code2vec's task, predicting a function's name, from repositories or .c2v files."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gitvec.functions.c2v_reader import read_contexts
from gitvec.functions.extraction import load_kernels, mine_file
from gitvec.git.objects import ObjectStore
from gitvec.git.repository import Source
from gitvec.git.tree import TreeFile, open_snapshot
from gitvec.git.worker_store import worker_store
from gitvec.model.words import name_words, word_hash
from gitvec.runtime.workers import Progress, watched
from gitvec.sources.clones import named_sources
from gitvec.sources.names import project_name
from gitvec.storage.paths import StrPath
from gitvec.syntax.bag import Bag
from gitvec.syntax.files import is_test, language_of
from gitvec.syntax.miner import Extraction
from gitvec.training.datasets.build import Outcome, build
from gitvec.training.datasets.format import Dataset, Example, Row

_DEFAULT_EXTRACTION = Extraction(max_contexts=200)
_C2V_CHUNK_BYTES = 2**18


@dataclass(frozen=True, slots=True)
class _MethodsJob:
    repo: str
    id: str
    file: TreeFile
    store: ObjectStore | None = None
    offset: int | None = None
    """For a .c2v file: this job takes the lines that start in the chunk at this byte."""

    @property
    def identity(self) -> object:
        if self.store:
            return self.repo, self.id, self.file.location
        status = os.stat(self.file.location)
        return self.repo, self.id, status.st_size, status.st_mtime_ns


def dataset_methods(
    sources: Sequence[Source],
    output: StrPath,
    *,
    repos: StrPath | None = None,
    max_files: int | None = None,
    extraction: Extraction = _DEFAULT_EXTRACTION,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Build a data set of the functions outside tests; `max_files` samples each repository."""
    plan = []
    with ExitStack() as stack:
        for name, source in named_sources(sources, Path(repos) if repos else None):
            if os.fspath(source).lower().endswith(".c2v") and os.path.isfile(source):
                file = TreeFile(name, os.path.abspath(source))
                offsets = range(0, os.path.getsize(source), _C2V_CHUNK_BYTES)
                plan += [_MethodsJob(name, f"byte {offset}", file, None, offset) for offset in offsets]
                continue
            snapshot = stack.enter_context(open_snapshot(source, language_of))
            files = [file for file in snapshot.files if not is_test(file.path)]
            files = sorted(files, key=lambda file: zlib.crc32(os.fsencode(file.path)))[:max_files]
            snapshot.prefetch(files)
            plan += [_MethodsJob(name, file.path, file, snapshot.store) for file in files]
        load_kernels()
        work = partial(_work, extraction)
        return build(Path(output), "methods", extraction, plan, work, batch_size=64, jobs=jobs, progress=progress)


def _work(extraction: Extraction, batch: Sequence[_MethodsJob]) -> list[Outcome]:
    outcomes = []
    for job in watched(batch):
        outcome = Outcome()
        named: Iterator[tuple[str, str, Bag]] = iter(())
        language = language_of(job.file.path)
        if job.offset is not None:
            named = read_contexts(job.file.location, job.offset, job.offset + _C2V_CHUNK_BYTES, extraction.max_contexts)
        elif (mined := mine_file(job.file, job.store and worker_store(job.store), extraction)).functions:
            bags = mined.functions.bags(extraction.max_contexts)
            named = ((f"{job.id}:{unit.node.start_point.row + 1}", unit.name or "", bag) for unit, bag in bags)
        else:
            outcome.skips.append((job.repo, job.id, mined.skipped or ""))
        for place, name, bag in named:
            if words := list(dict.fromkeys(name_words(name))):
                row = Row(job.repo, project_name(job.repo), place, " ".join(words), language.name if language else "")
                outcome.entries.append((row, Example(bag, np.array([*map(word_hash, words)], np.uint32))))
        outcomes.append(outcome)
    return outcomes
