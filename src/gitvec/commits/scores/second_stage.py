"""Complete each commit's `score` with what the history says about it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from gitvec.commits.records import Assessment, ScanRecord
from gitvec.commits.scores.assessing import DIGITS
from gitvec.commits.scores.circumstances import Circumstances
from gitvec.git.process import GitError
from gitvec.git.repository import Repository
from gitvec.model.base import Model
from gitvec.model.hunk_network import HunkModel
from gitvec.model.surroundings import HISTORY_FACTS, TEXTS
from gitvec.model.words import announces_fix


@dataclass(frozen=True)
class Completed:
    record: ScanRecord
    inputs: Sequence[float] = ()
    """The second stage's inputs, if the model has one."""
    merge_message: str = ""


def complete(
    assessments: Sequence[Assessment], model: Model, repository: Repository | None, *, code_only: bool = False
) -> list[Completed]:
    """Without `repository`, as for a patch, the history counts as unknown."""
    scored = [assessment for assessment in assessments if assessment.logits]
    circumstances = _circumstances(repository, [assessment.record for assessment in scored])
    merges = circumstances.merge_messages([one.record.commit for one in scored]) if circumstances else {}
    surroundings = model.surroundings if isinstance(model, HunkModel) and not code_only else None
    inputs = {}
    for assessment in scored if surroundings else ():
        assert surroundings
        commit, own = assessment.record.commit, list(assessment.inputs)
        own[TEXTS.index("merge")] = surroundings.text_logit("merge", merges.get(commit, ""))
        inputs[commit] = own + (circumstances.facts(commit) if circumstances else [math.nan] * len(HISTORY_FACTS))
    log_odds = (
        dict(zip(inputs, surroundings.log_odds([*inputs.values()]).tolist(), strict=True)) if surroundings else {}
    )

    completed = []
    for assessment in assessments:
        record, merge = assessment.record, merges.get(assessment.record.commit, "")
        if record.announced != "message" and announces_fix(merge):
            record = replace(record, announced="merge")
        if record.code_score is not None and (code_only or surroundings):
            logits, score = np.array(assessment.logits, np.float32), record.code_score
            if surroundings:
                score = round(model.config.calibration.score(model.log_odds(logits), log_odds[record.commit]), DIGITS)
            record = replace(record, score=score, label=model.label(logits, score))
        completed.append(Completed(record, inputs.get(record.commit, ()), merge))
    return completed


def _circumstances(repository: Repository | None, records: Sequence[ScanRecord]) -> Circumstances | None:
    if not (repository and records):
        return None
    oldest = min(int(datetime.fromisoformat(record.date).timestamp()) if record.date else 0 for record in records)
    try:
        return Circumstances(repository, oldest, [record.commit for record in records])
    except GitError:  # A damaged branch must not stop the scan of another.
        return None
