"""Judge the top of a scan in one call."""

from collections.abc import Sequence
from dataclasses import dataclass

from gitvec.commits.judge.endpoint import CONCURRENCY, TIMEOUT, ask_judge
from gitvec.commits.judge.ranking import TOP, apply_judgements
from gitvec.commits.judge.requests import TOKENS, judge_requests
from gitvec.commits.records import ScanRecord
from gitvec.git.repository import Source
from gitvec.runtime.workers import Progress
from gitvec.storage.paths import StrPath


@dataclass(frozen=True)
class Judged:
    records: list[ScanRecord]
    """All the records, the judged ones first, by the judge's probability."""
    failures: dict[str, str]
    """Why a commit that was sent has no judgement, by its id."""
    tokens: int
    """The input and output tokens that the endpoint reported."""


def judge(
    repo: Source | None,
    records: Sequence[ScanRecord],
    *,
    url: str,
    model: str,
    top: int | None = TOP,
    tokens: int = TOKENS,
    code_only: bool = False,
    patch: StrPath | bytes | None = None,
    paths: Sequence[str] = (),
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Judged:
    """Send the messages and diffs of a scan's first `top` changes to the language model `model` at `url`.

    This is `judge_requests`, `ask_judge` and `apply_judgements` in a row; see them for the other parameters.
    """
    requests = judge_requests(
        repo, records, model=model, top=top, tokens=tokens, code_only=code_only,
        patch=patch, paths=paths, jobs=jobs, cache=cache,
    )  # fmt: skip
    answers = ask_judge(requests, url, concurrency=concurrency, timeout=timeout, cache=cache, progress=progress)
    return Judged(apply_judgements(records, answers.judgements), answers.failures, answers.tokens)
