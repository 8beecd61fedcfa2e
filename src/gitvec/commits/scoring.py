"""Score commits with a model, paying only for those that the cache lacks."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

from gitvec.commits.backports import sketch
from gitvec.commits.cache import Cache
from gitvec.commits.difference import Difference
from gitvec.commits.evidence import strongest, terminal_spans
from gitvec.commits.records import Assessment, ScanRecord, UnreadFile
from gitvec.commits.stream import Selection, map_differences
from gitvec.git.changes import printable_path
from gitvec.model.forward import Model
from gitvec.runtime.workers import Progress

_DIGITS = 6
_SUBJECT_CHARACTERS = 1000


def assess(model: Model, found: Difference) -> Assessment:
    commit = found.commit
    unread = tuple(UnreadFile(printable_path(file.path), file.reason) for file in found.unread)
    subject = commit.subject[:_SUBJECT_CHARACTERS]
    if not found.bag:
        return Assessment(ScanRecord(commit.id, None, None, subject, commit.date, (), found.skipped, unread))
    prediction = model.predict(found.bag)
    if model.config.positive is None:  # A pretext model gives vectors alone.
        return Assessment(ScanRecord(commit.id, None, None, subject, commit.date, (), None, unread), prediction.vector)
    score, code_score = (round(value, _DIGITS) for value in model.scores(prediction, commit.message))
    evidence = strongest(terminal_spans(found, model, prediction))
    label = model.label(prediction)
    record = ScanRecord(commit.id, score, code_score, subject, commit.date, evidence, None, unread, label)
    return Assessment(record, prediction.vector, sketch(found.bag))


def assessments(
    selection: Selection, model: Model, *, cache: bool, jobs: int | None, progress: Progress | None
) -> Iterator[Assessment]:
    """Yield the assessment of each commit, in order."""
    score = partial(
        map_differences, settings=model.config.extraction, finish=partial(assess, model), jobs=jobs, progress=progress
    )
    if not (cache and selection.store):
        yield from score(selection)
        return
    ids = [commit for commit in selection.commits if isinstance(commit, str)]
    with closing(Cache((model.digest, selection.store.attributes, selection.paths), selection.merges)) as stored:
        known = stored.known(ids) - selection.store.shallow
        with closing(score(replace(selection, commits=[commit for commit in ids if commit not in known]))) as fresh:
            for commit in ids:
                if commit not in known:
                    yield stored.put(next(fresh))
                else:  # Another run may have evicted it since.
                    yield stored.get(commit) or next(score(replace(selection, commits=[commit]), progress=None))
