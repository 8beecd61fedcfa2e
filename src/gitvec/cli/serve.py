"""gitvec serve"""

import html
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from gitvec.cli import console, options
from gitvec.cli.commits import judging
from gitvec.errors import GitvecError


def serve(
    index: options.AnyIndex = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any that is free.")] = 8765,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but a loopback address needs --token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="GITVEC_TOKEN", metavar="SECRET", help="Ask each request for it. [default: random]")
    ] = None,
    no_token: Annotated[
        bool, Option("--no-token", help="Let every user of this machine in, and so read your repositories.")
    ] = False,
    reviews: Annotated[Path | None, Option(metavar="FILE", help="Keep scans and verdicts here.")] = None,
    browser: Annotated[bool, Option(help="Open the page, if there is a desktop.")] = True,
    judge_url: judging.Url = None,
    judge_model: judging.Model = None,
    judge_top: judging.Top = None,
    judge_tokens: judging.Tokens = None,
    judge_jobs: judging.Jobs = None,
    judge_timeout: judging.Timeout = None,
    model: options.Model = "detector",
    jobs: options.Jobs = None,
    quiet: options.Quiet = False,
) -> None:
    """Review commits and explore repositories in a local web page."""
    from gitvec.commits.judge.ranking import TOP
    from gitvec.web.guard import Access
    from gitvec.web.server import run
    from gitvec.web.tasks.task import Judge

    if token and no_token:
        raise GitvecError("--no-token contradicts --token or GITVEC_TOKEN; leave one out")
    access = Access.chosen(token) if token else Access(None) if no_token else Access.random()
    judge = judging.Judging(
        url=judge_url, model=judge_model, top=judge_top, tokens=judge_tokens, jobs=judge_jobs, timeout=judge_timeout
    ).endpoint()

    def announce(url: str) -> None:
        # A random token is printed even with --quiet, since there is no other way to learn it.
        query = "?token=YOUR-TOKEN" if token else f"?token={access.token}" if access.token else ""
        console.note(f"gitvec is at {url}{query} (Ctrl-C stops it)", quiet and bool(token or no_token))
        desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if browser and desktop and sys.stderr.isatty() and not token:
            _open_privately(url + query, cleanup)

    with ExitStack() as cleanup:
        run(
            index=index, host=host, port=port, access=access, reviews=reviews, model=model, jobs=jobs,
            judge=Judge(judge, judge_top or TOP) if judge else None, ready=announce,
        )  # fmt: skip


def _open_privately(url: str, cleanup: ExitStack) -> None:
    """Other users can read a browser's command line, so it is given a private file that leads to the address."""
    import webbrowser

    from gitvec.git.scratch import scratch_folder

    redirect = cleanup.enter_context(scratch_folder()) / "open.html"
    redirect.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={html.escape(url)}">', "utf-8")
    webbrowser.open(redirect.as_uri())
