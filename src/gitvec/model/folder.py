"""The model folder: config.json, weights.safetensors and a card. Nothing in it is ever executed."""

import json
import math
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from gitvec.errors import GitvecError
from gitvec.model.settings import Architecture
from gitvec.storage.files import write_atomically
from gitvec.syntax.bag import FEATURE_VERSION
from gitvec.syntax.miner import Extraction

FORMAT = 4
"""Format 2 adds the hunk network and its second stage, 3 its linear models, and 4 the penalties of its calibration."""
CONFIG, WEIGHTS, CARD = "config.json", "weights.safetensors", "README.md"
SHIPPED = Path(__file__).parent / "shipped"

Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Calibration:
    """Turns the network's log-odds, and the message's, into probabilities."""

    slope: float = 1.0
    intercept: float = 0.0
    code_weight: float = 1.0
    message_weight: float = 0.0
    message_floor: float = 0.0
    """Only log-odds above this count, so that a message that says nothing cannot lower a score."""
    joint_intercept: float = 0.0
    words_slope: float = 0.0
    words_intercept: float = -100.0
    """With these, the most alarming of the message, the merge and the changelog gives a probability of its own."""
    plain_words: float = 0.0
    """Below this, that probability is no plain announcement, and fades out as a floor under `score`."""
    weakness_score: float = 0.02
    """A commit with a lower score gets no weakness."""
    weakness_belief: float = 0.5
    """Nor does one whose likeliest weakness has a lower probability than this."""
    penalties: list[float] = field(default_factory=list)
    """What each of a commit's traits takes from the hunk network's log-odds, before all of the above."""

    def code_score(self, code: float) -> float:
        return _sigmoid(self.slope * code + self.intercept)

    def score(self, code: float, message: float, words: float = 0.0) -> float:
        alarm = max(message - self.message_floor, 0)
        joint = _sigmoid(self.code_weight * code + self.message_weight * alarm + self.joint_intercept)
        # Most known fixes say so in their messages, so the fit alone would score the silent ones too low.
        # Nor may unusual code or an unusual history explain away a plain announcement.
        told = _sigmoid(self.words_slope * words + self.words_intercept)
        return max(joint, self.code_score(code) / 2, told if told >= self.plain_words else told**2 / self.plain_words)


@dataclass(frozen=True)
class Config:
    task: str
    """The kind of data set that it learned from: commits, messages or methods."""
    outputs: list[str]
    """The classes, or the words of a pretext task."""
    extraction: Extraction
    architecture: Architecture
    positive: str | None = None
    """The class whose probability is the score."""
    calibration: Calibration = field(default_factory=Calibration)
    projects: list[str] = field(default_factory=list)
    """Every project that the weights learned from, in pre-training too."""
    training: dict[str, Any] = field(default_factory=dict)
    """The data, settings and metrics that the card shows."""
    features: int = FEATURE_VERSION
    weaknesses: list[str] = field(default_factory=list)
    """The CWE ids that it can tell apart."""
    validation_projects: list[str] | None = None
    """The projects whose examples chose the epoch and the calibration. Format 1 does not record them."""

    @property
    def seen_projects(self) -> set[str]:
        """The projects on which a test of the model would not be fair."""
        return {*self.projects, *(self.validation_projects or ())}


def locate(model: str | os.PathLike[str]) -> Path:
    """Return the folder of a shipped model's name, or of a path."""
    names = sorted(path.name for path in SHIPPED.glob("*"))
    if isinstance(model, str) and model in names:
        return SHIPPED / model
    if not Path(model).is_dir():
        raise GitvecError(f"no model {os.fspath(model)!r}; give a model's folder or one of: {', '.join(names)}")
    return Path(model).absolute()


def read_folder(folder: Path, tasks: Sequence[str]) -> tuple[dict[str, Any], Weights]:
    """Return the settings and weights of a model that learned one of `tasks`."""
    with checking(folder):
        stored = json.loads((folder / CONFIG).read_bytes())
        if (version := stored.pop("format")) > FORMAT or stored.get("features", FEATURE_VERSION) != FEATURE_VERSION:
            raise GitvecError(f"the model {folder} (format {version}) is from a newer gitvec; upgrade to use it")
        if stored["task"] not in tasks:
            raise GitvecError(f"{folder.name} is a model of {stored['task']}; this needs one of {' or '.join(tasks)}")
        content = (folder / WEIGHTS).read_bytes()
        if zlib.crc32(content) != stored["checksum"]:
            raise ValueError(f"{WEIGHTS} does not match its checksum")
        return stored, load(content)


def write_folder(folder: Path, settings: dict[str, Any], weights: Weights, card: str) -> None:
    content = save({name: np.ascontiguousarray(array) for name, array in weights.items()})
    stored = {"format": FORMAT, "checksum": zlib.crc32(content), **settings}
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in ((WEIGHTS, content), (CARD, card.encode()), (CONFIG, json.dumps(stored, indent=1).encode())):
        with write_atomically(folder / name) as output:
            output.write(data)


def read_model(folder: Path) -> tuple[Config, Weights]:
    stored, weights = read_folder(folder, ("commits", "messages", "methods"))
    with checking(folder):
        del stored["checksum"]
        # Format 1 does not name the variant. There, only the paper's network has no subtokens.
        stored["architecture"].setdefault("variant", "default" if stored["architecture"]["subtokens"] else "paper")
        for key, kind in (("extraction", Extraction), ("architecture", Architecture), ("calibration", Calibration)):
            stored[key] = kind(**stored[key])
        return Config(**stored), weights


def write_model(folder: Path, config: Config, weights: Weights, card: str) -> None:
    write_folder(folder, asdict(config), weights, card)


def modified(folder: Path) -> tuple[int, ...]:
    """Return when each file last changed, so that a model is loaded again after it was replaced."""
    return tuple(file.stat().st_mtime_ns for file in sorted(folder.iterdir()))


@contextmanager
def checking(folder: Path) -> Iterator[None]:
    """Report whatever goes wrong in making sense of a model's files as damage."""
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        cause = f"no {Path(error.filename).name}" if isinstance(error, FileNotFoundError) else repr(error)
        raise GitvecError(f"the model {folder} is damaged ({cause}); copy or train it again") from None


def _sigmoid(logit: float) -> float:
    return 0.5 * (1 + math.tanh(logit / 2))
