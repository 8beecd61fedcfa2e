"""Write the card that every model folder carries."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import asdict

from gitvec.model.folder import Config
from gitvec.training.datasets.labels import FIX_NAMES
from gitvec.training.network.tasks import FIX_OUTPUT

_WIDTH = 120
_PURPOSES = {
    "commits": "It classifies commits. Use it with `gitvec scan --model` or `gitvec embed --model`.",
    "messages": "It predicts the words of a commit's message. Use it with `gitvec train --init`.",
    "methods": "It predicts a function's name. Use it with `gitvec embed functions --model` or `gitvec train --init`.",
}
_HUNK_NETWORK = (
    "A hunk network. Convolutions read the tokens of each hunk of a diff, in any language and without parsing it, "
    "and a linear model reads their short runs."
)
_CONTEXT_NETWORK = "A patch2vec attention network. It reads path contexts from the syntax trees of the code."
_SECOND_STAGE = (
    "`score` adds a second stage. It reads the words of the message, the merge's message, the changelog, comments, "
    "tests, paths and function names, the sizes of the change, and the commit's place in the history."
)
_MESSAGE_MODEL = "`score` adds a linear model of the commit's message."
_CODE_ONLY = "It does not read messages, so `score` is the same as `code_score`."


def model_card(config: Config, reads_messages: bool) -> str:
    training = config.training
    data = {name: training.get(name) for name in ("examples", "classes", "validation_examples", "pretraining")}
    data |= {"positive_class": config.positive, "projects": len(config.projects), "sources": training.get("credit")}
    sections = [
        "# gitvec model",
        *(textwrap.fill(paragraph, _WIDTH) for paragraph in _description(config, reads_messages)),
        f"## Data\n\n{_table(data)}",
        f"## Settings\n\n{_table(_settings(config))}",
        "## Metrics",
    ]
    for name, metrics in training["metrics"].items():
        sections.append(f"`{name}` on the validation examples, which also chose the epoch:\n\n{_table(metrics)}")
        if by_class := training["class_metrics"][name]:
            sections.append(f"`{name}` for each class:\n\n{_table(by_class)}")
    for name, reason in training["withheld"].items():
        sections.append(textwrap.fill(f"`{name}` is not reported. {reason}", _WIDTH, break_on_hyphens=False))
    if not training["metrics"]:
        sections.append("None: there were too few examples to hold any out.")
    sections += ["## Projects seen\n\nA test on these says nothing about other projects.", _list(config.projects)]
    if validated := sorted(config.seen_projects - set(config.projects)):
        sections += ["These were used for validation only:", _list(validated)]
    return "\n\n".join(section.rstrip() for section in sections) + "\n"


def _description(config: Config, reads_messages: bool) -> list[str]:
    reads_hunks = config.architecture.reads_hunks
    paragraphs = [f"{_HUNK_NETWORK if reads_hunks else _CONTEXT_NETWORK} {_PURPOSES[config.task]}"]
    if config.positive is not None:
        added = _SECOND_STAGE if reads_hunks else _MESSAGE_MODEL
        paragraphs.append(f"`code_score` comes from the code alone. {added if reads_messages else _CODE_ONLY}")
        named = ", ".join(map(_text, config.weaknesses))
        paragraphs.append(f"It names these weaknesses: {named}." if named else "It names no weaknesses.")
    return paragraphs


def _settings(config: Config) -> dict[str, object]:
    """Return the settings that had a part in making this kind of network."""
    architecture, training = config.architecture, config.training
    unused = {"reads_hunks", "variant"} if architecture.linear else {"reads_hunks", "variant", "linear_rate"}
    if architecture.reads_hunks:
        settings = {"dimensions": architecture.dimensions, "tokens": architecture.tokens}
        knows_fixes = (config.positive or "").lower() in FIX_NAMES or FIX_OUTPUT in config.outputs
        unused |= {"contexts"} if knows_fixes else {"contexts", "reverts"}
    else:
        settings = asdict(config.extraction) | asdict(architecture)
        unused |= {"hunks", "reverts"}
    outcome = {name: training[name] for name in ("epochs_run", "best_epoch", "prevalence")}
    every = {"architecture": architecture.name} | settings | training["schedule"] | outcome
    return {"change_sizes" if name == "shape" else name: value for name, value in every.items() if name not in unused}


def _list(names: list[str]) -> str:
    return textwrap.fill(", ".join(map(_text, names)), _WIDTH, break_on_hyphens=False)


def _table(values: Mapping[str, object]) -> str:
    rows = (
        f"| {_text(name).replace('_', ' ')} | {_text(value)} |"
        for name, value in values.items()
        if value not in (None, {})
    )
    return "\n".join(["| | |", "|---|---|", *rows])


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_text(name)}: {_text(item)}" for name, item in value.items())
    return f"{value:.3g}" if isinstance(value, float) else re.sub(r"[\x00-\x1f<>|\[\]`]", " ", str(value))
