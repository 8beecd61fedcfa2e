"""Two traits of a commit as a whole, which no single hunk can show. Calibration gives each a penalty."""

import math
from collections.abc import Sequence
from functools import cache

from gitvec.model.hunks.surroundings import SIZE_FACTS
from gitvec.syntax.text.hunks import FLAGS, Tokens, starts
from gitvec.syntax.tokens import subtokens

_FREE_HUNKS = 64
_TEST_WORDS = b"assert assertions expect expected should test tests testing mock fixture describe"
_HUNKS_OUTSIDE_TESTS = SIZE_FACTS.index("hunks")


def commit_traits(tokens: Tokens, sizes: Sequence[float]) -> tuple[float, float]:
    """Return whether a commit changes only tests, and the logarithm of how far its hunks exceed the free number.

    The test of a fix looks much like the fix, and among very many hunks one will look like a fix by chance.
    `sizes` has the values of `SIZE_FACTS`.
    """
    # A file may merely be named like a test, so the hunks must read like one too.
    only_tests = not sizes[_HUNKS_OUTSIDE_TESTS] and not _test_words().isdisjoint(tokens[:, 1:FLAGS].ravel().tolist())
    return float(only_tests), math.log(max(len(starts(tokens)) / _FREE_HUNKS, 1))


@cache
def _test_words() -> frozenset[int]:
    return frozenset(subtokens(_TEST_WORDS, len(_TEST_WORDS)).tolist())
