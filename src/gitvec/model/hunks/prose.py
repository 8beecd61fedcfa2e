"""Hashed features of the words around a commit, for a linear model.

Each word counts once for the place where it stands, and once for prose anywhere, so that what
messages teach about "overflow" also holds in a changelog or a comment.
"""

import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitvec.model.words import PRIVATE_MERGE, SECURITY_WORDS, message_words, name_words, word_hash
from gitvec.runtime.jit import kernel

SLOTS = 2**20

_NAMES = ("paths", "functions", "tests")
"""These places hold identifiers, which are split into their words."""
_NOT_PROSE = ("paths", "functions")
_STEM_LETTERS, _WORDS, _CHARACTERS = 6, 150, 2000
_ENTRY = np.dtype([("slot", np.int32), ("value", np.float32)])
_pack_entry = struct.Struct("=if").pack
_GRAM_SIZES, _GRAM_LETTERS = (3, 4, 5), 20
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


Slots = bytes
"""Entries laid end to end, which are far quicker to join than arrays."""


class _Terms(NamedTuple):
    words: list[str]
    pairs: list[tuple[str, str]]
    alarms: list[str]
    slots: list[Slots]
    """Those of each word, then of each pair, then of each alarm."""

    def scales(self) -> tuple[float, float]:
        """Return the factor for words and pairs, and that for alarms, which count in full however long the text is."""
        return max(len(self.words) + len(self.pairs), 6) ** -0.5, _ALARM_VALUE / max(len(self.alarms), 1) ** 0.5


def features(place: str, text: str) -> Features:
    """`place` is one of `TEXTS`."""
    words, pairs, alarms, slots = terms = _terms(place, text)
    entries = np.frombuffer(b"".join(slots), _ENTRY)
    owners = np.repeat(np.arange(len(slots)), [len(one) // _ENTRY.itemsize for one in slots])
    scales = np.repeat(np.array(terms.scales(), np.float32), [len(words) + len(pairs), len(alarms)])
    return Features(
        entries["slot"].astype(np.intp),
        entries["value"] * scales[owners],
        [*words, *map(" ".join, pairs), *(next((word for word in words if alarm in word), alarm) for alarm in alarms)],
        owners,
    )


def logit(weights: NDArray[np.float32], place: str, text: str) -> float:
    """Return the sum of the weights of a text's `features`, times their values."""
    if not text:
        return 0.0
    terms = _terms(place, text)
    plain, (scale, alarm_scale) = len(terms.slots) - len(terms.alarms), terms.scales()
    total = _weighted_sum(weights, np.frombuffer(b"".join(terms.slots[:plain]), _ENTRY), scale)
    if terms.alarms:
        total += _weighted_sum(weights, np.frombuffer(b"".join(terms.slots[plain:]), _ENTRY), alarm_scale)
    return round(total, 6)


@kernel(borrows=True)
def _weighted_sum(weights: NDArray[np.float32], entries: NDArray[np.void], scale: float) -> float:
    total = 0.0
    for entry in entries:
        total += np.float64(weights[entry["slot"]]) * (entry["value"] * np.float32(scale))
    return total


def _terms(place: str, text: str) -> _Terms:
    text = _ADVISORY_MERGE.sub("Security fix: fix security vulnerability (CVE, GHSA)", text[:_CHARACTERS])
    words = (name_words(text) if place in _NAMES else message_words(text))[:_WORDS]
    subject = set(message_words(text.partition("\n")[0])) if place == "message" else ()
    distinct, pairs = list(dict.fromkeys(words)), list(dict.fromkeys(pairwise(words)))
    alarms = list(dict.fromkeys([alarm for line in text.lower().split("\n") for alarm in _alarms(line)]))
    slots = [_word_slots(place, word, word in subject) for word in distinct]
    slots += map(_pair_slots, repeat(_family(place)), pairs)
    slots += [_alarm_slots(place, alarm) for alarm in alarms]
    return _Terms(distinct, pairs, alarms, slots)


@lru_cache(maxsize=2**14)
def _alarms(line: str) -> list[str]:
    """The same paths and function names come up in commit after commit."""
    return [alarm[0] for alarm in _ALARMS.finditer(line)]


@lru_cache(maxsize=2**16)
def _word_slots(place: str, word: str, in_subject: bool) -> Slots:
    stem = word[:_STEM_LETTERS]
    slots = _slots([f"{place}:{stem}", f"{_family(place)}:{stem}"] + [f"subject:{stem}"] * in_subject)
    return slots if place in _NOT_PROSE else slots + _letter_slots(word[:_GRAM_LETTERS])


@lru_cache(maxsize=2**16)
def _letter_slots(word: str) -> Slots:
    padded = f"<{word}>"
    grams = [f"letters:{padded[at : at + size]}" for size in _GRAM_SIZES for at in range(len(padded) - size + 1)]
    return _slots(dict.fromkeys(grams), _GRAM_VALUE / len(grams) ** 0.5)


@lru_cache(maxsize=2**16)
def _pair_slots(family: str, pair: tuple[str, str]) -> Slots:
    return _slots([f"{family}:{pair[0][:_STEM_LETTERS]} {pair[1][:_STEM_LETTERS]}"])


def _alarm_slots(place: str, alarm: str) -> Slots:
    return _slots([f"{place}:alarm", f"{_family(place)}:alarm {alarm}"])


def _family(place: str) -> str:
    return "names" if place in _NOT_PROSE else "prose"


def _slots(names: Iterable[str], value: float = 1) -> Slots:
    return b"".join([_pack_entry(word_hash(name) % SLOTS, value) for name in names])
