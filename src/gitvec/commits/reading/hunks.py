"""A commit as the hunk network reads it: the hunks of all its files, those likeliest to matter first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.reading.comparison import compare_files
from gitvec.commits.reading.edit import find_change, plain_change
from gitvec.commits.reading.layout import deepest_chosen, lay_out
from gitvec.commits.reading.sources import SourceChange
from gitvec.commits.reading.texts import Place, changelog_lines, surrounding_texts
from gitvec.commits.records import UnreadFile
from gitvec.errors import Reason, SkipError
from gitvec.git.changes import Commit
from gitvec.git.objects import ObjectReader
from gitvec.model.hunks.surroundings import SIZE_FACTS
from gitvec.runtime import limits
from gitvec.syntax.files import is_test
from gitvec.syntax.fragment import completed
from gitvec.syntax.languages import Language
from gitvec.syntax.miner import Extraction
from gitvec.syntax.text.comments import same_code_lines
from gitvec.syntax.text.cutting import MARGIN, FileHunks, file_hunks
from gitvec.syntax.text.hunks import ADDED, REMOVED, Tokens, add_path_words
from gitvec.syntax.text.lexer import Lexed, lex_change
from gitvec.syntax.text.plain import TextChange, changes_words, obeyed_change, same_layout, text_kind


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
    sizes: Sequence[float] = ()
    """The values of `SIZE_FACTS`."""
    files: Sequence[FileHunks] = ()
    """All the hunks of each source."""
    places: Sequence[Place] = ()
    """Where each hunk first changes something."""
    changelog: Sequence[bytes] = ()

    @property
    def hunk_sources(self) -> list[SourceChange]:
        """The file of each hunk."""
        return [place.source for place in self.places]

    @cached_property
    def texts(self) -> dict[str, str]:
        """The words around the code, by their place."""
        return surrounding_texts([*zip(self.sources, self.files, strict=True)], self.places, self.changelog)


def commit_hunks(
    commit: Commit, reader: ObjectReader | None, max_bytes: int = limits.COMMIT_BYTES, most: int = limits.HUNKS
) -> CommitHunks:
    compared = compare_files(commit, reader, max_bytes, _FileReader(most).hunks)
    if not (changed := compared.changed):
        return CommitHunks(commit, compared.skipped, compared.unread)
    sources, files = zip(*changed, strict=True)
    for source, found in changed:
        add_path_words(found.tokens, source.path)
    tests = [is_test(source.path) for source in sources]
    layout = lay_out(files, tests, most)

    cut_short = {*layout.cut_short, *(file for file, found in enumerate(files) if len(found.summaries) == most)}
    unread = [*compared.unread, *(UnreadFile(sources[file].path, Reason.HUNK_COUNT) for file in sorted(cut_short))]

    changelog, paths = changelog_lines(commit, reader), {source.path for source in sources}
    code_tokens, test_tokens = layout.counts
    sizes = {
        "files": len(paths),
        "test files": sum(map(is_test, paths)),
        "new files": sum(not source.before for source in sources),
        "files without a grammar": len({source.path for source in sources if not source.language}),
        "other files": len({file.path for file in commit.files} - paths),
        "hunks": sum(len(found.summaries) for found, test in zip(files, tests, strict=True) if not test),
        "repeated hunks": layout.repeats,
        "tokens added": code_tokens[ADDED],
        "tokens removed": code_tokens[REMOVED],
        "tokens added in tests": test_tokens[ADDED],
        "tokens removed in tests": test_tokens[REMOVED],
        "changelog lines": len(changelog),
    }
    return CommitHunks(
        commit,
        None,
        list(dict.fromkeys(unread)),
        list(sources),
        layout.tokens,
        layout.lines,
        [float(sizes[name]) for name in SIZE_FACTS],
        files,
        [Place(sources[file], files[file], line) for file, line in zip(layout.files, layout.first_lines, strict=True)],
        changelog,
    )


@dataclass
class _FileReader:
    """Reads one commit's files in turn. The more there are, the less of a long addition can be chosen."""

    most: int
    files: int = 0
    outside_tests: int = 0

    def hunks(self, source: SourceChange) -> FileHunks | None:
        test = is_test(source.path)
        if found := _source_hunks(source, self.most, deepest_chosen(self.files if test else self.outside_tests)):
            self.files += 1
            self.outside_tests += not test
        return found


def _source_hunks(source: SourceChange, most: int, deepest: int) -> FileHunks | None:
    """Parsing is slow, so a file is parsed only where its tokens leave in doubt that more than formatting changed."""
    before, after = source.before, source.after
    if source.fragment and source.language:
        before, after = completed(source.language, before), completed(source.language, after)
    kind = text_kind(source.path, source.after or source.before)
    old, new = lex_change(before, after, kind, MARGIN)
    language = None if source.fragment else source.language
    # In other files, words may have changed places inside a comment that the lexer does not know.
    if changes_words(old, new, in_order=bool(language and language.plainly_lexed)):
        return file_hunks(old, new, kind, most, deepest)
    if language and _is_certainly_cosmetic(language, old, new, kind):
        return None
    found = file_hunks(old, new, kind, most, deepest)
    try:
        change = find_change(source, Extraction())
    except SkipError:
        if not len(found.tokens):
            raise
        return found
    if not change or len(found.tokens):
        return found if change else None
    # Indentation, the kind of quotes or a comment that a tool obeys can be all that a fix changes.
    if text := change if isinstance(change, TextChange) else plain_change(source):
        return file_hunks(text.old, text.new, kind, most, deepest)
    return file_hunks(*lex_change(source.before, source.after, kind, MARGIN, exact=True), kind, most, deepest)


def _is_certainly_cosmetic(language: Language, old: Lexed, new: Lexed, kind: str) -> bool:
    if language.plainly_lexed:
        is_same = same_layout(old, new, free_form=language.free_form)
    else:
        is_same = same_code_lines(language, old, new)
    return is_same and not obeyed_change(old, new, kind)
