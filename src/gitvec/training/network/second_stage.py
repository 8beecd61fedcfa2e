"""Fit the second stage: a linear model of the words around a commit, and boosted trees over those and the facts."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from gitvec.model.folder import Weights
from gitvec.model.hunks import prose
from gitvec.model.hunks.surroundings import (
    HISTORY_FACTS,
    INPUTS,
    RELEASE_FACTS,
    TEXTS,
    Numbers,
    Surroundings,
    tree_inputs,
)
from gitvec.model.words import has_security_words
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Indices, Row
from gitvec.training.network.calibration import widely_used

_MOST_ROWS = 150_000
_FOLDS = 3
_REGULARISATION = 0.3
_REJECTED_WEIGHT = 0.3
"""A commit that a judge rejected was chosen for its looks, so its paths and tests resemble those of fixes."""
_SILENT_WEIGHT = 2
"""Listed fixes are mostly announced, but it is the silent ones that a user is looking for."""
_TREES, _DEPTH, _RATE = 250, 4, 0.04
_STAND_INS = ("message",) * 4 + ("merge", "changelog")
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
        self.matrices = [
            _matrix([place] * len(self.rows), [texts_of(row).get(place, "") for row in self.rows]) for place in places
        ]
        whole = sum(self.matrices[1:], self.matrices[0])
        # Few fixes are announced in a merge or a changelog, so some messages stand in for those.
        stand_ins = [_STAND_INS[place % len(_STAND_INS)] for place in range(len(self.rows))]
        told = _matrix(stand_ins, [row.message for row in self.rows])
        self._slots = widely_used(whole + told, self.projects)
        self._is_judged = np.array([row.probability is not None for row in self.rows])
        message = self.matrices[places.index("message")][:, self._slots]
        self._views = told[:, self._slots], whole[:, self._slots] - message

    def fit_prose(self, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.float32], float]:
        """Return each slot's weight, and the bias. An uncertain example counts on both sides.

        The message and the other words are separate examples. Together, a message that gives the
        fix away would leave nothing to learn from the rest, which is all that a silent fix has.
        """
        weights = np.zeros(prose.SLOTS, np.float32)
        positive, negative = chosen & (self.beliefs > 0), chosen & (self.beliefs < 1)
        if not (positive.any() and negative.any() and len(self._slots)):
            return weights, 0.0
        as_fix, as_other = self._positive_weights[positive], 1 - self.beliefs[negative]
        fixes, others = (vstack([view[side] for view in self._views]) for side in (positive, negative))
        rejected = np.where(self._is_judged[negative], _REJECTED_WEIGHT, 1)
        importance = np.concatenate([as_fix, as_fix, as_other, as_other * rejected])
        scales = _scales(fixes, others, np.tile(as_fix, 2), np.tile(as_other * ~self._is_judged[negative], 2))
        matrix = vstack([fixes, others])
        matrix.data *= scales[matrix.indices]
        fitted = LogisticRegression(C=_REGULARISATION, solver="liblinear", dual=True, tol=0.01, random_state=0)
        fitted.fit(matrix, np.arange(len(importance)) < fixes.shape[0], importance)
        weights[self._slots] = fitted.coef_[0] * scales
        return weights, float(fitted.intercept_[0])


def _scales(fixes: csr_matrix, others: csr_matrix, fix_weights: Numbers, other_weights: Numbers) -> NDArray[np.float32]:
    """Let a feature's weight grow more freely if it is rare, or far commoner on one side, as in NBSVM."""
    in_fixes, in_others = (fixes != 0).T @ fix_weights + 1, (others != 0).T @ other_weights + 3
    ratios = np.log(in_fixes / in_fixes.sum() * in_others.sum() / in_others)
    rarities = np.log1p((fixes.shape[0] + others.shape[0]) / 2 / (1 + fixes.getnnz(0) + others.getnnz(0)))
    return ((0.4 + 0.8 * np.abs(ratios)) * np.sqrt(rarities / 4)).astype(np.float32)  # type: ignore[no-any-return]


def _matrix(places: Sequence[str], texts: Sequence[str]) -> csr_matrix:
    found = [*map(prose.features, places, texts)]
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
