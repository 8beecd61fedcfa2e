"""gitvec missing"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, TextIO

from typer import Argument, Exit, Option
from typer.core import TyperCommand

import gitvec
from gitvec.cli import console, options
from gitvec.cli.commits.gate import MissingGate, lowest_score
from gitvec.report.formats import format_of, markdown, sarif

_TABLE_ROWS = 20


class ManyTargets(TyperCommand):
    """Lets one --in take several targets, as a shell's wildcard gives them. Typer's options take one value each."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            follows_target = spelled[-2:-1] == ["--in"] and not word.startswith("-")
            spelled += ["--in", word] if follows_target else [word]
        return super().parse_args(ctx, spelled)


def missing(
    upstream: Annotated[
        str | None, Argument(metavar="UPSTREAM", help="The work tree, bare repository or URL that has the fixes.")
    ] = None,
    revisions: options.Range = None,
    targets: Annotated[
        list[str] | None,
        Option("--in", metavar="TARGET...", help="Look in these folders, files, repositories or URLs."),
    ] = None,
    index: Annotated[Path | None, Option("--index", metavar="DIR", help="Look in all that an index has.")] = None,
    tags: Annotated[bool, Option("--tags", help="Look in the releases of UPSTREAM.")] = False,
    revision: Annotated[str | None, Option(metavar="REV", help="Read each TARGET at this commit.")] = None,
    every_ref: options.All = False,
    commits: options.Commits = None,
    patch: options.Patch = None,
    since: options.Since = None,
    max_count: options.MaxCount = None,
    paths: options.Paths = None,
    min_score: Annotated[
        float | None, Option(min=0, max=1, metavar="SCORE", help="The lowest score of a likely fix. [default: 0.1]")
    ] = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Check only the N likeliest fixes of RANGE.")] = None,
    advisories: Annotated[Path | None, Option(metavar="PATH", help="OSV records, whose fixes count too.")] = None,
    fail_above: Annotated[
        float | None,
        Option(min=0, max=1, metavar="SCORE", help="Exit with 1 if a missing fix scores higher. A named one scores 1."),
    ] = None,
    format: options.Format = None,
    output: options.Output = None,
    model: options.Model = "detector",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if anything is unclear or was not read.")] = False,
    quiet: options.Quiet = False,
) -> None:
    """Find the forks, vendored copies and releases that lack an upstream's fixes."""
    format_name = format_of(format, output, findings=True)
    chosen = options.selection(upstream, revisions, every_ref, commits, patch, since, max_count, paths)
    repo = chosen.pop("repo") or ("." if upstream else None)
    min_score = lowest_score(min_score, fail_above)
    with console.results(output) as stream, gitvec.scheduler(scheduler):
        with console.progress_bar("commits and files", quiet) as progress:
            records = gitvec.missing(
                repo, **chosen, targets=targets or (), revision=revision, index=index, tags=tags, min_score=min_score,
                top=top, advisories=advisories, model=model, jobs=jobs, cache=not no_cache, progress=progress,
            )  # fmt: skip
        _write(records, bool(targets), format_name, stream)
    _summarise(records, min_score, quiet)
    if objections := list(MissingGate(fail_above, strict).objections(records)):
        for objection in objections:
            console.note(f"gitvec: {objection}")
        raise Exit(1)


def _write(records: "list[gitvec.MissingRecord]", targets_are_paths: bool, format: str, stream: TextIO) -> None:
    if format == "table":
        from gitvec.report.terminal.missing_table import print_missing

        print_missing(records, _TABLE_ROWS, stream)
    elif format == "sarif":
        sarif.write_missing(records, targets_are_paths, stream)
    elif format == "markdown":
        markdown.write_missing(records, stream)
    else:
        console.write(records, gitvec.MissingRecord, format, stream)


def _summarise(records: "list[gitvec.MissingRecord]", min_score: float, quiet: bool) -> None:
    if not records:
        remedy = "lower --min-score, widen the range, or name fixes with --commits"
        return console.note(f"Nothing was checked: no commit was named or scored {min_score} or more; {remedy}.", quiet)
    fixes, targets = len({it.commit for it in records}), len({it.target for it in records})
    counts = ", ".join(f"{count:,} {status}" for status, count in Counter(it.status for it in records).most_common())
    console.note(f"Checked {fixes:,} fix{'es' * (fixes > 1)} in {console.counted(targets, 'target')}: {counts}", quiet)
    return console.skipped({file.path: file.reason for record in records for file in record.unread})
