"""A flaw as weighted terms, and where in a history they occur."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from gitvec.advisories.flaws import Flaw
from gitvec.advisories.weaknesses import WEAKNESSES
from gitvec.commits.find.history import FIELDS, NONE, History, Integers
from gitvec.commits.find.terms import as_hashes, exact, names, phrases, stem, tokens, without_repeats
from gitvec.model.words import name_words, word_hash

Floats = NDArray[np.float64]

RARE_SHARE = 0.004
"""A stem that fewer of all advisories use is no part of their usual wording."""

_ALARM_WORDS = "security vulnerability cve exploit attack attacker malicious unsafe untrusted crafted advisory ghsa"
_FIX_WORDS = "fix prevent avoid check validate ensure reject disallow restrict crash invalid"
_CHORE_WORDS = "release bump version changelog doc docs typo readme test tests prepare note notes news revert"
_MOST_TERMS = 400
_FILTER_SIZE = 2**18
# Without these, a word that two commits out of three use would count as common.
_IMAGINED_COMMITS = 50


class Kind(IntEnum):
    WORD = 0
    NAME = 1
    """An identifier or a file's name."""
    ID = 2
    ISSUE = 3
    VERSION = 4
    HINT = 5
    """A word that fixes of this weakness tend to use."""
    ALARM = 6
    FIX = 7
    CHORE = 8
    CVE = 9
    """The word that begins any CVE id."""
    OWN_WEAKNESS = 10
    """The keyword of the flaw's weakness, as against those of the others."""
    OTHER_WEAKNESS = 11


class Query:
    """A term may be of several kinds. Words and names weigh more the rarer they are, in advisories and in commits."""

    def __init__(self, flaw: Flaw, history: History, usual: Mapping[str, float]) -> None:
        """`usual` is the share of all advisories that use each common stem."""
        self.flaw, self._commits = flaw, len(history)
        self.phrases = phrases(flaw.text)
        listed = list(_terms(flaw))
        spellings = {term: spelling for _, term, spelling in reversed(listed)}
        terms = sorted({word_hash(term): term for term in spellings}.items())
        self.hashes = as_hashes(hashed for hashed, _ in terms)
        self.spellings = [spellings[term] for _, term in terms]
        self.kinds = np.zeros((len(Kind), len(terms)), bool)
        self.kinds[[kind for kind, _, _ in listed], self.find(word_hash(term) for _, term, _ in listed)] = True
        self.hits = self._hits(history)
        """For each place in a commit, the commits and terms that meet there, as `commit * terms + term`."""
        commits_with = np.bincount(self.hits["anywhere"] % len(terms), minlength=len(terms))
        self.is_unused = commits_with == 0
        """The terms that no message and no path has."""
        commits = len(history) + _IMAGINED_COMMITS
        self.rarity = np.log(commits / (commits_with + 1)) / np.log(commits)
        repeats = Counter(term for kind, term, _ in listed if kind in (Kind.WORD, Kind.NAME))
        shares = np.array([max(usual.get(term, 0), RARE_SHARE) for _, term in terms])
        self.emphasis = np.log(shares) / np.log(RARE_SHARE) * np.array([repeats[term] for _, term in terms]) ** 0.25
        self.is_specific = (self.emphasis > 0) & (shares == RARE_SHARE)
        """The terms of its text that advisories do not usually have."""
        self.weights = self.rarity * self.emphasis

    def find(self, hashes: Iterable[int]) -> Integers:
        """Return the numbers of those of the terms that the query has."""
        given = as_hashes(hashes)
        places: Integers = np.searchsorted(self.hashes, given) % len(self.hashes)
        return places[np.flatnonzero(self.hashes[places] == given)]

    def sums(self, place: str, *values: Floats | NDArray[np.bool_]) -> list[Floats]:
        """Add up, for every commit, each of the `values` of the terms that it has in a place."""
        commits, terms = np.divmod(self.hits[place], len(self.hashes))
        return [np.bincount(commits, value[terms], self._commits).astype(float) for value in values]

    def terms_in(self, place: str, commit: int) -> Integers:
        """`place` must be "message", "merge", "paths" or "anywhere", whose hits are in order."""
        hits, count = self.hits[place], len(self.hashes)
        start, stop = np.searchsorted(hits, [commit * count, (commit + 1) * count])
        return hits[start:stop] % count

    def _hits(self, history: History) -> dict[str, Integers]:
        count = len(self.hashes)
        may_match = np.zeros(_FILTER_SIZE, bool)
        may_match[self.hashes % _FILTER_SIZE] = True
        rows = np.flatnonzero(may_match[history.terms & (_FILTER_SIZE - 1)])
        rows = rows[np.isin(history.terms[rows], self.hashes)]
        commits, fields = np.divmod(np.searchsorted(history.term_ends, rows, "right"), len(FIELDS))
        keys = commits * count + np.searchsorted(self.hashes, history.terms[rows])
        hits = {name: keys[fields == number] for number, name in enumerate(FIELDS)}
        message = hits["message"] = _distinct(hits["subject"], hits["body"])
        # What a merge's message says counts for each commit that it brought in.
        merged = np.flatnonzero(history.merges != NONE)
        starts, stops = (np.searchsorted(message, (history.merges[merged] + step) * count) for step in (0, 1))
        sizes = stops - starts
        rows = np.arange(sizes.sum()) + np.repeat(stops - np.cumsum(sizes), sizes)
        hits["merge"] = np.repeat(merged, sizes) * count + message[rows] % count
        hits["said"] = _distinct(message, hits["merge"])
        hits["paths"] = _distinct(hits["files"], hits["folders"])
        hits["anywhere"] = _distinct(hits["said"], hits["paths"])
        return hits


def _distinct(*parts: Integers) -> Integers:
    """Several times quicker than `np.union1d`, because the parts are nearly in order."""
    return without_repeats(np.sort(np.concatenate(parts), kind="stable"))


def _terms(flaw: Flaw) -> Iterable[tuple[Kind, str, str]]:
    """Yield each term with its kind and its spelling."""
    kept: set[str] = set()
    for token in tokens(flaw.text):
        if token.lstrip("vV")[:1].isdigit() or token in flaw.names or len(kept) > _MOST_TERMS:
            continue
        words = [(Kind.WORD, stem(word), word) for word in name_words(token) if len(word) > 1]
        for term in (*words, *((Kind.NAME, name, token) for name in names(token) if not name[1:].isdigit())):
            kept.add(term[1])
            yield term
    for kind, spellings in ((Kind.ID, flaw.names), (Kind.ISSUE, flaw.issues)):
        yield from ((kind, exact(spelling), spelling) for spelling in spellings)
    yield from ((Kind.VERSION, exact(mark + version), version) for version in flaw.fixed for mark in ("", "v"))
    hints = " ".join(weakness.fix_words for weakness in flaw.weaknesses)
    fixed_lists = {Kind.ALARM: _ALARM_WORDS, Kind.FIX: _FIX_WORDS, Kind.CHORE: _CHORE_WORDS, Kind.CVE: "cve"}
    own = [weakness.keyword for weakness in flaw.weaknesses]
    mentioned = {*map(stem, own), *kept}
    others = [it.keyword for it in WEAKNESSES if stem(it.keyword) not in mentioned] if own else []
    by_flaw = {Kind.HINT: hints, Kind.OWN_WEAKNESS: " ".join(own), Kind.OTHER_WEAKNESS: " ".join(others)}
    for kind, text in (by_flaw | fixed_lists).items():
        yield from ((kind, stem(word), word) for word in text.split())
