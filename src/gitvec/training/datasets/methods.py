"""Build code2vec's task, predicting a function's name, from repositories or .c2v files."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from gitvec.errors import GitvecError
from gitvec.functions.extraction import load_kernels, mine_file
from gitvec.git.objects import ObjectStore
from gitvec.git.repository import Source
from gitvec.git.tree import TreeFile, open_snapshot
from gitvec.git.worker_store import worker_store
from gitvec.model.words import name_words, word_hash
from gitvec.runtime.workers import Progress, watched
from gitvec.sources.clones import named_sources, project_name
from gitvec.storage.paths import StrPath
from gitvec.syntax.bag import CHANGED, SHAPE, Bag, lowest, make_bag
from gitvec.syntax.files import is_test, language_of
from gitvec.syntax.grammar import VERBATIM, java_hash
from gitvec.syntax.miner import COLUMNS, PATH, Extraction
from gitvec.syntax.tokens import FEATURES, HIDDEN_NAME, as_array, hash_terminal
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
            named = _c2v_functions(job.file.location, job.offset, extraction.max_contexts)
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


def _c2v_functions(path: str, offset: int, max_contexts: int) -> Iterator[tuple[str, str, Bag]]:
    with open(path, "rb") as lines:
        if offset:
            lines.seek(offset - 1)
            lines.readline()
        while (start := lines.tell()) < offset + _C2V_CHUNK_BYTES and (line := lines.readline()):
            label, *fields = line.split() or [b""]
            triples = [field.split(b",") for field in fields]
            if any(len(triple) != 3 for triple in triples):
                raise GitvecError(f"{path}, line at byte {start}: expected a label and then token,path,token triples")
            if triples:
                yield f"byte {start}", label.decode(errors="replace"), _c2v_bag(triples, max_contexts)


def _c2v_bag(triples: list[list[bytes]], max_contexts: int) -> Bag:
    if len(triples) > max_contexts:
        ranks = np.array([zlib.crc32(b",".join(triple)) for triple in triples], np.uint64)
        triples = [triples[position] for position in lowest(ranks, max_contexts)]
    rows: dict[bytes, int] = {}
    contexts = np.zeros((len(triples), COLUMNS), np.uint32)  # The format has no half paths.
    contexts[:, : PATH + 1] = [
        (rows.setdefault(left, len(rows)), rows.setdefault(right, len(rows)), _path_hash(path))
        for left, path, right in triples
    ]
    features = np.array([_token_features(token) for token in rows], np.uint32)
    return make_bag(contexts, features, np.full(len(rows), CHANGED, np.uint8), np.zeros(len(SHAPE), np.float32))


@lru_cache(maxsize=2**16)
def _path_hash(path: bytes) -> int:
    return int(path) & 0xFFFFFFFF if re.fullmatch(rb"-?\d{1,10}", path) else java_hash(path.decode(errors="replace"))


@lru_cache(maxsize=2**16)
def _token_features(token: bytes) -> tuple[int, ...]:
    if token == b"METHOD_NAME":
        return HIDDEN_NAME
    features = np.zeros(FEATURES, np.uint32)
    hash_terminal(as_array(token), 0, len(token), VERBATIM, features)
    return tuple(features.tolist())
