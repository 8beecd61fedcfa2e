"""Find forks, copies and renamed projects: repositories whose code uses nearly the same words."""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from gitvec.repos.views.content import Content

_HASHES, _BAND = 64, 4
_BAND_FACTORS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(_BAND, dtype=np.uint64)
_SIMILARITY = 0.7
_FEWEST_WORDS = 20
_NEIGHBOURS = 8


def sketch(content: "Content") -> bytes:
    """MinHash: the share of equal values in two sketches estimates the Jaccard similarity of the words."""
    words = content.words if len(content.words) >= _FEWEST_WORDS else {*content.words, *content.readme.split()}
    items = [*words, *content.paths] if len(words) < _FEWEST_WORDS else words
    hashes = np.array([zlib.crc32(item.encode(errors="replace")) for item in items], np.uint64)[:, None]
    mixed = (hashes + np.arange(1, _HASHES + 1, dtype=np.uint64) * np.uint64(2**32)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return bytes((mixed >> np.uint64(32)).min(axis=0).astype("<u4").tobytes())


def duplicate_groups(sketches: Sequence[bytes]) -> NDArray[np.intp]:
    """Return for each repository the position of the first in its group."""
    sketched = np.flatnonzero([*map(len, sketches)])
    values = np.frombuffer(b"".join(sketches), "<u4").reshape(-1, _HASHES)
    links = [np.empty((2, 0), np.intp)]
    # Only sketches that agree in a whole band of values are compared. Each is compared with just a few of those,
    # which is enough because a duplicate of a duplicate joins the same group.
    for keys in (values.reshape(len(values), _HASHES // _BAND, _BAND) @ _BAND_FACTORS).T:
        order = np.argsort(keys, kind="stable")
        ordered = keys[order]
        for gap in range(1, _NEIGHBOURS + 1):
            equal = np.flatnonzero(ordered[:-gap] == ordered[gap:])
            pairs = np.array([order[equal], order[equal + gap]])
            links.append(sketched[pairs[:, (values[pairs[0]] == values[pairs[1]]).mean(axis=1) >= _SIMILARITY]])
    return first_of_components(len(sketches), np.hstack(links))


def first_of_components(count: int, links: NDArray[np.intp]) -> NDArray[np.intp]:
    """Give each of `count` nodes the lowest node that it is connected with. Each column of `links` joins two."""
    firsts = np.arange(count)
    while (links := links[:, firsts[links[0]] != firsts[links[1]]]).size:
        np.minimum.at(firsts, firsts[links].max(axis=0), firsts[links].min(axis=0))
        while (firsts != firsts[firsts]).any():
            firsts = firsts[firsts]
    return firsts
