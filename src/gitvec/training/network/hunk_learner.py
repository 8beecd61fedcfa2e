"""Train the hunk network, on commits and on their reverts."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gitvec.model.base import Model
from gitvec.model.folder import Weights
from gitvec.model.hunks.batch import encode_hunks
from gitvec.model.settings import Architecture
from gitvec.model.vocabulary import Vocabulary
from gitvec.syntax.text.hunks import HEADER_ROWS, Tokens, reverted, starts
from gitvec.training.datasets.format import Example, Indices
from gitvec.training.network.fitting import Learner, Schedule, inherit
from gitvec.training.network.hunks import HunkNetwork, HunkOutputs
from gitvec.training.network.tasks import FIX_OUTPUT, Task

# Matrix kernels are built anew for each shape, so the number of positions is rounded up.
_ROW_MULTIPLE = 2048
_WEAKNESS_WEIGHT = 0.3
_PATH_DROPOUT = 0.25


class HunkLearner(Learner):
    network: HunkNetwork

    def __init__(
        self,
        architecture: Architecture,
        vocabularies: Sequence[Vocabulary],
        outputs: Sequence[str],
        schedule: Schedule,
        device: torch.device,
        init: Model | None = None,
        positive: str | None = None,
    ) -> None:
        torch.manual_seed(schedule.seed)
        self._tokens, self._outputs = vocabularies[0], len(outputs)
        self._positive = None if positive is None else outputs.index(positive)
        others = sum(output not in (positive, FIX_OUTPUT) for output in outputs)
        network = HunkNetwork(architecture, len(self._tokens.known), others, schedule.dropout)
        network.fused = device.type == "cpu"
        if init:
            inherit(network, init, [name for name in network.state_dict() if not name.startswith(("head", "weakness"))])
        super().__init__(network, schedule, device)

    def weights(self) -> Weights:
        return super().weights() | {"token_slots": self._tokens.known}

    def _logits(self, examples: Sequence[Example]) -> Tensor:
        batch = encode_hunks([example.hunks for example in examples], self._tokens, _ROW_MULTIPLE)
        with self._autocast():
            return self._arranged(self.network(batch))

    def _loss(self, task: Task, indices: Indices, examples: Sequence[Example], random: np.random.Generator) -> Tensor:
        schedule, count = self.schedule, len(examples)
        commits = [_first_hunks(example.hunks, schedule.hunks) for example in examples]
        # Undoing a fix touches the same words, so only the direction of the change can tell the two apart.
        undone = np.flatnonzero(random.random(count) < schedule.reverts * task.beliefs(indices))
        batch = encode_hunks(commits + [reverted(commits[place]) for place in undone], self._tokens, _ROW_MULTIPLE)
        batch.rows[random.random(batch.rows.shape, np.float32) < schedule.token_dropout] = 0
        # Pre-training would learn from paths which folders get security commits, and little of the code.
        hidden = random.random(len(batch.spans)) < (1 if self._positive is None else _PATH_DROPOUT)
        batch.rows[(batch.spans[hidden, :1] + np.arange(HEADER_ROWS)).ravel(), 1:] = 0
        with self._autocast():
            outputs: HunkOutputs = self.network(batch)
        loss = task.loss(self._arranged(outputs)[:count], indices, examples)
        importance = torch.from_numpy(task.importance(indices)).to(self.device)
        loss = loss + (importance[undone] * functional.softplus(outputs.log_odds[count:])).sum() / count
        weaknesses = torch.from_numpy(task.weaknesses(indices)).long().to(self.device)
        misses = functional.cross_entropy(outputs.weaknesses[:count], weaknesses, ignore_index=-1, reduction="sum")
        return loss + _WEAKNESS_WEIGHT * misses / count

    def _arranged(self, outputs: HunkOutputs) -> Tensor:
        """Return the logits in the order of the task's outputs."""
        log_odds = outputs.log_odds[:, None]
        if self._positive is None:
            return torch.cat([outputs.others, log_odds], 1)[:, : self._outputs]
        others = outputs.others.log_softmax(1)
        return torch.cat([others[:, : self._positive], log_odds, others[:, self._positive :]], 1)


def _first_hunks(tokens: Tokens, most: int) -> Tokens:
    firsts = starts(tokens)
    return tokens if len(firsts) <= most else tokens[: firsts[most]]
