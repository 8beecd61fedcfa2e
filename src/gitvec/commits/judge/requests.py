"""Build one chat request for each commit at the top of a ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gitvec.commits.judge.answers import ANSWER_SCHEMA
from gitvec.commits.judge.prompt import INSTRUCTIONS, commit_text, estimate_tokens, question
from gitvec.commits.judge.ranking import TOP, candidates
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

    @property
    def tokens(self) -> int:
        """An estimate of the request's input tokens, with the instructions."""
        return estimate_tokens(INSTRUCTIONS) + estimate_tokens(self.text)

    @property
    def body(self) -> dict[str, Any]:
        """What is sent to an OpenAI-compatible chat endpoint."""
        return {
            "model": self.model,
            "messages": [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": self.text}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "judgement", "strict": True, "schema": ANSWER_SCHEMA},
            },
        }

    @property
    def batch_line(self) -> dict[str, Any]:
        """One line of an input file in OpenAI's Batch format."""
        return {"custom_id": self.commit, "method": "POST", "url": "/v1/chat/completions", "body": self.body}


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
    """
    if tokens < FEWEST_TOKENS:
        raise GitvecError(f"a commit does not fit in {tokens} tokens; allow the judge at least {FEWEST_TOKENS}")
    evidence = {record.commit: record.evidence for record in candidates(records, top)}
    if not evidence:
        return []
    ids = list(evidence) if patch is None else None
    query = CommitQuery(commits=ids, patch=patch, paths=paths)
    with select_commits(repo, query, cache=cache) as (_, chosen):
        if patch is not None:
            chosen = Selection([item for item in chosen.commits if isinstance(item, Commit) and item.id in evidence])
        chosen = replace(chosen, merges=frozenset(record.commit for record in records if record.own_changes))
        questions = {
            text.commit: question(text, evidence[text.commit], tokens, code_only=code_only)
            for text in map_commits(chosen, commit_text, jobs=jobs, progress=progress)
        }
    return [JudgeRequest(commit, model, questions[commit]) for commit in evidence if commit in questions]
