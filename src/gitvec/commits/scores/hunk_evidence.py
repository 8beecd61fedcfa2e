"""Trace the hunk network's score back to changed lines."""

import math
from itertools import groupby
from operator import itemgetter

import numpy as np

from gitvec.commits.reading.hunks import CommitHunks
from gitvec.commits.scores.evidence import Span
from gitvec.model.hunks.network import HunkPrediction
from gitvec.syntax.files import is_test
from gitvec.syntax.text.hunks import REMOVED, changed_sides, owners, word_hashes

_HARMLESS_SCORE = 0.001
"""Lines are credited with what raises the log-odds above those of this score."""
_LEAST_CREDIT = 0.01
_EVEN_SHARE = 0.25
_IMPORT_WORDS, _IMPORT_WEIGHT = b"import include use using require require_once", 0.05


def hunk_spans(found: CommitHunks, prediction: HunkPrediction, code_log_odds: float) -> list[Span]:
    """Return a span for each changed line, in the order of the files and lines."""
    sides, hunk_of = changed_sides(found.tokens), owners(found.tokens)
    rows = np.flatnonzero(sides)
    hunks = hunk_of[rows]
    # What a kept token raised goes to the nearest changed token of its hunk.
    distant = np.arange(len(sides)) + len(sides) * hunk_of
    nearest = np.searchsorted((distant[rows][1:] + distant[rows][:-1]) / 2, distant)
    saliences = np.bincount(nearest, prediction.saliences + 1e-9, len(rows))
    weights = (1 - _EVEN_SHARE) * saliences / np.bincount(hunks, saliences)[hunks]
    weights = (weights + _EVEN_SHARE / np.bincount(hunks)[hunks]) * prediction.shares[hunks]

    places = {id(source): place for place, source in enumerate(found.sources)}
    files = np.array([places[id(source)] for source in found.hunk_sources])[hunks]
    keys, line_of = np.unique((2 * files + (sides[rows] == REMOVED)) * 2**32 + found.lines[rows], return_inverse=True)
    totals = np.bincount(line_of, weights).astype(np.float64)
    # An import can give a fix away, but the reader is looking for the line that uses it.
    is_import = (found.tokens[rows, 0] == word_hashes(_IMPORT_WORDS)[:, None]).any(0)
    totals[line_of[is_import]] *= _IMPORT_WEIGHT
    totals *= max(code_log_odds - math.log(_HARMLESS_SCORE), _LEAST_CREDIT) / totals.sum()

    spans = []
    versions = (keys >> 32).tolist(), (keys % 2**32 + 1).tolist(), totals.tolist()
    for version, lines in groupby(zip(*versions, strict=True), itemgetter(0)):
        source, removed = found.sources[version >> 1], bool(version & 1)
        test, skipped = is_test(source.path), (source.fragment or (0, 0))[:2][not removed]
        spans += [Span(source, removed, test, skipped + line, skipped + line, total) for _, line, total in lines]
    return spans
