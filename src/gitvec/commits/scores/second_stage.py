"""Complete each commit's `score` with what the history says about it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gitvec.commits.records import Assessment, ScanRecord
from gitvec.commits.scores.assessing import DIGITS
from gitvec.commits.scores.circumstances import Circumstances
from gitvec.git.process import GitError
from gitvec.git.repository import Repository
from gitvec.model.base import Model
from gitvec.model.hunks.network import HunkModel
from gitvec.model.hunks.surroundings import HISTORY_FACTS, TEXTS
from gitvec.model.words import announces_fix


@dataclass(frozen=True)
class Completed:
    record: ScanRecord
    inputs: Sequence[float] = ()
    """The second stage's inputs, if the model has one."""
    merge_message: str = ""


@dataclass(frozen=True)
class Background:
    """What the history says about some commits. Of any other, as of a patch, nothing is known."""

    facts: dict[str, list[float]] = field(default_factory=dict)
    merge_messages: dict[str, str] = field(default_factory=dict)


def read_background(repository: Repository | None, commits: Sequence[str], *, remember: bool = False) -> Background:
    """With `remember`, the history is kept for the next call, since reading it takes far longer than one commit."""
    if not (repository and commits):
        return Background()
    read = Circumstances.remembered if remember else Circumstances
    try:
        oldest = min((entry.time for entry in repository.entries(commits)), default=0)
        circumstances = read(repository, oldest, commits)
    except GitError:  # A damaged branch must not stop the scan of another.
        return Background()
    return Background(
        {commit: circumstances.facts(commit) for commit in commits}, circumstances.merge_messages(commits)
    )


def complete(
    assessments: Sequence[Assessment], model: Model, background: Background, *, code_only: bool = False
) -> list[Completed]:
    scored = [assessment for assessment in assessments if assessment.logits]
    merges = {one.record.commit: background.merge_messages.get(one.record.commit, "") for one in scored}
    inputs, scores = {}, {}
    if code_only:
        scores = {one.record.commit: one.record.code_score or 0 for one in scored}
    elif isinstance(model, HunkModel) and (surroundings := model.surroundings):
        for one in scored:
            commit, own = one.record.commit, list(one.inputs)
            own[TEXTS.index("merge")] = surroundings.text_logit("merge", merges[commit])
            inputs[commit] = own + background.facts.get(commit, [math.nan] * len(HISTORY_FACTS))
        codes = [model.log_odds(np.array(one.logits, np.float32)) for one in scored]
        found = model.scores(codes, [*inputs.values()])
        scores = {commit: round(score, DIGITS) for commit, score in zip(inputs, found, strict=True)}

    completed = []
    for one in assessments:
        record, merge = one.record, merges.get(one.record.commit, "")
        if record.announced != "message" and announces_fix(merge):
            record = replace(record, announced="merge")
        if (score := scores.get(record.commit)) is not None:
            record = replace(record, score=score, label=model.label(np.array(one.logits, np.float32), score))
            if not code_only and isinstance(model, HunkModel) and model.reads_weakness_words:
                is_likely = score >= model.config.calibration.weakness_score or record.weakness
                record = replace(record, weakness=one.told_weakness if is_likely else None)
        completed.append(Completed(record, inputs.get(record.commit, ()), merge))
    return completed
