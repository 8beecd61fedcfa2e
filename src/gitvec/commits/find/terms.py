"""Split prose, paths and code into the terms by which an advisory and a commit are compared."""

import re
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from gitvec.model.words import name_words, word_hash

Hashes = NDArray[np.uint32]

_TOKEN = re.compile(r"\w+(?:[.-]\w+)*")
_JOINT = re.compile(r"[.-]")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ings?|ers?|ed|es|e|ly|(?<!s)s)$")
_STEM_LETTERS, _TOKEN_CHARACTERS = 6, 100


def tokens(text: str) -> list[str]:
    """Return the words and names of a text. A name such as print-ip.c or CVE-2020-1234 stays whole."""
    return _TOKEN.findall(text)


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    return _ENDING.sub("", word)[:_STEM_LETTERS]


def stems(token: str) -> list[str]:
    return [stem(word) for word in name_words(token) if len(word) > 1]


def names(token: str) -> list[str]:
    """Return the token and its parts between dots and dashes, where they are more than a plain word.

    Case and underscores are dropped, so that `read_header` equals `readHeader`.
    """
    parts = dict.fromkeys([token, token.rpartition(".")[0], *_JOINT.split(token)])
    return [exact(part) for part in parts if part and not (part.isalpha() and len(name_words(part)) == 1)]


def exact(name: str) -> str:
    """Return the term of a name. Its mark keeps it apart from a stem with the same letters."""
    return "=" + name.lower().replace("_", "").encode(errors="replace").decode()


@lru_cache(maxsize=2**18)
def _token_hashes(token: str) -> bytes:
    terms = stems(token) + names(token) if len(token) <= _TOKEN_CHARACTERS else []
    return array("I", map(word_hash, terms)).tobytes()


def packed_terms(text: str) -> bytes:
    """Return the hashes of a text's terms, with repeats. Bytes are far quicker to join than sets."""
    return b"".join(map(_token_hashes, tokens(text)))


def term_hashes(text: str) -> set[int]:
    return set(array("I", packed_terms(text)))


def distinct_terms(texts: Sequence[bytes]) -> tuple[Hashes, NDArray[np.int64]]:
    """Given the `packed_terms` of many texts, return each text's distinct hashes in a row, and how many each has."""
    hashes = np.frombuffer(b"".join(texts), np.uint32)
    owners = np.repeat(np.arange(len(texts)), [len(text) // hashes.itemsize for text in texts])
    keys = without_repeats(np.sort(owners << 32 | hashes))
    return keys.astype(np.uint32), np.bincount(keys >> 32, minlength=len(texts))


def without_repeats(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """The keys must be sorted and not negative."""
    return keys[np.flatnonzero(np.diff(keys, prepend=-1))]


def phrases(text: str) -> set[tuple[str, str]]:
    """Return the pairs of neighbouring stems, inside names too."""
    return set(pairwise(chain.from_iterable(map(stems, tokens(text)))))


def as_hashes(values: Iterable[int]) -> Hashes:
    return np.fromiter(values, np.uint32)
