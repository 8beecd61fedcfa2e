"""The data behind the review page, whether it is served or written as a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from gitvec.commits.explain import DiffLine, Explanation, Factor
from gitvec.commits.find.records import Backport, FindRecord
from gitvec.commits.records import Announcement, Evidence, Judgement, ScanRecord, UnreadFile, announced_commits
from gitvec.git.repository import Source, location
from gitvec.report.pages import page
from gitvec.report.text import plain
from gitvec.syntax.files import language_of

_LINES, _COLOURED_CHARACTERS, _CHARACTERS = 1500, 300, 2000
_OTHER_LINES, _OTHER_FILES, _MESSAGE_LINES = 100, 200, 300
_COLOURS = {
    "comment": Token.Comment,
    "keyword": Token.Keyword,
    "string": Token.String,
    "number": Token.Number,
    "function": Token.Name.Function,
    "type": Token.Name.Class,
    "annotation": Token.Name.Decorator,
}


@dataclass(frozen=True, slots=True)
class Fit:
    """How a commit matches an advisory. See `FindRecord`."""

    probability: float
    reasons: tuple[str, ...]
    releases: tuple[str, ...]
    backports: tuple[Backport, ...]


@dataclass(frozen=True, slots=True)
class Row:
    """A commit in the ranked list."""

    commit: str
    score: float | None
    code_score: float | None
    subject: str
    date: str | None
    tag: str | None
    languages: list[str]
    """The languages of the files that its evidence lies in."""
    known: list[str]
    """Why the fix is no secret: its advisories, or else where it or a backport is announced. Empty if it is silent."""
    backport_of: str | None
    skipped: str | None
    judgement: Judgement | None = None
    announced: Announcement | None = None
    weakness: str | None = None
    own_changes: bool = False
    match: Fit | None = None


@dataclass(frozen=True)
class Ranking:
    repo: str
    rows: list[Row]


@dataclass(frozen=True, slots=True)
class Line:
    side: str
    old_line: int | None
    new_line: int | None
    contribution: float
    spans: list[tuple[str, str]]
    """The kind of token, or "", and its text."""


@dataclass(frozen=True)
class File:
    path: str
    lines: list[Line]
    omitted: int


@dataclass(frozen=True)
class Diff:
    evidence: tuple[Evidence, ...]
    unread: tuple[UnreadFile, ...]
    files: list[File]
    """The file with the strongest line comes first."""
    factors: list[Factor]
    """The words and circumstances that raised `score`, the strongest first."""
    author: str
    body: list[str]
    """The lines of the message after its subject."""
    merge_message: list[str]
    other_files: list[File]
    """The changed files that had no part in the score. Not all have lines."""
    unlisted_files: int


def review_page(scans: Sequence[tuple[Source, Sequence[ScanRecord]]], explanations: Sequence[Explanation]) -> str:
    """`scans` has each repository and its records."""
    rankings = [ranking(_shareable(location(source, root=True)), records) for source, records in scans]
    diffs = {explanation.record.commit: diff(explanation) for explanation in explanations}
    title = rankings[0].repo if len(rankings) == 1 else f"{len(rankings)} repositories"
    return page(f"{plain(title)} - gitvec", "review", {"title": title, "rankings": rankings, "diffs": diffs})


def ranking(repo: str, records: Sequence[ScanRecord]) -> Ranking:
    announced = announced_commits(records)
    return Ranking(repo, [_row(record, record.commit in announced) for record in records])


def diff(explanation: Explanation) -> Diff:
    files, room = [], _LINES
    for lines in sorted(
        _by_file(explanation.lines).values(), key=lambda lines: -max(line.contribution for line in lines)
    ):
        # When a file is too long, the lines around its strongest line are kept.
        strongest = max(range(len(lines)), key=lambda place: lines[place].contribution)
        start = max(min(strongest - room // 2, len(lines) - room), 0)
        shown = lines[start : start + room]
        files.append(File(plain(lines[0].path), [*map(_line, shown)], len(lines) - len(shown)))
        room -= len(shown)
    others, other_lines = [], _by_file(explanation.other_lines)
    for path in explanation.other_files[:_OTHER_FILES]:
        lines = other_lines.get(path, [])
        shown = lines[: min(room, _OTHER_LINES)]
        others.append(File(plain(path), [*map(_line, shown)], len(lines) - len(shown)))
        room -= len(shown)
    return Diff(
        explanation.record.evidence,
        explanation.record.unread,
        files,
        [replace(factor, text=plain(factor.text)) for factor in explanation.factors],
        plain(explanation.author),
        _text_lines(explanation.message.strip().partition("\n\n")[2]),
        _text_lines(explanation.merge_message),
        others,
        len(explanation.other_files) - len(others),
    )


def _by_file(lines: Sequence[DiffLine]) -> dict[str, list[DiffLine]]:
    files: dict[str, list[DiffLine]] = {}
    for line in lines:
        files.setdefault(line.path, []).append(line)
    return files


def _text_lines(text: str) -> list[str]:
    lines = [plain(line[:_CHARACTERS].expandtabs(4)) for line in text.strip().splitlines()]
    return lines if len(lines) <= _MESSAGE_LINES else [*lines[:_MESSAGE_LINES], "(the rest is left out)"]


def _shareable(repo: str) -> str:
    """The page may be sent to others, so it shows only the last two parts of a local path."""
    return "/".join(repo.split("/")[-2:]) if repo.startswith(("/", "file:")) else repo


def _row(record: ScanRecord, is_announced: bool) -> Row:
    languages = sorted({language.name for place in record.evidence if (language := language_of(place.path))})
    known = list(record.advisories or ())
    if is_announced and not known:
        known.append(f"announced in the {record.announced}" if record.announced else "announced in a backport")
    fit = (
        Fit(record.match, record.reasons, record.releases, record.backports) if isinstance(record, FindRecord) else None
    )
    return Row(
        record.commit, record.score, record.code_score, plain(record.subject), record.date, record.first_tag,
        languages, known, record.backport_of, record.skipped, record.judgement,
        record.announced, record.weakness, record.own_changes, fit,
    )  # fmt: skip


def _line(line: DiffLine) -> Line:
    """Each line is coloured on its own: a diff has gaps, across which a comment or string would run on."""
    text, language = plain(line.text[:_CHARACTERS].expandtabs(4)), language_of(line.path)
    spans = [("comment" if text.lstrip().startswith(("* ", "/*", "*/")) else "", text)]
    if language and not spans[0][0] and len(text) <= _COLOURED_CHARACTERS:
        tokens = groupby(_lexer(language.name).get_tokens(text), lambda token: _colour(token[0]))
        spans = [(colour, "".join(part for _, part in run).removesuffix("\n")) for colour, run in tokens]
    return Line(line.side, line.old_line, line.new_line, line.contribution, spans)


@cache
def _lexer(language: str) -> Any:
    return get_lexer_by_name(language.lower(), stripnl=False, startinline=True)


@cache
def _colour(kind: Any) -> str:
    return next((name for name, family in _COLOURS.items() if kind in family), "")
