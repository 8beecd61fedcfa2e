"""gitvec index"""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

from typer import Option

import gitvec
from gitvec.cli import console, options
from gitvec.errors import GitvecError
from gitvec.report.encoding import as_dict
from gitvec.report.formats import format_of, write_records


def index(
    folder: options.Index,
    sources: options.Sources = None,
    list_file: options.List = None,
    revision: options.Revision = None,
    refresh: Annotated[bool, Option("--refresh", help="Bring all that the index has up to date.")] = False,
    remove: Annotated[list[str] | None, Option(metavar="NAME", help="Remove this repository. Repeatable.")] = None,
    rename: Annotated[tuple[str, str] | None, Option(metavar="OLD NEW", help="Give a repository another name.")] = None,
    prune: Annotated[bool, Option("--prune", help="Remove those whose folders no longer exist.")] = False,
    upgrade: Annotated[bool, Option("--upgrade", help="Embed all again with the default model, or --model.")] = False,
    replace: Annotated[
        bool, Option("--replace", help="Let a listed source take a name that another has in the index.")
    ] = False,
    functions: Annotated[
        bool | None, Option(help="Whether the index keeps functions, for missing and similar. [default: as before]")
    ] = None,
    format: options.Format = None,
    output: options.Output = None,
    model: options.RepoModel = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Add repositories to an index or refresh them. Without any, list what it holds."""
    listed, format_name = options.listed(sources, list_file, revision), format_of(format, output)
    if upgrade and listed:
        raise GitvecError("--upgrade takes no sources; upgrade first, and add them afterwards")
    if remove:
        from gitvec.indexes.function_store import drop_removed_functions

        with gitvec.Index(folder) as store:
            removed = store.remove(remove)
            drop_removed_functions(store)
        console.note(f"Removed {_named(removed)}", quiet)
    if rename:
        with gitvec.Index(folder) as store:
            store.rename(*rename)
        console.note(f"Renamed {rename[0]} to {rename[1]}", quiet)
    if prune:
        console.note(f"Pruned {_named(gitvec.prune_index(folder))}", quiet)
    embeds = listed or refresh or upgrade
    if (remove or rename or prune) and not embeds:
        return None
    with console.results(output) as stream:
        if not embeds:
            return _show(folder, format_name, stream, quiet)
        with gitvec.scheduler(scheduler), console.progress_bar("repositories", quiet) as progress:
            embed = partial(gitvec.index, listed, refresh=refresh, replace=replace)
            records = (gitvec.upgrade_index if upgrade else embed)(
                folder, functions=functions, model=model, jobs=jobs, cache=not no_cache, progress=progress
            )
        if len(records) == 1 and records[0].status == "failed":
            raise GitvecError(records[0].reason)
        if format_name != "table":
            console.write(records, gitvec.IndexRecord, format_name, stream)
    for record in records:
        if record.reason:
            console.note(
                f"{record.status.capitalize()}: {record.name}: {record.reason}", quiet and record.status != "failed"
            )
    counts = Counter(record.status for record in records)
    if records and counts["failed"] == len(records):
        raise GitvecError("none of the sources could be read")
    console.note(", ".join(f"{count:,} {status}" for status, count in counts.items()) or "The index is empty", quiet)
    console.fail_if(strict and any(record.reason for record in records), "some repositories were not read in full")
    if counts["failed"]:
        raise GitvecError(f"{counts['failed']:,} of {len(records):,} sources failed; correct them and run again")
    return None


def _named(names: list[str]) -> str:
    count = console.counted(len(names), "repository")
    return f"{count}: {', '.join(names)}" if names else count


def _show(folder: Path, format_name: str, stream: TextIO, quiet: bool) -> None:
    from gitvec.report.terminal import repo_tables

    with gitvec.Index(folder) as store:
        if format_name == "table":
            repo_tables.print_entries(store, stream)
        else:
            own, origin = ["name", "language", "files", "description"], ["source", "revision", "commit"]
            rows = (as_dict(entry, own) | as_dict(entry.origin, origin) for entry in store)
            write_records(rows, own + origin, format_name, stream)
        console.note(f"{console.counted(len(store), 'repository')}, embedded with the model {store.model}", quiet)
        if store.format == 1:
            console.note(f"It would be searched better after: gitvec index --upgrade --index {folder}", quiet)
