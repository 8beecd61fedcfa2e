"""gitvec audit"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TextIO

from typer import Argument, Exit, Option

import gitvec
from gitvec.cli import console, options
from gitvec.cli.commits import judging
from gitvec.cli.commits.gate import AuditGate, lowest_score
from gitvec.report.encoding import as_dict
from gitvec.report.formats import format_of, markdown, sarif, write_records

FIELDS = (
    "package", "ecosystem", "version", "target", "upgrade", "repo", "skipped", "warning", "file", "line", "change",
    "tag", "paths", "advisories", "findings",
)  # fmt: skip

_SHOWN, _PAGE_COMMITS, _PAGE_DIFFS = 10, 20, 200


def audit(
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Lock files, folders or environments. [default: .]")
    ] = None,
    earlier: Annotated[
        str | None, Option("--from", metavar="FILE|REVISION", help="Compare with this earlier lock file or commit.")
    ] = None,
    sources: Annotated[Path | None, Option(metavar="FILE", help="A CSV of package and source.")] = None,
    offline: Annotated[bool, Option("--offline", help="Contact nothing; use --sources and the cache.")] = False,
    public_indexes: Annotated[
        list[str] | None,
        Option("--public-index", metavar="HOST", help="This index has only public packages. Repeatable."),
    ] = None,
    advisories: Annotated[Path | None, Option(metavar="PATH", help="OSV records to use instead of its API.")] = None,
    baseline: options.Baseline = None,
    min_score: Annotated[
        float | None, Option(min=0, max=1, metavar="SCORE", help="A commit that scores higher is a finding.")
    ] = None,
    released_only: Annotated[bool, Option("--released-only", help="Stop at the newest release.")] = False,
    max_commits: Annotated[
        int | None, Option(min=1, metavar="N", help="Skip a dependency that is further behind. [default: 20000]")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Show N findings a dependency. [default: 10 in a table]")
    ] = None,
    code_only: Annotated[bool, Option("--code-only", help="Ignore the messages.")] = False,
    fail_above: Annotated[
        float | None,
        Option(min=0, max=1, metavar="SCORE", help="Exit with 1 for a higher score, an advisory or a failure."),
    ] = None,
    allow_upgrades: Annotated[
        bool, Option("--allow-upgrades", help="With --from, let --fail-above pass the fixes that an upgrade brings.")
    ] = False,
    allow_unread: Annotated[
        bool, Option("--allow-unread", help="Let --fail-above pass dependencies whose audit failed.")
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
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if any dependency or code was not read.")] = False,
    quiet: options.Quiet = False,
) -> None:
    """List the likely security fixes that a project's pinned dependencies lack."""
    from gitvec.dependencies.audit import MAX_COMMITS

    format_name = format_of(format, output, findings=True)
    if offline and (judge_url or scheduler):
        raise gitvec.GitvecError("--offline contacts nothing; leave out either it, or --judge and --scheduler")
    judge = judging.Judging(
        url=judge_url, model=judge_model, top=judge_top, tokens=judge_tokens, jobs=judge_jobs, timeout=judge_timeout,
        requests_file=judge_requests, answers_file=judge_answers, results_file=output,
    )  # fmt: skip
    threshold = lowest_score(min_score, fail_above)
    reading: dict[str, Any] = {"jobs": jobs, "cache": not no_cache}
    with console.results(output) as stream, gitvec.scheduler(scheduler):
        with console.progress_bar("dependencies", quiet) as progress:
            records = gitvec.audit(
                paths or ["."], earlier=earlier, sources=sources, offline=offline, public_indexes=public_indexes or (),
                advisories=advisories, baseline=baseline, min_score=threshold, unreleased=not released_only,
                max_commits=max_commits or MAX_COMMITS, code_only=code_only, model=model, **reading, progress=progress,
            )  # fmt: skip
        records, unjudged = _judged(records, judge, reading | {"code_only": code_only}, quiet)
        _write(records, top, format_name, reading | {"code_only": code_only, "model": model}, stream)
    _summarise(records, quiet)
    if offline and not advisories:
        console.note("Offline, only cached advisories are known; --advisories takes downloaded ones.", quiet)
    objections = list(AuditGate(fail_above, strict, allow_upgrades, allow_unread).objections(records))
    for objection in objections:
        console.note(f"gitvec: {objection}")
    judging.fail_if_unjudged(unjudged)
    if objections:
        raise Exit(1)


def _judged(
    records: "list[gitvec.AuditRecord]", judge: judging.Judging, reading: dict[str, Any], quiet: bool
) -> "tuple[list[gitvec.AuditRecord], dict[str, str]]":
    """The commits of all dependencies compete for the judge, whether or not they are findings yet."""
    scans = [gitvec.RepoScan(it.package, it.clone, list(it.commits)) for it in records if it.commits]
    scans, unjudged = judge.run(scans, reading, quiet)
    judged: Any = (tuple(scan.records) for scan in scans)
    return [replace(record, commits=next(judged)) if record.commits else record for record in records], unjudged


def _write(
    records: "list[gitvec.AuditRecord]", top: int | None, format: str, reading: dict[str, Any], stream: TextIO
) -> None:
    if format == "table":
        from gitvec.report.terminal.audit_table import print_audit

        print_audit(records, top or _SHOWN, stream)
    elif format == "markdown":
        markdown.write_audit(records, top or _SHOWN, stream)
    elif format == "sarif":
        sarif.write_audit(records, stream)
    elif format == "html":
        stream.write(_review_page(records, top or _PAGE_COMMITS, reading))
    else:
        write_records((_row(record, top) for record in records), [*FIELDS, "commits", "unread"], format, stream)


def _row(record: "gitvec.AuditRecord", top: int | None) -> dict[str, Any]:
    findings = []
    for finding in record.findings[:top]:
        row = as_dict(finding) | as_dict(finding, ["fixed_in", "released"])
        findings.append(
            {name: value for name, value in row.items() if name not in ("releases", "similarity", "own_changes")}
        )
    unread = sum(not commit.complete for commit in record.commits)
    return as_dict(record, FIELDS) | {"findings": findings, "commits": len(record.commits), "unread": unread}


def _review_page(records: "list[gitvec.AuditRecord]", top: int, reading: dict[str, Any]) -> str:
    """The page has each dependency's findings and its `top` commits, with the diffs of the likeliest."""
    from gitvec.report.review import review_page

    listed = [(record, {it.commit: it for it in (*record.findings, *record.commits[:top])}) for record in records]
    scored = [commit for _, commits in listed for commit in commits.values() if not commit.skipped]
    scored.sort(key=lambda commit: (not commit.advisories, -(commit.score or 0)))
    wanted = {commit.commit for commit in scored[:_PAGE_DIFFS]}
    by_repo: dict[str, dict[str, gitvec.Finding]] = {}
    explanations = []
    for record, commits in listed:
        if commits:
            by_repo.setdefault(record.repo or "", {}).update(commits)
        if shown := [commit for commit in commits if commit in wanted]:
            merges = {commit.commit for commit in commits.values() if commit.own_changes}
            explanations += gitvec.explain_many(record.clone, shown, paths=record.paths, from_range=merges, **reading)
            wanted.difference_update(shown)
    return review_page([(repo, list(commits.values())) for repo, commits in by_repo.items()], explanations)


def _summarise(records: "list[gitvec.AuditRecord]", quiet: bool) -> None:
    for warning in sorted({record.warning for record in records if record.warning}):
        console.note(f"Warning: {warning}")
    for reason, count in Counter(record.skipped or "" for record in records).items():
        if reason.startswith(gitvec.Skip.UNDECIDED):
            console.note(f"Not audited: {console.counted(count, 'dependency')}, {reason}")
    for record in records:
        if record.has_failed:
            console.note(f"Not audited: {record.package}, {record.skipped}")
    audited = console.counted(sum(not record.skipped for record in records), "dependency")
    commits = console.counted(sum(len(record.commits) for record in records), "commit")
    findings = console.counted(sum(len(record.findings) for record in records), "finding")
    reasons = (next(filter(record.skipped.startswith, gitvec.Skip)) for record in records if record.skipped)
    console.summary(f"Audited {audited}: {findings} in {commits}", reasons, "dependency", quiet)
