"""gitvec dataset commits, jira, methods and messages"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import gitvec
from gitvec.cli import console, options
from gitvec.errors import HARMLESS, GitvecError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Build a data set to train on.")

Folder = Annotated[Path, Option("-o", "--output", metavar="DATASET", help="A new folder, or one to resume.")]
Repos = Annotated[Path | None, Option(metavar="DIR", help="A folder of OWNER/NAME clones.")]
Sources = Annotated[list[str] | None, Argument(metavar="[SOURCE]...", help="Repositories. [default: all in --repos]")]
NoContexts = Annotated[bool, Option("--no-contexts", help="Parse nothing: quicker, but only for the hunk network.")]


@app.command()
def commits(
    labels: Annotated[Path, Argument(metavar="LABELS", help="A CSV, project KB's CSV, OSV records, or a judged scan.")],
    output: Folder,
    repos: Repos = None,
    label_column: Annotated[str | None, Option(metavar="NAME", help="The CSV's labels. [default: label]")] = None,
    all_fixes: Annotated[bool, Option("--all-fixes", help="Take every row of the CSV for a fix.")] = False,
    negatives: Annotated[
        int | None,
        Option(
            min=0, metavar="N", help="Random commits for each row without a probability. [default: 1 if all are fixes]"
        ),
    ] = None,
    hard_negatives: Annotated[int, Option(min=0, metavar="N", help="Ordinary bug fixes of the same size, too.")] = 0,
    screen_negatives: Annotated[bool, Option(help="Pass over commits whose messages have security words.")] = True,
    no_contexts: NoContexts = False,
    max_length: options.MaxLength = 8,
    max_width: options.MaxWidth = 2,
    max_contexts: options.MaxContexts = 500,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Labelled commits, with any classes."""
    build = partial(gitvec.dataset_commits, labels, output, repos=repos, seed=seed, screen_negatives=screen_negatives)
    build = partial(build, negatives=negatives, hard_negatives=hard_negatives, contexts=not no_contexts)
    build = partial(build, label_column=label_column, all_fixes=all_fixes)
    _build(build, (max_length, max_width, max_contexts), "commit", jobs, scheduler, strict, quiet)


@app.command()
def jira(
    tickets: Annotated[str, Argument(metavar="TICKETS", help="A CSV with key and priority, or a Jira's URL.")],
    output: Folder,
    sources: Sources = None,
    repos: Repos = None,
    priority: Annotated[list[str] | None, Option(metavar="THEIRS=OURS", help="Such as P0=Blocker. Repeatable.")] = None,
    security: Annotated[bool, Option("--security", help="Label the commits of security tickets as fixes.")] = False,
    max_length: options.MaxLength = 8,
    max_width: options.MaxWidth = 2,
    max_contexts: options.MaxContexts = 500,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Commits labelled with the priority of their Jira ticket."""
    if malformed := [pair for pair in priority or () if "=" not in pair]:
        raise GitvecError(f"write --priority as THEIRS=OURS, such as P0=Blocker, not {malformed[0]!r}")
    names = {theirs: ours for theirs, _, ours in (pair.rpartition("=") for pair in priority or ())}
    build = partial(gitvec.dataset_jira, tickets, output, sources=sources or (), repos=repos, priorities=names)
    build = partial(build, security=security, seed=seed, cache=not no_cache)
    _build(build, (max_length, max_width, max_contexts), "commit", jobs, scheduler, strict, quiet)


@app.command()
def methods(
    output: Folder,
    sources: Sources = None,
    repos: Repos = None,
    max_files: Annotated[int | None, Option(min=1, metavar="N", help="Sample N files of each repository.")] = None,
    max_length: options.MaxLength = 8,
    max_width: options.MaxWidth = 2,
    max_contexts: options.MaxContexts = 200,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Functions and their names, from repositories, folders or .c2v files."""
    build = partial(gitvec.dataset_methods, sources or (), output, repos=repos, max_files=max_files)
    _build(build, (max_length, max_width, max_contexts), "file", jobs, scheduler, strict, quiet)


@app.command()
def messages(
    output: Folder,
    sources: Sources = None,
    repos: Repos = None,
    max_count: options.MaxCount = None,
    sample: Annotated[
        float, Option(metavar="SHARE", help="Keep this share of ordinary commits, and more of the likely fixes.")
    ] = 1,
    no_contexts: NoContexts = False,
    max_length: options.MaxLength = 8,
    max_width: options.MaxWidth = 2,
    max_contexts: options.MaxContexts = 500,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Unlabelled commits and the words of their messages."""
    build = partial(gitvec.dataset_messages, sources or (), output, repos=repos, max_count=max_count)
    build = partial(build, sample=sample, contexts=not no_contexts)
    _build(build, (max_length, max_width, max_contexts), "commit", jobs, scheduler, strict, quiet)


def _build(
    build: "Callable[..., gitvec.Dataset]",
    settings: tuple[int, int, int],
    noun: str,
    jobs: int | None,
    scheduler: str | None,
    strict: bool,
    quiet: bool,
) -> None:
    with gitvec.scheduler(scheduler), console.progress_bar(f"{noun}s", quiet) as progress:
        dataset = build(extraction=gitvec.Extraction(*settings), jobs=jobs, progress=progress)
    labels = ", ".join(f"{count:,} {label}" for label, count in sorted(dataset.labels.items()))
    sizes = f"{console.counted(len(dataset), 'example')} from {console.counted(len(dataset.projects), 'project')}"
    console.summary(f"Stored {sizes}{f' ({labels})' if labels else ''}", dataset.skipped, noun, quiet)
    if dataset.skipped:
        console.note(f"{dataset.path / 'skipped.csv'} names each one.", quiet)
    console.fail_if(strict and dataset.skipped.keys() - HARMLESS, "some input gave no example")
