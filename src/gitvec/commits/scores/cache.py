"""Remember assessments between runs. A commit's id is a hash of its content, so an entry never goes stale."""

import json
from collections.abc import Container, Sequence
from dataclasses import astuple, replace

import numpy as np

import gitvec
from gitvec.commits.records import Assessment, Evidence, ScanRecord, UnreadFile
from gitvec.errors import Reason
from gitvec.storage.cache import KeyValueCache

MAX_BYTES = 512 * 2**20

_NAME = "commits-3"
_WRITE_BATCH = 500
# These depend on the clone or the machine, not on the commit.
_TEMPORARY = (Reason.SHALLOW, Reason.MISSING, Reason.PARSE_TIME, Reason.CRASH)


class Cache:
    def __init__(self, context: object, merges: Container[str] = ()) -> None:
        """`context` is everything else that an assessment depends on. `merges` are read for their own changes."""
        self._context, self._merges = repr((gitvec.__version__, context)), merges
        self._stored = KeyValueCache(_NAME, MAX_BYTES)
        self._new: dict[str, bytes] = {}

    def known(self, commits: Sequence[str]) -> set[str]:
        by_key = {self._key(commit): commit for commit in commits}
        return {by_key[key] for key in self._stored.known(by_key)}

    def get(self, commit: str) -> Assessment | None:
        try:
            return _decoded(commit, self._stored.get(self._key(commit)) or b"")
        except (ValueError, TypeError):  # The entry is absent or damaged.
            return None

    def put(self, assessment: Assessment) -> Assessment:
        if is_lasting(assessment.record):
            self._new[self._key(assessment.record.commit)] = _encoded(assessment)
        if len(self._new) >= _WRITE_BATCH:
            self._flush()
        return assessment

    def close(self) -> None:
        self._flush()
        self._stored.close()

    def _flush(self) -> None:
        self._stored.put_many(self._new)
        self._new = {}

    def _key(self, commit: str) -> str:
        return f"{self._context} {commit} {commit in self._merges}"


def is_lasting(record: ScanRecord) -> bool:
    """Whether another run could do no better."""
    return not any(reason in _TEMPORARY for reason in (record.skipped, *(file.reason for file in record.unread)))


def _encoded(assessment: Assessment) -> bytes:
    """An entry is one line of JSON, then the bytes of the vector, then those of the sketch."""
    record = assessment.record
    vector, sketch = (b"" if array is None else array.tobytes() for array in (assessment.vector, assessment.sketch))
    evidence = [[getattr(entry, name) for name in entry.__slots__] for entry in record.evidence]
    unread = [astuple(file) for file in record.unread]
    fields = record.score, record.code_score, record.subject, record.date, evidence, record.skipped, unread
    opinions = record.label, record.announced, record.weakness
    unfinished = assessment.logits, assessment.inputs, assessment.told_weakness
    return json.dumps([*fields, *opinions, *unfinished, len(vector)]).encode() + b"\n" + vector + sketch


def _decoded(commit: str, entry: bytes) -> Assessment:
    line, _, arrays = entry.partition(b"\n")
    score, code_score, subject, date, evidence, skipped, unread, *opinions, vector_bytes = json.loads(line)
    label, announced, weakness, *unfinished = opinions
    evidence = tuple(Evidence(*fields) for fields in evidence)
    unread = tuple(UnreadFile(path, Reason(reason)) for path, reason in unread)
    vector, sketch = arrays[:vector_bytes], arrays[vector_bytes:]
    record = ScanRecord(commit, score, code_score, subject, date, evidence, skipped and Reason(skipped), unread, label)
    return Assessment(
        replace(record, announced=announced, weakness=weakness),
        np.frombuffer(vector, np.float32) if vector else None,
        np.frombuffer(sketch, np.uint32) if sketch else None,
        *unfinished,
    )
