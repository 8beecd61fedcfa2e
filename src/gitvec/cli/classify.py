"""gitvec classify"""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import gitvec
from gitvec.cli import console, options
from gitvec.errors import GitvecError
from gitvec.report.formats import format_of


def classify(
    sources: options.Sources = None,
    index: options.AnyIndex = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Learn from this CSV of name and label.")] = None,
    method: Annotated[Literal["logistic", "naive-bayes"], Option(help="Ours, or the paper's.")] = "logistic",
    folds: Annotated[int, Option(min=2, metavar="N", help="The folds of the cross-validation.")] = 10,
    save: Annotated[Path | None, Option(metavar="DIR", help="Keep the classifier here.")] = None,
    classifier: Annotated[Path | None, Option(metavar="DIR", help="Use a saved one, on SOURCEs or an index.")] = None,
    allow_none: Annotated[bool, Option("--allow-none", help="Give no label to what is unlike every class.")] = False,
    list_file: options.List = None,
    weights: options.Weights = "1,1,1",
    seed: options.Seed = 0,
    format: options.Format = None,
    output: options.Output = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    strict: options.Strict = False,
    quiet: options.Quiet = False,
) -> None:
    """Learn labels from some repositories of an index, and label the rest."""
    from gitvec.report.record_pages import classes_page
    from gitvec.report.terminal import repo_tables

    listed = options.listed(sources, list_file)
    format_name = format_of(format, output)
    with console.results(output) as stream:
        if classifier and not labels and not save:
            if (method, folds, weights, seed) != ("logistic", 10, "1,1,1", 0):
                raise GitvecError(
                    "--method, --folds, --weights and --seed are for learning; a classifier keeps its own"
                )
            with console.progress_bar("repositories", quiet) as progress:
                found = gitvec.apply_classifier(
                    classifier,
                    listed,
                    index=index,
                    allow_none=allow_none,
                    jobs=jobs,
                    cache=not no_cache,
                    progress=progress,
                )
        elif index and labels and not classifier and not listed:
            found = gitvec.classify(
                index,
                labels,
                method=method,
                folds=folds,
                weights=options.weights(weights),
                seed=seed,
                save=save,
                allow_none=allow_none,
            )
        else:
            raise GitvecError("give --index and --labels to learn, or --classifier with SOURCEs or --index to apply")
        if found.validation and (format_name == "table" or not quiet):
            repo_tables.print_validation(found.validation, stream if format_name == "table" else sys.stderr)
        if format_name == "table":
            repo_tables.print_labels(found.records, stream)
        elif format_name == "html":
            stream.write(classes_page(found))
        else:
            console.write(found.records, gitvec.ClassRecord, format_name, stream)
    console.skipped(found.skipped)
    if found.skipped and not found.records and not found.validation:
        raise GitvecError("none of the sources could be labelled")
    unlike = sum(record.label is None for record in found.records)
    labelled = f"Labelled {console.counted(len(found.records) - unlike, 'repository')}"
    console.note(f"{labelled}; none of the classes fits {unlike:,}" if allow_none else labelled, quiet)
    console.fail_if(strict and found.skipped, "some repositories were not labelled")
