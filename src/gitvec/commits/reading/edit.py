"""The path contexts that one file gained and lost."""

import zlib
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tree_sitter import Node

from gitvec.commits.reading.sources import SourceChange
from gitvec.runtime.jit import kernel
from gitvec.syntax.align import Hunk, differing, hunks
from gitvec.syntax.bag import CHANGED, REMOVED, TEST, context_keys
from gitvec.syntax.files import is_test
from gitvec.syntax.forest import DEPTH, LABEL, PARENT, START, STOP, UNIT_ID, Forest, flatten
from gitvec.syntax.fragment import completed, heading_name
from gitvec.syntax.grammar import load_grammar
from gitvec.syntax.languages import Language
from gitvec.syntax.miner import COLUMNS, LEFT, RIGHT, Extraction, mine
from gitvec.syntax.parser import VersionParser, parse
from gitvec.syntax.preprocessor import prepared
from gitvec.syntax.text.plain import TextChange, text_change, text_kind
from gitvec.syntax.text.uncovered import uncovered_change
from gitvec.syntax.text.word_trees import word_forest
from gitvec.syntax.units import changed_units

_versions = VersionParser()


class TreeChange(NamedTuple):
    """The units of both versions whose text differs. The first four fields are those of `Edit`."""

    texts: tuple[bytes, bytes]
    forest: Forest
    names: list[str | None]
    names_are_certain: bool
    unit_flags: list[int]
    is_live: NDArray[np.bool_]
    """Whether each unit differs in more than comments and formatting."""


@dataclass(frozen=True)
class Edit:
    """The changed units of one file. Rows of the old version come first in `forest`."""

    source: SourceChange
    texts: tuple[bytes, bytes]
    """What was parsed of each version; line numbers are the source's."""
    forest: Forest
    names: list[str | None]
    """The name of each unit."""
    names_are_certain: bool
    """Whether they come from whole files that parsed without an error."""
    flags: NDArray[np.uint8]
    """The bag's flags for each node."""
    blamed: NDArray[np.intp]
    """For each terminal, the changed terminal that evidence points to in its place: itself or the next changed one."""
    differs: bool
    """Whether any context is in one version only."""
    contexts: NDArray[np.uint32]
    """Those that the same unit of the other version lacks; if none `differs`, those around the edit."""
    keys: NDArray[np.uint64]
    context_flags: NDArray[np.uint8]
    """The flags of each context's two terminals together."""
    places: int
    """How many separate stretches of terminals changed."""

    def lines(self, rows: NDArray[np.intp]) -> list[tuple[int, int]]:
        """Return the first and last line of each terminal. Ascending rows are quickest."""
        found = []
        positions, lines = [0, 0], self._first_lines()
        for (start, stop), flags in zip(
            self.forest.nodes[rows, START : STOP + 1].tolist(), self.flags[rows].tolist(), strict=True
        ):
            side = 0 if flags & REMOVED else 1
            text, position = self.texts[side], positions[side]
            lines[side] += text.count(b"\n", position, start) - text.count(b"\n", start, position)
            positions[side] = start
            first, last = lines[side], lines[side] + text.count(b"\n", start, max(start, stop - 1))
            if last > first:  # Of a long string or a page of markup, only some lines changed.
                edited = self._edited_lines[side]
                if inside := edited[bisect_left(edited, first) : bisect_right(edited, last)]:
                    first, last = inside[0], inside[-1]
            found.append((first, last))
        return found

    @cached_property
    def _edited_lines(self) -> list[list[int]]:
        positions = differing(self.texts[0].split(b"\n"), self.texts[1].split(b"\n"))
        return [[first + line for line in side] for side, first in zip(positions, self._first_lines(), strict=True)]

    def _first_lines(self) -> list[int]:
        return [1 + skipped for skipped in (self.source.fragment or (0, 0))[:2]]


def find_edit(source: SourceChange, settings: Extraction) -> Edit | TextChange | None:
    """Return the edit of a file's syntax tree, or else the change to its text that no tree shows.

    None means that the versions differ only in comments and formatting.
    """
    change = find_change(source, settings)
    return _mined(source, change, settings) if isinstance(change, TreeChange) else change


def find_change(source: SourceChange, settings: Extraction) -> TreeChange | TextChange | None:
    """As `find_edit`, without mining any path contexts."""
    if not source.language:
        return plain_change(source)
    grammar = load_grammar(source.language)
    # History is read newest first, so the old version is the one to remember for the next commit.
    (after, new_root), (before, old_root) = (parsed_version(source, source.language, version) for version in (1, 0))
    texts, roots = (before, after), (old_root, new_root)
    old_units, new_units = changed_units(grammar, roots, texts, settings.max_width)
    units = old_units + new_units
    forest = flatten(grammar, units, [texts[0]] * len(old_units) + [texts[1]] * len(new_units))
    fingerprints = list(zip(forest.fingerprints.tolist(), (unit.place for unit in units), strict=True))
    old, new = differing(fingerprints[: len(old_units)], fingerprints[len(old_units) :])
    if not old and not new:
        return uncovered_change(grammar, roots, texts, (source.before, source.after))
    is_live = np.zeros(len(units), bool)
    is_live[old + [len(old_units) + position for position in new]] = True
    outer_name = heading_name(source.fragment[2]) if source.fragment else None
    names = [unit.name or outer_name for unit in units]
    unit_flags = [
        (REMOVED if index < len(old_units) else 0) | (TEST if unit.in_test or is_test(source.path) else 0)
        for index, unit in enumerate(units)
    ]
    certain = not (source.fragment or source.language.preprocessed or roots[0].has_error or roots[1].has_error)
    return TreeChange(texts, forest, names, certain, unit_flags, is_live)


def plain_change(source: SourceChange) -> TextChange | None:
    return text_change(source.before, source.after, text_kind(source.path, source.after or source.before))


def text_edit(source: SourceChange, change: TextChange, settings: Extraction) -> Edit:
    """Mine a change to plain text, in which each changed passage counts as a unit."""
    forest = word_forest(change)
    passages, test = len(forest.roots) // 2, TEST if is_test(source.path) else 0
    unit_flags = [REMOVED | test] * passages + [test] * passages
    texts, is_live = (change.old.text, change.new.text), np.ones(len(unit_flags), bool)
    return _mined(source, TreeChange(texts, forest, [None] * len(unit_flags), False, unit_flags, is_live), settings)


def _mined(source: SourceChange, change: TreeChange, settings: Extraction) -> Edit:
    """Mine the units that changed, and keep the contexts that only one version has."""
    texts, forest, names, names_are_certain, unit_flags, is_live = change
    unit_ids = forest.nodes[:, UNIT_ID]
    flags = np.array(unit_flags, np.uint8)[unit_ids]
    scopes = np.array([zlib.crc32((name or "").encode()) for name in names], np.uint64)[unit_ids]
    leaves = forest.leaves()
    leaves = leaves[is_live[unit_ids[leaves]]]
    blamed, places = _align_terminals(forest, leaves, flags, scopes)
    contexts = mine(forest, leaves, settings)
    if not len(contexts):  # A lone terminal, such as a file's only import, pairs with itself.
        contexts = np.zeros((len(leaves), COLUMNS), np.uint32)
        contexts[:, LEFT] = contexts[:, RIGHT] = leaves
    keys = context_keys(contexts, forest.tokens)
    lefts = contexts[:, LEFT].astype(np.intp)
    ends = flags.take(lefts) | flags.take(contexts[:, RIGHT])
    rows = np.flatnonzero(unmatched(keys + scopes.take(lefts), ends))
    if not (differs := bool(len(rows))):
        rows = np.flatnonzero(ends & CHANGED)
    if len(rows):
        contexts, keys, ends = contexts.take(rows, axis=0), keys.take(rows), ends.take(rows)
    return Edit(source, texts, forest, names, names_are_certain, flags, blamed, differs, contexts, keys, ends, places)


def unmatched(keys: NDArray[np.uint64], flags: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The symmetric difference, counting repeats: mark the contexts that have no partner on the other side."""
    slots = 1 << (3 * len(keys) // 2 + 1).bit_length()
    surplus = np.zeros(len(keys), bool)
    _mark_surplus(keys, flags, np.zeros(slots, np.int32), np.zeros((len(keys), 2), np.int32), surplus)
    return surplus


@lru_cache(maxsize=16)  # Evidence asks for the same trees again.
def parsed_version(source: SourceChange, language: Language, version: int) -> tuple[bytes, Node]:
    """Return the text that was parsed of the old version (0) or the new one (1), and the root of its tree."""
    grammar, text = load_grammar(language), _parsed_texts(source, language)[version]
    tree = _versions.parse(grammar, source.path, text) if text and not source.fragment else parse(grammar, text)
    return text, tree.root_node


@lru_cache(maxsize=8)
def _parsed_texts(source: SourceChange, language: Language) -> tuple[bytes, bytes]:
    before, after = source.before, source.after
    if source.fragment:
        before, after = completed(language, before), completed(language, after)
    return prepared(before, after) if language.preprocessed else (before, after)


def _align_terminals(
    forest: Forest, leaves: NDArray[np.intp], flags: NDArray[np.uint8], scopes: NDArray[np.uint64]
) -> tuple[NDArray[np.intp], int]:
    """Flag the terminals that were edited; return `Edit.blamed` and `Edit.places`."""
    split = np.count_nonzero(flags[leaves] & REMOVED)
    # With its parent's label in its key, an operand changes when its operator does.
    keys = (forest.tokens[leaves] + forest.nodes[forest.nodes[leaves, PARENT], LABEL].astype(np.uint64)).tolist()
    old, new = leaves[:split], leaves[split:]
    blamed = np.arange(len(flags))
    found = hunks(keys[:split], keys[split:]) or _structure_hunks(forest, old, new)
    old_from = new_from = 0
    for start, stop, new_start, new_stop in found:
        flags[old[start:stop]] |= CHANGED
        flags[new[new_start:new_stop]] |= CHANGED
        anchor = new[new_start] if new_stop > new_start else old[start]
        blamed[old[old_from:start]] = blamed[new[new_from:new_start]] = anchor
        old_from, new_from = stop, new_stop
    if found:
        blamed[old[old_from:]] = blamed[new[new_from:]] = anchor
    return np.where(scopes[blamed] == scopes, blamed, np.arange(len(flags))), len(found)


def _structure_hunks(forest: Forest, old: NDArray[np.intp], new: NDArray[np.intp]) -> list[Hunk]:
    """If only inner nodes changed, mark the first terminal under each of them as the edit."""
    if not len(old):
        return []
    nodes = forest.nodes
    # The nodes that open between two terminals belong to the second.
    sums = np.cumsum(forest.details * (2 * nodes[:, DEPTH] + 1).astype(np.uint64))
    every = forest.leaves()
    keys = np.zeros(len(nodes), np.uint64)
    keys[every] = np.diff(sums[every], prepend=np.uint64(0))
    return [(place, place + 1, place, place + 1) for place in np.flatnonzero(keys[old] != keys[new]).tolist()]


@kernel()
def _mark_surplus(
    keys: NDArray[np.uint64],
    flags: NDArray[np.uint8],
    table: NDArray[np.int32],
    groups: NDArray[np.int32],
    surplus: NDArray[np.bool_],
) -> None:
    """Group equal keys in an open hash table, and mark as many of each group as one side has extra.

    A row of `groups` holds the first row with its key and, in that first row, the group's
    balance. Among equals, those with an edited terminal are marked first.
    """
    mask = len(table) - 1
    for row in range(len(keys)):
        slot = np.int64(keys[row] >> np.uint64(24)) + np.int64(keys[row] & np.uint64(0xFFFFFF)) & mask
        while table[slot] and keys[table[slot] - 1] != keys[row]:
            slot = (slot + 1) & mask
        if not table[slot]:
            table[slot] = row + 1
        groups[row, 0] = table[slot] - 1
        groups[table[slot] - 1, 1] += -1 if flags[row] & REMOVED else 1
    for edited in (CHANGED, 0):
        for row in range(len(keys)):
            sign = -1 if flags[row] & REMOVED else 1
            if flags[row] & CHANGED == edited and groups[groups[row, 0], 1] * sign > 0:
                groups[groups[row, 0], 1] -= sign
                surplus[row] = True
