"""gitvec scan"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TextIO

from typer import Exit, Option

import gitvec
from gitvec.cli import console, options
from gitvec.cli.commits import judging
from gitvec.cli.commits.gate import Gate
from gitvec.errors import GitvecError
from gitvec.report.encoding import as_dict
from gitvec.report.formats import format_of, markdown, sarif, write_records

FIELDS = ("commit", "score", "code_score", "subject", "date", "evidence", "skipped", "unread", "announced", "weakness")

_TABLE_ROWS, _PAGE_DIFFS = 20, 200


def scan(
    repo: options.Repo = None,
    revisions: options.Range = None,
    every_ref: options.All = False,
    commits: options.Commits = None,
    patch: options.Patch = None,
    since: options.Since = None,
    max_count: options.MaxCount = None,
    paths: options.Paths = None,
    list_file: options.List = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Show the first N. [default: 20 in a table]")] = None,
    code_only: Annotated[bool, Option("--code-only", help="Ignore the messages.")] = False,
    silent: Annotated[bool, Option("--silent", help="Show only commits that announce no security fix.")] = False,
    like: Annotated[str | None, Option(metavar="COMMIT", help="Rank by similarity to this commit.")] = None,
    advisories: Annotated[Path | None, Option(metavar="PATH", help="OSV records: a file, folder or zip.")] = None,
    fail_above: Annotated[
        float | None,
        Option(min=0, max=1, metavar="SCORE", help="Exit with 1 if a commit scores higher or was not read."),
    ] = None,
    baseline: options.Baseline = None,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Let --fail-above and --strict pass no commits.")
    ] = False,
    allow_unread: Annotated[
        bool, Option("--allow-unread", help="Let --fail-above pass unread code, unless the clone is incomplete.")
    ] = False,
    judge_url: judging.Url = None,
    judge_model: judging.Model = None,
    judge_top: judging.Top = None,
    judge_tokens: judging.Tokens = None,
    judge_jobs: judging.Jobs = None,
    judge_timeout: judging.Timeout = None,
    judge_requests: judging.Requests = None,
    judge_answers: judging.Answers = None,
    format: options.Format = None,
    output: options.Output = None,
    model: options.Model = "detector",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Rank commits by how likely they are to fix a vulnerability."""
    if list_file and (repo or commits or patch or like):
        raise GitvecError(
            "--list takes no REPO, RANGE, --commits, --patch or --like; a range goes in its revision column"
        )
    format_name = format_of(format, output, findings=True)
    labels = gitvec.read_baseline(baseline) if baseline else None
    judge = judging.Judging(
        url=judge_url, model=judge_model, top=judge_top, tokens=judge_tokens, jobs=judge_jobs, timeout=judge_timeout,
        requests_file=judge_requests, answers_file=judge_answers, results_file=output, silent=silent,
    )  # fmt: skip
    chosen = options.selection(repo, revisions, every_ref, commits, patch, since, max_count, paths)
    chosen |= {"model": model, "jobs": jobs, "cache": not no_cache}
    ranking: dict[str, Any] = {"code_only": code_only, "like": like, "advisories": advisories}
    optional = {"label": model != "detector", "advisories": advisories, "similarity": like}
    optional["judgement"] = judge.gives_judgements
    fields = [*FIELDS, "first_tag", "backport_of", *(name for name, wanted in optional.items() if wanted)]
    sources = gitvec.read_list(list_file) if list_file else []
    with console.results(output) as stream, gitvec.scheduler(scheduler):
        with console.progress_bar("repositories" if sources else "commits", quiet) as progress:
            if sources:
                shared = {name: value for name, value in chosen.items() if name != "repo"}
                scans = list(gitvec.scan_many(sources, **shared, **ranking, progress=progress))
            else:
                scans = [gitvec.RepoScan("", chosen["repo"], gitvec.scan(**chosen, **ranking, progress=progress))]
        for failed in (errors := [scanned for scanned in scans if scanned.error]):
            console.note(f"Failed: {failed.name}: {failed.error}")
        if len(errors) == len(scans):
            raise GitvecError("no repository of the list could be scanned")
        reading = {name: chosen[name] for name in ("patch", "paths", "jobs", "cache")}
        scans, unjudged = judge.run(scans, reading | {"code_only": code_only}, quiet)
        reviewed = None if labels is None else _reviewed(scans, labels, chosen)
        shown = [scanned.only_silent() for scanned in scans] if silent else scans
        if format_name in ("sarif", "markdown"):
            _write_report(scans, shown, top, fail_above, reviewed or {}, format_name, stream)
        else:
            _write(shown, top, fields, chosen | ranking, reviewed, format_name, stream)
    records = [record for scanned in scans for record in scanned.records]
    scored = [record for record in records if not record.skipped]
    partly = sum(bool(record.unread) for record in scored)
    done = f"Scored {console.counted(len(scored), 'commit')}" + (f", {partly:,} of them in part" if partly else "")
    console.summary(done, (record.skipped for record in records if record.skipped), "commit", quiet)
    if not records:
        console.note("No commit was selected; check the range, date and paths.", quiet)
    objections = list(Gate(fail_above, strict, allow_empty, allow_unread).objections(scans, reviewed or ()))
    for objection in objections:
        console.note(f"gitvec: {objection}")
    judging.fail_if_unjudged(unjudged)
    if objections:
        raise Exit(1)


def _reviewed(scans: "list[gitvec.RepoScan]", labels: dict[str, str], chosen: dict[str, Any]) -> dict[str, str]:
    reading = {name: chosen[name] for name in ("paths", "model", "jobs", "cache")}
    verdicts: dict[str, str] = {}
    for scanned in scans:
        repo = (scanned.source or ".") if scanned.records and chosen["patch"] is None else None
        verdicts |= gitvec.reviewed_commits(repo, scanned.records, labels, **reading)
    return verdicts


def _ranked(scans: "list[gitvec.RepoScan]") -> "list[tuple[str, gitvec.ScanRecord]]":
    from gitvec.commits.judge.ranking import by_judgement

    ranked = [(scanned.name, record) for scanned in scans for record in scanned.records]
    if scans[0].name:
        ranked.sort(key=lambda pair: (pair[1].score is None, -(pair[1].score or 0)))
        ranked.sort(key=lambda pair: by_judgement(pair[1]))
    return ranked


def _write_report(
    scans: "list[gitvec.RepoScan]",
    visible: "list[gitvec.RepoScan]",
    top: int | None,
    fail_above: float | None,
    reviewed: dict[str, str],
    format: str,
    stream: TextIO,
) -> None:
    """A report has the commits of the table and, unless --top is given, every other likely fix."""
    from gitvec.dependencies.records import MIN_SCORE, likelihood

    ranked, threshold = _ranked(visible), MIN_SCORE if fail_above is None else fail_above
    leaders = [pair for pair in ranked if not pair[1].skipped and not pair[1].backport_of]
    shown = leaders[: top or _TABLE_ROWS]
    if not top:
        shown += [pair for pair in leaders[_TABLE_ROWS:] if likelihood(pair[1]) > threshold or pair[1].advisories]
    if format == "markdown":
        markdown.write_scan(shown, scans, reviewed, stream)
    else:
        sarif.write_scan(shown, scans, reviewed, threshold, stream)


def _write(
    scans: "list[gitvec.RepoScan]",
    top: int | None,
    fields: list[str],
    chosen: dict[str, Any],
    reviewed: dict[str, str] | None,
    format: str,
    stream: TextIO,
) -> None:
    ranked, listed = _ranked(scans), bool(scans[0].name)
    if format == "table":
        from gitvec.report.terminal.tables import print_scan

        print_scan(ranked, top or _TABLE_ROWS, fields, stream)
    elif format == "html":
        from gitvec.report.review import review_page

        shown = {(name, record.commit) for name, record in ranked[: top or _PAGE_DIFFS] if not record.skipped}
        reading = {name: chosen[name] for name in ("patch", "paths", "code_only", "model", "jobs", "cache")}
        explanations, parts = [], []
        for scanned in scans:
            if commits := [record.commit for record in scanned.records if (scanned.name, record.commit) in shown]:
                merges = {record.commit for record in scanned.records if record.own_changes}
                explanations += gitvec.explain_many(scanned.source, commits, **reading, from_range=merges)
            parts.append((scanned.source or ".", scanned.records))
        stream.write(review_page(parts, explanations))
    else:
        rows: Iterable[dict[str, Any]]
        rows = (({"repo": name} if listed else {}) | as_dict(record, fields) for name, record in ranked[:top])
        columns = ["repo", *fields] if listed else [*fields]
        if reviewed is not None:
            rows = (row | {"verdict": reviewed.get(row["commit"])} for row in rows)
            columns.append("verdict")
        if format == "csv" and "judgement" in fields:
            pairs = zip(rows, ranked[:top], strict=True)
            rows = (row | _judgement_columns(record.judgement) for row, (_, record) in pairs)
            columns += _judgement_columns(None)
        write_records(rows, columns, format, stream)


def _judgement_columns(judgement: "gitvec.Judgement | None") -> dict[str, object]:
    """A spreadsheet cannot sort by a cell of JSON, so the judgement's fields also get columns of their own."""
    return {
        f"judgement.{name}": judgement and getattr(judgement, name) for name in ("probability", "weakness", "reason")
    }
