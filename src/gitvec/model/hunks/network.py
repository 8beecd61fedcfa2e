"""The hunk network's forward pass in NumPy: hunks of tokens in, a vector and logits out.

Convolutions read each hunk on its own and give it the log-odds of being a fix. A commit counts as
much as its best hunk, so a fix stands out however many other edits surround it. These
log-odds are averaged with those of the linear model in `grams.py`, which a model of format 2 lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitvec.model.base import Model
from gitvec.model.folder import Config, Weights
from gitvec.model.hunks.batch import DILATIONS, FLAG_TRAITS, SHARPNESS, SIZE_PENALTY, encode_hunks, peaks, table_rows
from gitvec.model.hunks.convolution import Convolution, convolve
from gitvec.model.hunks.grams import Grams
from gitvec.model.hunks.surroundings import SIZE_FACTS, Numbers, Surroundings, loudest_words
from gitvec.model.hunks.traits import commit_traits
from gitvec.model.hunks.weakness_words import WeaknessWords
from gitvec.model.kernels import Floats
from gitvec.model.vocabulary import Vocabulary
from gitvec.syntax.text.hunks import COLUMNS, FIRST, FLAGS, SIDE, Tokens, owners, starts

NORM_EPSILON = 1e-5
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
        tokens = layers.pop("tokens.weight")
        if len(tokens) != len(self._vocabulary.known) + 1:
            raise ValueError("the table does not match the vocabulary")
        flags = (FLAG_TRAITS[:, :, None] * layers["flags"]).sum(1)
        self._table = np.empty((len(tokens) * SIDE + len(flags), tokens.shape[1]), np.float32)
        np.multiply(tokens[:, None], layers["sides"], out=self._table[: -len(flags)].reshape(len(tokens), SIDE, -1))
        self._table[-len(flags) :] = flags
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
        parts = [self._read(part) for part in np.split(tokens, starts(tokens)[_HUNKS_AT_ONCE::_HUNKS_AT_ONCE])]
        hunks, saliences = map(np.concatenate, zip(*parts, strict=True))
        fixes, attention, bulk = self._linear("verdicts", hunks).T
        shares, log_odds = _softmax(SHARPNESS * fixes), np.logaddexp.reduce(SHARPNESS * fixes) / SHARPNESS
        if self._grams:
            log_odds = (log_odds + self._grams.log_odds(tokens, tokens[owners(tokens) == fixes.argmax()])) / 2
        else:  # Nothing else in such a model sees the commit as a whole.
            size = np.logaddexp(0, bulk).sum()
            log_odds = log_odds - SIZE_PENALTY * size / (1 + size)
        if sizes and (penalties := self.config.calibration.penalties):
            log_odds = log_odds - np.dot(penalties, commit_traits(tokens, sizes))
        vector = _softmax(attention) @ hunks
        others = self._linear("head", vector)
        if self.config.positive is not None:
            logits = np.insert(others - np.logaddexp.reduce(others), self._positive, log_odds)
        else:
            logits = np.append(others, log_odds)[: len(self.config.outputs)]
        return HunkPrediction(vector, logits, self._linear("weakness", shares @ hunks), shares, saliences)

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
        beliefs = _softmax(logits)[: len(names)]
        return names[int(beliefs.argmax())] if beliefs.max() >= self.config.calibration.weakness_belief else None

    def _read(self, tokens: Tokens) -> tuple[Floats, NDArray[np.float64]]:
        """Return each hunk's vector and each token's salience."""
        batch = encode_hunks([tokens], self._vocabulary)
        features, is_token = table_rows(batch.rows, batch.flags, len(self._vocabulary.known) + 1), batch.flags > 0
        states, rows = convolve(self._table, features, self._convolutions)
        channels = states @ self._layers["channels.weight"].T
        positions = peaks(channels, rows, batch.spans)
        pooled = channels[rows[positions], np.arange(channels.shape[1])] + self._layers["channels.bias"]
        pooled = (pooled - pooled.mean(1, keepdims=True)) / np.sqrt(pooled.var(1, keepdims=True) + NORM_EPSILON)
        hunks = np.maximum(self._linear("hunk", pooled), 0)

        # A channel's part in its hunk's log-odds goes to the token at which that channel peaked.
        slopes = ((hunks > 0) * self._layers["verdicts.weight"][0]) @ self._layers["hunk.weight"]
        credits = np.maximum(slopes * (pooled - pooled.min(1, keepdims=True)), 0)
        saliences = np.bincount(positions.ravel(), credits.ravel(), len(is_token))[is_token].astype(np.float64)
        return hunks, saliences

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._layers[f"{name}.weight"].T + self._layers[f"{name}.bias"]


def _softmax(logits: Floats) -> Floats:
    return np.exp(logits - np.logaddexp.reduce(logits))  # type: ignore[no-any-return]
