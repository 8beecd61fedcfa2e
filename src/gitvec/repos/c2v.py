"""Write path contexts in code2vec's .c2v text format."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import accumulate
from typing import BinaryIO

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gitvec.errors import Reason
from gitvec.git.repository import Source
from gitvec.model.words import name_words
from gitvec.repos.functions import Functions, MinedFile, map_functions
from gitvec.syntax.forest import START, STOP
from gitvec.syntax.miner import LEFT, PATH, RIGHT, Extraction, path_text
from gitvec.syntax.tokens import as_array
from gitvec.workers import Progress

_UNBOXED = {b"Integer": b"int", b"Character": b"char"}
_NOT_LETTER = re.compile(rb"[^a-z]")
_NOT_KEPT = re.compile(rb"\\n|[^!-~]|[\"',]")
_TOKEN_LENGTH = 50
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
    if max_contexts:
        samples = list(functions.samples(max_contexts))
    else:
        spans = zip(functions.units, functions.bounds, functions.bounds[1:], strict=False)
        samples = [(unit, functions.contexts[start:stop]) for unit, start, stop in spans if stop > start]
    tokens, spans_by_row = _tokens(functions)
    buffer = np.empty(
        max((len(rows) for _, rows in samples), default=0) * (2 * _TOKEN_LENGTH + _PATH_LENGTH + 3), np.uint8
    )
    parts = []
    for unit, contexts in samples:
        parts.append("|".join(name_words(unit.name or "")).encode() or clean_token((unit.name or "").encode()))
        if hash_paths:
            parts.append(buffer[: _spell(contexts, as_array(tokens), spans_by_row, buffer)].tobytes())
        else:
            for left, right in contexts[:, :PATH].tolist():
                ends = [tokens[slice(*spans_by_row[row])] for row in (left, right)]
                parts.append(b" %s,%s,%s" % (ends[0], path_text(functions.forest, left, right).encode(), ends[1]))
        parts.append(b" " * ((max_contexts or 0) - len(contexts)) + b"\n")
    return b"".join(parts), len(samples), sum(len(contexts) for _, contexts in samples), None


def _tokens(functions: Functions) -> tuple[bytes, NDArray[np.int64]]:
    """Return all cleaned terminals as one text, and each node's span in it."""
    forest, text = functions.forest, functions.text
    leaves = forest.leaves()
    # Each distinct terminal is cleaned once; the hidden name has the hash 0, and so comes first.
    hashes, first, which = np.unique(forest.tokens[leaves], return_index=True, return_inverse=True)
    cleaned = [clean_token(text[start:stop]) for start, stop in forest.nodes[leaves[first], START : STOP + 1].tolist()]
    if len(hashes) and not hashes[0]:
        cleaned[0] = b"METHOD_NAME"
    offsets = np.array(list(accumulate(map(len, cleaned), initial=0)), np.int64)
    spans = np.empty((len(forest.nodes), 2), np.int64)
    spans[leaves, 0], spans[leaves, 1] = offsets[which], offsets[which + 1]
    return b"".join(cleaned), spans


@njit(cache=True)
def _spell(
    contexts: NDArray[np.uint32], tokens: NDArray[np.uint8], spans: NDArray[np.int64], out: NDArray[np.uint8]
) -> int:
    """Write " token,path,token" for each context, the path as Java's signed hash; return the length."""
    size = 0
    for row in range(len(contexts)):
        out[size] = _SPACE
        size += 1
        for position in range(spans[contexts[row, LEFT], 0], spans[contexts[row, LEFT], 1]):
            out[size] = tokens[position]
            size += 1
        out[size], out[size + 1] = _COMMA, _MINUS
        path = np.int64(np.int32(contexts[row, PATH]))
        size += 2 if path < 0 else 1
        path, digits, power = abs(path), 1, 10
        while power <= path:
            digits, power = digits + 1, power * 10
        for place in range(digits):
            out[size + digits - 1 - place] = _ZERO + path % 10
            path //= 10
        out[size + digits] = _COMMA
        size += digits + 1
        for position in range(spans[contexts[row, RIGHT], 0], spans[contexts[row, RIGHT], 1]):
            out[size] = tokens[position]
            size += 1
    return size
