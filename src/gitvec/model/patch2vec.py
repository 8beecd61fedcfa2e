"""The patch2vec network's forward pass in NumPy: a bag of path contexts in, a vector and logits out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from gitvec.model.base import Model
from gitvec.model.folder import Config, Weights
from gitvec.model.kernels import Floats, add_rows, attend
from gitvec.model.message import message_logit
from gitvec.model.vocabulary import Batch, Vocabulary, encode
from gitvec.syntax.bag import FLAG_VALUES, SHAPE, Bag
from gitvec.syntax.miner import COLUMNS
from gitvec.syntax.tokens import FEATURES

_BAGS_AT_ONCE = 16


@dataclass(frozen=True)
class Prediction:
    vector: Floats
    logits: Floats
    contexts: Floats
    """Each context's vector, after the context layer."""
    attention: Floats
    """Each context's weight in each head."""
    terminal_logits: Floats | None
    """Each terminal's part in the linear term."""


class ContextModel(Model):
    """A network that reads path contexts."""

    def __init__(self, config: Config, weights: Weights, folder: Path | None = None) -> None:
        super().__init__(config, weights, folder)
        self._tokens, self._paths = Vocabulary(weights["token_slots"]), Vocabulary(weights["path_slots"])
        self._layers = layers = {name: array.astype(np.float32) for name, array in weights.items()}
        size = config.architecture.dimensions
        # The context layer is linear before its tanh, so it can be applied to the whole table once, in advance.
        with threadpool_limits(1):  # Another number of threads would round differently.
            self._end_table = np.vstack([layers.pop("tokens.weight"), layers["flags"]]) @ layers["context.weight"].T
        self._path_table = layers.pop("paths.weight")
        self._first_flag = len(self._end_table) - FLAG_VALUES
        self._head_of = np.arange(size) // (size // config.architecture.heads)
        if (self._first_flag, len(self._path_table)) != (len(self._tokens.known) + 1, len(self._paths.known) + 1):
            raise ValueError("the tables do not match the vocabularies")

    def check(self) -> None:
        empty = np.zeros((1, FEATURES + 1), np.uint32), np.zeros((1, COLUMNS), np.uint32)
        if len(self.predict(Bag(*empty, np.zeros(len(SHAPE), np.float32))).logits) != len(self.config.outputs):
            raise ValueError("the head does not match the outputs")

    def vectors(self, bags: Sequence[Bag]) -> Floats:
        """Return only the vectors. Bags are computed several at a time, which is much quicker for small ones."""
        chunks = (bags[start : start + _BAGS_AT_ONCE] for start in range(0, len(bags), _BAGS_AT_ONCE))
        none = np.empty((0, self.config.architecture.dimensions), np.float32)
        return np.concatenate([none, *(self._attend(chunk)[-1] for chunk in chunks)])

    def _attend(self, bags: Sequence[Bag]) -> tuple[Batch, Floats, Floats, Floats]:
        """Return the encoded bags, their contexts, the attention on those, and a vector for each bag."""
        architecture = self.config.architecture
        batch = encode(bags, self._tokens, self._paths, architecture)
        ends = self._end_table.take(self._first_flag + batch.flags, axis=0)
        add_rows(self._end_table, batch.tokens, ends)
        shares, rows = ends.reshape(-1, architecture.dimensions), batch.end_shares
        contexts = shares.take(rows[:, 0], axis=0)
        add_rows(shares, rows[:, 1:].copy(), contexts)
        add_rows(self._path_table, batch.paths, contexts)
        np.tanh(contexts, out=contexts)
        attention = np.empty((len(contexts), architecture.heads), np.float32)
        vectors = np.zeros((len(bags), architecture.dimensions), np.float32)
        by_head = vectors.reshape(len(bags), architecture.heads, -1)
        attend(contexts, batch.context_counts, self._layers["attention.weight"], attention, by_head)
        return batch, contexts, attention, vectors

    def predict(self, bag: Bag) -> Prediction:
        architecture, layers = self.config.architecture, self._layers
        batch, contexts, attention, (vector,) = self._attend([bag])
        logits = layers["head.weight"] @ vector + layers["head.bias"]
        if architecture.shape:
            hidden = np.maximum(layers["shape.0.weight"] @ batch.sizes[0] + layers["shape.0.bias"], 0)
            logits += layers["shape.2.weight"] @ hidden + layers["shape.2.bias"]
        terminal_logits = None
        if architecture.linear:
            table = layers["linear.weight"].reshape(-1, len(logits))
            terminal_logits = (
                table[batch.tokens * FLAG_VALUES + batch.flags[:, None]].sum(axis=1) * len(batch.tokens) ** -0.5
            )
            logits += terminal_logits.sum(axis=0)
        return Prediction(vector, logits, contexts, attention, terminal_logits)

    def scores(self, prediction: Prediction, message: str) -> tuple[float, float]:
        """Return the score with the message, and the score of the code alone."""
        code, calibration = self.log_odds(prediction.logits), self.config.calibration
        if "message" not in self._layers:
            return calibration.code_score(code), calibration.code_score(code)
        return calibration.score(code, message_logit(self._layers["message"], message)), calibration.code_score(code)

    def contributions(self, prediction: Prediction) -> tuple[Floats, Floats | None]:
        """Return how much each context and each terminal adds to the log-odds. The bias and the sizes are left out."""
        others = np.exp(prediction.logits - np.delete(prediction.logits, self._positive).max(), dtype=np.float64)
        others[self._positive] = 0
        direction = (-others / others.sum()).astype(np.float32)
        direction[self._positive] = 1
        by_head = np.zeros((len(self._head_of), self.config.architecture.heads), np.float32)
        by_head[np.arange(len(self._head_of)), self._head_of] = direction @ self._layers["head.weight"]
        contexts = (prediction.contexts @ by_head * prediction.attention).sum(axis=1)
        return contexts, None if prediction.terminal_logits is None else prediction.terminal_logits @ direction
