"""The API for scanning and reviewing commits."""

import io
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Response

from gitvec.commits.explain import explain
from gitvec.git.query import names_one_commit
from gitvec.model.base import Model
from gitvec.report.encoding import encode
from gitvec.report.formats import write_records
from gitvec.report.review import Diff, Ranking, diff
from gitvec.web.reviews import Reviews
from gitvec.web.scans import Judge, Scan, ScanRequest, Scans

CommitId = Annotated[str, Path(pattern="^[0-9a-f]{40,64}$")]

_LABEL_COLUMNS = ("repo", "commit", "label")


@dataclass(frozen=True)
class Verdict:
    label: Literal["fix", "other"] | None


def commit_routes(reviews: Reviews, model: Model, jobs: int | None, judge: Judge | None) -> APIRouter:
    routes, scans = APIRouter(tags=["commits"]), Scans(reviews, model, jobs, judge)

    def known(scan: str, *, finished: bool = False) -> Scan:
        if not (found := scans.by_id.get(scan)) or (finished and found.state != "done"):
            raise HTTPException(404, f"there is no {'finished scan' if finished else 'scan'} of that id")
        return found

    @routes.get("/scans")
    def list_scans() -> list[Scan]:
        """Newest first."""
        return list(scans.by_id.values())[::-1]

    @routes.post("/scans", status_code=202)
    def start_scan(request: ScanRequest) -> Scan:
        return scans.start(request)

    @routes.get("/scans/{scan}")
    def scan_progress(scan: str) -> Scan:
        return known(scan)

    @routes.post("/scans/{scan}/cancel")
    def cancel_scan(scan: str) -> Scan:
        if (found := known(scan)).state in ("waiting", "running"):
            found.state = "cancelled"
        return found

    @routes.get("/scans/{scan}/commits", response_model=Ranking)
    def ranked_commits(scan: str) -> Response:
        if not (ranking := reviews.ranking(known(scan, finished=True).id)):
            raise HTTPException(404, "that scan has made room for newer ones; scan again")
        return Response(ranking, media_type="application/json")

    @routes.get("/scans/{scan}/commits/{commit}", response_model=Diff)
    def commit_diff(scan: str, commit: CommitId) -> Response:
        from_range = not names_one_commit(known(scan, finished=True).revisions or "")
        explanation = explain(scans.clones[scan], commit, model=model, from_range=from_range)
        return Response(encode(diff(explanation)), media_type="application/json")

    @routes.get("/scans/{scan}/verdicts")
    def verdicts(scan: str) -> dict[str, str]:
        """The label of each commit of the scan's repository that has one, from whichever scan."""
        return {commit: label for _, commit, label in reviews.verdicts(known(scan).repo)}

    @routes.put("/scans/{scan}/verdicts/{commit}")
    def set_verdict(scan: str, commit: CommitId, verdict: Verdict) -> Verdict:
        reviews.set_verdict(known(scan, finished=True).repo, commit, verdict.label)
        return verdict

    @routes.get("/labels.csv", response_class=Response)
    def export_labels() -> Response:
        """Every verdict, as `gitvec dataset commits` reads them."""
        text = io.StringIO()
        rows = (dict(zip(_LABEL_COLUMNS, row, strict=True)) for row in reviews.verdicts())
        write_records(rows, _LABEL_COLUMNS, "csv", text)
        return Response(text.getvalue(), media_type="text/csv")

    return routes
