"""Read a snapshot's code, vendored files included, into the segments that an index stores."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import Reason, SkipError
from gitvec.functions.copies.code import Code, code_of, grams, lex_code, plain_text, shapes
from gitvec.functions.copies.keys import file_keys
from gitvec.functions.copies.sketches import SHAPE_RUN, sketches
from gitvec.functions.copies.spans import Span, function_spans
from gitvec.git.changes import printable_path
from gitvec.git.objects import worker_reader
from gitvec.git.tree import Snapshot, TreeFile, read_file
from gitvec.indexes.function_store import FUNCTION, WIDTH, Segment, StoredFile
from gitvec.runtime import limits
from gitvec.runtime.workers import watched
from gitvec.syntax import files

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
    bounds: NDArray[np.intp]
    """Where the tokens of each span start and stop."""
    own: bool = True


def is_kept(path: str) -> bool:
    return bool(files.language_of(path)) or path[path.rfind(".") :].lower() in _OTHER_CODE


def read_segments(snapshot: Snapshot, unread: dict[str, Reason], *, with_code: bool = True) -> Iterator[Segment]:
    """Add to `unread` the files that are left out. Without `with_code` the segments cannot be searched for fixes."""
    room = limits.INDEXED_BYTES
    for start in range(0, len(snapshot.files), _SEGMENT_FILES):
        batch, read = snapshot.files[start : start + _SEGMENT_FILES], []
        for file in watched(_fetched(snapshot, batch) if room > 0 else batch):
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
            read.append(read_text(file.path, text, own=not is_other))
        if read:
            yield _segment(read, with_code=with_code)


def read_text(path: str, text: bytes, *, own: bool = True) -> ReadFile:
    lexed = lex_code(path, text)
    code, spans = code_of(lexed), function_spans(path, lexed)
    lines = np.array([(span.start_line, span.end_line + 1) for span in spans], np.int32).reshape(-1, 2)
    return ReadFile(printable_path(path), code, spans, code.lines.searchsorted(lines), own)


def sketched(read: Sequence[ReadFile]) -> tuple[NDArray[np.void], NDArray[np.int8]]:
    """Return a `FUNCTION` row and a vector for each function of these files."""
    tokens, counts = np.concatenate([file.code.tokens for file in read]), [len(file.spans) for file in read]
    starts = np.cumsum([0, *(len(file.code.tokens) for file in read[:-1])])
    bounds = np.concatenate([file.bounds for file in read]) + np.repeat(starts, counts)[:, None]
    rows = np.empty(len(bounds), FUNCTION)
    rows["fingerprint"], vectors = sketches(tokens, grams(shapes(tokens), SHAPE_RUN), bounds, WIDTH)
    rows["tokens"] = bounds[:, 1] - bounds[:, 0]
    rows["file"], rows["own"] = np.repeat([range(len(read)), [file.own for file in read]], counts, axis=1)
    return rows, vectors


def load_kernels() -> None:
    """Read a tiny file, so that workers inherit the kernels."""
    _segment([read_text("a.java", b"class A { int b() { return c; } }\n")], with_code=True)


def _fetched(snapshot: Snapshot, batch: Sequence[TreeFile]) -> Iterable[TreeFile]:
    snapshot.prefetch(batch)
    return worker_reader(snapshot.store).ahead(batch, lambda file: [file.location]) if snapshot.store else batch


def _segment(read: Sequence[ReadFile], *, with_code: bool) -> Segment:
    keys = [file_keys(file.code.tokens) if with_code else np.empty(0, np.uint32) for file in read]
    return Segment(
        [file.path for file in read],
        [StoredFile(file.code.packed(), file.spans) for file in read if with_code],
        np.cumsum([*map(len, keys)], dtype=np.uint32),
        np.concatenate(keys),
        *sketched(read),
    )
