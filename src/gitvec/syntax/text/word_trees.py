"""Stand-in syntax trees for plain text: each changed passage is a list of lines, and each line a list of tokens."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from gitvec.syntax.align import hunks
from gitvec.syntax.forest import DEPTH, Forest, flatten
from gitvec.syntax.grammar import Grammar, load_grammar
from gitvec.syntax.languages import LANGUAGES
from gitvec.syntax.text.lexer import LINE, NUMBER, Lexed
from gitvec.syntax.text.plain import TextChange
from gitvec.syntax.text.regions import CODE

# These bound the work for a file of any size: its passages, and the changed tokens on one side of each.
_MOST_PASSAGES, _MOST_TOKENS = 50, 400
_CONTEXT_TOKENS = 8
# Paths join every token of a line to every token of the next two, so a longer line is cut into pieces.
_LINE_TOKENS = 16
# The trees borrow this language's node kinds, so that their paths consist of labels that models know.
_LENDER = next(language for language in LANGUAGES if language.name == "JavaScript")


@dataclass
class _Passage:
    walk: list[int]


def word_forest(change: TextChange) -> Forest:
    """Return a tree for the old side of each changed passage, then one for each new side. A side may be empty."""
    grammar = load_grammar(_LENDER)
    old_rows, new_rows = zip(*islice(_passages(change.old, change.new), _MOST_PASSAGES), strict=True)
    parts = [(change.old, rows) for rows in old_rows] + [(change.new, rows) for rows in new_rows]
    passages = [_Passage(_walk(grammar, lexed.tokens[rows])) for lexed, rows in parts]
    forest = flatten(grammar, passages, [lexed.text for lexed, _ in parts])
    # A token's hash can hold more than its text does, such as the indentation before it.
    forest.tokens[forest.nodes[:, DEPTH] == 2] = np.concatenate([lexed.hashes[rows] for lexed, rows in parts])
    return forest


def _passages(old: Lexed, new: Lexed) -> Iterator[tuple[slice, slice]]:
    """Yield the rows of each stretch of changed tokens in both versions, with a few unchanged ones around it."""
    (old_starts, old_lines), (new_starts, new_lines) = _lines(old), _lines(new)
    for first, last, new_first, new_last in hunks(old_lines, new_lines):
        start, stop, new_start, new_stop = (
            old_starts[first],
            old_starts[last],
            new_starts[new_first],
            new_starts[new_last],
        )
        head = _shared(old.hashes[start:stop], new.hashes[new_start:new_stop])
        start, new_start = start + head, new_start + head
        tail = _shared(old.hashes[start:stop][::-1], new.hashes[new_start:new_stop][::-1])
        stop, new_stop = stop - tail, new_stop - tail
        if start == stop and new_start == new_stop:  # Only the line breaks moved.
            continue
        lead = _shared(old.hashes[:start][::-1][:_CONTEXT_TOKENS], new.hashes[:new_start][::-1])
        trail = _shared(old.hashes[stop:][:_CONTEXT_TOKENS], new.hashes[new_stop:])
        yield (
            slice(start - lead, min(stop + trail, start + _MOST_TOKENS)),
            slice(new_start - lead, min(new_stop + trail, new_start + _MOST_TOKENS)),
        )


def _lines(lexed: Lexed) -> tuple[list[int], list[bytes]]:
    """Return the first token of each line that has any, then the number of tokens; and each such line's hashes."""
    starts = [*np.flatnonzero(np.diff(lexed.tokens[:, LINE], prepend=-1)).tolist(), len(lexed.tokens)]
    hashes, size = lexed.hashes.tobytes(), lexed.hashes.itemsize
    return starts, [hashes[start * size : stop * size] for start, stop in pairwise(starts)]


def _shared(old: NDArray[np.uint64], new: NDArray[np.uint64]) -> int:
    """Count the tokens with which both sequences begin."""
    size = min(len(old), len(new))
    unequal = np.flatnonzero(old[:size] != new[:size])
    return int(unequal[0]) if len(unequal) else size


def _walk(grammar: Grammar, tokens: NDArray[np.int32]) -> list[int]:
    root, row, name, number, string = (
        grammar.parser.id_for_node_kind(kind, True) or 0
        for kind in ("program", "array", "identifier", "number", "string_fragment")
    )
    walk: list[int] = []
    previous_line, length = -1, 0
    for start, stop, line, kind, region in tokens.tolist():
        if line != previous_line or length == _LINE_TOKENS:
            walk += (row, 1, start, 0)
            previous_line, length = line, 0
        walk += (string if region != CODE else number if kind == NUMBER else name, 2, start, stop)
        length += 1
    return [root, 0, walk[2], 0, *walk] if walk else []
