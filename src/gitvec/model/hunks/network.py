"""The hunk network's forward pass in NumPy: hunks of tokens in, a vector and logits out.

Convolutions read each hunk on its own and give it the log-odds of being a fix. A commit counts as
much as its best hunk, so a fix stands out however many other edits surround it. These
log-odds are averaged with those of the linear model in `grams.py`, which a model of format 2 lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitvec.model.base import Model
from gitvec.model.folder import Config, Weights
from gitvec.model.hunks import steps
from gitvec.model.hunks.batch import DILATIONS, FLAG_TRAITS, SIZE_PENALTY
from gitvec.model.hunks.convolution import Convolution, convolve
from gitvec.model.hunks.grams import Grams
from gitvec.model.hunks.surroundings import SIZE_FACTS, Numbers, Surroundings, loudest_words
from gitvec.model.hunks.traits import commit_traits
from gitvec.model.hunks.weakness_words import WeaknessWords
from gitvec.model.kernels import Floats
from gitvec.model.vocabulary import Vocabulary
from gitvec.syntax.text.hunks import COLUMNS, FIRST, FLAGS, SIDE, Tokens, starts

_HUNKS_AT_ONCE = 32
_NOT_LAYERS = {"prose", "token_slots", "grams.weight", "weakness_words.slots", "weakness_words.weight"}


@dataclass(frozen=True)
class HunkPrediction:
    vector: Floats
    logits: Floats
    weakness_logits: Floats
    shares: Floats
    """Each hunk's part in the commit's log-odds. They sum to 1."""
    saliences: NDArray[np.float64]
    """How much each token raised the log-odds of its own hunk."""


class HunkModel(Model):
    """A network that reads hunks."""

    def __init__(self, config: Config, weights: Weights, folder: Path | None = None) -> None:
        super().__init__(config, weights, folder)
        self.surroundings = Surroundings(weights) if "prose" in weights else None
        self._vocabulary = Vocabulary(weights["token_slots"])
        self._grams = Grams(weights) if "grams.weight" in weights else None
        self._weakness_words = WeaknessWords(weights) if "weakness_words.slots" in weights else None
        self._layers = layers = {name: weights[name].astype(np.float32) for name in weights.keys() - _NOT_LAYERS}
        words, flags = layers["tokens.weight"], (FLAG_TRAITS[:, :, None] * layers["flags"]).sum(1)
        if len(words) != len(self._vocabulary.known) + 1:
            raise ValueError("the table does not match the vocabulary")
        # Kernels do not check the bounds of their arrays.
        if not (
            layers["sides"].shape == (SIDE, words.shape[1]) == (SIDE, flags.shape[1])
            and layers["channels.bias"].shape == layers["channels.weight"].shape[:1]
            and len(layers["verdicts.weight"]) > steps.BULK
        ):
            raise ValueError("the layers do not match each other")
        self._tables = words, layers["sides"], flags
        self._convolutions = []
        for layer, reach in enumerate(DILATIONS):
            taps, bias = (layers[f"convolutions.{layer}.{part}"] for part in ("weight", "bias"))
            self._convolutions.append(Convolution(reach, np.hstack([*taps[:, :, 0].T]), bias))

    def check(self) -> None:
        tokens = np.zeros((1, COLUMNS), np.uint32)
        tokens[0, FLAGS] = FIRST
        if len(self.predict(tokens, [0] * len(SIZE_FACTS)).logits) != len(self.config.outputs):
            raise ValueError("the head does not match the outputs")

    def predict(self, tokens: Tokens, sizes: Sequence[float] = ()) -> HunkPrediction:
        """Without the commit's `SIZE_FACTS`, its traits are left out of the log-odds."""
        bounds = [*starts(tokens).tolist(), len(tokens)]
        parts = [self._read(tokens[start:stop]) for start, stop in pairwise([*bounds[:-1:_HUNKS_AT_ONCE], len(tokens)])]
        hunks, saliences = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        verdicts = self._linear("verdicts", hunks)
        log_odds, shares, vector, of_fixes = steps.combine(hunks, verdicts)
        if self._grams:
            best = verdicts[:, steps.FIX].argmax()
            log_odds = (log_odds + self._grams.log_odds(tokens, tokens[bounds[best] : bounds[best + 1]])) / 2
        else:  # Nothing else in such a model sees the commit as a whole.
            size = np.logaddexp(0, verdicts[:, steps.BULK]).sum()
            log_odds -= SIZE_PENALTY * size / (1 + size)
        if sizes and (penalties := self.config.calibration.penalties):
            log_odds -= sum(
                penalty * trait for penalty, trait in zip(penalties, commit_traits(tokens, sizes), strict=True)
            )
        others = self._linear("head", vector)
        if self.config.positive is not None:
            logits = (others - np.logaddexp.reduce(others)).tolist()
            logits.insert(self._positive, log_odds)
        else:
            logits = [*others, log_odds][: len(self.config.outputs)]
        return HunkPrediction(
            vector, np.array(logits, np.float32), self._linear("weakness", of_fixes), shares, saliences
        )

    def scores(self, code_log_odds: Sequence[float], inputs: Sequence[Sequence[float]] | Numbers) -> list[float]:
        """Return `score` for commits whose second stage has these inputs."""
        assert self.surroundings
        around, words = self.surroundings.log_odds(inputs).tolist(), loudest_words(inputs).tolist()
        return list(map(self.config.calibration.score, code_log_odds, around, words))

    @property
    def reads_weakness_words(self) -> bool:
        return self._weakness_words is not None

    def weakness(self, prediction: HunkPrediction, message: str = "") -> str | None:
        """The likeliest weakness, should the commit be a fix, or None if the model is unsure."""
        if not (names := self.config.weaknesses):
            return None
        logits = prediction.weakness_logits
        if self._weakness_words and message:
            logits = logits[: len(names)] + self._weakness_words.logits(message)
        beliefs = steps.softmax(logits, 1.0)[0].tolist()[: len(names)]
        belief = max(beliefs)
        return names[beliefs.index(belief)] if belief >= self.config.calibration.weakness_belief else None

    def _read(self, tokens: Tokens) -> tuple[Floats, NDArray[np.float64]]:
        """Return each hunk's vector and each token's salience."""
        states, rows, spans = steps.embed(tokens, self._vocabulary.rows(tokens), *self._tables)
        states, rows = convolve(states, rows, self._convolutions)
        channels = states @ self._layers["channels.weight"].T
        pooled, positions = steps.pool(channels, rows, spans, self._layers["channels.bias"])
        hunks = np.maximum(self._linear("hunk", pooled), 0)
        slopes = ((hunks > 0) * self._layers["verdicts.weight"][steps.FIX]) @ self._layers["hunk.weight"]
        return hunks, steps.saliences(slopes, pooled, positions, spans)

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._layers[f"{name}.weight"].T + self._layers[f"{name}.bias"]
