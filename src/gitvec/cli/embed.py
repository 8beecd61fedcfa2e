"""gitvec embed commits, gitvec embed functions"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import gitvec
from gitvec.cli import console, options
from gitvec.files import write_atomically

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Export vectors of commits or functions.")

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
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Write a vector for each commit that changes code."""
    chosen = options.selection(repo, revisions, every_ref, commits, patch, since, max_count, paths)
    embed = partial(gitvec.embed_commits, **chosen, model=model, jobs=jobs, cache=not no_cache)
    _export(embed, output, "commit", "commit", strict, quiet)


@app.command("functions")
def embed_functions(
    source: options.Tree,
    output: VectorFile,
    revision: options.Revision = None,
    model: options.Model = "functions",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Write a vector for each function."""
    embed = partial(gitvec.embed_functions, source, revision=revision, model=model, jobs=jobs, cache=not no_cache)
    _export(embed, output, "function", "file", strict, quiet)


def _export(
    embed: "Callable[..., gitvec.Embeddings]", output: Path, row: str, item: str, strict: bool, quiet: bool
) -> None:
    from gitvec.report.vectors import vector_writer

    write = vector_writer(output)
    with write_atomically(output) as file, console.progress_bar(f"{item}s", quiet) as progress:
        embeddings = embed(progress=progress)
        write(embeddings, file)
    reasons = embeddings.skipped.values()
    console.summary(f"Embedded {console.counted(len(embeddings), row)}", reasons, item, quiet)
    console.fail_if(strict and not all(reason.harmless for reason in reasons), "some code was not read")
