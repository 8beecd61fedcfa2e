"""Notice when a data set's messages give its labels away, so that figures for `score` would mislead."""

import re
from collections import defaultdict
from collections.abc import Sequence

from gitvec.model.words import has_security_words
from gitvec.training.datasets.corpus import Corpus

_SCREENED = (
    "No sampled negative has a security word in its message, so the messages give the labels away; "
    "build the data set with --no-screen-negatives for a fair figure."
)
_FROM_MESSAGES = (
    "The messages predict the labels almost perfectly, as they do when labels were derived from them; "
    "go by code_score, or train with --code-only."
)
_SUSPICIOUS_ROC_AUC = 0.98
"""Where labels come from advisories, many fixes are silent, and messages do not bring `score` this high."""
_KEYWORDS, _LEAST_USES, _PRECISION, _RECALL = 10, 3, 0.97, 0.85


def message_leak(corpus: Corpus, code_roc_auc: float, score_roc_auc: float) -> str | None:
    """Say how the messages give the labels away, if they do."""
    sampled, subjects, truth = [], [], []
    for row in corpus.dataset.rows():
        if row.origin == "random":
            sampled.append(has_security_words(row.message))
        subjects.append(row.message.partition("\n")[0])
        truth.append(row.label == corpus.positive)
    if sampled and not any(sampled):
        return _SCREENED
    # Unless the messages remove most of the errors that the code leaves, they are not what makes the figure good.
    if 1 - score_roc_auc >= (1 - code_roc_auc) / 2:
        return None
    return _FROM_MESSAGES if score_roc_auc >= _SUSPICIOUS_ROC_AUC or follows_keywords(subjects, truth) else None


def follows_keywords(subjects: Sequence[str], truth: Sequence[bool]) -> bool:
    """Whether a few words, which hardly any other subject has, are in nearly all the subjects of positives."""
    users = defaultdict[str, set[int]](set)
    for place, subject in enumerate(subjects):
        for word in re.findall(r"[^\W\d_]+", subject.lower()):
            users[word].add(place)
    positives = {place for place, is_positive in enumerate(truth) if is_positive}
    telling = [own for own in users.values() if len(own & positives) >= max(_LEAST_USES, _PRECISION * len(own))]
    missed = set(positives)
    for _ in range(_KEYWORDS):
        missed -= max((own & missed for own in telling), key=len, default=set())
    return len(missed) < (1 - _RECALL) * len(positives)
