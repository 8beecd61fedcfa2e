"""The options that put a language model's judgement on a ranking, and what they do."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import gitvec
from gitvec.cli import console
from gitvec.errors import GitvecError

Model = Annotated[str | None, Option("--judge-model", metavar="NAME", help="The language model that judges.")]
Top = Annotated[int | None, Option("--judge-top", min=1, metavar="N", help="Judge the first N changes. [default: 50]")]
Tokens = Annotated[
    int | None,
    Option("--judge-tokens", min=100, metavar="N", help="The most tokens of a commit to send. [default: 1500]"),
]
Requests = Annotated[
    Path | None, Option("--judge-requests", metavar="FILE", help="Write the judge's requests as OpenAI Batch JSONL.")
]
Answers = Annotated[
    Path | None, Option("--judge-answers", metavar="FILE", help="Read the judge's answers from a batch's results.")
]


@dataclass(frozen=True)
class Judging:
    model: str | None
    top: int | None
    tokens: int | None
    requests_file: Path | None
    answers_file: Path | None

    def __post_init__(self) -> None:
        if (self.model or self.top or self.tokens) and not (self.requests_file or self.answers_file):
            raise GitvecError("the judge's options need --judge-requests FILE or --judge-answers FILE")

    def run(
        self, scans: "list[gitvec.RepoScan]", reading: dict[str, Any], quiet: bool
    ) -> "tuple[list[gitvec.RepoScan], dict[str, str]]":
        """Return the scans with their judgements, and why commits have none. `reading` is how they were read."""
        if self.requests_file:
            self._write(self._requests(scans, reading, quiet), quiet)
        if not self.answers_file:
            return scans, {}
        answers = gitvec.read_judge_answers(self.answers_file)
        judged = [replace(scan, records=gitvec.apply_judgements(scan.records, answers.judgements)) for scan in scans]
        return judged, answers.failures

    def _requests(
        self, scans: "list[gitvec.RepoScan]", reading: dict[str, Any], quiet: bool
    ) -> "list[gitvec.JudgeRequest]":
        from gitvec.commits.judge.ranking import candidates
        from gitvec.commits.judge.requests import TOKENS, TOP

        ranked = [record for scan in scans for record in scan.records]
        if len(scans) > 1:
            ranked.sort(key=lambda record: -(record.score or 0))
        wanted = dict.fromkeys(record.commit for record in candidates(ranked, self.top or TOP))
        settings = reading | {"model": self.model or "default", "top": None, "tokens": self.tokens or TOKENS}
        requests: dict[str, gitvec.JudgeRequest] = {}
        for scan in scans:
            records = [record for record in scan.records if record.commit in wanted and record.commit not in requests]
            with console.progress_bar("requests", quiet) as progress:
                made = gitvec.judge_requests(scan.source, records, **settings, progress=progress)
            requests |= {request.commit: request for request in made}
        return [requests[commit] for commit in wanted if commit in requests]

    def _write(self, requests: "list[gitvec.JudgeRequest]", quiet: bool) -> None:
        import json

        with console.results(self.requests_file) as stream:
            stream.writelines(json.dumps(request.batch_line) + "\n" for request in requests)
        tokens = sum(request.tokens for request in requests)
        count = console.counted(len(requests), "request")
        console.note(f"Wrote {count} of about {tokens:,} tokens in all to {self.requests_file}", quiet)
