"""A fix as its sites: each stretch of tokens that it changes, with the code around it before and after."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gitvec.commits.reading.sources import SourceChange, read_sources
from gitvec.commits.records import UnreadFile
from gitvec.errors import Reason, SkipError
from gitvec.functions.copies.code import GRAM, Code, Hashes, code_of, distinct, family, is_among, lex_code
from gitvec.functions.copies.spans import Span, function_spans, span_at
from gitvec.git.changes import Commit
from gitvec.git.objects import ObjectReader
from gitvec.runtime import limits
from gitvec.syntax import files
from gitvec.syntax.align import Hunk, hunks
from gitvec.syntax.fragment import completed
from gitvec.syntax.languages import Language

CONTEXT = 120
"""How many tokens on each side of a site place it in a target."""
MOST_SITES = 2000

_NEAR, _SMALLEST_FUNCTION = 50, 25
_GAP = 8
"""Changes that fewer tokens lie between are one site."""
# Copies rewrite their imports and versions, so those say little about a fix.
_INCIDENTAL_LINE = re.compile(
    rb"""\s*($|import\b|from\s+\S+\s+import\b|\#\s*include\b|use\s+[\w\\:]+.*;|using\s+[\w.]+;|package\s
    |require(_relative|_once)?\b|(const|var|let)\s.*=\s*require\(|(\w+\s+)?"[\w./-]+"\s*$|\)\s*$
    |.{0,60}(?i:version)\w*\W{1,6}v?\d+\.\d)""",
    re.VERBOSE,
)
_VERSION, _VERSION_GRAMS = re.compile(rb"\d\.\d"), 9
# Each language has a near copy of a file of messages, and most of them lag behind.
_TRANSLATION = re.compile(r"(^|/)(lang|languages?|locales?|i18n|l10n|translations?)/[a-z]{2}([-_][A-Za-z]{2,4})?[/.]")
# Of a fix's sites, only those of the first of these ranks that it has are compared.
_CODE, _OTHER, _TEST = range(3)


@dataclass(frozen=True)
class Side:
    """A site before or after the fix. The slices count the grams of its file."""

    code: Code
    changed: slice
    near: slice
    """The site and what is close to it, within its function."""

    @property
    def window(self) -> slice:
        return slice(max(self.changed.start - CONTEXT, 0), min(self.changed.stop + CONTEXT, len(self.code.grams)))

    @property
    def core(self) -> Hashes:
        """The changed grams that have no token of the code around them."""
        return self.code.grams[self.changed][GRAM - 1 : 1 - GRAM]


@dataclass(frozen=True, eq=False)
class Site:
    old: Side
    new: Side
    left: Hashes
    """The grams before the site that the fix keeps."""
    inner: Hashes
    right: Hashes
    whole_file: bool
    """Whether the sides are whole files, and not one hunk of a patch."""
    is_version: bool
    """Whether it changes little more than a version number. Nearly the same number is then another one."""

    @property
    def size(self) -> int:
        return sum(side.changed.stop - side.changed.start - len(self.inner) for side in (self.old, self.new))

    @property
    def weight(self) -> float:
        """A long change counts for more than a short one, but not in proportion."""
        return float(np.sqrt(self.size))

    @cached_property
    def novel(self) -> Hashes:
        """The grams that the site adds and that its file had nowhere."""
        return self._only_in(self.new.code.grams[self.new.changed if self.whole_file else slice(0)], self.old)

    @cached_property
    def vanished(self) -> Hashes:
        """The grams of the code that the site removes, and that its file then has nowhere."""
        return self._only_in(self.old.core, self.new)

    @staticmethod
    def _only_in(grams: Hashes, other: Side) -> Hashes:
        return distinct(grams[~is_among(grams, other.code.distinct_grams)])

    @cached_property
    def readings(self) -> list[list[int]]:
        """The grams of the site and its context: without the change, before it, and after it."""
        middles = self.inner, *(side.code.grams[side.changed] for side in (self.old, self.new))
        return [np.concatenate([self.left, middle, self.right]).tolist() for middle in middles]


@dataclass(frozen=True, eq=False)
class FixedFile:
    path: str
    sites: list[Site]

    @cached_property
    def grams(self) -> Hashes:
        """The different grams of the file before the fix, or of a new file after it."""
        old, new = self.sites[0].old.code, self.sites[0].new.code
        return (old if len(old.tokens) else new).distinct_grams


@dataclass(frozen=True)
class Fix:
    commit: str
    subject: str
    files: list[FixedFile] = field(default_factory=list)
    problem: str | None = None
    """Why it has no sites, or lacks some."""

    @cached_property
    def weight(self) -> float:
        return sum(site.weight for file in self.files for site in file.sites)

    @property
    def families(self) -> set[str]:
        return {family(file.path) for file in self.files}


def read_fix(commit: Commit, reader: ObjectReader | None) -> Fix:
    if commit.problem:
        return Fix(commit.id, commit.subject, problem=commit.problem)
    unread: list[UnreadFile] = []
    changes = [replace(change, marked=False) for change in commit.files if not files.is_lock_file(change.path)]
    try:
        sources = read_sources(changes, reader, limits.COMMIT_BYTES, unread)
    except SkipError as skip:
        return Fix(commit.id, commit.subject, problem=skip.reason)
    lost = (file for file in unread if files.language_of(file.path) and not files.is_test(file.path))
    problem = next((f"{file.path} of the fix was not read: {file.reason}" for file in lost), None)
    for rank in (_CODE, _OTHER, _TEST):
        found = [FixedFile(source.path, [*_sites(source, rank)]) for source in sources if _rank(source) <= rank]
        if (count := sum(len(file.sites) for file in found)) > MOST_SITES:
            return Fix(commit.id, commit.subject, problem=f"it changes more than {MOST_SITES:,} places")
        if count:
            return Fix(commit.id, commit.subject, [file for file in found if file.sites], problem)
    reasons = (*(file.reason for file in unread), Reason.NO_CODE_CHANGE if sources else Reason.NO_CODE_FILES)
    return Fix(commit.id, commit.subject, problem=reasons[0])


def _rank(source: SourceChange) -> int:
    if files.is_test(source.path):
        return _TEST
    is_copy = files.is_excluded(source.path, None) or files.is_minified(source.after)
    return _CODE if source.language and not is_copy and not _TRANSLATION.search(source.path) else _OTHER


def _sites(source: SourceChange, rank: int) -> Iterator[Site]:
    texts = [source.before, source.after]
    if source.fragment and source.language:
        texts = [_opened(source.language, text) for text in texts]
    lexed = [lex_code(source.path, text) for text in texts]
    old, new = codes = [*map(code_of, lexed)]
    changes = hunks(old.grams.tolist(), new.grams.tolist())
    if not changes or len(changes) > 10 * MOST_SITES:
        changes = changes and [(changes[0][0], changes[-1][1], changes[0][2], changes[-1][3])]
    is_kept = np.ones(len(old.grams), np.bool_)
    for start, stop, _, _ in changes:
        is_kept[start:stop] = False
    # The edges of a hunk are not those of its file, so the grams that mark them are in no target.
    edge = GRAM - 1 if source.fragment else 0
    is_kept[:edge] = is_kept[len(is_kept) - edge :] = False
    lines = [text.split(b"\n") for text in texts]
    spans = [function_spans(source.path, side) if changes and not source.fragment else [] for side in lexed]

    def kept(start: int, stop: int) -> Hashes:
        return old.grams[max(start, 0) : stop][is_kept[max(start, 0) : stop]]

    for start, stop, new_start, new_stop in _joined(changes):
        changed = slice(start, stop), slice(new_start, new_stop)
        touched = [line for side in map(_lines_of, codes, changed, lines) for line in side]
        if rank == _CODE and all(map(_INCIDENTAL_LINE.match, touched)):
            continue
        is_small = max(stop - start, new_stop - new_start) <= _VERSION_GRAMS
        is_version = is_small and len(touched) > 1 and all(map(_VERSION.search, touched))
        before, after = map(_side, codes, changed, spans, (edge, edge))
        context = kept(start - CONTEXT, start), kept(start, stop), kept(stop, stop + CONTEXT)
        yield Site(before, after, *context, whole_file=not source.fragment, is_version=is_version)


def _opened(language: Language, hunk: bytes) -> bytes:
    """Open the comment or docstring that a hunk begins in. No bracket is added, since a target would lack it."""
    if language.docstrings:
        before, quotes, after = hunk.partition(b'"""')
        is_closing = quotes and after[:1] == b"\n" and not before.rstrip().endswith((b":", b"=", b"(", b",", b" r"))
        return quotes + hunk if is_closing else hunk
    whole = completed(language, hunk)
    opening = whole[: whole.find(hunk[:-1])]
    return opening.translate(None, b"_({[") + hunk


def _joined(changes: Sequence[Hunk]) -> list[Hunk]:
    joined: list[Hunk] = []
    for start, stop, new_start, new_stop in changes:
        if joined and start - joined[-1][1] < _GAP:
            start, _, new_start, _ = joined.pop()
        joined.append((start, stop, new_start, new_stop))
    return joined


def _lines_of(code: Code, changed: slice, lines: Sequence[bytes]) -> list[bytes]:
    # The last grams of a change end with tokens that follow it.
    numbers = set(code.lines[changed.start : max(changed.stop - GRAM + 1, 0)].tolist())
    return [lines[number - 1][:200] for number in numbers]


def _side(code: Code, changed: slice, spans: Sequence[Span], edge: int) -> Side:
    edge *= len(code.tokens) >= GRAM
    start, stop = max(changed.start - _NEAR, edge), min(changed.stop + _NEAR, len(code.grams) - edge)
    if len(code.tokens):
        first, last = code.lines.take([changed.start, max(changed.stop - GRAM, changed.start)], mode="clip").tolist()
        opening, closing = span_at(spans, first), span_at(spans, last)
        if opening and closing:
            within = code.between(opening.start_line, closing.end_line)
            if within.stop - within.start >= _SMALLEST_FUNCTION:
                start, stop = max(start, within.start + GRAM - 1), min(stop, within.stop)
    return Side(code, changed, slice(start, stop))
