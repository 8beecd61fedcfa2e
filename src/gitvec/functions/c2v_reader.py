"""Read path contexts in code2vec's .c2v text format."""

import re
import zlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from gitvec.errors import GitvecError
from gitvec.syntax.bag import CHANGED, SHAPE, Bag, lowest, make_bag
from gitvec.syntax.grammar import VERBATIM, java_hash
from gitvec.syntax.miner import COLUMNS, PATH
from gitvec.syntax.tokens import FEATURES, HIDDEN_NAME, as_array, hash_terminal


def read_contexts(path: str, offset: int, stop: int, max_contexts: int) -> Iterator[tuple[str, str, Bag]]:
    """Yield the place, label and bag of each line that starts between two bytes, so that workers can share a file."""
    with open(path, "rb") as lines:
        if offset:
            lines.seek(offset - 1)
            lines.readline()
        while (start := lines.tell()) < stop and (line := lines.readline()):
            label, *fields = line.split() or [b""]
            triples = [field.split(b",") for field in fields]
            if any(len(triple) != 3 for triple in triples):
                raise GitvecError(f"{path}, line at byte {start}: expected a label and then token,path,token triples")
            if triples:
                yield f"byte {start}", label.decode(errors="replace"), _bag(triples, max_contexts)


def _bag(triples: list[list[bytes]], max_contexts: int) -> Bag:
    if len(triples) > max_contexts:
        ranks = np.array([zlib.crc32(b",".join(triple)) for triple in triples], np.uint64)
        triples = [triples[position] for position in lowest(ranks, max_contexts)]
    rows: dict[bytes, int] = {}
    contexts = np.zeros((len(triples), COLUMNS), np.uint32)  # The format has no half paths.
    contexts[:, : PATH + 1] = [
        (rows.setdefault(left, len(rows)), rows.setdefault(right, len(rows)), _path_hash(path))
        for left, path, right in triples
    ]
    features = np.array([_token_features(token) for token in rows], np.uint32)
    return make_bag(contexts, features, np.full(len(rows), CHANGED, np.uint8), np.zeros(len(SHAPE), np.float32))


@lru_cache(maxsize=2**16)
def _path_hash(path: bytes) -> int:
    return int(path) & 0xFFFFFFFF if re.fullmatch(rb"-?\d{1,10}", path) else java_hash(path.decode(errors="replace"))


@lru_cache(maxsize=2**16)
def _token_features(token: bytes) -> tuple[int, ...]:
    if token == b"METHOD_NAME":
        return HIDDEN_NAME
    features = np.zeros(FEATURES, np.uint32)
    hash_terminal(as_array(token), 0, len(token), VERBATIM, features)
    return tuple(features.tolist())
