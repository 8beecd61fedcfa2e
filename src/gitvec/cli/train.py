"""gitvec train"""

from pathlib import Path
from typing import Annotated

from typer import Option

import gitvec
from gitvec.cli import console, options


def train(
    dataset: options.DatasetPath,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="A new folder, or a run to resume.")],
    init: options.Init = None,
    validation: Annotated[Path | None, Option(metavar="DATASET", help="Stop early on this, not on 15%.")] = None,
    teacher: Annotated[
        Path | None, Option(metavar="DATASET", help="Labelled commits whose messages teach a messages data set.")
    ] = None,
    exclude: Annotated[Path | None, Option(metavar="DATASET", help="Leave out this data set's projects.")] = None,
    architecture: options.Architecture = None,
    positive: options.Positive = None,
    prevalence: Annotated[float | None, Option(metavar="SHARE", help="Calibrate for this share of positives.")] = None,
    code_only: Annotated[bool, Option("--code-only", help="Learn nothing from messages or the history.")] = False,
    epochs: options.Epochs = None,
    batch_size: Annotated[int | None, Option(min=1, metavar="N", help="[default: by the data's size]")] = None,
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="Adam's peak rate. [default: 0.002]")] = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    credit: Annotated[str | None, Option(metavar="TEXT", help="Where the data is from, for the card.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model in the folder.")] = False,
    quiet: options.Quiet = False,
) -> None:
    """Train a model on a data set."""
    with console.progress_bar("examples", quiet) as progress:
        model = gitvec.train(
            dataset,
            output,
            init=init,
            validation=validation,
            teacher=teacher,
            exclude=exclude,
            architecture=architecture,
            positive=positive,
            prevalence=prevalence,
            code_only=code_only,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            seed=seed,
            device=device,
            credit=credit,
            overwrite=overwrite,
            progress=progress,
        )
    facts = model.config.training
    epochs_run = f"epoch {facts['best_epoch']} of {facts['epochs_run']}"
    console.note(f"Trained on {console.counted(facts['examples'], 'example')} and kept {epochs_run} in {output}", quiet)
    if model.config.positive is not None:
        console.note(f"Scores are for the class {model.config.positive!r}; --positive chooses another", quiet)
    for name, metrics in facts["metrics"].items():
        figures = ", ".join(f"{metric} {value:.3f}" for metric, value in metrics.items())
        console.note(f"Validation, {name}: {figures}", quiet)
    for name, reason in facts["withheld"].items():
        console.note(f"Validation, {name}: not reported. {reason}", quiet)
