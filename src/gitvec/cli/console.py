"""Where a command's results, progress and counts go."""

import dataclasses
import io
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TextIO

import typer

from gitvec.errors import first_few
from gitvec.report.encoding import as_dict
from gitvec.report.formats import write_records
from gitvec.report.text import plain
from gitvec.storage.files import write_atomically

_REFRESH_SECONDS = 0.1
_CLOSED_PIPE = 141


@contextmanager
def results(path: Path | None) -> Iterator[TextIO]:
    """Yield stdout, or a file that takes the place of `path` once it is whole."""
    if path and str(path) != "-":
        with write_atomically(path) as binary, io.TextIOWrapper(binary, "utf-8", newline="") as text:
            yield text
        return
    try:
        yield sys.stdout
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit.
        raise typer.Exit(_CLOSED_PIPE) from None


@contextmanager
def progress_bar(noun: str, quiet: bool) -> Iterator[Callable[[int, int], None] | None]:
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeRemainingColumn(),
    )
    # No refresh thread: workers are forked while the bar is showing.
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task, shown = bar.add_task(noun, total=None), 0.0
        bar.refresh()

        def update(done: int, total: int) -> None:
            nonlocal shown
            if time.monotonic() - shown >= _REFRESH_SECONDS:
                shown, speed = time.monotonic(), bar.tasks[0].speed
                rate = f"{noun}, {speed:,.{0 if speed >= 10 else 2}f} a second," if speed else noun
                bar.update(task, completed=done, total=total, description=rate, refresh=True)

        yield update


def write(records: Iterable[object], kind: type, format_name: str, stream: TextIO) -> None:
    """Write dataclasses in a machine format."""
    names = [field.name for field in dataclasses.fields(kind)]
    write_records((as_dict(record, names) for record in records), names, format_name, stream)


def note(message: str, quiet: bool = False) -> None:
    if not quiet:
        print(plain(message), file=sys.stderr)


def summary(done: str, skipped: Iterable[str] | Mapping[str, int], noun: str, quiet: bool) -> None:
    """End a run with what was done, and what was skipped by reason."""
    reasons = Counter(skipped)
    note(f"{done}; skipped {counted(reasons.total(), noun)}", quiet)
    for reason, count in reasons.most_common():
        note(f"{count:8,}  {reason}", quiet)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"


def skipped(reasons: Mapping[str, str]) -> None:
    for reason, names in groupby(sorted(reasons, key=reasons.__getitem__), reasons.__getitem__):
        note(f"Skipped: {first_few([*names])}: {reason}")


def fail_if(condition: object, message: str) -> None:
    if condition:
        note(f"gitvec: {message}")
        raise typer.Exit(1)
