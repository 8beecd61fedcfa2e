"""Fit the second stage: a linear model of the words around a commit, and boosted trees over those and the facts."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from gitvec.model import prose
from gitvec.model.folder import Weights
from gitvec.model.surroundings import HISTORY_FACTS, INPUTS, RELEASE_FACTS, TEXTS, Numbers, Surroundings, tree_inputs
from gitvec.model.words import has_security_words
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Indices, Row

_MOST_ROWS = 150_000
_FOLDS = 3
_REGULARISATION = 0.3
_SILENT_WEIGHT = 2
"""Listed fixes are mostly announced, but it is the silent ones that a user is looking for."""
_TREES, _DEPTH, _RATE = 250, 4, 0.04
_PROSE = ("message", "merge", "changelog", "comments", "tests")


def texts_of(row: Row) -> dict[str, str]:
    return {**row.texts, "message": row.message}


def facts_of(row: Row) -> list[float]:
    return [*row.sizes, *(row.history or [np.nan] * len(HISTORY_FACTS))]


def second_stage_inputs(surroundings: Surroundings, rows: Iterable[Row]) -> list[list[float]]:
    return [surroundings.text_logits(texts_of(row)) + facts_of(row) for row in rows]


def teacher_log_odds(teacher: Corpus, indices: Indices, students: Iterable[Row]) -> Numbers:
    """Judge each of `students` by its prose. Paths and function names are left out: they would teach topics."""
    examples = _Examples(teacher, indices, _PROSE)
    weights, bias = examples.fit_prose(np.ones(len(examples.rows), bool))
    return np.fromiter(
        (
            bias + sum(prose.logit(weights, place, texts.get(place, "")) for place in _PROSE)
            for texts in map(texts_of, students)
        ),
        np.float64,
    )


def fit_second_stage(corpus: Corpus, indices: Indices, seed: int = 0) -> Weights:
    examples, random = _Examples(corpus, indices, TEXTS), np.random.default_rng(seed)
    # The trees must see log-odds as poor as they will be on new projects, so each fold's come from the others.
    groups = examples.projects if len(np.unique(examples.projects)) >= _FOLDS else np.arange(len(examples.rows))
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
    logits = np.zeros((len(folds), len(TEXTS)))
    for fold in range(_FOLDS):
        weights, _ = examples.fit_prose(folds != fold)
        logits[folds == fold] = np.column_stack([matrix[folds == fold] @ weights for matrix in examples.matrices])
    inputs = np.hstack([logits, [facts_of(row) for row in examples.rows]])
    # A judge was shown the commits that looked like fixes, which are no fair sample of a history.
    is_fair = np.array([row.probability is None for row in examples.rows])
    chosen = is_fair if len(np.unique(examples.beliefs[is_fair])) > 1 else np.ones_like(is_fair)
    inputs, beliefs = inputs[chosen], examples.beliefs[chosen]
    table = tree_inputs(np.vstack([inputs, _with_less_known(inputs, random)]))
    trees = _boost(table, np.tile(beliefs, 2), seed)
    return {"prose": examples.fit_prose(np.ones(len(folds), bool))[0].astype(np.float16), **trees}


class _Examples:
    """The examples that have a message, with the features of their words."""

    def __init__(self, corpus: Corpus, indices: Indices, places: Sequence[str]) -> None:
        # Hard negatives are chosen by their messages, and would teach that "fix" means harmless.
        indices = indices[~corpus.hard[indices]]
        indices = indices[:: 1 + len(indices) // _MOST_ROWS]
        rows = corpus.rows(indices)
        kept = [place for place, row in enumerate(rows) if row.message] or list(range(len(rows)))
        self.rows, indices = [rows[place] for place in kept], indices[kept]
        self.projects, self.beliefs = corpus.projects[indices], corpus.beliefs[indices]
        is_silent = np.array([not has_security_words(row.message) for row in self.rows])
        self._positive_weights = self.beliefs * np.where(is_silent, _SILENT_WEIGHT, 1)
        self.matrices = [_matrix(place, [texts_of(row).get(place, "") for row in self.rows]) for place in places]
        whole = sum(self.matrices[1:], self.matrices[0])
        # Words that few projects use are their names and habits.
        owners = np.repeat(self.projects, np.diff(whole.indptr)).astype(np.int64)
        users = np.bincount(np.unique(owners * prose.SLOTS + whole.indices) % prose.SLOTS, minlength=prose.SLOTS)
        self._slots = np.flatnonzero(users >= min(3, 1 + len(np.unique(self.projects)) // 10))
        self._whole = whole[:, self._slots]

    def fit_prose(self, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.float32], float]:
        """Return each slot's weight, and the bias. An uncertain example counts on both sides."""
        weights = np.zeros(prose.SLOTS, np.float32)
        positive, negative = chosen & (self.beliefs > 0), chosen & (self.beliefs < 1)
        if not (positive.any() and negative.any() and len(self._slots)):
            return weights, 0.0
        truth = np.repeat([True, False], [positive.sum(), negative.sum()])
        importance = np.concatenate([self._positive_weights[positive], 1 - self.beliefs[negative]])
        fitted = LogisticRegression(C=_REGULARISATION, solver="liblinear", dual=True, tol=0.01, random_state=0)
        fitted.fit(vstack([self._whole[positive], self._whole[negative]]), truth, importance)
        weights[self._slots] = fitted.coef_[0]
        return weights, float(fitted.intercept_[0])


def _matrix(place: str, texts: Sequence[str]) -> csr_matrix:
    found = [prose.features(place, text) for text in texts]
    arrays = [np.concatenate([getattr(one, part) for one in found]) for part in ("values", "slots")]
    matrix = csr_matrix((*arrays, np.cumsum([0, *(len(one.slots) for one in found)])), (len(texts), prose.SLOTS))
    matrix.sum_duplicates()
    return matrix


def _with_less_known(inputs: Numbers, random: np.random.Generator) -> Numbers:
    """Return each commit as a scan might also meet it."""
    varied, case = inputs.copy(), random.choice(4, len(inputs), p=[0.45, 0.25, 0.1, 0.2])
    is_unreleased, is_patch, is_bare_diff, is_told_by_merge = (case == number for number in range(4))
    message, merge = INPUTS.index("message"), INPUTS.index("merge")
    varied[is_unreleased, -len(RELEASE_FACTS) :] = np.nan
    varied[is_patch | is_bare_diff, -len(HISTORY_FACTS) :] = np.nan
    varied[is_patch | is_bare_diff, merge] = varied[is_bare_diff, message] = 0
    varied[is_told_by_merge, merge] = inputs[is_told_by_merge, message]
    varied[is_told_by_merge, message] = random.choice(inputs[:, message], is_told_by_merge.sum())
    return varied


def _boost(table: NDArray[np.float32], beliefs: NDArray[np.float32], seed: int) -> Weights:
    truth = beliefs >= 0.5
    fitted = GradientBoostingClassifier(
        n_estimators=_TREES,
        learning_rate=_RATE,
        max_depth=_DEPTH,
        min_samples_leaf=int(np.clip(len(table) // 100, 2, 100)),
        max_features=0.3,
        subsample=0.4,
        random_state=seed,
    ).fit(table, truth)
    nodes = 2 ** (_DEPTH + 1) - 1
    inputs, limits = np.zeros((_TREES, nodes), np.int16), np.full((_TREES, nodes), np.inf, np.float64)
    values = np.zeros((_TREES, nodes), np.float32)
    for number, (estimator,) in enumerate(fitted.estimators_):
        _copy_tree(estimator.tree_, 0, 0, inputs[number], limits[number], values[number])
    values *= _RATE
    values[0] += np.log(truth.mean() / (1 - truth.mean()))
    return {"trees.inputs": inputs, "trees.limits": limits, "trees.values": values}


def _copy_tree(
    tree: Any, node: int, place: int, inputs: NDArray[Any], limits: NDArray[Any], values: NDArray[Any]
) -> None:
    """Write one of scikit-learn's trees as a complete one. A leaf that comes early is repeated down to the left."""
    children = tree.children_left[node], tree.children_right[node]
    if children[0] < 0:
        while place < len(values):
            values[place], place = tree.value[node, 0, 0], 2 * place + 1
        return
    inputs[place], limits[place] = tree.feature[node], tree.threshold[node]
    for side, child in enumerate(children):
        _copy_tree(tree, child, 2 * place + 1 + side, inputs, limits, values)
    values[place] = np.average(values[2 * place + 1 : 2 * place + 3], weights=tree.n_node_samples[list(children)])
