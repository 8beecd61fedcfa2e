"""A commit as the hunk network reads it: the hunks of all its files, those likeliest to matter first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.reading.comparison import compare_files
from gitvec.commits.reading.edit import find_edit, plain_change
from gitvec.commits.reading.sources import SourceChange
from gitvec.commits.reading.texts import changelog_lines, surrounding_texts
from gitvec.commits.records import UnreadFile
from gitvec.errors import Reason, SkipError
from gitvec.git.changes import Commit
from gitvec.git.objects import ObjectReader
from gitvec.model.hunks.surroundings import SIZE_FACTS
from gitvec.runtime import limits
from gitvec.syntax.files import is_test
from gitvec.syntax.fragment import completed
from gitvec.syntax.miner import Extraction
from gitvec.syntax.text.hunks import (
    ADDED,
    MARGIN,
    REMOVED,
    SIDE,
    FileHunks,
    Tokens,
    add_path_words,
    changed_sides,
    changes_words,
    file_hunks,
    owners,
    starts,
)
from gitvec.syntax.text.lexer import lex_change
from gitvec.syntax.text.plain import TextChange, obeyed_change, same_layout, text_kind

_MOST_WITH_MINOR = 24
"""Minor hunks, the repeats of an edit and the rest of a long addition, only fill a commit up to this many."""
_OPENING_HUNKS = 2


@dataclass(frozen=True)
class CommitHunks:
    commit: Commit
    skipped: Reason | None = None
    unread: Sequence[UnreadFile] = ()
    sources: Sequence[SourceChange] = ()
    """Every file that changed in more than comments and formatting."""
    tokens: Tokens = field(default_factory=lambda: np.empty(0, np.uint32))
    lines: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    """For each token, `FileHunks.lines`."""
    hunk_sources: Sequence[SourceChange] = ()
    """The file of each hunk."""
    texts: dict[str, str] = field(default_factory=dict)
    """The words around the code, by their place."""
    sizes: Sequence[float] = ()
    """The values of `SIZE_FACTS`."""


def commit_hunks(
    commit: Commit, reader: ObjectReader | None, max_bytes: int = limits.COMMIT_BYTES, most: int = limits.HUNKS
) -> CommitHunks:
    compared = compare_files(commit, reader, max_bytes, partial(_source_hunks, most))
    if not (changed := compared.changed):
        return CommitHunks(commit, compared.skipped, compared.unread)
    sources = [source for source, _ in changed]
    for source, found in changed:
        add_path_words(found.tokens, source.path)
    tokens = np.concatenate([found.tokens for _, found in changed])
    lines = np.concatenate([found.lines for _, found in changed])
    depths = np.concatenate([found.depths for _, found in changed])
    file_of = np.repeat(np.arange(len(changed)), [len(found.depths) for _, found in changed])
    in_test = np.array([is_test(source.path) for source in sources])[file_of]
    hunk_of, sides = owners(tokens), changed_sides(tokens)

    is_repeat = _repeats(tokens, sides)
    is_minor = is_repeat | (depths >= _OPENING_HUNKS)
    order = np.lexsort((depths, in_test, is_minor))[: min(most, max(int((~is_minor).sum()), _MOST_WITH_MINOR))]
    ranks = np.full(len(depths), len(depths))
    ranks[order] = np.arange(len(order))
    rows = np.argsort(ranks[hunk_of], kind="stable")[: np.count_nonzero(ranks[hunk_of] < len(order))]

    cut_short = set(file_of[~is_minor & (ranks == len(depths))].tolist())
    cut_short.update(file for file, (_, found) in enumerate(changed) if len(found.depths) == most)
    unread = [*compared.unread, *(UnreadFile(sources[file].path, Reason.HUNK_COUNT) for file in sorted(cut_short))]

    changelog, paths = changelog_lines(commit, reader), {source.path for source in sources}
    by_side = np.bincount(sides + SIDE * in_test[hunk_of], minlength=2 * SIDE)
    sizes = {
        "files": len(paths),
        "test files": sum(map(is_test, paths)),
        "new files": sum(not source.before for source in sources),
        "files without a grammar": len({source.path for source in sources if not source.language}),
        "other files": len({file.path for file in commit.files} - paths),
        "hunks": np.count_nonzero(~in_test),
        "repeated hunks": np.count_nonzero(is_repeat),
        "tokens added": by_side[ADDED],
        "tokens removed": by_side[REMOVED],
        "tokens added in tests": by_side[SIDE + ADDED],
        "tokens removed in tests": by_side[SIDE + REMOVED],
        "changelog lines": len(changelog),
    }
    # A removed token's line is one of the old version, so the last token before it that is not removed stands in.
    new_lines = lines[np.maximum.accumulate(np.arange(len(sides)) * (sides != REMOVED))]
    edited, outside_tests = np.flatnonzero(sides), order[~in_test[order]]
    firsts = edited[np.searchsorted(edited, starts(tokens)[outside_tests])]
    first_lines = np.where(sides[firsts] == REMOVED, new_lines[firsts] + 1, lines[firsts])
    places = [(changed[file][1], line) for file, line in zip(file_of[outside_tests], first_lines.tolist(), strict=True)]
    return CommitHunks(
        commit,
        None,
        list(dict.fromkeys(unread)),
        sources,
        tokens[rows],
        lines[rows],
        [sources[file] for file in file_of[order].tolist()],
        surrounding_texts(changed, places, changelog),
        [float(sizes[name]) for name in SIZE_FACTS],
    )


def _source_hunks(most: int, source: SourceChange) -> FileHunks | None:
    """Parsing is slow, so a file is parsed only where its tokens leave in doubt that more than formatting changed."""
    before, after = source.before, source.after
    if source.fragment and source.language:
        before, after = completed(source.language, before), completed(source.language, after)
    kind = text_kind(source.path, source.after or source.before)
    old, new = lex_change(before, after, kind, MARGIN)
    is_plain = source.language and source.language.plainly_lexed and not source.fragment
    if is_plain and same_layout(old, new) and not obeyed_change(before, after, kind):
        return None
    found = file_hunks(old, new, kind, most)
    if changes_words(found.tokens):
        return found
    try:
        change = find_edit(source, Extraction())
    except SkipError:
        if not len(found.tokens):
            raise
        return found
    if not change or len(found.tokens):
        return found if change else None
    # Indentation, the kind of quotes or a comment that a tool obeys can be all that a fix changes.
    if text := change if isinstance(change, TextChange) else plain_change(source):
        return file_hunks(text.old, text.new, kind, most)
    return file_hunks(*lex_change(source.before, source.after, kind, MARGIN, exact=True), kind, most)


def _repeats(tokens: Tokens, sides: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Mark the hunks that add and remove the same tokens as an earlier one."""
    changes = np.add.reduceat(tokens[:, 0].astype(np.uint64) * sides**3, starts(tokens))
    is_repeat = np.ones(len(changes), bool)
    is_repeat[np.unique(changes, return_index=True)[1]] = False
    return is_repeat
