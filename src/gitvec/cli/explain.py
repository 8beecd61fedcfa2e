"""gitvec explain"""

from typing import Annotated

from typer import Argument

import gitvec
from gitvec.cli import console, options
from gitvec.cli.scan import FIELDS
from gitvec.report.encoding import as_dict
from gitvec.report.formats import format_of
from gitvec.report.formats.json import write_document


def explain(
    repo: Annotated[str, Argument(metavar="REPO", help="A work tree, bare repository or URL.")],
    commit: Annotated[str, Argument(metavar="COMMIT", help="An id, tag or branch.")],
    format: options.Format = None,
    output: options.Output = None,
    model: options.Model = "detector",
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Show a commit's diff, with the lines that drove its score."""
    from gitvec.report import tables

    format_name = format_of(format, output)
    with console.results(output) as stream:
        explanation = gitvec.explain(repo, commit, model=model, cache=not no_cache)
        if format_name == "table":
            tables.print_explanation(explanation, stream)
        elif format_name == "csv":
            console.write(explanation.lines, gitvec.DiffLine, format_name, stream)
        elif format_name == "html":
            from gitvec.report.review import review_page

            stream.write(review_page([(repo, [explanation.record])], [explanation]))
        else:
            record = as_dict(explanation.record, [*FIELDS, *["label"] * (model != "detector")])
            write_document(record | {"lines": explanation.lines}, stream)
    if explanation.record.skipped and format_name != "table":
        console.note(f"Skipped: {explanation.record.skipped}", quiet)
    console.fail_if(strict and not explanation.record.complete, "the commit changed code that was not read")
