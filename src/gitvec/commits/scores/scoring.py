"""Score commits with a model, paying only for those that the cache lacks."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial

from gitvec.commits.records import Assessment
from gitvec.commits.scores.assessing import assess
from gitvec.commits.scores.cache import Cache
from gitvec.commits.stream import TRIAL, Selection, map_commits
from gitvec.model.base import Model
from gitvec.runtime.workers import Progress


def load_kernels(model: Model) -> None:
    """Call this before starting workers that will scan, so that they inherit what each would have to load."""
    assess(model, TRIAL, None)


def assessments(
    selection: Selection, model: Model, *, cache: bool, jobs: int | None, progress: Progress | None
) -> Generator[Assessment, None, None]:
    """Yield the assessment of each commit, in order."""
    score = partial(map_commits, work=partial(assess, model), jobs=jobs, progress=progress)
    if not (cache and selection.store):
        yield from score(selection)
        return
    ids = selection.ids
    with closing(Cache((model.digest, selection.store.attributes, selection.paths), selection.merges)) as stored:
        known = stored.known(ids) - selection.store.shallow
        with closing(score(replace(selection, commits=[commit for commit in ids if commit not in known]))) as fresh:
            for commit in ids:
                if commit not in known:
                    yield stored.put(next(fresh))
                else:  # Another run may have evicted it since.
                    yield stored.get(commit) or next(score(replace(selection, commits=[commit]), progress=None))
