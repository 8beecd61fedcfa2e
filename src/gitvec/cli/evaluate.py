"""gitvec evaluate"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import gitvec
from gitvec.cli import console, options
from gitvec.report.formats import format_of, write_records


def evaluate(
    dataset: options.DatasetPath,
    model: Annotated[str | None, Option(metavar="NAME|DIR", help="Test this model instead of training any.")] = None,
    methods: Annotated[
        list[str] | None,
        Option("--method", metavar="NAME", help="patch2vec, strong, bow-svm or lstm. [default: all but lstm]"),
    ] = None,
    split: Annotated[Literal["project", "random", "time"], Option(help="What keeps the folds apart.")] = "project",
    folds: Annotated[int, Option(metavar="N", help="The number of folds.")] = 5,
    collapse: Annotated[bool, Option(help="Keep one of each group of backports.")] = True,
    train_on: Annotated[Path | None, Option(metavar="DATASET", help="Learn from this instead of from folds.")] = None,
    repeats: Annotated[int | None, Option(min=1, metavar="N", help="Train N seeds on the first fold alone.")] = None,
    init: options.Init = None,
    architecture: options.Architecture = None,
    positive: options.Positive = None,
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    format: options.Format = None,
    output: options.Output = None,
    quiet: options.Quiet = False,
) -> None:
    """Cross-validate patch2vec and baselines, or test a trained model."""
    from gitvec.report import tables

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
                epochs=epochs,
                seed=seed,
                device=device,
                progress=progress,
            )
        if format_name == "table":
            tables.print_results(results, stream)
        else:
            records = [
                {"method": result.method, **result.mean, **{f"{name}_sd": sd for name, sd in result.deviation.items()}}
                for result in results
            ]
            write_records(records, list(records[0]), format_name, stream)
    tested = len({index for run in results[0].runs for index in run.indices.tolist()})
    console.note(f"Tested {tested:,} of {console.counted(len(gitvec.Dataset(dataset)), 'example')}", quiet)
