"""Put the page and the API together, and listen."""

import ipaddress
import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

import gitvec
from gitvec.commits.scores.scoring import load_kernels, load_scorer
from gitvec.errors import GitvecError
from gitvec.indexes.store import Index
from gitvec.model.loading import ModelSource
from gitvec.report.pages import page
from gitvec.runtime import workers
from gitvec.web.bad_input import refuse, require_text
from gitvec.web.commit_routes import commit_routes
from gitvec.web.guard import Access, Guard
from gitvec.web.job_routes import job_routes
from gitvec.web.jobs import Jobs
from gitvec.web.repo_routes import repo_routes
from gitvec.web.reviews import Reviews
from gitvec.web.tasks.task import Judge, Setup
from gitvec.web.verdict_routes import verdict_routes


def create_app(access: Access, reviews: Reviews, jobs: Jobs, setup: Setup) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(
        title="gitvec", version=gitvec.__version__, docs_url=None, redoc_url=None, dependencies=[Depends(require_text)]
    )
    app.add_middleware(Guard, access=access)
    for kind in (GitvecError, RequestValidationError):
        app.add_exception_handler(kind, refuse)
    store = Index(setup.index) if setup.index else None
    load_kernels(setup.model)
    for routes in (
        job_routes(jobs, reviews),
        commit_routes(reviews, setup),
        verdict_routes(reviews),
        repo_routes(store),
    ):
        app.include_router(routes, prefix="/api")
    workbench = page("gitvec", "workbench", {"indexed": store is not None})

    @app.get("/", include_in_schema=False)
    def home() -> HTMLResponse:
        return HTMLResponse(workbench)

    return app


def run(
    *,
    index: Path | None,
    host: str,
    port: int,
    access: Access,
    reviews: Path | None,
    model: ModelSource,
    jobs: int | None,
    judge: Judge | None,
    ready: Callable[[str], None],
) -> None:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except OSError as error:
        raise GitvecError(f"cannot listen on {host}: {error.strerror}") from None
    if not access.remote and not ipaddress.ip_address(address[0]).is_loopback:
        raise GitvecError(f"listening on {host} needs a token of your own; set GITVEC_TOKEN to a long secret")
    workers.fork_from_server("gitvec.web.preload")
    setup, stored = Setup(load_scorer(model), jobs, judge, index), Reviews(reviews)
    background = Jobs(stored, setup)
    app = create_app(access, stored, background, setup)
    try:
        listener = socket.create_server(address[:2], family=family)
    except OSError as error:
        raise GitvecError(f"cannot listen on {host}, port {port} ({error.strerror}); choose another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Otherwise a small answer waits 40 ms.
    ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=2
    )
    with closing(background):
        uvicorn.Server(config).run([listener])
