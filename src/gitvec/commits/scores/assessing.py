"""What a model makes of one commit on its own: its vector, its scores and their evidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from gitvec.commits.backports import hunk_sketch, sketch
from gitvec.commits.reading.difference import difference
from gitvec.commits.reading.hunks import CommitHunks, commit_hunks
from gitvec.commits.reading.sources import SourceChange
from gitvec.commits.reading.texts import changelog_text
from gitvec.commits.records import Announcement, Assessment, ScanRecord, UnreadFile
from gitvec.commits.scores.evidence import Span, strongest, terminal_spans
from gitvec.commits.scores.hunk_evidence import first_span, hunk_spans
from gitvec.errors import Reason
from gitvec.git.changes import Commit, printable_path
from gitvec.git.objects import ObjectReader
from gitvec.model.base import Model
from gitvec.model.hunks.network import HunkModel, HunkPrediction
from gitvec.model.patch2vec import ContextModel
from gitvec.model.words import announces_fix
from gitvec.syntax.files import is_test

DIGITS = 6
_SUBJECT_CHARACTERS = 1000
_LEAST_WEIGHT = 0.05
_GROUP_COMMITS, _GROUP_BYTES = 32, 2**21
_GLANCED_HUNKS = 12


@dataclass(frozen=True)
class Study:
    """An assessment, with the details that an explanation needs too."""

    assessment: Assessment
    sources: Sequence[SourceChange] = ()
    spans: Sequence[Span] = ()
    texts: dict[str, str] = field(default_factory=dict)


def assess(model: Model, commits: Iterable[Commit], reader: ObjectReader | None) -> Iterator[Assessment]:
    return (found.assessment for found in studies(model, commits, reader))


def glance(commits: Iterable[Commit], reader: ObjectReader | None) -> Iterator[Assessment]:
    """Give each commit no score, but the sketch that a hunk model would, and as evidence one line that it changes."""
    for commit in commits:
        found = commit_hunks(commit, reader)
        evidence = strongest([first_span(found, _hunk_in_function(found))]) if found.places else ()
        record = ScanRecord(commit.id, None, None, "", None, evidence, found.skipped, tuple(found.unread))
        yield Assessment(record, sketch=None if found.skipped else hunk_sketch(found.tokens))


def study(model: Model, commit: Commit, reader: ObjectReader | None) -> Study:
    return next(studies(model, [commit], reader))


def studies(model: Model, commits: Iterable[Commit], reader: ObjectReader | None) -> Iterator[Study]:
    if not isinstance(model, HunkModel):
        assert isinstance(model, ContextModel)
        yield from (_by_contexts(model, commit, reader) for commit in commits)
        return
    group, size = [], 0
    for commit in commits:
        group.append(commit_hunks(commit, reader))
        size += sum(len(source.before) + len(source.after) for source in group[-1].sources)
        if len(group) == _GROUP_COMMITS or size > _GROUP_BYTES:
            yield from _by_hunks(model, group)
            group, size = [], 0
    yield from _by_hunks(model, group)


def _by_hunks(model: HunkModel, group: Sequence[CommitHunks]) -> list[Study]:
    """Each step takes all the commits in turn, so that its code and weights stay in the processor's cache."""
    records = [_record(one.commit, one.skipped, one.unread, one.texts.get("changelog", "")) for one in group]
    predictions = [None if one.skipped else model.predict(one.tokens, one.sizes) for one in group]
    by_code = list(map(partial(_by_code, model), group, records, predictions))
    return list(map(partial(_with_words, model), group, by_code, predictions))


def _by_code(model: HunkModel, found: CommitHunks, record: ScanRecord, prediction: HunkPrediction | None) -> Study:
    if not prediction or model.config.positive is None:  # A pretext model gives vectors alone.
        return Study(Assessment(record, prediction.vector if prediction else None))
    code, calibration = model.log_odds(prediction.logits), model.config.calibration
    spans = hunk_spans(found, prediction, calibration.slope * code + calibration.intercept)
    # `score` waits for the history, which is never cached.
    code_score = round(calibration.code_score(code), DIGITS)
    record = replace(
        record,
        score=code_score,
        code_score=code_score,
        # A test can take nearly all of the credit, which would leave the fix itself no weight.
        evidence=strongest([span for span in spans if not span.test] or spans, _LEAST_WEIGHT),
        label=model.label(prediction.logits, code_score),
        weakness=model.weakness(prediction) if code_score >= calibration.weakness_score else None,
    )
    assessment = Assessment(record, prediction.vector, hunk_sketch(found.tokens), prediction.logits.tolist())
    return Study(assessment, found.sources, spans, found.texts | {"message": found.commit.message})


def _with_words(model: HunkModel, found: CommitHunks, begun: Study, prediction: HunkPrediction | None) -> Study:
    if not (prediction and begun.assessment.logits):
        return begun
    inputs = [*model.surroundings.text_logits(begun.texts), *found.sizes] if model.surroundings else []
    told = model.weakness(prediction, found.commit.message) if model.reads_weakness_words else None
    return replace(begun, assessment=replace(begun.assessment, inputs=inputs, told_weakness=told))


def _hunk_in_function(found: CommitHunks) -> int:
    """Guess which hunk the network would point to. The first often holds only imports."""
    places = enumerate(found.places[:_GLANCED_HUNKS])
    return next((hunk for hunk, place in places if not is_test(place.source.path) and place.heading()), 0)


def _by_contexts(model: ContextModel, commit: Commit, reader: ObjectReader | None) -> Study:
    found = difference(commit, reader, model.config.extraction)
    record = _record(commit, found.skipped, found.unread, changelog_text(commit, reader) if found.bag else "")
    if not found.bag:
        return Study(Assessment(record))
    prediction = model.predict(found.bag)
    if model.config.positive is None:
        return Study(Assessment(record, prediction.vector))
    score, code_score = (round(value, DIGITS) for value in model.scores(prediction, commit.message))
    spans = list(terminal_spans(found, model, prediction))
    label = model.label(prediction.logits, score)
    record = replace(record, score=score, code_score=code_score, evidence=strongest(spans), label=label)
    return Study(
        Assessment(record, prediction.vector, sketch(found.bag), prediction.logits.tolist()), found.sources, spans
    )


def _record(commit: Commit, skipped: Reason | None, unread: Sequence[UnreadFile], changelog: str) -> ScanRecord:
    announced: Announcement | None = None
    if announces_fix(commit.message):
        announced = "message"
    elif announces_fix(changelog):
        announced = "changelog"
    files = tuple(UnreadFile(printable_path(file.path), file.reason) for file in unread)
    subject = commit.subject[:_SUBJECT_CHARACTERS]
    return ScanRecord(commit.id, None, None, subject, commit.date, (), skipped, files, announced=announced)
