"""A query in words: the programming language that it names, and the entries that have its very words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gitvec.indexes.store import Entry, Ids, Index
from gitvec.indexes.vectors import Vectors, weighted
from gitvec.repos.english import FILLER_WORDS, FUNCTION_WORDS
from gitvec.repos.views.vectors import normalised, present

LONGEST_QUERY = 2000
VOTERS = 20
"""So many of the best results vote on each other's scores."""

LANGUAGES = {
    "python": ("Python",), "java": ("Java",), "kotlin": ("Kotlin",), "ruby": ("Ruby",), "rust": ("Rust",),
    "php": ("PHP",), "go": ("Go",), "golang": ("Go",), "c": ("C",), "c++": ("C++",), "cpp": ("C++",),
    "c#": ("C#",), "csharp": ("C#",), ".net": ("C#",), "dotnet": ("C#",), "typescript": ("TypeScript",),
    **dict.fromkeys(("javascript", "js", "node.js", "nodejs"), ("JavaScript", "TypeScript")),
}  # fmt: skip
_LANGUAGE = re.compile(
    rf"(?i)(?:\b(written in|in|for|with|using) )?(?<![\w.+#-])({'|'.join(map(re.escape, LANGUAGES))})(?![\w+#-]|\.\w)"
)
_MOST_WORDS = 12
_EXACT_SHARE, _KEYWORD_CREDIT, _PHRASE_SHARE = 0.3, 0.6, 0.25
_VOTES, _VOTE_WEIGHT = 5, 0.5
_OTHER_LANGUAGE = 0.5
_METADATA_ALONE = 0.6
"""The discount on a folder with nothing but a README. One line is more like a query than any real project is."""


def named_languages(text: str) -> tuple[tuple[str, ...], str]:
    """Return the languages that a text asks for, and the text without their name.

    Of several names, the one after "in" counts. A list such as "CSS and JavaScript files" is a subject and no request.
    """
    found = [match for match in _LANGUAGE.finditer(text) if _is_request(match)]
    found = [match for match in found if (match[1] or "").lower().endswith("in")] or found
    if len({LANGUAGES[match[2].lower()] for match in found}) != 1:
        return (), text
    rest = " ".join(f"{text[: found[0].start()]} {text[found[0].end() :]}".split())
    return LANGUAGES[found[0][2].lower()], rest if re.search(r"\w", rest) else text


def _is_request(match: re.Match[str]) -> bool:
    before, after = match.string[: match.start()], match.string[match.end() :]
    if re.search(r"(?i)\b(and|or|to|from) $", before) or re.match(r"(?i) (and|or|to|files?)\b", after):
        return False
    # "go" is also a verb.
    return match[2] != "go" or bool(match[1]) or not before.strip() or (not after.strip() and " the " not in before)


@dataclass(frozen=True)
class WordsPreference:
    """Prefers the entries that have a query's words, and those in the language that it names."""

    ids: Ids
    """The entries that have some of the words, in order."""
    exactness: Vectors
    """For each, from 0 to 1: the share of the words that it has, with rare words counting for more."""
    languages: tuple[str, ...]
    in_language: Ids | None
    """The entries in those languages, or None if the query names none."""

    @classmethod
    def of(cls, store: Index, text: str, languages: tuple[str, ...]) -> "WordsPreference":
        every = re.findall(r"[^\W_]+", text.lower())
        telling = [word for word in every if word not in FUNCTION_WORDS]
        words = [*dict.fromkeys([word for word in telling if word not in FILLER_WORDS] or telling)][:_MOST_WORDS]
        found = [(store.saying(word, "heading"), store.saying(word, "keywords")) for word in words]
        size = 1 + max((int(ids.max()) for both in found for ids in both if len(ids)), default=0)
        exactness, total, count = np.zeros(size, np.float32), 0.0, len(store)
        for in_heading, in_keywords in found:
            credit = np.zeros(size, np.float32)
            credit[in_keywords], credit[in_heading] = _KEYWORD_CREDIT, 1
            rarity = float(np.log1p(count / (1 + np.count_nonzero(credit))))
            exactness, total = exactness + rarity * credit, total + rarity
        exactness *= (1 - _PHRASE_SHARE) / (total or 1)
        if words:
            phrase = store.saying(" ".join(every), "heading")
            exactness[phrase[phrase < size]] += _PHRASE_SHARE
        ids = np.flatnonzero(exactness)
        in_language = np.concatenate([store.ids(language=name) for name in languages]) if languages else None
        return cls(ids, exactness[ids], languages, in_language)

    @property
    def has_all_words(self) -> bool:
        """Whether some entry has about as much of the query as it would with every word among its keywords."""
        return bool((self.exactness > 0.99 * _KEYWORD_CREDIT * (1 - _PHRASE_SHARE)).any())

    def adjusted(self, ids: Ids, scores: Vectors, has: NDArray[np.bool_]) -> Vectors:
        exactness = np.zeros(1 + max(ids.max(), self.ids.max(initial=0)), np.float32)
        exactness[self.ids] = self.exactness
        scores = (1 - _EXACT_SHARE) * scores + _EXACT_SHARE * exactness[ids]
        discounts = self._language_discounts(ids)
        discounts[_has_metadata_alone(has)] *= _METADATA_ALONE
        return np.where(scores > 0, discounts * scores, scores)

    def favourites(self, count: int) -> list[int]:
        best = self.exactness * self._language_discounts(self.ids)
        return self.ids[np.argsort(-best, kind="stable")[:count]].tolist()  # type: ignore[no-any-return]

    def voted(self, found: Sequence[tuple[Entry, float]], weights: Vectors) -> list[tuple[Entry, float]]:
        """Move each of the best scores towards those of the results that are most like that one.

        A result that only shares a word with the query resembles no other good one, and sinks. The very best keeps
        its score, since it may be the one project that was asked for.
        """
        ranked = sorted(found, key=lambda result: (-result[1], result[0].name))
        if len(ranked) < 2:
            return ranked
        entries = [entry for entry, _ in ranked[:VOTERS]]
        scores = np.array([score for _, score in ranked[:VOTERS]])
        vectors = np.array([entry.vector for entry in entries])
        units = normalised(weighted(vectors, weights))
        votes = _VOTE_WEIGHT * (units @ units.T).clip(0)
        # Votes between a discounted result and another would undo the discount.
        in_language = np.array([entry.language in self.languages for entry in entries])
        for kind in (in_language, _has_metadata_alone(present(vectors))):
            votes *= kind == kind[:, None]
        np.fill_diagonal(votes, 0)
        np.put_along_axis(votes, np.argsort(-votes, kind="stable")[:, _VOTES:], 0, axis=1)
        moved = (scores + votes @ scores) / (1 + votes.sum(axis=1))
        return [ranked[0], *zip(entries[1:], moved[1:].tolist(), strict=True), *ranked[VOTERS:]]

    def _language_discounts(self, ids: Ids) -> Vectors:
        discounts = np.ones(len(ids), np.float32)
        if self.in_language is not None:
            discounts[~np.isin(ids, self.in_language)] = _OTHER_LANGUAGE
        return discounts


def _has_metadata_alone(has: NDArray[np.bool_]) -> NDArray[np.bool_]:
    _, has_structure, has_source = has.T
    return np.logical_not(has_structure | has_source)  # type: ignore[no-any-return]
