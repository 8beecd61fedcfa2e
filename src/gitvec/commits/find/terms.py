"""Split prose, paths and code into the terms by which an advisory and a commit are compared."""

import re
from collections.abc import Iterable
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
def _token_hashes(token: str) -> tuple[int, ...]:
    return tuple(map(word_hash, (*stems(token), *names(token)))) if len(token) <= _TOKEN_CHARACTERS else ()


def term_hashes(text: str) -> set[int]:
    return set(chain.from_iterable(map(_token_hashes, tokens(text))))


def phrases(text: str) -> set[tuple[str, str]]:
    """Return the pairs of neighbouring stems, inside names too."""
    return set(pairwise(chain.from_iterable(map(stems, tokens(text)))))


def as_hashes(values: Iterable[int]) -> Hashes:
    return np.fromiter(values, np.uint32)
