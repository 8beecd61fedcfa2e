"""Read a snapshot's code, vendored files included, into the segments that an index stores."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import Reason, SkipError
from gitvec.functions.copies.code import Code, plain_text, read_code
from gitvec.functions.copies.keys import file_keys
from gitvec.functions.copies.spans import Span, function_spans
from gitvec.functions.extraction import find_functions
from gitvec.git.changes import printable_path
from gitvec.git.tree import Snapshot, read_file
from gitvec.indexes.function_store import FUNCTION, Segment, StoredFile
from gitvec.model.patch2vec import ContextModel
from gitvec.runtime import limits
from gitvec.runtime.workers import watched
from gitvec.syntax import files

VECTOR_SCALE = 127
"""A stored vector is bytes, and its largest value is this."""

_SEGMENT_FILES = 256
# These have no grammar, and so no functions, but fixes often change them.
_OTHER_CODE = frozenset(
    """.inc .module .pl .pm .sh .bash .lua .swift .scala .groovy .dart .ex .exs .erl .m .mm .pyx .sol .zig .vue .svelte
    .coffee .jsp .erb .haml .twig .tpl .ejs .hbs .jelly .cshtml .y .l .rl""".split()
)
_EXAMPLES = re.compile(r"(?i)(^|/)(docs?|examples?|samples?|demos?|bench(marks?|es)?)/(?!.*\.(java|kt)$)")


@dataclass(frozen=True)
class ReadFile:
    path: str
    code: Code
    spans: list[Span]
    vectors: NDArray[np.int8]
    own: bool = True


def is_kept(path: str) -> bool:
    return bool(files.language_of(path)) or path[path.rfind(".") :].lower() in _OTHER_CODE


def read_segments(snapshot: Snapshot, model: ContextModel | None, unread: dict[str, Reason]) -> Iterator[Segment]:
    """Add to `unread` the files that are left out. Without a model there are only fingerprints."""
    room = limits.INDEXED_BYTES
    for start in range(0, len(snapshot.files), _SEGMENT_FILES):
        batch, read = snapshot.files[start : start + _SEGMENT_FILES], []
        snapshot.prefetch(batch if room > 0 else ())
        for file in watched(batch):
            try:
                if room <= 0:
                    raise SkipError(Reason.INDEXED_BYTES)
                room -= len(text := plain_text(read_file(file, snapshot.store)))
            except SkipError as skip:
                unread[printable_path(file.path)] = skip.reason
                continue
            is_other = (
                files.is_excluded(file.path, file.marked) or files.is_test(file.path) or _EXAMPLES.search(file.path)
            )
            read.append(read_text(file.path, text, model, own=not is_other))
        if read:
            yield _segment(read, with_code=model is not None)


def read_text(path: str, text: bytes, model: ContextModel | None, *, own: bool = True) -> ReadFile:
    spans: list[Span] = []
    vectors = np.empty((0, model.config.architecture.dimensions if model else 0), np.int8)
    # All functions of a minified file are on one line, so lines cannot tell them apart.
    if files.language_of(path) and not files.is_minified(text):
        spans, vectors = _embedded(path, text, model) if model else (function_spans(path, text), vectors)
    return ReadFile(printable_path(path), read_code(path, text), spans, vectors, own)


def _embedded(path: str, text: bytes, model: ContextModel) -> tuple[list[Span], NDArray[np.int8]]:
    settings = model.config.extraction
    try:
        found = list(find_functions(path, text, settings).bags(settings.max_contexts))
    except SkipError:  # The file's tokens can still be searched.
        found = []
    vectors = model.vectors([bag for _, bag in found]).reshape(len(found), model.config.architecture.dimensions)
    scaled = vectors * (VECTOR_SCALE / np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9))
    return [Span.of(unit) for unit, _ in found], scaled.round().astype(np.int8)


def _segment(read: Sequence[ReadFile], *, with_code: bool) -> Segment:
    functions = []
    for number, file in enumerate(read):
        for span in file.spans:
            tokens = file.code.tokens[file.code.between(span.start_line, span.end_line)]
            fingerprint = int.from_bytes(hashlib.blake2b(tokens.tobytes(), digest_size=8).digest())
            functions.append((fingerprint, len(tokens), number, file.own))
    keys = [file_keys(file.code.tokens if with_code else file.code.tokens[:0]) for file in read]
    return Segment(
        [file.path for file in read],
        [StoredFile(file.code.packed(), file.spans) for file in read if with_code],
        np.cumsum([*map(len, keys)], dtype=np.uint32),
        np.concatenate(keys),
        np.array(functions, FUNCTION),
        np.concatenate([file.vectors for file in read]),
    )
