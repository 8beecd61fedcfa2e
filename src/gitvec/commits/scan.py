"""Rank commits by how likely they are to fix a vulnerability, as a list ready for triage."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitvec.commits.backports import Sketch
from gitvec.commits.records import Assessment, ScanRecord
from gitvec.commits.relations import related
from gitvec.commits.scores.scoring import assessments, load_scorer
from gitvec.commits.scores.second_stage import complete, read_background
from gitvec.commits.selection import select_commits
from gitvec.commits.stream import Selection
from gitvec.errors import GitvecError
from gitvec.git.ancestry.copies import find_copies
from gitvec.git.query import CommitQuery
from gitvec.git.repository import Repository, Source
from gitvec.model.base import Model
from gitvec.model.loading import DETECTOR, ModelSource
from gitvec.runtime.workers import Progress, keeping_workers
from gitvec.storage.paths import StrPath


def scan(
    repo: Source | None = None,
    revisions: str | None = None,
    *,
    commits: Sequence[str] | None = None,
    patch: StrPath | bytes | None = None,
    since: str | datetime | None = None,
    max_count: int | None = None,
    paths: Sequence[str] = (),
    code_only: bool = False,
    like: str | None = None,
    advisories: StrPath | None = None,
    model: ModelSource = DETECTOR,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[ScanRecord]:
    """Return a record for every selected commit: the likeliest fix first, and skipped commits last.

    `code_only` makes `score` the same as `code_score`. `like` ranks by similarity to that commit.
    """
    query = CommitQuery(
        revisions=revisions, commits=commits, patch=patch, since=since, max_count=max_count, paths=paths
    )
    loaded = load_scorer(model)
    # The commits outside the selection that `related` reads find the workers' caches warm.
    with select_commits(repo, query, cache=cache, jobs=jobs) as (repository, selection), keeping_workers() as workers:
        known = None
        if advisories is not None:
            from gitvec.advisories.matching import KnownCommits  # Other scans need not pay for its imports.

            known = KnownCommits(Path(advisories), repository)
        example = _example_vector(like, repository, loaded, cache) if like else None
        history = repository if selection.store else None
        with closing(assessments(selection, loaded, cache=cache, jobs=jobs, progress=progress)) as assessed:
            first = workers.run(list, islice(assessed, 1))  # The workers go on while this process looks for copies.
            copies = find_copies(history, selection.ids) if history else None
            records, sketches = scored(chain(first, assessed), selection, loaded, history, code_only, example)
        records.sort(key=partial(rank, by_similarity=bool(like)))
        # Named commits may lie before the range.
        tips = repository.tips(revisions) if repository and revisions and not commits else []
        return workers.run(
            related,
            records,
            sketches,
            repository=repository,
            selection=selection,
            excluded=[tip for tip in tips if tip.startswith("^")],
            copies=copies,
            known=known,
            assess=partial(assessments, model=loaded, cache=cache, jobs=jobs, progress=None),
        )


def scored(
    assessed: Iterable[Assessment],
    selection: Selection,
    model: Model,
    history: Repository | None,
    code_only: bool,
    example: NDArray[np.float32] | None = None,
) -> tuple[list[ScanRecord], dict[str, Sketch]]:
    """Return each commit's record with its final score, in order, and the sketches of the commits that were read."""
    kept, sketches, assessed = [], {}, iter(assessed)
    # The workers have their first batches once a result is in, and go on while this process reads the history.
    first = list(islice(assessed, 1))
    background = read_background(history, selection.ids)
    for assessment in chain(first, assessed):
        record = assessment.record
        if record.commit in selection.merges:
            record = replace(record, own_changes=True)
        if assessment.vector is not None and assessment.sketch is not None:
            sketches[record.commit] = assessment.sketch
            if example is not None:
                record = replace(record, similarity=round(float(_normalised(assessment.vector) @ example), 6))
        kept.append(replace(assessment, record=record, vector=None))
    return [completed.record for completed in complete(kept, model, background, code_only=code_only)], sketches


def rank(record: ScanRecord, by_similarity: bool = False) -> tuple[bool, float]:
    """The key that sorts the likeliest fix first, and skipped commits last."""
    return record.score is None, -((record.similarity if by_similarity else record.score) or 0)


def _example_vector(commit: str, repository: Repository | None, model: Model, cache: bool) -> NDArray[np.float32]:
    if not repository:
        raise GitvecError("finding commits like another needs a repository; name one")
    selection = Selection(repository.require([commit]), repository.store)
    (assessment,) = assessments(selection, model, cache=cache, jobs=1, progress=None)
    if assessment.vector is None:
        raise GitvecError(f"{commit} has no vector ({assessment.record.skipped}); choose a commit that changes code")
    return _normalised(assessment.vector)


def _normalised(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
