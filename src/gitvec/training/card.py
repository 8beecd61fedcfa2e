"""Write the card that every model folder carries."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import asdict

from gitvec.model.folder import Config

_PURPOSES = {
    "commits": "It classifies commits. Use it with `gitvec scan --model` or `gitvec embed --model`.",
    "messages": "It predicts the words of a commit's message. Use it with `gitvec train --init`.",
    "methods": "It predicts a function's name. Use it with `gitvec embed functions --model` or `gitvec train --init`.",
}


def model_card(config: Config) -> str:
    training = config.training
    data = {name: training.get(name) for name in ("examples", "classes", "validation_examples", "pretraining")}
    data |= {"positive_class": config.positive, "projects": len(config.projects), "sources": training.get("credit")}
    settings = asdict(config.extraction) | asdict(config.architecture) | training["schedule"]
    settings |= {name: training[name] for name in ("epochs_run", "best_epoch", "prevalence")}
    sections = [
        f"# gitvec model\n\nA patch2vec attention network. {_PURPOSES[config.task]}",
        f"## Data\n\n{_table(data)}",
        f"## Settings\n\n{_table(settings)}",
        "## Metrics\n",
    ]
    for name, metrics in training["metrics"].items():
        sections.append(f"`{name}` on the validation examples, which also chose the epoch:\n\n{_table(metrics)}")
    if not training["metrics"]:
        sections.append("None: there were too few examples to hold any out.")
    projects = textwrap.fill(", ".join(map(_text, config.projects)), 120, break_on_hyphens=False)
    sections.append(f"## Projects seen\n\nResults on these say nothing about other projects.\n\n{projects}")
    return "\n\n".join(section.rstrip() for section in sections) + "\n"


def _table(values: Mapping[str, object]) -> str:
    rows = (
        f"| {name.replace('_', ' ')} | {_text(value)} |" for name, value in values.items() if value not in (None, {})
    )
    return "\n".join(["| | |", "|---|---|", *rows])


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_text(name)}: {_text(item)}" for name, item in value.items())
    return f"{value:.3g}" if isinstance(value, float) else re.sub(r"[\x00-\x1f<>|\[\]`]", " ", str(value))
