"""gitvec evaluate"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import gitvec
from gitvec.cli import console, options
from gitvec.report.formats import format_of, write_records

if TYPE_CHECKING:
    from gitvec.training.evaluation.measuring import Result


def evaluate(
    dataset: options.DatasetPath,
    model: Annotated[str | None, Option(metavar="NAME|DIR", help="Test this model instead of training any.")] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            metavar="NAME",
            help="patch2vec, hunks, strong, bow-svm or lstm. Repeatable. [default: one network, strong and bow-svm]",
        ),
    ] = None,
    split: Annotated[Literal["project", "random", "time"], Option(help="What keeps the folds apart.")] = "project",
    folds: Annotated[int, Option(metavar="N", help="The number of folds.")] = 5,
    collapse: Annotated[bool, Option(help="Keep one of each group of backports.")] = True,
    train_on: Annotated[Path | None, Option(metavar="DATASET", help="Learn from this instead of from folds.")] = None,
    repeats: Annotated[int | None, Option(min=1, metavar="N", help="Train N seeds on the first fold alone.")] = None,
    init: options.Init = None,
    architecture: options.Architecture = None,
    positive: options.Positive = None,
    include_seen: Annotated[
        bool, Option("--include-seen", help="Also test on the projects that --model or --init has seen.")
    ] = False,
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    format: options.Format = None,
    output: options.Output = None,
    quiet: options.Quiet = False,
) -> None:
    """Cross-validate networks and baselines, or test a trained model."""
    from gitvec.report.terminal import tables

    format_name = format_of(format, output)
    with console.results(output) as stream:
        with console.progress_bar("folds", quiet) as progress:
            results = gitvec.evaluate(
                dataset,
                model=model,
                methods=methods,
                split=split,
                folds=folds,
                collapse=collapse,
                train_on=train_on,
                repeats=repeats,
                init=init,
                architecture=architecture,
                positive=positive,
                include_seen=include_seen,
                epochs=epochs,
                seed=seed,
                device=device,
                progress=progress,
            )
        if format_name == "table":
            tables.print_results(results, stream)
            by_class = [
                replace(part, method=f"{result.method}: {label} ({_tested(part):,})")
                for result in results
                for label, part in result.classes.items()
            ]
            if by_class:
                stream.write("\n")
                tables.print_results(by_class, stream)
        else:
            records = list(map(_record, results))
            write_records(records, list(records[0]), format_name, stream)
    tested = f"Tested {_tested(results[0]):,} of {console.counted(len(gitvec.Dataset(dataset)), 'example')}"
    unseen = "; projects whose commits the model has seen are left out"
    console.note(tested + (unseen if (model or init) and not include_seen else ""), quiet)
    for result in results:
        if result.caveat:
            console.note(f"Warning, {result.method}: {result.caveat}", quiet)


def _record(result: "Result") -> dict[str, object]:
    classes = {label: {"examples": _tested(part), **_figures(part)} for label, part in result.classes.items()}
    return {"method": result.method, **_figures(result), "classes": classes, "caveat": result.caveat}


def _figures(result: "Result") -> dict[str, float]:
    return result.mean | {f"{name}_sd": deviation for name, deviation in result.deviation.items()}


def _tested(result: "Result") -> int:
    return len({index for run in result.runs for index in run.indices.tolist()})
