"""Train the patch2vec network."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gitvec.model.base import Model
from gitvec.model.folder import Weights
from gitvec.model.settings import Architecture
from gitvec.model.vocabulary import Batch, Vocabulary, encode
from gitvec.training.datasets.format import Example, Indices
from gitvec.training.network.fitting import Learner, Schedule, inherit
from gitvec.training.network.loader import thinned
from gitvec.training.network.patch2vec import Network
from gitvec.training.network.tasks import FIX_OUTPUT, Task

_TRANSFERRED = ("tokens.weight", "paths.weight", "flags", "context.weight", "attention.weight")


class ContextLearner(Learner):
    network: Network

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
        self._tokens, self._paths = vocabularies
        network = Network(architecture, len(self._tokens.known), len(self._paths.known), len(outputs), schedule.dropout)
        network.fused = device.type == "cpu"
        if init:
            inherit(network, init, _TRANSFERRED)
            if positive is not None and FIX_OUTPUT in init.config.outputs:
                _inherit_fix_output(network, init, outputs.index(positive))
        super().__init__(network, schedule, device)

    def weights(self) -> Weights:
        return super().weights() | {"token_slots": self._tokens.known, "path_slots": self._paths.known}

    def _logits(self, examples: Sequence[Example]) -> Tensor:
        return self.network(self._encode(examples))[1]  # type: ignore[no-any-return]

    def _loss(self, task: Task, indices: Indices, examples: Sequence[Example], random: np.random.Generator) -> Tensor:
        batch = thinned(self._encode(examples), self.schedule.contexts, self.schedule.token_dropout, random)
        with self._autocast():
            _, logits = self.network(batch)
        return task.loss(logits.float(), indices, examples)

    def _encode(self, examples: Sequence[Example]) -> Batch:
        return encode([example.bag for example in examples], self._tokens, self._paths, self.network.architecture)


def _inherit_fix_output(network: Network, init: Model, positive: int) -> None:
    """Start the positive class from what pre-training learned of fixes, instead of from nothing."""
    state, fix_output = network.state_dict(), init.config.outputs.index(FIX_OUTPUT)
    for name in state.keys() & init.weights.keys() - set(_TRANSFERRED):
        inherited = torch.from_numpy(init.weights[name].astype(np.float32))
        if name.startswith(("head.", "shape.2.")):
            state[name].zero_()[positive] = inherited[fix_output]
        elif name.startswith("shape."):
            state[name][:] = inherited
