"""Date doubtful code by upstream's own versions of it.

Upstream often reworks a fix, or takes part of it back. A copy of that later code has neither the flawed lines nor the
fixed ones, and only upstream's history can tell it from a copy of some earlier code.
"""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from gitvec.dependencies.missing.fixes import Fix
from gitvec.dependencies.missing.sightings import Found
from gitvec.errors import SkipError
from gitvec.functions.copies.code import Code, Hashes, is_among, plain_text, read_code
from gitvec.git.objects import ObjectReader, as_lines
from gitvec.git.process import GitError
from gitvec.git.repository import ALL_REFS, Repository

Era = Literal["earlier", "later", "both"]

_SIDES: tuple[Era, ...] = ("later", "earlier")
_VERSIONS_AT_ONCE = 8
_MOST_NAMESAKES = 3
_RAW_CHANGE = re.compile(r"\s*:[:\da-f ]+ ([\da-f]{40,}) [A-Z]+")
_MARGIN = 25
"""This many tokens on each side of a place must be the same as upstream's."""


class History:
    def __init__(self, repository: Repository) -> None:
        self._repository, self._reader = repository, ObjectReader(repository.store)
        self._versions: dict[tuple[str, str, Era], list[str]] = {}
        self._tree = lru_cache(maxsize=4)(self._read_tree)
        self._code = lru_cache(maxsize=1024)(self._read_code)

    def close(self) -> None:
        self._reader.close()

    def eras(self, fix: Fix, doubtful: Sequence[Found]) -> dict[Found, Era]:
        """Say for each place whether upstream had exactly that code before the fix, after it, or both.

        On each side of the fix, only the version that is most like the place's whole file is asked.
        """
        if not (commit := self._repository.resolve([fix.commit])[0]):
            return {}
        by_file = defaultdict(list)
        for one in doubtful:
            by_file[fix.files[one.file].path, one.path].append(one)
        eras: dict[Found, Era] = {}
        with suppress(GitError):  # An incomplete clone leaves the doubt as it is.
            rivals = {(fixed, path): sorted({fixed, *self._namesakes(commit, path)}) for fixed, path in by_file}
            self._list_versions(commit, {path for paths in rivals.values() for path in paths})
            for pair, found in by_file.items():
                later, earlier = (
                    max(self._closest(found[0].code, commit, path, era) for path in rivals[pair]) for era in _SIDES
                )
                for one in found:
                    is_later, is_earlier = (_stretch(one) in tokens for _, tokens in (later, earlier))
                    if is_later and is_earlier:
                        eras[one] = "both"
                    elif is_later and later[0] > earlier[0]:
                        eras[one] = "later"
                    elif is_earlier and earlier[0] > later[0]:
                        eras[one] = "earlier"
        return eras

    def _closest(self, code: Code, commit: str, path: str, era: Era) -> tuple[float, bytes]:
        """Return the Jaccard likeness and the tokens of a path's version that is most like `code`.

        A file changes gradually, so a few versions are read, and then those around the best of them.
        """
        blobs = self._versions[commit, path, era]

        def compared(place: int) -> tuple[float, bytes]:
            tokens, grams = self._code(path, blobs[place])
            shared = int(is_among(grams, code.distinct_grams).sum())
            return shared / (len(grams) + len(code.distinct_grams) - shared), tokens

        start, stop = 0, len(blobs)
        while start < stop:
            step = -(-(stop - start) // _VERSIONS_AT_ONCE)
            places = sorted({*range(start, stop, step), stop - 1})
            self._repository.store.prefetch(blobs[place] for place in places)
            best = max(places, key=lambda place: compared(place)[0])
            if step == 1:
                return compared(best)
            start, stop = max(best - step + 1, start), min(best + step, stop)
        return 0.0, b""

    def _namesakes(self, commit: str, path: str) -> list[str]:
        """Return upstream's paths that end most like a target's, since the code may have moved or have a twin."""
        parts = path.split("/")[::-1]

        def shared(other: str) -> int:
            pairs = zip(parts, other.split("/")[::-1], strict=False)
            return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(parts))

        tips = [commit, *filter(None, self._repository.resolve(["HEAD"]))]
        known = sorted({other for tip in tips for other in self._tree(tip).get(parts[0], ())})
        most = max(map(shared, known), default=0)
        # A file that upstream has moved since may have had the end of the target's path as its own.
        endings = ["/".join(parts[count::-1]) for count in range(min(len(parts), _MOST_NAMESAKES))]
        return [other for other in known if shared(other) == most][:_MOST_NAMESAKES] + endings

    def _read_tree(self, commit: str) -> dict[str, dict[str, str]]:
        by_name = defaultdict[str, dict[str, str]](dict)
        for path, blob in self._repository.store.tree(commit).items():
            by_name[path.rpartition("/")[2]][path] = blob
        return by_name

    def _list_versions(self, commit: str, wanted: set[str]) -> None:
        """List each path's blobs in the commit and its descendants, and in its ancestors, the closest first."""
        if not (paths := [path for path in wanted if (commit, path, "later") not in self._versions]):
            return
        later = self._changes(["--ancestry-path", "--reverse"], [f"^{commit}", *self._repository.tips(ALL_REFS)], paths)
        earlier = self._changes([], [f"{commit}^@"], paths)
        for path in paths:
            own = self._tree(commit).get(path.rpartition("/")[2], {}).get(path)
            self._versions[commit, path, "later"] = [*dict.fromkeys(filter(None, [own, *later[path]]))]
            self._versions[commit, path, "earlier"] = [*dict.fromkeys(earlier[path])]

    def _changes(self, options: list[str], tips: list[str], paths: list[str]) -> dict[str, list[str]]:
        listed = self._repository.store.fetching_git.run(
            "log", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--diff-merges=combined",
            *options, "--stdin", "--", *(f":(literal){path}" for path in paths), stdin=as_lines(tips),
        )  # fmt: skip
        fields, blobs = os.fsdecode(listed).split("\0"), defaultdict(list)
        for change, path in pairwise(fields):
            # The new blob stands before the status, and is all zeros where the file is deleted.
            if (found := _RAW_CHANGE.fullmatch(change)) and found[1].strip("0"):
                blobs[path].append(found[1])
        return blobs

    def _read_code(self, path: str, blob: str) -> tuple[bytes, Hashes]:
        """Return a version's tokens and its different grams."""
        try:
            code = read_code(path, plain_text(self._reader.read(blob)))
        except SkipError:
            code = read_code(path, b"")
        return code.tokens.tobytes(), code.distinct_grams


def _stretch(one: Found) -> bytes:
    place = one.code.between(one.sighting.start_line, one.sighting.end_line)
    return one.code.tokens[max(place.start - _MARGIN, 0) : place.stop + _MARGIN].tobytes()
