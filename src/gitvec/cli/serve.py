"""gitvec serve"""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from gitvec.cli import console, options


def serve(
    index: options.AnyIndex = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any that is free.")] = 8765,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="GITVEC_TOKEN", metavar="SECRET", help="Ask each request for it.")
    ] = None,
    reviews: Annotated[Path | None, Option(metavar="FILE", help="Keep scans and verdicts here.")] = None,
    browser: Annotated[bool, Option(help="Open the page, if there is a desktop.")] = True,
    model: options.Model = "detector",
    jobs: options.Jobs = None,
    quiet: options.Quiet = False,
) -> None:
    """Review commits and explore repositories in a local web page."""
    import webbrowser

    from gitvec.web.server import run

    def announce(url: str) -> None:
        console.note(f"gitvec is at {url}{'?token=YOUR-TOKEN' if token else ''}; Ctrl-C stops it", quiet)
        desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if browser and desktop and sys.stderr.isatty() and not token:
            webbrowser.open(url)

    run(index=index, host=host, port=port, token=token, reviews=reviews, model=model, jobs=jobs, ready=announce)
