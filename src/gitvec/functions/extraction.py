"""The named functions of a source tree, each with its path contexts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from tree_sitter import Node

from gitvec.errors import GitvecError, Reason, SkipError
from gitvec.git.objects import ObjectStore
from gitvec.git.repository import Source
from gitvec.git.tree import TreeFile, open_snapshot, read_file
from gitvec.git.worker_store import worker_store
from gitvec.runtime.workers import Progress, map_batches, watched
from gitvec.syntax import files
from gitvec.syntax.bag import CHANGED, SHAPE, Bag, context_keys, lowest, make_bag
from gitvec.syntax.forest import START, UNIT_ID, Forest, flatten
from gitvec.syntax.grammar import Grammar, load_grammar
from gitvec.syntax.miner import LEFT, Extraction, mine
from gitvec.syntax.parser import parse
from gitvec.syntax.text.excerpt import bare_code
from gitvec.syntax.text.regions import file_type
from gitvec.syntax.tokens import HIDDEN_NAME
from gitvec.syntax.units import Unit, named_functions

Result = TypeVar("Result")

_BATCH = 32
_NO_SHAPE = np.zeros(len(SHAPE), np.float32)


@dataclass(frozen=True)
class MinedFile:
    """A file's functions, or the reason why it has none."""

    path: str
    skipped: Reason | None = None
    functions: "Functions | None" = None


@dataclass(frozen=True)
class Functions:
    text: bytes
    units: list[Unit]
    forest: Forest
    contexts: NDArray[np.uint32]
    bounds: list[int]
    """Function i has the contexts from `bounds[i]` to `bounds[i + 1]`."""
    has_errors: bool
    """Whether part of the file did not parse, so that functions may be missing."""

    def samples(self, max_contexts: int | None) -> Iterator[tuple[Unit, NDArray[np.uint32]]]:
        """Yield each function that has contexts, with all of them or a sample chosen by content."""
        for unit, start, stop in zip(self.units, self.bounds, self.bounds[1:], strict=False):
            contexts = self.contexts[start:stop]
            if max_contexts:
                contexts = contexts[lowest(context_keys(contexts, self.forest.tokens), max_contexts)]
            if len(contexts):
                yield unit, contexts

    def bags(self, max_contexts: int) -> Iterator[tuple[Unit, Bag]]:
        flags = np.full(len(self.forest.nodes), CHANGED, np.uint8)  # The model reads it as newly added code.
        for unit, contexts in self.samples(max_contexts):
            yield unit, make_bag(contexts, self.forest.features, flags, _NO_SHAPE)


def map_functions(
    source: Source,
    revision: str | None,
    settings: Extraction,
    finish: Callable[[MinedFile], Result],
    jobs: int | None,
    cache: bool,
    progress: Progress | None,
) -> Iterator[Result]:
    """Yield `finish` of each source file, in order. `finish` runs in the workers."""
    with open_snapshot(source, files.language_of, revision=revision, cache=cache) as snapshot:
        if not snapshot.files:
            raise GitvecError(f"{snapshot.name} has no source file in a supported language")
        snapshot.prefetch(snapshot.files)
        finish(load_kernels())
        yield from map_batches(
            partial(_work, snapshot.store, settings, finish),
            snapshot.files,
            crashed=lambda file: finish(MinedFile(file.path, Reason.CRASH)),
            batch_size=_BATCH,
            jobs=jobs,
            progress=progress,
        )


def load_kernels() -> MinedFile:
    """Load or compile the kernels by mining a tiny file, so that workers inherit them."""
    return MinedFile("a.java", None, find_functions("a.java", b"class A { int b() { return c; } }\n", Extraction()))


def read_source(file: TreeFile, store: ObjectStore | None) -> bytes:
    if files.is_excluded(file.path, file.marked):
        raise SkipError(Reason.EXCLUDED)
    return files.source_text(read_file(file, store), file.marked)


def mine_file(file: TreeFile, store: ObjectStore | None, settings: Extraction) -> MinedFile:
    try:
        return MinedFile(file.path, None, find_functions(file.path, read_source(file, store), settings))
    except SkipError as skip:
        return MinedFile(file.path, skip.reason)


def find_functions(path: str, text: bytes, settings: Extraction) -> Functions:
    """Mine each function that has a name and a body, with its own name hidden as in code2vec."""
    language = files.language_of(path)
    assert language
    grammar = load_grammar(language)
    text, root = _parsed(grammar, path, text)
    units = named_functions(grammar, root, text)
    forest = flatten(grammar, units, [text] * len(units))
    leaves = forest.leaves()
    name_starts = np.array([unit.name_start for unit in units], np.int32)
    name_rows = leaves[forest.nodes[leaves, START] == name_starts[forest.nodes[leaves, UNIT_ID]]]
    forest.tokens[name_rows], forest.features[name_rows] = 0, HIDDEN_NAME
    contexts = mine(forest, leaves, settings)
    bounds = np.searchsorted(contexts[:, LEFT], forest.roots.astype(np.uint32)).tolist()
    return Functions(text, units, forest, contexts, [*bounds, len(contexts)], root.has_error)


def _parsed(grammar: Grammar, path: str, text: bytes) -> tuple[bytes, Node]:
    """Return the text that was parsed, and its tree. Comments and imports would only cost time."""
    if grammar.language.plainly_lexed:
        code = bare_code(text, file_type(path))
        if not (root := parse(grammar, code).root_node).has_error:
            return code, root
    return text, parse(grammar, text).root_node


def _work(
    store: ObjectStore | None, settings: Extraction, finish: Callable[[MinedFile], Result], batch: Sequence[TreeFile]
) -> list[Result]:
    store = store and worker_store(store)
    return [finish(mine_file(file, store, settings)) for file in watched(batch)]
