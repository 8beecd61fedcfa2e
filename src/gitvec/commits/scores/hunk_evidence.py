"""Trace the hunk network's score back to changed lines."""

import math
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.reading.hunks import CommitHunks
from gitvec.commits.scores.evidence import Span
from gitvec.model.hunks.network import HunkPrediction
from gitvec.model.kernels import Floats
from gitvec.runtime.hash_table import hash_table, slot_of
from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.files import is_test
from gitvec.syntax.text.hunks import KEPT, REMOVED, Tokens, changed_sides, owners, word_hashes

_HARMLESS_SCORE = 0.001
"""Lines are credited with what raises the log-odds above those of this score."""
_LEAST_CREDIT, _LEAST_SALIENCE = 0.01, 1e-9
_EVEN_SHARE = 0.25
_IMPORT_WORDS, _IMPORT_WEIGHT = b"import include use using require require_once", 0.05


def hunk_spans(found: CommitHunks, prediction: HunkPrediction, code_log_odds: float) -> list[Span]:
    """Return a span for each changed line, in the order of the files and lines."""
    numbers = {id(source): number for number, source in enumerate(found.sources)}
    files = np.array([numbers[id(source)] for source in found.hunk_sources])
    imports = word_hashes(_IMPORT_WORDS)
    keys, weights = _line_weights(found.tokens, found.lines, files, prediction.saliences, prediction.shares, imports)
    scale = max(code_log_odds - math.log(_HARMLESS_SCORE), _LEAST_CREDIT) / weights.sum()

    spans = []
    for version, lines in groupby(sorted(zip(keys.tolist(), weights.tolist(), strict=True)), lambda it: it[0] >> 32):
        source, removed = found.sources[version >> 1], bool(version & 1)
        test, offset = is_test(source.path), (source.fragment or (0, 0))[:2][not removed] + 1 - (version << 32)
        spans += [Span(source, removed, test, key + offset, key + offset, weight * scale) for key, weight in lines]
    return spans


def first_span(found: CommitHunks, hunk: int) -> Span:
    """Return the first changed line of a hunk of a whole file, with no weight."""
    sides, source = changed_sides(found.tokens), found.places[hunk].source
    row = np.argmax((owners(found.tokens) == hunk) & (sides != KEPT))
    line = int(found.lines[row]) + 1
    return Span(source, bool(sides[row] == REMOVED), is_test(source.path), line, line, 0)


@kernel()
def _line_weights(
    tokens: Tokens,
    lines: NDArray[np.int32],
    files: NDArray[np.intp],
    saliences: NDArray[np.float64],
    shares: Floats,
    imports: NDArray[np.uint32],
) -> tuple[NDArray[np.uint64], NDArray[np.float64]]:
    """Return a key and a weight for each changed line. A key's upper half is the file and side, its lower the line."""
    sides, hunk_of = changed_sides(tokens), owners(tokens)
    credits = _credits(sides, hunk_of, saliences)
    totals, counts = np.zeros(len(shares)), np.zeros(len(shares))
    for row in range(len(tokens)):
        totals[hunk_of[row]] += credits[row]
        counts[hunk_of[row]] += sides[row] != KEPT
    keys, weights, is_import = np.empty(len(tokens), np.uint64), np.zeros(len(tokens)), np.zeros(len(tokens), np.bool_)
    table, size = hash_table(len(tokens)), 0
    for row in range(len(tokens)):
        if sides[row] == KEPT:
            continue
        hunk = hunk_of[row]
        keys[size] = (2 * files[hunk] + (sides[row] == REMOVED)) * 2**32 + lines[row]
        slot = slot_of(table, keys, keys[size])
        if table[slot] < 0:
            table[slot], size = size, size + 1
        part = (1 - _EVEN_SHARE) * credits[row] / totals[hunk] + _EVEN_SHARE / counts[hunk]
        weights[table[slot]] += part * shares[hunk]
        for word in imports:
            is_import[table[slot]] |= tokens[row, 0] == word
    # An import can give a fix away, but the reader is looking for the line that uses it.
    for line in range(size):
        weights[line] *= _IMPORT_WEIGHT if is_import[line] else 1
    return keys[:size], weights[:size]


@helper()
def _credits(
    sides: NDArray[np.uint32], hunk_of: NDArray[np.intp], saliences: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Hand what each token raised to the nearest changed token of its hunk, or of two to the earlier."""
    credits, before, after = np.zeros(len(sides)), -1, -1
    for row in range(len(sides)):
        while after < row or (after < len(sides) and sides[after] == KEPT):
            after += 1
        before = row if after == row else before
        has_before = before >= 0 and hunk_of[before] == hunk_of[row]
        has_after = after < len(sides) and hunk_of[after] == hunk_of[row]
        is_before = has_before and (not has_after or row - before <= after - row)
        if is_before or has_after:
            credits[before if is_before else after] += saliences[row] + _LEAST_SALIENCE
    return credits
