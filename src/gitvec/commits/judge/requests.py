"""Build one chat request for each commit at the top of a ranking."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gitvec.commits.find.records import FindRecord
from gitvec.commits.judge.answers import ANSWER_SCHEMA
from gitvec.commits.judge.prompt import (
    FIND_INSTRUCTIONS,
    INSTRUCTIONS,
    CommitText,
    commit_text,
    estimate_tokens,
    hit_question,
    question,
)
from gitvec.commits.judge.ranking import TOP, candidates, request_id
from gitvec.commits.records import ScanRecord
from gitvec.commits.selection import select_commits
from gitvec.commits.stream import Selection, map_commits
from gitvec.errors import GitvecError
from gitvec.git.changes import Commit
from gitvec.git.query import CommitQuery
from gitvec.git.repository import Source
from gitvec.runtime.workers import Progress
from gitvec.storage.paths import StrPath

TOKENS, FEWEST_TOKENS = 1500, 100


@dataclass(frozen=True, slots=True)
class JudgeRequest:
    commit: str
    model: str
    text: str
    """The commit as the judge reads it."""
    hit: str | None = None
    """For a hit of `find`, its `request_id`. The judge is then asked about that flaw alone."""

    @property
    def id(self) -> str:
        """The name under which its answer is filed."""
        return self.hit or self.commit

    @property
    def instructions(self) -> str:
        return FIND_INSTRUCTIONS if self.hit else INSTRUCTIONS

    @property
    def tokens(self) -> int:
        """An estimate of the request's input tokens, with the instructions."""
        return estimate_tokens(self.instructions) + estimate_tokens(self.text)

    @property
    def body(self) -> dict[str, Any]:
        """What is sent to an OpenAI-compatible chat endpoint."""
        return {
            "model": self.model,
            "messages": [{"role": "system", "content": self.instructions}, {"role": "user", "content": self.text}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "judgement", "strict": True, "schema": ANSWER_SCHEMA},
            },
        }

    @property
    def batch_line(self) -> dict[str, Any]:
        """One line of an input file in OpenAI's Batch format."""
        return {"custom_id": self.id, "method": "POST", "url": "/v1/chat/completions", "body": self.body}


def judge_requests(
    repo: Source | None,
    records: Sequence[ScanRecord],
    *,
    model: str = "default",
    top: int | None = TOP,
    tokens: int = TOKENS,
    code_only: bool = False,
    patch: StrPath | bytes | None = None,
    paths: Sequence[str] = (),
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[JudgeRequest]:
    """Return requests for the first `top` changes (None for all) of a scan of the same `repo`, `patch` and `paths`.

    Skipped commits and backports get none. `tokens` bounds each commit's text, and `code_only` leaves out its message.
    For the hits of `find`, `top` counts for each advisory, and the text starts with the flaw's description.
    """
    if tokens < FEWEST_TOKENS:
        raise GitvecError(f"a commit does not fit in {tokens} tokens; allow the judge at least {FEWEST_TOKENS}")
    if not (wanted := candidates(records, top)):
        return []
    by_commit = defaultdict(list)
    for record in wanted:
        by_commit[record.commit].append(record)
    query = CommitQuery(commits=list(by_commit) if patch is None else None, patch=patch, paths=paths)
    with select_commits(repo, query, cache=cache) as (_, chosen):
        if patch is not None:
            chosen = Selection([item for item in chosen.commits if isinstance(item, Commit) and item.id in by_commit])
        chosen = replace(chosen, merges=frozenset(record.commit for record in records if record.own_changes))
        requests = {
            request_id(record): _request(record, text, model, tokens, code_only)
            for text in map_commits(chosen, commit_text, jobs=jobs, progress=progress)
            for record in by_commit[text.commit]
        }
    return [requests[name] for name in dict.fromkeys(map(request_id, wanted)) if name in requests]


def _request(record: ScanRecord, text: CommitText, model: str, tokens: int, code_only: bool) -> JudgeRequest:
    if isinstance(record, FindRecord):
        return JudgeRequest(
            text.commit, model, hit_question(text, record, tokens, code_only=code_only), record.request_id
        )
    return JudgeRequest(text.commit, model, question(text, record.evidence, tokens, code_only=code_only))
