"""The options that put a language model's judgement on a ranking, and what they do."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import gitvec
from gitvec.cli import console
from gitvec.errors import GitvecError
from gitvec.report.formats import write_records

Url = Annotated[
    str | None,
    Option("--judge", metavar="URL", help="Send the top commits to this OpenAI-compatible API. Key: GITVEC_JUDGE_KEY."),
]
Model = Annotated[str | None, Option("--judge-model", metavar="NAME", help="The language model that judges.")]
Top = Annotated[int | None, Option("--judge-top", min=1, metavar="N", help="Judge the first N changes. [default: 50]")]
Tokens = Annotated[
    int | None,
    Option("--judge-tokens", min=100, metavar="N", help="The most tokens of a commit to send. [default: 1500]"),
]
Jobs = Annotated[
    int | None, Option("--judge-jobs", min=1, max=256, metavar="N", help="Requests at a time. [default: 4]")
]
Timeout = Annotated[
    int | None,
    Option("--judge-timeout", min=1, max=86_400, metavar="SECONDS", help="The wait for one answer. [default: 180]"),
]
Requests = Annotated[
    Path | None, Option("--judge-requests", metavar="FILE", help="Write the judge's requests as OpenAI Batch JSONL.")
]
Answers = Annotated[
    Path | None, Option("--judge-answers", metavar="FILE", help="Read the judge's answers from a batch's results.")
]


@dataclass(frozen=True, kw_only=True)
class Judging:
    """The judge's options. They are checked at once, so that a mistake costs no scan."""

    url: str | None = None
    model: str | None = None
    top: int | None = None
    tokens: int | None = None
    jobs: int | None = None
    timeout: int | None = None
    requests_file: Path | None = None
    answers_file: Path | None = None
    results_file: Path | None = None
    silent: bool = False
    """Whether announced commits are hidden from the results, and so are not worth a request."""
    default_top: int | None = None

    def __post_init__(self) -> None:
        if self.url is not None:
            from gitvec.commits.judge.endpoint import chat_url

            chat_url(self.url)
            if not self.model:
                raise GitvecError("--judge needs --judge-model NAME, the model's name at that endpoint")
            if self.answers_file:
                raise GitvecError("give either --judge or --judge-answers, not both")
        elif any((self.model, self.top, self.tokens, self.jobs, self.timeout)) and not (
            self.requests_file or self.answers_file
        ):
            raise GitvecError("the --judge-... options need a judge; add --judge URL")
        if self.answers_file and not self.answers_file.exists():
            raise GitvecError(f"{self.answers_file} does not exist; give --judge-answers a batch's results")
        files = [os.path.realpath(file) for file in (self.requests_file, self.answers_file, self.results_file) if file]
        if len(set(files)) < len(files):
            raise GitvecError("one file would replace another; give -o and the judge's files different names")
        if str(self.requests_file) == "-" and not self.results_file:
            raise GitvecError("the requests and the results would mix on stdout; add -o FILE for the results")

    @property
    def gives_judgements(self) -> bool:
        return bool(self.url or self.answers_file)

    @property
    def _request_settings(self) -> dict[str, Any]:
        return _given(model=self.model, tokens=self.tokens)

    @property
    def _endpoint_settings(self) -> dict[str, Any]:
        return _given(url=self.url, concurrency=self.jobs, timeout=self.timeout)

    def endpoint(self) -> "Callable[..., gitvec.Judged] | None":
        """Return `gitvec.judge` with these options filled in, if they name an endpoint."""
        settings = self._request_settings | self._endpoint_settings | _given(top=self.top)
        return partial(gitvec.judge, **settings) if self.url else None

    def run(
        self, scans: "list[gitvec.RepoScan]", reading: dict[str, Any], quiet: bool
    ) -> "tuple[list[gitvec.RepoScan], dict[str, str]]":
        """Return the scans with their judgements, and why commits have none. `reading` is how they were read."""
        requests = self._requests(scans, reading, quiet) if self.url or self.requests_file else []
        if self.requests_file:
            with console.results(self.requests_file) as stream:
                write_records((request.batch_line for request in requests), (), "jsonl", stream)
            console.note(f"Wrote {_described(requests)} to {self.requests_file}", quiet)
        if self.url:
            answers = self._ask(requests, reading["cache"], quiet)
        elif self.answers_file:
            answers = self._read(self.answers_file, scans, quiet)
        else:
            return scans, {}
        judged = [replace(scan, records=gitvec.apply_judgements(scan.records, answers.judgements)) for scan in scans]
        return judged, answers.failures

    def _wanted(self, scans: "list[gitvec.RepoScan]") -> list[str]:
        """The commits to judge. Those of several repositories compete by score."""
        from gitvec.commits.judge.ranking import TOP, candidates, request_id

        ranked = [record for scan in scans for record in (scan.only_silent() if self.silent else scan).records]
        if len(scans) > 1:
            ranked.sort(key=lambda record: -(record.score or 0))
        return list(dict.fromkeys(map(request_id, candidates(ranked, self.top or self.default_top or TOP))))

    def _requests(
        self, scans: "list[gitvec.RepoScan]", reading: dict[str, Any], quiet: bool
    ) -> "list[gitvec.JudgeRequest]":
        from gitvec.commits.judge.ranking import request_id

        wanted = self._wanted(scans)
        requests: dict[str, gitvec.JudgeRequest] = {}
        for scan in scans:
            left = set(wanted) - set(requests)
            records = [record for record in scan.records if request_id(record) in left]
            with console.progress_bar("diffs", quiet) as progress:
                settings = reading | self._request_settings
                made = gitvec.judge_requests(scan.source, records, top=None, **settings, progress=progress)
            requests |= {request.id: request for request in made}
        return [requests[commit] for commit in wanted if commit in requests]

    def _ask(self, requests: "list[gitvec.JudgeRequest]", cache: bool, quiet: bool) -> "gitvec.JudgeAnswers":
        console.note(f"Asking {self.model}: {_described(requests)}", quiet)
        with console.progress_bar("judgements", quiet) as progress:
            answers = gitvec.ask_judge(requests, **self._endpoint_settings, cache=cache, progress=progress)
        judged = f"Judged {console.counted(len(answers.judgements), 'commit')}, {answers.cached:,} from the cache"
        console.note(judged + (f"; the endpoint counted {answers.tokens:,} tokens" if answers.tokens else ""), quiet)
        return answers

    def _read(self, path: Path, scans: "list[gitvec.RepoScan]", quiet: bool) -> "gitvec.JudgeAnswers":
        """The file may also hold answers about other scans' commits, which are passed over."""
        from gitvec.commits.judge.ranking import can_be_judged, request_id

        answers = gitvec.read_judge_answers(path)
        scored = {request_id(record) for scan in scans for record in scan.records if can_be_judged(record)}
        judgements = {commit: answer for commit, answer in answers.judgements.items() if commit in scored}
        failures = {name: why for name, why in answers.failures.items() if name in scored or name.startswith("line ")}
        absent = [commit for commit in self._wanted(scans) if commit not in judgements and commit not in failures]
        # Without --judge-top it is unknown how many were asked about, but it was at least one.
        if self.top or not (judgements or failures):
            failures |= dict.fromkeys(absent, f"{path} has no answer for it")
        console.note(f"Judged {console.counted(len(judgements), 'commit')} from {path}", quiet)
        return gitvec.JudgeAnswers(judgements, failures)


def fail_if_unjudged(failures: dict[str, str]) -> None:
    """Name every failure, and end with an error. Call this once the results are written."""
    for name, why in failures.items():
        console.note(f"Not judged: {name}: {why}")
    if failures:
        count = console.counted(len(failures), "commit")
        raise GitvecError(f"the judge gave no usable answer for {count}; all other results were written")


def _given(**settings: object) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _described(requests: "list[gitvec.JudgeRequest]") -> str:
    tokens = sum(request.tokens for request in requests)
    return f"{console.counted(len(requests), 'request')} of about {tokens:,} tokens in all"
