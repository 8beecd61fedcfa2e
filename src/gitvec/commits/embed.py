"""A vector for each commit."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from gitvec.commits.scores.scoring import assessments
from gitvec.commits.selection import select_commits
from gitvec.errors import Reason
from gitvec.git.query import CommitQuery
from gitvec.git.repository import Source
from gitvec.model.embeddings import Embeddings
from gitvec.model.loading import DETECTOR, ModelSource, load_model
from gitvec.runtime.workers import Progress
from gitvec.storage.paths import StrPath


def embed_commits(
    repo: Source | None = None,
    revisions: str | None = None,
    *,
    commits: Sequence[str] | None = None,
    patch: StrPath | bytes | None = None,
    since: str | datetime | None = None,
    max_count: int | None = None,
    paths: Sequence[str] = (),
    model: ModelSource = DETECTOR,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Embeddings:
    """Embed the commits that `scan` would select, in git's order."""
    query = CommitQuery(
        revisions=revisions, commits=commits, patch=patch, since=since, max_count=max_count, paths=paths
    )
    loaded = load_model(model)
    skipped: dict[str, Reason] = {}

    def rows() -> Iterator[Any]:
        with select_commits(repo, query, cache=cache, jobs=jobs) as (_, selection):
            for assessment in assessments(selection, loaded, cache=cache, jobs=jobs, progress=progress):
                record = assessment.record
                if record.skipped:
                    skipped[record.commit] = record.skipped
                else:
                    yield (record.commit, record.subject, record.date), assessment.vector

    return Embeddings.collect(("commit", "subject", "date"), loaded.config.architecture.dimensions, rows(), skipped)
