"""The settings that decide what a network reads, and how large it is."""

from dataclasses import dataclass
from typing import Literal

from gitvec.errors import GitvecError

MOST_WEAKNESSES = 32


@dataclass(frozen=True)
class Architecture:
    dimensions: int = 128
    heads: int = 4
    """Each head attends to the contexts on its own and fills its share of the vector."""
    tokens: int = 20_000
    """The most terminals and subtokens that get an embedding."""
    paths: int = 12_000
    subtokens: bool = True
    """Whether a terminal is also read as its subtokens, and a path also as its two halves."""
    flags: bool = True
    """Whether the network is told if each terminal was added or removed, was edited, or is in a test."""
    shape: bool = True
    """Whether the head also sees the sizes of the change. Stored models give the setting and its weights this name."""
    linear: bool = True
    """Whether a linear model of the terminals is added to the network's logits."""
    reads_hunks: bool = False
    """Whether this is the hunk network, which needs no path contexts. Only `dimensions` and `tokens` then apply."""
    variant: Literal["default", "paper"] = "default"
    """Which network of path contexts this is. The paper's is also trained as the paper describes."""

    @property
    def name(self) -> str:
        """Its key in `ARCHITECTURES`."""
        return "hunks" if self.reads_hunks else self.variant

    def __post_init__(self) -> None:
        if min(self.dimensions, self.heads, self.tokens, self.paths) < 1 or self.dimensions % self.heads:
            raise GitvecError(f"sizes must be positive, and dimensions a multiple of heads, not {self}")


ARCHITECTURES = {
    "default": Architecture(),
    "hunks": Architecture(dimensions=192, tokens=30_000, shape=False, linear=False, reads_hunks=True),
    "paper": Architecture(
        heads=1, tokens=50_000, paths=50_000, subtokens=False, flags=False, shape=False, linear=False, variant="paper"
    ),
}
