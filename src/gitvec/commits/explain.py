"""A commit's diff, with what each line adds to the score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from gitvec.commits.difference import Difference
from gitvec.commits.evidence import terminal_spans
from gitvec.commits.records import ScanRecord
from gitvec.commits.scoring import assess
from gitvec.commits.selection import select_commits
from gitvec.commits.sources import SourceChange
from gitvec.commits.stream import Selection, map_differences
from gitvec.git.changes import Commit, printable_path
from gitvec.git.query import CommitQuery
from gitvec.git.repository import Source
from gitvec.model.forward import DETECTOR, Model, ModelSource, load_classifier
from gitvec.storage.paths import StrPath
from gitvec.syntax.align import hunks

_CONTEXT_LINES = 3


@dataclass(frozen=True, slots=True)
class DiffLine:
    path: str
    side: Literal["added", "removed", "unchanged"]
    old_line: int | None
    new_line: int | None
    text: str
    contribution: float
    """What the line adds to the log-odds of `code_score`."""


@dataclass(frozen=True)
class Explanation:
    record: ScanRecord
    lines: tuple[DiffLine, ...]
    """The diff of the files whose code changed."""


def explain(repo: Source, commit: str, *, model: ModelSource = DETECTOR, cache: bool = True) -> Explanation:
    """Explain one commit's score. A merge is compared with its first parent."""
    return explain_many(repo, [commit], model=model, cache=cache)[0]


def explain_many(
    repo: Source | None,
    commits: Sequence[str],
    *,
    patch: StrPath | bytes | None = None,
    paths: Sequence[str] = (),
    model: ModelSource = DETECTOR,
    jobs: int | None = None,
    cache: bool = True,
) -> list[Explanation]:
    """Explain commits of a scan that was given the same `repo`, `patch` and `paths`."""
    loaded = load_classifier(model)
    query = CommitQuery(commits=commits if patch is None else None, patch=patch, paths=paths)
    with select_commits(repo, query, cache=cache) as (_, chosen):
        if patch is not None:
            wanted = set(commits)
            chosen = Selection(
                [commit for commit in chosen.commits if isinstance(commit, Commit) and commit.id in wanted]
            )
        return list(map_differences(chosen, loaded.config.extraction, partial(_explain, loaded), jobs=jobs))


def _explain(model: Model, found: Difference) -> Explanation:
    contributions = {source.path: Counter[tuple[bool, int]]() for source in found.sources}
    for span in terminal_spans(found, model, model.predict(found.bag)) if found.bag else ():
        share = span.contribution * model.config.calibration.slope / (span.end_line - span.start_line + 1)
        for line in range(span.start_line, span.end_line + 1):
            contributions[span.edit.source.path][span.removed, line] += share  # type: ignore[assignment]
    lines = [line for source in found.sources for line in _diff(source, contributions[source.path])]
    return Explanation(assess(model, found).record, tuple(lines))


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
