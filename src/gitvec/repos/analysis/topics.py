"""Name each cluster: by a phrase of its descriptions, by its commonest terms, or by LDA as Repo2Vec does."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gitvec.repos.analysis.collection import Collection
from gitvec.repos.analysis.numeric.lda import fit_topics, mixtures
from gitvec.repos.english import FILLER_WORDS, FUNCTION_WORDS
from gitvec.repos.query import LANGUAGES
from gitvec.repos.views.words import singular

Members = NDArray[np.intp]
Topic = tuple[str, tuple[str, ...]]
"""A cluster's name, and its words."""

_TOPIC_WORDS, _TITLE_WORDS = 8, 3
_SAMPLE, _KEYWORDS = 300, 15
_PHRASE_WORDS, _STEM_LETTERS = 4, 7
_LENGTH_FACTORS = (0.25, 1, 1.1, 1)
"""How well a phrase of 1, 2, 3 and 4 telling words serves as a name."""
_LONE_WORD = 0.05
"""The discount on a word that only one member has, which is often a name."""
_JOINING = frozenset(["and", "for", "of", "to"])
_UNTELLING = FUNCTION_WORDS | FILLER_WORDS | LANGUAGES.keys()
_WORD = re.compile(r"[^\W_]+(?:[-'./][^\W_]+)*[+#]*|\S")
_LDA_TOPICS = 3


def by_terms(members_of: Sequence[Members], collection: Collection, _seed: int) -> list[Topic]:
    counts = [Counter(" ".join(collection.terms[member] for member in members).split()) for members in members_of]
    return [_titled(sorted(scores, key=scores.__getitem__, reverse=True)) for scores in _word_scores(counts)]


def by_phrase(members_of: Sequence[Members], collection: Collection, seed: int) -> list[Topic]:
    """Choose the phrase that has the cluster's most telling words and that most members use."""
    samples = [_sample(members, _SAMPLE, seed) for members in members_of]
    spellings = [Counter(word for member in sample for word in _words(collection, member)) for sample in samples]
    counts = [
        Counter(stem for member in sample for stem in dict.fromkeys(map(_stem, _words(collection, member))))
        for sample in samples
    ]
    topics: list[Topic] = []
    for sample, spelled, own, scores in zip(samples, spellings, counts, _word_scores(counts), strict=True):
        scores.update({stem: _LONE_WORD * score for stem, score in scores.items() if own[stem] == 1})
        ranked = sorted(spelled, key=lambda word: (-scores.get(_stem(word), 0), -spelled[word]))
        commonest = {_stem(word): word for word in reversed(ranked)}
        title, words = _titled([word for word in ranked if commonest[_stem(word)] == word])
        taken = {name.lower() for name, _ in topics}
        phrases = _ranked_phrases([collection.descriptions[member] for member in sample], scores)
        topics.append((next((phrase for phrase in phrases if phrase.lower() not in taken), title), words))
    return topics


def by_lda(members_of: Sequence[Members], collection: Collection, seed: int) -> list[Topic]:
    """Fit LDA to the metadata of a random half of the members, and take the topic that leads in most members."""
    topics = []
    for members in members_of:
        documents = [_words(collection, member) for member in _sample(members, 2 * _SAMPLE, seed)]
        if not (documents := [words for words in documents if words]):
            topics.append(_titled([]))
            continue
        vocabulary = sorted({word for words in documents for word in words})
        number_of = {word: number for number, word in enumerate(vocabulary)}
        numbered = [[number_of[word] for word in words] for words in documents]
        half = [numbered[row] for row in _sample(np.arange(len(documents)), (len(documents) + 1) // 2, seed)]
        found = fit_topics(half, len(vocabulary), max(min(_LDA_TOPICS, len(half) // 3), 1), seed)
        dominant = np.bincount(mixtures(numbered, found).argmax(axis=1)).argmax()
        topics.append(_titled([vocabulary[word] for word in np.argsort(-found[dominant].round(1), kind="stable")]))
    return topics


TOPIC_METHODS: dict[str, Callable[[Sequence[Members], Collection, int], list[Topic]]] = {
    "phrase": by_phrase,
    "terms": by_terms,
    "lda": by_lda,
}


def _stem(word: str) -> str:
    """Cut so, "recommender" and "recommendations" count as one word."""
    return singular(word)[:_STEM_LETTERS]


def _sample(members: Members, size: int, seed: int) -> Members:
    return np.sort(np.random.default_rng(seed).permutation(members)[:size])


def _words(collection: Collection, member: int) -> list[str]:
    """The telling words of a member's description, and then its keywords."""
    said = re.findall(r"[^\W_]{2,}", collection.descriptions[member].lower())
    telling = [word for word in said if word not in _UNTELLING and not word.isdigit()]
    return telling + (collection.keywords[member].split()[:_KEYWORDS] or collection.terms[member].split())


def _word_scores(counts: Sequence[Counter[str]]) -> Iterator[dict[str, float]]:
    """A topic word is one that many members have, and that is rarer outside."""
    overall = Counter[str]()
    for own in counts:
        overall.update(own)
    for own in counts:
        yield {word: count * np.log1p(count / overall[word]) for word, count in own.most_common(500)}


def _ranked_phrases(descriptions: Sequence[str], scores: dict[str, float]) -> list[str]:
    """Return the phrases, best first, each in its commonest spelling."""
    spellings: dict[tuple[str, ...], Counter[str]] = {}
    for description in descriptions:
        for stems, phrase in dict(_phrases(description)).items():
            spellings.setdefault(stems, Counter())[phrase] += 1

    def worth(stems: tuple[str, ...]) -> float:
        if len(set(stems)) < len(stems):
            return 0
        # By the geometric mean, one word that is peculiar to a single member spoils a phrase.
        telling = math.prod(scores.get(stem, 0) for stem in stems) ** (1 / len(stems))
        return float(telling * spellings[stems].total() ** 0.4 * _LENGTH_FACTORS[min(len(stems), _PHRASE_WORDS) - 1])

    ranked = sorted(filter(worth, spellings), key=worth, reverse=True)
    return [spellings[stems].most_common(1)[0][0] for stems in ranked]


def _phrases(description: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each run of a few words that starts and ends with a telling one, after the stems of those in it."""
    words = _WORD.findall(description)
    for start in range(len(words)):
        for end in range(start + 1, min(start + _PHRASE_WORDS, len(words)) + 1):
            word = words[end - 1].lower()
            if word in _JOINING and end > start + 1:
                continue
            if word in _UNTELLING or not word[0].isalpha():
                break
            phrase = " ".join(words[start:end])
            yield (
                tuple(_stem(part) for part in re.findall(r"[^\W_]+", phrase.lower()) if part not in _JOINING),
                phrase,
            )


def _titled(ranked: Sequence[str]) -> Topic:
    """Pass over `logger` after `keylogger`, and `testing` after `test`."""
    kept: list[str] = []
    for word in ranked:
        if len(kept) < _TOPIC_WORDS and not any(word in other or other in word for other in kept):
            kept.append(word)
    return " ".join(kept[:_TITLE_WORDS]), tuple(kept)
