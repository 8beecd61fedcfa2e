"""A commit as the hunk network reads it: the hunks of all its files, those likeliest to matter first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.reading.comparison import compare_files
from gitvec.commits.reading.edit import find_edit, plain_change
from gitvec.commits.reading.layout import lay_out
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
from gitvec.syntax.miner import Extraction
from gitvec.syntax.text.hunks import ADDED, MARGIN, REMOVED, FileHunks, Tokens, add_path_words, file_hunks
from gitvec.syntax.text.lexer import lex_change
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
    compared = compare_files(commit, reader, max_bytes, partial(_source_hunks, most))
    if not (changed := compared.changed):
        return CommitHunks(commit, compared.skipped, compared.unread)
    sources, files = zip(*changed, strict=True)
    for source, found in changed:
        add_path_words(found.tokens, source.path)
    file_of = [file for file, found in enumerate(files) for _ in range(len(found.depths))]
    tests = [is_test(source.path) for source in sources]
    in_test = [tests[file] for file in file_of]
    layout = lay_out(
        np.concatenate([found.tokens for found in files]),
        np.concatenate([found.lines for found in files]),
        np.concatenate([found.depths for found in files]),
        np.array(in_test, bool),
        most,
    )

    cut_short = {file_of[hunk] for hunk in layout.left_out}
    cut_short.update(file for file, found in enumerate(files) if len(found.depths) == most)
    unread = [*compared.unread, *(UnreadFile(sources[file].path, Reason.HUNK_COUNT) for file in sorted(cut_short))]

    changelog, paths = changelog_lines(commit, reader), {source.path for source in sources}
    code_tokens, test_tokens = layout.counts
    sizes = {
        "files": len(paths),
        "test files": sum(map(is_test, paths)),
        "new files": sum(not source.before for source in sources),
        "files without a grammar": len({source.path for source in sources if not source.language}),
        "other files": len({file.path for file in commit.files} - paths),
        "hunks": in_test.count(False),
        "repeated hunks": layout.repeats,
        "tokens added": code_tokens[ADDED],
        "tokens removed": code_tokens[REMOVED],
        "tokens added in tests": test_tokens[ADDED],
        "tokens removed in tests": test_tokens[REMOVED],
        "changelog lines": len(changelog),
    }
    chosen = [file_of[hunk] for hunk in layout.chosen]
    return CommitHunks(
        commit,
        None,
        list(dict.fromkeys(unread)),
        list(sources),
        layout.tokens,
        layout.lines,
        [float(sizes[name]) for name in SIZE_FACTS],
        files,
        [Place(sources[file], files[file], line) for file, line in zip(chosen, layout.first_lines, strict=True)],
        changelog,
    )


def _source_hunks(most: int, source: SourceChange) -> FileHunks | None:
    """Parsing is slow, so a file is parsed only where its tokens leave in doubt that more than formatting changed."""
    before, after = source.before, source.after
    if source.fragment and source.language:
        before, after = completed(source.language, before), completed(source.language, after)
    kind = text_kind(source.path, source.after or source.before)
    old, new = lex_change(before, after, kind, MARGIN)
    is_plain = bool(source.language and source.language.plainly_lexed and not source.fragment)
    # In other files, words may have changed places inside a comment that the lexer does not know.
    if changes_words(old, new, in_order=is_plain):
        return file_hunks(old, new, kind, most)
    if is_plain and same_layout(old, new) and not obeyed_change(before, after, kind):
        return None
    found = file_hunks(old, new, kind, most)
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
