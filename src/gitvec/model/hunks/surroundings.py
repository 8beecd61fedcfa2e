"""The second stage of `score`: a model of the words and circumstances that surround a commit's code.

A linear model gives the words of each place their log-odds. Boosted trees then weigh those together
with the facts below.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gitvec.model.folder import Weights
from gitvec.model.hunks import prose

TEXTS = ("message", "merge", "changelog", "comments", "tests", "paths", "functions")
SIZE_FACTS = (
    "files",
    "test files",
    "new files",
    "files without a grammar",
    "other files",
    "hunks",
    "repeated hunks",
    "tokens added",
    "tokens removed",
    "tokens added in tests",
    "tokens removed in tests",
    "changelog lines",
)
RELEASE_FACTS = (
    "days to the release",
    "commits in the release",
    "later commits in the release",
    "days since the last release",
    "releases at the same time",
    "releases in the year",
    "patch release",
    "preview release",
)
HISTORY_FACTS = (
    "backports",
    "author's commits",
    "author's share",
    "project's commits",
    "committed by another",
    "days until committed",
    "commits merged with it",
    "days from a security commit",
    "days from the author's security commit",
    *RELEASE_FACTS,
)
YES_OR_NO = ("patch release", "preview release", "committed by another")
FACTS = (*SIZE_FACTS, *HISTORY_FACTS)
INPUTS = (*TEXTS, *FACTS)
"""Stored models depend on this order."""

_UNKNOWN = -1e9
_ROWS_AT_ONCE = 1024

Numbers = NDArray[np.float64]


class Surroundings:
    def __init__(self, weights: Weights) -> None:
        self._prose = weights["prose"].astype(np.float32)
        # A row for each tree, which is complete: node n has the children 2n + 1 and 2n + 2.
        self._inputs, self._limits, self._values = (weights[f"trees.{part}"] for part in ("inputs", "limits", "values"))
        if len(self._prose) != prose.SLOTS or self._inputs.max() > len(INPUTS):
            raise ValueError("the second stage does not match its inputs")

    def text_logit(self, place: str, text: str) -> float:
        return prose.logit(self._prose, place, text)

    def text_logits(self, texts: Mapping[str, str]) -> list[float]:
        return [self.text_logit(place, texts.get(place, "")) for place in TEXTS]

    def terms(self, place: str, text: str) -> dict[str, float]:
        """Split a text's log-odds among its words."""
        found, terms = prose.features(place, text), defaultdict[str, float](float)
        weights = np.bincount(found.owners, self._prose[found.slots] * found.values, len(found.terms))
        for words, weight in zip(map(str.split, found.terms), weights.tolist(), strict=True):
            for word in words:
                terms[word] += weight / len(words)
        return terms

    def log_odds(self, inputs: Sequence[Sequence[float]] | Numbers) -> Numbers:
        """`inputs` has the values of `INPUTS` for each commit, with NaN for those that are unknown."""
        table, trees = tree_inputs(inputs), np.arange(len(self._values))
        chunks = np.split(table, range(_ROWS_AT_ONCE, len(table), _ROWS_AT_ONCE))
        return np.concatenate([self._values[trees, self._paths(chunk)[-1]].sum(1, np.float64) for chunk in chunks])

    def contributions(self, inputs: Sequence[float]) -> dict[str, float]:
        """Credit each step through a tree to the input that decided it, and return the sum for each fact."""
        path, trees = np.array(self._paths(tree_inputs([inputs])))[:, 0], np.arange(len(self._values))
        steps = np.diff(self._values[trees, path], axis=0)
        totals = np.bincount(self._inputs[trees, path[:-1]].ravel(), steps.ravel(), len(INPUTS) + 1)
        return dict(zip(FACTS, totals[len(TEXTS) : -1].tolist(), strict=True))

    def _paths(self, table: NDArray[np.float32]) -> list[NDArray[np.intp]]:
        """Return the node that each commit has reached in each tree, at each depth."""
        # Taking from flattened arrays is several times quicker than indexing by row and column.
        tree_starts = np.arange(len(self._inputs)) * self._inputs.shape[1]
        row_starts = np.arange(len(table))[:, None] * table.shape[1]
        path = [np.zeros((len(table), len(tree_starts)), np.intp)]
        for _ in range(self._values.shape[1].bit_length() - 1):
            nodes = tree_starts + path[-1]
            is_above = table.take(row_starts + self._inputs.take(nodes)) > self._limits.take(nodes)
            path.append(2 * path[-1] + 1 + is_above)
        return path


def loudest_words(inputs: Sequence[Sequence[float]] | Numbers) -> Numbers:
    """Return for each commit the highest log-odds among the places where a fix is announced."""
    places = [INPUTS.index(place) for place in ("message", "merge", "changelog")]
    return np.asarray(inputs, np.float64).reshape(-1, len(INPUTS))[:, places].max(1)  # type: ignore[no-any-return]


def tree_inputs(inputs: Sequence[Sequence[float]] | Numbers) -> NDArray[np.float32]:
    """Add a column for all the words together, and put what is unknown below every known value."""
    table = np.asarray(inputs, np.float64).reshape(-1, len(INPUTS))
    return np.nan_to_num(np.column_stack([table, table[:, : len(TEXTS)].sum(1)]), nan=_UNKNOWN).astype(np.float32)
