"""What a model makes of one commit on its own: its vector, its scores and their evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gitvec.commits.backports import hunk_sketch, sketch
from gitvec.commits.reading.difference import difference
from gitvec.commits.reading.hunks import commit_hunks
from gitvec.commits.reading.sources import SourceChange
from gitvec.commits.reading.texts import changelog_text
from gitvec.commits.records import Announcement, Assessment, ScanRecord, UnreadFile
from gitvec.commits.scores.evidence import Span, strongest, terminal_spans
from gitvec.commits.scores.hunk_evidence import hunk_spans
from gitvec.errors import Reason
from gitvec.git.changes import Commit, printable_path
from gitvec.git.objects import ObjectReader
from gitvec.model.base import Model
from gitvec.model.hunks.network import HunkModel
from gitvec.model.patch2vec import ContextModel
from gitvec.model.words import announces_fix

DIGITS = 6
_SUBJECT_CHARACTERS = 1000
_LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Study:
    """An assessment, with the details that an explanation needs too."""

    assessment: Assessment
    sources: Sequence[SourceChange] = ()
    spans: Sequence[Span] = ()
    texts: dict[str, str] = field(default_factory=dict)


def assess(model: Model, commit: Commit, reader: ObjectReader | None) -> Assessment:
    return study(model, commit, reader).assessment


def study(model: Model, commit: Commit, reader: ObjectReader | None) -> Study:
    if isinstance(model, HunkModel):
        return _by_hunks(model, commit, reader)
    assert isinstance(model, ContextModel)
    return _by_contexts(model, commit, reader)


def _by_hunks(model: HunkModel, commit: Commit, reader: ObjectReader | None) -> Study:
    found = commit_hunks(commit, reader)
    record = _record(commit, found.skipped, found.unread, found.texts.get("changelog", ""))
    if found.skipped:
        return Study(Assessment(record))
    prediction = model.predict(found.tokens, found.sizes)
    if model.config.positive is None:  # A pretext model gives vectors alone.
        return Study(Assessment(record, prediction.vector))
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
    texts = found.texts | {"message": commit.message}
    inputs = [*model.surroundings.text_logits(texts), *found.sizes] if model.surroundings else []
    told = model.weakness(prediction, commit.message) if model.reads_weakness_words else None
    logits = prediction.logits.tolist()
    assessment = Assessment(record, prediction.vector, hunk_sketch(found.tokens), logits, inputs, told)
    return Study(assessment, found.sources, spans, texts)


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
