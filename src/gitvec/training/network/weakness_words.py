"""Fit the linear model that tells a fix's weakness from its message."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from gitvec.model.folder import Weights
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Indices
from gitvec.training.network.calibration import message_matrix

_FEWEST_WEAKNESSES = 3


def fit_weakness_words(corpus: Corpus, indices: Indices) -> Weights:
    """Return no weights unless the examples that have a message cover all the weaknesses of `corpus`."""
    indices = indices[corpus.weaknesses[indices] >= 0]
    indices = indices[np.array([bool(message) for message in corpus.messages(indices)], bool)]
    weaknesses = corpus.weaknesses[indices]
    if len(np.unique(weaknesses)) < max(len(corpus.weakness_names), _FEWEST_WEAKNESSES):
        return {}
    matrix, slots = message_matrix(corpus, indices)
    fitted = LogisticRegression(C=10, tol=1e-3, max_iter=300).fit(matrix, weaknesses)
    # The intercepts are left out, because the network already knows how common each weakness is.
    return {"weakness_words.slots": slots.astype(np.int32), "weakness_words.weight": fitted.coef_.T.astype(np.float16)}
