"""gitvec similar, and gitvec compare for one pair"""

from typing import Annotated

from typer import Argument, Option

import gitvec
from gitvec.cli import console, functions, options
from gitvec.errors import GitvecError
from gitvec.report.encoding import as_dict
from gitvec.report.formats import format_of
from gitvec.report.formats.json import write_document

_TOP = 20
_HELP = "A folder, git repository or URL, or a name in the index."


def similar(
    index: options.Index,
    query: Annotated[str | None, Argument(metavar="SOURCE|NAME", help=f"{_HELP} Or a source file, or -.")] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Search by a few words instead.")] = None,
    code: Annotated[str | None, Option(metavar="SNIPPET", help="Find functions like this code.")] = None,
    pairs_above: Annotated[
        float | None, Option(metavar="S", help="List all pairs in the index that are at least this similar instead.")
    ] = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Show the first N. [default: 20, or all pairs]")] = None,
    weights: options.Weights = "1,1,1",
    language: Annotated[str | None, Option(metavar="L", help="Only repositories mainly in this language.")] = None,
    revision: options.Revision = None,
    format: options.Format = None,
    output: options.Output = None,
    model: options.RepoModel = None,
    no_cache: options.NoCache = False,
    quiet: options.Quiet = False,
) -> None:
    """Find the repositories of an index that are most like one, and see why."""
    format_name = format_of(format, output)
    if pairs_above is not None:
        if query or text or code or language or revision or model:
            raise GitvecError(
                "--pairs-above covers the whole index; give no query, language, revision or model with it"
            )
        with console.results(output) as stream:
            pairs = gitvec.similar_pairs(index, pairs_above, weights=options.weights(weights))
            if format_name == "table":
                from gitvec.report.terminal.repo_tables import print_pairs

                print_pairs(pairs[:top], stream)
            else:
                console.write(pairs[:top], gitvec.Pair, format_name, stream)
        console.note(f"{console.counted(len(pairs), 'pair')} with a similarity of {pairs_above} or more", quiet)
        return
    if functions.is_code(query, code, text, index):
        functions.similar_functions(query, code, index, top or _TOP, language, format_name, output)
        return
    with console.results(output) as stream:
        matches = gitvec.similar(
            gitvec.Listed(query, revision=revision) if query and revision else query,
            index,
            text=text,
            top=top or _TOP,
            weights=options.weights(weights),
            language=language,
            model=model,
            cache=not no_cache,
        )
        if format_name == "table":
            from gitvec.report.terminal.repo_tables import print_ranking

            print_ranking(matches, stream)
        else:
            console.write(matches, gitvec.Match, format_name, stream)
    if not matches:
        console.note("The index has no other repository to compare it with.", quiet)
    elif format_name != "table" and not any(match.fits for match in matches):
        console.note("Nothing fits; these are only the nearest.", quiet)


def compare(
    first: Annotated[str, Argument(metavar="A", help=_HELP)],
    second: Annotated[str, Argument(metavar="B", help=_HELP)],
    index: options.AnyIndex = None,
    weights: options.Weights = "1,1,1",
    format: options.Format = None,
    output: options.Output = None,
    model: options.RepoModel = None,
    no_cache: options.NoCache = False,
    quiet: options.Quiet = False,
) -> None:
    """Show how alike two repositories are in each view, and why."""
    from gitvec.report.terminal import repo_tables

    format_name = format_of(format, output)
    with console.results(output) as stream:
        match = gitvec.compare(
            first, second, index=index, weights=options.weights(weights), model=model, cache=not no_cache
        )
        if format_name == "table":
            repo_tables.print_matches([match], stream)
        elif format_name == "json":
            write_document(as_dict(match), stream)
        else:
            console.write([match], gitvec.Match, format_name, stream)
