"""The training loop: early stopping, checkpoints and resuming."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from gitvec.errors import GitvecError
from gitvec.model.base import Model
from gitvec.model.folder import Weights
from gitvec.runtime.workers import Progress
from gitvec.storage.files import write_atomically
from gitvec.training.datasets.format import Dataset, Example, Indices
from gitvec.training.network.loader import batches
from gitvec.training.network.optimizer import RowAdam
from gitvec.training.network.tasks import Task

_TABLES = ("tokens.weight", "paths.weight", "linear.weight")
_WARM_UP = 0.03
_PREDICTION_BATCH = 128


@dataclass(frozen=True)
class Schedule:
    """How a network is trained."""

    epochs: int
    batch_size: int = 32
    learning_rate: float = 0.002
    table_rate: float = 0.005
    linear_rate: float = 0.003
    dropout: float = 0.25
    token_dropout: float = 0.1
    contexts: int = 200
    """About how many of a bag's contexts one step sees."""
    patience: int = 3
    seed: int = 0
    teacher_weight: float = 6.0
    """How much a teacher's soft labels count beside the words of the messages."""
    hunks: int = 12
    """How many of a commit's hunks one step sees."""
    reverts: float = 0.4
    """The share of fixes that the hunk network also sees undone, as examples of no fix."""

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size, self.patience) < 1 or self.learning_rate <= 0 or self.seed < 0:
            raise GitvecError("epochs, batch size, patience and learning rate must be positive, and the seed 0 or more")


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise GitvecError(f"unknown device {name!r}; choose auto, cpu or cuda")
    if name == "cuda" and not torch.cuda.is_available():
        raise GitvecError("torch finds no CUDA device; use --device cpu, or install a CUDA build of torch")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def inherit(network: nn.Module, init: Model, names: Iterable[str]) -> None:
    """Copy some of a model's weights. The rows of new words keep their random values."""
    for name in names:
        inherited = torch.from_numpy(init.weights[name].astype(np.float32))
        network.state_dict()[name][: len(inherited)] = inherited


class Learner(ABC):
    """A network on a device, with its optimizers."""

    def __init__(self, network: nn.Module, schedule: Schedule, device: torch.device) -> None:
        self.network, self.schedule, self.device = network.to(device), schedule, device
        named = dict(self.network.named_parameters())
        rates = dict.fromkeys(_TABLES, schedule.table_rate) | {"linear.weight": schedule.linear_rate}
        self._optimizers = (
            torch.optim.Adam([named[name] for name in named if name not in rates], schedule.learning_rate, fused=True),
            *(RowAdam([named[name]], rate) for name, rate in rates.items() if name in named),
        )
        self._half = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else _cpu_has_bfloat16()

    def fit(
        self,
        dataset: Dataset,
        indices: Indices,
        task: Task,
        validation_loss: Callable[[], float] | None,
        checkpoint: tuple[Path, str] | None = None,
        progress: Progress | None = None,
    ) -> list[float]:
        """Train, and keep the epoch with the lowest validation loss. Returns each epoch's loss.

        `checkpoint` is a file, and a text that identifies this run; only the same run resumes from it.
        """
        schedule, indices = self.schedule, task.visits(indices, self.schedule.seed)
        losses, best = self._resume(*checkpoint) if checkpoint else ([], {})
        total = schedule.epochs * len(indices)
        while len(losses) < schedule.epochs and (not losses or len(losses) - np.argmin(losses) <= schedule.patience):
            # Seeding each epoch makes a resumed run equal to an unbroken one.
            random = np.random.default_rng([schedule.seed, len(losses)])
            torch.manual_seed(int(random.integers(2**31)))
            done = len(losses) * len(indices)
            self.network.train()
            for chosen, examples in batches(dataset, indices, schedule.batch_size, random):
                done += len(chosen)
                self._step(
                    self._loss(task, chosen, examples, random), min(done / total / _WARM_UP, 1.02 - done / total)
                )
                if progress:
                    progress(done, total)
            losses.append(validation_loss() if validation_loss else -len(losses))
            if not math.isfinite(losses[-1]):
                raise GitvecError("training diverged; lower the learning rate")
            if losses[-1] == min(losses):
                best = {name: value.clone() for name, value in self.network.state_dict().items()}
            if checkpoint:
                self._save(*checkpoint, losses, best)
        self.network.load_state_dict(best)
        return losses

    def predict(self, dataset: Dataset, indices: Indices) -> Iterator[tuple[Indices, list[Example], Tensor]]:
        """Yield each batch's indices, examples and logits."""
        self.network.eval()
        for chosen, examples in batches(dataset, indices, _PREDICTION_BATCH):
            with torch.no_grad():
                logits = self._logits(examples)
            yield chosen, examples, logits

    def loss(self, dataset: Dataset, indices: Indices, task: Task) -> float:
        parts = self.predict(dataset, indices)
        return sum(float(task.loss(logits, at, examples)) * len(at) for at, examples, logits in parts) / len(indices)

    def weights(self) -> Weights:
        arrays = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        # Half precision halves the files, and moves a logit by about a thousandth.
        return {name: array.astype(np.float16) if array.size > 2**16 else array for name, array in arrays.items()}

    @abstractmethod
    def _logits(self, examples: Sequence[Example]) -> Tensor: ...

    @abstractmethod
    def _loss(self, task: Task, indices: Indices, examples: Sequence[Example], random: np.random.Generator) -> Tensor:
        """Return the loss of one training step, with random parts of each example hidden."""

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self._half)

    def _step(self, loss: Tensor, pace: float) -> None:
        loss.backward()
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * pace
            optimizer.step()
            optimizer.zero_grad()

    def _save(self, path: Path, run: str, losses: list[float], best: dict[str, Tensor]) -> None:
        tensors = {"losses": torch.tensor(losses, dtype=torch.float64)}
        tensors |= {f"now/{name}": value for name, value in self.network.state_dict().items()}
        tensors |= {f"best/{name}": value for name, value in best.items()}
        for number, optimizer in enumerate(self._optimizers):
            for parameter, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{number}/{parameter}/{name}": value for name, value in state.items()}
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as output:
            output.write(save({name: value.cpu() for name, value in tensors.items()}, {"run": run}))

    def _resume(self, path: Path, run: str) -> tuple[list[float], dict[str, Tensor]]:
        if not path.exists():
            return [], {}
        try:
            with safe_open(path, "pt") as file:
                if file.metadata()["run"] != run:
                    raise GitvecError(f"{path} is from a run with other data or settings; repeat those, or delete it")
            tensors = load_file(path)
        except SafetensorError as error:
            raise GitvecError(f"{path} is damaged ({error}); delete it to start again") from None
        self.network.load_state_dict(_under("now", tensors))
        for number, optimizer in enumerate(self._optimizers):
            stored = optimizer.state_dict()
            stored["state"] = {key: _under(f"{number}/{key}", tensors) for key in stored["param_groups"][0]["params"]}
            optimizer.load_state_dict(stored)
        return tensors["losses"].tolist(), _under("best", tensors)


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(f"{prefix}/"): value for name, value in tensors.items() if name.startswith(f"{prefix}/")}


def _cpu_has_bfloat16() -> bool:
    """Without instructions for it, bfloat16 is slower than float32."""
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
