"""gitvec embed commits, functions and repos"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import gitvec
from gitvec.cli import console, options
from gitvec.errors import HARMLESS, first_few
from gitvec.storage.files import write_atomically

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Export vectors of commits, functions or repositories."
)

VectorFile = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="A .parquet, .npz or .jsonl file.")]


@app.command("commits")
def embed_commits(
    output: VectorFile,
    repo: options.Repo = None,
    revisions: options.Range = None,
    every_ref: options.All = False,
    commits: options.Commits = None,
    patch: options.Patch = None,
    since: options.Since = None,
    max_count: options.MaxCount = None,
    paths: options.Paths = None,
    model: options.Model = "detector",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Write a vector for each commit that changes code."""
    chosen = options.selection(repo, revisions, every_ref, commits, patch, since, max_count, paths)
    embed = partial(gitvec.embed_commits, **chosen, model=model, jobs=jobs, cache=not no_cache)
    _export(embed, output, "commit", "commit", scheduler, strict, quiet)


@app.command("functions")
def embed_functions(
    source: options.Tree,
    output: VectorFile,
    revision: options.Revision = None,
    model: options.Model = "functions",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Write a vector for each function."""
    embed = partial(gitvec.embed_functions, source, revision=revision, model=model, jobs=jobs, cache=not no_cache)
    _export(embed, output, "function", "file", scheduler, strict, quiet)


@app.command("repos")
def embed_repos(
    output: VectorFile,
    sources: options.Sources = None,
    list_file: options.List = None,
    index: options.AnyIndex = None,
    revision: options.Revision = None,
    model: options.RepoModel = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Write a vector for each source, or for each repository of an index."""
    listed = options.listed(sources, list_file, revision)
    embed = partial(gitvec.embed_repos, listed, index=index, model=model, jobs=jobs, cache=not no_cache)
    _export(embed, output, "repository", "repository", scheduler, strict, quiet)


def _export(
    embed: "Callable[..., gitvec.Embeddings]",
    output: Path,
    row: str,
    item: str,
    scheduler: str | None,
    strict: bool,
    quiet: bool,
) -> None:
    from gitvec.report.vectors import vector_writer

    write = vector_writer(output)
    with (
        write_atomically(output) as file,
        gitvec.scheduler(scheduler),
        console.progress_bar(console.plural(item), quiet) as progress,
    ):
        embeddings = embed(progress=progress)
        write(embeddings, file)
    reasons = embeddings.skipped.values()
    console.summary(f"Embedded {console.counted(len(embeddings), row)}", reasons, item, quiet)
    if embeddings.partly_parsed:
        console.note(f"Parsed only in part, so functions may be missing: {first_few(embeddings.partly_parsed)}", quiet)
    console.fail_if(strict and set(reasons) - HARMLESS, "some code was not read")
