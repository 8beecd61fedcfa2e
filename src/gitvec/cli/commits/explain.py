"""gitvec explain"""

from dataclasses import replace
from typing import Annotated

from typer import Argument

import gitvec
from gitvec.cli import console, options
from gitvec.cli.commits import judging
from gitvec.cli.commits.scan import FIELDS
from gitvec.report.encoding import as_dict
from gitvec.report.formats import format_of
from gitvec.report.formats.json import write_document


def explain(
    repo: Annotated[str, Argument(metavar="REPO", help="A work tree, bare repository or URL.")],
    commit: Annotated[str, Argument(metavar="COMMIT", help="An id, tag or branch.")],
    judge_url: judging.Url = None,
    judge_model: judging.Model = None,
    judge_tokens: judging.Tokens = None,
    judge_timeout: judging.Timeout = None,
    judge_requests: judging.Requests = None,
    judge_answers: judging.Answers = None,
    format: options.Format = None,
    output: options.Output = None,
    model: options.Model = "detector",
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Show a commit's diff, with the lines that drove its score."""
    from gitvec.report.terminal import tables

    format_name = format_of(format, output)
    judge = judging.Judging(
        url=judge_url, model=judge_model, tokens=judge_tokens, timeout=judge_timeout,
        requests_file=judge_requests, answers_file=judge_answers, results_file=output,
    )  # fmt: skip
    optional = {"label": model != "detector", "judgement": judge.gives_judgements}
    with console.results(output) as stream:
        explanation = gitvec.explain(repo, commit, model=model, cache=not no_cache)
        (judged,), unjudged = judge.run(
            [gitvec.RepoScan("", repo, [explanation.record])], {"cache": not no_cache}, quiet
        )
        explanation = replace(explanation, record=judged.records[0])
        if format_name == "table":
            tables.print_explanation(explanation, stream)
        elif format_name in ("csv", "markdown"):
            console.write(explanation.lines, gitvec.DiffLine, format_name, stream)
        elif format_name == "html":
            from gitvec.report.review import review_page

            stream.write(review_page([(repo, [explanation.record])], [explanation]))
        else:
            record = as_dict(explanation.record, [*FIELDS, *(name for name, wanted in optional.items() if wanted)])
            write_document(record | {"factors": explanation.factors, "lines": explanation.lines}, stream)
    if explanation.record.skipped and format_name != "table":
        console.note(f"Skipped: {explanation.record.skipped}", quiet)
    judging.fail_if_unjudged(unjudged)
    console.fail_if(strict and not explanation.record.complete, "the commit changed code that was not read")
