"""gitvec find"""

from pathlib import Path
from typing import Annotated, TextIO, cast

from typer import Argument, Option

import gitvec
from gitvec.cli import console, options
from gitvec.cli.commits import judging
from gitvec.errors import first_few
from gitvec.report.encoding import as_dict
from gitvec.report.formats import format_of, markdown, sarif, write_records

FIELDS = (
    "advisory", "commit", "match", "fits", "score", "code_score", "subject", "date", "reasons", "first_tag", "releases",
    "backports", "merge", "evidence", "skipped", "unread", "announced", "weakness",
)  # fmt: skip

_JUDGED = 20


def find(
    repo: options.Repo = None,
    revisions: Annotated[
        str | None, Argument(metavar="[RANGE]", help="In git's syntax, such as v2.3..v2.4. [default: all branches]")
    ] = None,
    advisory: Annotated[
        str | None, Option(metavar="FILE|ID", help="An OSV record, a folder of them, or an id such as CVE-2021-3281.")
    ] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Any description of the flaw.")] = None,
    advisories: Annotated[
        Path | None, Option(metavar="PATH", help="OSV records in which to look the id up. Alone: find every fix.")
    ] = None,
    top: Annotated[int, Option(min=1, max=1000, metavar="N", help="Show N hits for each advisory.")] = 10,
    judge_url: judging.Url = None,
    judge_model: judging.Model = None,
    judge_top: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help=f"Judge N hits for each advisory. [default: {_JUDGED}]")
    ] = None,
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
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if nothing fits a flaw well.")] = False,
    quiet: options.Quiet = False,
) -> None:
    """Find the commit that fixes an advisory."""
    from gitvec.commits.find.records import by_advisory

    format_name = format_of(format, output, findings=True)
    judge = judging.Judging(
        url=judge_url, model=judge_model, top=judge_top, tokens=judge_tokens, jobs=judge_jobs, timeout=judge_timeout,
        requests_file=judge_requests, answers_file=judge_answers, results_file=output, default_top=_JUDGED,
    )  # fmt: skip
    wanted = max(top, judge_top or _JUDGED) if judge.gives_judgements or judge_requests else top
    repo, revisions = options.repo_and_range(repo, revisions)
    with console.results(output) as stream, gitvec.scheduler(scheduler):
        with console.progress_bar("commits or advisories", quiet) as progress:
            records = gitvec.find(
                repo, revisions, advisory=advisory, text=text, advisories=advisories, top=wanted,
                model=model, jobs=jobs, cache=not no_cache, progress=progress,
            )  # fmt: skip
        search = gitvec.RepoScan("", repo, [*records])
        (judged,), unjudged = judge.run([search], {"jobs": jobs, "cache": not no_cache}, quiet)
        rankings = [hits[:top] for hits in by_advisory(cast("list[gitvec.FindRecord]", judged.records)).values()]
        _write(rankings, judge.gives_judgements, format_name, stream)
    doubtful = [hits[0].advisory or "the text" for hits in rankings if not hits[0].fits]
    if len(rankings) > 1:
        console.note(f"Found a good match for {len(rankings) - len(doubtful):,} of {len(rankings):,} advisories", quiet)
    if not rankings:
        console.note("There is no commit to search; check the repository and the range.", quiet)
    elif doubtful and (output or format_name != "table"):
        console.note(f"Nothing fits well: {first_few(doubtful)}. The fix may be missing here.", quiet)
    judging.fail_if_unjudged(unjudged)
    console.fail_if(strict and (doubtful or not rankings), "nothing fits well, and --strict was given")


def _write(rankings: "list[list[gitvec.FindRecord]]", is_judged: bool, format: str, stream: TextIO) -> None:
    records = [record for hits in rankings for record in hits]
    if format == "table":
        from gitvec.report.terminal.hits_table import print_hits

        print_hits(rankings, stream)
    elif format == "html":
        from gitvec.report.hits import hits_page

        stream.write(hits_page(rankings))
    elif format == "markdown":
        markdown.write_find(rankings, stream)
    elif format == "sarif":
        sarif.write_find(records, stream)
    else:
        fields = [*FIELDS, "judgement"] if is_judged else FIELDS
        write_records((as_dict(record, fields) for record in records), fields, format, stream)
