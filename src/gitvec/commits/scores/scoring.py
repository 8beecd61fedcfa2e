"""Score commits with a model, paying only for those that the cache lacks."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial

from gitvec.commits.reading.hunks import commit_hunks
from gitvec.commits.records import Assessment
from gitvec.commits.scores.assessing import assess, glance
from gitvec.commits.scores.cache import Cache
from gitvec.commits.stream import TRIAL, BatchWork, Selection, map_commit_batches
from gitvec.model.base import Model
from gitvec.model.hunks.network import HunkModel
from gitvec.model.loading import ModelSource, load_classifier
from gitvec.runtime.jit import compiling_meanwhile
from gitvec.runtime.workers import Progress


def load_scorer(model: ModelSource) -> Model:
    """Load a classifier of commits. While its kernels are compiled, another core compiles those that read commits."""
    with compiling_meanwhile(_read_trial):
        return load_classifier(model)


def _read_trial() -> None:
    commit_hunks(TRIAL, None)


def load_kernels(model: Model) -> None:
    """Call this before starting workers that will scan, so that they inherit what each would have to load."""
    list(assess(model, [TRIAL], None))


def assessments(
    selection: Selection,
    model: Model,
    *,
    cache: bool,
    jobs: int | None,
    progress: Progress | None,
    glancing: bool = False,
) -> Generator[Assessment, None, None]:
    """Yield the assessment of each commit, in order. With `glancing`, a hunk model gives only what `glance` does."""
    glancing = glancing and isinstance(model, HunkModel)
    work: BatchWork[Assessment] = glance if glancing else partial(assess, model)
    score = partial(map_commit_batches, work=work, jobs=jobs, progress=progress)
    if not (cache and selection.store):
        yield from score(selection)
        return
    ids, source = selection.ids, "glance" if glancing else model.digest
    with closing(Cache((source, selection.store.attributes, selection.paths), selection.merges)) as stored:
        known = stored.known(ids) - selection.store.shallow
        with closing(score(replace(selection, commits=[commit for commit in ids if commit not in known]))) as fresh:
            for commit in ids:
                if commit not in known:
                    yield stored.put(next(fresh))
                else:  # Another run may have evicted it since.
                    yield stored.get(commit) or next(score(replace(selection, commits=[commit]), progress=None))
