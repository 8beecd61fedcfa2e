"""gitvec scan"""

from pathlib import Path
from typing import Annotated

from typer import Option

import gitvec
from gitvec.cli import console, options

FIELDS = ("commit", "score", "code_score", "subject", "date", "evidence", "skipped", "unread")

_TABLE_ROWS = 20


def scan(
    repo: options.Repo = None,
    revisions: options.Range = None,
    every_ref: options.All = False,
    commits: options.Commits = None,
    patch: options.Patch = None,
    since: options.Since = None,
    max_count: options.MaxCount = None,
    paths: options.Paths = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Show the first N. [default: 20 in a table]")] = None,
    code_only: Annotated[bool, Option("--code-only", help="Ignore the messages.")] = False,
    like: Annotated[str | None, Option(metavar="COMMIT", help="Rank by similarity to this commit.")] = None,
    advisories: Annotated[Path | None, Option(metavar="PATH", help="OSV records: a file, folder or zip.")] = None,
    fail_above: Annotated[
        float | None, Option(min=0, max=1, metavar="SCORE", help="Exit with 1 if a commit scores higher.")
    ] = None,
    format: options.Format = None,
    output: options.Output = None,
    model: options.Model = "detector",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Rank commits by how likely they are to fix a vulnerability."""
    chosen = options.selection(repo, revisions, every_ref, commits, patch, since, max_count, paths)
    optional = {"label": model != "detector", "advisories": advisories, "similarity": like}
    fields = [*FIELDS, "first_tag", "backport_of", *(name for name, wanted in optional.items() if wanted)]
    with console.results(output) as stream:
        with console.progress_bar("commits", quiet) as progress:
            chosen |= {"model": model, "jobs": jobs, "cache": not no_cache, "progress": progress}
            records = gitvec.scan(**chosen, code_only=code_only, like=like, advisories=advisories)
        if (format_name := console.format_of(format, output)) == "table":
            from gitvec.report.tables import print_scan

            print_scan(records, top or _TABLE_ROWS, fields, stream)
        else:
            from gitvec.report.machine import as_dict, write_records

            write_records((as_dict(record, fields) for record in records[:top]), fields, format_name, stream)
    scored = [record for record in records if not record.skipped]
    partly = sum(bool(record.unread) for record in scored)
    done = f"Scored {console.counted(len(scored), 'commit')}" + (f", {partly:,} of them in part" if partly else "")
    console.summary(done, (record.skipped for record in records if record.skipped), "commit", quiet)
    if not records:
        console.note("No commit was selected; check the range, date and paths.", quiet)
    if fail_above is not None:
        above = sum((record.score or 0) > fail_above for record in scored)
        console.fail_if(above, f"{console.counted(above, 'commit')} scored above {fail_above}")
    incomplete = sum(not record.complete for record in records)
    console.fail_if(strict and incomplete, f"{console.counted(incomplete, 'commit')} changed code that was not read")
