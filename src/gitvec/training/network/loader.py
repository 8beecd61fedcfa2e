"""Stream a data set's examples in shuffled batches, and count its vocabulary, in constant memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gitvec.model.settings import Architecture
from gitvec.model.vocabulary import SLOT_BITS, Batch, Vocabulary, path_features, slots, token_features
from gitvec.syntax.text import hunks
from gitvec.training.datasets.format import Dataset, Example, Indices

_BLOCK = 32
_WINDOW = 8192
_COUNTED_EXAMPLES = 120_000
_MANY_PROJECTS = 10


def batches(
    dataset: Dataset, indices: Indices, size: int, random: np.random.Generator | None = None
) -> Iterator[tuple[Indices, list[Example]]]:
    """Yield indices and their examples. To shuffle, blocks from all over the data set are mixed in memory."""
    blocks = np.arange(0, len(indices), _BLOCK)
    if random:
        random.shuffle(blocks)
    window = max(1, _WINDOW // _BLOCK)
    for first in range(0, len(blocks), window):
        chosen = np.concatenate([indices[start : start + _BLOCK] for start in np.sort(blocks[first : first + window])])
        examples = list(dataset.examples(chosen))
        order = random.permutation(len(chosen)) if random else np.arange(len(chosen))
        for start in range(0, len(order), size):
            places = order[start : start + size]
            yield chosen[places], [examples[place] for place in places]


def thinned(batch: Batch, contexts: int, token_dropout: float, random: np.random.Generator) -> Batch:
    """Keep about `contexts` of each bag and hide some features, so no step sees a bag the same way twice."""
    counts = batch.context_counts
    starts = np.cumsum(counts) - counts
    kept = random.random(len(batch.ends), np.float32) < np.repeat(contexts / counts, counts)
    kept[starts] = True
    rows = np.flatnonzero(kept)
    return replace(
        batch,
        tokens=batch.tokens * (random.random(batch.tokens.shape, np.float32) >= token_dropout),
        ends=batch.ends.take(rows, axis=0),
        paths=batch.paths.take(rows, axis=0),
        context_counts=np.add.reduceat(kept, starts, dtype=np.int64),
    )


def count_vocabularies(
    dataset: Dataset,
    indices: Indices,
    projects: NDArray[np.int32],
    architecture: Architecture,
    inherited: Sequence[Vocabulary] = (),
) -> list[Vocabulary]:
    """Choose the tokens and paths to embed, after any inherited ones.

    Among many projects, those that the most projects use are taken: one project's own names
    only teach the network to recognise that project.
    """
    sample = indices[:: 1 + len(indices) // _COUNTED_EXAMPLES]
    sample = sample[np.argsort(projects[sample], kind="stable")]
    many = len(np.unique(projects[sample])) >= _MANY_PROJECTS
    uses, users, last_user = np.zeros((3, 2, 2**SLOT_BITS), np.int32)
    for index, example in zip(sample.tolist(), dataset.examples(sample), strict=True):
        user = 1 + (projects[index] if many else index)
        for table, hashes in enumerate(_features(example, architecture)):
            found = slots(hashes).ravel()
            uses[table, found] += 1
            users[table, found[last_user[table, found] != user]] += 1
            last_user[table, found] = user
    chosen, sizes = [], (architecture.tokens, architecture.paths)
    for table, size in enumerate([architecture.tokens] if architecture.reads_hunks else sizes):
        known = inherited[table].known if inherited else np.empty(0, np.uint32)
        users[table, known] = users[table, 0] = 0
        candidates = np.flatnonzero(users[table] >= 2)
        ranked = candidates[np.argsort(-users[table, candidates] * np.log1p(uses[table, candidates]), kind="stable")]
        chosen.append(Vocabulary(np.concatenate([known, ranked[: max(0, size - len(known))].astype(np.uint32)])))
    return chosen


def _features(example: Example, architecture: Architecture) -> list[NDArray[np.uint32]]:
    if architecture.reads_hunks:
        return [example.hunks[:, : hunks.FLAGS]]
    return [token_features(example.bag.terminals, architecture), path_features(example.bag.contexts, architecture)]
