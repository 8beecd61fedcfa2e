"""Latent Dirichlet allocation by variational Bayes (Hoffman, Blei and Bach, 2010, algorithm 1).

A document is the numbers of its words, and has at least one.
"""

from collections.abc import Sequence

import numpy as np

from gitvec.repos.analysis.numeric.sparse import Floats

Documents = Sequence[Sequence[int]]

_PASSES, _MOST_UPDATES, _SETTLED = 10, 100, 1e-3


def fit_topics(documents: Documents, words: int, count: int, seed: int) -> Floats:
    """Return for each topic how often it gave each of the `words` words, with the prior added."""
    random, said = np.random.RandomState(seed), np.concatenate(documents)
    topics: Floats = random.gamma(100, 0.01, (count, words))
    for _ in range(_PASSES):
        _, shares = _settle(documents, topics, random.gamma(100, 0.01, (len(documents), count)))
        topics = 1 / count + np.array([np.bincount(said, of_topic, words) for of_topic in shares])
    return topics


def mixtures(documents: Documents, topics: Floats) -> Floats:
    """Return for each document how many of its words each topic gave, with the prior added."""
    return _settle(documents, topics, np.ones((len(documents), len(topics))))[0]


def _settle(documents: Documents, topics: Floats, mixed: Floats) -> tuple[Floats, Floats]:
    """Improve the documents' mixtures until they settle. Return them, and each topic's share in each word said."""
    lengths = np.array([*map(len, documents)])
    of_words, moving = _geometric_means(topics).take(np.concatenate(documents), axis=1), np.ones(len(documents), bool)
    for update in range(_MOST_UPDATES + 1):
        shares = of_words * _geometric_means(mixed).T.repeat(lengths, axis=1)
        shares /= shares.sum(axis=0) + np.finfo(float).eps
        if update == _MOST_UPDATES or not moving.any():
            break
        better = 1 / len(topics) + np.add.reduceat(shares, lengths.cumsum() - lengths, axis=1).T
        changes = np.abs(better - mixed).mean(axis=1)
        mixed[moving] = better[moving]
        moving &= changes >= _SETTLED
    return mixed, shares


def _geometric_means(parameters: Floats) -> Floats:
    """Each row is a Dirichlet distribution's parameters."""
    return np.exp(_digamma(parameters) - _digamma(parameters.sum(axis=1, keepdims=True)))


def _digamma(values: Floats) -> Floats:
    """The series is accurate only for large values, so step up by six, and come back by the recurrence."""
    large = values + 6
    series = np.log(large) - 1 / (2 * large) - (1 / 12 - (1 / 120 - 1 / 252 / large**2) / large**2) / large**2
    return series - sum(1 / (values + step) for step in range(6))
