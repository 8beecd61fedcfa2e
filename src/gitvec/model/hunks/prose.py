"""Hashed features of the words around a commit, for a linear model.

Each word counts once for the place where it stands, and once for prose anywhere, so that what
messages teach about "overflow" also holds in a changelog or a comment.
"""

import re
import zlib
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gitvec.model.words import PRIVATE_MERGE, SECURITY_WORDS, message_words, name_words, word_hash
from gitvec.runtime.jit import helper, kernel
from gitvec.syntax.text.regions import Bytes
from gitvec.syntax.tokens import as_array

SLOTS = 2**20

_NAMES = ("paths", "functions", "tests")
"""These places hold identifiers, which are split into their words."""
_NOT_PROSE = ("paths", "functions")
_STEM_LETTERS, _WORDS, _CHARACTERS = 6, 150, 2000
_GRAM_SIZES, _GRAM_LETTERS = (3, 4, 5), 20
_GRAM_VALUE, _ALARM_VALUE = 0.8, 0.35
_NEWLINE, _SPACE, _LESS, _GREATER = b"\n <>"
_CRC_OF_BYTE = np.array([zlib.crc32(bytes([byte])) for byte in range(256)])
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


_Entries = tuple[NDArray[np.intp], NDArray[np.float32], NDArray[np.intp]]
"""The slots, values and owners of `Features`."""


def features(place: str, text: str) -> Features:
    """`place` is one of `TEXTS`."""
    words, pairs, alarms, (slots, values, owners) = _terms(place, text)
    spelled = (next((word for word in words if alarm in word), alarm) for alarm in alarms)
    return Features(slots, values, [*words, *map(" ".join, pairs), *spelled], owners)


def logit(weights: NDArray[np.float32], place: str, text: str) -> float:
    """Return the sum of the weights of a text's `features`, times their values."""
    return round(_weighted_sum(weights, *_terms(place, text)[-1][:2]), 6) if text else 0.0


@kernel(borrows=True)
def _weighted_sum(weights: NDArray[np.float32], slots: NDArray[np.intp], values: NDArray[np.float32]) -> float:
    total = 0.0
    for entry in range(len(slots)):
        total += np.float64(weights[slots[entry]]) * values[entry]
    return total


def _terms(place: str, text: str) -> tuple[list[str], list[tuple[str, str]], list[str], _Entries]:
    """Return a text's distinct words, pairs of words and alarms, and their entries."""
    text = _ADVISORY_MERGE.sub("Security fix: fix security vulnerability (CVE, GHSA)", text[:_CHARACTERS])
    words = (name_words(text) if place in _NAMES else message_words(text))[:_WORDS]
    subject = set(message_words(text.partition("\n")[0])) if place == "message" else ()
    distinct, pairs = list(dict.fromkeys(words)), list(dict.fromkeys(pairwise(words)))
    alarms = list(dict.fromkeys([alarm for line in text.lower().split("\n") for alarm in _alarms(line)]))
    terms = "\n".join([*distinct, *map(" ".join, pairs), *alarms, ""]).encode()
    in_subject = as_array(bytes([word in subject for word in distinct]))
    entries = _entries(as_array(terms), in_subject, len(pairs), len(alarms), _prefixes(place), place not in _NOT_PROSE)
    return distinct, pairs, alarms, entries


@lru_cache(maxsize=2**14)
def _alarms(line: str) -> list[str]:
    """The same paths and function names come up in commit after commit."""
    return [alarm[0] for alarm in _ALARMS.finditer(line)]


@cache
def _prefixes(place: str) -> tuple[int, ...]:
    """A feature's slot is the `word_hash` of its name, such as "subject:overfl". Return those of the prefixes."""
    family = "names" if place in _NOT_PROSE else "prose"
    names = f"{place}:", f"{family}:", "subject:", "letters:", f"{place}:alarm", f"{family}:alarm "
    return tuple(map(word_hash, names))


@kernel()
def _entries(
    terms: Bytes, in_subject: Bytes, pairs: int, alarms: int, prefixes: tuple[int, ...], is_prose: bool
) -> _Entries:
    """`terms` has a line for each word, then for each pair, then for each alarm."""
    place, family, subject, letters, any_alarm, alarm = prefixes
    words, size, start = len(in_subject), 0, 0
    room = (len(_GRAM_SIZES) + 1) * len(terms)
    slots, values, owners = np.empty(room, np.intp), np.ones(room, np.float32), np.empty(room, np.intp)
    for term in range(words + pairs + alarms):
        first, stop, space = size, start, start
        while terms[stop] != _NEWLINE:
            space, stop = stop if terms[stop] == _SPACE else space, stop + 1
        if term < words:
            for prefix in (place, family, subject):
                slots[size] = _extended(prefix, terms, start, min(stop, start + _STEM_LETTERS))
                size += prefix != subject or in_subject[term]
            if is_prose:
                size = _add_letters(letters, terms, start, min(stop, start + _GRAM_LETTERS), slots, values, size)
        elif term < words + pairs:
            opening = _extended(family, terms, start, min(space, start + _STEM_LETTERS))
            slots[size], size = _extended(opening, terms, space, min(stop, space + 1 + _STEM_LETTERS)), size + 1
        else:
            slots[size], slots[size + 1], size = any_alarm, _extended(alarm, terms, start, stop), size + 2
        # Alarms count in full however long the text is.
        scale = max(words + pairs, 6) ** -0.5 if term < words + pairs else _ALARM_VALUE / alarms**0.5
        for entry in range(first, size):
            slots[entry], values[entry], owners[entry] = slots[entry] % SLOTS, values[entry] * np.float32(scale), term
        start = stop + 1
    return slots[:size], values[:size], owners[:size]


@helper(borrows=True)
def _add_letters(
    prefix: int, text: Bytes, start: int, stop: int, slots: NDArray[np.intp], values: NDArray[np.float32], size: int
) -> int:
    """Append the distinct runs of letters in a word, which stands between < and >. Return the new size."""
    first, runs = size, 0
    for length in _GRAM_SIZES:
        for opening in range(start - 1, stop + 2 - length):
            value, runs = prefix, runs + 1
            for at in range(opening, opening + length):
                value = _with_byte(value, _LESS if at < start else _GREATER if at == stop else text[at])
            slots[size], earlier = value, first
            while slots[earlier] != value:
                earlier += 1
            size += earlier == size
    for entry in range(first, size):
        values[entry] = _GRAM_VALUE / runs**0.5
    return size


@helper(borrows=True)
def _extended(value: int, text: Bytes, start: int, stop: int) -> int:
    for position in range(start, stop):
        value = _with_byte(value, text[position])
    return value


@helper(borrows=True)
def _with_byte(value: int, byte: int) -> int:
    """Return the CRC-32 of a text that is one byte longer."""
    return int(_CRC_OF_BYTE[(value ^ byte) & 0xFF] ^ (value >> 8))
