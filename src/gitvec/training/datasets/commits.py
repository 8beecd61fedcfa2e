"""Plan and build the data sets whose examples are commits: from labels, and from messages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from gitvec.commits.scores.circumstances import Circumstances
from gitvec.errors import GitvecError
from gitvec.git.repository import Repository, Source, open_repository
from gitvec.runtime.workers import Progress
from gitvec.sources.clones import Clones, named_sources
from gitvec.sources.names import project_name, repo_name
from gitvec.storage.paths import StrPath
from gitvec.syntax.miner import Extraction
from gitvec.training.datasets.build import Skip, build
from gitvec.training.datasets.commit_examples import (
    CommitJob,
    Planned,
    Sampling,
    labelled_examples,
    load_kernels,
    message_examples,
)
from gitvec.training.datasets.format import Dataset
from gitvec.training.datasets.labels import POSITIVE_NAMES, Label, read_labels
from gitvec.training.datasets.negatives import deal_candidates
from gitvec.training.datasets.sampling import sample_commits

_DEFAULT_EXTRACTION = Extraction()


def dataset_commits(
    labels: StrPath,
    output: StrPath,
    *,
    repos: StrPath | None = None,
    label_column: str | None = None,
    all_fixes: bool = False,
    negatives: int | None = None,
    hard_negatives: int = 0,
    screen_negatives: bool = True,
    extraction: Extraction = _DEFAULT_EXTRACTION,
    contexts: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Build a data set from labelled commits, or from the judged output of a scan.

    `label_column` names a CSV's column of labels. With `all_fixes`, every row of a CSV is a fix whatever it says.
    `negatives` is the number of random commits of the same project and year to add for each
    row without a probability; by default one if the file lists only fixes, else none. Without `contexts`
    nothing is parsed, which is several times quicker, and only the hunk network can learn from the result.
    """
    rows, only_fixes = read_labels(Path(labels), label_column, all_fixes)
    sampling = Sampling(int(only_fixes) if negatives is None else negatives, hard_negatives, screen_negatives)
    classes = {row.label for row in rows}
    if len(classes) == 2 and len(own := {name for name in classes if name.lower() not in POSITIVE_NAMES}) == 1:
        sampling = replace(sampling, label=own.pop())  # The file has its own name for negatives.
    if min(sampling.random, sampling.hard) < 0:
        raise GitvecError("the number of negatives cannot be below 0")
    by_source, unresolved = _by_clone(rows, Clones(Path(repos) if repos else None))
    with ExitStack() as stack:
        plan: list[CommitJob] = []
        for (name, source), group in sorted(by_source.items(), key=lambda item: item[0][0]):
            try:
                repository = stack.enter_context(open_repository(source))
            except GitvecError as error:
                unresolved += [(name, row.commit, str(error)) for row in group]
            else:
                plan += with_candidates(repository, _resolve(repository, name, group, unresolved), sampling, seed)
        return build_labelled(
            Path(output), plan, unresolved, extraction if contexts else None, sampling, jobs, progress
        )


def dataset_messages(
    sources: Sequence[Source],
    output: StrPath,
    *,
    repos: StrPath | None = None,
    max_count: int | None = None,
    sample: float = 1,
    extraction: Extraction = _DEFAULT_EXTRACTION,
    contexts: bool = True,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Build a pre-training set in which each commit's code predicts the words of its message.

    `sample` is the share of ordinary commits to keep. Bug fixes are kept three times as often, and
    commits whose messages or merges hint at a vulnerability always.
    """
    if not 0 < sample <= 1:
        raise GitvecError(f"the sample is a share above 0 and up to 1, not {sample}")
    with ExitStack() as stack:
        plan = []
        for name, source in named_sources(sources, Path(repos) if repos else None):
            repository = stack.enter_context(open_repository(source))
            limit = [] if max_count is None else [f"--max-count={max_count}"]
            ids = [entry.id for entry in repository.log(["--no-merges", *limit], repository.tips(None))]
            chosen, project = sample_commits(repository, ids, sample), project_name(name)
            plan += [CommitJob(repository.store, name, project, commit) for commit in chosen]
        mined = extraction if contexts else None
        load_kernels(mined)
        work = partial(message_examples, mined)
        return build(Path(output), "messages", mined, plan, work, batch_size=500, jobs=jobs, progress=progress)


def build_labelled(
    output: Path,
    plan: Sequence[CommitJob],
    unresolved: Iterable[Skip],
    extraction: Extraction | None,
    sampling: Sampling,
    jobs: int | None,
    progress: Progress | None,
) -> Dataset:
    load_kernels(extraction)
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


def with_candidates(repository: Repository, jobs: list[CommitJob], sampling: Sampling, seed: int) -> list[CommitJob]:
    """Give each job its commit's history, and the commits to draw its negatives from."""
    if not jobs:
        return jobs
    circumstances, dealt = Circumstances(repository), {}
    if sampling.random or sampling.hard:
        fixes = [job.id for job in jobs if job.probability is None]
        # Some candidates turn out to change no code, and few are bug fixes of the right size.
        size = 10 + 2 * sampling.random + 15 * sampling.hard
        labelled = set(fixes)
        dealt = deal_candidates(repository, circumstances.events, fixes, labelled, size, f"{seed} {jobs[0].repo}")
        judged = {job.id for job in jobs} - labelled
        dealt = {fix: [commit for commit in commits if commit not in judged] for fix, commits in dealt.items()}
    merges = circumstances.merge_messages([*(job.id for job in jobs), *chain.from_iterable(dealt.values())])

    def planned(commit: str) -> Planned:
        return Planned(commit, tuple(circumstances.facts(commit)), merges.get(commit, ""))

    return [replace(job, commit=planned(job.id), candidates=tuple(map(planned, dealt.get(job.id, ())))) for job in jobs]


def _by_clone(rows: Sequence[Label], clones: Clones) -> tuple[dict[tuple[str, Source], list[Label]], list[Skip]]:
    """Group the rows by their clone's name and place, and report those that have none."""
    found = {repo: clones.find(repo) for repo in {row.repo for row in rows} if repo}
    # A scan of one repository does not name it, and a scan of a list gives a folder's name without its owner.
    judged = defaultdict[str, list[str]](list)
    for row in rows:
        if row.probability is not None and not found.get(row.repo):
            judged[row.repo].append(row.commit)
    found |= {repo: clones.holding(commits, repo.partition("@")[0]) for repo, commits in judged.items()}
    by_source: dict[tuple[str, Source], list[Label]] = defaultdict(list)
    unresolved = []
    for row in rows:
        if clone := found[row.repo]:
            by_source[clone].append(row)
        else:
            unresolved.append((repo_name(row.repo), row.commit, "no clone of the repository (see --repos)"))
    return by_source, unresolved


def _resolve(repository: Repository, name: str, rows: Sequence[Label], unresolved: list[Skip]) -> list[CommitJob]:
    planned: dict[str, CommitJob] = {}
    for row, commit in zip(rows, repository.resolve([row.commit for row in rows]), strict=True):
        if not commit:
            unresolved.append((name, row.commit, "unknown or ambiguous commit"))
            continue
        project = row.project or project_name(name)
        opinions = row.label, row.probability, row.weakness, row.weight
        job = CommitJob(repository.store, name, project, Planned(commit), *opinions)
        if (first := planned.setdefault(commit, job).label) != row.label:
            raise GitvecError(f"{name} {row.commit} is labelled both {first!r} and {row.label!r}; remove one row")
    return sorted(planned.values(), key=lambda job: job.id)
