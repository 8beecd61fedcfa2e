"""The API for starting, watching and cancelling long work."""

from fastapi import APIRouter, Response

from gitvec.web.bad_input import stored
from gitvec.web.commit_routes import CommitId
from gitvec.web.jobs import Job, Jobs
from gitvec.web.reviews import Reviews
from gitvec.web.tasks.audit import AuditTask, Package
from gitvec.web.tasks.find import FindTask
from gitvec.web.tasks.missing import Lacking, MissingTask
from gitvec.web.tasks.scan import ScanTask
from gitvec.web.tasks.task import Kind


def job_routes(jobs: Jobs, reviews: Reviews) -> APIRouter:
    routes = APIRouter(tags=["jobs"])

    @routes.get("/scans")
    def list_jobs(kind: Kind = "scan") -> list[Job]:
        """Newest first."""
        return [job for job in list(jobs.by_id.values())[::-1] if job.kind == kind]

    @routes.post("/scans", status_code=202)
    def start_scan(task: ScanTask) -> Job:
        return jobs.start(task)

    @routes.post("/audits", status_code=202)
    def start_audit(task: AuditTask) -> Job:
        return jobs.start(task)

    @routes.post("/finds", status_code=202)
    def start_find(task: FindTask) -> Job:
        return jobs.start(task)

    @routes.post("/scans/{scan}/commits/{commit}/missing", status_code=202)
    def start_missing(scan: str, commit: CommitId) -> Job:
        """Ask which releases and indexed repositories lack this commit's change."""
        return jobs.start(MissingTask(stored(reviews.reading(scan)), commit))

    @routes.get("/scans/{scan}")
    def job_progress(scan: str) -> Job:
        """Any kind of job is watched here."""
        return stored(jobs.by_id.get(scan))

    @routes.post("/scans/{scan}/cancel")
    def cancel_job(scan: str) -> Job:
        jobs.cancel(job := stored(jobs.by_id.get(scan)))
        return job

    @routes.get("/audits/{job}", response_model=list[Package])
    @routes.get("/missing/{job}", response_model=Lacking)
    def result(job: str) -> Response:
        return Response(stored(reviews.result(job)), media_type="application/json")

    return routes
