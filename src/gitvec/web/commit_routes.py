"""The API for reading the commits that a job has ranked."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from starlette.concurrency import run_in_threadpool

from gitvec.commits.explain import explain_many
from gitvec.report.encoding import encode
from gitvec.report.review import Diff, Ranking, diff
from gitvec.web.bad_input import stored
from gitvec.web.reviews import COMMIT_ID, Reviews
from gitvec.web.tasks.task import Setup

CommitId = Annotated[str, Path(pattern=COMMIT_ID)]

_DIFFS_AT_ONCE = 2
_CLIENT_LEFT = 499


def commit_routes(reviews: Reviews, setup: Setup) -> APIRouter:
    routes, turns = APIRouter(tags=["commits"]), asyncio.Semaphore(_DIFFS_AT_ONCE)

    def encoded_diff(scan: str, commit: str) -> str:
        reading = stored(reviews.reading(scan))
        (explanation,) = explain_many(
            reading.clone, [commit], paths=reading.paths, from_range=reading.merges, model=setup.model
        )
        return encode(diff(explanation))

    @routes.get("/scans/{scan}/commits", response_model=Ranking)
    def ranked_commits(scan: str) -> Response:
        return Response(stored(reviews.ranking(scan)), media_type="application/json")

    @routes.get("/scans/{scan}/commits/{commit}", response_model=Diff)
    async def commit_diff(scan: str, commit: CommitId, request: Request) -> Response:
        # Diffs wait here, without a thread, so that those of commits that the reviewer has left cost nothing.
        async with turns:
            if await request.is_disconnected():
                return Response(status_code=_CLIENT_LEFT)
            return Response(await run_in_threadpool(encoded_diff, scan, commit), media_type="application/json")

    return routes
