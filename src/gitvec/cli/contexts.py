"""gitvec contexts"""

from typing import Annotated

from typer import Option

import gitvec
from gitvec.cli import console, options


def contexts(
    source: options.Tree,
    output: options.Output = None,
    max_length: options.MaxLength = 8,
    max_width: options.MaxWidth = 2,
    max_contexts: Annotated[int | None, Option(metavar="N", help="Sample or pad each line to N contexts.")] = None,
    no_hash: Annotated[bool, Option("--no-hash", help="Spell paths out instead of hashing them.")] = False,
    revision: options.Revision = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Write each function's path contexts in code2vec's .c2v format."""
    with console.results(output) as stream, console.progress_bar("files", quiet) as progress:
        counts = gitvec.write_contexts(
            source,
            stream.buffer,
            max_length=max_length,
            max_width=max_width,
            max_contexts=max_contexts,
            hash_paths=not no_hash,
            revision=revision,
            jobs=jobs,
            cache=not no_cache,
            progress=progress,
        )
    sizes = [(counts.contexts, "context"), (counts.functions, "function"), (counts.files, "file")]
    done = "Wrote {} of {} in {}".format(*(console.counted(*size) for size in sizes))
    console.summary(done, counts.skipped, "file", quiet)
    console.fail_if(strict and counts.skipped, "some files were not read")
