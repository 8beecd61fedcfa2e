"""Token baselines on a commit's changed lines: the paper's two, and a stronger one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from torch import nn

from gitvec.syntax.tokens import subtokens
from gitvec.training.datasets.format import Example
from gitvec.training.metrics import Floats
from gitvec.training.network.recipe import Part

Tokens = list[NDArray[np.uint32]]

_DICTIONARY = 20_000
_SEQUENCE, _EMBEDDING, _STATE_SIZE, _EPOCHS, _BATCH = 500, 32, 100, 6, 64
# The paper drops Java's keywords, single letters and numbers.
_STOP_WORDS = b"""abstract assert boolean break byte case catch char class const continue default do double else enum
    extends final finally float for goto if implements import instanceof int interface long native new package private
    protected public return short static strictfp super switch synchronized this throw throws transient try void
    volatile while the of to in is it and or a b c d e f g h i j k l m n o p q r s t u v w x y z """ + b" ".join(
    b"%d" % number for number in range(1000)
)


@dataclass(frozen=True)
class Guess:
    """What a method makes of the test examples."""

    scores: Floats
    """Higher for the positive class."""
    predicted: NDArray[np.integer]


def strong(train: Part, test: Part, seed: int) -> Guess:
    """Logistic regression on tf-idf of added and of removed subtokens, and on the sizes of the change."""
    tokens = [_tokens(part) for part in (train, test)]
    dictionary = _dictionary(tokens[0], 10 * _DICTIONARY)
    counts = [_counts(part, dictionary) for part in tokens]
    sizes = [
        np.log1p([[*example.bag.shape, *np.bincount(example.lines & 1, minlength=2)] for example in _examples(part)])
        for part in (train, test)
    ]
    tf_idf, scaler = TfidfTransformer(sublinear_tf=True).fit(counts[0]), StandardScaler().fit(sizes[0])
    known, unknown = (
        hstack([tf_idf.transform(words), scaler.transform(size) * 0.2]).tocsr()
        for words, size in zip(counts, sizes, strict=True)
    )
    fitted = LogisticRegression(C=2, max_iter=300, class_weight="balanced").fit(known, train[0].labels[train[1]])
    return _guess(fitted.predict_log_proba(unknown), fitted.classes_, train)


def bow_svm(train: Part, test: Part, seed: int) -> Guess:
    """The paper's bag of 20,000 words with a linear SVM."""
    tokens = [_paper_tokens(part) for part in (train, test)]
    dictionary = _dictionary(tokens[0], _DICTIONARY)
    known, unknown = (_counts(part, dictionary).sign() for part in tokens)
    fitted = LinearSVC(dual=False, max_iter=5000).fit(known, train[0].labels[train[1]])
    margins = fitted.decision_function(unknown)
    return _guess(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins, fitted.classes_, train)


def lstm(train: Part, test: Part, seed: int) -> Guess:
    """The paper's LSTM of 100 units over 500 tokens, each embedded in 32 dimensions."""
    torch.manual_seed(seed)
    tokens = [_paper_tokens(part) for part in (train, test)]
    dictionary = _dictionary(tokens[0], _DICTIONARY)
    known, unknown = ([torch.from_numpy(_rows(line, dictionary)[:_SEQUENCE] + 1) for line in part] for part in tokens)
    labels, classes = torch.from_numpy(train[0].labels[train[1]]).long(), len(train[0].classes)
    embedding, recurrent = nn.Embedding(len(dictionary) + 1, _EMBEDDING), nn.LSTM(_EMBEDDING, _STATE_SIZE)
    head = nn.Linear(_STATE_SIZE, classes)
    nn.init.uniform_(embedding.weight, -0.05, 0.05)  # as in Keras, which the paper used

    def logits(sequences: list[torch.Tensor]) -> torch.Tensor:
        padded = nn.utils.rnn.pad_sequence([nn.functional.pad(line, (1, 0)) for line in sequences])
        last = torch.tensor([len(line) for line in sequences])
        return head(recurrent(embedding(padded))[0][last, torch.arange(len(sequences))])  # type: ignore[no-any-return]

    optimizer = torch.optim.Adam(nn.ModuleList([embedding, recurrent, head]).parameters())
    for _ in range(_EPOCHS):
        for batch in torch.randperm(len(known)).split(_BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits([known[place] for place in batch]), labels[batch]).backward()
            optimizer.step()
    with torch.no_grad():
        outputs = torch.cat([logits(unknown[start : start + _BATCH]) for start in range(0, len(unknown), _BATCH)])
    return _guess(outputs.log_softmax(1).numpy(), np.arange(classes), train)


BASELINES: dict[str, Callable[[Part, Part, int], Guess]] = {"strong": strong, "bow-svm": bow_svm, "lstm": lstm}


def _guess(by_class: Floats, classes: NDArray[np.integer], train: Part) -> Guess:
    positive = classes == train[0].classes.index(train[0].positive or "")
    return Guess(by_class[:, positive].sum(axis=1), classes[by_class.argmax(axis=1)])


def _examples(part: Part) -> Iterator[Example]:
    return part[0].dataset.examples(part[1])


def _tokens(part: Part) -> Tokens:
    return [example.lines for example in _examples(part)]


def _paper_tokens(part: Part) -> Tokens:
    stop_words = subtokens(_STOP_WORDS, len(_STOP_WORDS)) >> 1
    return [words[~np.isin(words, stop_words)] for lines in _tokens(part) for words in [lines >> np.uint32(1)]]


def _dictionary(tokens: Tokens, size: int) -> NDArray[np.uint32]:
    """Return, sorted, the tokens that the most examples have."""
    words, counts = np.unique(np.concatenate([np.zeros(1, np.uint32), *map(np.unique, tokens)]), return_counts=True)
    return np.sort(words[np.argsort(-counts, kind="stable")[: np.clip(np.sum(counts > 1), 1, size)]])


def _rows(tokens: NDArray[np.uint32], dictionary: NDArray[np.uint32]) -> NDArray[np.intp]:
    rows = np.minimum(np.searchsorted(dictionary, tokens), len(dictionary) - 1)
    return rows.compress(dictionary[rows] == tokens)


def _counts(tokens: Tokens, dictionary: NDArray[np.uint32]) -> csr_matrix:
    rows, counts = zip(*(np.unique(_rows(line, dictionary), return_counts=True) for line in tokens), strict=True)
    bounds = np.cumsum([0, *map(len, rows)])
    return csr_matrix(
        (np.concatenate(counts).astype(float), np.concatenate(rows), bounds), (len(tokens), len(dictionary))
    )
