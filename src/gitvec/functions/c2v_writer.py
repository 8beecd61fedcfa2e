"""Write path contexts in code2vec's .c2v text format."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import Reason
from gitvec.functions.extraction import Functions, MinedFile, map_functions
from gitvec.git.repository import Source
from gitvec.model.words import name_words
from gitvec.runtime.jit import kernel
from gitvec.runtime.workers import Progress
from gitvec.syntax.forest import START, STOP
from gitvec.syntax.miner import LEFT, PATH, RIGHT, Extraction, path_text

_UNBOXED = {b"Integer": b"int", b"Character": b"char"}
_NOT_LETTER = re.compile(rb"[^a-z]")
_NOT_KEPT = re.compile(rb"\\n|[^!-~]|[\"',]")
_TOKEN_LENGTH, _TOKEN_ROOM, _SHORT_TOKEN = 50, 64, np.uint64(16)
_POWERS = np.array([10**digits for digits in range(1, 10)], np.uint64)
_PATH_LENGTH = len("-2147483648")
_SPACE, _COMMA, _MINUS, _ZERO = b" ,-0"


@dataclass(frozen=True)
class ContextCounts:
    files: int = 0
    functions: int = 0
    contexts: int = 0
    skipped: dict[Reason, int] = field(default_factory=dict)
    """The number of files left out, by reason."""


def write_contexts(
    source: Source,
    output: BinaryIO,
    *,
    max_length: int = 8,
    max_width: int = 2,
    max_contexts: int | None = None,
    hash_paths: bool = True,
    revision: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> ContextCounts:
    """Write one line for each function in `source`: its name, then its contexts.

    With `max_contexts`, lines are sampled or padded to that many, as in code2vec's processed files.
    """
    settings = Extraction(max_length, max_width, 1 if max_contexts is None else max_contexts)
    files = functions = contexts = 0
    skipped = Counter[Reason]()
    finish = partial(_lines, max_contexts, hash_paths)
    for text, lines, count, reason in map_functions(source, revision, settings, finish, jobs, cache, progress):
        output.write(text)
        files, functions, contexts = files + (not reason), functions + lines, contexts + count
        skipped.update([reason] if reason else ())
    return ContextCounts(files, functions, contexts, dict(skipped))


@lru_cache(maxsize=2**16)
def clean_token(text: bytes) -> bytes:
    """Reduce a terminal as code2vec does: to lower-case letters if it has any."""
    lower = _NOT_KEPT.sub(b"", _UNBOXED.get(text, text).lower())
    return (_NOT_LETTER.sub(b"", lower) or lower)[:_TOKEN_LENGTH] or b"BLANK"


def _lines(max_contexts: int | None, hash_paths: bool, file: MinedFile) -> tuple[bytes, int, int, Reason | None]:
    if not (functions := file.functions):
        return b"", 0, 0, file.skipped
    samples = list(functions.samples(max_contexts))
    if not samples:
        return b"", 0, 0, None
    tokens, token_of = _tokens(functions)
    count = sum(len(contexts) for _, contexts in samples)
    labels = [_label(unit.name or "") for unit, _ in samples]
    ends = [b" " * ((max_contexts or 0) - len(contexts)) + b"\n" for _, contexts in samples]
    if not hash_paths:
        lines = (
            b"".join(
                b" %s,%s,%s"
                % (tokens[token_of[left]], path_text(functions.forest, left, right).encode(), tokens[token_of[right]])
                for left, right in contexts[:, :PATH].tolist()
            )
            for _, contexts in samples
        )
        return b"".join(map(b"".join, zip(labels, lines, ends, strict=True))), len(samples), count, None
    table = np.array(tokens, f"S{_TOKEN_ROOM}").view(np.uint8).reshape(-1, _TOKEN_ROOM)
    table[:, -1] = [*map(len, tokens)]
    buffer = np.empty(
        count * (2 * _TOKEN_LENGTH + _PATH_LENGTH + 3) + sum(map(len, labels + ends)) + _TOKEN_ROOM, np.uint8
    )
    view, size = buffer.data, 0
    for label, (_, contexts), end in zip(labels, samples, ends, strict=True):
        view[size : size + len(label)] = label
        size = _spell(contexts, table, token_of, buffer, size + len(label)) + len(end)
        view[size - len(end) : size] = end
    return bytes(view[:size]), len(samples), count, None


@lru_cache(maxsize=2**14)
def _label(name: str) -> bytes:
    return "|".join(name_words(name)).encode() or clean_token(name.encode())


def _tokens(functions: Functions) -> tuple[list[bytes], NDArray[np.uint32]]:
    """Return the distinct terminals, cleaned, and which of them each node is."""
    forest, text = functions.forest, functions.text
    leaves = forest.leaves()
    hashes, first, which = np.unique(forest.tokens[leaves], return_index=True, return_inverse=True)
    cleaned = [clean_token(text[start:stop]) for start, stop in forest.nodes[leaves[first], START : STOP + 1].tolist()]
    if not hashes[0]:  # The hidden name has the hash 0, and so comes first.
        cleaned[0] = b"METHOD_NAME"
    token_of = np.empty(len(forest.nodes), np.uint32)
    token_of[leaves] = which
    return cleaned, token_of


@kernel(borrows=True)
def _spell(
    contexts: NDArray[np.uint32],
    table: NDArray[np.uint8],
    token_of: NDArray[np.uint32],
    out: NDArray[np.uint8],
    size: int,
) -> int:
    """Append " token,path,token" for each context, the path as Java's signed hash; return the new size.

    A row of `table` is a token, and in its last byte the token's length.
    """
    # Unsigned positions spare Numba its check for negative ones.
    at, one, ten = np.uint64(size), np.uint64(1), np.uint64(10)
    for row in range(len(contexts)):
        out[at] = _SPACE
        at = _copy_token(table, np.uint64(token_of[contexts[row, LEFT]]), out, at + one)
        out[at], out[at + one] = _COMMA, _MINUS
        signed = np.int64(np.int32(contexts[row, PATH]))
        path, start = np.uint64(abs(signed)), at + one + np.uint64(signed < 0)
        at = start + one
        for power in _POWERS:
            at += np.uint64(path >= power)
        for place in range(at - start):
            out[at - one - np.uint64(place)] = np.uint64(_ZERO) + path % ten
            path //= ten
        out[at] = _COMMA
        at = _copy_token(table, np.uint64(token_of[contexts[row, RIGHT]]), out, at + one)
    return int(np.int64(at))


@kernel(inline="always")
def _copy_token(table: NDArray[np.uint8], token: np.uint64, out: NDArray[np.uint8], at: np.uint64) -> np.uint64:
    # A copy of fixed size is quickest; what it spills is overwritten by the next text.
    length = np.uint64(table[token, _TOKEN_ROOM - 1])
    for position in range(_SHORT_TOKEN):
        out[at + np.uint64(position)] = table[token, position]
    for position in range(_SHORT_TOKEN, length):
        out[at + np.uint64(position)] = table[token, position]
    return at + length
