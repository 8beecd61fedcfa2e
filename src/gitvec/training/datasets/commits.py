"""Plan and build the data sets whose examples are commits: from labels, and from messages."""

import random
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from gitvec.commits.stream import load_kernels
from gitvec.errors import GitvecError
from gitvec.git.query import CommitQuery, list_commits
from gitvec.git.repository import Repository, Source, open_repository
from gitvec.runtime.workers import Progress
from gitvec.sources.clones import Clones, named_sources
from gitvec.sources.names import project_name, repo_name
from gitvec.storage.paths import StrPath
from gitvec.syntax.miner import Extraction
from gitvec.training.datasets.build import Skip, build
from gitvec.training.datasets.commit_examples import CommitJob, Sampling, labelled_examples, message_examples
from gitvec.training.datasets.format import Dataset
from gitvec.training.datasets.labels import POSITIVE_NAMES, Label, read_labels

_DEFAULT_EXTRACTION = Extraction()


def dataset_commits(
    labels: StrPath,
    output: StrPath,
    *,
    repos: StrPath | None = None,
    negatives: int | None = None,
    hard_negatives: int = 0,
    screen_negatives: bool = True,
    extraction: Extraction = _DEFAULT_EXTRACTION,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Build a data set from labelled commits.

    `negatives` is the number of random commits of the same project and year to add for each
    row; by default one if the file lists only fixes, else none.
    """
    rows, only_fixes = read_labels(Path(labels))
    sampling = Sampling(int(only_fixes) if negatives is None else negatives, hard_negatives, screen_negatives)
    classes = {row.label for row in rows}
    if len(classes) == 2 and len(own := {name for name in classes if name.lower() not in POSITIVE_NAMES}) == 1:
        sampling = replace(sampling, label=own.pop())  # The file has its own name for negatives.
    if min(sampling.random, sampling.hard) < 0:
        raise GitvecError("the number of negatives cannot be below 0")
    clones = Clones(Path(repos) if repos else None)
    by_source: dict[tuple[str, Source], list[Label]] = defaultdict(list)
    unresolved: list[Skip] = []
    for row in rows:
        if found := clones.find(row.repo):
            by_source[found].append(row)
        else:
            unresolved.append((repo_name(row.repo), row.commit, "no clone of the repository (see --repos)"))
    with ExitStack() as stack:
        plan: list[CommitJob] = []
        for (name, source), group in sorted(by_source.items(), key=lambda item: item[0][0]):
            try:
                repository = stack.enter_context(open_repository(source))
            except GitvecError as error:
                unresolved += [(name, row.commit, str(error)) for row in group]
            else:
                plan += with_candidates(repository, _resolve(repository, name, group, unresolved), sampling, seed)
        return build_labelled(Path(output), plan, unresolved, extraction, sampling, jobs, progress)


def dataset_messages(
    sources: Sequence[Source],
    output: StrPath,
    *,
    repos: StrPath | None = None,
    max_count: int | None = None,
    extraction: Extraction = _DEFAULT_EXTRACTION,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Build a pre-training set in which each commit's code predicts the words of its message."""
    with ExitStack() as stack:
        plan = []
        for name, source in named_sources(sources, Path(repos) if repos else None):
            repository = stack.enter_context(open_repository(source))
            project = project_name(name)
            ids, merges = list_commits(repository, CommitQuery(max_count=max_count))
            plan += [CommitJob(repository.store, name, project, id) for id in ids if id not in merges]
        load_kernels()
        work = partial(message_examples, extraction)
        return build(Path(output), "messages", extraction, plan, work, batch_size=500, jobs=jobs, progress=progress)


def build_labelled(
    output: Path,
    plan: Sequence[CommitJob],
    unresolved: Iterable[Skip],
    extraction: Extraction,
    sampling: Sampling,
    jobs: int | None,
    progress: Progress | None,
) -> Dataset:
    load_kernels()
    return build(
        output,
        "commits",
        extraction,
        plan,
        partial(labelled_examples, extraction, sampling),
        unresolved=unresolved,
        options=sampling,
        batch_size=max(1, 200 // (1 + sampling.random + sampling.hard)),
        jobs=jobs,
        progress=progress,
    )


def with_candidates(repository: Repository, fixes: list[CommitJob], sampling: Sampling, seed: int) -> list[CommitJob]:
    """Deal out the unlabelled commits of each year to that year's fixes, so that none is drawn twice."""
    if not fixes or not (sampling.random or sampling.hard):
        return fixes
    ids = [fix.id for fix in fixes]
    years = {commit: time.gmtime(stamp).tm_year for stamp, commit in repository.dates(ids)}
    pools, hands = defaultdict(list), defaultdict(list)
    for stamp, commit in sorted(repository.history(ids)):
        if commit not in years:
            pools[time.gmtime(min(stamp, 2**33)).tm_year].append(commit)
    for position, commit in enumerate(ids):
        nearest = min(pools, key=lambda year: abs(year - years[commit]), default=0)
        hands[nearest].append(position)
    # Many candidates turn out to change no code, and few are bug fixes of the right size.
    size = 10 + 4 * sampling.random + 20 * sampling.hard
    dealt = list(fixes)
    for year, positions in hands.items():
        random.Random(f"{seed} {fixes[0].repo} {year}").shuffle(pools[year])
        for turn, position in enumerate(positions):
            dealt[position] = replace(fixes[position], candidates=tuple(pools[year][turn :: len(positions)][:size]))
    return dealt


def _resolve(repository: Repository, name: str, rows: Sequence[Label], unresolved: list[Skip]) -> list[CommitJob]:
    planned: dict[str, CommitJob] = {}
    for row, commit in zip(rows, repository.resolve([row.commit for row in rows]), strict=True):
        if not commit:
            unresolved.append((name, row.commit, "unknown or ambiguous commit"))
            continue
        job = CommitJob(repository.store, name, row.project or project_name(name), commit, row.label)
        if (first := planned.setdefault(commit, job).label) != row.label:
            raise GitvecError(f"{name} {row.commit} is labelled both {first!r} and {row.label!r}; remove one row")
    return sorted(planned.values(), key=lambda job: job.id)
