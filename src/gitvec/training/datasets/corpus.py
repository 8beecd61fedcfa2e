"""The few numbers about each example that splitting and training need in memory."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.model.settings import MOST_WEAKNESSES
from gitvec.training.datasets.format import Dataset, Indices, Row
from gitvec.training.datasets.labels import POSITIVE_NAMES

_VALIDATION_SHARE = 0.15
_MOST_VALIDATION = 20_000
_ENOUGH_PROJECTS = 8
_ENOUGH_FOR_A_WEAKNESS = 20
_MOST_REPEATS = 10


@dataclass(frozen=True)
class Corpus:
    dataset: Dataset
    classes: list[str]
    """Empty for a pretext task."""
    positive: str | None
    labels: NDArray[np.int32]
    project_names: list[str]
    projects: NDArray[np.int32]
    times: NDArray[np.float32]
    hard: NDArray[np.bool_]
    """Which examples are hard negatives: they are learned from, but are not a fair sample to measure on."""
    beliefs: NDArray[np.float32]
    """The probability that each example is of the positive class."""
    weights: NDArray[np.float32]
    weakness_names: list[str]
    weaknesses: NDArray[np.int32]
    """Each example's place in `weakness_names`, or -1."""

    @classmethod
    def read(cls, dataset: Dataset, positive: str | None = None, classes: list[str] | None = None) -> "Corpus":
        """`classes` and `positive` may come from a model that this data set is to test."""
        if classes is None:
            classes = sorted(dataset.labels)
            if len(classes) == 1:
                raise GitvecError(
                    f"every example in {dataset.path} is labelled {classes[0]!r}; training needs two classes, "
                    "so add rows of another, or build it with --negatives 1 from rows that have no probability"
                )
        if unknown := set(dataset.labels) - set(classes):
            raise GitvecError(f"{dataset.path} has the label {min(unknown)!r}, but the model knows only {classes}")
        if positive is not None and positive not in classes:
            raise GitvecError(f"{positive!r} is not a label of {dataset.path}; it has {', '.join(classes) or 'none'}")
        if classes and positive is None:
            named = [name for name in classes if name.lower() in POSITIVE_NAMES]
            positive = named[0] if named else min(classes, key=dataset.labels.__getitem__)
        names = sorted(dataset.projects)
        # A row's probability is that of being a fix, so it says nothing when another class is scored.
        is_soft = (positive or "").lower() in POSITIVE_NAMES
        class_ids, project_ids = ({name: index for index, name in enumerate(values)} for values in (classes, names))
        weakness_ids: dict[str, int] = defaultdict(count().__next__)
        table = np.fromiter(
            (
                (
                    class_ids.get(row.label, 0),
                    project_ids[row.project],
                    datetime.fromisoformat(row.date).timestamp() if row.date else 0,
                    row.origin == "hard",
                    row.probability if is_soft and row.probability is not None else row.label == positive,
                    row.weight,
                    weakness_ids[row.weakness] if row.weakness and row.label == positive else -1,
                )
                for row in dataset.rows()
            ),
            "i4, i4, f4, ?, f4, f4, i4",
        )
        labels, projects, times, hard, beliefs, weights, weaknesses = (table[name] for name in table.dtype.names or ())
        return cls(
            dataset,
            classes,
            positive,
            labels,
            names,
            projects,
            times,
            hard,
            beliefs,
            weights,
            list(weakness_ids),
            weaknesses,
        )

    def with_common_weaknesses(self, indices: Indices) -> "Corpus":
        """Keep only the weaknesses that these examples have often enough to learn, the commonest first."""
        found = self.weaknesses[indices]
        counts = Counter(self.weakness_names[place] for place in found[found >= 0].tolist())
        common = sorted(counts, key=lambda name: (-counts[name], name))[:MOST_WEAKNESSES]
        learned = [name for name in common if counts[name] >= _ENOUGH_FOR_A_WEAKNESS]
        places = [learned.index(name) if name in learned else -1 for name in self.weakness_names]
        return replace(self, weakness_names=learned, weaknesses=np.array([*places, -1], np.int32)[self.weaknesses])

    @property
    def is_positive(self) -> NDArray[np.bool_]:
        return np.equal(self.labels, self.classes.index(self.positive or ""))

    @cached_property
    def repeats(self) -> NDArray[np.float32]:
        """Each example's visits in an epoch. Several small steps towards a heavy one teach more than a large one."""
        return np.ceil(self.weights).clip(1, _MOST_REPEATS).astype(np.float32)

    def visits(self, indices: Indices) -> Indices:
        repeats = self.repeats[indices]
        return np.concatenate([indices[repeats > turn] for turn in range(int(repeats.max()))])

    def distinct(self) -> Indices:
        """Collapse backports: keep one example of each group, a positive one if there is any."""
        groups = self.dataset.groups
        if not self.classes:
            return groups
        order = np.lexsort((~self.is_positive, groups))
        return np.sort(order[np.unique(groups[order], return_index=True)[1]])

    def projects_of(self, indices: Indices) -> list[str]:
        return [self.project_names[project] for project in np.unique(self.projects[indices]).tolist()]

    def outside(self, projects: Collection[str], indices: Indices) -> Indices:
        """Keep the examples of all other projects."""
        return indices.compress(np.isin(self.project_names, list(projects), invert=True)[self.projects[indices]])

    def rows(self, indices: Indices) -> list[Row]:
        """`indices` must ascend."""
        wanted = np.zeros(len(self.labels), bool)
        wanted[indices] = True
        return list(compress(self.dataset.rows(), wanted))

    def messages(self, indices: Indices) -> list[str]:
        return [row.message for row in self.rows(indices)]

    def hold_out(self, indices: Indices, seed: int, *, by_project: bool = True) -> tuple[Indices, Indices]:
        """Split off examples for early stopping: whole projects if there are enough, else whole groups."""
        by_project &= len(np.unique(self.projects[indices])) >= _ENOUGH_PROJECTS
        blocks, members, sizes = np.unique(
            (self.projects if by_project else self.dataset.groups)[indices], return_inverse=True, return_counts=True
        )
        room = min(_VALIDATION_SHARE * len(indices), _MOST_VALIDATION)
        held = np.zeros(len(blocks), bool)
        for block in np.random.default_rng(zlib.crc32(b"hold out %d" % seed)).permutation(len(blocks)):
            if sizes[block] <= room:
                held[block], room = True, room - sizes[block]
        train, validation = indices[~held[members]], indices[held[members]]
        # With a class missing on either side, early stopping would only mislead.
        if len({len(np.unique(self.labels[part])) for part in (indices, train, validation)}) > 1:
            return indices, indices[:0]
        return train, validation
