"""One order for the versions of every ecosystem, and for the ways in which tags spell them."""

import re
from functools import lru_cache
from typing import NamedTuple

_VERSION = re.compile(r"[v=]?(?:(\d{1,4})!)?(\d{1,20}(?:[._]\d{1,20})*)(.{0,100})")
_COMMIT = re.compile(r"(?=.*[a-f])[0-9a-f]{7,64}")
_DASHED = re.compile(r"^v?\d+(-\d+)+")
_UNKNOWN, _FINAL, _AFTER = 5, 6, 7
_PHASES = {
    **dict.fromkeys(("dev", "snapshot", "nightly", "canary", "next"), 0),
    **dict.fromkeys(("a", "alpha"), 1),
    **dict.fromkeys(("b", "beta"), 2),
    **dict.fromkeys(("m", "milestone", "pre", "preview"), 3),
    **dict.fromkeys(("c", "rc", "cr"), 4),
    **dict.fromkeys(("post", "p", "pl", "patch", "sp", "v"), _AFTER),
}
_PSEUDO_VERSION = re.compile(r"v?\d.*[-.]\d{14}-([0-9a-f]{12})(\+incompatible)?")
# These words say how a release was labelled or built, and not which one it is.
_LABELS = frozenset({"final", "release", "ga", "stable", "jre", "android"})


class Version(NamedTuple):
    """Versions compare as tuples. `1.2`, `v1.2.0`, `1_2` and `1.2.0.Final` are equal."""

    epoch: int
    numbers: tuple[int, ...]
    phase: int
    rest: tuple[tuple[bool, int, str], ...]

    @property
    def is_stable(self) -> bool:
        return self.phase >= _FINAL

    @property
    def series(self) -> tuple[int, ...]:
        """The major and minor number, which the releases of a maintenance branch share."""
        return (*self.numbers, 0, 0)[:2]


@lru_cache(maxsize=2**16)
def parse_version(text: str) -> Version | None:
    text = _DASHED.sub(lambda dashed: dashed[0].replace("-", "."), text.strip().lower().partition("+")[0])
    if not (found := _VERSION.fullmatch(text)) or _COMMIT.fullmatch(text):
        return None
    numbers = [int(number) for number in re.split(r"[._]", found[2])]
    while numbers and not numbers[-1]:
        numbers.pop()
    words = [word for word in re.findall(r"[0-9]+|[a-z]+", found[3]) if word not in _LABELS]
    if not words:
        phase = _FINAL
    elif words[0].isdigit():  # As in Go's pseudo-versions, which come before every named pre-release.
        phase = 0
    else:
        phase = _PHASES[words.pop(0)] if words[0] in _PHASES else _UNKNOWN
    rest = tuple((False, int(word), "") if word.isdigit() else (True, 0, word) for word in words)
    return Version(int(found[1] or 0), tuple(numbers), phase, rest)


def pseudo_commit(version: str) -> str | None:
    """Return the commit that one of Go's pseudo-versions stands for."""
    found = _PSEUDO_VERSION.fullmatch(version)
    return found[1] if found else None


def written_like(pin: str | None, version: str) -> str:
    """Put a v before the version if the project writes its pin with one, as Go does."""
    return ("v" if (pin or "").startswith("v") else "") + version.removeprefix("v")
