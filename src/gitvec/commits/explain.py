"""A commit's diff, with what each line adds to the score."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from gitvec.commits.reading.sources import SourceChange, read_side
from gitvec.commits.records import ScanRecord
from gitvec.commits.scores.assessing import Study, study
from gitvec.commits.scores.scoring import load_scorer
from gitvec.commits.scores.second_stage import Completed, complete, read_background
from gitvec.commits.selection import select_commits
from gitvec.commits.stream import Selection, map_commits
from gitvec.errors import SkipError
from gitvec.git.changes import Commit, pair_renames, printable_path
from gitvec.git.objects import ObjectReader
from gitvec.git.query import CommitQuery
from gitvec.git.repository import Source
from gitvec.model.base import Model
from gitvec.model.hunks.network import HunkModel
from gitvec.model.hunks.surroundings import INPUTS, SIZE_FACTS, YES_OR_NO
from gitvec.model.loading import DETECTOR, ModelSource
from gitvec.storage.paths import StrPath
from gitvec.syntax.align import hunks

_CONTEXT_LINES = 3
_MOST_FACTORS, _LEAST_FACTOR = 8, 0.05
_OTHER_DIFFS = 20
_AUTHOR = re.compile(rb"^author (.*>)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class DiffLine:
    path: str
    side: Literal["added", "removed", "unchanged"]
    old_line: int | None
    new_line: int | None
    text: str
    contribution: float
    """What the line adds to the log-odds of `code_score`."""


@dataclass(frozen=True, slots=True)
class Factor:
    """A word or circumstance that raised `score`."""

    place: str
    """Where the word stands, such as "message" or "changelog"; or "history" or "size" for a circumstance."""
    text: str
    contribution: float
    """About what it adds to the log-odds of `score`."""


@dataclass(frozen=True)
class Explanation:
    record: ScanRecord
    lines: tuple[DiffLine, ...]
    """The diff of the files whose code changed."""
    factors: tuple[Factor, ...] = ()
    """The strongest first. A path-context model gives none."""
    message: str = ""
    author: str = ""
    """The name and address. A patch has none."""
    merge_message: str = ""
    """That of the merge which brought the commit in, if it brought only a few."""
    other_files: tuple[str, ...] = ()
    """The changed files that `lines` leaves out, such as documentation."""
    other_lines: tuple[DiffLine, ...] = ()
    """The diff of the first 20 of them, where they are text and were not deleted."""


def explain(
    repo: Source, commit: str, *, model: ModelSource = DETECTOR, from_range: bool = False, cache: bool = True
) -> Explanation:
    """Explain one commit's score. A merge is compared with its first parent, unless it was found in a range."""
    return explain_many(repo, [commit], model=model, from_range=from_range, cache=cache)[0]


def explain_many(
    repo: Source | None,
    commits: Sequence[str],
    *,
    patch: StrPath | bytes | None = None,
    paths: Sequence[str] = (),
    model: ModelSource = DETECTOR,
    from_range: bool | Collection[str] = False,
    code_only: bool = False,
    jobs: int | None = None,
    cache: bool = True,
) -> list[Explanation]:
    """Explain commits of a scan that was given the same `repo`, `patch`, `paths` and `code_only`.

    `from_range` says whether the scan found them in a range, or else lists the ids of those that it did.
    """
    loaded = load_scorer(model)
    query = CommitQuery(
        commits=commits if patch is None else None, patch=patch, paths=paths, from_range=bool(from_range)
    )
    with select_commits(repo, query, cache=cache) as (repository, chosen):
        if patch is not None:
            wanted = set(commits)
            chosen = Selection(
                [commit for commit in chosen.commits if isinstance(commit, Commit) and commit.id in wanted]
            )
        if not isinstance(from_range, bool):
            chosen = replace(chosen, merges=chosen.merges.intersection(from_range))
        studied = list(map_commits(chosen, partial(_study, loaded), jobs=jobs))
        background = read_background(repository, chosen.ids, remember=cache)
        completed = complete([one.assessment for one, _ in studied], loaded, background, code_only=code_only)
    return [
        replace(begun, record=done.record, factors=_factors(loaded, done, one.texts), merge_message=done.merge_message)
        for (one, begun), done in zip(studied, completed, strict=True)
    ]


def _study(model: Model, commit: Commit, reader: ObjectReader | None) -> tuple[Study, Explanation]:
    """Return a study without the files' text, which need not leave the worker, and what the commit alone explains."""
    found = study(model, commit, reader)
    contributions = {source.path: Counter[tuple[bool, int]]() for source in found.sources}
    for span in found.spans:
        share = span.contribution / (span.end_line - span.start_line + 1)
        for line in range(span.start_line, span.end_line + 1):
            contributions[span.source.path][span.removed, line] += share  # type: ignore[assignment]
    lines = [line for source in found.sources for line in _diff(source, contributions[source.path])]
    others = replace(commit, files=[file for file in commit.files if file.path not in contributions])
    return Study(found.assessment, texts=found.texts), Explanation(
        found.assessment.record,
        tuple(lines),
        message=commit.message,
        author=_author(commit, reader),
        other_files=tuple(dict.fromkeys(printable_path(file.path) for file in others.files)),
        other_lines=tuple(_unscored_diff(others, reader)),
    )


def _author(commit: Commit, reader: ObjectReader | None) -> str:
    with suppress(SkipError):
        if reader and (found := _AUTHOR.search(reader.read(commit.id).partition(b"\n\n")[0])):
            return found[1].decode(errors="replace")
    return ""


def _unscored_diff(commit: Commit, reader: ObjectReader | None) -> Iterator[DiffLine]:
    loaded = []
    for file in commit.files[:_OTHER_DIFFS]:
        with suppress(SkipError):
            before, after = (read_side(side, file, reader) for side in (file.before, file.after))
            loaded.append(replace(file, before=before, after=after))
    for file in pair_renames(loaded):
        assert isinstance(file.before, bytes) and isinstance(file.after, bytes)
        if file.after:
            yield from _diff(SourceChange(file.path, None, file.before, file.after, file.fragment), Counter())


def _factors(model: Model, completed: Completed, texts: dict[str, str]) -> tuple[Factor, ...]:
    if not (isinstance(model, HunkModel) and model.surroundings and completed.inputs):
        return ()
    scale, values = model.config.calibration.message_weight, dict(zip(INPUTS, completed.inputs, strict=True))
    found = [
        Factor("size" if name in SIZE_FACTS else "history", f"{name}: {_spelled(name, values[name])}", scale * weight)
        for name, weight in model.surroundings.contributions(completed.inputs).items()
        if not math.isnan(values[name])
    ]
    for place, text in (texts | {"merge": completed.merge_message}).items():
        found += [Factor(place, term, scale * weight) for term, weight in model.surroundings.terms(place, text).items()]
    strongest = sorted((one for one in found if one.contribution >= _LEAST_FACTOR), key=lambda one: -one.contribution)
    return tuple(replace(one, contribution=round(one.contribution, 4)) for one in strongest[:_MOST_FACTORS])


def _spelled(name: str, value: float) -> str:
    if name in YES_OR_NO:
        return "yes" if value else "no"
    return f"{value:.0%}" if "share" in name else f"{value:,.1f}".removesuffix(".0")


def _diff(source: SourceChange, contributions: Counter[tuple[bool, int]]) -> Iterator[DiffLine]:
    old, new = source.before.split(b"\n")[:-1], source.after.split(b"\n")[:-1]
    pairs: list[tuple[int | None, int | None]] = []
    old_at = new_at = 0
    for start, stop, new_start, new_stop in [*hunks(old, new), (len(old), len(old), len(new), len(new))]:
        pairs += zip(range(old_at + 1, start + 1), range(new_at + 1, new_start + 1), strict=True)
        pairs += [(line + 1, None) for line in range(start, stop)]
        pairs += [(None, line + 1) for line in range(new_start, new_stop)]
        old_at, new_at = stop, new_stop
    old_skipped, new_skipped = (source.fragment or (0, 0))[:2]
    numbers = [
        (old_line and old_line + old_skipped, new_line and new_line + new_skipped) for old_line, new_line in pairs
    ]
    weights = [
        contributions[True, old_line or 0] + contributions[False, new_line or 0] for old_line, new_line in numbers
    ]
    notable = [place for place, pair in enumerate(pairs) if None in pair or weights[place]]
    shown = {near for place in notable for near in range(place - _CONTEXT_LINES, place + _CONTEXT_LINES + 1)}
    for place, (old_line, new_line) in enumerate(pairs):
        if place in shown:
            yield DiffLine(
                printable_path(source.path),
                "unchanged" if old_line and new_line else "added" if new_line else "removed",
                *numbers[place],
                (new[new_line - 1] if new_line else old[(old_line or 0) - 1]).decode(errors="replace"),
                round(float(weights[place]), 6),
            )
