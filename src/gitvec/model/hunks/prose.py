"""Hashed features of the words around a commit, for a linear model.

Each word counts once for the place where it stands, and once for prose anywhere, so that what
messages teach about "overflow" also holds in a changelog or a comment.
"""

import re
import struct
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gitvec.model.words import PRIVATE_MERGE, SECURITY_WORDS, message_words, name_words, word_hash

SLOTS = 2**20

_NAMES = ("paths", "functions", "tests")
"""These places hold identifiers, which are split into their words."""
_NOT_PROSE = ("paths", "functions")
_STEM_LETTERS, _WORDS, _CHARACTERS = 6, 150, 2000
_ENTRY = np.dtype([("slot", np.int32), ("value", np.float32)])
_GRAM_SIZES = (3, 4, 5)
_GRAM_VALUE, _ALARM_VALUE = 0.8, 0.35
# Abbreviations that messages use for a vulnerability, beside the words that announce one.
_ALARMS = re.compile(
    SECURITY_WORDS.pattern + r"|\b(?:oob|uaf|idor|sqli|lfi|toctou|asan|msan)\b|fuzz|huntr|hackerone"
    r"|bounds?.check|smuggl|open.redirect|zip.?slip|timing.(safe|leak)|constant.time|harden|crafted"
)
# GitHub writes these when it merges the private fork of an advisory, and their words alone do not say so.
# They are read as a plain announcement instead.
_ADVISORY_MERGE = re.compile(rf"{PRIVATE_MERGE}|Merge pull request from GHSA[-\w]*")


@dataclass(frozen=True)
class Features:
    slots: NDArray[np.intp]
    values: NDArray[np.float32]
    terms: list[str]
    """The words and pairs of words that were found, then the word of each alarm."""
    owners: NDArray[np.intp]
    """The term that each slot stands for."""


def features(place: str, text: str) -> Features:
    """`place` is one of `TEXTS`."""
    text = _ADVISORY_MERGE.sub("Security fix: fix security vulnerability (CVE, GHSA)", text[:_CHARACTERS])
    words = (name_words(text) if place in _NAMES else message_words(text))[:_WORDS]
    subject = set(message_words(text.partition("\n")[0])) if place == "message" else ()
    distinct, pairs = list(dict.fromkeys(words)), list(dict.fromkeys(map(" ".join, pairwise(words))))
    alarms = list(dict.fromkeys(alarm for line in text.lower().split("\n") for alarm in _alarms(line)))
    found = [
        *(_word_slots(place, word, word in subject) for word in distinct),
        *(_pair_slots(place, pair) for pair in pairs),
        *(_alarm_slots(place, alarm) for alarm in alarms),
    ]
    entries = np.frombuffer(b"".join(found), _ENTRY)
    owners = np.repeat(np.arange(len(found)), [len(one) // _ENTRY.itemsize for one in found])
    scales = np.full(len(found), max(len(distinct) + len(pairs), 6) ** -0.5, np.float32)
    if alarms:  # An alarm counts in full however long the text is.
        scales[-len(alarms) :] = _ALARM_VALUE / len(alarms) ** 0.5
    return Features(
        entries["slot"].astype(np.intp),
        entries["value"] * scales[owners],
        [*distinct, *pairs, *(next((word for word in distinct if alarm in word), alarm) for alarm in alarms)],
        owners,
    )


@lru_cache(maxsize=2**14)
def _alarms(line: str) -> list[str]:
    """The same paths and function names come up in commit after commit."""
    return [alarm[0] for alarm in _ALARMS.finditer(line)]


def logit(weights: NDArray[np.float32], place: str, text: str) -> float:
    if not text:
        return 0.0
    found = features(place, text)
    # Rounding hides the last bits, which depend on the order in which a library adds.
    return round(float(weights[found.slots].astype(np.float64) @ found.values), 6)


Slots = bytes
"""Entries laid end to end, which are far quicker to join than arrays."""


@lru_cache(maxsize=2**16)
def _word_slots(place: str, word: str, in_subject: bool) -> Slots:
    stem, padded = word[:_STEM_LETTERS], f"<{word[:20]}>"
    names = _in_place_and_prose(place, stem) + [f"subject:{stem}"] * in_subject
    if place in _NOT_PROSE:
        return _slots(dict.fromkeys(names, 1))
    grams = [padded[start : start + size] for size in _GRAM_SIZES for start in range(len(padded) - size + 1)]
    return _slots(dict.fromkeys(names, 1) | {f"letters:{gram}": _GRAM_VALUE / len(grams) ** 0.5 for gram in grams})


@lru_cache(maxsize=2**16)
def _pair_slots(place: str, pair: str) -> Slots:
    stems = " ".join(word[:_STEM_LETTERS] for word in pair.split())
    return _slots({f"{'names' if place in _NOT_PROSE else 'prose'}:{stems}": 1})


def _alarm_slots(place: str, alarm: str) -> Slots:
    return _slots(dict.fromkeys([f"{place}:alarm", _in_place_and_prose(place, f"alarm {alarm}")[1]], 1))


def _in_place_and_prose(place: str, name: str) -> list[str]:
    return [f"{place}:{name}", f"{'names' if place in _NOT_PROSE else 'prose'}:{name}"]


def _slots(values: dict[str, float]) -> Slots:
    return b"".join(struct.pack("=if", word_hash(name) % SLOTS, value) for name, value in values.items())
