"""The API for the reviewer's verdicts."""

import io
from collections.abc import Iterable
from dataclasses import dataclass

from fastapi import APIRouter, Response

from gitvec.report.formats import write_records
from gitvec.web.bad_input import stored
from gitvec.web.commit_routes import CommitId
from gitvec.web.reviews import Decision, Label, Reviews

_COLUMNS = ("repo", "commit", "label")


@dataclass(frozen=True)
class Verdict:
    label: Label | None


def verdict_routes(reviews: Reviews) -> APIRouter:
    routes = APIRouter(tags=["verdicts"])

    @routes.get("/verdicts")
    def all_verdicts() -> dict[str, Label]:
        return {commit: label for _, commit, label in reviews.verdicts()}

    @routes.post("/verdicts")
    def decide(decisions: list[Decision]) -> dict[str, Label]:
        """Store all of the decisions, in order, and return every verdict."""
        reviews.decide(decisions)
        return all_verdicts()

    @routes.get("/scans/{scan}/verdicts")
    def verdicts(scan: str) -> dict[str, Label]:
        """The label of each commit of the scan or its repository that has one, from whichever scan."""
        own, commits = stored(reviews.reading(scan)).repo, reviews.commits(scan)
        return {commit: label for repo, commit, label in reviews.verdicts() if repo == own or commit in commits}

    @routes.put("/scans/{scan}/verdicts/{commit}")
    def set_verdict(scan: str, commit: CommitId, verdict: Verdict) -> Verdict:
        reviews.decide([Decision(None, stored(reviews.reading(scan)).repo, commit, verdict.label)])
        return verdict

    @routes.get("/labels.csv", response_class=Response)
    def export_labels() -> Response:
        """Every verdict, as `gitvec dataset commits` and `--baseline` read them."""
        return _labels(reviews.verdicts())

    @routes.get("/scans/{scan}/labels.csv", response_class=Response)
    def export_scan_labels(scan: str) -> Response:
        """The verdicts on the commits of one scan or audit."""
        stored(reviews.reading(scan) or reviews.result(scan))
        repos = reviews.commits(scan)
        return _labels((repos[commit], commit, label) for _, commit, label in reviews.verdicts() if commit in repos)

    return routes


def _labels(rows: Iterable[tuple[str, str, str]]) -> Response:
    text = io.StringIO()
    write_records((dict(zip(_COLUMNS, row, strict=True)) for row in rows), _COLUMNS, "csv", text)
    return Response(text.getvalue(), media_type="text/csv")
